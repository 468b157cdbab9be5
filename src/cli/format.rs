//! The formats in which values are printed.

use crate::model::Settings;
use crate::value::{Key, Value, json};
use crate::yaml::emit;

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Yaml,
    Json,
}

#[derive(clap::ValueEnum, Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextOrJson {
    Text,
    Json,
}

impl Format {
    /// The format that was asked for, or else that of the `output` setting.
    pub fn or_setting(asked: Option<Format>, settings: &Settings) -> Format {
        asked.unwrap_or(if settings.output.as_deref() == Some("json") { Format::Json } else { Format::Yaml })
    }

    pub fn document(self, value: &Value) -> String {
        match self {
            Format::Yaml => emit::document(value),
            Format::Json => json::pretty(value),
        }
    }

    /// Appends one entry of a map whose keys stand `depth` maps deep, the outermost being 1.
    pub fn write_entry(self, out: &mut String, key: &Key, value: &Value, depth: usize) {
        match self {
            Format::Yaml => emit::write_entry(out, key, value, 2 * (depth - 1)),
            Format::Json => json::write_entry(out, key, value, Some(depth)),
        }
    }
}
