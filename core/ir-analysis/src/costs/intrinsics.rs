//! The costs of calls. An intrinsic costs its node if that is legal, or else the operations that it expands to.

use ir::{Intrinsic, Op, ValueId, intrinsic as id};

use super::{BASIC, Cost, CostKind, Costs, EXPENSIVE, FREE};
use crate::legality::{Action, NodeOp, ValueType};

#[rustfmt::skip]
const VANISHING: &[Intrinsic] = &[
    id::ALLOW_RUNTIME_CHECK, id::ALLOW_UBSAN_CHECK, id::ANNOTATION, id::ARITHMETIC_FENCE, id::ASSUME,
    id::EXPERIMENTAL_NOALIAS_SCOPE_DECL, id::EXPERIMENTAL_WIDENABLE_CONDITION, id::INVARIANT_END, id::INVARIANT_START,
    id::IS_CONSTANT, id::LAUNDER_INVARIANT_GROUP, id::LIFETIME_END, id::LIFETIME_START, id::OBJECTSIZE, id::PSEUDOPROBE,
    id::PTR_ANNOTATION, id::SIDEEFFECT, id::SSA_COPY, id::STRIP_INVARIANT_GROUP, id::THREADLOCAL_ADDRESS,
    id::VAR_ANNOTATION,
];

#[rustfmt::skip]
const NODES: &[(Intrinsic, NodeOp)] = {
    use NodeOp as N;
    &[
        (id::ABS, N::Abs), (id::ACOS, N::Facos), (id::ASIN, N::Fasin), (id::ATAN, N::Fatan),
        (id::ATAN2, N::Fatan2), (id::BITREVERSE, N::Bitreverse), (id::BSWAP, N::Bswap), (id::CEIL, N::Fceil),
        (id::COS, N::Fcos), (id::COSH, N::Fcosh), (id::CTLZ, N::Ctlz), (id::CTPOP, N::Ctpop),
        (id::CTTZ, N::Cttz), (id::EXP, N::Fexp), (id::EXP10, N::Fexp10), (id::EXP2, N::Fexp2),
        (id::FLOOR, N::Ffloor), (id::FPTOSI_SAT, N::FpToSintSat), (id::FPTOUI_SAT, N::FpToUintSat),
        (id::LDEXP, N::Fldexp), (id::LLRINT, N::Llrint), (id::LLROUND, N::Llround), (id::LOG, N::Flog),
        (id::LOG10, N::Flog10), (id::LOG2, N::Flog2), (id::LRINT, N::Lrint), (id::LROUND, N::Lround),
        (id::MAXIMUM, N::Fmaximum), (id::MAXNUM, N::Fmaxnum), (id::MINIMUM, N::Fminimum),
        (id::MINNUM, N::Fminnum), (id::MODF, N::Fmodf), (id::NEARBYINT, N::Fnearbyint), (id::POW, N::Fpow),
        (id::RINT, N::Frint), (id::ROUNDEVEN, N::Froundeven), (id::SADD_WITH_OVERFLOW, N::Saddo),
        (id::SCMP, N::Scmp), (id::SIN, N::Fsin), (id::SINCOS, N::Fsincos), (id::SINCOSPI, N::Fsincospi),
        (id::SINH, N::Fsinh), (id::SMAX, N::Smax), (id::SMIN, N::Smin), (id::SMUL_FIX, N::Smulfix),
        (id::SMUL_WITH_OVERFLOW, N::Smulo), (id::SQRT, N::Fsqrt), (id::SSUB_WITH_OVERFLOW, N::Ssubo),
        (id::TAN, N::Ftan), (id::TANH, N::Ftanh), (id::TRUNC, N::Ftrunc), (id::UADD_WITH_OVERFLOW, N::Uaddo),
        (id::UCMP, N::Ucmp), (id::UMAX, N::Umax), (id::UMIN, N::Umin), (id::UMUL_FIX, N::Umulfix),
        (id::UMUL_WITH_OVERFLOW, N::Umulo), (id::USUB_WITH_OVERFLOW, N::Usubo),
    ]
};

/// Functions of C that are taken to be one instruction, also with the suffix `f` or `l`.
const SIMPLE_FAMILIES: &str =
    "acos asin atan atan2 copysign cos cosh exp10 exp2 fabs fmax fmin pow sin sinh sqrt tan tanh";
const SIMPLE_FUNCTIONS: &str = "abs ceil ffs ffsl floor floorf labs llabs round";

/// A call of an intrinsic. `result` is the first member of a struct.
#[derive(Clone, Copy)]
struct Call {
    intrinsic: Intrinsic,
    result: ValueType,
    first_argument: ValueType,
    inst: Option<ValueId>,
}

