//! Looks at a model without touching a host: what a change does, where a value comes from, and what is wrong.

pub mod diff;
pub mod explain;
pub mod graph;
pub mod lint;
mod offline;
pub mod outline;
pub mod reference;

pub use self::offline::{Offline, StateInputs};
