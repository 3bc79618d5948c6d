//! Reading vectors of constants lane by lane, and sums with a constant.

use crate::prelude::*;

/// What a reader of vectors lets pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Allow {
    Nothing,
    /// Lanes that are undefined.
    Undefs,
    /// Operands that are wider than their lanes.
    Truncation,
    Both,
}

impl Allow {
    pub(super) fn undefs(self) -> bool {
        matches!(self, Allow::Undefs | Allow::Both)
    }

    pub(super) fn truncation(self) -> bool {
        matches!(self, Allow::Truncation | Allow::Both)
    }

    pub(super) fn and_truncation(self) -> Allow {
        if self.undefs() { Allow::Both } else { Allow::Truncation }
    }
}

/// A pattern of bits whose copies make up a vector.
pub struct RepeatedBits {
    pub value: Int,
    /// The bits that are undefined in every copy.
    pub undefined: Int,
    /// Whether any lane of the vector is undefined.
    pub has_undefs: bool,
}

impl Dag {
    /// A scalar integer or floating-point constant.
    pub fn is_number(&self, node: impl Into<Node>) -> bool {
        matches!(self.op(node), Op::Constant | Op::TargetConstant | Op::ConstantFP | Op::TargetConstantFP)
    }

    /// The bits of such a constant.
    pub fn constant_bits(&self, node: impl Into<Node>) -> Option<Int> {
        self.with_data(node, |data| match data {
            Data::Int(number) | Data::OpaqueInt(number) => Some(number.clone()),
            Data::Float(number) => Some(number.to_bits()),
            _ => None,
        })
    }

    /// A `build_vector` whose lanes are constants or undefined.
    pub fn is_constant_vector(&self, value: Value) -> bool {
        self.op(value) == Op::BuildVector && self.args(value).iter().all(|&it| self.is_undef(it) || self.is_number(it))
    }

    pub fn is_int_vector(&self, value: Value) -> bool {
        self.ty(value).holds_ints() && self.is_constant_vector(value)
    }

    pub fn is_float_vector(&self, value: Value) -> bool {
        self.ty(value).holds_floats() && self.is_constant_vector(value)
    }

    /// Behind any bitcasts: an integer, a vector of them, or an address that takes offsets.
    pub fn is_int_constant(&self, value: Value) -> bool {
        let value = self.without_bitcasts(value);
        self.int(value).is_some() || self.is_int_vector(value) || self.takes_offsets(value)
    }

    /// A floating-point number or a vector of them.
    pub fn is_float_constant(&self, value: Value) -> bool {
        self.float(value).is_some() || self.is_float_vector(value)
    }

    pub fn is_any_constant(&self, value: Value) -> bool {
        self.is_int_constant(value) || self.is_float_constant(value)
    }

    /// Behind any bitcasts, a `build_vector` whose defined lanes have no bit set.
    pub fn is_zero_vector(&self, value: Value) -> bool {
        let vector = self.without_bitcasts(value);
        let lanes = self.constant_lanes(vector, self.ty(vector).scalar_bits()).unwrap_or_default();
        lanes.iter().any(Option::is_some) && lanes.iter().flatten().all(Int::is_zero)
    }

    /// Behind any bitcasts, a `build_vector` whose defined lanes have every bit set.
    pub fn is_all_ones_vector(&self, value: Value) -> bool {
        let vector = self.without_bitcasts(value);
        let bits = self.repeated_lane(vector, Allow::Undefs).and_then(|lane| self.constant_bits(lane));
        bits.is_some_and(|it| it.trailing_ones() >= self.ty(vector).scalar_bits())
    }

    /// Whether it is an integer or a vector of them, and the test holds for each.
    pub fn all_lanes(&self, value: Value, mut test: impl FnMut(&Int) -> bool) -> bool {
        self.all_lanes_with(value, Allow::Nothing, |lane| lane.is_some_and(&mut test))
    }

    /// The test gets `None` for an undefined lane. The numbers are not cut.
    pub fn all_lanes_with(&self, value: Value, allow: Allow, mut test: impl FnMut(Option<&Int>) -> bool) -> bool {
        let fits = |lane: Value| allow.truncation() || self.ty(lane) == self.ty(value).element();
        self.scalars(value).is_some_and(|lanes| {
            lanes.into_iter().all(|lane| match self.int(lane) {
                Some(number) => fits(lane) && test(Some(&number)),
                None => allow.undefs() && self.is_undef(lane) && test(None),
            })
        })
    }

    /// Whether both are integers or vectors of them, of one type, and the test holds for each pair.
    pub fn all_lane_pairs(&self, a: Value, b: Value, mut test: impl FnMut(&Int, &Int) -> bool) -> bool {
        self.all_lane_pairs_with(a, b, Allow::Nothing, |a, b| a.zip(b).is_some_and(|(a, b)| test(a, b)))
    }

