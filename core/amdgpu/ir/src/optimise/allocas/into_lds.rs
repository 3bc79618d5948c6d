//! Replaces a private array by the work-item's own slice of an LDS array.

use amdgpu::info::Convention;
use amdgpu_facts::intrinsic as amdgcn;
use ir::{AttrValue, Linkage, UnnamedAddr};

use super::{Array, Reason, is_kin};
use crate::prelude::*;

/// The size of the dispatch packet, in bytes.
const PACKET_SIZE: u64 = 64;

/// Whether all that uses the array would work in another address space.
pub(super) fn check(ir: &Module, array: &Array, gcn: &Gcn) -> Result<(), Reason> {
    use intrinsic::*;
    let can_follow = |at: &Use| {
        let user = &ir[at.user];
        match user.op {
            Op::Call => matches!(
                ir.intrinsic(at.user),
                Some(
                    MEMCPY
                        | MEMMOVE
                        | MEMSET
                        | LIFETIME_START
                        | LIFETIME_END
                        | INVARIANT_START
                        | INVARIANT_END
                        | LAUNDER_INVARIANT_GROUP
                        | STRIP_INVARIANT_GROUP
                        | OBJECTSIZE
                )
            ),
            Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg => !user.is_volatile(),
            Op::ICmp => is_kin(ir, array.alloca, user.operands[1 - at.index]),
            Op::GetElementPtr => user.flags.contains(Flags::INBOUNDS),
            op => matches!(op, Op::ExtractElement | Op::Select | Op::Phi),
        }
    };
    if !gcn.convention.is_kernel() {
        Err("only a kernel has its own")
    } else if array.uses.iter().all(can_follow) {
        Ok(())
    } else {
        Err("one of its uses needs a private address")
    }
}

/// `copies` gets the calls that must be [made anew](call_anew) later.
pub(super) fn apply(ir: &mut Module, array: &Array, gcn: &Gcn, copies: &mut OrderedSet<ValueId>) {
    let slice = own_slice(ir, array, gcn);
    ir.replace(array.alloca, slice);
    for user in array.uses.iter().map(|at| at.user).collect::<OrderedSet<_>>() {
        match (ir[user].op, ir.intrinsic(user)) {
            (Op::Call, _) if ir.is_lifetime_marker(user) => ir.erase(user),
            (_, Some(intrinsic::MEMCPY | intrinsic::MEMMOVE)) => _ = copies.insert(user),
            (Op::Call, _) => call_anew(ir, user),
            (Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg, _) => {}
            (op, _) => {
                let shape = if op == Op::ICmp { ir.value_type(ir[user].operands[0]) } else { ir[user].ty };
                let ty = ir.shaped_like(shape, ir.value_type(slice));
                let (old_null, null) = (
                    ir[user].operands.iter().copied().find(|&it| ir.is_zero(it) && ir.address_space(it).is_some()),
                    ir.zero(ty),
                );
                if let Some(old_null) = old_null {
                    ir.replace_operand(user, old_null, null);
                }
                if op != Op::ICmp {
                    ir.set_type(user, ty);
                }
            }
        }
    }
}

fn own_slice(ir: &mut Module, array: &Array, gcn: &Gcn) -> ValueId {
    let function = ir[ir[array.alloca].parent].function;
    let ty = ir.array_type(array.ty, gcn.work_group_sizes.1.into());
    let (name, poison) = (format!("{}.{}", ir[function].name(), ir.name(array.alloca)), ir.poison(ty));
    let variable = ir.add_variable(&name, ty, address_space::LOCAL, Some(poison));
    ir.set_linkage(variable, Linkage::Internal);
    ir.global_mut(variable).unnamed_addr = Some(UnnamedAddr::Global);
    ir.global_mut(variable).align = ir[array.alloca].align();

    let mut b = Builder::before(ir, array.alloca);
    let [rows, planes] = group_size(&mut b, function, gcn);
    let axes = [(0, amdgcn::WORKITEM_ID_X, "x"), (1, amdgcn::WORKITEM_ID_Y, "y"), (2, amdgcn::WORKITEM_ID_Z, "z")];
    let [x, y, z] = axes.map(|(dimension, query, axis)| {
        b.func_mut(function).attrs.remove(&format!("amdgpu-no-workitem-id-{axis}"));
        let id = b.call_intrinsic(query, &[], &[]);
        gcn.bound_work_item_id(b.ir, id, dimension);
        id
    });
    let per_x = b.flagged(Flags::NO_WRAP).mul(rows, planes);
    let (from_x, from_y) = (b.mul(per_x, x), b.flagged(Flags::NO_WRAP).mul(y, planes));
    let row = b.add(from_x, from_y);
    let indices = [b.i32(0), b.add(row, z)];
    let base = b.ir[variable].value;
    b.flagged(Flags::IN_BOUNDS).gep(ty, base, &indices)
}

/// The work-group's size in y and in z.
fn group_size(b: &mut Builder, function: GlobalId, gcn: &Gcn) -> [ValueId; 2] {
    if !gcn.st.is_hsa() {
        return [(1, amdgcn::R600_READ_LOCAL_SIZE_Y), (2, amdgcn::R600_READ_LOCAL_SIZE_Z)].map(|(dimension, query)| {
            let size = b.call_intrinsic(query, &[], &[]);
            gcn.bound_group_size(b.ir, size, Some(dimension));
            size
        });
    }
    b.func_mut(function).attrs.remove("amdgpu-no-dispatch-ptr");
    let packet = b.call_intrinsic(amdgcn::DISPATCH_PTR, &[], &[]);
    if let Some(call) = b.call_mut(packet) {
        call.result_attrs.add("noalias");
        call.result_attrs.add("nonnull");
        call.result_attrs.insert("dereferenceable", AttrValue::Int(PACKET_SIZE));
    }
    // The three sizes have 16 bits each, from the second word on, and zeros follow them.
    let [x_and_y, z] = [1, 2].map(|word| {
        let (index, mark) = (b.i64(word), b.tuple_of(&[]));
        let address = b.flagged(Flags::IN_BOUNDS).gep(TypeId::I32, packet, &[index]);
        let load = b.load(TypeId::I32, address, 4);
        b.set_attachment(load, "invariant.load", Some(mark));
        load
    });
    gcn.bound_group_size(b.ir, z, None);
    [b.lshr(x_and_y, 16), z]
}

/// Calls the same intrinsic for the address spaces that its arguments have now.
pub(super) fn call_anew(ir: &mut Module, old: ValueId) {
    let (Some(called), Some(call)) = (ir.intrinsic(old), ir[old].as_call().cloned()) else { return };
    let args = ir[old].args().to_vec();
    let result =
        if ir.address_space(old) == Some(address_space::PRIVATE) { ir.value_type(args[0]) } else { ir[old].ty };
    let name = if called == intrinsic::OBJECTSIZE { "" } else { ir.name(old) }.to_owned();
    let new = Builder::before(ir, old).named(name).call_intrinsic_for(result, called, &args);
    let kept: &[&str] = match called {
        intrinsic::MEMCPY | intrinsic::MEMMOVE => &["align", "dereferenceable"],
        intrinsic::MEMSET => &["align"],
        _ => &[],
    };
    if let Some(new) = ir.call_mut(new) {
        new.arg_attrs = call.arg_attrs;
        new.arg_attrs.iter_mut().for_each(|attrs| attrs.retain(|attr| kept.contains(&&*attr.name)));
    }
    ir.replace(old, new);
}
