//! Taking a physical register away from ranges that need it less.

use fixedbitset::FixedBitSet;
use mir::Reg;
use smallvec::SmallVec;

use super::{Choices, Greedy, Stage};

/// With this many ranges on one unit, one is surely heavier.
const MAX_VICTIMS: usize = 10;

/// Compared in this order.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
struct Cost {
    broken_hints: u32,
    max_weight: f32,
}

impl Greedy<'_> {
    fn copy_cost(&self, reg: Reg) -> u32 {
        self.func.facts.copy_cost(self.func.class(reg)).unwrap_or(u8::MAX).into()
    }

    fn no_units(&self) -> FixedBitSet {
        FixedBitSet::with_capacity(self.func.facts.num_units())
    }

    pub(super) fn can_clear_hint(&mut self, reg: Reg, hint: Reg) -> bool {
        let limit = Cost { broken_hints: self.copy_cost(reg), max_weight: 0.0 };
        self.eviction_cost(reg, hint, true, Some(limit), &mut self.no_units()).is_some()
    }

    /// Clears the register that is cheapest to clear. With a `use_cost_limit`, only one that costs less to use will do.
    pub(super) fn evict_cheapest(&mut self, reg: Reg, choices: &Choices, use_cost_limit: Option<u8>) -> Option<Reg> {
        let mut limit = use_cost_limit.map(|_| Cost { broken_hints: 0, max_weight: self.live[reg].weight });
        let (mut best, mut hopeless) = (None, self.no_units());
        for (position, &phys) in choices.regs.iter().enumerate() {
            let is_too_costly = use_cost_limit.is_some_and(|most| {
                self.func.facts.cost_per_use(phys) >= most || (most == 1 && self.needs_first_save(phys))
            });
            if !is_too_costly && let Some(cost) = self.eviction_cost(reg, phys, false, limit, &mut hopeless) {
                (best, limit) = (Some(phys), Some(cost));
                if position < choices.num_hints {
                    break;
                }
            }
        }
        best.inspect(|&phys| self.evict(reg, phys))
    }

    /// What it would cost to clear `phys` for `reg`, if that is allowed and below `limit`. Tuples overlap, so the units
    /// that rule out any register that holds them are gathered in `hopeless`, for a search whose limit only falls.
    fn eviction_cost(
        &mut self,
        reg: Reg,
        phys: Reg,
        is_hint: bool,
        limit: Option<Cost>,
        hopeless: &mut FixedBitSet,
    ) -> Option<Cost> {
        if self.ledger.matrix.obstacle(self.func, &mut self.live, reg, phys).is_some()
            || self.func.facts.units(phys).any(|unit| hopeless.contains(unit.index()))
        {
            return None;
        }
        let (ledger, own, mut cost) = (&self.ledger, &self.live[reg], Cost::default());
        let is_local = own.is_empty() || own.only_block().is_some();
        let generation = Some(ledger.generation(reg)).filter(|&it| it != 0).unwrap_or(ledger.next_generation);
        let mut local_victims = Vec::new();
        // From the last unit, since the next registers to be tried hold that too.
        let units: SmallVec<[_; 32]> = self.func.facts.units(phys).collect();
        for unit in units.into_iter().rev() {
            let victims = ledger.matrix.interferers(own, unit, MAX_VICTIMS);
            if victims.len() >= MAX_VICTIMS {
                hopeless.insert(unit.index());
                return None;
            }
            for &victim in victims.iter().rev() {
                let other = &self.live[victim];
                let is_urgent =
                    !own.is_spillable() && (other.is_spillable() || self.num_choices(reg) < self.num_choices(victim));
                let is_senior = ledger.generation(victim) > generation;
                let breaks_hint = ledger.assignment.has_got_hint(self.func, victim);
                let gives_way =
                    (is_hint && !breaks_hint && ledger.stage(victim) < Stage::Spill) || own.weight > other.weight;
                let alone = Cost {
                    broken_hints: (10 * u32::from(is_senior) + u32::from(breaks_hint)) * self.copy_cost(victim),
                    max_weight: other.weight,
                };
                if self.pinned.contains(&victim)
                    || ledger.stage(victim) == Stage::Done
                    || ledger.generation(victim) == generation
                    || (!is_urgent && (is_senior || !gives_way))
                    || limit.is_some_and(|limit| alone >= limit)
                {
                    hopeless.insert(unit.index());
                    return None;
                }
                cost.broken_hints += alone.broken_hints;
                cost.max_weight = cost.max_weight.max(alone.max_weight);
                if limit.is_some_and(|limit| cost >= limit) {
                    return None;
                }
                if !is_urgent
                    && limit.is_some()
                    && is_local
                    && other.only_block().is_some()
                    && !local_victims.contains(&victim)
                {
                    local_victims.push(victim);
                }
            }
        }
        // Where there is an alternative, one local range displaces another only if that has somewhere to go.
        local_victims.into_iter().all(|victim| self.fits_elsewhere(victim, phys)).then_some(cost)
    }

    fn fits_elsewhere(&self, reg: Reg, taken: Reg) -> bool {
        let is_free = |unit| !self.ledger.matrix.has_conflict(&self.live[reg], unit);
        self.choices(reg).regs.iter().any(|&phys| phys != taken && self.func.facts.units(phys).all(is_free))
    }

    pub(super) fn evict(&mut self, reg: Reg, phys: Reg) {
        if self.ledger.generation(reg) == 0 {
            self.ledger.record(reg).generation = self.ledger.next_generation;
            self.ledger.next_generation += 1;
        }
        for unit in self.func.facts.units(phys) {
            for victim in self.ledger.matrix.interferers(&self.live[reg], unit, usize::MAX) {
                self.unassign(victim);
                self.ledger.record(victim).generation = self.ledger.generation(reg);
                self.waiting.push(victim);
            }
        }
    }
}
