//! From SLS files to changes on a host: compile, order, plan, run.

mod args;
mod blob;
pub mod chunk;
pub mod compile;
mod conditions;
mod function;
mod graph;
pub mod modules;
mod outcome;
pub mod plan;
mod program;
pub mod reference;
mod requisite;
pub mod run;
mod site;

pub use self::args::Args;
pub use self::blob::{Blob, Checksum};
pub use self::function::{Function, Parameter, Parsed, State};
pub use self::outcome::{Change, FileChange, Outcome, Status};
pub use self::program::{Program, Unit};
pub use self::requisite::Requisite;
pub use self::site::{HostLink, Site, Sources, Template, still_encrypted};
