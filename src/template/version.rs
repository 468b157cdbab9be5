//! The order of package versions.

use std::cmp::Ordering;

/// Compares `epoch:version-revision` as dpkg does.
pub fn version_cmp(left: &str, right: &str) -> Ordering {
    let parts = |version| {
        let (epoch, rest) = str::split_once(version, ':').unwrap_or(("0", version));
        let (upstream, revision) = rest.rsplit_once('-').unwrap_or((rest, ""));
        [epoch, upstream, revision]
    };
    parts(left)
        .into_iter()
        .zip(parts(right))
        .map(|(left, right)| compare_part(left, right))
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

fn compare_part(mut left: &str, mut right: &str) -> Ordering {
    while !left.is_empty() || !right.is_empty() {
        let order = take_letters(&mut left)
            .cmp(&take_letters(&mut right))
            .then(take_number(&mut left).cmp(&take_number(&mut right)));
        if order.is_ne() {
            return order;
        }
    }
    Ordering::Equal
}

/// The ranks of the leading non-digits: `~` before the end, the end before letters, letters before the rest.
fn take_letters(text: &mut &str) -> Vec<i64> {
    let (letters, rest) = text.split_at(text.find(|c: char| c.is_ascii_digit()).unwrap_or(text.len()));
    *text = rest;
    let rank =
        |c: char| if c == '~' { -1 } else { i64::from(u32::from(c)) + if c.is_ascii_alphabetic() { 0 } else { 256 } };
    letters.chars().map(rank).chain([0]).collect()
}

/// The leading digits, in a form that compares as the number does at any length.
fn take_number<'a>(text: &mut &'a str) -> (usize, &'a str) {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    *text = rest;
    let digits = digits.trim_start_matches('0');
    (digits.len(), digits)
}
