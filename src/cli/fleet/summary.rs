//! The report of an apply, for people.

use indexmap::IndexMap;

use super::page::{Page, Tone};
use crate::fleet::report::{NodeStatus, Report, StateReport, Summary};
use crate::state::Status;

/// More nodes than this are counted in a heading, not named.
const NODES_NAMED: usize = 8;
/// How many further lines of a node's error stand under its summary.
const ERROR_LINES: usize = 5;

impl Page {
    fn state(&mut self, state: &StateReport, nodes: &str, dry: bool) {
        let (word, tone) = match state.status {
            Status::Changed => (if dry { "would change" } else { "changed" }, Tone::Notable),
            Status::Failed => (if dry { "would fail" } else { "failed" }, Tone::Bad),
            Status::Unknown => ("unknown", Tone::Notable),
            _ => ("note", Tone::Heading),
        };
        self.line(0, tone, &format!("{word}: {} {} ({}) on {nodes}", state.function, state.id, state.sls));
        state.changes.iter().for_each(|change| self.lines(2, Tone::Plain, change));
        for line in state.diff.split_terminator('\n') {
            let tone = match line.as_bytes().first() {
                Some(b'+') => Tone::Good,
                Some(b'-') => Tone::Bad,
                Some(b'@') => Tone::Faint,
                _ => Tone::Plain,
            };
            self.line(4, tone, line);
        }
        self.lines(2, if state.status == Status::Failed { Tone::Bad } else { Tone::Plain }, &state.comment);
        state.output.lines().for_each(|line| self.line(4, Tone::Faint, &format!("| {line}")));
        self.text.push('\n');
    }
}

/// Such as `3 changed, 12 unchanged`.
pub fn counts(summary: &Summary, dry: bool) -> String {
    let all = [
        (summary.failed, "failed"),
        (summary.changed, if dry { "to change" } else { "changed" }),
        (summary.unknown, "unknown"),
        (summary.not_run, "not run"),
        (summary.unchanged, "unchanged"),
    ];
    let mut parts: Vec<_> =
        all.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    parts.extend(summary.error.iter().filter_map(|error| error.lines().next().map(str::to_owned)));
    if parts.is_empty() && summary.status.is_done() { "no states".to_owned() } else { parts.join(", ") }
}

pub fn node_list(names: &[&str], total: usize) -> String {
    match names.len() {
        count if count <= NODES_NAMED => names.join(", "),
        count if count == total => format!("all {count} nodes"),
        count => format!("{} and {} more", names[..NODES_NAMED].join(", "), count - NODES_NAMED),
    }
}

/// The states that are worth reading, with equal ones of several nodes as one, and a line for each node.
pub fn page(report: &Report, colour: bool) -> String {
    let mut groups = IndexMap::<&StateReport, (usize, Vec<&str>)>::new();
    for (name, node) in &report.nodes {
        for (position, state) in node.states.iter().enumerate() {
            if !matches!(state.status, Status::Unchanged | Status::NotRun) || state.function == "test.show_notification"
            {
                groups.entry(state).or_insert((position, Vec::new())).1.push(name);
            }
        }
    }
    groups.sort_by_key(|_, (position, _)| *position);
    let mut page = Page::new(colour);
    for (state, (_, names)) in groups {
        page.state(state, &node_list(&names, report.nodes.len()), report.dry_run);
    }
    let width = report.nodes.keys().map(String::len).max().unwrap_or_default();
    for (name, node) in &report.nodes {
        let (word, tone) = match node.summary.status {
            NodeStatus::Changed if report.dry_run => ("would change", Tone::Notable),
            NodeStatus::Changed => ("changed", Tone::Notable),
            NodeStatus::Unchanged => ("unchanged", Tone::Good),
            other => (other.word(), Tone::Bad),
        };
        page.line(0, tone, format!("{name:width$}  {word:12}  {}", counts(&node.summary, report.dry_run)).trim_end());
        // The errors of a check have been drawn in full.
        let further = node
            .summary
            .error
            .iter()
            .filter(|_| !node.states.is_empty())
            .flat_map(|error| error.lines().skip(1).take(ERROR_LINES));
        further.for_each(|line| page.line(width + 16, tone, line));
    }
    if let Some(reason) = &report.stopped {
        page.line(0, Tone::Bad, &format!("stopped: {reason}"));
    }
    page.text
}
