//! A targeted node, as far as it can be prepared without its host.

use rayon::prelude::*;

use super::Hosts;
use crate::model::{Model, Node};
use crate::problem::Problems;
use crate::secret::Mask;
use crate::value::{Text, Value};

pub struct Member {
    pub name: Text,
    pub node: Result<Node, Problems>,
    /// Its parameters before their secrets were opened.
    pub(super) closed: Value,
}

/// Turns a rendered node into the one that states see, and tells the mask its secrets.
pub type Unseal<'a> = &'a (dyn Fn(&mut Node, &mut Mask) -> Result<(), Problems> + Sync);

impl Member {
    /// Renders the nodes, checks their addresses, and teaches `mask` their secrets.
    pub fn render_all(model: &Model, hosts: &Hosts, names: &[Text], mask: &mut Mask, unseal: Unseal) -> Vec<Member> {
        super::spare_memory(names.len());
        let render = |name: &Text| {
            let (mut own, mut closed) = (mask.clone(), Value::NULL);
            let node = model.render(name).and_then(|mut node| {
                closed = node.parameters.clone();
                unseal(&mut node, &mut own)?;
                hosts.address(&node)?;
                Ok(node)
            });
            (Member { name: name.clone(), node: node.map_err(|problems| problems.on_node(name)), closed }, own)
        };
        let (members, masks): (Vec<_>, Vec<_>) = names.par_iter().map(render).unzip();
        masks.into_iter().for_each(|own| mask.absorb(own));
        members
    }
}
