//! Simplifies what feeds a value of which only some bits or some lanes are used.
//!
//! ```text
//! t1 = or x, 0xff00
//! t2 = truncate t1 to i8   =>   t2 = truncate x to i8
//! ```
//!
//! A walk goes from a value into its operands, and gathers what is known of them on the way back. It ends at the first
//! rewrite that it finds. A node with other users is asked for everything, but a user may bypass it for a stand-in.

mod arithmetic;
mod bits;
mod casts;
mod lanes;
mod logic;
mod shifts;
mod stand_ins;
mod vectors;

use std::ops::Deref;

use crate::known::Probe;
use crate::prelude::*;

/// A change that keeps all that is demanded. It has not been made yet.
#[derive(Clone, Copy)]
pub struct Rewrite {
    pub old: Value,
    pub new: Value,
}

/// What a walk has learnt, or the rewrite that ended it.
type Walk<T = KnownBits> = std::result::Result<T, Rewrite>;

/// The bits that matter, in the lanes that matter, of one value.
#[derive(Clone)]
pub struct Demand<'d> {
    probe: Probe<'d>,
    mask: Int,
    /// The demand is that of all its users together.
    speaks_for_all: bool,
}

impl<'d> Deref for Demand<'d> {
    type Target = Probe<'d>;

    fn deref(&self) -> &Probe<'d> {
        &self.probe
    }
}

impl<'d> Probe<'d> {
    pub fn demand(self, bits: Int) -> Demand<'d> {
        Demand { probe: self, mask: bits, speaks_for_all: false }
    }

    pub(crate) fn demand_all(self) -> Demand<'d> {
        let bits = Int::all_ones(self.width());
        self.demand(bits)
    }
}

impl Dag {
    /// A simpler value that has the same `bits`. Nothing changes for other users.
    pub fn stand_in(&self, value: Value, bits: &Int) -> Option<Value> {
        self.probe(value).demand(bits.clone()).stand_in()
    }

    /// Whether an operation is worth doing in this type, when there is a choice.
    pub(crate) fn is_type_desirable(&self, op: Op, ty: Ty) -> bool {
        self.legal.is_legal(ty)
            && match ty {
                Ty::I16 => matches!(op, Op::Load | Op::Store),
                Ty::I1 => op != Op::Setcc,
                _ => true,
            }
    }
}

/// Each says whether the graph has changed.
impl Combiner<'_> {
    pub(crate) fn demand_all_bits(&self, value: Value) -> bool {
        self.commit(value, self.d.probe(value).demand_all().rewrite_for_bits())
    }

    pub fn demand_bits(&self, value: Value, bits: &Int) -> bool {
        self.commit(value, self.d.probe(value).demand(bits.clone()).rewrite_for_bits())
    }

    /// No user of the value needs more than this.
    pub(crate) fn demand_bits_for_all_users(&self, value: Value, bits: &Int, lanes: &Int) -> bool {
        let demand = self.d.probe(value).in_lanes(lanes.clone()).demand(bits.clone());
        self.commit(value, demand.for_all_users().rewrite_for_bits())
    }

    pub(crate) fn demand_all_lanes(&self, value: Value) -> bool {
        self.commit(value, self.d.probe(value).demand_all().rewrite_for_lanes())
    }

    /// No user of the value needs more than this.
    pub(crate) fn demand_lanes_for_all_users(&self, value: Value, lanes: &Int) -> bool {
        self.commit(value, self.d.probe(value).in_lanes(lanes.clone()).demand_all().for_all_users().rewrite_for_lanes())
    }

    fn commit(&self, start: Value, rewrite: Option<Rewrite>) -> bool {
        let Some(Rewrite { old, new }) = rewrite else { return false };
        self.revisit(start);
        self.substitute(old, new);
        true
    }
}

impl<'d> Demand<'d> {
    pub(crate) fn for_all_users(self) -> Demand<'d> {
        Demand { speaks_for_all: true, ..self }
    }

    pub fn rewrite_for_bits(&self) -> Option<Rewrite> {
        self.walk().err()
    }

    pub(crate) fn rewrite_for_lanes(&self) -> Option<Rewrite> {
        self.walk_lanes().err()
    }

    /// All of the value, at the same depth.
    fn whole(&self) -> Demand<'d> {
        self.probe.clone().in_lanes(Int::all_ones(self.ty().lane_count())).demand_all()
    }

    fn at(&self) -> At<'d> {
        self.d.at(self.value)
    }

    fn operands<const N: usize>(&self) -> [Value; N] {
        self.d.first_args(self.value)
    }

    /// These bits of an operand, in the same lanes.
    fn on(&self, slot: usize, bits: Int) -> Demand<'d> {
        self.arg(slot).demand(bits)
    }

    /// The same bits of an operand, in the same lanes.
    fn passed_to(&self, slot: usize) -> Demand<'d> {
        self.on(slot, self.mask.clone())
    }

    fn is_shared(&self) -> bool {
        !self.speaks_for_all && self.d.use_count(self.value) != 1
    }

    /// Whether anything is left out.
    fn is_partial(&self) -> bool {
        !self.mask.is_all_ones() || !self.lanes.is_all_ones()
    }

    fn is_within(&self, bits: &Int) -> bool {
        self.mask.is_subset_of(bits)
    }

    /// Whether operations must be legal by now.
    fn is_late(&self) -> bool {
        self.d.stage() >= Stage::LegalVectors
    }

    fn allows(&self, op: Op) -> bool {
        !self.is_late() || self.d.legal.is_native(op, self.ty())
    }

    fn becomes<T>(&self, new: Value) -> Walk<T> {
        Err(Rewrite { old: self.value, new })
    }

    /// Ends the walk if a rule has found something.
    fn offer(&self, new: Option<Value>) -> Walk<()> {
        new.map_or(Ok(()), |new| self.becomes(new))
    }

    /// What these flags promise may not hold of operands that have changed.
    fn at_cost_of<T>(&self, flags: Flags, walk: Walk<T>) -> Walk<T> {
        walk.inspect_err(|_| self.d.set_flags(self.value, self.flags() - flags))
    }

    /// Makes the node anew if any of these operands, each with its slot, has a stand-in.
    fn bypass(&self, at: At, operands: impl IntoIterator<Item = (usize, Demand<'d>)>) -> Walk<()> {
        let mut changed: Option<Values> = None;
        for (slot, operand) in operands {
            if let Some(stand_in) = operand.stand_in() {
                changed.get_or_insert_with(|| self.d.args(self.value))[slot] = stand_in;
            }
        }
        let Some(args) = changed else { return Ok(()) };
        match self.d.shuffle_mask(self.value) {
            Some(mask) => self.becomes(at.shuffle(self.ty(), args[0], args[1], mask)),
            None => self.becomes(at.node(self.op(), self.ty(), args)),
        }
    }

    /// The same for the first operands, unless all of them is needed.
    fn bypass_if_partial<const N: usize>(&self, at: At, operands: [Demand<'d>; N]) -> Walk<()> {
        if operands.iter().any(Demand::is_partial) { self.bypass(at, operands.into_iter().enumerate()) } else { Ok(()) }
    }
}

const NO_WRAP: Flags = Flags::NO_UNSIGNED_WRAP.union(Flags::NO_SIGNED_WRAP);
