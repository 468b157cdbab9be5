//! The value type of pillars, grains and state arguments. Cloning one is cheap.

pub mod json;
mod map;
mod name;
pub mod python;

use std::sync::Arc;

pub use self::map::{Key, Map};
use crate::problem::Problem;
use crate::source::Span;

/// Text that is cheap to clone.
pub type Text = smol_str::SmolStr;

/// How deep maps and lists may nest.
pub const MAX_DEPTH: usize = 200;

/// Data, and the place where it was written. Equality ignores the place and the order of keys.
#[derive(Clone, Debug, Default)]
pub struct Value {
    data: Data,
    span: Span,
}

/// Only one variant holds a [`Text`], which lets the others share its 24 bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Data {
    #[default]
    Null,
    Bool(bool),
    Int(i64),
    /// The decimal digits of an integer beyond 64 bits.
    BigInt(Arc<str>),
    Float(f64),
    Text(Text),
    /// A date or a moment, as Python prints it.
    Date(Arc<str>),
    Bytes(Arc<[u8]>),
    List(Arc<Vec<Value>>),
    Map(Arc<Map>),
}

impl Value {
    pub const NULL: Value = Value { data: Data::Null, span: Span::NONE };

    pub fn new(data: Data, span: Span) -> Value {
        Value { data, span }
    }

    /// The same data, said to be written at `span`.
    pub fn at(self, span: Span) -> Value {
        Value { span, ..self }
    }

    pub fn data(&self) -> &Data {
        &self.data
    }

    pub fn span(&self) -> Span {
        self.span
    }

    pub fn is_null(&self) -> bool {
        matches!(self.data, Data::Null)
    }

