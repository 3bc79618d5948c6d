//! What a function is given besides its arguments: the numbers of its work-item, work-group and cluster, and pointers.
//!
//! ```text
//! llvm.amdgcn.workitem.id.y   =>   ($vgpr31 >> 10) & 1023
//! ```

use amdgpu::info::{Input, Place, triple_attr};
use amdgpu::inst::HwReg;
use amdgpu::prelude::{Convention, class, op, reg};
use amdgpu_facts::intrinsic::*;
use ir::CallingConv;

use super::Call;
use crate::abi::inputs::{implicit_args_offset, kernarg_address, lds_kernel_id, load_kernarg, read_place};
use crate::prelude::*;

const WORK_ITEM_IDS: [Input; 3] = [Input::WorkItemIdX, Input::WorkItemIdY, Input::WorkItemIdZ];
const WORK_GROUP_IDS: [Input; 3] = [Input::WorkGroupIdX, Input::WorkGroupIdY, Input::WorkGroupIdZ];

/// In `amdgpu-cluster-dims`: there are clusters, of a size that is chosen at the launch.
const VARIABLE_CLUSTER: [u32; 3] = [1024; 3];
const NO_CLUSTER: [u32; 3] = [0; 3];

pub(super) fn lower(call: &Call) -> Option<Value> {
    let Call { d, at, st, ty, .. } = *call;
    if let Some((name, axis @ ("x" | "y" | "z"))) = call.name.rsplit_once('.') {
        return along_axis(call, name, "xyz".find(axis)?);
    }
    let convention = d.func().info().convention;
    let has_runtime = st.is_hsa() || st.is_mesa() && !convention.is_shader();
    Some(match call.id {
        IMPLICIT_BUFFER_PTR if has_runtime => call.reject(NOT_WITH_HSA),
        IMPLICIT_BUFFER_PTR => preloaded(call, Input::ImplicitBufferPtr),
        DISPATCH_PTR | QUEUE_PTR if !has_runtime => call.reject("unsupported hsa intrinsic without hsa target"),
        DISPATCH_PTR => preloaded(call, Input::DispatchPtr),
        QUEUE_PTR => preloaded(call, Input::QueuePtr),
        DISPATCH_ID => preloaded(call, Input::DispatchId),
        IMPLICITARG_PTR if convention.is_entry() => kernarg_address(at, implicit_args_offset(d)),
        IMPLICITARG_PTR => preloaded(call, Input::ImplicitArgPtr),
        KERNARG_SEGMENT_PTR if convention.is_kernel() && place(d, Input::KernargSegmentPtr).is_some() => {
            preloaded(call, Input::KernargSegmentPtr)
        }
        KERNARG_SEGMENT_PTR => at.zero(ty),
        LDS_KERNEL_ID if convention.is_entry() => at.int(ty, lds_kernel_id(d)?),
        LDS_KERNEL_ID => preloaded(call, Input::LdsKernelId),
        WAVEFRONTSIZE => at.int(ty, st.wave_size()),
        WAVE_ID if st.has(Feature::ArchitectedSgprs) => {
            at.node(node::BFE_U32, ty, [at.copy_from(Value::ENTRY, reg::TTMP8, ty), at.int(ty, 25), at.int(ty, 5)])
        }
        CLUSTER_WORKGROUP_FLAT_ID if st.has(Feature::Clusters) => constant_bits(at, HwReg::IB_STATUS2.bits(21, 4)),
        CLUSTER_WORKGROUP_MAX_FLAT_ID if st.has(Feature::Clusters) => cluster_field(call, 6),
        CLUSTER_WORKGROUP_MAX_FLAT_ID => at.poison(ty),
        _ => return None,
    })
}

const NOT_WITH_HSA: &str = "non-hsa intrinsic with hsa target";

fn along_axis(call: &Call, name: &str, axis: usize) -> Option<Value> {
    let Call { at, st, ty, .. } = *call;
    let from_driver = |first: u64| load_kernarg(at, ty, first + 4 * axis as u64, 4);
    Some(match name {
        "workitem.id" => work_item_id(call, axis),
        "workgroup.id" if st.has(Feature::Clusters) => work_group_among_clusters(call, axis),
        _ if name.starts_with("cluster.") && !st.has(Feature::Clusters) => at.poison(ty),
        "workgroup.id" | "cluster.id" => launched_unit(call, axis),
        "cluster.workgroup.id" => work_group_in_cluster(call, axis),
        "cluster.workgroup.max.id" => last_in_cluster(call, axis),
        "r600.read.ngroups" | "r600.read.local.size" if st.is_hsa() => call.reject(NOT_WITH_HSA),
        "r600.read.ngroups" => {
            let count = from_driver(0);
            at.merge([count, count.result(1)])
        }
        "r600.read.local.size" => {
            let size = from_driver(24);
            at.assert_extended(Extension::Zero, at.merge([size, size.result(1)]), Ty::I16)
        }
        _ => return None,
    })
}

