//! Which virtual registers are live at a place, and how many 32-bit registers of which kind they need.

use codegen::liveness::LiveIntervals;

use crate::prelude::*;

/// Virtual registers with their live lanes, sorted by register.
pub type LiveSet = Vec<(Reg, LaneMask)>;

/// What is live before each of `places`.
pub fn live_sets(func: &Function, live: &LiveIntervals, places: &[Option<Inst>]) -> Vec<LiveSet> {
    let start = |(index, &place): (usize, &Option<Inst>)| Some((live.slot(func, place?).base(), index));
    let mut starts: Vec<_> = places.iter().enumerate().filter_map(start).collect();
    starts.arrange();
    let mut sets = vec![LiveSet::new(); places.len()];
    for interval in func.virt_regs().filter_map(|reg| live.get(reg)) {
        for segment in &interval.main.segments {
            let from = starts.partition_point(|start| start.0 < segment.start);
            for &(slot, index) in starts[from..].iter().take_while(|start| start.0 < segment.end) {
                let lanes = interval.lanes_at(slot) & func.lanes_of(interval.reg);
                sets[index].extend(lanes.any().then_some((interval.reg, lanes)));
            }
        }
    }
    sets
}

pub fn lanes_in(set: &LiveSet, reg: Reg) -> Option<LaneMask> {
    set.binary_search_by_key(&reg.index(), |entry| entry.0.index()).ok().map(|index| set[index].1)
}

pub const SCALAR: usize = 0;
pub const VECTOR: usize = 1;
pub const ACCUMULATOR: usize = 2;
/// Not yet bound to one of the two vector banks.
pub const EITHER: usize = 3;

/// One of the four above.
pub fn kind_of(class: RegClass) -> usize {
    match class.is_sgpr() {
        true => SCALAR,
        false if class.is_agpr() => ACCUMULATOR,
        false if class.is_av() => EITHER,
        false => VECTOR,
    }
}

pub fn dwords(lanes: LaneMask) -> u32 {
    ((lanes.0 | lanes.0 >> 1) & 0x5555_5555_5555_5555).count_ones()
}
