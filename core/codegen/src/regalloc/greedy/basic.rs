//! The basic allocator. It takes the heaviest ranges first; one that finds no free register spills lighter ones, or is
//! spilled itself.

use std::cmp::Ordering;

use mir::{Reg, Result};

use super::{GREEDY_ALLOCATOR, Greedy, Method, Outcome, VERIFY, allocate};
use crate::Pass;
use crate::liveness::{AllocationOrders, Interference};

/// The base of a target's own rounds.
pub const BASIC_ALLOCATOR: Pass = Pass {
    name: "regallocbasic",
    is_legacy_only: true,
    title: "Basic Register Allocator",
    sentence: "Chooses a physical register for each virtual one, and spills those that do not fit, whole.",
    flags: &[VERIFY.spec, AllocationOrders::LIMIT.spec],
    run: |func, cx| allocate(func, cx, Method::Basic, |_, _| true),
    ..GREEDY_ALLOCATOR
};

pub static BASIC: Pass = BASIC_ALLOCATOR;

/// As in llc, the order of equal weights is whatever a binary heap makes of it.
pub struct ByWeight {
    pub weight: f32,
    pub reg: Reg,
}

impl Ord for ByWeight {
    fn cmp(&self, other: &ByWeight) -> Ordering {
        self.weight.total_cmp(&other.weight)
    }
}

impl PartialOrd for ByWeight {
    fn partial_cmp(&self, other: &ByWeight) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for ByWeight {
    fn eq(&self, other: &ByWeight) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for ByWeight {}

impl Greedy<'_> {
    pub(super) fn assign_or_spill(&mut self, reg: Reg) -> Result<Outcome> {
        let mut occupied = Vec::new();
        for phys in self.choices(reg).regs {
            match self.interference(reg, phys) {
                Interference::Free => return Ok(Outcome::Assign(phys)),
                Interference::Virtual => occupied.push(phys),
                _ => {}
            }
        }
        if let Some((phys, victims)) = occupied.into_iter().find_map(|phys| Some((phys, self.lighter_in(reg, phys)?))) {
            for victim in victims {
                if self.ledger.assignment.phys(victim).is_some() {
                    self.unassign(victim);
                    self.spill(victim)?;
                }
            }
            return Ok(Outcome::Assign(phys));
        }
        if !self.live[reg].is_spillable() {
            return Ok(Outcome::Failed);
        }
        self.spill(reg)?;
        Ok(Outcome::Later)
    }

    /// The ranges that keep `reg` from `phys`, if all of them may be spilled for it.
    fn lighter_in(&self, reg: Reg, phys: Reg) -> Option<Vec<Reg>> {
        let own = &self.live[reg];
        let on_unit = |unit| self.ledger.matrix.interferers(own, unit).into_iter().rev();
        let victims: Vec<Reg> = self.func.facts.units(phys).flat_map(on_unit).collect();
        let gives_way = |&victim: &Reg| self.live[victim].is_spillable() && self.live[victim].weight <= own.weight;
        victims.iter().all(gives_way).then_some(victims)
    }
}
