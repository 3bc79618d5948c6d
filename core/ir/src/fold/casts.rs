//! Folds casts, and pairs of casts.

use std::cmp::Ordering;

use crate::{Float, FloatKind, Module, Op, TypeId, ValueId};

impl Module {
    pub(super) fn fold_cast(&mut self, op: Op, value: ValueId, to: TypeId) -> Option<ValueId> {
        let from = self.value_type(value);
        if self.is_poison(value) {
            return Some(self.poison(to));
        }
        if self.is_undef(value) {
            let cannot_give_all = matches!(op, Op::ZExt | Op::SExt | Op::UiToFp | Op::SiToFp);
            return Some(if cannot_give_all { self.zero(to) } else { self.undef(to) });
        }
        if self.is_zero(value) && op != Op::AddrSpaceCast {
            return Some(self.zero(to));
        }
        if let Some(first) = self.op(value).filter(|first| first.is_cast()) {
            let inner = self.operands(value)[0];
            if let Some(both) = self.merged_cast([first, op], [self.value_type(inner), from, to], false) {
                return self.fold_plain(both, to, &[inner]);
            }
        }
        if self.is_vector(to) && self.lanes(to) == self.lanes(from) {
            return self.fold_lanes(to, [value], |ir, lane| ir.fold_plain(op, ir.scalar_type(to), &lane));
        }
        if op == Op::BitCast {
            return self.fold_bit_cast(value, to);
        }
        self.convert_number(op, value, to)
    }

    fn convert_number(&mut self, op: Op, value: ValueId, to: TypeId) -> Option<ValueId> {
        if [self.value_type(value), to].iter().any(|&ty| self.float_kind(ty) == Some(FloatKind::PpcFp128)) {
            return None;
        }
        let bits = self.scalar_bits(to);
        Some(match op {
            Op::Trunc | Op::ZExt => self.int_of(to, self.as_int(value)?.zext(bits)),
            Op::SExt => self.int_of(to, self.as_int(value)?.sext(bits)),
            Op::FpTrunc | Op::FpExt => self.float_of(to, self.as_float(value)?.convert(self.float_kind(to)?)),
            Op::UiToFp | Op::SiToFp => {
                self.float_of(to, Float::from_int(self.float_kind(to)?, self.as_int(value)?, op == Op::SiToFp))
            }
            Op::FpToUi | Op::FpToSi => match self.as_float(value)?.to_int(bits, op == Op::FpToSi) {
                Some(int) => self.int_of(to, int),
                None => self.poison(to),
            },
            _ => return None,
        })
    }

    /// Lanes are not regrouped, since their order in memory is the data layout's to say.
    fn fold_bit_cast(&mut self, value: ValueId, to: TypeId) -> Option<ValueId> {
        if self.value_type(value) == to {
            return Some(value);
        }
        if self.is_all_ones(value) {
            return Some(self.all_ones(to));
        }
        match (self.as_int(value), self.as_float(value)) {
            (None, None) => None,
            _ if self.is_vector(to) => {
                let vector = self.vector(&[value]);
                self.fold_plain(Op::BitCast, to, &[vector])
            }
            (Some(int), _) => Some(self.float_of(to, Float { kind: self.float_kind(to)?, bits: int.to_u128()? })),
            (_, Some(float)) => self.is_int(to).then(|| self.int_of(to, float.to_bits())),
        }
    }

    /// The one cast that does what two do in turn, between these three types. A `bitcast` stands for none at all.
    /// Casts through a pointer merge only if `knows_layout`.
    pub fn merged_cast(
        &self,
        [first, second]: [Op; 2],
        [from, middle, to]: [TypeId; 3],
        knows_layout: bool,
    ) -> Option<Op> {
        use Op::*;
        let regroups = |op: Op, a: TypeId, b: TypeId| op == BitCast && self.is_vector(a) != self.is_vector(b);
        let [from_bits, middle_bits, to_bits] = [from, middle, to].map(|ty| self.scalar_bits(ty));
        let by_width = |widen: Op, narrow: Op| match from_bits.cmp(&to_bits) {
            Ordering::Less => Some(widen),
            Ordering::Greater => Some(narrow),
            Ordering::Equal => (from == to).then_some(BitCast),
        };
        match (first, second) {
            (BitCast, BitCast) => Some(BitCast),
            _ if regroups(first, from, middle) || regroups(second, middle, to) => None,
            (Trunc | PtrToInt, Trunc) | (ZExt, ZExt | SExt) | (SExt, SExt) | (IntToPtr | AddrSpaceCast, BitCast) => {
                Some(first)
            }
            (ZExt, UiToFp | IntToPtr) | (SExt, SiToFp) | (FpExt, FpToUi | FpToSi | FpExt) => Some(second),
            (BitCast, PtrToInt | PtrToAddr | AddrSpaceCast) => Some(second),
            (ZExt, SiToFp) => Some(UiToFp),
            (ZExt | SExt, Trunc) | (FpExt, FpTrunc) => by_width(first, second),
            (UiToFp | SiToFp | FpTrunc | FpExt, BitCast) => (to == middle).then_some(first),
            (_, BitCast) => (!self.is_vector(from) && self.is_int(to)).then_some(first),
            (BitCast, Trunc | ZExt | SExt | UiToFp | SiToFp | IntToPtr) => self.is_int(from).then_some(second),
            (AddrSpaceCast, AddrSpaceCast) => Some(if from == to { BitCast } else { AddrSpaceCast }),
            (PtrToInt, IntToPtr) => (knows_layout && from == to && middle_bits >= from_bits).then_some(BitCast),
            (IntToPtr, PtrToInt | PtrToAddr) if knows_layout => {
                let kept = if second == PtrToAddr { self.index_bits(middle) } else { middle_bits };
                if kept < from_bits.min(to_bits) { None } else { by_width(ZExt, Trunc) }
            }
            _ => None,
        }
    }
}
