//! What a state module provides.

use std::path::PathBuf;

use super::chunk::Chunk;
use super::plan::{Plan, Planned};
use super::{Args, Blob, Site};
use crate::host::facts::Login;
use crate::problem::{Problem, nearest};

/// One state with its arguments read.
pub trait State: Send + Sync {
    /// Looks at the host through `plan`, and tells it what must change.
    ///
    /// This has no effect of its own. It is called again whenever more is known about the host,
    /// and never learns whether the run is a dry one.
    fn plan(&self, plan: &mut Plan) -> Planned;

    /// What the host lacks for good, such as systemd. This stops the run before its first change.
    fn unsupported(&self, _login: &Login) -> Option<&'static str> {
        None
    }

    /// The files that this state writes, as far as they are known without asking the host.
    /// An error here stops the run before its first change.
    fn files(&self, _site: &Site, _chunk: &Chunk) -> Result<Vec<(PathBuf, Blob)>, Problem> {
        Ok(Vec::new())
    }

    /// The paths that it manages under its own name, which `clean` leaves alone.
    fn paths(&self, _site: &Site) -> Result<Vec<PathBuf>, Problem> {
        Ok(Vec::new())
    }
}

pub type Parsed = Result<Box<dyn State>, Problem>;

/// An argument's name, and its line in the reference page.
pub type Parameter = (&'static str, &'static str);

/// A state function such as `file.managed`. The reference page is made from these.
#[derive(Clone, Copy)]
pub struct Function {
    pub name: &'static str,
    pub about: &'static str,
    pub parse: fn(&Args) -> Parsed,
    /// In groups, so that functions can share them.
    pub takes: &'static [&'static [Parameter]],
    /// Salt's arguments that are not implemented, with spaces between them. Each is an error.
    pub lacks: &'static str,
    /// Arguments that have no effect in Salt either, but look like typing slips. Each is a warning.
    pub ignores: &'static str,
    pub others: Others,
    /// Whether `watch` and `listen` make it do something; see [`Plan::triggered`].
    pub reacts: bool,
}

/// What becomes of arguments that a function does not list.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Others {
    Refused,
    Ignored,
    Read,
}

impl Function {
    pub const fn new(name: &'static str, about: &'static str, parse: fn(&Args) -> Parsed) -> Self {
        Self { name, about, parse, takes: &[], lacks: "", ignores: "", others: Others::Refused, reacts: false }
    }

    pub const fn takes(self, takes: &'static [&'static [Parameter]]) -> Self {
        Self { takes, ..self }
    }

    pub const fn lacks(self, lacks: &'static str) -> Self {
        Self { lacks, ..self }
    }

    pub const fn ignores(self, ignores: &'static str) -> Self {
        Self { ignores, ..self }
    }

    /// For a function whose Salt original swallows unknown arguments. They are warnings, unless
    /// they are near a known one: a mistyped `mode` must not go through.
    pub const fn lenient(self) -> Self {
        Self { others: Others::Ignored, ..self }
    }

    /// For a function that reads arguments of any name, as `module.run` does.
    pub const fn open(self) -> Self {
        Self { others: Others::Read, ..self }
    }

    pub const fn reacts(self) -> Self {
        Self { reacts: true, ..self }
    }

    pub fn parameters(&self) -> impl Iterator<Item = &'static Parameter> + use<> {
        self.takes.iter().copied().flatten()
    }

    pub fn accepts(&self, argument: &str) -> bool {
        self.parameters().any(|(name, _)| *name == argument)
    }

    /// What is wrong with the names of a chunk's arguments. `globals` are those of every state.
    pub(super) fn check_names(&self, chunk: &Chunk, globals: &[&str]) -> Vec<Problem> {
        let listed = |list: &str, name: &str| list.split_whitespace().any(|word| word == name);
        let function = self.name;
        let mut problems = Vec::new();
        for (key, value) in &chunk.args {
            let name = key.as_str();
            if self.accepts(name) || globals.contains(&name) || (value.is_null() && listed(self.lacks, name)) {
                continue;
            }
            let known = || self.parameters().map(|(name, _)| *name).chain(globals.iter().copied());
            let is_slip = || nearest(name, known()).is_some();
            // Salt hands what it does not know to the template.
            let is_variable = || self.accepts("template") && chunk.args.contains_key("template");
            let problem = if listed(self.lacks, name) {
                Problem::new(format!("kmodel does not implement the argument `{name}` of {function}"))
            } else if self.others == Others::Read {
                continue;
            } else if listed(self.ignores, name) || (self.others == Others::Ignored && !is_slip()) {
                let effect = if is_variable() { "is no argument of" } else { "is ignored, as in Salt, by" };
                Problem::warning(format!("`{name}` {effect} {function}")).suggest(name, known())
            } else {
                Problem::new(format!("{function} has no argument `{name}`")).suggest(name, known())
            };
            problems.push(problem.at(key.span().or(chunk.span), format!("in the state `{}`", chunk.id)));
        }
        problems
    }
}
