//! Block placement, followed by the alignment of small hot loops to a cache line on CPUs whose prefetcher gains by it.
//!
//! ```text
//! bb.1:   =>   bb.1 (align 64):
//! ```

use codegen::analysis::{Frequencies, Loop, Loops};
use codegen::layout::placement;
use mir::Probability;

use crate::prelude::*;

const LINE_BYTES: u32 = 64;
/// The modes of `S_INST_PREFETCH`: how many lines ahead it fetches, of the four that the cache holds.
const ONE_AHEAD: i64 = 1;
const TWO_AHEAD: i64 = 2;

pub static PLACEMENT: Pass = Pass {
    run: |func, cx| {
        (placement::PASS.run)(func, cx)?;
        if func.st().has_inst_prefetch() && !func.st().has(Feature::InstFwdPrefetchBug) && !func.optimizes_for_size() {
            align_loops(func);
        }
        Ok(())
    },
    ..placement::PASS
};

fn align_loops(func: &mut Function) {
    let loops = Loops::of_function(func);
    let (frequencies, cold) = (Frequencies::new(func, &loops), Probability::new(1, 5));
    for pair in func.block_list().windows(2) {
        let (above, block) = (pair[0], pair[1]);
        let Some(id) = loops.of(block).filter(|&id| gains(func, &loops, id)) else { continue };
        let (own, header) = (frequencies.of(block), frequencies.of(loops[id].header));
        let is_hot = own >= cold.scale(frequencies.of_entry()) && own >= cold.scale(header);
        // Padding on a path that is often taken costs more than it gains.
        if is_hot && (!func.has_edge(above, block) || frequencies.of_edge(func, above, block) <= cold.scale(own)) {
            func[block].log_align = func[block].log_align.max(LINE_BYTES.ilog2() as _);
        }
    }
}

/// Whether the loop takes two or three lines. For three, the prefetcher is also told to keep more behind it.
fn gains(func: &mut Function, loops: &Loops, id: Loop) -> bool {
    let header = loops[id].header;
    if func[header].log_align != 0 {
        return true;
    }
    let size_of = |block: Block| {
        let code = func.insts(block).fold(0u32, |sum, inst| sum.saturating_add(func.code_size(inst)));
        code.saturating_add((1u32 << func[block].log_align.min(31)) / 2)
    };
    let size = loops[id].blocks.iter().map(|&block| size_of(block)).fold(0, u32::saturating_add);
    if !(2 * LINE_BYTES + 1..=3 * LINE_BYTES).contains(&size) {
        return (LINE_BYTES + 1..=2 * LINE_BYTES).contains(&size);
    }
    let exit_of = |id: Loop| {
        let mut exits = loops.exits(func, id);
        exits.next().filter(|_| exits.next().is_none())
    };
    let sets_mode = |inst: Option<Inst>| inst.is_some_and(|inst| func[inst].opcode() == op::S_INST_PREFETCH);
    let is_set_outside = loops.enclosing(header).filter_map(exit_of).any(|exit| sets_mode(func.first_non_debug(exit)));
    if let Some((before, exit)) = loops.preheader(func, id).zip(exit_of(id)).filter(|_| !is_set_outside) {
        let (entry, leave) = (func.before_terminators(before), Pos { block: exit, inst: func.first_non_debug(exit) });
        if !sets_mode(func.inst_before(entry)) {
            func.emit(entry, build(op::S_INST_PREFETCH).imm(ONE_AHEAD));
        }
        func.emit(leave, build(op::S_INST_PREFETCH).imm(TWO_AHEAD));
    }
    true
}
