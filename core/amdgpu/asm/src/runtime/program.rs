//! The register counts and hardware settings with which a wave is launched.

use mir::ir::CallingConv;
use mir::{Error, Function, Result};

use super::hardware::lds_block;
use super::{Hardware, Setup};
use crate::expr::{Builtin, Expr, Operator};
use crate::text::{Text, emit};
use crate::usage::{Needs, Resource};
use amdgpu::Subtarget;
use amdgpu::info::{Convention, Input};
use amdgpu::subtarget::Feature;

const SGPR_ENCODING_GRANULE: u32 = 8;

#[derive(Clone, Default)]
pub(crate) struct Program {
    /// False for the default, in which every setting is zero.
    is_set: bool,
    pub vgprs: Expr,
    pub agprs: Expr,
    pub total_vgprs: Expr,
    /// With those that VCC, XNACK and flat scratch take.
    pub sgprs: Expr,
    pub extra_sgprs: Expr,
    /// These two are raised where the function asks for fewer waves than its registers allow.
    pub allocated_vgprs: Expr,
    pub allocated_sgprs: Expr,
    pub vgpr_blocks: Expr,
    pub sgpr_blocks: Expr,
    /// Where the AGPRs start, in fours, less one.
    pub accum_offset: Expr,
    pub scratch: Expr,
    pub scratch_blocks: Expr,
    pub has_dynamic_stack: Expr,
    pub uses_scratch: Expr,
    pub uses_vcc: Expr,
    pub uses_flat_scratch: Expr,
    pub occupancy: Expr,
    pub lds_blocks: u32,
    /// In fours.
    pub named_barriers: Expr,
    /// Whether memory results return in order, and waves are sure to make progress.
    pub is_ordered: bool,
    pub rsrc3: Expr,
}

fn blocks(registers: Expr, granule: u32) -> Expr {
    Builtin::Max.of([registers, 1.into()]).div_ceil(granule) - 1
}

impl Program {
    /// All zeros. llc still takes the SGPRs for XNACK and flat scratch from its count, which goes below zero.
    pub fn blank(machine: Subtarget, xnack: bool) -> Program {
        Program {
            extra_sgprs: Builtin::ExtraSgprs(machine).of([0.into(), 0.into(), xnack.into()]),
            ..Program::default()
        }
    }

