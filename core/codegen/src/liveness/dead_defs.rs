//! Erasing instructions whose results nothing reads, and in turn those that fed only them.

use indexmap::IndexSet;
use mir::{Function, Inst, Operand, Reg, op};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::{LiveIntervals, Slot};

/// How a register allocator hears of the changes, and has a say in them. `()` has no opinion.
pub trait DeadDefWatcher {
    /// Whether `inst`, with its ranges still whole, is an original that others may yet be rematerialized from.
    fn is_original(&mut self, _func: &mut Function, _live: &mut LiveIntervals, _inst: Inst) -> bool {
        false
    }

    /// Offers such an original, whose inputs are not needed elsewhere. Returns whether the watcher keeps it.
    fn keep_original(&mut self, _func: &mut Function, _live: &mut LiveIntervals, _inst: Inst) -> bool {
        false
    }

    fn will_shrink(&mut self, _func: &mut Function, _live: &mut LiveIntervals, _reg: Reg) {}

    fn will_erase(&mut self, _inst: Inst) {}

    /// Whether the interval of a register that nothing names any more may go.
    fn may_remove(&mut self, _func: &mut Function, _live: &mut LiveIntervals, _reg: Reg) -> bool {
        true
    }

    /// Whether an interval that has come apart should be split.
    fn may_split(&mut self, _reg: Reg) -> bool {
        true
    }

    fn did_split(&mut self, _func: &mut Function, _live: &mut LiveIntervals, _old: Reg, _new: &[Reg]) {}
}

impl DeadDefWatcher for () {}

type ToShrink = IndexSet<Reg, FxBuildHasher>;

impl LiveIntervals {
    /// Erases the instructions of `dead`, last first, and whatever that leaves unread.
    pub(crate) fn erase_dead_defs(
        &mut self,
        func: &mut Function,
        mut dead: Vec<Inst>,
        watcher: &mut dyn DeadDefWatcher,
    ) {
        let mut to_shrink = ToShrink::default();
        loop {
            while let Some(inst) = dead.pop() {
                if !func[inst].is_erased() && !func[inst].is_bundled() && func.is_safe_to_move(inst, &mut false) {
                    self.erase_dead_def(func, inst, &mut to_shrink, watcher);
                }
            }
            let Some(reg) = to_shrink.pop() else { return };
            watcher.will_shrink(func, self, reg);
            if self.shrink_noting_dead(func, reg, &mut dead) && watcher.may_split(reg) {
                self[reg].renumber_values();
                let new = self.split_components(func, reg);
                watcher.did_split(func, self, reg, &new);
            }
        }
    }

    fn erase_dead_def(
        &mut self,
        func: &mut Function,
        inst: Inst,
        to_shrink: &mut ToShrink,
        watcher: &mut dyn DeadDefWatcher,
    ) {
        let (slot, is_original) = (self.slot(func, inst).reg(), watcher.is_original(func, self, inst));
        let (mut reads_phys, mut reads_live_value, mut emptied) = (false, false, SmallVec::<[Reg; 2]>::new());
        for index in 0..func[inst].num_operands() {
            let operand = func[inst].op(index);
            let reg = operand.reg();
            if reg.is_phys() && operand.reads() && !func.is_reserved(reg) {
                reads_phys = true;
            } else if reg.is_phys() && operand.is_def() {
                self.remove_phys_def(func, reg, slot);
            } else if reg.is_virt() {
                self.interval(func, reg);
                if self.is_worth_shrinking(func, inst, operand, slot) {
                    to_shrink.insert(reg);
                } else {
                    reads_live_value |= operand.reads();
                }
                if operand.is_def() {
                    if self[reg].value_at(slot).is_some() {
                        watcher.will_shrink(func, self, reg);
                    }
                    self[reg].remove_def_at(slot);
                    emptied.extend(self[reg].is_empty().then_some(reg));
                }
            }
        }
        let is_kept = is_original && !reads_live_value && watcher.keep_original(func, self, inst);
        if !is_kept && reads_phys {
            // The ranges of physical registers cannot be shrunk, so something must still end them here.
            func.set_opcode(inst, op::KILL);
            for index in (0..func[inst].num_operands()).rev() {
                if !func[inst].op(index).is_phys() {
                    func.remove_operand(inst.op(index));
                }
            }
            func[inst].mems.clear();
        } else if !is_kept {
            func.removed(&[inst], || "erased: nothing reads its result any more".into());
            watcher.will_erase(inst);
            self.erase(func, inst);
        }
        for reg in emptied {
            if self.has(reg) && !func.is_mentioned(reg) {
                to_shrink.shift_remove(&reg);
                if watcher.may_remove(func, self, reg) {
                    self.remove(reg);
                }
            }
        }
    }

    fn is_worth_shrinking(&self, func: &Function, inst: Inst, operand: Operand, slot: Slot) -> bool {
        let (reg, interval) = (operand.reg(), &self[operand.reg()]);
        let ends_here = || {
            interval.query(slot).is_kill
                || interval.subs_in(func.facts.lanes(operand.sub())).any(|sub| sub.query(slot).is_kill)
        };
        (func[inst].reads_virt(reg) && (operand.is_def() || func.target.copy_operands(func, inst).is_some()))
            || (operand.reads() && (func.has_one_use(reg) || ends_here()))
    }
}
