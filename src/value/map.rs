//! Ordered maps and their keys.

use std::fmt;
use std::hash::{BuildHasherDefault, Hash, Hasher};

use indexmap::{Equivalent, IndexMap};

use super::name::{Name, hash_text, widen};
use super::{Data, Text, Value};
use crate::source::Span;

/// A map in written order. Look keys up with a `&str`.
pub type Map = IndexMap<Key, Value, BuildHasherDefault<KeyHasher>>;

/// Hashes a `&str` to what a [`Key`] of that text has stored, so that merging hashes no key twice.
#[derive(Clone, Copy, Default)]
pub struct KeyHasher(u32);

impl Hasher for KeyHasher {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0 = hash_text(bytes);
    }

    /// `str` ends with a marker byte, which adds nothing.
    #[inline]
    fn write_u8(&mut self, _: u8) {}

    #[inline]
    fn write_u32(&mut self, stored: u32) {
        self.0 = stored;
    }

    #[inline]
    fn finish(&self) -> u64 {
        widen(self.0)
    }
}

/// A map key. One that is not text (`80`, `true`) keeps its type but is found by its Python spelling.
#[derive(Clone, Debug)]
pub struct Key {
    pub(super) name: &'static Name,
    span: Span,
    /// That of the name, where it costs no look at it.
    hash: u32,
}

impl Key {
    pub fn new(text: impl AsRef<str>, span: Span) -> Key {
        Key::named(Name::of(text.as_ref(), true), span)
    }

    fn named(name: &'static Name, span: Span) -> Key {
        Key { name, span, hash: name.hash }
    }

    /// The key for a scalar.
    pub fn from_value(value: &Value) -> Key {
        let name = match value.data() {
            Data::Text(text) => Name::of(text, true),
            data => Name::of(&value.to_text(), matches!(data, Data::Bytes(_))),
        };
        Key::named(name, value.span())
    }

    pub fn to_value(&self) -> Value {
        let data = match self.as_str() {
            _ if self.is_text() => Data::Text(self.text().clone()),
            "None" => Data::Null,
            "True" => Data::Bool(true),
            "False" => Data::Bool(false),
            text if text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit()) => {
                text.parse().map_or_else(|_| Data::BigInt(text.into()), Data::Int)
            }
            text => text.parse().map_or_else(|_| Data::Date(text.into()), Data::Float),
        };
        Value::new(data, self.span)
    }

    pub fn is_text(&self) -> bool {
        self.name.is_text
    }

    pub fn text(&self) -> &Text {
        &self.name.text
    }

    pub fn as_str(&self) -> &str {
        self.text()
    }

    pub fn span(&self) -> Span {
        self.span
    }
}

impl std::ops::Deref for Key {
    type Target = str;

    #[inline]
    fn deref(&self) -> &str {
        self.text()
    }
}

impl AsRef<str> for Key {
    fn as_ref(&self) -> &str {
        self.text()
    }
}

impl PartialEq for Key {
    #[inline]
    fn eq(&self, other: &Key) -> bool {
        std::ptr::eq(self.name, other.name)
    }
}

impl Eq for Key {}

impl Hash for Key {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u32(self.hash);
    }
}

impl Equivalent<Key> for str {
    fn equivalent(&self, key: &Key) -> bool {
        self == key.as_str()
    }
}

impl fmt::Display for Key {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(self)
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
