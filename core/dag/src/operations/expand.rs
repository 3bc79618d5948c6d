//! Which expansion each operation has.

use smallvec::smallvec;

use super::{atomics, lanes, library, strict};
use crate::prelude::*;

pub(super) fn expand(d: &Dag, node: Node) -> Option<Values> {
    let (at, op, ty, args) = (d.at(node), d.op(node), d.ty(node), d.args(node));
    let pair = |results: [Value; 2]| Some(results[..].into());
    let expanded = match op {
        _ if op.is_strict() => return strict::expand(d, node),
        _ if op.is_atomic() => atomics::expand(d, node),
        Op::MergeValues => Some(args),
        Op::Prefetch | Op::Vaend => Some(smallvec![args[0]]),
        Op::ReadCycleCounter | Op::ReadSteadyCounter | Op::GetDynamicAreaOffset => {
            Some([at.zero(ty), args[0]][..d.result_count(node)].into())
        }
        Op::Saddo | Op::Uaddo | Op::Ssubo | Op::Usubo => pair(d.expand_checked_sum(node)),
        Op::UaddoCarry | Op::UsuboCarry => pair(d.expand_sum_with_carry(node)),
        Op::Smulo | Op::Umulo => d.expand_checked_product(node).and_then(pair),
        Op::SmulLohi | Op::UmulLohi => pair(d.expand_wide_product(node)),
        Op::Fsincos => pair([Op::Fsin, Op::Fcos].map(|op| at.like(node).unary(op, args[0]))),
        _ => integers(d, node).or_else(|| floats(d, node)).or_else(|| moves(d, node)).map(|new| smallvec![new]),
    };
    expanded.or_else(|| library::call(d, node))
}

/// Those that the legaliser of vectors uses too. `None` if a vector lacks what the expansion needs.
pub(super) fn lanewise(d: &Dag, node: Node) -> Option<Value> {
    Some(match d.op(node) {
        Op::Abs => d.expand_abs(node)?,
        Op::Abds | Op::Abdu => d.expand_distance(node),
        Op::Avgfloors | Op::Avgflooru | Op::Avgceils | Op::Avgceilu => d.expand_average(node),
        Op::Scmp | Op::Ucmp => d.expand_three_way(node),
        Op::Saddsat | Op::Uaddsat | Op::Ssubsat | Op::Usubsat => d.expand_saturating_sum(node),
        Op::Sshlsat | Op::Ushlsat => d.expand_saturating_shift(node),
        Op::Smulfix | Op::Umulfix => d.expand_fixed_product(node)?,
        Op::Ctpop => d.expand_count_of_ones(node)?,
        Op::Ctlz | Op::CtlzZeroUndef | Op::Cttz | Op::CttzZeroUndef => d.expand_count_of_zeros(node)?,
        Op::Fshl | Op::Fshr => d.expand_funnel_shift(node)?,
        Op::Fminnum | Op::Fmaxnum => d.expand_minnum(node)?,
        Op::Fminimum | Op::Fmaximum => d.expand_minimum(node),
        Op::Fminimumnum | Op::Fmaximumnum => d.expand_minimumnum(node),
        op if op.is_reduction() => d.expand_reduction(node),
        _ => return None,
    })
}

fn integers(d: &Dag, node: Node) -> Option<Value> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let arg = |slot| d.arg(node, slot);
    let result_of = |both, index| at.multi(both, [ty, ty], [arg(0), arg(1)]).result(index);
    let divided = |both, index| d.legal.is_native_or_custom(both, ty).then(|| result_of(both, index));
    let pick = |cond| at.select_cc(arg(0), arg(1), arg(0), arg(1), cond);
    Some(match op {
        Op::Sub => at.add(arg(0), at.add(at.not(arg(1)), at.int(ty, 1))),
        Op::Mul => d.expand_product(node)?,
        Op::Mulhs => result_of(Op::SmulLohi, 1),
        Op::Mulhu => result_of(Op::UmulLohi, 1),
        Op::Sdiv => divided(Op::Sdivrem, 0)?,
        Op::Udiv => divided(Op::Udivrem, 0)?,
        Op::Srem => divided(Op::Sdivrem, 1)?,
        Op::Urem => divided(Op::Udivrem, 1)?,
        Op::Smin => pick(Cond::Lt),
        Op::Smax => pick(Cond::Gt),
        Op::Umin => pick(Cond::Ult),
        Op::Umax => pick(Cond::Ugt),
        Op::Smulfixsat | Op::Umulfixsat => d.expand_fixed_product(node)?,
        Op::Sdivfix | Op::Udivfix | Op::Sdivfixsat | Op::Udivfixsat => {
            at.fixed_quotient(op, arg(0), arg(1), d.int(arg(2))?.limited(ty.scalar_bits()))?
        }
        Op::Clmul | Op::Clmulr | Op::Clmulh => d.expand_carryless_product(node),
        Op::Shl | Op::Srl | Op::Sra => lanes::pairwise(d, node, |value, amount| at.binary(op, value, amount)),
        Op::Rotl | Op::Rotr => d.expand_rotation(node),
        Op::Parity => at.and(at.unary(Op::Ctpop, arg(0)), at.int(ty, 1)),
        Op::Bitreverse => d.expand_bit_reversal(node),
        Op::SignExtendInreg => match d.named_type(arg(1))? {
            Ty::I1 => {
                let bit = at.and(arg(0), at.int(ty, 1));
                at.negate(bit)
            }
            narrow => at.sign_extend_by_shifts(arg(0), narrow.scalar_bits()),
        },
        Op::ExtractElement if d.is_zero(arg(1)) => at.truncate(ty, arg(0)),
        Op::ExtractElement => at.truncate(ty, at.shift_by(Op::Srl, arg(0), d.ty(arg(0)).width() / 2)),
        Op::Frameaddr | Op::Returnaddr => at.zero(ty),
        _ => lanewise(d, node)?,
    })
}

