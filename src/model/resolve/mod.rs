//! Merges a node's files and resolves their references, lazily and in one pass.
//!
//! Each key is a slot that holds the layers written for it. Settling a slot folds its layers far
//! enough to know whether it is a scalar, a list or a map; its children then become slots. So a
//! reference touches only the path that it names, and a subtree that one file wrote without
//! references is shared as it stands.

mod evaluate;
mod faults;
mod merge;
mod shortcut;
mod trace;

use typed_arena::Arena;

pub use self::trace::{Effect, Followed, Trace, TracedLayer};
use super::Settings;
use super::file::{ModelFile, Rule, Section, Work};
use super::query::Query;
use crate::contract::Contract;
use crate::problem::Problem;
use crate::source::Span;
use crate::value::{Key, MAX_DEPTH, Map, Text, Value, list_index};

/// How much references may add to one node, in the units of [`Value::fits`].
const GROWTH_BUDGET: usize = 1_000_000;
/// How many keys may wait for each other.
const MAX_CHAIN: usize = 1000;

type Id = usize;
const NO_LAYER: usize = usize::MAX;
pub(super) const PARAMETERS: Id = 0;
pub(super) const EXPORTS: Id = 1;

/// Answers the query at a span, given the value of each test's operand.
pub(super) type Answer<'a> = &'a dyn Fn(&Query, Span, &[&Value]) -> Result<Value, Vec<Problem>>;

/// A failure whose problem is already recorded.
#[derive(Clone, Copy)]
pub(super) struct Failed;

/// Why a text has no value.
pub(super) enum Stop {
    /// Not yet recorded, as a later layer may excuse it.
    Missing(Vec<Missing>),
    Failed,
}

pub(super) struct Missing {
    path: Text,
    span: Span,
    /// The last slot on the path that exists, and the key that it lacks.
    reached: Id,
    key: Text,
}

impl From<Failed> for Stop {
    fn from(_: Failed) -> Stop {
        Stop::Failed
    }
}

#[derive(Clone, Copy)]
enum Piece<'a> {
    Written {
        value: &'a Value,
        work: Option<&'a Work>,
        /// reclass leaves keys as they are inside list items and under a prefixed key.
        literal_keys: bool,
    },
    /// Whatever another slot holds.
    Slot(Id),
}

impl<'a> Piece<'a> {
    fn plain(value: &'a Value) -> Piece<'a> {
        Piece::Written { value, work: None, literal_keys: true }
    }
}

#[derive(Clone, Copy)]
struct Layer<'a> {
    piece: Piece<'a>,
    rule: Rule,
    key: Option<&'a Key>,
    next: usize,
}

#[derive(Clone, Copy)]
enum Shape<'a> {
    Unsettled,
    Settling,
    Failed,
    Alias(Id),
    Plain(&'a Value),
    /// The children are the slots from `first` on.
    List {
        first: Id,
        length: usize,
        span: Span,
    },
    Map {
        first: Id,
        keys: Keys<'a>,
        span: Span,
    },
}

#[derive(Clone, Copy)]
enum Keys<'a> {
    Of(&'a Map),
    /// A merged map in `tables`, whose values are filled in last.
    Table(usize),
}

#[derive(Clone, Copy)]
enum Outcome<'a> {
    Unknown,
    Filling,
    Failed,
    Done(&'a Value),
}

struct Slot<'a> {
    first_layer: usize,
    last_layer: usize,
    parent: Id,
    depth: usize,
    shape: Shape<'a>,
    outcome: Outcome<'a>,
    tried_shortcut: bool,
}

impl<'a> Slot<'a> {
    #[inline]
    fn finished(&self) -> Option<&'a Value> {
        match (&self.shape, &self.outcome) {
            (Shape::Plain(value), _) | (_, Outcome::Done(value)) => Some(value),
            _ => None,
        }
    }
}

