//! Loads preloaded kernel arguments for firmware that does not preload them. Firmware that does starts 256 bytes in.
//!
//! ```text
//! bb.0: ...    =>    bb.1: $sgpr2 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 0, 0; S_WAITCNT; S_BRANCH %bb.0
//!                    bb.2 (align 256):
//!                    bb.0: ...
//! ```

use crate::prelude::*;
use amdgpu::info::Input;
use amdgpu::inst::Waitcnt;

pub static PASS: Pass = Pass {
    name: "amdgpu-preload-kern-arg-prolog",
    title: "AMDGPU Preload Kernel Arguments Prolog",
    sentence: "Adds a prologue that loads preloaded kernel arguments where the firmware does not.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

const WIDE_LOADS: [(u32, RegClass, Opcode); 3] = [
    (8, class::SReg_256, op::S_LOAD_DWORDX8_IMM),
    (4, class::SReg_128, op::S_LOAD_DWORDX4_IMM),
    (2, class::SReg_64, op::S_LOAD_DWORDX2_IMM),
];

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let inputs = &func.info().inputs;
    let (count, segment, first) = (
        inputs.preloaded_kernarg_sgprs,
        inputs.reg(Input::KernargSegmentPtr),
        inputs.reg(Input::FirstPreloadedKernarg),
    );
    if count == 0 || !func.st().needs_preload_prologue() {
        return Ok(());
    }
    let is_sgpr = |offset: u32| facts().class_contains(class::SGPR_32, first.offset(offset.min(128) as i32));
    if segment.is_none() || !is_sgpr(0) || !is_sgpr(count - 1) {
        return Err(Error::crash(
            "numKernargPreloadSGPRs needs kernargSegmentPtr, and that many SGPRs from firstKernArgPreloadReg on",
        ));
    }
    let entry = func.entry();
    let loader = func.new_block_before(Some(entry), None);
    func[loader].add_live_in(segment);
    let mut done = 0;
    while done < count {
        let next = first.offset(done as i32);
        let mut fitting = WIDE_LOADS.into_iter().filter(|load| load.0 <= count - done);
        let wide = fitting.find_map(|(dwords, class, opcode)| {
            Some((dwords, facts().matching_super_reg(next, sub::sub0, class)?, opcode))
        });
        let (dwords, regs, opcode) = wide.unwrap_or((1, next, op::S_LOAD_DWORD_IMM));
        func.emit(func.end(loader), build(opcode).def(regs).reg(segment).imm(4 * i64::from(done)).imm(0));
        done += dwords;
    }
    let wait = Waitcnt { lgkm: 0, ..Waitcnt::none(&func.st()) }.encode(&func.st());
    func.emit(func.end(loader), build(op::S_WAITCNT).imm(wait));
    func.emit(func.end(loader), build(op::S_BRANCH).block(entry));
    func.add_edge(loader, entry);
    let padding = func.new_block_after(loader, None);
    func[padding].log_align = 8;
    func.add_edge(padding, entry);
    Ok(())
}
