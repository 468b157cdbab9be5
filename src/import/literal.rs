//! Spells imported data so that reclass's language leaves it as it is.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

use super::put;
use crate::value::{Data, Key, Value};

/// What has no reliable escape comes from a parameter: the text, what stands for it, the parameter and its value.
const STAND_INS: [(&str, &str, &str, &str); 2] = [
    ("\\", "${_param:backslash}", "_param:backslash", "\\"),
    (ANGLE, "${_param:dollar}<_param:", "_param:dollar", "$"),
];
const OPENERS: [&str; 2] = ["${", "$["];
const ANGLE: &str = "$<_param:";

/// The parameters of a definition's class.
pub fn parameters(data: &Value) -> Value {
    let mut spelled = value(data);
    data.each_scalar(&mut |_, scalar| {
        let needed = STAND_INS.iter().filter(|(text, ..)| marked_text(scalar).is_some_and(|it| it.contains(text)));
        needed.for_each(|(_, _, key, value)| put(&mut spelled, key, (*value).into()));
    });
    spelled
}

pub fn value(data: &Value) -> Value {
    let escaped = OPENERS.map(|opener| format!("\\{opener}"));
    let spellings = escaped.iter().map(String::as_str).chain(STAND_INS.map(|(_, stand_in, ..)| stand_in));
    let spellings: Vec<&str> = spellings.collect();
    let spelled = data.map_scalars(&mut |_, scalar| {
        Some(Value::from(SPECIAL.replace_all(marked_text(scalar)?, &spellings)).at(scalar.span()))
    });
    with_prefixes_kept(&spelled)
}

static SPECIAL: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::new(OPENERS.into_iter().chain(STAND_INS.map(|(text, ..)| text))).expect("the patterns are few")
});

/// Text in which reclass would see a reference or a query.
fn marked_text(scalar: &Value) -> Option<&str> {
    scalar.as_str().filter(|text| text.contains(ANGLE) || OPENERS.iter().any(|opener| text.contains(opener)))
}

/// Merging takes one `~` or `=` off a key, but not in lists or below such a key.
fn with_prefixes_kept(data: &Value) -> Value {
    let Data::Map(map) = data.data() else { return data.clone() };
    let entry = |(key, item): (&Key, &Value)| match key.starts_with(['~', '=']) {
        true => (Key::new(format!("~{key}"), key.span()), item.clone()),
        false => (key.clone(), with_prefixes_kept(item)),
    };
    Value::map(map.iter().map(entry)).at(data.span())
}
