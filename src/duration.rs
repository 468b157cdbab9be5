//! Lengths of time as people write them.

use jiff::{SignedDuration, Span};

use crate::problem::Problem;
use crate::value::Value;

pub const DAY: SignedDuration = SignedDuration::from_hours(24);

/// Reads `17520h`, `730d`, `2y` or `1h30m`.
pub fn parse(text: &str) -> Option<SignedDuration> {
    text.parse::<Span>().ok()?.to_duration(jiff::civil::date(2001, 1, 1)).ok().filter(|length| !length.is_negative())
}

/// Like [`parse`], and a bare number counts days.
pub fn of_days(subject: &str, value: &Value) -> Result<SignedDuration, Problem> {
    let text = value.to_text();
    parse(&text)
        .or_else(|| parse(&format!("{text}d")))
        .ok_or_else(|| value.expected(subject, "a time such as `730d` or `17520h`"))
}
