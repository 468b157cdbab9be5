//! The modules for a system's own settings.

mod archives;
mod functions;
mod kernel;
mod settings;
mod software;
mod ssh;

use crate::lab::Lab;

/// Applies states that must fail with these words.
#[track_caller]
fn fails(lab: &Lab, sls: &str, words: &str) {
    lab.states(sls);
    lab.as_foretold(1).says(words);
}
