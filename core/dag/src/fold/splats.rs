//! Reading a constant that may be a scalar or the same in every lane.

use crate::prelude::*;

impl Dag {
    /// The operand that every lane of a `build_vector` has. It is undefined only if all are.
    pub fn repeated_lane(&self, vector: Value, allow: Allow) -> Option<Value> {
        self.repeated_among(vector, |_| true, allow)
    }

    /// The same for some of the lanes.
    pub(crate) fn repeated_among(&self, vector: Value, counts: impl Fn(u32) -> bool, allow: Allow) -> Option<Value> {
        if self.op(vector) != Op::BuildVector {
            return None;
        }
        let mut found = None;
        for lane in (0..self.arg_count(vector)).filter(|&it| counts(it as u32)).map(|it| self.arg(vector, it)) {
            match found {
                _ if self.is_undef(lane) && !allow.undefs() => return None,
                Some(earlier) if earlier == lane || self.is_undef(lane) => {}
                Some(earlier) if !self.is_undef(earlier) => return None,
                _ => found = Some(lane),
            }
        }
        found
    }

    /// The node of an integer or floating-point constant, or of the one that these lanes of a vector have.
    pub(crate) fn constant_among(&self, value: Value, counts: impl Fn(u32) -> bool, allow: Allow) -> Option<Value> {
        let scalar = if self.ty(value).is_vector() { self.repeated_among(value, counts, allow)? } else { value };
        let fits = allow.truncation() || self.ty(scalar) == self.ty(value).element();
        (fits && self.is_number(scalar)).then_some(scalar)
    }

    /// The node of a scalar constant, or of the one that every lane has.
    pub(crate) fn constant_or_splat(&self, value: Value, allow: Allow) -> Option<Value> {
        self.constant_among(value, |_| true, allow)
    }

    pub fn int_or_splat(&self, value: Value) -> Option<Int> {
        self.int_or_splat_with(value, Allow::Nothing)
    }

    /// With [`Allow::Truncation`], the number may be wider than a lane.
    pub(crate) fn int_or_splat_with(&self, value: Value, allow: Allow) -> Option<Int> {
        self.int(self.constant_or_splat(value, allow)?)
    }

    /// A constant or a splat, cut to the width of a lane.
    pub fn lane_int(&self, value: Value) -> Option<Int> {
        Some(self.int_or_splat_with(value, Allow::Truncation)?.trunc(self.ty(value).scalar_bits()))
    }

    pub fn float_or_splat(&self, value: Value) -> Option<Float> {
        self.float_or_splat_with(value, Allow::Nothing)
    }

    pub fn float_or_splat_with(&self, value: Value, allow: Allow) -> Option<Float> {
        self.float(self.constant_or_splat(value, allow)?)
    }

    pub(crate) fn is_zero_or_splat(&self, value: Value) -> bool {
        self.is_zero_or_splat_with(value, Allow::Nothing)
    }

    /// Truncation is always allowed, here and for one.
    pub(crate) fn is_zero_or_splat_with(&self, value: Value, allow: Allow) -> bool {
        self.int_or_splat_with(value, allow.and_truncation()).is_some_and(|it| it.is_zero())
    }

    pub(crate) fn is_one_or_splat(&self, value: Value) -> bool {
        self.is_one_or_splat_with(value, Allow::Nothing)
    }

    pub(crate) fn is_one_or_splat_with(&self, value: Value, allow: Allow) -> bool {
        self.int_or_splat_with(value, allow.and_truncation()).is_some_and(|it| it.is_one())
    }

    /// It looks through bitcasts.
    pub fn is_all_ones_or_splat(&self, value: Value) -> bool {
        self.is_all_ones_or_splat_with(value, Allow::Nothing)
    }

    pub(crate) fn is_all_ones_or_splat_with(&self, value: Value, allow: Allow) -> bool {
        let source = self.without_bitcasts(value);
        self.int_or_splat_with(source, allow).is_some_and(|it| it.trailing_ones() >= self.ty(source).scalar_bits())
    }

    /// A constant or a splat that is 0 or 1.
    pub(crate) fn as_bool(&self, value: Value) -> Option<bool> {
        let number = self.lane_int(value)?;
        (number.active_bits() <= 1).then(|| number.is_one())
    }

    /// The `x` of `x ^ -1`.
    pub fn as_not(&self, value: Value) -> Option<Value> {
        self.as_not_with(value, Allow::Nothing)
    }

    pub(crate) fn as_not_with(&self, value: Value, allow: Allow) -> Option<Value> {
        let [inverted, ones] = self.as_op(value, Op::Xor)?;
        self.is_all_ones_or_splat_with(ones, allow.and_truncation()).then_some(inverted)
    }
}
