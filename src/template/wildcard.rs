//! Python's `fnmatch`.

use crate::target::NameGlob;

/// Whether `text` matches a pattern of `*`, `?` and `[...]`. A pattern that is not valid is plain text.
pub fn wildcard_match(pattern: &str, text: &str) -> bool {
    if !pattern.contains(['*', '?', '[']) {
        return pattern == text;
    }
    // Braces and `**` mean something to globset, and nothing to Python.
    let mut plain = pattern.replace('{', "[{]").replace('}', "[}]");
    while plain.contains("**") {
        plain = plain.replace("**", "*");
    }
    NameGlob::new(&plain).map_or(pattern == text, |glob| glob.matches(text))
}
