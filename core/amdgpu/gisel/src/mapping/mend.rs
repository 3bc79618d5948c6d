//! Makes an instruction work on the banks that it has been given.

use gisel::legalize::Action;

use super::wants::{Mapping, Operands};
use super::{intrinsics, scalars, set_bank};
use crate::prelude::*;

pub(super) struct Job<'b, 'f> {
    /// It stands before the instruction.
    pub b: &'b mut Builder<'f>,
    pub inst: Inst,
    pub mapping: Mapping,
    /// For each operand that was in another bank, the one or two registers that now hold it in the right one.
    pub stand_ins: Vec<Vec<Reg>>,
}

impl Job<'_, '_> {
    /// `None` for an instruction that llc cannot mend either.
    pub fn mend(mut self) -> Option<()> {
        use op::*;
        let name = intrinsics::name(self.b, self.inst);
        let result_type = self.b[self.inst].operands().first().and_then(|first| self.b.type_of(first.as_reg()?));
        let (is_condition, is_halved) = (result_type == Some(Llt::S1), self.halves(0).is_some());
        let is_scalar = self.bank(0) == Some(SGPR);
        let is_narrow = [Some(Llt::S16), Some(Llt::V2S16)].contains(&result_type);
        match self.opcode() {
            G_CONSTANT | G_IMPLICIT_DEF if is_condition && self.bank(0) != Some(VCC) => self.constant_condition(),
            G_PHI if is_condition => self.phi_of_conditions(),
            G_ICMP | G_FCMP if is_scalar => self.with_wide_flags(0),
            G_UADDO | G_USUBO | G_UADDE | G_USUBE | G_SADDE | G_SSUBE if is_scalar => self.with_wide_flags(1),
            G_BRCOND if is_scalar => self.widen_flag(0),
            G_SELECT if is_halved => self.by_halves(),
            G_SELECT if self.bank(1) == Some(SGPR) => self.take_all().and_then(|()| self.widen_flag(1)),

            G_AND | G_OR | G_XOR if is_halved => self.by_halves(),
            G_AND | G_OR | G_XOR if is_condition && self.bank(0) != Some(VCC) => self.widen(),
            G_AND | G_OR | G_XOR if is_scalar && result_type == Some(Llt::S16) => self.widen_logic(),
            G_MUL if is_halved => self.wide_product(),
            G_ABS if self.b.own_bank(self.reg(1)) == Some(VGPR) => self.magnitude(),
            G_ADD | G_SUB | G_MUL | G_SHL | G_LSHR | G_ASHR | G_SMIN | G_SMAX | G_UMIN | G_UMAX | G_ABS
                if is_scalar && is_narrow =>
            {
                if result_type == Some(Llt::S16) {
                    self.widen()
                } else {
                    self.pair_as_integers()
                }
            }
            G_AMDGPU_S_MUL_I64_I32 | G_AMDGPU_S_MUL_U64_U32 => self.product_of_extended(),
            G_AMDGPU_MAD_U64_U32 | G_AMDGPU_MAD_I64_I32 => self.product_and_sum(),
            G_SEXT_INREG if self.halves(1).is_some() => self.wide_sign(),
            G_CTPOP | G_BITREVERSE if !is_scalar && self.b.ty(self.reg(1)) != Llt::S32 => {
                self.legalize(VGPR, Action::Narrow(usize::from(self.opcode() == G_CTPOP), Llt::S32))
            }
            G_AMDGPU_FFBH_U32 | G_AMDGPU_FFBL_B32 | G_CTLZ_ZERO_UNDEF | G_CTTZ_ZERO_UNDEF
                if self.halves(1).is_some() =>
            {
                self.wide_search()
            }
            G_SEXT | G_ZEXT | G_ANYEXT => self.extension(),
            G_SBFX | G_UBFX => self.field(self.opcode() == G_SBFX),
            _ if matches!(name, Some("sbfe" | "ubfe")) => self.field(name == Some("sbfe")),

            G_EXTRACT_VECTOR_ELT => self.extract_element(),
            G_INSERT_VECTOR_ELT => self.insert_element(),
            G_LOAD | G_ZEXTLOAD | G_SEXTLOAD => self.load(),
            G_DYN_STACKALLOC => self.stack_allocation(),
            G_SI_CALL => scalars::call(self.b, self.inst),
            _ if self.is_useless_prefetch() => self.erase(),
            opcode if let Some(vector_opcode) = super::memory::vector_twin(opcode) => {
                self.scalar_buffer_load(vector_opcode)
            }
            _ => self.by_letters(),
        }
    }

