//! Constrained operations on floats. The selector takes one as its plain twin, so it may stay if that is legal.

use smallvec::smallvec;

use super::{deciding_type, library};
use crate::prelude::*;

#[rustfmt::skip]
const TWINS: [(Op, Op); 48] = [
    (Op::StrictFadd, Op::Fadd), (Op::StrictFsub, Op::Fsub), (Op::StrictFmul, Op::Fmul), (Op::StrictFdiv, Op::Fdiv),
    (Op::StrictFrem, Op::Frem), (Op::StrictFma, Op::Fma), (Op::StrictFsqrt, Op::Fsqrt), (Op::StrictFpow, Op::Fpow),
    (Op::StrictFpowi, Op::Fpowi), (Op::StrictFldexp, Op::Fldexp), (Op::StrictFsin, Op::Fsin), (Op::StrictFcos, Op::Fcos),
    (Op::StrictFtan, Op::Ftan), (Op::StrictFasin, Op::Fasin), (Op::StrictFacos, Op::Facos), (Op::StrictFatan, Op::Fatan),
    (Op::StrictFatan2, Op::Fatan2), (Op::StrictFsinh, Op::Fsinh), (Op::StrictFcosh, Op::Fcosh),
    (Op::StrictFtanh, Op::Ftanh), (Op::StrictFexp, Op::Fexp), (Op::StrictFexp2, Op::Fexp2), (Op::StrictFlog, Op::Flog),
    (Op::StrictFlog10, Op::Flog10), (Op::StrictFlog2, Op::Flog2), (Op::StrictFrint, Op::Frint),
    (Op::StrictFnearbyint, Op::Fnearbyint), (Op::StrictFmaxnum, Op::Fmaxnum), (Op::StrictFminnum, Op::Fminnum),
    (Op::StrictFceil, Op::Fceil), (Op::StrictFfloor, Op::Ffloor), (Op::StrictFround, Op::Fround),
    (Op::StrictFroundeven, Op::Froundeven), (Op::StrictFtrunc, Op::Ftrunc), (Op::StrictLround, Op::Lround),
    (Op::StrictLlround, Op::Llround), (Op::StrictLrint, Op::Lrint), (Op::StrictLlrint, Op::Llrint),
    (Op::StrictFmaximum, Op::Fmaximum), (Op::StrictFminimum, Op::Fminimum), (Op::StrictFpToSint, Op::FpToSint),
    (Op::StrictFpToUint, Op::FpToUint), (Op::StrictSintToFp, Op::SintToFp), (Op::StrictUintToFp, Op::UintToFp),
    (Op::StrictFpRound, Op::FpRound), (Op::StrictFpExtend, Op::FpExtend), (Op::StrictFsetcc, Op::Setcc),
    (Op::StrictFsetccs, Op::Setcc),
];

/// The same operation without a chain.
pub(crate) fn plain_twin(strict: Op) -> Option<Op> {
    TWINS.iter().find(|row| row.0 == strict).map(|row| row.1)
}

pub(super) fn has_legal_twin(d: &Dag, op: Op, ty: Ty) -> bool {
    plain_twin(op).is_some_and(|plain| d.legal.action(plain, ty) == Action::Legal)
}

pub(super) fn expand(d: &Dag, node: Node) -> Option<Values> {
    let (at, op, ty, [chain, value]) = (d.at(node), d.op(node), d.ty(node), d.first_args(node));
    let new = match op {
        Op::StrictFsetcc | Op::StrictFsetccs => d.refuse(node, "a constrained comparison, on which llc crashes"),
        Op::StrictSintToFp | Op::StrictUintToFp if d.ty(value) == Ty::I32 => through_a_double(d, node),
        // No half is as large as the sign bit.
        Op::StrictFpToUint if d.ty(value) == Ty::F16 && ty.width() > 16 => {
            at.multi(Op::StrictFpToSint, [ty, Ty::OTHER], [chain, value])
        }
        _ if has_legal_twin(d, op, deciding_type(d, node)) => return None,
        Op::StrictFsub if has_legal_twin(d, Op::StrictFadd, ty) => {
            let negated = at.like(node).unary(Op::Fneg, d.arg(node, 2));
            at.like(node).multi(Op::StrictFadd, [ty, Ty::OTHER], [chain, value, negated])
        }
        _ => return library::call(d, node),
    };
    Some(d.results(new))
}

/// An integer below the exponent of 2^52 is the double that is so much more. The two words meet on the stack.
fn through_a_double(d: &Dag, node: Node) -> Value {
    const EXPONENT: u32 = 0x4330_0000;
    let (at, ty, [chain, value]) = (d.at(node), d.ty(node), d.first_args(node));
    let (slot, _) = d.stack_slot(8, d.preferred_align(Ty::F64));
    let mem = |address, ty| d.describe(address, Pointee::default(), ty, d.natural_align(ty), MemFlags::empty());
    let store = |word, address| at.store(Value::ENTRY, word, address, mem(address, Ty::I32));
    let bias: u32 = if d.op(node) == Op::StrictSintToFp { 1 << 31 } else { 0 };
    let low = if bias == 0 { value } else { at.xor(value, at.int(Ty::I32, bias)) };
    let high = at.int(Ty::I32, EXPONENT);
    let stored = at.join([store(low, slot), store(high, at.offset(slot, 4))]);
    let double = at.load(Ty::F64, stored, slot, mem(slot, Ty::F64));
    let excess = at.float(Ty::F64, f64::from_bits(u64::from(EXPONENT) << 32 | u64::from(bias)));
    let exact = at.multi(Op::StrictFsub, [Ty::F64, Ty::OTHER], [chain, double, excess]);
    if ty == Ty::F64 {
        return exact;
    }
    at.multi(Op::StrictFpRound, [ty, Ty::OTHER], [exact.result(1), exact, at.target_int(d.pointer_type(0), 0)])
}

/// The lanes do not wait for one another.
pub(super) fn unroll(d: &Dag, node: Node) -> Values {
    let (at, ty) = (d.at(node), d.ty(node));
    let on_lane = |lane| {
        let args = d.args(node).into_iter().map(|arg| if d.ty(arg).is_vector() { at.lane(arg, lane) } else { arg });
        at.multi(d.op(node), [ty.element(), Ty::OTHER], args.collect::<Values>())
    };
    let lanes: Values = (0..ty.lane_count()).map(on_lane).collect();
    smallvec![at.build(ty, &lanes), at.join(lanes.iter().map(|lane| lane.result(1)).collect::<Values>())]
}