    pub fn is_container(&self) -> bool {
        matches!(self.data, Data::List(_) | Data::Map(_))
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.data {
            Data::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_int(&self) -> Option<i64> {
        match self.data {
            Data::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.data {
            Data::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_list(&self) -> Option<&[Value]> {
        match &self.data {
            Data::List(items) => Some(items),
            _ => None,
        }
    }

    pub fn as_map(&self) -> Option<&Map> {
        match &self.data {
            Data::Map(map) => Some(map),
            _ => None,
        }
    }

    /// The list to change in place, copied first if it is shared.
    pub fn as_list_mut(&mut self) -> Option<&mut Vec<Value>> {
        match &mut self.data {
            Data::List(items) => Some(Arc::make_mut(items)),
            _ => None,
        }
    }

    /// The map to change in place, copied first if it is shared.
    pub fn as_map_mut(&mut self) -> Option<&mut Map> {
        match &mut self.data {
            Data::Map(map) => Some(Arc::make_mut(map)),
            _ => None,
        }
    }

    /// The entries of a map; none for any other value.
    pub fn entries(&self) -> impl Iterator<Item = (&Key, &Value)> {
        self.as_map().into_iter().flatten()
    }

    /// The items of a list, nothing for null, and any other value by itself.
    pub fn one_or_many(&self) -> &[Value] {
        match &self.data {
            Data::List(items) => items,
            Data::Null => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// The value under a key of a map, or at an index of a list.
    pub fn get(&self, key: &str) -> Option<&Value> {
        match &self.data {
            Data::Map(map) => map.get(key),
            Data::List(items) => items.get(list_index(key, items.len())?),
            _ => None,
        }
    }

    /// The value at a path such as `linux:system:name`.
    pub fn lookup(&self, path: &str) -> Option<&Value> {
        path.split(':').try_fold(self, Value::get)
    }

    /// The digits of an integer that a file wrote in octal: `0644`, which YAML reads as 420.
    pub fn octal_digits(&self) -> Option<&'static str> {
        let number = self.as_int().filter(|number| *number > 7)?;
        let written = self.span.text();
        (written.starts_with('0') && i64::from_str_radix(written, 8) == Ok(number)).then_some(written)
    }

    /// What kind of value this is, for messages: "a list".
    pub fn kind(&self) -> &'static str {
        match self.data {
            Data::Null => "null",
            Data::Bool(_) => "a boolean",
            Data::Int(_) | Data::BigInt(_) => "an integer",
            Data::Float(_) => "a number",
            Data::Text(_) => "text",
            Data::Date(_) => "a date",
            Data::Bytes(_) => "binary data",
            Data::List(_) => "a list",
            Data::Map(_) => "a map",
        }
    }

    /// The error for a value that should have been something else.
    pub fn expected(&self, subject: &str, wanted: &str) -> Problem {
        Problem::new(format!("{subject} must be {wanted}")).at(self.span, format!("this is {}", self.kind()))
    }

    /// A copy in which `change` has replaced scalars. It gets the keys above each one; parts
    /// that it leaves alone stay shared.
    pub fn map_scalars<'a>(&'a self, change: &mut dyn FnMut(&[&'a Key], &'a Value) -> Option<Value>) -> Value {
        self.changed(&mut Vec::new(), change).unwrap_or_else(|| self.clone())
    }

    fn changed<'a>(
        &'a self,
        keys: &mut Vec<&'a Key>,
        change: &mut dyn FnMut(&[&'a Key], &'a Value) -> Option<Value>,
    ) -> Option<Value> {
        let mut copy: Option<Value> = None;
        match &self.data {
            Data::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    if let Some(new) = item.changed(keys, change) {
                        copy.get_or_insert_with(|| self.clone()).as_list_mut()?[index] = new;
                    }
                }
            }
            Data::Map(map) => {
                for (index, (key, item)) in map.iter().enumerate() {
                    keys.push(key);
                    if let Some(new) = item.changed(keys, change) {
                        copy.get_or_insert_with(|| self.clone()).as_map_mut()?[index] = new;
                    }
                    keys.pop();
                }
            }
            _ => return change(keys, self),
        }
        copy
    }

    /// Lays `over` on this value: maps merge, and all else is replaced.
    pub fn merge(&mut self, over: &Value) {
        match (self.as_map_mut(), over.as_map()) {
            (Some(base), Some(over)) => {
                over.iter().for_each(|(key, value)| base.entry(key.clone()).or_default().merge(value))
            }
            _ => *self = over.clone(),
        }
    }

    /// A copy whose scalars have no place.
    pub fn without_spans(&self) -> Value {
        self.map_scalars(&mut |_, scalar| Some(scalar.clone().at(Span::NONE)))
    }

    /// Whether the values are equal at a glance: equal scalars, or one shared map or list.
    #[inline]
    pub fn is_identical(&self, other: &Value) -> bool {
        match (&self.data, &other.data) {
            (Data::Map(ours), Data::Map(theirs)) => Arc::ptr_eq(ours, theirs),
            (Data::List(ours), Data::List(theirs)) => Arc::ptr_eq(ours, theirs),
            (Data::Float(ours), Data::Float(theirs)) if ours.is_nan() => theirs.is_nan(),
            (ours, theirs) => ours == theirs,
        }
    }

    /// Calls `visit` with every scalar and the keys above it.
    pub fn each_scalar<'a>(&'a self, visit: &mut dyn FnMut(&[&'a Key], &'a Value)) {
        self.changed(&mut Vec::new(), &mut |keys, scalar| {
            visit(keys, scalar);
            None
        });
    }

    /// Takes the size of a copy out of `budget`: one for each value and for each 64 bytes of text.
    /// False if the budget runs out or the value nests more than `depth` deep.
    pub fn fits(&self, budget: &mut usize, depth: usize) -> bool {
        let bytes = match &self.data {
            Data::Text(text) => text.len(),
            Data::BigInt(digits) => digits.len(),
            Data::Bytes(bytes) => bytes.len(),
            Data::Map(map) => map.keys().map(|key| key.len()).sum(),
            _ => 0,
        };
        let Some(left) = budget.checked_sub(1 + bytes / 64) else { return false };
        *budget = left;
        match &self.data {
            Data::List(items) => depth > 0 && items.iter().all(|item| item.fits(budget, depth - 1)),
            Data::Map(map) => depth > 0 && map.values().all(|item| item.fits(budget, depth - 1)),
            _ => true,
        }
    }
}

/// The position that `key` names in a list; a negative one counts from the end.
pub fn list_index(key: &str, length: usize) -> Option<usize> {
    let index: isize = key.parse().ok()?;
    let position = if index < 0 { length.checked_add_signed(index)? } else { index as usize };
    (position < length).then_some(position)
}

impl PartialEq for Value {
    fn eq(&self, other: &Value) -> bool {
        self.is_identical(other) || (self.is_container() && self.data == other.data)
    }
}

macro_rules! value_from {
    ($($from:ty => $make:expr),* $(,)?) => {$(
        impl From<$from> for Value {
            fn from(value: $from) -> Value {
                Value::new($make(value), Span::NONE)
            }
        }
    )*};
}

value_from! {
    Data => std::convert::identity,
    bool => Data::Bool,
    i64 => Data::Int,
    usize => |count| Data::Int(count as i64),
    f64 => Data::Float,
    Text => Data::Text,
    &Text => |text: &Text| Data::Text(text.clone()),
    &str => |text| Data::Text(Text::new(text)),
    String => |text| Data::Text(Text::from(text)),
    Vec<Value> => |items| Data::List(Arc::new(items)),
    Map => |map| Data::Map(Arc::new(map)),
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Value {
        value.map_or(Value::NULL, Into::into)
    }
}

impl Value {
    pub fn list<T: Into<Value>>(items: impl IntoIterator<Item = T>) -> Value {
        items.into_iter().map(Into::into).collect::<Vec<Value>>().into()
    }

    pub fn map<K: Into<Key>, V: Into<Value>>(entries: impl IntoIterator<Item = (K, V)>) -> Value {
        entries.into_iter().map(|(key, value)| (key.into(), value.into())).collect::<Map>().into()
    }
}

/// Builds a map from keys and values of mixed types: `record! { "name" => name, "count" => 3_i64 }`.
#[macro_export]
macro_rules! record {
    ($($key:expr => $value:expr),* $(,)?) => {
        $crate::value::Value::map([$(($crate::value::Key::from($key), $crate::value::Value::from($value))),*])
    };
}
