//! The bits of a value that are always zero or always one.

use std::ops::RangeInclusive;

use ir::FpClass;
use ir_analysis::values::Range;

use super::{Hooks, Probe, combine_bits, modulo};
use crate::prelude::*;

impl<'d> Probe<'d> {
    pub fn bits(&self) -> KnownBits {
        if matches!(self.op(), Op::Constant | Op::TargetConstant | Op::ConstantFP | Op::TargetConstantFP)
            && let Some(constant) = self.d.constant_bits(self.value)
        {
            return constant.into();
        }
        let known = if self.is_exhausted() || self.lanes.is_zero() { None } else { self.bits_by_operation() };
        known.unwrap_or_else(|| self.unknown())
    }

    pub fn unknown(&self) -> KnownBits {
        KnownBits::unknown(self.width())
    }

    /// All that is known of a number that fits in so many bits.
    pub fn within(&self, bits: u32) -> KnownBits {
        self.unknown().with_leading(self.width().saturating_sub(bits), false)
    }

    /// What holds of each of these.
    pub fn common_bits(&self, choices: impl IntoIterator<Item = Probe<'d>>) -> KnownBits {
        let mut known: Option<KnownBits> = None;
        for choice in choices {
            let own = choice.bits();
            let own = if own.bits() == self.width() { own } else { own.resize(self.width()) };
            let common = match &known {
                Some(known) => known.either(&own),
                None => own,
            };
            if common.is_unknown() {
                return common;
            }
            known = Some(common);
        }
        known.unwrap_or_else(|| KnownBits::impossible(self.width()))
    }

    #[rustfmt::skip]
    fn bits_by_operation(&self) -> Option<KnownBits> {
        let (d, op, width) = (self.d, self.op(), self.width());
        let arg = |slot: usize| self.arg(slot).bits();
        let counting_to = |most: u32| self.within(u32::BITS - most.leading_zeros());
        Some(match op {
            Op::MergeValues => arg(self.value.index as usize),
            Op::Select | Op::Vselect => self.common_bits([self.arg(2), self.arg(1)]),
            Op::SelectCc => self.common_bits([self.arg(3), self.arg(2)]),
            Op::VectorCompress => self.common_bits([self.arg(2), self.whole_arg(0)]),
            // The usual ways to move lanes, without the list of their sources.
            Op::BuildVector => self.common_bits(super::set_lanes(&self.lanes).map(|lane| self.whole_arg(lane as usize))),
            Op::ExtractVectorElt => self.common_bits([self.extracted_from()]),
            Op::ScalarToVector if self.lanes.is_one() => arg(0).resize(width),
            Op::Bitcast => self.bitcast_bits()?,
            Op::ExtractElement => arg(0).extract(d.int(d.arg(self.value, 1))?.limited(u32::MAX) * width, width),

            Op::ZeroExtend => arg(0).zext(width),
            Op::SignExtend => arg(0).sext(width),
            Op::AnyExtend | Op::Truncate => arg(0).resize(width),
            Op::ZeroExtendVectorInreg => self.low_lanes().bits().zext(width),
            Op::SignExtendVectorInreg => self.low_lanes().bits().sext(width),
            Op::AnyExtendVectorInreg => self.low_lanes().bits().resize(width),
            Op::SignExtendInreg => arg(0).resize(self.named_width()).sext(width),
            Op::AssertZext => arg(0).resize(self.named_width()).zext(width),
            Op::AssertAlign => {
                let Data::Align(align) = d.data(self.value) else { return None };
                self.unknown().with_trailing_zeros(align.trailing_zeros())
            }

            Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Udiv | Op::Sdiv | Op::Urem | Op::Srem | Op::Sra
            | Op::Umin | Op::Umax | Op::Usubsat | Op::Mulhu | Op::Mulhs | Op::Abdu | Op::Avgflooru | Op::Avgceilu
            | Op::Avgfloors | Op::Avgceils => self.bits_as(op)?,
            Op::Mul | Op::UmulLohi | Op::SmulLohi => self.product_bits()?,
            Op::Smin | Op::Smax => self.signed_extremum_bits()?,
            Op::Abs => arg(0).abs(false).with_leading(self.arg(0).sign_bits() - 1, false),
            Op::Abds => self.bits_as(op)?.with_leading(self.least_sign_bits([1, 0]) - 1, false),
            Op::Uaddo | Op::Saddo | Op::Usubo | Op::Ssubo | Op::UaddoCarry | Op::SaddoCarry | Op::UsuboCarry
            | Op::SsuboCarry | Op::Addc | Op::Adde | Op::Subc => self.carried_bits(),

            Op::Shl => self.bits_as(op)?.with_trailing_zeros(self.least_shift()),
            Op::Srl => self.bits_as(op)?.with_leading(self.least_shift(), false),
            Op::Rotl | Op::Rotr | Op::Fshl | Op::Fshr => self.funnel_bits()?,
            Op::ShlParts | Op::SrlParts | Op::SraParts => {
                let shift = match op { Op::ShlParts => Op::Shl, Op::SrlParts => Op::Srl, _ => Op::Sra };
                let whole = arg(0).resize(2 * width).inserted(&arg(1), width);
                combine_bits(shift, Flags::empty(), &whole, &arg(2))?.extract(self.value.index * width, width)
            }
            Op::Bitreverse => arg(0).map(|mask| mask.reversed(1)),
            Op::Bswap => arg(0).map(|mask| mask.reversed(8)),
            Op::Cttz | Op::CttzZeroUndef => counting_to(arg(0).max_trailing_zeros()),
            Op::Ctlz | Op::CtlzZeroUndef => counting_to(arg(0).max_leading_zeros()),
            Op::Ctpop => counting_to(arg(0).max_ones()),

            Op::Setcc | Op::Setcccarry | Op::StrictFsetcc | Op::StrictFsetccs | Op::Parity | Op::Fgetsign => self.within(1),
            Op::Smulo | Op::Umulo | Op::AtomicCmpSwapWithSuccess if self.value.index == 1 => self.within(1),

            Op::UintToFp => self.unknown().with_sign(false),
            Op::SintToFp => {
                let sign = arg(0).map(|mask| mask.extract(mask.bits() - 1, 1));
                self.unknown().inserted(&sign, width - 1)
            }
            Op::FpToUintSat => self.within(self.named_width()),
            Op::AssertNoFPClass => {
                let signs = [(FpClass::NEGATIVE, false), (FpClass::POSITIVE, true)];
                let proved = signs.into_iter().filter(|&(others, _)| self.excluded_classes().contains(FpClass::NAN | others));
                proved.fold(arg(0), |known, (_, sign)| known.with_sign(sign))
            }

            Op::Load | Op::AtomicLoad if self.value.index == 0 => self.loaded_bits()?,
            _ if self.is_integer_atomic() => self.within(d.access(self.value)?.ty.scalar_bits()),
            Op::FrameIndex | Op::TargetFrameIndex => {
                let align = d.func().frame[d.frame_index(self.value)?].align;
                d.hooks::<dyn Hooks>().known_bits(self).with_trailing_zeros(align.trailing_zeros())
            }
            _ => match self.sources() {
                Some(sources) => self.common_bits(sources),
                None => self.target()?.known_bits(self),
            },
        })
    }

