//! How an encrypted value is written: `ENC[age1:…]` around the Base64 of an age file. The 1 is the format's version.

use std::ops::Range;

const OPEN: &str = "ENC[";
const VERSION: &str = "age1";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sealed<'t> {
    /// Base64.
    Encrypted(&'t str),
    /// `ENC[generate:KIND]`, which `kmodel secret generate` has yet to fill.
    Placeholder(&'t str),
    /// Written by a later kmodel.
    Unreadable(&'t str),
}

pub fn spell(base64: &str) -> String {
    format!("{OPEN}{VERSION}:{base64}]")
}

/// The sealed values in `text`. Other tools' `ENC[…]` are left alone.
pub fn find(text: &str) -> impl Iterator<Item = (Range<usize>, Sealed<'_>)> {
    memchr::memchr_iter(b'[', text.as_bytes()).filter_map(|bracket| {
        let start = text[..=bracket].strip_suffix(OPEN)?.len();
        let rest = &text[bracket + 1..];
        let inside = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && !":+/=".contains(c))?];
        let (scheme, body) = inside.split_once(':').filter(|_| rest[inside.len()..].starts_with(']'))?;
        let sealed = match scheme {
            VERSION => Sealed::Encrypted(body),
            "generate" => Sealed::Placeholder(body),
            _ => scheme.strip_prefix("age")?.parse::<u32>().ok().map(|_| Sealed::Unreadable(scheme))?,
        };
        Some((start..bracket + inside.len() + 2, sealed))
    })
}

pub fn is_in(text: &str) -> bool {
    find(text).next().is_some()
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
