//! Conditions and integers that their unit cannot take as they are. The scalar unit works on 32 or 64 bits, also for a
//! condition, and the vector unit seldom on more than 32.

use gisel::legalize::Action;

use super::mend::Job;
use super::scalars;
use crate::banks::lower::{field_of_known_width, packed_field, scalar_extraction, with_constant};
use crate::prelude::*;

const S1: Llt = Llt::S1;
const S32: Llt = Llt::S32;
const S64: Llt = Llt::S64;

/// Conditions.
impl Job<'_, '_> {
    /// The result is made in 32 bits and truncated.
    fn widen_result(&mut self, index: usize, bank: RegBank) -> Reg {
        let (narrow, wide) = (self.stand_in(index), self.b.register((bank, S32)));
        self.set_reg(index, wide);
        narrow
    }

    fn truncate_after(&mut self, narrow: Reg, index: usize) -> Option<()> {
        let wide = self.reg(index);
        self.b.go_to(self.b.after(self.inst));
        self.b.op(op::G_TRUNC, narrow, [wide]);
        Some(())
    }

    pub(super) fn constant_condition(&mut self) -> Option<()> {
        let narrow = self.widen_result(0, self.bank(0)?);
        if let Some(&Operand::TypedImm(value)) = self.b[self.inst].operands().get(1) {
            let number = self.b.ir.as_int(value)?.to_u64()?;
            let wide = self.b.ir_mut().const_int(32, number.into());
            self.b.set_operand(self.inst.op(1), Operand::TypedImm(wide));
        }
        self.truncate_after(narrow, 0)
    }

    pub(super) fn widen_flag(&mut self, index: usize) -> Option<()> {
        let flag = self.reg(index);
        let wide = self.b.op(op::G_ZEXT, SGPR_32, [flag]);
        self.set_reg(index, wide);
        Some(())
    }

    /// For a comparison or a sum with carries. `index` is the flag that it writes.
    pub(super) fn with_wide_flags(&mut self, index: usize) -> Option<()> {
        let narrow = self.widen_result(index, SGPR);
        if self.b[self.inst].num_operands() == 5 {
            self.widen_flag(4)?;
        }
        self.truncate_after(narrow, index)
    }

    pub(super) fn phi_of_conditions(&mut self) -> Option<()> {
        if self.bank(0)? != VCC {
            self.take(0);
            return self.widen();
        }
        self.take_all();
        for (index, input, from) in self.b[self.inst].phi_inputs().collect::<Vec<_>>() {
            if bank_of(self.b, input.reg()) != Some(VCC) {
                self.b.go_to(self.b.before_terminators(from));
                let mask = self.b.copy((VCC, S1), input.reg());
                self.set_reg(index, mask);
            }
        }
        Some(())
    }
}

/// Values of 16 bits on the scalar unit.
impl Job<'_, '_> {
    pub(super) fn widen(&mut self) -> Option<()> {
        let bank = self.bank(0)?;
        self.legalize(bank, Action::Widen(0, S32))?;
        if [op::G_SHL, op::G_LSHR, op::G_ASHR].contains(&self.opcode()) {
            self.legalize(bank, Action::Widen(1, S32))?;
        }
        Some(())
    }

    /// A complement stays one.
    pub(super) fn widen_logic(&mut self) -> Option<()> {
        if self.opcode() != op::G_XOR || !self.b.plain_bits(self.reg(2)).is_some_and(|mask| mask.is_all_ones()) {
            return self.widen();
        }
        for (index, opcode) in [(1, op::G_ANYEXT), (2, op::G_SEXT)] {
            let narrow = self.reg(index);
            let wide = self.b.op(opcode, SGPR_32, [narrow]);
            self.set_reg(index, wide);
        }
        let narrow = self.widen_result(0, SGPR);
        self.truncate_after(narrow, 0)
    }

