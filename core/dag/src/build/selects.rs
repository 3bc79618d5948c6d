//! Selects, and those of them that are a minimum, a maximum or an absolute value.

use ir::{Constant, Flags as IrFlags, Op as IrOp, Predicate, ValueId};
use ir_analysis::values::{Choice, Query};

use super::Builder;
use super::operands::member;
use crate::prelude::*;

impl Builder<'_> {
    pub(super) fn select(&self, inst: ValueId) -> Option<Value> {
        let count = self.d.members(self.ir[inst].ty).len();
        if count == 0 {
            return None;
        }
        let [condition, yes, no] = self.values_of(&self.ir[inst].operands);
        let mut flags = self.flags_of(inst);
        flags.set(Flags::UNPREDICTABLE, self.ir.value_attachment(inst, "unpredictable").is_some());
        let at = self.at().flagged(flags);
        let plainly = |index| at.select(condition, member(yes, index), member(no, index));
        Some(self.as_choice(at, inst).unwrap_or_else(|| self.at().merge((0..count).map(plainly).collect::<Values>())))
    }

    fn as_choice(&self, at: At, inst: ValueId) -> Option<Value> {
        let (ir, legal) = (self.ir, self.d.legal);
        let (op, operands) = match Query::new(ir).select_pattern(inst) {
            Some(found) => match found.choice {
                Choice::Abs => return Some(self.at().unary(Op::Abs, self.value(found.left))),
                Choice::NegatedAbs => return Some(self.at().negate(self.at().unary(Op::Abs, self.value(found.left)))),
                Choice::SMin => (Op::Smin, [found.left, found.right]),
                Choice::SMax => (Op::Smax, [found.left, found.right]),
                Choice::UMin => (Op::Umin, [found.left, found.right]),
                Choice::UMax => (Op::Umax, [found.left, found.right]),
            },
            None => float_choice(ir, inst)?,
        };
        let ty = legal.pieces(self.type_of(inst)).1;
        let goes_by_lane = ty.is_vector() && !legal.is_native_or_custom(Op::Vselect, ty);
        let exists = legal.is_native_or_custom(op, ty) || goes_by_lane && legal.is_native_or_custom(op, ty.element());
        // Another user would keep the comparison alive.
        if !exists || ir.users(ir[inst].operands[0]).any(|user| ir[user].op != IrOp::Select) {
            return None;
        }
        let [a, b] = self.values_of(&operands);
        Some(at.binary(op, a, b))
    }
}

/// Whether a value is a constant, all of whose lanes pass a test.
fn always(ir: &ir::Module, value: ValueId, test: fn(Float) -> bool) -> bool {
    match ir.as_constant(value) {
        Some(Constant::Aggregate(lanes)) => lanes.iter().all(|&lane| ir.as_float(lane).is_some_and(test)),
        _ => ir.splat_float(value).is_some_and(test),
    }
}

fn is_zero(ir: &ir::Module, value: ValueId) -> bool {
    always(ir, value, Float::is_zero)
}

/// The select as `fminnum` or `fmaxnum`, if it gives the other operand for a NaN, or meets none.
fn float_choice(ir: &ir::Module, select: ValueId) -> Option<(Op, [ValueId; 2])> {
    let [test, yes, no] = ir.as_op(select, IrOp::Select)?;
    let (mut compared, predicate) = (ir.as_op::<2>(test, IrOp::FCmp)?, ir[test].predicate()?);
    if predicate.is_less() == predicate.is_greater() {
        return None;
    }
    // A comparison cannot tell one zero from the other.
    let mut mixes_zeros = false;
    if is_zero(ir, yes) != is_zero(ir, no) {
        let zero = if is_zero(ir, yes) { yes } else { no };
        for operand in compared.iter_mut().filter(|it| is_zero(ir, **it) && **it != zero) {
            *operand = zero;
            mixes_zeros = true;
        }
    }
    let zeros_are_safe =
        ir.flags(select).contains(IrFlags::NSZ) || compared.iter().any(|&it| always(ir, it, |lane| !lane.is_zero()));
    if !zeros_are_safe && (mixes_zeros || !predicate.is_strict()) {
        return None;
    }
    let has_no_nans = (ir.flags(select) | ir.flags(test)).contains(IrFlags::NNAN);
    let is_number = |value| has_no_nans || always(ir, value, |lane| !lane.is_nan());
    let by_order = |is_less| if is_less { Op::Fminnum } else { Op::Fmaxnum };
    if compared == [yes, no] || compared == [no, yes] {
        let on_nan = if predicate.is_ordered() { no } else { yes };
        return is_number(on_nan).then(|| (by_order(predicate.is_less() == (compared != [no, yes])), compared));
    }
    if !zeros_are_safe || !compared.into_iter().all(is_number) {
        return None;
    }
    // x < low ? low : min(x, high), and its mirror image.
    let [x, bound] = compared;
    let (is_less, inner) = if bound == no { (!predicate.is_less(), yes) } else { (predicate.is_less(), no) };
    let near = ir.splat_float(bound).filter(|it| it.is_finite() && (bound == yes || bound == no))?;
    let (order, far) = bounded_by(ir, inner, x)?;
    let is_inside = order.is_less() == is_less && near.compare(far)?.is_lt() == is_less && near.compare(far)?.is_ne();
    is_inside.then(|| (by_order(!is_less), [bound, inner]))
}

/// For `x < c ? x : c` and the like: how the result compares with the other operand, and `c`.
fn bounded_by(ir: &ir::Module, select: ValueId, x: ValueId) -> Option<(Predicate, Float)> {
    let [test, yes, no] = ir.as_op(select, IrOp::Select)?;
    let ([left, right], predicate) = (ir.as_op(test, IrOp::FCmp)?, ir[test].predicate()?);
    let order = if yes == left { predicate } else { predicate.inverse() };
    let is_choice = left == x && ([yes, no] == [left, right] || [no, yes] == [left, right]);
    if is_choice && order.is_less() != order.is_greater() { Some((order, ir.splat_float(right)?)) } else { None }
}
