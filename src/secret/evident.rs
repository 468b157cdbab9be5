//! Secrets that text gives away by its form.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::naming::{is_secret, naming};
use crate::sealed::{self, Sealed};

/// Private keys, encrypted values, credentials in URLs and headers, and the values in `password=…`.
pub fn find(text: &str) -> Vec<Range<usize>> {
    static SECRET: LazyLock<Regex> = LazyLock::new(|| {
        let forms = [
            r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?s:.*?)(?:-----END [A-Z0-9 ]*-----|$))",
            r"(AGE-SECRET-KEY-[0-9A-Z-]+)",
            // What starts with digits and a slash is a port and a path.
            r"://[^/:@ \t\n]*:([^/@ \t\n$][^/ \t\n]*|[0-9]*[^0-9/@ \t\n$][^@ \t\n]*)@",
            r#"(?:Bearer|uthorization["']?: ["']?Basic) ([0-9A-Za-z._~+/=-]{8,})"#,
        ];
        Regex::new(&forms.join("|")).expect("the pattern is valid")
    });
    let encrypted = sealed::find(text).filter(|(_, sealed)| !matches!(sealed, Sealed::Placeholder(_)));
    let mut ranges: Vec<Range<usize>> = encrypted.map(|(range, _)| range).collect();
    ranges.extend(memchr::memchr_iter(b'=', text.as_bytes()).filter_map(|at| assigned(text, at)));
    let signs = ["PRIVATE KEY", "AGE-SECRET-KEY", "Bearer ", "Basic "];
    if signs.iter().any(|sign| text.contains(sign)) || (text.contains('@') && text.contains("://")) {
        ranges.extend(
            SECRET.captures_iter(text).filter_map(|found| Some(found.iter().skip(1).flatten().next()?.range())),
        );
    }
    ranges
}

/// The value after the `=` at `sign`, if the name before it is that of a secret.
fn assigned(text: &str, sign: usize) -> Option<Range<usize>> {
    let before = text[..sign].trim_end_matches(' ');
    let name = &before[before.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || "_-".contains(c)).len()..];
    let naming = Some(naming(name)).filter(|naming| naming.may_be_secret())?;
    let after = text[sign + 1..].trim_start_matches(|c| c == ' ' && before.len() < sign);
    let quote = after.chars().next().filter(|c| "'\"".contains(*c));
    let rest = &after[quote.map_or(0, char::len_utf8)..];
    let ends = |c: char| quote.map_or(c.is_whitespace() || "&;'\"`".contains(c), |quote| c == quote || c == '\n');
    let (start, value) = (text.len() - rest.len(), rest.split(ends).next()?);
    // A variable or a path says where the secret is, and not what it is.
    let is_literal = !value.starts_with(['$', '{', '/', '=']) && value.len() > 3;
    (is_literal && is_secret(&[naming], &value.into())).then(|| start..start + value.len())
}
