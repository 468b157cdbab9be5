//! Render reclass models and apply Salt states.

pub mod cli;
pub mod fleet;
pub mod host;
pub mod problem;
pub mod source;
pub mod state;
pub mod template;
pub mod tree;
pub mod value;
pub mod yaml;
