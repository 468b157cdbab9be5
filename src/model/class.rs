//! A file under its name in one model, with the names of the classes that it includes.

use std::sync::{Arc, OnceLock, Weak};

use super::Model;
use super::file::ModelFile;
use super::index::is_init;
use super::reference::{self, Part};
use crate::problem::Problem;
use crate::source::Span;
use crate::value::Text;

/// A class, or a node's own file.
#[derive(Debug, Default)]
pub struct Class {
    pub name: Text,
    pub path: String,
    pub file: Arc<ModelFile>,
    pub includes: Vec<Include>,
}

#[derive(Debug)]
pub struct Include {
    /// The full name, with any references still in it.
    pub name: Text,
    pub span: Span,
    pub(super) parts: Option<Vec<Part>>,
    /// The class of a fixed name once it is found, which spares the next node the model's shared table.
    pub(super) found: OnceLock<Weak<Class>>,
}

impl Model {
    /// The class of this name, if there is one.
    pub fn class(&self, name: &str) -> Result<Option<Arc<Class>>, Problem> {
        self.classes.get(name, || self.class_path(name)?.map(|path| self.load(name, path)).transpose())
    }

    /// Loads those that no thread has started on. Threads that need the same classes thus share the
    /// work, where they would otherwise wait for each other at every file.
    pub(super) fn load_ahead(&self, includes: &[Include]) {
        for include in includes.iter().filter(|include| include.parts.is_none() && include.found.get().is_none()) {
            if !self.classes.is_started(include.name.as_str()) {
                let _ = self.class(&include.name);
            }
        }
    }

    fn class_path(&self, name: &str) -> Result<Option<String>, Problem> {
        self.class_index.find(&*self.tree, &self.settings, name)
    }

    pub(super) fn load(&self, name: &str, path: String) -> Result<Arc<Class>, Problem> {
        let source = self.tree.source(&path)?;
        let file =
            self.parsed.get(&source.span(0..0), || ModelFile::parse(source, &self.settings.syntax).map(Arc::new))?;
        let include = |(written, span): &(Text, Span)| self.include(self.full_name(written, name, &path), *span);
        let includes = file.classes.iter().map(include).collect::<Result<_, _>>()?;
        Ok(Arc::new(Class { name: name.into(), path, file, includes }))
    }

    pub(super) fn include(&self, name: Text, span: Span) -> Result<Include, Problem> {
        let fault = |why: &str| Problem::new(format!("`{name}` is not a class name: {why}")).at(span, "here");
        if name.contains([' ', '/']) {
            return Err(fault("it holds a space or a slash").help("folders are separated by dots"));
        }
        let parts = reference::parse(&name, &self.settings.syntax).map_err(|why| fault(&why))?;
        Ok(Include { name, span, parts, found: OnceLock::new() })
    }

    /// Expands `.sibling` and `..uncle`, as written in the class `owner`.
    fn full_name(&self, written: &Text, owner: &str, owner_path: &str) -> Text {
        let rest = written.trim_start_matches('.');
        let above = |levels: usize| -> Text {
            let mut names: Vec<&str> = owner.split('.').collect();
            names.truncate(names.len().saturating_sub(levels));
            names.push(rest);
            names.join(".").into()
        };
        let dots = written.len() - rest.len();
        let is_missing = |name: &str| matches!(self.class_path(name), Ok(None));
        match dots {
            0 => written.clone(),
            // In `dir/init.yml`, reclass looks beside `dir`, while its manual says inside.
            _ if is_init(owner_path) && is_missing(&above(dots)) && !is_missing(&above(dots - 1)) => above(dots - 1),
            _ => above(dots),
        }
    }
}
