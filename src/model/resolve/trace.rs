//! Where a value came from, read off the slots of the merge that made it.

use foldhash::HashSet;

use super::merge::Form;
use super::{EXPORTS, Id, Layer, PARAMETERS, Piece, Resolver};
use crate::model::file::{Rule, Work};
use crate::model::query::Operand;
use crate::model::reference::Part;
use crate::source::Span;
use crate::value::{Text, Value};

/// How many references deep a trace goes.
const MAX_TRACE_DEPTH: usize = 100;

/// The history of one key.
#[derive(Clone, Debug)]
pub struct Trace {
    pub path: String,
    /// None if the key fails to render.
    pub value: Option<Value>,
    /// In merge order. Empty if this key was already traced further up.
    pub layers: Vec<TracedLayer>,
    /// The keys above this one whose references or `~` decide what it holds, without their plain layers.
    pub above: Vec<Trace>,
}

#[derive(Clone, Debug)]
pub struct TracedLayer {
    /// The key, or the value where it has none.
    pub place: Span,
    /// The value with its references unresolved; none if it arrives inside a referenced map or list.
    pub written: Option<Value>,
    pub rule: Rule,
    pub effect: Effect,
    /// Empty for an overridden layer, whose references play no part.
    pub followed: Vec<Followed>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It is the value.
    Final,
    /// It is one of several maps or lists that make up the value.
    Merged,
    Overridden,
    /// It is a contract's default for a key that no class sets.
    Default,
}

#[derive(Clone, Debug)]
pub enum Followed {
    Key(Trace),
    Missing(Text),
    /// A query, with the paths of the exports that it reads.
    Query(Vec<Vec<Text>>),
}

impl<'a> Resolver<'a> {
    /// The history of the deepest key of `keys` that exists, and how many of `keys` lead to it.
    pub fn trace<S: AsRef<str>>(&mut self, in_exports: bool, keys: &[S]) -> (Trace, usize) {
        self.trace_path(if in_exports { EXPORTS } else { PARAMETERS }, keys, &mut HashSet::default(), 0)
    }

    fn trace_path<S: AsRef<str>>(
        &mut self,
        root: Id,
        keys: &[S],
        seen: &mut HashSet<Id>,
        depth: usize,
    ) -> (Trace, usize) {
        let (mut id, mut above, mut found) = (root, Vec::new(), 0);
        while let Some(Ok(Some(child))) = keys.get(found).map(|key| self.child(id, &key.as_ref().into())) {
            if self.layers_of(id).any(is_decisive) && !seen.contains(&id) {
                let mut trace = self.trace_slot(id, seen, depth, true);
                trace.value = None;
                above.push(trace);
            }
            (id, found) = (child, found + 1);
        }
        let keys: Vec<&str> = keys.iter().map(AsRef::as_ref).collect();
        if let Some(default) = self.contract_default(&keys).filter(|_| root == PARAMETERS && found < keys.len()) {
            let (written, rule, effect) = (Some(default.clone()), Rule::Merge, Effect::Default);
            let layer =
                TracedLayer { place: default.span(), written: written.clone(), rule, effect, followed: Vec::new() };
            return (
                Trace { path: keys.join(&self.settings.syntax.delimiter), value: written, layers: vec![layer], above },
                keys.len(),
            );
        }
        (Trace { above, ..self.trace_slot(id, seen, depth, false) }, found)
    }

    fn trace_slot(&mut self, id: Id, seen: &mut HashSet<Id>, depth: usize, only_decisive: bool) -> Trace {
        let mut trace =
            Trace { path: self.path(id), value: self.value(id).ok().cloned(), layers: Vec::new(), above: Vec::new() };
        if depth > MAX_TRACE_DEPTH || !seen.insert(id) {
            return trace;
        }
        let layers: Vec<Layer<'a>> = self.layers_of(id).copied().collect();
        let effects = self.effects(id, &layers);
        for (layer, effect) in layers.iter().zip(effects).filter(|(layer, _)| !only_decisive || is_decisive(layer)) {
            let mut followed = Vec::new();
            let written = match layer.piece {
                Piece::Slot(_) if effect == Effect::Overridden => None,
                Piece::Written { value, .. } if effect == Effect::Overridden => Some(value.clone()),
                Piece::Slot(source) => {
                    followed.push(Followed::Key(self.trace_slot(source, seen, depth + 1, only_decisive)));
                    None
                }
                Piece::Written { value, work, .. } => {
                    if let Some(Work::Text(parts)) = work {
                        self.trace_parts(parts, seen, depth + 1, &mut followed);
                    }
                    Some(value.clone())
                }
            };
            trace.layers.push(TracedLayer { place: self.place(layer), written, rule: layer.rule, effect, followed });
        }
        trace
    }

