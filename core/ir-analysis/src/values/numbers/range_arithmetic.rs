//! The range of an operation's results, from those of its operands. Results that are poison are left out.

use ir::{Flags, Int, Intrinsic, Op, Predicate, intrinsic};
use support::Arrange;

use super::{Prefer, Range, saturating, without_wrapping};

/// From the least of `corners` to the greatest.
fn spanning(corners: [Int; 4], is_signed: bool) -> Range {
    let mut corners = corners;
    corners.arrange_by(if is_signed { Int::scmp } else { Int::ucmp });
    let [least, _, _, most] = corners;
    Range::inclusive(least, most)
}

impl Range {
    /// Any integer operation. `flags` may promise `nuw` and `nsw`.
    pub fn binary(&self, op: Op, other: &Range, flags: Flags) -> Range {
        self.binary_as(op, other, flags, Prefer::Smallest)
    }

    pub fn binary_as(&self, op: Op, other: &Range, flags: Flags, prefer: Prefer) -> Range {
        let bits = self.bits();
        if self.is_empty() || other.is_empty() || (op.is_division() && other.umax().is_zero()) {
            return Range::empty(bits);
        }
        let amounts = || [other.umin().limited(bits), other.umax().limited(bits)];
        let promises = flags & Flags::NO_WRAP;
        match op {
            Op::Shl if !promises.is_empty() => self.shl_without_wrapping(amounts(), promises, prefer),
            Op::Add | Op::Sub | Op::Mul if !promises.is_empty() => self.narrowed(op, other, promises, prefer),
            Op::Add => self.sum(other),
            Op::Sub => self.sum(&other.negated()),
            Op::Mul => self.product(other),
            Op::UDiv => {
                let least_divisor = other.without(&Int::zero(bits).into()).umin().umax(&Int::one(bits));
                Range::inclusive(self.umin().udiv(&other.umax()), self.umax().udiv(&least_divisor))
            }
            Op::SDiv => self.signed_quotient(other),
            Op::URem | Op::SRem => self.remainder(other, op == Op::SRem),
            Op::Shl => self.shifted_left(other),
            Op::LShr => Range::inclusive(self.umin().lshr(amounts()[1]), self.umax().lshr(amounts()[0])),
            Op::AShr => {
                let ([few, many], least, most) = (amounts(), self.smin(), self.smax());
                spanning([least.ashr(few), least.ashr(many), most.ashr(few), most.ashr(many)], true)
            }
            Op::And | Op::Or | Op::Xor => self.logic(op, other),
            _ => Range::full(bits),
        }
    }

    pub fn add(&self, other: &Range) -> Range {
        self.binary(Op::Add, other, Flags::empty())
    }

    pub fn sub(&self, other: &Range) -> Range {
        self.binary(Op::Sub, other, Flags::empty())
    }

    pub fn mul(&self, other: &Range) -> Range {
        self.binary(Op::Mul, other, Flags::empty())
    }

    pub fn udiv(&self, other: &Range) -> Range {
        self.binary(Op::UDiv, other, Flags::empty())
    }

    pub fn negated(&self) -> Range {
        self.complemented().shifted(&Int::one(self.bits()))
    }

    /// Every member with its bits flipped.
    pub(crate) fn complemented(&self) -> Range {
        if self.lower == self.upper { self.clone() } else { Range::new(-&self.upper, -&self.lower) }
    }

    /// An `add`, `sub`, `mul` or `shl` that stops at the type's limits.
    pub fn saturating(&self, op: Op, other: &Range, is_signed: bool) -> Range {
        if self.is_empty() || other.is_empty() {
            return Range::empty(self.bits());
        }
        self.at_corners(other, is_signed, is_signed && op != Op::Shl, |a, b| saturating(op, a, b, is_signed))
    }

    /// The greater of two numbers if `predicate` is `ugt` or `sgt`, and the lesser if it is `ult` or `slt`.
    pub fn extremum(&self, predicate: Predicate, other: &Range) -> Range {
        if self.is_empty() || other.is_empty() {
            return Range::empty(self.bits());
        }
        let (is_signed, prefer) = (predicate.is_signed(), Prefer::sign(predicate.is_signed()));
        let pick = |a: &Int, b: &Int| if predicate.holds_for_ints(a, b) { a } else { b }.clone();
        let span = self.at_corners(other, is_signed, is_signed, pick);
        if self.wraps(is_signed) || other.wraps(is_signed) {
            return span.intersect_as(&self.union_as(other, prefer), prefer);
        }
        span
    }

