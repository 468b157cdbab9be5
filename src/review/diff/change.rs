//! The differences between two values.

use foldhash::HashMap;
use similar::{Algorithm, DiffTag};

use crate::value::{Data, Text, Value};
use crate::yaml::emit;

/// What a change is about, in the order of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Subject {
    Environment,
    Class,
    Application,
    Parameter,
    Export,
    State,
    File,
    Restart,
}

impl Subject {
    pub fn name(self) -> &'static str {
        match self {
            Subject::Environment => "environment",
            Subject::Class => "class",
            Subject::Application => "application",
            Subject::Parameter => "parameter",
            Subject::Export => "export",
            Subject::State => "state",
            Subject::File => "file",
            Subject::Restart => "restart",
        }
    }
}

#[derive(Clone, Debug)]
pub struct Change {
    pub subject: Subject,
    pub path: Vec<Text>,
    /// `path` on the old side, where list items above may stand elsewhere.
    pub old_path: Vec<Text>,
    pub old: Option<Value>,
    pub new: Option<Value>,
    /// Set if the values are an item of the list at `path`. One with both values has moved.
    pub is_item: bool,
    /// The item's position on each side.
    pub positions: (Option<usize>, Option<usize>),
}

impl Change {
    pub fn new(subject: Subject, path: &[Text], old: Option<Value>, new: Option<Value>) -> Change {
        Change {
            subject,
            path: path.to_vec(),
            old_path: path.to_vec(),
            old,
            new,
            is_item: false,
            positions: (None, None),
        }
    }

    pub fn kind(&self) -> &'static str {
        match (self.is_item, &self.old, &self.new) {
            (false, None, Some(_)) => "added",
            (false, Some(_), None) => "removed",
            (false, ..) => "changed",
            (true, None, _) => "inserted",
            (true, _, None) => "deleted",
            (true, ..) => "moved",
        }
    }
}

/// Collects the changes of one subject.
pub struct Comparison<'c> {
    subject: Subject,
    paths: [Vec<Text>; 2],
    changes: &'c mut Vec<Change>,
    /// Whether a map that both sides have lists its keys in another order.
    pub keys_reordered: bool,
}

impl<'c> Comparison<'c> {
    pub fn of(
        subject: Subject,
        path: &[Text],
        old: &Value,
        new: &Value,
        changes: &'c mut Vec<Change>,
    ) -> Comparison<'c> {
        let mut comparison =
            Comparison { subject, paths: [path.to_vec(), path.to_vec()], changes, keys_reordered: false };
        comparison.values(old, new);
        comparison
    }

    fn push(&mut self, old: Option<&Value>, new: Option<&Value>) -> &mut Change {
        let change = Change::new(self.subject, &self.paths[1], old.cloned(), new.cloned());
        self.changes.push(Change { old_path: self.paths[0].clone(), ..change });
        self.changes.last_mut().expect("it was just added")
    }

    fn below(&mut self, keys: [&Text; 2], step: impl FnOnce(&mut Self)) {
        self.paths.iter_mut().zip(keys).for_each(|(path, key)| path.push(key.clone()));
        step(self);
        self.paths.iter_mut().for_each(|path| _ = path.pop());
    }

    fn values(&mut self, old: &Value, new: &Value) {
        match (old.data(), new.data()) {
            _ if old.is_identical(new) => {}
            (Data::Map(was), Data::Map(is)) => {
                let mut last = None;
                for (key, value) in is.iter() {
                    let found = was.get_full(key);
                    // Nothing iterates over `_param`, so its order means nothing.
                    let matters = || self.paths[1].first().is_none_or(|top| top != "_param");
                    self.keys_reordered |=
                        found.is_some_and(|(index, ..)| last.replace(index) > Some(index)) && matters();
                    match found {
                        Some((.., before)) if before.is_identical(value) => {}
                        Some((.., before)) => self.below([key.text(); 2], |this| this.values(before, value)),
                        None => self.below([key.text(); 2], |this| _ = this.push(None, Some(value))),
                    }
                }
                for (key, value) in was.iter().filter(|(key, _)| !is.contains_key(*key)) {
                    self.below([key.text(); 2], |this| _ = this.push(Some(value), None));
                }
            }
            (Data::List(was), Data::List(is)) if was != is => self.lists(was, is),
            (Data::List(_), Data::List(_)) => {}
            _ => _ = self.push(Some(old), Some(new)),
        }
    }

    fn lists(&mut self, old: &[Value], new: &[Value]) {
        let spell = |items: &[Value]| items.iter().map(emit::inline).collect::<Vec<String>>();
        let (old_texts, new_texts) = (spell(old), spell(new));
        let mut edits = similar::capture_diff_slices(Algorithm::Myers, &old_texts, &new_texts);
        edits.retain(|edit| edit.tag() != DiffTag::Equal);
        let mut gone: HashMap<&str, Vec<usize>> = HashMap::default();
        edits
            .iter()
            .flat_map(|edit| edit.old_range())
            .rev()
            .for_each(|at| gone.entry(&old_texts[at]).or_default().push(at));
        let origin = |to: usize| Some((to, gone.get_mut(new_texts[to].as_str())?.pop()?));
        let moves: HashMap<usize, usize> = edits.iter().flat_map(|edit| edit.new_range()).filter_map(origin).collect();
        for edit in edits {
            let mut left = edit.old_range().filter(|at| gone[old_texts[*at].as_str()].contains(at));
            for to in edit.new_range() {
                match moves.get(&to).map_or_else(|| Err(left.next()), Ok) {
                    Ok(&from) => self.item(Some((from, &old[from])), Some((to, &new[to]))),
                    Err(None) => self.item(None, Some((to, &new[to]))),
                    Err(Some(from)) => {
                        let keys = [from, to].map(|index| Text::from(index.to_string()));
                        self.below(keys.each_ref(), |this| this.values(&old[from], &new[to]));
                    }
                }
            }
            left.for_each(|from| self.item(Some((from, &old[from])), None));
        }
    }

    fn item(&mut self, old: Option<(usize, &Value)>, new: Option<(usize, &Value)>) {
        let ((from, old), (to, new)) = (old.unzip(), new.unzip());
        let change = self.push(old, new);
        (change.is_item, change.positions) = (true, (from, to));
    }
}
