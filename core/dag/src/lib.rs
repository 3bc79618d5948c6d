//! The selection DAG: the graph that stands for one block between LLVM IR and MIR, and the phases that change it.
//!
//! A [`Dag`] is changed through a shared reference, so that calls which make nodes can nest as the nodes do. Three orders show
//! in llc's output, and all are kept: that of the list of nodes, that of each node's uses, and that of the IR.
//!
//! The engine takes for granted what holds on every AMD GPU: memory is little-endian, a comparison gives `i1`, true is 1, and
//! an index into a vector is an `i32`.

pub mod build;
pub mod combine;
mod cond;
pub mod demanded;
pub mod emit;
mod expand;
pub mod film;
pub mod fold;
mod graph;
pub mod known;
pub mod lowering;
mod make;
pub mod memory;
mod operations;
mod ops;
mod phases;
mod read;
pub mod reciprocal;
pub mod schedule;
pub mod select;
mod selection;
mod setcc;
mod text;
mod trace;
mod types;
mod variables;

pub use cond::Cond;
pub use graph::*;
pub use make::*;
pub use ops::*;
pub use phases::Phase;
pub use read::{Load, Store};
pub use selection::*;
pub use trace::Trace;

pub mod prelude {
    pub use ir::{Float, Int, Intrinsic};
    pub use ir_analysis::legality::{Action, Extension, NodeOp as Op, TypeAction, ValueType as Ty};
    pub use ir_analysis::values::KnownBits;
    pub use mir::{InstFlags as Flags, MemFlags, MemOperand};
    pub use support::{Error, Result};

    pub use crate::combine::{Combiner, Rule};
    pub use crate::fold::Allow;
    pub use crate::known::Taint;
    pub use crate::memory::MemExt;
    pub use crate::{Access, At, Cond, Dag, Data, Node, OpKind, Pointee, Stage, TyExt, Value, Values};
    pub use crate::{both_ways, fits, need, rewrites, rules, take};
}
