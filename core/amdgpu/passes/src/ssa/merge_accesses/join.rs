//! Writes the one instruction that does the work of two accesses.

use amdgpu_facts::image::Image;
use amdgpu_facts::op::*;
use mir::{AliasInfo, MemOperand};

use super::access::{Access, Kind, LdsPair, split_name};
use crate::prelude::*;
use amdgpu::address_space;
use amdgpu::inst::vector_add;
use amdgpu::regs::channels;

fn data_of(func: &Function, access: &Access) -> Option<Operand> {
    [Name::Vdst, Name::Vdata, Name::Data0, Name::Sdst].into_iter().find_map(|name| func[access.inst].named(name))
}

fn wider_opcode(func: &Function, first: &Access, second: &Access) -> Option<Opcode> {
    let (data, width) = (&func[first.inst], first.width + second.width);
    let named =
        |stem: &str, suffix: &str, more: &str| facts().opcode_named(&format!("{stem}_DWORDX{width}{suffix}{more}"));
    match first.kind {
        Kind::Lds => {
            let [with_m0, without] = match (first.is_store, first.width, LdsPair::of(first, second)?.is_strided) {
                (false, 1, false) => [DS_READ2_B32, DS_READ2_B32_gfx9],
                (false, 1, true) => [DS_READ2ST64_B32, DS_READ2ST64_B32_gfx9],
                (false, _, false) => [DS_READ2_B64, DS_READ2_B64_gfx9],
                (false, _, true) => [DS_READ2ST64_B64, DS_READ2ST64_B64_gfx9],
                (true, 1, false) => [DS_WRITE2_B32, DS_WRITE2_B32_gfx9],
                (true, 1, true) => [DS_WRITE2ST64_B32, DS_WRITE2ST64_B32_gfx9],
                (true, _, false) => [DS_WRITE2_B64, DS_WRITE2_B64_gfx9],
                (true, _, true) => [DS_WRITE2ST64_B64, DS_WRITE2ST64_B64_gfx9],
            };
            Some(if func.st().lds_reads_m0() { with_m0 } else { without })
        }
        Kind::Scalar(stem, suffix) => {
            // A load that may be replayed half done must not overwrite its own address.
            let is_aligned = matches!(&data.mems[..], [mem] if mem.align() >= u64::from(width) * 4);
            named(stem, suffix, if func.st().xnack().may_be_on() && !is_aligned { "_ec" } else { "" })
        }
        Kind::Flat if data.is_flat_global() => named(split_name(func[second.inst].name())?.0, "", ""),
        Kind::Flat => named(split_name(data.name())?.0, "", ""),
        Kind::FlatWithSgprs(stem) => named(stem, "_SADDR", ""),
        Kind::Buffer | Kind::Typed => forms::buffer_with_elements(forms::buffer_base(data.opcode())?, width),
        Kind::Image => Image { data_dwords: width, ..Image::of(data.opcode())? }.opcode(),
    }
}

fn joint_class(func: &Function, first: &Access, width: u32) -> Option<RegClass> {
    match width {
        2 if first.is_scalar() => Some(class::SReg_64_XEXEC),
        3 if first.is_scalar() => Some(class::SGPR_96),
        4 if first.is_scalar() => Some(class::SGPR_128),
        8 if first.is_scalar() => Some(class::SGPR_256),
        _ => {
            func.class_for(if func.is_agpr(data_of(func, first)?.reg()) { Bank::Agpr } else { Bank::Vgpr }, width * 32)
        }
    }
}

fn joint_mem(func: &Function, low: &Access, high: &Access) -> Option<MemOperand> {
    let (low, high) = (func[low.inst].mems.first()?, func[high.inst].mems.first()?);
    let joint = MemOperand { alias: AliasInfo::default(), ..low.slice(0, low.size()?.checked_add(high.size()?)?) };
    Some(MemOperand {
        address_space: if high.address_space == address_space::FLAT { address_space::FLAT } else { low.address_space },
        ..joint
    })
}

