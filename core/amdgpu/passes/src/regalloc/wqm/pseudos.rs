//! Lowering the pseudo instructions that set up EXEC, read the live mask, or only mark a value as needing a mode.

use super::needs::leaves_inactive_lanes_undefined;
use super::{Lowering, Modes};
use crate::prelude::*;

impl Lowering<'_> {
    /// Returns the place in the entry block from which EXEC holds the live lanes.
    pub(super) fn lower_exec_inits(&mut self) -> Pos {
        let (wave, entry) = (self.wave, self.func.entry());
        let mut ready = self.func.after_phis(entry);
        for inst in self.needs.exec_inits.clone() {
            let (block, first) = (self.func.block_of(inst), self.func[inst].op(0));
            if block == entry {
                ready = self.func.after(inst);
            }
            self.live.erase(self.func, inst);
            let top = self.func.start(block);
            let new = match self.func[inst].opcode() {
                op::SI_INIT_EXEC => self.emit(top, build(wave.mov).def(wave.exec).imm(first.imm()).derived_from(inst)),
                op::SI_INIT_EXEC_FROM_INPUT => self.init_from_count(inst, top),
                _ => {
                    let saved = self.func.new_reg(wave.bool_class);
                    let save = self.emit(top, build(wave.or_save_exec).def(saved).imm(-1).derived_from(inst));
                    self.func.replace_reg(first.reg(), saved);
                    self.recompute(saved);
                    save
                }
            };
            self.func.did(&[new, inst], || "sets EXEC at the very top of the block, before any vector code".into());
        }
        ready
    }

    /// Turns on as many lanes as a bit field of an input register says.
    fn init_from_count(&mut self, inst: Inst, mut pos: Pos) -> Inst {
        let (wave, input, shift) = (self.wave, self.func[inst].op(0).reg(), self.func[inst].op(1).imm());
        if let Some(def) =
            self.func.def_of(input).filter(|&def| input.is_virt() && self.func.block_of(def) == pos.block)
        {
            if pos.inst != Some(def) {
                self.func.remove(def);
                self.func.insert(pos, def);
                self.live.moved(self.func, def, false);
            }
            pos = self.func.after(def);
        }
        let (count, size) = (self.func.new_reg(class::SGPR_32), i64::from(wave.size));
        let seven_bits = 7 << 16 | shift & (size * 2 - 1);
        self.emit(pos, build(op::S_BFE_U32).def(count).reg(input).imm(seven_bits).derived_from(inst));
        let set = self.emit(pos, build(wave.bfm).def(wave.exec).reg(count).imm(0).derived_from(inst));
        // The field mask cannot have all its bits set.
        self.emit(pos, build(op::S_CMP_EQ_U32).killed(count).imm(size).derived_from(inst));
        self.emit(pos, build(wave.cmov).def(wave.exec).imm(-1).derived_from(inst));
        self.recompute(input);
        self.recompute(count);
        set
    }

    pub(super) fn lower_mask_queries(&mut self) {
        for query in self.needs.mask_queries.clone() {
            self.replace(query, build(op::COPY).def(self.func[query].op(0).reg()).reg(self.live_mask));
        }
    }

    pub(super) fn lower_markers(&mut self) {
        for inst in self.needs.markers.clone() {
            let (data, needs) = (&self.func[inst], &mut self.needs.insts[inst]);
            match data.opcode() {
                op::STRICT_WWM | op::STRICT_WQM => self.lower_strict_marker(inst),
                op::V_SET_INACTIVE_B32
                    if needs.asked.intersects(Modes::STRICT) && !leaves_inactive_lanes_undefined(data) =>
                {
                    needs.own |= Modes::STRICT_WAVE;
                    self.needs.block(self.func.block_of(inst)).own |= Modes::STRICT_WAVE;
                }
                op::V_SET_INACTIVE_B32 => {
                    let inactive = data.op(4).reg();
                    [5, 4, 3, 1].into_iter().for_each(|index| self.func.remove_operand(inst.op(index)));
                    inactive.is_virt().then(|| self.live.shrink(self.func, inactive));
                    self.func
                        .did(&[inst], || "nothing reads a value from its inactive lanes, so it is a plain copy".into());
                    self.make_copy(inst);
                }
                _ => self.make_copy(inst),
            }
        }
    }

    fn result_class(&self, inst: Inst) -> RegClass {
        self.func.class_of_part(self.func[inst].op(0).part()).unwrap_or(class::SReg_32)
    }

    fn make_copy(&mut self, inst: Inst) {
        let opcode =
            if self.func[inst].op(1).is_reg() { op::COPY } else { self.func.move_opcode(self.result_class(inst)) };
        self.func.set_opcode(inst, opcode);
    }

    /// A VGPR gets a real move, which the coalescer cannot remove: it takes the value out of the whole-wave register.
    fn lower_strict_marker(&mut self, inst: Inst) {
        let (class, result) = (self.result_class(inst), self.func[inst].op(0));
        if class.is_vgpr() {
            return self.func.set_opcode(inst, self.func.move_opcode(class));
        }
        if result.is_early_clobber() {
            self.func.set_flag(inst.op(0), RegFlags::EARLY_CLOBBER, false);
            self.recompute(result.reg());
        }
        while let Some(index) = self.func[inst].find_exact_use(reg::EXEC) {
            self.func.remove_operand(inst.op(index));
        }
        self.func.set_opcode(inst, op::COPY);
    }
}
