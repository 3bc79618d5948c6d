//! What can be proved of a value from the few nodes behind it.
//!
//! The plain questions are methods of [`Dag`]. A [`Probe`] asks them of some lanes only, or part of the way down.

mod arithmetic;
mod bits;
mod floats;
mod integers;
mod lanes;
mod poison;
mod signs;

pub(crate) use arithmetic::combine_bits;
pub(crate) use lanes::lanes_at;
pub use lanes::{lanes_where, rescale_lanes, set_lanes, split_shuffled};
pub use poison::Taint;

pub(crate) use crate::fold::modulo;
use crate::prelude::*;

/// What the target knows of its own operations and its intrinsics.
pub trait Hooks {
    /// Also asked of a frame index.
    fn known_bits(&self, probe: &Probe) -> KnownBits;
    fn sign_bits(&self, probe: &Probe) -> u32;
    fn is_never_nan(&self, probe: &Probe, only_signaling: bool) -> bool;
    /// Whether the result is defined wherever the operands are.
    fn is_total(&self, op: Op) -> bool;
}

/// How many nodes back a question looks. The answers depend on it.
pub const MAX_DEPTH: u32 = 6;

/// Some lanes of a value, reached at some depth of a search.
#[derive(Clone)]
pub struct Probe<'d> {
    pub d: &'d Dag,
    pub value: Value,
    /// A bit for each lane, or one for a scalar.
    pub lanes: Int,
    pub depth: u32,
    /// Those of `value`. [`about`](Self::about) changes them together.
    op: Op,
    ty: Ty,
}

impl Dag {
    pub fn probe(&self, value: Value) -> Probe<'_> {
        Probe::of(self, (value, self.op(value), self.ty(value)), 0)
    }

    /// What holds in every lane.
    pub fn known_bits(&self, value: Value) -> KnownBits {
        self.probe(value).bits()
    }

    pub fn are_bits_zero(&self, value: Value, mask: &Int) -> bool {
        mask.is_subset_of(&self.known_bits(value).zero)
    }

    pub fn is_sign_bit_zero(&self, value: Value) -> bool {
        self.known_bits(value).is_non_negative()
    }

    /// How many of the top bits are sure to equal the sign bit, that one included.
    pub fn sign_bits(&self, value: Value) -> u32 {
        self.probe(value).sign_bits()
    }

    /// A width that is sure to hold it with a sign.
    pub fn significant_bits(&self, value: Value) -> u32 {
        (self.ty(value).scalar_bits() + 1).saturating_sub(self.sign_bits(value))
    }

    pub fn is_power_of_two(&self, value: Value) -> bool {
        self.probe(value).is_power_of_two()
    }

    pub fn is_never_zero(&self, value: Value) -> bool {
        self.probe(value).is_never_zero()
    }

    pub fn is_never_nan(&self, value: Value) -> bool {
        self.probe(value).is_never_nan(false)
    }

    pub fn is_never_signaling(&self, value: Value) -> bool {
        self.probe(value).is_never_nan(true)
    }

    pub fn is_never_poison(&self, value: Value) -> bool {
        self.probe(value).is_never(Taint::Poison)
    }

    /// Neither `undef` nor poison.
    pub fn is_well_defined(&self, value: Value) -> bool {
        self.probe(value).is_never(Taint::UndefOrPoison)
    }
}

impl<'d> Probe<'d> {
    fn of(d: &'d Dag, (value, op, ty): (Value, Op, Ty), depth: u32) -> Probe<'d> {
        Probe { d, value, lanes: Int::all_ones(ty.lane_count()), depth, op, ty }
    }

    /// The same lanes of another value of the same type.
    pub(crate) fn about(&self, value: Value) -> Probe<'d> {
        Probe { value, op: self.d.op(value), ..self.clone() }
    }

    pub fn in_lanes(self, lanes: Int) -> Probe<'d> {
        Probe { lanes, ..self }
    }

    pub fn at_depth(self, depth: u32) -> Probe<'d> {
        Probe { depth, ..self }
    }

    pub fn op(&self) -> Op {
        self.op
    }

    pub fn ty(&self) -> Ty {
        self.ty
    }

    /// The bits of one lane.
    pub fn width(&self) -> u32 {
        self.ty.scalar_bits()
    }

    /// The same lanes of an operand, or all of one that has another number of them.
    #[inline]
    pub fn arg(&self, slot: usize) -> Probe<'d> {
        let (value, op, ty) = self.d.described_arg(self.value.node, slot);
        let count = ty.lane_count();
        let lanes = if count == self.lanes.bits() { self.lanes.clone() } else { Int::all_ones(count) };
        Probe { d: self.d, value, lanes, depth: self.depth + 1, op, ty }
    }

    #[inline]
    pub fn whole_arg(&self, slot: usize) -> Probe<'d> {
        Probe::of(self.d, self.d.described_arg(self.value.node, slot), self.depth + 1)
    }

    /// The integer that all these lanes have.
    pub fn int(&self) -> Option<Int> {
        if !matches!(self.op, Op::Constant | Op::TargetConstant | Op::BuildVector) {
            return None;
        }
        self.d.int(self.d.constant_among(self.value, |lane| self.lanes.bit(lane), Allow::Nothing)?)
    }

    pub(crate) fn flags(&self) -> Flags {
        self.d.flags(self.value)
    }

    /// The width of the type that the second operand names.
    pub(crate) fn named_width(&self) -> u32 {
        self.d.named_type(self.d.arg(self.value, 1)).map_or(self.width(), Ty::scalar_bits)
    }

    pub(crate) fn is_exhausted(&self) -> bool {
        self.depth >= MAX_DEPTH
    }

    /// The target's answers, if the node is its own or an intrinsic.
    fn target(&self) -> Option<std::rc::Rc<dyn Hooks>> {
        (self.op().target_number().is_some() || self.op().is_intrinsic()).then(|| self.d.hooks())
    }
}
