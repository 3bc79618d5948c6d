//! Lets a new wave issue its loads ahead of older waves that are busy with long arithmetic.
//!
//! ```text
//!                                        S_SETPRIO 3
//! $vgpr0 = V_MOV_B32 0                   $vgpr0 = V_MOV_B32 0
//! $vgpr1 = BUFFER_LOAD_DWORD ...    =>   $vgpr1 = BUFFER_LOAD_DWORD ...; S_SETPRIO 0
//! ; much arithmetic                      ; much arithmetic
//! ```

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-set-wave-priority",
    title: "Set wave priority",
    sentence: "Raises a wave's priority until it has issued the loads that come before long arithmetic.",
    group: Group::Late,
    optional: true,
    is_unregistered: true,
    flags: &[THRESHOLD.spec],
    run,
    ..Pass::BASE
};

const THRESHOLD: Flag<u32> = Flag::count(
    "amdgpu-set-wave-priority-valu-insts-threshold",
    100,
    "How many vector instructions in a row make the load before them urgent.",
);

const HIGH: i64 = 3;
const LOW: i64 = 0;

#[derive(Clone, Copy, Default)]
struct Outlook {
    /// The longest run of vector arithmetic from the top of the block, which may go on in later blocks.
    opening_run: u32,
    last_load: Option<Inst>,
    /// Whether a load that long arithmetic follows is in the block, or after it.
    is_urgent: bool,
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if !func.info().convention.is_entry() {
        return Ok(());
    }
    let outlooks = survey(func);
    if !outlooks[func.entry()].is_urgent {
        return Ok(());
    }
    let start = func.skip_while(func.start(func.entry()), |_, data| !data.is_valu() && !data.is_terminator());
    let raise = func.emit(start, build(op::S_SETPRIO).imm(HIGH));
    func.did(&[raise], || "Goes ahead of other waves, to issue the loads that long arithmetic follows.".into());
    for block in lowering_blocks(func, |block| outlooks[block].is_urgent) {
        let at = outlooks[block].last_load.map_or(func.start(block), |load| func.after(load));
        let lower = func.emit(at, build(op::S_SETPRIO).imm(LOW));
        func.did(&[lower], || "Returns to normal priority: no urgent load follows.".into());
    }
    Ok(())
}

/// One walk from the end, so what follows a loop's way back is not seen.
fn survey(func: &Function) -> SecondaryMap<Block, Outlook> {
    let attribute = func.attr("amdgpu-wave-priority-threshold").and_then(mir::yaml::parse_integer);
    let threshold = attribute.and_then(|value| u32::try_from(value).ok()).unwrap_or(func.options.get(THRESHOLD));
    let mut outlooks: SecondaryMap<Block, Outlook> = SecondaryMap::new();
    for block in func.post_order() {
        let last_load = func.insts(block).rev().find(|&inst| func[inst].is_vmem() && func[inst].may_load());
        // An LDS access ends a run.
        let mut runs = vec![0u32];
        for inst in func.insts_from(last_load.map_or(func.start(block), |load| func.after(load))) {
            match runs.last_mut() {
                _ if func[inst].is_ds() => runs.push(0),
                Some(run) if func[inst].is_valu() => *run += 1,
                _ => {}
            }
        }
        let opening_run = |runs: &[u32]| if last_load.is_some() { 0 } else { runs[0] };
        outlooks[block].opening_run = opening_run(&runs);
        let next = || func[block].succs().iter().map(|&succ| outlooks[succ]);
        if let Some(run) = runs.last_mut() {
            *run = run.saturating_add(next().map(|it| it.opening_run).max().unwrap_or(0));
        }
        let is_urgent =
            next().any(|it| it.is_urgent) || last_load.is_some() && runs.iter().any(|&run| run >= threshold);
        outlooks[block] = Outlook { opening_run: opening_run(&runs), last_load, is_urgent };
    }
    outlooks
}

/// The last urgent block of each path, or the block after it where that one also leads to urgent ones.
fn lowering_blocks(func: &Function, is_urgent: impl Fn(Block) -> bool) -> BTreeSet<Block> {
    let mut blocks = BTreeSet::new();
    for block in func.blocks() {
        let urgent_preds = || func[block].preds().iter().copied().filter(|&pred| is_urgent(pred));
        if is_urgent(block) {
            if func[block].succs().is_empty() {
                blocks.insert(block);
            }
        } else if urgent_preds().any(|pred| func[pred].succs().iter().any(|&succ| is_urgent(succ))) {
            blocks.insert(block);
        } else {
            blocks.extend(urgent_preds());
        }
    }
    blocks
}
