//! Intervals of integers that may wrap round: arcs on the circle of the numbers of one width.

use ir::{Int, IntRange, Op, Predicate};

use super::{KnownBits, Overflow, limits, overflow};

/// From `lower` up to but not including `upper`. Equal bounds are zero if it is empty, and all ones if it is full.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Range {
    pub lower: Int,
    pub upper: Int,
}

/// Which arc to take where two cover a set that is no arc.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Prefer {
    Smallest,
    /// One that does not wrap when read without a sign.
    Unsigned,
    Signed,
}

impl Prefer {
    pub fn sign(is_signed: bool) -> Prefer {
        if is_signed { Prefer::Signed } else { Prefer::Unsigned }
    }

    fn choose(self, first: Range, second: Range) -> Range {
        let wraps = |range: &Range| self != Prefer::Smallest && range.wraps(self == Prefer::Signed);
        let takes_first = if wraps(&first) == wraps(&second) { first.is_smaller_than(&second) } else { wraps(&second) };
        if takes_first { first } else { second }
    }
}

impl From<Int> for Range {
    fn from(only: Int) -> Range {
        Range { upper: &only + 1, lower: only }
    }
}

impl From<IntRange> for Range {
    fn from(range: IntRange) -> Range {
        Range { lower: Int::new(range.bits, range.lower), upper: Int::new(range.bits, range.upper) }
    }
}

/// Making one.
impl Range {
    /// Equal bounds give the full range.
    pub fn new(lower: Int, upper: Int) -> Range {
        if lower == upper { Range::full(lower.bits()) } else { Range { lower, upper } }
    }

    pub fn inclusive(first: Int, last: Int) -> Range {
        Range::new(first, last + 1)
    }

    pub fn full(bits: u32) -> Range {
        Range { lower: Int::all_ones(bits), upper: Int::all_ones(bits) }
    }

    pub fn empty(bits: u32) -> Range {
        Range { lower: Int::zero(bits), upper: Int::zero(bits) }
    }

    pub fn from_known_bits(known: &KnownBits, is_signed: bool) -> Range {
        if known.has_conflict() {
            return Range::empty(known.bits());
        }
        Range::inclusive(known.min(is_signed), known.max(is_signed))
    }

    /// The numbers that stand in this relation to some number of `other`.
    pub fn allowed_by(predicate: Predicate, other: &Range) -> Range {
        let (bits, is_signed) = (other.bits(), predicate.is_signed());
        let (least, most) = limits(bits, is_signed);
        match predicate {
            _ if other.is_empty() => other.clone(),
            Predicate::Eq => other.clone(),
            Predicate::Ne if other.single().is_some() => other.inverse(),
            Predicate::Ne => Range::full(bits),
            _ if predicate.is_strict() => Range::allowed_by(predicate.inverse(), &other.extreme(predicate)).inverse(),
            _ if predicate.is_less() => Range::inclusive(least, other.max(is_signed)),
            _ => Range::inclusive(other.min(is_signed), most),
        }
    }

    /// The member with which an ordering is easiest to satisfy.
    fn extreme(&self, predicate: Predicate) -> Range {
        if predicate.is_less() { self.max(predicate.is_signed()) } else { self.min(predicate.is_signed()) }.into()
    }

    /// The numbers that stand in this relation to every number of `other`.
    pub(crate) fn satisfying(predicate: Predicate, other: &Range) -> Range {
        Range::allowed_by(predicate.inverse(), other).inverse()
    }

    /// The numbers that stand in this relation to `bound`.
    pub fn compared(predicate: Predicate, bound: &Int) -> Range {
        Range::allowed_by(predicate, &bound.clone().into())
    }

    /// Covers the numbers whose bits under `mask` are not `value`.
    pub fn masked_unequal(mask: &Int, value: &Int) -> Range {
        if !value.is_subset_of(mask) {
            Range::full(mask.bits())
        } else if mask.is_zero() {
            Range::empty(mask.bits())
        } else {
            Range::new(value + Int::one_bit(mask.bits(), mask.trailing_zeros()), value.clone())
        }
    }

