//! Render reclass models and apply Salt states.

pub mod cli;
pub mod fleet;
pub mod host;
pub mod state;
pub mod template;
