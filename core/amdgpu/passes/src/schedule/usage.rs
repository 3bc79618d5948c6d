//! The exact number of registers that a region needs at its fullest, and what that means for occupancy and spilling.

use std::cmp::Ordering;

use codegen::liveness::LiveIntervals;

use super::region::Region;
use super::tally::Tally;
use crate::demand::{ACCUMULATOR, EITHER, LiveSet, SCALAR, VECTOR, dwords, kind_of};
use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Usage {
    /// By kind: the live dwords, and the full weight of the tuples of which any part is live.
    dwords: [u32; 4],
    tuples: [u32; 4],
}

impl Usage {
    pub fn of(func: &Function, live: &LiveIntervals, region: Region, at_start: &LiveSet) -> Usage {
        let mut tally = Tally::new(func, at_start);
        let first = tally.now;
        region.code(func).fold(first, |most, inst| most.max(tally.step_down(func, live, inst)))
    }

    pub fn of_set(func: &Function, set: &LiveSet) -> Usage {
        let mut usage = Usage::default();
        set.iter().for_each(|&(reg, lanes)| usage.change(func, reg, LaneMask::NONE, lanes));
        usage
    }

    /// The larger of each count.
    pub fn max(self, other: Usage) -> Usage {
        let larger = |a: [u32; 4], b: [u32; 4]| std::array::from_fn(|kind| a[kind].max(b[kind]));
        Usage { dwords: larger(self.dwords, other.dwords), tuples: larger(self.tuples, other.tuples) }
    }

    /// Accounts for a change in the live lanes of `reg`.
    pub fn change(&mut self, func: &Function, reg: Reg, from: LaneMask, to: LaneMask) {
        let Some(class) = func.class_of(reg).filter(|_| from != to) else { return };
        let kind = kind_of(class);
        self.dwords[kind] = (self.dwords[kind] + dwords(to)).saturating_sub(dwords(from));
        if class.bits() != 32 {
            let weight = |lanes: LaneMask| if lanes.any() { func.facts.class_weight(class) } else { 0 };
            self.tuples[kind] = (self.tuples[kind] + weight(to)).saturating_sub(weight(from));
        }
    }

    pub fn sgprs(&self) -> u32 {
        self.dwords[SCALAR]
    }

    pub fn vgprs(&self) -> u32 {
        self.dwords[VECTOR] + self.dwords[EITHER]
    }

    pub fn agprs(&self) -> u32 {
        self.dwords[ACCUMULATOR]
    }

    /// The need in the larger of the two vector banks.
    pub fn larger_bank(&self) -> u32 {
        self.vgprs().max(self.agprs())
    }

    /// The share of the vector register file, which on some CPUs holds both banks.
    pub fn vector_file(&self, func: &Function) -> u32 {
        func.st().combined_vgprs(self.vgprs(), self.agprs())
    }

    /// The waves that the scalar and the vector registers each allow.
    fn waves(&self, func: &Function) -> (u32, u32) {
        let (st, block) = (func.st(), func.info().dynamic_vgpr_block);
        (st.occupancy_for_sgprs(self.sgprs()), st.occupancy_for_vgprs(self.vector_file(func), block))
    }

    pub fn occupancy(&self, func: &Function) -> u32 {
        let (scalar, vector) = self.waves(func);
        scalar.min(vector)
    }

    pub fn must_spill(&self, func: &Function) -> bool {
        let info = func.info();
        self.vector_file(func) > info.vector_budget
            || self.larger_bank() > info.vector_budget.min(func.st().addressable_arch_vgprs())
            || self.sgprs() > info.max_sgprs()
    }

    /// The scalar registers over the budget, the vector ones with those that hold the scalar spills, and without.
    fn excess(&self, func: &Function) -> (u32, u32, u32) {
        let (st, info) = (func.st(), func.info());
        let scalar = self.sgprs().saturating_sub(info.max_sgprs());
        let vector = |extra: u32| {
            (self.vector_file(func) + extra).saturating_sub(info.vector_budget)
                + (self.larger_bank() + extra).saturating_sub(st.addressable_arch_vgprs())
        };
        let most_agprs = if st.has_unified_vgprs() { st.addressable_arch_vgprs() } else { info.vector_budget };
        (scalar, vector(scalar.div_ceil(st.wave_size())) + self.agprs().saturating_sub(most_agprs), vector(0))
    }

    /// Whether this allows more waves than `other`, or else spills less, or else is easier to allocate. Waves above
    /// `most` do not count.
    pub fn is_better_than(&self, func: &Function, other: &Usage, most: u32) -> bool {
        let (own, others) = (self.excess(func), other.excess(func));
        let scalar_spills = if own.2 == others.2 { own.0.cmp(&others.0) } else { others.0.cmp(&own.0) };
        let scalars_decide =
            [self, other].iter().map(|usage| usage.waves(func)).all(|(scalar, vector)| scalar < vector.min(most));
        let bulk = |usage: &Usage| {
            let vector_tuples = (usage.tuples[VECTOR] + usage.tuples[EITHER]).max(usage.tuples[ACCUMULATOR]);
            match scalars_decide {
                true => (usage.tuples[SCALAR], vector_tuples, usage.sgprs()),
                false => (vector_tuples, usage.tuples[SCALAR], usage.vector_file(func)),
            }
        };
        let waves = other.occupancy(func).min(most).cmp(&self.occupancy(func).min(most));
        waves.then(own.1.cmp(&others.1)).then(scalar_spills).then(bulk(self).cmp(&bulk(other))) == Ordering::Less
    }
}
