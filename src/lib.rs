//! Render reclass models and apply Salt states.

pub mod bundle;
pub mod cli;
pub mod contract;
pub mod duration;
pub mod facts_store;
pub mod fleet;
pub mod folders;
pub mod generate;
pub mod glob;
pub mod host;
pub mod import;
pub mod memo;
pub mod model;
pub mod parallel;
pub mod pki;
pub mod problem;
pub mod review;
pub mod save;
pub mod secret;
pub mod source;
pub mod state;
pub mod target;
pub mod template;
pub mod tree;
pub mod value;
pub mod yaml;
