//! Intrinsics. Most of the general ones have an opcode of their own, and all others become `G_INTRINSIC` or its kin.

use dag::prelude::Ty;
use ir::Metadata;
use ir::intrinsic::{FAKE_USE, LIFETIME_END, LIFETIME_START, RELOC_NONE, *};
use ir_analysis::Effects;
use ir_analysis::values::Query;
use mir::{MemFlags, MemOperand, NewInst, Symbol, Traits};

use super::prelude::*;

/// Those that take all their arguments as they are, and keep their flags.
#[rustfmt::skip]
fn plain_opcode(intrinsic: Intrinsic) -> Option<Opcode> {
    Some(match intrinsic {
        SQRT => G_FSQRT, FABS => G_FABS, SIN => G_FSIN, COS => G_FCOS, TAN => G_FTAN, ASIN => G_FASIN, ACOS => G_FACOS,
        ATAN => G_FATAN, ATAN2 => G_FATAN2, SINH => G_FSINH, COSH => G_FCOSH, TANH => G_FTANH,
        EXP => G_FEXP, EXP2 => G_FEXP2, EXP10 => G_FEXP10, LOG => G_FLOG, LOG2 => G_FLOG2, LOG10 => G_FLOG10,
        POW => G_FPOW, POWI => G_FPOWI, LDEXP => G_FLDEXP, FMA => G_FMA,
        FLOOR => G_FFLOOR, CEIL => G_FCEIL, TRUNC => G_INTRINSIC_TRUNC, RINT => G_FRINT, NEARBYINT => G_FNEARBYINT,
        ROUND => G_INTRINSIC_ROUND, ROUNDEVEN => G_INTRINSIC_ROUNDEVEN, LROUND => G_LROUND, LLROUND => G_LLROUND,
        LRINT => G_INTRINSIC_LRINT, LLRINT => G_INTRINSIC_LLRINT, CANONICALIZE => G_FCANONICALIZE, COPYSIGN => G_FCOPYSIGN,
        MINNUM => G_FMINNUM, MAXNUM => G_FMAXNUM, MINIMUM => G_FMINIMUM, MAXIMUM => G_FMAXIMUM,
        MINIMUMNUM => G_FMINIMUMNUM, MAXIMUMNUM => G_FMAXIMUMNUM,
        BITREVERSE => G_BITREVERSE, BSWAP => G_BSWAP, CTPOP => G_CTPOP, FSHL => G_FSHL, FSHR => G_FSHR, PTRMASK => G_PTRMASK,
        SMIN => G_SMIN, SMAX => G_SMAX, UMIN => G_UMIN, UMAX => G_UMAX,
        SADD_SAT => G_SADDSAT, UADD_SAT => G_UADDSAT, SSUB_SAT => G_SSUBSAT, USUB_SAT => G_USUBSAT,
        SSHL_SAT => G_SSHLSAT, USHL_SAT => G_USHLSAT,
        VECTOR_REDUCE_ADD => G_VECREDUCE_ADD, VECTOR_REDUCE_MUL => G_VECREDUCE_MUL, VECTOR_REDUCE_AND => G_VECREDUCE_AND,
        VECTOR_REDUCE_OR => G_VECREDUCE_OR, VECTOR_REDUCE_XOR => G_VECREDUCE_XOR, VECTOR_REDUCE_SMAX => G_VECREDUCE_SMAX,
        VECTOR_REDUCE_SMIN => G_VECREDUCE_SMIN, VECTOR_REDUCE_UMAX => G_VECREDUCE_UMAX,
        VECTOR_REDUCE_UMIN => G_VECREDUCE_UMIN, VECTOR_REDUCE_FMAX => G_VECREDUCE_FMAX,
        VECTOR_REDUCE_FMIN => G_VECREDUCE_FMIN, VECTOR_REDUCE_FMAXIMUM => G_VECREDUCE_FMAXIMUM,
        VECTOR_REDUCE_FMINIMUM => G_VECREDUCE_FMINIMUM, EXPERIMENTAL_VECTOR_COMPRESS => G_VECTOR_COMPRESS,
        READCYCLECOUNTER => G_READCYCLECOUNTER, READSTEADYCOUNTER => G_READSTEADYCOUNTER,
        GET_FPENV => G_GET_FPENV, GET_FPMODE => G_GET_FPMODE,
        _ => return None,
    })
}

