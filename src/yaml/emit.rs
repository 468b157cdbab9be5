//! Block YAML that PyYAML reads back as the same value.

use std::fmt::Write;

use base64::Engine;

use super::scalar;
use crate::value::json::pad;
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
    memchr::memchr(b'\n', text.as_bytes()).is_some()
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

/// Whether `text` has no character that means anything in YAML. Most text is so, and this is quick to tell.
#[inline]
fn is_tame(text: &str) -> bool {
    const TAME: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0_u8);
        while byte < 128 {
            table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'/' | b'-');
            byte += 1;
        }
        table
    };
    !text.starts_with(['-', '.']) && text.bytes().all(|byte| TAME[usize::from(byte)])
}

/// `1e3` and `0o7` are text here, but numbers to a reader of YAML 1.2.
#[inline]
fn is_text_everywhere(text: &str) -> bool {
    match text.as_bytes() {
        [b'0'..=b'9' | b'+' | b'.', ..] if text.bytes().filter(|byte| *byte == b'.').count() < 2 => {
            scalar::stays_text(text) && !text.starts_with("0o") && text.parse::<f64>().is_err()
        }
        _ => scalar::stays_text(text),
    }
}

fn write_text(out: &mut String, text: &str, in_flow: bool) {
    if is_tame(text) && is_text_everywhere(text) {
        out.push_str(text);
    } else if !text.chars().all(is_printable) {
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
    is_text_everywhere(text)
        && !b" -?:,[]{}#&*!|>'\"%@`".contains(&bytes[0])
        && !text.starts_with("...")
        && !text.ends_with([' ', ':'])
        && !bytes.windows(2).any(|pair| pair == b": " || pair == b" #")
        && (!in_flow || !text.contains([',', '?', '[', ']', '{', '}']))
}
