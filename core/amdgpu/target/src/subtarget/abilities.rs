//! What follows from a subtarget's generation and features. For a plain feature, ask [`Subtarget::has`].

use amdgpu_facts::op;
use mir::{Flag, Opcode, Options};

use super::Generation::{Gfx6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use super::{Feature, Os, Subtarget};

pub const INDEX_MODE: Flag<bool> =
    Flag::switch("amdgpu-vgpr-index-mode", false, "Indexes VGPRs with S_SET_GPR_IDX_ON even where V_MOVREL exists.");

impl Subtarget {
    pub fn uses_index_mode(&self, options: &Options) -> bool {
        self.has(Feature::VgprIndexMode) && (!self.has(Feature::Movrel) || options.get(INDEX_MODE))
    }
}

macro_rules! abilities {
    (|$st:ident| $($(#[$doc:meta])* $name:ident = $rule:expr;)*) => {
        impl Subtarget {$(
            $(#[$doc])*
            #[inline]
            pub fn $name(&self) -> bool {
                let $st = self;
                $rule
            }
        )*}

        /// For selection rules, which name them in text.
        pub fn ability(name: &str) -> Option<fn(&Subtarget) -> bool> {
            match name {
                $(stringify!($name) => Some(Subtarget::$name),)*
                _ => None,
            }
        }
    };
}

abilities! { |st|
    is_hsa = st.os == Os::Hsa;
    is_pal = st.os == Os::Pal;
    is_mesa = st.os == Os::Mesa;
    has_split_barriers = st.generation >= Gfx12;
    /// An offset can be folded into an LDS access whose base may be negative.
    has_usable_ds_offset = st.generation >= Gfx7;

    /// Scratch is reached by `SCRATCH_` instructions, not through a buffer descriptor.
    has_flat_scratch = st.has_architected_flat_scratch() || st.has(Feature::EnableFlatScratch) && st.has(Feature::FlatScratchInsts);
    /// The hardware sets up the scratch base.
    has_architected_flat_scratch = st.has(Feature::ArchitectedFlatScratch);
    /// `FLAT_SCR` holds the scratch base as an address, and not as a size and an offset.
    flat_scratch_is_address = st.generation >= Gfx9;
    /// It is set through `S_SETREG`, having no name as an SGPR.
    flat_scratch_is_hardware_reg = st.generation >= Gfx10;
    /// Hull and geometry shaders run in one wave with the stage before them, whose SGPRs come first.
    has_merged_shaders = st.generation >= Gfx9;
    /// A scalar load's offset counts bytes, not dwords.
    scalar_offsets_count_bytes = st.has(Feature::Gcn3Encoding) || st.generation >= Gfx10;
    /// A scratch access may have no address register.
    has_scratch_st_mode = st.has(Feature::FlatScratchInsts) && (st.has(Feature::Gfx10_3Insts) || st.has(Feature::Gfx940Insts));
    /// A scratch access may have both a scalar and a vector address.
    has_scratch_svs_mode = st.has(Feature::Gfx940Insts) || st.has(Feature::Gfx11Insts);
    has_xnack = st.xnack.may_be_on();
    d16_preserves_unused_bits = st.generation >= Gfx9 && !st.sram_ecc.may_be_on();

    /// A work-group may span the two compute units of a work-group processor.
    supports_wgp = st.generation >= Gfx10 && !st.has(Feature::Gfx1250Insts);
    in_wgp_mode = st.supports_wgp() && !st.has(Feature::Cumode);
    has_agprs = st.has(Feature::MaiInsts);
    /// VGPRs and AGPRs come from one file.
    has_unified_vgprs = st.has(Feature::Gfx90aInsts);
    /// AGPRs cannot be loaded, stored, or written from anything but a VGPR or a constant.
    reaches_agprs_through_vgprs = st.has_agprs() && !st.has_unified_vgprs();
    needs_aligned_vgprs = st.has(Feature::VgprAlign2);
    has_scalar_subword_loads = st.generation >= Gfx12;
    uses_real_true16 = st.has(Feature::True16) && st.has(Feature::RealTrue16);
    /// Each vector shift also comes in a form that takes the value first.
    has_value_first_shifts = st.generation < Gfx8;
    /// `V_LSHLREV_B64` has a 32-bit encoding, and with it another opcode.
    has_short_64_bit_shift = st.generation >= Gfx12;
    has_vector_mul_64 = st.has(Feature::Gfx1250Insts);
    has_swap = st.has(Feature::Gfx9Insts);
    /// Most 16-bit operations write zeros to the top half of their result.
    clears_high_halves = st.generation <= Gfx9;
    /// So do the 16-bit multiply-accumulates, and the multiply-adds with a literal.
    accumulators_clear_high_halves = st.generation == Gfx8;
    has_mov_b64 = st.has(Feature::Gfx940Insts) || st.has(Feature::Gfx1250Insts);
    has_pk_mov_b32 = st.has(Feature::Gfx90aInsts);
    has_scalar_add_sub_64 = st.generation >= Gfx12;
    has_scalar_compare_64 = st.generation >= Gfx8;
    has_s_cmpk = st.generation < Gfx12;
    has_denorm_mode_inst = st.generation >= Gfx10;
    has_16_bit_constants = st.has(Feature::Has16BitInsts) && st.has(Feature::Inv2piInlineImm);
    /// `V_PK_FMAC_F16` reads a float constant in both halves.
    splats_packed_constants = st.generation >= Gfx11;
    /// A packed 32-bit operation cannot select the high half of an SGPR pair.
    packed_reads_low_sgpr_only = st.generation >= Gfx12;
    /// A packed 32-bit operation reads the low half of a constant for both of its halves.
    packed_repeats_low_constant = st.has(Feature::Gfx1250Insts);
    /// A scalar instruction of 64 bits cannot read `SRC_FLAT_SCRATCH_BASE_HI`.
    has_scratch_base_high_hazard = st.has(Feature::Gfx1250Insts);
    /// An address can be a number of elements, and not of bytes.
    has_scaled_offsets = st.has(Feature::Gfx1250Insts);
    /// A buffer access can add a 64-bit address to its descriptor's base.
    has_buffer_addr64 = st.generation < Gfx8;
    has_three_dword_accesses = st.has(Feature::CiInsts);
    /// Every LDS access is checked against a limit in M0.
    lds_reads_m0 = st.generation < Gfx9;
    /// The hardware repeats a global wave sync that a context switch has cut short.
    replays_gws = st.generation >= Gfx9;
    scalar_stores_need_m0_offset = st.generation == Gfx8;
    /// DPP can share and swap within a row, and has lost the shifts and broadcasts across the wave.
    has_dpp_row_sharing = st.generation >= Gfx10;
    has_vop3_dpp = st.generation >= Gfx11;
    /// An image instruction has a shorter form, whose address is one run of registers.
    has_consecutive_image_addresses = st.generation < Gfx12;
    /// A load can tell the cache that its line is not needed again.
    has_last_use_hint = st.generation >= Gfx12;
    has_null_export_target = !st.has(Feature::Gfx11Insts);
    /// A pixel shader must end with an export, even if it is set up to make none.
    pixel_shaders_must_export = st.generation < Gfx10;
    /// Some firmware does not preload a kernel's arguments, so the kernel must be ready to load them.
    needs_preload_prologue = st.has(Feature::KernargPreload) && !st.has(Feature::Gfx1250Insts);
    has_add_pc = st.has(Feature::Gfx1250Insts);
    has_lds_direct = st.generation >= Gfx11;
    has_inst_prefetch = matches!(st.generation, Gfx10 | Gfx11);
    has_ieee_mode = st.generation < Gfx12;
    has_dx10_clamp_mode = st.generation < Gfx12;
    has_legacy_geometry = st.generation < Gfx11;
    /// `S_GETPC_B64` fills the top 16 bits with zeros, not with the sign.
    has_getpc_zero_extension = st.has(Feature::Gfx12Insts) && !st.has(Feature::Gfx1250Insts);
    should_cluster_stores = st.generation >= Gfx11;

    /// Loads, stores, samples, LDS and scalar loads each have a counter and a wait instruction.
    has_extended_wait_counts = st.generation >= Gfx12;
    has_expert_scheduling_mode = st.generation >= Gfx12;
    has_delay_alu = st.has(Feature::Gfx11Insts);
    flat_counts_in_order = st.generation >= Gfx10;
    partial_vcc_writes_update_vccz = st.generation >= Gfx10;
    /// A scalar load that finishes may set VCCZ wrongly.
    scalar_loads_corrupt_vccz = st.generation <= Gfx7;
    /// A store reads its data late, and counts as an export until it has.
    stores_hold_their_data = st.generation == Gfx6;
    /// A wave can give up its VGPRs before it ends.
    can_release_vgprs = st.generation >= Gfx11;
    needs_nop_before_vgpr_release = !st.has(Feature::Gfx1250Insts);
    /// An access may be repeated if the translation of an earlier one fails.
    may_replay_accesses = st.has(Feature::Gfx1250Insts);
    /// A buffer atomic whose memory operand gives no ordering counts as monotonic.
    buffer_atomics_are_monotonic = st.generation >= Gfx12;
    /// Dual issue also has VOPD3, with modifiers and third sources, and both halves may read one VGPR.
    has_long_dual_issue = st.has(Feature::Gfx1250Insts);
    /// The second of two moves that issue together reads through the port of the third source.
    dual_moves_ignore_banks = st.generation >= Gfx12;
    /// Moves with an index, interpolation and direct LDS accesses must wait for a write of M0.
    has_read_m0_hazards = st.generation == Gfx9;
    /// So must messages and GDS accesses.
    has_message_m0_hazard = matches!(st.generation, Gfx8 | Gfx9);
    has_scalar_load_sgpr_hazard = st.generation == Gfx6;
    has_vector_memory_sgpr_hazard = st.generation >= Gfx8;
    has_wide_store_hazard = st.generation >= Gfx7;
    has_trap_return_hazard = st.generation >= Gfx8;
    /// Two writes of a hardware register need two wait states between them, and not one.
    has_slow_set_reg = st.generation >= Gfx8;
    /// A 64-bit shift goes wrong if its amount is in the last VGPR that the wave has been given.
    has_wide_shift_bug = st.has(Feature::Gfx90aInsts) && !st.has(Feature::Gfx940Insts);
    has_partial_forwarding_hazard = st.generation == Gfx11 && !st.is_wave32();
    has_mask_write_hazard = st.generation == Gfx11 && !st.is_wave32();
    has_sparse_index_hazard = st.generation >= Gfx12;
    has_barrier_arrival_bug = st.generation == Gfx12;
    /// Transcendentals and WMMAs run beside other vector instructions, with no check of their registers.
    runs_vector_units_side_by_side = st.has(Feature::Gfx1250Insts);
    /// The status, the mode and the scratch base are not kept in step with the instructions around them.
    has_hardware_reg_hazards = st.has(Feature::Gfx1250Insts);
    has_trans_forwarding_hazard = st.has(Feature::Gfx940Insts);
    has_dst_sel_forwarding_hazard = st.has(Feature::Gfx940Insts);
    has_co_execution_hazard = st.has(Feature::Gfx940Insts);
    has_dot_op_sel_hazard = st.has(Feature::Gfx940Insts) || st.has(Feature::Gfx11Insts);
    has_fp_atomic_to_denorm_mode_hazard = st.generation == Gfx10;
    has_valu_read_sgpr_hazard = st.has(Feature::Gfx12Insts) && !st.has(Feature::Gfx1250Insts);
    /// The scalar forms of the 16-bit transcendentals take no inline constant.
    lacks_f16_scalar_trans_constants = st.generation == Gfx12;
}

impl Subtarget {
    /// How many different SGPRs and literals a vector instruction may read.
    pub fn constant_bus_limit(&self, opcode: Opcode) -> u32 {
        match opcode {
            _ if self.generation < Gfx10 => 1,
            op::V_LSHLREV_B64_e64 | op::V_LSHRREV_B64_e64 | op::V_ASHRREV_I64_e64 => 1,
            op::V_LSHL_B64_e64 | op::V_LSHR_B64_e64 | op::V_ASHR_I64_e64 => 1,
            op::V_LSHLREV_B64_gfx10 | op::V_LSHRREV_B64_gfx10 | op::V_ASHRREV_I64_gfx10 => 1,
            op::V_LSHLREV_B64_e64_gfx11 | op::V_LSHRREV_B64_e64_gfx11 | op::V_ASHRREV_I64_e64_gfx11 => 1,
            op::V_LSHLREV_B64_e32_gfx12 | op::V_LSHLREV_B64_e64_gfx12 => 1,
            op::V_LSHRREV_B64_e64_gfx12 | op::V_ASHRREV_I64_e64_gfx12 => 1,
            _ => 2,
        }
    }

    pub fn max_hard_clause_length(&self) -> u32 {
        self.largest(&[(Feature::MaxHardClauseLength63, 63), (Feature::MaxHardClauseLength32, 32)]).unwrap_or(0)
    }

    /// The most bytes that one scratch access moves. A buffer descriptor's element size ignores flat scratch.
    pub fn max_private_element_size(&self, for_buffer: bool) -> u32 {
        if self.has_flat_scratch() && !for_buffer {
            return 16;
        }
        self.largest(&[(Feature::MaxPrivateElementSize16, 16), (Feature::MaxPrivateElementSize8, 8)]).unwrap_or(4)
    }

    pub(super) fn largest(&self, choices: &[(Feature, u32)]) -> Option<u32> {
        choices.iter().find(|choice| self.has(choice.0)).map(|choice| choice.1)
    }

    /// The most address operands of an image instruction.
    pub fn max_nsa_size(&self, has_sampler: bool) -> u32 {
        match self.generation {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => 0,
            Gfx10 if self.cpu.version().1 >= 3 => 13,
            Gfx12 if has_sampler => 4,
            Gfx10 | Gfx11 | Gfx12 => 5,
        }
    }

    /// The width of a flat, global or scratch offset, with its sign.
    pub fn flat_offset_bits(&self) -> u32 {
        match self.generation {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx11 => 13,
            Gfx10 => 12,
            Gfx12 => 24,
        }
    }

    /// The width of the operand of `S_NOP`.
    pub fn nop_bits(&self) -> u32 {
        match self.generation {
            Gfx6 | Gfx7 => 3,
            Gfx8 | Gfx9 | Gfx10 | Gfx11 => 4,
            Gfx12 => 7,
        }
    }

    /// In bytes, for a whole wave.
    pub fn max_wave_scratch_size(&self) -> u32 {
        match self.generation {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => 1024 * ((1 << 13) - 1),
            Gfx11 => 256 * ((1 << 15) - 1),
            Gfx12 => 256 * ((1 << 18) - 1),
        }
    }

    /// The bytes that come before a kernel's own arguments.
    pub fn explicit_kernel_arg_offset(&self) -> u32 {
        if self.os == Os::Unknown { 36 } else { 0 }
    }

    pub fn implicit_arg_align(&self) -> u32 {
        if self.is_hsa() { 8 } else { 4 }
    }

    /// Whether a scratch instruction can hold this offset.
    pub fn fits_scratch_offset(&self, offset: i64) -> bool {
        let is_mishandled = self.has(Feature::NegativeUnalignedScratchOffsetBug) && offset < 0 && offset % 4 != 0;
        matches!(offset >> (self.flat_offset_bits() - 1), -1 | 0)
            && !is_mishandled
            && self.has(Feature::FlatInstOffsets)
    }

    /// Whether a global instruction, or a flat one, can hold this offset.
    pub fn fits_flat_offset(&self, offset: i64, is_global: bool) -> bool {
        let allows = is_global || !self.has(Feature::FlatSegmentOffsetBug) && (offset >= 0 || self.generation >= Gfx12);
        allows && self.has(Feature::FlatInstOffsets) && matches!(offset >> (self.flat_offset_bits() - 1), -1 | 0)
    }

    /// The last word of a descriptor for a buffer of plain dwords.
    pub fn default_buffer_format(&self) -> u32 {
        const FORMAT: u32 = 15 << 12;
        const TRANSLATED: u32 = 1 << 24;
        const UNCACHED: u32 = 2 << 27;
        match self.generation {
            Gfx6 | Gfx7 if self.is_hsa() => FORMAT | TRANSLATED,
            Gfx8 if self.is_hsa() => FORMAT | TRANSLATED | UNCACHED,
            Gfx6 | Gfx7 | Gfx8 | Gfx9 => FORMAT,
            // 32-bit floats, resource level 1, and no check of bounds by stride.
            Gfx10 | Gfx11 | Gfx12 => 22 << 12 | 1 << 24 | 3 << 28,
        }
    }

    /// The last word of a descriptor for scratch, in which each lane has its own interleaved part.
    pub fn scratch_buffer_format(&self) -> u32 {
        const DATA_FORMAT: u32 = 15 << 12;
        const ADD_LANE_ID: u32 = 1 << 23;
        let element_size = (self.max_private_element_size(true).ilog2() - 1) << 19;
        let stride = (if self.is_wave32() { 2 } else { 3 }) << 21;
        let plain = self.default_buffer_format() | ADD_LANE_ID | stride;
        // With lane ids, gfx8 and gfx9 take the format's bits for more of the stride.
        match self.generation {
            Gfx6 | Gfx7 => plain | element_size,
            Gfx8 => plain & !DATA_FORMAT | element_size,
            Gfx9 => plain & !DATA_FORMAT,
            Gfx10 | Gfx11 | Gfx12 => plain,
        }
    }

    pub fn max_buffer_offset(&self) -> u32 {
        (1 << if self.generation >= Gfx12 { 23 } else { 12 }) - 1
    }
}
