//! Lets each lane keep its own value where lanes run at different times: a value that is read after a loop which they
//! leave in different rounds, and a boolean that they bring to a phi.
//!
//! ```text
//! bb.1: %1:_(s1) = G_ICMP …            bb.1: %new = (%old & ~$exec) | ($exec & %1)
//!       %2:_(s32) = G_ADD %i, 1   =>         %3:_(s32) = COPY %2, implicit $exec
//! bb.2: G_SELECT %1, %2, …             bb.2: G_SELECT %new, %3, …
//! ```

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use amdgpu_passes::ssa::lane_masks::phis::{Merging, Trees, leave_undefined, lower_phis, mask_like};
use codegen::analysis::SsaUpdater;
use gisel::uniformity::LateUse;
use mir::{VirtReg, table_order};

use crate::banks::assign::wave_masks;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-global-isel-divergence-lowering",
    is_legacy_only: true,
    title: "AMDGPU GlobalISel divergence lowering",
    sentence: "Merges per-lane booleans under EXEC across branches and loops, and keeps each lane's last value of a loop.",
    group: Group::Selection,
    ignores_failure: true,
    run: linked(run),
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    crate::admission::check(func, cx)?;
    if func.blocks().nth(1).is_none() {
        return Ok(());
    }
    let lanes = Masks(Uniformity::new(func, &Lanes));
    let (booleans, others): (Vec<LateUse>, Vec<LateUse>) =
        lanes.0.late_uses(func).into_iter().partition(|late| func.type_of(late.reg) == Some(Llt::S1));
    lanes.copy_to_lanes(func, &others)?;
    lanes.merge_rounds(func, &booleans)?;
    lower_phis(func, &Trees::new(func), &lanes)
}

struct Masks(Uniformity);

impl Masks {
    /// A uniform value would go to an SGPR, which later rounds overwrite. The copy is one that only a VGPR can hold.
    fn copy_to_lanes(&self, func: &mut Function, uses: &[LateUse]) -> Result<()> {
        let masks = wave_masks(func);
        let mut copies = BTreeMap::new();
        for &LateUse { reg, user, .. } in uses {
            if !self.0.is_uniform(reg) || masks.binary_search(&reg).is_ok() {
                continue;
            }
            if let Entry::Vacant(entry) = copies.entry(reg) {
                let own = func.add_virt_reg(VirtReg { ty: func[reg].ty, ..VirtReg::default() });
                let copy = copy_after_definition(func, own, reg)?;
                func.add_implicit_use(copy, func.wave().exec);
                func.did(&[copy], || "lanes leave the loop in different rounds, and each keeps its own".to_owned());
                entry.insert(own);
            }
            redirect(func, user, reg, copies[&reg]);
        }
        Ok(())
    }

    /// Each round merges its bits into a mask, which is undefined on entry to the outermost cycle that the value leaves.
    fn merge_rounds(&self, func: &mut Function, uses: &[LateUse]) -> Result<()> {
        let cycles = &self.0.cycles;
        let (mut regs, mut outermost) = (Vec::new(), BTreeMap::new());
        for &LateUse { reg, cycle, .. } in uses {
            let widest = outermost.entry(reg).or_insert_with(|| {
                regs.push((table_order::hash(reg.bits()), reg));
                cycle
            });
            if cycles.blocks(cycle).len() > cycles.blocks(*widest).len() {
                *widest = cycle;
            }
        }
        let mut merged = BTreeMap::new();
        for reg in table_order::arranged_from(4, regs) {
            let (cycle, def, mask) = (outermost[&reg], definition(func, reg)?, new_mask(func));
            let (block, mut updater) = (func.block_of(def), SsaUpdater::new(func, mask));
            updater.define(block, mask);
            let preds = cycles.entries(cycle).iter().flat_map(|&entry| func[entry].preds());
            let outside = preds.copied().filter(|&pred| !cycles.contains(cycle, pred)).collect();
            leave_undefined(func, &mut updater, outside, mask, def);
            let earlier = updater.value_on_entry(func, block);
            self.merge(&mut func.emitter_at(func.before_terminators(block), def), mask, earlier, reg)?;
            merged.insert(reg, mask);
        }
        for late in uses {
            redirect(func, late.user, late.reg, merged[&late.reg]);
        }
        Ok(())
    }
}

impl Merging for Masks {
    fn is_by_lane(&self, func: &Function, reg: Reg) -> bool {
        func.type_of(reg) == Some(Llt::S1) && !self.0.is_uniform(reg)
    }

    fn inputs(&self, func: &Function, phi: Inst) -> Vec<(Reg, Block)> {
        func[phi].phi_inputs().map(|(_, input, from)| (input.reg(), from)).collect()
    }

    fn first_arrival(&self, func: &mut Function, phi: Inst, value: Reg, from: Block) -> Reg {
        let mask = new_mask(func);
        func.emit(func.before_terminators(from), build(op::COPY).def(mask).reg(value).because_of(phi));
        mask
    }

    fn merge(&self, out: &mut Emitter, result: Reg, old: Reg, new: Reg) -> Result<()> {
        let [old_mask, new_mask, inactive, active] = [(); 4].map(|()| mask_like(out, result));
        copy_after_definition(out, old_mask, old)?;
        copy_after_definition(out, new_mask, new)?;
        let wave = out.wave();
        let steps = [
            (wave.and_n2, inactive, old_mask, wave.exec),
            (wave.and, active, wave.exec, new_mask),
            (wave.or, result, inactive, active),
        ];
        for (opcode, def, a, b) in steps {
            let inst = out.put(opcode, def, ops![a, b]);
            out[inst].loc = None;
            if def == result {
                out.did(&[inst], || "merged under EXEC: lanes that came earlier must keep their value".to_owned());
            }
        }
        Ok(())
    }

    fn replace(&self, func: &mut Function, phi: Inst, value: Reg) {
        let copy = build(op::COPY).def(func.reg(phi, 0)).reg(value).because_of(phi);
        func.emit(func.after_phis(func.block_of(phi)), copy);
    }
}

fn new_mask(func: &mut Function) -> Reg {
    func.add_virt_reg(VirtReg { class: Some(func.wave().bool_class), ty: Some(Llt::S1), ..VirtReg::default() })
}

fn definition(func: &Function, reg: Reg) -> Result<Inst> {
    func.def_of(reg).ok_or_else(|| Error::crash(format!("{} is merged before it is defined", func.show_reg(reg))))
}

fn copy_after_definition(func: &mut Function, result: Reg, reg: Reg) -> Result<Inst> {
    let def = definition(func, reg)?;
    Ok(func.emit(func.skip_prologue(func.after(def)), build(op::COPY).def(result).reg(reg).because_of(def)))
}

fn redirect(func: &mut Function, user: Inst, from: Reg, to: Reg) {
    for index in 0..func[user].num_operands() {
        if func[user].op(index).as_reg() == Some(from) {
            func.set_reg(user.op(index), to);
        }
    }
}
