//! The strongly connected components of a graph.

use std::hash::Hash;

use crate::prelude::*;

/// Those that `start` reaches, each after those that it leads to, and each with the node that was met first last.
pub(crate) fn components<N: Copy + Eq + Hash>(start: N, onward: impl Fn(N) -> Vec<N>) -> Vec<Vec<N>> {
    const SETTLED: usize = usize::MAX;
    let (mut found, mut unsettled) = (Vec::new(), vec![start]);
    // A node is numbered by its place among the unsettled ones.
    let mut numbers = FxHashMap::from_iter([(start, 0)]);
    let mut path = vec![(0, 0, onward(start).into_iter())];
    while let Some((number, lowest, rest)) = path.last_mut() {
        match rest.next().map(|next| (next, numbers.get(&next).copied())) {
            Some((_, Some(known))) => *lowest = known.min(*lowest),
            Some((next, None)) => {
                numbers.insert(next, unsettled.len());
                path.push((unsettled.len(), unsettled.len(), onward(next).into_iter()));
                unsettled.push(next);
            }
            None => {
                let (number, lowest) = (*number, *lowest);
                path.pop();
                if lowest == number {
                    numbers.extend(unsettled[number..].iter().map(|&node| (node, SETTLED)));
                    found.push(unsettled.drain(number..).rev().collect());
                } else if let Some((_, above, _)) = path.last_mut() {
                    *above = lowest.min(*above);
                }
            }
        }
    }
    found
}
