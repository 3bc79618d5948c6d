//! The three combiners, which differ in their rules and in what they may make.
//!
//! ```text
//! %2:vgpr(s32) = G_SMAX %0, %low
//! %3:vgpr(s32) = G_SMIN %2, %high     =>     %3:vgpr(s32) = G_AMDGPU_SMED3 %0, %low, %high
//! ```
//!
//! [`order`] lists the rules for each opcode. Those that know no target are in [`gisel::combine`].

mod bounds;
mod integers;
mod order;
mod reals;
mod signs;

use amdgpu::subtarget::Generation;
use amdgpu_dag::select::language::flushes;
use amdgpu_dag::shared::fma_is_faster;
use gisel::combine::{Hooks, Rules, Stage};
use ir_analysis::costs::AddressMode;
use ir_analysis::legality::ValueType;

use self::prelude::*;
use crate::legalize::Cpu;
use crate::translate::Translated;

mod prelude {
    pub use amdgpu_facts::op::*;
    pub use gisel::combine::prelude::{Done, Float, Int, Predicate, Replaced, Root, both_ways, need};

    pub(crate) use crate::prelude::*;

    pub const S16: Llt = Llt::S16;
    pub const S32: Llt = Llt::S32;
    pub const S64: Llt = Llt::S64;

    pub fn st(c: Root) -> Subtarget {
        c.read(|func| func.st())
    }
}

/// llc asks whether to skip a combiner, and then runs it all the same.
const fn combiner(run: codegen::manager::Run) -> Pass {
    Pass {
        is_legacy_only: true,
        group: Group::Selection,
        flags: &[amdgpu_ir::CONTRACTION.spec],
        run: linked(run),
        when_skipped: Some(linked(run)),
        ..Pass::BASE
    }
}

pub static BEFORE_LEGALIZER: Pass = Pass {
    name: "amdgpu-prelegalizer-combiner",
    title: "AMDGPUPreLegalizerCombiner",
    sentence: "Simplifies generic operations of any type.",
    ..combiner(|func, cx| run(func, cx, Stage::BeforeLegalizer, order::before_legalizer))
};

pub static AFTER_LEGALIZER: Pass = Pass {
    name: "amdgpu-postlegalizer-combiner",
    title: "AMDGPUPostLegalizerCombiner",
    sentence: "Simplifies generic operations, and keeps them legal.",
    ..combiner(|func, cx| run(func, cx, Stage::AfterLegalizer, order::after_legalizer))
};

pub static AFTER_BANKS: Pass = Pass {
    name: "amdgpu-regbank-combiner",
    title: "AMDGPURegBankCombiner",
    sentence: "Finds medians and clamps, now that the banks are known.",
    ..combiner(|func, cx| run(func, cx, Stage::AfterBanks, order::after_banks))
};

fn run(func: &mut Function, cx: &mut Context, stage: Stage, rules: Rules) -> Result<()> {
    crate::admission::check(func, cx)?;
    if stage != Stage::AfterBanks && cx.get::<Translated>().is_none() {
        signs::check_licence(func)?;
    }
    gisel::combine::run(func, &Cpu::of(func), stage, rules)
}

impl Hooks for Cpu {
    fn bank_of(&self, func: &Function, reg: Reg) -> Option<RegBank> {
        bank_of(func, reg)
    }

    fn amount_type(&self, ty: Llt) -> Llt {
        ty.with_bits(if ty.element_bits <= 16 && self.st.has(Feature::Has16BitInsts) { 16 } else { 32 })
    }

    fn truncates_freely(&self, from: Llt, to: Llt) -> bool {
        to.bits() < from.bits() && to.bits().is_multiple_of(32)
    }

    fn extends_freely(&self, from: Llt, to: Llt) -> bool {
        !from.is_vector() && matches!((from.bits(), to.bits()), (16, 32 | 64) | (32, 64))
    }

    fn holds_offset(&self, ty: Llt, space: u32, offset: i64) -> bool {
        let mode = AddressMode { has_global: false, has_base: true, scale: 0, offset };
        amdgpu_ir::is_legal_address(&self.st, mode, space, ty.size_in_bytes() < 4)
    }

    fn has_mad(&self, func: &Function, ty: Llt) -> bool {
        let exists = match ty {
            S16 => matches!(self.st.generation(), Generation::Gfx8 | Generation::Gfx9),
            _ => ty == S32 && self.st.has(Feature::MadMacF32Insts),
        };
        exists && flushes(func, ty.bits())
    }

    fn is_fma_faster(&self, func: &Function, ty: Llt) -> bool {
        let mut floats = [ValueType::F16, ValueType::F32, ValueType::F64].into_iter();
        floats.any(|float| Llt::of(float) == Llt::scalar(ty.element_bits) && fma_is_faster(func, float))
    }

    fn fuses_freely(&self, func: &Function) -> bool {
        func.options.get(amdgpu_ir::CONTRACTION) == "fast"
    }

    fn extends_factors(&self, func: &Function, fused: Opcode, from: Llt, to: Llt) -> bool {
        self.st.has(if fused == G_FMAD { Feature::MadMixInsts } else { Feature::FmaMixInsts })
            && (from.element_bits, to.element_bits) == (16, 32)
            && flushes(func, 32)
    }
}
