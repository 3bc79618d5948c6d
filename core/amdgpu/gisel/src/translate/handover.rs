//! The inputs that a caller hands on, such as the dispatch pointer and the work-item ids. Each goes to its fixed place.

use amdgpu::info::{Input, Inputs, Place};
use amdgpu_dag::shared::{WORK_ITEM_IDS, implicit_args_offset, inputs_for, lds_kernel_id, work_item_ids_for};

use super::prelude::*;
use crate::legalize::live_in;

/// Gives each physical register with its value.
pub(super) fn inputs(t: &mut Translator, call: ValueId, assigner: &mut Assigner) -> Vec<(Reg, Reg)> {
    let (mut expected, mut passed) = (Inputs::default(), Vec::new());
    expected.use_fixed_abi();
    for (input, class) in inputs_for(&t.b.ir, call) {
        let ty = if class == class::SGPR_32 || input == Input::DispatchId {
            Llt::scalar(class.bits())
        } else {
            CONSTANT_POINTER
        };
        assigner.take(expected.reg(input), class);
        passed.push((expected.reg(input), own_input(&mut t.b, input, class, ty)));
    }
    let reg = expected.reg(Input::WorkItemIdX);
    assigner.take(reg, class::VGPR_32);
    passed.extend(packed_work_item_ids(t, call).map(|ids| (reg, ids)));
    passed
}

fn own_input(b: &mut Builder, input: Input, class: RegClass, ty: Llt) -> Reg {
    let result = b.register(ty);
    match (b.info().inputs.place(input), input, lds_kernel_id(b)) {
        (Some(place), ..) => read(b, result, place, class),
        (None, Input::ImplicitArgPtr, _) => {
            let segment = own_input(b, Input::KernargSegmentPtr, class, ty);
            let distance = b.int(Llt::S64, implicit_args_offset(b));
            b.op_with(G_PTR_ADD, result, &ops![segment, distance], InstFlags::NO_UNSIGNED_WRAP | InstFlags::IN_BOUNDS)
        }
        (None, Input::KernargSegmentPtr, _) => b.int(result, 0),
        (None, Input::LdsKernelId, Some(id)) => b.int(result, id),
        _ => b.op(G_IMPLICIT_DEF, result, []),
    }
}

/// All of the register, whatever the mask.
fn read(b: &mut Builder, result: Reg, place: Place, class: RegClass) -> Reg {
    let ty = b.ty(result);
    let whole = live_in(b, place.reg, class, ty);
    b.copy(result, whole)
}

/// The three ids in ten bits each.
fn packed_work_item_ids(t: &mut Translator, call: ValueId) -> Option<Reg> {
    let (gcn, needed) = (amdgpu_ir::Gcn::of(t.source().cx), work_item_ids_for(&t.b.ir, call));
    let (places, b) = (WORK_ITEM_IDS.map(|input| t.b.info().inputs.place(input)), &mut t.b);
    let mut packed = None;
    for (axis, place) in places.into_iter().enumerate() {
        let Some(place) = place.filter(|it| it.mask == u32::MAX && needed[axis]) else { continue };
        if gcn.max_work_item_id(axis) == 0 {
            packed = if axis == 0 { Some(b.int(S32, 0)) } else { packed };
            continue;
        }
        let mut field = b.register(S32);
        read(b, field, place, class::VGPR_32);
        if axis > 0 {
            let shift = b.int(S32, 10 * axis as u32);
            field = b.op(G_SHL, S32, [field, shift]);
        }
        packed = Some(packed.map_or(field, |packed| b.op(G_OR, S32, [packed, field])));
    }
    if packed.is_some() || !needed.contains(&true) {
        return packed;
    }
    let result = b.register(S32);
    Some(match places.into_iter().flatten().next() {
        Some(place) => read(b, result, place, class::VGPR_32),
        None => b.op(G_IMPLICIT_DEF, result, []),
    })
}
