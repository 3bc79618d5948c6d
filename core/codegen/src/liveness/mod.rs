//! The analyses that passes keep up to date for each other: where virtual registers are live, and what they were given.

mod assignment;
mod components;
mod copy_pair;
mod dead_defs;
mod extend;
mod interval;
mod intervals;
mod matrix;
mod moves;
mod orders;
mod phys_flags;
mod range;
mod repair;
mod shrink;
mod slots;
mod stacks;
mod variables;

pub use assignment::Assignment;
pub(crate) use assignment::new_spill_slot;
pub use components::{Components, Partition};
pub use copy_pair::CopyPair;
pub(crate) use copy_pair::copied_parts;
pub use dead_defs::DeadDefWatcher;
pub use extend::{Extender, RangeLender};
pub use interval::{Interval, SubRange};
pub(crate) use interval::{tracks_lanes, tracks_lanes_of_class};
pub use intervals::LiveIntervals;
pub use matrix::{Interference, RegMatrix, Tenancy};
use mir::{Flag, Function, Inst};
pub use orders::AllocationOrders;
pub use range::{LiveRange, Query, Reach, Segment, Value};
pub use slots::{Slot, SlotIndexes};
pub use stacks::LiveStacks;
pub use variables::{LiveVariables, VarInfo};

use crate::analysis::Loops;
use crate::regalloc::unreachable::UNREACHABLE_MBB_ELIMINATION;
use crate::{Context, Group, Keeps, Pass, WithoutBlocks};

pub(crate) const TRACK_LANES: Flag<bool> =
    Flag::switch("enable-subreg-liveness", true, "Tracks the parts of a register one by one.");
const ANALYSIS: Pass = Pass { group: Group::Analysis, keeps: Keeps::All, ..Pass::BASE };

/// Leaves [`LiveVariables`] in the context.
pub static LIVE_VARIABLES: Pass = Pass {
    name: "livevars",
    new_name: "require<live-vars>",
    title: "Live Variable Analysis",
    sentence: "Finds the last use of each register, and marks it killed, or its definition dead.",
    requires: &[&UNREACHABLE_MBB_ELIMINATION],
    without_blocks: WithoutBlocks::Crashes,
    run: |func, cx| LiveVariables::new(func).map(|variables| cx.put(variables)),
    discard: Some(Context::discard::<LiveVariables>),
    ..ANALYSIS
};

/// Leaves [`SlotIndexes`] in the context, until live intervals take them over: see [`SlotIndexes::in_context`].
pub static SLOT_INDEXES: Pass = Pass {
    name: "slotindexes",
    new_name: "require<slot-indexes>",
    title: "Slot index numbering",
    sentence: "Numbers the instructions, with gaps for new ones.",
    run: |func, cx| {
        cx.put(SlotIndexes::new(func));
        Ok(())
    },
    discard: Some(|cx| {
        cx.discard::<SlotIndexes>();
        cx.get_mut::<LiveIntervals>().into_iter().for_each(|intervals| intervals.lends_slots = false);
    }),
    ..ANALYSIS
};

/// Leaves [`LiveIntervals`] in the context.
pub static LIVE_INTERVALS: Pass = Pass {
    name: "liveintervals",
    new_name: "require<live-intervals>",
    title: "Live Interval Analysis",
    sentence: "Works out the stretches of code in which each register holds a value.",
    requires: &[&SLOT_INDEXES],
    keeps: Keeps::Only(&[&LIVE_VARIABLES, &SLOT_INDEXES, &MACHINE_LOOPS]),
    flags: &[TRACK_LANES.spec],
    run: |func, cx| {
        let slots = cx.take_if_present().unwrap_or_else(|| SlotIndexes::new(func));
        cx.put(LiveIntervals::new(func, slots));
        Ok(())
    },
    discard: Some(|cx| {
        let intervals = cx.take_if_present::<LiveIntervals>();
        cx.put_if_present(intervals.filter(|intervals| intervals.lends_slots).map(|intervals| intervals.slots));
    }),
    ..ANALYSIS
};

