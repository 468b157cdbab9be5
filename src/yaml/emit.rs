//! Block YAML that PyYAML reads back as the same value.

use std::fmt::Write;

use base64::Engine;

use super::scalar;
use crate::value::python::float_repr;
use crate::value::{Data, Key, Value};

/// YAML allows 1,024 characters in a key that is not introduced by `?`; an escape takes up to six.
const LONG_KEY: usize = 128;

pub fn document(value: &Value) -> String {
    let mut out = String::new();
    if is_block(value) {
        write_block(&mut out, value, 0);
    } else {
        write_leaf(&mut out, value, 2);
    }
    out
}

/// Appends one entry of a map whose keys are indented by `indent` spaces.
pub fn write_entry(out: &mut String, key: &Key, value: &Value, indent: usize) {
    pad(out, indent);
    write_pair(out, key, value, indent);
}

/// A value on one line, in flow style.
pub fn inline(value: &Value) -> String {
    let mut out = String::new();
    write_flow(&mut out, value, false);
    out
}

fn is_block(value: &Value) -> bool {
    value.is_container() && value.is_truthy()
}

fn pad(out: &mut String, indent: usize) {
    out.extend(std::iter::repeat_n("  ", indent / 2));
}

/// Writes a map or list whose first line is already indented.
fn write_block(out: &mut String, value: &Value, indent: usize) {
    for (index, (key, item)) in value.entries().enumerate() {
        pad(out, if index == 0 { 0 } else { indent });
        write_pair(out, key, item, indent);
    }
    for (index, item) in value.as_list().unwrap_or_default().iter().enumerate() {
        pad(out, if index == 0 { 0 } else { indent });
        out.push_str("- ");
        if is_block(item) {
            write_block(out, item, indent + 2);
        } else {
            write_leaf(out, item, indent + 2);
        }
    }
}

fn write_pair(out: &mut String, key: &Key, value: &Value, indent: usize) {
    let is_long = key.len() > LONG_KEY;
    out.push_str(if is_long { "? " } else { "" });
    if key.is_text() {
        write_text(out, key, false);
    } else {
        write_flow(out, &key.to_value(), false);
    }
    if is_long {
        out.push('\n');
        pad(out, indent);
    }
    if is_block(value) {
        out.push_str(":\n");
        pad(out, indent + 2);
        write_block(out, value, indent + 2);
    } else {
        out.push_str(": ");
        write_leaf(out, value, indent + 2);
    }
}

fn write_leaf(out: &mut String, value: &Value, indent: usize) {
    match value.as_str().filter(|text| suits_literal_block(text)) {
        Some(text) => {
            out.push_str(if text.ends_with('\n') { "|\n" } else { "|-\n" });
            for line in text.lines() {
                pad(out, if line.is_empty() { 0 } else { indent });
                out.push_str(line);
                out.push('\n');
            }
        }
        None => {
            write_flow(out, value, false);
            out.push('\n');
        }
    }
}

fn suits_literal_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with([' ', '\t', '\n'])
        && !text.ends_with("\n\n")
        && text.chars().all(|c| is_printable(c) || matches!(c, '\n' | '\t'))
        && text.lines().all(|line| line.is_empty() || !line.trim_start_matches([' ', '\t']).is_empty())
}

fn write_flow(out: &mut String, value: &Value, in_flow: bool) {
    let comma = |index: usize| if index == 0 { "" } else { ", " };
    match value.data() {
        Data::Null => out.push_str("null"),
        Data::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
        Data::Int(number) => out.push_str(itoa::Buffer::new().format(*number)),
        Data::BigInt(text) | Data::Date(text) => out.push_str(text),
        Data::Float(number) => out.push_str(&float(*number)),
        Data::Text(text) => write_text(out, text, in_flow),
        Data::Bytes(bytes) => _ = write!(out, "!!binary '{}'", base64::prelude::BASE64_STANDARD.encode(bytes)),
        Data::List(items) => {
            out.push('[');
            for (index, item) in items.iter().enumerate() {
                out.push_str(comma(index));
                write_flow(out, item, true);
            }
            out.push(']');
        }
        Data::Map(map) => {
            out.push('{');
            for (index, (key, item)) in map.iter().enumerate() {
                out.push_str(comma(index));
                write_flow(out, &key.to_value(), true);
                out.push_str(": ");
                write_flow(out, item, true);
            }
            out.push('}');
        }
    }
}

/// A float as YAML 1.1 needs it: always with a dot.
pub fn float(number: f64) -> String {
    let spelled = float_repr(number);
    if !number.is_finite() {
        spelled.replace("inf", ".inf").replace("nan", ".nan")
    } else if spelled.contains('.') {
        spelled
    } else {
        spelled.replace('e', ".0e")
    }
}

/// Whether YAML 1.1 takes `c` as it stands, and not as a line break.
fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{a0}'..) && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn write_text(out: &mut String, text: &str, in_flow: bool) {
    if !text.chars().all(is_printable) {
        out.push('"');
        for c in text.chars() {
            match c {
                '\n' => out.push_str("\\n"),
                '\t' => out.push_str("\\t"),
                '"' | '\\' => out.extend(['\\', c]),
                _ if is_printable(c) => out.push(c),
                _ => _ = write!(out, "\\u{:04x}", c as u32),
            }
        }
        out.push('"');
    } else if can_be_plain(text, in_flow) {
        out.push_str(text);
    } else {
        out.extend(["'", &text.replace('\'', "''"), "'"]);
    }
}

fn can_be_plain(text: &str, in_flow: bool) -> bool {
    let bytes = text.as_bytes();
    // `1e3` and `0o7` are text here, but numbers to a reader of YAML 1.2.
    let is_number_elsewhere = || text.starts_with("0o") || text.parse::<f64>().is_ok();
    scalar::stays_text(text)
        && !b" -?:,[]{}#&*!|>'\"%@`".contains(&bytes[0])
        && !text.starts_with("...")
        && !text.ends_with([' ', ':'])
        && !bytes.windows(2).any(|pair| pair == b": " || pair == b" #")
        && !(in_flow && text.contains([',', '?', '[', ']', '{', '}']))
        && !(matches!(bytes[0], b'0'..=b'9' | b'+' | b'.') && is_number_elsewhere())
}
