//! Values as JSON. Dates, infinities and binary data, which JSON lacks, become text.

use base64::Engine;

use super::python::float_repr;
use super::{Data, Key, Text, Value};

/// JSON indented by two spaces, with a final newline.
pub fn pretty(value: &Value) -> String {
    let mut out = String::new();
    write(&mut out, value, Some(0));
    out + "\n"
}

/// JSON on one line.
pub fn compact(value: &Value) -> String {
    let mut out = String::new();
    write(&mut out, value, None);
    out
}

/// Appends `value`: indented as if it stood `depth` levels deep, or on one line for `None`.
#[inline(always)]
pub fn write(out: &mut String, value: &Value, depth: Option<usize>) {
    match value.as_str() {
        Some(text) => write_text(out, text, needs_escapes(text.as_bytes())),
        None => write_other(out, value, depth),
    }
}

fn write_other(out: &mut String, value: &Value, depth: Option<usize>) {
    let inner = depth.map(|depth| depth + 1);
    match value.data() {
        Data::Null => out.push_str("null"),
        Data::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
        Data::Int(number) => out.push_str(itoa::Buffer::new().format(*number)),
        Data::BigInt(digits) => out.push_str(digits),
        Data::Float(number) if number.is_finite() => out.push_str(&float_repr(*number)),
        Data::Text(_) | Data::Float(_) | Data::Date(_) | Data::Bytes(_) => write_escaped(out, &stand_in(value)),
        Data::List(items) if items.is_empty() => out.push_str("[]"),
        Data::Map(map) if map.is_empty() => out.push_str("{}"),
        Data::List(items) => {
            for (index, item) in items.iter().enumerate() {
                out.push(if index == 0 { '[' } else { ',' });
                new_line(out, inner);
                write(out, item, inner);
            }
            new_line(out, depth);
            out.push(']');
        }
        Data::Map(map) => {
            for (index, (key, item)) in map.iter().enumerate() {
                out.push(if index == 0 { '{' } else { ',' });
                write_entry(out, key, item, inner);
            }
            new_line(out, depth);
            out.push('}');
        }
    }
}

/// Appends one entry of a map whose entries stand `depth` levels deep, without a comma.
#[inline(always)]
pub fn write_entry(out: &mut String, key: &Key, value: &Value, depth: Option<usize>) {
    new_line(out, depth);
    write_text(out, key_spelling(key), key.name.needs_escapes);
    out.push_str(": ");
    if depth.is_none() {
        out.pop();
    }
    write(out, value, depth);
}

/// A key as Python's `json` writes it.
#[inline]
pub fn key_spelling(key: &Key) -> &str {
    match key.as_str() {
        text if key.is_text() => text,
        "True" => "true",
        "False" => "false",
        "None" => "null",
        number => number,
    }
}

#[inline(always)]
fn new_line(out: &mut String, depth: Option<usize>) {
    if let Some(depth) = depth {
        out.push('\n');
        pad(out, 2 * depth);
    }
}

/// Appends spaces.
#[inline(always)]
pub fn pad(out: &mut String, indent: usize) {
    const SPACES: &str = "                                ";
    let end = out.len() + indent;
    // Copying a fixed length and cutting it back is much faster than copying a varying one.
    while out.len() < end {
        out.push_str(SPACES);
    }
    out.truncate(end);
}

#[cold]
fn write_escaped(out: &mut String, text: &str) {
    out.push_str(&serde_json::to_string(text).expect("text is valid JSON"));
}

#[inline(always)]
fn write_text(out: &mut String, text: &str, needs_escapes: bool) {
    if needs_escapes {
        write_escaped(out, text);
    } else {
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
}

#[inline]
pub(super) fn needs_escapes(bytes: &[u8]) -> bool {
    /// Has a fixed length and no early exit, so that it compiles to a few vector instructions.
    fn any<const N: usize>(bytes: &[u8; N]) -> bool {
        bytes.iter().fold(false, |found, &byte| found | (byte < b' ') | (byte == b'"') | (byte == b'\\'))
    }
    match (bytes.last_chunk::<16>(), bytes.first_chunk::<8>().zip(bytes.last_chunk::<8>())) {
        (Some(last), _) => any(last) || bytes.as_chunks::<16>().0.iter().any(any),
        (_, Some((first, last))) => any(first) | any(last),
        _ => match bytes.first_chunk::<4>().zip(bytes.last_chunk::<4>()) {
            Some((first, last)) => any(first) | any(last),
            None => bytes.iter().any(|&byte| any(&[byte])),
        },
    }
}

fn stand_in(value: &Value) -> Text {
    match value.data() {
        Data::Bytes(bytes) => base64::prelude::BASE64_STANDARD.encode(bytes).into(),
        _ => value.to_text(),
    }
}

impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Value {
        match json {
            serde_json::Value::Null => Value::NULL,
            serde_json::Value::Bool(value) => (*value).into(),
            serde_json::Value::Number(number) => match (number.as_i64(), number.as_u64()) {
                (Some(small), _) => small.into(),
                (None, Some(large)) => Data::BigInt(large.to_string().into()).into(),
                (None, None) => number.as_f64().into(),
            },
            serde_json::Value::String(text) => text.as_str().into(),
            serde_json::Value::Array(items) => Value::list(items),
            serde_json::Value::Object(map) => Value::map(map.iter().map(|(key, item)| (key.as_str(), item))),
        }
    }
}

/// For libraries that take serde's JSON. An integer beyond 64 bits loses digits.
impl From<&Value> for serde_json::Value {
    fn from(value: &Value) -> serde_json::Value {
        match value.data() {
            Data::Null => serde_json::Value::Null,
            Data::Bool(value) => (*value).into(),
            Data::Int(number) => (*number).into(),
            Data::BigInt(digits) => digits.parse().unwrap_or_else(|_| (**digits).into()),
            Data::Float(number) if number.is_finite() => (*number).into(),
            Data::List(items) => items.iter().collect(),
            Data::Map(map) => map.iter().map(|(key, item)| (key_spelling(key), item)).collect(),
            _ => stand_in(value).as_str().into(),
        }
    }
}
