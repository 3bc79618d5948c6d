//! Short sequences that many rewrites need.

use crate::prelude::*;

#[easy_ext::ext(EmitterRules)]
pub impl Emitter<'_> {
    /// One half of a 64-bit operand: an immediate, a physical register, or a copy into a new register. Its class is
    /// `class`, or else that of the half.
    fn half(&mut self, whole: Operand, index: SubReg, class: Option<RegClass>) -> Operand {
        if let Some(value) = whole.as_imm() {
            return Operand::from((value >> facts().sub_reg_offset(index).min(32)) as i32);
        } else if !whole.is_virt() {
            return whole.reg().sub(index).into();
        }
        let class = class.or_else(|| self.class(whole.reg()).part(sub::sub0)).unwrap_or(class::SGPR_32);
        self.value(class, op::COPY, ops![whole.reg().part(facts().compose(whole.sub(), index))]).into()
    }

    /// Both halves of a 64-bit operand.
    fn halves(&mut self, whole: Operand) -> [Operand; 2] {
        [sub::sub0, sub::sub1].map(|index| self.half(whole, index, None))
    }

    /// The low halves of two 64-bit operands, then the high halves.
    fn paired_halves(&mut self, wholes: [Operand; 2]) -> [[Operand; 2]; 2] {
        [sub::sub0, sub::sub1].map(|index| wholes.map(|whole| self.half(whole, index, None)))
    }

    /// `result` from its low and high 32 bits.
    fn join(&mut self, result: Reg, low: impl Into<Operand>, high: impl Into<Operand>) -> Inst {
        self.sequence(result, [(low.into(), sub::sub0), (high.into(), sub::sub1)])
    }

    /// `result` from its low 16 bits, with the rest undefined.
    fn widen_16(&mut self, result: Reg, low: impl Into<Operand>) {
        let high = self.value(class::VGPR_16, op::IMPLICIT_DEF, []);
        self.sequence(result, [(low.into(), sub::lo16), (high.into(), sub::hi16)]);
    }

    /// The first active lane's value of a 32-bit vector operand, in a new SGPR.
    fn first_lane(&mut self, vector: impl Into<Operand>) -> Reg {
        self.value(class::SReg_32_XM0, op::V_READFIRSTLANE_B32, [vector.into()])
    }

    /// [`put`](Emitter::put), with the SCC that it writes marked as dead.
    fn put_ignoring_scc(&mut self, opcode: Opcode, result: Reg, inputs: impl IntoIterator<Item = Operand>) -> Inst {
        let inst = self.put(opcode, result, inputs);
        self.mark_dead(inst, reg::SCC, false);
        inst
    }
}

/// `result = a + b` on the vector unit, before allocation. Where every addition has a carry, it goes to a new register.
pub fn vector_add(func: &mut Function, result: Reg, a: Operand, b: Operand) -> NewInst {
    if func.st().has(Feature::AddNoCarryInsts) {
        return build(op::V_ADD_U32_e64).def(result).ops(ops![a, b, 0]);
    }
    let carry = func.new_reg(if func.st().is_wave32() { class::SReg_32 } else { class::SReg_64 });
    let vcc = func.wave().vcc;
    func[carry].set_hint(0, vcc);
    build(op::V_ADD_CO_U32_e64).def(result).reg_with(carry, RegFlags::DEF | RegFlags::DEAD).ops(ops![a, b, 0])
}
