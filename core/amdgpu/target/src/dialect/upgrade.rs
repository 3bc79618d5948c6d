//! The target's intrinsics that have been renamed, have gained an argument, or have become `atomicrmw`.

use mir::ir::{Access, Attrs, Builder, Detail, Flags, FloatKind, Ordering, RmwOp, Type, Upgrade, ValueId, intrinsic};
use mir::{Error, Result};

use crate::address_space::{FLAT, LOCAL, PRIVATE};

pub(super) fn upgrade_of(name: &str, count: usize) -> Option<Upgrade> {
    let name = name.strip_prefix("llvm.amdgcn.")?;
    let lacks_clamp = (count == 7 && name.starts_with("wmma.i32.16x16x64.iu8"))
        || (count == 8 && name.starts_with("swmmac.i32.16x16x128.iu8"));
    match name {
        "alignbit" => Some(Upgrade::Renamed(intrinsic::FSHR)),
        _ if name.starts_with("ldexp.") => Some(Upgrade::Renamed(intrinsic::LDEXP)),
        _ if lacks_clamp => Some(Upgrade::Expanded(without_clamping)),
        _ => atomic_operation(name).map(|_| Upgrade::Expanded(atomic)),
    }
}

/// Takes the name without `llvm.amdgcn.`.
fn atomic_operation(name: &str) -> Option<RmwOp> {
    const INTEGER: &[(&str, RmwOp)] = &[
        ("inc.", RmwOp::UIncWrap),
        ("dec.", RmwOp::UDecWrap),
        ("cond.sub", RmwOp::USubCond),
        ("csub", RmwOp::USubSat),
    ];
    const FLOAT: &[(&str, RmwOp)] = &[("fadd", RmwOp::FAdd), ("fmin", RmwOp::FMin), ("fmax", RmwOp::FMax)];
    let families = [("atomic.", INTEGER), ("ds.", FLOAT), ("global.atomic.", FLOAT), ("flat.atomic.", FLOAT)];
    let (rest, operations) =
        families.iter().find_map(|(stem, operations)| Some((name.strip_prefix(stem)?, operations)))?;
    if rest.starts_with("fmin.num") || rest.starts_with("fmax.num") {
        return None;
    }
    operations.iter().find(|(stem, _)| rest.starts_with(stem)).map(|&(_, operation)| operation)
}

fn invalid() -> Error {
    Error::input("invalid intrinsic signature")
}

/// The arguments are an address and a value, and then perhaps an ordering, a scope that is ignored, and `volatile`.
fn atomic(b: &mut Builder, call: ValueId, name: &str) -> Result<Option<ValueId>> {
    let operation = atomic_operation(name.trim_start_matches("llvm.amdgcn.")).ok_or_else(invalid)?;
    let (ty, args) = (b[call].ty, b[call].args().to_vec());
    let &[address, mut value, ..] = &args[..] else { return Err(invalid()) };
    if !b.is_ptr(b.value_type(address)) || b.value_type(value) != ty || !b.is_sized(ty) {
        return Err(invalid());
    }
    let ordering = match args.get(2).and_then(|&ordering| b.as_uint(ordering)) {
        Some(2) => Ordering::Monotonic,
        Some(4) => Ordering::Acquire,
        Some(5) => Ordering::Release,
        Some(6) => Ordering::AcqRel,
        _ => Ordering::SeqCst,
    };
    // Pairs of bfloat were once passed as pairs of i16.
    if b.is_vector(ty) && b.int_bits(b.scalar_type(ty)) == Some(16) {
        let bfloat = b.intern_type(Type::Float(FloatKind::BFloat));
        let floats = b.shaped_like(ty, bfloat);
        value = b.bitcast(value, floats);
    }
    let access =
        Access { align: b.store_size(ty), ordering: Some(ordering), scope: b.sync_scope("agent"), ..Access::default() };
    let new = b.atomic_rmw(operation, address, value, access);
    let is_volatile = args.get(4).is_some_and(|&flag| b.as_uint(flag) != Some(0));
    b.flags_mut(new).set(Flags::VOLATILE, is_volatile);

    // The intrinsics always gave the instruction, so these promise what that takes.
    let space = b.address_space(address);
    if space != Some(LOCAL) {
        let empty = Some(b.tuple_of(&[]));
        b.set_attachment(new, "amdgpu.no.fine.grained.memory", empty);
        if operation == RmwOp::FAdd && *b.ty(ty) == Type::Float(FloatKind::Float) {
            b.set_attachment(new, "amdgpu.ignore.denormal.mode", empty);
        }
    }
    if space == Some(FLAT) {
        let bounds = [b.i32(PRIVATE), b.i32(PRIVATE + 1)];
        let private = b.tuple_of_values(&bounds);
        b.set_attachment(new, "noalias.addrspace", Some(private));
    }
    Ok(Some(b.bitcast(new, ty)))
}

/// Adds the last argument, which says whether the result is clamped.
fn without_clamping(b: &mut Builder, call: ValueId, name: &str) -> Result<Option<ValueId>> {
    let id = b.intrinsic_named(name).ok_or_else(invalid)?;
    let mut draft = b[call].draft();
    let count = draft.args().len();
    draft.operands.insert(count, b.boolean(false));
    let types: Vec<_> = draft.operands[..=count].iter().map(|&arg| b.value_type(arg)).collect();
    let overloads = b.intrinsic_overloads(id, draft.ty, &types).ok_or_else(invalid)?;
    let callee = b.declare_intrinsic(id, &overloads);
    draft.operands.pop();
    draft.operands.push(b[callee].value);
    if let Detail::Call(details) = &mut draft.detail {
        details.signature = b[callee].value_type;
        details.arg_attrs.push(Attrs::default());
    }
    let new = b.force(draft);
    b.copy_attachments(call, new, |_| true);
    Ok(Some(new))
}