    /// `machine` is the module's subtarget, and `xnack` its setting. `least_code` is the code size without inline assembly.
    pub fn new(setup: &Setup, needs: &Needs, machine: Subtarget, xnack: bool, least_code: u64) -> Program {
        let (st, hardware) = (&setup.st, Hardware::of(&setup.st));
        let (uses_vcc, uses_flat_scratch) = (needs.of(Resource::Vcc), needs.of(Resource::FlatScratch));
        let extra_sgprs = Builtin::ExtraSgprs(machine).of([uses_vcc.clone(), uses_flat_scratch.clone(), xnack.into()]);
        let mut sgprs = needs.of(Resource::Sgprs) + extra_sgprs.clone();
        if setup.wave_dispatch_sgprs != 0 {
            sgprs = Builtin::Max.of([sgprs, Expr::from(setup.wave_dispatch_sgprs) + extra_sgprs.clone()]);
        }
        let (mut vgprs, agprs) = (needs.of(Resource::Vgprs), needs.of(Resource::Agprs));
        let accum_offset = Builtin::Max.of([1.into(), vgprs.clone()]).div_ceil(4) - 1;
        let total = |vgprs: &Expr| Builtin::TotalVgprs(machine).of([agprs.clone(), vgprs.clone()]);
        if setup.wave_dispatch_vgprs != 0 {
            vgprs = Builtin::Max.of([total(&vgprs), setup.wave_dispatch_vgprs.into()]);
        }
        let total_vgprs = total(&vgprs);
        let at_least = |count: &Expr, least: u32| Builtin::Max.of([count.clone(), 1.into(), least.into()]);
        let mut allocated_sgprs = at_least(&sgprs, st.min_sgprs_for_waves(setup.waves_per_eu.1));
        let allocated_vgprs =
            at_least(&total_vgprs, st.min_vgprs_for_waves(setup.waves_per_eu.1, setup.dynamic_vgpr_block));
        if st.has(Feature::SgprInitBug) {
            sgprs = st.addressable_sgprs().into();
            allocated_sgprs = sgprs.clone();
        }
        let scratch = needs.of(Resource::Stack);
        let scratch_blocks = (scratch.clone() * st.wave_size()).div_ceil(hardware.scratch_block);
        let has_dynamic_stack = needs.of(Resource::DynamicStack) | needs.of(Resource::Recursion);
        let mut rsrc3 = Expr::from(0);
        if st.has_unified_vgprs() {
            rsrc3 = rsrc3.with_field(0, 6, accum_offset.clone()).with_field(16, 1, st.has(Feature::Tgsplit));
        }
        let named_barriers = needs.of(Resource::NamedBarriers).div_ceil(4);
        if st.has(Feature::Gfx1250Insts) {
            rsrc3 = rsrc3.with_field(14, 3, named_barriers.clone());
        }
        if let Some(width) = hardware.prefetch_bits {
            let lines = least_code.div_ceil(hardware.code_line.into()).min((1 << width) - 1);
            rsrc3 = rsrc3.with_field(4, width, lines as u32);
        }
        Program {
            is_set: true,
            vgpr_blocks: blocks(allocated_vgprs.clone(), st.vgpr_encoding_granule()),
            sgpr_blocks: if hardware.counts_sgprs {
                blocks(allocated_sgprs.clone(), SGPR_ENCODING_GRANULE)
            } else {
                0.into()
            },
            uses_scratch: scratch_blocks
                .clone()
                .with(Operator::Greater, 0)
                .with(Operator::Either, has_dynamic_stack.clone()),
            occupancy: occupancy(setup, allocated_sgprs.clone(), allocated_vgprs.clone()),
            lds_blocks: setup.lds_size.div_ceil(lds_block(st).0),
            named_barriers,
            // llc goes by the command line's CPU here, not by the function's.
            is_ordered: Hardware::of(&machine).has_ordering_modes,
            vgprs,
            agprs,
            total_vgprs,
            sgprs,
            extra_sgprs,
            allocated_vgprs,
            allocated_sgprs,
            accum_offset,
            scratch,
            scratch_blocks,
            has_dynamic_stack,
            uses_vcc,
            uses_flat_scratch,
            rsrc3,
        }
    }

    pub fn setting(&self, value: impl Into<u32>) -> u32 {
        if self.is_set { value.into() } else { 0 }
    }

    /// The first settings register, whose upper bits differ from stage to stage.
    pub fn rsrc1(&self, setup: &Setup, stage: CallingConv) -> Expr {
        let st = &setup.st;
        let (wgp, ordered) = (u32::from(st.in_wgp_mode()), u32::from(self.is_ordered));
        let of_stage = match stage {
            CallingConv::AMDGPU_PS => ordered << 25,
            CallingConv::AMDGPU_VS => ordered << 27,
            CallingConv::AMDGPU_GS => wgp << 27 | ordered << 25,
            CallingConv::AMDGPU_HS => wgp << 26 | ordered << 24,
            _ if stage.is_compute() => wgp << 29 | ordered << 30 | ordered << 31,
            _ => 0,
        };
        let clamp = u32::from(st.has_dx10_clamp_mode() && setup.mode.dx10_clamp);
        let ieee = u32::from(st.has_ieee_mode() && setup.mode.ieee);
        let fixed = setup.float_mode() << 12 | clamp << 21 | ieee << 23 | of_stage;
        Expr::from(self.setting(fixed)) | ((self.vgpr_blocks.clone() & 63) | ((self.sgpr_blocks.clone() & 15) << 6))
    }

