//! Demanded bits of shifts, rotations and reversals.

use super::{Demand, NO_WRAP, Walk};
use crate::known::{Probe, modulo};
use crate::prelude::*;

impl<'d> Demand<'d> {
    /// The one amount of a shift, if it has one. A shift by zero ends the walk.
    fn fixed_amount(&self) -> Walk<Option<u32>> {
        match self.shift_amount() {
            Some(0) => self.becomes(self.arg(0).value),
            amount => Ok(amount),
        }
    }

    /// A shift whose amount has the type of this one's.
    fn shifted(&self, op: Op, value: Value, amount: u32) -> Value {
        self.at().binary(op, value, self.at().int(self.d.ty(self.arg(1).value), amount))
    }

    /// The first operand, if it is such a shift by a fixed amount: what it shifts, and how far.
    fn inner_shift(probe: &Probe, op: Op) -> Option<(Value, u32)> {
        let inner = probe.arg(0);
        let [source] = inner.d.as_op(inner.value, op)?;
        Some((source, inner.shift_amount()?))
    }

    /// A shift of a shift the other way is one shift, if the bits that come in are not demanded.
    fn net_shift(&self, opposite: Op, amount: u32) -> Option<Value> {
        let (source, back) = Self::inner_shift(self, opposite)?;
        Some(self.shifted(if amount >= back { self.op() } else { opposite }, source, amount.abs_diff(back)))
    }

    pub(super) fn left_shift(&self) -> Walk {
        let known = match self.fixed_amount()? {
            Some(amount) => self.left_shift_by(amount)?,
            None if self.mask.is_negative() => self.unknown(),
            None => {
                self.at_cost_of(NO_WRAP, self.on(0, Int::low_ones(self.width(), self.mask.active_bits())).walk())?;
                self.unknown()
            }
        };
        self.offer(self.unshifted())?;
        Ok(known)
    }

    fn left_shift_by(&self, amount: u32) -> Walk {
        if self.mask.trailing_zeros() >= amount {
            self.offer(self.net_shift(Op::Srl, amount))?;
        }
        self.offer(self.left_shift_of_extension(amount))?;
        let source = self.on(0, self.mask.lshr(amount));
        let known = self.at_cost_of(NO_WRAP, source.walk())?.map(|mask| mask.shl(amount)).with_trailing_zeros(amount);
        self.bypass_if_partial(self.at(), [source])?;
        if self.ty() != Ty::I64 || amount >= 32 {
            return Ok(known);
        }
        if (amount + 1..=32).contains(&self.mask.active_bits()) && self.d.use_count(self.value) == 1 {
            return self.becomes(self.shift_of_low_half(self.at(), amount, Extension::Any));
        }
        if self.mask.leading_ones() >= 32 && known.leading_zeros() >= 32 {
            let flags = if known.sign_bits() > 32 { NO_WRAP } else { Flags::NO_UNSIGNED_WRAP };
            return self.becomes(self.shift_of_low_half(self.at().flagged(flags), amount, Extension::Zero));
        }
        Ok(known)
    }

    fn shift_of_low_half(&self, shifting: At, amount: u32, extension: Extension) -> Value {
        let at = self.at();
        let low = at.truncate(Ty::I32, self.arg(0).value);
        at.extend(extension, Ty::I64, shifting.shift_by(self.op(), low, amount))
    }

    /// Moves the shift inside an `any_extend`, or merges it with a right shift in there.
    fn left_shift_of_extension(&self, amount: u32) -> Option<Value> {
        let (d, at, extended) = (self.d, self.at(), self.arg(0));
        let [narrow] = d.as_op(extended.value, Op::AnyExtend)?;
        let (bits, needed) = (d.ty(narrow).scalar_bits(), self.mask.active_bits());
        if amount < bits && needed <= bits && d.is_type_desirable(Op::Shl, d.ty(narrow)) {
            return Some(at.extend(Extension::Any, self.ty(), at.shift_by(Op::Shl, narrow, amount)));
        }
        if !d.has_one_use(extended.value) || !d.has_one_use(narrow) {
            return None;
        }
        let (source, back) = Self::inner_shift(&extended.at_depth(self.depth), Op::Srl)?;
        if back >= amount || needed > bits - back + amount || self.mask.trailing_zeros() < amount {
            return None;
        }
        let net = at.int(d.ty(self.arg(1).value), amount - back);
        Some(at.shl(at.extend(Extension::Any, self.ty(), source), net))
    }

