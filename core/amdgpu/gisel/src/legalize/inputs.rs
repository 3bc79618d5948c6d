//! The values that a function finds in registers when it starts, and those that the runtime adds to a kernel's arguments.

use amdgpu::info::{Input, Place, code_object_version, required_work_group_size};
use amdgpu::inst::HwReg;
use amdgpu_dag::shared::ids::{self, Source};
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

fn read_id(m: Site, result: Reg, source: impl FnOnce(&Function) -> Source) -> Option<Reg> {
    match m.read(source) {
        Source::Constant(number) => Some(m.int(result, number)),
        Source::TrapRegister(place) => Some(read_place(m, result, place, class::SReg_32, S32)),
        Source::Passed(input) => read(m, result, input),
        Source::Nowhere => Some(m.undef(result)),
    }
}

/// Whether the intrinsic of this name is one for [`group_number`].
pub(super) fn is_group_number(name: &str) -> bool {
    const STARTS: [&str; 5] = [
        "llvm.amdgcn.workgroup.id.",
        "llvm.amdgcn.cluster.id.",
        "llvm.amdgcn.cluster.workgroup.",
        "llvm.r600.read.ngroups.",
        "llvm.r600.read.local.size.",
    ];
    STARTS.iter().any(|start| name.starts_with(start))
}

/// An id or a size of the work-group or its cluster.
pub(super) fn group_number(m: Site, name: &str) -> Option<Reg> {
    let (result, name) = (m.reg(0), name.trim_start_matches("llvm.amdgcn."));
    let (name, axis) = ids::split_axis(name).unwrap_or((name, 0));
    match name {
        "llvm.r600.read.ngroups" => from_driver(m, ids::GROUP_COUNTS + 4 * axis as u64),
        "llvm.r600.read.local.size" => from_driver(m, ids::GROUP_SIZES + 4 * axis as u64),
        "workgroup.id" if st(m).has(Feature::Clusters) => work_group_among_clusters(m, axis),
        _ if name.starts_with("cluster.") && !st(m).has(Feature::Clusters) => None,
        "workgroup.id" | "cluster.id" => read_id(m, result, |func| ids::launched_unit(func, axis)),
        "cluster.workgroup.id" => read_id(m, result, |func| ids::work_group_in_cluster(func, axis)),
        "cluster.workgroup.max.id" => read_id(m, result, |func| ids::last_in_cluster(func, axis)),
        "cluster.workgroup.max.flat.id" => read_id(m, result, ids::last_flat_in_cluster),
        _ => Some(constant_bits(m, result, ids::flat_id_in_cluster())),
    }
}

fn work_group_among_clusters(m: Site, axis: usize) -> Option<Reg> {
    let (result, [unit, last, within]) = (m.reg(0), [(); 3].map(|()| m.fresh(S32)));
    read_id(m, unit, |func| ids::launched_unit(func, axis))?;
    read_id(m, within, |func| ids::work_group_in_cluster(func, axis))?;
    read_id(m, last, |func| ids::last_in_cluster(func, axis))?;
    let overall = m.add(within, m.mul(unit, m.add(last, 1)));
    Some(match m.read(ids::has_clusters) {
        Some(false) => m.copy(result, unit),
        Some(true) => m.copy(result, overall),
        None => {
            m.to(result).select(m.icmp("eq", constant_bits(m, m.fresh(S32), ids::cluster_mark()), 0), unit, overall)
        }
    })
}

/// Bits of a hardware register that do not change while the wave runs.
fn constant_bits(m: Site, result: Reg, bits: HwReg) -> Reg {
    m.emit(build(S_GETREG_B32_const).def(give_class(m, result, class::SReg_32)).imm(bits.encode()));
    result
}

fn from_driver(m: Site, offset: u64) -> Option<Reg> {
    let address = m.offset(read(m, m.fresh(CONSTANT_POINTER), Input::KernargSegmentPtr)?, m.int(S64, offset));
    let mem = MemOperand::new(UNCHANGING, MemBase::ConstantPool, CONSTANT, 4, 4);
    Some(m.load(G_LOAD, m.reg(0), address, MemOperand { offset: offset as i64, ..mem }))
}

fn read_place(m: Site, result: Reg, place: Place, class: RegClass, ty: Llt) -> Reg {
    let whole = m.edit(|b| live_in(b, place.reg, class, ty));
    if place.mask == u32::MAX {
        return m.copy(result, whole);
    }
    // In MIR text, a live-in that no instruction names has lost its type.
    let shift = place.mask.trailing_zeros();
    let low = if shift == 0 { whole } else { m.to(S32).op(G_LSHR, &[whole, m.int(S32, shift)]) };
    m.to(result).op(G_AND, &[low, m.int(S32, place.mask >> shift)])
}

/// The copy of `phys` at the start of the function.
pub(crate) fn live_in(b: &mut Builder, phys: Reg, class: RegClass, ty: Llt) -> Reg {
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
