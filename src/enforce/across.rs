//! Runs the checks that span nodes.

use indexmap::IndexMap;
use rayon::prelude::*;

use super::check::Scope;
use crate::contract::{Check, Contract, Rule};
use crate::model::{Model, Node};
use crate::problem::Problems;
use crate::value::Text;

fn spans_nodes(rule: &Rule) -> bool {
    rule.has_own && (rule.checks.iter().any(Check::is_across_nodes) || rule.below().any(spans_nodes))
}

/// The faults of the checks across nodes in which any of `names` takes part.
pub fn check_nodes(model: &Model, names: &[Text]) -> Problems {
    let address = |contract: &Contract| std::ptr::from_ref(contract) as usize;
    let spanning = |name: &Text| -> Vec<usize> {
        let lineage = model.lineage(name);
        lineage
            .iter()
            .flat_map(|lineage| lineage.contracts())
            .filter(|contract| spans_nodes(contract.root()))
            .map(address)
            .collect()
    };
    let contracts: foldhash::HashSet<usize> = names.par_iter().flat_map_iter(spanning).collect();
    if contracts.is_empty() {
        return Problems::default();
    }
    let all: Vec<&Text> = model.node_names().collect();
    let involved =
        all.into_par_iter().filter(|name| spanning(name).iter().any(|contract| contracts.contains(contract)));
    // A node that does not render has its own errors.
    let nodes: Vec<Node> = involved.filter_map(|name| model.render(name).ok()).collect();

    let mut groups: IndexMap<_, (&Check, Vec<Scope<'_>>)> = IndexMap::new();
    for node in &nodes {
        for contract in node.lineage.contracts() {
            contract.walk(&node.parameters, &mut |place| {
                for check in place.checks().filter(|check| check.is_across_nodes()) {
                    let scope = Scope::at(&place, node, &node.parameters);
                    let group = (check.name.span(), scope.key.clone(), check.group(&scope));
                    groups.entry(group).or_insert((check, Vec::new())).1.push(scope);
                }
            });
        }
    }
    let names: foldhash::HashSet<&Text> = names.iter().collect();
    let is_asked = |name: &Text| names.contains(name);
    let mut problems = Problems::default();
    for (check, scopes) in groups.into_values() {
        let asked = || scopes.iter().map(|scope| &scope.node.name).filter(|name| is_asked(name));
        for mut problem in check.on(&scopes) {
            // A wrong count is the fault of all that are counted together.
            if matches!(check.kind.as_str(), "count" | "size") {
                problem.nodes = asked().cloned().collect();
            }
            problems.extend(problem.nodes.iter().any(is_asked).then_some(problem));
        }
    }
    problems
}
