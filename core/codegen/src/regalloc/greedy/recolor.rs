//! Moving assigned ranges to other registers: as a last resort for one that fits nowhere, and at the end to save copies.

use std::cmp::Reverse;

use mir::{Reg, Result};
use rustc_hash::FxHashSet;

use super::queue::Queue;
use super::{Choices, EXHAUSTIVE, Greedy, Outcome, Stage};
use crate::liveness::Interference;

const MAX_DEPTH: u32 = 5;
/// The depth that even an exhaustive search stops at, to bound the recursion.
const MAX_EXHAUSTIVE_DEPTH: u32 = 100;
const MAX_NEIGHBORS: usize = 8;

impl Greedy<'_> {
    /// Tries each register in turn, looking for new places for the ranges that are in its way.
    pub(super) fn recolor(&mut self, reg: Reg, choices: &Choices, depth: u32) -> Result<Outcome> {
        let is_exhaustive = self.func.options.get(EXHAUSTIVE);
        if depth >= if is_exhaustive { MAX_EXHAUSTIVE_DEPTH } else { MAX_DEPTH } {
            self.hit_limit = true;
            return Ok(Outcome::Failed);
        }
        self.pinned.push(reg);
        let (num_pinned, num_moved) = (self.pinned.len(), self.moved.len());
        for &phys in &choices.regs {
            let Some(neighbors) = self.movable_neighbors(reg, phys, is_exhaustive) else { continue };
            let mut queue = Queue::new();
            for &neighbor in &neighbors {
                queue.push(self.ledger.queue_entry(self.func, &self.live, neighbor));
                self.moved.push((neighbor, self.ledger.assignment.phys(neighbor).unwrap_or_default()));
                self.unassign(neighbor);
            }
            self.assign(reg, phys);
            let outer = std::mem::take(&mut self.waiting);
            let has_worked = self.place_all(queue, depth + 1)?;
            let mut made = std::mem::replace(&mut self.waiting, outer);
            made.retain(|reg| has_worked || !neighbors.contains(reg));
            self.waiting.extend(made);
            let is_still_assigned = self.ledger.assignment.phys(reg).is_some();
            self.unassign(reg);
            if has_worked && is_still_assigned {
                return Ok(Outcome::Assign(phys));
            } else if has_worked {
                self.pinned.retain(|&other| other != reg);
                return Ok(Outcome::Later);
            }
            self.pinned.truncate(num_pinned);
            let moved = self.moved.split_off(num_moved);
            moved.iter().for_each(|&(other, _)| self.unassign(other));
            for (other, old) in moved {
                if !self.live[other].is_empty()
                    && self.func.is_mentioned(other)
                    && self.ledger.assignment.phys(other).is_none()
                {
                    self.assign(other, old);
                }
            }
        }
        Ok(Outcome::Failed)
    }

    fn place_all(&mut self, mut queue: Queue, depth: u32) -> Result<bool> {
        while let Some((_, Reverse(reg))) = queue.pop() {
            match self.decide(reg, depth)? {
                Outcome::Assign(phys) => {
                    self.assign(reg, phys);
                    self.pinned.push(reg);
                }
                Outcome::Later if self.live[reg].is_empty() => {}
                _ => return Ok(false),
            }
        }
        Ok(true)
    }

    /// The ranges that keep `reg` out of `phys`, unless one of them plainly cannot do better than `reg`.
    fn movable_neighbors(&mut self, reg: Reg, phys: Reg, is_exhaustive: bool) -> Option<Vec<Reg>> {
        if self.interference(reg, phys) > Interference::Virtual {
            return None;
        }
        let (func, ledger, mut all) = (&*self.func, &self.ledger, Vec::new());
        let is_tied = |reg| func.defs(reg).any(|at| func[at].is_tied());
        for unit in func.facts.units(phys) {
            let neighbors = ledger.matrix.interferers(&self.live[reg], unit);
            if neighbors.len() >= MAX_NEIGHBORS && !is_exhaustive {
                self.hit_limit = true;
                return None;
            }
            for &other in neighbors.iter().rev() {
                let is_as_stuck = ledger.stage(other) == Stage::Done
                    && func.class(other) == func.class(reg)
                    && ledger.assignment.phys(other) == Some(phys)
                    && (is_tied(other) || !is_tied(reg));
                if is_as_stuck || self.pinned.contains(&other) {
                    return None;
                }
                all.extend((!all.contains(&other)).then_some(other));
            }
        }
        Some(all)
    }

    /// Spreads the register of each range that missed its hint along its copies, wherever that costs no more copies.
    pub(super) fn mend_broken_hints(&mut self) {
        for start in std::mem::take(&mut self.ledger.broken_hints) {
            let Some(wanted) = self.ledger.assignment.phys(start) else { continue };
            let (mut pending, mut seen) = (vec![start], FxHashSet::from_iter([start]));
            while let Some(reg) = pending.pop() {
                let Some(current) = self.ledger.assignment.phys(reg) else { continue };
                let partners = self.copy_partners(reg);
                if current != wanted {
                    let cost =
                        |phys| partners.iter().filter(|it| it.1 != phys).fold(0u64, |sum, it| sum.saturating_add(it.2));
                    if !self.func.facts.class_contains(self.func.class(reg), wanted)
                        || self.interference(reg, wanted) != Interference::Free
                        || cost(current) < cost(wanted)
                    {
                        continue;
                    }
                    self.unassign(reg);
                    self.assign(reg, wanted);
                }
                pending.extend(partners.iter().map(|it| it.0).filter(|&other| other.is_virt() && seen.insert(other)));
            }
        }
    }

    /// For each copy of `reg`: the other side, the physical register that would make it needless, and its frequency.
    fn copy_partners(&self, reg: Reg) -> Vec<(Reg, Reg, u64)> {
        let func = &*self.func;
        let copies = func.mentions(reg).filter(|&at| func[at.inst].is_copy() && !func[at].is_implicit());
        let partners = copies.filter_map(|at| {
            let (sub, other) = (func[at].sub(), func[at.inst].op(usize::from(func[at].is_def())));
            let phys = if other.is_phys() && sub.is_some() {
                func.facts.matching_super_reg(other.reg(), sub, func.class(reg))?
            } else if other.is_phys() {
                other.reg()
            } else if !other.is_virt()
                || other.reg() == reg
                || (sub.is_some() && other.sub().is_some() && sub != other.sub())
            {
                return None;
            } else {
                self.ledger.assignment.phys(other.reg())?
            };
            Some((other.reg(), phys, self.frequency_of(at.inst)))
        });
        partners.collect()
    }
}
