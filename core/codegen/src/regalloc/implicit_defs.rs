//! `processimpdefs`: erases each `IMPLICIT_DEF` and marks the uses of its result as `undef`.
//!
//! ```text
//! %0 = IMPLICIT_DEF
//! %1 = COPY %0              =>
//! S_NOP 0, implicit %1           S_NOP 0, implicit undef %1
//! ```

use indexmap::IndexSet;
use mir::{Function, Inst, Operand, Properties, RegFlags, Result, op};
use rustc_hash::FxBuildHasher;

use crate::liveness::MACHINE_LOOPS;
use crate::{Context, Group, Keeps, Pass};

pub static PROCESS_IMPLICIT_DEFS: Pass = Pass {
    name: "processimpdefs",
    new_name: "process-imp-defs",
    title: "Process Implicit Definitions",
    sentence: "Erases IMPLICIT_DEF instructions and marks the uses of their results as undef.",
    group: Group::RegAlloc,
    needs: Properties::SSA,
    keeps: Keeps::Only(&[&MACHINE_LOOPS]),
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    for block in func.block_list() {
        let mut pending: IndexSet<Inst, FxBuildHasher> =
            func.insts(block).filter(|&inst| func[inst].is_implicit_def()).collect();
        while let Some(def) = pending.pop() {
            let reg = func[def].op(0).reg();
            if !reg.is_virt() {
                absorb_physical(func, def);
                continue;
            }
            for at in func.uses(reg).collect::<Vec<_>>() {
                func.set_undef(at, true);
                let data = &func[at.inst];
                let only_passes_on =
                    data.is_copy_like() || data.is_insert_subreg() || data.is_reg_sequence() || data.is_phi();
                if only_passes_on && !data.uses().any(Operand::reads) {
                    func.set_opcode(at.inst, op::IMPLICIT_DEF);
                    pending.insert(at.inst);
                }
            }
            func.removed(&[def], || "erased: its value is undefined, and its uses now say so".into());
            func.erase(def);
        }
    }
    Ok(())
}

/// A physical register's readers are known only if the next instruction to name it is in this block.
fn absorb_physical(func: &mut Function, def: Inst) {
    let (facts, reg) = (func.facts, func[def].op(0).reg());
    let overlaps = |operand: Operand| operand.is_phys() && facts.overlap(operand.reg(), reg);
    let mut later = func.all_insts_between(func.just_after(def), func.end(func.block_of(def)));
    match later.find(|&inst| func[inst].find(overlaps).is_some()) {
        Some(next) => {
            func.set_flag_where(next, RegFlags::UNDEF, true, |operand| operand.is_use() && overlaps(operand));
            func.erase(def);
        }
        None => func.truncate_operands(def, 1),
    }
}
