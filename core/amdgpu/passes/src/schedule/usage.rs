//! The exact number of registers that a region needs at its fullest, and what that means for occupancy and spilling.

use std::cmp::Ordering;

use codegen::liveness::LiveIntervals;
use rustc_hash::FxHashMap;

use super::dependences::lanes_named;
use super::region::Region;
use crate::demand::{ACCUMULATOR, EITHER, LiveSet, SCALAR, VECTOR, dwords, kind_of, lanes_in};
use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Usage {
    /// By kind: the live dwords, and the full weight of the tuples of which any part is live.
    dwords: [u32; 4],
    tuples: [u32; 4],
}

impl Usage {
    pub fn of(func: &Function, live: &LiveIntervals, region: Region, at_start: &LiveSet) -> Usage {
        let mut now = Usage::default();
        at_start.iter().for_each(|&(reg, lanes)| now.change(func, reg, LaneMask::NONE, lanes));
        let mut most = now;
        let mut changed: FxHashMap<Reg, LaneMask> = FxHashMap::default();
        let mut update = |now: &mut Usage, reg, new: &dyn Fn(LaneMask) -> LaneMask| {
            let lanes = changed.entry(reg).or_insert_with(|| lanes_in(at_start, reg).unwrap_or(LaneMask::NONE));
            now.change(func, reg, *lanes, new(*lanes));
            *lanes = new(*lanes);
        };
        for inst in region.code(func) {
            let operands = func[inst].operands().iter().filter(|operand| operand.is_virt());
            for &result in operands.clone().filter(|operand| operand.is_def()) {
                update(&mut now, result.reg(), &|lanes| lanes | lanes_named(func, result));
            }
            for kind in 0..4 {
                most.dwords[kind] = most.dwords[kind].max(now.dwords[kind]);
                most.tuples[kind] = most.tuples[kind].max(now.tuples[kind]);
            }
            let after = live.slot(func, inst).dead();
            for reg in operands.filter(|operand| operand.is_def() || operand.reads()).map(|operand| operand.reg()) {
                let interval = &live[reg];
                let over = match interval.has_subs() {
                    true => interval
                        .subs
                        .iter()
                        .filter(|sub| !sub.is_live_at(after))
                        .fold(LaneMask::NONE, |all, sub| all | sub.lanes),
                    false => !interval.lanes_at(after),
                };
                update(&mut now, reg, &|lanes| lanes & !over);
            }
        }
        most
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

    /// Whether this allows more waves than `other`, or else spills less, or else is easier to allocate.
    pub fn is_better_than(&self, func: &Function, other: &Usage) -> bool {
        let (own, others) = (self.excess(func), other.excess(func));
        let scalar_spills = if own.2 == others.2 { own.0.cmp(&others.0) } else { others.0.cmp(&own.0) };
        let scalars_decide =
            [self, other].iter().map(|usage| usage.waves(func)).all(|(scalar, vector)| scalar < vector);
        let bulk = |usage: &Usage| {
            let vector_tuples = (usage.tuples[VECTOR] + usage.tuples[EITHER]).max(usage.tuples[ACCUMULATOR]);
            match scalars_decide {
                true => (usage.tuples[SCALAR], vector_tuples, usage.sgprs()),
                false => (vector_tuples, usage.tuples[SCALAR], usage.vector_file(func)),
            }
        };
        let waves = other.occupancy(func).cmp(&self.occupancy(func));
        waves.then(own.1.cmp(&others.1)).then(scalar_spills).then(bulk(self).cmp(&bulk(other))) == Ordering::Less
    }
}
