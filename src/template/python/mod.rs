//! Values that behave as Python's do. Filters and calls are written over these once, for both engines.

mod args;
mod containers;
pub mod convert;
pub mod methods;
pub mod operators;
pub mod regex;
mod spelling;
pub mod text;

pub use args::{Arg, Args};
pub use containers::{Dict, List, deep_copy, identity, tuple};
pub use minijinja::{Error, Value};
pub use spelling::{printed, repr, str_of, type_name};

use super::CLOSED_SECRET_RULE;
use crate::problem::Problem;
use crate::sealed;
use crate::source::Span;
use minijinja::ErrorKind;
use minijinja::value::{Object, ObjectRepr, ValueKind};
use std::sync::Arc;

pub type Result<T> = std::result::Result<T, Error>;

/// The most bytes in one string, and in a template's whole output.
pub const MAX_TEXT: usize = 64 << 20;
/// The most items that one operation may make.
pub const MAX_ITEMS: usize = 1_000_000;

pub fn fault(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::InvalidOperation, message.into())
}

/// An engine's error that holds a whole problem, to be taken out again when the render ends.
pub fn carrying(problem: Problem) -> Error {
    fault(problem.message.clone()).with_source(problem)
}

pub fn carried(error: &Error) -> Option<&Problem> {
    std::error::Error::source(error)?.downcast_ref()
}

/// A carried problem, with the place in the template that ran into it.
pub fn met_at(problem: &Problem, span: Span) -> Problem {
    problem.clone().at(span, if problem.span().is_none() { "here" } else { "loaded here" })
}

pub fn problem_of(error: Error) -> Problem {
    carried(&error).cloned().unwrap_or_else(|| Problem::new(message_of(error)))
}

/// The error for `text` that does not decode. With a secret still closed in it, the text may well be sound.
pub fn undecodable(text: &str, complaint: impl Into<String>) -> Error {
    if !sealed::is_in(text) {
        return fault(complaint);
    }
    let problem = Problem::new("this decodes a secret that is still encrypted").rule(CLOSED_SECRET_RULE);
    carrying(problem.help("`apply --dry-run` opens the secrets of the node's own pillar"))
}

/// Refuses a string of this many bytes before it is allocated.
pub fn allow_text(bytes: usize) -> Result<()> {
    if bytes > MAX_TEXT {
        return Err(fault(format!("text grows past the limit of {} MiB", MAX_TEXT >> 20)));
    }
    Ok(())
}

pub fn allow_items(count: usize) -> Result<()> {
    if count > MAX_ITEMS {
        return Err(fault(format!("a value grows past the limit of {MAX_ITEMS} items")));
    }
    Ok(())
}

/// What `a if b` gives when `b` is false: undefined, but printable and false.
#[derive(Debug)]
pub struct Omitted;

impl Object for Omitted {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Iterable
    }

    fn render(self: &Arc<Self>, _: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        Ok(())
    }
}

pub fn is_undefined(value: &Value) -> bool {
    value.is_undefined() || value.downcast_object_ref::<Omitted>().is_some()
}

pub fn defined(value: &Value) -> Result<&Value> {
    match value.is_undefined() {
        true => Err(ErrorKind::UndefinedError.into()),
        false => Ok(value),
    }
}

pub fn none() -> Value {
    Value::from(())
}

/// The text of a string. MiniJinja's own `as_str` also accepts bytes.
pub fn as_text(value: &Value) -> Option<&str> {
    value.as_str().filter(|_| value.kind() == ValueKind::String)
}

pub fn text_of(value: &Value) -> Result<&str> {
    as_text(defined(value)?).ok_or_else(|| expected("a string", value))
}

pub fn is_list_or_tuple(value: &Value) -> bool {
    value.kind() == ValueKind::Seq
}

/// What a `for` loop would visit.
pub fn items_of(value: &Value) -> Result<Vec<Value>> {
    if defined(value)?.is_none() {
        return Err(expected("something to iterate over", value));
    }
    let items = value.try_iter().map_err(|_| expected("something to iterate over", value))?;
    let items: Vec<Value> = items.checked().take(MAX_ITEMS + 1).collect::<Result<_>>()?;
    allow_items(items.len())?;
    Ok(items)
}

pub fn expected(what: &str, value: &Value) -> Error {
    fault(format!("expected {what}, not {}", type_name(value)))
}

/// An error's own words, without MiniJinja's prefix and place.
pub fn message_of(error: impl std::borrow::Borrow<Error>) -> String {
    let error = error.borrow();
    error.detail().map_or_else(|| error.kind().to_string(), str::to_owned)
}
