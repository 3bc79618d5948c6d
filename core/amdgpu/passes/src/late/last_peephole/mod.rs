//! Small rewrites that need the final order of blocks and instructions.
//!
//! ```text
//! $vcc = S_AND_B64 $exec, -1
//! S_CBRANCH_VCCNZ %bb.1, implicit killed $vcc    =>    S_CBRANCH_EXECNZ %bb.1
//! ```

mod branches;
mod index_mode;
mod unpack;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-pre-emit-peephole",
    title: "SI peephole optimizations",
    sentence: "Simplifies branches on VCC, drops branches over cheap code and repeated index modes, and unpacks work behind an MFMA.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    func.renumber_blocks();
    let (st, blocks) = (func.st(), func.block_list());
    for &block in &blocks {
        match func.before_terminators(block).inst.map(|inst| (inst, func[inst].opcode())) {
            Some((inst, op::S_CBRANCH_VCCZ | op::S_CBRANCH_VCCNZ)) => branches::simplify_vcc_test(func, inst),
            Some((inst, op::S_CBRANCH_EXECZ)) => branches::drop_short_skip(func, inst),
            _ => {}
        }
        if st.has(Feature::VgprIndexMode) {
            index_mode::drop_repeats(func, block);
        }
    }
    if st.has(Feature::Gfx940Insts) {
        blocks.into_iter().for_each(|block| unpack::unpack_behind_mfmas(func, block));
    }
    Ok(())
}