    pub(super) fn pair_as_integers(&mut self) -> Option<()> {
        let (opcode, result, pairs) = (self.opcode(), self.reg(0), self.b.inputs(self.inst));
        let b = &mut *self.b;
        let mut inputs = Vec::new();
        for pair in pairs {
            let both = b.op(op::G_BITCAST, SGPR_32, [pair]);
            inputs.push(if [op::G_ASHR, op::G_SMIN, op::G_SMAX, op::G_ABS].contains(&opcode) {
                [b.extend_within(SGPR_32, both, 16), with_constant(b, op::G_ASHR, SGPR_32, both, 16)]
            } else {
                let high = with_constant(b, op::G_LSHR, SGPR_32, both, 16);
                let is_unsigned = [op::G_LSHR, op::G_UMIN, op::G_UMAX].contains(&opcode);
                [if is_unsigned { with_constant(b, op::G_AND, SGPR_32, both, 0xffff) } else { both }, high]
            });
        }
        let operands = |side: usize| inputs.iter().map(|pair| pair[side].into()).collect::<Vec<Operand>>();
        let halves = [0, 1].map(|side| b.op_with(opcode, SGPR_32, &operands(side), InstFlags::empty()));
        b.op(op::G_BUILD_VECTOR_TRUNC, result, halves);
        self.erase()
    }
}

/// Values of 64 bits on the vector unit.
impl Job<'_, '_> {
    /// An operand in two registers of type `half`. A condition serves both.
    fn apart(&mut self, index: usize, half: Llt) -> Option<[Reg; 2]> {
        let whole = self.stand_in(index);
        if let Some(halves) = self.halves(index) {
            halves.iter().for_each(|&reg| self.b[reg].ty = Some(half));
            return Some(halves);
        }
        if self.b.ty(whole) == S1 {
            return Some([whole; 2]);
        }
        let bank = bank_of(self.b, whole)?;
        self.b.split((bank, half), whole).try_into().ok()
    }

    pub(super) fn by_halves(&mut self) -> Option<()> {
        let (opcode, flags, half) = (self.opcode(), self.b[self.inst].flags, self.b.ty(self.reg(0)).resized(32));
        let operands: Vec<[Reg; 2]> =
            (0..self.stand_ins.len()).map(|index| self.apart(index, half)).collect::<Option<_>>()?;
        for side in [0, 1] {
            let inputs: Vec<Operand> = operands[1..].iter().map(|pair| pair[side].into()).collect();
            self.b.op_with(opcode, operands[0][side], &inputs, flags);
        }
        self.finish_in(VGPR)
    }

    pub(super) fn wide_product(&mut self) -> Option<()> {
        let [[low, high], x, y] = [self.apart(0, S32)?, self.apart(1, S32)?, self.apart(2, S32)?];
        let b = &mut *self.b;
        let carry = b.op(op::G_UMULH, VGPR_32, [x[0], y[0]]);
        let cross = b.op(op::G_MUL, VGPR_32, [x[0], y[1]]);
        let sum = b.op(op::G_ADD, VGPR_32, [carry, cross]);
        let other_cross = b.op(op::G_MUL, VGPR_32, [x[1], y[0]]);
        b.op(op::G_ADD, high, [sum, other_cross]);
        b.op(op::G_MUL, low, [x[0], y[0]]);
        self.finish_in(VGPR)
    }

    pub(super) fn magnitude(&mut self) -> Option<()> {
        let (result, x) = (self.reg(0), self.reg(1));
        self.in_bank(VGPR, |Job { b, .. }| {
            let ty = b.ty(x);
            let zero = b.int(ty, 0);
            let negated = b.op(op::G_SUB, ty, [zero, x]);
            b.op(op::G_SMAX, result, [x, negated]);
            Some(())
        })?;
        self.erase()
    }

    pub(super) fn wide_sign(&mut self) -> Option<()> {
        let ([low, high], [source, _], bits) = (self.halves(0)?, self.halves(1)?, self.b[self.inst].op(2).as_imm()?);
        let b = &mut *self.b;
        if bits > 32 {
            // llc takes the high half from the low one here.
            b.copy(low, source);
            b.extend_within(high, low, bits - 32);
            return self.finish_in(VGPR);
        }
        if bits == 32 {
            b.op(op::G_FREEZE, low, [source]);
        } else {
            let frozen = b.op(op::G_FREEZE, VGPR_32, [source]);
            b.extend_within(low, frozen, bits);
        }
        let last_bit = b.int(VGPR_32, 31);
        b.op(op::G_ASHR, high, [low, last_bit]);
        self.finish_in(VGPR)
    }

