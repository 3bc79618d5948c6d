//! Accesses that take a part of their operands from M0: those to LDS on old CPUs, counters, and loads that go to LDS.

use amdgpu::address_space::{BUFFER_RESOURCE, GLOBAL, LOCAL, REGION};
use amdgpu::subtarget::Generation;
use amdgpu_dag::policy;
use amdgpu_dag::select::wave_sync_opcode;
use amdgpu_dag::shared::NOT_ON_THIS_CPU;
use amdgpu_dag::shared::transfers::{
    buffer_to_lds_opcode, global_to_lds_opcode, ordered_count_fields, to_lds_accesses,
};

use super::addresses::{addends, lds_base_and_offset, register_and_constant, vector_constant, widened_dword};
use super::prelude::*;

pub(super) fn is_plain_access(opcode: Opcode) -> bool {
    matches!(opcode, G_LOAD | G_ZEXTLOAD | G_SEXTLOAD | G_STORE | G_ATOMIC_CMPXCHG)
        || facts().opcode_name(opcode).starts_with("G_ATOMICRMW")
}

/// The access reads the end of its memory from M0. A rule selects it.
pub(super) fn set_lds_limit(s: &mut Site) -> Option<()> {
    if s.st().lds_reads_m0() && matches!(s.type_of(s.reg(s.root, 1))?.address_space, Some(LOCAL | REGION)) {
        s.put(S_MOV_B32, reg::M0, ops![-1]);
    }
    None
}

pub(super) fn check_pair_exports(s: &mut Site) -> Option<()> {
    need!(s.st().generation() >= Generation::Gfx11);
    s.give_up(Error::input(NOT_ON_THIS_CPU))
}

/// An instruction with the accesses of the root.
fn access(s: &mut Site, new: NewInst) -> Inst {
    let new = new.mems(&s[s.root].mems);
    s.add(new)
}

fn set_m0(s: &mut Site, value: Reg) -> Option<()> {
    s.copy(reg::M0, value);
    s.narrow(value, class::SReg_32)
}

pub(super) fn ordered_count(s: &mut Site) -> Option<()> {
    let ([result], [address, value, _, _, _, index, releases, is_done]) = (s.regs(), s.arguments()?);
    let swaps = s.intrinsic(s.root) == Some(intrinsic::DS_ORDERED_SWAP);
    let fields = match ordered_count_fields(s, swaps, index.imm() as u32, [releases, is_done].map(|it| it.imm() != 0)) {
        Ok(fields) => fields,
        Err(why) => return s.give_up(Error::input(why)),
    };
    set_m0(s, address.reg())?;
    let inst = access(s, build(DS_ORDERED_COUNT).def(result).reg(value.reg()).imm(fields as i64));
    s.fit_all(inst);
    Some(())
}

pub(super) fn counter(s: &mut Site) -> Option<()> {
    let [result, _, address] = s.regs();
    let ((base, offset), is_global) =
        (lds_base_and_offset(s, address), s.type_of(address)?.address_space == Some(REGION));
    let opcode = if s.intrinsic(s.root) == Some(intrinsic::DS_APPEND) { DS_APPEND } else { DS_CONSUME };
    set_m0(s, base)?;
    let inst = access(s, build(opcode).def(result).imm(offset).imm(-i64::from(is_global)));
    s.fit_all(inst);
    Some(())
}

/// The number of the resource is the sum of the instruction's offset and the high half of M0.
pub(super) fn wave_sync(s: &mut Site) -> Option<()> {
    let (opcode, arguments) = (wave_sync_opcode(s.intrinsic(s.root)?), s.inputs(s.root));
    let (&resource, count) = arguments.split_last()?;
    need!(s.st().has(Feature::Gws) && (opcode != DS_GWS_SEMA_RELEASE_ALL || s.st().has(Feature::CiInsts)));
    need!(s.is_on(SGPR, resource));
    let reader = s.made_by(s.beyond_copies(resource), V_READFIRSTLANE_B32);
    let (base, offset) = register_and_constant(s, reader.map_or(resource, |it| s.reg(it, 1)), false);
    if let Some(mut base) = base {
        s.narrow(base, if reader.is_some() { class::VGPR_32 } else { class::SReg_32 })?;
        if let Some(reader) = reader {
            s.set_reg(reader.op(1), base);
            base = s.reg(reader, 0);
        }
        let high = s.new_reg(class::SReg_32);
        s.put_ignoring_scc(S_LSHL_B32, high, ops![base, 16]);
        s.copy(reg::M0, high);
    } else {
        s.put(S_MOV_B32, reg::M0, ops![0]);
    }
    let mut new = build(opcode);
    if let &[count] = count {
        new = new.reg(as_data(s, opcode, count)?);
    }
    access(s, new.imm(offset.into()));
    Some(())
}

