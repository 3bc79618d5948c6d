//! Arithmetic, casts, comparisons, addresses of elements, and members of aggregates.

use ir::{GepStep, Predicate};

use super::prelude::*;

#[rustfmt::skip]
pub(super) fn plain_opcode(op: Op) -> Option<Opcode> {
    Some(match op {
        Op::Add => G_ADD, Op::Sub => G_SUB, Op::Mul => G_MUL, Op::UDiv => G_UDIV, Op::SDiv => G_SDIV, Op::URem => G_UREM,
        Op::SRem => G_SREM, Op::Shl => G_SHL, Op::LShr => G_LSHR, Op::AShr => G_ASHR, Op::And => G_AND, Op::Or => G_OR,
        Op::Xor => G_XOR, Op::FNeg => G_FNEG, Op::FAdd => G_FADD, Op::FSub => G_FSUB, Op::FMul => G_FMUL,
        Op::FDiv => G_FDIV, Op::FRem => G_FREM, Op::Trunc => G_TRUNC, Op::ZExt => G_ZEXT, Op::SExt => G_SEXT,
        Op::FpToUi => G_FPTOUI, Op::FpToSi => G_FPTOSI, Op::UiToFp => G_UITOFP, Op::SiToFp => G_SITOFP,
        Op::FpTrunc => G_FPTRUNC, Op::FpExt => G_FPEXT, Op::PtrToInt | Op::PtrToAddr => G_PTRTOINT,
        Op::IntToPtr => G_INTTOPTR, Op::AddrSpaceCast => G_ADDRSPACE_CAST,
        _ => return None,
    })
}

