//! Types, and the values behind the registers of generic MIR.

use ir_analysis::legality::ValueType;
use mir::ir::FloatKind;
use mir::ir::dw_op::CONVERT;
use mir::{Function, Inst, Intrinsic, Llt, OpRef, Opcode, Operand, Reg, RegBank, op};

#[easy_ext::ext(Types)]
pub impl Llt {
    const S1: Llt = Llt::scalar(1);
    const S16: Llt = Llt::scalar(16);
    const S32: Llt = Llt::scalar(32);
    const S64: Llt = Llt::scalar(64);
    const V2S16: Llt = Llt::vector(2, Llt::scalar(16));
    const V4S16: Llt = Llt::vector(4, Llt::scalar(16));
    const V2S32: Llt = Llt::vector(2, Llt::scalar(32));

    /// The shape of one of the DAG's types.
    fn of(ty: ValueType) -> Llt {
        Llt::scalar(ty.scalar_bits()).with_lanes(ty.lane_count())
    }

    fn bits(self) -> u32 {
        self.size_in_bits() as u32
    }

    /// 1 if it is no vector.
    fn lanes(self) -> u32 {
        self.elements.max(1).into()
    }

    /// One lane makes no vector.
    fn with_lanes(self, lanes: u32) -> Llt {
        if lanes > 1 { Llt::vector(lanes as u16, self.element()) } else { self.element() }
    }

    /// The same shape, of scalars with `bits` bits.
    fn with_bits(self, bits: u32) -> Llt {
        Llt { element_bits: bits, address_space: None, ..self }
    }

    /// One scalar with all its bits.
    fn to_integer(self) -> Llt {
        Llt::scalar(self.bits())
    }

    /// The IEEE format of its elements. A size that has none counts as a double.
    fn float_kind(self) -> FloatKind {
        match self.element_bits {
            16 => FloatKind::Half,
            32 => FloatKind::Float,
            128 => FloatKind::Fp128,
            _ => FloatKind::Double,
        }
    }

    /// The type of `bits` bits that has the same elements, or is a scalar as this one is.
    fn resized(self, bits: u32) -> Llt {
        match bits / self.element_bits.max(1) {
            _ if !self.is_vector() => Llt::scalar(bits),
            0 | 1 => self.element(),
            count => Llt::vector(count as u16, self.element()),
        }
    }
}

#[easy_ext::ext(Generic)]
pub impl Function {
    /// `None` for a physical register, and for one that has only a class.
    fn type_of(&self, reg: Reg) -> Option<Llt> {
        if reg.is_virt() { self[reg].ty } else { None }
    }

    /// The type of an operand of a generic instruction, which the verifier has seen to have one.
    fn ty(&self, reg: Reg) -> Llt {
        self.type_of(reg).expect("a generic register has a type")
    }

    /// `None` for a register that has a class.
    fn own_bank(&self, reg: Reg) -> Option<RegBank> {
        if reg.is_virt() && self[reg].class.is_none() { self[reg].bank } else { None }
    }

    /// The register that is operand `index`.
    fn reg(&self, inst: Inst, index: usize) -> Reg {
        self[inst].op(index).reg()
    }

    fn results(&self, inst: Inst) -> Vec<Reg> {
        self[inst].explicit_defs().iter().filter_map(|operand| operand.as_reg()).collect()
    }

    /// The registers among the explicit operands that follow the results.
    fn inputs(&self, inst: Inst) -> Vec<Reg> {
        self[inst].explicit_inputs().iter().filter_map(|operand| operand.as_reg()).collect()
    }

    fn intrinsic(&self, inst: Inst) -> Option<Intrinsic> {
        match self[inst].explicit_inputs().first() {
            Some(&Operand::Intrinsic(intrinsic)) if self[inst].is_generic() => Some(intrinsic),
            _ => None,
        }
    }

    /// The instruction that writes `reg`, if it has this opcode.
    fn made_by(&self, reg: Reg, opcode: Opcode) -> Option<Inst> {
        self.def_of(reg).filter(|&def| reg.is_virt() && self[def].opcode() == opcode)
    }

