//! Functions of any length, for seeing how time and memory grow.

use std::fmt::Write;

/// The instructions of one step: a load, three operations and a store.
const STEP_LENGTH: usize = 5;
const STEPS_IN_A_SMALL_BLOCK: usize = 4;

#[derive(Clone, Copy)]
pub enum Shape {
    OneBlock,
    /// A chain of small blocks, each of which a uniform branch may skip.
    ManyBlocks,
}

pub fn function(shape: Shape, instructions: usize) -> String {
    let mut text = String::from(
        "---\nname: long\ntracksRegLiveness: true\nmachineFunctionInfo:\n  isEntryFunction: true\n  \
         stackPtrOffsetReg: '$sgpr32'\n  sgprForEXECCopy: '$sgpr100_sgpr101'\n\
         stack:\n  - { id: 0, size: 4 }\nbody: |\n  bb.0:\n    liveins: $vgpr0_vgpr1, $sgpr0\n    \
         %0:vreg_64_align2 = COPY $vgpr0_vgpr1\n    %1:sreg_32 = COPY $sgpr0\n",
    );
    let mut line = |line: String| _ = writeln!(text, "    {line}");
    for step in 0..instructions / STEP_LENGTH {
        if matches!(shape, Shape::ManyBlocks) && step % STEPS_IN_A_SMALL_BLOCK == 0 {
            let block = step / STEPS_IN_A_SMALL_BLOCK * 2 + 1;
            line(format!("bb.{block}:"));
            line(format!("S_CMP_EQ_U32 %1, {step}, implicit-def $scc"));
            line(format!("S_CBRANCH_SCC1 %bb.{}, implicit $scc", block + 2));
            line(format!("bb.{}:", block + 1));
        }
        let ([a, b, c, d], offset) = ([2, 3, 4, 5].map(|number| step * 4 + number), step % 200 * 16);
        line(format!("%{a}:vgpr_32 = GLOBAL_LOAD_DWORD %0, {offset}, 0, implicit $exec :: (load (s32), addrspace 1)"));
        line(format!("%{b}:vgpr_32 = V_XOR_B32_e32 {step}, %{a}, implicit $exec"));
        line(format!("%{c}:vgpr_32 = V_MUL_LO_U32_e64 %{b}, %1, implicit $exec"));
        line(format!("%{d}:vgpr_32 = V_ADD_U32_e64 %{c}, %{a}, 0, implicit $exec"));
        line(format!("GLOBAL_STORE_DWORD %0, %{d}, {}, 0, implicit $exec :: (store (s32), addrspace 1)", offset + 8));
    }
    if matches!(shape, Shape::ManyBlocks) {
        line(format!("bb.{}:", (instructions / STEP_LENGTH).div_ceil(STEPS_IN_A_SMALL_BLOCK) * 2 + 1));
    }
    line("S_ENDPGM 0".into());
    text + "...\n"
}
