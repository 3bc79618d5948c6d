//! Taking a physical register away from ranges that need it less.

use mir::{Reg, RegUnit};
use rustc_hash::FxHashMap;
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

impl Cost {
    fn add(&mut self, other: Cost) {
        self.broken_hints += other.broken_hints;
        self.max_weight = self.max_weight.max(other.max_weight);
    }
}

/// One search for a register to clear. Tuples overlap, so it meets the same units and victims again and again.
struct Contest {
    reg: Reg,
    is_hint: bool,
    is_local: bool,
    /// The one that the victims would get.
    generation: u32,
    /// What a register must cost less than. It only falls.
    limit: Option<Cost>,
    /// The last unit that was found to rule out every register that holds it.
    hopeless: Option<RegUnit>,
    /// Those of the register at hand.
    units: Vec<RegUnit>,
    /// The first two free registers for each victim.
    refuges: FxHashMap<Reg, SmallVec<[Reg; 2]>>,
}

impl Greedy<'_> {
    fn copy_cost(&self, reg: Reg) -> u32 {
        self.func.facts.copy_cost(self.func.class(reg)).unwrap_or(u8::MAX).into()
    }

    fn contest(&self, reg: Reg, is_hint: bool, limit: Option<Cost>) -> Contest {
        let is_local = self.live[reg].is_empty() || self.live[reg].only_block().is_some();
        let generation = Some(self.ledger.generation(reg)).filter(|&it| it != 0).unwrap_or(self.ledger.next_generation);
        Contest {
            reg,
            is_hint,
            is_local,
            generation,
            limit,
            hopeless: None,
            units: Vec::new(),
            refuges: FxHashMap::default(),
        }
    }

    pub(super) fn can_clear_hint(&mut self, reg: Reg, hint: Reg) -> bool {
        let limit = Cost { broken_hints: self.copy_cost(reg), max_weight: 0.0 };
        self.eviction_cost(&mut self.contest(reg, true, Some(limit)), hint).is_some()
    }

    /// Clears the register that is cheapest to clear. With a `use_cost_limit`, only one that costs less to use will do.
    pub(super) fn evict_cheapest(&mut self, reg: Reg, choices: &Choices, use_cost_limit: Option<u8>) -> Option<Reg> {
        let limit = use_cost_limit.map(|_| Cost { broken_hints: 0, max_weight: self.live[reg].weight });
        let (mut best, mut contest) = (None, self.contest(reg, false, limit));
        for (position, &phys) in choices.regs.iter().enumerate() {
            let is_too_costly = use_cost_limit.is_some_and(|most| {
                self.func.facts.cost_per_use(phys) >= most || (most == 1 && self.needs_first_save(phys))
            });
            if !is_too_costly && let Some(cost) = self.eviction_cost(&mut contest, phys) {
                best = Some(phys);
                contest.limit = Some(cost);
                if position < choices.num_hints {
                    break;
                }
            }
        }
        best.inspect(|&phys| self.evict(reg, phys))
    }

    /// What it would cost to clear `phys`, if that is allowed and below the limit.
    fn eviction_cost(&mut self, contest: &mut Contest, phys: Reg) -> Option<Cost> {
        if self.ledger.matrix.obstacle(self.func, &mut self.live, contest.reg, phys).is_some()
            || contest
                .hopeless
                .is_some_and(|unit| self.ledger.matrix.unit_numbers(self.func, phys).contains(&unit.index()))
        {
            return None;
        }
        let (mut cost, mut of_unit, mut local_victims) = (Cost::default(), None, Vec::new());
        let mut repeated = None;
        // From the last unit, since the next registers to be tried hold that too.
        contest.units.clear();
        contest.units.extend(self.func.facts.units(phys));
        for place in (0..contest.units.len()).rev() {
            let unit = contest.units[place];
            if repeated != Some(unit.index() + 1) {
                of_unit = self.unit_cost(contest, unit, &mut local_victims);
            }
            repeated = self.ledger.matrix.repeats_previous(unit).then_some(unit.index());
            let Some(of_unit) = of_unit else {
                contest.hopeless = Some(unit);
                return None;
            };
            cost.add(of_unit);
            if of_unit != Cost::default() && contest.limit.is_some_and(|limit| cost >= limit) {
                return None;
            }
        }
        // Where there is an alternative, one local range displaces another only if that has somewhere to go.
        let fits_elsewhere = |victim| {
            contest.refuges.entry(victim).or_insert_with(|| self.refuges(victim)).iter().any(|&free| free != phys)
        };
        local_victims.into_iter().all(fits_elsewhere).then_some(cost)
    }

    /// The same for one unit. Adds to `local_victims` those that must have somewhere to go.
    fn unit_cost(&self, contest: &Contest, unit: RegUnit, local_victims: &mut Vec<Reg>) -> Option<Cost> {
        let Contest { reg, is_hint, is_local, generation, limit, .. } = *contest;
        let (ledger, own, mut cost) = (&self.ledger, &self.live[reg], Cost::default());
        let mut victims = SmallVec::<[Reg; MAX_VICTIMS]>::new();
        let can_go = |victim: Reg| {
            if victims.contains(&victim) {
                return true;
            }
            victims.push(victim);
            let other = &self.live[victim];
            let is_urgent =
                !own.is_spillable() && (other.is_spillable() || self.num_choices(reg) < self.num_choices(victim));
            let is_senior = ledger.generation(victim) > generation;
            if victims.len() >= MAX_VICTIMS
                || self.pinned.contains(&victim)
                || ledger.stage(victim) == Stage::Done
                || ledger.generation(victim) == generation
                || (is_senior && !is_urgent)
            {
                return false;
            }
            let breaks_hint = ledger.assignment.has_got_hint(self.func, victim);
            let broken_hints = (10 * u32::from(is_senior) + u32::from(breaks_hint)) * self.copy_cost(victim);
            cost.add(Cost { broken_hints, max_weight: other.weight });
            if !is_urgent
                && limit.is_some()
                && is_local
                && other.only_block().is_some()
                && !local_victims.contains(&victim)
            {
                local_victims.push(victim);
            }
            let gives_way =
                (is_hint && !breaks_hint && ledger.stage(victim) < Stage::Spill) || own.weight > other.weight;
            (is_urgent || gives_way) && !limit.is_some_and(|limit| cost >= limit)
        };
        ledger.matrix.all_interferers(own, unit, can_go).then_some(cost)
    }

    fn refuges(&self, reg: Reg) -> SmallVec<[Reg; 2]> {
        let (matrix, range) = (&self.ledger.matrix, &self.live[reg]);
        let mut blocked = None;
        let is_free = |&phys: &Reg| {
            let units = self.func.facts.units(phys);
            if !units.clone().any(|unit| Some(unit) == blocked) {
                let mut units = units.last().into_iter().chain(self.telling_units(phys));
                blocked = units.find(|&unit| matrix.has_conflict(range, unit));
            }
            blocked.is_none()
        };
        self.choices(reg).regs.into_iter().filter(is_free).take(2).collect()
    }

    pub(super) fn evict(&mut self, reg: Reg, phys: Reg) {
        if self.ledger.generation(reg) == 0 {
            self.ledger.record(reg).generation = self.ledger.next_generation;
            self.ledger.next_generation += 1;
        }
        for unit in self.func.facts.units(phys) {
            for victim in self.ledger.matrix.interferers(&self.live[reg], unit) {
                self.unassign(victim);
                self.ledger.record(victim).generation = self.ledger.generation(reg);
                self.waiting.push(victim);
            }
        }
    }
}
