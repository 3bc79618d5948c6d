//! Block placement, followed by the alignment of small hot loops to a cache line on CPUs whose prefetcher gains by it,
//! and of loops whose IR asks for it.
//!
//! ```text
//! bb.1:   =>   bb.1 (align 64):
//! ```

use codegen::analysis::{Frequencies, Loop, Loops};
use codegen::layout::placement;
use mir::Probability;
use mir::flags::Spec;
use mir::ir::MdId;

use crate::prelude::*;

const LINE_BYTES: u32 = 64;
/// The modes of `S_INST_PREFETCH`: how many lines ahead it fetches, of the four that the cache holds.
const ONE_AHEAD: i64 = 1;
const TWO_AHEAD: i64 = 2;

const LEAVE_LOOPS: Flag<bool> =
    Flag::switch("amdgpu-disable-loop-alignment", false, "Does not align loops for the instruction prefetcher.");

pub static PLACEMENT: Pass =
    Pass { flags: &FLAGS, run: |func, _| placement::run_with(func, align_loops), ..placement::PASS };

/// Those of placement, then our own.
static FLAGS: [Spec; placement::PASS.flags.len() + 1] = {
    let mut flags = [LEAVE_LOOPS.spec; placement::PASS.flags.len() + 1];
    flags.split_at_mut(placement::PASS.flags.len()).0.copy_from_slice(placement::PASS.flags);
    flags
};

fn align_loops(func: &mut Function) {
    let st = func.st();
    let prefetches = st.has_inst_prefetch() && !st.has(Feature::InstFwdPrefetchBug) && !func.options.get(LEAVE_LOOPS);
    if func.optimizes_for_size() || !prefetches && func.blocks().all(|block| loop_id(func, block).is_none()) {
        return;
    }
    let loops = Loops::of_function(func);
    let (frequencies, cold) = (Frequencies::new(func, &loops), Probability::new(1, 5));
    for pair in func.block_list().windows(2) {
        let (above, block) = (pair[0], pair[1]);
        let Some(id) = loops.of(block) else { continue };
        let of_header = func[loops[id].header].log_align;
        let for_prefetcher = match of_header {
            _ if !prefetches => 0,
            0 if gains(func, &loops, id) => LINE_BYTES.ilog2() as u8,
            settled => settled,
        };
        let log_align = for_prefetcher.max(asked_log_align(func, &loops, id).unwrap_or(0));
        if log_align == 0 {
            continue;
        }
        let (own, header) = (frequencies.of(block), frequencies.of(loops[id].header));
        let is_hot = own >= cold.scale(frequencies.of_entry()) && own >= cold.scale(header);
        // Padding on a path that is often taken costs more than it gains.
        if is_hot && (!func.has_edge(above, block) || frequencies.of_edge(func, above, block) <= cold.scale(own)) {
            func[block].log_align = log_align;
        }
    }
}

/// The hints on the IR branch that `latch` comes from.
fn loop_id(func: &Function, latch: Block) -> Option<MdId> {
    let branch = func.ir.terminator_of(func[latch].ir_block?)?;
    func.ir.value_attachment(branch, "llvm.loop")
}

/// The hint `llvm.loop.align`, which counts only if all the ways back agree on their hints.
fn asked_log_align(func: &Function, loops: &Loops, id: Loop) -> Option<u8> {
    let (module, mut ids) = (&func.ir, loops.latches(func, id).map(|latch| loop_id(func, latch)));
    let node = ids.next()??;
    if ids.any(|other| other != Some(node)) || module.md_operand(node, 0) != Some(node) {
        return None;
    }
    let is_alignment =
        |&&hint: &&MdId| module.md_operand(hint, 0).and_then(|name| module.md_string(name)) == Some("llvm.loop.align");
    let &hint = module.md_operands(node).iter().flatten().rfind(is_alignment)?;
    Some(module.md_uint(module.md_operand(hint, 1)?)?.checked_ilog2()?.min(31) as u8)
}

/// Whether the loop takes two or three lines. For three, the prefetcher is also told to keep more behind it.
fn gains(func: &mut Function, loops: &Loops, id: Loop) -> bool {
    let header = loops[id].header;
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
    let is_set_outside =
        loops.enclosing(header).skip(1).filter_map(exit_of).any(|exit| sets_mode(func.first_non_debug(exit)));
    if let Some((before, exit)) = loops.preheader(func, id).zip(exit_of(id)).filter(|_| !is_set_outside) {
        let (entry, leave) = (func.before_terminators(before), Pos { block: exit, inst: func.first_non_debug(exit) });
        let (is_set, is_restored) = (sets_mode(func.inst_before(entry)), sets_mode(leave.inst));
        if !is_set {
            func.emit(entry, build(op::S_INST_PREFETCH).imm(ONE_AHEAD));
        }
        if !is_restored {
            func.emit(leave, build(op::S_INST_PREFETCH).imm(TWO_AHEAD));
        }
    }
    true
}
