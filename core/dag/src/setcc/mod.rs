//! Simplifies a comparison, whether or not a `setcc` node holds it yet.
//!
//! ```text
//! t1 = add x, 3
//! t2 = setcc t1, 10, seteq   =>   t2 = setcc x, 7, seteq
//! ```

mod bit_tests;
mod booleans;
mod bounds;
mod operands;
mod remainders;
mod widths;

use crate::prelude::*;

type Rule = fn(&Comparison) -> Option<Value>;

/// In llc's order of trying.
const RULES: &[Rule] = &[
    operands::known_result,
    operands::usual_order,
    bit_tests::without_rotation,
    bit_tests::without_funnel_shift,
    bit_tests::few_ones,
    bit_tests::zero_product,
    bit_tests::all_leading_zeros,
    widths::narrow_equality,
    widths::narrow_tested_load,
    widths::before_zero_extension,
    widths::mask_for_sign_extension,
    booleans::boolean_against_constant,
    remainders::power_of_two_remainder,
    bit_tests::spread_sign,
    widths::constant_before_truncation,
    bounds::strict_bound,
    bounds::bound_near_limit,
    bit_tests::shift_off_the_mask,
    bit_tests::folded_halves,
    bounds::sign_test,
    bit_tests::one_bit_as_shift,
    operands::against_float_constant,
    operands::against_itself,
    operands::without_complements,
    operands::common_term,
    operands::constant_term,
    operands::own_term,
    bit_tests::masked_equality,
    remainders::remainder_by_multiplying,
    booleans::as_logic,
    widths::both_before_truncation,
];

struct Comparison<'a> {
    d: &'a Dag,
    at: At<'a>,
    /// That of the result.
    ty: Ty,
    a: Value,
    b: Value,
    cond: Cond,
    /// Whether a comparison of booleans may become logic.
    folds_booleans: bool,
    stage: Stage,
    combiner: Option<&'a Combiner<'a>>,
}

impl Combiner<'_> {
    /// Something simpler than the `setcc` of these operands.
    pub(crate) fn simplify_setcc(
        &self,
        at: At,
        ty: Ty,
        a: Value,
        b: Value,
        cond: Cond,
        folds_booleans: bool,
    ) -> Option<Value> {
        let (d, at) = (self.d, at.unflagged());
        let s = Comparison { d, at, ty, a, b, cond, folds_booleans, stage: d.stage(), combiner: Some(self) };
        s.simplify().or_else(|| bit_tests::fields_in_place(&s))
    }
}

impl At<'_> {
    /// The same for the type legaliser, whose operands have legal types.
    pub(crate) fn simplify_setcc(self, ty: Ty, a: Value, b: Value, cond: Cond) -> Option<Value> {
        let (d, at) = (self.d, self.unflagged());
        Comparison { d, at, ty, a, b, cond, folds_booleans: false, stage: Stage::LegalTypes, combiner: None }.simplify()
    }
}

impl Comparison<'_> {
    fn simplify(&self) -> Option<Value> {
        RULES.iter().find_map(|rule| rule(self))
    }

    fn operand_ty(&self) -> Ty {
        self.d.ty(self.a)
    }

    /// The bits of one lane of an operand.
    fn width(&self) -> u32 {
        self.operand_ty().scalar_bits()
    }

    /// Whether operations must be legal by now.
    fn is_late(&self) -> bool {
        self.stage >= Stage::LegalVectors
    }

    fn is_int_equality(&self) -> bool {
        self.cond.is_equality() && self.operand_ty().holds_ints()
    }

    /// The scalar constant that the left operand is tested to be, or not to be.
    fn equal_to(&self) -> Option<Int> {
        self.d.int(self.b).filter(|_| self.cond.is_equality())
    }

    /// The same for a scalar or a splat.
    fn equal_to_splat(&self, allow: Allow) -> Option<Int> {
        self.d.int_or_splat_with(self.b, allow).filter(|_| self.cond.is_equality())
    }

    /// The operands of the left operand, if it is such an operation and has no other use.
    fn sole<const N: usize>(&self, op: Op) -> Option<[Value; N]> {
        self.d.as_op(self.a, op).filter(|_| self.d.has_one_use(self.a))
    }

    fn opposite(&self) -> Cond {
        self.cond.inverse(true)
    }

    fn compare(&self, a: Value, b: Value, cond: Cond) -> Option<Value> {
        Some(self.at.setcc(self.ty, a, b, cond))
    }

    fn compare_to(&self, a: Value, number: &Int, cond: Cond) -> Option<Value> {
        self.compare(a, self.at.constant(self.d.ty(a), number), cond)
    }

    fn compare_to_zero(&self, a: Value, cond: Cond) -> Option<Value> {
        self.compare(a, self.at.zero(self.d.ty(a)), cond)
    }

    fn always(&self, result: bool) -> Option<Value> {
        Some(self.at.int(self.ty, result))
    }

    /// Has the combiner look at a new value, if there is a combiner.
    fn revisited(&self, value: Value) -> Value {
        if let Some(combiner) = self.combiner {
            combiner.revisit(value);
        }
        value
    }
}
