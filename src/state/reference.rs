//! Writes the reference page of the state functions from their definitions.

use std::fmt::Write;

use super::{Parameter, conditions, modules};

fn table<'a>(page: &mut String, parameters: impl Iterator<Item = &'a Parameter>) {
    let rows: Vec<_> =
        parameters.map(|(name, about)| format!("| `{name}` | {} |\n", about.replace('|', r"\|"))).collect();
    if !rows.is_empty() {
        let _ = write!(page, "\n| Argument | Meaning |\n|---|---|\n{}", rows.concat());
    }
}

/// The text of `docs/modules.md`.
fn page() -> String {
    let mut page = String::from(
        "# State functions\n\n\
         This page is generated from the code by `UPDATE_DOCS=1 cargo test reference`.\n\
         [States](states.md) explains requisites, dry runs, and how to add a function.\n\n\
         ## Arguments of every state\n",
    );
    table(&mut page, conditions::PARAMETERS.iter());
    let mut functions: Vec<_> = modules::all().collect();
    functions.sort_by_key(|function| function.name);
    for function in functions {
        let reacts = if function.reacts { " Answers `watch` and `listen`." } else { "" };
        let _ = write!(page, "\n## {}\n\n{}{reacts}\n", function.name, function.about);
        table(&mut page, function.parameters());
        if !function.lacks.is_empty() {
            let names: Vec<_> = function.lacks.split_whitespace().map(|name| format!("`{name}`")).collect();
            let _ = write!(page, "\nNot implemented, and an error: {}.\n", names.join(", "));
        }
    }
    page
}

#[test]
fn the_reference_page_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/modules.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(path, page()).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == page(), "run UPDATE_DOCS=1 cargo test reference");
}
