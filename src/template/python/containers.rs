//! Lists and dicts that templates can change in place.

use super::{MAX_ITEMS, Result, Value, allow_items, defined, expected, fault, repr};
use indexmap::IndexMap;
use minijinja::value::{Enumerator, Object, ObjectRepr, Tuple, ValueKind};
use std::collections::HashMap;
use std::fmt;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

/// How deep containers may nest. Every walk over a value relies on this to stay within the stack.
const MAX_NESTING: u32 = 200;

type Entries = IndexMap<Value, Value, foldhash::fast::RandomState>;

#[derive(Debug)]
struct Shared<T> {
    content: RwLock<T>,
    /// The longest chain of containers known to lead here.
    level: AtomicU32,
}

impl<T> Shared<T> {
    fn new(content: T, level: u32) -> Self {
        Shared { content: RwLock::new(content), level: AtomicU32::new(level) }
    }

    fn read(&self) -> RwLockReadGuard<'_, T> {
        self.content.read().unwrap_or_else(PoisonError::into_inner)
    }

    fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.content.write().unwrap_or_else(PoisonError::into_inner)
    }

    /// Checks that `value` may go into this container.
    fn admit(&self, value: &Value) -> Result<()> {
        let level = self.level.load(Relaxed);
        sink(value, level + 1, &mut 0)?;
        // Only a value that holds this container can have pushed it down.
        match self.level.swap(level, Relaxed) == level {
            true => Ok(()),
            false => Err(fault("a list or dict cannot hold itself")),
        }
    }
}

/// Records that `value` lies at least `level` containers deep.
fn sink(value: &Value, level: u32, visited: &mut usize) -> Result<()> {
    let children = if let Some(list) = List::of(value) {
        (list.items.level.fetch_max(level, Relaxed) < level).then(|| list.to_vec())
    } else if let Some(dict) = Dict::of(value) {
        (dict.entries.level.fetch_max(level, Relaxed) < level).then(|| dict.values())
    } else {
        value.downcast_object_ref::<Tuple>().map(|items| items.to_vec())
    };
    let Some(children) = children else { return Ok(()) };
    if level > MAX_NESTING {
        return Err(fault(format!("lists and dicts nest deeper than the limit of {MAX_NESTING}")));
    }
    *visited += 1;
    allow_items(*visited)?;
    children.iter().try_for_each(|child| sink(child, level + 1, visited))
}

pub fn tuple(items: Vec<Value>) -> Result<Value> {
    let value = Value::from(Tuple::from(items));
    sink(&value, 0, &mut 0)?;
    Ok(value)
}

#[derive(Debug)]
pub struct List {
    items: Shared<Vec<Value>>,
    /// Stands for one of Python's generators, which count as true even when they yield nothing.
    generator: bool,
}

impl List {
    pub fn of(value: &Value) -> Option<&List> {
        value.downcast_object_ref()
    }

    pub fn from_items(items: impl IntoIterator<Item = impl Into<Value>>) -> Result<Value> {
        Self::build(items.into_iter().take(MAX_ITEMS + 1).map(Into::into).collect(), false)
    }

    pub fn generator(items: Vec<Value>) -> Result<Value> {
        Self::build(items, true)
    }

    fn build(items: Vec<Value>, generator: bool) -> Result<Value> {
        allow_items(items.len())?;
        items.iter().try_for_each(|item| sink(item, 1, &mut 0))?;
        Ok(Value::from_object(List { items: Shared::new(items, 0), generator }))
    }

    /// A list whose items were made for `level + 1`, which saves walking them again.
    pub(super) fn at_level(items: Vec<Value>, level: u32) -> Value {
        Value::from_object(List { items: Shared::new(items, level), generator: false })
    }

    pub fn is_generator(&self) -> bool {
        self.generator
    }

    pub fn count(&self) -> usize {
        self.items.read().len()
    }

    pub fn to_vec(&self) -> Vec<Value> {
        self.items.read().clone()
    }

    pub fn insert(&self, index: usize, item: Value) -> Result<()> {
        self.items.admit(&item)?;
        allow_items(self.count() + 1)?;
        self.items.write().insert(index, item);
        Ok(())
    }

    pub fn push(&self, item: Value) -> Result<()> {
        self.insert(self.count(), item)
    }

    /// Drops or reorders items. `change` must add none and must not look into other containers.
    pub fn rearrange<R>(&self, change: impl FnOnce(&mut Vec<Value>) -> R) -> R {
        change(&mut self.items.write())
    }
}

impl Object for List {
    fn repr(self: &Arc<Self>) -> ObjectRepr {
        ObjectRepr::Seq
    }

    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.items.read().get(key.as_usize()?).cloned()
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Iter(Box::new(LiveItems { list: self.clone(), next: 0 }))
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.count())
    }

    fn is_true(self: &Arc<Self>) -> bool {
        self.generator || self.count() > 0
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_repr(Value::from_dyn_object(self.clone()), f)
    }
}

/// As in Python, a loop sees changes that its body makes to the list.
struct LiveItems {
    list: Arc<List>,
    next: usize,
}

