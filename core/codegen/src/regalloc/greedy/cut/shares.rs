//! Which piece has which stretch of the function.

use mir::Arrange;

use super::routes::{Piece, REST};
use crate::liveness::{Segment, Slot};

#[derive(Clone, Copy)]
pub struct Share {
    pub start: Slot,
    pub end: Slot,
    pub piece: Piece,
}

/// Sorted, disjoint, and each as long as it can be. The gaps belong to [`REST`].
#[derive(Default)]
pub struct Shares(Vec<Share>);

impl Shares {
    pub fn new(mut shares: Vec<Share>) -> Shares {
        shares.retain(|share| share.piece != REST && share.start < share.end);
        shares.arrange_by_key(|share| share.start.number());
        shares.dedup_by(|next, kept| {
            let goes_on = next.piece == kept.piece && next.start == kept.end;
            if goes_on {
                kept.end = next.end;
            }
            goes_on
        });
        Shares(shares)
    }

    /// The piece at `slot`, and where another takes over if one does.
    fn stay_at(&self, slot: Slot) -> (Piece, Option<Slot>) {
        match self.0.get(self.0.partition_point(|share| share.end <= slot)) {
            Some(share) if share.start <= slot => (share.piece, Some(share.end)),
            next => (REST, next.map(|share| share.start)),
        }
    }

    pub fn piece_at(&self, slot: Slot) -> Piece {
        self.stay_at(slot).0
    }

    /// The parts of `segment`, each with the piece that has it.
    pub fn divide(&self, segment: Segment) -> impl Iterator<Item = (Piece, Segment)> {
        let mut start = segment.start;
        std::iter::from_fn(move || {
            if start >= segment.end {
                return None;
            }
            let (piece, change) = self.stay_at(start);
            let part = Segment::new(start, change.map_or(segment.end, |it| it.min(segment.end)), segment.value);
            start = part.end;
            Some((piece, part))
        })
    }

    pub fn ending_at(&mut self, end: Slot) -> Option<&mut Share> {
        let at = self.0.binary_search_by_key(&end, |share| share.end).ok()?;
        Some(&mut self.0[at])
    }
}