    pub fn abs(&self, least_is_poison: bool) -> Range {
        let (zero, sign) = (Int::zero(self.bits()), Int::min_signed(self.bits()));
        if self.is_empty() || (least_is_poison && self.single() == Some(&sign)) {
            return Range::empty(self.bits());
        }
        let least = if self.contains_zero() { zero } else { self.lower.abs().umin(&(&self.upper - 1).abs()) };
        let most = self.smin().abs().umax(&self.smax().abs());
        Range::inclusive(least, if least_is_poison && most == sign { most - 1 } else { most })
    }

    /// The result of an intrinsic on integers. `None` for one that has no rule.
    pub fn of_intrinsic(id: Intrinsic, args: &[Range]) -> Option<Range> {
        use intrinsic::*;
        let (first, last) = (args.first()?, args.last()?);
        let has_poison_case = args.len() == 2 && last.single().is_some_and(Int::is_one);
        Some(match id {
            UADD_SAT | SADD_SAT => first.saturating(Op::Add, last, id == SADD_SAT),
            USUB_SAT | SSUB_SAT => first.saturating(Op::Sub, last, id == SSUB_SAT),
            UMIN => first.extremum(Predicate::Ult, last),
            UMAX => first.extremum(Predicate::Ugt, last),
            SMIN => first.extremum(Predicate::Slt, last),
            SMAX => first.extremum(Predicate::Sgt, last),
            ABS => first.abs(has_poison_case),
            CTLZ | CTTZ | CTPOP => first.counted(id, has_poison_case),
            _ => return None,
        })
    }

    fn counted(&self, id: Intrinsic, zero_is_poison: bool) -> Range {
        let bits = self.bits();
        let whole = Range::inclusive(Int::new(bits, zero_is_poison), Int::all_ones(bits));
        let pieces = match self.wraps(false) {
            true => {
                vec![Range::new(self.lower.clone(), Int::zero(bits)), Range::new(Int::zero(bits), self.upper.clone())]
            }
            false => vec![self.clone()],
        };
        let mut counts: Option<(u32, u32)> = None;
        for piece in pieces.iter().map(|piece| piece.intersect(&whole)).filter(|piece| !piece.is_empty()) {
            let (first, last) = (piece.umin(), piece.umax());
            let free = (&first ^ &last).active_bits();
            let fixed_ones = first.lshr(free).count_ones();
            let (least, most) = match id {
                intrinsic::CTLZ => (last.leading_zeros(), first.leading_zeros()),
                intrinsic::CTTZ if free == 0 => (first.trailing_zeros(), first.trailing_zeros()),
                intrinsic::CTTZ => (0, first.trailing_zeros().max(free - 1)),
                _ => (
                    fixed_ones + u32::from(first.trailing_zeros() < free),
                    fixed_ones + free - u32::from(last.trailing_ones() < free),
                ),
            };
            counts = Some(counts.map_or((least, most), |(low, high)| (low.min(least), high.max(most))));
        }
        counts.map_or(Range::empty(bits), |(least, most)| Range::inclusive(Int::new(bits, least), Int::new(bits, most)))
    }

    /// For an operation that is monotonic in each operand.
    fn at_corners(
        &self,
        other: &Range,
        is_signed: bool,
        other_is_signed: bool,
        f: impl Fn(&Int, &Int) -> Int,
    ) -> Range {
        let (a, b) = (self.min(is_signed), self.max(is_signed));
        let (c, d) = (other.min(other_is_signed), other.max(other_is_signed));
        spanning([f(&a, &c), f(&a, &d), f(&b, &c), f(&b, &d)], is_signed)
    }

    fn sum(&self, other: &Range) -> Range {
        let sum = Range::new(&self.lower + &other.lower, &self.upper + &other.upper - 1);
        let has_lapped = sum.is_smaller_than(self) || sum.is_smaller_than(other);
        if has_lapped { Range::full(self.bits()) } else { sum }
    }

