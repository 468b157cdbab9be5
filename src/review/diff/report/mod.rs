//! The changes of all nodes, grouped and without secrets.

mod html;
mod json;
mod layout;
mod markdown;
mod node_set;
mod text;

use std::collections::BTreeSet;

use indexmap::IndexMap;

use self::node_set::Fleet;
use super::Sides;
use super::cause::Causes;
use super::change::{Change, Subject};
use super::node::{NodeDiff, is_known};
use crate::problem::{Problem, Problems};
use crate::secret::Mask;
use crate::value::{Text, Value};
use crate::yaml::emit;

pub struct Report {
    title: String,
    fleet: Fleet,
    compared: usize,
    /// The nodes that differ in any way, sorted.
    pub affected: Vec<Text>,
    /// The nodes that may differ too: they have edited files, and are broken on both sides.
    pub uncompared: Vec<Text>,
    added: Vec<Text>,
    removed: Vec<Text>,
    /// The errors of nodes that had none before, and new ones of nodes that could be compared.
    pub broken: Problems,
    /// What the change does against contracts.
    pub violations: Problems,
    /// The errors that nodes no longer have.
    repaired: Problems,
    still_broken: Problems,
    /// The errors of single states that both sides have.
    faulty: Problems,
    groups: Vec<Group>,
    /// The nodes whose only change is the order of keys.
    pub reordered: Vec<Text>,
    unknowns: IndexMap<String, Vec<Text>>,
}

/// One change, and the nodes that have it.
struct Group {
    change: Change,
    /// Whether a secret is hidden in it.
    masked: bool,
    causes: Causes,
    nodes: Vec<Text>,
}

impl Report {
    pub(super) fn new(sides: &Sides, compared: usize, diffs: Vec<NodeDiff>, mask: &Mask) -> Report {
        let mut report = Report {
            title: sides.title.clone(),
            fleet: Fleet::new(sides.node_names()),
            compared,
            affected: Vec::new(),
            uncompared: Vec::new(),
            added: Vec::new(),
            removed: Vec::new(),
            broken: Problems::default(),
            violations: Problems::default(),
            repaired: Problems::default(),
            still_broken: Problems::default(),
            faulty: Problems::default(),
            groups: Vec::new(),
            reordered: Vec::new(),
            unknowns: IndexMap::new(),
        };
        let mut groups = Vec::new();
        for NodeDiff {
            name,
            errors: [before, after],
            changes,
            keys_reordered,
            has_same_files,
            is_compared,
            violations,
            unknowns,
            ..
        } in diffs
        {
            let (had, has) = (sides.old.has_node(&name), sides.new.has_node(&name));
            report.added.extend((!had).then(|| name.clone()));
            report.removed.extend((!has).then(|| name.clone()));
            if had != has || !changes.is_empty() || before.has_errors() != after.has_errors() {
                report.affected.push(name.clone());
            } else if keys_reordered {
                report.reordered.push(name.clone());
            }
            let masked = |problems: Problems| -> Vec<Problem> {
                problems.iter().filter(|it| it.is_error()).map(|it| mask.problem(it).on_node(&name)).collect()
            };
            report.violations.extend(masked(violations));
            match (before.has_errors(), after.has_errors()) {
                (false, _) => report.broken.extend(masked(after)),
                (true, true) if is_compared => {
                    let (known, added): (Problems, Problems) =
                        after.into_iter().partition(|new| is_known(new, &before));
                    report.broken.extend(masked(added));
                    report.faulty.extend(masked(known));
                }
                (true, true) => {
                    report.uncompared.extend((!has_same_files).then(|| name.clone()));
                    report.still_broken.extend(masked(after));
                }
                (true, false) if has => report.repaired.extend(masked(before)),
                (true, false) => {}
            }
            unknowns.into_iter().for_each(|unknown| report.unknowns.entry(unknown).or_default().push(name.clone()));
            let nodes = || vec![name.clone()];
            groups.extend(changes.into_iter().map(|(change, blame)| Group {
                change,
                masked: false,
                causes: blame.causes,
                nodes: nodes(),
            }));
        }
        // Grouping first leaves little to mask; grouping again joins what then looks the same.
        report.groups = join_equal(join_equal(groups).into_iter().map(|group| group.without_secrets(mask)));
        report.groups.sort_by(|a, b| (&a.causes, a.change.subject).cmp(&(&b.causes, b.change.subject)));
        report
    }

    fn summary(&self) -> String {
        let compared = self.compared - self.uncompared.len();
        let changes = match self.affected.len() {
            0 => format!("No node changes, of {compared} compared"),
            count => format!("{count} of {} nodes {}", self.compared, if count == 1 { "changes" } else { "change" }),
        };
        match self.uncompared.len() {
            0 => changes,
            count => format!("{changes}; {count} broken on both sides may change"),
        }
    }
}

fn join_equal(groups: impl IntoIterator<Item = Group>) -> Vec<Group> {
    let mut joined: IndexMap<_, Group, foldhash::fast::RandomState> = IndexMap::default();
    for group in groups {
        let Change { subject, path, old, new, is_item, positions, .. } = &group.change;
        let values = [old, new].map(|value| value.as_ref().map(emit::inline));
        let identity = (*subject, path.clone(), values, *is_item, group.causes.clone());
        match joined.get_mut(&identity) {
            Some(known) => {
                if known.change.positions != *positions {
                    known.change.positions = (None, None);
                }
                known.nodes.extend(group.nodes);
            }
            None => _ = joined.insert(identity, group),
        }
    }
    joined.into_values().map(|group| Group { nodes: sorted(&group.nodes), ..group }).collect()
}

fn sorted<'n>(names: impl IntoIterator<Item = &'n Text>) -> Vec<Text> {
    names.into_iter().collect::<BTreeSet<&Text>>().into_iter().cloned().collect()
}

impl Group {
    fn without_secrets(mut self, mask: &Mask) -> Group {
        let Change { subject, path, old, new, .. } = &mut self.change;
        for value in old.iter_mut().chain(new) {
            let shown: Value = match subject {
                Subject::Parameter | Subject::Export => mask.value(path, value),
                Subject::State => mask.value(&path[1..], value),
                Subject::File => mask.text(&value.to_text()).as_ref().into(),
                _ => continue,
            };
            self.masked |= shown != *value;
            *value = shown;
        }
        if *subject >= Subject::State {
            path[0] = mask.text(&path[0]).into();
        }
        self.masked |= !self.change.is_item && self.change.old.is_some() && self.change.old == self.change.new;
        self
    }

    fn key(&self) -> String {
        self.change.path.join(":")
    }
}
