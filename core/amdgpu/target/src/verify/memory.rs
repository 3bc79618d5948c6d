//! Rules for instructions that access memory, images among them.

use amdgpu_facts::image::{Dim, Image};

use super::{Check, require};
use crate::inst::CachePolicy;
use crate::prelude::*;

pub fn image_has_access(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    require(
        !data.is_image() || !data.may_load_or_store() || !data.mems.is_empty(),
        "missing memory operand from image instruction.",
    )
}

fn class_dwords(func: &Function, at: OpRef) -> u32 {
    func.class_at(at).map_or(0, |class| class.bits() / 32)
}

pub fn image_result(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    if !data.is_image() || data.may_store() {
        return Ok(());
    }
    let (Some(mask), Some(result)) = (data.named(Name::Dmask), func.named(inst, Name::Vdata)) else { return Ok(()) };
    let is_set = |name| data.named_imm(name) != 0;
    let channels = if data.family().contains(Family::GATHER4) { 4 } else { mask.imm().count_ones() };
    let dwords = channels.div_ceil(if is_set(Name::D16) && !func.st().has(Feature::UnpackedD16Vmem) { 2 } else { 1 })
        + u32::from(is_set(Name::Tfe) || is_set(Name::Lwe));
    require(
        !func[result].is_reg() || dwords <= class_dwords(func, result),
        "Image instruction returns too many registers for dst register class",
    )
}

pub fn image_address(func: &Function, inst: Inst) -> Check {
    let (data, st) = (&func[inst], func.st());
    let Some((dim, image)) = data.named(Name::Dim).and_then(|dim| Some((dim, Image::of(data.opcode())?))) else {
        return Ok(());
    };
    let dim = Dim::encoded_as(dim.imm() as u8).ok_or("dim is out of range")?;
    let resource = data.index_of(if data.is_mimg() { Name::Srsrc } else { Name::Rsrc });
    let (Some(first), Some(end)) = (data.index_of(Name::Vaddr0), resource) else { return Ok(()) };
    let is_a16 = if st.has(Feature::R128A16) {
        data.named_imm(Name::R128) != 0
    } else {
        st.has(Feature::A16) && data.named_imm(Name::A16) != 0
    };
    let needed = image.needed_address_dwords(dim, is_a16, st.has(Feature::G16));
    let (operands, last) = ((end - first) as u32, inst.op(end - 1));
    let last_dwords =
        if func[last].sub().is_some() { func.bits_of(func[last].part()) / 32 } else { class_dwords(func, last) };
    let fits = if operands == 1 {
        // No tuple has 13 to 15 registers.
        last_dwords == if needed > 12 { 16 } else { needed }
    } else if st.has(Feature::PartialNsaEncoding) && needed > st.max_nsa_size(data.family().contains(Family::VSAMPLE)) {
        operands - 1 + last_dwords == needed
    } else {
        operands == needed
    };
    require(fits, "bad vaddr size")
}

pub fn scalar_store(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    let applies = data.is_smem() && data.may_store() && func.st().scalar_stores_need_m0_offset();
    require(
        !applies || data.named(Name::Soffset).is_none_or(|offset| offset.reg() == reg::M0),
        "scalar stores must use m0 as offset register",
    )
}

pub fn absent_features(func: &Function, inst: Inst) -> Check {
    let (data, st) = (&func[inst], func.st());
    let has_offset = data.is_flat() && data.named_imm(Name::Offset) != 0;
    require(
        !has_offset || st.has(Feature::FlatInstOffsets),
        "subtarget does not support offsets in flat instructions",
    )?;
    require(
        !data.is_ds() || data.named_imm(Name::Gds) == 0 || st.has(Feature::Gds),
        "GDS is not supported on this subtarget",
    )
}

/// One bit of the encoding says whether all data is in AGPRs.
pub fn data_banks(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    if !data.may_load_or_store() || data.is_vgpr_spill() {
        return Ok(());
    }
    let names = [Name::Vdst, if data.is_ds() { Name::Data0 } else { Name::Vdata }, Name::Data1];
    let [result, first, second] = names.map(|name| data.named(name).filter(|operand| operand.is_reg()));
    let is_agpr = |operand: Operand| func.is_agpr(operand.reg());
    if !func.st().has_unified_vgprs() {
        let has_agpr = [result, first, second].into_iter().flatten().any(is_agpr);
        return require(!has_agpr, "Invalid register class: agpr loads and stores not supported on this GPU");
    }
    let agree = |(a, b)| is_agpr(a) == is_agpr(b);
    let untied = result.zip(first).filter(|(a, b)| !a.is_tied() && !b.is_tied());
    require(untied.is_none_or(agree), "Invalid register class: vdata and vdst should be both VGPR or AGPR")?;
    require(first.zip(second).is_none_or(agree), "Invalid register class: both data operands should be VGPR or AGPR")
}

/// These need an even register even for one dword, which a virtual one can be only as part of an aligned tuple.
pub fn even_registers(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    let (name, message) = match data.opcode() {
        _ if !func.st().needs_aligned_vgprs() => return Ok(()),
        op::DS_GWS_INIT | op::DS_GWS_SEMA_BR | op::DS_GWS_BARRIER => {
            (Name::Data0, "Subtarget requires even aligned vector registers for DS_GWS instructions")
        }
        _ if data.is_mimg() => {
            (Name::Vaddr, "Subtarget requires even aligned vector registers for vaddr operand of image instructions")
        }
        _ => return Ok(()),
    };
    let is_even = |operand: Operand| {
        if operand.is_phys() {
            return operand.reg().hw_index().is_multiple_of(2);
        }
        let channel = if operand.sub().is_some() { facts().sub_reg_offset(operand.sub()).div_ceil(32) } else { 0 };
        channel.is_multiple_of(2)
            && func.class_of(operand.reg()).is_some_and(|class| class.bits() > 32 && func.is_aligned_class(class))
    };
    require(data.named(name).is_none_or(is_even), message)
}

pub fn offset_scaling(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    if !CachePolicy::decode(data.named_imm(Name::Cpol)).contains(CachePolicy::SCALE_OFFSET) {
        return Ok(());
    }
    require(func.st().has_scaled_offsets(), "Subtarget does not support offset scaling")?;
    let has_index = match () {
        _ if data.is_smem() => !data.traits().contains(OpTraits::SMEM_BUFFER),
        _ if data.is_flat_scratch() => data.has_operand(Name::Vaddr),
        _ => data.is_flat() && data.has_operand(Name::Vaddr) && data.has_operand(Name::Saddr),
    };
    require(has_index, "Instruction does not support offset scaling")
}