    fn product(&self, other: &Range) -> Range {
        for (factor, rest) in [(self, other), (other, self)] {
            match factor.single() {
                Some(one) if one.is_one() => return rest.clone(),
                Some(minus_one) if minus_one.is_all_ones() => return rest.negated(),
                _ => {}
            }
        }
        let read_as = |is_signed| {
            let [a, b] = [self, other].map(|range| range.resize(2 * self.bits(), is_signed));
            a.at_corners(&b, is_signed, is_signed, |a, b| a * b).trunc(self.bits())
        };
        let unsigned = read_as(false);
        if unsigned.is_all_non_negative() {
            return unsigned;
        }
        let signed = read_as(true);
        if unsigned.is_smaller_than(&signed) { unsigned } else { signed }
    }

    fn narrowed(&self, op: Op, other: &Range, promises: Flags, prefer: Prefer) -> Range {
        let bits = self.bits();
        if op == Op::Sub && promises.contains(Flags::NUW) && self.umax().ult(&other.umin()) {
            return Range::empty(bits);
        }
        let mut result = self.binary(op, other, Flags::empty());
        for (promise, is_signed) in [(Flags::NSW, true), (Flags::NUW, false)] {
            if promises.contains(promise) {
                result = result.intersect_as(&self.saturating(op, other, is_signed), prefer);
            }
        }
        let exceeds_one = |range: &Range| range.smin().is_positive() && !range.smin().is_one();
        if op == Op::Mul && promises == Flags::NO_WRAP && (exceeds_one(self) || exceeds_one(other)) {
            result = result.intersect_as(&Range::new(Int::zero(bits), Int::min_signed(bits)), prefer);
        }
        result
    }

    /// Its members above zero, and those below.
    fn by_sign(&self) -> [Range; 2] {
        let zero = Int::zero(self.bits());
        [Predicate::Sgt, Predicate::Slt].map(|side| self.intersect(&Range::compared(side, &zero)))
    }

    fn signed_quotient(&self, divisor: &Range) -> Range {
        let bits = self.bits();
        let quotient = |a: &Range, b: &Range| match a.is_empty() || b.is_empty() {
            true => Range::empty(bits),
            false => a.at_corners(b, true, true, Int::sdiv),
        };
        let ([above, below], [divisor_above, divisor_below]) = (self.by_sign(), divisor.by_sign());
        // The least number over -1 is undefined, so one of the two is left out at a time.
        let negatives_but = |range: &Range, number: &Int| {
            let [_, negatives] = range.without(&number.clone().into()).by_sign();
            negatives.without(&number.clone().into())
        };
        let (least, minus_one) = (Int::min_signed(bits), Int::all_ones(bits));
        let of_negatives = match below.contains(&least) && divisor_below.contains(&minus_one) {
            true => quotient(&below, &negatives_but(divisor, &minus_one))
                .union(&quotient(&negatives_but(self, &least), &divisor_below)),
            false => quotient(&below, &divisor_below),
        };
        let positive = quotient(&above, &divisor_above).union(&of_negatives);
        let negative = quotient(&above, &divisor_below).union(&quotient(&below, &divisor_above));
        let result = negative.union_as(&positive, Prefer::Signed);
        if self.contains_zero() { result.union(&Int::zero(bits).into()) } else { result }
    }

    fn remainder(&self, divisor: &Range, is_signed: bool) -> Range {
        let (zero, one) = (Int::zero(self.bits()), Int::one(self.bits()));
        if let (Some(a), Some(b)) = (self.single(), divisor.single()) {
            return if is_signed { a.srem(b) } else { a.urem(b) }.into();
        }
        if !is_signed {
            let is_kept = self.umax().ult(&divisor.umin());
            return if is_kept {
                self.clone()
            } else {
                Range::inclusive(zero, self.umax().umin(&(divisor.umax() - 1)))
            };
        }
        let (magnitudes, least, most) = (divisor.abs(false), self.smin(), self.smax());
        let has_one_sign = least.is_negative() == most.is_negative();
        if has_one_sign && least.abs().umax(&most.abs()).ult(&magnitudes.umin().umax(&one)) {
            return self.clone();
        }
        let reach = magnitudes.umax() - 1;
        let first = if least.is_negative() { least.umax(&-&reach) } else { zero.clone() };
        Range::inclusive(first, if most.is_negative() { zero } else { most.umin(&reach) })
    }

