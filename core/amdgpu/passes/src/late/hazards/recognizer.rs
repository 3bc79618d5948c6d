//! Answers how long an instruction must be held back: for the pass that inserts `S_NOP`, and for schedulers.

use std::collections::VecDeque;

use super::search::{Found, Verdict, nearest, wait_states};
use super::writes::Writes;
use crate::prelude::*;
use amdgpu::inst::latency::latency;

/// Why an instruction cannot issue yet.
#[derive(Clone, Copy, Debug)]
pub struct Stall {
    /// The wait states that are missing.
    pub missing: u32,
    /// The wait states that the rule asks for.
    pub required: u32,
    pub cause: Inst,
    pub rule: &'static str,
}

/// One cycle of issue, with what a search needs to pass over it.
#[derive(Clone, Copy)]
pub(super) struct Cycle {
    pub inst: Option<Inst>,
    family: Family,
    writes: Writes,
    states: u32,
}

impl Cycle {
    fn of(func: &Function, inst: Inst) -> Cycle {
        let data = &func[inst];
        Cycle {
            inst: Some(inst),
            family: data.family(),
            writes: Writes::of(func, data),
            states: if data.is_inline_asm() { 0 } else { wait_states(data) },
        }
    }
}

/// The last few cycles of issue. A scheduler calls [`issue`](Self::issue) or [`idle`](Self::idle) once for each cycle.
pub struct Hazards {
    /// The newest first.
    recent: VecDeque<Cycle>,
    /// Those of all of them.
    families: Family,
    writes: Writes,
    depth: usize,
    has_matrix_ops: bool,
}

impl Hazards {
    pub fn new(func: &Function) -> Hazards {
        Hazards {
            recent: VecDeque::new(),
            families: Family::empty(),
            writes: Writes::empty(),
            depth: if func.is_phys_used(reg::AGPR0) { 19 } else { 5 },
            has_matrix_ops: func.whole_body().any(|inst| func[inst].is_mai() || func[inst].is_dot()),
        }
    }

    /// How many cycles are remembered.
    pub fn depth(&self) -> usize {
        self.depth
    }

    pub fn reset(&mut self) {
        self.recent.clear();
        self.forget_old();
    }

    /// What keeps `inst` from issuing after the cycles so far, wherever it stands in the code.
    pub fn stall(&self, func: &Function, inst: Inst) -> Option<Stall> {
        self.check(func, inst, false).run()
    }

    /// What `inst` lacks where it stands, on any path that leads to it.
    pub fn stall_in_place(&self, func: &Function, inst: Inst) -> Option<Stall> {
        self.check(func, inst, true).run()
    }

    /// The vector instructions that `inst` lacks after a WMMA, where it stands.
    pub(super) fn wmma_gap(func: &Function, inst: Inst) -> Option<Stall> {
        let hazards = Hazards {
            recent: VecDeque::new(),
            families: Family::empty(),
            writes: Writes::empty(),
            depth: 0,
            has_matrix_ops: false,
        };
        let mut check = hazards.check(func, inst, true);
        check.wmma_rules();
        check.worst
    }

    /// Whether `inst` is an MFMA that would find the matrix unit busy.
    pub fn finds_matrix_unit_busy(&self, func: &Function, inst: Inst) -> bool {
        let last = || self.check(func, inst, false).find(16, &mut |_, earlier| earlier.is_mfma());
        func[inst].is_mfma() && last().is_some_and(|found| found.distance < latency(func, found.cause))
    }

    pub fn idle(&mut self) {
        self.recent.push_front(Cycle { inst: None, family: Family::empty(), writes: Writes::empty(), states: 1 });
    }

    /// Records an instruction, or a bundle with the stalls between its members.
    pub fn issue(&mut self, func: &Function, inst: Inst) {
        if func[inst].is_bundle() {
            for member in func.bundle(inst).skip(1) {
                self.issue_member(func, member, self.stall(func, member).map_or(0, |stall| stall.missing));
            }
        } else if let Some(extra) = wait_states(&func[inst]).checked_sub(1) {
            self.recent.push_front(Cycle::of(func, inst));
            (0..extra.min(self.depth as u32 - 1)).for_each(|_| self.idle());
            self.forget_old();
        }
    }

    pub(super) fn issue_member(&mut self, func: &Function, member: Inst, stalls: u32) {
        (0..stalls).for_each(|_| self.idle());
        self.recent.push_front(Cycle::of(func, member));
        self.forget_old();
    }

    fn forget_old(&mut self) {
        self.recent.truncate(self.depth);
        self.families = self.recent.iter().map(|cycle| cycle.family).collect();
        self.writes = self.recent.iter().map(|cycle| cycle.writes).collect();
    }

