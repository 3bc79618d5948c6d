//! The part of live variables that sets the kill and dead flags of physical registers, one block at a time.
//!
//! Where a register is written whole and read in parts, or the other way round, implicit operands are added so that
//! each flag has an operand to stand on.

use mir::{Arrange, Block, Function, Inst, Operand, Reg, RegFlags, RegMask};
use rustc_hash::{FxHashMap, FxHashSet};

/// An instruction with its place in the block, by which these are ordered.
type Event = (u32, Inst);

#[derive(Clone, Copy, Default)]
struct History {
    def: Option<Event>,
    /// The last use since `def`.
    used: Option<Event>,
}

#[derive(Default)]
pub(super) struct PhysFlags {
    histories: FxHashMap<Reg, History>,
    visited: u32,
}

impl PhysFlags {
    fn history(&self, reg: Reg) -> History {
        self.histories.get(&reg).copied().unwrap_or_default()
    }

    fn touched(&self) -> Vec<Reg> {
        let mut regs: Vec<Reg> = self.histories.keys().copied().collect();
        regs.arrange();
        regs
    }

    /// `operands` are the instruction's register masks and unreserved registers.
    pub(super) fn visit(&mut self, func: &mut Function, inst: Inst, operands: &[Operand]) {
        let now = (self.visited, inst);
        self.visited += 1;
        let phys = operands.iter().filter(|operand| operand.is_phys());
        phys.clone().filter(|it| it.is_use() && it.reads()).for_each(|it| self.read(func, it.reg(), now));
        operands.iter().filter_map(|it| it.as_reg_mask()).for_each(|mask| self.clobber(func, mask));
        let defs = phys.filter(|it| it.is_def()).map(|it| it.reg());
        defs.clone().for_each(|reg| self.end_with_parts(func, reg, Some(inst)));
        for part in defs.flat_map(|reg| func.facts.sub_regs_and_self(reg)) {
            self.histories.insert(part, History { def: Some(now), used: None });
        }
    }

    /// Only registers that cannot be allocated are taken to live on into a successor.
    pub(super) fn leave_block(&mut self, func: &mut Function, block: Block) {
        let succs = func[block].succs().iter().map(|&succ| &func[succ]).filter(|succ| !succ.is_landing_pad);
        let live_outs = succs.flat_map(|succ| &succ.live_ins).map(|live| live.reg);
        let live_outs: Vec<Reg> = live_outs.filter(|&reg| !func.facts.in_allocatable_class(reg)).collect();
        for reg in self.touched().into_iter().filter(|reg| !live_outs.contains(reg)) {
            self.end_with_parts(func, reg, None);
        }
    }

    fn read(&mut self, func: &mut Function, reg: Reg, now: Event) {
        let History { def, used } = self.history(reg);
        let last_part_def = || func.facts.sub_regs(reg).filter_map(|part| self.history(part).def).max();
        let completes = match def {
            _ if used.is_some() => None,
            Some(def) => Some(def).filter(|def| func[def.1].find_exact_def(reg).is_none()),
            // llc overlooks the first instruction of the block here.
            None => last_part_def().filter(|def| def.0 > 0),
        };
        if let Some((_, def)) = completes {
            func.add_implicit_def(def, reg);
        }
        func.facts.sub_regs_and_self(reg).for_each(|part| self.histories.entry(part).or_default().used = Some(now));
    }

    fn clobber(&mut self, func: &mut Function, mask: RegMask) {
        for reg in self.touched().into_iter().filter(|&reg| mask.clobbers(reg)) {
            let around =
                func.facts.super_regs(reg).filter(|outer| self.histories.contains_key(outer) && mask.clobbers(*outer));
            self.end(func, around.last().unwrap_or(reg), None);
        }
    }

    fn end_with_parts(&mut self, func: &mut Function, reg: Reg, by: Option<Inst>) {
        func.facts.sub_regs_and_self(reg).for_each(|part| self.end(func, part, by));
    }

    /// The parts of `reg` that were read while they still held what its last definition gave them, with the last use.
    fn part_uses(&self, func: &Function, reg: Reg) -> impl Iterator<Item = (Reg, Event)> {
        let def = self.history(reg).def;
        let histories = func.facts.sub_regs(reg).map(|part| (part, self.history(part)));
        histories
            .filter(move |(_, it)| it.def.is_none() || it.def == def)
            .filter_map(|(part, it)| Some((part, it.used?)))
    }

    fn last_mention(&self, func: &Function, reg: Reg) -> Option<Inst> {
        let History { def, used } = self.history(reg);
        Some(self.part_uses(func, reg).map(|(_, used)| used).fold(used.or(def)?, Ord::max).1)
    }

    /// Flags the end of the value in `reg`, which `by` is about to overwrite.
    fn end(&mut self, func: &mut Function, reg: Reg, by: Option<Inst>) {
        let Some(last) = self.last_mention(func, reg) else { return };
        match self.history(reg) {
            History { def: Some((_, def)), used: None } => self.end_unread(func, reg, def),
            History { def: Some(def), .. } if def.1 == last && by != Some(last) => {
                let part_defs = func.facts.sub_regs(reg).filter_map(|part| self.history(part).def);
                if let Some((_, later)) = part_defs.filter(|&other| other != def && other.0 > 0).max() {
                    func.add_operand(later, Operand::new_reg(reg, RegFlags::IMPLICIT | RegFlags::KILL));
                } else {
                    func.mark_dead(last, reg, true);
                }
            }
            _ => _ = func.mark_killed(last, reg, true),
        }
    }

    /// The whole is dead, and the largest parts that were read get definitions and kills of their own.
    fn end_unread(&mut self, func: &mut Function, reg: Reg, def: Inst) {
        let facts = func.facts;
        let mut read: FxHashSet<Reg> =
            self.part_uses(func, reg).flat_map(|(part, _)| facts.sub_regs_and_self(part)).collect();
        func.mark_dead(def, reg, true);
        for part in facts.sub_regs(reg) {
            if !read.contains(&part) {
                continue;
            }
            if self.history(part).def.map(|it| it.1) != Some(def) || func[def].find_exact_def(part).is_none() {
                func.add_implicit_def(def, part);
            }
            self.last_mention(func, part).map(|last| func.mark_killed(last, part, true));
            facts.sub_regs(part).for_each(|inner| _ = read.remove(&inner));
        }
    }
}
