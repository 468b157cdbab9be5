//! The open shell on a host, and everything that is said through it.
//!
//! A host needs sshd, a POSIX shell, and coreutils or busybox. The API is synchronous: each host
//! has its own thread, and tokio only moves the bytes.

mod address;
mod command;
mod connector;
mod error;
pub mod facts;
mod frame;
mod interrupt;
mod ledger;
mod log;
pub mod pipeline;
pub mod probe;
mod quote;
mod shell;
mod ssh;

pub use address::{Address, SshAddress};
pub use command::{Command, capture};
pub use connector::{Connector, SshOptions};
pub use error::HostError;
pub use interrupt::Interrupt;
pub use ledger::Ledger;
pub use quote::{print_bytes, quote, quote_all, quote_path};
pub use shell::{Output, Shell};
