//! A node's classes or states as a graph, in text, DOT or Mermaid.

use std::fmt::Write;

use super::outline::{Outline, printable};
use crate::model::Lineage;
use crate::secret::Mask;
use crate::state::Program;

pub struct Graph {
    labels: Vec<String>,
    /// For each vertex, the vertices that it includes or waits for, and the name of that relation.
    edges: Vec<Vec<(usize, &'static str)>>,
    /// Whether the text form is one tree from the first vertex, and not a list.
    is_rooted: bool,
}

impl Graph {
    pub fn of_classes(lineage: &Lineage) -> Graph {
        let members: Vec<(usize, _)> =
            lineage.members.iter().enumerate().filter(|(_, it)| !it.class.path.is_empty()).collect();
        let includes = |(position, member): &(usize, &crate::model::Member)| {
            let target = |include: &crate::model::Include| {
                let first_here = members.iter().position(|(_, it)| it.included_by == Some((*position, include.span)));
                first_here.or_else(|| members.iter().rposition(|(_, it)| it.class.name == include.name))
            };
            let mut edges: Vec<_> =
                member.class.includes.iter().filter_map(target).map(|vertex| (vertex, "")).collect();
            let is_mapped = |vertex: &usize| {
                members[*vertex].1.included_by.is_some_and(|(parent, _)| parent == *position)
                    && !edges.contains(&(*vertex, ""))
            };
            let mapped: Vec<_> = (0..members.len()).filter(is_mapped).map(|vertex| (vertex, "mapped")).collect();
            edges.splice(..0, mapped);
            edges
        };
        let labels = members.iter().map(|(_, member)| member.class.name.to_string()).collect();
        Graph { labels, edges: members.iter().map(includes).collect(), is_rooted: true }
    }

    pub fn of_states(program: &Program, mask: &Mask) -> Graph {
        let edges =
            program.units.iter().map(|unit| unit.requisites.iter().map(|(kind, on)| (*on, kind.keyword())).collect());
        let labels = program.units.iter().map(|unit| mask.text(&super::offline::label(unit)).into_owned());
        Graph { labels: labels.collect(), edges: edges.collect(), is_rooted: false }
    }

    pub fn text(&self) -> String {
        if self.is_rooted {
            return self.tree(0, &mut vec![false; self.labels.len()]).draw();
        }
        let state = |(vertex, label): (usize, &String)| {
            let edges = self.edges[vertex]
                .iter()
                .map(|(on, kind)| Outline::new(format!("{kind} {}. {}", on + 1, self.labels[*on])));
            Outline { children: edges.collect(), ..Outline::new(format!("{}. {label}", vertex + 1)) }.draw()
        };
        self.labels.iter().enumerate().map(state).collect()
    }

    fn tree(&self, vertex: usize, drawn: &mut [bool]) -> Outline {
        if std::mem::replace(&mut drawn[vertex], true) {
            return Outline::new(format!("{} (see above)", self.labels[vertex]));
        }
        let children = self.edges[vertex].iter().map(|(child, _)| self.tree(*child, drawn)).collect();
        Outline { children, ..Outline::new(&self.labels[vertex]) }
    }

    fn each_edge(&self) -> impl Iterator<Item = (usize, usize, &str)> {
        self.edges.iter().enumerate().flat_map(|(from, edges)| edges.iter().map(move |(to, kind)| (from, *to, *kind)))
    }

    pub fn dot(&self) -> String {
        let mut out = String::from("digraph {\n  rankdir=LR\n  node [shape=box]\n");
        for (vertex, label) in self.labels.iter().enumerate() {
            let label = printable(label).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            _ = writeln!(out, "  n{vertex} [label=\"{label}\"]");
        }
        self.each_edge().for_each(|(from, to, kind)| _ = writeln!(out, "  n{from} -> n{to} [label=\"{kind}\"]"));
        out + "}\n"
    }

    pub fn mermaid(&self) -> String {
        let mut out = String::from("flowchart LR\n");
        for (vertex, label) in self.labels.iter().enumerate() {
            let entity = |c: char| {
                if c.is_alphanumeric() || " ._-/()".contains(c) { c.to_string() } else { format!("#{};", c as u32) }
            };
            _ = writeln!(out, "  n{vertex}[\"{}\"]", printable(label).chars().map(entity).collect::<String>());
        }
        for (from, to, kind) in self.each_edge() {
            _ = writeln!(
                out,
                "  n{from} -->{} n{to}",
                if kind.is_empty() { String::new() } else { format!("|{kind}|") }
            );
        }
        out
    }
}
