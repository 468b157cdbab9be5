//! Filters, written once and bound to both Jinja and Tera.

mod collections;
pub mod data;
mod encoding;
pub mod network;
pub mod scalars;
mod serializers;
mod wrapping;

use super::python::{Args, Result, Value};

pub use encoding::{base64_decode, base64_encode, digest};
pub use serializers::serialize;

/// Takes the filtered value, which is defined, and the arguments.
pub type Filter = fn(&Value, Args) -> Result<Value>;

pub fn all() -> impl Iterator<Item = &'static (&'static str, Filter)> {
    [collections::FILTERS, data::FILTERS, encoding::FILTERS, network::FILTERS, scalars::FILTERS, serializers::FILTERS]
        .into_iter()
        .flatten()
}
