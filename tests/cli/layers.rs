//! Data flows one way: a module uses only those that docs/architecture.md lists before it.

use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::project;

/// Spans, diagnostics and values are made of each other.
const BASE: [&str; 3] = ["source", "problem", "value"];

fn code_of(path: &Path) -> String {
    match fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| code_of(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension == "rs") => fs::read_to_string(path).unwrap(),
        Err(_) => String::new(),
    }
}

fn captured<'t>(pattern: &str, text: &'t str) -> Vec<&'t str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

#[test]
fn modules_form_no_circle() {
    let page = fs::read_to_string(project("docs/architecture.md")).unwrap();
    let table = page.split("\n\n").find(|block| block.starts_with("| In `src/`")).unwrap();
    let cells = captured(r"(?m)^\| (`[^|]*)", table);
    let order: Vec<&str> = cells.iter().flat_map(|cell| captured(r"`(\w+)`", cell)).collect();
    for module in captured(r"mod (\w+);", &code_of(&project("src/lib.rs"))) {
        let position = order.iter().position(|listed| *listed == module);
        let later = &order[position.unwrap_or_else(|| panic!("the table of modules lacks `{module}`")) + 1..];
        let path = project("src").join(module);
        let code = code_of(&if path.is_dir() { path } else { path.with_extension("rs") });
        let paths = captured(r"crate::(\w+|\{[^;]*)", &code);
        let mut used = paths.iter().flat_map(|path| path.split(['{', ',', '}'])).map(|part| part.split(':').next());
        let is_upward = |used: &&str| later.contains(used) && !(BASE.contains(&module) && BASE.contains(used));
        let upward = used.find_map(|name| name.map(str::trim).filter(is_upward));
        assert_eq!(upward, None, "`{module}` uses a module that is listed after it");
    }
}
