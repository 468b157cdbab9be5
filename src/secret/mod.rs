//! Keeps secrets out of output, and encrypted in the model.

mod mask;
mod naming;

pub use self::mask::{HIDDEN, Mask};