fn place(d: &Dag, input: Input) -> Option<Place> {
    d.func().info().inputs.place(input)
}

/// It is poison if the function has said that it needs none.
fn preloaded(call: &Call, input: Input) -> Value {
    let class = match input {
        Input::WorkItemIdX | Input::WorkItemIdY | Input::WorkItemIdZ => class::VGPR_32,
        _ if call.ty == Ty::I64 => class::SGPR_64,
        _ => class::SGPR_32,
    };
    match place(call.d, input) {
        Some(place) => read_place(call.d.at(Node::ENTRY), place, class, call.ty),
        None => call.at.poison(call.ty),
    }
}

fn work_item_id(call: &Call, axis: usize) -> Value {
    let largest = amdgpu_ir::Gcn::of(&call.d.cx).max_work_item_id(axis);
    if largest == 0 {
        return call.at.zero(Ty::I32);
    }
    let id = preloaded(call, WORK_ITEM_IDS[axis]);
    match place(call.d, WORK_ITEM_IDS[axis]) {
        Some(Place { mask: u32::MAX, .. }) => {
            call.at.assert_extended(Extension::Zero, id, Ty::int(largest.ilog2() + 1))
        }
        _ => id,
    }
}

/// The hardware leaves the numbers of the work-group in the trap handler's registers.
fn has_architected_ids(call: &Call) -> bool {
    let convention = call.d.func().info().convention;
    call.st.has(Feature::ArchitectedSgprs) && (convention.is_compute() || convention == CallingConv::AMDGPU_GFX)
}

fn architected(call: &Call, reg: mir::Reg, mask: u32) -> Value {
    read_place(call.d.at(Node::ENTRY), Place { mask, ..Place::in_reg(reg) }, class::SReg_32, Ty::I32)
}

/// The number of the cluster if there are any, and else that of the work-group.
fn launched_unit(call: &Call, axis: usize) -> Value {
    if !has_architected_ids(call) {
        return preloaded(call, WORK_GROUP_IDS[axis]);
    }
    let z_is_zero = {
        let func = call.d.func();
        func.info().convention.is_entry() && !func.info().inputs.wants(Input::WorkGroupIdZ)
    };
    match axis {
        0 => architected(call, reg::TTMP9, u32::MAX),
        1 => architected(call, reg::TTMP7, if z_is_zero { u32::MAX } else { 0xffff }),
        _ => architected(call, reg::TTMP7, 0xffff_0000),
    }
}

fn cluster_dims(call: &Call) -> Option<[u32; 3]> {
    triple_attr(&call.d.ir[call.d.function], "amdgpu-cluster-dims").ok().flatten()
}

fn fixed_cluster_size(call: &Call, axis: usize) -> Option<u32> {
    let dims = cluster_dims(call)?;
    (has_architected_ids(call) && dims != NO_CLUSTER && dims != VARIABLE_CLUSTER).then_some(dims[axis])
}

/// `TTMP6` has four bits for each id within the cluster, then for each largest id, then for the largest flat one.
fn cluster_field(call: &Call, field: usize) -> Value {
    if has_architected_ids(call) { architected(call, reg::TTMP6, 15 << (4 * field)) } else { call.at.poison(Ty::I32) }
}

fn work_group_in_cluster(call: &Call, axis: usize) -> Value {
    if fixed_cluster_size(call, axis) == Some(1) { call.at.zero(Ty::I32) } else { cluster_field(call, axis) }
}

fn last_in_cluster(call: &Call, axis: usize) -> Value {
    match fixed_cluster_size(call, axis) {
        Some(size) => call.at.int(Ty::I32, size.wrapping_sub(1)),
        None => cluster_field(call, 3 + axis),
    }
}

fn work_group_among_clusters(call: &Call, axis: usize) -> Value {
    let unit = launched_unit(call, axis);
    let at = call.d.at(unit);
    let size = at.add(last_in_cluster(call, axis), at.int(Ty::I32, 1));
    let overall = at.add(work_group_in_cluster(call, axis), at.mul(unit, size));
    match cluster_dims(call) {
        Some(NO_CLUSTER) => unit,
        Some(_) => overall,
        None => {
            at.select_cc(constant_bits(at, HwReg::IB_STATUS2.bits(6, 4)), at.zero(Ty::I32), unit, overall, Cond::Eq)
        }
    }
}

/// Bits of a hardware register that do not change while the wave runs.
fn constant_bits(at: At, bits: HwReg) -> Value {
    at.machine(op::S_GETREG_B32_const, [Ty::I32], [at.target_int(Ty::I32, bits.encode())])
}