    /// The `x` of `reg = opcode x`.
    fn argument_of(&self, reg: Reg, opcode: Opcode) -> Option<Reg> {
        self.made_by(reg, opcode).map(|def| self.reg(def, 1))
    }

    /// Follows `reg` back through the first input of each instruction that `passes`, to a register and what writes it.
    fn follow_back(&self, mut reg: Reg, mut passes: impl FnMut(Inst) -> bool) -> Option<(Reg, Inst)> {
        // Code that no path reaches may copy in a circle.
        for _ in 0..self.num_virt_regs() {
            let def = if reg.is_virt() { self.def_of(reg)? } else { return None };
            if !passes(def) {
                return Some((reg, def));
            }
            reg = self.reg(def, 1);
        }
        None
    }

    /// The instruction that makes the value of `reg`, beyond copies and assertions.
    fn source_of(&self, reg: Reg) -> Option<Inst> {
        source(self, reg).map(|(_, def)| def)
    }

    /// The register that holds the same value as the result of that instruction.
    fn beyond_copies(&self, reg: Reg) -> Reg {
        source(self, reg).map_or(reg, |(source, _)| source)
    }

    fn drop_types(&mut self) {
        for reg in self.virt_regs() {
            self[reg].ty = None;
        }
    }

    /// Whether nothing reads its results, and it has no other effect.
    fn is_unused(&self, inst: Inst) -> bool {
        self[inst].defs().all(|def| def.is_virt() && !self.has_uses(def.reg())) && self.is_removable(inst)
    }

    /// Before a copy or a truncation is erased: has the debug values of its result read its input.
    fn salvage_debug_values(&mut self, inst: Inst) {
        const UNSIGNED: u64 = 7;
        const MOST_WORDS: usize = 128;
        let (op::COPY | op::G_TRUNC, &[result, source, ..]) = (self[inst].opcode(), self[inst].operands()) else {
            return;
        };
        let result = result.reg();
        let steps = match self[inst].opcode() {
            op::COPY => Vec::new(),
            op::G_TRUNC if self.ty(source.reg()).is_scalar() => {
                [source.reg(), result].map(|reg| [CONVERT, self.ty(reg).size_in_bits(), UNSIGNED]).concat()
            }
            _ => return,
        };
        let is_plain = |at: &OpRef| self[at.inst].opcode() == op::DBG_VALUE && !self[at.inst].is_indirect_debug_value();
        for at in self.all_uses(result).filter(is_plain).collect::<Vec<_>>() {
            let old = self[at.inst].debug_expression().and_then(|old| self.ir.expression(old));
            if let Some(words) = old.map(|old| old.with_applied(&steps, 0, true))
                && words.len() <= MOST_WORDS
            {
                let (expression, index) =
                    (self.ir_mut().intern_expression(&words), self[at.inst].debug_expression_index());
                self.set_part(at, source.part());
                self.set_operand(at.inst.op(index), Operand::Metadata(expression));
            }
        }
    }

    /// Erases `inst`, and then all that was computed only for it.
    fn erase_with_inputs(&mut self, inst: Inst) {
        let mut pending = vec![inst];
        while let Some(next) = pending.pop() {
            if !self[next].is_erased() && (next == inst || self.is_unused(next)) {
                pending.extend(self[next].uses().filter(|used| used.is_virt()).filter_map(|it| self.def_of(it.reg())));
                self.erase(next);
            }
        }
    }
}

fn source(func: &Function, reg: Reg) -> Option<(Reg, Inst)> {
    const TRANSPARENT: [Opcode; 4] = [op::COPY, op::G_ASSERT_SEXT, op::G_ASSERT_ZEXT, op::G_ASSERT_ALIGN];
    func.type_of(reg)?;
    func.follow_back(reg, |def| TRANSPARENT.contains(&func[def].opcode()) && func.type_of(func.reg(def, 1)).is_some())
}
