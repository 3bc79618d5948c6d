//! Moves a copy into the one successor that reads it, after registers have been allocated.
//!
//! ```text
//! bb.0: $vgpr1 = COPY $vgpr0; S_CBRANCH_SCC1 %bb.2    =>    bb.0: S_CBRANCH_SCC1 %bb.2
//! bb.1: use $vgpr1                                          bb.1: $vgpr1 = COPY $vgpr0; use $vgpr1
//! ```

use mir::{Block, Function, Inst, Operand, Pos, Properties, Reg};

use crate::analysis::LiveUnits;
use crate::{Group, Pass};

pub static PASS: Pass = Pass {
    name: "postra-machine-sink",
    title: "PostRA Machine Sink",
    sentence: "Moves a copy into the only successor that needs it.",
    group: Group::Late,
    optional: true,
    needs: Properties::NO_VREGS,
    run: |func, _| {
        func.block_list().into_iter().for_each(|block| sink_from(func, block));
        Ok(())
    },
    ..Pass::BASE
};

/// What the rest of the block does to registers.
struct Below {
    written: LiveUnits,
    used: LiveUnits,
}

impl Below {
    fn can_be_crossed_by(&self, func: &Function, inst: Inst) -> bool {
        let mut regs = func[inst].operands().iter().filter(|operand| operand.is_phys());
        regs.all(|it| self.written.is_available(it.reg()) && (it.is_use() || self.used.is_available(it.reg())))
    }
}

fn sink_from(func: &mut Function, block: Block) {
    let can_receive = |&succ: &Block| !func[succ].live_ins.is_empty() && func[succ].preds().len() == 1;
    let receivers: Vec<Block> = func[block].succs().iter().copied().filter(can_receive).collect();
    if receivers.is_empty() {
        return;
    }
    let mut below = Below { written: LiveUnits::new(func), used: LiveUnits::new(func) };
    let mut debug_values = Vec::new();
    for inst in func.insts(block).to_vec().into_iter().rev() {
        let data = &func[inst];
        if data.is_call() {
            return;
        } else if data.is_debug() {
            debug_values.extend((data.is_debug_value() && below.can_be_crossed_by(func, inst)).then_some(inst));
            continue;
        }
        let is_movable = data.is_copy() && data.is_renamable(0) && below.can_be_crossed_by(func, inst);
        let reader = is_movable.then(|| only_reader(func, block, inst)).flatten().filter(|it| receivers.contains(it));
        match reader.map(|succ| func.skip_prologue(func.start(succ))).filter(|&pos| !meets_prologue(func, inst, pos)) {
            Some(pos) => sink(func, inst, pos, &debug_values),
            None => LiveUnits::accumulate_apart(func, inst, &mut below.written, &mut below.used),
        }
    }
}

/// The successor into which every result of `copy` is live, if none is live into another.
fn only_reader(func: &Function, block: Block, copy: Inst) -> Option<Block> {
    let mut found = None;
    for &succ in func[block].succs() {
        let live = LiveUnits::at_start(func, succ);
        let is_live = |def: Operand| !live.is_available(def.reg());
        if func[copy].defs().any(is_live) && (found.replace(succ).is_some() || !func[copy].defs().all(is_live)) {
            return None;
        }
    }
    found
}

/// Whether `inst` depends on, or disturbs, the instructions that must stay above `pos`.
pub(crate) fn meets_prologue(func: &Function, inst: Inst, pos: Pos) -> bool {
    let mut prologue = func.insts_before(pos).filter(|&it| func.target.is_block_prologue(func, it, Reg::NONE));
    prologue.any(|above| {
        let above = &func[above];
        func[inst].operands().iter().filter(|operand| operand.reg().is_some()).any(|&operand| {
            let reg = operand.reg();
            if operand.is_use() {
                !func.target.is_ignorable_use(func, inst, operand) && above.modifies_reg(reg)
            } else {
                above.reads_reg(reg) || above.find_clobber(reg).is_some_and(|index| !above.op(index).is_dead())
            }
        })
    })
}

fn sink(func: &mut Function, copy: Inst, pos: Pos, debug_values: &[Inst]) {
    let inputs: Vec<(usize, Operand)> = func[copy].indexed().filter(|(_, it)| it.is_use() && it.is_phys()).collect();
    let results: Vec<Reg> = func[copy].defs().map(Operand::reg).collect();
    for &(index, input) in &inputs {
        let last_use = func.insts_from(func.after(copy)).find(|&later| func[later].kills_reg(input.reg()));
        if let Some(last_use) = last_use {
            func.clear_kills_of(last_use, input.reg());
            func.set_kill(copy.op(index), true);
        }
    }
    func[copy].loc = pos.inst.and_then(|next| func.merge_locs(func[copy].loc, func[next].loc));
    func.move_to(pos, copy);
    func.did(&[copy], || "Moved into the only successor that reads it.".into());
    for &debug_value in debug_values {
        leave_debug_value(func, debug_value, copy, pos);
    }
    let facts = func.facts;
    let block = &mut func[pos.block];
    for &result in &results {
        facts.sub_regs_and_self(result).for_each(|part| block.remove_live_in(part));
        for whole in facts.super_regs(result) {
            block.remove_live_lanes(whole, facts.lanes(facts.sub_reg_index(whole, result)));
        }
    }
    inputs.iter().for_each(|(_, input)| block.add_live_in(input.reg()));
    block.sort_live_ins();
}

/// A debug value of the copy's result is repeated at `pos`. The one that stays behind names the source if it can.
fn leave_debug_value(func: &mut Function, debug_value: Inst, copy: Inst, pos: Pos) {
    let is_result = |reg: Reg| reg.is_phys() && func[copy].modifies_reg(reg);
    let places: Vec<usize> =
        func[debug_value].debug_locations().filter(|&index| is_result(func[debug_value].op(index).reg())).collect();
    if places.is_empty() {
        return;
    }
    func.emit_duplicate(pos, debug_value);
    let (to, from) = (func[copy].op(0).reg(), func[copy].op(1).reg());
    if func.num_virt_regs() == 0 && places.iter().all(|&index| func[debug_value].op(index).reg() == to) {
        places.into_iter().for_each(|index| func.set_reg(debug_value.op(index), from));
    } else {
        func.undefine_debug_value(debug_value);
    }
}