/// Leaves [`Loops`] in the context. It is a pass because PHI elimination splits other edges when it has run.
pub static MACHINE_LOOPS: Pass = Pass {
    name: "machine-loops",
    new_name: "require<machine-loops>",
    title: "Machine Natural Loop Construction",
    sentence: "Finds the loops.",
    run: |func, cx| {
        cx.put(Loops::of_function(func));
        Ok(())
    },
    discard: Some(Context::discard::<Loops>),
    ..ANALYSIS
};

/// Leaves an empty [`Assignment`] in the context.
pub static VIRT_REG_MAP: Pass = Pass {
    name: "virtregmap",
    new_name: "require<virtregmap>",
    title: "Virtual Register Map",
    sentence: "Records the physical register or stack slot of each virtual register.",
    run: |_, cx| {
        cx.put(Assignment::default());
        Ok(())
    },
    discard: Some(Context::discard::<Assignment>),
    ..ANALYSIS
};

/// Leaves an empty [`RegMatrix`] in the context.
pub static LIVE_REG_MATRIX: Pass = Pass {
    name: "liveregmatrix",
    new_name: "require<live-reg-matrix>",
    title: "Live Register Matrix",
    sentence: "Records when each physical register is taken by a virtual one.",
    requires: &[&LIVE_INTERVALS, &VIRT_REG_MAP],
    run: |_, cx| {
        cx.put(RegMatrix::default());
        Ok(())
    },
    discard: Some(Context::discard::<RegMatrix>),
    ..ANALYSIS
};

/// Leaves empty [`LiveStacks`] in the context.
pub static LIVE_STACKS: Pass = Pass {
    name: "livestacks",
    new_name: "require<live-stacks>",
    title: "Live Stack Slot Analysis",
    sentence: "Records when each spill slot holds a value.",
    requires: &[&SLOT_INDEXES],
    run: |_, cx| {
        cx.put(LiveStacks::default());
        Ok(())
    },
    discard: Some(Context::discard::<LiveStacks>),
    ..ANALYSIS
};

/// Whichever analyses happen to be valid, for a pass that works with or without them.
#[derive(Default)]
pub struct Liveness {
    pub variables: Option<LiveVariables>,
    pub intervals: Option<LiveIntervals>,
    /// Present only while no intervals hold them.
    bare_slots: Option<SlotIndexes>,
}

impl Liveness {
    /// Lends the analyses in the context to `work`.
    pub fn with<T>(cx: &mut Context, work: impl FnOnce(&mut Liveness, &mut Context) -> T) -> T {
        let (variables, intervals, bare_slots) = (cx.take_if_present(), cx.take_if_present(), cx.take_if_present());
        let mut liveness = Liveness { variables, intervals, bare_slots };
        let result = work(&mut liveness, cx);
        cx.put_if_present(liveness.variables);
        cx.put_if_present(liveness.intervals);
        cx.put_if_present(liveness.bare_slots);
        result
    }

    pub fn slots(&mut self) -> Option<&mut SlotIndexes> {
        self.intervals.as_mut().map(|intervals| &mut intervals.slots).or(self.bare_slots.as_mut())
    }

    /// Gives a new instruction a slot, and returns the instruction.
    pub fn index(&mut self, func: &Function, inst: Inst) -> Inst {
        self.slots().map(|slots| slots.insert(func, inst));
        inst
    }

    /// Gives the slot of `old` to `new`.
    pub fn replace(&mut self, old: Inst, new: Inst) {
        self.slots().map(|slots| slots.replace(old, new));
    }

    /// Records that `new` has taken over the last uses of the registers in `operands` from `old`.
    pub fn move_kills(&mut self, operands: &[mir::Operand], old: Inst, new: Inst) {
        if let Some(variables) = &mut self.variables {
            operands.iter().for_each(|operand| variables.replace_kill(operand.reg(), old, new));
        }
    }

    /// Erases an instruction and frees its slot.
    pub fn erase(&mut self, func: &mut Function, inst: Inst) {
        self.slots().into_iter().for_each(|slots| slots.remove(inst));
        func.erase(inst);
    }
}
