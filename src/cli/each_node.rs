//! Works on many nodes at once, where one broken node must not hide the next.

use rayon::prelude::*;

use crate::problem::Problems;
use crate::value::Text;

/// What `work` gives for each node, or the errors of them all.
pub fn each_node<'n, T: Send>(
    names: impl IntoIterator<Item = &'n Text>,
    work: impl Fn(&Text) -> Result<T, Problems> + Sync + Send,
) -> Result<Vec<T>, Problems> {
    let results: Vec<_> = Vec::from_iter(names).into_par_iter().map(work).collect();
    let mut problems = Problems::default();
    let done = results.into_iter().filter_map(|result| result.map_err(|errors| problems.extend(errors)).ok()).collect();
    problems.or_ok(done)
}
