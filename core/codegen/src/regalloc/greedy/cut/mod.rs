//! Cutting a range into pieces, each a register of its own, with a copy wherever its value passes between two.
//!
//! ```text
//! %0 = DEF           %1 = DEF
//! ...          =>    ...;  %2 = COPY %1
//! USE %0             USE %2
//! ```
//!
//! A caller plans a [`Cut`], as a route through each block. Following the routes gives two things: the [`Shares`],
//! which say where each piece stands for the whole, and the [`Birth`]s, where a piece gets a value. The ranges of the
//! pieces are then grown from their births.

mod handovers;
mod ranges;
mod returns;
mod routes;
mod shares;

use mir::{LaneMask, Reg, SubReg};
use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use self::routes::{Cut, Gateway, Piece, REST, Rest};
use self::shares::Shares;
use super::Greedy;
use crate::liveness::{Interval, LiveRange, Slot, Value};

/// A definition that gives a piece one of the values of the whole.
#[derive(Clone, Copy)]
struct Birth {
    piece: Piece,
    value: Value,
    def: Slot,
}

/// The lanes that a birth defines.
#[derive(Clone, Copy)]
enum Lanes {
    /// Those that the whole gets there.
    Inherited,
    /// Each set that has one of these.
    Touching(LaneMask),
    Exactly(LaneMask),
}

/// How far a piece keeps one value of the whole.
#[derive(Clone, Copy)]
enum Extent {
    /// Throughout its shares, as this one value of its own.
    Sole(Value),
    /// Throughout its shares, as several values that may merge.
    Shares,
    /// As far as its readers need, whatever the shares say.
    Readers,
}

struct Cutter<'a, 'f> {
    greedy: &'a mut Greedy<'f>,
    whole: Interval,
    rest: Rest,
    /// The register of each piece.
    regs: Vec<Reg>,
    shares: Shares,
    births: Vec<Birth>,
    extents: FxHashMap<(Piece, Value), Extent>,
    /// The values of the whole that some piece computes again.
    repeated: FxHashSet<Value>,
}

impl Greedy<'_> {
    /// Returns the new registers, each with the piece that it is a connected part of.
    pub(super) fn carry_out(&mut self, cut: &Cut) -> Vec<(Reg, Piece)> {
        let whole = self.live[cut.reg].clone();
        let regs = (0..cut.num_pieces).map(|_| self.empty_piece_of(&whole)).collect();
        let (shares, births, extents, repeated) = Default::default();
        let mut cutter = Cutter { greedy: self, whole, rest: cut.rest, regs, shares, births, extents, repeated };
        cutter.follow(&cut.routes);
        cutter.inherit_defs();
        if cut.rest != Rest::Assigned {
            cutter.thin_out_returns();
        }
        let regs = cutter.grow_ranges();
        let parts = self.connected_parts(regs);
        self.admit(&[cut.reg], &Vec::from_iter(parts.iter().map(|&(reg, _)| reg)));
        parts
    }

    fn empty_piece_of(&mut self, whole: &Interval) -> Reg {
        let reg = self.ledger.new_piece(self.func, whole.reg);
        let interval = &mut self.live[reg];
        interval.weight = if whole.is_spillable() { 0.0 } else { f32::INFINITY };
        for sub in &whole.subs {
            interval.add_sub(sub.lanes, LiveRange::default());
        }
        reg
    }

    fn connected_parts(&mut self, regs: Vec<Reg>) -> Vec<(Reg, Piece)> {
        let mut parts: Vec<_> = regs.iter().copied().zip(0..).collect();
        for (piece, reg) in regs.into_iter().enumerate() {
            self.live[reg].remove_empty_subs();
            self.live[reg].renumber_values();
            for part in self.live.split_components(self.func, reg) {
                self.ledger.assignment.set_split_from(part, self.ledger.assignment.original(reg));
                parts.push((part, piece));
            }
        }
        parts
    }
}

impl Cutter<'_, '_> {
    /// Starts a value that is, so far, dead. Of a piece with sub-ranges, the main range is left for the end.
    fn record(&mut self, birth: Birth, lanes: Lanes) {
        let Birth { piece, value, def } = birth;
        self.births.push(birth);
        let interval = &mut self.greedy.live[self.regs[piece]];
        if let Lanes::Exactly(lanes) = lanes {
            interval.refine(self.greedy.func, lanes, SubReg::NONE, |_| {});
        }
        if !interval.has_subs() {
            let own = interval.add_dead_def(def);
            let extent = self.extents.entry((piece, value)).or_insert(Extent::Sole(own));
            if matches!(*extent, Extent::Sole(other) if other != own) {
                *extent = Extent::Shares;
            }
            return;
        }
        for sub in &mut interval.subs {
            let is_born = match lanes {
                Lanes::Touching(lanes) | Lanes::Exactly(lanes) => sub.lanes.overlaps(lanes),
                Lanes::Inherited => {
                    let source = self.whole.subs.iter().find(|source| source.lanes.covers(sub.lanes));
                    source.and_then(|source| source.def(source.value_at(def)?)) == Some(def)
                }
            };
            if is_born {
                sub.add_dead_def(def);
            }
        }
        self.leave_to_readers(piece, value);
    }

    fn leave_to_readers(&mut self, piece: Piece, value: Value) {
        self.extents.insert((piece, value), Extent::Readers);
    }

    /// Each definition of the whole is a birth in the piece that has its place.
    fn inherit_defs(&mut self) {
        for value in (0..self.whole.defs.len() as u32).map(Value) {
            if let Some(def) = self.whole.def(value) {
                self.record(Birth { piece: self.shares.piece_at(def), value, def }, Lanes::Inherited);
            }
        }
        // A value that is computed again may have lost its readers, and so may those that flow into it.
        let mut pending: Vec<Value> =
            self.whole.values().map(|it| it.0).filter(|it| self.repeated.contains(it)).collect();
        let mut seen = self.repeated.clone();
        while let Some(value) = pending.pop() {
            (0..self.regs.len()).for_each(|piece| self.leave_to_readers(piece, value));
            pending.extend(self.greedy.merged_into(&self.whole, value).filter(|&input| seen.insert(input)));
        }
    }
}