    /// Which layers count: the last one that does, and the run of its form that it joins.
    fn effects(&mut self, id: Id, layers: &[Layer<'a>]) -> Vec<Effect> {
        let end = layers.iter().position(|layer| layer.rule == Rule::Constant).map_or(layers.len(), |index| index + 1);
        let forms: Vec<Form> = layers
            .iter()
            .map(|layer| self.evaluate(id, layer.piece).map_or(Form::Null, |piece| self.form(piece)))
            .collect();
        let joins = |index: &usize| self.joins(forms[index - 1], forms[*index], layers[*index].rule);
        let start = (1..end).rev().take_while(joins).last().map_or(end - 1, |index| index - 1);
        let counted = if end - start == 1 { Effect::Final } else { Effect::Merged };
        (0..layers.len())
            .map(|index| if (start..end).contains(&index) { counted } else { Effect::Overridden })
            .collect()
    }

    fn trace_parts(&mut self, parts: &[Part], seen: &mut HashSet<Id>, depth: usize, followed: &mut Vec<Followed>) {
        for part in parts {
            match part {
                Part::Text(_) => {}
                Part::Reference(reference) => {
                    self.trace_parts(&reference.path, seen, depth, followed);
                    let Ok(path) = self.text(&reference.path, Span::NONE) else { continue };
                    followed.push(self.trace_reference(&path, seen, depth));
                    if let (Some(Followed::Missing(_)), Some(default)) = (followed.last(), &reference.default) {
                        self.trace_parts(default, seen, depth, followed);
                    }
                }
                Part::Query(query) => {
                    let exports = query.export.iter().chain(query.tests.iter().map(|test| &test.export));
                    followed.push(Followed::Query(exports.cloned().collect()));
                    for test in &query.tests {
                        if let Operand::Own(path) = &test.operand {
                            followed.push(self.trace_reference(path, seen, depth));
                        }
                    }
                }
            }
        }
    }

    fn trace_reference(&mut self, path: &Text, seen: &mut HashSet<Id>, depth: usize) -> Followed {
        let keys: Vec<&str> = self.settings.syntax.keys(path).collect();
        match self.find(path, Span::NONE).is_ok() || self.contract_default(&keys).is_some() {
            true => Followed::Key(self.trace_path(PARAMETERS, &keys, seen, depth).0),
            false => Followed::Missing(path.clone()),
        }
    }

    /// Every reference that the node's values make, as the key that holds it and the path that it names.
    pub fn references(&mut self) -> Vec<(String, Text, Span)> {
        let _ = (self.value(PARAMETERS), self.value(EXPORTS));
        let mut found = Vec::new();
        for id in 0..self.slots.len() {
            for layer in self.layers_of(id).copied().collect::<Vec<_>>() {
                if let Piece::Written { value, work: Some(Work::Text(parts)), .. } = layer.piece {
                    let mut paths = Vec::new();
                    self.paths_in(parts, &mut paths);
                    found.extend(paths.into_iter().map(|path| (self.path(id), path, value.span())));
                }
            }
        }
        found
    }

    fn paths_in(&mut self, parts: &[Part], paths: &mut Vec<Text>) {
        for part in parts {
            match part {
                Part::Text(_) => {}
                Part::Reference(reference) => {
                    self.paths_in(&reference.path, paths);
                    paths.extend(self.text(&reference.path, Span::NONE).ok());
                    self.paths_in(reference.default.as_deref().unwrap_or_default(), paths);
                }
                Part::Query(query) => paths.extend(query.tests.iter().filter_map(|test| match &test.operand {
                    Operand::Own(path) => Some(path.clone()),
                    Operand::Literal(_) => None,
                })),
            }
        }
    }
}

/// Whether a layer does more to the keys below it than add its own.
fn is_decisive(layer: &Layer<'_>) -> bool {
    match layer.piece {
        Piece::Written { value, .. } => layer.rule != Rule::Merge || !value.is_container(),
        Piece::Slot(_) => true,
    }
}
