//! From SLS files to changes on a host: compile, order, plan, run.

mod args;
mod blob;
pub mod chunk;
pub mod compile;
mod conditions;
mod download;
mod function;
mod graph;
mod link;
pub mod modules;
mod outcome;
pub mod plan;
mod program;
#[cfg(test)]
mod reference;
mod requisite;
pub mod run;
mod site;
mod sources;
mod template;

pub use self::args::Args;
pub use self::blob::{Blob, Checksum};
pub use self::function::{Function, Parameter, Parsed, State};
pub use self::link::HostLink;
pub use self::outcome::{Change, FileChange, Outcome, Status};
pub use self::program::{Program, Unit};
pub use self::requisite::Requisite;
pub use self::site::{Site, still_encrypted};
pub use self::sources::Sources;
pub use self::template::Template;
