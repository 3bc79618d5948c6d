//! Joining the intervals of two virtual registers. The verdicts on their values are read once, as a list of [`Edits`],
//! which then acts on the sub-ranges, on the main ranges and on the code.

mod edits;
mod lanes;

use mir::{Flag, Operand, Reg, RegFlags};

use self::edits::Edits;
use super::Coalescer;
use super::values::{self, Fate, GONE, KEPT, Ranges, Verdict};
use crate::liveness::{CopyPair, Interval, LiveRange, tracks_lanes_of_class};

/// An interval with this many values is large, and is tried only so often.
pub(super) const LARGE: Flag<u32> =
    Flag::count("large-interval-size-threshold", 100, "A live range with this many values counts as large.");
pub(super) const PATIENCE: Flag<u32> =
    Flag::count("large-interval-freq-threshold", 256, "How often a large live range is tried for joining.");

impl Coalescer<'_> {
    /// Leaves the joined interval with the kept register, and erases the copies between the two. With `false` nothing
    /// has changed.
    pub(super) fn join_virtual(&mut self, pair: &CopyPair) -> bool {
        let regs = [pair.kept.reg, pair.gone.reg];
        let Some(class) = pair.class else { return false };
        if !regs.into_iter().all(|reg| self.spend_attempt(reg)) {
            return false;
        }
        let (func, live, tracks_lanes) = (&*self.func, &*self.live, tracks_lanes_of_class(self.func, class));
        let sides = regs.map(|reg| &live[reg].main);
        let Some(mut plan) = values::plan(&Ranges { func, live, pair, sides, lanes: None, tracks_lanes }) else {
            return false;
        };
        let had_subs = regs.iter().any(|&reg| live[reg].has_subs());
        let has_subs = had_subs || (tracks_lanes && pair.kept.sub.is_none() && pair.gone.sub.is_some());
        if has_subs {
            self.join_lanes(pair, func.facts.class_lanes(class));
        }
        let [mut kept, mut gone] = regs.map(|reg| self.live.take(self.func, reg));
        if has_subs {
            self.is_main_stale |= lanes::cut_unbacked_values(&mut plan, &kept);
        }
        let edits = Edits::new(&mut plan, [&kept, &gone]);
        self.trim_lanes(edits.removals.iter().filter(|it| had_subs || it.side == KEPT), &mut kept.subs);
        let ends = edits.make_room(self.func, self.live, [&mut kept.main, &mut gone.main], &kept.subs);
        self.edit_code(&edits, regs);
        self.drop_changed_debug_values(&plan.verdicts[GONE], &gone, &kept);
        self.drop_changed_debug_values(&plan.verdicts[KEPT], &kept, &gone);
        plan.join(&mut kept, &gone);
        self.live.extend_to(self.func, &mut kept, &ends, &[]);
        self.live.put(kept);
        true
    }

    /// Returns whether `reg` had one left.
    fn spend_attempt(&mut self, reg: Reg) -> bool {
        if (self.live[reg].defs.len() as u32) < self.func.options.get(LARGE) {
            return true;
        }
        let attempts = self.attempts.entry(reg).or_default();
        *attempts += 1;
        *attempts <= self.func.options.get(PATIENCE)
    }

    /// Erases what has become needless, and takes back the flags that held only while the registers were two.
    fn edit_code(&mut self, edits: &Edits, regs: [Reg; 2]) {
        for takeover in &edits.takeovers {
            let Some(inst) = takeover.def.inst() else { continue };
            let is_result = |it: Operand| it.is_def() && it.reg() == regs[takeover.side];
            self.func.set_flag_where(inst, RegFlags::DEAD, false, is_result);
            if takeover.keeps_other_lanes {
                self.func.set_flag_where(inst, RegFlags::UNDEF, false, |it| is_result(it) && it.sub().is_some());
            }
        }
        let mut bystanders = Vec::new();
        for inst in edits.removals.iter().filter_map(|removal| removal.def.inst()) {
            let data = &self.func[inst];
            if data.is_copy() && data.op(1).is_virt() && !regs.contains(&data.op(1).reg()) {
                bystanders.push(data.op(1).reg());
            }
            let why = match data.is_implicit_def() {
                true => "the joined register has a value here",
                false => "its two sides became one register",
            };
            self.erase_copy(inst, why);
        }
        bystanders.into_iter().rev().for_each(|source| _ = self.shrink(source));
        regs.into_iter().for_each(|reg| self.func.clear_kills(reg));
    }

    /// A debug value of `own` is wrong where the joined register holds the value of `other`.
    fn drop_changed_debug_values(&mut self, verdicts: &[Verdict], own: &Interval, other: &LiveRange) {
        for &(slot, inst) in self.debug_values.get(&own.reg).into_iter().flatten().filter(|it| other.is_live_at(it.0)) {
            let verdict = own.segments.get(own.find(slot)).and_then(|segment| verdicts.get(segment.value.index()));
            let survives = verdict.is_some_and(|it| matches!(it.fate, Fate::Stays | Fate::Erased));
            if !survives && self.func[inst].describes_reg(own.reg) {
                self.func.undefine_debug_value(inst);
            }
        }
    }
}
