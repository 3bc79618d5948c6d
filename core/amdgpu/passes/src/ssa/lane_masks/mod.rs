//! Turns booleans of the class `vreg_1` into lane masks in SGPRs. One mask holds the values of all lanes, so where
//! lanes arrive at different times, each arrival merges its bits into what is there.
//!
//! ```text
//! bb.1: %1:vreg_1 = COPY %cond           bb.1: %new = (%old & ~$exec) | (%cond & $exec)
//! bb.2: %2:vreg_1 = PHI %0, %1     =>    bb.2: %2:sreg_64 = PHI %old, %new
//!       %3:vgpr_32 = COPY %2                   %3:vgpr_32 = V_CNDMASK_B32_e64 0, -1, %2
//! ```

pub mod phis;
mod regions;

use codegen::analysis::SsaUpdater;
use phis::{Merging, Trees, end_of_life, leave_undefined, lower_phis};
use regions::Cycles;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-i1-copies",
    title: "SI Lower i1 Copies",
    sentence: "Turns per-lane booleans into lane masks in SGPRs, merging them under EXEC across branches and loops.",
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if func.properties.contains(Properties::SELECTED) || !func.virt_regs().any(|reg| is_boolean(func, reg)) {
        return Ok(());
    }
    let trees = Trees::new(func);
    let selectors = lower_copies_to_vgprs(func);
    lower_phis(func, &trees, &Selected)?;
    lower_definitions(func, &trees);
    let class = func.wave().mask_class;
    for mask in selectors {
        func.constrain(mask, class);
    }
    Ok(())
}

fn is_boolean(func: &Function, reg: Reg) -> bool {
    func[reg].class == Some(class::VReg_1)
}

fn is_lane_mask(func: &Function, reg: Reg) -> bool {
    func.is_sgpr(reg) && func.bits_of(reg) == func.wave().size
}

/// Returns the masks that now select.
fn lower_copies_to_vgprs(func: &mut Function) -> Vec<Reg> {
    let mut masks = Vec::new();
    for copy in func.body().filter(|&inst| func[inst].is_copy()).collect::<Vec<_>>() {
        let (result, mask) = (func[copy].op(0).reg(), func[copy].op(1).reg());
        if is_boolean(func, mask) && !is_boolean(func, result) && !is_lane_mask(func, result) {
            func.emitter(copy).put(op::V_CNDMASK_B32_e64, result, ops![0, 0, 0, -1, mask]);
            func.erase(copy);
            masks.push(mask);
        }
    }
    masks
}

struct Selected;

impl Merging for Selected {
    fn is_by_lane(&self, func: &Function, reg: Reg) -> bool {
        is_boolean(func, reg)
    }

    fn inputs(&self, func: &Function, phi: Inst) -> Vec<(Reg, Block)> {
        incoming_masks(func, phi)
    }

    fn first_arrival(&self, _: &mut Function, _: Inst, mask: Reg, _: Block) -> Reg {
        mask
    }

    fn merge(&self, out: &mut Emitter, result: Reg, old: Reg, new: Reg) -> Result<()> {
        for inst in merge(out, result, old, new) {
            out[inst].loc = None;
        }
        Ok(())
    }

    fn replace(&self, func: &mut Function, phi: Inst, value: Reg) {
        func.replace_reg(value, func[phi].op(0).reg());
    }
}

fn incoming_masks(func: &Function, phi: Inst) -> Vec<(Reg, Block)> {
    let mask = |(_, input, from): (usize, Operand, Block)| match func.only_definer(input.reg()).map(|def| &func[def]) {
        Some(def) if def.is_implicit_def() => None,
        Some(def) if def.is_copy() => Some((def.op(1).reg(), from)),
        _ => Some((input.reg(), from)),
    };
    func[phi].phi_inputs().filter_map(mask).collect()
}

