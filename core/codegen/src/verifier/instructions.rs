//! Rules for whole instructions, and for the opcodes that all targets share.

use mir::facts::DescFlags;
use mir::inline_asm::{EFFECTS, FIRST_GROUP, Group, TEXT};
use mir::{Inst, InstFlags, LaneMask, Operand, Properties, Reg, Symbol, op};

use super::Verifier;

impl Verifier<'_> {
    pub(super) fn instruction(&mut self, inst: Inst, is_after_phis: bool) {
        let data = &self.func[inst];
        let (expected, given) = (data.desc().num_operands(), data.num_operands());
        if given < expected {
            self.at_inst(inst, "Too few operands")
                .explain(format_args!("{expected} operands expected, but {given} given."));
        }
        let denies_convergence = data.flags.contains(InstFlags::NO_CONVERGENT);
        self.report_each(
            inst,
            [
                (
                    denies_convergence && !data.desc().has(DescFlags::CONVERGENT),
                    "NoConvergent flag expected only on convergent instructions.",
                ),
                (data.is_phi() && self.has(Properties::NO_PHIS), "Found PHI instruction with NoPHIs property set"),
                (data.is_phi() && is_after_phis, "Found PHI instruction after non-PHI"),
            ],
        );
        if data.is_inline_asm() {
            self.inline_asm(inst);
        }
        self.report_each(
            inst,
            [
                (data.is_debug_value() && given == 4 && data.loc.is_none(), "Missing DebugLoc for debug instruction"),
                (
                    data.is_meta() && data.debug_number() != 0,
                    "Metadata instruction should not have a value tracking number",
                ),
            ],
        );
        for access in &data.mems {
            self.report_each(
                inst,
                [
                    (access.is_load() && !data.may_load(), "Missing mayLoad flag"),
                    (access.is_store() && !data.may_store(), "Missing mayStore flag"),
                ],
            );
        }
        if let Some(has_slot) = self.intervals.map(|intervals| intervals.slots.get(inst).is_some()) {
            self.report_first(
                inst,
                [
                    (has_slot && data.is_debug_or_probe(), "Debug instruction has a slot index"),
                    (has_slot && data.is_inside_bundle(), "Instruction inside bundle has a slot index"),
                    (!has_slot && !data.is_debug_or_probe() && !data.is_inside_bundle(), "Missing slot index"),
                ],
            );
        }
        if super::generic::is_shared_generic(data.opcode()) {
            return self.generic(inst);
        }
        self.target_rules(inst);
        match data.opcode() {
            op::COPY => self.copy(inst),
            op::COPY_LANEMASK => self.lane_copy(inst),
            op::INSERT_SUBREG => self.insert_subreg(inst),
            op::REG_SEQUENCE => self.reg_sequence(inst),
            _ => {}
        }
    }

    pub(super) fn target_rules(&mut self, inst: Inst) {
        if let Some(message) = self.rules.broken_rule(self.func, inst) {
            self.at_inst(inst, message);
        }
    }

    fn inline_asm(&mut self, inst: Inst) {
        let (func, data) = (self.func, &self.func[inst]);
        if !self.report_first(inst, [(data.num_operands() < FIRST_GROUP, "Too few operands on inline asm")]) {
            return;
        }
        let has_text = data.op(TEXT).as_symbol().is_some_and(|text| matches!(text.symbol, Symbol::External(_)));
        self.report_each(
            inst,
            [
                (!has_text, "Asm string must be an external symbol"),
                (!data.op(EFFECTS).is_imm(), "Asm flags must be an immediate"),
            ],
        );
        if !(0..128).contains(&data.op(EFFECTS).imm()) {
            self.at_operand(inst.op(EFFECTS), "Unknown asm flags");
        }
        let mut end = FIRST_GROUP;
        while let Some(group) = data.op(end).as_imm() {
            end += 1 + Group(group as u32).num_operands();
        }
        self.report_first(inst, [(end > data.num_operands(), "Missing operands in last group")]);
        end += usize::from(data.op(end).as_metadata().is_some());
        for (index, _) in data.indexed().skip(end).filter(|(_, operand)| !operand.is_implicit()) {
            self.at_operand(inst.op(index), "Expected implicit register after groups");
        }
        for (index, operand) in data.indexed().filter(|_| data.opcode() == op::INLINEASM_BR) {
            if operand.as_block().is_some_and(|target| !func.has_edge(func.block_of(inst), target)) {
                self.at_operand(inst.op(index), "INLINEASM_BR indirect target missing from successor list");
                self.at_operand(inst.op(index), "INLINEASM_BR indirect target predecessor list missing parent");
            }
        }
    }

    /// 0 if it is not known.
    fn reg_bits(&self, reg: Reg) -> u64 {
        let func = self.func;
        let class = if reg.is_phys() { func.facts.minimal_class(reg) } else { func.class_of(reg) };
        func[reg]
            .ty
            .map_or_else(|| class.map_or(0, |class| func.facts.class_bits(class).into()), |ty| ty.size_in_bits())
    }

    fn copy(&mut self, inst: Inst) {
        let func = self.func;
        let (to, from) = (func[inst].op(0), func[inst].op(1));
        let (untyped, ty) = match (func[to.reg()].ty, func[from.reg()].ty) {
            (Some(to), Some(from)) if to != from => {
                self.at_inst(inst, "Copy Instruction is illegal with mismatching types")
                    .explain(format_args!("Def = {to}, Src = {from}"));
                return;
            }
            (Some(ty), None) => (from, ty),
            (None, Some(ty)) => (to, ty),
            _ => return,
        };
        let is_excused = untyped.is_phys() && (ty.scalable || self.rules.holds_narrower(untyped.reg(), ty));
        let (to_bits, from_bits) = (self.reg_bits(to.reg()), self.reg_bits(from.reg()));
        if to_bits != from_bits
            && to_bits.min(from_bits) > 0
            && !is_excused
            && to.sub().is_none()
            && from.sub().is_none()
        {
            self.at_inst(inst, "Copy Instruction is illegal with mismatching sizes")
                .explain(format_args!("Def Size = {to_bits}, Src Size = {from_bits}"));
        }
    }

    fn lane_copy(&mut self, inst: Inst) {
        let (func, data) = (self.func, &self.func[inst]);
        for index in (0..2).filter(|&index| data.op(index).sub().is_some()) {
            self.at_operand(inst.op(index), "COPY_LANEMASK must not use a subregister index");
        }
        let (Operand::Lanes(lanes), source) = (data.op(2), data.op(1).reg()) else { return };
        let class = if source.is_phys() { func.facts.minimal_class(source) } else { func.class_of(source) };
        let all = class.map_or(LaneMask::ALL, |class| func.facts.class_lanes(class));
        self.report_each(
            inst,
            [
                (lanes.is_none(), "COPY_LANEMASK must read at least one lane"),
                (lanes == all, "COPY_LANEMASK cannot be used to do full copy"),
                (lanes > all, "COPY_LANEMASK attempts to read from the lanes that don't exist in the source register"),
            ],
        );
    }

    fn is_sub_reg_index(&self, operand: Operand) -> bool {
        operand.as_imm().is_some_and(|index| (1..self.func.facts.num_sub_regs() as i64).contains(&index))
    }

    fn insert_subreg(&mut self, inst: Inst) {
        let (facts, inserted, place) = (self.func.facts, self.func[inst].op(2), self.func[inst].op(3));
        let bits = if inserted.sub().is_some() {
            facts.sub_reg_bits(inserted.sub()).into()
        } else {
            self.reg_bits(inserted.reg())
        };
        if self.is_sub_reg_index(place) && u64::from(facts.sub_reg_bits(place.imm_sub())) < bits {
            self.at_inst(inst, "INSERT_SUBREG expected inserted value to have equal or lesser size than the subreg it was inserted into");
        }
    }

    fn reg_sequence(&mut self, inst: Inst) {
        let data = &self.func[inst];
        if !self.report_first(
            inst,
            [(data.num_operands().is_multiple_of(2), "Invalid number of operands for REG_SEQUENCE")],
        ) {
            return;
        }
        for index in (1..data.num_operands()).step_by(2) {
            if !data.op(index).is_reg() {
                self.at_operand(inst.op(index), "Invalid register operand for REG_SEQUENCE");
            }
            if !self.is_sub_reg_index(data.op(index + 1)) {
                self.at_operand(inst.op(index + 1), "Invalid subregister index operand for REG_SEQUENCE");
            }
        }
        self.report_each(
            inst,
            [
                (data.op(0).is_phys(), "REG_SEQUENCE does not support physical register results"),
                (data.op(0).sub().is_some(), "Invalid subreg result for REG_SEQUENCE"),
            ],
        );
    }
}