    /// The first set bit is in the near half, or else 32 places further.
    pub(super) fn wide_search(&mut self) -> Option<()> {
        let ([low, high], result, opcode) = (self.halves(1)?, self.reg(0), self.opcode());
        let (search, halves) = match opcode {
            op::G_AMDGPU_FFBH_U32 | op::G_CTLZ_ZERO_UNDEF => (op::G_AMDGPU_FFBH_U32, [high, low]),
            _ => (op::G_AMDGPU_FFBL_B32, [low, high]),
        };
        let [near, far] = halves.map(|half| self.b.op(search, VGPR_32, [half]));
        let far = with_constant(self.b, if opcode == search { op::G_UADDSAT } else { op::G_ADD }, VGPR_32, far, 32);
        self.b.op(op::G_UMIN, result, [near, far]);
        self.erase()
    }

    pub(super) fn extension(&mut self) -> Option<()> {
        let (opcode, result, source, from) = (self.opcode(), self.reg(0), self.reg(1), self.bank(1)?);
        let (halves, ty, b) = (self.halves(0), self.b.ty(result), &mut *self.b);
        if from == VCC {
            let [yes, no] = [if opcode == op::G_SEXT { -1 } else { 1 }, 0].map(|number| b.int(VGPR_32, number));
            if ty.bits() < 32 {
                let wide = b.op(op::G_SELECT, VGPR_32, [source, yes, no]);
                b.op(op::G_TRUNC, result, [wide]);
            } else {
                b.op(op::G_SELECT, halves.map_or(result, |[low, _]| low), [source, yes, no]);
            }
        } else if let Some([low, _]) = halves.filter(|_| ty.is_scalar()) {
            let is_narrower = b.ty(source).bits() < 32;
            b.op(if is_narrower { opcode } else { op::COPY }, low, [source]);
        } else {
            return if b.ty(source) == S1 { self.take_all() } else { Some(()) };
        }
        if let Some([low, high]) = halves {
            match opcode {
                op::G_ZEXT => b.int(high, 0),
                op::G_ANYEXT => b.op(op::G_IMPLICIT_DEF, high, []),
                _ if from == VCC => b.copy(high, low),
                _ => {
                    let last_bit = b.int((from, S32), 31);
                    b.op(op::G_ASHR, high, [low, last_bit])
                }
            };
        }
        self.finish_in(if from == VCC { VGPR } else { from })
    }
}

/// Fields and wide products.
impl Job<'_, '_> {
    pub(super) fn field(&mut self, is_signed: bool) -> Option<()> {
        self.take_all();
        let (result, [source, first, width]) = (self.reg(0), self.b.inputs(self.inst).try_into().ok()?);
        let (is_scalar, b) = (self.bank(0)? == SGPR, &mut *self.b);
        let ty = b.ty(result);
        if is_scalar {
            let field = packed_field(b, first, width);
            b.op(scalar_extraction(is_signed, ty), result, [source, field]);
            let whole = if ty == S32 { class::SReg_32 } else { class::SReg_64 };
            for (reg, class) in [(result, whole), (source, whole), (field, class::SReg_32)] {
                scalars::narrow_to(b, reg, class);
            }
            return self.erase();
        }
        if ty == S32 {
            return Some(());
        }
        let (shift, wide) = (if is_signed { op::G_ASHR } else { op::G_LSHR }, (VGPR, S64));
        let shifted = b.op(shift, wide, [source, first]);
        let halves = b.split(VGPR_32, shifted).try_into().ok()?;
        if let Some(bits) = b.constant(width).and_then(|bits| bits.to_u64()) {
            field_of_known_width(b, result, halves, (width, bits), is_signed);
        } else {
            // llc 22 leaves the result unwritten here.
            let all = b.int(VGPR_32, 64);
            let spare = b.op(op::G_SUB, VGPR_32, [all, width]);
            let at_top = b.op(op::G_SHL, wide, [shifted, spare]);
            b.op(shift, wide, [at_top, spare]);
        }
        self.erase()
    }

