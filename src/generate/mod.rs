//! Node files from Mirantis's `reclass:storage:node` entries, and the files that follow from imported definitions.

mod entries;
mod mark;

use std::collections::BTreeMap;

pub use self::mark::file_text;
use self::mark::origin;
use crate::model::{Model, Node};
use crate::problem::{Problem, Problems};
use crate::tree::join;
use crate::value::{Text, Value};
use crate::yaml::{self, Dialect};

pub const FOLDER: &str = "_generated";

/// A file to generate: the node or class that it comes from, its path and its content.
pub type Wanted = (Text, String, Value);

pub enum Step {
    Write(String),
    Remove,
}

#[derive(Default)]
pub struct Plan {
    /// By path.
    pub steps: BTreeMap<String, Step>,
    pub problems: Problems,
}

pub fn is_generated(model: &Model, node: &str) -> bool {
    let folder = join(&model.settings.nodes_folder, FOLDER) + "/";
    model.node_paths(node).iter().all(|path| path.starts_with(&folder))
}

/// What brings the generated files in line with `files` and the entries of `sources`, and removes those whose
/// origin is gone.
pub fn plan(model: &Model, mut files: Vec<Wanted>, sources: &[Node]) -> Result<Plan, Problems> {
    let (folder, mut plan) = (join(&model.settings.nodes_folder, FOLDER), Plan::default());
    for source in sources {
        let nodes = entries::nodes(&source.parameters).map_err(|problem| problem.on_node(&source.name))?;
        files.extend(nodes.into_iter().map(|(name, file)| (source.name.clone(), format!("{folder}/{name}.yml"), file)));
    }
    let mut wanted: BTreeMap<String, (Text, Value)> = BTreeMap::new();
    for (source, path, file) in files {
        let name = path.strip_prefix(&format!("{folder}/")).and_then(|it| it.strip_suffix(".yml")).unwrap_or(&path);
        // A node that has a file of its own, as the Salt master often does, keeps it.
        if model.node_paths(name).iter().any(|own| *own != path) {
            continue;
        }
        let (first, known) = wanted.entry(path.clone()).or_insert_with(|| (source.clone(), file.clone()));
        if *known != file {
            let problem = Problem::new(format!("{first} and {source} both generate {name}, in different ways"));
            plan.problems
                .push(problem.at(file.span(), "here").at(known.span(), "and here").help("choose one with --target"));
        }
    }
    let mut existing = Vec::new();
    for (folder, is_flat) in [(folder, true), (join(&model.settings.classes_folder, FOLDER), false)] {
        existing.extend(
            model.tree.kind(&folder).map(|_| model.tree.walk(&folder, &|_| is_flat)).transpose()?.unwrap_or_default(),
        );
    }
    for path in existing.into_iter().filter(|path| path.ends_with(".yml")) {
        let source = model.tree.source(&path)?;
        let is_current = |file: &Value| yaml::load(source, Dialect::Model).is_ok_and(|old| old.value == *file);
        let is_in_scope = |origin: &str| !model.has_node(origin) || sources.iter().any(|source| source.name == origin);
        match (wanted.get(&path), origin(source.text)) {
            (Some((_, file)), _) if is_current(file) => _ = wanted.remove(&path),
            (Some((_, file)), None) => {
                let problem = Problem::new(format!("{path} is out of date, and kmodel did not write it as it stands"));
                plan.problems.push(problem.at(file.span(), "its entry").help("remove it to have it generated"));
                wanted.remove(&path);
            }
            (None, Some(origin)) if is_in_scope(origin) => _ = plan.steps.insert(path, Step::Remove),
            _ => {}
        }
    }
    for (path, (source, file)) in wanted {
        plan.steps.insert(path, Step::Write(file_text(&source, &file)));
    }
    Ok(plan)
}
