//! Modules for a system's own settings.

use crate::state::Function;

pub const MODULES: &[&[Function]] = &[];
