//! Stable sorting with one copy of the algorithm.
//!
//! The standard sorts are compiled again for each element type and key, at 6 KB of wasm each. These sort the elements'
//! places instead, through a function pointer.

use std::cmp::Ordering;

use smallvec::SmallVec;

pub trait Arrange<T> {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering);

    /// Works out each key once.
    fn arrange_by_costly_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K);

    /// The quickest way, where the key is a number.
    fn arrange_by_number(&mut self, key: impl Fn(&T) -> u32);

    fn arrange(&mut self)
    where
        T: Ord,
    {
        self.arrange_by(T::cmp);
    }

    fn arrange_by_key<K: Ord>(&mut self, key: impl Fn(&T) -> K) {
        self.arrange_by(|a, b| key(a).cmp(&key(b)));
    }
}

impl<T> Arrange<T> for [T] {
    fn arrange_by(&mut self, compare: impl Fn(&T, &T) -> Ordering) {
        let mut sources = sorted_places(self.len(), &|a, b| compare(&self[a], &self[b]));
        permute(&mut sources, &mut |a, b| self.swap(a, b));
    }

    fn arrange_by_costly_key<K: Ord>(&mut self, key: impl FnMut(&T) -> K) {
        let keys: Vec<K> = self.iter().map(key).collect();
        permute(&mut sorted_places(keys.len(), &|a, b| keys[a].cmp(&keys[b])), &mut |a, b| self.swap(a, b));
    }

    fn arrange_by_number(&mut self, key: impl Fn(&T) -> u32) {
        if !self.is_sorted_by_key(&key) {
            let keys = self.iter().zip(0..).map(|(item, place)| u64::from(key(item)) << 32 | place);
            permute(&mut places_by_number(keys.collect()), &mut |a, b| self.swap(a, b));
        }
    }
}

/// Each key holds a number in its high half, and a place in the other.
#[inline(never)]
fn places_by_number(mut keys: Vec<u64>) -> Vec<usize> {
    keys.sort();
    keys.into_iter().map(|key| key as u32 as usize).collect()
}

pub trait Gather: Iterator + Sized {
    /// `collect` for a `BTreeMap` or a `BTreeSet`, whose own calls the standard sort.
    fn gather<Tree: Default + Extend<Self::Item>>(self) -> Tree {
        let mut tree = Tree::default();
        tree.extend(self);
        tree
    }
}

impl<I: Iterator> Gather for I {}

/// For each place, where its element now stands. Empty if nothing has to move.
#[inline(never)]
fn sorted_places(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> SmallVec<[usize; 16]> {
    if (1..len).all(|place| compare(place - 1, place).is_le()) {
        return SmallVec::new();
    }
    let mut places: SmallVec<_> = (0..len).collect();
    places.sort_by(|&a, &b| compare(a, b));
    places
}

#[inline(never)]
fn permute(sources: &mut [usize], swap: &mut dyn FnMut(usize, usize)) {
    for start in 0..sources.len() {
        let mut place = start;
        loop {
            let source = std::mem::replace(&mut sources[place], place);
            if source == start {
                break;
            }
            swap(place, source);
            place = source;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::{Arrange, Gather};

    #[test]
    fn of_equal_keys_the_last_counts_as_with_collect() {
        let pairs = || (0..50).map(|at| (at * 7 % 11, at));
        assert_eq!(pairs().gather::<BTreeMap<_, _>>(), pairs().collect());
    }

    #[test]
    fn gives_the_order_of_the_standard_stable_sort() {
        for (len, keys) in (0..70).flat_map(|len| [1, 3, 101].map(|keys| (len, keys))) {
            let items: Vec<(u32, u32)> = (0..len).map(|at| ((at * at * 31 + len * at) % keys, at)).collect();
            let [mut expected, mut plain, mut cached, mut numbered] = [(); 4].map(|()| items.clone());
            expected.sort_by_key(|item| item.0);
            plain.arrange_by_key(|item| item.0);
            cached.arrange_by_costly_key(|item| item.0);
            numbered.arrange_by_number(|item| item.0);
            assert_eq!([&plain, &cached, &numbered], [&expected; 3]);
        }
    }
}
