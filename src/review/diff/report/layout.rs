//! Lays a report out as marked lines, which every format but JSON draws.

use indexmap::IndexMap;

use super::{Group, Report, sorted};
use crate::problem::Problems;
use crate::review::diff::change::{Change, Subject};
use crate::review::outline::printable;
use crate::value::{Text, Value};
use crate::yaml::emit;

/// What a brief report shows at most.
const LINES_PER_SECTION: usize = 20;
const LINES_PER_CHANGE: usize = 14;
const VARIANTS_PER_KEY: usize = 2;
const CLASSES_PER_RUN: usize = 4;
const CAUSES_PER_TITLE: usize = 3;
/// A value that is longer is spread over lines.
const INLINE_WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    Added,
    Removed,
    Changed,
    Error,
    Nodes,
    Plain,
}

impl Mark {
    pub fn sign(self) -> char {
        match self {
            Mark::Added => '+',
            Mark::Removed => '-',
            Mark::Changed => '~',
            Mark::Error => '!',
            Mark::Nodes | Mark::Plain => ' ',
        }
    }
}

pub struct Line {
    pub mark: Mark,
    /// Indented, and free of control characters.
    pub text: String,
}

fn line(mark: Mark, depth: usize, text: &str) -> Line {
    Line { mark, text: format!("{} {}{}", mark.sign(), "  ".repeat(depth), printable(text)) }
}

pub struct Section {
    pub title: String,
    pub lines: Vec<Line>,
}

/// The changes that one cause makes to one key, on all nodes.
pub struct Row<'r> {
    pub variants: Vec<&'r Group>,
    pub nodes: Vec<Text>,
}

impl Report {
    /// With `all`, nothing is left out.
    pub(super) fn sections(&self, all: bool) -> Vec<Section> {
        let causes = self.rows();
        let only_cause =
            |rows: &[Row<'_>]| Some(&rows[0].variants[0].causes).filter(|it| it.len() == 1)?.first().cloned();
        let share_file = |a: &(String, Vec<Row<'_>>), b: &(String, Vec<Row<'_>>)| {
            only_cause(&a.1).zip(only_cause(&b.1)).is_some_and(|(a, b)| a.file == b.file)
        };
        // Several edits of one file stand under one title, and each change names its line.
        let changes = causes.chunk_by(share_file).map(|of_file| {
            let (mut section, mut nodes) = (Section { title: of_file[0].0.clone(), lines: Vec::new() }, String::new());
            for (_, rows) in of_file {
                let mut suffix = String::new();
                if let Some(cause) = only_cause(rows).filter(|_| of_file.len() > 1) {
                    section.title = printable(&cause.file);
                    suffix = format!("  ({} {})", if cause.removed { "removed line" } else { "line" }, cause.line);
                }
                let is_new =
                    |it: &Line| it.mark != Mark::Nodes || std::mem::replace(&mut nodes, it.text.clone()) != it.text;
                section.lines.extend(self.cause_lines(rows, &suffix, all).into_iter().filter(is_new));
            }
            section
        });
        self.node_sections(all).into_iter().chain(changes).chain(self.notes()).collect()
    }

    /// The rows of each cause; those with the same nodes stand together, the widest first.
    pub(super) fn rows(&self) -> Vec<(String, Vec<Row<'_>>)> {
        let of_cause = |groups: &'_ [Group]| -> String {
            let causes = &groups[0].causes;
            let named: Vec<String> = causes.iter().take(CAUSES_PER_TITLE).map(ToString::to_string).collect();
            match causes.len() {
                0 => "No edited line was found for these".to_owned(),
                1..=CAUSES_PER_TITLE => printable(&named.join(", ")),
                count => printable(&format!("{} and {} more lines", named.join(", "), count - CAUSES_PER_TITLE)),
            }
        };
        let mut sections = Vec::new();
        for groups in self.groups.chunk_by(|a, b| a.causes == b.causes) {
            let mut keys: IndexMap<_, Vec<&Group>> = IndexMap::new();
            for group in groups {
                let Change { subject, path, old, new, is_item, .. } = &group.change;
                let item =
                    (*is_item || path.is_empty()).then(|| [old, new].map(|value| value.as_ref().map(emit::inline)));
                keys.entry((*subject, path, item)).or_default().push(group);
            }
            let row = |mut variants: Vec<_>| {
                variants.sort_by_key(|group: &&Group| std::cmp::Reverse(group.nodes.len()));
                Row { nodes: sorted(variants.iter().flat_map(|group| &group.nodes)), variants }
            };
            let mut rows: Vec<Row<'_>> = keys.into_values().map(row).collect();
            rows.sort_by(|a, b| (b.nodes.len(), &a.nodes).cmp(&(a.nodes.len(), &b.nodes)));
            sections.push((of_cause(groups), rows));
        }
        sections
    }

