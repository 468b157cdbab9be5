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

/// Takes `bytes` for each kind of reply that a host can give. It is there for the fuzzer.
#[doc(hidden)]
pub fn read_in_every_way(bytes: &[u8]) {
    facts::parse("node", &String::from_utf8_lossy(bytes));
    let _ = probe::parse_digest(&String::from_utf8_lossy(bytes));
    let (mut stream, mut frames) = (frame::Frames::new("N"), Vec::new());
    for piece in bytes.chunks(1 + bytes.len() % 200) {
        stream.push(piece);
        frames.extend(std::iter::from_fn(|| stream.pop(64)));
    }
    frames.truncate(4);
    frames.try_into().ok().and_then(|frames| probe::parse_stats("|", frames));
}
