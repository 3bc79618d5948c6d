//! Sets a pair of SGPRs aside before allocation if some jump may turn out too far for one instruction.
//!
//! ```text
//! longBranchReservedReg: ''   =>   longBranchReservedReg: '$sgpr100_sgpr101'
//! ```

use crate::late::far_branches::{OFFSET_BITS, offset_bits};
use crate::prelude::*;

const FACTOR: Flag<f64> = Flag::real(
    "amdgpu-long-branch-factor",
    1.0,
    "Scales the guessed length of branches when SGPRs are reserved for far ones.",
);
const GUESSED_INST_BYTES: u64 = 8;

pub static PASS: Pass = Pass {
    name: "amdgpu-pre-ra-long-branch-reg",
    title: "AMDGPU Pre-RA Long Branch Reg",
    sentence: "Reserves a pair of SGPRs if the function looks long enough to need a far jump.",
    group: Group::RegAlloc,
    keeps: Keeps::All,
    flags: &[FACTOR.spec, OFFSET_BITS.spec],
    run: |func, _| run(func),
    ..Pass::BASE
};

fn run(func: &mut Function) -> Result<()> {
    let factor: f64 = func.options.get(FACTOR);
    let (mut starts, mut end) = (std::collections::BTreeMap::new(), 0);
    for block in func.blocks() {
        starts.insert(block, end);
        end += GUESSED_INST_BYTES * func.insts(block).filter(|&inst| !func[inst].is_meta()).count() as u64;
    }
    // llc takes the target's distance from the start of the function, wherever the jump is.
    let jumps = func
        .blocks()
        .filter_map(|block| func.last_non_debug(block))
        .filter(|&last| func[last].is_unconditional_branch());
    let mut targets = jumps.filter_map(|jump| func[jump].op(0).as_block());
    let is_far = targets.any(|target| (factor * starts[&target] as f64) as i64 / 4 > 1 << (offset_bits(func) - 1));
    drop(targets);
    if is_far && let Some(pair) = func.unused_reg(class::SGPR_64, true) {
        func.info_mut().long_branch_reg = pair;
    }
    Ok(())
}
