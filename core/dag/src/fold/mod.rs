//! What a node folds to as it is made, before the graph ever holds it.
//!
//! ```text
//! at.add(Constant<3>, x)          =>  add x, Constant<3>
//! at.truncate(i16, zero_extend x) =>  x
//! at.mul(Constant<3>, Constant<4>) => Constant<12>
//! ```

mod arithmetic;
mod casts;
mod constants;
mod numbers;
mod readers;
mod shuffles;
mod splats;
mod unroll;
mod vectors;

pub(crate) use numbers::{fold_ints, modulo};
pub use readers::{Allow, RepeatedBits};
pub use shuffles::splat_lane;

use crate::prelude::*;

pub trait Hooks {
    /// Whether a constant added to the address of this global can be part of the symbol.
    fn folds_offset_into(&self, d: &Dag, global: ir::GlobalId) -> bool;
}

impl At<'_> {
    /// The node, or something simpler that has the same results.
    pub(crate) fn folded(self, op: Op, types: &[Ty], args: &[Value]) -> Value {
        let keep = |args: &[Value]| self.unfolded(op, types, args, Data::None);
        let &[ty] = types else { return self.fold_results(op, types, args).unwrap_or_else(|| keep(args)) };
        let simpler = match *args {
            _ if op.target_number().is_some() => None,
            [] => None,
            [only] if matches!(op, Op::TokenFactor | Op::MergeValues | Op::ConcatVectors) => Some(only),
            _ if op == Op::BuildVector => self.unflagged().fold_build(ty, args),
            _ if op == Op::ConcatVectors => self.unflagged().fold_concat(ty, args),
            [a] => self.unflagged().fold_unary(op, ty, a),
            [a, b] => return self.fold_binary(op, ty, a, b).unwrap_or_else(|args| keep(&args)),
            [a, b, c] => self.fold_ternary(op, ty, [a, b, c]),
            _ => None,
        };
        simpler.unwrap_or_else(|| keep(args))
    }

    /// If nothing folds, the operands come back in the order that the node should have.
    fn fold_binary(self, op: Op, ty: Ty, a: Value, b: Value) -> std::result::Result<Value, [Value; 2]> {
        let (d, plain) = (self.d, self.unflagged());
        let [mut a, mut b] = d.with_constant_last(op, a, b);
        let simpler = match op {
            Op::TokenFactor if a.node == Node::ENTRY => Some(b),
            Op::TokenFactor if b.node == Node::ENTRY || a == b => Some(a),
            Op::ExtractVectorElt => plain.fold_extract_lane(ty, a, b),
            Op::ExtractSubvector => plain.fold_extract_subvector(ty, a, b),
            Op::Fadd | Op::Fsub | Op::Fmul | Op::Fdiv | Op::Frem => self.simplify_float_binary(op, a, b),
            _ => plain.fold_cast_with_operand(op, ty, a, b).or_else(|| plain.fold_identity(op, ty, a, b)),
        };
        if let Some(simpler) = simpler.or_else(|| plain.fold_undefined_operand(op, ty, a, b)) {
            return Ok(simpler);
        }
        if op.is_commutative() && d.op(a) == Op::Undef && d.op(b) != Op::Undef {
            std::mem::swap(&mut a, &mut b);
        }
        self.flagged(self.flags()).fold_constants(op, ty, [a, b]).ok_or([a, b])
    }

    fn fold_ternary(self, op: Op, ty: Ty, args @ [a, b, c]: [Value; 3]) -> Option<Value> {
        let (d, plain) = (self.d, self.unflagged());
        let constant = || self.flagged(self.flags()).fold_constants(op, ty, args);
        match op {
            Op::Setcc => plain.fold_setcc(ty, a, b, d.cond(c)?).or_else(constant),
            Op::Fma | Op::Fmad | Op::Fshl | Op::Fshr => constant(),
            Op::Select | Op::Vselect => plain.simplify_select(a, b, c),
            Op::InsertVectorElt => plain.fold_insert_lane(ty, a, b, c),
            Op::InsertSubvector => plain.fold_insert_subvector(ty, a, b, c),
            Op::VectorSpliceLeft if d.is_zero(c) => Some(a),
            Op::VectorSpliceRight if d.is_zero(c) => Some(b),
            Op::VectorCompress if d.is_undef(a) || d.is_undef(b) => Some(c),
            _ => None,
        }
    }

    /// Folds of operations with several results.
    fn fold_results(self, op: Op, types: &[Ty], args: &[Value]) -> Option<Value> {
        let (d, plain) = (self.d, self.unflagged());
        let results = match (op, types, args) {
            (Op::Saddo | Op::Uaddo | Op::Ssubo | Op::Usubo, &[_, flag], &[a, b]) => {
                plain.fold_overflow(op, flag, d.with_constant_last(op, a, b))?
            }
            (Op::SmulLohi | Op::UmulLohi, &[ty, _], &[a, b]) => {
                let (a, b) = (d.int(a)?, d.int(b)?);
                let high = fold_ints(if op == Op::SmulLohi { Op::Mulhs } else { Op::Mulhu }, &a, &b)?;
                let high = self.constant(ty, &high);
                [self.constant(ty, &(a * b)), high]
            }
            (Op::Ffrexp, &[ty, exponent_ty], &[a]) => {
                let (fraction, exponent) = numbers::fraction_and_exponent(d.float(a)?);
                [self.float_constant(ty, fraction), self.int(exponent_ty, exponent)]
            }
            _ => return None,
        };
        Some(self.multi(Op::MergeValues, types, results))
    }

    /// A pointer that is promised to have this alignment, in bytes.
    pub(crate) fn assert_align(self, pointer: Value, align: u64) -> Value {
        if align <= 1 {
            return pointer;
        }
        self.unfolded(Op::AssertAlign, &[self.d.ty(pointer)], &[pointer], Data::Align(align))
    }

    pub(crate) fn address_space_cast(self, ty: Ty, pointer: Value, from: u32, to: u32) -> Value {
        self.unfolded(Op::Addrspacecast, &[ty], &[pointer], Data::Spaces { from, to })
    }
}

impl Dag {
    /// The usual order of two operands.
    pub(crate) fn with_constant_last(&self, op: Op, a: Value, b: Value) -> [Value; 2] {
        let swaps = op.is_commutative()
            && (self.is_int_constant(a) && !self.is_int_constant(b)
                || self.is_float_constant(a) && !self.is_float_constant(b));
        if swaps { [b, a] } else { [a, b] }
    }
}
