//! What nearly every pass needs.

pub use ir::{
    Access, BlockId, Builder, Constant, Detail, Draft, Flags, Float, GlobalId, Int, Intrinsic, MdId, Module, Op,
    Ordering, Pos, Predicate, RmwOp, Type, TypeId, Use, ValueId, intrinsic,
};
pub use ir_analysis::{
    Context, Cycles, Dominators, Effects, Loop, LoopValues, Loops, PostDominators, Uniformity, ValueDominance, Walk,
};
pub use rustc_hash::{FxHashMap, FxHashSet};
pub use support::{Arrange, Error, Flag, Result};

pub use crate::manager::{Pass, Run};

/// A map that keeps the order of insertion.
pub type OrderedMap<K, V> = indexmap::IndexMap<K, V, rustc_hash::FxBuildHasher>;
pub type OrderedSet<K> = indexmap::IndexSet<K, rustc_hash::FxBuildHasher>;
