//! A model in memory, whose faults point at the files that its values were imported from.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use rayon::prelude::*;

use super::derive::Derived;
use crate::bundle::File;
use crate::model::{Model, Settings};
use crate::problem::{Problem, Problems};
use crate::source::{Source, Span};
use crate::tree::{Entry, Kind, Tree};
use crate::value::{Map, Text, Value};
use crate::yaml::{self, Dialect, emit};

#[derive(Clone)]
pub struct Draft {
    texts: BTreeMap<String, String>,
    /// What some of the texts were written from, by path.
    originals: Vec<(String, Value)>,
}

impl Draft {
    pub fn new(files: Vec<File>) -> Draft {
        Draft { texts: files.into_iter().collect(), originals: Vec::new() }
    }

    pub fn add_text(&mut self, path: String, text: String) {
        self.texts.insert(path, text);
    }

    pub fn add(&mut self, path: String, comment: &str, value: Value) {
        let comment: String = comment.lines().flat_map(|line| ["# ", line, "\n"]).collect();
        self.add_text(path.clone(), comment + &emit::document(&value));
        self.originals.push((path, value));
    }

    pub fn add_derived(&mut self, origin: &str, derived: &Derived) {
        for (path, value) in derived.files("classes", "nodes") {
            self.add_text(path.clone(), crate::generate::file_text(origin, &value));
            self.originals.push((path, value));
        }
    }

    pub fn into_files(self) -> impl Iterator<Item = File> {
        self.texts.into_iter()
    }

    pub fn default_settings() -> Result<Settings, Problem> {
        Settings::load(&Draft::new(Vec::new()), &Map::default(), &Map::default())
    }

    pub fn check<T>(&self, look: impl FnOnce(&Model) -> Result<T, Problems>) -> Result<T, Problems> {
        let model = Model::or_empty(Arc::new(self.clone()), Draft::default_settings()?)?;
        look(&model).map_err(|problems| self.in_users_files(problems))
    }

    pub fn in_users_files(&self, problems: Problems) -> Problems {
        let mut moved = foldhash::HashMap::default();
        // A derived value leads to the definition, which was added before it and leads to the user's file.
        for (path, original) in &self.originals {
            if let Ok(written) = yaml::load(Source::register(path, &self.texts[path]), Dialect::Model) {
                pair_spans(&written.value, original, &mut moved);
            }
        }
        let relabel = |mut problem: Problem| {
            problem.labels.iter_mut().for_each(|(span, _)| *span = moved.get(span).copied().unwrap_or(*span));
            problem.nodes.clear();
            problem
        };
        problems.into_iter().map(relabel).collect()
    }
}

fn pair_spans(written: &Value, original: &Value, moved: &mut foldhash::HashMap<Span, Span>) {
    let keys = written.entries().zip(original.entries()).map(|((new, _), (old, _))| (new.span(), old.span()));
    for (new, old) in keys.chain([(written.span(), original.span())]).filter(|(_, old)| !old.is_none()) {
        moved.insert(new, moved.get(&old).copied().unwrap_or(old));
    }
    let entries = written.entries().zip(original.entries()).map(|((_, new), (_, old))| (new, old));
    let items = written.as_list().unwrap_or_default().iter().zip(original.as_list().unwrap_or_default());
    entries.chain(items).for_each(|(new, old)| pair_spans(new, old, moved));
}

/// Whether every node renders and meets its contracts.
pub fn check_nodes(model: &Model) -> Result<(), Problems> {
    let names: Vec<Text> = model.node_names().cloned().collect();
    let of_node = |name: &Text| model.render(name).map_or_else(|errors| errors, |node| node.violations());
    let mut problems: Problems = names.par_iter().flat_map_iter(of_node).collect::<Vec<_>>().into_iter().collect();
    problems.extend(crate::enforce::check_nodes(model, &names));
    problems.or_ok(())
}

impl Draft {
    /// The paths of the files in `folder`, from there on.
    fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        self.texts.range(prefix.clone()..).map_while(move |(path, _)| path.strip_prefix(&prefix))
    }
}

impl Tree for Draft {
    fn kind(&self, path: &str) -> Option<Kind> {
        let file = self.texts.contains_key(path).then_some(Kind::File);
        file.or_else(|| self.below(path).next().map(|_| Kind::Folder))
    }

    fn list(&self, folder: &str) -> io::Result<Vec<Entry>> {
        let names: BTreeSet<(&str, bool)> =
            self.below(folder).map(|path| path.split_once('/').map_or((path, true), |(top, _)| (top, false))).collect();
        let entry = |(name, is_file): (&str, bool)| Entry {
            name: name.to_owned(),
            kind: if is_file { Kind::File } else { Kind::Folder },
        };
        Ok(names.into_iter().map(entry).collect())
    }

    fn read(&self, path: &str) -> io::Result<Vec<u8>> {
        self.texts.get(path).map(|text| text.clone().into_bytes()).ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn disk_path(&self, _: &str) -> io::Result<Option<PathBuf>> {
        Ok(None)
    }
}
