//! Between template values and the values of the model.

use super::{Dict, List, Result, Value, allow_items, defined, expected, items_of, operators, undecodable};
use crate::value::{self as model, Data, Key};
use minijinja::value::ValueKind;

/// A value whose maps become plain dicts, as those of a pillar are.
pub fn from_data(value: &model::Value) -> Value {
    convert(value, false, 0)
}

/// A value whose maps become `OrderedDict`s, as those in a state's arguments are.
pub fn from_ordered_data(value: &model::Value) -> Value {
    convert(value, true, 0)
}

fn convert(value: &model::Value, ordered: bool, level: u32) -> Value {
    match value.data() {
        Data::Null => Value::from(()),
        Data::Bool(flag) => Value::from(*flag),
        Data::Int(number) => Value::from(*number),
        Data::BigInt(digits) => digits.parse::<i128>().map_or_else(|_| (**digits).into(), Value::from),
        Data::Float(number) => Value::from(*number),
        Data::Text(text) => Value::from(text.as_str()),
        Data::Date(text) => Value::from(&**text),
        Data::Bytes(bytes) => Value::from_bytes(bytes.to_vec()),
        Data::List(items) => {
            List::at_level(items.iter().map(|item| convert(item, ordered, level + 1)).collect(), level)
        }
        Data::Map(map) => {
            let key_of = |key: &Key| if key.is_text() { key.as_str().into() } else { from_data(&key.to_value()) };
            Dict::at_level(
                map.iter().map(|(key, item)| (key_of(key), convert(item, ordered, level + 1))),
                ordered,
                level,
            )
        }
    }
}

pub fn to_data(value: &Value) -> Result<model::Value> {
    fn copy(value: &Value, count: &mut usize) -> Result<model::Value> {
        *count += 1;
        allow_items(*count)?;
        if let Some(dict) = Dict::of(value) {
            let entries = dict
                .pairs()
                .into_iter()
                .map(|(key, item)| Ok((Key::from_value(&copy(&key, count)?), copy(&item, count)?)));
            return Ok(entries.collect::<Result<model::Map>>()?.into());
        }
        Ok(match (defined(value)?.kind(), operators::as_integer(value)) {
            (ValueKind::None, _) => model::Value::NULL,
            (ValueKind::Bool, _) => value.is_true().into(),
            (_, Some(number)) => {
                i64::try_from(number).map_or_else(|_| Data::BigInt(number.to_string().into()), Data::Int).into()
            }
            (ValueKind::Number, _) => operators::as_float(value).into(),
            (ValueKind::String, _) => value.as_str().into(),
            (ValueKind::Bytes, _) => Data::Bytes(value.as_bytes().unwrap_or_default().into()).into(),
            (ValueKind::Seq, _) => {
                items_of(value)?.iter().map(|item| copy(item, count)).collect::<Result<Vec<_>>>()?.into()
            }
            _ => return Err(expected("plain data", value)),
        })
    }
    copy(value, &mut 0)
}

pub fn from_json(text: &str) -> Result<Value> {
    let json: serde_json::Value =
        serde_json::from_str(text).map_err(|error| undecodable(text, format!("invalid JSON: {error}")))?;
    Ok(from_data(&model::Value::from(&json)))
}

pub fn from_yaml(text: &str) -> Result<Value> {
    let loaded = crate::yaml::load_text(text, crate::yaml::Dialect::Salt);
    loaded.map(|value| from_data(&value)).map_err(|problem| undecodable(text, problem.message.clone()))
}
