//! Target expressions: which nodes a command is for.

mod data;
mod parse;
mod select;

use std::net::IpAddr;

use ipnet::IpNet;
use regex::Regex;

use self::data::DataTest;
pub use self::select::Selection;
use crate::glob::NameGlob;
use crate::model::{Lineage, Node};
use crate::problem::Problem;
use crate::value::{Text, Value};

#[derive(Clone, Debug)]
pub struct Target {
    text: String,
    expression: Expression,
}

#[derive(Clone, Debug)]
enum Expression {
    Any(Vec<Expression>),
    All(Vec<Expression>),
    Not(Box<Expression>),
    Name(NameGlob),
    Pattern(Regex),
    Class(NameGlob),
    Application(NameGlob),
    Pillar(DataTest),
    Grain(DataTest),
    Subnet(IpNet),
    /// The nodes that a range of git revisions changes.
    Changed(String),
}

/// What is known about a node.
#[derive(Clone, Copy, Default)]
pub struct Candidate<'a> {
    pub name: &'a str,
    pub lineage: Option<&'a Lineage>,
    pub pillar: Option<&'a Value>,
    pub grains: Option<&'a Value>,
}

impl Candidate<'_> {
    /// A rendered node, without its grains.
    pub fn of(node: &Node) -> Candidate<'_> {
        Candidate { name: &node.name, lineage: Some(&node.lineage), pillar: Some(&node.parameters), grains: None }
    }
}

impl Target {
    /// Reads Salt's compound syntax. `node_groups` is the setting of that name.
    pub fn parse(text: &str, node_groups: &Value) -> Result<Target, Problem> {
        let expression = parse::parse(text, node_groups).map_err(|mut problem| {
            problem.message = format!("bad target `{text}`: {}", problem.message);
            problem
        })?;
        Ok(Target { text: text.to_owned(), expression })
    }

    /// Whether a node matches; none if that depends on something that `node` lacks.
    pub fn matches(&self, node: &Candidate<'_>) -> Option<bool> {
        self.expression.matches(node)
    }

    /// Replaces each `D@RANGE` by the nodes that `changed` gives for the range.
    pub fn resolve_changes<E>(&mut self, changed: &mut dyn FnMut(&str) -> Result<Vec<Text>, E>) -> Result<(), E> {
        self.expression.resolve_changes(changed)
    }
}

impl Expression {
    fn matches(&self, node: &Candidate<'_>) -> Option<bool> {
        // One decisive answer settles a group, whatever else is unknown.
        let group = |parts: &[Expression], decisive: bool| {
            let mut answer = Some(!decisive);
            for part in parts {
                match part.matches(node) {
                    Some(own) if own == decisive => return Some(decisive),
                    own => answer = own.and(answer),
                }
            }
            answer
        };
        match self {
            Expression::Any(parts) => group(parts, true),
            Expression::All(parts) => group(parts, false),
            Expression::Not(inner) => inner.matches(node).map(|answer| !answer),
            Expression::Name(glob) => Some(glob.matches(node.name)),
            Expression::Pattern(pattern) => Some(pattern.is_match(node.name)),
            Expression::Class(glob) => Some(node.lineage?.has_class(|name| glob.matches(name))),
            Expression::Application(glob) => Some(node.lineage?.applications.iter().any(|name| glob.matches(name))),
            Expression::Pillar(test) => Some(test.matches(node.pillar?)),
            Expression::Grain(test) => Some(test.matches(node.grains?)),
            Expression::Subnet(subnet) => {
                let grains = node.grains?;
                let addresses =
                    ["ipv4", "ipv6"].into_iter().filter_map(|key| grains.get(key)).flat_map(Value::one_or_many);
                Some(addresses.filter_map(|it| it.as_str()?.parse::<IpAddr>().ok()).any(|it| subnet.contains(&it)))
            }
            Expression::Changed(_) => None,
        }
    }

    fn resolve_changes<E>(&mut self, changed: &mut dyn FnMut(&str) -> Result<Vec<Text>, E>) -> Result<(), E> {
        match self {
            Expression::Any(parts) | Expression::All(parts) => {
                parts.iter_mut().try_for_each(|part| part.resolve_changes(changed))?
            }
            Expression::Not(inner) => inner.resolve_changes(changed)?,
            Expression::Changed(range) => {
                let names = changed(range)?.into_iter().map(|name| NameGlob::Exact(name.into()));
                *self = Expression::Any(names.map(Expression::Name).collect());
            }
            _ => {}
        }
        Ok(())
    }

    /// The tests that the expression is made of.
    fn leaves(&self) -> Vec<&Expression> {
        match self {
            Expression::Any(parts) | Expression::All(parts) => parts.iter().flat_map(Expression::leaves).collect(),
            Expression::Not(inner) => inner.leaves(),
            leaf => vec![leaf],
        }
    }
}
