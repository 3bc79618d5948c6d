//! Demanded bits of the operations that only move lanes.

use super::{Demand, Walk};
use crate::known::Probe;
use crate::prelude::*;

impl<'d> Demand<'d> {
    /// Passes the demand to each operand, for the lanes that come from it.
    pub(super) fn moved_bits(&self) -> Walk {
        let (op, at) = (self.op(), self.at());
        if op == Op::ScalarToVector {
            if !self.lanes.bit(0) {
                return self.becomes(at.undef(self.ty()));
            }
            let known = self.moved_from(self.whole_arg(0)).walk()?;
            return Ok(if self.lanes.is_one() { known.resize(self.width()) } else { self.unknown() });
        }
        if op == Op::InsertVectorElt {
            self.offer(self.before_unused_insertion())?;
        }
        let Some(shares) = self.shares().filter(|_| !self.has_shuffled_gap()) else { return Ok(self.unknown()) };
        let shares: Vec<_> = shares.into_iter().map(|(slot, share)| (slot, self.moved_from(share))).collect();
        let mut known = KnownBits::impossible(self.width());
        for (_, share) in &shares {
            if !share.lanes.is_zero() {
                known = known.either(&share.walk()?.resize(self.width()));
            } else if op != Op::VectorShuffle {
                share.walk()?;
            }
        }
        if !matches!(op, Op::InsertVectorElt | Op::ConcatVectors) && shares.iter().any(|(_, it)| it.is_partial())
            || op == Op::VectorShuffle
        {
            self.bypass(at, shares)?;
        }
        Ok(known)
    }

    /// A scalar may be wider than the lane that it goes into or comes from.
    fn moved_from(&self, source: Probe<'d>) -> Demand<'d> {
        let bits = self.mask.zext(source.width());
        source.demand(bits)
    }

    /// The vector into which something is inserted, if no demanded lane has that.
    pub(super) fn before_unused_insertion(&self) -> Option<Value> {
        let (_, inserted) = self.shares()?.into_iter().next()?;
        inserted.lanes.is_zero().then(|| self.arg(0).value)
    }
}
