//! `IGLP_OPT 1`: a matrix product that runs one wave, and so must hide its own latencies. One matrix instruction goes
//! between any two accesses to memory.

use rustc_hash::FxHashMap;

use super::Visit;
use super::kinds::{Kinds, is_matrix};
use super::step::{Condition, Step, Tie, View, is_lds_read, is_permute};
use crate::prelude::*;
use crate::schedule::graph::{NodeId, Side};

/// Counts of LDS writes, taken before the first scheduling. As in llc, two of them add up over all regions.
#[derive(Default)]
pub struct Writes {
    all: usize,
    /// Those whose data goes through `V_PERM_B32`.
    permuted: usize,
    /// Those of the permuted ones whose registers are refilled by the same loads as another's.
    paired: usize,
}

/// A step of the part that writes to LDS and loads the next data.
#[derive(Clone, Copy)]
enum Beat {
    Matrix,
    Permutes,
    PermutedWrite,
    Write,
    Loads,
    /// Loads into the registers that the write so many steps before has freed.
    Refill(usize),
}

use Beat::*;

const PERMUTED: &[Beat] = &[Permutes, PermutedWrite, Refill(1), Matrix, Refill(3), Matrix];
const PLAIN: &[Beat] = &[Write, Loads, Matrix];
const PAIRED: &[Beat] =
    &[Permutes, PermutedWrite, Matrix, Permutes, PermutedWrite, Matrix, Refill(2), Matrix, Refill(4), Matrix];

impl Beat {
    fn step(self) -> Step {
        let loads = Step::new(Kinds::VMEM_READ, 4);
        match self {
            Matrix => Step::new(Kinds::MATRIX, 1),
            Permutes => Step::new(Kinds::VALU, 4).only(Condition::PermutesFor { writes: Vec::new() }),
            PermutedWrite => Write.step().only(Condition::Follows(1, Tie::Edge)),
            Write => Step::new(Kinds::DS_WRITE, 1),
            Loads => loads.only(Condition::FitsLoad),
            Refill(back) => loads.only(Condition::Refills { back, permutes: Vec::new() }).only(Condition::FitsLoad),
        }
    }
}

/// One pipeline for arithmetic, and one for memory.
pub fn pipelines(view: &View, visit: Visit, writes: &mut Writes) -> [Vec<Step>; 2] {
    if visit == Visit::First {
        let mut found = view.all(|data| data.is_ds() && data.may_store() && !data.may_load());
        writes.all += found.len();
        found.retain(|&write| !view.next_to(write, Side::Top, is_permute).is_empty());
        writes.permuted = found.len();
        writes.paired += count_paired(view, &found);
    }
    let products = view.all(is_matrix);
    let turns = if writes.permuted > 0 { products.len() } else { 0 };
    let arithmetic = (0..turns).flat_map(|_| [Matrix.step(), Step::new(Kinds::VALU, 2)]).collect();

    let first_products = products.into_iter().take(4).collect();
    let mut memory = vec![Step::new(Kinds::DS_READ, 4).only(Condition::Feeds(first_products)), Matrix.step()];
    for _ in 4..view.all(is_lds_read).len() {
        memory.extend([Step::new(Kinds::DS_READ, 1), Matrix.step()]);
    }
    for (beats, times) in [
        (PERMUTED, writes.permuted.saturating_sub(writes.paired)),
        (PLAIN, writes.all.saturating_sub(writes.permuted)),
        (PAIRED, writes.paired),
    ] {
        memory.extend(beats.repeat(times).into_iter().map(Beat::step));
    }
    [arithmetic, memory]
}

/// A write pairs with an earlier, unpaired one if no load that waits for its permutes is new.
fn count_paired(view: &View, writes: &[NodeId]) -> usize {
    let mut owners: FxHashMap<NodeId, NodeId> = FxHashMap::default();
    let mut paired: Vec<NodeId> = Vec::new();
    for &write in writes {
        let permutes = view.next_to(write, Side::Top, is_permute);
        let refills = |&permute: &NodeId| view.next_to(permute, Side::Bottom, |data| data.is_vmem() && data.may_load());
        let mut partner = None;
        let mut has_own_load = false;
        for load in permutes.iter().flat_map(refills) {
            match owners.get(&load) {
                Some(owner) if !has_own_load && paired.contains(owner) => {
                    partner = None;
                    break;
                }
                Some(&owner) if !has_own_load => partner = Some(owner),
                _ => {
                    has_own_load = true;
                    owners.insert(load, write);
                }
            }
        }
        if let Some(partner) = partner
            && !has_own_load
        {
            paired.extend([partner, write]);
        }
    }
    paired.len()
}
