//! Python's `fnmatch`.

use crate::glob::NameGlob;

/// Whether `text` matches a pattern of `*`, `?` and `[...]`. A pattern that is not valid is plain text.
pub fn wildcard_match(pattern: &str, text: &str) -> bool {
    wildcard(pattern).matches(text)
}

/// Such a pattern, ready for many texts.
pub fn wildcard(pattern: &str) -> NameGlob {
    let exact = || NameGlob::Exact(pattern.to_owned());
    if !pattern.contains(['*', '?', '[']) {
        return exact();
    }
    // Braces and `**` mean something to globset, and nothing to Python.
    let mut plain = pattern.replace('{', "[{]").replace('}', "[}]");
    while plain.contains("**") {
        plain = plain.replace("**", "*");
    }
    NameGlob::new(&plain).unwrap_or_else(|_| exact())
}
