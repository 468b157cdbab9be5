//! The `schema:` of a class: JSON Schema for the parameters of every node that includes it, and a few keywords more.
//!
//! The model reads these, so nothing here knows of nodes. `enforce` holds nodes to them.

mod address;
mod blank;
mod check;
mod defaults;
mod rule;
mod validate;
mod walk;

use std::sync::OnceLock;

pub use self::address::AddressRange;
pub use self::blank::is_blank;
pub use self::check::Check;
pub use self::rule::Rule;
pub use self::walk::{Place, joined};
use crate::problem::Problem;
use crate::value::Value;

/// The lint rule of violations.
pub const RULE: &str = "contract";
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

    pub fn root(&self) -> &Rule {
        &self.root
    }

    pub fn blank_is_unset(&self) -> bool {
        self.root.keyword(BLANK_IS_UNSET).is_some()
    }

    /// Calls `visit` with each value that is declared secret.
    pub fn each_secret(&self, parameters: &Value, visit: &mut dyn FnMut(&Value)) {
        self.root.each_secret(parameters, visit);
    }
}
