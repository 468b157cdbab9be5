//! What a change to a model does to each node.

mod cause;
mod change;
mod node;
pub mod report;
mod sides;
mod states;

use std::collections::BTreeSet;
use std::sync::Arc;

use rayon::prelude::*;

pub use self::cause::Cause;
use self::cause::Edits;
use self::change::Subject;
use self::node::{Differ, NodeDiff};
pub use self::report::Report;
pub use self::sides::Sides;
use super::{Offline, StateInputs};
use crate::enforce::check_nodes;
use crate::problem::Problem;
use crate::secret::{Keyring, Mask, Unsealer};
use crate::value::Text;

impl Sides {
    /// The nodes of either side, sorted.
    pub fn node_names(&self) -> Vec<Text> {
        self.old.node_names().chain(self.new.node_names()).cloned().collect::<BTreeSet<Text>>().into_iter().collect()
    }

    /// What compiles the states of the old and the new side.
    pub fn offline(&self, inputs: &Arc<StateInputs>) -> [Offline; 2] {
        [self.old, self.new].map(|model| Offline::new(model, inputs))
    }

    /// Compares the nodes `names`, and with `offline` what is applied to them. With `keyring`, secrets are shown.
    /// The mask is the one that the report went through.
    pub fn compare(
        &self,
        names: &[Text],
        offline: Option<[Offline; 2]>,
        keyring: Option<&Keyring>,
        allowed: &[String],
    ) -> Result<(Report, Mask), Problem> {
        let show_secrets = keyring.is_some();
        let edited_states = if offline.is_some() { states::edited_files(self)? } else { Vec::new() };
        // Through the mine, a node sees the changes of others.
        let uses_mine = offline.as_ref().is_some_and(|[_, new]| new.templates().roots().may_mention("mine.get"));
        let compiles_all = !edited_states.is_empty() || uses_mine;
        let (edits, unsealer) = (Edits::new(self), keyring.map(Unsealer::new));
        let differ = Differ { sides: self, edits, offline, edited_states, compiles_all, allowed, unsealer };
        let fresh = || (Vec::new(), Mask::new(show_secrets));
        let compared = names.par_iter().fold(fresh, |(mut diffs, mut mask), name| {
            diffs.extend(differ.compare(name, &mut mask));
            (diffs, mask)
        });
        let (mut diffs, mut mask) = compared.reduce(fresh, |(mut diffs, mut mask), (more, other)| {
            diffs.extend(more);
            mask.absorb(other);
            (diffs, mask)
        });
        self.revisions.iter().try_for_each(|revision| revision.check_submodules())?;
        let differing: Vec<Text> = diffs.iter().map(|diff| diff.name.clone()).collect();
        // Removing a node can break a count among those that stay.
        let asked = if differing.iter().all(|name| self.new.has_node(name)) { &differing } else { names };
        let across = node::added_errors(check_nodes(self.new, asked), || check_nodes(self.old, asked));
        if uses_mine || diffs.iter().flat_map(|diff| &diff.changes).any(|(_, blame)| !blame.exports.is_empty()) {
            blame_exporters(&mut diffs, &differ.edits);
            // A query or the mine brings in the secrets of nodes that did not change.
            for model in [self.old, self.new] {
                mask.absorb(Mask::of_model(model, show_secrets));
            }
        }
        let mut report = Report::new(self, names.len(), diffs, &mask);
        report.violations.extend(across.iter().map(|problem| mask.problem(problem)));
        Ok((report, mask))
    }

    /// The nodes of either side that the change reaches, through their pillar or their states.
    pub fn affected(&self, inputs: &Arc<StateInputs>) -> Result<Vec<Text>, Problem> {
        let offline = self.offline(inputs);
        let has_states = offline.iter().any(|side| side.has_states().unwrap_or(true));
        let (report, _) = self.compare(&self.node_names(), has_states.then_some(offline), None, &[])?;
        Ok([report.affected, report.uncompared, report.reordered].concat())
    }
}

/// Gives changes that come through a query the causes of the exports that it reads.
fn blame_exporters(diffs: &mut [NodeDiff], edits: &Edits<'_>) {
    let mut exported = BTreeSet::new();
    for diff in diffs.iter() {
        let exports = diff.changes.iter().filter(|(change, _)| change.subject == Subject::Export);
        exported.extend(exports.map(|(change, blame)| (change.path.clone(), blame.causes.clone())));
        exported.extend(diff.own_file.as_deref().map(|file| (Vec::new(), edits.in_files([file]))));
    }
    for (_, blame) in diffs.iter_mut().flat_map(|diff| &mut diff.changes).filter(|(_, blame)| blame.causes.is_empty()) {
        let is_read = |path: &[Text]| blame.exports.iter().any(|read| read.starts_with(path) || path.starts_with(read));
        blame.causes =
            exported.iter().filter(|(path, _)| is_read(path)).flat_map(|(_, causes)| causes.clone()).collect();
    }
}
