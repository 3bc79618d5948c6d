//! What the start, the calls and the ends of a function need besides waits for registers.

use amdgpu::inst::{DepCtr, HwReg};

use super::Waits;
use super::counts::{Counter, Wait};
use crate::prelude::*;

const DEALLOCATE_VGPRS: i64 = 3;
const SCHEDULING_MODE: i64 = HwReg::SCHEDULING_MODE.bits(0, 2).encode();

impl Waits<'_> {
    fn top(&self) -> Pos {
        self.func.skip_while(self.func.start(self.func.entry()), |_, data| data.is_meta())
    }

    /// A callee cannot know what its caller left in flight.
    pub(super) fn wait_on_entry(&mut self) {
        let mut waits = Vec::new();
        if self.st.has_extended_wait_counts() {
            let images = [op::S_WAIT_EXPCNT, op::S_WAIT_SAMPLECNT, op::S_WAIT_BVHCNT];
            waits.push((op::S_WAIT_LOADCNT_DSCNT, 0));
            waits.extend(images.into_iter().filter(|_| self.st.has(Feature::ImageInsts)).map(|opcode| (opcode, 0)));
            waits.push((op::S_WAIT_KMCNT, 0));
        } else {
            waits.push((op::S_WAITCNT, 0));
        }
        if self.is_expert {
            let both = Wait::of(Counter::AluResult, 0).and(Counter::MemorySource, 0);
            waits.push((op::S_WAITCNT_DEPCTR, both.with_dependencies(DepCtr::none(&self.st)).encode()));
        }
        let at = self.top();
        for (opcode, operand) in waits {
            let wait = self.func.emit(at, build(opcode).imm(operand));
            self.func
                .did(&[wait], || "This is not a kernel, so it waits for whatever its caller left in flight.".into());
        }
    }

    /// Scalar stores stay in the scalar cache unless the wave writes them back.
    pub(super) fn write_back_scalar_stores(&mut self) {
        let is_store = |func: &Function, inst: Inst| func[inst].family().contains(Family::SCALAR_STORE);
        if !self.st.has(Feature::ScalarStores) || !self.func.body().any(|inst| is_store(self.func, inst)) {
            return;
        }
        for block in self.func.block_list() {
            let mut is_written_back = false;
            for inst in self.func.insts(block).to_vec() {
                match self.func[inst].opcode() {
                    op::S_DCACHE_WB => is_written_back = true,
                    op::S_ENDPGM | op::SI_RETURN_TO_EPILOG if !is_written_back => {
                        let new = self.func.emit_for(inst, build(op::S_DCACHE_WB));
                        self.func.did(&[new], || "Writes the function's scalar stores back before it ends.".into());
                    }
                    _ => is_written_back &= !is_store(self.func, inst),
                }
            }
        }
    }

    /// Other functions expect the normal scheduling mode.
    pub(super) fn switch_scheduling_modes(&mut self) {
        let mut switches = vec![(self.top(), true)];
        for &call in &self.calls {
            switches.extend([(self.func.before(call), false), (self.func.after(call), true)]);
        }
        switches.extend(self.returns.iter().map(|&inst| (self.func.before(inst), false)));
        // Where one switch follows another, that to expert mode comes first.
        switches.arrange_by_key(|&(_, is_on)| !is_on);
        for (at, is_on) in switches {
            self.func.emit(at, build(op::S_SETREG_IMM32_B32).imm(if is_on { 2 } else { 0 }).imm(SCHEDULING_MODE));
        }
    }

    /// A wave that only waits for its stores can give up its VGPRs, if they are what keeps other waves out.
    pub(super) fn release_vgprs(&mut self) {
        if self.lingering_ends.is_empty() {
            return;
        }
        let release: &[(Opcode, i64)] = if self.func.info().dynamic_vgpr_block != 0 {
            &[(op::S_ALLOC_VGPR, 0)]
        } else {
            let func = &*self.func;
            let named = func.whole_body().filter(|&inst| !func[inst].is_debug()).flat_map(|inst| func[inst].operands());
            let ends = named
                .filter(|it| it.is_phys() && func.is_vgpr(it.reg()))
                .map(|it| it.reg().hw_index() + func.bits_of(it.reg()).div_ceil(32));
            let clobbered =
                (1..=256).rev().find(|&count| func.is_clobbered_by_calls(reg::VGPR0.offset(count as i32 - 1)));
            let occupancy = self.st.occupancy_for_vgprs(ends.chain(clobbered).max().unwrap_or(0), 0);
            if !self.func.frame.has_calls && occupancy >= self.st.max_waves() {
                return;
            }
            match self.st.needs_nop_before_vgpr_release() {
                true => &[(op::S_NOP, 0), (op::S_SENDMSG, DEALLOCATE_VGPRS)],
                false => &[(op::S_SENDMSG, DEALLOCATE_VGPRS)],
            }
        };
        for &end in &self.lingering_ends {
            for &(opcode, operand) in release {
                let new = self.func.emit_for(end, build(opcode).imm(operand));
                self.func.did(&[new, end], || "Frees the wave's VGPRs for other waves while its stores finish.".into());
            }
        }
    }
}
