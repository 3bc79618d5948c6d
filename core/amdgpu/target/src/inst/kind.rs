//! What kind of instruction an opcode is, and operands by name.

use crate::prelude::*;

/// The bits of a `srcN_modifiers` operand.
pub mod modifier {
    pub const NEG: i64 = 1;
    pub const ABS: i64 = 2;
    pub const NEG_HI: i64 = ABS;
    pub const OP_SEL_0: i64 = 4;
    pub const OP_SEL_1: i64 = 8;
    /// In `src0_modifiers` of a VOP3: write the high half.
    pub const DST_OP_SEL: i64 = 8;
    pub const SEXT: i64 = 16;
}

macro_rules! family_tests {
    ($($name:ident: $($family:ident)|+;)*) => {
        $(fn $name(&self) -> bool {
            self.family().intersects($(Family::$family)|+)
        })*
    };
}

/// For an [`Opcode`] and for an instruction's [`InstData`] alike.
pub trait InstKind {
    fn own_opcode(&self) -> Opcode;

    fn family(&self) -> Family;

    fn traits(&self) -> OpTraits {
        amdgpu_facts::traits(self.own_opcode())
    }

    fn index_of(&self, name: Name) -> Option<usize> {
        amdgpu_facts::operand_index(self.own_opcode(), name)
    }

    fn has_operand(&self, name: Name) -> bool {
        self.index_of(name).is_some()
    }

    fn operand_type(&self, index: usize) -> OperandType {
        amdgpu_facts::operand_type(self.own_opcode(), index)
    }

    family_tests! {
        is_salu: SALU;
        is_valu: VALU;
        is_sop1: SOP1;
        is_sop2: SOP2;
        is_sopc: SOPC;
        is_sopk: SOPK;
        is_sopp: SOPP;
        is_vop1: VOP1;
        is_vop2: VOP2;
        is_vopc: VOPC;
        is_vop3: VOP3;
        is_vop3p: VOP3P;
        is_sdwa: SDWA;
        is_dpp: DPP;
        is_trans: TRANS;
        is_vintrp: VINTRP;
        is_vinterp: VINTERP;
        is_lds_direct: LDSDIR;
        is_packed: PACKED;
        is_dot: DOT;
        is_mai: MAI;
        is_wmma: WMMA;
        is_swmmac: SWMMAC;
        is_smem: SMRD;
        is_ds: DS;
        is_gws: GWS;
        is_export: EXP;
        is_mubuf: MUBUF;
        is_mtbuf: MTBUF;
        is_buffer: MUBUF | MTBUF;
        is_mimg: MIMG;
        is_image: MIMG | VIMAGE | VSAMPLE;
        is_flat: FLAT;
        is_flat_global: FLAT_GLOBAL;
        is_flat_scratch: FLAT_SCRATCH;
        is_segment_flat: FLAT_GLOBAL | FLAT_SCRATCH;
        is_vmem: MUBUF | MTBUF | MIMG | VIMAGE | VSAMPLE | FLAT;
        is_atomic: ATOMIC_RET | ATOMIC_NO_RET;
        is_atomic_with_return: ATOMIC_RET;
        is_atomic_without_return: ATOMIC_NO_RET;
        is_spill: SPILL;
    }

    fn is_mfma(&self) -> bool {
        self.is_mai() && !matches!(self.own_opcode(), op::V_ACCVGPR_WRITE_B32_e64 | op::V_ACCVGPR_READ_B32_e64)
    }

    /// A spill or reload of an SGPR, to memory or to a lane.
    fn is_sgpr_spill(&self) -> bool {
        self.is_lane_spill() || (self.is_spill() && self.is_salu())
    }

    fn is_vgpr_spill(&self) -> bool {
        !self.is_lane_spill() && self.is_spill() && self.is_valu()
    }

    fn is_lane_spill(&self) -> bool {
        matches!(self.own_opcode(), op::SI_SPILL_S32_TO_VGPR | op::SI_RESTORE_S32_FROM_VGPR)
    }

