//! Casts of constants that need the sizes of pointers or the order of lanes.

use ir_analysis::values::Shapes;

use crate::prelude::*;

pub(super) fn is_non_integral(ir: &Module, ty: TypeId) -> bool {
    ir.type_address_space(ir.scalar_type(ty)).is_some_and(|space| ir.layout().is_non_integral(space))
}

pub(super) fn cast(ir: &mut Module, op: Op, source: ValueId, to: TypeId) -> Option<ValueId> {
    let from = ir.value_type(source);
    if let Some(first) = ir.operation(source).filter(|it| it.op.is_cast())
        && let Some(merged) = ir.merged_cast([first.op, op], [ir.value_type(first.operands[0]), from, to], true)
    {
        return cast(ir, merged, first.operands[0], to);
    }
    let known = match (op, ir.op(source)) {
        (Op::BitCast, _) => uniform_as(ir, source, to).or_else(|| regrouped(ir, source, to)),
        (Op::PtrToInt | Op::PtrToAddr, Some(Op::IntToPtr)) => {
            let bits = if op == Op::PtrToInt { ir.index_bits(ir.scalar_type(from)) } else { ir.width(source) };
            resized(ir, ir.operands(source)[0], bits, false).and_then(|it| resized(ir, it, ir.scalar_bits(to), false))
        }
        (Op::PtrToInt | Op::PtrToAddr, Some(Op::GetElementPtr)) => {
            let (base, offset) = ir.without_offsets(source, false);
            ir.is_zero(base).then(|| ir.int_of(to, offset.zext(ir.scalar_bits(to))))
        }
        _ => None,
    };
    known.or_else(|| ir.fold(&Draft::new(op, to, &[source])))
}

pub(super) fn resized(ir: &mut Module, number: ValueId, bits: u32, is_signed: bool) -> Option<ValueId> {
    let lane = ir.int_type(bits);
    let to = ir.shaped_like(ir.value_type(number), lane);
    match ir.width(number).cmp(&bits) {
        std::cmp::Ordering::Equal => Some(number),
        std::cmp::Ordering::Greater => cast(ir, Op::Trunc, number, to),
        std::cmp::Ordering::Less => cast(ir, if is_signed { Op::SExt } else { Op::ZExt }, number, to),
    }
}

/// What a cast between a pointer and an integer was made from, in a form that compares as the cast does.
pub(super) fn uncast(ir: &mut Module, constant: ValueId) -> Option<ValueId> {
    let source = *ir.operands(constant).first()?;
    match ir.op(constant)? {
        Op::IntToPtr => resized(ir, source, ir.width(constant), false),
        Op::PtrToInt | Op::PtrToAddr => (ir.index_bits(ir.lane_type(source)) == ir.width(constant)).then_some(source),
        _ => None,
    }
}

/// Any part, read as any type, of a constant whose bits are all alike.
pub(super) fn uniform_as(ir: &mut Module, constant: ValueId, ty: TypeId) -> Option<ValueId> {
    let is_numeric = ir.is_int(ir.scalar_type(ty)) || ir.is_float(ir.scalar_type(ty));
    match ir.as_constant(constant)? {
        Constant::Poison => Some(ir.poison(ty)),
        Constant::Undef => Some(ir.undef(ty)),
        _ if !ir.size_in_bits(ir.value_type(constant)).is_multiple_of(8) => None,
        _ if ir.is_zero(constant) => Some(ir.zero(ty)),
        _ => (is_numeric && ir.is_all_ones(constant)).then(|| ir.all_ones(ty)),
    }
}

pub(super) fn bits_of(ir: &Module, scalar: ValueId) -> Option<Int> {
    ir.as_int(scalar).cloned().or_else(|| Some(ir.as_float(scalar)?.to_bits()))
}

/// A `bitcast` that changes the number of lanes. An undefined lane stays so when it is split, and is zero when it is joined.
fn regrouped(ir: &mut Module, source: ValueId, to: TypeId) -> Option<ValueId> {
    let (from_count, count) = (ir.lanes(ir.value_type(source)), ir.lanes(to));
    if from_count == count || ir.is_ptr(ir.scalar_type(to)) {
        return None;
    }
    let lanes = if from_count.is_some() { ir.members(source)? } else { vec![source] };
    let (from_width, width, lane_type) = (ir.width(source), ir.scalar_bits(to), ir.scalar_type(to));
    let mut result = Vec::new();
    for first in (0..count.unwrap_or(1)).map(|index| index * width) {
        let covered = first / from_width..=(first + width - 1) / from_width;
        if count.is_some() && width <= from_width && ir.is_undef(lanes[*covered.start() as usize]) {
            result.push(ir.undef(lane_type));
            continue;
        }
        let mut bits = Int::zero(width);
        for index in covered.filter(|&index| !ir.is_undef(lanes[index as usize])) {
            let (part, start) = (bits_of(ir, lanes[index as usize])?, index * from_width);
            bits = bits | part.extract(first.saturating_sub(start), width).shl(start.saturating_sub(first));
        }
        result.push(match ir.float_kind(lane_type) {
            Some(kind) => ir.float_of(lane_type, Float { kind, bits: bits.to_u128()? }),
            None => ir.int_of(lane_type, bits),
        });
    }
    Some(if count.is_some() { ir.aggregate(to, &result) } else { result[0] })
}
