//! How many of a value's top bits are copies of its sign.

use super::{Probe, modulo};
use crate::prelude::*;

impl Probe<'_> {
    pub fn sign_bits(&self) -> u32 {
        if let Some(number) = self.d.int(self.value) {
            return number.sign_bits();
        }
        if self.is_exhausted() || self.lanes.is_zero() {
            return 1;
        }
        if let Some(count) = self.sign_bits_by_operation() {
            return count.max(1);
        }
        let floor = match self.target() {
            Some(target) => target.sign_bits(self),
            None if self.op().is_logic() => self.least_sign_bits([0, 1]),
            None => 1,
        };
        floor.max(self.bits().sign_bits()).max(1)
    }

    /// The fewest that any of these operands has.
    pub fn least_sign_bits(&self, slots: impl IntoIterator<Item = usize>) -> u32 {
        least(slots.into_iter().map(|slot| self.arg(slot).sign_bits()))
    }

    /// `None` leaves the answer to the known bits. Any other answer stands, even where those would give more.
    fn sign_bits_by_operation(&self) -> Option<u32> {
        let (d, op, width) = (self.d, self.op(), self.width());
        let arg = |slot: usize| self.arg(slot).sign_bits();
        let extended = |source: Probe| source.sign_bits() + width - source.width();
        Some(match op {
            Op::AssertSext | Op::FpToSintSat => width - self.named_width() + 1,
            Op::AssertZext => width - self.named_width(),
            Op::Freeze if self.arg(0).at_depth(0).is_never(Taint::UndefOrPoison) => arg(0),
            Op::MergeValues => arg(self.value.index as usize),
            Op::SignExtend => extended(self.arg(0)),
            Op::SignExtendVectorInreg => extended(self.low_lanes()),
            Op::SignExtendInreg => arg(0).max(width - self.named_width() + 1),
            Op::Truncate => self.whole_arg(0).sign_bits_below(width)?,
            Op::ExtractElement => {
                let top = (d.int(d.arg(self.value, 1))?.limited(u32::MAX) + 1) * width;
                self.arg(0).sign_bits_below(top).unwrap_or(1).min(width)
            }
            Op::Bitcast => {
                let (source, starts) = self.wide_source()?;
                let lowest = starts.into_iter().min()?;
                source.sign_bits_below(lowest + width).unwrap_or(1).min(width)
            }
            Op::Sra => (arg(0) + self.least_shift()).min(width),
            Op::Shl => self.sign_bits_after_left_shift()?,
            Op::Rotl | Op::Rotr => self.sign_bits_after_rotation()?,
            Op::Select | Op::Vselect => self.least_sign_bits([1, 2]),
            Op::SelectCc => self.least_sign_bits([2, 3]),
            Op::VectorCompress => arg(2).min(self.whole_arg(0).sign_bits()),
            Op::Smin | Op::Smax => match self.clamp() {
                Some([low, high]) => low.sign_bits().min(high.sign_bits()),
                None => self.least_sign_bits([0, 1]),
            },
            Op::Umin | Op::Umax | Op::Avgceils | Op::Avgfloors => self.least_sign_bits([0, 1]),
            Op::Srem => arg(0),
            Op::SsuboCarry | Op::UsuboCarry if self.value.index == 0 && self.arg(0).value == self.arg(1).value => width,
            Op::Add | Op::Addc => self.sign_bits_of_sum(0, Int::is_all_ones),
            Op::Sub => self.sign_bits_of_sum(1, Int::is_zero),
            Op::Mul => {
                let needed =
                    |slot| Some(self.whole_arg(slot).sign_bits()).filter(|&it| it > 1).map(|it| width + 1 - it);
                (width + 1).saturating_sub(needed(0)? + needed(1)?)
            }
            Op::Load if self.value.index == 0 => self.loaded_sign_bits()?,
            _ if self.is_integer_atomic() || op == Op::AtomicLoad && self.value.index == 0 => {
                let access = d.access(self.value)?;
                width - access.ty.scalar_bits() + u32::from(access.extension == Some(Extension::Sign))
            }
            _ => self.sign_bits_of_moved_lanes()?,
        })
    }

    /// Those that are left when only the low `bits` bits are kept, if any are.
    fn sign_bits_below(&self, bits: u32) -> Option<u32> {
        self.sign_bits().checked_sub(self.width() - bits).filter(|&left| left > 0)
    }

    fn sign_bits_of_moved_lanes(&self) -> Option<u32> {
        let (op, width, sources) = (self.op(), self.width(), self.sources()?);
        if op != Op::BuildVector && sources.iter().any(|it| it.width() != width) {
            return None;
        }
        let count = least(sources.iter().map(|source| match self.d.int(source.value) {
            Some(number) => number.trunc(width).sign_bits(),
            None => source.sign_bits_below(width).unwrap_or(1),
        }));
        (count > 1 || op != Op::VectorShuffle).then_some(count)
    }

    fn sign_bits_after_left_shift(&self) -> Option<u32> {
        let (amounts, shifted) = (self.shift_amounts()?, self.arg(0));
        let left = |count: u32| count.checked_sub(*amounts.end()).filter(|&it| it > 0);
        // When the shift drops all the bits that an extension adds, its kind does not matter.
        if shifted.op().extension().is_some() {
            let narrow = shifted.arg(0).at_depth(shifted.depth);
            let added = self.width() - narrow.width();
            if added <= *amounts.start()
                && let Some(count) = left(added + narrow.sign_bits())
            {
                return Some(count);
            }
        }
        left(shifted.sign_bits())
    }

    fn sign_bits_after_rotation(&self) -> Option<u32> {
        let (count, width) = (self.arg(0).sign_bits(), self.width());
        if count == width {
            return Some(width);
        }
        let amount = modulo(&self.arg(1).int()?, width);
        let left = if self.op() == Op::Rotl { amount } else { (width - amount) % width };
        (count > left + 1).then(|| count - left)
    }

    /// A carry costs one bit, but not in `x - 1` or `0 - x` when `x`, the operand in `slot`, is not negative.
    fn sign_bits_of_sum(&self, slot: usize, is_special: fn(&Int) -> bool) -> u32 {
        let (main, other) = (self.arg(slot), self.arg(1 - slot));
        let count = main.sign_bits();
        if count == 1 {
            return 1;
        }
        if other.int().is_some_and(|it| is_special(&it)) {
            let known = main.bits();
            if known.max_active_bits() <= 1 {
                return self.width();
            }
            if known.is_non_negative() {
                return count;
            }
        }
        count.min(other.sign_bits()) - 1
    }

    fn loaded_sign_bits(&self) -> Option<u32> {
        let (access, width) = (self.d.access(self.value)?, self.width());
        let is_signed = access.extension == Some(Extension::Sign);
        if access.extension == Some(Extension::Any) {
            return None;
        }
        match self.promised_ranges(&access).into_iter().reduce(|a, b| a.union(&b)) {
            Some(_) if !self.lanes.is_one() => None,
            Some(range) if range.bits() > width || range.bits() < width && access.extension.is_none() => None,
            Some(range) => {
                let range = range.resize(width, is_signed);
                Some(range.smin().sign_bits().min(range.smax().sign_bits()))
            }
            None => access.extension.map(|_| width - access.ty.scalar_bits() + u32::from(is_signed)),
        }
    }
}

/// Stops at the first that has only one.
fn least(counts: impl Iterator<Item = u32>) -> u32 {
    let mut fewest = u32::MAX;
    for count in counts {
        fewest = fewest.min(count);
        if fewest == 1 {
            break;
        }
    }
    fewest
}
