//! Ordered maps and their keys.

use std::fmt;
use std::hash::{Hash, Hasher};

use indexmap::{Equivalent, IndexMap};

use super::{Data, Text, Value};
use crate::source::Span;

/// A map in written order. Look keys up with a `&str`.
pub type Map = IndexMap<Key, Value, foldhash::fast::RandomState>;

/// A map key. One that is not text (`80`, `true`) keeps its type but is found by its Python spelling.
#[derive(Clone, Debug)]
pub struct Key {
    text: Text,
    span: Span,
    is_text: bool,
}

impl Key {
    pub fn new(text: impl Into<Text>, span: Span) -> Key {
        Key { text: text.into(), span, is_text: true }
    }

    /// The key for a scalar.
    pub fn from_value(value: &Value) -> Key {
        let is_text = matches!(value.data(), Data::Text(_) | Data::Bytes(_));
        Key { text: value.to_text(), span: value.span(), is_text }
    }

    pub fn to_value(&self) -> Value {
        let data = match self.text.as_str() {
            _ if self.is_text => Data::Text(self.text.clone()),
            "None" => Data::Null,
            "True" => Data::Bool(true),
            "False" => Data::Bool(false),
            text if text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) => {
                text.parse().map_or_else(|_| Data::BigInt(self.text.clone()), Data::Int)
            }
            text => text.parse().map_or_else(|_| Data::Date(self.text.clone()), Data::Float),
        };
        Value::new(data, self.span)
    }

    pub fn is_text(&self) -> bool {
        self.is_text
    }

    pub fn text(&self) -> &Text {
        &self.text
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn span(&self) -> Span {
        self.span
    }
}

impl std::ops::Deref for Key {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl AsRef<str> for Key {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

impl PartialEq for Key {
    fn eq(&self, other: &Key) -> bool {
        self.text == other.text && self.is_text == other.is_text
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.as_str().hash(state);
    }
}

impl Equivalent<Key> for str {
    fn equivalent(&self, key: &Key) -> bool {
        self == key.as_str()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.text)
    }
}

impl From<&str> for Key {
    fn from(text: &str) -> Key {
        Key::new(text, Span::NONE)
    }
}

impl From<String> for Key {
    fn from(text: String) -> Key {
        Key::new(text, Span::NONE)
    }
}

impl From<Text> for Key {
    fn from(text: Text) -> Key {
        Key::new(text, Span::NONE)
    }
}
