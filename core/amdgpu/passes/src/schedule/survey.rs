//! What one walk up a region tells of the registers that it mentions.

use codegen::liveness::LiveIntervals;
use rustc_hash::{FxHashMap, FxHashSet};

use super::dependences::Phase;
use super::effect::{Counts, Effect, Holder};
use super::region::Region;
use crate::prelude::*;

#[derive(Default)]
pub struct Survey {
    pub live_in: Vec<Reg>,
    pub live_out: FxHashSet<Holder>,
    /// The most that are live at once.
    pub most: Counts,
    /// The virtual registers that leave the region and do not begin in it.
    pub passing: Counts,
}

impl Survey {
    /// To be made before the region's graph, which clears flags that this needs.
    pub fn of(func: &Function, live: &LiveIntervals, region: Region, phase: Phase) -> Survey {
        let mut survey = Survey::default();
        let mut lanes: FxHashMap<Holder, LaneMask> = FxHashMap::default();
        let mut begun: FxHashSet<Holder> = FxHashSet::default();
        let mut now = Counts::default();
        let by_lanes = phase == Phase::BeforeAllocation;
        for inst in region.code(func).chain(region.below).rev() {
            let effect = if by_lanes { Effect::of(func, live, inst) } else { Effect::whole(func, live, inst) };
            let is_live = |holder| lanes.get(&holder).is_some_and(|lanes: &LaneMask| lanes.any());
            survey.raise(now, effect.wasted(func, is_live));
            for &(holder, written) in &effect.writes {
                let before = lanes.entry(holder).or_insert(LaneMask::NONE);
                let was_live = before.any();
                let is_unread = !before.covers(written);
                if is_unread {
                    survey.leave(func, holder);
                }
                *before &= !written;
                now.add(
                    holder.weight(func),
                    i32::from(is_unread) - i32::from((was_live || is_unread) && before.is_none()),
                );
            }
            for &(holder, read) in effect.reads.iter().filter(|read| read.1.any()) {
                let before = lanes.entry(holder).or_insert(LaneMask::NONE);
                if before.is_none() {
                    let passes = match by_lanes {
                        true => holder.lanes_passing(func, live, effect.slot).any(),
                        false => holder.passes(live, effect.slot),
                    };
                    if passes {
                        survey.leave(func, holder);
                    }
                    survey.raise(now, holder.weight(func));
                    now.add(holder.weight(func), 1);
                }
                *before |= read;
            }
            begun.extend(effect.writes.iter().filter(|write| !lanes[&write.0].overlaps(write.1)).map(|write| write.0));
        }
        for holder in survey.live_out.difference(&begun).filter(|holder| holder.reg().is_some()) {
            survey.passing.add(holder.weight(func), 1);
        }
        survey.live_in = lanes.iter().filter(|(_, lanes)| lanes.any()).filter_map(|(holder, _)| holder.reg()).collect();
        survey
    }

    /// A register that turns out to leave the region has been live all the way down.
    fn leave(&mut self, func: &Function, holder: Holder) {
        if self.live_out.insert(holder) {
            self.most.add(holder.weight(func), 1);
        }
    }

    fn raise(&mut self, mut now: Counts, more: Counts) {
        now.add(more, 1);
        self.most = self.most.max(now);
    }
}