    fn by_letters(&mut self) -> Option<()> {
        let it = Operands { func: self.b, inst: self.inst };
        let Some((letters, takes_all)) = intrinsics::letters(it) else { return self.take_all() };
        let places: Vec<(usize, u8)> = it.registers().zip(letters).collect();
        if takes_all {
            self.take_all();
        }
        let mut divergent = Vec::new();
        for (index, letter) in places {
            match letter {
                b'V' => self.take(index),
                b'f' | b'p' => {
                    let reg = self.reg(index);
                    let scalar = scalars::first_lane(self.b, reg);
                    self.set_reg(index, scalar);
                }
                b'w' => divergent.push(self.reg(index)),
                _ => {}
            }
        }
        scalars::repeat(self.b, [self.inst; 2], &divergent);
        Some(())
    }

    pub fn opcode(&self) -> Opcode {
        self.b[self.inst].opcode()
    }

    pub fn reg(&self, index: usize) -> Reg {
        self.b.reg(self.inst, index)
    }

    pub fn set_reg(&mut self, index: usize, reg: Reg) {
        if self.reg(index) != reg {
            self.b.set_reg(self.inst.op(index), reg);
        }
    }

    /// The one that is wanted.
    pub fn bank(&self, index: usize) -> Option<RegBank> {
        Some((*self.mapping.get(index)?)?.bank)
    }

    pub fn halves(&self, index: usize) -> Option<[Reg; 2]> {
        self.stand_ins.get(index)?.as_slice().try_into().ok()
    }

    pub fn stand_in(&self, index: usize) -> Reg {
        self.stand_ins[index].first().copied().unwrap_or(self.reg(index))
    }

    /// Puts an operand's stand-in in its place, as the plain integer that it is.
    pub fn take(&mut self, index: usize) {
        self.set_reg(index, self.stand_in(index));
    }

    /// Does that for all operands, and keeps their types.
    pub fn take_all(&mut self) -> Option<()> {
        for index in 0..self.stand_ins.len() {
            if let Some(&new) = self.stand_ins[index].first() {
                self.b[new].ty = self.b.type_of(self.reg(index));
                self.take(index);
            }
        }
        Some(())
    }

    /// Erases the instruction, whose result others now write in this bank.
    pub fn finish_in(&mut self, bank: RegBank) -> Option<()> {
        let result = self.reg(0);
        set_bank(self.b, result, bank);
        self.erase()
    }

    pub fn erase(&mut self) -> Option<()> {
        self.b.erase(self.inst);
        Some(())
    }

    /// Does `write`, and then gives `bank` to the registers of its instructions that have none. Conditions become lane masks.
    pub fn in_bank(&mut self, bank: RegBank, write: impl FnOnce(&mut Self) -> Option<()>) -> Option<()> {
        let first = self.b.inst_capacity();
        write(self)?;
        let b = &mut *self.b;
        for inst in (first..b.inst_capacity()).map(|index| Inst::from_u32(index as u32)) {
            let (opcode, mut regs) = (b[inst].opcode(), b.results(inst));
            if ![op::G_ANYEXT, op::G_ZEXT, op::G_SEXT].contains(&opcode) {
                regs.extend(b.inputs(inst));
            } else if bank_of(b, b.reg(inst, 1)) == Some(VCC) {
                b.go_to(inst);
                let [yes, no] = [if opcode == op::G_SEXT { -1 } else { 1 }, 0].map(|it| b.int((bank, Llt::S32), it));
                let mask = b.reg(inst, 1);
                b.op(op::G_SELECT, regs[0], [mask, yes, no]);
                b.erase(inst);
            }
            for reg in regs {
                if bank_of(b, reg).is_none() {
                    b[reg].bank = Some(if b.ty(reg) == Llt::S1 { VCC } else { bank });
                }
            }
        }
        Some(())
    }

    /// One step of the legalizer, with its new registers in `bank`.
    pub fn legalize(&mut self, bank: RegBank, action: Action) -> Option<()> {
        self.in_bank(bank, |job| crate::legalize::step(job.b, job.inst, action))
    }
}
