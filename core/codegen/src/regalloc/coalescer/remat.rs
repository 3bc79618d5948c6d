//! Replacing a copy with a repeat of the cheap instruction that made its source.

use mir::{Flag, Inst, LaneMask, Operand, Reg, RegClass, RegFlags, RegPart, SubReg};

use super::{Coalescer, Outcome};
use crate::liveness::{CopyPair, LiveRange, tracks_lanes};

/// A source with this many copies left is shrunk once, at the end.
pub(super) const MANY_COPIES: Flag<u32> = Flag::count(
    "late-remat-update-threshold",
    100,
    "From this many copies of a value on, its live range is shrunk once, at the end.",
);

impl Coalescer<'_> {
    pub(super) fn rematerialize(&mut self, pair: &CopyPair, copy: Inst) -> Outcome {
        let (source, slot) = (&self.live[pair.source().reg], self.live.slot(self.func, copy));
        let def = source.query(slot).value_in.and_then(|value| source.def(value)).filter(|def| !def.is_base());
        match def.and_then(|def| def.inst()) {
            Some(origin) if self.func[origin].is_copy_like() => Outcome::Retry,
            Some(origin) if self.can_repeat(pair, origin, copy) => {
                self.repeat(pair, origin, copy);
                Outcome::Removed
            }
            _ => Outcome::Settled,
        }
    }

    fn can_repeat(&mut self, pair: &CopyPair, origin: Inst, copy: Inst) -> bool {
        let (facts, func) = (self.func.facts, &mut *self.func);
        let (from, to, written, slot) =
            (pair.source(), pair.destination(), func[copy].op(0), self.live.slot(func, copy));
        let starts_value = |def: Operand| def.sub().is_none() || def.is_undef();
        let is_suitable = func[origin].is_cheap_as_move()
            && func.target.is_rematerializable(func, origin)
            && func[origin].defs().any(|def| def.reg() == from.reg && starts_value(def))
            && func.is_safe_to_move(origin, &mut false)
            && func[origin].desc().num_defs() == 1
            && (from.sub.is_none() || to.sub.is_none())
            && starts_value(written);
        if !is_suitable {
            return false;
        }
        if to.reg.is_phys() {
            // The repeat of a partly copied value writes more than the copy did.
            let mut extra = facts
                .units(to.reg)
                .filter(|&unit| pair.is_partial && facts.units(written.reg()).all(|own| own != unit));
            let result = func.phys_part(to.reg, func[origin].op(0).sub());
            if extra.any(|unit| self.live.unit(func, unit).is_live_at(slot))
                || func.required_class(origin.op(0)).is_some_and(|class| !facts.class_contains(class, result))
            {
                return false;
            }
        }
        self.live.inputs_available_at(func, origin, slot)
    }

    fn repeat(&mut self, pair: &CopyPair, origin: Inst, copy: Inst) {
        let (func, from, to) = (&mut *self.func, pair.source(), pair.destination());
        let new = func.target.rematerialize(func, func.after(copy), origin, to.reg.part(from.sub));
        func.set_flag_where(new, RegFlags::DEAD, false, |operand| operand.is_def() && operand.reg() == to.reg);
        func[new].loc = func[copy].loc;
        func[new].origins.push(copy);
        func.did(&[new, copy], || {
            "repeats the cheap instruction that made the copied value, in place of the copy".into()
        });
        self.live.slots.replace(copy, new);
        func.erase(copy);
        let own_defs = func[new].implicit().iter().filter(|it| it.is_def() && it.is_phys());
        let mut phys_defs: Vec<Reg> = own_defs.map(|it| it.reg()).collect();
        let (result, written) = (func[new].op(0).reg(), func[copy].op(0).reg());
        if let Some(class) = pair.class {
            self.fit_virtual(new, to, class);
        } else if result != written {
            func.set_dead(new.op(0), true);
            if to.reg != written {
                func.set_flag_where(new, RegFlags::DEAD, true, |it| {
                    it.is_def() && it.is_implicit() && it.reg() == to.reg
                });
            }
            if to.reg != written || !phys_defs.contains(&written) {
                func.add_implicit_def(new, written);
            }
            phys_defs.push(result);
        }
        let func = &mut *self.func;
        func.set_flag_where(new, RegFlags::UNDEF, true, |it| it.is_def() && it.reg() == result && it.sub().is_some());
        for operand in func[copy].implicit().to_vec().into_iter().filter(|operand| operand.is_reg()) {
            func.add_operand(new, operand);
        }
        phys_defs.into_iter().for_each(|reg| self.live.add_phys_def(func, reg, self.live.slot(func, new).reg()));
        self.release_source(from.reg, to.reg, new);
    }

    /// Gives the copy's destination the class and the sub-ranges that its new definition implies.
    fn fit_virtual(&mut self, new: Inst, RegPart { reg, mut sub }: RegPart, mut class: RegClass) {
        let (facts, func) = (self.func.facts, &mut *self.func);
        let required = func.required_class(new.op(0));
        // If just the copied part is computed, the destination need not grow to the source's size.
        if sub.is_some()
            && func[new].op(0).sub() == sub
            && let Some(common) = required.and_then(|required| facts.common_sub_class(required, func.class(reg)))
        {
            while let Some(index) = func[new].find(|operand| operand.part() == reg.part(sub)) {
                func.set_sub(new.op(index), SubReg::NONE);
            }
            (class, sub) = (common, SubReg::NONE);
        }
        let written = func[new].op(0).sub();
        let narrowed = required.and_then(|required| match written {
            SubReg::NONE => facts.common_sub_class(class, required),
            _ => facts.matching_super_class(class, required, written),
        });
        self.live[reg].subs.iter_mut().for_each(|range| range.lanes = facts.compose_lanes(sub, range.lanes));
        func.set_class(reg, narrowed.unwrap_or(class));
        self.rename(reg, reg.part(sub));

        let func = &mut *self.func;
        func.set_sub(new.op(0), written);
        func.set_undef(new.op(0), written.is_some());
        let def = self.live.slot(func, new).def(func[new].op(0).is_early_clobber());
        let (interval, all) = (&mut self.live[reg], func.lanes_of(reg));
        let lanes = if written.is_some() { facts.lanes(written) } else { all };
        if written.is_some() && !interval.has_subs() && tracks_lanes(func, reg) {
            interval.add_sub_from_main(lanes);
            interval.add_sub_from_main(all & !lanes);
        }
        let define = |range: &mut LiveRange| _ = (!range.is_live_at(def)).then(|| range.add_dead_def(def));
        if written.is_none() && interval.has_subs() {
            let missing = all & !interval.subs.iter().fold(LaneMask::NONE, |all, range| all | range.lanes);
            missing.any().then(|| interval.add_sub(missing, LiveRange::default()));
            interval.subs.iter_mut().for_each(|range| define(range));
        } else if interval.has_subs() {
            interval.refine(func, lanes, SubReg::NONE, |range| define(range));
            for range in interval.subs.iter_mut().filter(|range| !range.lanes.overlaps(lanes)) {
                range.value_at(def.reg()).into_iter().for_each(|value| range.remove_value(value));
            }
            interval.remove_empty_subs();
        }
    }

    /// The source has one use less. If it was the last, its debug values move to the new definition.
    fn release_source(&mut self, source: Reg, heir: Reg, new: Inst) {
        let func = &mut *self.func;
        if !func.has_uses(source) {
            for at in func.all_uses(source).collect::<Vec<_>>() {
                func.substitute(at, heir);
                func.move_to(func.after(new), at.inst);
            }
        }
        let limit = func.options.get(MANY_COPIES);
        if self.to_shrink_later.contains(&source)
            || func.uses(source).filter(|at| func[at.inst].is_copy_like()).count() as u32 >= limit
        {
            self.to_shrink_later.insert(source);
        } else {
            self.shrink_and_sweep(source);
        }
    }
}
