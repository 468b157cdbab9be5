//! The methods of Python's strings, and its two ways of formatting.

use super::{
    Args, Dict, List, Result, Value, allow_text, defined, fault, items_of, operators, repr, str_of, text_of, tuple,
};
use minijinja::State;
use minijinja::formatting::{FormatStyle, format};
use regex::{Captures, Regex};
use std::sync::LazyLock;

pub const METHODS: &[&str] = &[
    "capitalize",
    "center",
    "count",
    "decode",
    "encode",
    "endswith",
    "find",
    "format",
    "index",
    "isalnum",
    "isalpha",
    "isdigit",
    "islower",
    "isnumeric",
    "isspace",
    "isupper",
    "join",
    "ljust",
    "lower",
    "lstrip",
    "partition",
    "removeprefix",
    "removesuffix",
    "replace",
    "rfind",
    "rindex",
    "rjust",
    "rpartition",
    "rsplit",
    "rstrip",
    "split",
    "splitlines",
    "startswith",
    "strip",
    "title",
    "upper",
    "zfill",
];

pub fn method(state: &mut State, receiver: &Value, name: &str, raw_args: &[Value]) -> Result<Value> {
    let text = text_of(receiver)?;
    raw_args.iter().try_for_each(|arg| defined(arg).map(drop))?;
    let args = Args::from_call(raw_args);
    match name {
        "split" | "rsplit" => {
            let [separator, limit] = args.bind(["sep", "maxsplit"])?;
            let pieces = usize::try_from(limit.int_or(-1)?).map_or(usize::MAX, |limit| limit + 1);
            List::from_items(split(text, separator.optional_text()?, pieces, name == "rsplit")?)
        }
        "splitlines" => List::from_items(lines(text, args.bind(["keepends"])?[0].flag(false)?)),
        "partition" | "rpartition" => {
            let [separator] = args.bind(["sep"])?;
            let separator = separator.text()?;
            let parts = match name {
                "partition" => text.split_once(separator).map_or([text, "", ""], |(a, b)| [a, separator, b]),
                _ => text.rsplit_once(separator).map_or(["", "", text], |(a, b)| [a, separator, b]),
            };
            tuple(parts.map(Value::from).into())
        }
        "ljust" | "rjust" | "center" => {
            let [width, fill] = args.bind(["width", "fillchar"])?;
            pad(text, name, width.int()?, fill.text_or(" ")?)
        }
        "zfill" => {
            let (sign, digits) = text.split_at(usize::from(text.starts_with(['+', '-'])));
            let width = args.bind(["width"])?[0].int()?.saturating_sub(sign.len() as i64);
            operators::add(&sign.into(), &pad(digits, "rjust", width, "0")?)
        }
        "find" | "rfind" | "index" | "rindex" => find(receiver, name, args),
        "removeprefix" => Ok(text.strip_prefix(args.bind(["prefix"])?[0].text()?).unwrap_or(text).into()),
        "removesuffix" => Ok(text.strip_suffix(args.bind(["suffix"])?[0].text()?).unwrap_or(text).into()),
        "encode" | "decode" => match args.bind(["encoding", "errors"])?[0].text_or("utf8")?.to_lowercase().as_str() {
            "utf8" | "utf-8" => Ok(receiver.clone()),
            "ascii" if text.is_ascii() => Ok(receiver.clone()),
            other => Err(fault(format!("cannot {name} this text as {other}"))),
        },
        "title" => Ok(title(text).into()),
        "join" => {
            let parts = items_of(args.bind(["iterable"])?[0].value()?)?;
            join(&parts.iter().map(text_of).collect::<Result<Vec<_>>>()?, text)
        }
        "format" => brace_format(text, args),
        _ => minijinja_contrib::pycompat::unknown_method_callback(state, receiver, name, raw_args),
    }
}

pub fn join(parts: &[impl AsRef<str>], separator: &str) -> Result<Value> {
    let parts: Vec<&str> = parts.iter().map(AsRef::as_ref).collect();
    allow_text(parts.iter().map(|part| part.len() + separator.len()).sum())?;
    Ok(parts.join(separator).into())
}

fn split<'a>(text: &'a str, separator: Option<&str>, pieces: usize, from_right: bool) -> Result<Vec<&'a str>> {
    let mut parts = Vec::new();
    match separator {
        Some("") => return Err(fault("the separator is empty")),
        Some(separator) if from_right => parts.extend(text.rsplitn(pieces, separator)),
        Some(separator) => parts.extend(text.splitn(pieces, separator)),
        None => {
            let trim = if from_right { str::trim_end } else { str::trim_start };
            let mut rest = trim(text);
            while !rest.is_empty() {
                let cut = match from_right {
                    _ if parts.len() + 1 == pieces => None,
                    true => rest.rsplit_once(char::is_whitespace).map(|(rest, word)| (word, rest)),
                    false => rest.split_once(char::is_whitespace),
                };
                let (word, after) = cut.unwrap_or((rest, ""));
                parts.push(word);
                rest = trim(after);
            }
        }
    }
    if from_right {
        parts.reverse();
    }
    Ok(parts)
}

/// `str.splitlines`, which knows more line ends than Rust's `lines`.
pub fn lines(text: &str, keep_ends: bool) -> Vec<&str> {
    const ENDS: [char; 10] = ['\n', '\r', '\x0b', '\x0c', '\x1c', '\x1d', '\x1e', '\u{85}', '\u{2028}', '\u{2029}'];
    let (mut lines, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let end = rest.find(ENDS).unwrap_or(rest.len());
        let width =
            if rest[end..].starts_with("\r\n") { 2 } else { rest[end..].chars().next().map_or(0, char::len_utf8) };
        lines.push(&rest[..if keep_ends { end + width } else { end }]);
        rest = &rest[end + width..];
    }
    lines
}

