//! Holds rendered nodes to their contracts: each by itself, several together, and against what they were before.

mod across;
mod check;
mod fixed;

pub use self::across::check_nodes;
use self::check::Scope;
pub use self::fixed::Fixed;
use crate::contract::Place;
use crate::model::Node;
use crate::problem::{Problem, Problems};
use crate::value::Value;

impl Node {
    /// What the node's contracts have against it. Checks across nodes are left to [`check_nodes`].
    pub fn violations(&self) -> Problems {
        self.violations_once_opened(&self.parameters)
    }

    /// For a node whose secrets are open; `closed` is its parameters before that.
    pub fn violations_once_opened(&self, closed: &Value) -> Problems {
        let mut problems = Problems::default();
        let mut json = None;
        let faults = |place: Place<'_, '_>, top: &Value, of_checksums: bool| -> Vec<Problem> {
            let own = place.checks().filter(|check| !check.is_across_nodes() && check.is_checksum() == of_checksums);
            own.flat_map(|check| check.on(&[Scope::at(&place, self, top)])).collect()
        };
        for contract in self.lineage.contracts() {
            problems.extend(contract.validate(&self.parameters, json.get_or_insert_with(|| (&self.parameters).into())));
            contract.walk(&self.parameters, &mut |place| {
                problems.extend(place.deprecation());
                problems.extend(faults(place, &self.parameters, false));
            });
            // A checksum is made without a key, so it is of the values as they were closed.
            contract.walk(closed, &mut |place| problems.extend(faults(place, closed, true)));
        }
        problems.on_node(&self.name)
    }
}