    pub(super) fn node_sections(&self, all: bool) -> Vec<Section> {
        let nodes = |mark: Mark, names: &[Text]| match names {
            [] => Vec::new(),
            _ if all => names.iter().map(|name| line(mark, 0, name)).collect(),
            _ => vec![line(mark, 0, &self.fleet.describe(names, all))],
        };
        let errors = |mark: Mark, problems: &Problems| {
            let lines = problems.iter().flat_map(|problem| {
                [line(Mark::Nodes, 0, &self.fleet.describe(&problem.nodes, all)), line(mark, 1, &problem.to_string())]
            });
            cut(lines.collect(), if all { usize::MAX } else { LINES_PER_SECTION })
        };
        let sections = [
            ("Newly broken", errors(Mark::Error, &self.broken)),
            ("Against a contract", errors(Mark::Error, &self.violations)),
            ("Broken on both sides, so not compared", errors(Mark::Plain, &self.still_broken)),
            ("Faulty on both sides; all else is compared", errors(Mark::Plain, &self.faulty)),
            ("Broken only on the old side, so not compared", errors(Mark::Plain, &self.repaired)),
            ("Added nodes", nodes(Mark::Added, &self.added)),
            ("Removed nodes", nodes(Mark::Removed, &self.removed)),
        ];
        let filled = sections.into_iter().filter(|(_, lines)| !lines.is_empty());
        filled.map(|(title, lines)| Section { title: title.to_owned(), lines }).collect()
    }

    pub(super) fn notes(&self) -> Option<Section> {
        let reordered = "keys stand in another order, which can reorder the lines of a file".to_owned();
        let notes = self.unknowns.iter().chain([(&reordered, &self.reordered)]).filter(|(_, nodes)| !nodes.is_empty());
        let lines = notes.flat_map(|(note, nodes)| {
            [line(Mark::Nodes, 0, &self.fleet.describe(nodes, false)), line(Mark::Plain, 1, note)]
        });
        Some(Section { title: "Notes".to_owned(), lines: lines.collect() }).filter(|notes| !notes.lines.is_empty())
    }

