//! What is known of a value from the instructions that make it.
//!
//! A pass acts on these answers, so they must be as weak as llc's as well as as strong: the same cases, and the same depth.
//! Each pass gives the [`Scope`] that llc's gives: `Scope::new(cx).assuming().dominated(&tree).at(inst).on(ir)`.

mod assumptions;
mod bits;
mod conditions;
mod float_calls;
mod floats;
mod implication;
mod lanes;
mod non_equal;
mod non_zero;
mod numbers;
mod pattern;
mod poison;
mod powers;
mod ranges;
mod selects;
mod shapes;
mod sign_bits;

use ir::{BlockId, Intrinsic, Module, ValueId};
use lanes::Lanes;
pub use numbers::*;
pub use pattern::{Bound, Pattern};
pub use poison::{Poison, Taint};
pub use selects::{Choice, SelectPattern};
pub use shapes::*;

use crate::{Context, Dominators};

/// How many instructions back a question looks.
pub const MAX_DEPTH: u32 = 6;

/// What the target's intrinsics compute. These answers are the same for every CPU.
#[derive(Clone, Copy)]
pub struct Hooks {
    /// The classes of a call's result, given a way to ask for those of its first argument.
    pub float_result: fn(&Module, ValueId, &dyn Fn() -> KnownFloat) -> KnownFloat,
    /// The result for constant arguments, given the intrinsic and the type of the result.
    pub fold: fn(&mut Module, Intrinsic, ir::TypeId, &[ValueId]) -> Option<ValueId>,
}

/// What a question may draw on besides the instructions. It borrows no module, so a pass can keep it while it edits.
#[derive(Clone, Copy, Default)]
pub struct Scope<'a> {
    pub target: Option<Hooks>,
    pub dominators: Option<&'a Dominators>,
    /// The instruction at which the answer must hold.
    pub place: Option<ValueId>,
    /// Whether calls of `llvm.assume` count.
    pub uses_assumptions: bool,
    /// Whether known bits do without `nsw`, `nuw`, `exact` and `!range`.
    pub ignores_promises: bool,
}

impl<'a> Scope<'a> {
    pub fn new(cx: &Context) -> Scope<'a> {
        Scope { target: cx.hooks_if_any::<Hooks>().map(|hooks| *hooks), ..Scope::default() }
    }

    pub fn assuming(self) -> Scope<'a> {
        Scope { uses_assumptions: true, ..self }
    }

    pub fn dominated(self, dominators: &'a Dominators) -> Scope<'a> {
        Scope { dominators: Some(dominators), ..self }
    }

    pub fn at(self, place: ValueId) -> Scope<'a> {
        Scope { place: Some(place), ..self }
    }

    pub fn on(self, ir: &'a Module) -> Query<'a> {
        let place = self.place.filter(|&place| ir.block_of(place).is_some());
        Query { ir, scope: Scope { place, ..self }, depth: 0, lanes: Lanes::ALL }
    }
}

/// Answers questions about the values of a module. For a vector, an answer holds in every lane.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub ir: &'a Module,
    pub scope: Scope<'a>,
    depth: u32,
    lanes: Lanes,
}

impl<'a> Query<'a> {
    /// With nothing but the instructions to go by.
    pub fn new(ir: &'a Module) -> Query<'a> {
        Scope::default().on(ir)
    }

    pub fn at(self, place: ValueId) -> Query<'a> {
        if self.ir.block_of(place).is_some() { Query { scope: self.scope.at(place), ..self } } else { self }
    }

    /// As if so many steps had been taken already.
    pub fn at_depth(self, depth: u32) -> Query<'a> {
        Query { depth, ..self }
    }

    /// Without a place, a value is asked about where it is made.
    fn placed_for(self, value: ValueId) -> Query<'a> {
        if self.scope.place.is_none() { self.at(value) } else { self }
    }

    fn at_end_of(self, block: BlockId) -> Query<'a> {
        Query { scope: Scope { place: self.ir.terminator_of(block), ..self.scope }, ..self }
    }

    fn deeper(self) -> Query<'a> {
        self.at_depth(self.depth + 1)
    }

    /// For the values of a phi, which may lead round a loop.
    fn on_last_step(self) -> Query<'a> {
        self.at_depth(self.depth.max(MAX_DEPTH - 1))
    }

    fn is_exhausted(self) -> bool {
        self.depth >= MAX_DEPTH
    }

    fn in_lanes(self, lanes: Lanes) -> Query<'a> {
        Query { lanes, ..self }
    }

    fn in_all_lanes(self) -> Query<'a> {
        self.in_lanes(Lanes::ALL)
    }
}