fn floats(d: &Dag, node: Node) -> Option<Value> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let arg = |slot| d.arg(node, slot);
    Some(match op {
        Op::Fsub if can_add_negated(d, ty) => at.like(node).fadd(arg(0), at.unary(Op::Fneg, arg(1))),
        Op::Fcanonicalize => {
            let args = [Value::ENTRY, arg(0), at.float(ty, 1.0)];
            at.flagged(d.flags(node) | Flags::NO_FP_EXCEPTION).multi(Op::StrictFmul, [ty, Ty::OTHER], args)
        }
        Op::IsFpclass => at.test_classes(arg(0), ir::FpClass::from_bits_truncate(d.u64(arg(1))? as u16), d.flags(node)),
        Op::Lround | Op::Llround => at.node(Op::FpToSint, ty, [at.unary(Op::Fround, arg(0))]),
        Op::Lrint | Op::Llrint => at.node(Op::FpToSint, ty, [at.unary(Op::Frint, arg(0))]),
        Op::FpToSintSat | Op::FpToUintSat => d.expand_saturating_conversion(node)?,
        Op::Fp16ToFp if ty != Ty::F32 => at.node(Op::FpExtend, ty, [at.node(op, Ty::F32, [arg(0)])]),
        Op::FpToFp16 if d.ty(arg(0)) == Ty::F64 && d.flags(node).contains(Flags::APPROXIMATE) => {
            at.node(op, ty, [at.node(Op::FpRound, Ty::F32, [arg(0), at.target_int(Ty::I64, 0)])])
        }
        Op::FpExtend if d.ty(arg(0)).element() == Ty::BF16 => at.node(Op::Bf16ToFp, ty, [arg(0)]),
        Op::FpRound if ty.element() == Ty::BF16 && d.is_one(arg(1)) => at.node(Op::FpToBf16, ty, [arg(0)]),
        Op::FpRound if ty.element() == Ty::BF16 => at.round_to_bfloat(arg(0)),
        Op::Bf16ToFp => at.widen_bfloat(ty, arg(0)),
        Op::FpToBf16 => d.expand_cut_to_bfloat(node),
        _ => return None,
    })
}

pub(super) fn can_add_negated(d: &Dag, ty: Ty) -> bool {
    [Op::Fadd, Op::Fneg].into_iter().all(|op| d.legal.is_native_or_custom(op, ty))
}

/// Choices, and operations on whole vectors.
fn moves(d: &Dag, node: Node) -> Option<Value> {
    let (at, op, ty) = (d.at(node).like(node), d.op(node), d.ty(node));
    Some(match (op, &d.args(node)[..]) {
        (Op::SelectCc, &[a, b, yes, no, cond]) => at.select(at.compare(a, b, d.cond(cond)?), yes, no),
        (Op::Select, &[condition, yes, no]) => {
            let (a, b, cond) = d.as_setcc(condition).unwrap_or_else(|| (condition, at.zero(d.ty(condition)), Cond::Ne));
            at.select_cc(a, b, yes, no, cond)
        }
        (Op::VectorShuffle, _) => lanes::shuffle(d, node)?,
        (Op::InsertVectorElt, _) => lanes::insertion(d, node),
        (Op::Addrspacecast, _) if ty.is_vector() => d.unroll(node),
        _ if NOT_EXPANDED.contains(&op) => d.refuse(node, format!("expanding {} of type {ty}", op.name()?)),
        _ => return None,
    })
}

/// llc has expansions for these, mostly by way of the stack.
#[rustfmt::skip]
const NOT_EXPANDED: &[Op] = &[
    Op::BuildVector, Op::ScalarToVector, Op::SplatVector, Op::ConcatVectors, Op::ExtractVectorElt, Op::ExtractSubvector,
    Op::InsertSubvector, Op::VectorSpliceLeft, Op::VectorSpliceRight, Op::Setcc, Op::Bswap, Op::Fneg, Op::Fabs,
    Op::Fcopysign, Op::Fldexp, Op::Stackaddress,
];
