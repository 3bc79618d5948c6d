//! Values that can stand in for another where only part of it is demanded, so that it may keep its other users.

use super::Demand;
use crate::known::set_lanes;
use crate::prelude::*;

impl Demand<'_> {
    pub fn stand_in(&self) -> Option<Value> {
        let (d, ty) = (self.d, self.ty());
        if self.is_exhausted() || d.is_undef(self.value) {
            return None;
        }
        if self.mask.is_zero() || self.lanes.is_zero() {
            return Some(self.at().undef(ty));
        }
        match self.op() {
            Op::And | Op::Or | Op::Xor => self.deciding_operand(&self.arg(0).bits(), &self.arg(1).bits()),
            Op::Add => [0, 1].into_iter().find(|slot| self.arg(1 - slot).bits().is_zero()).map(|it| self.arg(it).value),
            Op::Shl | Op::Srl => self.unshifted(),
            Op::SignExtendInreg => {
                let (source, bits) = (self.arg(0), self.named_width());
                (self.mask.active_bits() <= bits || source.sign_bits() > self.width() - bits).then_some(source.value)
            }
            Op::AnyExtendVectorInreg | Op::SignExtendVectorInreg | Op::ZeroExtendVectorInreg
                if self.mask.active_bits() <= self.arg(0).width() =>
            {
                self.first_lane_unextended()
            }
            Op::Bitcast => {
                let source = d.without_bitcasts(self.value);
                if d.ty(source) == ty {
                    return Some(source);
                }
                Some(self.at().bitcast(ty, self.recast_for(d.probe(source).at_depth(self.depth + 1))?.stand_in()?))
            }
            Op::InsertVectorElt | Op::InsertSubvector => self.before_unused_insertion(),
            Op::VectorShuffle => self.unshuffled(),
            _ => None,
        }
    }

    /// The operand that has all the demanded lanes in their places.
    fn unshuffled(&self) -> Option<Value> {
        let (mask, count) = (self.d.shuffle_mask(self.value)?, self.lanes.bits());
        let mut moves = set_lanes(&self.lanes).filter_map(|lane| Some(mask[lane as usize]?.wrapping_sub(lane)));
        let Some(first) = moves.next() else { return Some(self.at().undef(self.ty())) };
        let slot = [0, count].iter().position(|&it| it == first)?;
        moves.all(|it| it == first).then(|| self.arg(slot).value)
    }
}
