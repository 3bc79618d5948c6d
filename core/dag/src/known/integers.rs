//! Facts about integers that known bits alone do not give: powers of two, zeros, overflow, and alignment.

use ir_analysis::values::{Overflow, Range};
use mir::{Symbol, SymbolOperand, align_at_offset};

use super::Probe;
use crate::prelude::*;

/// These two questions are always about all lanes.
impl Probe<'_> {
    pub fn is_power_of_two(&self) -> bool {
        let (d, width) = (self.d, self.width());
        if self.is_exhausted() {
            return false;
        }
        let arg = |slot: usize| self.whole_arg(slot).is_power_of_two();
        let shifts = |bit: Int| self.whole_arg(0).int() == Some(bit) || arg(0) && self.is_never_zero();
        match self.op() {
            Op::Shl => shifts(Int::one(width)),
            Op::Srl => shifts(Int::min_signed(width)),
            Op::Rotl | Op::Rotr | Op::ZeroExtend => arg(0),
            Op::Smin | Op::Smax | Op::Umin | Op::Umax => arg(0) && arg(1),
            Op::Select | Op::Vselect => arg(1) && arg(2),
            // `x & -x` is the lowest bit of `x`.
            Op::And => (0..2).any(|slot| {
                let (x, other) = (self.whole_arg(slot), d.arg(self.value, 1 - slot));
                let negates = |[zero, y]: [Value; 2]| y == x.value && d.is_zero_or_splat(d.without_bitcasts(zero));
                d.as_op(other, Op::Sub).is_some_and(negates) && x.at_depth(self.depth).is_never_zero()
            }),
            _ => d.all_lanes_with(self.value, Allow::Truncation, |it| {
                it.is_some_and(|it| it.trunc(width).is_power_of_two())
            }),
        }
    }

    pub fn is_never_zero(&self) -> bool {
        let (d, op, flags) = (self.d, self.op(), self.flags());
        if self.is_exhausted() {
            return false;
        }
        let arg = |slot: usize| self.whole_arg(slot).is_never_zero();
        let bits = |slot: usize| self.whole_arg(slot).bits();
        let does_not_wrap = flags.intersects(Flags::NO_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP);
        let has_a_one = || d.probe(self.value).at_depth(self.depth).bits().is_non_zero();
        match op {
            Op::Or | Op::Uaddsat | Op::Umax => arg(1) || arg(0),
            Op::Select | Op::Vselect => arg(1) && arg(2),
            Op::Umin => arg(1) && arg(0),
            Op::Smax | Op::Smin => {
                let known = [bits(0), bits(1)];
                known.iter().any(if op == Op::Smax { KnownBits::is_positive } else { KnownBits::is_negative })
                    || known.iter().all(KnownBits::is_non_zero)
                    || arg(1) && arg(0)
            }
            Op::Rotl | Op::Rotr | Op::Bitreverse | Op::Bswap | Op::Ctpop | Op::Abs => arg(0),
            Op::ZeroExtend | Op::SignExtend => arg(0),
            Op::Shl if does_not_wrap => arg(0),
            Op::Sra | Op::Srl | Op::Udiv | Op::Sdiv if flags.contains(Flags::EXACT) => arg(0),
            Op::Shl | Op::Sra | Op::Srl => {
                // A shift by the width or more is poison.
                let (ones, farthest) = (bits(0).one, bits(1).max(false).limited(self.width() - 1));
                !(if op == Op::Shl { ones.shl(farthest) } else { ones.lshr(farthest) }).is_zero() || has_a_one()
            }
            Op::Add => flags.contains(Flags::NO_UNSIGNED_WRAP) && (arg(1) || arg(0)) || has_a_one(),
            Op::Sub if d.is_zero(d.arg(self.value, 0)) => arg(1),
            Op::Sub => bits(0).both(&bits(1)).has_conflict(),
            Op::Mul => does_not_wrap && arg(1) && arg(0) || has_a_one(),
            _ => d.all_lanes(self.value, |it| !it.is_zero()) || has_a_one(),
        }
    }
}

impl Dag {
    pub fn have_no_common_bits(&self, a: Value, b: Value) -> bool {
        self.is_masked_against(a, b)
            || self.is_masked_against(b, a)
            || (self.known_bits(a).zero | self.known_bits(b).zero).is_all_ones()
    }

