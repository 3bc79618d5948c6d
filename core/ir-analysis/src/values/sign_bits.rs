//! How many of a value's top bits are copies of its sign.

use ir::{Op, ValueId, intrinsic};

use super::{Choice, Query, Range, Shapes};
use crate::fits;

const MAX_PHI_VALUES: usize = 4;

impl Query<'_> {
    /// At least 1.
    pub fn sign_bits(self, value: ValueId) -> u32 {
        self.placed_for(value).count_sign_bits(value)
    }

    /// A width that is sure to hold it with a sign.
    pub fn significant_bits(self, value: ValueId) -> u32 {
        self.ir.width(value) - self.sign_bits(value) + 1
    }

    pub(super) fn count_sign_bits(self, value: ValueId) -> u32 {
        let (ir, next) = (self.ir, self.deeper());
        if self.is_exhausted() {
            return 1;
        }
        if let Some(count) = next.sign_bits_by_rule(value) {
            return count;
        }
        let of_lanes =
            self.constant_lanes(value).and_then(|lanes| lanes.map(|it| Some(ir.as_int(it)?.sign_bits())).min()?);
        let of_logic = match ir.op(value).is_some_and(Op::is_logic) {
            true => {
                next.spare(ir.operands(value)[0]).map(|first| first.min(next.count_sign_bits(ir.operands(value)[1])))
            }
            false => None,
        };
        of_lanes.unwrap_or_else(|| self.bits(value).sign_bits().max(of_logic.unwrap_or(1)))
    }

    /// The count, if it says anything.
    fn spare(self, value: ValueId) -> Option<u32> {
        Some(self.count_sign_bits(value)).filter(|&count| count > 1)
    }

    /// `None` leaves the answer to the known bits.
    fn sign_bits_by_rule(self, value: ValueId) -> Option<u32> {
        let (ir, width, operation) = (self.ir, self.ir.width(value), self.ir.operation(value)?);
        let positive = |divisor| ir.splat_int(divisor).filter(|it| it.is_positive());
        let amount = |amount| Some(ir.splat_int(amount)?.limited(width));
        // `x - 1` and `0 - x` need no further bit if `x` is not negative.
        let of_decrement = |x, count| {
            let known = self.bits(x);
            if known.max_active_bits() <= 1 { Some(width) } else { known.is_non_negative().then_some(count) }
        };
        if let Some(range) = self.signed_clamp(value) {
            return Some(width + 1 - range.signed_bits());
        }
        match (operation.op, operation.operands) {
            (Op::SExt, &[source]) => Some(self.count_sign_bits(source) + width - ir.width(source)),
            (Op::Trunc, &[source]) => {
                Some(self.in_all_lanes().count_sign_bits(source).saturating_sub(ir.width(source) - width).max(1))
            }
            (Op::BitCast, &[source]) => {
                let splits = ir.is_int(ir.lane_type(source))
                    && ir.width(source) % width == 0
                    && ir.is_vector(ir.value_type(value));
                (splits && self.in_all_lanes().count_sign_bits(source) == ir.width(source)).then_some(width)
            }
            (Op::SDiv, &[a, b]) => {
                positive(b).map(|divisor| width.min(self.count_sign_bits(a) + divisor.active_bits() - 1))
            }
            (Op::SRem, &[a, b]) => {
                Some(self.count_sign_bits(a).max(positive(b).map_or(1, |it| (it - 1).leading_zeros())))
            }
            (Op::AShr, &[a, b]) if amount(b) != Some(width) => {
                Some(width.min(self.count_sign_bits(a) + amount(b).unwrap_or(0)))
            }
            (Op::Shl, &[a, b]) => {
                let amount = amount(b)?;
                let count = match ir.as_op(a, Op::ZExt) {
                    Some([narrow]) if amount >= width - ir.width(narrow) => {
                        self.count_sign_bits(narrow) + width - ir.width(narrow)
                    }
                    _ => self.count_sign_bits(a),
                };
                (count > amount).then(|| count - amount)
            }
            (Op::Select, &[_, yes, no]) => Some(self.spare(yes)?.min(self.count_sign_bits(no))),
            (Op::Add, &[a, b]) => {
                let count = self.in_all_lanes().spare(a)?;
                let special = if ir.is_all_ones(b) { of_decrement(a, count) } else { None };
                special.or_else(|| Some(count.min(self.spare(b)?) - 1))
            }
            (Op::Sub, &[a, b]) => {
                let count = self.spare(b)?;
                let special = if ir.is_zero(a) { of_decrement(b, count) } else { None };
                special.or_else(|| Some(count.min(self.spare(a)?) - 1))
            }
            (Op::Mul, &[a, b]) => Some((self.spare(a)? + self.spare(b)?).saturating_sub(width + 1).max(1)),
            (Op::Phi, values) if (1..=MAX_PHI_VALUES).contains(&values.len()) => {
                let mut counts = ir[value].incoming().map(|(it, from)| self.at_end_of(from).spare(it));
                counts.try_fold(width, |least, count| Some(least.min(count?))).or(Some(1))
            }
            (Op::ExtractElement, &[vector, _]) => Some(self.in_all_lanes().count_sign_bits(vector)),
            (Op::ShuffleVector, _) => match self.lane_sources(value) {
                Some(sources) => sources.iter().map(|(query, source)| query.spare(*source)).min()?,
                None => Some(1),
            },
            (Op::Call, _) if ir.intrinsic(value) == Some(intrinsic::ABS) => {
                Some(self.spare(operation.operands[0])? - 1)
            }
            _ => None,
        }
    }

    /// The range that a signed minimum and maximum with constants hold a value in.
    pub(super) fn signed_clamp(self, value: ValueId) -> Option<Range> {
        let ir = self.ir;
        let (low, high) = if ir.op(value)? == Op::Select {
            let outer = Query::new(ir).select_pattern(value)?;
            let inner = Query::new(ir).select_pattern(outer.left)?;
            match (outer.choice, inner.choice) {
                (Choice::SMax, Choice::SMin) => (outer.right, inner.right),
                (Choice::SMin, Choice::SMax) => (inner.right, outer.right),
                _ => return None,
            }
        } else {
            let it = fits!(ir, [value], "@smax(@smin(_, H), L) | @smin(@smax(_, L), H)")?;
            (it['L'], it['H'])
        };
        let (low, high) = (ir.splat_int(low)?, ir.splat_int(high)?);
        low.sle(&high).then(|| Range::inclusive(low, high))
    }
}
