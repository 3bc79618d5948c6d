//! The inputs that a caller hands on, such as the dispatch pointer and the work-item ids.

use std::cell::RefCell;
use std::collections::BTreeMap;

use amdgpu::calls::Assigner;
use amdgpu::info::{Input, Inputs, Place};
use amdgpu::prelude::{ClassKind, class};
use dag::build::Call;
use mir::{Function, Reg};

use super::inputs::{implicit_args_offset, kernarg_address, read_place};
use super::rules::{WORK_ITEM_IDS, inputs_for, lds_kernel_id, work_item_ids_for};
use crate::prelude::*;

/// Where the functions that have been selected expect their inputs. A call goes by that, whatever convention it names.
#[derive(Default)]
pub struct Callees(RefCell<BTreeMap<ir::GlobalId, Inputs>>);

impl Callees {
    pub(crate) fn note(&self, func: &Function) {
        self.0.borrow_mut().insert(func.id, func.info().inputs.clone());
    }
}

fn expected_by(d: &Dag, call: &Call) -> Inputs {
    let known = match d.ir.callee(call.inst) {
        Some(callee) if callee == d.function => Some(d.func().info().inputs.clone()),
        Some(callee) => d.cx.hooks_if_any::<Callees>().and_then(|all| all.0.borrow().get(&callee).cloned()),
        None => None,
    };
    known.unwrap_or_else(|| {
        let mut fixed = Inputs::default();
        fixed.use_fixed_abi();
        fixed
    })
}

/// The inputs of a compute function, each with its register.
pub(super) fn inputs(at: At, call: &Call, assigner: &mut Assigner) -> Vec<(Reg, Value)> {
    let (d, own) = (at.d, at.d.func().info().inputs.clone());
    let (expected, mut passed) = (expected_by(d, call), Vec::new());
    for (input, class) in inputs_for(&d.ir, call.inst) {
        let Some(Place { reg, .. }) = expected.place(input) else { continue };
        let (ty, id) = (Ty::int(class.bits()), lds_kernel_id(&d.func()));
        let value = match (own.place(input), input, id) {
            (Some(place), ..) => read_place(at, place, class, ty),
            (None, Input::ImplicitArgPtr, _) => kernarg_address(at, implicit_args_offset(d)),
            (None, Input::LdsKernelId, Some(id)) => at.int(ty, id),
            _ => at.poison(ty),
        };
        assigner.take(reg, class);
        passed.push((reg, value));
    }
    if let Some(Place { reg, .. }) = WORK_ITEM_IDS.into_iter().find_map(|input| expected.place(input)) {
        let places = WORK_ITEM_IDS.map(|input| own.place(input));
        let needed = work_item_ids_for(&d.ir, call.inst);
        assigner.take(reg, class::VGPR_32);
        passed.extend(packed_work_item_ids(at, places, needed, &expected).map(|ids| (reg, ids)));
    }
    passed
}

/// The three ids in ten bits each.
fn packed_work_item_ids(at: At, places: [Option<Place>; 3], needed: [bool; 3], expected: &Inputs) -> Option<Value> {
    let (gcn, nowhere) = (amdgpu_ir::Gcn::of(&at.d.cx), at.d.at_loc(Default::default()));
    let read = |place: Place| read_place(at, Place { mask: u32::MAX, ..place }, class::VGPR_32, Ty::I32);
    let mut packed = None;
    for (axis, place) in places.into_iter().enumerate() {
        let is_wanted = needed[axis] && expected.place(WORK_ITEM_IDS[axis]).is_some();
        let Some(place) = place.filter(|it| it.mask == u32::MAX && is_wanted) else { continue };
        packed = match (axis, gcn.max_work_item_id(axis)) {
            (0, 0) => Some(at.zero(Ty::I32)),
            (0, _) => Some(read(place)),
            (_, 0) => packed,
            _ => {
                let field = nowhere.shift_by(Op::Shl, read(place), 10 * axis as u32);
                Some(packed.map_or(field, |packed| nowhere.or(packed, field)))
            }
        };
    }
    if packed.is_some() || !needed.contains(&true) {
        return packed;
    }
    Some(places.into_iter().flatten().next().map_or_else(|| at.poison(Ty::I32), read))
}
