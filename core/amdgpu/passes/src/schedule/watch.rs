//! Tells the list scheduler what placing a node would do to the need for registers.

use codegen::liveness::LiveIntervals;

use super::converge::Peaks;
use super::effect::{Counts, Effect};
use super::graph::{NodeId, Side, Sides};
use super::pressure::Pressure;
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
    /// The estimate, against its own peaks.
    Peaks(Peaks),
}

/// How far a limit is passed. Less is better, and vector registers are the lesser evil. It is one number, since a scheduler
/// does little but compare these.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Excess(i32);

impl Excess {
    pub const NONE: Excess = Excess(0);
    /// No count of registers comes near this.
    const RANK: i32 = 1 << 24;

    fn vgprs(count: i32) -> Excess {
        Excess(Excess::RANK + count)
    }

    fn sgprs(count: i32) -> Excess {
        Excess(3 * Excess::RANK + count)
    }

    /// A negative change is a relief, and that of a lower set the greater.
    pub fn in_set(set: usize, change: i32) -> Excess {
        match set {
            _ if change < 0 => Excess((set as i32 - 4) * Excess::RANK + change),
            0 => Excess::sgprs(change),
            1 => Excess(2 * Excess::RANK + change),
            _ => Excess::vgprs(change),
        }
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Strain {
    pub spills: Excess,
    pub occupancy: Excess,
    pub growth: Excess,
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
                let counts = |usage: Usage| Counts {
                    sgprs: usage.sgprs() as i32,
                    agprs: usage.agprs() as i32,
                    vgprs: usage.vgprs() as i32,
                };
                let then = match side {
                    Side::Top => ends[side].below(func, self.live, inst),
                    Side::Bottom => ends[side].above(func, self.live, inst),
                };
                limits.strain(counts(ends[side].now), counts(then))
            }
            Gauge::Peaks(peaks) if side == Side::Bottom && !func.options.get(super::VERIFY) => {
                let mut then = pressure.now(side);
                then.add(pressure.change(node), 1);
                peaks.strain(side, pressure.now(side), then, then)
            }
            Gauge::Peaks(peaks) => {
                let effect = Effect::of(func, self.live, inst);
                let then = pressure.after(func, self.live, inst, side, first_open);
                let mut peak = then;
                peak.add(pressure.wasted(func, &effect, side), i32::from(side == Side::Top));
                peaks.strain(side, pressure.now(side), then, peak)
            }
        }
    }

    /// Takes in an instruction that has just been moved to one end.
    pub fn place(&mut self, func: &mut Function, (node, inst): (NodeId, Inst), side: Side) {
        let Some(pressure) = &mut self.pressure else { return };
        let (before, change) = (pressure.now(side), pressure.change(node));
        pressure.place(func, self.live, inst, side);
        match (&mut self.gauge, side) {
            (Gauge::Estimate(_), _) => {}
            (Gauge::Exact(_, ends), Side::Top) => _ = ends[side].step_down(func, self.live, inst),
            (Gauge::Exact(_, ends), Side::Bottom) => _ = ends[side].step_up(func, self.live, inst),
            (Gauge::Peaks(peaks), _) => {
                let mut below = if side == Side::Top { pressure.now(side) } else { before };
                below.add(pressure.wasted(func, &Effect::of(func, self.live, inst), side), 1);
                peaks.place(side, change, below.max(pressure.now(side)));
            }
        }
    }
}

impl Limits {
    fn strain(self, now: Counts, then: Counts) -> Strain {
        /// Vector registers are watched from this far below their limit, and scalar ones only while those are not.
        const WARNING: i32 = 16;
        let Limits { available, for_occupancy } = self;
        let spills = match now.vgprs + WARNING >= available.vgprs {
            true if then.vgprs >= available.vgprs => Excess::vgprs(then.vgprs - available.vgprs),
            false if now.sgprs.min(then.sgprs) >= available.sgprs => Excess::sgprs(then.sgprs - available.sgprs),
            _ => Excess::NONE,
        };
        let occupancy = match (then.sgprs - for_occupancy.sgprs, then.vgprs - for_occupancy.vgprs) {
            (..0, ..0) => Excess::NONE,
            (sgprs, vgprs) if sgprs > vgprs => Excess::sgprs(sgprs),
            (_, vgprs) => Excess::vgprs(vgprs),
        };
        Strain { spills, occupancy, growth: Excess::NONE }
    }
}
