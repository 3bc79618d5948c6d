//! Marks the last load of each spilled value, so that the cache may drop the line without writing it back (GFX12).
//!
//! ```text
//! SI_SPILL_V32_RESTORE %stack.0 :: (load (s32))   =>   ... :: ("amdgpu-last-use" load (s32))
//! ```

use codegen::liveness::{LIVE_INTERVALS, LIVE_STACKS, LiveStacks, SLOT_INDEXES, Segment};
use mir::MemFlags;

use super::stack_slots::access;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-mark-last-scratch-load",
    title: "AMDGPU Mark Last Scratch Load",
    sentence: "Marks the last load of each spilled value, so that the cache need not write it back.",
    group: Group::RegAlloc,
    optional: true,
    requires: &[&SLOT_INDEXES, &LIVE_INTERVALS, &LIVE_STACKS],
    keeps: Keeps::All,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    if !func.st().has_last_use_hint() {
        return Ok(());
    }
    let stacks = cx.require::<LiveStacks>()?;
    for slot in stacks.slots() {
        for segment in stacks.range(slot).into_iter().flat_map(|range| &range.segments) {
            if let Some(load) = last_load(func, slot, segment).filter(|&load| !func[load].mems.is_empty()) {
                func[load].mems[0].flags |= MemFlags::TARGET_2;
                func.did(&[load], || "the spilled value is not read again".into());
            }
        }
    }
    Ok(())
}

fn last_load(func: &Function, slot: FrameIndex, segment: &Segment) -> Option<Inst> {
    let end = Some(segment.end).filter(|end| !end.is_base())?;
    let last = end.inst().or_else(|| end.next_inst().inst())?;
    let mut within = func.insts_before(func.after(last)).rev().take_while(|&inst| Some(inst) != segment.start.inst());
    within.find(|&inst| access(&func[inst]).is_some_and(|it| !it.is_store && it.slot == slot))
}
