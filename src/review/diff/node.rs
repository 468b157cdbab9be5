//! Compares one node between the two sides.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Sides;
use super::cause::{Blame, Causes, Edits};
use super::change::{Change, Comparison, Subject};
use super::states::{self, States};
use crate::enforce::Fixed;
use crate::model::{Lineage, Node};
use crate::problem::{Problem, Problems};
use crate::review::Offline;
use crate::sealed;
use crate::secret::{Mask, Unsealer};
use crate::value::{Text, Value};

#[derive(Default)]
pub struct NodeDiff {
    pub name: Text,
    /// The file of a node that one side lacks.
    pub own_file: Option<String>,
    /// What keeps the node from rendering or compiling, on the old and the new side.
    pub errors: [Problems; 2],
    pub changes: Vec<(Change, Blame)>,
    pub keys_reordered: bool,
    /// Whether no edit reaches the node's classes or states.
    pub has_same_files: bool,
    /// Whether its states were compared in spite of the errors.
    pub is_compared: bool,
    /// What the change does against contracts.
    pub violations: Problems,
    /// What could not be known without a host.
    pub unknowns: BTreeSet<String>,
}

pub struct Differ<'s> {
    pub sides: &'s Sides,
    pub edits: Edits<'s>,
    pub offline: Option<[Offline; 2]>,
    pub edited_states: Vec<String>,
    /// Set if the states of a node may change although its own files have not.
    pub compiles_all: bool,
    /// The immutable keys that may change.
    pub allowed: &'s [String],
    /// Set if secrets are to be shown.
    pub unsealer: Option<Unsealer<'s>>,
}

