//! The `salt['module.function']` calls of templates.

mod data;
mod external;
mod host;
mod matching;
mod mine;
mod network;
pub(super) mod ported;
mod pure;

use super::Roots;
use super::frame::Frame;
use super::python::{self, Args, Result, Value, carrying, fault};
use crate::problem::Problem;
use minijinja::value::{Object, ObjectRepr};
use minijinja::{ErrorKind, State};
use std::sync::Arc;

type Call = fn(&Frame, Args) -> Result<Value>;

fn all() -> impl Iterator<Item = &'static (&'static str, Call)> {
    [data::CALLS, host::CALLS, matching::CALLS, mine::CALLS, network::CALLS, ported::CALLS, pure::CALLS]
        .into_iter()
        .flatten()
}

pub fn names() -> impl Iterator<Item = &'static str> {
    all().map(|(name, _)| *name)
}

pub fn exists(roots: &Roots, name: &str) -> bool {
    names().any(|known| known == name) || roots.is_file(&external::path_of(name))
}

pub fn missing(name: &str) -> Problem {
    let problem = Problem::new(format!("kmodel has no template call `{name}`"));
    let how = format!(
        "an executable named {} can provide it: see \"Your own functions\" in docs/formulas.md",
        external::path_of(name)
    );
    problem.suggest(name, names()).note(how)
}

/// Calls a function for the template that is being rendered.
pub fn call(name: &str, args: Args) -> Result<Value> {
    let frame = Frame::current()?;
    let result = match all().find(|(known, _)| *known == name) {
        Some((_, function)) => function(&frame, args),
        None if exists(&frame.renderer.templates().roots, name) => external::call(&frame, name, args),
        None => return Err(carrying(missing(name))),
    };
    result.map_err(|error| match std::error::Error::source(&error) {
        Some(_) => error,
        None => fault(format!("{name}: {}", python::message_of(error))),
    })
}

/// Jinja's `salt`, or with a name `salt.cmd` and `salt.cmd.run`.
#[derive(Debug, Default)]
pub struct SaltFunctions(String);

impl Object for SaltFunctions {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Plain
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        let name = if self.0.is_empty() { key.as_str()?.to_owned() } else { format!("{}.{key}", self.0) };
        let frame = Frame::current().ok()?;
        let roots = &frame.renderer.templates().roots;
        let found = if name.contains('.') { exists(roots, &name) } else { has_module(roots, &name) };
        found.then(|| Value::from_object(SaltFunctions(name)))
    }

    fn call(self: &Arc<Self>, _: &mut State<'_, '_>, args: &[Value]) -> Result<Value> {
        call(&self.0, Args::from_call(args))
    }

    fn call_method(self: &Arc<Self>, _: &mut State<'_, '_>, method: &str, args: &[Value]) -> Result<Value> {
        match (self.0.as_str(), method) {
            ("", "get") => {
                let [name, default] = Args::from_call(args).bind(["key", "default"])?;
                Ok(self.get_value(name.value()?).unwrap_or_else(|| default.or(())))
            }
            ("", "keys" | "iterkeys") => {
                let own =
                    Frame::current()?.renderer.templates().roots.files_under(external::FOLDER).map_err(carrying)?;
                python::List::from_items(names().map(str::to_owned).chain(own))
            }
            ("", "has_key") => Ok(self.get_value(Args::from_call(args).bind(["key"])?[0].value()?).is_some().into()),
            ("", _) => Err(ErrorKind::UnknownMethod.into()),
            (module, _) => call(&format!("{module}.{method}"), Args::from_call(args)),
        }
    }
}

fn has_module(roots: &Roots, module: &str) -> bool {
    let is_in_module = |name: &str| name.split_once('.').is_some_and(|(first, _)| first == module);
    names().any(is_in_module)
        || roots.files_under(external::FOLDER).is_ok_and(|files| files.iter().any(|file| is_in_module(file)))
}
