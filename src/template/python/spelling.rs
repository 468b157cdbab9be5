//! Python's `str` and `repr` of template values.

use super::methods::Method;
use super::{Dict, List, Result, Value, allow_text, as_text, defined, fault, items_of, operators};
use crate::template::dump::yaml::double_quoted;
use crate::value::python::{float_repr, text_repr};
use minijinja::value::ValueKind;
use std::borrow::Cow;

pub fn str_of(value: &Value) -> Result<Cow<'_, str>> {
    spell(value, false)
}

/// What `{{ value }}` writes. Salt spells a dict's multi-line strings so that YAML reads them back.
pub fn printed(value: &Value) -> Result<Cow<'_, str>> {
    spell(value, true)
}

pub fn repr(value: &Value) -> Result<String> {
    let mut out = String::new();
    write_repr(value, false, &mut out)?;
    Ok(out)
}

fn spell(value: &Value, for_yaml: bool) -> Result<Cow<'_, str>> {
    if let Some(text) = as_text(defined(value)?) {
        return Ok(text.into());
    }
    let mut out = String::new();
    write_repr(value, for_yaml, &mut out)?;
    Ok(out.into())
}

fn write_repr(value: &Value, for_yaml: bool, out: &mut String) -> Result<()> {
    allow_text(out.len())?;
    if let Some(dict) = Dict::of(value) {
        out.push('{');
        for (index, (key, item)) in dict.pairs().iter().enumerate() {
            out.push_str(if index == 0 { "" } else { ", " });
            write_repr(key, false, out)?;
            out.push_str(": ");
            match as_text(item).filter(|text| for_yaml && text.contains(['\n', '\r', '\t'])) {
                Some(text) => out.push_str(&double_quoted(text, true)?),
                None => write_repr(item, for_yaml, out)?,
            }
        }
        out.push('}');
    } else if List::of(value).is_some_and(List::is_generator) {
        return Err(fault("this is a generator, which has no text; pass it through `list` or `join`"));
    } else if value.kind() == ValueKind::Seq {
        let items = items_of(value)?;
        out.push(if value.is_tuple() { '(' } else { '[' });
        for (index, item) in items.iter().enumerate() {
            out.push_str(if index == 0 { "" } else { ", " });
            write_repr(item, for_yaml, out)?;
        }
        out.push_str(match items.len() {
            _ if !value.is_tuple() => "]",
            1 => ",)",
            _ => ")",
        });
    } else if let Some(method) = value.downcast_object_ref::<Method>() {
        return Err(fault(format!("`.{0}` is a method; write `['{0}']` for the key of that name", method.name)));
    } else {
        out.push_str(&match (value.kind(), operators::as_float(value)) {
            (ValueKind::Undefined, _) => "Undefined".into(),
            (ValueKind::String, _) => text_repr(value.as_str().unwrap_or_default()).to_string(),
            (ValueKind::Bytes, _) => super::convert::to_data(value)?.to_string(),
            (ValueKind::Number, Some(number)) if !value.is_integer() => float_repr(number),
            _ => value.to_string(),
        });
    }
    Ok(())
}

pub fn type_name(value: &Value) -> &'static str {
    match value.kind() {
        _ if super::is_undefined(value) => "an undefined value",
        ValueKind::None => "None",
        ValueKind::Bool => "a boolean",
        ValueKind::Number if value.is_integer() => "an integer",
        ValueKind::Number => "a float",
        ValueKind::String => "a string",
        ValueKind::Bytes => "bytes",
        ValueKind::Seq if value.is_tuple() => "a tuple",
        ValueKind::Seq | ValueKind::Iterable => "a list",
        ValueKind::Map if Dict::of(value).is_some() => "a dict",
        _ => "an object",
    }
}