    /// Of two factors that have only 32 bits of their own.
    pub(super) fn product_of_extended(&mut self) -> Option<()> {
        self.take_all();
        let (is_signed, regs) = (self.opcode() == op::G_AMDGPU_S_MUL_I64_I32, [0, 1, 2].map(|index| self.reg(index)));
        let (is_scalar, b) = (self.bank(0)? == SGPR, &mut *self.b);
        if is_scalar {
            b.set_opcode(self.inst, op::S_MUL_U64);
            regs.iter().for_each(|&reg| scalars::put_in(b, reg, class::SGPR_64));
            return Some(());
        }
        let factors = [regs[1], regs[2]].map(|factor| b.op(op::G_TRUNC, S32, [factor]));
        factors.iter().for_each(|&factor| b.set_class(factor, class::VGPR_32));
        let zero = b.int(S64, 0);
        b.set_class(zero, class::VReg_64);
        let carry = b.new_reg(class::VReg_64);
        let opcode = if is_signed { op::G_AMDGPU_MAD_I64_I32 } else { op::G_AMDGPU_MAD_U64_U32 };
        b.add(build(opcode).def(regs[0]).def(carry).reg(factors[0]).reg(factors[1]).reg(zero));
        self.erase()
    }

    /// Factors in SGPRs are multiplied there, wherever the sum is made. The carry is the 65th bit of the result.
    pub(super) fn product_and_sum(&mut self) -> Option<()> {
        self.take_all();
        let [result, carry_out, x, y, addend] = [0, 1, 2, 3, 4].map(|index| self.reg(index));
        let (is_signed, b) = (self.opcode() == op::G_AMDGPU_MAD_I64_I32, &mut *self.b);
        if b.own_bank(x) == Some(VGPR) {
            return Some(());
        }
        let adds_in_vgprs = b.own_bank(addend) == Some(VGPR);
        let (dword, flag) = if adds_in_vgprs { (VGPR_32, (VCC, S1)) } else { (SGPR_32, SGPR_32) };
        let mut low = b.op(op::G_MUL, SGPR_32, [x, y]);
        let mut high = high_product(b, is_signed, [x, y], adds_in_vgprs);

        // For signed factors: zero, and the carry so far.
        let mut sign = None;
        if is_signed {
            let is_vector = b.own_bank(high) == Some(VGPR);
            let zero = b.int(if is_vector { VGPR_32 } else { SGPR_32 }, 0);
            let is_negative = b.compare(if is_vector { flag } else { SGPR_32 }, "slt", high, zero);
            sign = Some((
                zero,
                if adds_in_vgprs && !is_vector { b.op(op::G_TRUNC, flag, [is_negative]) } else { is_negative },
            ));
        }
        let carry = if !adds_in_vgprs && b.plain_bits(addend).is_some_and(|number| number.is_zero()) {
            sign.map_or_else(|| b.int(flag, 0), |(_, carry)| carry)
        } else {
            if adds_in_vgprs {
                [low, high] = [low, high].map(|half| b.copy(VGPR_32, half));
            }
            let halves = b.split(dword, addend);
            let signs = sign.map(|(zero, carry)| {
                let is_negative = b.compare(flag, "slt", halves[1], zero);
                b.op(op::G_XOR, flag, [carry, is_negative])
            });
            let dests = [dword.into(), flag.into()];
            let lower = b.op_to_several(op::G_UADDO, &dests, &[low, halves[0]].map(Operand::from), InstFlags::empty());
            let upper = b.op_to_several(
                op::G_UADDE,
                &dests,
                &[high, halves[1], lower[1]].map(Operand::from),
                InstFlags::empty(),
            );
            [low, high] = [lower[0], upper[0]];
            signs.map_or(upper[1], |signs| b.op(op::G_XOR, flag, [signs, upper[1]]))
        };
        b.join(result, &[low, high]);
        b.op(if adds_in_vgprs { op::COPY } else { op::G_TRUNC }, carry_out, [carry]);
        self.erase()
    }
}

/// Before gfx9 only the vector unit has it.
fn high_product(b: &mut Builder, is_signed: bool, factors: [Reg; 2], may_stay_in_vgprs: bool) -> Reg {
    let opcode = if is_signed { op::G_SMULH } else { op::G_UMULH };
    if b.st().has(Feature::Gfx9Insts) {
        return b.op(opcode, SGPR_32, factors);
    }
    let factors = factors.map(|factor| b.copy(VGPR_32, factor));
    let high = b.op(opcode, VGPR_32, factors);
    if may_stay_in_vgprs { high } else { scalars::first_lane(b, high) }
}