fn lower_definitions(func: &mut Function, trees: &Trees) {
    for block in func.block_list() {
        let (mut cycles, mut replaced) = (Cycles::new(block), Vec::new());
        for inst in func.insts(block).to_vec() {
            let result = func[inst].op(0).reg();
            if !(func[inst].is_copy() || func[inst].is_implicit_def()) || !is_boolean(func, result) {
                continue;
            } else if func.all_uses(result).next().is_none() {
                replaced.push(inst);
                continue;
            }
            func.set_class(result, func.wave().bool_class);
            if func[inst].is_copy() && lower_copy(func, trees, &mut cycles, inst) {
                replaced.push(inst);
            }
        }
        for inst in replaced {
            func.erase(inst);
        }
    }
}

/// Returns whether the copy has been replaced, as it is when lanes that have left a loop still need its result.
fn lower_copy(func: &mut Function, trees: &Trees, cycles: &mut Cycles, copy: Inst) -> bool {
    let (block, result, mut mask) = (func.block_of(copy), func[copy].op(0).reg(), func[copy].op(1).reg());
    if mask.is_virt() && (is_lane_mask(func, mask) || is_boolean(func, mask)) {
        func.set_kill(copy.op(1), false);
    } else {
        let class = func.wave().bool_class;
        mask = func.emitter(copy).value(class, op::V_CMP_NE_U32_e64, ops![mask, 0]);
        func.set_reg(copy.op(1), mask);
    }
    let Some(level) = cycles.level_within(func, trees, end_of_life(func, trees, block, result)) else { return false };
    let mut updater = SsaUpdater::new(func, result);
    updater.define(block, result);
    leave_undefined(func, &mut updater, cycles.entered_from(func, trees, level, &[]), result, copy);
    let earlier = updater.value_on_entry(func, block);
    merge(&mut func.emitter(copy), result, earlier, mask);
    func.did(&[copy], || "merged under EXEC: lanes that left the loop earlier must keep their value".to_owned());
    true
}

/// Whether the mask has all bits set or none, if it is known to. An undefined one counts as having none.
fn constant_mask(func: &Function, mut mask: Reg) -> Option<bool> {
    for _ in 0..=func.num_virt_regs() {
        let def = &func[func.only_definer(mask)?];
        if !def.is_copy() {
            let moved = def.op(1).as_imm().filter(|value| def.opcode() == func.wave().mov && matches!(value, 0 | -1));
            return if def.is_implicit_def() { Some(false) } else { moved.map(|value| value != 0) };
        }
        mask = Some(def.op(1).reg()).filter(|&source| source.is_virt() && is_lane_mask(func, source))?;
    }
    None
}

/// `result` takes `new` for the active lanes and `old` for the others. Returns the instructions made.
fn merge(out: &mut Emitter, result: Reg, old: Reg, new: Reg) -> Vec<Inst> {
    let (wave, before) = (out.wave(), out.inst_before(out.at));
    let masked = |out: &mut Emitter, opcode, mask: Reg| out.value(wave.bool_class, opcode, ops![mask, wave.exec]);
    match (constant_mask(out, old), constant_mask(out, new)) {
        (Some(a), Some(b)) if a == b => out.put(op::COPY, result, ops![new]),
        (Some(false), Some(_)) => out.put(op::COPY, result, ops![wave.exec]),
        (Some(true), Some(_)) => out.put(wave.xor, result, ops![wave.exec, -1]),
        (Some(true), None) => out.put(wave.or_n2, result, ops![new, wave.exec]),
        (None, Some(true)) => out.put(wave.or, result, ops![old, wave.exec]),
        (Some(false), None) => {
            let active = masked(out, wave.and, new);
            out.put(op::COPY, result, ops![active])
        }
        (None, Some(false)) => {
            let inactive = masked(out, wave.and_n2, old);
            out.put(op::COPY, result, ops![inactive])
        }
        (None, None) => {
            let halves = ops![masked(out, wave.and_n2, old), masked(out, wave.and, new)];
            out.put(wave.or, result, halves)
        }
    };
    out.insts_between(before.map_or(out.start(out.at.block), |before| out.after(before)), out.at).to_vec()
}