impl Iterator for LiveItems {
    type Item = Value;

    fn next(&mut self) -> Option<Value> {
        let item = self.list.items.read().get(self.next).cloned()?;
        self.next += 1;
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let left = self.list.count().saturating_sub(self.next);
        (left, Some(left))
    }
}

#[derive(Debug)]
pub struct Dict {
    entries: Shared<Entries>,
    /// Stands for an `OrderedDict`, whose keys PyYAML writes in order; those of a plain dict it sorts.
    ordered: bool,
}

impl Dict {
    pub fn of(value: &Value) -> Option<&Dict> {
        value.downcast_object_ref()
    }

    pub fn expect(value: &Value) -> Result<&Dict> {
        Dict::of(defined(value)?).ok_or_else(|| expected("a dict", value))
    }

    pub fn empty() -> Value {
        Self::at_level([], false, 0)
    }

    pub fn from_pairs(pairs: impl IntoIterator<Item = (impl Into<Value>, impl Into<Value>)>) -> Result<Value> {
        let value = Self::empty();
        let dict = Self::expect(&value)?;
        pairs.into_iter().try_for_each(|(key, item)| dict.insert(key.into(), item.into()))?;
        Ok(value)
    }

    /// A dict whose values were made for `level + 1`, which saves walking them again.
    pub fn at_level(pairs: impl IntoIterator<Item = (Value, Value)>, ordered: bool, level: u32) -> Value {
        Value::from_object(Dict { entries: Shared::new(pairs.into_iter().collect(), level), ordered })
    }

    pub fn is_ordered(&self) -> bool {
        self.ordered
    }

    pub fn get(&self, key: &Value) -> Option<Value> {
        self.entries.read().get(key).cloned()
    }

    pub fn field(&self, name: &str) -> Option<Value> {
        self.get(&Value::from(name))
    }

    pub fn keys(&self) -> Vec<Value> {
        self.entries.read().keys().cloned().collect()
    }

    pub fn values(&self) -> Vec<Value> {
        self.entries.read().values().cloned().collect()
    }

    pub fn pairs(&self) -> Vec<(Value, Value)> {
        self.entries.read().iter().map(|(key, value)| (key.clone(), value.clone())).collect()
    }

    pub fn insert(&self, key: Value, value: Value) -> Result<()> {
        check_key(&key)?;
        self.entries.admit(&value)?;
        self.entries.write().insert(key, value);
        Ok(())
    }

    pub fn remove(&self, key: &Value) -> Result<Option<Value>> {
        check_key(key)?;
        Ok(self.entries.write().shift_remove(key))
    }

    pub fn clear(&self) {
        self.entries.write().clear();
    }
}

fn check_key(key: &Value) -> Result<()> {
    match (defined(key)?.downcast_object_ref::<Tuple>(), key.kind()) {
        (Some(parts), _) => parts.iter().try_for_each(check_key),
        (None, ValueKind::Seq | ValueKind::Map) => Err(expected("a string, number or tuple as a key", key)),
        _ => Ok(()),
    }
}

impl Object for Dict {
    fn get_value(self: &Arc<Self>, key: &Value) -> Option<Value> {
        self.get(key)
    }

    fn enumerate(self: &Arc<Self>) -> Enumerator {
        Enumerator::Values(self.keys())
    }

    fn enumerator_len(self: &Arc<Self>) -> Option<usize> {
        Some(self.entries.read().len())
    }

    fn render(self: &Arc<Self>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_repr(Value::from_dyn_object(self.clone()), f)
    }
}

fn write_repr(value: Value, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    // An error here would panic in `to_string`. Only a value past the limit on text has no spelling.
    f.write_str(repr(&value).as_deref().unwrap_or("..."))
}

/// Python's `copy.deepcopy`: what the original shares within itself, the copy shares too.
pub fn deep_copy(value: &Value) -> Value {
    fn copy(value: &Value, copies: &mut HashMap<*const (), Value>) -> Value {
        let Some(address) = identity(value) else { return value.clone() };
        if let Some(known) = copies.get(&address) {
            return known.clone();
        }
        // Keeping the original's levels keeps each child below its parent.
        let made = match (List::of(value), Dict::of(value)) {
            (Some(list), _) => {
                let items = list.to_vec().iter().map(|item| copy(item, copies)).collect();
                List::at_level(items, list.items.level.load(Relaxed))
            }
            (_, Some(dict)) => {
                let pairs = dict.pairs().into_iter().map(|(key, item)| (key, copy(&item, copies)));
                Dict::at_level(pairs, dict.ordered, dict.entries.level.load(Relaxed))
            }
            _ => value.clone(),
        };
        copies.insert(address, made.clone());
        made
    }
    copy(value, &mut HashMap::new())
}

/// What Python's `id` tells apart, for lists and dicts.
pub fn identity(value: &Value) -> Option<*const ()> {
    let list = List::of(value).map(|list| std::ptr::from_ref(list).cast());
    list.or_else(|| Dict::of(value).map(|dict| std::ptr::from_ref(dict).cast()))
}
