//! Installers' templates leave fields blank where they mean "not set".

use crate::value::Value;

/// Null, empty text, an empty list, or a map of nothing but blanks.
pub fn is_blank(value: &Value) -> bool {
    value.is_null()
        || value.as_str() == Some("")
        || value.as_list().is_some_and(<[Value]>::is_empty)
        || value.as_map().is_some_and(|map| map.values().all(is_blank))
}

pub(super) fn without_blanks(value: &Value) -> serde_json::Value {
    match (value.as_list(), value.as_map()) {
        (Some(items), _) => items.iter().map(without_blanks).collect(),
        (_, Some(map)) => {
            let set = map.iter().filter(|(_, item)| !is_blank(item));
            set.map(|(key, item)| (key.as_str(), without_blanks(item))).collect()
        }
        _ => value.into(),
    }
}
