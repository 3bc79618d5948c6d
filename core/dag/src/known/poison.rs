//! Whether a value may be `undef` or poison, and whether an operation may make it so.

use super::Probe;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Taint {
    Poison,
    UndefOrPoison,
}

impl Dag {
    /// The flags of a node that make its result poison when they do not hold.
    pub fn poisoning_flags(&self, node: impl Into<Node>) -> Flags {
        let wrapping = Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP | Flags::IN_BOUNDS;
        let bits = Flags::EXACT | Flags::DISJOINT | Flags::NON_NEGATIVE | Flags::SAME_SIGN;
        self.flags(node) & (wrapping | bits | Flags::NO_NANS | Flags::NO_INFS)
    }
}

impl Probe<'_> {
    pub fn is_never(&self, taint: Taint) -> bool {
        let (d, op) = (self.d, self.op());
        if op == Op::Freeze {
            return true;
        }
        if self.is_exhausted() {
            return false;
        }
        let slots = 0..d.arg_count(self.value);
        let clean_sources = || self.sources().is_some_and(|all| all.iter().all(|it| it.is_never(taint)));
        match op {
            _ if d.is_number(self.value) => true,
            Op::Condcode | Op::ValueType | Op::FrameIndex | Op::TargetFrameIndex | Op::CopyFromReg => true,
            Op::Poison => false,
            Op::Undef => taint == Taint::Poison,
            Op::BuildVector | Op::ExtractSubvector | Op::InsertSubvector | Op::VectorShuffle => clean_sources(),
            Op::ExtractVectorElt if self.fixed_lane(1).is_some() => clean_sources(),
            Op::InsertVectorElt if self.fixed_lane(2).is_some() => {
                self.sources().into_iter().flatten().all(|it| it.past_other_insertions().is_never(taint))
            }
            Op::ScalarToVector => !self.may_make(taint) && (!self.lanes.bit(0) || self.whole_arg(0).is_never(taint)),
            _ if op.target_number().is_none() && !d.poisoning_flags(self.value).is_empty() => false,
            Op::Shl | Op::Srl | Op::Sra => !self.may_make(taint) && self.arg(0).is_never(taint),
            _ if keeps_lanes_apart(op) => {
                !self.may_make(taint) && slots.into_iter().all(|it| self.arg(it).is_never(taint))
            }
            _ => {
                !d.probe(self.value).at_depth(self.depth).may_make(taint)
                    && slots.into_iter().all(|it| self.whole_arg(it).is_never(taint))
            }
        }
    }

    /// Looks past insertions into other lanes, at no cost in depth.
    fn past_other_insertions(mut self) -> Self {
        while self.op() == Op::InsertVectorElt && self.fixed_lane(2).is_some_and(|lane| !self.lanes.bit(lane)) {
            self = self.about(self.d.arg(self.value, 0));
        }
        self
    }

    /// Whether the result may be tainted when no operand is. [Flags](Dag::poisoning_flags) are left out of account.
    pub(crate) fn may_make(&self, taint: Taint) -> bool {
        let (d, op) = (self.d, self.op());
        let may_miss = |slot: usize| {
            let count = self.whole_arg(0).lanes.bits();
            self.whole_arg(slot).bits().max(false).limited(count) == count
        };
        match op {
            Op::Setcc | Op::SelectCc => {
                let cond = d.cond(d.arg(self.value, d.arg_count(self.value) - 1));
                !d.ty(d.arg(self.value, 0)).holds_ints() && cond.is_some_and(|it| it.on_nan().is_none())
            }
            Op::Shl | Op::Srl | Op::Sra => self.shift_amounts().is_none(),
            Op::CttzZeroUndef | Op::CtlzZeroUndef => !self.whole_arg(0).is_never_zero(),
            Op::ScalarToVector => taint == Taint::UndefOrPoison && self.lanes.active_bits() > 1,
            Op::InsertVectorElt => may_miss(2),
            Op::ExtractVectorElt => may_miss(1),
            Op::VectorShuffle => self.has_shuffled_gap(),
            _ => !is_total(op) && !self.target().is_some_and(|target| target.is_total(op)),
        }
    }
}

/// Those for which llc follows single lanes into the operands.
#[rustfmt::skip]
fn keeps_lanes_apart(op: Op) -> bool {
    op.is_logic() || op.extension().is_some() || matches!(op,
        Op::Bswap | Op::Ctpop | Op::Bitreverse | Op::Add | Op::Sub | Op::Mul | Op::Saddsat | Op::Uaddsat | Op::Ssubsat
        | Op::Usubsat | Op::Smin | Op::Smax | Op::Umin | Op::Umax | Op::Truncate | Op::Vselect)
}

/// Whether the result is defined for all operands.
#[rustfmt::skip]
fn is_total(op: Op) -> bool {
    // Sums and products with carries, overflow flags or saturation; high halves, averages, extrema and logic.
    (Op::Addc..=Op::Usubsat).contains(&op) || (Op::Mulhu..=Op::Abs).contains(&op) || matches!(op,
        Op::Add | Op::Sub | Op::Mul | Op::Rotl | Op::Rotr | Op::Fshl | Op::Fshr
        | Op::Bswap | Op::Bitreverse | Op::Cttz | Op::Ctlz | Op::Ctls | Op::Ctpop | Op::Parity
        | Op::SignExtend | Op::ZeroExtend | Op::Truncate | Op::SignExtendInreg | Op::SignExtendVectorInreg
        | Op::ZeroExtendVectorInreg | Op::Bitcast | Op::Freeze | Op::Select | Op::Vselect
        | Op::BuildVector | Op::BuildPair | Op::ConcatVectors | Op::InsertSubvector | Op::ExtractSubvector
        | Op::VectorCompress
        | Op::Fabs | Op::Fneg | Op::Fadd | Op::Fsub | Op::Fmul | Op::Fdiv | Op::Frem | Op::Fcopysign | Op::Fma | Op::Fmad
        | Op::Fmuladd | Op::FpExtend | Op::FpToSintSat | Op::FpToUintSat)
}
