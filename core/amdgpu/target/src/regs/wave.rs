//! The registers, classes and opcodes for a lane mask, which has one bit for each lane of the wave.

use crate::prelude::*;

macro_rules! wave {
    ($($field:ident: $type:ty = $narrow:expr, $wide:expr;)*) => {
        pub struct Wave {
            $(pub $field: $type,)*
        }

        impl Wave {
            pub const OF_32: Wave = Wave { $($field: $narrow,)* };
            pub const OF_64: Wave = Wave { $($field: $wide,)* };
        }
    };
}

wave! {
    size: u32 = 32, 64;
    exec: Reg = reg::EXEC_LO, reg::EXEC;
    vcc: Reg = reg::VCC_LO, reg::VCC;
    bool_class: RegClass = class::SReg_32, class::SReg_64;
    mask_class: RegClass = class::SReg_32_XM0_XEXEC, class::SReg_64_XEXEC;
    mov: Opcode = op::S_MOV_B32, op::S_MOV_B64;
    mov_term: Opcode = op::S_MOV_B32_term, op::S_MOV_B64_term;
    cmov: Opcode = op::S_CMOV_B32, op::S_CMOV_B64;
    cselect: Opcode = op::S_CSELECT_B32, op::S_CSELECT_B64;
    not: Opcode = op::S_NOT_B32, op::S_NOT_B64;
    and: Opcode = op::S_AND_B32, op::S_AND_B64;
    and_term: Opcode = op::S_AND_B32_term, op::S_AND_B64_term;
    and_n2: Opcode = op::S_ANDN2_B32, op::S_ANDN2_B64;
    and_n2_term: Opcode = op::S_ANDN2_B32_term, op::S_ANDN2_B64_term;
    and_save_exec: Opcode = op::S_AND_SAVEEXEC_B32, op::S_AND_SAVEEXEC_B64;
    and_save_exec_term: Opcode = op::S_AND_SAVEEXEC_B32_term, op::S_AND_SAVEEXEC_B64_term;
    or: Opcode = op::S_OR_B32, op::S_OR_B64;
    or_term: Opcode = op::S_OR_B32_term, op::S_OR_B64_term;
    or_n2: Opcode = op::S_ORN2_B32, op::S_ORN2_B64;
    or_save_exec: Opcode = op::S_OR_SAVEEXEC_B32, op::S_OR_SAVEEXEC_B64;
    xor: Opcode = op::S_XOR_B32, op::S_XOR_B64;
    xor_term: Opcode = op::S_XOR_B32_term, op::S_XOR_B64_term;
    xor_save_exec: Opcode = op::S_XOR_SAVEEXEC_B32, op::S_XOR_SAVEEXEC_B64;
    bfm: Opcode = op::S_BFM_B32, op::S_BFM_B64;
    wqm: Opcode = op::S_WQM_B32, op::S_WQM_B64;
}

impl Wave {
    /// The ordinary instruction for one that is marked as a terminator to keep spills above it.
    pub fn without_terminator(opcode: Opcode) -> Option<Opcode> {
        let pairs = [Wave::OF_32, Wave::OF_64].into_iter().flat_map(|wave| {
            let marked =
                [wave.mov_term, wave.and_term, wave.and_n2_term, wave.or_term, wave.xor_term, wave.and_save_exec_term];
            marked.into_iter().zip([wave.mov, wave.and, wave.and_n2, wave.or, wave.xor, wave.and_save_exec])
        });
        pairs.filter(|pair| pair.0 == opcode).map(|pair| pair.1).next()
    }
}