pub struct Resolver<'a> {
    arena: &'a Arena<Value>,
    settings: &'a Settings,
    answer: Option<Answer<'a>>,
    contracts: Vec<&'a Contract>,
    slots: Vec<Slot<'a>>,
    layers: Vec<Layer<'a>>,
    tables: Vec<Map>,
    /// The pieces that survive each fold in progress, innermost last.
    kept: Vec<Piece<'a>>,
    /// The slots in progress, outermost first.
    waiting: Vec<Id>,
    budget: usize,
    /// Set once a limit is passed, so that nothing further is tried.
    halted: bool,
    /// Set if only values are wanted, and not where they came from.
    pub(super) takes_shortcuts: bool,
    pub(super) problems: Vec<Problem>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(
        arena: &'a Arena<Value>,
        settings: &'a Settings,
        files: impl Iterator<Item = &'a ModelFile>,
        answer: Option<Answer<'a>>,
    ) -> Resolver<'a> {
        const TYPICAL_SLOTS: usize = 4096;
        let mut resolver = Resolver {
            arena,
            settings,
            answer,
            contracts: Vec::new(),
            slots: Vec::with_capacity(TYPICAL_SLOTS),
            layers: Vec::with_capacity(TYPICAL_SLOTS),
            tables: Vec::new(),
            kept: Vec::new(),
            waiting: Vec::new(),
            budget: GROWTH_BUDGET,
            halted: false,
            takes_shortcuts: false,
            problems: Vec::new(),
        };
        let empty = Piece::plain(arena.alloc(Map::default().into()));
        for root in [PARAMETERS, EXPORTS] {
            resolver.add_slot(root, 0);
            resolver.add_layer(root, empty, Rule::Merge, None);
        }
        for file in files {
            resolver.contracts.extend(&file.contract);
            for (root, Section { value, work }) in [(PARAMETERS, &file.parameters), (EXPORTS, &file.exports)] {
                if !value.is_null() {
                    let piece = Piece::Written { value, work: work.as_ref(), literal_keys: false };
                    resolver.add_layer(root, piece, Rule::Merge, None);
                }
            }
        }
        resolver
    }

    #[inline]
    fn add_slot(&mut self, parent: Id, depth: usize) -> Id {
        let (shape, outcome) = (Shape::Unsettled, Outcome::Unknown);
        self.slots.push(Slot {
            first_layer: NO_LAYER,
            last_layer: NO_LAYER,
            parent,
            depth,
            shape,
            outcome,
            tried_shortcut: false,
        });
        self.slots.len() - 1
    }

    #[inline]
    fn add_layer(&mut self, id: Id, piece: Piece<'a>, rule: Rule, key: Option<&'a Key>) {
        let layer = self.layers.len();
        self.layers.push(Layer { piece, rule, key, next: NO_LAYER });
        let slot = &mut self.slots[id];
        let previous = std::mem::replace(&mut slot.last_layer, layer);
        slot.shape = match (previous, piece) {
            (NO_LAYER, Piece::Written { value, work: None, .. }) => Shape::Plain(value),
            _ => Shape::Unsettled,
        };
        match previous {
            NO_LAYER => slot.first_layer = layer,
            _ => self.layers[previous].next = layer,
        }
    }

    fn layers_of(&self, id: Id) -> impl Iterator<Item = &Layer<'a>> {
        std::iter::successors(self.layers.get(self.slots[id].first_layer), |layer| self.layers.get(layer.next))
    }

    fn keys(&self, keys: Keys<'a>) -> &Map {
        match keys {
            Keys::Of(map) => map,
            Keys::Table(index) => &self.tables[index],
        }
    }

    /// Runs `step` with `id` marked as in progress.
    #[inline]
    fn waiting_for<T>(&mut self, id: Id, step: impl FnOnce(&mut Self) -> Result<T, Failed>) -> Result<T, Failed> {
        if self.halted || self.waiting.len() >= MAX_CHAIN {
            return Err(self.halt(id, &format!("references chain past the limit of {MAX_CHAIN} keys")));
        }
        self.waiting.push(id);
        // A long chain needs more stack than a worker thread has.
        let is_deep = self.waiting.len().is_multiple_of(32);
        let result = if is_deep { stacker::maybe_grow(512 << 10, 8 << 20, || step(self)) } else { step(self) };
        self.waiting.pop();
        result
    }

    /// Decides the shape of a slot, and gives the slot that holds it: another one if it is an alias.
    #[inline]
    fn settle(&mut self, id: Id) -> Result<Id, Failed> {
        match self.slots[id].shape {
            Shape::Alias(target) => Ok(target),
            Shape::Unsettled | Shape::Settling | Shape::Failed => self.settle_first(id),
            _ => Ok(id),
        }
    }

    fn settle_first(&mut self, id: Id) -> Result<Id, Failed> {
        match self.slots[id].shape {
            Shape::Settling => return Err(self.report_loop(id)),
            Shape::Failed => return Err(Failed),
            _ => self.slots[id].shape = Shape::Settling,
        }
        let shape = self.waiting_for(id, |this| this.fold(id));
        self.slots[id].shape = shape.unwrap_or(Shape::Failed);
        Ok(if let Shape::Alias(target) = shape? { target } else { id })
    }

    /// Gives a settled slot's children slots of their own, if a shared subtree stood in for them.
    #[inline]
    fn open(&mut self, id: Id) -> Result<Shape<'a>, Failed> {
        if let Shape::Plain(value) = self.slots[id].shape
            && value.is_container()
        {
            self.slots[id].outcome = Outcome::Done(value);
            self.slots[id].shape = self.expand(id, &[Piece::plain(value)])?;
        }
        Ok(self.slots[id].shape)
    }

    #[inline]
    fn child(&mut self, id: Id, key: &Key) -> Result<Option<Id>, Failed> {
        let id = self.settle(id)?;
        Ok(match self.open(id)? {
            Shape::Map { first, keys, .. } => {
                let map = self.keys(keys);
                // Inside list items, a key such as `80` is not text.
                map.get_index_of(key).or_else(|| map.get_index_of(key.as_str())).map(|index| first + index)
            }
            Shape::List { first, length, .. } => list_index(key, length).map(|index| first + index),
            _ => None,
        })
    }

    /// The finished value of a slot. Every fault below it is recorded, not just the first.
    #[inline]
    pub(super) fn value(&mut self, id: Id) -> Result<&'a Value, Failed> {
        self.slots[id].finished().map_or_else(|| self.finish(id), Ok)
    }

    fn finish(&mut self, id: Id) -> Result<&'a Value, Failed> {
        let holder = match self.slots[id].outcome {
            Outcome::Done(value) => return Ok(value),
            Outcome::Failed => return Err(Failed),
            Outcome::Filling => return Err(self.report_loop(id)),
            Outcome::Unknown => match self.shortcut(id) {
                Some(value) => {
                    self.slots[id].outcome = Outcome::Done(value);
                    return Ok(value);
                }
                // Trying may have led back here.
                None if matches!(self.slots[id].outcome, Outcome::Failed) => return Err(Failed),
                None => self.settle(id)?,
            },
        };
        if let Shape::Plain(value) = self.slots[id].shape {
            return Ok(value);
        }
        self.slots[id].outcome = Outcome::Filling;
        let result = self.waiting_for(id, |this| if holder == id { this.fill(id) } else { this.copy(id, holder) });
        self.slots[id].outcome = result.map_or(Outcome::Failed, Outcome::Done);
        result
    }

    fn copy(&mut self, id: Id, from: Id) -> Result<&'a Value, Failed> {
        let value = self.value(from)?;
        if value.fits(&mut self.budget, MAX_DEPTH.saturating_sub(self.slots[id].depth)) {
            Ok(value)
        } else {
            Err(self.halt_growth(id))
        }
    }

    fn fill(&mut self, id: Id) -> Result<&'a Value, Failed> {
        let (first, length) = self.children(id);
        if (first..first + length).filter(|&child| self.value(child).is_err()).count() > 0 {
            return Err(Failed);
        }
        let values =
            self.slots[first..first + length].iter().map(|slot| slot.finished().expect("every child has a value"));
        let value = match self.slots[id].shape {
            Shape::Map { keys: Keys::Of(written), span, .. } => {
                let mut map = written.clone();
                for ((place, was), value) in map.values_mut().zip(written.values()).zip(values) {
                    if !std::ptr::eq(was, value) {
                        *place = value.clone();
                    }
                }
                Value::from(map).at(span)
            }
            Shape::Map { keys: Keys::Table(index), span, .. } => {
                let mut map = std::mem::take(&mut self.tables[index]);
                map.values_mut().zip(values).for_each(|(place, value)| *place = value.clone());
                Value::from(map).at(span)
            }
            Shape::List { span, .. } => Value::list(values.cloned()).at(span),
            _ => unreachable!("only maps and lists are filled"),
        };
        let value = &*self.arena.alloc(value);
        if let (Shape::Map { keys, .. }, Some(map)) = (&mut self.slots[id].shape, value.as_map()) {
            *keys = Keys::Of(map);
        }
        Ok(value)
    }

    /// The first child slot and the number of children.
    fn children(&self, id: Id) -> (Id, usize) {
        match self.slots[id].shape {
            Shape::Map { first, keys, .. } => (first, self.keys(keys).len()),
            Shape::List { first, length, .. } => (first, length),
            _ => (0, 0),
        }
    }

    /// The parameters, without those that fail.
    pub fn what_renders(&mut self) -> Value {
        self.partial(PARAMETERS, &mut Vec::new(), &mut Vec::new()).unwrap_or_default()
    }

    /// The value of a slot without the parts that fail, whose paths go to `failed`.
    pub(super) fn partial(&mut self, id: Id, path: &mut Vec<Text>, failed: &mut Vec<Vec<Text>>) -> Option<Value> {
        if let Ok(value) = self.value(id) {
            return Some(value.clone());
        }
        let Shape::Map { first, keys, .. } = self.slots[id].shape else {
            failed.push(path.clone());
            return None;
        };
        let mut map = Map::default();
        for (index, key) in self.keys(keys).clone().into_keys().enumerate() {
            path.push(key.text().clone());
            map.extend(self.partial(first + index, path, failed).map(|value| (key, value)));
            path.pop();
        }
        Some(map.into())
    }
}