/// Narrows the class of a value that a paired LDS write takes.
fn fit_data(func: &mut Function, opcode: Opcode, value: Operand) -> Option<()> {
    let mut class = func.operand_class(opcode, opcode.index_of(Name::Data0)?)?;
    if value.sub().is_some() {
        class = facts().matching_super_class(func.class(value.reg()), class, value.sub())?;
    }
    func.constrain(value.reg(), class).map(drop)
}

/// Replaces the two, of which `first` comes first, by one at `place`. Returns that.
pub fn join(func: &mut Function, first: &Access, second: &Access, place: Inst) -> Option<Inst> {
    let (low, high) = if second.offset < first.offset { (second, first) } else { (first, second) };
    let (opcode, class) = (wider_opcode(func, first, second)?, joint_class(func, first, first.width + second.width)?);
    let part_of = |access: &Access| {
        Some((data_of(func, access)?, channels(if access.inst == low.inst { 0 } else { low.width }, access.width)))
    };
    let (parts, [low_data, high_data]) =
        ([part_of(first)?, part_of(second)?], [data_of(func, low)?, data_of(func, high)?]);
    let lds = (first.kind == Kind::Lds).then(|| LdsPair::of(first, second)).flatten();
    let mems =
        if lds.is_some() { func.merged_mems(&[first.inst, second.inst]) } else { vec![joint_mem(func, low, high)?] };
    let has_two_inputs = lds.is_some() && first.is_store;
    if has_two_inputs {
        parts.iter().try_for_each(|part| fit_data(func, opcode, part.0))?;
    }

    let loc = func.merge_locs(func[first.inst].loc, func[second.inst].loc);
    let emit = |func: &mut Function, new: NewInst| {
        func.emit(place, new.loc(loc).because_of(first.inst).because_of(second.inst))
    };
    let joint = if has_two_inputs { Reg::NONE } else { func.new_reg(class) };
    if first.is_store && !has_two_inputs {
        emit(func, build(REG_SEQUENCE).def(joint).ops(parts.into_iter().flat_map(|(value, index)| ops![value, index])));
    }
    let mut address = Operand::from(func[first.inst].named(Name::Addr).unwrap_or(Operand::NONE).part());
    if let Some(bytes) = lds.as_ref().map(|pair| pair.base).filter(|&bytes| bytes != 0) {
        let (constant, sum) = (func.new_reg(class::SReg_32), func.new_reg(class::VGPR_32));
        emit(func, build(S_MOV_B32).def(constant).op(bytes));
        let add = vector_add(func, sum, constant.into(), address);
        emit(func, add);
        address = sum.killed();
    }
    let model = &func[first.inst];
    let operand = |index: usize| {
        Some(match amdgpu_facts::operand_name(opcode, index)? {
            Name::Vdst | Name::Vdata | Name::Sdst => {
                joint.with(if first.is_store { RegFlags::KILL } else { RegFlags::DEF })
            }
            Name::Addr => address,
            Name::Data0 => low_data,
            Name::Data1 => high_data,
            Name::Offset0 => lds.as_ref()?.offsets[0].into(),
            Name::Offset1 => lds.as_ref()?.offsets[1].into(),
            Name::Offset => low.offset.into(),
            Name::Dmask => (low.offset | high.offset).into(),
            Name::Format => u32::from(first.joined_format(func, second)?.format).into(),
            Name::Gds => Operand::Imm(0),
            name => model.named(name)?,
        })
    };
    let repeated = model.implicit().iter().copied().filter(|_| first.kind == Kind::Image);
    let new = build(opcode).ops((0..facts().desc(opcode).num_operands()).filter_map(operand)).ops(repeated).mems(&mems);
    let new = emit(func, new);
    for (position, (result, index)) in parts.into_iter().enumerate().filter(|_| !first.is_store) {
        let copy = build(COPY).op(result.without(RegFlags::EARLY_CLOBBER));
        emit(func, copy.reg_with(joint.part(index), RegFlags::KILL.when(position == 1)));
    }
    func.erase(first.inst);
    func.erase(second.inst);
    Some(new)
}
