//! Finds the edited lines behind a change.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use similar::{Algorithm, DiffTag};

use super::Sides;
use super::change::{Change, Subject};
use crate::memo::Memo;
use crate::model::file::Rule;
use crate::model::settings::{KMODEL_FILE, RECLASS_FILE};
use crate::model::{Effect, Followed, Lineage, Model, Resolver, Trace};
use crate::source::Span;
use crate::value::{Text, Value};

/// An edited line.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Cause {
    pub file: Text,
    pub line: usize,
    /// The line is gone, so its number is that of the old side.
    pub removed: bool,
}

pub type Causes = BTreeSet<Cause>;

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}:{}{}", self.file, self.line, if self.removed { " (removed)" } else { "" })
    }
}

const OLD: usize = 0;
const NEW: usize = 1;

/// A run of edited lines on the old and the new side, counted from 0.
type Hunk = [Range<usize>; 2];

pub struct Edits<'s> {
    sides: &'s Sides,
    hunks: Memo<String, Arc<[Hunk]>>,
}

/// The causes of one change, and the exports of other nodes that it depends on.
#[derive(Default)]
pub struct Blame {
    pub causes: Causes,
    pub exports: Vec<Vec<Text>>,
}

impl<'s> Edits<'s> {
    pub fn new(sides: &'s Sides) -> Edits<'s> {
        Edits { sides, hunks: Memo::default() }
    }

    fn hunks(&self, file: &str) -> Arc<[Hunk]> {
        self.hunks.get(file, || {
            let texts = [self.sides.old, self.sides.new].map(|model| model.tree.read(file).unwrap_or_default());
            let texts = texts.each_ref().map(|bytes| String::from_utf8_lossy(bytes));
            let [old, new] =
                texts.each_ref().map(|text| text.trim_start_matches('\u{feff}').lines().collect::<Vec<&str>>());
            let edits = similar::capture_diff_slices(Algorithm::Myers, &old, &new).into_iter();
            edits.filter(|edit| edit.tag() != DiffTag::Equal).map(|edit| [edit.old_range(), edit.new_range()]).collect()
        })
    }

    /// The first line of each edit in `files`.
    pub fn in_files<'f>(&self, files: impl IntoIterator<Item = &'f str>) -> Causes {
        let of_file = |file: &str| {
            self.hunks(file).iter().map(|hunk| cause(file, hunk, OLD, hunk[OLD].start)).collect::<Vec<_>>()
        };
        files.into_iter().flat_map(of_file).collect()
    }

    fn at(&self, span: Span, side: usize) -> Option<Cause> {
        let first = span.line().checked_sub(1)?;
        let lines = first..first + span.text().trim_end().lines().count().max(1);
        let hunks = self.hunks(span.file());
        let hunk = hunks.iter().find(|hunk| hunk[side].start.max(lines.start) < hunk[side].end.min(lines.end))?;
        Some(cause(span.file(), hunk, side, hunk[side].start.max(first)))
    }

    /// The blame for each of a node's changes.
    pub fn blame(&self, lineages: [&Lineage; 2], changes: &[Change]) -> Vec<Blame> {
        let has =
            |side: usize, file: &Arc<_>| lineages[side].members.iter().any(|it| Arc::ptr_eq(&it.class.file, file));
        let differing =
            |side: usize| lineages[side].members.iter().filter(move |member| !has(1 - side, &member.class.file));
        let mut files: BTreeSet<&str> =
            differing(OLD).chain(differing(NEW)).map(|member| member.class.path.as_str()).collect();
        files.remove("");
        files.extend([KMODEL_FILE, RECLASS_FILE]);
        let all = self.in_files(files.iter().copied());
        let is_one_line = |file: &&str| self.hunks(file).iter().flatten().all(|lines| lines.len() <= 1);
        if all.len() == 1 && files.iter().all(is_one_line) && !lineages[NEW].has_queries() {
            return changes.iter().map(|_| Blame { causes: all.clone(), exports: Vec::new() }).collect();
        }
        let look = |model: &Model, side: usize| {
            model.inspect(lineages[side], |resolver| {
                let search = Search { edits: self, lineages, side };
                changes.iter().map(|change| search.blame(resolver, change)).collect::<Vec<Blame>>()
            })
        };
        let join = |(old, mut new): (Blame, Blame)| {
            let only_removed = !new.causes.is_empty();
            new.causes.extend(old.causes.into_iter().filter(|cause| cause.removed || !only_removed));
            new.exports.extend(old.exports);
            if new.causes.is_empty() && new.exports.is_empty() {
                new.causes = all.clone();
            }
            new
        };
        look(self.sides.old, OLD).into_iter().zip(look(self.sides.new, NEW)).map(join).collect()
    }
}

