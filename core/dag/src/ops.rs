//! Families of operations, and types that follow from others.

#![allow(clippy::wrong_self_convention, reason = "each trait is for one Copy type")]

use crate::prelude::*;

#[easy_ext::ext(OpKind)]
pub impl Op {
    /// `any_extend`, `sign_extend` or `zero_extend`.
    fn extending(extension: Extension) -> Op {
        match extension {
            Extension::Any => Op::AnyExtend,
            Extension::Sign => Op::SignExtend,
            Extension::Zero => Op::ZeroExtend,
        }
    }

    fn extension(self) -> Option<Extension> {
        [Extension::Any, Extension::Sign, Extension::Zero].into_iter().find(|&kind| Op::extending(kind) == self)
    }

    fn is_logic(self) -> bool {
        matches!(self, Op::And | Op::Or | Op::Xor)
    }

    fn is_shift(self) -> bool {
        matches!(self, Op::Shl | Op::Srl | Op::Sra)
    }

    fn is_intrinsic(self) -> bool {
        matches!(self, Op::IntrinsicWoChain | Op::IntrinsicWChain | Op::IntrinsicVoid)
    }

    /// A floating-point operation with a chain, for its exceptions and its rounding mode.
    fn is_strict(self) -> bool {
        (Op::StrictFadd..=Op::StrictFsetccs).contains(&self)
            || matches!(self, Op::StrictFp16ToFp | Op::StrictFpToFp16 | Op::StrictBf16ToFp | Op::StrictFpToBf16)
    }

    fn is_atomic(self) -> bool {
        (Op::AtomicLoad..=Op::AtomicLoadUSubSat).contains(&self)
    }

    fn is_reduction(self) -> bool {
        (Op::VecreduceSeqFadd..=Op::VecreduceUmin).contains(&self)
    }

    /// Whether its first two operands can change places.
    #[rustfmt::skip]
    fn is_commutative(self) -> bool {
        matches!(self,
            Op::Add | Op::Smin | Op::Smax | Op::Umin | Op::Umax | Op::Mul | Op::Mulhu | Op::Mulhs | Op::SmulLohi
            | Op::UmulLohi | Op::Fadd | Op::Fmul | Op::And | Op::Or | Op::Xor | Op::Saddo | Op::Uaddo | Op::Addc | Op::Adde
            | Op::Saddsat | Op::Uaddsat | Op::Fminnum | Op::Fmaxnum | Op::FminnumIeee | Op::FmaxnumIeee | Op::Fminimum
            | Op::Fmaximum | Op::Fminimumnum | Op::Fmaximumnum | Op::Avgfloors | Op::Avgflooru | Op::Avgceils
            | Op::Avgceilu | Op::Abds | Op::Abdu)
    }

    /// Arithmetic on two operands.
    #[rustfmt::skip]
    fn is_binary(self) -> bool {
        self.is_commutative() || matches!(self,
            Op::Sub | Op::Shl | Op::Srl | Op::Sra | Op::Rotl | Op::Rotr | Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem
            | Op::Ssubsat | Op::Usubsat | Op::Fsub | Op::Fdiv | Op::Frem)
    }
}

#[easy_ext::ext(TyExt)]
pub impl Ty {
    /// Integers of the same shape.
    fn as_ints(self) -> Ty {
        self.with_element(Ty::int(self.scalar_bits()))
    }

    /// One integer of the same size.
    fn as_one_int(self) -> Ty {
        Ty::int(self.width())
    }

    /// What comparing two of these gives.
    fn as_conditions(self) -> Ty {
        self.with_element(Ty::I1)
    }

    /// Its size in bits, in the unit of [`Int`].
    fn width(self) -> u32 {
        u32::try_from(self.bits()).unwrap_or(u32::MAX)
    }

    fn is_scalar_int(self) -> bool {
        self.holds_ints() && !self.is_vector()
    }

    fn float_kind(self) -> Option<ir::FloatKind> {
        if let ir_analysis::legality::Scalar::Float(kind) = self.scalar { Some(kind) } else { None }
    }

    fn is_whole_bytes(self) -> bool {
        self.bits() != 0 && self.bits().is_multiple_of(8)
    }
}

impl Dag {
    /// The type of the amount by which `shifted` is shifted.
    pub fn shift_type(&self, shifted: Ty) -> Ty {
        if shifted.is_vector() { shifted } else { self.target.shift_type(shifted) }
    }

    pub fn pointer_type(&self, address_space: u32) -> Ty {
        Ty::int(self.ir.layout().pointer_bits(address_space))
    }

    /// The type that one step of legalising makes of it.
    pub fn next_type(&self, ty: Ty) -> Ty {
        self.legal.conversion(ty).1
    }
}
