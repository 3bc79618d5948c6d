//! The set of physical registers that are live at one point, and the live-in lists and flags that follow from it.

use indexmap::IndexSet;
use mir::{Arrange, Block, Facts, Function, Inst, LiveIn, Reg, RegMask};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

/// Holds every sub-register of each member too. The order of the members shows in the live-in lists made from it: a
/// new one goes last, and the last takes the place of one that is removed.
#[derive(Clone)]
pub struct LiveRegs {
    facts: &'static Facts,
    regs: IndexSet<Reg, FxBuildHasher>,
}

impl LiveRegs {
    pub fn new(func: &Function) -> LiveRegs {
        LiveRegs { facts: func.facts, regs: IndexSet::default() }
    }

    /// What is live at the start of `block`, pristine registers included.
    pub fn at_start(func: &Function, block: Block) -> LiveRegs {
        let mut live = LiveRegs::new(func);
        live.add_pristine(func);
        live.add_live_ins(func, block);
        live
    }

    /// What is live at the end of `block`, pristine registers included.
    pub fn at_end(func: &Function, block: Block) -> LiveRegs {
        let mut live = LiveRegs::new(func);
        live.add_pristine(func);
        live.add_live_outs(func, block);
        live
    }

    pub fn clear(&mut self) {
        self.regs.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.regs.is_empty()
    }

    pub fn iter(&self) -> impl Iterator<Item = Reg> {
        self.regs.iter().copied()
    }

    /// Whether all of `reg` is live as one register.
    pub fn contains(&self, reg: Reg) -> bool {
        self.regs.contains(&reg)
    }

    /// Whether any part of `reg` is live.
    pub fn overlaps(&self, reg: Reg) -> bool {
        self.live_roots(reg).next().is_some()
    }

    /// Whether `reg` is neither reserved nor live in any part.
    pub fn is_available(&self, func: &Function, reg: Reg) -> bool {
        !func.is_reserved(reg) && !self.overlaps(reg)
    }

    fn live_roots(&self, reg: Reg) -> impl Iterator<Item = Reg> {
        self.facts.units(reg).flat_map(|unit| self.facts.unit_roots(unit)).filter(|&root| self.contains(root))
    }

    pub fn add(&mut self, reg: Reg) {
        if !self.contains(reg) {
            self.regs.extend(self.facts.sub_regs_and_self(reg));
        }
    }

    /// Removes everything that overlaps `reg`.
    pub fn remove(&mut self, reg: Reg) {
        let around = self.live_roots(reg).flat_map(|root| self.facts.super_regs_and_self(root));
        let mut overlapping: SmallVec<[Reg; 16]> = around.filter(|&alias| self.contains(alias)).collect();
        overlapping.arrange_by_key(|&alias| (alias == reg, alias));
        for alias in overlapping {
            self.regs.swap_remove(&alias);
        }
    }

    /// Removes what `mask` clobbers, and returns it.
    pub fn remove_clobbered(&mut self, mask: RegMask) -> Vec<Reg> {
        let (mut removed, mut at) = (Vec::new(), 0);
        while let Some(&reg) = self.regs.get_index(at) {
            if mask.clobbers(reg) {
                removed.extend(self.regs.swap_remove_index(at));
            } else {
                at += 1;
            }
        }
        removed
    }

    pub(crate) fn remove_defs(&mut self, func: &Function, inst: Inst) {
        for (_, operand) in func.bundle_operands(inst) {
            if let Some(mask) = operand.as_reg_mask() {
                self.remove_clobbered(mask);
            } else if operand.is_def() && operand.is_phys() {
                self.remove(operand.reg());
            }
        }
    }

    pub(crate) fn add_uses(&mut self, func: &Function, inst: Inst) {
        for (_, operand) in func.bundle_operands(inst) {
            if operand.is_phys() && operand.reads() && !operand.is_debug() {
                self.add(operand.reg());
            }
        }
    }

    /// Moves from after `inst` and its bundle to before it.
    pub fn step_backward(&mut self, func: &Function, inst: Inst) {
        self.remove_defs(func, inst);
        self.add_uses(func, inst);
    }

    /// Adds what `block` lists as live-in.
    pub fn add_live_ins(&mut self, func: &Function, block: Block) {
        let facts = self.facts;
        for &LiveIn { reg, lanes } in &func[block].live_ins {
            if lanes.is_all() || facts.sub_regs(reg).len() == 0 {
                self.add(reg);
                continue;
            }
            for (_, part) in facts.sub_regs_with_indices(reg).filter(|&(sub, _)| facts.lanes(sub).overlaps(lanes)) {
                self.add(part);
            }
        }
    }

    /// Adds the successors' live-ins and, on return, the restored callee-saved registers.
    pub(crate) fn add_live_outs(&mut self, func: &Function, block: Block) {
        for &succ in func[block].succs() {
            self.add_live_ins(func, succ);
        }
        if func.frame.callee_saves_valid && func.is_return_block(block) {
            func.frame.callee_saves.iter().filter(|save| save.is_restored).for_each(|save| self.add(save.reg));
        }
    }

    /// Adds the callee-saved registers that the function does not save.
    pub(crate) fn add_pristine(&mut self, func: &Function) {
        if func.frame.callee_saves_valid {
            let mut pristine = LiveRegs::new(func);
            func.callee_saved_regs().into_iter().for_each(|reg| pristine.add(reg));
            func.frame.callee_saves.iter().for_each(|save| pristine.remove(save.reg));
            if self.is_empty() {
                *self = pristine;
            } else {
                pristine.iter().for_each(|reg| self.add(reg));
            }
        }
    }

    /// Appends the largest unreserved members to the live-ins of `block`.
    pub fn append_to_live_ins(&self, func: &mut Function, block: Block) {
        let counts = |reg: Reg| !func.is_reserved(reg);
        let parts = self.iter().filter(|&reg| counts(reg)).flat_map(|reg| self.facts.sub_regs(reg));
        let parts: mir::RegSet = parts.collect();
        let largest: Vec<Reg> = self.iter().filter(|&reg| counts(reg) && !parts.contains(reg)).collect();
        largest.into_iter().for_each(|reg| func[block].add_live_in(reg));
    }
}

/// Appends to the live-ins of `block` what its instructions and successors need, unsorted.
pub fn add_computed_live_ins(func: &mut Function, block: Block) {
    let mut live = LiveRegs::new(func);
    live.add_live_outs(func, block);
    func.insts(block).rev().for_each(|inst| live.step_backward(func, inst));
    live.append_to_live_ins(func, block);
}

/// Replaces the live-ins of `block` with a sorted list. Returns whether they changed.
pub(crate) fn recompute_live_ins(func: &mut Function, block: Block) -> bool {
    let old = std::mem::take(&mut func[block].live_ins);
    add_computed_live_ins(func, block);
    func[block].sort_live_ins();
    func[block].live_ins != old
}

/// Recomputes the live-ins of `blocks` until they settle.
pub(crate) fn recompute_all_live_ins(func: &mut Function, blocks: &[Block]) {
    while blocks.iter().filter(|&&block| recompute_live_ins(func, block)).count() > 0 {}
}
