//! A table whose entries last for a subtree of the dominator tree.

use std::hash::Hash;

use crate::prelude::*;

struct Entry<V> {
    value: V,
    depth: u32,
    /// The index of its key.
    key: usize,
    /// The entry for the same key that it hides.
    hidden: Option<usize>,
}

pub(super) struct Scoped<K, V> {
    newest: OrderedMap<K, Option<usize>>,
    entries: Vec<Entry<V>>,
    depth: u32,
}

impl<K, V> Default for Scoped<K, V> {
    fn default() -> Self {
        Scoped { newest: OrderedMap::default(), entries: Vec::new(), depth: 0 }
    }
}

impl<K: Hash + Eq, V: Copy> Scoped<K, V> {
    /// Turns to the next block in pre-order, and forgets what only other subtrees know.
    pub fn enter(&mut self, depth: u32) {
        self.depth = depth;
        while let Some(entry) = self.entries.pop_if(|entry| entry.depth >= depth) {
            self.newest[entry.key] = entry.hidden;
        }
    }

    pub fn insert(&mut self, key: K, value: V) {
        let (key, hidden) = self.newest.insert_full(key, Some(self.entries.len()));
        self.entries.push(Entry { value, depth: self.depth, key, hidden: hidden.flatten() });
    }

    /// The newest first.
    pub fn all(&self, key: &K) -> impl Iterator<Item = V> {
        let first = self.newest.get(key).copied().flatten();
        std::iter::successors(first, |&at| self.entries[at].hidden).map(|at| self.entries[at].value)
    }

    pub fn newest(&self, key: &K) -> Option<V> {
        self.all(key).next()
    }
}
