//! Division by a constant as a multiplication by its reciprocal, after Warren's *Hacker's Delight*, chapter 10.
//!
//! ```text
//! udiv i32 x, 5    =>    srl (mulhu x, 0xcccccccd), 2
//! ```

use std::cell::RefCell;

use super::common::*;
use crate::reciprocal::{UnsignedReciprocal, inverse, signed_reciprocal};

pub(super) fn multiply_by_reciprocal(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, [x, divisor]) = (c.d, c.d.ty(node), c.d.first_args(node));
    let divisors = d.fitting_lanes(divisor)?;
    need!(!d.ir.function(d.function)?.has_attr("minsize") && !divisors.iter().any(Int::is_zero));
    if !d.legal.is_legal(ty) {
        let (action, wide) = d.legal.conversion(ty);
        need!(!ty.is_vector() && d.legal.is_listed(ty) && action == TypeAction::PromoteInteger);
        need!(wide.bits() >= 2 * ty.bits() && d.legal.is_native(Op::Mul, wide));
    }
    let division = Division { c, at: d.at(node), ty, is_signed: is_signed(d.op(node)), steps: RefCell::default() };
    let quotient = match division.is_signed {
        _ if d.flags(node).contains(Flags::EXACT) => division.exact(x, &d.wide_lanes(divisor)?),
        true => division.signed(x, &divisors)?,
        false => division.unsigned(x, divisor, &divisors)?,
    };
    division.steps.take().into_iter().for_each(|step| c.revisit(step));
    Some(quotient)
}

struct Division<'c> {
    c: &'c Combiner<'c>,
    at: At<'c>,
    ty: Ty,
    is_signed: bool,
    /// To be looked at again, if the division can be done.
    steps: RefCell<Vec<Value>>,
}

