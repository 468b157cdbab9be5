//! The folders of a model that no setting moves.

pub const STATES: &str = "states";
/// Holds one checkout for each formula.
pub const FORMULAS: &str = "formulas";
/// Holds one file for each authority.
pub const AUTHORITIES: &str = "pki";
/// What kmodel learns about the hosts. Git ignores it.
pub const LOCAL: &str = ".kmodel";