impl Translator<'_> {
    pub(super) fn arithmetic(&mut self, value: ValueId, opcode: Opcode) -> Outcome {
        self.refuse_bfloats(value)?;
        let operands = self.b.ir.operands(value).to_vec();
        let (inputs, result, flags) = (self.each_reg(&operands)?, self.reg(value)?, self.flags_of(value));
        self.b.op_with(opcode, result, &inputs, flags);
        Ok(())
    }

    pub(super) fn bitcast(&mut self, value: ValueId) -> Outcome {
        let [source] = self.operands(value);
        if self.llt_of(source)? != self.llt_of(value)? {
            self.arithmetic(value, G_BITCAST)
        } else if self.b.ir.as_int(source).is_some() {
            // That is how a constant that was hoisted on purpose looks.
            self.arithmetic(value, G_CONSTANT_FOLD_BARRIER)
        } else {
            self.alias(value, source)
        }
    }

    pub(super) fn comparison(&mut self, value: ValueId) -> Outcome {
        self.refuse_bfloats(value)?;
        let [a, b] = self.operands(value);
        let (a, b, result, flags) = (self.reg(a)?, self.reg(b)?, self.reg(value)?, self.flags_of(value));
        let (ty, predicate) = (self.b.ir[value].ty, self.b.ir[value].predicate().unwrap_or(Predicate::FFalse));
        let known = match predicate {
            Predicate::FFalse => self.b.ir_mut().zero(ty),
            Predicate::FTrue => self.b.ir_mut().all_ones(ty),
            _ => {
                let opcode = if predicate.is_float() { G_FCMP } else { G_ICMP };
                let predicate = Operand::Predicate(mir::Predicate(predicate.code()));
                self.b.op_with(opcode, result, &ops![predicate, a, b], flags);
                return Ok(());
            }
        };
        let known = self.reg(known)?;
        self.b.copy(result, known);
        Ok(())
    }

    pub(super) fn select(&mut self, value: ValueId) -> Outcome {
        let ([condition, yes, no], flags) = (self.operands(value), self.flags_of(value));
        let (condition, results, yes, no) = (self.reg(condition)?, self.regs(value)?, self.regs(yes)?, self.regs(no)?);
        for ((result, yes), no) in results.into_iter().zip(yes).zip(no) {
            self.b.op_with(G_SELECT, result, &ops![condition, yes, no], flags);
        }
        Ok(())
    }

    pub(super) fn freeze(&mut self, value: ValueId) -> Outcome {
        let [source] = self.operands(value);
        for (result, source) in self.regs(value)?.into_iter().zip(self.regs(source)?) {
            self.b.op(G_FREEZE, result, [source]);
        }
        Ok(())
    }

    pub(super) fn extract_member(&mut self, value: ValueId) -> Outcome {
        let [whole] = self.operands(value);
        let (regs, source, data) = (self.regs(whole)?, self.source(), &self.b.ir[value]);
        let first = source.members_before(source.ir.value_type(whole), data.indices());
        self.registers.insert(value, regs[first..][..source.member_count(data.ty)].to_vec());
        Ok(())
    }

    pub(super) fn insert_member(&mut self, value: ValueId) -> Outcome {
        let [whole, part] = self.operands(value);
        let (mut regs, part, data) = (self.regs(whole)?, self.regs(part)?, &self.b.ir[value]);
        regs[self.source().members_before(data.ty, data.indices())..][..part.len()].copy_from_slice(&part);
        self.registers.insert(value, regs);
        Ok(())
    }

    /// Constant indices in a row make one sum.
    pub(super) fn element_address(&mut self, value: ValueId) -> Outcome {
        let ([base], ty, flags) = (self.operands(value), self.llt_of(value)?, self.flags_of(value));
        let offset_type = ty.with_bits(self.b.ir.index_bits(self.b.ir.value_type(base)));
        let (mut address, mut offset) = (self.reg(base)?, 0i64);
        address = self.spread(address, ty);
        let steps: Vec<GepStep> =
            self.b.ir.operation(value).into_iter().flat_map(|it| self.b.ir.gep_steps(it)).collect();
        for step in steps {
            let (index, stride) = match step {
                GepStep::Field(bytes) => {
                    offset = offset.wrapping_add(bytes as i64);
                    continue;
                }
                GepStep::Scaled { index, stride } => (index, stride as i64),
            };
            if let Some(number) = self.b.ir.as_int(index).and_then(Int::to_i64) {
                offset = offset.wrapping_add(number.wrapping_mul(stride));
                continue;
            }
            if offset != 0 {
                let distance = self.b.int(offset_type, offset);
                address = self.b.op_with(G_PTR_ADD, ty, &ops![address, distance], flags_for_offset(flags, offset));
                offset = 0;
            }
            let distance = self.scaled(index, stride, offset_type, flags)?;
            address = self.b.op_with(G_PTR_ADD, ty, &ops![address, distance], flags);
        }
        let distance = (offset != 0).then(|| self.b.int(offset_type, offset));
        let result = self.reg(value)?;
        match distance {
            Some(it) => self.b.op_with(G_PTR_ADD, result, &ops![address, it], flags_for_offset(flags, offset)),
            None => self.b.copy(result, address),
        };
        Ok(())
    }

    /// Gives a scalar as many lanes as `model` has.
    fn spread(&mut self, reg: Reg, model: Llt) -> Reg {
        let own = self.b.ty(reg);
        if own.lanes() == model.lanes() {
            return reg;
        }
        self.b.join(own.with_lanes(model.lanes()), &vec![reg; model.lanes() as usize])
    }

    fn scaled(&mut self, index: ValueId, stride: i64, ty: Llt, address_flags: InstFlags) -> Outcome<Reg> {
        let mut index = self.reg(index)?;
        if self.b.ty(index) != ty {
            index = self.spread(index, ty);
            index = self.resize(G_SEXT, ty, index);
        }
        if stride == 1 {
            return Ok(index);
        }
        let (stride, mut flags) = (self.b.int(ty, stride), address_flags & InstFlags::NO_UNSIGNED_WRAP);
        flags.set(InstFlags::NO_SIGNED_WRAP, address_flags.contains(InstFlags::NO_UNSIGNED_SIGNED_WRAP));
        Ok(self.b.op_with(G_MUL, ty, &ops![index, stride], flags))
    }
}

fn flags_for_offset(flags: InstFlags, offset: i64) -> InstFlags {
    let cannot_wrap = offset >= 0 && flags.contains(InstFlags::NO_UNSIGNED_SIGNED_WRAP);
    if cannot_wrap { flags | InstFlags::NO_UNSIGNED_WRAP } else { flags }
}