    fn bits_as(&self, op: Op) -> Option<KnownBits> {
        combine_bits(op, self.flags(), &self.arg(0).bits(), &self.arg(1).bits())
    }

    fn bitcast_bits(&self) -> Option<KnownBits> {
        let source = self.d.ty(self.d.arg(self.value, 0));
        if !source.holds_ints() && !source.holds_floats() {
            return None;
        }
        if let Some(parts) = self.narrow_parts() {
            let mut known = self.unknown();
            for (index, part) in (0..).zip(parts) {
                let own = part.bits();
                if !own.is_unknown() {
                    known = known.inserted(&own, index * part.width());
                }
            }
            return Some(known);
        }
        let (source, starts) = self.wide_source()?;
        let wide = source.bits();
        starts.into_iter().map(|start| wide.extract(start, self.width())).reduce(|a, b| a.either(&b))
    }

    fn product_bits(&self) -> Option<KnownBits> {
        let (op, factor) = (self.op(), self.arg(0));
        if self.value.index == 1 {
            return self.bits_as(if op == Op::UmulLohi { Op::Mulhu } else { Op::Mulhs });
        }
        if factor.value != self.d.arg(self.value, 1) {
            return self.bits_as(Op::Mul);
        }
        // Two uses of `undef` may differ.
        let is_square = op != Op::Mul || factor.is_never(Taint::UndefOrPoison);
        let known = if is_square { factor.bits().squared() } else { self.bits_as(Op::Mul)? };
        let stays_positive = op == Op::Mul && self.flags().contains(Flags::NO_SIGNED_WRAP) && !known.is_negative();
        Some(if stays_positive { known.with_sign(false) } else { known })
    }

    /// The bounds of an `smin` of an `smax`, or the reverse, with constants.
    pub(super) fn clamp(&self) -> Option<[Int; 2]> {
        let is_max = self.op() == Op::Smax;
        let (inner, outer) = (self.arg(0), self.arg(1).int()?);
        if inner.op() != if is_max { Op::Smin } else { Op::Smax } {
            return None;
        }
        let inner = inner.arg(1).int()?;
        Some(if is_max { [outer, inner] } else { [inner, outer] }).filter(|[low, high]| low.sle(high))
    }

    fn signed_extremum_bits(&self) -> Option<KnownBits> {
        if let Some([low, high]) = self.clamp()
            && low.is_negative() == high.is_negative()
        {
            return Some(self.unknown().with_leading(low.sign_bits().min(high.sign_bits()), low.is_negative()));
        }
        let known = self.bits_as(self.op())?;
        Some(match self.arg(1).int() {
            Some(floor) if self.op() == Op::Smax && !floor.is_negative() => {
                known.with_leading(self.whole_arg(0).sign_bits().min(floor.sign_bits()), false)
            }
            _ => known,
        })
    }