impl Costs<'_> {
    pub(super) fn call(&self, inst: ValueId) -> Cost {
        let (ir, args) = (self.ir, self.ir[inst].args());
        if let Some(intrinsic) = ir.intrinsic(inst) {
            let ty = if ir.is_aggregate(ir[inst].ty) { ir.member_type(ir[inst].ty, 0) } else { None };
            let result = ValueType::of(ir, ty.unwrap_or(ir[inst].ty));
            let first_argument = args.first().map_or(ValueType::OTHER, |&first| self.value_type(first));
            return self.intrinsic(Call { intrinsic, result, first_argument, inst: Some(inst) });
        }
        let Some(callee) = ir.callee(inst) else { return args.len() as Cost + 1 };
        let name = ir[callee].name();
        let is_simple = SIMPLE_FUNCTIONS.split(' ').any(|known| known == name)
            || SIMPLE_FAMILIES.split(' ').any(|stem| matches!(name.strip_prefix(stem), Some("" | "f" | "l")));
        if is_simple && !ir[callee].linkage.is_local() { BASIC } else { ir.func(callee).params.len() as Cost + 1 }
    }

    fn intrinsic(&self, call: Call) -> Cost {
        let Call { intrinsic, result, .. } = call;
        if let Some(cost) = self.target.intrinsic_cost(self, intrinsic, result, call.inst.is_some()) {
            return cost;
        }
        let args = call.inst.map_or(&[][..], |inst| self.ir[inst].args());
        match (intrinsic, args) {
            _ if VANISHING.contains(&intrinsic) => return FREE,
            _ if intrinsic.0 > id::XRAY_TYPEDEVENT.0 => return BASIC,
            (id::CTLZ | id::CTTZ, [_, _]) if !result.is_vector() => return BASIC,
            (id::MEMCPY, _) => return EXPENSIVE,
            (id::FSHL | id::FSHR, &[high, low, amount]) => return self.funnel_shift(result, high == low, amount),
            (id::POWI, &[_, exponent]) => {
                if let Some(cost) = self.constant_power(result, exponent) {
                    return cost;
                }
            }
            _ => {}
        }
        let node = NODES.iter().find(|row| row.0 == intrinsic).map(|row| row.1);
        let (count, piece) = self.pieces(result);
        match node.map(|node| (self.legality.outcome(node, piece), self.legality.action(node, piece))) {
            Some((Action::Legal | Action::Promote, _)) if count == 1 => return BASIC,
            Some((Action::Legal | Action::Promote, _) | (_, Action::Custom)) => return 2 * count,
            _ => {}
        }
        if let Some(cost) = self.expansion(call) {
            return cost;
        }
        let lanes = result.lane_count().max(call.first_argument.lane_count());
        if lanes > 1 || result.is_vector() && node.is_some() {
            let scalar =
                Call { result: result.element(), first_argument: call.first_argument.element(), inst: None, intrinsic };
            return Cost::from(lanes) * self.intrinsic(scalar) + self.all_lanes(result) + self.unpacking(args);
        }
        match node {
            Some(NodeOp::Ctpop) => EXPENSIVE,
            Some(_) if self.kind != CostKind::Size => 10,
            _ => BASIC,
        }
    }

    fn funnel_shift(&self, ty: ValueType, rotates: bool, amount: ValueId) -> Cost {
        let shifting = self.steps(&[Op::Or, Op::Sub, Op::Shl, Op::LShr], ty);
        if self.ir.is_constant(amount) && !self.ir.is_undef(amount) {
            return shifting;
        }
        let wrap = if ty.scalar_bits().is_power_of_two() { Op::And } else { Op::URem };
        shifting + self.steps(if rotates { &[] } else { &[Op::ICmp, Op::Select] }, ty) + self.steps(&[wrap], ty)
    }

    fn constant_power(&self, ty: ValueType, exponent: ValueId) -> Option<Cost> {
        let exponent = self.ir.as_int(exponent)?;
        let steps = exponent.abs().active_bits() + exponent.abs().count_ones();
        let function = self.ir.func(self.function);
        if steps > 7 && (function.has_attr("optsize") || function.has_attr("minsize")) {
            return None;
        }
        let inverting = if exponent.is_negative() { self.steps(&[Op::FDiv], ty) } else { FREE };
        Some(Cost::from(steps.saturating_sub(2)) * self.steps(&[Op::FMul], ty) + inverting)
    }

    fn expansion(&self, call: Call) -> Option<Cost> {
        let (ty, source) = (call.result, call.first_argument);
        let truth = ty.with_element(ValueType::I1);
        let wide = ty.with_element(ValueType::int(2 * ty.scalar_bits()));
        let product = |extension| {
            2 * (self.cast_on(extension, ty, wide) + self.cast_on(Op::Trunc, wide, ty)) + self.steps(&[Op::Mul], wide)
        };
        let conversion = |op| {
            let bound = |intrinsic| self.intrinsic(Call { intrinsic, result: source, inst: None, ..call });
            bound(id::MINNUM) + bound(id::MAXNUM) + self.cast_on(op, source, ty)
        };
        Some(match call.intrinsic {
            id::SMIN | id::SMAX | id::UMIN | id::UMAX => self.steps(&[Op::ICmp, Op::Select], ty),
            id::UADD_WITH_OVERFLOW | id::USUB_WITH_OVERFLOW => self.steps(&[Op::Add, Op::ICmp], ty),
            id::SADD_WITH_OVERFLOW | id::SSUB_WITH_OVERFLOW => {
                self.steps(&[Op::Add, Op::ICmp, Op::ICmp], ty) + self.steps(&[Op::Xor], truth)
            }
            id::UMUL_WITH_OVERFLOW => product(Op::ZExt) + self.steps(&[Op::LShr], wide) + self.compare_on(ty),
            id::SMUL_WITH_OVERFLOW => {
                product(Op::SExt) + self.steps(&[Op::LShr], wide) + self.steps(&[Op::AShr, Op::ICmp], ty)
            }
            id::UMUL_FIX => product(Op::ZExt) + self.steps(&[Op::LShr, Op::Shl, Op::Or], ty),
            id::SMUL_FIX => product(Op::SExt) + self.steps(&[Op::LShr, Op::Shl, Op::Or], ty),
            id::FPTOUI_SAT => conversion(Op::FpToUi),
            id::FPTOSI_SAT => conversion(Op::FpToSi) + self.compare_on(source) + self.steps(&[Op::Select], ty),
            id::UCMP | id::SCMP => {
                2 * (self.compare_on(source) + self.cast_on(Op::ZExt, truth, ty)) + self.steps(&[Op::Sub], ty)
            }
            _ => return None,
        })
    }
}
