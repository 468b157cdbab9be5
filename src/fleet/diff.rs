//! A file's change as a unified diff that shows no secret, old or new.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use similar::{ChangeTag, TextDiff};

use crate::secret::{HIDDEN, Mask};
use crate::state::FileChange;

/// What stands before a secret on each line of the new file that has one.
pub(super) fn lead_ins(change: &FileChange, mask: &Mask) -> Vec<(PathBuf, String)> {
    let Cow::Owned(masked) = mask.text(&change.new) else { return Vec::new() };
    masked.lines().filter_map(|line| Some((change.path.clone(), line.split_once(HIDDEN)?.0.to_owned()))).collect()
}

/// `earlier` are the [`lead_ins`] of the file's earlier versions.
pub(super) fn unified(change: &FileChange, earlier: &[String], mask: &Mask) -> String {
    let (old, new) = (mask.text(change.old.as_deref().unwrap_or_default()), mask.text(&change.new));
    let path = change.path.to_string_lossy();
    let path = mask.text(&path);
    if old == new {
        return if change.new.is_empty() { String::new() } else { format!("only hidden values of {path} differ\n") };
    }
    let diff = TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*old, &*new);
    let added = diff.iter_all_changes().filter(|line| line.tag() == ChangeTag::Insert);
    let lead_ins: Vec<&str> = added.filter_map(|line| Some(line.value().split_once(HIDDEN)?.0)).collect();
    let mut text = format!("--- {}\n+++ {path}\n", if change.old.is_some() { &path } else { "/dev/null" });
    for hunk in diff.unified_diff().iter_hunks() {
        let _ = writeln!(text, "{}", hunk.header());
        for line in hunk.iter_changes() {
            let value = line.value().strip_suffix('\n').unwrap_or(line.value());
            let shown = match line.tag() {
                ChangeTag::Delete => without_old_secret(value, &lead_ins, earlier, mask),
                _ => value.into(),
            };
            let _ = writeln!(text, "{}{shown}", line.tag());
            text.extend(line.missing_newline().then_some("\\ No newline at end of file\n"));
        }
    }
    text
}

/// The mask does not know the value that a secret had before. `lead_ins` are what stands before
/// the secrets on the added lines.
fn without_old_secret<'a>(line: &'a str, lead_ins: &[&str], earlier: &[String], mask: &Mask) -> Cow<'a, str> {
    static PAIR: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?-u:([\w.-]+)["']?[ \t]*[:= \t>][ \t]*)"#).expect("the pattern is valid"));
    let after_lead_in = lead_ins
        .iter()
        .copied()
        .chain(earlier.iter().map(String::as_str))
        .filter(|lead_in| line.starts_with(lead_in))
        .map(str::len)
        .min();
    let after_secret_key = PAIR.captures_iter(line).find_map(|pair| {
        let end = pair.get_match().end();
        (mask.value(&[&pair[1]], &line[end..].trim().into()).as_str() == Some(HIDDEN)).then_some(end)
    });
    let shown = match after_lead_in.into_iter().chain(after_secret_key).min() {
        Some(end) => end,
        // A secret has moved or is spelled anew, so any line that goes may have held it.
        None if !lead_ins.is_empty() => line.len() - line.trim_start().len(),
        None => line.len(),
    };
    if shown == line.len() { line.into() } else { format!("{}{HIDDEN}", &line[..shown]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(old: &str, new: &str) -> String {
        let mut mask = Mask::default();
        mask.add("n3w-Secret");
        unified(&FileChange { path: "/f".into(), old: Some(old.into()), new: new.into() }, &[], &mask)
    }

    #[test]
    fn the_value_that_a_secret_had_before_is_hidden() {
        for (old, new) in [
            ("dsn app/0ld-Secret@db\n", "dsn app/n3w-Secret@db\n"),
            ("login bob 0ld-Secret\n", "login alice n3w-Secret\n"),
            ("port = 1\ndb_password = 0ld-Secret\n", "port = 1\n"),
            ("0ld-Secret", "n3w-Secret"),
        ] {
            assert!(!diff(old, new).contains("-Secret"), "{}", diff(old, new));
        }
    }

    #[test]
    fn harmless_lines_are_shown() {
        assert_eq!(
            diff("PasswordAuthentication yes\nkey n3w-Secret\n", "PasswordAuthentication no\nkey n3w-Secret\n"),
            "--- /f\n+++ /f\n@@ -1,2 +1,2 @@\n-PasswordAuthentication yes\n+PasswordAuthentication no\n key ********\n"
        );
    }
}
