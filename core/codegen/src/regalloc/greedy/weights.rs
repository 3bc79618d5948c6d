//! How costly each register is to spill, which registers it would like to share with, and whether it can be recomputed.

use indexmap::IndexMap;
use mir::{Arrange, Inst, Pos, Reg, RegFlags};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::Greedy;
use crate::liveness::Slot;

/// Accesses per length. The added constant keeps short ranges from depending on chance gaps in the numbering.
pub(crate) fn density(accesses: f32, size: u32) -> f32 {
    accesses / (size + 25 * Slot::SPACING) as f32
}

impl Greedy<'_> {
    /// Prepares the registers that have taken the place of `old` for the queue.
    pub(super) fn admit(&mut self, old: &[Reg], regs: &[Reg]) {
        regs.iter().for_each(|&reg| _ = self.live.interval(self.func, reg));
        for &reg in regs {
            self.func.widen_class(reg);
            self.weigh(reg);
        }
        old.iter().for_each(|&old| self.variables.follow_split(&self.live, old, regs));
        self.waiting.extend(regs);
    }

    /// Sets the weight of the interval, and the hints that its copies give.
    pub(super) fn weigh(&mut self, reg: Reg) {
        self.live.interval(self.func, reg);
        let original = self.ledger.assignment.original(reg);
        let is_spillable = self.live[reg].is_spillable() && self.live.interval(self.func, original).is_spillable();
        let (func, mut total, mut seen) = (&*self.func, 0.0f32, FxHashSet::default());
        let mut hints: IndexMap<Reg, f32, FxBuildHasher> = IndexMap::default();
        for inst in func.mentioners(reg).filter(|&inst| seen.insert(inst)) {
            let (data, block, is_copy) = (&func[inst], func.block_of(inst), self.is_copy(inst));
            if data.is_implicit_def() || (is_copy && data.op(0).part() == data.op(1).part()) {
                continue;
            }
            let mut weight = 1.0;
            if is_spillable {
                let (reads, writes) = data.reads_writes_virt(reg);
                weight = (f64::from(u8::from(reads) + u8::from(writes)) * self.frequencies.relative(block)) as f32;
                // This looks like the update of a loop counter.
                let exits = || self.loops.of(block).is_some_and(|id| self.loops.is_exiting(func, id, block));
                if writes && exits() && self.live.is_live_out(&self.live[reg], block) {
                    weight *= 3.0;
                }
                total += weight;
            }
            if is_copy
                && let Some(hint) = self.copy_hint(inst, reg).filter(|&it| it.is_virt() || func.is_allocatable(it))
            {
                *hints.entry(hint).or_default() += weight;
            }
        }
        if !hints.is_empty() {
            self.set_hints(reg, hints.into_iter().collect());
            total *= 1.01;
        }
        let interval = &self.live[reg];
        self.live[reg].weight =
            if !is_spillable || (interval.is_zero_length() && self.live.masks_crossed(interval).is_empty()) {
                f32::INFINITY
            } else {
                let discount = if self.can_always_be_repeated(reg) { 0.5 } else { 1.0 };
                density(total * discount * self.hooks.spill_weight_factor(self.func.class(reg)), self.live[reg].size())
            };
    }

    /// The register that would make a copy to or from `reg` needless.
    fn copy_hint(&self, copy: Inst, reg: Reg) -> Option<Reg> {
        let (func, own) = (&*self.func, usize::from(self.func[copy].op(0).reg() != reg));
        let (sub, other, class) = (func[copy].op(own).sub(), func[copy].op(1 - own), func.class(reg));
        if other.reg().some()?.is_virt() {
            return (sub == other.sub()).then_some(other.reg());
        }
        let phys = func.phys_part(other.reg(), other.sub());
        if func.facts.class_contains(class, phys) {
            return Some(phys);
        }
        sub.is_some().then(|| func.facts.matching_super_reg(phys, sub, class)).flatten()
    }

    fn set_hints(&mut self, reg: Reg, mut hints: Vec<(Reg, f32)>) {
        let is_saved = |hint: Reg| hint.is_phys() && self.ledger.orders.is_wholly_saved(self.func, hint);
        hints.arrange_by(|a, b| {
            let by_weight = b.0.is_phys().cmp(&a.0.is_phys()).then(b.1.total_cmp(&a.1));
            by_weight.then_with(|| (is_saved(a.0), a.0).cmp(&(is_saved(b.0), b.0)))
        });
        let data = &mut self.func[reg];
        if data.simple_hint().is_some() {
            data.hints.clear();
        }
        let own = data.hints.first().copied().filter(|_| data.hint_kind != 0);
        data.hints.extend(hints.into_iter().map(|(hint, _)| hint).filter(|&hint| Some(hint) != own));
    }

    /// Whether each value could be computed again at each of its uses, looking through the copies that splitting made.
    fn can_always_be_repeated(&mut self, reg: Reg) -> bool {
        let (func, assignment) = (&*self.func, &self.ledger.assignment);
        // llc does not go back to `reg` for the next value.
        let (mut holder, mut sources) = (reg, FxHashMap::default());
        let inst_at = |def: Slot| def.inst().filter(|_| !def.is_base());
        for (value, mut def) in self.live[reg].values() {
            let Some(mut inst) = inst_at(def) else { return false };
            for _ in 0..func.inst_capacity() {
                if !self.is_full_copy(inst) {
                    break;
                }
                let (to, from) = (func[inst].op(0).reg(), func[inst].op(1).reg());
                if to != holder || !from.is_virt() || assignment.original(from) != assignment.original(reg) {
                    return false;
                }
                let earlier = self.live[from].query(def).value_in.and_then(|value| self.live[from].def(value));
                let Some(found) = earlier.and_then(|def| Some((def, inst_at(def)?))) else { return false };
                (holder, (def, inst)) = (from, found);
            }
            if !func.target.is_rematerializable(func, inst) {
                return false;
            }
            sources.insert(value, inst);
        }
        let reads: Vec<Slot> =
            func.mentions(reg).filter(|&at| func[at].reads()).map(|at| self.live.slot(func, at.inst)).collect();
        reads.into_iter().all(|slot| {
            let source = self.live[reg].value_at(slot).and_then(|value| sources.get(&value));
            source.is_some_and(|&source| self.live.inputs_available_at(self.func, source, slot))
        })
    }

    /// The instruction that first computed the value that `reg` has at `slot`, if it can be repeated there.
    pub(super) fn repeatable_def(
        &mut self,
        reg: Reg,
        slot: Slot,
        is_wanted: impl Fn(&Self, Inst) -> bool,
    ) -> Option<Inst> {
        let original = self.live.interval(self.func, self.ledger.assignment.original(reg));
        let inst = original.def(original.value_at(slot)?)?.inst()?;
        let can_repeat = is_wanted(self, inst) && self.func.target.is_rematerializable(self.func, inst);
        (can_repeat && self.live.inputs_available_at(self.func, inst, slot)).then_some(inst)
    }

    /// Repeats `origin` at `pos` to define `reg`. The new instruction has no slot yet.
    pub(super) fn repeat(&mut self, origin: Inst, pos: Pos, reg: Reg) -> Inst {
        let inst = self.func.target.rematerialize(self.func, pos, origin, reg.into());
        self.func.set_flag_where(inst, RegFlags::DEAD, false, |operand| operand.is_def() && operand.reg() == reg);
        self.func.did(&[inst], || "computed again here, which is cheaper than keeping the value".into());
        inst
    }
}
