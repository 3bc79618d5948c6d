//! Casts. A cast to the type that a value has already gives that value.

use super::Builder;
use crate::{Op, TypeId, ValueId};

macro_rules! casts {
    ($($method:ident $op:ident,)*) => {$(
        pub fn $method(&mut self, value: ValueId, to: TypeId) -> ValueId {
            self.cast(Op::$op, value, to)
        }
    )*};
}

impl Builder<'_> {
    pub fn cast(&mut self, op: Op, value: ValueId, to: TypeId) -> ValueId {
        if self.value_type(value) == to { self.skip(value) } else { self.plain(op, to, &[value]) }
    }

    casts! {
        trunc Trunc, zext ZExt, sext SExt, fptrunc FpTrunc, fpext FpExt, fptoui FpToUi, fptosi FpToSi, uitofp UiToFp,
        sitofp SiToFp, ptrtoint PtrToInt, inttoptr IntToPtr, bitcast BitCast, addrspacecast AddrSpaceCast,
    }

    fn resize(&mut self, value: ValueId, to: TypeId, widen: Op, narrow: Op) -> ValueId {
        let widens = self.scalar_bits(self.value_type(value)) < self.scalar_bits(to);
        self.cast(if widens { widen } else { narrow }, value, to)
    }

    pub fn zext_or_trunc(&mut self, value: ValueId, to: TypeId) -> ValueId {
        self.resize(value, to, Op::ZExt, Op::Trunc)
    }

    pub fn sext_or_trunc(&mut self, value: ValueId, to: TypeId) -> ValueId {
        self.resize(value, to, Op::SExt, Op::Trunc)
    }

    pub fn int_cast(&mut self, value: ValueId, to: TypeId, is_signed: bool) -> ValueId {
        self.resize(value, to, if is_signed { Op::SExt } else { Op::ZExt }, Op::Trunc)
    }

    /// The cast that keeps the bits: `ptrtoint`, `inttoptr` or `bitcast`.
    pub fn reinterpret(&mut self, value: ValueId, to: TypeId) -> ValueId {
        let [from_lane, to_lane] = [self.value_type(value), to].map(|ty| self.scalar_type(ty));
        if self.is_ptr(from_lane) && self.is_int(to_lane) {
            self.ptrtoint(value, to)
        } else if self.is_int(from_lane) && self.is_ptr(to_lane) {
            self.inttoptr(value, to)
        } else {
            self.bitcast(value, to)
        }
    }
}