/// The cause for `line` of one side of a hunk. It names the new side if that has any line.
fn cause(file: &str, hunk: &Hunk, side: usize, line: usize) -> Cause {
    let removed = hunk[NEW].is_empty();
    let line = if removed { line } else { (hunk[NEW].start + line - hunk[side].start).min(hunk[NEW].end - 1) };
    Cause { file: file.into(), line: line + 1, removed }
}

/// Looks for edited lines among those that make a value on one side.
struct Search<'a> {
    edits: &'a Edits<'a>,
    lineages: [&'a Lineage; 2],
    side: usize,
}

impl Search<'_> {
    fn blame(&self, resolver: &mut Resolver<'_>, change: &Change) -> Blame {
        let (lineage, mut blame) = (self.lineages[self.side], Blame::default());
        let (mut path, value, position) = match self.side {
            OLD => (change.old_path.clone(), &change.old, change.positions.0),
            _ => (change.path.clone(), &change.new, change.positions.1),
        };
        let name = change.old.as_ref().or(change.new.as_ref()).and_then(Value::as_str).unwrap_or_default();
        let files = lineage.members.iter().map(|member| &member.class.file);
        match change.subject {
            Subject::Class => {
                let included = lineage.members.iter().filter(|member| member.class.name == name);
                included.for_each(|member| self.note(member.class.file.span, &mut blame));
            }
            Subject::Application => {
                let named =
                    files.flat_map(|file| &file.applications).filter(|(it, _)| it.trim_start_matches('~') == name);
                named.for_each(|(_, span)| self.note(*span, &mut blame));
            }
            Subject::Parameter | Subject::Export => {
                path.extend(position.map(|position| position.to_string().into()));
                let (trace, _) = resolver.trace(change.subject == Subject::Export, &path);
                self.follow(&trace, value.is_none(), &mut blame);
            }
            _ => {}
        }
        blame
    }

    /// With `is_absent` the trace is of the map or list that lacks the value, whose plain layers are not to blame.
    fn follow(&self, trace: &Trace, is_absent: bool, blame: &mut Blame) {
        trace.above.iter().for_each(|above| self.follow(above, false, blame));
        for layer in trace.layers.iter().filter(|layer| layer.effect != Effect::Overridden) {
            let is_container = layer.written.as_ref().is_some_and(Value::is_container);
            if is_absent && is_container && layer.rule == Rule::Merge {
                continue;
            }
            self.note(layer.place, blame);
            layer.written.iter().filter(|_| !is_container).for_each(|value| self.note(value.span(), blame));
            for followed in &layer.followed {
                match followed {
                    Followed::Key(trace) => self.follow(trace, is_absent, blame),
                    Followed::Query(exports) => blame.exports.extend(exports.iter().cloned()),
                    Followed::Missing(_) => {}
                }
            }
        }
    }

    /// Blames the line of `span` if it is edited, or the line that brings its file in on this side only.
    fn note(&self, span: Span, blame: &mut Blame) {
        let chain = self.lineages[self.side].chain(span);
        let is_new_here =
            |name: &Text| self.lineages[1 - self.side].members.iter().all(|member| member.class.name != *name);
        let brought_in = chain.iter().rev().take_while(|member| is_new_here(&member.class.name));
        let include = brought_in.filter_map(|member| self.edits.at(member.included_by?.1, self.side)).last();
        blame.causes.extend(include.or_else(|| self.edits.at(span, self.side)));
    }
}