#[rustfmt::skip]
fn strict_opcode(intrinsic: Intrinsic) -> Option<Opcode> {
    Some(match intrinsic {
        EXPERIMENTAL_CONSTRAINED_FADD => G_STRICT_FADD, EXPERIMENTAL_CONSTRAINED_FSUB => G_STRICT_FSUB,
        EXPERIMENTAL_CONSTRAINED_FMUL => G_STRICT_FMUL, EXPERIMENTAL_CONSTRAINED_FDIV => G_STRICT_FDIV,
        EXPERIMENTAL_CONSTRAINED_FREM => G_STRICT_FREM, EXPERIMENTAL_CONSTRAINED_FMA => G_STRICT_FMA,
        EXPERIMENTAL_CONSTRAINED_SQRT => G_STRICT_FSQRT, EXPERIMENTAL_CONSTRAINED_LDEXP => G_STRICT_FLDEXP,
        _ => return None,
    })
}

/// Those whose results get registers before their arguments do. Each takes so many arguments as registers, and then so many
/// as numbers.
#[rustfmt::skip]
fn shaped_opcode(intrinsic: Intrinsic) -> Option<(Opcode, usize, usize)> {
    Some(match intrinsic {
        SADD_WITH_OVERFLOW => (G_SADDO, 2, 0), UADD_WITH_OVERFLOW => (G_UADDO, 2, 0), SSUB_WITH_OVERFLOW => (G_SSUBO, 2, 0),
        USUB_WITH_OVERFLOW => (G_USUBO, 2, 0), SMUL_WITH_OVERFLOW => (G_SMULO, 2, 0), UMUL_WITH_OVERFLOW => (G_UMULO, 2, 0),
        SMUL_FIX => (G_SMULFIX, 2, 1), UMUL_FIX => (G_UMULFIX, 2, 1), SDIV_FIX => (G_SDIVFIX, 2, 1),
        UDIV_FIX => (G_UDIVFIX, 2, 1), SMUL_FIX_SAT => (G_SMULFIXSAT, 2, 1), UMUL_FIX_SAT => (G_UMULFIXSAT, 2, 1),
        SDIV_FIX_SAT => (G_SDIVFIXSAT, 2, 1), UDIV_FIX_SAT => (G_UDIVFIXSAT, 2, 1), SCMP => (G_SCMP, 2, 0),
        UCMP => (G_UCMP, 2, 0), FREXP => (G_FFREXP, 1, 0), MODF => (G_FMODF, 1, 0), SINCOS => (G_FSINCOS, 1, 0),
        CONVERT_FROM_FP16 => (G_FPEXT, 1, 0), CONVERT_TO_FP16 => (G_FPTRUNC, 1, 0), FPTOSI_SAT => (G_FPTOSI_SAT, 1, 0),
        FPTOUI_SAT => (G_FPTOUI_SAT, 1, 0), IS_FPCLASS => (G_IS_FPCLASS, 1, 1), STACKSAVE => (G_STACKSAVE, 0, 0),
        STACKRESTORE => (G_STACKRESTORE, 1, 0), SET_FPENV => (G_SET_FPENV, 1, 0), RESET_FPENV => (G_RESET_FPENV, 0, 0),
        SET_FPMODE => (G_SET_FPMODE, 1, 0), RESET_FPMODE => (G_RESET_FPMODE, 0, 0), GET_ROUNDING => (G_GET_ROUNDING, 0, 0),
        SET_ROUNDING => (G_SET_ROUNDING, 1, 0), TRAP => (G_TRAP, 0, 0), DEBUGTRAP => (G_DEBUGTRAP, 0, 0),
        UBSANTRAP => (G_UBSANTRAP, 0, 1), INVARIANT_START => (G_IMPLICIT_DEF, 0, 0),
        EXPECT | EXPECT_WITH_PROBABILITY | ANNOTATION | PTR_ANNOTATION | LAUNDER_INVARIANT_GROUP
        | STRIP_INVARIANT_GROUP => (COPY, 1, 0),
        EXPERIMENTAL_CONVERGENCE_ANCHOR => (CONVERGENCECTRL_ANCHOR, 0, 0),
        EXPERIMENTAL_CONVERGENCE_ENTRY => (CONVERGENCECTRL_ENTRY, 0, 0),
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn intrinsic(&mut self, call: ValueId, intrinsic: Intrinsic) -> Outcome {
        let (ir, args, mut flags) = (&self.b.ir, self.b.ir[call].args().to_vec(), self.flags_of(call));
        if ir[call].as_call().and_then(|it| it.attrs.string("trap-func-name")).is_some_and(|name| !name.is_empty())
            && matches!(intrinsic, TRAP | DEBUGTRAP | UBSANTRAP)
        {
            return Err(Error::unsupported("\"trap-func-name\" in GlobalISel").into());
        }
        if let Some(opcode) = plain_opcode(intrinsic) {
            return self.plain(call, opcode, &args, flags);
        }
        if let Some(opcode) = strict_opcode(intrinsic) {
            flags.set(InstFlags::NO_FP_EXCEPTION, self.source().word(args[args.len() - 1]) == "fpexcept.ignore");
            return self.plain(call, opcode, &args[..args.len() - 2], flags);
        }
        if let Some((opcode, registers, numbers)) = shaped_opcode(intrinsic) {
            let numbers = self.numbers(&args[registers..][..numbers]);
            return self.shaped(call, opcode, &args[..registers], &numbers);
        }
        match intrinsic {
            ABS => self.plain(call, G_ABS, &args[..1], flags),
            CTLZ => self.shaped(call, if ir.is_zero(args[1]) { G_CTLZ } else { G_CTLZ_ZERO_UNDEF }, &args[..1], &[]),
            CTTZ => self.shaped(call, if ir.is_zero(args[1]) { G_CTTZ } else { G_CTTZ_ZERO_UNDEF }, &args[..1], &[]),
            FMULADD => self.multiply_add(call, &args),
            FPTRUNC_ROUND => {
                self.shaped(call, G_INTRINSIC_FPTRUNC_ROUND, &args[..1], &ops![self.source().rounding(args[1])])
            }
            VECTOR_REDUCE_FADD | VECTOR_REDUCE_FMUL => self.reduce_floats(call, intrinsic),
            VECTOR_INSERT | VECTOR_EXTRACT => self.subvector_operation(call, intrinsic),
            VECTOR_INTERLEAVE2 if self.llt_of(args[0])?.is_vector() => self.interleave(call),
            VECTOR_DEINTERLEAVE2 => self.deinterleave(call),
            VSCALE | STEPVECTOR => {
                let one = self.b.int_operand(Int::one(self.llt_of(call)?.element_bits));
                self.b.loc = None;
                self.shaped(call, if intrinsic == VSCALE { G_VSCALE } else { G_STEP_VECTOR }, &[], &[one])
            }
            ALLOW_RUNTIME_CHECK | ALLOW_UBSAN_CHECK => {
                let yes = self.b.ir_mut().boolean(true);
                self.shaped(call, COPY, &[yes], &[])
            }
            MEMCPY => self.bulk_operation(call, G_MEMCPY),
            MEMCPY_INLINE => self.bulk_operation(call, G_MEMCPY_INLINE),
            MEMMOVE => self.bulk_operation(call, G_MEMMOVE),
            MEMSET => self.bulk_operation(call, G_MEMSET),
            ASSUME | EXPERIMENTAL_NOALIAS_SCOPE_DECL | VAR_ANNOTATION | SIDEEFFECT | INVARIANT_END | VA_END => Ok(()),
            EXPERIMENTAL_GC_STATEPOINT | EXPERIMENTAL_GC_RELOCATE | EXPERIMENTAL_GC_RESULT => Err(Stop::Untranslatable),
            STACKGUARD | STACKPROTECTOR | LOCALESCAPE | EH_TYPEID_FOR | OBJECTSIZE | IS_CONSTANT => {
                Err(Error::unsupported(format_args!("`{}` in GlobalISel", ir.intrinsic_name(intrinsic))).into())
            }
            _ => self.effect(call, intrinsic, &args),
        }
    }

    fn numbers(&self, args: &[ValueId]) -> Vec<Operand> {
        args.iter().map(|&it| Operand::Imm(self.b.ir.as_uint(it).unwrap_or(0) as i64)).collect()
    }

    fn plain(&mut self, call: ValueId, opcode: Opcode, args: &[ValueId], flags: InstFlags) -> Outcome {
        let (inputs, result) = (self.each_reg(args)?, self.reg(call)?);
        self.b.op_with(opcode, result, &inputs, flags);
        Ok(())
    }

    fn shaped(&mut self, call: ValueId, opcode: Opcode, args: &[ValueId], rest: &[Operand]) -> Outcome {
        let results: Vec<Dest> = self.regs(call)?.into_iter().map(Dest::from).collect();
        let inputs = [&self.each_reg(args)?, rest].concat();
        let flags = if opcode == COPY { InstFlags::empty() } else { self.flags_of(call) };
        self.b.op_to_several(opcode, &results, &inputs, flags);
        Ok(())
    }

    fn multiply_add(&mut self, call: ValueId, args: &[ValueId]) -> Outcome {
        if self.source().hooks().fuses(&self.b, Ty::of(&self.b.ir, self.b.ir[call].ty)) {
            return self.shaped(call, G_FMA, args, &[]);
        }
        let (result, inputs) = (self.reg(call)?, self.each_reg(args)?);
        let (ty, flags) = (self.b.ty(result), self.flags_of(call));
        let product = self.b.op_with(G_FMUL, ty, &inputs[..2], flags);
        self.b.op_with(G_FADD, result, &ops![product, inputs[2]], flags);
        Ok(())
    }

    /// Markers, and what acts on the state of the machine.
    fn effect(&mut self, call: ValueId, intrinsic: Intrinsic, args: &[ValueId]) -> Outcome {
        let name = args.first().and_then(|&it| self.b.ir.as_metadata(it)).map(Operand::Metadata);
        let new = match intrinsic {
            LIFETIME_START | LIFETIME_END => {
                let Some(slot) = (if self.optimises { self.slot(args[0]) } else { None }) else { return Ok(()) };
                build(if intrinsic == LIFETIME_START { mir::op::LIFETIME_START } else { mir::op::LIFETIME_END })
                    .frame(slot)
            }
            FAKE_USE => {
                self.b.traits |= Traits::FAKE_USES;
                let regs = args.iter().map(|&it| self.regs(it)).collect::<Outcome<Vec<_>>>()?;
                regs.concat().into_iter().fold(build(mir::op::FAKE_USE), NewInst::reg)
            }
            READ_REGISTER | READ_VOLATILE_REGISTER => build(G_READ_REGISTER).def(self.reg(call)?).ops(name),
            WRITE_REGISTER => build(G_WRITE_REGISTER).ops(name).reg(self.reg(args[1])?),
            EXPERIMENTAL_CONVERGENCE_LOOP => {
                build(CONVERGENCECTRL_LOOP).def(self.reg(call)?).ops(self.token(call)?.map(Operand::from))
            }
            RELOC_NONE => {
                let name = self.source().word(args[0]).to_owned();
                build(mir::op::RELOC_NONE).op(Operand::new_symbol(Symbol::External(self.b.intern(name)), 0, 0))
            }
            PREFETCH => {
                let flags = if self.b.ir.is_zero(args[1]) { MemFlags::LOAD } else { MemFlags::STORE };
                let mem = MemOperand { ty: None, ..self.memory_at(args[0], flags, 0, 1) };
                build(G_PREFETCH).reg(self.reg(args[0])?).ops(self.numbers(&args[1..])).mem(mem)
            }
            VA_START => {
                let (bytes, align) =
                    (self.b.ir.layout().pointer_bits(0) / 8, Query::new(&self.b.ir).known_align(args[0]));
                build(G_VASTART).reg(self.reg(args[0])?).mem(self.memory_at(
                    args[0],
                    MemFlags::STORE,
                    bytes.into(),
                    align,
                ))
            }
            _ => return self.unknown_intrinsic(call, intrinsic),
        };
        self.b.add(new);
        Ok(())
    }

    /// The instruction grows by an operand at a time, since llc leaves it half made where it fails.
    pub(super) fn unknown_intrinsic(&mut self, call: ValueId, intrinsic: Intrinsic) -> Outcome {
        let ir = &self.b.ir;
        let declared = ir.callee(call).map_or_else(ir::Attrs::default, |it| ir.func(it).attrs.clone());
        let opcode = match (declared.memory().is_none(), declared.has("convergent")) {
            (true, false) => G_INTRINSIC,
            (true, true) => G_INTRINSIC_CONVERGENT,
            (false, false) => G_INTRINSIC_W_SIDE_EFFECTS,
            (false, true) => G_INTRINSIC_CONVERGENT_W_SIDE_EFFECTS,
        };
        let flags = if ir.holds_only_floats(ir[call].ty) { self.flags_of(call) } else { InstFlags::empty() };
        let new = self.regs(call)?.into_iter().fold(build(opcode), NewInst::def);
        let inst = self.b.add(new.op(Operand::Intrinsic(intrinsic)).flags(flags));
        for number in 0..self.b.ir[call].args().len() {
            let operand = self.intrinsic_operand(call, number)?;
            self.b.add_operand(inst, operand);
        }
        let source = self.source();
        if let Some(access) = source.hooks().intrinsic_access(source, call, intrinsic) {
            let ty =
                if source.legal.is_listed(access.ty) { Llt::of(access.ty) } else { Llt::bytes(access.ty.store_size()) };
            let mem = MemOperand { ty: Some(ty), alias: source.alias_info(call), ..access.mem };
            self.b[inst].mems.push(mem);
        }
        if self.b.ir.is_convergent(call)
            && let Some(token) = self.token(call)?
        {
            self.b.add_implicit_use(inst, token);
        }
        Ok(())
    }

    fn intrinsic_operand(&mut self, call: ValueId, number: usize) -> Outcome<Operand> {
        let (ir, arg) = (&self.b.ir, self.b.ir[call].operands[number]);
        if ir.arg_has(call, number, "immarg") {
            return Ok(ir.as_int(arg).map_or(Operand::FloatImm(arg), |it| Operand::Imm(it.to_i64().unwrap_or(0))));
        }
        match ir.as_metadata(arg).map(|node| (node, ir.md(node))) {
            Some((node, content)) if content.is_node() => Ok(Operand::Metadata(node)),
            Some((node, &Metadata::Value(value))) if ir.is_constant(value) => {
                Ok(Operand::Metadata(self.b.ir_mut().tuple_of(&[node])))
            }
            Some(_) => Err(Stop::Untranslatable),
            None => match self.regs(arg)?[..] {
                [only] => Ok(only.into()),
                _ => Err(Stop::Untranslatable),
            },
        }
    }
}
