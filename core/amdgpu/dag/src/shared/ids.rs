//! Where a wave finds the numbers of its work-group and cluster. Newer CPUs leave them in the trap handler's registers.

use amdgpu::info::{Input, Place, triple_attr};
use amdgpu::inst::HwReg;
use amdgpu::prelude::{Convention, Feature, Function, GcnFunction, Reg, reg};
use ir::CallingConv;

pub const WORK_GROUP_IDS: [Input; 3] = [Input::WorkGroupIdX, Input::WorkGroupIdY, Input::WorkGroupIdZ];
/// In `amdgpu-cluster-dims`: there are clusters, of a size that is chosen at the launch.
const VARIABLE_CLUSTER: [u32; 3] = [1024; 3];
const NO_CLUSTER: [u32; 3] = [0; 3];

pub enum Source {
    Constant(u32),
    TrapRegister(Place),
    /// Where the function's convention passes it.
    Passed(Input),
    Nowhere,
}

/// These bits are 0 if the launch has no clusters.
pub fn cluster_mark() -> HwReg {
    HwReg::IB_STATUS2.bits(6, 4)
}

pub fn flat_id_in_cluster() -> HwReg {
    HwReg::IB_STATUS2.bits(21, 4)
}

fn are_in_trap_registers(func: &Function) -> bool {
    let info = func.info();
    info.st.has(Feature::ArchitectedSgprs)
        && (info.convention.is_compute() || info.convention == CallingConv::AMDGPU_GFX)
}

fn trap_register(reg: Reg, mask: u32) -> Source {
    Source::TrapRegister(Place { mask, ..Place::in_reg(reg) })
}

/// The number of the cluster if there are any, and else that of the work-group.
pub fn launched_unit(func: &Function, axis: usize) -> Source {
    let z_is_zero = func.info().convention.is_entry() && !func.info().inputs.wants(Input::WorkGroupIdZ);
    match axis {
        _ if !are_in_trap_registers(func) => Source::Passed(WORK_GROUP_IDS[axis]),
        0 => trap_register(reg::TTMP9, u32::MAX),
        1 => trap_register(reg::TTMP7, if z_is_zero { u32::MAX } else { 0xffff }),
        _ => trap_register(reg::TTMP7, 0xffff_0000),
    }
}

fn cluster_dims(func: &Function) -> Option<[u32; 3]> {
    triple_attr(func.global(), "amdgpu-cluster-dims").ok().flatten()
}

/// `None` if only the [mark](cluster_mark) tells.
pub fn has_clusters(func: &Function) -> Option<bool> {
    Some(cluster_dims(func)? != NO_CLUSTER)
}

fn fixed_cluster_size(func: &Function, axis: usize) -> Option<u32> {
    let dims = cluster_dims(func)?;
    (are_in_trap_registers(func) && dims != NO_CLUSTER && dims != VARIABLE_CLUSTER).then_some(dims[axis])
}

/// `TTMP6` has four bits for each id within the cluster, then for each largest id, then for the largest flat one.
fn cluster_field(func: &Function, field: usize) -> Source {
    if are_in_trap_registers(func) { trap_register(reg::TTMP6, 15 << (4 * field)) } else { Source::Nowhere }
}

pub fn work_group_in_cluster(func: &Function, axis: usize) -> Source {
    if fixed_cluster_size(func, axis) == Some(1) { Source::Constant(0) } else { cluster_field(func, axis) }
}

pub fn last_in_cluster(func: &Function, axis: usize) -> Source {
    match fixed_cluster_size(func, axis) {
        Some(size) => Source::Constant(size.wrapping_sub(1)),
        None => cluster_field(func, 3 + axis),
    }
}

pub fn last_flat_in_cluster(func: &Function) -> Source {
    cluster_field(func, 6)
}

/// `name` without its axis, and that.
pub fn split_axis(name: &str) -> Option<(&str, usize)> {
    let (name, axis) = name.rsplit_once('.')?;
    Some((name, ["x", "y", "z"].iter().position(|&it| it == axis)?))
}

/// Without HSA, the driver puts the numbers and the sizes of work-groups at these offsets among the arguments.
pub const GROUP_COUNTS: u64 = 0;
pub const GROUP_SIZES: u64 = 24;
