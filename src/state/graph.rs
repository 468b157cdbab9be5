//! Puts states in the order in which Salt runs them.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet, VecDeque};

use petgraph::Direction::{Incoming, Outgoing};
use petgraph::graph::{DiGraph, EdgeReference, NodeIndex};
use petgraph::visit::{Dfs, EdgeRef, Reversed, Walker};

use super::Requisite;
use super::chunk::Chunk;
use super::requisite::Link;
use crate::problem::{Problem, Problems};

/// Nodes hold the position of a chunk. Past the chunks' own nodes come those that stand for the
/// moment at which a `prereq` asks whether a chunk would change.
type Graph = DiGraph<usize, (Requisite, Link)>;

fn build(count: usize, links: &[Link]) -> Graph {
    let mut graph = Graph::new();
    (0..count).for_each(|position| _ = graph.add_node(position));
    let mut trials = HashMap::new();
    for link in links.iter().filter(|link| link.kind == Requisite::Prereq) {
        trials.entry(link.on).or_insert_with(|| graph.add_node(link.on));
    }
    for &link in links.iter().filter(|link| link.kind != Requisite::Listen) {
        let (state, mut on) = (NodeIndex::new(link.state), NodeIndex::new(link.on));
        if link.kind == Requisite::Prereq {
            graph.add_edge(state, on, (Requisite::Require, link));
            on = trials[&link.on];
        }
        for waiting in trials.get(&link.state).into_iter().chain([&state]) {
            graph.add_edge(on, *waiting, (link.kind, link));
        }
    }
    graph
}

/// Salt runs a state as early as the first of those that wait directly for it. It goes through
/// them in order, and passes over a requisite of less weight than one it has seen.
fn urgency(graph: &Graph, chunks: &[Chunk], node: NodeIndex) -> f64 {
    let mut waiting: Vec<_> =
        graph.edges_directed(node, Outgoing).map(|edge| (graph[edge.target()], edge.weight().0)).collect();
    waiting.sort_unstable();
    let (mut order, mut weight) = (chunks[graph[node]].order, Requisite::Onfail);
    for (position, kind) in waiting {
        if kind >= weight {
            (order, weight) = (order.min(chunks[position].order.floor()), kind);
        }
    }
    order
}

/// Each node's urgency, where all that a package waits for is as urgent as the package. Before 3008
/// Salt went that way with every state, and formulas count on the package being there by then.
fn urgencies(graph: &Graph, chunks: &[Chunk]) -> Vec<f64> {
    let mut urgencies: Vec<_> = graph.node_indices().map(|node| urgency(graph, chunks, node)).collect();
    for package in graph.node_indices().filter(|node| chunks[graph[*node]].module == "pkg") {
        let (due, needs) = (urgencies[package.index()], Reversed(graph));
        for need in Dfs::new(needs, package).iter(needs) {
            urgencies[need.index()] = urgencies[need.index()].min(due);
        }
    }
    urgencies
}

/// The chunks' positions in running order. They must come sorted by their `order`.
pub(super) fn order(chunks: &[Chunk], links: &[Link], problems: &mut Problems) -> Vec<usize> {
    let graph = build(chunks.len(), links);
    let urgencies = urgencies(&graph, chunks);
    // Orders are not negative, and the bits of such numbers sort as they do.
    let key = |node: NodeIndex| Reverse((urgencies[node.index()].max(0.0).to_bits(), graph[node], node));
    let mut unmet: Vec<_> = graph.node_indices().map(|node| graph.edges_directed(node, Incoming).count()).collect();
    let mut ready: BinaryHeap<_> = graph.node_indices().filter(|node| unmet[node.index()] == 0).map(key).collect();
    let mut order = Vec::new();
    while let Some(Reverse((.., node))) = ready.pop() {
        order.extend(Some(node.index()).filter(|index| *index < chunks.len()));
        for next in graph.neighbors_directed(node, Outgoing) {
            unmet[next.index()] -= 1;
            if unmet[next.index()] == 0 {
                ready.push(key(next));
            }
        }
    }
    if order.len() < chunks.len() {
        let knots = petgraph::algo::kosaraju_scc(&graph);
        problems
            .extend(knots.iter().filter_map(|knot| shortest_cycle(&graph, knot)).map(|cycle| describe(chunks, &cycle)));
    }
    order
}

/// The links of a cycle through the first node of a strongly connected component.
fn shortest_cycle(graph: &Graph, knot: &[NodeIndex]) -> Option<Vec<Link>> {
    let start = *knot.iter().min()?;
    let members: HashSet<_> = knot.iter().collect();
    let mut reached_by: HashMap<NodeIndex, EdgeReference<_>> = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while !reached_by.contains_key(&start) {
        for edge in graph.edges_directed(queue.pop_front()?, Outgoing).filter(|edge| members.contains(&edge.target())) {
            reached_by.entry(edge.target()).or_insert_with(|| {
                queue.push_back(edge.target());
                edge
            });
        }
    }
    let edges = std::iter::successors(reached_by.get(&start), |edge| {
        reached_by.get(&edge.source()).filter(|_| edge.source() != start)
    });
    Some(edges.map(|edge| edge.weight().1).collect())
}

fn describe(chunks: &[Chunk], cycle: &[Link]) -> Problem {
    let title = |position: usize| format!("{}: {}", chunks[position].module, chunks[position].id);
    let names: Vec<_> = cycle.iter().chain(cycle.first()).map(|link| title(link.state)).collect();
    cycle.iter().fold(Problem::new(format!("requisites form a cycle: {}", names.join(" -> "))), |problem, link| {
        problem.at(link.span, format!("`{}` has `{}` on `{}`", title(link.state), link.kind.keyword(), title(link.on)))
    })
}