    /// A sum or a difference that takes or gives a carry.
    fn carried_bits(&self) -> KnownBits {
        let op = self.op();
        if self.value.index == 1 {
            return self.within(1);
        }
        let carry = match op {
            Op::Adde => KnownBits::unknown(1),
            Op::UaddoCarry | Op::SaddoCarry | Op::UsuboCarry | Op::SsuboCarry => self.arg(2).bits().resize(1),
            _ => Int::zero(1).into(),
        };
        let subtracts = matches!(op, Op::Usubo | Op::Ssubo | Op::UsuboCarry | Op::SsuboCarry | Op::Subc);
        let (a, b) = (self.arg(0).bits(), self.arg(1).bits());
        let b = if subtracts { !&b } else { b };
        match carry.constant() {
            Some(carry) => a.add_with_carry(&b, carry.is_one() != subtracts),
            None => a.add_with_carry(&b, false).either(&a.add_with_carry(&b, true)),
        }
    }

    fn funnel_bits(&self) -> Option<KnownBits> {
        let (width, last) = (self.width(), self.d.arg_count(self.value) - 1);
        let amount = modulo(&self.arg(last).int()?, width);
        let left = if matches!(self.op(), Op::Rotl | Op::Fshl) { amount } else { width - amount };
        let high = self.arg(0).bits();
        let low = if last == 1 { high.clone() } else { self.arg(1).bits() };
        Some(high.map(|mask| mask.shl(left)).both(&low.map(|mask| mask.lshr(width - left))))
    }

    /// The amounts by which a shift may move these lanes, if all are below the width.
    pub fn shift_amounts(&self) -> Option<RangeInclusive<u32>> {
        let (d, amount, width) = (self.d, self.arg(1), self.width());
        if let Some(count) = d.int(amount.value).map(|count| count.limited(width))
            && self.lanes.is_one()
        {
            return (count < width).then_some(count..=count);
        }
        if let Some(scalars) = d.scalars(amount.value) {
            let counts = super::set_lanes(&self.lanes).map(|lane| Some(d.int(scalars[lane as usize])?.limited(width)));
            let counts: Vec<_> = counts.collect();
            if counts.iter().map_while(|&it| it).any(|count| count == width) {
                return None;
            }
            if !counts.contains(&None) {
                return Some((*counts.iter().min()?)?..=(*counts.iter().max()?)?);
            }
        }
        let known = amount.bits();
        let most = known.max(false).limited(width);
        (most < width).then(|| known.min(false).limited(width)..=most)
    }

    /// The one amount by which a shift moves these lanes, if it is below the width.
    pub fn shift_amount(&self) -> Option<u32> {
        self.shift_amounts().filter(|it| it.start() == it.end()).map(|it| *it.start())
    }

    pub(super) fn least_shift(&self) -> u32 {
        self.shift_amounts().map_or(0, |it| *it.start())
    }

    /// The intervals of a load's `!range`. A load that has been narrowed to its low bits keeps that of the whole. They keep their width when the load is given another type.
    pub(super) fn promised_ranges(&self, access: &Access) -> Vec<Range> {
        let ir = &self.d.ir;
        let bound = |operand: Option<ir::MdId>| ir.as_int(ir.md_value(operand?)?).cloned();
        let pairs = access.mem.range.into_iter().flat_map(|md| ir.md_operands(md).chunks_exact(2));
        let ranges: Vec<_> = pairs.filter_map(|pair| Some(Range::new(bound(pair[0])?, bound(pair[1])?))).collect();
        if ranges.iter().all(|range| range.bits() <= access.ty.width()) {
            return ranges;
        }
        let low = ranges.into_iter().reduce(|a, b| a.union(&b)).map(|all| all.resize(access.ty.width(), false));
        low.into_iter().filter(|low| !low.is_full()).collect()
    }

    fn loaded_bits(&self) -> Option<KnownBits> {
        let (access, width) = (self.d.access(self.value)?, self.width());
        let bits = access.ty.scalar_bits();
        if access.mem.range.is_none() && bits == width {
            return None;
        }
        // llc counts the leading bits that are fixed in the range's width, and takes as many in the load's.
        let leading = |range: &Range| {
            let count = (range.umin() ^ range.umax()).leading_zeros();
            let fixed = Int::high_ones(bits, if count > bits { 0 } else { count });
            KnownBits::from(range.umax().zext(bits)).map(|mask| mask & &fixed)
        };
        let promised = self.promised_ranges(&access).iter().map(leading).reduce(|a, b| a.either(&b));
        let known = promised.unwrap_or_else(|| KnownBits::unknown(bits));
        Some(match access.extension {
            Some(Extension::Sign) => known.sext(width),
            Some(Extension::Any) if self.op() == Op::Load => known.resize(width),
            _ => known.zext(width),
        })
    }

    /// The old value that an exchange or an operation on integers gives. A narrow one comes extended with zeros.
    pub(super) fn is_integer_atomic(&self) -> bool {
        self.value.index == 0 && (Op::AtomicCmpSwap..=Op::AtomicLoadUMax).contains(&self.op())
    }
}
