//! Finds the faults of a model.

mod files;
mod sarif;
mod silence;
mod unused;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

pub use self::sarif::sarif;
pub use self::silence::Silence;
use super::offline::Offline;
use crate::enforce::check_nodes;
use crate::host::Address;
use crate::model::{Class, Model, Node};
use crate::problem::{Problem, Problems, Severity};
use crate::rollout::Stages;
use crate::secret::{Mask, Recipients};
use crate::template::{CLOSED_SECRET_RULE, missing_from};
use crate::value::Text;

/// Each rule's stable name, and what it finds.
pub const RULES: &[(&str, &str)] = &[
    ("render", "A class or node that does not load or merge."),
    ("unresolved-reference", "A reference to a key that is not set."),
    ("compile", "A state or template that does not compile, or an argument that has no effect."),
    ("unsupported", "A filter or call that a formula names in any branch, and that kmodel lacks."),
    ("contract", "A value that breaks the `schema` of a class."),
    ("damaged-secret", "An `ENC[…]` that no key can open, or a recipient that is no public key."),
    (CLOSED_SECRET_RULE, "A template that decodes an encrypted value, and so cannot be checked without a key."),
    ("deprecated", "A key that a `schema` marks as deprecated."),
    ("repeated-key", "A key written twice in one map, which drops data."),
    ("ignored-key", "A top-level key that means nothing, such as a misplaced `_param`."),
    ("odd-space", "A key that holds a non-breaking space, which does not indent."),
    ("yaml-float", "A number that loses digits, as `1.10` becomes 1.1."),
    ("yaml-sexagesimal", "Digits with colons that become a number, as `22:22` becomes 1342."),
    ("yaml-octal", "A leading zero that changes a number, as `010` becomes 8. File modes are exempt."),
    ("yaml-boolean", "`yes`, `no`, `on` or `off` read as true or false, under a key that is not named like a switch."),
    ("overwritten-missing-reference", "A reference to a key that is not set, in a value that a later one replaces."),
    ("ineffective-removal", "A `~application` that removes nothing, because a sibling class adds it."),
    ("skipped-class", "A missing class that the settings excuse."),
    ("unused-class", "A class, or a folder of classes, that no node includes."),
    ("unused-param", "A `_param` that no class, node or state reads."),
];

#[derive(Default)]
struct Findings {
    problems: Problems,
    mask: Mask,
    /// The files that nodes merge, by path.
    files: BTreeMap<String, Arc<Class>>,
    /// The `_param` names that references name only once they are resolved.
    computed_params: BTreeSet<Text>,
    formulas: BTreeSet<String>,
    is_incomplete: bool,
}

/// The faults of the nodes `names`, ordered by place. If these are all nodes, also those of what no node uses.
pub fn lint(model: &Model, names: &[Text], offline: &Offline) -> Result<(Vec<Problem>, Mask), Problem> {
    let has_states = offline.has_states()?;
    let stages = Stages::read(model);
    let per_node = names.par_iter().fold(Findings::default, |mut found, name| {
        found.look_at(model, name, stages.as_ref().ok(), has_states.then_some(offline));
        found
    });
    let mut found = per_node.reduce(Findings::default, Findings::join);
    let has_recipients = Recipients::listed(&model.settings).map_or(true, |listed| !listed.is_empty());
    found.note("compile", stages.err());
    found.note("damaged-secret", has_recipients.then(|| Recipients::of(&model.settings).err()).flatten());
    let across = check_nodes(model, names);
    if !across.is_empty() {
        found.mask.absorb(Mask::of_model(model, false));
    }
    found.problems.extend(across);
    let lacking = found.formulas.par_iter().flat_map_iter(|formula| missing_from(offline.templates(), formula));
    for mut problem in lacking.collect::<Vec<Problem>>() {
        problem.severity = Severity::Warning;
        found.problems.push(problem.rule("unsupported"));
    }
    if names.len() == model.node_names().len() {
        let used: BTreeSet<String> = found.files.keys().cloned().collect();
        let classes = model.own_classes()?;
        for loaded in classes.par_iter().map(|(name, _)| model.class(name)).collect::<Vec<_>>() {
            match loaded {
                Ok(class) => found.files.extend(class.map(|class| (class.path.clone(), class))),
                Err(problem) => found.note("render", [problem]),
            }
        }
        if !found.is_incomplete {
            found.problems.extend(unused::classes(model, &found.files, &used));
            found.problems.extend(unused::params(
                model,
                &found.files,
                &used,
                &found.computed_params,
                offline.templates(),
            )?);
        }
    }
    let of_files: Vec<Problem> =
        found.files.par_iter().flat_map_iter(|(_, class)| files::faults(&class.file)).collect();
    let mut problems: Vec<Problem> = found.problems.into_iter().chain(of_files).collect();
    problems.sort_by_cached_key(|problem| (problem.span().file(), problem.span().range().start));
    Ok((problems, found.mask))
}

