//! Shuffles in their one usual form: an operand that no lane takes is `undef`, and comes last.

use crate::prelude::*;

/// Changes a mask for the operands in the other order.
pub(crate) fn commute_mask(mask: &mut [Option<u32>]) {
    let count = mask.len() as u32;
    for lane in mask.iter_mut().flatten() {
        *lane = (*lane + count) % (2 * count);
    }
}

/// The one lane that a mask takes, which is 0 if it takes none.
pub fn splat_lane(mask: &[Option<u32>]) -> Option<u32> {
    let mut taken = mask.iter().flatten();
    let first = taken.next().copied().unwrap_or(0);
    taken.all(|&lane| lane == first).then_some(first)
}

impl At<'_> {
    pub fn shuffle(self, ty: Ty, mut a: Value, mut b: Value, mask: impl AsRef<[Option<u32>]>) -> Value {
        let (d, count) = (self.d, ty.lane_count());
        let mut mask: Box<[_]> = mask.as_ref().into();
        if d.is_undef(a) && d.is_undef(b) {
            return self.undef(ty);
        }
        if a == b {
            b = self.undef(ty);
            mask.iter_mut().flatten().for_each(|lane| *lane %= count);
        }
        if d.is_undef(a) {
            std::mem::swap(&mut a, &mut b);
            commute_mask(&mut mask);
        }
        if d.is_undef(b) {
            mask.iter_mut().for_each(|lane| *lane = lane.filter(|&it| it < count));
        }
        let takes = |operand: u32| mask.iter().flatten().any(|lane| lane / count == operand);
        match (takes(0), takes(1)) {
            (false, false) => return self.undef(ty),
            (true, false) if !d.is_undef(b) => b = self.undef(ty),
            (false, true) => {
                a = std::mem::replace(&mut b, self.undef(ty));
                commute_mask(&mut mask);
            }
            _ => {}
        }
        if (0..).zip(&mask).all(|(place, lane)| lane.is_none_or(|it| it == place)) {
            return a;
        }
        let simpler = if d.is_undef(b) { self.unflagged().shuffle_of_built(ty, a, &mask) } else { None };
        simpler.unwrap_or_else(|| self.unfolded(Op::VectorShuffle, &[ty], &[a, b], Data::Mask(mask)))
    }

    /// Shuffling a splat changes nothing, and a splat of one built lane can be built itself.
    fn shuffle_of_built(self, ty: Ty, vector: Value, mask: &[Option<u32>]) -> Option<Value> {
        let (d, built) = (self.d, self.d.without_bitcasts(vector));
        if d.op(built) != Op::BuildVector {
            return None;
        }
        let has_same_lanes = d.ty(built).lane_count() == ty.lane_count();
        if d.repeated_lane(built, Allow::Undefs).is_some_and(|lane| d.is_undef(lane)) {
            return Some(self.undef(ty));
        }
        if d.repeated_lane(built, Allow::Nothing).is_some_and(|lane| has_same_lanes || d.is_zero(lane)) {
            return Some(vector);
        }
        if !has_same_lanes || mask.iter().any(|&lane| lane != mask[0]) {
            return None;
        }
        Some(self.node(Op::Bitcast, ty, [self.splat(d.ty(built), d.arg(built, mask[0]? as usize))]))
    }
}

impl Dag {}
