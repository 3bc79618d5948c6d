//! Arithmetic, comparisons and selects.

use super::{Builder, Operand};
use crate::{Detail, Draft, Op, Predicate, TypeId, ValueId};

macro_rules! binary {
    ($($method:ident $op:ident,)*) => {$(
        pub fn $method(&mut self, a: ValueId, b: impl Operand) -> ValueId {
            self.binary(Op::$op, a, b)
        }
    )*};
}

impl Builder<'_> {
    pub fn binary(&mut self, op: Op, a: ValueId, b: impl Operand) -> ValueId {
        let ty = self.value_type(a);
        let b = b.of_type(self.ir, ty);
        self.plain(op, ty, &[a, b])
    }

    binary! {
        add Add, sub Sub, mul Mul, udiv UDiv, sdiv SDiv, urem URem, srem SRem, shl Shl, lshr LShr, ashr AShr,
        and And, or Or, xor Xor, fadd FAdd, fsub FSub, fmul FMul, fdiv FDiv, frem FRem,
    }

    /// [`binary`](Self::binary) with the number on the left.
    pub fn binary_from(&mut self, op: Op, a: impl Operand, b: ValueId) -> ValueId {
        let ty = self.value_type(b);
        let a = a.of_type(self.ir, ty);
        self.binary(op, a, b)
    }

    pub fn neg(&mut self, value: ValueId) -> ValueId {
        self.binary_from(Op::Sub, 0, value)
    }

    pub fn not(&mut self, value: ValueId) -> ValueId {
        self.xor(value, -1)
    }

    pub fn fneg(&mut self, value: ValueId) -> ValueId {
        self.plain(Op::FNeg, self.value_type(value), &[value])
    }

    pub fn freeze(&mut self, value: ValueId) -> ValueId {
        self.force(Draft::new(Op::Freeze, self.value_type(value), &[value]))
    }

    /// `icmp` or `fcmp`, as the predicate says.
    pub fn compare(&mut self, predicate: Predicate, a: ValueId, b: impl Operand) -> ValueId {
        let compared = self.value_type(a);
        let b = b.of_type(self.ir, compared);
        let ty = self.shaped_like(compared, TypeId::I1);
        let op = if predicate.is_float() { Op::FCmp } else { Op::ICmp };
        self.make(Draft::new(op, ty, &[a, b]).with(Detail::Predicate(predicate)))
    }

    pub fn select(&mut self, condition: ValueId, yes: ValueId, no: impl Operand) -> ValueId {
        let ty = self.value_type(yes);
        let no = no.of_type(self.ir, ty);
        self.plain(Op::Select, ty, &[condition, yes, no])
    }

    /// `a && b` as a select, through which the poison of `b` does not pass if `a` is false.
    pub fn logical_and(&mut self, a: ValueId, b: ValueId) -> ValueId {
        self.select(a, b, 0)
    }

    pub fn logical_or(&mut self, a: ValueId, b: ValueId) -> ValueId {
        let ty = self.value_type(b);
        let yes = self.all_ones(ty);
        self.select(a, yes, b)
    }
}
