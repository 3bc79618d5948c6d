//! Choices that GlobalISel makes as the DAG does.

pub mod floats;
pub mod globals;
pub mod ids;
pub mod images;
pub mod transfers;

use amdgpu::prelude::{Error, Feature, Function, GcnFunction, Reg, Result, Subtarget, facts, reg};
use amdgpu::subtarget::Generation;
use dag::prelude::Ty;
use support::Flag;

pub use crate::abi::rules::*;

pub(crate) const DIVERGENT_INDEXING: Flag<bool> = Flag::switch(
    "amdgpu-use-divergent-register-indexing",
    false,
    "Indexes registers in a loop, where a lane of a vector is chosen at run time.",
);
pub(crate) const SUMS_IN_VGPRS: Flag<bool> =
    Flag::switch("amdgpu-mfma-vgpr-form", false, "Keeps the sums of MFMA instructions in VGPRs where the CPU can.");

/// The largest scalar offset that needs no literal.
const INLINE_OFFSET: u32 = 64;

/// Whether a lane that is chosen at run time is best reached by a select for each lane.
pub fn prefers_selects(func: &Function, lanes: u32, lane_bits: u32, is_index_divergent: bool) -> bool {
    if func.options.get(DIVERGENT_INDEXING) {
        return false;
    }
    // Small lanes in one or two dwords are reached by a shift.
    if lane_bits < 32 {
        return lanes * lane_bits > 64;
    }
    let most = match func.st() {
        st if st.uses_index_mode(&func.options) => 16,
        st if st.has(Feature::Movrel) => 15,
        _ => u32::MAX,
    };
    is_index_divergent || lanes * (1 + lane_bits.div_ceil(32)) <= most
}

pub fn fma_is_faster(func: &Function, ty: Ty) -> bool {
    let (mode, has) = (func.info().mode, |feature| func.st().has(feature));
    match ty.element() {
        Ty::F32 if !has(Feature::MadMacF32Insts) => has(Feature::FastFmaf),
        Ty::F32 if mode.fp32_input_denormals || mode.fp32_output_denormals => {
            has(Feature::FastFmaf) || has(Feature::DlInsts)
        }
        Ty::F32 => has(Feature::FastFmaf) && has(Feature::DlInsts),
        Ty::F16 | Ty::BF16 => {
            has(Feature::Has16BitInsts) && (mode.fp64_fp16_input_denormals || mode.fp64_fp16_output_denormals)
        }
        lane => lane == Ty::F64,
    }
}

/// gfx908 has no choice. Later CPUs use AGPRs unless the function may have too few for the sum.
pub fn keeps_sum_in_agprs(func: &Function, bits: u64) -> bool {
    let fewest = func.info().requested_agprs.map_or(u32::MAX, |(fewest, _)| fewest);
    !func.st().has(Feature::Gfx90aInsts) || !func.options.get(SUMS_IN_VGPRS) && u64::from(fewest) >= bits / 32
}

/// The part of a buffer's constant offset that goes in the instruction, leaving room for `span` bytes. The rest is an inline
/// constant, or else a number that neighbouring loads share. `None` if there is a rest and the CPU cannot take it.
pub fn held_offset(st: &Subtarget, constant: u32, span: u32) -> Option<u32> {
    let most = st.max_buffer_offset() / span * span;
    let held = match constant <= most + INLINE_OFFSET {
        true => constant.min(most),
        false => constant.wrapping_add(span) & st.max_buffer_offset(),
    };
    // Older CPUs do not clamp an address that has a scalar offset, and newer ones take no constant for it.
    (held == constant || st.generation() >= Generation::Gfx8 && !st.has(Feature::RestrictedSoffset)).then_some(held)
}

/// How a buffer's data is converted on its way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Format {
    None,
    OfDescriptor,
    OfInstruction,
}

pub enum BufferWork<'n> {
    Load(Format),
    Store(Format),
    ToLds,
    /// With the name of the operation.
    Atomic(&'n str),
}

/// Whether a buffer intrinsic has an index, and what it does. `name` is without `llvm.amdgcn.`.
pub fn buffer_work(name: &str) -> Option<(bool, BufferWork<'_>)> {
    let (kind @ ("raw" | "struct"), name) = name.split_once('.')? else { return None };
    let work = match name.trim_start_matches("ptr.") {
        "buffer.load" | "atomic.buffer.load" => BufferWork::Load(Format::None),
        "buffer.load.format" => BufferWork::Load(Format::OfDescriptor),
        "tbuffer.load" => BufferWork::Load(Format::OfInstruction),
        "buffer.store" => BufferWork::Store(Format::None),
        "buffer.store.format" => BufferWork::Store(Format::OfDescriptor),
        "tbuffer.store" => BufferWork::Store(Format::OfInstruction),
        "buffer.load.lds" => BufferWork::ToLds,
        name => BufferWork::Atomic(name.strip_prefix("buffer.atomic.")?),
    };
    Some((kind == "struct", work))
}

/// For `llvm.read_register` and `llvm.write_register` on a value of `width` bits.
pub fn named_register(st: &Subtarget, name: &str, width: u32) -> Result<Option<Reg>> {
    let (reg, bits) = match name {
        "m0" => (reg::M0, 32),
        "exec" => (reg::EXEC, 64),
        "exec_lo" => (reg::EXEC_LO, 32),
        "exec_hi" => (reg::EXEC_HI, 32),
        "flat_scratch" => (reg::FLAT_SCR, 64),
        "flat_scratch_lo" => (reg::FLAT_SCR_LO, 32),
        "flat_scratch_hi" => (reg::FLAT_SCR_HI, 32),
        _ => return Ok(None),
    };
    if facts().overlap(reg, reg::FLAT_SCR) && !st.has(Feature::FlatAddressSpace) {
        return Err(Error::input(format!("invalid register \"{name}\" for subtarget.")));
    }
    if width != bits {
        return Err(Error::fatal(format!("invalid type for register \"{name}\".")));
    }
    Ok(Some(reg))
}

/// llc's warning about something that it cannot do, at a place in the source.
pub fn warn_unsupported(func: &Function, place: mir::DebugLoc, text: &str) {
    let (ir, function) = (&func.ir, func.global());
    let place = place.and_then(|debug| {
        let location = ir.location(debug)?;
        Some(format!("{}:{}:{}", ir.di_file(location.scope)?.name, location.line, location.column))
    });
    let (place, signature) = (place.as_deref().unwrap_or("<unknown>:0:0"), ir.show_type(function.value_type));
    func.warn(format_args!("warning: {place}: in function {} {signature}: {text}\n", function.name()));
}

pub const NOT_ON_THIS_CPU: &str = "intrinsic not supported on subtarget";
