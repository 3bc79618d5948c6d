//! Decides, for each copy from a vector to a scalar register, whether the scalar code behind it is worth keeping.
//!
//! Keeping it saves one vector instruction for each scalar one. It costs a lane read for each dword, a move for each
//! place where the chain goes back to vector registers, and the lane reads of other copies that feed the same chain.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::{is_scalar_to_vector, to_vector};
use crate::prelude::*;

/// The least gain for which a chain stays scalar.
const LEAST_GAIN: usize = 3;

struct Crossing {
    copy: Inst,
    /// The scalar instructions that depend on it.
    chain: IndexSet<Inst, FxBuildHasher>,
    ways_back: usize,
    lane_reads: usize,
    /// The other crossings that feed the most shared instruction of the chain.
    siblings: Vec<usize>,
    cost: usize,
    is_doomed: bool,
    has_moved: bool,
}

#[derive(Default)]
pub(super) struct Crossings {
    all: Vec<Crossing>,
    known: FxHashSet<Inst>,
    /// The crossings that each instruction depends on.
    feeders: FxHashMap<Inst, Vec<usize>>,
}

impl Crossings {
    /// Follows the value of `copy` through the scalar code.
    pub fn add(&mut self, func: &mut Function, copy: Inst) {
        if !self.known.insert(copy) {
            return;
        }
        let (mut chain, mut ways_back) = (IndexSet::default(), 0);
        let (mut seen, mut pending) = (FxHashSet::default(), vec![copy]);
        while let Some(inst) = pending.pop() {
            if !seen.insert(inst) {
                continue;
            }
            let builds_vector = func[inst].is_reg_sequence() && func.is_vgpr(func[inst].op(0).reg());
            if builds_vector || (is_scalar_to_vector(func, inst) && !to_vector::keep_scalar(func, inst)) {
                ways_back += 1;
                continue;
            }
            self.feeders.entry(inst).or_default().push(self.all.len());
            let readers = scalar_readers(func, inst);
            chain.extend(readers.iter().filter(|&&reader| func[reader].is_salu()));
            pending.extend(readers);
        }
        let lane_reads = func.bits_of(func[copy].op(0).reg()) as usize / 32;
        self.all.push(Crossing {
            copy,
            chain,
            ways_back,
            lane_reads,
            siblings: Vec::new(),
            cost: 0,
            is_doomed: false,
            has_moved: false,
        });
    }

    /// The copies whose chains move to the vector unit, and those that become lane reads.
    pub fn decide(mut self, func: &Function) -> (Vec<Inst>, Vec<Inst>) {
        let mut doomed: Vec<usize> = (0..self.all.len()).filter(|&id| self.judge(func, id)).collect();
        let mut moving = Vec::new();
        while let Some(id) = doomed.pop() {
            if self.all[id].has_moved {
                continue;
            }
            // What moves with this chain no longer counts in favour of those that share it.
            let chain = self.all[id].chain.clone();
            for sibling in self.all[id].siblings.clone() {
                if !self.all[sibling].has_moved && !self.all[sibling].is_doomed {
                    self.all[sibling].chain.retain(|inst| !chain.contains(inst));
                    doomed.extend(self.judge(func, sibling).then_some(sibling));
                }
                self.all[sibling].siblings.retain(|&other| other != id);
            }
            self.all[id].has_moved = true;
            moving.push(self.all[id].copy);
        }
        self.all.iter().for_each(|crossing| crossing.explain(func));
        (moving, self.all.iter().filter(|crossing| !crossing.has_moved).map(|crossing| crossing.copy).collect())
    }

    /// Whether the chain is not worth keeping.
    fn judge(&mut self, func: &Function, id: usize) -> bool {
        let feeders = self.all[id].chain.iter().map(|inst| self.feeders.get(inst).map_or(&[][..], Vec::as_slice));
        let Some(most_shared) = feeders.rev().max_by_key(|feeders| feeders.len()) else { return true };
        let siblings: Vec<usize> = most_shared.iter().copied().filter(|&other| other != id).collect();
        let waiting = siblings.iter().map(|&other| &self.all[other]).filter(|other| !other.has_moved);
        let sources: FxHashSet<RegPart> = waiting.map(|other| func[other.copy].op(1).part()).collect();
        let crossing = &mut self.all[id];
        crossing.siblings = siblings;
        crossing.cost = crossing.ways_back + crossing.lane_reads + sources.len();
        crossing.is_doomed = crossing.chain.len() < crossing.cost + LEAST_GAIN;
        crossing.is_doomed
    }
}

impl Crossing {
    fn explain(&self, func: &Function) {
        let (length, cost) = (self.chain.len(), self.cost.max(self.lane_reads));
        let users = if length == 1 { "scalar instruction depends" } else { "scalar instructions depend" };
        let moves = if cost == 1 { "lane read or move" } else { "lane reads and moves" };
        let balance = || format!("{length} {users} on it, at a cost of {cost} {moves}");
        if self.has_moved {
            func.declined(&[self.copy], || {
                format!("not read with V_READFIRSTLANE_B32: {}, and the gain must be {LEAST_GAIN}", balance())
            });
        } else {
            func.did(&[self.copy], || format!("read with V_READFIRSTLANE_B32: {}", balance()));
        }
    }
}

/// The instructions that read the scalar result of `inst`, which for a comparison is SCC.
fn scalar_readers(func: &Function, inst: Inst) -> Vec<Inst> {
    let (data, result) = (&func[inst], func[inst].op(0).reg());
    if (data.is_salu() && data.is_compare()) || (data.is_copy() && result == reg::SCC) {
        let below = func.insts_from(func.after(inst)).take_while(|&below| !func[below].defines_reg(reg::SCC));
        below.filter(|&below| func[below].reads_reg(reg::SCC)).collect()
    } else if data.num_explicit_defs() != 0 && result.is_virt() && func.is_sgpr(result) && !data.is_valu() {
        func.all_users(result).collect()
    } else {
        Vec::new()
    }
}
