//! A set of register units: those that are live at one point, or those that a run of instructions touches.

use fixedbitset::FixedBitSet;
use mir::{Block, Facts, Function, Inst, LaneMask, Reg, RegMask, RegUnit};

#[derive(Clone)]
pub struct LiveUnits {
    facts: &'static Facts,
    units: FixedBitSet,
}

impl LiveUnits {
    pub fn new(func: &Function) -> LiveUnits {
        LiveUnits { facts: func.facts, units: FixedBitSet::with_capacity(func.facts.num_units()) }
    }

    /// What is live at the start of `block`, pristine registers included.
    pub fn at_start(func: &Function, block: Block) -> LiveUnits {
        let mut live = LiveUnits::new(func);
        live.add_live_ins(func, block);
        live
    }

    /// What is live at the end of `block`, pristine registers included.
    pub fn at_end(func: &Function, block: Block) -> LiveUnits {
        let mut live = LiveUnits::new(func);
        live.add_live_outs(func, block);
        live
    }

    pub fn clear(&mut self) {
        self.units.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.units.is_clear()
    }

    pub(crate) fn is_disjoint(&self, other: &LiveUnits) -> bool {
        self.units.is_disjoint(&other.units)
    }

    pub fn contains(&self, unit: RegUnit) -> bool {
        self.units.contains(unit.index())
    }

    /// Whether no part of `reg` is in the set. It may still be reserved.
    pub fn is_available(&self, reg: Reg) -> bool {
        !self.facts.units(reg).any(|unit| self.contains(unit))
    }

    /// A virtual register has no units, here and below.
    pub fn add(&mut self, reg: Reg) {
        self.facts.units(reg).for_each(|unit| self.units.insert(unit.index()));
    }

    pub(crate) fn add_lanes(&mut self, reg: Reg, lanes: LaneMask) {
        for (unit, _) in self.facts.units_with_lanes(reg).filter(|(_, held)| held.overlaps(lanes)) {
            self.units.insert(unit.index());
        }
    }

    pub fn remove(&mut self, reg: Reg) {
        self.facts.units(reg).for_each(|unit| self.units.remove(unit.index()));
    }

    pub fn union_with(&mut self, other: &LiveUnits) {
        self.units.union_with(&other.units);
    }

    fn clobbers(&self, mask: RegMask, unit: usize) -> bool {
        self.facts.unit_roots(RegUnit(unit as u16)).any(|root| mask.clobbers(root))
    }

    pub(crate) fn add_clobbered(&mut self, mask: RegMask) {
        let clobbered: Vec<usize> = self.units.zeroes().filter(|&unit| self.clobbers(mask, unit)).collect();
        self.units.extend(clobbered);
    }

    pub fn remove_clobbered(&mut self, mask: RegMask) {
        let clobbered: Vec<usize> = self.units.ones().filter(|&unit| self.clobbers(mask, unit)).collect();
        clobbered.into_iter().for_each(|unit| self.units.remove(unit));
    }

    /// Moves from after `inst` to before it. Of a bundle only the header counts.
    pub fn step_backward(&mut self, func: &Function, inst: Inst) {
        for operand in func[inst].operands() {
            if let Some(mask) = operand.as_reg_mask() {
                self.remove_clobbered(mask);
            } else if operand.is_def() {
                self.remove(operand.reg());
            }
        }
        func[inst].operands().iter().filter(|operand| operand.reads()).for_each(|operand| self.add(operand.reg()));
    }

    /// Adds all that `inst` reads, writes or clobbers.
    pub fn accumulate(&mut self, func: &Function, inst: Inst) {
        for operand in func[inst].operands() {
            if let Some(mask) = operand.as_reg_mask() {
                self.add_clobbered(mask);
            } else if operand.is_def() || operand.reads() {
                self.add(operand.reg());
            }
        }
    }

    /// Adds what the bundle of `inst` changes to `written`, and what it uses to `used`.
    pub(crate) fn accumulate_apart(func: &Function, inst: Inst, written: &mut LiveUnits, used: &mut LiveUnits) {
        for (_, operand) in func.bundle_operands(inst) {
            if let Some(mask) = operand.as_reg_mask() {
                written.add_clobbered(mask);
            } else if !operand.is_def() {
                used.add(operand.reg());
            } else if !func.facts.is_constant(operand.reg()) {
                written.add(operand.reg());
            }
        }
    }

    /// Adds the live-ins of `block` and the pristine registers.
    pub fn add_live_ins(&mut self, func: &Function, block: Block) {
        self.add_pristine(func);
        self.add_listed(func, block);
    }

    /// Adds the successors' live-ins, the pristine registers and, on return, the callee-saved ones.
    pub(crate) fn add_live_outs(&mut self, func: &Function, block: Block) {
        self.add_pristine(func);
        func[block].succs().iter().for_each(|&succ| self.add_listed(func, succ));
        if func.frame.callee_saves_valid && func.is_return_block(block) {
            let is_lost = |reg| func.frame.callee_saves.iter().any(|save| save.reg == reg && !save.is_restored);
            func.callee_saved_regs().into_iter().filter(|&reg| !is_lost(reg)).for_each(|reg| self.add(reg));
        }
    }

    fn add_listed(&mut self, func: &Function, block: Block) {
        func[block].live_ins.iter().for_each(|live| self.add_lanes(live.reg, live.lanes));
    }

    fn add_pristine(&mut self, func: &Function) {
        if func.frame.callee_saves_valid {
            let mut pristine = LiveUnits::new(func);
            func.callee_saved_regs().into_iter().for_each(|reg| pristine.add(reg));
            func.frame.callee_saves.iter().for_each(|save| pristine.remove(save.reg));
            self.union_with(&pristine);
        }
    }
}
