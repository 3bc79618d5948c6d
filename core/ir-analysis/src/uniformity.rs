//! Which values of a function are the same in all lanes of a wave.

use ir::{BlockId, GlobalId, Module, Use, ValueId};
pub use support::graph::divergence::Nature;
use support::graph::divergence::{Divergence, Flow};

use crate::Context;

pub trait Hooks {
    /// Whether more than one lane can run the function.
    fn has_lanes(&self) -> bool;

    /// Of an argument or an instruction.
    fn nature(&self, ir: &Module, value: ValueId) -> Nature;
}

/// Values and blocks that are made later count as uniform.
pub struct Uniformity(Divergence<BlockId, ValueId>);

impl Uniformity {
    pub fn new(ir: &Module, function: GlobalId, cx: &Context) -> Uniformity {
        let target = cx.hooks::<dyn Hooks>();
        let has_lanes = target.has_lanes();
        let nature =
            |value| if ir.call_has(value, "nodivergencesource") { Nature::Uniform } else { target.nature(ir, value) };
        let values = ir.args(function).chain(ir.body(function)).take_while(|_| has_lanes);
        Uniformity(Divergence::new(&ir.cfg(function), &Values(ir), values.map(|value| (value, nature(value)))))
    }

    pub fn is_divergent(&self, value: ValueId) -> bool {
        self.0.items.contains(&value)
    }

    pub fn is_uniform(&self, value: ValueId) -> bool {
        !self.is_divergent(value)
    }

    /// Whether lanes may leave `block` by different edges.
    pub fn has_divergent_branch(&self, block: BlockId) -> bool {
        self.0.branches.contains(&block)
    }

    /// A value that is uniform in its cycle can still differ between lanes where it is used outside.
    pub fn is_divergent_use(&self, ir: &Module, at: Use) -> bool {
        let value = ir[at.user].operands[at.index];
        self.is_divergent(value)
            || ir.block_of(value).is_some_and(|home| self.0.is_ragged_between(home, ir[at.user].parent))
    }
}

struct Values<'a>(&'a Module);

impl Flow<BlockId> for Values<'_> {
    type Item = ValueId;

    fn items(&self, block: BlockId) -> impl Iterator<Item = ValueId> {
        self.0.insts(block)
    }

    fn home(&self, inst: ValueId) -> BlockId {
        self.0[inst].parent
    }

    fn is_terminator(&self, value: ValueId) -> bool {
        self.0.instruction(value).is_some_and(|inst| inst.op.is_terminator())
    }

    fn users(&self, value: ValueId) -> impl Iterator<Item = ValueId> {
        self.0.users(value)
    }

    /// A phi's own value and `undef` do not count.
    fn choices(&self, block: BlockId) -> impl Iterator<Item = ValueId> {
        let ir = self.0;
        ir.phis(block).filter(|&phi| {
            let mut values = ir[phi].operands.iter().filter(|&&value| value != phi && !ir.is_undef(value));
            values.next().is_some_and(|first| values.any(|other| other != first))
        })
    }
}