impl Differ<'_> {
    /// None if the node is made of the same files on both sides. `mask` learns its secrets.
    pub fn compare(&self, name: &Text, mask: &mut Mask) -> Option<NodeDiff> {
        let models = [self.sides.old, self.sides.new];
        let [old, new] = models.map(|model| model.has_node(name).then(|| model.lineage(name)));
        let mut diff = NodeDiff { name: name.clone(), ..NodeDiff::default() };
        if let (Some(Ok(old)), Some(Ok(new))) = (&old, &new) {
            diff.has_same_files = self.has_same_files(old, new);
            if diff.has_same_files && !self.compiles_all && !new.problems.has_errors() {
                return None;
            }
        }
        if let (Some(Ok(only)), None) | (None, Some(Ok(only))) = (&old, &new) {
            diff.own_file = Some(only.members[0].class.path.clone());
        }
        let mut closed = [Value::NULL, Value::NULL];
        let mut render = |side: usize, lineage: Option<Result<Lineage, Problem>>| {
            let Some(lineage) = lineage else { return Ok(None) };
            let mut node = models[side].render_lineage(lineage?)?;
            closed[side] = node.parameters.clone();
            self.unsealer.iter().try_for_each(|unsealer| unsealer.node(&mut node, &mut Mask::default()))?;
            Ok(Some(node))
        };
        let nodes = keep_errors([render(0, old), render(1, new)], &mut diff.errors);
        if let [Some(old), Some(new)] = &nodes {
            self.compare_pillars(old, new, &mut diff);
        }
        if let [old, Some(new)] = &nodes {
            let before = || old.as_ref().map(|old| old.violations_once_opened(&closed[0])).unwrap_or_default();
            diff.violations = added_errors(new.violations_once_opened(&closed[1]), before);
            let changed = old.as_ref().map(|old| {
                Fixed::of(new).forbidden_changes(&new.parameters, &Fixed::of(old).record(), "before", self.allowed)
            });
            diff.violations.extend(changed.into_iter().flatten());
        }
        if let Some(offline) = &self.offline {
            self.compare_states(offline, &nodes, &mut diff);
        }
        if !diff.changes.is_empty() || !diff.violations.is_empty() || diff.errors.iter().any(Problems::has_errors) {
            for (node, model) in nodes.iter().zip(models) {
                match node {
                    Some(node) => mask.learn_node(node),
                    None => mask.learn_broken(model, name),
                }
            }
            // The commit that encrypts a value must not publish it.
            for Change { old, new, .. } in diff.changes.iter().map(|(change, _)| change) {
                let sides = [old, new].into_iter().flatten();
                if sides.clone().any(sealed::is_in_scalar) {
                    sides.filter(|value| !sealed::is_in_scalar(value)).for_each(|value| mask.add_value(value));
                }
            }
        }
        Some(diff)
    }

    fn has_same_files(&self, old: &Lineage, new: &Lineage) -> bool {
        let files = |lineage: &Lineage| -> Vec<_> {
            let read = lineage.merged().filter(|member| !member.class.path.is_empty());
            read.map(|member| Arc::as_ptr(&member.class.file)).collect()
        };
        self.sides.old.settings.written == self.sides.new.settings.written
            && files(old) == files(new)
            && old.classes == new.classes
            && old.problems.has_errors() == new.problems.has_errors()
            && !new.has_queries()
    }

    fn compare_pillars(&self, old: &Node, new: &Node, diff: &mut NodeDiff) {
        let mut changes = Vec::new();
        let [was, is] = [&old.lineage, &new.lineage];
        let [had, has] = [was, is].map(|it| {
            it.classes
                .iter()
                .chain(it.class_names())
                .collect::<indexmap::IndexSet<&Text, foldhash::fast::RandomState>>()
        });
        changes.extend(has.difference(&had).map(|name| Change::new(Subject::Class, &[], None, Some((*name).into()))));
        changes.extend(had.difference(&has).map(|name| Change::new(Subject::Class, &[], Some((*name).into()), None)));
        for (subject, old, new) in [
            (Subject::Environment, &(&was.environment).into(), &(&is.environment).into()),
            (Subject::Application, &Value::list(&was.applications), &Value::list(&is.applications)),
            (Subject::Parameter, &old.parameters, &new.parameters),
            (Subject::Export, &old.exports, &new.exports),
        ] {
            diff.keys_reordered |= Comparison::of(subject, &[], old, new, &mut changes).keys_reordered;
        }
        if !changes.is_empty() {
            let blames = self.edits.blame([was, is], &changes);
            diff.changes = changes.into_iter().zip(blames).collect();
        }
    }

    fn compare_states(&self, offline: &[Offline; 2], nodes: &[Option<Node>; 2], diff: &mut NodeDiff) {
        if diff.errors.iter().any(Problems::has_errors) {
            return;
        }
        let compiled = [0, 1].map(|side| nodes[side].as_ref().map(|node| States::of(&offline[side], node)).transpose());
        let states = keep_errors(compiled, &mut diff.errors);
        diff.unknowns.extend(offline[1].assumption(&diff.name).map(str::to_owned));
        diff.unknowns.extend(states.iter().flatten().flat_map(States::unknowns));
        diff.has_same_files &= self.edited_states.is_empty();
        for (errors, states) in diff.errors.iter_mut().zip(&states) {
            errors.extend(states.iter().flat_map(|states| states.errors.clone()));
        }
        let [Some(old), Some(new)] = &states else { return };
        // A node that already has a faulty state, such as one that kmodel lacks, must not hide what else changes.
        diff.is_compared = old.errors.has_errors() == new.errors.has_errors();
        if !diff.is_compared {
            return;
        }
        let of_pillar: Causes = diff.changes.iter().flat_map(|(_, blame)| blame.causes.clone()).collect();
        let all_edited = self.edited_states.iter().map(String::as_str);
        let mut so_far = Causes::new();
        for (change, declared_in) in states::compare(old, new, self.unsealer.is_some()) {
            let formula = declared_in.split('/').take(2).collect::<Vec<_>>().join("/");
            let mut causes = self.edits.in_files(all_edited.clone().filter(|file| file.starts_with(&formula)));
            causes.extend(of_pillar.clone());
            if change.subject == Subject::Restart {
                causes = so_far.clone();
            } else if causes.is_empty() {
                causes = self.edits.in_files(all_edited.clone());
            }
            so_far.extend(causes.clone());
            diff.changes.push((change, Blame { causes, exports: Vec::new() }));
        }
    }
}

/// The errors of the new side that the old one lacks: a change is not to blame for the others.
pub fn added_errors(new: Problems, old: impl FnOnce() -> Problems) -> Problems {
    let old = if new.has_errors() { old() } else { Problems::default() };
    new.into_iter().filter(|problem| problem.is_error() && !is_known(problem, &old)).collect()
}

/// Whether the old side has this problem too. An edit moves places, so the words decide.
pub fn is_known(problem: &Problem, old: &Problems) -> bool {
    old.iter().any(|known| known.message == problem.message)
}

fn keep_errors<T>(results: [Result<Option<T>, Problems>; 2], errors: &mut [Problems; 2]) -> [Option<T>; 2] {
    let [old, new] = results;
    [(old, 0), (new, 1)].map(|(result, side)| result.map_err(|problems| errors[side] = problems).ok().flatten())
}
