//! Tells the list scheduler what placing a node would do to the need for registers.

use codegen::liveness::LiveIntervals;

use super::graph::{NodeId, Side, Sides};
use super::pressure::{Counts, Pressure};
use super::tally::Tally;
use super::usage::Usage;
use crate::prelude::*;

/// The registers that are kept back from a limit, for the estimate's errors.
pub const MARGIN: i32 = 3;

/// What a scheduler before register allocation watches.
pub struct Registers<'a> {
    pub live: &'a mut LiveIntervals,
    /// `None` if the need for registers is not heeded.
    pub pressure: Option<Pressure>,
    pub gauge: Gauge<'a>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub available: Counts,
    pub for_occupancy: Counts,
}

/// What is held against which limits.
pub enum Gauge<'a> {
    Estimate(Limits),
    /// The live dwords at each end.
    Exact(Limits, Box<Sides<Tally<'a>>>),
}

/// How far a limit is passed. Less is better, and vector registers are the lesser evil.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Excess {
    #[default]
    None,
    Vgprs(i32),
    Sgprs(i32),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Strain {
    pub spills: Excess,
    pub occupancy: Excess,
}

impl Registers<'_> {
    /// `first_open` is the first instruction that has not been placed.
    pub fn strain(&self, func: &Function, (node, inst): (NodeId, Inst), side: Side, first_open: Inst) -> Strain {
        let Some(pressure) = &self.pressure else { return Strain::default() };
        match &self.gauge {
            Gauge::Estimate(limits) => {
                let then = pressure.with(func, self.live, (node, inst), side, first_open, limits.for_occupancy);
                then.map_or(Strain::default(), |then| limits.strain(pressure.now(side), then))
            }
            Gauge::Exact(limits, ends) => {
                let counts = |usage: Usage| Counts { sgprs: usage.sgprs() as i32, vgprs: usage.vgprs() as i32 };
                let then = match side {
                    Side::Top => ends[side].below(func, self.live, inst),
                    Side::Bottom => ends[side].above(func, self.live, inst),
                };
                limits.strain(counts(ends[side].now), counts(then))
            }
        }
    }

    /// Takes in an instruction that has just been moved to one end.
    pub fn place(&mut self, func: &mut Function, inst: Inst, side: Side) {
        let Some(pressure) = &mut self.pressure else { return };
        pressure.place(func, self.live, inst, side);
        if let Gauge::Exact(_, ends) = &mut self.gauge {
            match side {
                Side::Top => ends[side].step_down(func, self.live, inst),
                Side::Bottom => ends[side].step_up(func, self.live, inst),
            };
        }
    }
}

impl Limits {
    fn strain(self, now: Counts, then: Counts) -> Strain {
        /// Vector registers are watched from this far below their limit, and scalar ones only while those are not.
        const WARNING: i32 = 16;
        let Limits { available, for_occupancy } = self;
        let spills = match now.vgprs + WARNING >= available.vgprs {
            true if then.vgprs >= available.vgprs => Excess::Vgprs(then.vgprs - available.vgprs),
            false if now.sgprs.min(then.sgprs) >= available.sgprs => Excess::Sgprs(then.sgprs - available.sgprs),
            _ => Excess::None,
        };
        let occupancy = match (then.sgprs - for_occupancy.sgprs, then.vgprs - for_occupancy.vgprs) {
            (..0, ..0) => Excess::None,
            (sgprs, vgprs) if sgprs > vgprs => Excess::Sgprs(sgprs),
            (_, vgprs) => Excess::Vgprs(vgprs),
        };
        Strain { spills, occupancy }
    }
}