    /// The second settings register of a compute stage.
    pub fn rsrc2(&self, setup: &Setup) -> Expr {
        let [x, y, z] = setup.work_group_ids().map(u32::from);
        let fields = [
            (setup.inputs.user_sgprs & 31, 1),
            (has_trap_handler(&setup.st).into(), 6),
            (x, 7),
            (y, 8),
            (z, 9),
            (setup.inputs.wants(Input::WorkGroupInfo).into(), 10),
            (setup.last_work_item_id(), 11),
            (if setup.st.is_hsa() { 0 } else { self.lds_blocks & 511 }, 15),
        ];
        self.uses_scratch.clone() | self.setting(fields.iter().fold(0, |all, (value, shift)| all | value << shift))
    }

    /// Refuses a function that no launch can give what it needs. Symbols without a value yet are passed over.
    pub fn check(setup: &Setup, needs: &Needs, xnack: bool) -> Result<()> {
        let st = &setup.st;
        let sgprs = needs.of(Resource::Sgprs);
        // From gfx8 on, VCC and its kin lie beyond the SGPRs that an instruction can name.
        let (what, sgprs) = if st.has(Feature::Gfx8Insts) && !st.has(Feature::SgprInitBug) {
            ("addressable scalar registers", sgprs)
        } else {
            let uses = [needs.of(Resource::Vcc), needs.of(Resource::FlatScratch), xnack.into()];
            ("scalar registers", sgprs + Builtin::ExtraSgprs(*st).of(uses))
        };
        let limits = [
            (what, sgprs.value(), st.addressable_sgprs()),
            ("user SGPRs", Some(setup.inputs.user_sgprs.into()), st.max_user_sgprs()),
            ("local memory", Some(setup.lds_size.into()), st.addressable_lds()),
            ("stack frame size", needs.of(Resource::Stack).value(), st.max_wave_scratch_size() / st.wave_size()),
        ];
        for (what, amount, limit) in limits {
            if let Some(amount) = amount.map(|amount| amount as u64).filter(|&amount| amount > limit.into()) {
                return Err(Error::input(format!(
                    "{what} ({amount}) exceeds limit ({limit}) in function '{}'",
                    setup.name
                )));
            }
        }
        Ok(())
    }

    /// The comments that follow those of every function.
    pub fn print_comments(&self, setup: &Setup, text: &mut Text) {
        let st = &setup.st;
        emit!(text, "; FloatMode: {}", self.setting(setup.float_mode()));
        emit!(text, "; IeeeMode: {}", self.setting(setup.mode.ieee));
        emit!(text, "; LDSByteSize: {} bytes/workgroup (compile time only)", self.setting(setup.lds_size));
        let unified = st.has_unified_vgprs();
        let [x, y, z] = setup.work_group_ids();
        let rows: [(bool, &str, Expr); 17] = [
            (true, "SGPRBlocks", self.sgpr_blocks.clone()),
            (true, "VGPRBlocks", self.vgpr_blocks.clone()),
            (true, "NumSGPRsForWavesPerEU", self.allocated_sgprs.clone()),
            (true, "NumVGPRsForWavesPerEU", self.allocated_vgprs.clone()),
            (unified, "AccumOffset", (self.accum_offset.clone() + 1) * 4),
            (st.has(Feature::Gfx1250Insts), "NamedBarCnt", self.named_barriers.clone()),
            (true, "Occupancy", self.occupancy.clone()),
            (true, "WaveLimiterHint ", setup.needs_wave_limiter.into()),
            (true, "COMPUTE_PGM_RSRC2:SCRATCH_EN", self.uses_scratch.clone()),
            (true, "COMPUTE_PGM_RSRC2:USER_SGPR", self.setting(setup.inputs.user_sgprs).into()),
            (true, "COMPUTE_PGM_RSRC2:TRAP_HANDLER", self.setting(has_trap_handler(st)).into()),
            (true, "COMPUTE_PGM_RSRC2:TGID_X_EN", self.setting(x).into()),
            (true, "COMPUTE_PGM_RSRC2:TGID_Y_EN", self.setting(y).into()),
            (true, "COMPUTE_PGM_RSRC2:TGID_Z_EN", self.setting(z).into()),
            (true, "COMPUTE_PGM_RSRC2:TIDIG_COMP_CNT", self.setting(setup.last_work_item_id()).into()),
            (unified, "COMPUTE_PGM_RSRC3_GFX90A:ACCUM_OFFSET", self.rsrc3.field(0, 6)),
            (unified, "COMPUTE_PGM_RSRC3_GFX90A:TG_SPLIT", self.rsrc3.field(16, 1)),
        ];
        for (_, name, value) in rows.iter().filter(|row| row.0) {
            emit!(text, "; {name}: {}", value.simplified());
        }
    }

