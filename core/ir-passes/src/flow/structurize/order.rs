//! The order of a region's pieces in its chain: each after those that lead to it, and each cycle in one stretch.

use super::{Piece, Site};
use crate::components::components;
use crate::prelude::*;

impl Site<'_> {
    pub(super) fn piece_at(&self, entry: BlockId) -> Piece {
        Piece { entry, nested: self.regions.child_with(self.region, entry) }
    }

    /// The pieces of the region that `piece` leads to.
    fn onward(&self, piece: Piece) -> Vec<Piece> {
        let blocks = match piece.nested {
            Some(nested) => std::slice::from_ref(&self.regions[nested].exit),
            None => self.ir.succs(piece.entry),
        };
        blocks.iter().filter(|&&block| block != self.exit()).map(|&block| self.piece_at(block)).collect()
    }

    pub(super) fn pieces_last_first(&self) -> Vec<Piece> {
        let mut done = Vec::new();
        let mut pending = self.components(self.piece_at(self.regions[self.region].entry), |_| true);
        // A component is taken apart again without the ways back to its first piece.
        while let Some(component) = pending.pop() {
            match component.split_last() {
                Some((&first, rest)) if rest.len() > 1 => {
                    let rest: FxHashSet<Piece> = rest.iter().copied().collect();
                    pending.extend(self.components(first, |piece| rest.contains(&piece)));
                }
                _ => done.extend(component.into_iter().rev()),
            }
        }
        done.reverse();
        done
    }

    /// The strongly connected components, each after those that it leads to, and each with its first piece last.
    fn components(&self, start: Piece, is_open: impl Fn(Piece) -> bool) -> Vec<Vec<Piece>> {
        components(start, |piece| self.onward(piece).into_iter().filter(|&next| is_open(next)).collect())
    }
}
