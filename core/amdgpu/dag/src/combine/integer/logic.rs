//! `and`, `or` and `xor`: on halves of 64 bits, on tests of floating-point classes, and on whole bytes.

use super::permute::{and_of_bytes, mask_into_permutation, or_of_bytes};
use super::sums::uniform_terms_first;
use super::*;
use crate::dwords;
use crate::modifiers::should_negate_source;

/// Sets of floating-point classes.
const NANS: u64 = 0x3;
const FINITE: u64 = 0x1f8;
const ALL_CLASSES: u64 = 0x3ff;

pub(super) const AND: &[Rule] = rules![after_legal_types];

fn after_legal_types(c: &Combiner, node: Node) -> Option<Value> {
    need!(c.has_legal_types());
    c.apply(LATE_AND, node)
}

rewrites! { LATE_AND(c, d, node, at, ty):
    constant_by_dwords;
    // An instruction can select such a field of an operand for nothing.
    aligned_field({shift (Srl x (Amount amount))}, (Int mask)) if ty == Ty::I32 && has(d, Feature::Sdwa) => {
        let (width, gap) = (mask.count_ones(), mask.trailing_zeros());
        need!(matches!(width, 8 | 16) && mask.is_shifted_mask() && gap > 0 && (gap + amount).is_multiple_of(width));
        let field = at.node(node::BFE_U32, ty, [x, at.int(ty, gap + amount), at.int(ty, width)]);
        d.at(shift).shift_by(Op::Shl, at.binary(Op::AssertZext, field, at.type_name(Ty::int(width))), gap)
    };
    mask_into_permutation;
    is_finite((Setcc x x (Cond first)), (Setcc (Fabs x) limit (Cond second)))
        if (first, second) == (Cond::O, Cond::Une)
    => {
        need!(d.legal.is_legal(d.ty(x)) && d.float(limit).is_some_and(|it| it.is_infinite() && !it.is_negative()));
        class_test(at, x, FINITE)
    };
    class_and_order((Setcc x x (Cond cond)) ~ [({node::FP_CLASS}) x classes]) => match cond {
        Cond::O => class_test(at, x, d.u64(classes)? & !NANS),
        Cond::Uo => class_test(at, x, d.u64(classes)? & NANS),
        _ => return None,
    };
    selects(a, b) if ty == Ty::I32 => {
        let (x, mask) = if d.op(b) == Op::SignExtend { (a, b) } else { (b, a) };
        let [condition] = d.as_op(mask, Op::SignExtend)?;
        need!(is_lane_mask(d, condition));
        at.select(condition, x, at.zero(ty))
    };
    and_of_bytes;
}

rewrites! { pub(super) OR(c, d, node, at, ty):
    either_class((({node::FP_CLASS}) x j), (({node::FP_CLASS}) x k))
        => class_test(at, x, (d.u64(j)? | d.u64(k)?) & ALL_CLASSES);
    mask_into_permutation;
    or_of_bytes;
    both_lanes((BuildVector (ExtractVectorElt vector i) 0), (BuildVector 0 (ExtractVectorElt vector j)))
        if ty == dwords::PAIR && i != j => vector;
    into_low_dword(a, b) if ty == Ty::I64 && c.has_legal_operations() => {
        let (x, wide) = if d.op(b) == Op::ZeroExtend { (a, b) } else { (b, a) };
        let [y] = d.as_op(wide, Op::ZeroExtend)?;
        need!(d.ty(y) == Ty::I32);
        let [low, high] = dwords::split(d, x);
        dwords::join(at, c.queued(at.or(low, y)), c.queued(high))
    };
    late_constant() if c.has_legal_operations() => constant_by_dwords(c, node)?;
}

rewrites! { pub(super) XOR(c, d, node, at, ty):
    uniform_terms_first;
    constant_by_dwords;
    flips_wide_arms({select ((Select Vselect) condition yes no)}, {sign (Splat k)})
        if k.is_min_signed() && ty == if d.op(select) == Op::Select { Ty::I64 } else { dwords::PAIR }
        => at.node(Op::Vselect, ty, [condition, at.xor(yes, sign), at.xor(no, sign)]);
    negates_arms({select (Select condition yes no)}, SIGN)
        if ty == Ty::I32 && should_negate_source(d, node, select)
    => {
        let [yes, no] = [yes, no].map(|arm| at.node(Op::Bitcast, Ty::F32, [arm])).map(|arm| at.unary(Op::Fneg, arm));
        at.node(Op::Bitcast, ty, [at.select(condition, yes, no)])
    };
}

fn class_test(at: At, x: Value, classes: u64) -> Value {
    at.node(node::FP_CLASS, Ty::I1, [x, at.int(Ty::I32, classes)])
}

/// Splits logic with a 64-bit constant, if one half folds or the constant would be made in halves anyway.
fn constant_by_dwords(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op) = (c.d, c.d.at(node), c.d.op(node));
    take!(d, node, (() x {constant (Int k)}));
    need!(d.ty(node) == Ty::I64);
    let (halves, is_lone) = ([0, 32].map(|first| k.extract(first, 32)), d.has_one_use(constant));
    let folds = halves.iter().any(|half| half.is_zero() || half.is_all_ones() && op != Op::Xor);
    need!(folds || is_lone && !d.hooks::<Gcn>().st.is_inline_64(k.to_i64()?));
    need!(!(has(d, Feature::Has64BitLiterals) && is_lone && !d.is_divergent(node)));
    let [low, high] = dwords::split(d, x);
    let [j, k] = halves.map(|half| at.constant(Ty::I32, &half));
    let results = [at.binary(op, low, j), at.binary(op, high, k)];
    c.revisit(low);
    c.revisit(high);
    Some(dwords::join(at, results[0], results[1]))
}
