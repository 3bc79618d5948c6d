//! `amdgpu-pre-ra-optimizations`: makes a 64-bit constant one instruction, which the allocator can repeat instead of
//! spilling, and hints that 16-bit values should stay in the register that they are copied from.
//!
//! ```text
//! undef %0.sub0:sreg_64 = S_MOV_B32 1   =>   %0 = S_MOV_B64_IMM_PSEUDO 8589934593
//! %0.sub1 = S_MOV_B32 2
//! ```

use codegen::liveness::{LIVE_INTERVALS, LiveIntervals};

use crate::prelude::*;

/// The kinds of hint for a 16-bit register that is copied to or from the 32-bit one named, and the other way round.
pub const HINT_HALF_OF: u32 = 1;
pub const HINT_WHOLE_OF: u32 = 2;

pub static PASS: Pass = Pass {
    name: "amdgpu-pre-ra-optimizations",
    title: "AMDGPU Pre-RA optimizations",
    sentence: "Joins two 32-bit constant moves into one 64-bit move that can be rematerialized.",
    group: Group::RegAlloc,
    optional: true,
    requires: &[&LIVE_INTERVALS],
    keeps: Keeps::All,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let live = cx.require::<LiveIntervals>()?;
    for reg in func.virt_regs() {
        if func.is_sgpr(reg) && func.bits_of(reg) == 64 {
            join_halves(func, live, reg);
        } else if func.is_agpr(reg) && !func.st().has_unified_vgprs() {
            bypass_agpr_copies(func, live, reg);
        }
    }
    if func.st().uses_real_true16() {
        func.body()
            .filter(|&inst| func[inst].is_copy())
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|copy| hint_halves(func, copy));
    }
    Ok(())
}

fn join_halves(func: &mut Function, live: &mut LiveIntervals, reg: Reg) -> Option<()> {
    let mut moves: [Inst; 2] = func.definers(reg).take(3).collect::<Vec<_>>().try_into().ok()?;
    let half = |sub| {
        let mut data = moves.iter().map(|&inst| &func[inst]);
        data.find(|it| it.opcode() == op::S_MOV_B32 && it.op(0).part() == reg.part(sub) && it.num_operands() == 2)?
            .op(1)
            .as_imm()
    };
    let value = half(sub::sub0)? & 0xffff_ffff | half(sub::sub1)? << 32;
    (func.block_of(moves[0]) == func.block_of(moves[1])).then_some(())?;
    moves.arrange_by_key(|&inst| live.slot(func, inst));
    let joined = func.emit_for(
        moves[0],
        build(op::S_MOV_B64_IMM_PSEUDO).def(reg).imm(value).derived_from(moves[0]).because_of(moves[1]),
    );
    func.reshaped(&[joined], || "sets both halves at once, so that it can be repeated instead of spilled".into());
    moves.into_iter().for_each(|inst| live.erase(func, inst));
    live.slots.insert(func, joined);
    live.recompute(func, reg);
    Some(())
}

/// With no move from one AGPR to another, it is cheaper to copy the VGPR that the source was written from.
fn bypass_agpr_copies(func: &mut Function, live: &mut LiveIntervals, reg: Reg) {
    let mut changed = Vec::new();
    for def in func.definers(reg).collect::<Vec<_>>() {
        let source = func[def].op(1).part();
        match func[def].opcode() {
            op::V_ACCVGPR_WRITE_B32_e64 => {}
            op::COPY => {
                let writes = |&inst: &Inst| {
                    func[inst].opcode() == op::V_ACCVGPR_WRITE_B32_e64 && func[inst].op(0).sub() == source.sub
                };
                let write =
                    func.definers(source.reg).find(writes).filter(|_| source.reg.is_virt() && func.is_agpr(source.reg));
                if let Some(vgpr) = write.map(|write| func[write].op(1).part()).filter(|part| part.reg.is_virt()) {
                    func.set_part(def.op(1), vgpr);
                    changed.extend([vgpr.reg, source.reg]);
                }
            }
            _ => break,
        }
    }
    changed.into_iter().for_each(|reg| _ = live.recompute(func, reg));
}

fn hint_halves(func: &mut Function, copy: Inst) {
    let (to, from) = (func[copy].op(0).reg(), func[copy].op(1).reg());
    for (half, whole) in [(to, from), (from, to)] {
        if func[half].class != Some(class::VGPR_16) || func.class_of(whole) != Some(class::VGPR_32) {
            continue;
        } else if whole.is_phys() {
            func[half].set_hint(0, whole.sub(sub::lo16));
            continue;
        }
        func[half].set_hint(HINT_HALF_OF, whole);
        if whole == to {
            func[whole].set_hint(HINT_WHOLE_OF, half);
        }
    }
}
