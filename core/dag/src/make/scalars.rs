//! Short ways to write arithmetic, conversions and comparisons. All work on vectors too, lane by lane.

use std::cmp::Ordering;

use crate::prelude::*;

macro_rules! binary {
    ($($name:ident $op:ident)*) => {$(
        pub fn $name(self, a: Value, b: Value) -> Value {
            self.binary(Op::$op, a, b)
        }
    )*};
}

impl At<'_> {
    /// The result has the type of the operand.
    pub fn unary(self, op: Op, a: Value) -> Value {
        self.node(op, self.d.ty(a), [a])
    }

    /// The result has the type of the first operand.
    pub fn binary(self, op: Op, a: Value, b: Value) -> Value {
        self.node(op, self.d.ty(a), [a, b])
    }

    binary!(add Add  sub Sub  mul Mul  and And  or Or  xor Xor  shl Shl  srl Srl  sra Sra);
    binary!(fadd Fadd  fsub Fsub  fmul Fmul);

    pub fn shift_by(self, op: Op, value: Value, amount: u32) -> Value {
        self.binary(op, value, self.shift_amount(self.d.ty(value), amount))
    }

    pub fn not(self, value: Value) -> Value {
        self.xor(value, self.all_ones(self.d.ty(value)))
    }

    pub fn negate(self, value: Value) -> Value {
        self.sub(self.zero(self.d.ty(value)), value)
    }

    /// It comes from where its operand does.
    pub fn freeze(self, value: Value) -> Value {
        self.d.at(value).unary(Op::Freeze, value)
    }

    /// It comes from where its operand does. [`node`](Self::node) makes one that comes from here.
    pub fn bitcast(self, ty: Ty, value: Value) -> Value {
        if self.d.ty(value) == ty { value } else { self.d.at(value).node(Op::Bitcast, ty, [value]) }
    }

    pub fn truncate(self, ty: Ty, value: Value) -> Value {
        self.node(Op::Truncate, ty, [value])
    }

    pub fn extend(self, extension: Extension, ty: Ty, value: Value) -> Value {
        self.node(Op::extending(extension), ty, [value])
    }

    /// Extends or truncates.
    pub fn resize(self, extension: Extension, ty: Ty, value: Value) -> Value {
        if ty.bits() > self.d.ty(value).bits() { self.extend(extension, ty, value) } else { self.truncate(ty, value) }
    }

    /// Extends or rounds.
    pub(crate) fn resize_float(self, ty: Ty, value: Value) -> Value {
        match ty.bits().cmp(&self.d.ty(value).bits()) {
            Ordering::Greater => self.node(Op::FpExtend, ty, [value]),
            _ => self.round(ty, value, false),
        }
    }

    /// `is_exact` says that the narrower type holds the value.
    pub fn round(self, ty: Ty, value: Value, is_exact: bool) -> Value {
        self.node(Op::FpRound, ty, [value, self.target_int(self.d.pointer_type(0), is_exact)])
    }

    /// Clears the bits above those of `narrow`.
    pub fn zero_extend_in_place(self, value: Value, narrow: Ty) -> Value {
        let ty = self.d.ty(value);
        if ty == narrow {
            return value;
        }
        self.and(value, self.constant(ty, &Int::low_ones(ty.scalar_bits(), narrow.scalar_bits())))
    }

    pub fn sign_extend_in_place(self, value: Value, narrow: Ty) -> Value {
        self.binary(Op::SignExtendInreg, value, self.type_name(narrow))
    }

    /// The low and the high half of a scalar.
    pub fn halves(self, value: Value, half: Ty) -> [Value; 2] {
        [0, 1].map(|index| self.node(Op::ExtractElement, half, [value, self.int(self.d.pointer_type(0), index)]))
    }

    /// The result is `i1`, or a vector of them.
    pub fn compare(self, a: Value, b: Value, cond: Cond) -> Value {
        self.setcc(self.d.ty(a).as_conditions(), a, b, cond)
    }

    pub fn setcc(self, ty: Ty, a: Value, b: Value, cond: Cond) -> Value {
        self.node(Op::Setcc, ty, [a, b, self.cond(cond)])
    }

    pub fn select(self, condition: Value, yes: Value, no: Value) -> Value {
        let op = if self.d.ty(condition).is_vector() { Op::Vselect } else { Op::Select };
        self.node(op, self.d.ty(yes), [condition, yes, no])
    }

    pub fn select_cc(self, a: Value, b: Value, yes: Value, no: Value, cond: Cond) -> Value {
        self.node(Op::SelectCc, self.d.ty(yes), [a, b, yes, no, self.cond(cond)])
    }
}
