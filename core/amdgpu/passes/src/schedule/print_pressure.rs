//! `amdgpu-print-rp`: prints to standard error how many registers are live before and at each instruction.
//!
//! ```text
//! SGPR  VGPR
//! 0     1
//! 0     2      %1:vgpr_32 = V_NOT_B32_e32 %0:vgpr_32, implicit $exec
//! ```

use codegen::liveness::{LIVE_INTERVALS, LiveIntervals, LiveRange};
use mir::{put, table_order};

use super::tally::{Tally, live_at};
use super::usage::Usage;
use crate::demand::{LiveSet, lanes_in};
use crate::prelude::*;

const DOWNWARD: Flag<bool> =
    Flag::switch("amdgpu-print-rp-downward", false, "Counts the registers from the top of each block.");

pub static PASS: Pass = Pass {
    name: "amdgpu-print-rp",
    title: "",
    sentence: "Prints how many SGPRs and VGPRs are live at each instruction, and changes nothing.",
    group: Group::RegAlloc,
    requires: &[&LIVE_INTERVALS],
    keeps: Keeps::All,
    flags: &[DOWNWARD.spec],
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let live = cx.require::<LiveIntervals>()?;
    let mut text = format!("---\nname: {}\nbody:             |\n", func.name);
    for block in func.blocks() {
        write_block(&mut text, func, live, block);
    }
    func.warn(format_args!("{text}..."));
    Ok(())
}

/// What a walk through a block has found.
struct Walk {
    live_in: LiveSet,
    /// The usage before and at each instruction.
    rows: Vec<[Usage; 2]>,
    live_out: LiveSet,
}

impl Walk {
    fn down(func: &Function, live: &LiveIntervals, block: Block) -> Walk {
        let code = func.insts(block).without_debug();
        let live_in = match code.clone().next() {
            Some(first) => live_at(func, live, live.slot(func, first).base()),
            None if func.insts(block).next().is_none() => live_at(func, live, live.slots.start(block)),
            // llc loses track in a block with nothing but debug values.
            None => LiveSet::new(),
        };
        let mut tally = Tally::new(func, &live_in);
        let rows = code.map(|inst| [tally.now, tally.step_down(func, live, inst)]).collect();
        Walk { live_out: tally.live_set(func), rows, live_in }
    }

    fn up(func: &Function, live: &LiveIntervals, block: Block) -> Walk {
        let live_out = live_at(func, live, live.slots.end(block).prev_slot());
        let mut tally = Tally::new(func, &live_out);
        let mut rows = Vec::new();
        for inst in func.insts(block).without_debug().rev() {
            let peak = tally.now.max(tally.step_up(func, live, inst));
            rows.push([tally.now, peak]);
        }
        rows.reverse();
        Walk { live_in: tally.live_set(func), rows, live_out }
    }
}

fn write_block(out: &mut String, func: &Function, live: &LiveIntervals, block: Block) {
    let (start, last) = (live.slots.start(block), live.slots.end(block).prev_slot());
    let is_downward = func.options.get(DOWNWARD);
    let walk = if is_downward { Walk::down(func, live, block) } else { Walk::up(func, live, block) };
    let columns = |usage: Usage| format!("    {:<5} {:<5}", usage.sgprs(), usage.larger_bank());

    put!(out, "  bb.{}", func[block].number());
    match (func.block_name(block), func[block].ir_block) {
        (Some(name), _) => put!(out, ".{name}"),
        (None, Some(unnamed)) => put!(out, " ({})", func.ir.show_block_in_mir(unnamed)),
        (None, None) => {}
    }
    out.push_str(":\n");
    write_set(out, "Live-in: ", &walk.live_in);
    if !is_downward {
        write_mismatch(out, &walk.live_in, &live_at(func, live, start));
    }
    out.push_str("    SGPR  VGPR\n");
    let mut rows = walk.rows.iter();
    for inst in func.insts(block) {
        let row = if func[inst].is_debug() { None } else { rows.next() };
        let margin = row.map_or(String::new(), |&[before, at]| format!("{}\n{}", columns(before), columns(at)));
        put!(out, "{margin:15}  {}\n", func.dump_inst(inst));
    }
    put!(out, "{}\n", columns(Usage::of_set(func, &walk.live_out)));
    write_set(out, "Live-out:", &walk.live_out);
    if is_downward {
        write_mismatch(out, &walk.live_out, &live_at(func, live, last));
    }

    let mut passing = LiveSet::new();
    for &(reg, entering) in &walk.live_in {
        let at_both_ends = entering & lanes_in(&walk.live_out, reg).unwrap_or(LaneMask::NONE);
        let unchanged = |range: &LiveRange, lanes: LaneMask| {
            let is_one_value = range.segment_at(start).is_some_and(|segment| segment.contains(last));
            if is_one_value && at_both_ends.covers(lanes) { lanes } else { LaneMask::NONE }
        };
        let lanes = match live[reg].has_subs() {
            true => live[reg].subs.iter().fold(LaneMask::NONE, |all, sub| all | unchanged(&sub.range, sub.lanes)),
            false => unchanged(&live[reg].main, func.lanes_of(reg)),
        };
        if lanes.any() {
            passing.push((reg, lanes));
        }
    }
    write_set(out, "Live-thr:", &passing);
    put!(out, "{}\n", columns(Usage::of_set(func, &passing)));
}

fn write_set(out: &mut String, title: &str, set: &LiveSet) {
    put!(out, "    {title}");
    for (reg, lanes) in set {
        put!(out, " %{}:{lanes}", reg.index());
    }
    out.push('\n');
}

/// Says where a walk has ended with other lanes than the live intervals have.
fn write_mismatch(out: &mut String, walked: &LiveSet, known: &LiveSet) {
    if walked == known {
        return;
    }
    write_set(out, "mis LIS: ", known);
    let in_table_order =
        |set: &LiveSet| table_order::arranged(set.iter().map(|&entry| (table_order::hash(entry.0.bits()), entry)));
    for (reg, lanes) in in_table_order(walked) {
        match lanes_in(known, reg) {
            None => put!(out, "      %{}:L{lanes} isn't found in LIS reported set\n", reg.index()),
            Some(other) if other != lanes => {
                put!(out, "      %{} masks doesn't match: LIS reported {other}, tracked {lanes}\n", reg.index());
            }
            Some(_) => {}
        }
    }
    for (reg, lanes) in in_table_order(known).into_iter().filter(|&(reg, _)| lanes_in(walked, reg).is_none()) {
        put!(out, "      %{}:L{lanes} isn't found in tracked set\n", reg.index());
    }
}
