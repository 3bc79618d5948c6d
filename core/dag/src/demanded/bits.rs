//! The walk by bits: which rules each operation has, and what all share.

use super::{Demand, Walk};
use crate::prelude::*;

impl Demand<'_> {
    /// What is learnt holds only for the demanded bits.
    pub(super) fn walk(&self) -> Walk {
        match self.op() {
            Op::Undef | Op::Poison | Op::TargetConstant => return Ok(self.unknown()),
            Op::Constant | Op::ConstantFP => return Ok(self.bits()),
            _ => {}
        }
        let is_shared = self.is_shared();
        if !is_shared && (self.mask.is_zero() || self.lanes.is_zero()) {
            return self.becomes(self.at().undef(self.ty()));
        }
        if self.is_exhausted() {
            return Ok(self.unknown());
        }
        let whole = is_shared.then(|| self.whole());
        let demand = whole.as_ref().unwrap_or(self);
        let known = demand.walk_operation()?;
        if demand.keeps_its_form() {
            return Ok(known);
        }
        self.offer(demand.as_constant(&known))?;
        Ok(if is_shared && known.is_unknown() && !self.lanes.is_all_ones() { self.bits() } else { known })
    }

    fn walk_operation(&self) -> Walk {
        match self.op() {
            Op::And => self.and(),
            Op::Or => self.or(),
            Op::Xor => self.xor(),
            Op::Select | Op::Vselect => self.choice(1),
            Op::SelectCc => self.choice(2),
            Op::Add | Op::Sub | Op::Mul | Op::Ptradd => self.ring_operation(),
            Op::Smin | Op::Smax | Op::Umin | Op::Umax => self.extremum(),
            Op::Fabs | Op::Fneg | Op::Fcopysign => self.sign_operation(),
            Op::Ctpop if self.mask.is_one() && !self.is_late() && !self.ty().is_vector() => {
                self.becomes(self.at().node(Op::Parity, self.ty(), self.operands::<1>()))
            }
            Op::Shl => self.left_shift(),
            Op::Srl => self.logical_right_shift(),
            Op::Sra => self.arithmetic_right_shift(),
            Op::Fshl | Op::Fshr => self.funnel_shift(),
            Op::Rotl | Op::Rotr => self.rotation(),
            Op::Bitreverse => self.reversal(1),
            Op::Bswap => self.offer(self.byte_swap_as_shift()).and_then(|()| self.reversal(8)),
            Op::ZeroExtend | Op::ZeroExtendVectorInreg => self.extension(Extension::Zero),
            Op::SignExtend | Op::SignExtendVectorInreg => self.extension(Extension::Sign),
            Op::AnyExtend | Op::AnyExtendVectorInreg => self.extension(Extension::Any),
            Op::SignExtendInreg => self.extension_in_place(),
            Op::Truncate => self.truncation(),
            Op::AssertZext => self.zero_assertion(),
            Op::BuildPair => self.pair(),
            Op::Bitcast => self.bitcast(),
            Op::ScalarToVector | Op::InsertVectorElt | Op::InsertSubvector | Op::ConcatVectors => self.moved_bits(),
            Op::ExtractVectorElt | Op::ExtractSubvector | Op::VectorShuffle => self.moved_bits(),
            // llc does not read `!range` here.
            Op::Load => Ok(self.zero_extended_bits().map_or_else(|| self.unknown(), |bits| self.within(bits))),
            _ => Ok(self.bits()),
        }
    }

    /// The width in memory of a load that extends with zeros.
    fn zero_extended_bits(&self) -> Option<u32> {
        let load = self.d.as_load(self.value)?;
        (load.extension == Some(Extension::Zero)).then(|| load.memory_ty.scalar_bits())
    }

    /// These are not turned into constants, since other rules would turn them back or do better.
    fn keeps_its_form(&self) -> bool {
        match self.op() {
            Op::BuildVector | Op::InsertVectorElt => true,
            Op::Bitcast => self.depth > 0,
            _ => self.zero_extended_bits().is_some(),
        }
    }

    fn as_constant(&self, known: &KnownBits) -> Option<Value> {
        let (d, ty) = (self.d, self.ty());
        if !self.is_within(&(&known.zero | &known.one)) || d.args(self.value).iter().any(|&arg| d.is_opaque(arg)) {
            return None;
        }
        match ty.float_kind() {
            Some(kind) => Some(self.at().float_constant(ty, Float { kind, bits: known.one.to_u128()? })),
            None => ty.holds_ints().then(|| self.at().constant(ty, &known.one)),
        }
    }

    /// A select whose arms are in slot `first` and the next.
    fn choice(&self, first: usize) -> Walk {
        Ok(self.passed_to(first + 1).walk()?.either(&self.passed_to(first).walk()?))
    }

    /// A 64-bit operation whose high half is not needed takes one register.
    pub(super) fn in_low_half(&self) -> Option<Value> {
        if self.ty() != Ty::I64 || self.d.use_count(self.value) != 1 || self.mask.active_bits() > 32 {
            return None;
        }
        let at = self.at();
        let op = if self.op() == Op::Ptradd { Op::Add } else { self.op() };
        let [a, b] = self.operands().map(|it| at.truncate(Ty::I32, it));
        Some(at.extend(Extension::Any, Ty::I64, at.flagged(self.flags() & Flags::DISJOINT).binary(op, a, b)))
    }
}
