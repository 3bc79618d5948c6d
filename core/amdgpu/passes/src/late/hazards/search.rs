//! Looking back from an instruction for the cause of a hazard.

use std::hash::Hash;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use crate::prelude::*;

/// What a search makes of one earlier instruction.
pub enum Verdict {
    Cause,
    /// Nothing before it matters.
    Shield,
    /// It puts this many wait states in between.
    Passes(u32),
}

#[derive(Clone, Copy)]
pub struct Found {
    pub cause: Inst,
    /// The wait states between it and the start of the search.
    pub distance: u32,
}

pub fn wait_states(data: &InstData) -> u32 {
    match data.opcode() {
        op::S_NOP => (data.op(0).imm() as u32).wrapping_add(1),
        _ => u32::from(!data.is_meta()),
    }
}

/// The nearest cause less than `reach` wait states before `from`. As in llc, each block is entered only by the first
/// path that a depth-first walk finds to it, which may not be the shortest.
pub fn nearest(
    func: &Function,
    from: Inst,
    reach: u32,
    judge: &mut dyn FnMut(Inst, &InstData) -> Verdict,
) -> Option<Found> {
    let mut best: Option<Found> = None;
    let mut entered = FxHashSet::default();
    let mut forks: SmallVec<[(std::slice::Iter<Block>, u32); 4]> = SmallVec::new();
    let (mut end, mut distance) = (func.before(from), 0u32);
    loop {
        let mut earlier = std::iter::successors(func.any_inst_before(end), |&inst| func.prev_any(inst));
        let is_open = earlier.all(|inst| match &func[inst] {
            data if data.is_bundle() => true,
            data => match judge(inst, data) {
                Verdict::Cause => {
                    best = best.filter(|best| best.distance <= distance).or(Some(Found { cause: inst, distance }));
                    false
                }
                // Its length is unknown, and may be nothing.
                _ if data.is_inline_asm() => true,
                Verdict::Shield => false,
                Verdict::Passes(states) => {
                    distance = distance.saturating_add(states);
                    distance < reach
                }
            },
        });
        if is_open {
            forks.push((func[end.block].preds().iter(), distance));
        }
        (end, distance) = loop {
            let Some((preds, distance)) = forks.last_mut() else { return best };
            match preds.find(|&&pred| entered.insert(pred)) {
                Some(&pred) => break (func.end(pred), *distance),
                None => forks.pop(),
            };
        };
    }
}

/// A cause at any distance with no shield after it.
pub fn unshielded(
    func: &Function,
    from: Inst,
    is_cause: &dyn Fn(Inst, &InstData) -> bool,
    is_shield: &dyn Fn(&InstData) -> bool,
) -> Option<Inst> {
    let mut judge = |inst, data: &InstData| match is_cause(inst, data) {
        true => Verdict::Cause,
        false if is_shield(data) => Verdict::Shield,
        false => Verdict::Passes(0),
    };
    nearest(func, from, 1, &mut judge).map(|found| found.cause)
}

/// A pattern of several instructions, which is matched backward. Its value is what has been seen on one path.
pub trait Trail: Clone + Eq + Hash {
    /// The number in [`Verdict::Passes`] means nothing here.
    fn judge(&mut self, data: &InstData) -> Verdict;

    /// Goes past an instruction that takes time.
    fn pass(&mut self, data: &InstData);
}

/// The instruction that completes the pattern on some path to `from`.
pub fn follow(func: &Function, from: Inst, start: impl Trail) -> Option<Inst> {
    let mut paths: IndexSet<_, FxBuildHasher> = IndexSet::default();
    let (mut end, mut trail) = (func.before(from), start);
    for done in 0.. {
        let mut is_open = true;
        let earlier = std::iter::successors(func.any_inst_before(end), |&inst| func.prev_any(inst));
        for inst in earlier.filter(|&inst| !func[inst].is_bundle()) {
            let data = &func[inst];
            match trail.judge(data) {
                Verdict::Cause => return Some(inst),
                Verdict::Shield => {
                    is_open = false;
                    break;
                }
                Verdict::Passes(_) if data.is_inline_asm() || data.is_meta() => {}
                Verdict::Passes(_) => trail.pass(data),
            }
        }
        if is_open {
            paths.extend(func[end.block].preds().iter().map(|&pred| (pred, trail.clone())));
        }
        let (block, seen) = paths.get_index(done)?;
        (end, trail) = (func.end(*block), seen.clone());
    }
    None
}
