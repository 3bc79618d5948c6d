//! Folds the operations of one and two numbers.

use crate::{Float, FloatKind, Int, Module, Op, TypeId, ValueId};

impl Op {
    /// What an integer operation gives for two numbers, whatever its flags. `None` is poison.
    pub fn on_ints(self, a: &Int, b: &Int) -> Option<Int> {
        let amount = b.limited(a.bits());
        let overflows = matches!(self, Op::SDiv | Op::SRem) && a.is_min_signed() && b.is_all_ones();
        if overflows || (self.is_division() && b.is_zero()) || (self.is_shift() && amount == a.bits()) {
            return None;
        }
        Some(match self {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::UDiv => a.udiv(b),
            Op::SDiv => a.sdiv(b),
            Op::URem => a.urem(b),
            Op::SRem => a.srem(b),
            Op::Shl => a.shl(amount),
            Op::LShr => a.lshr(amount),
            Op::AShr => a.ashr(amount),
            _ => return None,
        })
    }

    pub fn on_floats(self, a: Float, b: Float) -> Option<Float> {
        match self {
            _ if a.kind == FloatKind::PpcFp128 => None,
            Op::FAdd => Some(a + b),
            Op::FSub => Some(a - b),
            Op::FMul => Some(a * b),
            Op::FDiv => Some(a / b),
            Op::FRem => Some(a % b),
            _ => None,
        }
    }
}

impl Module {
    /// The second operand that makes `op` give its first. If `op` commutes, it works on either side.
    pub fn identity(&mut self, op: Op, ty: TypeId) -> Option<ValueId> {
        Some(match op {
            Op::Add | Op::Sub | Op::Or | Op::Xor | Op::Shl | Op::LShr | Op::AShr | Op::FSub => self.zero(ty),
            Op::Mul | Op::UDiv | Op::SDiv => self.int(ty, 1),
            Op::And => self.all_ones(ty),
            Op::FAdd => self.float(ty, -0.0),
            Op::FMul | Op::FDiv => self.float(ty, 1.0),
            _ => return None,
        })
    }

    pub(super) fn fold_negation(&mut self, value: ValueId) -> Option<ValueId> {
        let ty = self.value_type(value);
        if self.is_undef(value) {
            return Some(value);
        }
        match self.as_float(value) {
            Some(float) => Some(self.float_of(ty, -float)),
            None => self.fold_lanes(ty, [value], |ir, [lane]| ir.fold_negation(lane)),
        }
    }

    pub(super) fn fold_binary(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        let ty = self.value_type(a);
        let identity = self.identity(op, ty);
        if op.is_commutative() && identity == Some(a) {
            return Some(b);
        }
        if identity == Some(b) {
            return Some(a);
        }
        let divides_by_zero = op.is_division() && self.is_zero(b);
        if self.is_poison(a) || self.is_poison(b) || divides_by_zero {
            return Some(self.poison(ty));
        }
        if self.is_vector(ty) {
            return self.fold_lanes(ty, [a, b], |ir, lanes| ir.fold_plain(op, ir.scalar_type(ty), &lanes));
        }
        if self.is_undef(a) || self.is_undef(b) {
            return self.fold_with_undef(op, a, b);
        }
        if let (Some(a), Some(b)) = (self.as_float(a), self.as_float(b)) {
            return Some(self.float_of(ty, op.on_floats(a, b)?));
        }
        match (self.as_int(a), self.as_int(b)) {
            (Some(a), Some(b)) => Some(match op.on_ints(a, b) {
                Some(result) => self.int_of(ty, result),
                None => self.poison(ty),
            }),
            (Some(_), None) if op.is_commutative() => self.fold_plain(op, ty, &[b, a]),
            _ => self.fold_with_symbol(op, a, b),
        }
    }

    /// `undef` is taken to be whatever makes the result simplest.
    fn fold_with_undef(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        let ty = self.value_type(a);
        let has_odd_factor = [a, b].iter().any(|&factor| self.as_int(factor).is_some_and(|int| int.bit(0)));
        Some(match op {
            _ if op.is_division() || op.is_shift() => {
                if self.is_undef(b) {
                    self.poison(ty)
                } else {
                    self.zero(ty)
                }
            }
            Op::Xor if a == b => self.zero(ty),
            _ if a == b => a,
            Op::Add | Op::Sub | Op::Xor => self.undef(ty),
            Op::Mul if has_odd_factor => self.undef(ty),
            Op::And | Op::Mul => self.zero(ty),
            Op::Or => self.all_ones(ty),
            Op::FSub if self.as_float(a).is_some_and(|float| float.is(-0.0)) => b,
            _ => self.float_of(ty, Float::nan(self.float_kind(ty)?)),
        })
    }

    /// One operand is an expression, whose value only the linker knows.
    fn fold_with_symbol(&mut self, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
        let ty = self.value_type(a);
        match op {
            Op::Or if self.is_all_ones(b) => return Some(b),
            Op::And | Op::Mul if self.is_zero(b) => return Some(b),
            Op::And if self.masks_only_alignment(a, b) => return Some(self.zero(ty)),
            Op::URem | Op::SRem if self.is_one(b) => return Some(self.zero(ty)),
            _ if (op.is_shift() || op.is_division()) && self.is_zero(a) => return Some(a),
            _ => {}
        }
        if op.is_associative()
            && let Some([first, second]) = self.as_op(a, op)
            && let Some(rest) = self.fold_plain(op, ty, &[second, b])
            && self.op(rest) != Some(op)
        {
            return self.fold_plain(op, ty, &[first, rest]);
        }
        match op {
            _ if ty != TypeId::I1 => None,
            Op::Add | Op::Sub => self.fold_plain(Op::Xor, ty, &[a, b]),
            Op::URem | Op::SRem => Some(self.zero(ty)),
            _ => (op.is_shift() || op.is_division()).then_some(a),
        }
    }

    /// Whether `address` is that of a global, and `mask` has only bits that its alignment clears.
    fn masks_only_alignment(&self, address: ValueId, mask: ValueId) -> bool {
        let pointer = self.as_op(address, Op::PtrToInt).or(self.as_op(address, Op::PtrToAddr));
        let Some(global) = pointer.and_then(|[pointer]| self.as_global(pointer)) else { return false };
        let align = if self.function(global).is_some() { 4 } else { self.known_global_align(global) };
        self.as_uint(mask).is_some_and(|mask| mask < align)
    }
}
