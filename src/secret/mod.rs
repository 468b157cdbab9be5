//! Keeps secrets out of output, and encrypted in the model.

#![expect(
    deprecated,
    reason = "age prefers post-quantum keys, which add 2 kB to each value and cannot be listed with SSH keys"
)]

mod evident;
pub mod files;
pub mod generate;
mod keyring;
mod mask;
mod naming;
mod recipients;
mod search;
mod unseal;

pub use self::keyring::Keyring;
pub use self::mask::{HIDDEN, Mask};
pub use self::recipients::Recipients;
pub use self::unseal::Unsealer;
