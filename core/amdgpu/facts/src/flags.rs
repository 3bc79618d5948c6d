//! The flags that the target puts on opcodes, register classes and intrinsics.

use mir::facts::blob::{U8s, U32s};
use mir::{Intrinsic, Opcode, RegClass};

use crate::facts;
use crate::storage::{Table, blob, table};

bitflags::bitflags! {
    /// An opcode's encoding family and main properties: [`mir::Desc::target_flags`].
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct InstFlags: u64 {
        const SALU = 1;
        const VALU = 1 << 1;
        const SOP1 = 1 << 2;
        const SOP2 = 1 << 3;
        const SOPC = 1 << 4;
        const SOPK = 1 << 5;
        const SOPP = 1 << 6;
        const VOP1 = 1 << 7;
        const VOP2 = 1 << 8;
        const VOPC = 1 << 9;
        const VOP3 = 1 << 10;
        const VOP3P = 1 << 12;
        const VINTRP = 1 << 13;
        const SDWA = 1 << 14;
        const DPP = 1 << 15;
        const TRANS = 1 << 16;
        const MUBUF = 1 << 17;
        const MTBUF = 1 << 18;
        const SMRD = 1 << 19;
        const MIMG = 1 << 20;
        const VIMAGE = 1 << 21;
        const VSAMPLE = 1 << 22;
        const EXP = 1 << 23;
        const FLAT = 1 << 24;
        const DS = 1 << 25;
        const SPILL = 1 << 26;
        const LDSDIR = 1 << 28;
        const VINTERP = 1 << 29;
        const VOPD3 = 1 << 30;
        const VM_CNT = 1 << 32;
        const EXP_CNT = 1 << 33;
        const LGKM_CNT = 1 << 34;
        const WQM = 1 << 35;
        const DISABLE_WQM = 1 << 36;
        const GATHER4 = 1 << 37;
        const TENSOR_CNT = 1 << 38;
        const SCALAR_STORE = 1 << 39;
        const FIXED_SIZE = 1 << 40;
        const ASYNC_CNT = 1 << 41;
        const VOP3_OPSEL = 1 << 42;
        const MAYBE_ATOMIC = 1 << 43;
        const RENAMED_IN_GFX9 = 1 << 44;
        const FP_CLAMP = 1 << 45;
        const INT_CLAMP = 1 << 46;
        const CLAMP_LO = 1 << 47;
        const CLAMP_HI = 1 << 48;
        const PACKED = 1 << 49;
        const D16_BUF = 1 << 50;
        const FLAT_GLOBAL = 1 << 51;
        const FP_DP_ROUNDING = 1 << 52;
        const FP_ATOMIC = 1 << 53;
        const MAI = 1 << 54;
        const DOT = 1 << 55;
        const FLAT_SCRATCH = 1 << 56;
        const ATOMIC_NO_RET = 1 << 57;
        const ATOMIC_RET = 1 << 58;
        const WMMA = 1 << 59;
        const TIED_SOURCE_NOT_READ = 1 << 60;
        const NEVER_UNIFORM = 1 << 61;
        const GWS = 1 << 62;
        const SWMMAC = 1 << 63;
    }

    /// What LLVM's further tables say about an opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u32 {
        /// A MUBUF or MTBUF instruction with that operand.
        const BUFFER_VADDR = 1;
        const BUFFER_SRSRC = 1 << 1;
        const BUFFER_SOFFSET = 1 << 2;
        const BUFFER_INVALIDATE = 1 << 3;
        const BUFFER_TFE = 1 << 4;
        /// A scalar load through a buffer descriptor.
        const SMEM_BUFFER = 1 << 5;
        /// A double-precision matrix instruction.
        const DGEMM = 1 << 6;
        /// A matrix instruction that runs on the XDL unit of gfx940 and later.
        const MFMA_XDL = 1 << 7;
        const WMMA_XDL = 1 << 8;
        /// Written for 16-bit operands: both the `_t16` and the `_fake16` forms.
        const TRUE16 = 1 << 9;
        const DPMACC = 1 << 10;
        /// Not one of an e32 and e64 pair, so its mnemonic takes no suffix.
        const SINGLE_ENCODING = 1 << 11;
        const VOPC64_DPP = 1 << 12;
        const VOPC_ASM_ONLY = 1 << 13;
        const VOPD = 1 << 14;
        /// Encodings, not pseudos, of the stores that also read LDS.
        const ENCODED_ASYNC_STORE = 1 << 15;
        const ENCODED_TENSOR_STORE = 1 << 16;
        /// An encoding, not a pseudo, of a multiply-accumulate.
        const ENCODED_MAC = 1 << 17;
        const ENCODED_PERMLANE16 = 1 << 18;
        /// One of the target's generic atomics.
        const GENERIC_ATOMIC = 1 << 19;
        const ENCODED_CVT_FROM_FP8 = 1 << 20;
        const PACKED_FP32 = 1 << 21;
        /// A 32-bit operation that runs on the double-precision unit.
        const DP_ALU_32_BIT = 1 << 22;
        const WRITES_FP4_BYTE = 1 << 23;
        const WRITES_FP8_BYTE = 1 << 24;
    }

    /// The kinds of register in a class, and their alignment.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct ClassFlags: u8 {
        const ALIGN_1 = 1;
        const ALIGN_2 = 1 << 1;
        const VGPR = 1 << 2;
        const AGPR = 1 << 3;
        const SGPR = 1 << 4;
    }
}

static TRAITS: Table<U32s> = table!(blob().column("shape.traits"));
static UNIFORMITY: Table<U8s> = table!(blob().column("intrinsic.uniformity"));

#[inline]
pub fn inst_flags(opcode: Opcode) -> InstFlags {
    InstFlags::from_bits_retain(facts().desc(opcode).target_flags())
}

#[inline]
pub fn traits(opcode: Opcode) -> Traits {
    Traits::from_bits_retain(TRAITS.at(facts().desc(opcode).shape()))
}

impl ClassFlags {
    #[inline]
    pub fn of(class: RegClass) -> ClassFlags {
        ClassFlags::from_bits_retain(facts().class_target_flags(class))
    }
}

pub fn is_source_of_divergence(intrinsic: Intrinsic) -> bool {
    UNIFORMITY.at(intrinsic.0.into()) & 1 != 0
}

pub fn is_always_uniform(intrinsic: Intrinsic) -> bool {
    UNIFORMITY.at(intrinsic.0.into()) & 2 != 0
}
