//! Folding constants with the help of the data layout, of a function's denormal mode, and of what intrinsics compute.

mod casts;
mod float_calls;
mod integer_calls;
mod loads;
mod vector_calls;

pub use float_calls::FloatExtremum;
pub(super) use integer_calls::{all_ones_without_overflow, rotation};
use ir::GepStep;
use ir_analysis::values::{Comparison, Denormals, Flush, Query, Scope, Shapes};
pub(crate) use loads::load_from;
pub use loads::load_from_constant;

pub use super::floats::quieted;
use crate::prelude::*;

/// The constant that `draft` gives if all its operands are constants. This is an [`ir::Folder`].
pub fn fold(ir: &mut Module, draft: &Draft) -> Option<ValueId> {
    fold_in(ir, Scope::default(), draft)
}

/// The same with the target's intrinsics, and with the denormal mode of the scope's place.
pub(crate) fn fold_in(ir: &mut Module, scope: Scope<'_>, draft: &Draft) -> Option<ValueId> {
    if !draft.operands.iter().all(|&it| ir.is_constant(it) || ir.as_metadata(it).is_some()) {
        return None;
    }
    match (draft.op, &draft.operands[..]) {
        (op, &[a, b]) if op.is_float_arithmetic() && scope.place.is_some() => {
            let mode = denormals(ir, scope, draft.ty);
            let operands = [flushed(ir, a, mode.input)?, flushed(ir, b, mode.input)?];
            let result = ir.fold(&Draft::new(op, draft.ty, &operands))?;
            flushed(ir, result, mode.output)
        }
        (op, &[a, b]) if op.is_binary() => of_addresses(ir, op, a, b).or_else(|| ir.fold(draft)),
        (op, &[a, b]) if op.is_comparison() => compare(ir, scope, Comparison::new(draft.predicate()?, a, b)),
        (op, &[source]) if op.is_cast() => casts::cast(ir, op, source, draft.ty),
        (Op::GetElementPtr, _) => ir.fold(draft).map(|address| refold(ir, address)),
        (Op::Load, &[address]) if !draft.is_volatile() => load_from(ir, address, draft.ty),
        (Op::Freeze, &[source]) => Query::new(ir).is_well_defined(source).then_some(source),
        (Op::Call, _) => vector_calls::call(ir, scope, draft),
        _ => ir.fold(draft),
    }
}

/// The constant that an instruction gives. Its operands are [folded again](refold) first.
pub(crate) fn fold_instruction(ir: &mut Module, scope: Scope<'_>, inst: ValueId) -> Option<ValueId> {
    if !ir[inst].operands.iter().all(|&operand| ir.is_constant(operand)) {
        return None;
    }
    let mut draft = ir[inst].draft();
    draft.operands.iter_mut().for_each(|operand| *operand = refold(ir, *operand));
    if draft.op != Op::Phi {
        return fold_in(ir, scope.at(inst), &draft);
    }
    draft.operands.retain(|&value| !ir.is_undef(value));
    draft.operands.dedup();
    match draft.operands[..] {
        [] => Some(ir.undef(draft.ty)),
        [only] => Some(only),
        _ => None,
    }
}

/// A constant with its expressions folded as far as the data layout allows.
pub(crate) fn refold(ir: &mut Module, constant: ValueId) -> ValueId {
    let is_vector = ir.is_vector(ir.value_type(constant));
    let Some(parts) = ir.as_constant(constant).filter(|_| is_vector || ir.is_constant_expr(constant)) else {
        return constant;
    };
    let operands: Vec<ValueId> = parts.operands().to_vec().into_iter().map(|part| refold(ir, part)).collect();
    let folded = match ir.draft_of(constant) {
        Some(gep) if gep.op == Op::GetElementPtr => as_byte_offset(ir, Draft { operands, ..gep }),
        Some(draft) => fold(ir, &Draft { operands, ..draft }),
        None => Some(ir.constant_with(constant, &operands)),
    };
    folded.unwrap_or(constant)
}

/// A constant with `change` applied to each lane that is a float.
pub(super) fn map_floats(
    ir: &mut Module,
    constant: ValueId,
    change: impl Fn(Float) -> Option<Float>,
) -> Option<ValueId> {
    let ty = ir.value_type(constant);
    if let Some(number) = ir.splat_float(constant) {
        return Some(ir.float_of(ty, change(number)?));
    }
    let Some(mut lanes) = ir.members(constant) else { return Some(constant) };
    for lane in &mut lanes {
        if let Some(number) = ir.as_float(*lane) {
            *lane = ir.float_of(ir.scalar_type(ty), change(number)?);
        }
    }
    Some(ir.aggregate(ty, &lanes))
}

fn denormals(ir: &Module, scope: Scope<'_>, ty: TypeId) -> Denormals {
    scope.place.map_or(Denormals::UNKNOWN, |place| ir.denormals(place, ty))
}

fn flush(number: Float, how: Flush) -> Option<Float> {
    let zero = Float::zero(number.kind);
    match how {
        _ if !number.is_denormal() => Some(number),
        Flush::Never => Some(number),
        Flush::KeepingSign if number.is_negative() => Some(-zero),
        Flush::KeepingSign | Flush::ToPositive => Some(zero),
        Flush::Dynamic => None,
    }
}

fn flushed(ir: &mut Module, constant: ValueId, how: Flush) -> Option<ValueId> {
    map_floats(ir, constant, |number| flush(number, how))
}

