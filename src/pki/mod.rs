//! Certificate authorities that live in the model, and what they sign.

mod authority;
mod certificate;
mod key;
mod profile;
mod store;

pub use self::authority::Authority;
pub use self::certificate::{Certificate, pem_blocks, pem_text};
pub use self::key::{KeyKind, PublicKey};
pub use self::profile::Profile;
pub use self::store::{NOT_MADE_YET, Stored};
use crate::problem::Problem;

fn failed(error: rcgen::Error) -> Problem {
    Problem::new(format!("cannot make the certificate: {error}"))
}
