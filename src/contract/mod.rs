//! The `schema:` of a class: JSON Schema for the parameters of every node that includes it, and a few keywords more.

mod across;
mod address;
mod blank;
mod check;
mod defaults;
pub mod fixed;
pub mod reference;
mod rule;
mod validate;
mod walk;

use std::sync::OnceLock;

pub use self::across::check_nodes;
pub use self::address::AddressRange;
pub use self::blank::is_blank;
use self::rule::Rule;
use crate::model::Node;
use crate::problem::{Problem, Problems};
use crate::value::Value;

const RULE: &str = "contract";
const BLANK_IS_UNSET: &str = "blankIsUnset";
const UNKNOWN_KEYS_WARN: &str = "unknownKeysWarn";

#[derive(Debug)]
pub struct Contract {
    root: Rule,
    /// Built when it is first needed, as rendering alone does not.
    validator: OnceLock<Result<jsonschema::Validator, Problem>>,
}

impl Contract {
    pub fn read(schema: &Value) -> Result<Contract, Problem> {
        Ok(Contract { root: Rule::read(schema)?, validator: OnceLock::new() })
    }

    /// Calls `visit` with each value that is declared secret.
    pub fn each_secret(&self, parameters: &Value, visit: &mut dyn FnMut(&Value)) {
        self.walk(parameters, &mut |place| place.value.into_iter().filter(|_| place.rule.secret).for_each(&mut *visit));
    }
}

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
                        .flat_map(|check| check.on(&[place.scope(self)])),
                );
            });
        }
        problems.on_node(&self.name)
    }
}
