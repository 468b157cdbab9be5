//! Compiles a node's state files into chunks.
//!
//! The steps are Salt's: render and include, `extend`, `exclude`, `use`, and then one chunk for each name.

mod amend;
mod declaration;
mod gather;
mod lower;
mod top;

pub use self::amend::is_requisite;
use super::chunk::Chunk;
use crate::model::{Model, Node};
use crate::problem::Problems;
use crate::source::Span;
use crate::template::Renderer;

/// The chunks of the `named` state files, which may be patterns, or with none of the node's highstate:
/// what `top.sls` gives it, and then its applications.
///
/// They are sorted by their order numbers. Requisites are left for the graph.
pub fn compile(renderer: &Renderer, model: &Model, node: &Node, named: &[String]) -> Result<Vec<Chunk>, Problems> {
    let mut wanted: Vec<(String, Span)> = named.iter().map(|name| (name.clone(), Span::NONE)).collect();
    if named.is_empty() {
        wanted = top::assigned(renderer, model, node)?;
        wanted.extend(node.lineage.applications.iter().map(|name| (name.to_string(), Span::NONE)));
    }
    let mut high = gather::gather(renderer, &wanted)?;
    let mut problems = Problems::default();
    amend::extend(&mut high, &mut problems);
    amend::exclude(&mut high);
    amend::share_arguments(&mut high, &mut problems);
    let chunks = lower::chunks(&high, &mut problems);
    problems.or_ok(chunks)
}
