//! How an encrypted value is written: `ENC[age1:…]` around the Base64 of an age file. The 1 is the format's version.

use std::io::Cursor;
use std::ops::Range;

use base64::Engine;

use crate::problem::Problem;
use crate::value::Value;

const OPEN: &str = "ENC[";
const VERSION: &str = "age1";
/// The kinds of secret that a placeholder may ask for.
pub const KINDS: [&str; 4] = ["password", "base64", "ecdsa", "rsa"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sealed<'t> {
    /// Base64.
    Encrypted(&'t str),
    /// `ENC[generate:KIND]`, which `kmodel secret generate` has yet to fill.
    Placeholder(&'t str),
    /// Written by a later kmodel.
    Unreadable(&'t str),
    Unclosed,
}

impl Sealed<'_> {
    /// What is wrong with it, as far as that shows without a key.
    pub fn fault(self) -> Option<Problem> {
        let damaged = || {
            Problem::new("this encrypted value is damaged").help("was it pasted in part? Take it from git's history")
        };
        match self {
            Sealed::Encrypted(base64) => age_file(base64).is_none().then(damaged),
            Sealed::Unclosed => Some(damaged()),
            Sealed::Placeholder(kind) => (!KINDS.contains(&kind)).then(|| unknown_kind(kind)),
            Sealed::Unreadable(scheme) => {
                Some(Problem::new(format!("this secret is in the format `{scheme}`, which needs a later kmodel")))
            }
        }
    }
}

pub fn unknown_kind(kind: &str) -> Problem {
    Problem::new(format!("there is no kind of secret `{kind}`; there are {}", KINDS.join(", ")))
}

pub fn age_file(base64: &str) -> Option<age::Decryptor<Cursor<Vec<u8>>>> {
    let bytes = base64::prelude::BASE64_STANDARD.decode(base64.split_whitespace().collect::<String>()).ok()?;
    age::Decryptor::new_buffered(Cursor::new(bytes)).ok()
}

pub fn spell(base64: &str) -> String {
    format!("{OPEN}{VERSION}:{base64}]")
}

/// The sealed values in `text`. Other tools' `ENC[…]` are left alone.
pub fn find(text: &str) -> impl Iterator<Item = (Range<usize>, Sealed<'_>)> {
    memchr::memchr_iter(b'[', text.as_bytes()).filter_map(|bracket| {
        let start = text[..=bracket].strip_suffix(OPEN)?.len();
        let rest = &text[bracket + 1..];
        // An editor may have wrapped the line.
        let inside = &rest
            [..rest.find(|c: char| !c.is_ascii_alphanumeric() && !":+/= \t\r\n".contains(c)).unwrap_or(rest.len())];
        let ((scheme, body), is_closed) = (inside.split_once(':')?, rest[inside.len()..].starts_with(']'));
        let sealed = match scheme {
            VERSION if is_closed => Sealed::Encrypted(body),
            "generate" if is_closed => Sealed::Placeholder(body),
            VERSION | "generate" => Sealed::Unclosed,
            _ => scheme.strip_prefix("age")?.parse::<u32>().ok().map(|_| Sealed::Unreadable(scheme))?,
        };
        let length = if is_closed { inside.len() + 1 } else { inside.split_whitespace().next()?.len() };
        Some((start..bracket + 1 + length, sealed))
    })
}

pub fn is_in(text: &str) -> bool {
    find(text).next().is_some()
}

pub fn is_in_scalar(value: &Value) -> bool {
    value.as_str().is_some_and(is_in)
}

pub fn is_anywhere_in(value: &Value) -> bool {
    let mut found = false;
    value.each_scalar(&mut |_, scalar| found |= is_in_scalar(scalar));
    found
}

/// `text` with each sealed value replaced by what `change` gives for it, if anything.
pub fn replace<E>(
    text: &str,
    mut change: impl FnMut(Range<usize>, Sealed<'_>) -> Result<Option<String>, E>,
) -> Result<String, E> {
    let (mut out, mut done) = (String::new(), 0);
    for (range, sealed) in find(text) {
        if let Some(new) = change(range.clone(), sealed)? {
            out.extend([&text[done..range.start], &new]);
            done = range.end;
        }
    }
    Ok(out + &text[done..])
}