    fn logic(&self, op: Op, other: &Range) -> Range {
        let (a, b) = (self.known_bits(), other.known_bits());
        let by_bits = Range::from_known_bits(&a.binary(op, &b, Flags::empty()), false);
        let is_all_ones = |range: &Range| range.single().is_some_and(Int::is_all_ones);
        match op {
            Op::And => by_bits.intersect(&Range::inclusive(self.least_and(other), self.umax().umin(&other.umax()))),
            Op::Or => {
                let most = !self.complemented().least_and(&other.complemented());
                by_bits.intersect(&Range::inclusive(self.umin().umax(&other.umin()), most))
            }
            _ if is_all_ones(other) => self.complemented(),
            _ if is_all_ones(self) => other.complemented(),
            // Flipping only bits that are set is subtracting.
            _ if a.max(false).is_subset_of(&b.one) => by_bits.intersect_as(&other.sub(self), Prefer::Unsigned),
            _ if b.max(false).is_subset_of(&a.one) => by_bits.intersect_as(&self.sub(other), Prefer::Unsigned),
            _ => by_bits,
        }
    }

    /// A lower bound of `and`: the top bits of one side survive where the other has ones, or where all agree.
    fn least_and(&self, other: &Range) -> Int {
        let bits = self.bits();
        if [self, other].iter().any(|range| range.is_full() || range.wraps(false)) {
            return Int::zero(bits);
        }
        let agreed = self.known_bits().either(&other.known_bits());
        let agreed = Int::high_ones(bits, (agreed.zero | agreed.one).leading_ones());
        let kept =
            |a: &Range, b: &Range| a.umin() & Int::high_ones(bits, ((b.umin() & b.umax()) | &agreed).leading_ones());
        kept(self, other).umax(&kept(other, self))
    }

    fn shifted_left(&self, amounts: &Range) -> Range {
        let (bits, least, most) = (self.bits(), self.umin(), self.umax());
        let (few, many) = (amounts.umin().limited(bits), amounts.umax().limited(bits + 1));
        match amounts.single() {
            Some(_) if few == bits => Range::empty(bits),
            Some(_) if few <= (&least ^ &most).leading_zeros() => Range::inclusive(least.shl(few), most.shl(few)),
            Some(_) => Range::inclusive(Int::zero(bits), Int::all_ones(bits).shl(few)),
            None if self.is_all_negative() && many <= least.leading_ones() => {
                Range::inclusive(least.shl(many), most.shl(few))
            }
            None if many <= most.leading_zeros() => Range::inclusive(least.shl(few), most.shl(many)),
            None => Range::full(bits),
        }
    }

    fn shl_without_wrapping(&self, [few, many]: [u32; 2], promises: Flags, prefer: Prefer) -> Range {
        let bits = self.bits();
        // `near` and `far` are the ends of a run of numbers of one sign, by their distance from zero.
        let of_run = |near: Int, far: Int, is_signed: bool| {
            let room = |number: &Int| if is_signed { number.sign_bits() - 1 } else { number.leading_zeros() };
            let Some(nearest) = without_wrapping(Op::Shl, &near, &Int::new(bits, few), is_signed) else {
                return Range::empty(bits);
            };
            let farthest = if few <= room(&far) { far.shl(many.min(room(&far))) } else { nearest.clone() };
            let beyond = few.max(room(&far) + 1);
            let goes_beyond = beyond <= many.min(room(&near));
            if is_signed && near.is_negative() {
                return Range::inclusive(if goes_beyond { Int::min_signed(bits) } else { farthest }, nearest);
            }
            let top = super::limits(bits, is_signed).1.lshr(beyond).shl(beyond);
            Range::inclusive(nearest, if goes_beyond { farthest.umax(&top) } else { farthest })
        };
        let mut result = Range::full(bits);
        if promises.contains(Flags::NSW) {
            let (least, most) = (self.smin(), self.smax());
            result = match (least.is_negative(), most.is_negative()) {
                (false, _) => of_run(least, most, true),
                (_, true) => of_run(most, least, true),
                _ => of_run(Int::zero(bits), most, true)
                    .union_as(&of_run(Int::all_ones(bits), least, true), Prefer::Signed),
            };
        }
        if promises.contains(Flags::NUW) {
            result = result.intersect_as(&of_run(self.umin(), self.umax(), false), prefer);
        }
        result
    }
}