    /// The left operands with which an `add`, `sub`, `mul` or `shl` by any number of `other` does not wrap.
    pub fn never_wrapping(op: Op, other: &Range, is_signed: bool) -> Range {
        let bits = other.bits();
        let (least, most) = limits(bits, is_signed);
        let zero = Int::zero(bits);
        let (down, up) = match is_signed {
            true => (other.smin().smin(&zero), other.smax().smax(&zero)),
            false => (zero, other.umax()),
        };
        let for_factor = |factor: Int| match factor {
            _ if factor.is_zero() => Range::full(bits),
            _ if !is_signed => Range::inclusive(least.clone(), most.udiv(&factor)),
            _ if factor.is_all_ones() => Range::new(-&most, least.clone()),
            _ if factor.is_negative() => Range::inclusive(most.sdiv(&factor), least.sdiv(&factor)),
            _ => Range::inclusive(least.sdiv(&factor), most.sdiv(&factor)),
        };
        match op {
            Op::Add => Range::inclusive(least - down, most - up),
            Op::Sub => Range::inclusive(least + up, most + down),
            Op::Mul if is_signed => for_factor(other.smin()).intersect(&for_factor(other.smax())),
            Op::Mul => for_factor(up),
            _ => {
                let amounts = other.intersect(&Range::new(Int::zero(bits), Int::new(bits, bits)));
                let amount = if amounts.is_empty() { 0 } else { amounts.umax().limited(bits) };
                Range::inclusive(least.ashr(amount), most.lshr(amount))
            }
        }
    }
}

/// Reading one. The bounds of an empty range mean nothing.
impl Range {
    pub fn bits(&self) -> u32 {
        self.lower.bits()
    }

    pub fn is_full(&self) -> bool {
        self.lower == self.upper && !self.lower.is_zero()
    }

    pub fn is_empty(&self) -> bool {
        self.lower == self.upper && self.lower.is_zero()
    }

    pub fn single(&self) -> Option<&Int> {
        self.size().is_one().then_some(&self.lower)
    }

    /// Zero if it is full.
    pub fn size(&self) -> Int {
        &self.upper - &self.lower
    }

    pub(crate) fn is_smaller_than(&self, other: &Range) -> bool {
        !self.is_full() && (other.is_full() || self.size().ult(&other.size()))
    }

    /// Whether it passes from the greatest number to the least, without being full.
    pub fn wraps(&self, is_signed: bool) -> bool {
        match is_signed {
            true => self.lower.sgt(&self.upper) && !self.upper.is_min_signed(),
            false => self.lower.ugt(&self.upper) && !self.upper.is_zero(),
        }
    }

    pub fn min(&self, is_signed: bool) -> Int {
        if self.is_full() || self.wraps(is_signed) { limits(self.bits(), is_signed).0 } else { self.lower.clone() }
    }

    pub fn max(&self, is_signed: bool) -> Int {
        if self.is_full() || self.wraps(is_signed) { limits(self.bits(), is_signed).1 } else { &self.upper - 1 }
    }

    pub fn umin(&self) -> Int {
        self.min(false)
    }

    pub fn umax(&self) -> Int {
        self.max(false)
    }

    pub fn smin(&self) -> Int {
        self.min(true)
    }

    pub fn smax(&self) -> Int {
        self.max(true)
    }

    pub(crate) fn is_all_negative(&self) -> bool {
        self.is_empty() || self.smax().is_negative()
    }

    pub(crate) fn is_all_non_negative(&self) -> bool {
        !self.smin().is_negative()
    }

    pub fn signed_bits(&self) -> u32 {
        if self.is_empty() { 0 } else { self.smin().signed_bits().max(self.smax().signed_bits()) }
    }

    pub fn contains(&self, number: &Int) -> bool {
        self.is_full() || (number - &self.lower).ult(&self.size())
    }

    pub fn contains_zero(&self) -> bool {
        self.contains(&Int::zero(self.bits()))
    }

    pub fn covers(&self, other: &Range) -> bool {
        if self.is_full() || other.is_empty() {
            return true;
        }
        !other.is_full() && self.contains(&other.lower) && other.size().ule(&(&self.upper - &other.lower))
    }

    /// Whether the relation holds between every member and every member of `other`.
    pub fn always(&self, predicate: Predicate, other: &Range) -> bool {
        Range::satisfying(predicate, other).covers(self)
    }

    /// The outcome of a comparison, if it is always the same.
    pub fn compare(&self, predicate: Predicate, other: &Range) -> Option<bool> {
        if self.always(predicate, other) {
            Some(true)
        } else {
            self.always(predicate.inverse(), other).then_some(false)
        }
    }

    /// The leading bits that all members share.
    pub fn known_bits(&self) -> KnownBits {
        if self.is_empty() {
            return KnownBits::unknown(self.bits());
        }
        let least = self.umin();
        let shared = Int::high_ones(self.bits(), (&least ^ self.umax()).leading_zeros());
        KnownBits { zero: !&least & &shared, one: least & shared }
    }