/// The faults in a node's `kmodel` parameters, which `apply` would refuse.
fn check_settings(stages: Option<&Stages>, node: &Node) -> Problems {
    let address = Address::of_node(&node.name, &node.parameters, "".as_ref()).err();
    let policy = stages.and_then(|stages| stages.policy(node).err());
    address.into_iter().chain(policy).collect::<Problems>().on_node(&node.name)
}

impl Findings {
    fn note(&mut self, rule: &'static str, problems: impl IntoIterator<Item = Problem>) {
        // The check of each file finds these too, and says more.
        let problems = problems.into_iter().filter(|it| !matches!(it.rule, Some("repeated-key" | "ignored-key")));
        self.problems.extend(problems.map(|problem| if problem.rule.is_some() { problem } else { problem.rule(rule) }));
    }

    fn look_at(&mut self, model: &Model, name: &str, stages: Option<&Stages>, offline: Option<&Offline>) {
        let rendered = model.lineage(name).map_err(Problems::from).and_then(|lineage| {
            self.is_incomplete |= lineage.problems.has_errors();
            for class in lineage.members.iter().map(|member| &member.class).filter(|class| !class.path.is_empty()) {
                if !self.files.contains_key(&class.path) {
                    self.files.insert(class.path.clone(), class.clone());
                }
            }
            self.computed_params.extend(unused::computed_params(model, &lineage));
            model.render_lineage(lineage)
        });
        let node = match rendered {
            Ok(node) => node,
            Err(problems) => {
                self.is_incomplete |= problems.iter().any(|problem| problem.rule.is_none());
                self.mask.learn_broken(model, name);
                return self.note("render", problems);
            }
        };
        let mut found = node.warnings.clone();
        found.extend(node.violations());
        found.extend(check_settings(stages, &node));
        if let Some(offline) = offline {
            let applications = node.lineage.applications.iter();
            self.formulas.extend(applications.filter_map(|name| name.split('.').next()).map(str::to_owned));
            let mut of_states: Vec<Problem> = match offline.review(&node) {
                Ok((compiled, faults)) => faults.into_iter().chain(compiled.program.warnings.on_node(name)).collect(),
                Err(problems) => problems.into_iter().collect(),
            };
            for problem in of_states.iter_mut().filter(|problem| problem.is_error()) {
                problem.notes.extend(offline.assumption(name).map(str::to_owned));
                if problem.rule == Some(CLOSED_SECRET_RULE) {
                    problem.severity = Severity::Warning;
                }
            }
            found.extend(of_states);
        }
        if !found.is_empty() {
            self.mask.learn_node(&node);
        }
        self.note("compile", found);
    }

    fn join(mut self, other: Findings) -> Findings {
        self.problems.extend(other.problems);
        self.mask.absorb(other.mask);
        self.files.extend(other.files);
        self.computed_params.extend(other.computed_params);
        self.formulas.extend(other.formulas);
        self.is_incomplete |= other.is_incomplete;
        self
    }
}
