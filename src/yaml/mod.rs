//! YAML 1.1, as PyYAML and Salt read it.

pub mod emit;
mod load;
pub mod scalar;

pub use self::load::{Document, RepeatedKey, load, load_located, load_text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// PyYAML's: `0644` is 420, dates are dates, and the last of two equal keys wins.
    Model,
    /// Salt's: `0644` is 644, dates are text, and two equal keys are an error.
    Salt,
}
