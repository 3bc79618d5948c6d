//! What a function is given besides its arguments: the numbers of its work-item, work-group and cluster, and pointers.
//!
//! ```text
//! llvm.amdgcn.workitem.id.y   =>   ($vgpr31 >> 10) & 1023
//! ```

use amdgpu::info::{Input, Place};
use amdgpu::inst::HwReg;
use amdgpu::prelude::{Convention, class, op, reg};
use amdgpu_facts::intrinsic::*;

use super::Call;
use crate::abi::inputs::{implicit_args_offset, kernarg_address, load_kernarg, read_place};
use crate::abi::rules::lds_kernel_id;
use crate::prelude::*;
use crate::shared::ids::{self, Source};

const WORK_ITEM_IDS: [Input; 3] = [Input::WorkItemIdX, Input::WorkItemIdY, Input::WorkItemIdZ];

pub(super) fn lower(call: &Call) -> Option<Value> {
    let Call { d, at, st, ty, .. } = *call;
    if let Some((name, axis)) = ids::split_axis(call.name) {
        return along_axis(call, name, axis);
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
        LDS_KERNEL_ID if convention.is_entry() => {
            let id = lds_kernel_id(&d.func())?;
            at.int(ty, id)
        }
        LDS_KERNEL_ID => preloaded(call, Input::LdsKernelId),
        WAVEFRONTSIZE => at.int(ty, st.wave_size()),
        WAVE_ID if st.has(Feature::ArchitectedSgprs) => {
            at.node(node::BFE_U32, ty, [at.copy_from(Value::ENTRY, reg::TTMP8, ty), at.int(ty, 25), at.int(ty, 5)])
        }
        CLUSTER_WORKGROUP_FLAT_ID if st.has(Feature::Clusters) => constant_bits(at, ids::flat_id_in_cluster()),
        CLUSTER_WORKGROUP_MAX_FLAT_ID if st.has(Feature::Clusters) => id(call, ids::last_flat_in_cluster),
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
        "workgroup.id" | "cluster.id" => id(call, |func| ids::launched_unit(func, axis)),
        "cluster.workgroup.id" => id(call, |func| ids::work_group_in_cluster(func, axis)),
        "cluster.workgroup.max.id" => id(call, |func| ids::last_in_cluster(func, axis)),
        "r600.read.ngroups" | "r600.read.local.size" if st.is_hsa() => call.reject(NOT_WITH_HSA),
        "r600.read.ngroups" => {
            let count = from_driver(ids::GROUP_COUNTS);
            at.merge([count, count.result(1)])
        }
        "r600.read.local.size" => {
            let size = from_driver(ids::GROUP_SIZES);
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

fn id(call: &Call, source: impl FnOnce(&mir::Function) -> Source) -> Value {
    let source = source(&call.d.func());
    match source {
        Source::Constant(number) => call.at.int(Ty::I32, number),
        Source::TrapRegister(place) => read_place(call.d.at(Node::ENTRY), place, class::SReg_32, Ty::I32),
        Source::Passed(input) => preloaded(call, input),
        Source::Nowhere => call.at.poison(Ty::I32),
    }
}

fn work_group_among_clusters(call: &Call, axis: usize) -> Value {
    let unit = id(call, |func| ids::launched_unit(func, axis));
    let at = call.d.at(unit);
    let size = at.add(id(call, |func| ids::last_in_cluster(func, axis)), at.int(Ty::I32, 1));
    let overall = at.add(id(call, |func| ids::work_group_in_cluster(func, axis)), at.mul(unit, size));
    let has_clusters = ids::has_clusters(&call.d.func());
    match has_clusters {
        Some(false) => unit,
        Some(true) => overall,
        None => at.select_cc(constant_bits(at, ids::cluster_mark()), at.zero(Ty::I32), unit, overall, Cond::Eq),
    }
}

/// Bits of a hardware register that do not change while the wave runs.
fn constant_bits(at: At, bits: HwReg) -> Value {
    at.machine(op::S_GETREG_B32_const, [Ty::I32], [at.target_int(Ty::I32, bits.encode())])
}