    /// The operand of a `shl` or `srl`, if all that is demanded is copies of its sign either way.
    pub(super) fn unshifted(&self) -> Option<Value> {
        let (most, source) = (*self.shift_amounts()?.end(), self.arg(0));
        let lost = match self.op() {
            Op::Shl => most,
            _ if self.mask.leading_zeros() >= most => 0,
            _ => return None,
        };
        (source.sign_bits() >= self.top_bits_needed() + lost).then_some(source.value)
    }

    /// What a right shift needs of its operand. An exact one promises that the bits it drops are clear.
    fn before_right_shift(&self, amount: u32) -> Int {
        let dropped = if self.flags().contains(Flags::EXACT) { amount } else { 0 };
        self.mask.shl(amount) | Int::low_ones(self.width(), dropped)
    }

    pub(super) fn logical_right_shift(&self) -> Walk {
        let known = match self.fixed_amount()? {
            Some(amount) => self.logical_right_shift_by(amount)?,
            None => self.bits(),
        };
        self.offer(self.unshifted().or_else(|| self.as_average()))?;
        Ok(known)
    }

    fn logical_right_shift_by(&self, amount: u32) -> Walk {
        let (d, source) = (self.d, self.on(0, self.before_right_shift(amount)));
        if self.mask.leading_zeros() >= amount {
            self.offer(self.net_shift(Op::Shl, amount))?;
            if d.has_one_use(source.value)
                && let Some((signed, first)) = Self::inner_shift(self, Op::Sra)
            {
                return self.becomes(self.shifted(Op::Sra, signed, (first + amount).min(self.width() - 1)));
            }
        }
        if self.ty() == Ty::I64 && (source.mask.active_bits() <= 32 || d.known_bits(source.value).leading_zeros() >= 32)
        {
            return self.becomes(self.shift_of_low_half(self.at(), amount, Extension::Zero));
        }
        let known = source.walk()?;
        self.bypass_if_partial(self.at(), [source])?;
        Ok(known.map(|mask| mask.lshr(amount)).with_leading(amount, false))
    }

    pub(super) fn arithmetic_right_shift(&self) -> Walk {
        let [a, b] = self.operands();
        if self.arg(0).sign_bits() >= self.top_bits_needed() {
            return self.becomes(a);
        }
        if self.mask.is_one() {
            return self.becomes(self.at().srl(a, b));
        }
        let known = match self.fixed_amount()? {
            Some(amount) => self.arithmetic_right_shift_by(amount)?,
            None => self.unknown(),
        };
        self.offer(self.as_average())?;
        Ok(known)
    }

    fn arithmetic_right_shift_by(&self, amount: u32) -> Walk {
        let ([a, b], width) = (self.operands(), self.width());
        self.offer(self.there_and_back(amount))?;
        let needs_sign = self.mask.leading_zeros() < amount;
        let source = self.on(0, self.before_right_shift(amount) | Int::high_ones(width, needs_sign.into()));
        let known = source.walk()?;
        if known.is_non_negative() || !needs_sign {
            return self.becomes(self.at().flagged(self.flags() & Flags::EXACT).srl(a, b));
        }
        // The one bit that is demanded is a copy of the sign.
        self.offer(self.mask.exact_log2().map(|place| self.shifted(Op::Srl, a, width - 1 - place)))?;
        self.bypass_if_partial(self.at(), [source])?;
        Ok(known.map(|mask| mask.ashr(amount)))
    }

    /// (x << c) >>s c is a sign extension in place.
    fn there_and_back(&self, amount: u32) -> Option<Value> {
        let (source, _) = Self::inner_shift(self, Op::Shl).filter(|&(_, there)| there == amount)?;
        let narrow = self.ty().with_element(Ty::int(self.width() - amount));
        if !self.is_late() || self.d.legal.action(Op::SignExtendInreg, narrow) == Action::Legal {
            return Some(self.at().sign_extend_in_place(source, narrow));
        }
        (self.d.probe(source).in_lanes(self.lanes.clone()).sign_bits() > amount).then_some(source)
    }

