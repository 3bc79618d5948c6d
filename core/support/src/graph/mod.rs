//! Dominators, loops and cycles of any control-flow graph: the blocks of IR, or those of machine code.

mod cycles;
pub mod divergence;
mod dominators;
mod edge_changes;
mod frequency;
mod loops;
mod scaled;
pub mod ssa;

use std::fmt::Debug;
use std::hash::Hash;
use std::ops::{Index, IndexMut};

pub use cycles::{Cycle, Cycles};
pub use dominators::{Dominators, PostDominators};
pub use edge_changes::EdgeChange;
pub use frequency::{Frequencies, Weighted};
pub use loops::{Loop, LoopData, Loops};
use rustc_hash::FxHashMap;

/// A block's handle.
pub trait Node: Copy + Eq + Hash + Debug + 'static {
    /// Holds a value for each node, which is the default until it is set.
    type Table<V: Clone + Default>: Clone + Default + IndexMut<Self, Output = V>;
}

pub trait Edges {
    type Node: Node;

    fn succs(&self, node: Self::Node) -> &[Self::Node];

    fn preds(&self, node: Self::Node) -> impl DoubleEndedIterator<Item = Self::Node> + Clone;

    /// Whether code from the loop at `header` can go to the end of `node`, which leads only there.
    fn takes_hoisted_code(&self, node: Self::Node, header: Self::Node) -> bool;
}

/// The edges of one function.
pub trait Graph: Edges {
    /// In the order of the text, so the entry is first.
    fn nodes(&self) -> impl Iterator<Item = Self::Node>;
}

/// What a depth-first walk finds, which takes each node's successors from the first to the last.
pub struct Walk<N> {
    /// The nodes as it meets them.
    pub pre_order: Vec<N>,
    /// The nodes as it leaves them.
    pub post_order: Vec<N>,
}

impl<N: Node> Walk<N> {
    pub fn new(graph: &impl Graph<Node = N>) -> Walk<N> {
        Walk::from(graph, graph.nodes().next())
    }

    pub fn from(graph: &impl Edges<Node = N>, start: Option<N>) -> Walk<N> {
        let mut walk = Walk { pre_order: Vec::new(), post_order: Vec::new() };
        let (mut seen, mut path, mut visit) = (N::Table::<bool>::default(), Vec::new(), start);
        loop {
            if let Some(node) = visit.filter(|&node| !std::mem::replace(&mut seen[node], true)) {
                walk.pre_order.push(node);
                path.push((node, graph.succs(node).iter()));
            }
            let Some((node, succs)) = path.last_mut() else { return walk };
            visit = succs.next().copied();
            if visit.is_none() {
                walk.post_order.push(*node);
                path.pop();
            }
        }
    }

    pub fn reverse_post_order(mut self) -> Vec<N> {
        self.post_order.reverse();
        self.post_order
    }
}

/// A [`Node::Table`] for keys that are far apart.
#[derive(Clone, Debug)]
pub struct SparseTable<K, V> {
    values: FxHashMap<K, V>,
    default: V,
}

impl<K, V: Default> Default for SparseTable<K, V> {
    fn default() -> Self {
        SparseTable { values: FxHashMap::default(), default: V::default() }
    }
}

impl<K: Eq + Hash, V> Index<K> for SparseTable<K, V> {
    type Output = V;
    fn index(&self, key: K) -> &V {
        self.values.get(&key).unwrap_or(&self.default)
    }
}

impl<K: Eq + Hash, V: Default> IndexMut<K> for SparseTable<K, V> {
    fn index_mut(&mut self, key: K) -> &mut V {
        self.values.entry(key).or_default()
    }
}
