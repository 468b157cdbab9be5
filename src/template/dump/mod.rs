//! YAML and JSON laid out byte for byte as Salt's Python libraries do it.

pub(super) mod json;
pub(super) mod yaml;

use super::python::convert::{from_data, from_ordered_data};
use super::python::message_of;
use crate::value::Value;

pub use json::JsonLayout;
pub use yaml::YamlLayout;

pub fn yaml(value: &Value, layout: YamlLayout) -> Result<String, String> {
    let value = if layout.sort_keys { from_data(value) } else { from_ordered_data(value) };
    yaml::dump(&value, layout).map_err(message_of)
}

pub fn json(value: &Value, layout: &JsonLayout) -> Result<String, String> {
    json::dump(&from_data(value), layout).map_err(message_of)
}
