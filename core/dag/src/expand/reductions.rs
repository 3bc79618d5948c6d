//! Reducing a vector to one value.

use crate::prelude::*;

/// The operation that a reduction repeats.
pub fn reduction_step(reduction: Op) -> Op {
    match reduction {
        Op::VecreduceFadd | Op::VecreduceSeqFadd => Op::Fadd,
        Op::VecreduceFmul | Op::VecreduceSeqFmul => Op::Fmul,
        Op::VecreduceFmax => Op::Fmaxnum,
        Op::VecreduceFmin => Op::Fminnum,
        Op::VecreduceFmaximum => Op::Fmaximum,
        Op::VecreduceFminimum => Op::Fminimum,
        Op::VecreduceMul => Op::Mul,
        Op::VecreduceAnd => Op::And,
        Op::VecreduceOr => Op::Or,
        Op::VecreduceXor => Op::Xor,
        Op::VecreduceSmax => Op::Smax,
        Op::VecreduceSmin => Op::Smin,
        Op::VecreduceUmax => Op::Umax,
        Op::VecreduceUmin => Op::Umin,
        _ => Op::Add,
    }
}

impl Dag {
    /// Halves are joined while the target can do so, and then lanes. A reduction with a start goes lane by lane.
    pub(crate) fn expand_reduction(&self, node: Node) -> Value {
        let (at, op, ty) = (self.at(node), self.op(node), self.ty(node));
        let step = |a, b| at.like(node).binary(reduction_step(op), a, b);
        if let [start, vector] = self.args(node)[..] {
            return self.lanes(vector).into_iter().fold(start, step);
        }
        let mut vector = self.arg(node, 0);
        let can_halve = |whole: Ty| {
            whole.lane_count() > 1
                && whole.lane_count().is_power_of_two()
                && self.legal.is_native_or_custom(reduction_step(op), whole.halved())
        };
        while can_halve(self.ty(vector)) {
            let [low, high] = at.split(vector);
            vector = step(low, high);
            if self.legal.is_native_or_custom(op, self.ty(vector)) {
                return at.like(node).node(op, ty, [vector]);
            }
        }
        let lanes = self.lanes(vector);
        let result = lanes[1..].iter().copied().fold(lanes[0], step);
        if self.ty(result) == ty { result } else { at.extend(Extension::Any, ty, result) }
    }
}
