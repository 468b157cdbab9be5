//! The other nodes, as `mine.get` sees them.

use super::{HostAccess, Subject};
use crate::memo::Memo;
use crate::model::{Model, Node};
use crate::target::{Candidate, Target};
use crate::value::Value;
use std::ops::Deref;
use std::sync::Arc;

/// Another node, for `mine.get`.
pub struct Peer {
    /// Its grains are null if no facts are known.
    pub subject: Subject,
    pub host: Option<Arc<dyn HostAccess>>,
}

/// The other nodes of the model.
pub trait Mine: Send + Sync {
    /// The nodes that a target expression matches, sorted by name.
    fn peers(&self, target: &str) -> Result<Vec<Peer>, String>;

    /// The names and pillars of the nodes that a target may match. No host is asked.
    fn pillars(&self, _target: &str) -> Result<Vec<(String, Value)>, String> {
        Ok(Vec::new())
    }
}

/// A mine with no nodes in it.
pub struct EmptyMine;

impl Mine for EmptyMine {
    fn peers(&self, _: &str) -> Result<Vec<Peer>, String> {
        Ok(Vec::new())
    }
}

/// A target of one of Salt's kinds (`tgt_type`, or `match` in a top file) as a compound expression.
pub fn compound_target(target: &str, kind: &str) -> Result<String, String> {
    let prefix = match kind {
        "glob" | "compound" => "",
        "list" => "L@",
        "pcre" => "E@",
        "grain" => "G@",
        "grain_pcre" => "P@",
        "pillar" | "pillar_exact" => "I@",
        "pillar_pcre" => "J@",
        "ipcidr" => "S@",
        "nodegroup" => "N@",
        _ => return Err(format!("the kind of target `{kind}` is not supported")),
    };
    Ok(format!("{prefix}{target}"))
}

type Lookup<T> = Box<dyn Fn(&Node) -> Option<T> + Send + Sync>;

/// The nodes of a model, each rendered and asked for its facts at most once, and only when a template wants it.
pub struct ModelMine<M> {
    model: M,
    grains_of: Lookup<Value>,
    host_of: Lookup<Arc<dyn HostAccess>>,
    nodes: Memo<String, Result<Arc<Node>, String>>,
    grains: Memo<String, Option<Value>>,
}

impl<M: Deref<Target = Model>> ModelMine<M> {
    pub fn new(model: M, grains_of: impl Fn(&Node) -> Option<Value> + Send + Sync + 'static) -> Self {
        ModelMine {
            model,
            grains_of: Box::new(grains_of),
            host_of: Box::new(|_| None),
            nodes: Memo::default(),
            grains: Memo::default(),
        }
    }

    /// Lets mine functions such as `cmd.run` reach the nodes' hosts.
    pub fn with_hosts(self, host_of: impl Fn(&Node) -> Option<Arc<dyn HostAccess>> + Send + Sync + 'static) -> Self {
        ModelMine { host_of: Box::new(host_of), ..self }
    }

    /// The nodes that `target` does not rule out by their names and pillars.
    fn candidates(&self, target: &str) -> Result<(Target, Vec<Arc<Node>>), String> {
        let target =
            Target::parse(target, self.model.settings.own("node_groups")).map_err(|problem| problem.message.clone())?;
        let nodes = self.model.node_names().filter_map(|name| self.candidate(&target, name).transpose());
        nodes.collect::<Result<_, _>>().map(|nodes| (target, nodes))
    }

    fn candidate(&self, target: &Target, name: &str) -> Result<Option<Arc<Node>>, String> {
        let candidate = Candidate { name, ..Candidate::default() };
        if target.matches(&candidate) == Some(false) {
            return Ok(None);
        }
        let render =
            || self.model.render(name).map(Arc::new).map_err(|problems| format!("{name} does not render: {problems}"));
        let node = self.nodes.get(name, render)?;
        Ok((target.matches(&Candidate::of(&node)) != Some(false)).then_some(node))
    }

    fn peer(&self, target: &Target, node: &Node) -> Option<Peer> {
        let grains = self.grains.get(node.name.as_str(), || (self.grains_of)(node));
        let is_ruled_out = target.matches(&Candidate { grains: grains.as_ref(), ..Candidate::of(node) }) == Some(false);
        (!is_ruled_out)
            .then(|| Peer { subject: Subject::of(node, grains.unwrap_or_default()), host: (self.host_of)(node) })
    }
}

impl<M: Deref<Target = Model> + Send + Sync> Mine for ModelMine<M> {
    fn peers(&self, target: &str) -> Result<Vec<Peer>, String> {
        let (target, nodes) = self.candidates(target)?;
        Ok(nodes.iter().filter_map(|node| self.peer(&target, node)).collect())
    }

    fn pillars(&self, target: &str) -> Result<Vec<(String, Value)>, String> {
        Ok(self.candidates(target)?.1.iter().map(|node| (node.name.to_string(), node.parameters.clone())).collect())
    }
}
