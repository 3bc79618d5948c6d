//! Intrinsics that compute a value, and those that the target takes as they are.

use ir::intrinsic::*;
use ir::{Attrs, ValueId};

use super::Builder;
use crate::prelude::*;

/// Those that are one node with the same operands and results.
#[rustfmt::skip]
fn plain_op(intrinsic: Intrinsic) -> Option<Op> {
    Some(match intrinsic {
        SQRT => Op::Fsqrt, FABS => Op::Fabs, SIN => Op::Fsin, COS => Op::Fcos, TAN => Op::Ftan, ASIN => Op::Fasin,
        ACOS => Op::Facos, ATAN => Op::Fatan, ATAN2 => Op::Fatan2, SINH => Op::Fsinh, COSH => Op::Fcosh,
        TANH => Op::Ftanh, EXP => Op::Fexp, EXP2 => Op::Fexp2, EXP10 => Op::Fexp10, LOG => Op::Flog, LOG2 => Op::Flog2,
        LOG10 => Op::Flog10, POW => Op::Fpow, FLOOR => Op::Ffloor, CEIL => Op::Fceil, TRUNC => Op::Ftrunc,
        RINT => Op::Frint, NEARBYINT => Op::Fnearbyint, ROUND => Op::Fround, ROUNDEVEN => Op::Froundeven,
        LROUND => Op::Lround, LLROUND => Op::Llround, LRINT => Op::Lrint, LLRINT => Op::Llrint,
        CANONICALIZE => Op::Fcanonicalize, COPYSIGN => Op::Fcopysign, LDEXP => Op::Fldexp, FREXP => Op::Ffrexp,
        MODF => Op::Fmodf, SINCOS => Op::Fsincos, SINCOSPI => Op::Fsincospi, FMA => Op::Fma,
        MINNUM => Op::Fminnum, MAXNUM => Op::Fmaxnum, MINIMUM => Op::Fminimum, MAXIMUM => Op::Fmaximum,
        MINIMUMNUM => Op::Fminimumnum, MAXIMUMNUM => Op::Fmaximumnum, ARITHMETIC_FENCE => Op::ArithFence,

        BITREVERSE => Op::Bitreverse, BSWAP => Op::Bswap, CTPOP => Op::Ctpop, CLMUL => Op::Clmul,
        SMIN => Op::Smin, SMAX => Op::Smax, UMIN => Op::Umin, UMAX => Op::Umax, SCMP => Op::Scmp, UCMP => Op::Ucmp,
        SADD_SAT => Op::Saddsat, UADD_SAT => Op::Uaddsat, SSUB_SAT => Op::Ssubsat, USUB_SAT => Op::Usubsat,
        SADD_WITH_OVERFLOW => Op::Saddo, UADD_WITH_OVERFLOW => Op::Uaddo, SSUB_WITH_OVERFLOW => Op::Ssubo,
        USUB_WITH_OVERFLOW => Op::Usubo, SMUL_WITH_OVERFLOW => Op::Smulo, UMUL_WITH_OVERFLOW => Op::Umulo,
        SMUL_FIX => Op::Smulfix, UMUL_FIX => Op::Umulfix, SMUL_FIX_SAT => Op::Smulfixsat, UMUL_FIX_SAT => Op::Umulfixsat,

        VECTOR_REDUCE_ADD => Op::VecreduceAdd, VECTOR_REDUCE_MUL => Op::VecreduceMul, VECTOR_REDUCE_AND => Op::VecreduceAnd,
        VECTOR_REDUCE_OR => Op::VecreduceOr, VECTOR_REDUCE_XOR => Op::VecreduceXor, VECTOR_REDUCE_SMAX => Op::VecreduceSmax,
        VECTOR_REDUCE_SMIN => Op::VecreduceSmin, VECTOR_REDUCE_UMAX => Op::VecreduceUmax,
        VECTOR_REDUCE_UMIN => Op::VecreduceUmin, VECTOR_REDUCE_FMAX => Op::VecreduceFmax,
        VECTOR_REDUCE_FMIN => Op::VecreduceFmin, VECTOR_REDUCE_FMAXIMUM => Op::VecreduceFmaximum,
        VECTOR_REDUCE_FMINIMUM => Op::VecreduceFminimum, EXPERIMENTAL_VECTOR_COMPRESS => Op::VectorCompress,

        RETURNADDRESS => Op::Returnaddr, ADDRESSOFRETURNADDRESS => Op::Addrofreturnaddr, SPONENTRY => Op::Sponentry,
        FRAMEADDRESS => Op::Frameaddr, EXPERIMENTAL_CONVERGENCE_ANCHOR => Op::ConvergencectrlAnchor,
        EXPERIMENTAL_CONVERGENCE_ENTRY => Op::ConvergencectrlEntry,
        _ => return None,
    })
}

