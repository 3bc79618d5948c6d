//! Conversions of floats: to integers that saturate, and to and from `bfloat`, which is the high half of a `float`.

use crate::prelude::*;

/// The float nearest to an integer on the side of zero.
fn toward_zero(kind: ir::FloatKind, number: &Int, is_signed: bool) -> Float {
    let size = if is_signed { number.abs() } else { number.clone() };
    let lost = size.active_bits().saturating_sub(kind.precision());
    let exact = Float::from_int(kind, &size.lshr(lost).shl(lost), false);
    let size = if exact.is_finite() { exact } else { Float::largest(kind) };
    if is_signed && number.is_negative() { -size } else { size }
}

impl Dag {
    /// `fp_to_sint_sat` and `fp_to_uint_sat`. A NaN gives 0.
    pub(crate) fn expand_saturating_conversion(&self, node: Node) -> Option<Value> {
        let (at, ty, [mut value, range]) = (self.at(node), self.ty(node), self.first_args(node));
        let (is_signed, bits) = (self.op(node) == Op::FpToSintSat, self.named_type(range)?.scalar_bits());
        let ends = match is_signed {
            true => [Int::min_signed(bits), Int::max_signed(bits)].map(|end| end.sext(ty.scalar_bits())),
            false => [0, bits].map(|ones| Int::low_ones(ty.scalar_bits(), ones)),
        };
        if matches!(self.ty(value), Ty::F16 | Ty::BF16) {
            value = at.node(Op::FpExtend, Ty::F32, [value]);
        }
        let kind = self.ty(value).float_kind()?;
        let [floor, ceiling] =
            ends.each_ref().map(|end| at.float_constant(self.ty(value), toward_zero(kind, end, is_signed)));
        let [least, most] = ends.map(|end| at.constant(ty, &end));
        let plain = at.node(if is_signed { Op::FpToSint } else { Op::FpToUint }, ty, [value]);
        let raised = at.select(at.compare(value, floor, Cond::Ult), least, plain);
        let clamped = at.select(at.compare(value, ceiling, Cond::Ogt), most, raised);
        if !is_signed {
            return Some(clamped);
        }
        let zero = at.zero(ty);
        Some(at.select(at.compare(value, value, Cond::Uo), zero, clamped))
    }

    /// `fp_to_bf16`, which drops the low bits. The result is a `bfloat` or its bits.
    pub(crate) fn expand_cut_to_bfloat(&self, node: Node) -> Value {
        let (at, ty, mut value) = (self.at(node), self.ty(node), self.arg(node, 0));
        if self.ty(value) != Ty::F32 {
            value = at.round(Ty::F32, value, false);
        }
        if !self.is_never_signaling(value) {
            value = at.like(node).unary(Op::Fcanonicalize, value);
        }
        let bits = at.shift_by(Op::Srl, at.node(Op::Bitcast, Ty::I32, [value]), 16);
        at.node(Op::Bitcast, ty, [at.resize(Extension::Any, ty.as_ints(), bits)])
    }
}

impl At<'_> {
    /// From a `bfloat` or its bits.
    pub(crate) fn widen_bfloat(self, ty: Ty, value: Value) -> Value {
        let bits = self.resize(Extension::Any, Ty::I32, self.node(Op::Bitcast, self.d.ty(value).as_ints(), [value]));
        let single = self.node(Op::Bitcast, Ty::F32, [self.shift_by(Op::Shl, bits, 16)]);
        self.node(Op::FpExtend, ty, [single])
    }

    /// Rounds to the nearest, and a tie to even. A NaN becomes a quiet one.
    pub(crate) fn round_to_bfloat(self, value: Value) -> Value {
        const QUIET: u32 = 1 << 22;
        let like = |element| self.d.ty(value).with_element(element);
        let (ints, is_nan) = (like(Ty::I32), self.compare(value, value, Cond::Uo));
        let bits = self.node(Op::Bitcast, ints, [self.round_to_odd(like(Ty::F32), value)]);
        let (nan, one) = (self.or(bits, self.int(ints, QUIET)), self.int(ints, 1));
        let is_odd = self.and(self.shift_by(Op::Srl, bits, 16), one);
        let rounded = self.add(bits, self.add(self.int(ints, 0x7fff), is_odd));
        let high = self.shift_by(Op::Srl, self.select(is_nan, nan, rounded), 16);
        self.node(Op::Bitcast, like(Ty::BF16), [self.truncate(like(Ty::I16), high)])
    }

    /// An inexact result is odd, so that rounding it once more gives what a single rounding would.
    pub fn round_to_odd(self, ty: Ty, value: Value) -> Value {
        let (wide, ints) = (self.d.ty(value), ty.as_ints());
        if wide.element() == ty.element() {
            return value;
        }
        let nearest = self.resize_float(ty, value);
        let restored = self.resize_float(wide, nearest);
        let (bits, up, down) = (self.node(Op::Bitcast, ints, [nearest]), self.int(ints, 1), self.all_ones(ints));
        let is_odd = self.compare(self.and(bits, up), self.zero(ints), Cond::Ne);
        let stays = self.or(self.compare(value, restored, Cond::Ueq), is_odd);
        let has_shrunk = self.compare(self.unary(Op::Fabs, value), self.unary(Op::Fabs, restored), Cond::Ogt);
        let neighbour = self.add(bits, self.select(has_shrunk, up, down));
        self.node(Op::Bitcast, ty, [self.select(stays, bits, neighbour)])
    }
}
