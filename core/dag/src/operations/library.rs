//! Operations that another target would leave to its library. A GPU has none.

use smallvec::smallvec;

use crate::prelude::*;

#[rustfmt::skip]
const FUNCTIONS: &[Op] = &[
    Op::Fadd, Op::Fsub, Op::Fmul, Op::Fdiv, Op::Frem, Op::Fma, Op::Fsqrt, Op::Fcbrt, Op::Fpow, Op::Fldexp, Op::Ffrexp,
    Op::Fsin, Op::Fcos, Op::Ftan, Op::Fasin, Op::Facos, Op::Fatan, Op::Fatan2, Op::Fsinh, Op::Fcosh, Op::Ftanh,
    Op::Fsincospi, Op::Fmodf, Op::Flog, Op::Flog2, Op::Flog10, Op::Fexp, Op::Fexp2, Op::Fexp10, Op::Fceil, Op::Ffloor,
    Op::Ftrunc, Op::Frint, Op::Fnearbyint, Op::Fround, Op::Froundeven, Op::Fminnum, Op::Fmaxnum, Op::FpExtend,
    Op::FpToFp16, Op::Mul, Op::Sdiv, Op::Udiv, Op::Srem, Op::Urem, Op::Sdivrem, Op::Udivrem, Op::Ctpop, Op::CtlzZeroUndef,
];

/// For these, llc's message has no name.
#[rustfmt::skip]
const ROUTINES: &[Op] = &[
    Op::SintToFp, Op::UintToFp, Op::FpToSint, Op::FpToUint, Op::FpRound, Op::ClearCache, Op::ResetFpenv, Op::GetFpenvMem,
    Op::SetFpenvMem, Op::GetFpmode, Op::SetFpmode, Op::ResetFpmode, Op::AtomicSwap, Op::AtomicCmpSwap,
];

/// Any other operation stays, for the selector to take or refuse.
pub(super) fn call(d: &Dag, node: Node) -> Option<Values> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let message = match op {
        Op::Fpowi => {
            return Some(smallvec![at.binary(Op::Fpow, d.arg(node, 0), at.node(Op::SintToFp, ty, [d.arg(node, 1)]))]);
        }
        Op::StrictFpowi => {
            let [chain, base, power] = d.first_args(node);
            let power = at.multi(Op::StrictSintToFp, [ty, Ty::OTHER], [chain, power]);
            return Some(d.results(at.multi(Op::StrictFpow, [ty, Ty::OTHER], [power.result(1), base, power])));
        }
        Op::StrictFminimum | Op::StrictFmaximum => return None,
        _ if FUNCTIONS.contains(&op) => format!("no libcall available for {}", op.name()?),
        _ if op.is_strict() || ROUTINES.contains(&op) => "unsupported library call operation".into(),
        _ => return None,
    };
    d.fail(node, Error::input(message));
    None
}
