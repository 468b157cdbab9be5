//! Resolves a subtree that one file wrote without giving its keys slots, which is most of a node.
//!
//! It gives up at any fault, and leaves it to the slots to word it.

use super::{Failed, Id, NO_LAYER, Piece, Resolver, Shape};
use crate::model::file::Work;
use crate::model::reference::Part;
use crate::value::{MAX_DEPTH, Value};

impl<'a> Resolver<'a> {
    #[inline]
    pub(super) fn shortcut(&mut self, id: Id) -> Option<&'a Value> {
        let slot = &mut self.slots[id];
        let layer = &self.layers[slot.first_layer];
        let Piece::Written { value, work: Some(work), .. } = layer.piece else { return None };
        let is_fresh = matches!(slot.shape, Shape::Unsettled) && layer.next == NO_LAYER;
        // A subtree that refers to itself comes here again, and must then take the long way to the error.
        if !(self.takes_shortcuts && is_fresh && work.is_simple()) || std::mem::replace(&mut slot.tried_shortcut, true)
        {
            return None;
        }
        let depth = slot.depth;
        let value =
            &*self.arena.alloc(self.waiting_for(id, |this| this.resolved(value, work, depth).ok_or(Failed)).ok()?);
        let slot = &mut self.slots[id];
        if matches!(slot.shape, Shape::Unsettled) {
            slot.shape = Shape::Plain(value);
        }
        Some(value)
    }

    fn resolved(&mut self, written: &'a Value, work: &'a Work, depth: usize) -> Option<Value> {
        let children = match work {
            Work::Inside { children, .. } => children,
            Work::Invalid(_) => return None,
            Work::Text(parts) => {
                let [Part::Reference(reference)] = parts.as_slice() else {
                    return Some(Value::from(self.text(parts, written.span()).ok()?).at(written.span()));
                };
                let target = self.find_keys(reference.keys.as_ref()?, "", written.span()).ok()?;
                let value = self.value(target).ok()?;
                let mut budget = self.budget;
                return value.fits(&mut budget, MAX_DEPTH.saturating_sub(depth)).then(|| {
                    self.budget = budget;
                    value.clone()
                });
            }
        };
        let mut copy = written.clone();
        let places = children.iter().enumerate().filter_map(|(index, work)| Some((index, work.as_ref()?)));
        match (written.as_map(), written.as_list()) {
            (Some(map), _) => {
                let copy = copy.as_map_mut()?;
                for (index, work) in places {
                    copy[index] = self.resolved(&map[index], work, depth + 1)?;
                }
            }
            (_, list) => {
                let copy = copy.as_list_mut()?;
                for (index, work) in places {
                    copy[index] = self.resolved(&list?[index], work, depth + 1)?;
                }
            }
        }
        Some(copy)
    }
}
