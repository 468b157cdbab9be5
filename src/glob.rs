//! Shell-style patterns for names.

use globset::{GlobBuilder, GlobMatcher};

#[derive(Clone, Debug)]
pub enum NameGlob {
    /// Most patterns have no wildcard, and compiling one costs more than a render.
    Exact(String),
    Pattern(GlobMatcher),
}

impl NameGlob {
    pub fn new(pattern: &str) -> Result<NameGlob, String> {
        if !pattern.contains(['*', '?', '[', '{']) {
            return Ok(NameGlob::Exact(pattern.to_owned()));
        }
        let glob = GlobBuilder::new(pattern).backslash_escape(false).build().map_err(|error| error.to_string())?;
        Ok(NameGlob::Pattern(glob.compile_matcher()))
    }

    pub fn matches(&self, name: &str) -> bool {
        match self {
            NameGlob::Exact(exact) => exact == name,
            NameGlob::Pattern(pattern) => pattern.is_match(name),
        }
    }
}
