//! Python's `json.dumps`.

use crate::template::python::{
    Args, Dict, Result, Value, allow_text, as_text, defined, expected, items_of, operators, repr, text_of,
};
use minijinja::value::ValueKind;

#[derive(Debug, Default, Clone)]
pub struct JsonLayout {
    pub sort_keys: bool,
    pub indent: Option<usize>,
    pub ascii_only: bool,
    /// What stands between items, and between a key and its value.
    pub separators: Option<(String, String)>,
}

impl JsonLayout {
    /// This layout, changed by the keywords of `json.dumps`.
    pub(in crate::template) fn with_options(self, args: Args) -> Result<JsonLayout> {
        let [indent, sort_keys, ascii_only, separators] =
            args.bind(["indent", "sort_keys", "ensure_ascii", "separators"])?;
        let pair = |pair: &Value| match &items_of(pair)?[..] {
            [item, key] => Ok((text_of(item)?.to_owned(), text_of(key)?.to_owned())),
            _ => Err(expected("two separators", pair)),
        };
        Ok(JsonLayout {
            sort_keys: sort_keys.flag(self.sort_keys)?,
            indent: indent.optional_int()?.map(|width| width.clamp(0, 1000) as usize),
            ascii_only: ascii_only.flag(self.ascii_only)?,
            separators: separators.given()?.map(pair).transpose()?,
        })
    }
}

pub fn dump(value: &Value, layout: &JsonLayout) -> Result<String> {
    let mut out = String::new();
    write(value, layout, 0, &mut out)?;
    Ok(out)
}

fn write(value: &Value, layout: &JsonLayout, depth: usize, out: &mut String) -> Result<()> {
    allow_text(out.len())?;
    let (brackets, entries): (_, Vec<(Option<Value>, Value)>) = match (Dict::of(value), as_text(value)) {
        (Some(dict), _) => {
            let mut pairs = dict.pairs();
            if layout.sort_keys {
                pairs = operators::sorted_by(pairs, false, |(key, _)| Ok(key.clone()))?;
            }
            (['{', '}'], pairs.into_iter().map(|(key, item)| (Some(key), item)).collect())
        }
        _ if value.kind() == ValueKind::Seq => {
            (['[', ']'], items_of(value)?.into_iter().map(|item| (None, item)).collect())
        }
        (_, Some(text)) => {
            write_text(text, layout, out);
            return Ok(());
        }
        _ => return scalar(value).map(|spelled| out.push_str(&spelled)),
    };
    let usual = (if layout.indent.is_some() { "," } else { ", " }, ": ");
    let (comma, colon) = layout.separators.as_ref().map_or(usual, |(comma, colon)| (comma, colon));
    let line_break =
        |depth: usize| layout.indent.map_or(String::new(), |width| format!("\n{}", " ".repeat(width * depth)));
    out.push(brackets[0]);
    for (index, (key, item)) in entries.iter().enumerate() {
        out.push_str(if index == 0 { "" } else { comma });
        out.push_str(&line_break(depth + 1));
        if let Some(key) = key {
            write_text(&as_text(key).map_or_else(|| scalar(key), |text| Ok(text.into()))?, layout, out);
            out.push_str(colon);
        }
        write(item, layout, depth + 1, out)?;
    }
    if !entries.is_empty() {
        out.push_str(&line_break(depth));
    }
    out.push(brackets[1]);
    Ok(())
}

fn scalar(value: &Value) -> Result<String> {
    match defined(value)?.kind() {
        ValueKind::None => Ok("null".into()),
        ValueKind::Bool => Ok(value.is_true().to_string()),
        ValueKind::Number => Ok(repr(value)?.replace("inf", "Infinity").replace("nan", "NaN")),
        _ => Err(expected("something that JSON can hold", value)),
    }
}

fn write_text(text: &str, layout: &JsonLayout, out: &mut String) {
    for character in serde_json::Value::from(text).to_string().chars() {
        if layout.ascii_only && character > '~' {
            out.extend(character.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            out.push(character);
        }
    }
}