    fn is_wwm_spill(&self) -> bool {
        use op::*;
        matches!(
            self.own_opcode(),
            SI_SPILL_WWM_V32_SAVE | SI_SPILL_WWM_AV32_SAVE | SI_SPILL_WWM_V32_RESTORE | SI_SPILL_WWM_AV32_RESTORE
        )
    }

    /// A transfer between vector memory and LDS that goes through no register.
    fn is_lds_dma(&self) -> bool {
        (self.is_valu() && (self.is_mubuf() || self.is_flat())) || self.family().contains(Family::TENSOR_CNT)
    }

    fn loads_to_lds(&self) -> bool {
        use op::*;
        self.is_lds_dma()
            && !matches!(self.own_opcode(), BUFFER_STORE_LDS_DWORD | TENSOR_STORE_FROM_LDS | TENSOR_STORE_FROM_LDS_D2)
    }

    /// A write to a hardware register.
    fn is_set_reg(&self) -> bool {
        use op::*;
        matches!(self.own_opcode(), S_SETREG_B32 | S_SETREG_B32_mode | S_SETREG_IMM32_B32 | S_SETREG_IMM32_B32_mode)
    }

    /// Whether it uses GDS whatever its `gds` operand says.
    fn is_always_gds(&self) -> bool {
        self.is_gws()
            || matches!(self.own_opcode(), op::DS_ORDERED_COUNT | op::DS_ADD_GS_REG_RTN | op::DS_SUB_GS_REG_RTN)
    }

    /// An instruction that makes a wave arrive at a work-group barrier.
    fn is_barrier_start(&self) -> bool {
        use op::*;
        matches!(
            self.own_opcode(),
            S_BARRIER
                | S_BARRIER_SIGNAL_M0
                | S_BARRIER_SIGNAL_ISFIRST_M0
                | S_BARRIER_SIGNAL_IMM
                | S_BARRIER_SIGNAL_ISFIRST_IMM
        )
    }

    /// Any instruction that works on a barrier between waves.
    fn is_wave_barrier_op(&self) -> bool {
        use op::*;
        self.is_barrier_start()
            || matches!(
                self.own_opcode(),
                S_BARRIER_WAIT
                    | S_BARRIER_INIT_M0
                    | S_BARRIER_INIT_IMM
                    | S_BARRIER_JOIN_IMM
                    | S_BARRIER_LEAVE
                    | DS_GWS_INIT
                    | DS_GWS_BARRIER
            )
    }

    /// Whether this is one of AMDGPU's own opcodes, generic ones included.
    fn is_target_opcode(&self) -> bool {
        self.own_opcode() > mir::op::G_UBFX
    }
}

impl InstKind for Opcode {
    fn own_opcode(&self) -> Opcode {
        *self
    }

    fn family(&self) -> Family {
        amdgpu_facts::inst_flags(*self)
    }
}

impl InstKind for InstData {
    fn own_opcode(&self) -> Opcode {
        self.opcode()
    }

    fn family(&self) -> Family {
        Family::from_bits_retain(self.desc().target_flags())
    }
}

#[easy_ext::ext(NamedOperands)]
pub impl InstData {
    fn named(&self, name: Name) -> Option<Operand> {
        self.operands().get(self.index_of(name)?).copied()
    }

    /// `$noreg` if there is no such operand, or it is no register.
    fn named_reg(&self, name: Name) -> Reg {
        self.named(name).map_or(Reg::NONE, Operand::reg)
    }

    /// 0 if there is no such operand, or it is no immediate.
    fn named_imm(&self, name: Name) -> i64 {
        self.named(name).map_or(0, Operand::imm)
    }

    /// Whether a source modifier, clamp, output modifier or `op_sel` is set.
    fn has_modifiers_set(&self) -> bool {
        use Name::*;
        [Src0Modifiers, Src1Modifiers, Src2Modifiers, Clamp, Omod, OpSel]
            .into_iter()
            .any(|name| self.named_imm(name) != 0)
    }
}
