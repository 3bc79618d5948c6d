//! The hazards that time alone resolves, each with the wait states that it needs. Those of matrix instructions are apart.

use amdgpu_facts::image::{Encoding, Image};
use codegen::analysis::LiveUnits;

use super::hardware_regs::{is_get_reg, register_of};
use super::overwrites::{is_exec_compare, is_lane_permutation};
use super::recognizer::{Check, Stall, regs};
use super::search::{Found, Verdict, nearest, wait_states};
use super::writes::{Writes, writes_part};
use crate::late::waits::counts::is_memory_wait;
use crate::prelude::*;
use amdgpu::inst::HwReg;

/// Those that can read their data late.
const STORES: Family = Family::FLAT.union(Family::MUBUF).union(Family::MTBUF);

impl Check<'_> {
    pub fn run(mut self) -> Option<Stall> {
        if self.data.is_smem() {
            self.scalar_load_rules();
        } else if !self.data.is_bundle() {
            self.gfx10_rules();
            // In place, this hazard takes `V_NOP`s and not wait states.
            if !self.is_in_place {
                self.wmma_rules();
            }
            if !self.st.has(Feature::NoDataDepHazard) {
                // These come first, since they go by how much they themselves have asked for.
                if self.has_matrix_ops {
                    self.matrix_rules();
                }
                self.memory_rules();
                self.vector_rules();
                self.scalar_rules();
            }
        }
        self.worst
    }

    fn scalar_load_rules(&mut self) {
        let (func, data) = (self.func, self.data);
        self.replayed_clause(InstData::is_smem);
        if !self.st.has_scalar_load_sgpr_hazard() {
            return;
        }
        let base = data.index_of(Name::Sbase).and_then(|index| func.operand_class(data.opcode(), index));
        let has_descriptor = base.is_some_and(|class| class.bits() == 128);
        for reg in regs(data.after_defs()) {
            self.after_vector_write(4, "a scalar load reads an SGPR that the vector ALU wrote", reg);
            if has_descriptor {
                self.after(4, "a scalar buffer load reads an SGPR that the scalar ALU wrote", &|earlier| {
                    earlier.is_salu() && earlier.modifies_reg(reg)
                });
            }
        }
    }

    /// After a page fault the hardware runs a whole clause again, so the clause must not change its own inputs.
    fn replayed_clause(&mut self, is_member: fn(&InstData) -> bool) {
        let func = self.func;
        let clause = self.recent.iter().map_while(|cycle| cycle.inst.filter(|&inst| is_member(&func[inst])));
        let Some(writer) = clause.clone().find(|&inst| self.st.has_xnack() && func[inst].defs().any(Operand::is_phys))
        else {
            return;
        };
        let members = clause.chain([self.inst]);
        let mut inputs = LiveUnits::new(func);
        members
            .clone()
            .flat_map(|inst| func[inst].uses())
            .filter(|it| it.is_phys())
            .for_each(|it| inputs.add(it.reg()));
        let changes_input =
            |inst: &Inst| func[*inst].defs().any(|def| def.is_phys() && !inputs.is_available(def.reg()));
        if self.data.may_store() {
            let rule = "with XNACK, a store must not join a clause of loads, which may be replayed";
            self.require(1, rule, Some(Found { cause: writer, distance: 0 }));
        } else if let Some(cause) = members.clone().find(changes_input) {
            let rule = "with XNACK, a clause may be replayed, so it must not overwrite its own inputs";
            self.require(1, rule, Some(Found { cause: if cause == self.inst { writer } else { cause }, distance: 0 }));
        }
    }

    fn gfx10_rules(&mut self) {
        let (func, data) = (self.func, self.data);
        if self.st.has(Feature::NsaToVmemBug) && data.is_buffer() && data.named_imm(Name::Offset) & 6 != 0 {
            let is_scattered =
                |data: &InstData| Image::of(data.opcode()).is_some_and(|it| it.encoding == Encoding::Gfx10Nsa);
            let found = self
                .find(1, &mut |inst, earlier| earlier.is_mimg() && is_scattered(earlier) && func.code_size(inst) >= 16);
            self.require(1, "a buffer access with this offset follows a long NSA image instruction", found);
        }
        if self.st.has_fp_atomic_to_denorm_mode_hazard() && data.opcode() == op::S_DENORM_MODE {
            let found = nearest(func, self.inst, 3, &mut |_, earlier| {
                if earlier.is_vmem() && earlier.family().contains(Family::FP_ATOMIC) {
                    Verdict::Cause
                } else if earlier.is_valu() || is_memory_wait(earlier.opcode()) {
                    Verdict::Shield
                } else {
                    Verdict::Passes(wait_states(earlier))
                }
            });
            self.require(3, "the denormal mode changes after a floating-point atomic", found);
        }
    }

    fn memory_rules(&mut self) {
        let (func, data) = (self.func, self.data);
        if data.is_vmem() && self.st.has_vector_memory_sgpr_hazard() {
            self.replayed_clause(InstData::is_vmem);
            for reg in regs(data.after_defs()).filter(|&reg| !func.is_vector(reg)) {
                self.after_vector_write(5, "vector memory reads an SGPR that the vector ALU wrote", reg);
            }
        }
    }

    fn vector_rules(&mut self) {
        let (func, data) = (self.func, self.data);
        if data.is_dpp() {
            for reg in regs(data.after_defs()).filter(|&reg| func.is_vgpr(reg)) {
                self.after(2, "DPP reads a VGPR that was just written", &|earlier| earlier.modifies_reg(reg));
            }
            self.after_vector_write(5, "DPP follows a write of EXEC by the vector ALU", reg::EXEC);
        }
        match data.opcode() {
            op::V_DIV_FMAS_F32_e64 | op::V_DIV_FMAS_F64_e64 => {
                self.after_vector_write(4, "v_div_fmas reads the VCC that the vector ALU wrote", reg::VCC);
            }
            op::V_READLANE_B32 | op::V_WRITELANE_B32 if func.is_sgpr(data.named_reg(Name::Src1)) => {
                let rule = "the lane is chosen by an SGPR that the vector ALU wrote";
                self.after_vector_write(4, rule, data.named_reg(Name::Src1));
            }
            _ => {}
        }
        if self.is_in_place && self.st.has(Feature::Gfx950Insts) && is_lane_permutation(data) {
            for reg in regs(data.explicit_inputs()).filter(|&reg| func.is_vgpr(reg)) {
                self.after_vector_write(2, "a lane permutation reads a VGPR that was just written", reg);
            }
            self.after(4, "a lane permutation follows a compare that writes EXEC", &is_exec_compare);
        }
        if !data.is_valu() && !data.is_inline_asm() {
            return;
        }
        if self.may_follow_write(Writes::PART_OF_VECTOR) && self.st.has_dst_sel_forwarding_hazard() {
            let is_used = |written: Reg| regs(data.operands()).any(|reg| facts().overlap(reg, written));
            self.after(1, "a register is used straight after a write to only part of it", &|earlier| match earlier
                .is_inline_asm()
            {
                true => earlier.defs().any(|def| is_used(def.reg())),
                false => writes_part(earlier) && is_used(earlier.named_reg(Name::Vdst)),
            });
        }
        if self.may_follow(STORES) && self.st.has_wide_store_hazard() {
            self.wide_store_rule();
        }
        if data.is_valu() {
            self.forwarding_rules();
        }
    }

    fn wide_store_rule(&mut self) {
        let (func, data) = (self.func, self.data);
        let results = if data.is_inline_asm() { data.operands() } else { data.explicit_defs() };
        for result in results.iter().filter(|it| it.is_def() && func.is_vector(it.reg())) {
            let states = if self.st.has(Feature::Gfx940Insts) { 2 } else { 1 };
            let rule = "the data of a store wider than 64 bits is overwritten before it is read";
            self.after_among(STORES, states, rule, &|earlier| {
                wide_store_data(func, earlier).is_some_and(|stored| facts().overlap(stored, result.reg()))
            });
        }
    }

    fn forwarding_rules(&mut self) {
        let (func, data) = (self.func, self.data);
        let inputs = || regs(data.explicit_inputs());
        if self.may_follow(Family::TRANS) && self.st.has_trans_forwarding_hazard() && !data.is_trans() {
            let rule = "the result of a transcendental is read by another kind of instruction";
            self.after_among(Family::TRANS, 1, rule, &|earlier| {
                earlier.is_trans() && inputs().any(|reg| facts().overlap(reg, earlier.named_reg(Name::Vdst)))
            });
        }
        if !self.st.has_co_execution_hazard() {
            return;
        }
        if self.may_follow_write(Writes::SCALAR_BY_VECTOR_ALU) {
            for reg in inputs().filter(|&reg| func.is_sgpr(reg)).chain(data.reads_reg(reg::VCC).then_some(reg::VCC)) {
                self.after_vector_write(2, "the vector ALU reads an SGPR that it has just written", reg);
            }
        }
        let reads_lane = matches!(data.opcode(), op::V_READLANE_B32 | op::V_READFIRSTLANE_B32);
        if reads_lane {
            self.after_vector_write(1, "a lane is read from a VGPR that was just written", data.named_reg(Name::Src0));
        }
        if reads_lane || data.opcode() == op::V_WRITELANE_B32 {
            self.after_vector_write(4, "a lane access follows a write of EXEC by the vector ALU", reg::EXEC);
        }
    }

    fn scalar_rules(&mut self) {
        let data = self.data;
        if data.is_set_reg() || is_get_reg(data) {
            let states = if is_get_reg(data) || self.st.has_slow_set_reg() { 2 } else { 1 };
            self.after(states, "a hardware register is used after s_setreg wrote it", &|earlier| {
                earlier.is_set_reg() && register_of(earlier) == register_of(data)
            });
        } else if data.opcode() == op::S_RFE_B64 && self.st.has_trap_return_hazard() {
            self.after(1, "a return from a trap follows a write of the trap status", &|earlier| {
                earlier.is_set_reg() && register_of(earlier) == HwReg::TRAP_STATUS
            });
        } else if self.may_follow_write(Writes::M0) && reads_m0_early(&self.st, data) {
            self.after(1, "M0 is read straight after the scalar ALU wrote it", &|earlier| {
                earlier.is_salu() && earlier.modifies_reg(reg::M0)
            });
        }
    }
}