    /// `x & ~m` against `m` or `y & m`, each perhaps resized.
    fn is_masked_against(&self, a: Value, b: Value) -> bool {
        let unresized =
            |it: Value| if matches!(self.op(it), Op::ZeroExtend | Op::Truncate) { self.arg(it, 0) } else { it };
        let (Some([left, right]), b) = (self.as_op(unresized(a), Op::And), unresized(b)) else { return false };
        let masks = [(left, right), (right, left)].map(|(not, other)| self.as_not_under(not, other).map(unresized));
        masks.into_iter().flatten().any(|mask| b == mask || self.op(b) == Op::And && self.args(b).contains(&mask))
    }

    /// The value whose complement this is, at least in the bits of `mask`.
    pub(crate) fn as_not_under(&self, value: Value, mask: Value) -> Option<Value> {
        let Some([narrow]) = self.as_op(value, Op::AnyExtend) else { return self.as_not_with(value, Allow::Undefs) };
        let [wide] = self.as_op(self.as_not_with(narrow, Allow::Undefs)?, Op::Truncate)?;
        let covers = self.ty(narrow).scalar_bits() >= self.int_or_splat(mask)?.active_bits();
        (covers && self.ty(wide) == self.ty(value)).then_some(wide)
    }

    /// Whether an `add`, `sub` or `mul` of the two leaves the range of their type.
    pub fn overflow(&self, op: Op, is_signed: bool, a: Value, b: Value) -> Overflow {
        if self.is_zero(b) || op == Op::Mul && self.is_one(b) {
            return Overflow::Never;
        }
        let by_ranges = |op: ir::Op| {
            let [a, b] = [a, b].map(|it| Range::from_known_bits(&self.known_bits(it), is_signed));
            a.overflow(op, &b, is_signed)
        };
        // The high half of a product is never all ones.
        let takes_a_carry = |high: Value, carry: Value| {
            self.op(high) == Op::UmulLohi && high.index == 1 && self.known_bits(carry).max_active_bits() <= 1
        };
        match op {
            Op::Mul if is_signed => {
                let (count, limit) = (self.sign_bits(a) + self.sign_bits(b), self.ty(a).scalar_bits() + 1);
                let fits = count > limit || count == limit && (self.is_sign_bit_zero(a) || self.is_sign_bit_zero(b));
                if fits { Overflow::Never } else { Overflow::Maybe }
            }
            Op::Mul => by_ranges(ir::Op::Mul),
            _ if is_signed && self.sign_bits(a) > 1 && self.sign_bits(b) > 1 => Overflow::Never,
            Op::Sub => by_ranges(ir::Op::Sub),
            _ if is_signed => Overflow::Maybe,
            _ if takes_a_carry(a, b) || takes_a_carry(b, a) => Overflow::Never,
            _ => by_ranges(ir::Op::Add),
        }
    }

    pub(crate) fn never_overflows(&self, op: Op, is_signed: bool, a: Value, b: Value) -> bool {
        self.overflow(op, is_signed, a, b) == Overflow::Never
    }

    /// The address of a global, with any constants added.
    pub fn as_global_and_offset(&self, mut address: Value) -> Option<(ir::GlobalId, i64)> {
        let mut sum = 0i64;
        while matches!(self.op(address), Op::Add | Op::Ptradd) {
            let [a, b] = self.first_args(address);
            let (base, step) = self.i64(b).map(|step| (a, step)).or_else(|| Some((b, self.i64(a)?)))?;
            address = base;
            sum = sum.wrapping_add(step);
        }
        let Data::Symbol(SymbolOperand { symbol: Symbol::Global(global), offset, .. }) = self.data(address) else {
            return None;
        };
        Some((global, sum.wrapping_add(offset)))
    }

    /// The alignment of an address in a global or in a stack object, in bytes.
    pub(crate) fn pointer_align(&self, address: Value) -> Option<u64> {
        if let Some((global, offset)) = self.as_global_and_offset(address) {
            let align = ir_analysis::values::Query::new(&self.ir).known_align(self.ir[global].value);
            return (align > 1).then(|| align_at_offset(align.min(1 << 31), offset));
        }
        let (base, offset) = match self.as_base_and_offset(address) {
            Some((base, offset)) => (base, offset.to_i64()?),
            None => (address, 0),
        };
        Some(align_at_offset(self.func().frame[self.frame_index(base)?].align, offset))
    }
}