pub fn pad(text: &str, method: &str, width: i64, fill: &str) -> Result<Value> {
    let width = usize::try_from(width).unwrap_or(0);
    allow_text(width.saturating_mul(fill.len()))?;
    let gap = width.saturating_sub(text.chars().count());
    let before = match method {
        "ljust" => 0,
        "rjust" => gap,
        _ => gap / 2 + (gap & width & 1),
    };
    Ok([&fill.repeat(before), text, &fill.repeat(gap - before)].concat().into())
}

fn find(receiver: &Value, method: &str, args: Args) -> Result<Value> {
    let [wanted, start, end] = args.bind(["sub", "start", "end"])?;
    let skipped = operators::slice(receiver, None, Some(start.int_or(0)?), 1)?;
    let searched = operators::slice(receiver, start.optional_int()?, end.optional_int()?, 1)?;
    let searched = text_of(&searched)?;
    let found = if method.starts_with('r') { searched.rfind(wanted.text()?) } else { searched.find(wanted.text()?) };
    match found {
        Some(offset) => Ok((text_of(&skipped)?.chars().count() + searched[..offset].chars().count()).into()),
        None if method.ends_with("find") => Ok((-1).into()),
        None => Err(fault("the substring is not found")),
    }
}

fn title(text: &str) -> String {
    let mut titled = String::with_capacity(text.len());
    let mut in_word = false;
    for character in text.chars() {
        if in_word {
            titled.extend(character.to_lowercase());
        } else {
            titled.extend(character.to_uppercase());
        }
        in_word = character.is_lowercase() || character.is_uppercase();
    }
    titled
}

/// Replaces each field that `pattern` finds in `template`.
fn fill(pattern: &Regex, template: &str, mut field: impl FnMut(&Captures) -> Result<String>) -> Result<Value> {
    let (mut filled, mut done) = (String::new(), 0);
    for found in pattern.captures_iter(template) {
        let whole = found.get_match();
        filled.push_str(&template[done..whole.start()]);
        filled.push_str(&field(&found)?);
        allow_text(filled.len())?;
        done = whole.end();
    }
    Ok((filled + &template[done..]).into())
}

/// Lays out one value by a format specification such as `08.3f`.
fn lay_out(style: FormatStyle, specification: &str, value: Value) -> Result<String> {
    if specification.split(|c: char| !c.is_ascii_digit()).any(|digits| digits.len() > 6) {
        return Err(fault("a width or precision is past the limit of 999999"));
    }
    format(style, specification, &[value])
}

/// `template % values`.
pub fn percent_format(template: &str, values: &Value) -> Result<Value> {
    static FIELD: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?s)%(?:\(([^)]*)\))?([-+ #0-9.]*)[hlL]?(.?)").expect("a valid pattern"));
    let mut queue = if values.is_tuple() { items_of(values)? } else { vec![values.clone()] }.into_iter();
    let filled = fill(&FIELD, template, |field| {
        let value = match field.get(1) {
            _ if &field[3] == "%" => return Ok("%".into()),
            Some(key) => Dict::expect(values)?
                .field(key.as_str())
                .ok_or_else(|| fault(format!("the dict has no key `{}`", key.as_str())))?,
            None => queue.next().ok_or_else(|| fault("the format needs more values"))?,
        };
        let (kind, value) = match &field[3] {
            "s" => ("s", str_of(&value)?.into()),
            "r" => ("s", repr(&value)?.into()),
            "d" | "i" | "u" if value.is_number() && !value.is_integer() => {
                ("d", operators::as_float(&value).map(|number| number as i64).into())
            }
            kind => (kind, defined(&value)?.clone()),
        };
        lay_out(FormatStyle::Printf, &format!("%{}{kind}", &field[2]), value)
    })?;
    match queue.next() {
        Some(_) if Dict::of(values).is_none() && List::of(values).is_none() => {
            Err(fault("the format does not use all of its values"))
        }
        _ => Ok(filled),
    }
}

/// `template.format(...)`.
fn brace_format(template: &str, args: Args) -> Result<Value> {
    static FIELD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\{\{|\}\}|\{(\w*)((?:\.\w+|\[[^\]]*\])*)(?:!([rs]))?(?::([^{}]*))?\}|[{}]")
            .expect("a valid pattern")
    });
    let mut counted = 0..;
    fill(&FIELD, template, |field| {
        let Some(name) = field.get(1).map(|name| name.as_str()) else {
            return match &field[0] {
                doubled @ ("{{" | "}}") => Ok(doubled[1..].into()),
                _ => Err(fault("the format has a single brace or a nested field")),
            };
        };
        let found = match if name.is_empty() { counted.next() } else { name.parse().ok() } {
            Some(index) => args.positional.get::<usize>(index),
            None => args.named.iter().find(|(given, _)| given == name).map(|(_, value)| value),
        };
        let mut value = found.cloned().ok_or_else(|| fault(format!("no value for {}", &field[0])))?;
        for step in field[2].split(['.', '[', ']']).filter(|step| !step.is_empty()) {
            value = value.get_item(&step.parse::<i64>().map_or_else(|_| step.into(), Value::from))?;
        }
        let value = match field.get(3).map(|conversion| conversion.as_str()) {
            Some("r") => repr(&value)?.into(),
            Some(_) => str_of(&value)?.into(),
            None => value,
        };
        match field.get(4).filter(|specification| !specification.is_empty()) {
            Some(specification) => {
                lay_out(FormatStyle::StrFormat, &format!("{{:{}}}", specification.as_str()), defined(&value)?.clone())
            }
            None => Ok(str_of(&value)?.into_owned()),
        }
    })
}