    /// With [`Allow::Truncation`], the types may differ in any way.
    pub fn all_lane_pairs_with(
        &self,
        a: Value,
        b: Value,
        allow: Allow,
        mut test: impl FnMut(Option<&Int>, Option<&Int>) -> bool,
    ) -> bool {
        let (Some(left), Some(right)) = (self.scalars(a), self.scalars(b)) else { return false };
        let passes = |lane: Value| {
            (self.int(lane).is_some() || allow.undefs() && self.is_undef(lane))
                && (allow.truncation() || self.ty(lane) == self.ty(a).element())
        };
        (self.ty(a) == self.ty(b) || allow.truncation() && self.ty(a).is_vector() == self.ty(b).is_vector())
            && std::iter::zip(left, right)
                .all(|(a, b)| passes(a) && passes(b) && test(self.int(a).as_ref(), self.int(b).as_ref()))
    }

    /// A scalar constant itself, or the operands of a `build_vector`.
    pub fn scalars(&self, value: Value) -> Option<Values> {
        if self.is_number(value) {
            return Some([value].into_iter().collect());
        }
        (self.op(value) == Op::BuildVector).then(|| self.args(value))
    }

    /// The bits of a vector of constants in lanes of `bits` bits, with `None` for one that is all undefined.
    pub fn constant_lanes(&self, vector: Value, bits: u32) -> Option<Vec<Option<Int>>> {
        if !self.is_constant_vector(vector) {
            return None;
        }
        let own = self.ty(vector).scalar_bits();
        let lanes: Vec<_> = self.args(vector).iter().map(|&it| Some(self.constant_bits(it)?.trunc(own))).collect();
        regroup(&lanes, own, bits)
    }

    /// The shortest pattern that halving a vector of constants finds, of at least `least` bits.
    pub fn repeated_bits(&self, vector: Value, least: u32) -> Option<RepeatedBits> {
        let (own, width) = (self.ty(vector).scalar_bits(), self.ty(vector).width());
        let lanes = self.constant_lanes(vector, own).filter(|_| least <= width)?;
        let (mut value, mut undefined) = (Int::zero(width), Int::zero(width));
        for (place, lane) in (0..).zip(&lanes) {
            match lane {
                Some(lane) => value = value | lane.zext(width).shl(place * own),
                None => undefined = undefined | Int::low_ones(width, own).shl(place * own),
            }
        }
        while value.bits() > 8 && value.bits().is_multiple_of(2) && value.bits() / 2 >= least {
            let half = value.bits() / 2;
            let [[low, high], [low_undefined, high_undefined]] =
                [&value, &undefined].map(|it| [it.trunc(half), it.extract(half, half)]);
            if &high & !&low_undefined != &low & !&high_undefined {
                break;
            }
            value = low | high;
            undefined = low_undefined & high_undefined;
        }
        Some(RepeatedBits { value, undefined, has_undefs: lanes.contains(&None) })
    }

    /// The bits that every defined lane of a vector of constants has. A scalar gives `None`.
    pub fn splat_bits(&self, vector: Value) -> Option<Int> {
        let bits = self.ty(vector).scalar_bits();
        Some(self.repeated_bits(vector, bits)?.value).filter(|it| it.bits() == bits)
    }

    /// An `or` or `xor` that gives the sum of its operands.
    pub fn is_add_like(&self, value: Value) -> bool {
        self.is_disjoint_or(value)
            || self.as_op(value, Op::Xor).and_then(|[_, b]| self.int(b)).is_some_and(|it| it.is_min_signed())
    }

    /// An `or` that is a sum without a carry.
    pub fn is_disjoint_or(&self, value: Value) -> bool {
        self.as_op(value, Op::Or)
            .is_some_and(|[a, b]| self.flags(value).contains(Flags::DISJOINT) || self.have_no_common_bits(a, b))
    }

    /// A value plus a constant, however the sum is written.
    pub fn as_base_and_offset(&self, value: Value) -> Option<(Value, Int)> {
        let [base, offset] = self.args(value)[..] else { return None };
        let offset = self.int(offset)?;
        (matches!(self.op(value), Op::Add | Op::Ptradd) || self.is_add_like(value)).then_some((base, offset))
    }

    /// Looks through the bitcasts that are the only use of their operands.
    pub fn without_sole_bitcasts(&self, mut value: Value) -> Value {
        while let Some([source]) = self.as_op(value, Op::Bitcast)
            && self.has_one_use(source)
        {
            value = source;
        }
        value
    }

    /// Looks through any number of one operation, to its first operand.
    pub fn without(&self, op: Op, mut value: Value) -> Value {
        while let Some([source]) = self.as_op(value, op) {
            value = source;
        }
        value
    }
}

/// The same bits in lanes of another width. One width must divide the other.
pub(super) fn regroup(lanes: &[Option<Int>], from: u32, to: u32) -> Option<Vec<Option<Int>>> {
    if to.is_multiple_of(from) {
        let join = |group: &[Option<Int>]| {
            let parts = (0..).zip(group).filter_map(|(place, lane)| Some(lane.as_ref()?.zext(to).shl(place * from)));
            parts.reduce(|a, b| a | b)
        };
        return Some(lanes.chunks_exact((to / from) as usize).map(join).collect());
    }
    let parts = lanes.iter().flat_map(|lane| (0..from / to).map(move |it| Some(lane.as_ref()?.extract(it * to, to))));
    from.is_multiple_of(to).then(|| parts.collect())
}