/// Where registers must be aligned, a dword of data is the low half of a pair.
fn as_data(s: &mut Site, opcode: Opcode, dword: Reg) -> Option<Reg> {
    let class = facts().desc(opcode).operand(opcode.index_of(Name::Data0)?)?.class(s.hw_mode)?;
    let Some(half) = facts().sub_reg_class(class, sub::sub0) else { return s.narrow(dword, class).map(|()| dword) };
    let pair = s.new_reg(class);
    s.narrow(dword, half)?;
    let rest = s.value(half, IMPLICIT_DEF, []);
    s.join(pair, dword, rest);
    Some(pair)
}

pub(super) fn buffer_to_lds(s: &mut Site) -> Option<()> {
    let arguments = s.arguments_of(s.root);
    let (&[descriptor, place, size], rest) = arguments.split_first_chunk()?;
    let (index, &[lanes, scalar, constant, bits]) = rest.split_last_chunk()?;
    let (index, lanes) = (index.first().map(|it| it.reg()), Some(lanes.reg()).filter(|&it| s.number(it) != Some(0)));
    let opcode = buffer_to_lds_opcode(&s.st(), size.imm() as u64, index.is_some(), lanes.is_some())?;
    s.copy(reg::M0, place);
    let vector = match index.zip(lanes) {
        Some((index, lanes)) => {
            let class = s.vgpr_pair_class();
            let pair = s.new_reg(class);
            s.join(pair, index, lanes);
            Some(pair)
        }
        None => index.or(lanes),
    };
    let [policy, swizzles] = policy::fields(&s.st(), bits.imm() as u64).map(|it| it as i64);
    let operands = vector.map(Operand::from).into_iter().chain(ops![descriptor, scalar, constant, policy, swizzles]);
    transfer(s, build(opcode).ops(operands), BUFFER_RESOURCE, size.imm(), 0)
}

pub(super) fn global_to_lds(s: &mut Site) -> Option<()> {
    let [address, place, size, offset, bits] = s.arguments()?;
    let (address, opcode) = (address.reg(), global_to_lds_opcode(&s.st(), size.imm() as u64)?);
    s.copy(reg::M0, place);
    let in_sgprs = |pointer: Reg| [pointer, s.beyond_copies(pointer)].into_iter().find(|&it| s.is_on(SGPR, it));
    let of_sum =
        |[base, lanes]: [Reg; 2]| Some((in_sgprs(s.beyond_copies(base))?, Some(widened_dword(s, lanes, false)?)));
    let new = match in_sgprs(address).map(|base| (base, None)).or_else(|| of_sum(addends(s, address)?)) {
        Some((base, lanes)) => {
            build(forms::global_saddr(opcode)?).reg(base).reg(lanes.unwrap_or_else(|| vector_constant(s, 0)))
        }
        None => build(opcode).reg(address),
    };
    transfer(
        s,
        new.op(offset).imm(bits.imm() & !policy::VOLATILE as i64 & u32::MAX as i64),
        GLOBAL,
        size.imm(),
        offset.imm(),
    )
}

fn transfer(s: &mut Site, new: NewInst, space: u32, size: i64, offset: i64) -> Option<()> {
    let pointer = s.ir_mut().ptr_type(space);
    let unknown = s.ir_mut().poison(pointer);
    let mem = mir::MemOperand { alias: mir::AliasInfo::default(), ..s.access()? };
    let inst = s.add(new.mems(&to_lds_accesses(mem, unknown, space, size as u64, offset)));
    s.fit_all(inst);
    Some(())
}
