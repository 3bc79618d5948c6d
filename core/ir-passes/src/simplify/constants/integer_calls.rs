//! Intrinsics on constant integers. For an `undef` argument, each takes the value that makes its result simplest.

use ir::intrinsic::*;
use ir_analysis::values::{
    checked_operation, extremum_order, limits, saturating, saturating_operation, without_wrapping,
};

use crate::prelude::*;

/// How far a funnel shift by this amount moves.
pub fn rotation(amount: &Int) -> u32 {
    let wide = amount.bits() + u32::BITS;
    amount.zext(wide).urem(&Int::new(wide, amount.bits())).limited(u32::MAX)
}

/// `{ -1, false }`.
pub fn all_ones_without_overflow(ir: &mut Module, ty: TypeId) -> Option<ValueId> {
    let parts = [ir.all_ones(ir.member_type(ty, 0)?), ir.zero(ir.member_type(ty, 1)?)];
    Some(ir.aggregate(ty, &parts))
}

pub(super) fn call(ir: &mut Module, id: Intrinsic, ty: TypeId, args: &[ValueId]) -> Option<ValueId> {
    let width = ir.int_bits(ir.value_type(args[0]))?;
    let read = |&arg: &ValueId| if ir.is_undef(arg) { Some(None) } else { ir.as_int(arg).cloned().map(Some) };
    let numbers: Vec<Option<Int>> = args.iter().map(read).collect::<Option<_>>()?;
    let zero = Int::zero(width);
    if let Some((op, is_signed)) = checked_operation(id) {
        let [Some(a), Some(b)] = &numbers[..] else {
            return if op == Op::Add { all_ones_without_overflow(ir, ty) } else { Some(ir.zero(ty)) };
        };
        let parts = [ir.scalar_int(op.on_ints(a, b)?), ir.boolean(without_wrapping(op, a, b, is_signed).is_none())];
        return Some(ir.aggregate(ty, &parts));
    }
    let (order, saturated) = (extremum_order(id), saturating_operation(id));
    let result = match (id, &numbers[..]) {
        (BSWAP | BITREVERSE, [None]) => return Some(args[0]),
        (BSWAP, [Some(a)]) => a.reversed(8),
        (BITREVERSE, [Some(a)]) => a.reversed(1),
        (CTPOP, [a]) => Int::new(width, a.as_ref().map_or(0, Int::count_ones)),
        (CTLZ | CTTZ | ABS, [a, Some(is_partial)]) => match a {
            _ if is_partial.is_one()
                && a.as_ref().is_none_or(|a| if id == ABS { a.is_min_signed() } else { a.is_zero() }) =>
            {
                return Some(ir.poison(ty));
            }
            Some(a) if id == ABS => a.abs(),
            Some(a) => Int::new(width, if id == CTLZ { a.leading_zeros() } else { a.trailing_zeros() }),
            None => zero,
        },
        (SCMP | UCMP, [Some(a), Some(b)]) => {
            Int::new(ir.scalar_bits(ty), if id == SCMP { a.scmp(b) } else { a.ucmp(b) } as i8)
        }
        (SMUL_FIX | SMUL_FIX_SAT, [Some(a), Some(b), Some(scale)]) => {
            let product = (a.sext(2 * width) * b.sext(2 * width)).ashr(scale.limited(width));
            let (least, most) = limits(width, true);
            if id == SMUL_FIX { product } else { product.smin(&most.sext(2 * width)).smax(&least.sext(2 * width)) }
                .trunc(width)
        }
        (SCMP | UCMP | SMUL_FIX | SMUL_FIX_SAT, _) => return Some(ir.zero(ty)),
        (FSHL | FSHR, [high, low, amount]) => match amount.as_ref().map_or(0, rotation) {
            0 => return Some(args[usize::from(id == FSHR)]),
            _ if high.is_none() && low.is_none() => return Some(ir.undef(ty)),
            amount => {
                let left = if id == FSHL { amount } else { width - amount };
                high.as_ref().unwrap_or(&zero).shl(left) | low.as_ref().unwrap_or(&zero).lshr(width - left)
            }
        },
        (_, [a, b]) => match (order, saturated, a.as_ref().zip(b.as_ref())) {
            (None, None, _) => return None,
            _ if a.is_none() && b.is_none() => return Some(ir.undef(ty)),
            (Some(order), _, Some((a, b))) => if order.holds_for_ints(a, b) { a } else { b }.clone(),
            (Some(order), _, None) if order.is_less() => limits(width, order.is_signed()).0,
            (Some(order), _, None) => limits(width, order.is_signed()).1,
            (_, Some((op, is_signed)), Some((a, b))) => saturating(op, a, b, is_signed),
            (_, Some((op, _)), None) => zero - i64::from(op == Op::Add),
        },
        _ => return None,
    };
    Some(ir.int_of(ty, result))
}
