//! The values that a function finds in registers when it starts, and those that the runtime adds to a kernel's arguments.

use amdgpu::info::{Input, Place, code_object_version, required_work_group_size};
use mir::ir::CallingConv;
use mir::{FunctionLiveIn, Intrinsic, MemBase, MemOperand, align_at_offset};

use super::memory::UNCHANGING;
use super::prelude::*;

const WORK_ITEM_IDS: [(Intrinsic, Input); 3] = [
    (intrinsic::WORKITEM_ID_X, Input::WorkItemIdX),
    (intrinsic::WORKITEM_ID_Y, Input::WorkItemIdY),
    (intrinsic::WORKITEM_ID_Z, Input::WorkItemIdZ),
];

/// `None` if it is passed on the stack.
pub(super) fn read(m: Site, result: Reg, input: Input) -> Option<Reg> {
    if let Some(place) = m.read(|func| in_trap_register(func, input)) {
        return Some(read_place(m, result, place, class::SReg_32, S32));
    }
    let Some(place) = m.read(|func| func.info().inputs.place(input)) else {
        return Some(if input == Input::KernargSegmentPtr { m.int(result, 0) } else { m.undef(result) });
    };
    let (class, ty) = match input {
        Input::WorkItemIdX | Input::WorkItemIdY | Input::WorkItemIdZ => (class::VGPR_32, S32),
        Input::WorkGroupIdX | Input::WorkGroupIdY | Input::WorkGroupIdZ | Input::LdsKernelId => (class::SGPR_32, S32),
        Input::DispatchId => (class::SGPR_64, S64),
        _ => (class::SGPR_64, CONSTANT_POINTER),
    };
    place.reg.is_phys().then(|| read_place(m, result, place, class, ty))
}

/// Newer CPUs keep the work-group's ids there. The high half of the second is 0 unless the third id is asked for.
fn in_trap_register(func: &Function, input: Input) -> Option<Place> {
    let info = func.info();
    let (reg, mask) = match input {
        Input::WorkGroupIdX => (reg::TTMP9, u32::MAX),
        Input::WorkGroupIdY if info.is_entry && !info.inputs.wants(Input::WorkGroupIdZ) => (reg::TTMP7, u32::MAX),
        Input::WorkGroupIdY => (reg::TTMP7, 0xffff),
        Input::WorkGroupIdZ => (reg::TTMP7, 0xffff_0000),
        _ => return None,
    };
    let has_ids = info.convention.is_compute() || info.convention == CallingConv::AMDGPU_GFX;
    (has_ids && info.st.has(Feature::ArchitectedSgprs)).then_some(Place { mask, ..Place::in_reg(reg) })
}

fn read_place(m: Site, result: Reg, place: Place, class: RegClass, ty: Llt) -> Reg {
    let whole = m.edit(|b| live_in(b, place.reg, class, ty));
    match place.mask.trailing_zeros() {
        _ if place.mask == u32::MAX => m.copy(result, whole),
        0 => m.to(result).and(whole, place.mask),
        shift => m.to(result).and(m.lshr(whole, shift), place.mask >> shift),
    }
}

/// The copy of `phys` at the start of the function.
fn live_in(b: &mut Builder, phys: Reg, class: RegClass, ty: Llt) -> Reg {
    let listed = b.live_ins.iter().find(|live| live.phys == phys).map(|live| live.virt).filter(|virt| virt.is_virt());
    let virt = listed.unwrap_or_else(|| {
        let virt = b.new_reg(class);
        b[virt].ty = Some(ty);
        b.live_ins.push(FunctionLiveIn { phys, virt });
        virt
    });
    if !b.has_defs(virt) {
        let (entry, copy) = (b.entry(), build(COPY).def(virt).reg(phys).loc(b.loc));
        let start = b.start(entry);
        b.emit(start, copy);
        if !b[entry].is_live_in(phys) {
            b[entry].add_live_in(phys);
        }
    }
    virt
}

pub(super) fn work_item_dimension(called: Intrinsic) -> Option<usize> {
    WORK_ITEM_IDS.iter().position(|&(id, _)| id == called)
}

/// How many bits the largest id takes.
pub(super) fn work_item_bits(func: &Function, dimension: usize) -> u32 {
    let size = required_work_group_size(&func.ir, func.id, dimension).unwrap_or(func.info().work_group_sizes.1);
    u32::BITS - size.wrapping_sub(1).leading_zeros()
}

pub(super) fn work_item_id(m: Site, dimension: usize) -> Option<Reg> {
    let (result, input) = (m.reg(0), WORK_ITEM_IDS[dimension].1);
    match m.read(|func| (work_item_bits(func, dimension), func.info().inputs.place(input))) {
        (0, _) => Some(m.int(result, 0)),
        (bits, Some(Place { mask: u32::MAX, .. })) => {
            Some(m.to(result).op_imm(G_ASSERT_ZEXT, read(m, m.fresh(S32), input)?, bits))
        }
        _ => read(m, result, input),
    }
}

/// Where the arguments that the runtime adds start among a kernel's.
pub(super) fn implicit_args_offset(m: Site) -> u64 {
    let explicit = m.read(|func| func.info().explicit_kernarg_size);
    explicit.next_multiple_of(st(m).implicit_arg_align().into()) + u64::from(st(m).explicit_kernel_arg_offset())
}

/// From version 5 of the code object on, they hold what was read from the queue before.
pub(super) fn has_implicit_args(m: Site) -> bool {
    m.read(|func| code_object_version(&func.ir, &func.options)) >= 5
}

/// `address` and `arguments` are new registers. The callers make them, since llc does so in different orders.
pub(super) fn load_implicit_arg(m: Site, ty: Llt, offset: u64, address: Reg, arguments: Reg) -> Reg {
    let offset = (implicit_args_offset(m) + offset) as i64;
    let mem =
        MemOperand::new(UNCHANGING, MemBase::ConstantPool, CONSTANT, ty.size_in_bytes(), align_at_offset(64, offset));
    m.load(G_LOAD, ty, m.to(address).offset(arguments, m.int(S64, offset)), MemOperand { offset, ..mem })
}