impl Division<'_> {
    fn step(&self, value: Value) -> Value {
        self.steps.borrow_mut().push(value);
        value
    }

    /// One constant from the same place in each lane's row.
    fn column<const N: usize>(&self, ty: Ty, rows: &[[Value; N]], place: usize) -> Value {
        self.at.of_lanes(ty, &rows.iter().map(|row| row[place]).collect::<Vec<_>>())
    }

    fn amount_type(&self) -> Ty {
        self.c.d.shift_type(self.ty)
    }

    /// With no remainder, the odd part of the divisor has a true inverse.
    fn exact(&self, mut x: Value, divisors: &[Int]) -> Value {
        let at = self.at;
        let row = |divisor: &Int| {
            let twos = divisor.trailing_zeros();
            let odd = if self.is_signed { divisor.ashr(twos) } else { divisor.lshr(twos) };
            [at.int(self.amount_type().element(), twos), at.constant(Ty::int(odd.bits()), &inverse(&odd))]
        };
        let rows: Vec<_> = divisors.iter().map(row).collect();
        let (twos, factor) = (self.column(self.amount_type(), &rows, 0), self.column(self.ty, &rows, 1));
        if divisors.iter().any(|divisor| !divisor.bit(0)) {
            x = self.step(at.flagged(Flags::EXACT).binary(if self.is_signed { Op::Sra } else { Op::Srl }, x, twos));
        }
        at.mul(x, factor)
    }

    fn signed(&self, x: Value, divisors: &[Int]) -> Option<Value> {
        let (at, ty, lane) = (self.at, self.ty, self.ty.element());
        let row = |divisor: &Int| {
            let sign = if divisor.is_negative() { -1 } else { 1 };
            let is_unit = divisor.abs().is_one();
            let (factor, shift) = if is_unit { (Int::zero(divisor.bits()), 0) } else { signed_reciprocal(divisor) };
            // A factor of the wrong sign has wrapped, and the product is short of one `x`.
            let has_wrapped = if sign > 0 { factor.is_negative() } else { factor.is_positive() };
            [
                at.constant(lane, &factor),
                at.int(lane, if is_unit || has_wrapped { sign } else { 0 }),
                at.int(self.amount_type().element(), shift),
                at.int(lane, if is_unit { 0 } else { -1 }),
            ]
        };
        let rows: Vec<_> = divisors.iter().map(row).collect();
        let (factor, missing) = (self.column(ty, &rows, 0), self.column(ty, &rows, 1));
        let (shift, rounds) = (self.column(self.amount_type(), &rows, 2), self.column(ty, &rows, 3));
        let high = self.step(self.high_half(x, factor)?);
        let whole = self.step(at.add(high, self.step(at.mul(x, missing))));
        let floor = self.step(at.sra(whole, shift));
        let is_negative = self.step(at.shift_by(Op::Srl, floor, ty.scalar_bits() - 1));
        Some(at.add(floor, self.step(at.and(is_negative, rounds))))
    }

    fn unsigned(&self, x: Value, divisor: Value, divisors: &[Int]) -> Option<Value> {
        let (d, at, ty, amounts) = (self.c.d, self.at, self.ty, self.amount_type());
        let held_as =
            |ty: Ty| if self.c.has_legal_types() && ty.is_vector() { d.next_type(ty.element()) } else { ty.element() };
        let (lane, amount) = (held_as(ty), held_as(amounts));
        need!(lane.width() >= ty.scalar_bits() && amount.width() >= amounts.scalar_bits());
        let zeros = d.known_bits(x).leading_zeros();
        let plan = |k: &Int| (!k.is_one()).then(|| UnsignedReciprocal::of(k, zeros.min(k.leading_zeros())));
        let plans: Vec<_> = divisors.iter().map(plan).collect();
        let row = |plan: &Option<UnsignedReciprocal>| match plan {
            None => [amount, lane, amount, lane].map(|ty| at.undef(ty)),
            Some(plan) => {
                let factor = at.constant(lane, &plan.factor.zext(lane.width()));
                let (before, after) = (at.int(amount, plan.shift_before), at.int(amount, plan.shift_after));
                let half = Int::new(lane.width(), plan.has_wrapped).shl(ty.scalar_bits() - 1);
                [before, factor, after, at.constant(lane, &half)]
            }
        };
        let rows: Vec<_> = plans.iter().map(row).collect();
        let [before, factor, half, after] =
            [(amounts, 0), (ty, 1), (ty, 3), (amounts, 2)].map(|(ty, place)| self.column(ty, &rows, place));
        let any = |test: fn(&UnsignedReciprocal) -> bool| plans.iter().flatten().any(test);
        let shifted = if any(|it| it.shift_before > 0) { self.step(at.srl(x, before)) } else { x };
        let mut quotient = self.step(self.high_half(shifted, factor)?);
        if any(|it| it.has_wrapped) {
            let rest = self.step(at.sub(x, quotient));
            let halved = if ty.is_vector() { self.high_half(rest, half)? } else { at.shift_by(Op::Srl, rest, 1) };
            quotient = self.step(at.add(self.step(halved), quotient));
        }
        if any(|it| it.shift_after > 0) {
            quotient = self.step(at.srl(quotient, after));
        }
        Some(at.select(at.compare(divisor, at.int(ty, 1), Cond::Eq), x, quotient))
    }

    /// The high half of a product, in the best way that the target has.
    fn high_half(&self, a: Value, b: Value) -> Option<Value> {
        let (c, at, ty, legal) = (self.c, self.at, self.ty, self.c.d.legal);
        let (extension, [high, both, div, div_rem]) = match self.is_signed {
            true => (Extension::Sign, [Op::Mulhs, Op::SmulLohi, Op::Sdiv, Op::Sdivrem]),
            false => (Extension::Zero, [Op::Mulhu, Op::UmulLohi, Op::Udiv, Op::Udivrem]),
        };
        let in_type = |wide| at.high_part(ty, at.wide_product(extension, wide, a, b));
        let doubled = ty.with_element(Ty::int(2 * ty.scalar_bits()));
        let division_is_long = legal.is_expanded(div, ty) && legal.action(div_rem, ty.element()) == Action::Custom;
        if !legal.is_legal(ty) {
            Some(in_type(c.d.next_type(ty)))
        } else if c.has(high, ty) {
            Some(at.binary(high, a, b))
        } else if c.has(both, ty) {
            Some(at.multi(both, [ty, ty], [a, b]).result(1))
        } else if !c.has_legal_types() && division_is_long || legal.is_native_or_custom(Op::Mul, doubled) {
            Some(in_type(doubled))
        } else {
            None
        }
    }
}
