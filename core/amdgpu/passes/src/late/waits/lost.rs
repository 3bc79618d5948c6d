//! Finds the soft waits that llc loses. It relaxes one on its first visit, before it has seen what the end of a loop
//! leaves in flight.

use std::collections::BTreeMap;

use amdgpu::inst::hard_form;

use super::counts::{Counter, Wait};
use super::pending::Pending;
use crate::prelude::*;

/// The counters that a fence waits for.
const FENCED: [Counter; 5] = [Counter::Load, Counter::Ds, Counter::Store, Counter::Sample, Counter::Bvh];

struct SoftWait {
    inst: Inst,
    asked: Wait,
    is_lost: bool,
}

/// The soft waits of the input, by the place that they stood before.
#[derive(Default)]
pub struct SoftWaits(BTreeMap<(Block, Option<Inst>), SoftWait>);

impl SoftWaits {
    /// Remembers what the soft ones of `present` ask for, before they are relaxed.
    pub fn note(&mut self, func: &Function, present: &[Inst], at: Pos) {
        for &inst in present {
            if func.remarks.enabled && hard_form(func[inst].opcode()) != func[inst].opcode() {
                let new = SoftWait { inst, asked: Wait::NONE, is_lost: false };
                let soft = self.0.entry((at.block, at.inst)).or_insert(new);
                soft.asked = soft.asked.join(Wait::asked_by(&func[inst], &func.st()));
            }
        }
    }

    /// Compares that with what is still `pending` after the waits at `at`. The last visit decides.
    pub fn check(&mut self, func: &Function, at: Pos, pending: &Pending) {
        let Some(soft) = self.0.get_mut(&(at.block, at.inst)) else { return };
        // A cache invalidation is counted as a load, but is no access that a fence must order.
        let is_access = |inst: Inst| func[inst].may_load_or_store() && func[inst].opcode() != op::GLOBAL_INV;
        soft.is_lost = FENCED.into_iter().any(|counter| {
            soft.asked[counter] == 0 && pending.count(counter) > 0 && pending.newest(counter).is_some_and(is_access)
        });
    }

    pub fn report(&self, func: &Function) {
        for (&(_, next), soft) in self.0.iter().filter(|(_, soft)| soft.is_lost) {
            func.miscompiled(next.unwrap_or(soft.inst), 220357);
        }
    }
}
