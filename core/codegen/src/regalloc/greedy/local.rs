//! Splitting a range that lies within one block: around a run of uses, or around single instructions.

use mir::{Inst, LaneMask, Reg, RegClass, RegUnit};

use super::cut::{Cut, Rest};
use super::gaps::{GapWeights, heavier};
use super::weights::density;
use super::{Choices, Greedy, Stage, Uses};
use crate::liveness::Slot;

/// A new candidate has to be a little better, so that rounding does not decide.
const HYSTERESIS: f32 = 2007.0 / 2048.0;

/// The uses from `first` to `last`, which as a range of their own would outweigh all in their way by `margin`.
struct Run {
    first: usize,
    last: usize,
    margin: f32,
}

/// What the range for a run of uses would be like.
enum Piece {
    /// It is the old range again.
    Whole,
    /// It has no fewer gaps than the old one, which has been split before.
    TooLong,
    Weighs(f32),
}

/// A window slides over the uses: it grows while it could win, and shrinks when it could not.
fn find_winning_runs(gaps: &[f32], piece: impl Fn(usize, usize) -> Piece, runs: &mut Vec<Run>) {
    runs.clear();
    let (mut first, mut last, mut obstacle) = (0, 1, gaps[0]);
    loop {
        match piece(first, last) {
            Piece::Whole => return,
            Piece::Weighs(weight) if weight * HYSTERESIS >= obstacle => {
                runs.push(Run { first, last, margin: weight - obstacle });
            }
            _ => {
                first += 1;
                if gaps[first - 1] >= obstacle {
                    obstacle = gaps[first..last].iter().copied().fold(0.0, heavier);
                }
                if first < last {
                    continue;
                }
            }
        }
        let Some(&next) = gaps.get(last) else { return };
        obstacle = heavier(obstacle, next);
        last += 1;
    }
}

/// For each gap, the most that a piece over it can weigh. With many gaps that is not worth finding out.
fn heaviest_over(num_gaps: usize, piece: impl Fn(usize, usize) -> Piece) -> Option<Vec<f32>> {
    const MOST_GAPS: usize = 100;
    if num_gaps > MOST_GAPS {
        return None;
    }
    let mut ceilings = vec![0.0; num_gaps];
    for first in 0..num_gaps {
        let mut most = 0.0;
        for gap in (first..num_gaps).rev() {
            if let Piece::Weighs(weight) = piece(first, gap + 1) {
                most = heavier(most, weight);
            }
            ceilings[gap] = heavier(ceilings[gap], most);
        }
    }
    Some(ceilings)
}

impl Greedy<'_> {
    /// Cuts out the run of uses that would be heavy enough to evict what is in its way, by the widest margin.
    pub(super) fn split_locally(&mut self, uses: &Uses, choices: &Choices) -> bool {
        let ([used], slots @ [_, _, _, ..]) = (&uses.blocks[..], &uses.slots[..]) else { return false };
        let (num_gaps, must_shrink) = (slots.len() - 1, self.ledger.stage(uses.reg) >= Stage::SplitAgain);
        let frequency = self.frequencies.of(used.block) as f32 * (1.0 / self.frequencies.of_entry() as f32);
        let copies = |first, last| {
            usize::from(first != 0 || used.is_live_in) + usize::from(last != num_gaps || used.is_live_out)
        };
        let numbers: Vec<u32> = slots.iter().map(|slot| slot.number()).collect();
        let piece = |first: usize, last: usize| {
            let new_gaps = last - first + copies(first, last);
            let size = numbers[last] - numbers[first] + copies(first, last) as u32 * Slot::SPACING;
            match copies(first, last) {
                0 => Piece::Whole,
                _ if must_shrink && new_gaps >= num_gaps => Piece::TooLong,
                _ => Piece::Weighs(density(frequency * (new_gaps + 1) as f32, size)),
            }
        };
        let (mut weights, mut runs) = (GapWeights::new(self, uses), Vec::new());
        let (mut best, mut best_margin) = (None, 0.0);
        let ceilings = heaviest_over(num_gaps, piece);
        self.compute_units(&choices.regs);
        // A unit that leaves no better margin by itself rules out the next few tuples too.
        let mut blocker: Option<(usize, f32)> = None;
        for &phys in &choices.regs {
            let units = self.ledger.matrix.unit_numbers(self.func, phys);
            if let (Some(ceilings), Some(last)) = (&ceilings, units.clone().last()) {
                if !blocker.is_some_and(|(unit, most)| units.contains(&unit) && most <= best_margin) {
                    blocker = Some((last, weights.widest_margin(self, RegUnit(last as u16), ceilings)));
                }
                if blocker.is_some_and(|(_, most)| most <= best_margin) {
                    continue;
                }
            }
            if let Some(gaps) = weights.if_new(self, phys) {
                find_winning_runs(gaps, piece, &mut runs);
            }
            for run in &runs {
                if run.margin > best_margin {
                    best = Some((run.first, run.last));
                    best_margin = HYSTERESIS * run.margin;
                }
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
