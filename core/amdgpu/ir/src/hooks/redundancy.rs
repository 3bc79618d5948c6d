//! The intrinsics that early-cse takes for loads.

use amdgpu_facts::intrinsic::{DS_ORDERED_ADD, DS_ORDERED_SWAP};
use ir_passes::redundancy::cse::Hooks;

use crate::prelude::*;

/// LLVM's numbers for orderings.
const UNORDERED: u64 = 1;
const SEQUENTIALLY_CONSISTENT: u64 = 7;

pub const HOOKS: Hooks = Hooks { as_load };

fn as_load(ir: &Module, call: ValueId) -> Option<(ValueId, bool)> {
    let (DS_ORDERED_ADD | DS_ORDERED_SWAP) = ir.intrinsic(call)? else { return None };
    let &[pointer, _, ordering, _, volatile, ..] = ir[call].args() else { return None };
    let ordering = ir.as_uint(ordering)?;
    (ordering <= SEQUENTIALLY_CONSISTENT).then(|| (pointer, ordering > UNORDERED || !ir.is_zero(volatile)))
}