    fn check<'f>(&'f self, func: &'f Function, inst: Inst, is_in_place: bool) -> Check<'f> {
        let Hazards { ref recent, families, writes, has_matrix_ops, .. } = *self;
        Check {
            func,
            st: func.st(),
            inst,
            data: &func[inst],
            recent,
            families,
            writes,
            has_matrix_ops,
            is_in_place,
            worst: None,
        }
    }
}

/// The rules being applied to one instruction.
pub(super) struct Check<'f> {
    pub func: &'f Function,
    pub st: Subtarget,
    pub inst: Inst,
    pub data: &'f InstData,
    pub recent: &'f VecDeque<Cycle>,
    families: Family,
    writes: Writes,
    pub has_matrix_ops: bool,
    /// Whether the search follows the code, and not a scheduler's choices.
    pub is_in_place: bool,
    pub worst: Option<Stall>,
}

impl Check<'_> {
    /// Whether an instruction of one of these families can be within reach. This and the next only save searches.
    pub fn may_follow(&self, families: Family) -> bool {
        self.is_in_place || self.families.intersects(families)
    }

    pub fn may_follow_write(&self, writes: Writes) -> bool {
        self.is_in_place || self.writes.intersects(writes)
    }

    /// The nearest instruction that passes `test`, less than `reach` wait states back.
    pub fn find(&self, reach: u32, test: &mut dyn FnMut(Inst, &InstData) -> bool) -> Option<Found> {
        self.find_counting(reach, wait_states, test)
    }

    /// The same for a test that only instructions of some of these `families` can pass.
    pub fn find_among(
        &self,
        families: Family,
        reach: u32,
        test: &mut dyn FnMut(Inst, &InstData) -> bool,
    ) -> Option<Found> {
        if self.is_in_place {
            return self.find(reach, test);
        } else if !self.may_follow(families) {
            return None;
        }
        let mut distance = 0u32;
        for cycle in self.recent {
            if cycle.family.intersects(families)
                && let Some(cause) = cycle.inst
                && test(cause, &self.func[cause])
            {
                return Some(Found { cause, distance });
            }
            distance = distance.saturating_add(cycle.states);
            if distance >= reach {
                break;
            }
        }
        None
    }

    /// The same, where `weight` says how much each instruction counts.
    pub fn find_counting(
        &self,
        reach: u32,
        weight: fn(&InstData) -> u32,
        test: &mut dyn FnMut(Inst, &InstData) -> bool,
    ) -> Option<Found> {
        if self.is_in_place {
            return nearest(self.func, self.inst, reach, &mut |inst, data| match test(inst, data) {
                true => Verdict::Cause,
                false => Verdict::Passes(weight(data)),
            });
        }
        let mut distance = 0u32;
        for cycle in self.recent {
            distance = distance.saturating_add(match cycle.inst.map(|inst| (inst, &self.func[inst])) {
                Some((cause, data)) if test(cause, data) => return Some(Found { cause, distance }),
                Some((_, data)) if data.is_inline_asm() => 0,
                Some((_, data)) => weight(data),
                None => 1,
            });
            if distance >= reach {
                break;
            }
        }
        None
    }

    /// The wait states that the rules so far ask for.
    pub fn missing(&self) -> u32 {
        self.worst.map_or(0, |worst| worst.missing)
    }

    pub fn require(&mut self, required: u32, rule: &'static str, found: Option<Found>) {
        let Some(Found { cause, distance }) = found else { return };
        let missing = required.saturating_sub(distance);
        if missing > self.missing() {
            self.worst = Some(Stall { missing, required, cause, rule });
        }
    }

    /// Requires `states` wait states after any instruction that passes `test`.
    pub fn after(&mut self, states: u32, rule: &'static str, test: &dyn Fn(&InstData) -> bool) {
        self.require(states, rule, self.find(states, &mut |_, data| test(data)));
    }

    /// The same for a test that only instructions of some of these `families` can pass.
    pub fn after_among(&mut self, families: Family, states: u32, rule: &'static str, test: &dyn Fn(&InstData) -> bool) {
        self.require(states, rule, self.find_among(families, states, &mut |_, data| test(data)));
    }

    pub fn after_vector_write(&mut self, states: u32, rule: &'static str, reg: Reg) {
        self.after_among(Family::VALU, states, rule, &|earlier| earlier.is_valu() && earlier.modifies_reg(reg));
    }
}

pub(super) fn regs(operands: &[Operand]) -> impl Iterator<Item = Reg> + Clone {
    operands.iter().filter_map(|operand| operand.reg().some())
}
