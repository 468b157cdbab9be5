//! The text of map keys, stored once for the life of the process.
//!
//! A model spells few different keys and merges them very often, so a key is a pointer that is
//! copied and compared without a look at its text.

use std::hash::Hasher;
use std::sync::{Mutex, PoisonError};

use hashbrown::HashTable;

use super::Text;

/// Threads that parse side by side seldom want the same one.
const SHARDS: usize = 64;

#[derive(Debug)]
pub(super) struct Name {
    pub text: Text,
    pub hash: u32,
    /// False for the Python spelling of a key such as `80` or `true`.
    pub is_text: bool,
    /// Whether JSON needs them.
    pub needs_escapes: bool,
}

impl Name {
    pub fn of(text: &str, is_text: bool) -> &'static Name {
        static NAMES: [Mutex<HashTable<&'static Name>>; SHARDS] = [const { Mutex::new(HashTable::new()) }; SHARDS];
        let hash = hash_text(text.as_bytes());
        let mut names = NAMES[(hash >> 16) as usize % SHARDS].lock().unwrap_or_else(PoisonError::into_inner);
        let is_it = |name: &&Name| name.text == text && name.is_text == is_text;
        let new = || {
            let needs_escapes = super::json::needs_escapes(text.as_bytes());
            &*Box::leak(Box::new(Name { text: text.into(), hash, is_text, needs_escapes }))
        };
        names.entry(widen(hash), is_it, |name| widen(name.hash)).or_insert_with(new).get()
    }
}

#[inline]
pub(super) fn hash_text(bytes: &[u8]) -> u32 {
    let mut hasher = foldhash::fast::FoldHasher::with_seed(0, foldhash::SharedSeed::global_random());
    hasher.write(bytes);
    hasher.finish() as u32
}

/// Hash tables read both ends of a 64-bit hash.
#[inline]
pub(super) fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
