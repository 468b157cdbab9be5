//! `kmodel import`.

mod files;
mod gdc;
mod gdc_rules;
mod kismatic;
mod kismatic_rules;
mod terraform;

use std::path::PathBuf;

use kmodel::import::{Assumption, Format, Imported, Request};
use kmodel::problem::Problems;
use kmodel::secret::Keyring;
use kmodel::value::Value;
use kmodel::yaml::{self, Dialect, emit};
use serde_json::Value as Json;

use crate::support::Sandbox;

const PLAN: &str = include_str!("plan.yaml");
const USER_CLUSTER: &str = include_str!("user-cluster.yaml");
const IP_BLOCK: &str = include_str!("ip-block.yaml");

fn parsed(text: &str) -> Json {
    (&yaml::load_text(text, Dialect::Model).unwrap()).into()
}

/// A YAML text after edits such as `a.0.b = {c: 1}; -d.e`, of which the second removes a field.
fn edited(text: &str, edits: &str) -> String {
    let mut root = parsed(text);
    for edit in edits.split(';').map(str::trim).filter(|edit| !edit.is_empty()) {
        let (path, value) =
            edit.split_once(" = ").map_or((&edit[1..], None), |(path, value)| (path, Some(parsed(value))));
        let mut keys: Vec<&str> = path.split('.').collect();
        let removed = value.is_none().then(|| keys.pop().unwrap());
        let place = keys.iter().fold(&mut root, |holder, key| match key.parse::<usize>() {
            Ok(index) => &mut holder[index],
            Err(_) => &mut holder[key],
        });
        match (value, removed) {
            (Some(value), _) => *place = value,
            (_, key) => assert!(place.as_object_mut().unwrap().shift_remove(key.unwrap()).is_some(), "no {path}"),
        }
    }
    emit::document(&Value::from(&root))
}

/// Imports in this process, which is quicker for the many cases of a table, and writes no model.
fn checked(format: Format, files: &[(&str, &str)], assumptions: &[Assumption]) -> Result<Imported, Problems> {
    let sandbox = Sandbox::new(files);
    let files: Vec<PathBuf> = files.iter().map(|(name, _)| sandbox.path(name)).collect();
    let request = Request { format, files: &files, into: &sandbox.path("model"), name: None, assumptions };
    kmodel::import::import(&request, &Keyring::new(&[sandbox.path("identity")]), &|_| {})
}

/// Runs a table of lines `EDITS => WORDS`. The edited files must be refused with these words, at a line of the user's
/// own files; or be accepted, if the words are `ok`.
#[track_caller]
fn assert_rules(table: &str, import: impl Fn(&str) -> Result<Imported, Problems>) {
    let mut wrong = Vec::new();
    for line in table.lines().map(str::trim).filter(|line| !line.is_empty()) {
        let (edits, words) = line.split_once("=> ").unwrap();
        let problems = import(edits).err().unwrap_or_default();
        let is_meant = |problem: &kmodel::problem::Problem| {
            let is_in_own_file = problem.span().file().starts_with('/') || problem.message.starts_with('/');
            problem.is_error() && problem.message.contains(words) && is_in_own_file
        };
        if !(if words == "ok" { problems.is_empty() } else { problems.iter().any(is_meant) }) {
            wrong.push(format!("{line}\n    {}", problems.to_string().replace('\n', "\n    ")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

/// What comes back may have gained defaults, and nothing else may differ.
#[track_caller]
fn assert_keeps(given: &Json, back: &Json) {
    match (given, back) {
        (Json::Object(given), Json::Object(back)) => given
            .iter()
            .for_each(|(key, value)| assert_keeps(value, back.get(key).unwrap_or_else(|| panic!("{key} is lost")))),
        (Json::Array(given), Json::Array(back)) if given.len() == back.len() => {
            given.iter().zip(back).for_each(|(given, back)| assert_keeps(given, back))
        }
        _ => assert_eq!(given, back),
    }
}

impl Sandbox {
    /// A value of a node of the model in `m`, decrypted.
    #[track_caller]
    fn imported(&self, node: &str, key: &str) -> Json {
        self.json(&format!("-b m render {node} {key} --show-secrets"))
    }

    fn model_text(&self) -> String {
        self.sh("find m -type f | sort | xargs cat")
    }
}
