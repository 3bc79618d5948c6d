//! The ways of getting rid of one copy, in the order in which they are tried, and rewriting the operands after a join.

use mir::{Inst, LaneMask, OpRef, Reg, RegFlags, RegPart, SubReg, op};
use rustc_hash::FxHashSet;

use super::{Coalescer, Outcome};
use crate::liveness::{CopyPair, Interval, LiveRange, Slot, copied_parts, tracks_lanes};

impl Coalescer<'_> {
    pub(super) fn try_copy(&mut self, copy: Inst) -> Outcome {
        let has_room = |pair: &CopyPair| pair.class.is_none_or(|class| !self.orders.regs(self.func, class).is_empty());
        let Some(mut pair) = CopyPair::of_copy(self.func, copy).filter(has_room) else {
            if copied_parts(self.func, copy).is_some_and(|(to, from)| to.reg.is_virt() && from.reg.is_virt()) {
                self.func.declined(&[copy], || "kept: no register class suits both sides".into());
            }
            return Outcome::Settled;
        };
        self.live.interval(self.func, pair.gone.reg);
        if pair.kept.reg.is_phys() {
            if !self.func.is_reserved(pair.kept.reg) || self.live[pair.gone.reg].defs.len() != 1 {
                return self.rematerialize(&pair, copy);
            }
        } else if let Some(outcome) = self.try_trivial(&pair, copy) {
            return outcome;
        } else if !pair.is_partial && self.live[pair.gone.reg].segments.len() > self.live[pair.kept.reg].segments.len()
        {
            pair = pair.flipped();
        }
        (self.stale_lanes, self.is_main_stale) = (LaneMask::NONE, false);
        if if pair.kept.reg.is_phys() { self.join_reserved(&pair) } else { self.join_virtual(&pair) } {
            self.finish_join(&pair);
            return Outcome::Removed;
        }
        let is_whole = !pair.is_partial && pair.kept.reg.is_virt();
        let is_gone = self.rematerialize(&pair, copy) == Outcome::Removed || (is_whole && self.reshape(&pair, copy));
        if is_gone { Outcome::Removed } else { Outcome::Retry }
    }

    /// Deals with a copy between virtual registers that is unread, reads nothing, or copies a register to itself.
    fn try_trivial(&mut self, pair: &CopyPair, copy: Inst) -> Option<Outcome> {
        self.live.interval(self.func, pair.kept.reg);
        let ((to, from), slot) = (copied_parts(self.func, copy)?, self.live.slot(self.func, copy));
        if self.func[copy].all_defs_dead() {
            self.live.erase_dead_defs(self.func, vec![copy], &mut ());
            Some(Outcome::Removed)
        } else if !self.is_live(&self.live[from.reg], from.sub, slot) {
            self.drop_undefined_copy(copy, to, slot);
            Some(Outcome::Settled)
        } else {
            (to.reg == from.reg).then(|| {
                self.drop_identity_copy(copy, to.reg, slot);
                Outcome::Removed
            })
        }
    }

    fn is_live(&self, interval: &Interval, sub: SubReg, slot: Slot) -> bool {
        if sub.is_some() {
            interval.lanes_at(slot).overlaps(self.func.facts.lanes(sub))
        } else {
            interval.is_live_at(slot)
        }
    }

    fn drop_undefined_copy(&mut self, copy: Inst, to: RegPart, slot: Slot) {
        let (func, interval) = (&mut *self.func, &mut self.live[to.reg]);
        let (before, after) = (interval.value_at(slot), interval.value_at(slot.reg()));
        let follower = interval.segment_at(slot.reg()).and_then(|segment| interval.value_at(segment.end));
        // A value that flows into a merge, or that is the register's first, still needs a definition.
        if follower.map_or(before.is_none(), |value| interval.is_phi(value)) {
            while let Some(index) = func[copy].find(|operand| !operand.is_def()) {
                func.remove_operand(copy.op(index));
            }
            func.set_opcode(copy, op::IMPLICIT_DEF);
            return func.did(&[copy], || "it copied an undefined value".into());
        }
        if let Some((after, before)) = after.zip(before) {
            interval.merge_values(after, before);
            for sub in interval.subs.iter_mut().filter(|sub| sub.lanes.overlaps(func.facts.lanes(to.sub))) {
                sub.value_at(slot.reg()).into_iter().for_each(|value| sub.remove_value(value));
            }
            interval.remove_empty_subs();
        } else {
            interval.remove_def_at(slot.reg());
        }
        for at in self.func.uses(to.reg).collect::<Vec<_>>() {
            if !self.is_live(&self.live[to.reg], self.func[at].sub(), self.live.slot(self.func, at.inst)) {
                self.func.set_undef(at, true);
            }
        }
        self.func.set_flag_where(copy, RegFlags::UNDEF, true, |operand| operand.is_def() && operand.reg() == to.reg);
        self.live.shrink(self.func, to.reg);
        self.erase_copy(copy, "it copied an undefined value");
    }

    fn drop_identity_copy(&mut self, copy: Inst, reg: Reg, slot: Slot) {
        let (mut interval, mut lost) = (self.live.take(self.func, reg), LaneMask::NONE);
        let query = interval.query(slot);
        if let Some((defined, read)) = query.value_defined().zip(query.value_in) {
            for sub in &mut interval.subs {
                let query = sub.query(slot);
                let Some(defined) = query.value_defined() else { continue };
                let merged = query.value_in.map_or(defined, |read| sub.merge_values(defined, read));
                let mut arriving = self.func[slot.block()]
                    .preds()
                    .iter()
                    .filter_map(|&pred| sub.value_before(self.live.slots.end(pred)));
                if arriving.all(|value| value == defined) {
                    lost |= sub.lanes;
                    sub.remove_value(merged);
                }
            }
            interval.merge_values(defined, read);
        }
        if lost.any() {
            for at in self.func.uses(reg).collect::<Vec<_>>() {
                let (sub, slot) = (self.func[at].sub(), self.live.slot(self.func, at.inst));
                if sub.is_some()
                    && self.func.facts.lanes(sub).overlaps(lost)
                    && !interval.subs.iter().all(|it| it.is_live_at(slot))
                {
                    self.func.set_undef(at, true);
                }
            }
            interval.remove_empty_subs();
        }
        self.live.put(interval);
        if lost.any() {
            self.live.shrink(self.func, reg);
        }
        self.erase_copy(copy, "its two sides are one register by now");
    }

    /// Lets a virtual register with one value be the reserved register that it is copied from or to.
    fn join_reserved(&mut self, pair: &CopyPair) -> bool {
        let (facts, func, live) = (self.func.facts, &mut *self.func, &mut *self.live);
        let (reg, phys) = (pair.gone.reg, pair.kept.reg);
        let (interval, is_constant) = (live[reg].main.clone(), func.is_constant_phys(phys));
        let is_clear = |unit| {
            facts.unit_roots(unit).all(|root| func.is_reserved(root)) && !interval.overlaps(live.unit(func, unit))
        };
        if !is_constant
            && (!facts.units(phys).all(is_clear)
                || live.masks_crossed(&interval).iter().any(|mask| mask.clobbers(phys)))
        {
            return false;
        }
        let Some(def) = func.def_of(reg) else { return false };
        let mut copy = def;
        if !pair.is_flipped {
            // The physical register will be written earlier, at `def`.
            let Some(only) = func.only_use(reg).filter(|_| live[reg].only_block().is_some()) else { return false };
            copy = only.inst;
            if !is_constant
                && func.insts_between(func.after(def), copy).without_debug().any(|inst| func[inst].reads_reg(phys))
            {
                return false;
            }
            let slot = live.slot(func, def).reg();
            live.remove_phys_def(func, phys, live.slot(func, copy).reg());
            live.erase(func, copy);
            facts.units(phys).for_each(|unit| _ = live.unit(func, unit));
            live.add_phys_def(func, phys, slot);
        }
        func.clear_kills(reg);
        self.erase_copy(copy, "the reserved register is used directly");
        true
    }

    fn finish_join(&mut self, pair: &CopyPair) {
        let (kept, gone) = (pair.kept.reg, pair.gone.reg);
        if let Some(class) = pair.class {
            self.func.set_class(kept, class);
            self.narrowed.extend(self.orders.is_proper_sub_class(self.func, class).then_some(kept));
        }
        if pair.kept.sub.is_some() {
            self.rename(kept, pair.kept);
        }
        self.rename(gone, kept.part(pair.gone.sub));
        if self.stale_lanes.any() {
            let mut interval = self.live.take(self.func, kept);
            for sub in interval.subs.iter_mut().filter(|sub| sub.lanes.overlaps(self.stale_lanes)) {
                self.live.shrink_sub(self.func, kept, sub);
                self.is_main_stale = true;
            }
            interval.remove_empty_subs();
            self.live.put(interval);
        }
        if kept.is_virt() && (self.is_main_stale || self.to_shrink_later.contains(&gone)) {
            self.shrink(kept);
        }
        self.live.remove(gone);
    }

    /// Makes each operand of `old` name the same lanes of `new`, with `undef` where those have no value.
    pub(super) fn rename(&mut self, old: Reg, new: RegPart) {
        if old != new.reg && self.live[new.reg].has_subs() {
            for at in self.func.mentions(new.reg).collect::<Vec<_>>() {
                let operand = self.func[at];
                if !operand.is_undef() && (operand.is_use() || operand.sub().is_some()) {
                    self.flag_if_undefined(at, new.reg.part(operand.sub()));
                }
            }
        }
        let (mut seen, tracks_lanes) = (FxHashSet::default(), tracks_lanes(self.func, new.reg));
        for inst in self.func.all_mentions(old).map(|at| at.inst).filter(|&inst| seen.insert(inst)).collect::<Vec<_>>()
        {
            let keeps_rest = new.sub.is_some()
                && (self.func[inst].reads_virt(old) || self.live[new.reg].is_live_at(self.live.slot(self.func, inst)));
            for at in (0..self.func[inst].num_operands()).map(|index| inst.op(index)) {
                let operand = self.func[at];
                if operand.as_reg() != Some(old) {
                    continue;
                }
                let sub = self.func.facts.compose(new.sub, operand.sub());
                if operand.is_def() && new.sub.is_some() {
                    self.func.set_undef(at, !keeps_rest);
                } else if operand.is_use() && !operand.is_undef() && sub.is_some() && tracks_lanes {
                    let (interval, lanes) = (&mut self.live[new.reg], self.func.facts.lanes(new.sub));
                    if !interval.has_subs() {
                        interval.add_sub_from_main(lanes);
                        interval.add_sub(self.func.lanes_of(new.reg) & !lanes, LiveRange::default());
                    }
                    self.flag_if_undefined(at, new.reg.part(sub));
                }
                self.func.substitute(at, new);
            }
        }
    }

    /// For a definition, the lanes that count are those that it keeps.
    fn flag_if_undefined(&mut self, at: OpRef, part: RegPart) {
        let (interval, slot) = (&self.live[part.reg], self.live.slot(self.func, at.inst).early());
        let lanes = self.func.facts.lanes(part.sub);
        if !interval.subs_in(if self.func[at].is_def() { !lanes } else { lanes }).any(|sub| sub.is_live_at(slot)) {
            self.func.set_undef(at, true);
            self.is_main_stale |= interval.query(slot).value_out().is_none();
        }
    }
}