/// The alignment of a global settles a mask, and the global itself drops out of a difference.
fn of_addresses(ir: &mut Module, op: Op, a: ValueId, b: ValueId) -> Option<ValueId> {
    let ty = ir.value_type(a);
    let number = match op {
        _ if !ir.is_constant_expr(a) && !ir.is_constant_expr(b) => return None,
        Op::And => {
            let [x, y] = [a, b].map(|it| Query::new(ir).known_bits(it));
            attempt!(
                [(a, &x, &y), (b, &y, &x)]
                    .iter()
                    .find(|(_, own, mask)| own.max(false).is_subset_of(&mask.one))
                    .map(|it| it.0)
            );
            x.binary(op, &y, Flags::empty()).constant()?.clone()
        }
        Op::Sub => {
            let split = |it| {
                Some(ir.without_offsets(ir.as_op::<1>(it, Op::PtrToInt).or(ir.as_op(it, Op::PtrToAddr))?[0], false))
            };
            let ((base, first), (other, second)) = (split(a)?, split(b)?);
            ir.as_global(base).filter(|_| base == other)?;
            first.zext(ir.width(a)) - second.zext(ir.width(a))
        }
        _ => return None,
    };
    Some(ir.int_of(ty, number))
}

pub(super) fn compare(ir: &mut Module, scope: Scope<'_>, test: Comparison) -> Option<ValueId> {
    let turns = !ir.is_constant_expr(test.left) && ir.is_constant_expr(test.right);
    let Comparison { predicate, mut left, mut right, .. } = if turns { test.swapped() } else { test };
    let compared = ir.value_type(left);
    let ty = ir.shaped_like(compared, TypeId::I1);
    if predicate.is_float() {
        let how = denormals(ir, scope, compared).input;
        left = flushed(ir, left, how)?;
        right = flushed(ir, right, how)?;
    } else if ir.is_constant_expr(left) {
        if let Some(inner) = casts::uncast(ir, left) {
            let inner_type = ir.value_type(inner);
            let other = if ir.is_zero(right) { Some(ir.zero(inner_type)) } else { casts::uncast(ir, right) };
            if let Some(other) = other.filter(|&it| ir.value_type(it) == inner_type) {
                return compare(ir, scope, Comparison::new(predicate, inner, other));
            }
        }
        if ir.is_ptr(compared) && !predicate.is_signed() {
            let [(base, first), (other, second)] =
                [left, right].map(|side| ir.without_offsets(side, !predicate.is_equality()));
            if base == other {
                return Some(ir.boolean(predicate.signed().holds_for_ints(&first, &second)));
            }
        }
    }
    let op = if predicate.is_float() { Op::FCmp } else { Op::ICmp };
    ir.fold(&Draft::new(op, ty, &[left, right]).with(Detail::Predicate(predicate)))
}

/// A `getelementptr` of constants as one offset in bytes from its root, with the flags that can be proved.
fn as_byte_offset(ir: &mut Module, mut gep: Draft) -> Option<ValueId> {
    let (ty, source) = (gep.ty, gep.source_type());
    let bits = ir.index_bits(ir.scalar_type(ty));
    let operation = ir::Operation { op: gep.op, flags: gep.flags, operands: &gep.operands, source };
    let steps: Vec<GepStep> = ir.gep_steps(operation).collect();
    for (step, operand) in steps.iter().zip(&mut gep.operands[1..]) {
        if let GepStep::Scaled { index, .. } = *step {
            *operand = casts::resized(ir, index, bits, true).unwrap_or(index);
        }
    }
    let operation = ir::Operation { op: gep.op, flags: gep.flags, operands: &gep.operands, source };
    let Some(offset) = ir.constant_gep_offset(operation).filter(|_| ir.is_ptr(ty)) else { return ir.fold(&gep) };
    let (mut base, mut offset, mut flags) = (gep.operands[0], Int::new(bits, offset), gep.flags);
    while let Some(inner) = ir.operation(base).filter(|it| it.op == Op::GetElementPtr) {
        flags &= inner.flags;
        let Some(step) = ir.constant_gep_offset(inner).map(|step| Int::new(bits, step)) else { break };
        if !flags.contains(Flags::INBOUNDS) && offset.checked_signed(&step, |a, b| a + b).is_none() {
            flags -= Flags::NUSW;
        }
        base = inner.operands[0];
        offset = offset + step;
    }
    let address = match ir.as_op(base, Op::IntToPtr) {
        Some([address]) => ir.as_int(address).map(|it| it.zext(ir.width(base))),
        None => ir.is_zero(base).then(|| Int::zero(ir.width(base))),
    };
    if let Some(address) = address.filter(|_| !casts::is_non_integral(ir, ty)) {
        let moved =
            (&address & !Int::low_ones(address.bits(), bits)) | (address.trunc(bits) + offset).zext(address.bits());
        let moved = ir.scalar_int(moved);
        return Some(ir.constant_cast(Op::IntToPtr, moved, ty));
    }
    if !offset.is_negative() {
        if matches!(ir.dereferenceable_bytes(base), (size @ 1.., false) if offset.to_u64() <= Some(size)) {
            flags |= Flags::IN_BOUNDS;
        }
        if flags.contains(Flags::NUSW) {
            flags |= Flags::NUW;
        }
    }
    let offset = ir.scalar_int(offset);
    Some(ir.constant_gep(TypeId::I8, base, &[offset], flags))
}
