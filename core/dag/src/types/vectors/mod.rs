//! Vectors without registers. One of one lane becomes a scalar, a long one is split, and one of odd length gains lanes.

pub(super) mod scalarise;
mod shuffles;
pub(super) mod split;
pub(super) mod widen;
mod widen_arithmetic;
mod widen_memory;

use super::{Form, Step};
use crate::prelude::*;

/// Whether each lane of the results depends only on the same lane of the vector operands.
#[rustfmt::skip]
fn is_lanewise(op: Op) -> bool {
    op.is_binary() || op.is_strict() || is_conversion(op)
        || (Op::Fneg..=Op::Fmodf).contains(&op)
        || (Op::Saddo..=Op::Udivfixsat).contains(&op)
        || (Op::Bswap..=Op::CtlzZeroUndef).contains(&op)
        || matches!(op,
            Op::Abs | Op::Freeze | Op::Fcanonicalize | Op::Fcopysign | Op::Fma | Op::Fshl | Op::Fshr | Op::Scmp | Op::Ucmp
            | Op::Setcc | Op::IsFpclass | Op::AssertZext | Op::AssertSext | Op::AssertNoFPClass | Op::Addrspacecast
            | Op::SignExtendInreg | Op::FpToSintSat | Op::FpToUintSat | Op::ArithFence)
}

fn is_conversion(op: Op) -> bool {
    op.extension().is_some()
        || matches!(
            op,
            Op::Truncate | Op::FpExtend | Op::FpRound | Op::FpToSint | Op::FpToUint | Op::SintToFp | Op::UintToFp
        )
}

fn is_strict_conversion(op: Op) -> bool {
    (Op::StrictFpToSint..=Op::StrictFsetccs).contains(&op)
}

/// For the operations that extend the first lanes of their operand.
fn low_lane_extension(op: Op) -> Option<Extension> {
    match op {
        Op::AnyExtendVectorInreg => Some(Extension::Any),
        Op::SignExtendVectorInreg => Some(Extension::Sign),
        Op::ZeroExtendVectorInreg => Some(Extension::Zero),
        _ => None,
    }
}

fn extending_low_lanes(extension: Extension) -> Op {
    match extension {
        Extension::Any => Op::AnyExtendVectorInreg,
        Extension::Sign => Op::SignExtendVectorInreg,
        Extension::Zero => Op::ZeroExtendVectorInreg,
    }
}

impl Step<'_> {
    /// The same operation on so many lanes, or on scalars if that is 0.
    fn on_lanes(&self, at: At, lanes: u32, args: impl AsRef<[Value]>) -> Value {
        let (d, args) = (self.d, args.as_ref());
        let reshape = |ty: Ty| if ty.is_vector() { ty.with_lanes(lanes) } else { ty };
        let types: crate::Types = d.types(self.node).into_iter().map(reshape).collect();
        match (self.op, d.data(self.node)) {
            (Op::SignExtendInreg, _) => {
                at.sign_extend_in_place(args[0], d.named_type(args[1]).map_or(types[0], reshape))
            }
            (_, Data::Spaces { from, to }) => at.address_space_cast(types[0], args[0], from, to),
            _ => at.multi(self.op, types, args),
        }
    }

    /// The operands, with something else for each vector.
    fn map_vectors(&self, mut change: impl FnMut(Value) -> Value) -> Values {
        self.d
            .args(self.node)
            .into_iter()
            .map(|arg| if self.d.ty(arg).is_vector() { change(arg) } else { arg })
            .collect()
    }

    /// Deals with the result that is not the illegal one, if there are two. It has this form if its type takes the same action,
    /// and else is replaced.
    fn settle_other(&self, form: impl FnOnce(usize) -> Form, whole: impl FnOnce(usize, Ty) -> Value) {
        if self.d.result_count(self.node) == 2 {
            let index = 1 - self.value.index as usize;
            let other = self.node.result(index);
            match self.action(other) == self.action(self.value) {
                true => self.ledger.record(other, form(index)),
                false => self.replace(index, whole(index, self.d.ty(other))),
            }
        }
    }

    fn insert_lane(&self, at: At, vector: Value, value: Value, lane: u32) -> Value {
        at.node(Op::InsertVectorElt, self.d.ty(vector), [vector, value, at.index(lane)])
    }
}
