//! Planning a cut: for each block, which piece holds the value at its top, and where it passes to another.
//!
//! Nothing here changes the function.

use mir::{Block, Reg};
use smallvec::SmallVec;

use crate::liveness::Slot;
use crate::regalloc::greedy::Greedy;
use crate::regalloc::greedy::uses::UseBlock;

/// Pieces are numbered in the order in which they are asked for.
pub type Piece = usize;

/// The piece that holds the value wherever no route says otherwise.
pub const REST: Piece = 0;

/// What is to become of [`REST`].
#[derive(Clone, Copy, PartialEq)]
pub enum Rest {
    /// It will get a register, so it must not overlap the other pieces.
    Assigned,
    /// It will be spilled, with as few stores as possible.
    FewStores,
    /// It will be spilled, with stores that run as seldom as possible.
    ColdStores,
}

/// The piece at one end of a block, and the nearest point to that end at which its register is taken.
#[derive(Clone, Copy)]
pub struct Gateway {
    pub piece: Piece,
    pub busy: Option<Slot>,
}

/// Where the value passes from one piece to the next.
#[derive(Clone, Copy)]
pub enum Place {
    /// The range begins or ends here, so there is nothing to pass.
    Edge(Slot),
    /// After the block's prologue.
    Top,
    Before(Slot),
    After(Slot),
    /// Before the terminators.
    Bottom,
    /// Before the terminators, although the old piece still serves one of them.
    Overlap {
        last_use: Slot,
    },
}

pub struct Route {
    pub block: Block,
    pub at_top: Piece,
    /// From the top down, each with the piece that takes over.
    pub handovers: SmallVec<[(Place, Piece); 2]>,
}

pub struct Cut {
    pub(super) reg: Reg,
    pub(super) rest: Rest,
    pub(super) num_pieces: usize,
    pub(super) routes: Vec<Route>,
}

impl Cut {
    /// The pieces from 1 to `num_regions` are for the caller's gateways.
    pub fn new(reg: Reg, rest: Rest, num_regions: usize) -> Cut {
        Cut { reg, rest, num_pieces: 1 + num_regions, routes: Vec::new() }
    }

    fn new_piece(&mut self) -> Piece {
        self.num_pieces += 1;
        self.num_pieces - 1
    }

    fn route(&mut self, block: Block, at_top: Piece, handovers: &[(Place, Piece)]) {
        self.routes.push(Route { block, at_top, handovers: handovers.into() });
    }

    /// A new piece from just before one instruction to just after another.
    pub fn isolate(&mut self, first: Slot, last: Slot) {
        let own = self.new_piece();
        self.route(first.block(), REST, &[(Place::Before(first), own), (Place::After(last), REST)]);
    }

    /// Takes the value past the uses of a block. Each use gets a register: that of a gateway if it is free for all of
    /// them, and otherwise a new piece bridges the stretch where it is not.
    pub(in crate::regalloc::greedy) fn serve(
        &mut self,
        greedy: &Greedy,
        used: &UseBlock,
        [above, below]: [Option<Gateway>; 2],
    ) {
        let &UseBlock { block, first, last, is_live_in, is_live_out, .. } = used;
        let terminators = greedy.last_split_point(block);
        let arrival = Place::Before(first.min(terminators));
        let is_used_late = is_live_out && last >= terminators;
        let departure = (if is_used_late { Place::Overlap { last_use: last } } else { Place::After(last) }, REST);
        match (above, below) {
            (Some(_), Some(_)) => self.pass_through(greedy, block, [above, below]),
            (Some(Gateway { piece, busy }), None) => match busy {
                _ if !is_live_out && busy.is_none_or(|busy| busy >= last) => {
                    self.route(block, piece, &[(Place::Edge(last), REST)]);
                }
                Some(busy) if busy <= last.dead() => {
                    let bridge = self.new_piece();
                    self.route(block, piece, &[(Place::Before(busy), bridge), departure]);
                }
                _ => self.route(block, piece, &[departure]),
            },
            (None, Some(Gateway { piece, busy })) => match busy {
                _ if !is_live_in && busy.is_none_or(|busy| busy <= first) => {
                    self.route(block, REST, &[(Place::Edge(first), piece)]);
                }
                Some(busy) if busy >= first.base() => {
                    let bridge = self.new_piece();
                    self.route(block, REST, &[(Place::Before(first), bridge), (Place::After(busy), piece)]);
                }
                _ => self.route(block, REST, &[(arrival, piece)]),
            },
            (None, None) if greedy.is_worth_isolating(self.reg, used) => {
                let own = self.new_piece();
                self.route(block, REST, &[(arrival, own), departure]);
            }
            (None, None) => {}
        }
    }

    /// Takes the value from one end of a block to the other, with no regard for uses.
    pub(in crate::regalloc::greedy) fn pass_through(
        &mut self,
        greedy: &Greedy,
        block: Block,
        ends: [Option<Gateway>; 2],
    ) {
        let [upper, lower] = ends.map(|end| end.map_or(REST, |gateway| gateway.piece));
        let handovers: &[_] = match ends.map(|end| end?.busy) {
            _ if upper == REST && lower == REST => return,
            _ if lower == REST => &[(Place::Top, REST)],
            // Neither register is free in the middle.
            [Some(from), Some(to)] if upper == lower || from.base() <= to.dead() => {
                &[(Place::Before(from), REST), (Place::After(to), lower)]
            }
            _ if upper == lower => &[],
            [Some(from), _] if from < greedy.last_split_point(block) => &[(Place::Before(from), lower)],
            _ => &[(Place::Bottom, lower)],
        };
        self.route(block, upper, handovers);
    }
}
