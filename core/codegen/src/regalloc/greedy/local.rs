//! Splitting a range that lies within one block: around a run of uses, or around single instructions.

use mir::{Inst, LaneMask, Reg, RegClass};

use super::cut::{Cut, Rest};
use super::gaps::GapWeights;
use super::weights::density;
use super::{Choices, Greedy, Stage, Uses};
use crate::liveness::Slot;

/// A new candidate has to be a little better, so that rounding does not decide.
const HYSTERESIS: f32 = 2007.0 / 2048.0;

impl Greedy<'_> {
    /// Cuts out the run of uses that would be heavy enough to evict what is in its way, by the widest margin.
    pub(super) fn split_locally(&mut self, uses: &Uses, choices: &Choices) -> bool {
        let ([used], slots @ [_, _, _, ..]) = (&uses.blocks[..], &uses.slots[..]) else { return false };
        let (num_gaps, must_shrink) = (slots.len() - 1, self.ledger.stage(uses.reg) >= Stage::SplitAgain);
        let frequency = self.frequencies.of(used.block) as f32 * (1.0 / self.frequencies.of_entry() as f32);
        let copies = |first, last| {
            usize::from(first != 0 || used.is_live_in) + usize::from(last != num_gaps || used.is_live_out)
        };
        let (call_gaps, mut best, mut best_margin) = (self.gaps_with_calls(uses), None, 0.0);
        let (mut weights, mut gaps) = (GapWeights::new(self, uses), vec![0.0; num_gaps]);
        for &phys in &choices.regs {
            weights.fill(self, phys, &mut gaps);
            if self.ledger.matrix.masks_crossed(&self.live, uses.reg).iter().any(|mask| mask.clobbers(phys)) {
                call_gaps.iter().for_each(|&gap| gaps[gap] = f32::INFINITY);
            }
            // A window slides over the uses: it grows while it could win, and shrinks when it could not.
            let (mut first, mut last, mut obstacle) = (0, 1, gaps[0]);
            while copies(first, last) > 0 {
                let new_gaps = last - first + copies(first, last);
                let size = slots[first].distance_to(slots[last]) as u32 + copies(first, last) as u32 * Slot::SPACING;
                let weight = density(frequency * (new_gaps + 1) as f32, size);
                if (!must_shrink || new_gaps < num_gaps) && weight * HYSTERESIS >= obstacle {
                    if weight - obstacle > best_margin {
                        (best, best_margin) = (Some((first, last)), HYSTERESIS * (weight - obstacle));
                    }
                } else {
                    first += 1;
                    if gaps[first - 1] >= obstacle {
                        obstacle = gaps[first..last].iter().copied().fold(0.0, f32::max);
                    }
                    if first < last {
                        continue;
                    }
                }
                let Some(&next) = gaps.get(last) else { break };
                (obstacle, last) = (obstacle.max(next), last + 1);
            }
        }
        let Some((first, last)) = best else { return false };
        self.explain(uses.reg, || format!("split its range around {} uses that lie close together", last - first + 1));
        let mut cut = Cut::new(uses.reg, Rest::Assigned, 0);
        cut.isolate(slots[first], slots[last]);
        for (reg, piece) in self.carry_out(&cut) {
            if piece == 1 && last - first + copies(first, last) >= num_gaps {
                self.ledger.record(reg).stage = Stage::SplitAgain;
            }
        }
        true
    }

    /// The gaps between uses that hold a call. One that is itself a use counts on both sides.
    fn gaps_with_calls(&self, uses: &Uses) -> Vec<usize> {
        let (calls, num_gaps) = (self.live.call_masks(), uses.slots.len() - 1);
        let has_call = |&gap: &usize| {
            let (from, to) = (uses.slots[gap], uses.slots[gap + 1]);
            let next = calls.get(calls.partition_point(|call| call.0.precedes(from)));
            next.is_some_and(|call| call.0.precedes(to) || (call.0.same_inst(to) && gap + 1 < num_gaps))
        };
        (0..num_gaps).filter(has_call).collect()
    }

    /// Isolates the instructions that narrow the class or need other lanes, which is like spilling to a wider class.
    pub(super) fn split_around_insts(&mut self, uses: &Uses) -> bool {
        let (func, reg, orders) = (&*self.func, uses.reg, &self.ledger.orders);
        let is_narrow = orders.is_proper_sub_class(func, func.class(reg));
        if uses.slots.len() <= 1 || !(is_narrow || self.live[reg].has_subs()) {
            return false;
        }
        let widest = func.target.largest_legal_super_class(func, func.class(reg));
        let size = |class: Option<RegClass>| class.map_or(0, |class| orders.regs(func, class).len());
        let restricts = |inst, slot| match is_narrow {
            true => size(self.class_allowed_by(inst, reg, widest)) != size(Some(widest)),
            false => self.reads_other_lanes(inst, reg, slot),
        };
        let is_chosen =
            |&slot: &Slot| slot.inst().is_some_and(|inst| !self.is_full_copy(inst) && restricts(inst, slot));
        let chosen: Vec<Slot> = uses.slots.iter().copied().filter(is_chosen).collect();
        if chosen.is_empty() {
            return false;
        }
        self.explain(reg, || "split its range around the instructions that restrict it".into());
        let mut cut = Cut::new(reg, Rest::FewStores, 0);
        chosen.into_iter().for_each(|slot| cut.isolate(slot, slot));
        self.carry_out(&cut).into_iter().for_each(|(reg, _)| self.ledger.start_at(reg, Stage::Spill));
        true
    }

    /// What is left of `class` once the bundle of `inst` has had its say about `reg`.
    pub(super) fn class_allowed_by(&self, inst: Inst, reg: Reg, class: RegClass) -> Option<RegClass> {
        let mut operands = self.func.bundle_operands(inst).filter(|(_, operand)| operand.reg() == reg);
        operands.try_fold(class, |class, (at, _)| self.func.class_allowed_at(at, class))
    }

    /// Whether `inst` reads lanes that are not live after it.
    fn reads_other_lanes(&self, inst: Inst, reg: Reg, slot: Slot) -> bool {
        let func = &*self.func;
        if self.is_copy(inst) && !func[inst].is_bundled() && func[inst].op(0).sub() == func[inst].op(1).sub() {
            return false;
        }
        let mut read = LaneMask::NONE;
        for (_, operand) in func.bundle_operands(inst).filter(|(_, operand)| operand.reg() == reg) {
            let lanes = func.facts.lanes(operand.sub());
            match (operand.is_def(), operand.sub().is_some(), operand.is_undef()) {
                (false, false, false) => {
                    read = func.lanes_of(reg);
                    break;
                }
                (false, true, _) => read |= lanes,
                (true, _, false) => read |= !lanes,
                _ => {}
            }
        }
        !(self.live[reg].lanes_at(slot) & func.facts.covering_lanes()).covers(read)
    }
}