    /// A predicate, a bound and an offset: the members are those `x` for which `x + offset` so compares with the bound.
    pub fn as_comparison(&self) -> (Predicate, Int, Int) {
        let (zero, lower, upper) = (Int::zero(self.bits()), self.lower.clone(), self.upper.clone());
        let (predicate, bound) = match () {
            _ if self.is_empty() => (Predicate::Ult, zero.clone()),
            _ if self.is_full() => (Predicate::Uge, zero.clone()),
            _ if self.single().is_some() => (Predicate::Eq, lower),
            _ if self.size().is_all_ones() => (Predicate::Ne, upper),
            _ if lower.is_min_signed() => (Predicate::Slt, upper),
            _ if lower.is_zero() => (Predicate::Ult, upper),
            _ if upper.is_min_signed() => (Predicate::Sge, lower),
            _ if upper.is_zero() => (Predicate::Uge, lower),
            _ => return (Predicate::Ult, self.size(), -lower),
        };
        (predicate, bound, zero)
    }

    /// For an `add`, a `sub`, or a `mul` without a sign.
    pub fn overflow(&self, op: Op, other: &Range, is_signed: bool) -> Overflow {
        let (low, high) = (other.min(is_signed), other.max(is_signed));
        let (lowering, raising) = if op == Op::Sub { (high, low) } else { (low, high) };
        let least = overflow(op, &self.min(is_signed), &lowering, is_signed);
        let most = overflow(op, &self.max(is_signed), &raising, is_signed);
        if least == most && !self.is_empty() && !other.is_empty() { least } else { Overflow::Maybe }
    }
}

/// Sets and widths.
impl Range {
    pub fn inverse(&self) -> Range {
        if self.is_full() { Range::empty(self.bits()) } else { Range::new(self.upper.clone(), self.lower.clone()) }
    }

    /// Every member plus `offset`.
    pub fn shifted(&self, offset: &Int) -> Range {
        if self.lower == self.upper { self.clone() } else { Range::new(&self.lower + offset, &self.upper + offset) }
    }

    pub fn intersect(&self, other: &Range) -> Range {
        self.intersect_as(other, Prefer::Smallest)
    }

    pub fn union(&self, other: &Range) -> Range {
        self.union_as(other, Prefer::Smallest)
    }

    pub fn without(&self, other: &Range) -> Range {
        self.intersect(&other.inverse())
    }

    /// The order decides between two arcs of one size.
    fn wrapping_first<'a>(&'a self, other: &'a Range) -> (&'a Range, &'a Range) {
        if self.lower.ule(&self.upper) && other.lower.ugt(&other.upper) { (other, self) } else { (self, other) }
    }

    fn up_to_end_of(&self, other: &Range) -> Range {
        Range::new(self.lower.clone(), other.upper.clone())
    }

    pub fn intersect_as(&self, other: &Range, prefer: Prefer) -> Range {
        let (a, b) = self.wrapping_first(other);
        match (a.contains(&b.lower), b.contains(&a.lower)) {
            _ if a.covers(b) => b.clone(),
            _ if b.covers(a) => a.clone(),
            (true, true) => prefer.choose(a.clone(), b.clone()),
            (true, false) => b.up_to_end_of(a),
            (false, true) => a.up_to_end_of(b),
            (false, false) => Range::empty(a.bits()),
        }
    }

    pub(crate) fn union_as(&self, other: &Range, prefer: Prefer) -> Range {
        let (a, b) = self.wrapping_first(other);
        let reaches = |from: &Range, to: &Range| from.contains(&to.lower) || from.upper == to.lower;
        match (reaches(a, b), reaches(b, a)) {
            _ if a.covers(b) => a.clone(),
            _ if b.covers(a) => b.clone(),
            (true, true) => Range::full(a.bits()),
            (true, false) => a.up_to_end_of(b),
            (false, true) => b.up_to_end_of(a),
            (false, false) => prefer.choose(a.up_to_end_of(b), b.up_to_end_of(a)),
        }
    }

    /// The common members, if they form one arc.
    pub(crate) fn exact_intersection(&self, other: &Range) -> Option<Range> {
        Some(self.intersect(other)).filter(|both| self.covers(both) && other.covers(both))
    }

    pub fn exact_union(&self, other: &Range) -> Option<Range> {
        Some(self.inverse().exact_intersection(&other.inverse())?.inverse())
    }

    /// Cuts or extends.
    pub fn resize(&self, bits: u32, is_signed: bool) -> Range {
        let extend = if is_signed { Int::sext } else { Int::zext };
        if self.is_empty() {
            Range::empty(bits)
        } else if bits > self.bits() {
            Range::inclusive(extend(&self.min(is_signed), bits), extend(&self.max(is_signed), bits))
        } else if self.size().active_bits() > bits {
            Range::full(bits)
        } else {
            Range::new(self.lower.trunc(bits), self.upper.trunc(bits))
        }
    }

    pub fn zext(&self, bits: u32) -> Range {
        self.resize(bits, false)
    }

    pub fn sext(&self, bits: u32) -> Range {
        self.resize(bits, true)
    }

    pub fn trunc(&self, bits: u32) -> Range {
        self.resize(bits, false)
    }
}
