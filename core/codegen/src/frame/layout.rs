//! Gives stack objects their offsets.

use mir::{Frame, FrameIndex, StackId};

/// The end of what has been laid out so far, and the strictest alignment in it.
#[derive(Clone, Copy)]
pub struct Extent {
    pub end: i64,
    pub align: u64,
}

impl Extent {
    pub const EMPTY: Extent = Extent { end: 0, align: 1 };

    fn pad_to(&mut self, align: u64) {
        self.align = self.align.max(align);
        self.end = round_up(self.end, align);
    }

    /// Makes room, and returns where it starts.
    pub fn append(&mut self, size: u64, align: u64) -> i64 {
        self.pad_to(align);
        let start = self.end;
        self.end = start.wrapping_add(size as i64);
        start
    }
}

pub fn round_up(value: i64, align: u64) -> i64 {
    (value as u64).checked_next_multiple_of(align.max(1)).unwrap_or(0) as i64
}

/// What the target decides about the layout.
pub struct Plan<'a> {
    /// Whether the outgoing arguments of calls are part of the frame.
    pub holds_call_frames: bool,
    pub is_realigned: bool,
    pub callee_saved: &'a [FrameIndex],
    pub emergency: &'a [FrameIndex],
    /// Whether the emergency slots must come early, so that a small offset reaches them.
    pub emergency_first: bool,
}

fn takes_room(frame: &Frame, index: FrameIndex) -> bool {
    !frame[index].is_dead && frame[index].stack_id == StackId::Default
}

fn total(frame: &Frame, plan: &Plan, mut extent: Extent) -> u64 {
    if frame.adjusts_stack && plan.holds_call_frames {
        extent.append(frame.max_call_frame_size.unwrap_or(0), 1);
    }
    if frame.adjusts_stack || frame.has_variable_sized_objects || plan.is_realigned && frame.num_local() != 0 {
        extent.align = extent.align.max(frame.stack_align);
    }
    round_up(extent.end, extent.align) as u64
}

/// About how large the frame will be. It is llc's guess, which rounds after each object and not before.
pub fn estimate(frame: &Frame, plan: &Plan) -> u64 {
    let fixed = frame.fixed_indices().filter(|&index| frame[index].stack_id == StackId::Default);
    let end = fixed.map(|index| frame[index].offset.wrapping_neg()).fold(0, i64::max);
    let mut extent = Extent { end, align: frame.max_align };
    for index in frame.local_indices().filter(|&index| takes_room(frame, index)) {
        extent.append(frame[index].size, 1);
        extent.pad_to(frame[index].align);
    }
    total(frame, plan, extent)
}

/// Lays out, upwards: incoming arguments, saved registers, the block of locals, and the other objects.
pub fn assign_offsets(frame: &mut Frame, plan: &Plan) {
    let fixed = frame.fixed_indices().filter(|&index| frame[index].stack_id == StackId::Default);
    let end = fixed.map(|index| frame[index].offset.wrapping_add(frame[index].size as i64)).fold(0, i64::max);
    let mut extent = Extent { end, align: frame.max_align };
    let place = |frame: &mut Frame, extent: &mut Extent, indices: &[FrameIndex]| {
        for &index in indices {
            frame[index].offset = extent.append(frame[index].size, frame[index].align);
        }
    };
    let saved: Vec<_> = plan.callee_saved.iter().rev().copied().filter(|&index| takes_room(frame, index)).collect();
    place(frame, &mut extent, &saved);
    let (early, late) = if plan.emergency_first { (plan.emergency, &[][..]) } else { (&[][..], plan.emergency) };
    place(frame, &mut extent, early);
    if frame.uses_local_block {
        let start = extent.append(frame.local_size as u64, frame.local_max_align);
        for index in frame.local_indices() {
            frame[index].offset = frame[index].local_offset.map_or(frame[index].offset, |at| start.wrapping_add(at));
        }
    }
    let is_placed = |index: FrameIndex| {
        frame.uses_local_block && frame[index].local_offset.is_some()
            || plan.callee_saved.contains(&index)
            || plan.emergency.contains(&index)
    };
    let rest: Vec<_> = guard_first(frame).filter(|&index| takes_room(frame, index) && !is_placed(index)).collect();
    place(frame, &mut extent, &rest);
    place(frame, &mut extent, late);
    frame.stack_size = total(frame, plan, extent);
}

/// The objects that are not fixed, with the stack protector's slot ahead of the others.
pub fn guard_first(frame: &Frame) -> impl Iterator<Item = FrameIndex> + use<> {
    let guard = frame.stack_protector.filter(|index| !index.is_fixed());
    guard.into_iter().chain(frame.local_indices().filter(move |&index| Some(index) != guard))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn saved_registers_come_first_and_in_reverse() {
        let mut frame = Frame::new(16, true, false);
        let [array, first, second] = [(10, 8), (4, 4), (4, 4)].map(|(size, align)| frame.add_object(size, align));
        let plan = Plan {
            holds_call_frames: true,
            is_realigned: false,
            callee_saved: &[first, second],
            emergency: &[],
            emergency_first: false,
        };
        assign_offsets(&mut frame, &plan);
        assert_eq!([second, first, array].map(|index| frame[index].offset), [0, 4, 8]);
        assert_eq!(frame.stack_size, 24);
    }
}