impl Builder<'_> {
    pub(super) fn intrinsic(&self, call: ValueId, intrinsic: Intrinsic) -> Result<Option<Value>> {
        let name = self.ir.intrinsic_name(intrinsic);
        if let Some(forwarding) = self.hooks.forwarding(intrinsic, self.ir[call].args().len()) {
            self.forwarded_call(call, forwarding)
        } else if self.hooks.is_own(intrinsic) {
            Ok(Some(self.target_intrinsic(call, intrinsic)))
        } else if let Some(op) = plain_op(intrinsic) {
            Ok(Some(self.direct(call, op)))
        } else if let Some(name) = name.strip_prefix("llvm.experimental.constrained.") {
            self.constrained(call, name).map(Some)
        } else if let Some(value) = self.on_integers(call, intrinsic).or_else(|| self.on_floats(call, intrinsic)) {
            Ok(Some(value))
        } else if let Some(value) = self.on_vectors(call, intrinsic) {
            Ok(Some(value))
        } else {
            self.effect(call, intrinsic)
        }
    }

    pub(super) fn direct(&self, call: ValueId, op: Op) -> Value {
        let args: Values = self.ir[call].args().iter().map(|&it| self.value(it)).collect();
        self.at().flagged(self.flags_of(call)).multi(op, self.member_types(self.ir[call].ty), args)
    }

    fn on_integers(&self, call: ValueId, intrinsic: Intrinsic) -> Option<Value> {
        let (at, args) = (self.at(), self.ir[call].args());
        let count =
            |op, unless_zero| at.unary(if self.ir.is_zero(args[1]) { op } else { unless_zero }, self.value(args[0]));
        let funnel = |op, rotation| match self.values_of(args) {
            [high, low, amount] if high == low => at.binary(rotation, high, amount),
            all => at.node(op, self.type_of(call), all),
        };
        let saturating_shift = |op| {
            let [value, amount] = self.values_of(args);
            at.binary(op, value, self.as_amount(value, amount))
        };
        Some(match intrinsic {
            ABS => at.unary(Op::Abs, self.value(args[0])),
            CTLZ => count(Op::Ctlz, Op::CtlzZeroUndef),
            CTTZ => count(Op::Cttz, Op::CttzZeroUndef),
            FSHL => funnel(Op::Fshl, Op::Rotl),
            FSHR => funnel(Op::Fshr, Op::Rotr),
            SSHL_SAT => saturating_shift(Op::Sshlsat),
            USHL_SAT => saturating_shift(Op::Ushlsat),
            SDIV_FIX => self.fixed_division(args, Op::Sdivfix, Extension::Sign),
            SDIV_FIX_SAT => self.fixed_division(args, Op::Sdivfixsat, Extension::Sign),
            UDIV_FIX => self.fixed_division(args, Op::Udivfix, Extension::Zero),
            UDIV_FIX_SAT => self.fixed_division(args, Op::Udivfixsat, Extension::Zero),
            PTRMASK => {
                let [pointer, mut mask] = self.values_of(args);
                let (ty, bits) = (self.d.ty(pointer), self.d.ty(mask).width());
                if bits < ty.width() {
                    let kept = at.shift_by(Op::Shl, at.all_ones(ty), bits);
                    mask = at.or(at.resize(Extension::Zero, ty, mask), kept);
                }
                at.and(pointer, mask)
            }
            ANNOTATION
            | PTR_ANNOTATION
            | LAUNDER_INVARIANT_GROUP
            | STRIP_INVARIANT_GROUP
            | EXPECT
            | EXPECT_WITH_PROBABILITY
            | THREADLOCAL_ADDRESS => self.value(args[0]),
            TYPE_TEST | PUBLIC_TYPE_TEST | ALLOW_RUNTIME_CHECK | ALLOW_UBSAN_CHECK => at.int(Ty::I1, 1),
            INVARIANT_START => at.undef(self.type_of(call)),
            EXPERIMENTAL_CONVERGENCE_LOOP => at.node(Op::ConvergencectrlLoop, Ty::UNTYPED, [self.token(call)?]),
            _ => return None,
        })
    }

    /// Only an illegal type is expanded early enough, so a legal one is made a bit wider.
    fn fixed_division(&self, args: &[ValueId], op: Op, extension: Extension) -> Value {
        let (at, [a, b, scale]) = (self.at(), self.values_of(args));
        let (ty, legal) = (self.d.ty(a), self.d.legal);
        if self.d.is_zero(scale) && op != Op::Sdivfixsat || !legal.is_legal(ty) && !legal.is_legal(ty.element()) {
            return at.node(op, ty, [a, b, scale]);
        }
        let wide = ty.with_element(Ty::int(ty.scalar_bits() + 1));
        let [a, b] = [a, b].map(|it| at.extend(extension, wide, it));
        let quotient = match op {
            Op::Sdivfixsat => at.shift_by(Op::Sra, at.node(op, wide, [at.shift_by(Op::Shl, a, 1), b, scale]), 1),
            Op::Udivfixsat => at.shift_by(Op::Srl, at.node(op, wide, [at.shift_by(Op::Shl, a, 1), b, scale]), 1),
            _ => at.node(op, wide, [a, b, scale]),
        };
        at.truncate(ty, quotient)
    }

    fn on_floats(&self, call: ValueId, intrinsic: Intrinsic) -> Option<Value> {
        let (at, args) = (self.at(), self.ir[call].args());
        let (flagged, ty) = (at.flagged(self.flags_of(call)), || self.type_of(call));
        let saturated = |op| at.node(op, ty(), [self.value(args[0]), at.type_name(ty().element())]);
        Some(match intrinsic {
            FMULADD if self.fuses(ty()) => self.direct(call, Op::Fma),
            FMULADD => flagged.fadd(flagged.fmul(self.value(args[0]), self.value(args[1])), self.value(args[2])),
            POWI => self.power(self.value(args[0]), self.value(args[1])),
            FPTOSI_SAT => saturated(Op::FpToSintSat),
            FPTOUI_SAT => saturated(Op::FpToUintSat),
            FPTRUNC_ROUND => {
                let mode = self.d.source().rounding(args[1]);
                flagged.node(Op::FptruncRound, ty(), [self.value(args[0]), at.target_int(Ty::I32, mode)])
            }
            CONVERT_TO_FP16 => {
                let half = at.node(Op::FpRound, Ty::F16, [self.value(args[0]), at.target_int(Ty::I32, 0)]);
                at.node(Op::Bitcast, Ty::I16, [half])
            }
            CONVERT_FROM_FP16 => at.node(Op::FpExtend, ty(), [at.node(Op::Bitcast, Ty::F16, [self.value(args[0])])]),
            IS_FPCLASS => {
                let (value, classes) = (self.value(args[0]), self.ir.as_uint(args[1])?);
                let mut flags = Flags::empty();
                flags.set(Flags::NO_FP_EXCEPTION, !self.d.func().has_attr("strictfp"));
                let action = self.d.legal.action(Op::IsFpclass, self.d.ty(value));
                if action != Action::Custom && !self.d.legal.is_native(Op::IsFpclass, self.d.ty(value)) {
                    return Some(at.test_classes(value, ir::FpClass::from_bits_truncate(classes as u16), flags));
                }
                at.flagged(flags).node(Op::IsFpclass, ty(), [value, at.target_int(Ty::I32, classes)])
            }
            _ => return None,
        })
    }

    pub(super) fn fuses(&self, ty: Ty) -> bool {
        self.d.source().hooks().fuses(&self.d.func(), ty)
    }

    /// A constant power is made by squaring.
    fn power(&self, base: Value, exponent: Value) -> Value {
        let (at, ty) = (self.at(), self.d.ty(base));
        let is_cheap =
            |count: u32| !self.d.func().optimizes_for_size() || count == 0 || count.count_ones() + count.ilog2() < 7;
        let Some(power) = self.d.i64(exponent).map(|it| it as i32).filter(|it| is_cheap(it.unsigned_abs())) else {
            return at.binary(Op::Fpowi, base, exponent);
        };
        let (mut product, mut square, count) = (None, base, power.unsigned_abs());
        for bit in 0..u32::BITS - count.leading_zeros() {
            if count >> bit & 1 == 1 {
                product = Some(product.map_or(square, |product| at.fmul(product, square)));
            }
            square = at.fmul(square, square);
        }
        match product {
            Some(product) if power < 0 => at.binary(Op::Fdiv, at.float(ty, 1.0), product),
            _ => product.unwrap_or_else(|| at.float(ty, 1.0)),
        }
    }

    fn target_intrinsic(&self, call: ValueId, intrinsic: Intrinsic) -> Value {
        let (d, ir, at) = (self.d, self.ir, self.at());
        let declared = ir.callee(call).map_or_else(Attrs::default, |it| ir.func(it).attrs.clone());
        let has_chain = !declared.memory().is_none();
        let only_loads = declared.memory().only_reads() && declared.has("willreturn") && declared.has("nounwind");
        let mut types = self.member_types(ir[call].ty);
        let op = match types.len() {
            _ if !has_chain => Op::IntrinsicWoChain,
            0 => Op::IntrinsicVoid,
            _ => Op::IntrinsicWChain,
        };
        let mut args = Values::new();
        if has_chain {
            types.push(Ty::OTHER);
            args.push(if only_loads { d.root() } else { self.chain() });
        }
        args.push(at.target_int(d.pointer_type(0), intrinsic.0));
        for (number, &arg) in ir[call].args().iter().enumerate() {
            args.push(match (ir.as_int(arg), ir.as_float(arg)) {
                (Some(int), _) if ir.arg_has(call, number, "immarg") => at.target_constant(self.type_of(arg), int),
                (_, Some(float)) if ir.arg_has(call, number, "immarg") => {
                    at.leaf(Op::TargetConstantFP, self.type_of(arg), Data::Float(float))
                }
                _ => self.value(arg),
            });
        }
        args.extend(
            self.token(call).map(|token| d.at_loc(Default::default()).node(Op::ConvergencectrlGlue, Ty::GLUE, [token])),
        );
        args.extend(self.hooks.extra_operands(at, call, intrinsic));
        let node = match d.source().hooks().intrinsic_access(d.source(), call, intrinsic) {
            Some(mut access) => {
                access.mem.alias = d.source().alias_info(call);
                at.accessing(op, &types, args, access)
            }
            None => at.flagged(self.flags_of(call)).multi(op, &types, args),
        };
        if has_chain && only_loads {
            self.pending.loads.borrow_mut().push(node.result(types.len() - 1));
        } else if has_chain {
            self.rooted(node);
        }
        match ir.result_attrs(call).find_map(|it| it.int("align")) {
            Some(align) => at.assert_align(node, align),
            None if ir.is_int(ir[call].ty) => self.assert_range(call, node),
            None => node,
        }
    }
}
