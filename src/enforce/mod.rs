//! Holds rendered nodes to their contracts: each by itself, several together, and against what they were before.

mod across;
mod check;
mod fixed;

pub use self::across::check_nodes;
use self::check::Scope;
pub use self::fixed::Fixed;
use crate::model::Node;
use crate::problem::Problems;

impl Node {
    /// What the node's contracts have against it. Checks across nodes are left to [`check_nodes`].
    pub fn violations(&self) -> Problems {
        let mut problems = Problems::default();
        let mut json = None;
        for contract in self.lineage.contracts() {
            problems.extend(contract.validate(&self.parameters, json.get_or_insert_with(|| (&self.parameters).into())));
            contract.walk(&self.parameters, &mut |place| {
                problems.extend(place.deprecation());
                problems.extend(
                    place
                        .checks()
                        .filter(|check| !check.is_across_nodes())
                        .flat_map(|check| check.on(&[Scope::at(&place, self)])),
                );
            });
        }
        problems.on_node(&self.name)
    }
}
