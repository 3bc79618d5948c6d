//! A work list.

use std::hash::Hash;

use rustc_hash::FxHashSet;

/// What is already on it keeps its place.
pub(crate) struct Stack<T> {
    order: Vec<T>,
    members: FxHashSet<T>,
}

impl<T> Default for Stack<T> {
    fn default() -> Self {
        Stack { order: Vec::new(), members: FxHashSet::default() }
    }
}

impl<T: Copy + Eq + Hash> Stack<T> {
    pub fn push(&mut self, item: T) {
        if self.members.insert(item) {
            self.order.push(item);
        }
    }

    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        items.into_iter().for_each(|item| self.push(item));
    }

    pub fn pop(&mut self) -> Option<T> {
        self.order.pop().inspect(|item| _ = self.members.remove(item))
    }

    /// The top is the last.
    pub fn items(&self) -> &[T] {
        &self.order
    }
}
