//! The numbers that an expression can be, and what is sure to divide it.

use ir_analysis::values::{KnownBits, Prefer, Query, Range, Shapes, limits};

use super::quotients::common_divisor;
use super::{Affine, Evolution, Expr, Kind, Wrap};
use crate::prelude::*;

/// Deeper than this, ranges are worked out from the leaves up.
const MAX_DEPTH: u32 = 32;

impl Evolution<'_> {
    pub fn is_negative(&mut self, expr: Expr) -> bool {
        self.range(expr, true).smax().is_negative()
    }

    pub fn is_positive(&mut self, expr: Expr) -> bool {
        self.range(expr, true).smin().is_positive()
    }

    pub fn is_non_negative(&mut self, expr: Expr) -> bool {
        !self.range(expr, true).smin().is_negative()
    }

    pub(crate) fn is_non_positive(&mut self, expr: Expr) -> bool {
        !self.range(expr, true).smax().is_positive()
    }

    pub fn is_non_zero(&mut self, expr: Expr) -> bool {
        let [source] = self.parts(expr, Kind::SExt).unwrap_or([expr]);
        !self.range(source, false).umin().is_zero()
    }

    pub(super) fn trailing_zeros(&mut self, expr: Expr, place: Option<ValueId>) -> u32 {
        self.multiple(expr, place).trailing_zeros()
    }

    /// A number that divides it, at `place` if there is one.
    pub(super) fn multiple(&mut self, expr: Expr, place: Option<ValueId>) -> Int {
        if let (Some(known), None) = (&self[expr].memo.multiple, place) {
            return known.clone();
        }
        let (kind, bits, is_whole) = (self[expr].kind, self[expr].bits, self[expr].wrap.contains(Wrap::NUW));
        let operands = if kind == Kind::Quotient { Default::default() } else { self.operands(expr) };
        let multiples: Vec<Int> = operands.into_iter().map(|operand| self.multiple(operand, place)).collect();
        let zeros = multiples.iter().map(Int::trailing_zeros);
        let power = |zeros: u32| Int::one(bits).shl(zeros);
        let multiple = match kind {
            Kind::Constant(value) | Kind::Opaque(value) => self.as_int(expr).cloned().unwrap_or_else(|| {
                let first = self.ir.insts(self.ir.entry(self.function)).next().filter(|_| self.ir.is_argument(value));
                power(self.query().at(place.or(first).unwrap_or(value)).known_bits(value).trailing_zeros())
            }),
            Kind::Quotient => Int::one(bits),
            Kind::ZExt | Kind::PtrToInt => multiples[0].zext(bits),
            Kind::Product if is_whole => multiples.iter().fold(Int::one(bits), |all, one| all * one),
            Kind::Product | Kind::Trunc | Kind::SExt => power(zeros.sum()),
            Kind::Sum | Kind::Recurrence(_) if !is_whole => power(zeros.min().unwrap_or(0)),
            _ => multiples.into_iter().fold(Int::zero(bits), common_divisor),
        };
        if place.is_none() {
            self.memo(expr).multiple = Some(multiple.clone());
        }
        multiple
    }

    /// Where two arcs would do, `is_signed` picks the one that does not wrap when read so.
    pub fn range(&mut self, expr: Expr, is_signed: bool) -> Range {
        self.range_at(expr, is_signed, 0)
    }

    fn range_at(&mut self, expr: Expr, is_signed: bool, depth: u32) -> Range {
        if let Some(known) = &self[expr].memo.ranges[usize::from(is_signed)] {
            return known.clone();
        }
        if let Some(number) = self.as_int(expr) {
            return number.clone().into();
        }
        if depth > MAX_DEPTH {
            self.prepare_ranges(expr, is_signed);
            return self.range(expr, is_signed);
        }
        let mut bound = Bound { range: self.aligned_range(expr, is_signed), is_signed };
        match self[expr].kind {
            Kind::Recurrence(id) => self.bound_recurrence(expr, id, &mut bound),
            Kind::Opaque(value) => self.bound_value(value, &mut bound, depth + 1),
            Kind::PtrToInt => bound.range = self.range_at(self[expr].operands[0], is_signed, depth + 1),
            _ => self.bound_operation(expr, &mut bound, depth + 1),
        }
        self.memo(expr).ranges[usize::from(is_signed)] = Some(bound.range.clone());
        bound.range
    }

    fn prepare_ranges(&mut self, root: Expr, is_signed: bool) {
        let phi_of = |se: &Self, expr| se.as_opaque(expr).filter(|&value| se.ir.op(value) == Some(Op::Phi));
        let (mut order, mut done) = (OrderedSet::from_iter([root]), 0);
        while let Some(&expr) = order.get_index(done) {
            let mut parts = self.operands(expr);
            if let Some(phi) = phi_of(self, expr).filter(|&phi| self.pending.deep_ranges.insert(phi)) {
                parts.extend(self.ir[phi].operands.clone().into_iter().rev().map(|value| self.of(value)));
            }
            parts.retain(|part| self.as_opaque(*part).is_none() || phi_of(self, *part).is_some());
            order.extend(parts.into_iter().filter(|&part| self[part].memo.ranges[usize::from(is_signed)].is_none()));
            done += 1;
        }
        for expr in order.into_iter().skip(1).rev() {
            self.range(expr, is_signed);
            if let Some(phi) = phi_of(self, expr) {
                self.pending.deep_ranges.remove(&phi);
            }
        }
    }

    /// Everything up to the greatest multiple of what divides it.
    fn aligned_range(&mut self, expr: Expr, is_signed: bool) -> Range {
        let (multiple, (least, greatest)) = (self.multiple(expr, None), limits(self[expr].bits, is_signed));
        let last = match multiple.trailing_zeros() {
            zeros if is_signed => greatest.ashr(zeros).shl(zeros),
            _ if multiple.is_zero() => greatest,
            _ => &greatest - greatest.urem(&multiple),
        };
        Range::inclusive(least, last)
    }

    fn bound_operation(&mut self, expr: Expr, bound: &mut Bound, depth: u32) {
        let (kind, bits, is_signed) = (self[expr].kind, self[expr].bits, bound.is_signed);
        if kind == Kind::Sum
            && !is_signed
            && let Some(operands) = self.as_remainder(expr)
        {
            let [dividend, divisor] = operands.map(|operand| self.range_at(operand, false, depth));
            bound.narrow(dividend.binary(Op::URem, &divisor, Flags::empty()));
        }
        let operands = self.operands(expr);
        let mut range = self.range_at(operands[0], is_signed, depth).resize(bits, kind == Kind::SExt);
        let flags = self[expr].wrap.flags();
        for &operand in &operands[1..] {
            let other = self.range_at(operand, is_signed, depth);
            range = match (kind, kind.picks()) {
                (_, Some(test)) => range.extremum(test, &other),
                (Kind::Sum, _) => range.binary_as(Op::Add, &other, flags, Prefer::sign(is_signed)),
                (Kind::Product, _) => range.mul(&other),
                _ => range.udiv(&other),
            };
        }
        bound.narrow(range);
    }

    fn bound_recurrence(&mut self, expr: Expr, id: Loop, bound: &mut Bound) {
        let (parts, bits) = (self.operands(expr), self[expr].bits);
        if self[expr].wrap.contains(Wrap::NUW) {
            bound.narrow(Range::new(self.range(parts[0], false).umin(), Int::zero(bits)));
        }
        if self[expr].wrap.contains(Wrap::NSW) {
            if parts[1..].iter().all(|&part| self.is_non_negative(part)) {
                bound.narrow(Range::new(self.range(parts[0], true).smin(), Int::min_signed(bits)));
            } else if parts[1..].iter().all(|&part| self.is_non_positive(part)) {
                bound.narrow(Range::inclusive(Int::min_signed(bits), self.range(parts[0], true).smax()));
            }
        }
        if let Some(Affine { start, step, .. }) = self.as_affine(expr)
            && let Some(most) = self.most_repeats(id).filter(|most| most.active_bits() <= bits)
        {
            let most = most.zext(bits);
            bound.narrow(self.swept(start, step, &most));
            if let (Some((condition, starts)), Some((other, steps))) = (self.as_choice(start), self.as_choice(step))
                && condition == other
            {
                let [yes, no] = [0, 1].map(|way| self.swept(starts[way], steps[way], &most));
                bound.narrow(yes.union(&no));
            }
        }
    }

    /// What `start` passes over in at most so many steps.
    fn swept(&mut self, start: Expr, step: Expr, most: &Int) -> Range {
        let sweep = |from: &Range, step: Int, is_down: bool| {
            let size = if is_down { -step } else { step };
            match size.checked_unsigned(most, |a, b| a * b) {
                Some(distance) if distance.is_zero() => from.clone(),
                Some(distance) if is_down && !from.contains(&(&from.lower - &distance)) => {
                    Range::new(&from.lower - distance, from.upper.clone())
                }
                Some(distance) if !is_down && !from.contains(&(&from.upper + &distance - 1)) => {
                    Range::new(from.lower.clone(), &from.upper + distance)
                }
                _ => Range::full(most.bits()),
            }
        };
        let (from, steps) = (self.range(start, true), self.range(step, true));
        let [low, high] = [steps.smin(), steps.smax()].map(|step| sweep(&from, step.clone(), step.is_negative()));
        let longest = self.range(step, false).umax();
        low.union(&high).intersect(&sweep(&self.range(start, false), longest, false))
    }

    /// The condition and the two numbers of a select, behind a cast and an offset.
    fn as_choice(&mut self, expr: Expr) -> Option<(ValueId, [Expr; 2])> {
        let bits = self[expr].bits;
        let (offset, cast) = self.with_number(expr, Kind::Sum).unwrap_or((Int::zero(bits), expr));
        let select = if self.is_resizing(cast) { self[cast].operands[0] } else { cast };
        let [condition, yes, no] = self.ir.as_op(self.as_opaque(select)?, Op::Select)?;
        let numbers = [self.ir.as_int(yes)?, self.ir.as_int(no)?];
        let numbers =
            numbers.map(|it| if self[cast].kind == Kind::SExt { it.sext(bits) } else { it.zext(bits) } + &offset);
        Some((condition, numbers.map(|number| self.constant(number))))
    }

    fn bound_value(&mut self, value: ValueId, bound: &mut Bound, depth: u32) {
        let bits = bound.range.bits();
        let promised = self.ir.range_pieces(value).into_iter().reduce(|all, piece| all.union(&piece));
        if let Some(promised) = promised.or_else(|| self.ir.range_attr(value)) {
            bound.narrow(promised);
        }
        if let Some(shifted) = self.shifted_range(value) {
            bound.range = bound.range.intersect(&shifted);
        }
        let mut known = self.query().known_bits(value).zext(bits);
        let (all, beyond_offset) = (self.query().sign_bits(value), self.ir.width(value).saturating_sub(bits));
        let copies = if all > beyond_offset { all - beyond_offset } else { all }.min(bits);
        let top = Int::high_ones(bits, copies);
        for (mask, is_set) in [(!known.max(false), false), (known.min(false), true)] {
            if mask.intersects(&top) {
                known = known.with_leading(copies, is_set);
            }
        }
        bound.narrow(Range::inclusive(known.min(false), known.max(false)));
        bound.narrow(Range::inclusive(Int::min_signed(bits).ashr(copies - 1), Int::max_signed(bits).ashr(copies - 1)));
        if !bound.is_signed && self.ir.address_space(value).is_some() {
            self.bound_object(value, bound);
        }
        if self.ir.op(value) == Some(Op::Phi) && !self.pending.ranges.contains(&value) {
            self.pending.ranges.push(value);
            let mut all = Range::empty(bits);
            for incoming in self.ir[value].operands.clone() {
                if !all.is_full() {
                    let expr = self.of(incoming);
                    all = all.union(&self.range_at(expr, bound.is_signed, depth));
                }
            }
            bound.narrow(all);
            self.pending.ranges.pop();
        }
    }

    /// An object ends before the end of its address space.
    fn bound_object(&self, pointer: ValueId, bound: &mut Bound) {
        let (bits, (bytes, _)) = (bound.range.bits(), self.ir.dereferenceable_bytes(pointer));
        let align = Int::new(bits, self.ir.promised_align(pointer));
        if bytes > 1 && bytes.ilog2() < bits && !align.is_zero() {
            let first = if Query::new(self.ir).is_non_zero(pointer) { align.clone() } else { Int::zero(bits) };
            bound.narrow(Range::inclusive(first, !Int::new(bits, bytes) & -align));
        }
    }

    /// For a phi that is shifted in each of a few rounds.
    fn shifted_range(&mut self, phi: ValueId) -> Option<Range> {
        let (chain, bits) = (self.ir.recurrence(phi)?, self.ir.width(phi));
        let (block, op) = (self.ir[phi].parent, self.ir.op(chain.next).filter(|op| op.is_shift())?);
        let id = self.shape.loops.of(block).filter(|&id| self.is_inside(chain.next, id))?;
        if self.ir[chain.next].operands[0] != phi
            || !self.ir.preds(block).all(|it| self.shape.dominators.is_reachable(it))
        {
            return None;
        }
        let repeats = self.most_repeats(id)?.to_u64().filter(|&repeats| repeats < u64::from(bits) - 1)?;
        let first = self.query().known_bits(chain.start);
        let total =
            self.query().known_bits(chain.step).max(false).checked_unsigned(&Int::new(bits, repeats), |a, b| a * b)?;
        let last = first.shift(op, &KnownBits::from(total.clone()), Flags::empty(), false);
        let (low, high) = match op {
            Op::Shl if total.limited(bits) < first.leading_zeros() => (first, last),
            Op::AShr if first.is_negative() => (first, last),
            Op::AShr if first.is_non_negative() => (last, first),
            Op::LShr => (last, first),
            _ => return None,
        };
        Some(Range::inclusive(low.min(false), high.max(false)))
    }
}

/// A range that each fact makes smaller.
struct Bound {
    range: Range,
    is_signed: bool,
}

impl Bound {
    fn narrow(&mut self, other: Range) {
        self.range = self.range.intersect_as(&other, Prefer::sign(self.is_signed));
    }
}
