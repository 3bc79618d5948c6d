//! Moves the instructions that both sides of a branch begin with above the branch.

use mir::{Block, Function, Inst, Operand, Reg, Sameness, build, op};
use rustc_hash::FxHashSet;

use crate::analysis::recompute_all_live_ins;

/// Registers with all that overlap them.
#[derive(Default)]
struct Overlaps(FxHashSet<Reg>);

fn overlapping(func: &Function, reg: Reg) -> impl Iterator<Item = Reg> + use<> {
    let facts = func.facts;
    reg.is_phys().then(|| facts.aliases(reg)).into_iter().flatten().chain(reg.some())
}

impl Overlaps {
    fn add(&mut self, func: &Function, reg: Reg) {
        self.0.extend(overlapping(func, reg));
    }

    fn has(&self, operand: Operand) -> bool {
        self.0.contains(&operand.reg())
    }
}

/// The instruction that hoisted code goes before, and what is read and written from there on.
struct Site {
    inst: Inst,
    reads: Overlaps,
    writes: Overlaps,
}

impl Site {
    /// Above the branch, or above the instruction just before it that makes its condition.
    fn find(func: &Function, block: Block) -> Option<Site> {
        let branch = func.terminators(block).next().filter(|&branch| func[branch].all_defs_dead())?;
        let mut site = Site { inst: branch, reads: Overlaps::default(), writes: Overlaps::default() };
        func[branch].uses().for_each(|it| site.reads.add(func, it.reg()));
        func[branch].defs().for_each(|it| site.writes.add(func, it.reg()));
        let makes_condition = |&inst: &Inst| {
            let mut operands = func[inst].operands().iter().take_while(|operand| operand.as_reg_mask().is_none());
            operands.any(|&operand| operand.is_def() && site.reads.has(operand))
        };
        let Some(test) = func.insts_before(branch).without_debug().next_back().filter(makes_condition) else {
            return Some(site);
        };
        for operand in func[test].operands().iter().filter(|operand| operand.reg().is_some()) {
            if operand.is_use() {
                site.reads.add(func, operand.reg());
                continue;
            }
            if site.reads.0.remove(&operand.reg()) && operand.is_phys() {
                func.facts.sub_regs(operand.reg()).for_each(|part| _ = site.reads.0.remove(&part));
            }
            site.writes.add(func, operand.reg());
        }
        func.is_safe_to_move(test, &mut true).then_some(Site { inst: test, ..site })
    }

    /// Whether `inst` can go above the site. `hoisted` has the registers that hoisted code has written.
    fn admits(&self, func: &mut Function, inst: Inst, hoisted: &Overlaps) -> bool {
        for index in 0..func[inst].num_operands() {
            let operand = func[inst].op(index);
            let is_outside_use = operand.is_use() && !hoisted.has(operand);
            if operand.as_reg_mask().is_some()
                || operand.is_def() && (self.reads.has(operand) || self.writes.has(operand) && !operand.is_dead())
                || is_outside_use && self.writes.has(operand)
            {
                return false;
            } else if is_outside_use && self.reads.has(operand) {
                func.set_kill(inst.op(index), false);
            }
        }
        func.is_safe_to_move(inst, &mut true)
    }
}

pub(crate) fn hoist_from_successors(func: &mut Function, block: Block) -> Option<()> {
    let exit = func.analyze_exit(block).filter(|exit| exit.is_conditional())?;
    let taken = exit.taken?;
    let other = exit.otherwise.or_else(|| func[block].succs().iter().copied().find(|&succ| succ != taken))?;
    let sides = [taken, other];
    if sides.iter().any(|&side| func[side].preds().len() > 1) {
        return None;
    }
    let pairs = func.insts(taken).without_debug().zip(func.insts(other).without_debug());
    let mut pairs: Vec<_> = pairs.take_while(|&(a, b)| func.same_insts(a, b, Sameness::Liveness)).collect();
    let site = pairs.first().and_then(|_| Site::find(func, block))?;
    let (mut live, mut written) = (Overlaps::default(), Overlaps::default());
    let admitted = pairs.iter().take_while(|&&(inst, twin)| {
        let is_admitted = ![inst, twin].contains(&site.inst) && site.admits(func, inst, &live);
        for killed in func[inst].uses().filter(|&it| it.is_kill() && written.has(it)) {
            overlapping(func, killed.reg()).for_each(|reg| _ = live.0.remove(&reg));
        }
        for def in func[inst].defs().filter(|def| def.is_phys() && !def.is_dead()) {
            live.add(func, def.reg());
            written.add(func, def.reg());
        }
        is_admitted
    });
    let count = Some(admitted.count()).filter(|&count| count > 0)?;
    pairs.truncate(count);
    for (kept, twin) in pairs {
        for debug in func.insts_before(twin).chain(func.insts_before(kept).filter(|_| kept != twin)).collect::<Vec<_>>()
        {
            hoist_debug(func, debug, site.inst);
        }
        func[kept].loc = func.merge_locs(func[kept].loc, func[twin].loc);
        func.move_to(site.inst, kept);
        func.did(&[kept, twin], || "Hoisted: both sides of the branch began with it.".into());
        if kept != twin {
            func.erase(twin);
        }
    }
    if func.tracks_liveness() {
        recompute_all_live_ins(func, &sides);
    }
    Some(())
}

/// What a debug instruction says holds on one side only, so above the branch its variable is unknown.
fn hoist_debug(func: &mut Function, inst: Inst, before: Inst) {
    match func[inst].opcode() {
        op::DBG_PHI => func.erase(inst),
        op::DBG_INSTR_REF => {
            let about = [func[inst].op(0), func[inst].op(1)];
            func.emit(before, build(op::DBG_VALUE).reg(Reg::NONE).reg(Reg::NONE).ops(about).derived_from(inst));
            func.erase(inst);
        }
        opcode => {
            if opcode != op::DBG_LABEL {
                func.undefine_debug_value(inst);
            }
            func.move_to(before, inst);
        }
    }
}
