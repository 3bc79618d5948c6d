//! Splitting a range that spans blocks: around the region in which one register is free, or around each block.

use mir::{Block, Probability, Reg};
use rustc_hash::FxHashSet;

use super::cut::{Cut, Gateway, REST, Rest};
use super::growth::{Region, Search};
use super::{Choices, Greedy, Stage, Uses};

/// A repeatable value with more segments than this is not worth the search.
const HUGE_RANGE: usize = 5_000;

impl Greedy<'_> {
    pub(super) fn split_into_regions(&mut self, uses: &Uses, choices: &Choices) -> bool {
        let is_repeatable = |inst| self.func.target.is_rematerializable(self.func, inst);
        if self.live[uses.reg].segments.len() > HUGE_RANGE
            && self.func.only_definer(uses.reg).is_some_and(is_repeatable)
        {
            return false;
        }
        self.compute_units(&choices.regs);
        let mut search = Search::new(self, uses);
        let compact = if uses.through.is_empty() { None } else { search.region(Reg::NONE, None) };
        let limit = if compact.is_some() { u64::MAX } else { self.spill_cost(uses) };
        let best = search.best(&choices.regs, limit);
        self.split_along(uses, best.into_iter().chain(compact).collect())
    }

    /// Splits `reg` if the copies cost less than saving one more callee-saved register.
    pub(super) fn split_to_avoid_save(&mut self, reg: Reg, choices: &Choices) -> bool {
        let uses = Uses::of(self, reg);
        let regs: Vec<Reg> = choices.regs.iter().copied().filter(|&phys| !self.needs_first_save(phys)).collect();
        let best = self.best_region(&uses, &regs, self.first_save_cost);
        self.split_along(&uses, best.into_iter().collect())
    }

    /// Splits `reg` if the new copies would run clearly less often than those that getting `hint` saves.
    pub(super) fn split_around_hint(&mut self, reg: Reg, hint: Reg) -> bool {
        let (func, interval) = (&*self.func, &self.live[reg]);
        if func.optimizes_for_size() || self.ledger.stage(reg) >= Stage::SplitAgain {
            return false;
        }
        let saved = func.mentions(reg).filter(|&at| func[at.inst].is_copy() && !func[at].is_implicit()).filter(|&at| {
            let (own, other) = (func[at], func[at.inst].op(usize::from(func[at].is_def())));
            let (slot, lanes) = (self.live.slot(func, at.inst).reg(), func.facts.lanes(own.sub()));
            let lives_on = if own.sub().is_some() {
                interval.subs_in(if own.is_def() { !lanes } else { lanes }).any(|sub| sub.is_live_at(slot))
            } else {
                interval.is_live_at(slot)
            };
            let other_phys =
                if other.is_virt() { self.ledger.assignment.phys(other.reg()) } else { other.reg().some() };
            other.reg() != reg
                && (own.sub().is_none() || other.sub().is_none() || own.sub() == other.sub())
                && !(own.reads() && lives_on)
                && other_phys == func.phys_part(hint, own.sub()).some()
        });
        let limit =
            Probability::new(75, 100).scale(saved.fold(0, |sum, at| sum.saturating_add(self.frequency_of(at.inst))));
        limit > 0 && {
            let uses = Uses::of(self, reg);
            let best = self.best_region(&uses, &[hint], limit);
            self.split_along(&uses, best.into_iter().collect())
        }
    }

    fn best_region(&mut self, uses: &Uses, regs: &[Reg], limit: u64) -> Option<Region> {
        self.compute_units(regs);
        Search::new(self, uses).best(regs, limit)
    }

    /// Makes sure that each unit of `regs` has its range.
    pub(super) fn compute_units(&mut self, regs: &[Reg]) {
        for &phys in regs {
            if !self.live.is_unnamed(self.func, phys) {
                self.func.facts.units(phys).for_each(|unit| _ = self.live.unit(self.func, unit));
            }
        }
    }

    /// Whether the range looks like the counter of a loop, and `blocks` are that loop's header and others of its own.
    pub(super) fn is_counter_of(&self, uses: &Uses, blocks: &[Block]) -> bool {
        let is_latch = |block| self.loops.of(block).is_some_and(|id| self.func.has_edge(block, self.loops[id].header));
        uses.blocks.len() == 2
            && uses
                .blocks
                .iter()
                .any(|used| used.is_live_in && used.is_live_out && used.has_def && is_latch(used.block))
            && blocks.len() >= 2
            && self
                .loops
                .headed_by(blocks[0])
                .is_some_and(|id| blocks.iter().all(|&block| self.loops.of(block) == Some(id)))
    }

    /// Gives each region a piece. Where two claim a border, the first has it.
    fn split_along(&mut self, uses: &Uses, mut regions: Vec<Region>) -> bool {
        if matches!(&regions[..], [first, second] if second.borders.is_subset(&first.borders)) {
            regions.pop();
        } else if regions.is_empty() {
            return false;
        }
        self.explain(uses.reg, || "split its range at the borders of the region where a register is free".into());
        let num_blocks = self.live_blocks(&self.live[uses.reg]).len();
        let gateway = |block, side: usize| {
            let border = self.borders.around(self.func, block)[side];
            let index = regions.iter().position(|region| region.borders.contains(border))?;
            let busy = self.busy_span(regions[index].phys, block).map(|(from, to)| [from, to][side]);
            Some(Gateway { piece: index + 1, busy })
        };
        let mut cut = Cut::new(uses.reg, Rest::ColdStores, regions.len());
        for used in &uses.blocks {
            let above = if used.is_live_in { gateway(used.block, 0) } else { None };
            let below = if used.is_live_out { gateway(used.block, 1) } else { None };
            cut.serve(self, used, [above, below]);
        }
        let mut seen = FxHashSet::default();
        for &block in regions.iter().flat_map(|region| &region.through).filter(|&&block| seen.insert(block)) {
            cut.pass_through(self, block, [gateway(block, 0), gateway(block, 1)]);
        }
        for (reg, piece) in self.carry_out(&cut) {
            let has_not_shrunk = || self.live_blocks(&self.live[reg]).len() >= num_blocks;
            let stage = match piece {
                REST => Stage::Spill,
                _ if piece <= regions.len() && has_not_shrunk() => Stage::SplitAgain,
                _ => Stage::New,
            };
            self.ledger.start_at(reg, stage);
        }
        true
    }

    /// Gives the uses in each block a piece of their own, and leaves the rest to be spilled.
    pub(super) fn split_around_blocks(&mut self, uses: &Uses) -> bool {
        if !uses.blocks.iter().any(|used| self.is_worth_isolating(uses.reg, used)) {
            return false;
        }
        self.explain(uses.reg, || "split its range around each block that uses it".into());
        let mut cut = Cut::new(uses.reg, Rest::ColdStores, 0);
        uses.blocks.iter().for_each(|used| cut.serve(self, used, [None, None]));
        for (reg, piece) in self.carry_out(&cut) {
            self.ledger.start_at(reg, if piece == REST { Stage::Spill } else { Stage::New });
        }
        true
    }
}