/// The register that a store reads in a second cycle. An SGPR offset gives a buffer store that cycle anyway.
fn wide_store_data(func: &Function, data: &InstData) -> Option<Reg> {
    let is_exposed = data.is_flat() || (data.is_buffer() && !data.named(Name::Soffset).is_some_and(Operand::is_reg));
    let index = (is_exposed && data.may_store()).then(|| data.index_of(Name::Vdata))??;
    (func.operand_class(data.opcode(), index)?.bits() > 64).then(|| data.op(index).reg())
}

pub(super) fn reads_m0_early(st: &Subtarget, data: &InstData) -> bool {
    use op::*;
    let opcode = data.opcode();
    let is_message = || {
        matches!(opcode, S_SENDMSG | S_SENDMSGHALT | S_TTRACEDATA)
            || data.is_always_gds()
            || (data.is_ds() && data.named_imm(Name::Gds) != 0)
    };
    let is_indexed = || {
        matches!(opcode, S_MOVRELS_B32 | S_MOVRELS_B64 | S_MOVRELD_B32 | S_MOVRELD_B64)
            || matches!(opcode, DS_WRITE_ADDTID_B32 | DS_READ_ADDTID_B32)
            || data.is_vintrp()
            || data.is_lds_dma()
            || data.find_exact_use(reg::LDS_DIRECT).is_some()
    };
    (st.has_message_m0_hazard() && is_message()) || (st.has_read_m0_hazards() && is_indexed())
}
