//! reclass's rules for merging the layers of one key.

use super::{Failed, Id, Keys, Layer, Missing, NO_LAYER, Piece, Resolver, Shape, Stop};
use crate::model::file::{Rule, Work};
use crate::source::Span;
use crate::value::{Data, Key, MAX_DEPTH, Map, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Null,
    Scalar,
    List,
    Map,
}

/// What a layer does to those before it.
enum Step {
    Replace,
    Join,
    Clash,
}

impl<'a> Resolver<'a> {
    pub(super) fn fold(&mut self, id: Id) -> Result<Shape<'a>, Failed> {
        let base = self.kept.len();
        let only = self.layers[self.slots[id].first_layer];
        if only.next == NO_LAYER {
            let piece = self.evaluate(id, only.piece).map_err(|stop| self.report_stop(id, stop))?;
            return self.shape(id, &[piece]);
        }
        let folded = self.keep_layers(id, base);
        let kept = std::mem::take(&mut self.kept);
        let shape = folded.and_then(|()| self.shape(id, &kept[base..]));
        self.kept = kept;
        self.kept.truncate(base);
        shape
    }

    #[inline]
    fn shape(&mut self, id: Id, pieces: &[Piece<'a>]) -> Result<Shape<'a>, Failed> {
        match *pieces {
            [Piece::Slot(target)] => Ok(Shape::Alias(target)),
            [Piece::Written { value, work: None, .. }] => Ok(Shape::Plain(value)),
            _ => self.expand(id, pieces),
        }
    }

    /// Leaves in `kept`, from `base` on, the pieces that make up the slot's value.
    fn keep_layers(&mut self, id: Id, base: usize) -> Result<(), Failed> {
        let mut form = Form::Null;
        let mut previous: Option<Layer<'a>> = None;
        let mut excused: Vec<Missing> = Vec::new();
        let mut next = self.slots[id].first_layer;
        while next != NO_LAYER {
            let layer = self.layers[next];
            next = layer.next;
            if let Some(constant) = previous.filter(|previous| previous.rule == Rule::Constant) {
                if self.settings.strict_constant_parameters {
                    return Err(self.report_changed_constant(id, &constant, &layer));
                }
                continue;
            }
            let may_excuse = self.settings.ignore_overwritten_missing_references && next != NO_LAYER;
            let piece = match self.evaluate(id, layer.piece) {
                Ok(piece) => piece,
                Err(Stop::Missing(missing)) if may_excuse && matches!(form, Form::Null | Form::Scalar) => {
                    excused.extend(missing);
                    Piece::plain(self.arena.alloc(Value::NULL))
                }
                Err(stop) => return Err(self.report_stop(id, stop)),
            };
            let new = self.form(piece);
            match (self.step(form, new, layer.rule), previous) {
                (Step::Clash, Some(previous)) => return Err(self.report_clash(id, (&previous, form), (&layer, new))),
                (Step::Join, _) => {}
                _ => self.kept.truncate(base),
            }
            self.kept.push(piece);
            (form, previous) = (new, Some(layer));
        }
        match form {
            _ if excused.is_empty() => {}
            // The missing value would have been merged in, not replaced.
            Form::List | Form::Map => return Err(self.report_stop(id, Stop::Missing(excused))),
            Form::Null | Form::Scalar => self.warn_overwritten(id, excused),
        }
        Ok(())
    }

    pub(super) fn joins(&self, old: Form, new: Form, rule: Rule) -> bool {
        matches!(self.step(old, new, rule), Step::Join)
    }

    fn step(&self, old: Form, new: Form, rule: Rule) -> Step {
        let settings = self.settings;
        let replace_if = |allowed: bool| if allowed { Step::Replace } else { Step::Clash };
        let wipes = new == Form::Null && settings.allow_none_override;
        match (old, new) {
            _ if rule == Rule::Override => Step::Replace,
            (Form::Null, _) | (Form::Scalar, Form::Null | Form::Scalar) => Step::Replace,
            (Form::Map, Form::Map) | (Form::List, Form::List) => Step::Join,
            (Form::Scalar, Form::List) if settings.allow_list_over_scalar => Step::Join,
            (Form::Scalar, Form::Map) => replace_if(settings.allow_dict_over_scalar),
            (Form::Map, Form::Null | Form::Scalar) => replace_if(wipes || settings.allow_scalar_over_dict),
            (Form::List, Form::Null | Form::Scalar) => replace_if(wipes || settings.allow_scalar_over_list),
            _ => Step::Clash,
        }
    }

    /// The form of an evaluated piece.
    #[inline]
    pub(super) fn form(&self, piece: Piece<'a>) -> Form {
        let value = match piece {
            Piece::Written { value, .. } => value,
            Piece::Slot(id) => match self.slots[id].shape {
                Shape::Plain(value) => value,
                Shape::List { .. } => return Form::List,
                _ => return Form::Map,
            },
        };
        match value.data() {
            Data::Null => Form::Null,
            Data::List(_) => Form::List,
            Data::Map(_) => Form::Map,
            _ => Form::Scalar,
        }
    }

    /// Gives each entry or item of `pieces` a slot below `id`.
    pub(super) fn expand(&mut self, id: Id, pieces: &[Piece<'a>]) -> Result<Shape<'a>, Failed> {
        // Other slots are opened first, so that this one's children stand in one run.
        for &piece in pieces {
            if let Piece::Slot(source) = piece {
                self.open(source)?;
                match self.budget.checked_sub(self.children(source).1) {
                    Some(left) if self.slots[id].depth < MAX_DEPTH => self.budget = left,
                    _ => return Err(self.halt_growth(id)),
                }
            }
        }
        let (first, last) = (self.slots.len(), pieces[pieces.len() - 1]);
        let span = self.span_of(last);
        if self.form(last) == Form::List {
            pieces.iter().for_each(|&piece| self.add_items(id, piece));
            return Ok(Shape::List { first, length: self.slots.len() - first, span });
        }
        if let [Piece::Written { value, work, literal_keys }] = *pieces
            && let Some(map) = value.as_map()
            && (literal_keys || !matches!(work, Some(Work::Inside { odd_keys: true, .. })))
        {
            for (index, (key, value)) in map.iter().enumerate() {
                self.add_child(id, Piece::Written { value, work: Work::child(work, index), literal_keys }, Some(key));
            }
            return Ok(Shape::Map { first, keys: Keys::Of(map), span });
        }
        let written = |piece: &Piece<'a>| {
            if let Piece::Written { value, .. } = piece { value.as_map().map_or(0, Map::len) } else { 0 }
        };
        let mut table = Map::with_capacity_and_hasher(pieces.iter().map(written).sum(), Default::default());
        pieces.iter().for_each(|&piece| self.add_entries(id, piece, first, &mut table));
        self.tables.push(table);
        Ok(Shape::Map { first, keys: Keys::Table(self.tables.len() - 1), span })
    }

    #[inline]
    fn add_child(&mut self, parent: Id, piece: Piece<'a>, key: Option<&'a Key>) {
        let child = self.add_slot(parent, self.slots[parent].depth + 1);
        self.add_layer(child, piece, Rule::Merge, key);
    }

    fn add_items(&mut self, id: Id, piece: Piece<'a>) {
        match piece {
            _ if self.form(piece) != Form::List => self.add_child(id, piece, None),
            Piece::Written { value, work, .. } => {
                for (index, value) in value.one_or_many().iter().enumerate() {
                    self.add_child(
                        id,
                        Piece::Written { value, work: Work::child(work, index), literal_keys: true },
                        None,
                    );
                }
            }
            Piece::Slot(source) => {
                let (first, length) = self.children(source);
                (first..first + length).for_each(|item| self.add_child(id, Piece::Slot(item), None));
            }
        }
    }

    fn add_entries(&mut self, id: Id, piece: Piece<'a>, first: Id, table: &mut Map) {
        let depth = self.slots[id].depth + 1;
        let mut slot_for = |this: &mut Self, key: Key| {
            let entry = table.entry(key);
            let child = first + entry.index();
            entry.or_insert_with(|| {
                this.add_slot(id, depth);
                Value::NULL
            });
            child
        };
        match piece {
            Piece::Written { value, work, .. } => {
                let has_prefixes = matches!(work, Some(Work::Inside { odd_keys: true, .. }));
                for (index, (key, value)) in value.entries().enumerate() {
                    let (rule, name) =
                        if has_prefixes { Rule::of(key, &self.settings.syntax) } else { (Rule::Merge, "") };
                    let bare = if has_prefixes { Key::new(name, key.span()) } else { key.clone() };
                    let piece =
                        Piece::Written { value, work: Work::child(work, index), literal_keys: rule != Rule::Merge };
                    let child = slot_for(self, bare);
                    self.add_layer(child, piece, rule, Some(key));
                }
            }
            Piece::Slot(source) => {
                let Shape::Map { first: theirs, keys, .. } = self.slots[source].shape else { return };
                for (index, key) in self.keys(keys).keys().cloned().collect::<Vec<Key>>().into_iter().enumerate() {
                    let child = slot_for(self, key);
                    self.add_layer(child, Piece::Slot(theirs + index), Rule::Merge, None);
                }
            }
        }
    }

    pub(super) fn span_of(&self, mut piece: Piece<'a>) -> Span {
        loop {
            match piece {
                Piece::Written { value, .. } => return value.span(),
                Piece::Slot(id) => piece = self.layers[self.slots[id].last_layer].piece,
            }
        }
    }
}