    /// The remarks of `kernel-resource-usage`.
    pub fn remark(&self, func: &Function, setup: &Setup) {
        let has_dynamic_stack = self.has_dynamic_stack.value().is_some_and(|value| value != 0);
        let shown = |value: &Expr| value.simplified().to_string();
        let rows = [
            (true, "TotalSGPRs", shown(&self.sgprs)),
            (true, "VGPRs", shown(&self.vgprs)),
            (setup.st.has_agprs(), "AGPRs", shown(&self.agprs)),
            (true, "ScratchSize [bytes/lane]", shown(&self.scratch)),
            (true, "Dynamic Stack", if has_dynamic_stack { "True" } else { "False" }.into()),
            (true, "Occupancy [waves/SIMD]", shown(&self.occupancy)),
            (true, "SGPRs Spill", setup.spills.num_spilled_sgprs.to_string()),
            (true, "VGPRs Spill", setup.spills.num_spilled_vgprs.to_string()),
            (true, "LDS Size [bytes/block]", setup.lds_size.to_string()),
        ];
        let place = func.definition_place();
        func.warn(format_args!("remark: {place}: Function Name: {}", func.name));
        for (_, label, value) in rows.iter().filter(|row| row.0) {
            func.warn(format_args!("remark: {place}:     {label}: {value}"));
        }
    }

    /// The LDS of a pixel shader, in the units of its own register.
    pub(super) fn pixel_lds_blocks(&self, st: &Subtarget) -> u32 {
        self.lds_blocks.div_ceil(Hardware::of(st).pixel_lds_blocks)
    }
}

fn occupancy(setup: &Setup, sgprs: Expr, vgprs: Expr) -> Expr {
    let st = &setup.st;
    // The assembler's number for a generation.
    let generation = st.generation() as u32 - 1;
    let bound = st.occupancy(setup.lds_size, setup.work_group_sizes, 0, 0, setup.dynamic_vgpr_block).1;
    let numbers = [st.max_waves(), st.vgpr_granule(setup.dynamic_vgpr_block), st.total_vgprs(), generation, bound];
    Builtin::Occupancy(*st, setup.dynamic_vgpr_block).of(numbers.map(Expr::from).into_iter().chain([sgprs, vgprs]))
}

/// Under HSA the command processor sets this bit.
pub(super) fn has_trap_handler(st: &Subtarget) -> bool {
    !st.is_hsa() && st.has(Feature::TrapHandler)
}

/// A hardware stage: its name, the dword address of its first settings register, and its place in PAL's lists.
pub(super) fn stage(convention: CallingConv) -> (&'static str, u32, u32) {
    match convention {
        CallingConv::AMDGPU_LS => ("ls", 0x2d4a, 0),
        CallingConv::AMDGPU_HS => ("hs", 0x2d0a, 1),
        CallingConv::AMDGPU_ES => ("es", 0x2cca, 2),
        CallingConv::AMDGPU_GS => ("gs", 0x2c8a, 3),
        CallingConv::AMDGPU_VS => ("vs", 0x2c4a, 4),
        CallingConv::AMDGPU_PS => ("ps", 0x2c0a, 5),
        _ => ("cs", 0x2e12, 6),
    }
}

pub(super) const PS_INPUT_ENA: u32 = 0xa1b3;
pub(super) const PS_INPUT_ADDR: u32 = 0xa1b4;