    /// (a + b) >> 1 and (a + b + 1) >> 1, where the sum has a bit to spare.
    fn as_average(&self) -> Option<Value> {
        let (d, at, ty, sum) = (self.d, self.at(), self.ty(), self.arg(0));
        if sum.op() != Op::Add || !self.arg(1).int()?.is_one() {
            return None;
        }
        let term = |value: Value| sum.about(value);
        let [left, right] = d.first_args(sum.value);
        let rounded_up = [(left, right), (right, left)].into_iter().find_map(|(inner, last)| {
            let [first, second] = d.as_op(inner, Op::Add)?;
            let mut choices = [(second, last), (last, second)].into_iter();
            let (_, other) = choices.find(|&(one, _)| term(one).int().is_some_and(|it| it.is_one()))?;
            Some((inner, [first, other]))
        });
        let terms = rounded_up.map_or([left, right], |(_, terms)| terms);

        let spare_signs = terms.map(|it| term(it).sign_bits()).into_iter().min()? - 1;
        let zeros = terms.map(|it| term(it).bits().leading_zeros()).into_iter().min()?;
        let is_arithmetic = self.op() == Op::Sra;
        let is_signed = zeros <= u32::from(is_arithmetic) || spare_signs >= zeros;
        if is_signed && (spare_signs == 0 || !is_arithmetic && self.mask.is_negative()) {
            return None;
        }
        let (extension, spare, ops) = match is_signed {
            true => (Extension::Sign, spare_signs, [Op::Avgfloors, Op::Avgceils]),
            false => (Extension::Zero, zeros, [Op::Avgflooru, Op::Avgceilu]),
        };
        let op = ops[usize::from(rounded_up.is_some())];

        let mut narrow = ty.with_element(Ty::int((self.width() - spare).max(8).next_power_of_two()));
        if narrow.bits() > ty.bits() {
            return None;
        }
        if d.stage() >= Stage::LegalTypes && !d.legal.is_native(op, narrow) {
            let fits = |sum: Value| d.never_overflows(Op::Add, is_signed, d.arg(sum, 0), d.arg(sum, 1));
            if !self.allows(op) || !fits(sum.value) || rounded_up.is_some_and(|(inner, _)| !fits(inner)) {
                return None;
            }
            narrow = ty;
        }
        // An average that is not native would only hide the constant from other rules.
        if rounded_up.is_none() && !d.legal.is_native(op, narrow) && terms.iter().any(|&it| d.int(it).is_some()) {
            return None;
        }
        Some(at.resize(extension, ty, at.node(op, narrow, terms.map(|it| at.resize(extension, narrow, it)))))
    }

    /// The fixed amount of a rotation or a funnel shift, counted to the left. One by zero to the right is the width.
    fn amount_to_the_left(&self, slot: usize) -> Option<u32> {
        let amount = modulo(&self.arg(slot).int()?, self.width());
        Some(if matches!(self.op(), Op::Rotl | Op::Fshl) { amount } else { self.width() - amount })
    }

    /// Such an amount is taken modulo the width.
    fn walk_cyclic_amount(&self, slot: usize) -> Walk<()> {
        if self.width().is_power_of_two() {
            self.on(slot, Int::new(self.arg(slot).width(), self.width() - 1)).walk()?;
        }
        Ok(())
    }

    pub(super) fn funnel_shift(&self) -> Walk {
        let width = self.width();
        let known = match self.amount_to_the_left(2) {
            Some(left) if left % width == 0 => return self.passed_to(usize::from(left == width)).walk(),
            Some(left) => {
                let parts = [self.on(0, self.mask.lshr(left)), self.on(1, self.mask.shl(width - left))];
                let (high, low) = (parts[0].walk()?, parts[1].walk()?);
                self.bypass_if_partial(self.at(), parts)?;
                high.map(|mask| mask.shl(left)).both(&low.map(|mask| mask.lshr(width - left)))
            }
            None => self.unknown(),
        };
        self.walk_cyclic_amount(2)?;
        Ok(known)
    }

    pub(super) fn rotation(&self) -> Walk {
        let (source, width) = (self.arg(0), self.width());
        if source.sign_bits() == width {
            return self.becomes(source.value);
        }
        if let Some(left) = self.amount_to_the_left(1) {
            self.on(0, self.mask.rotate_left(width - left)).walk()?;
            if left % width == 0 {
                return self.becomes(source.value);
            }
            if self.allows(Op::Shl) && self.mask.trailing_zeros() >= left {
                return self.becomes(self.shifted(Op::Shl, source.value, left));
            }
            if self.allows(Op::Srl) && self.mask.active_bits() <= left {
                return self.becomes(self.shifted(Op::Srl, source.value, width - left));
            }
        }
        self.walk_cyclic_amount(1)?;
        Ok(self.unknown())
    }

    /// Of groups of `size` bits.
    pub(super) fn reversal(&self, size: u32) -> Walk {
        Ok(self.on(0, self.mask.reversed(size)).walk()?.map(|mask| mask.reversed(size)))
    }

    /// One byte of a byte swap only has to be moved.
    pub(super) fn byte_swap_as_shift(&self) -> Option<Value> {
        let [above, below] = [self.mask.leading_zeros(), self.mask.trailing_zeros()].map(|bits| bits / 8 * 8);
        let op = if above > below { Op::Srl } else { Op::Shl };
        (above + below + 8 == self.width() && self.allows(op))
            .then(|| self.at().shift_by(op, self.arg(0).value, above.abs_diff(below)))
    }
}
