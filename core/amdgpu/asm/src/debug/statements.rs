//! The instructions at which a debugger should stop although the line may not have changed.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::places::{line, location};
use amdgpu::prelude::*;

/// The first instruction with a line in each block that can be entered from another line.
pub(super) fn forced(func: &Function) -> FxHashSet<Inst> {
    let first_of = |block: Block| {
        let first = func.insts(block).find(|&inst| line(func, inst) != 0)?;
        let differs = |&pred: &Block| leaving_lines(func, pred, block).any(|leaving| leaving != line(func, first));
        func[block].preds().iter().any(differs).then_some(first)
    };
    func.blocks().filter_map(first_of).collect()
}

/// The last line that runs before control goes from one block to the other. Each of two branches has its own.
fn leaving_lines(func: &Function, from: Block, to: Block) -> impl Iterator<Item = u32> {
    let last_line = |skipped| {
        func.insts(from).rev().skip(skipped).map(|inst| line(func, inst)).find(|&line| line != 0).unwrap_or(0)
    };
    let ends_with_line = func.last_inst(from).is_some_and(|last| line(func, last) != 0);
    let lines = match func.target.analyze_exit(func, from) {
        Some(exit) if exit.is_conditional() && exit.otherwise.is_some() && ends_with_line => {
            [(exit.otherwise == Some(to)).then(|| last_line(0)), (exit.taken == Some(to)).then(|| last_line(1))]
        }
        _ => [Some(last_line(0)), None],
    };
    lines.into_iter().flatten()
}

/// Calls, and the best-ranked instructions of each source atom. Each stands for the run of its line that it is in, whose
/// first instruction is the one returned.
pub(super) fn key_insts(func: &Function) -> FxHashSet<Inst> {
    let mut keys = FxHashSet::default();
    let mut atoms: IndexMap<_, (u8, Vec<Inst>), FxBuildHasher> = IndexMap::default();
    for block in func.blocks() {
        // The first instruction of the current run, and the atom that it has been claimed for.
        let mut run: Option<(Inst, u64)> = None;
        for inst in func.insts(block).filter(|&inst| !func[inst].is_meta()) {
            let Some(place) = location(func, inst).filter(|place| place.line != 0) else { continue };
            run = run.filter(|run| line(func, run.0) == place.line).or(Some((inst, 0)));
            if func[inst].is_call() {
                keys.extend(run.take().map(|run| run.0));
            }
            if place.atom_group == 0 || place.atom_rank == 0 {
                continue;
            }
            run = run.map(|run| if run.1 == 0 || run.1 == place.atom_group { run } else { (inst, place.atom_group) });
            let (rank, members) = atoms.entry((place.inlined_at, place.atom_group)).or_default();
            match (*rank).cmp(&place.atom_rank) {
                std::cmp::Ordering::Less if *rank != 0 => continue,
                std::cmp::Ordering::Less => {}
                // llc means to drop this block's members, but only moves the others to the front.
                std::cmp::Ordering::Equal => {
                    let others: Vec<Inst> =
                        members.iter().copied().filter(|&member| func.block_of(member) != block).collect();
                    members[..others.len()].copy_from_slice(&others);
                }
                std::cmp::Ordering::Greater => members.clear(),
            }
            match &mut run {
                Some(run) => {
                    members.push(run.0);
                    (*rank, run.1) = (place.atom_rank, place.atom_group);
                }
                None if members.is_empty() => *rank = 0,
                None => {}
            }
        }
    }
    keys.extend(atoms.into_values().flat_map(|atom| atom.1));
    keys
}
