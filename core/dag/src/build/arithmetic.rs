//! Arithmetic, comparisons, casts, and the sums that make addresses.

use ir::{Flags as IrFlags, GepStep, Op as IrOp, Operation, ValueId};

use super::Builder;
use super::operands::{member, node_flags};
use crate::prelude::*;

impl Builder<'_> {
    pub(super) fn arithmetic(&self, operation: Operation) -> Value {
        let at = self.at().flagged(node_flags(operation.flags));
        let op = match operation.op {
            IrOp::FNeg => return at.unary(Op::Fneg, self.value(operation.operands[0])),
            op => Op::of(op).unwrap_or(Op::Undef),
        };
        let [a, b] = self.values_of(operation.operands);
        at.binary(op, a, if op.is_shift() { self.as_amount(a, b) } else { b })
    }

    pub(super) fn as_amount(&self, shifted: Value, amount: Value) -> Value {
        let ty = self.d.shift_type(self.d.ty(shifted));
        if self.d.ty(amount) == ty { amount } else { self.at().resize(Extension::Zero, ty, amount) }
    }

    pub(super) fn condition(&self, predicate: ir::Predicate, flags: Flags) -> Cond {
        let by_default = self.d.func().attr("no-nans-fp-math") == Some("true");
        let has_no_nans = predicate.is_float() && (flags.contains(Flags::NO_NANS) || by_default);
        if has_no_nans { Cond::of(predicate).without_nans() } else { Cond::of(predicate) }
    }

    pub(super) fn comparison(&self, inst: ValueId) -> Value {
        let (flags, [a, b]) = (self.flags_of(inst), self.values_of(&self.ir[inst].operands));
        let cond = self.ir[inst].predicate().map_or(Cond::False, |predicate| self.condition(predicate, flags));
        self.d.with_default_flags(flags, || self.at().compare(a, b, cond))
    }

    pub(super) fn cast(&self, value: ValueId, operation: Operation) -> Value {
        let (at, ty, source) = (self.at(), self.type_of(value), operation.operands[0]);
        let (flagged, operand) = (at.flagged(node_flags(operation.flags)), self.value(source));
        let op = match operation.op {
            IrOp::FpTrunc => return flagged.round(ty, operand, false),
            IrOp::PtrToInt | IrOp::IntToPtr => return at.resize(Extension::Zero, ty, operand),
            IrOp::AddrSpaceCast => {
                let space = |pointer| self.ir.type_address_space(self.ir.scalar_type(self.ir.value_type(pointer)));
                return at.cast_address(ty, operand, space(source).unwrap_or(0), space(value).unwrap_or(0));
            }
            // Constant hoisting hides a constant behind a cast to its own type.
            IrOp::BitCast if ty == self.d.ty(operand) => {
                return self.ir.as_int(source).map_or(operand, |number| at.opaque_constant(ty, number));
            }
            IrOp::BitCast => Op::Bitcast,
            IrOp::Trunc | IrOp::PtrToAddr => Op::Truncate,
            IrOp::ZExt => Op::ZeroExtend,
            IrOp::SExt => Op::SignExtend,
            IrOp::FpExt => Op::FpExtend,
            IrOp::FpToUi => Op::FpToUint,
            IrOp::FpToSi => Op::FpToSint,
            IrOp::UiToFp => Op::UintToFp,
            _ => Op::SintToFp,
        };
        flagged.node(op, ty, [operand])
    }

    pub(super) fn freeze(&self, inst: ValueId) -> Option<Value> {
        if self.is_empty(inst) {
            return None;
        }
        let (at, first) = (self.at(), self.value(self.ir[inst].operands[0]));
        let members = 0..self.d.members(self.ir[inst].ty).len();
        Some(at.merge(members.map(|index| at.unary(Op::Freeze, member(first, index))).collect::<Values>()))
    }

    pub(super) fn element_address(&self, value: ValueId, gep: Operation) -> Value {
        let (d, ir, at, whole) = (self.d, self.ir, self.at(), self.type_of(value));
        let index_bits = ir.index_bits(ir.scalar_type(ir.value_type(value)));
        let flag = |own: IrFlags, flag: Flags| if gep.flags.contains(own) { flag } else { Flags::empty() };
        let unsigned = flag(IrFlags::NUW, Flags::NO_UNSIGNED_WRAP);
        let sum_flags = unsigned | flag(IrFlags::INBOUNDS, Flags::IN_BOUNDS);
        let forwards = sum_flags | flag(IrFlags::NUSW, Flags::NO_UNSIGNED_WRAP);
        let spread = |it: Value| match d.ty(it) {
            ty if whole.is_vector() && !ty.is_vector() => at.splat(ty.with_lanes(whole.lane_count()), it),
            _ => it,
        };

        let mut address = self.value(gep.operands[0]);
        for (step, &index) in ir.gep_steps(gep).zip(&gep.operands[1..]) {
            let (offset, flags) = match (step, ir.splat_int(index)) {
                (_, Some(number)) if number.is_zero() => continue,
                (GepStep::Field(offset), _) => (at.int(d.ty(address), offset), forwards),
                (GepStep::Scaled { stride, .. }, Some(number)) => {
                    let bytes = Int::new(index_bits, stride) * number.sext(index_bits);
                    let offset = at.constant(d.ty(address).with_element(Ty::int(index_bits)), &bytes);
                    (
                        at.resize(Extension::Sign, d.ty(address), offset),
                        if bytes.is_negative() { sum_flags } else { forwards },
                    )
                }
                (GepStep::Scaled { stride, .. }, None) => {
                    let mut index = self.value(index);
                    if d.ty(index).is_vector() != d.ty(address).is_vector() {
                        (index, address) = (spread(index), spread(address));
                    }
                    let index = at.resize(Extension::Sign, d.ty(address), index);
                    let at = at.flagged(unsigned | flag(IrFlags::NUSW, Flags::NO_SIGNED_WRAP));
                    (scaled(at, index, &Int::new(index_bits, stride)), sum_flags)
                }
            };
            address = at.flagged(flags).pointer_sum(address, offset);
        }
        spread(address)
    }
}

fn scaled(at: At, index: Value, stride: &Int) -> Value {
    let ty = at.d.ty(index);
    match stride.exact_log2() {
        Some(0) => index,
        Some(power) => at.shl(index, at.unflagged().shift_amount(ty, power)),
        None => at.mul(index, at.unflagged().constant(ty, &stride.zext(ty.scalar_bits()))),
    }
}

impl At<'_> {
    pub fn cast_address(self, ty: Ty, pointer: Value, from: u32, to: u32) -> Value {
        if self.d.hooks::<dyn super::Hooks>().cast_keeps_bits(from, to) {
            return pointer;
        }
        self.unfolded(Op::Addrspacecast, &[ty], &[pointer], Data::Spaces { from, to })
    }
}
