//! Rules for floating-point numbers.

mod conversions;
mod fusion;
mod negation;
mod products;
mod quotients;
mod signs;
mod sums;

use ir_analysis::values::Denormals;

use super::integer::{self, into_select};
use crate::prelude::*;

pub trait Hooks {
    /// Whether a fused multiplication and addition is no slower than the two apart.
    fn is_fma_fast(&self, d: &Dag, ty: Ty) -> bool;

    /// Whether an instruction does the two with the results that they have apart.
    fn has_mad(&self, d: &Dag, ty: Ty) -> bool;

    /// Whether any product may fuse with any sum, whatever their flags.
    fn fuses_freely(&self, d: &Dag) -> bool;

    /// Whether `op`, on type `to`, takes factors of type `from` as they are.
    fn takes_narrow_factors(&self, d: &Dag, op: Op, to: Ty, from: Ty) -> bool;

    /// The operations that come near `1 / x` and `1 / sqrt x`, if the type has them.
    fn estimates(&self, ty: Ty) -> Option<[Op; 2]>;

    /// Whether all users of a node could negate it for free.
    fn users_negate(&self, d: &Dag, node: Node) -> bool;
}

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Fadd => rules![sum],
        Op::StrictFadd => rules![strict_sum],
        Op::Fsub => rules![difference],
        Op::Fmul => rules![product],
        Op::Fma => rules![fused],
        Op::Fdiv => rules![quotient],
        Op::Frem => rules![remainder],
        Op::Fpow => rules![quotients::power_by_roots],
        Op::Fneg => rules![negated],
        Op::Fabs => rules![fold, signs::simplify_by_bits, signs::by_logic],
        Op::Fcopysign => rules![fold, signs::sign_before_conversion, signs::simplify_by_bits, signs::set_sign_bit],
        Op::Fminnum | Op::Fmaxnum | Op::Fminimum | Op::Fmaximum | Op::Fminimumnum | Op::Fmaximumnum => rules![extreme],
        Op::Fmad | Op::Fmuladd | Op::Fceil | Op::Ffloor => rules![fold],
        Op::Ftrunc => rules![fold, conversions::already_whole],
        Op::Ffrexp => rules![conversions::split_constant],
        Op::Fcanonicalize => rules![conversions::canonical_undef],
        _ => conversions::rules(op),
    }
}

/// Lists of rules whose new nodes have the flags of the node that they replace.
macro_rules! with_own_flags {
    ($($name:ident: $rules:expr;)*) => {$(
        fn $name(c: &Combiner, node: Node) -> Option<Value> {
            c.d.with_default_flags(c.d.flags(node), || c.apply($rules, node))
        }
    )*};
}

with_own_flags! {
    sum: sums::SUM;
    strict_sum: rules![sums::subtract_instead];
    difference: sums::DIFFERENCE;
    product: products::PRODUCT;
    fused: products::FUSED;
    quotient: quotients::QUOTIENT;
    remainder: rules![identity, fold, into_select, quotients::by_power_of_two];
    negated: rules![fold, signs::negate_operand, signs::swap_difference, signs::simplify_by_bits, signs::by_logic];
    extreme: rules![fold, constant_last, signs::extreme_of_limit, join_reductions];
}

fn hooks(d: &Dag) -> std::rc::Rc<dyn Hooks> {
    d.hooks()
}

fn has(d: &Dag, node: impl Into<Node>, flags: Flags) -> bool {
    d.flags(node).contains(flags)
}

/// Whether it is this number, in every lane that is defined.
fn is(d: &Dag, value: Value, number: f64) -> bool {
    d.float_or_splat_with(value, Allow::Undefs).is_some_and(|it| it.is(number))
}

fn is_zero(d: &Dag, value: Value) -> bool {
    is(d, value, 0.0) || is(d, value, -0.0)
}

fn ignores_sign_of_zero(d: &Dag, node: Node) -> bool {
    has(d, node, Flags::NO_SIGNED_ZEROS) || d.is_sign_of_zero_ignored(node.into())
}

impl Dag {
    /// What the function does with the denormal numbers of a type.
    pub fn denormals(&self, ty: Ty) -> Denormals {
        Denormals::of(self.ir.func(self.function), ty.float_kind().unwrap_or(ir::FloatKind::Double))
    }

    /// Whether `fneg` or `fabs` is a modifier of an operand, and no instruction.
    pub(crate) fn sign_change_is_free(&self, op: Op, ty: Ty) -> bool {
        let is_machine_float = matches!(ty.element(), Ty::F16 | Ty::BF16 | Ty::F32 | Ty::F64);
        is_machine_float && (op == Op::Fneg || !ty.is_vector() && self.legal.is_legal(ty))
    }
}

fn identity(c: &Combiner, node: Node) -> Option<Value> {
    let [a, b] = c.d.first_args(node);
    c.d.at(node).like(node).simplify_float_binary(c.d.op(node), a, b)
}

fn fold(c: &Combiner, node: Node) -> Option<Value> {
    c.d.at(node).fold_constants(c.d.op(node), c.d.ty(node), c.d.args(node))
}

fn constant_last(c: &Combiner, node: Node) -> Option<Value> {
    let (d, mut args) = (c.d, c.d.args(node));
    args.swap(0, 1);
    (d.is_float_constant(args[1]) && !d.is_float_constant(args[0]))
        .then(|| d.at(node).node(d.op(node), d.ty(node), args))
}

fn lane_by_lane(c: &Combiner, node: Node) -> Option<Value> {
    c.simplify_vector_binary(node)
}

/// op (reduce a), (reduce b) => reduce (op a, b)
fn join_reductions(c: &Combiner, node: Node) -> Option<Value> {
    let needed = match c.d.op(node) {
        Op::Fadd => Flags::REASSOCIATE | Flags::NO_SIGNED_ZEROS,
        Op::Fmul => Flags::REASSOCIATE,
        _ => Flags::empty(),
    };
    if has(c.d, node, needed) { integer::join_reductions(c, node) } else { None }
}
