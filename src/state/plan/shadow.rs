//! The changes that have been planned but not made, laid over what the host has answered.

use std::borrow::Borrow;
use std::collections::HashMap;
use std::hash::Hash;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Group, User};
use crate::host::Output;
use crate::host::probe::Stat;
use crate::state::Blob;

/// A map that keeps every value with the time at which it was set.
struct History<K, V>(HashMap<K, Vec<(usize, V)>, foldhash::fast::RandomState>);

impl<K, V> Default for History<K, V> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<K: Hash + Eq, V> History<K, V> {
    fn set(&mut self, key: K, clock: &mut usize, value: V) {
        self.0.entry(key).or_default().push((*clock, value));
        *clock += 1;
    }

    fn before<Q: Hash + Eq + ?Sized>(&self, key: &Q, time: usize) -> Option<&(usize, V)>
    where
        K: Borrow<Q>,
    {
        self.0.get(key)?.iter().rfind(|(when, _)| *when < time)
    }

    fn latest<Q: Hash + Eq + ?Sized>(&self, key: &Q) -> Option<&V>
    where
        K: Borrow<Q>,
    {
        self.before(key, usize::MAX).map(|(_, value)| value)
    }

    fn rewind(&mut self, time: usize) {
        self.0.retain(|_, values| {
            values.retain(|(when, _)| *when < time);
            !values.is_empty()
        });
    }
}

/// Where a file's contents can be had.
#[derive(Clone)]
pub(super) enum Contents {
    Planned(Blob),
    /// In this file, as the host has it now.
    Host(PathBuf),
}

#[derive(Clone)]
pub(super) struct Node {
    pub stat: Stat,
    pub contents: Contents,
}

/// A user and a group id.
pub(super) type Owner = (u32, u32);

/// What is under a folder that has been made, removed or moved.
enum Below {
    Nothing,
    CopyOf(PathBuf, Option<Owner>),
}

pub(super) enum Found {
    Planned(Option<Node>),
    /// It is as the host has this path now, perhaps with another owner.
    Host(PathBuf, Option<Owner>),
}

/// Paths here have no symbolic link among their folders.
#[derive(Default)]
pub struct Shadow {
    clock: usize,
    nodes: History<PathBuf, Option<Node>>,
    below: History<PathBuf, Below>,
    /// Paths that must be looked at again after acting, and whether a dry run should doubt them.
    unsettled: History<PathBuf, bool>,
    /// By name and by number.
    users: History<String, Option<User>>,
    groups: History<String, Option<Group>>,
    notes: History<String, String>,
    assumed: History<String, Arc<Output>>,
}

impl Shadow {
    pub fn now(&self) -> usize {
        self.clock
    }

    /// Forgets everything since `time`.
    pub fn rewind(&mut self, time: usize) {
        if std::mem::replace(&mut self.clock, time) != time {
            self.nodes.rewind(time);
            self.below.rewind(time);
            self.unsettled.rewind(time);
            self.users.rewind(time);
            self.groups.rewind(time);
            self.notes.rewind(time);
            self.assumed.rewind(time);
        }
    }

    pub(super) fn find(&self, path: &Path) -> Found {
        let (mut path, mut time, mut owner) = (path.to_owned(), usize::MAX, None);
        loop {
            let covers = path.ancestors().skip(1).filter_map(|folder| Some((folder, self.below.before(folder, time)?)));
            let cover = covers.max_by_key(|(_, (when, _))| *when);
            let own =
                self.nodes.before(&path, time).filter(|(when, _)| cover.is_none_or(|(_, (covered, _))| when > covered));
            match (own, cover) {
                (Some((_, node)), _) => {
                    return Found::Planned(node.clone().map(|node| Node { stat: owned(node.stat, owner), ..node }));
                }
                (None, Some((_, (_, Below::Nothing)))) => return Found::Planned(None),
                (None, Some((folder, (when, Below::CopyOf(original, new_owner))))) => {
                    (time, owner) = (*when, owner.or(*new_owner));
                    path = original.join(path.strip_prefix(folder).expect("an ancestor"));
                }
                (None, None) => return Found::Host(path, owner),
            }
        }
    }

    /// Every path that has been touched, whether it exists now or not.
    pub fn touched(&self) -> impl Iterator<Item = &Path> {
        self.nodes.0.keys().chain(self.unsettled.0.keys()).map(PathBuf::as_path)
    }

    /// Each folder that has been copied or moved, with its original.
    pub(super) fn copies(&self) -> impl Iterator<Item = (&Path, &Path)> {
        self.below.0.iter().filter_map(|(folder, history)| match history.last() {
            Some((_, Below::CopyOf(original, _))) => Some((folder.as_path(), original.as_path())),
            _ => None,
        })
    }

    /// Changes the path itself and leaves what is under it.
    pub(super) fn update(&mut self, path: &Path, node: Node) {
        self.nodes.set(path.to_owned(), &mut self.clock, Some(node));
    }

    /// Replaces the path with nothing, or with something that has nothing under it.
    pub(super) fn replace(&mut self, path: &Path, node: Option<Node>) {
        self.below.set(path.to_owned(), &mut self.clock, Below::Nothing);
        self.nodes.set(path.to_owned(), &mut self.clock, node);
    }

    pub(super) fn copy(&mut self, original: &Path, path: &Path, node: Node, owner: Option<Owner>) {
        self.below.set(path.to_owned(), &mut self.clock, Below::CopyOf(original.to_owned(), owner));
        self.update(path, node);
    }

    pub fn unsettle(&mut self, path: &Path, doubtful: bool) {
        self.unsettled.set(path.to_owned(), &mut self.clock, doubtful);
    }

    /// Whether an action planned before `time` leaves this very path doubtful, if it unsettles it.
    pub(super) fn unsettled(&self, path: &Path, time: usize) -> Option<bool> {
        self.unsettled.before(path, time).map(|(_, doubtful)| *doubtful)
    }

    pub(super) fn user(&self, key: &str) -> Option<&Option<User>> {
        self.users.latest(key)
    }

    pub(super) fn set_user(&mut self, key: String, user: Option<User>) {
        self.users.set(key, &mut self.clock, user);
    }

    pub(super) fn group(&self, key: &str) -> Option<&Option<Group>> {
        self.groups.latest(key)
    }

    pub(super) fn group_keys(&self) -> impl Iterator<Item = &String> {
        self.groups.0.keys()
    }

    pub(super) fn set_group(&mut self, key: String, group: Option<Group>) {
        self.groups.set(key, &mut self.clock, group);
    }

    pub(super) fn remember(&mut self, key: &str, note: String) {
        self.notes.set(key.to_owned(), &mut self.clock, note);
    }

    pub(super) fn recall(&self, key: &str) -> Option<&str> {
        self.notes.latest(key).map(String::as_str)
    }

    pub(super) fn assume(&mut self, script: &str, output: Output) {
        self.assumed.set(script.to_owned(), &mut self.clock, Arc::new(output));
    }

    pub(super) fn assumed(&self, script: &str) -> Option<&Arc<Output>> {
        self.assumed.latest(script)
    }
}

pub(super) fn owned(stat: Stat, owner: Option<Owner>) -> Stat {
    let (uid, gid) = owner.unwrap_or((stat.uid, stat.gid));
    Stat { uid, gid, ..stat }
}