    fn cause_lines(&self, rows: &[Row<'_>], suffix: &str, all: bool) -> Vec<Line> {
        let (mut lines, mut left_out) = (Vec::new(), Vec::new());
        for run in rows.chunk_by(|a, b| a.nodes == b.nodes) {
            let mut nodes = Some(&run[0].nodes);
            for (index, row) in run.iter().enumerate() {
                let subject = row.variants[0].change.subject;
                let is_spare =
                    lines.len() >= LINES_PER_SECTION || (subject == Subject::Class && index >= CLASSES_PER_RUN);
                // A restart is what a reviewer must not miss.
                if is_spare && !all && subject != Subject::Restart {
                    left_out.push(row);
                    continue;
                }
                lines.extend(nodes.take().map(|nodes| line(Mark::Nodes, 0, &self.fleet.describe(nodes, all))));
                let first = lines.len();
                lines.extend(self.row_lines(row, 1, all));
                lines[first].text += suffix;
            }
        }
        if !left_out.is_empty() {
            let nodes = self.fleet.describe(&sorted(left_out.iter().flat_map(|row| &row.nodes)), false);
            lines.push(line(
                Mark::Plain,
                0,
                &format!("… and {} more changes (`--all` lists them), on {nodes}", left_out.len()),
            ));
        }
        lines
    }

    pub(super) fn row_lines(&self, row: &Row<'_>, depth: usize, all: bool) -> Vec<Line> {
        let most_lines = if all { usize::MAX } else { LINES_PER_CHANGE };
        let (key, count) = (heading(row.variants[0]), row.variants.len());
        if count == 1 {
            return cut(change_lines(row.variants[0], &key, depth), most_lines);
        }
        if count > VARIANTS_PER_KEY && !all {
            let label = format!("{key} changes in {count} ways, such as");
            return cut(change_lines(row.variants[0], &label, depth), most_lines);
        }
        let mut lines = vec![line(Mark::Changed, depth, &format!("{key} changes in {count} ways"))];
        for variant in &row.variants {
            let label = format!("on {}", self.fleet.describe(&variant.nodes, all));
            lines.extend(cut(change_lines(variant, &label, depth + 1), most_lines));
        }
        lines
    }
}

fn cut(mut lines: Vec<Line>, most: usize) -> Vec<Line> {
    if let Some(spare @ 2..) = lines.len().checked_sub(most) {
        lines.truncate(most);
        lines.push(line(Mark::Plain, 2, &format!("… and {spare} more lines (`--all` shows them)")));
    }
    lines
}

fn heading(group: &Group) -> String {
    let (Change { subject, is_item, positions: (from, to), .. }, key) = (&group.change, group.key());
    let position = to.or(*from).map_or(String::new(), |position| position.to_string());
    match subject {
        Subject::Environment | Subject::Class | Subject::Application => subject.name().to_owned(),
        Subject::Restart if key.starts_with("service.") => format!("restarts {key}"),
        Subject::Restart => format!("triggers {key}"),
        _ => {
            let subject = if *subject == Subject::Parameter { String::new() } else { format!("{} ", subject.name()) };
            if *is_item { format!("{subject}{key}[{position}]") } else { format!("{subject}{key}") }
        }
    }
}

fn change_lines(group: &Group, label: &str, depth: usize) -> Vec<Line> {
    let change = &group.change;
    let short =
        |value: &Value| Some(emit::inline(value)).filter(|text| text.len() <= INLINE_WIDTH && !text.contains("\\n"));
    let head = |mark: Mark, rest: &str| vec![line(mark, depth, &format!("{label}{rest}"))];
    let spread = |mark: Mark, value: &Value| -> Vec<Line> {
        let text = value.as_str().map_or_else(|| emit::document(value), str::to_owned);
        text.lines().map(|text| line(mark, depth + 1, text)).collect()
    };
    let whole = |mark: Mark, value: &Value| match short(value) {
        Some(text) => head(mark, &format!(": {text}")),
        None => head(mark, ":").into_iter().chain(spread(mark, value)).collect(),
    };
    match (&change.old, &change.new) {
        (None, None) => head(Mark::Error, ""),
        (None, Some(new)) => whole(Mark::Added, new),
        (Some(old), None) => whole(Mark::Removed, old),
        (Some(item), Some(_)) if change.is_item => {
            let from = change.positions.0.map_or(String::new(), |from| format!(" from [{from}]"));
            head(Mark::Changed, &format!(": {} moved{from}", short(item).unwrap_or_else(|| item.kind().to_owned())))
        }
        (Some(old), Some(new)) if old == new => head(Mark::Changed, ": a hidden value changed"),
        (Some(old), Some(new)) => match (short(old).zip(short(new)), old.as_str().zip(new.as_str())) {
            (Some((old, new)), _) => head(Mark::Changed, &format!(": {}", before_and_after(&old, &new))),
            (_, Some((old, new))) => {
                head(Mark::Changed, ":").into_iter().chain(text_lines(old, new, depth + 1)).collect()
            }
            _ => [head(Mark::Changed, ":"), spread(Mark::Removed, old), spread(Mark::Added, new)]
                .into_iter()
                .flatten()
                .collect(),
        },
    }
}

/// `old → new`, without the far end of a long start that both share.
fn before_and_after(old: &str, new: &str) -> String {
    const CONTEXT: usize = 20;
    let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    match old.floor_char_boundary(shared.saturating_sub(CONTEXT)) {
        start if start > 1 && old.len() + new.len() > INLINE_WIDTH / 2 => {
            format!("…{} → …{}", &old[start..], &new[start..])
        }
        _ => format!("{old} → {new}"),
    }
}

fn text_lines(old: &str, new: &str, depth: usize) -> Vec<Line> {
    let (diff, mut lines) = (similar::TextDiff::from_lines(old, new), Vec::new());
    let endings_differ = old.ends_with('\n') != new.ends_with('\n');
    for (index, hunk) in diff.grouped_ops(2).iter().enumerate() {
        lines.extend((index > 0).then(|| line(Mark::Plain, depth, "⋮")));
        for edit in hunk.iter().flat_map(|edit| diff.iter_changes(edit)) {
            let mark = match edit.tag() {
                similar::ChangeTag::Equal => Mark::Plain,
                similar::ChangeTag::Delete => Mark::Removed,
                similar::ChangeTag::Insert => Mark::Added,
            };
            let ending = if endings_differ && edit.missing_newline() { " (no final newline)" } else { "" };
            lines.push(line(mark, depth, &format!("{}{ending}", edit.value().trim_end_matches('\n'))));
        }
    }
    lines
}
