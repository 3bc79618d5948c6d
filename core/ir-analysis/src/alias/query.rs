//! One question about two pointers, answered by their objects, or else by taking them apart through offsets, phis and
//! selects.

use indexmap::IndexMap;
use ir::{Constant, Flags, Instruction, Module, Op, ValueId};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::linear::Address;
use super::objects::{self, size_and_align};
use super::offsets::Gap;
use super::{Alias, Location, Overlap, Size};
use crate::Reach;

const MAX_DEPTH: u32 = 128;
const MAX_STEPS: u32 = 20_000;

impl Overlap {
    /// What holds if one or the other does.
    fn or(self, other: Overlap) -> Overlap {
        match (self, other) {
            _ if self == other => self,
            (Overlap::Partly(_), Overlap::SameStart) | (Overlap::SameStart, Overlap::Partly(_)) => {
                Overlap::Partly(None)
            }
            _ => Overlap::Unknown,
        }
    }

    /// The answer for the two places in the other order.
    fn swapped_if(self, is_swapped: bool) -> Overlap {
        match self {
            Overlap::Partly(Some(offset)) if is_swapped => Overlap::Partly(Some(-offset)),
            _ => self,
        }
    }
}

/// A location without its tags, which say nothing of the parts of its pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pointer: ValueId,
    size: Size,
}

impl From<Location> for Place {
    fn from(location: Location) -> Place {
        Place { pointer: location.pointer, size: location.size }
    }
}

impl Place {
    fn anywhere(pointer: ValueId) -> Place {
        Place { pointer, size: Size::Anywhere }
    }

    fn at(self, pointer: ValueId) -> Place {
        Place { pointer, ..self }
    }
}

#[derive(Clone, Copy)]
enum Answer {
    /// Being worked out. A phi that leads back here takes the places to be apart, which holds if nothing else objects.
    Pending {
        is_assumed: bool,
    },
    Found(Overlap),
}

pub struct Query<'a> {
    ir: &'a Module,
    alias: &'a Alias<'a>,
    /// The instruction for whose sake this is asked.
    asker: Option<ValueId>,
    /// Past a phi, one value may stand for its results in two rounds of a loop.
    crosses_iterations: bool,
    answers: IndexMap<(Place, Place, bool), Answer, FxBuildHasher>,
    depth: u32,
    steps: u32,
}

impl<'a> Query<'a> {
    pub fn new(alias: &'a Alias<'a>, asker: Option<ValueId>) -> Query<'a> {
        let answers = IndexMap::default();
        Query { ir: alias.ir, alias, asker, crosses_iterations: false, answers, depth: 0, steps: 0 }
    }

    pub fn overlap(&mut self, a: Place, b: Place) -> Overlap {
        let rules = &self.alias.rules;
        match if rules.uses_pointers { self.by_pointers(a, b) } else { Overlap::Unknown } {
            Overlap::Unknown if rules.target.is_some_and(|it| (it.are_apart)(self.ir, a.pointer, b.pointer)) => {
                Overlap::Never
            }
            overlap => overlap,
        }
    }

    fn by_pointers(&mut self, a: Place, b: Place) -> Overlap {
        let ir = self.ir;
        let [mut a, mut b] = [a, b].map(|place| place.at(objects::without_casts(ir, place.pointer)));
        if [a, b].iter().any(|place| place.size.bytes() == Some(0) || ir.is_undef(place.pointer)) {
            return Overlap::Never;
        }
        if a.pointer == b.pointer && self.is_one_value(a.pointer) {
            return Overlap::SameStart;
        }
        let objects = [a, b].map(|place| ir.underlying_object(place.pointer));
        if self.cannot_reach(a, objects[0], objects[1])
            || self.cannot_reach(b, objects[1], objects[0])
            || self.are_assumed_apart([a.pointer, b.pointer], objects)
        {
            return Overlap::Never;
        }
        if a.size == Size::Anywhere || b.size == Size::Anywhere {
            a.size = Size::Onwards;
            b.size = Size::Onwards;
        }
        self.steps += 1;
        if self.depth == MAX_DEPTH || self.steps > MAX_STEPS {
            return Overlap::Unknown;
        }
        // Only a phi or a select leads to the same question twice.
        if !objects.iter().any(|&object| ir.op(object).is_some_and(may_branch)) {
            self.depth += 1;
            let overlap = self.by_parts(a, b, objects);
            self.depth -= 1;
            return overlap;
        }
        let key = (a.min(b), a.max(b), self.crosses_iterations);
        match self.answers.get_mut(&key) {
            Some(Answer::Found(overlap)) => return overlap.swapped_if(a > b),
            Some(Answer::Pending { is_assumed }) => {
                *is_assumed = true;
                return Overlap::Never;
            }
            None => {}
        }
        let (index, _) = self.answers.insert_full(key, Answer::Pending { is_assumed: false });
        self.depth += 1;
        let mut overlap = self.by_parts(a, b, objects);
        self.depth -= 1;
        if overlap != Overlap::Never && matches!(self.answers[index], Answer::Pending { is_assumed: true }) {
            overlap = Overlap::Unknown;
            self.answers.truncate(index + 1);
        }
        self.answers[index] = Answer::Found(overlap.swapped_if(a > b));
        overlap
    }

    /// Whether a value is the same on both sides of the question.
    fn is_one_value(&self, value: ValueId) -> bool {
        !self.crosses_iterations || self.ir.block_of(value).is_none_or(|home| !self.ir.may_run_again(home))
    }

    /// Whether `place`, which is in `own`, is known not to be in the object `other`.
    fn cannot_reach(&self, place: Place, own: ValueId, other: ValueId) -> bool {
        let ir = self.ir;
        let null_is_valid =
            || ir.function(self.alias.rules.function).is_some_and(|it| it.has_attr("null_pointer_is_valid"));
        if ir.as_constant(other) == Some(&Constant::Null) && ir.address_space(other) == Some(0) && !null_is_valid() {
            return true;
        }
        if !objects::is_identified(ir, other) {
            return false;
        }
        let stays_local = || {
            let made_at = ir.instruction(own).map(|_| own);
            objects::comes_from_caller(ir, own)
                || (objects::comes_from_outside(ir, own) && self.alias.escaped(other, made_at, true).is_empty())
        };
        if own != other && (objects::is_identified(ir, own) || (objects::is_local(ir, other) && stays_local())) {
            return true;
        }
        let (promised, may_be_null) = ir.dereferenceable_bytes(place.pointer);
        let extent = place.size.exact().unwrap_or(0).max(if may_be_null && null_is_valid() { 0 } else { promised });
        size_and_align(ir, other)
            .and_then(|(size, align)| size.checked_next_multiple_of(align))
            .is_some_and(|size| size < extent)
    }

    /// By an `llvm.assume` with a `separate_storage` bundle.
    fn are_assumed_apart(&self, pointers: [ValueId; 2], [a, b]: [ValueId; 2]) -> bool {
        let (ir, rules) = (self.ir, &self.alias.rules);
        let Some(assume) = ir.global_named("llvm.assume") else { return false };
        let names_both = |(tag, operands): (&str, &[ValueId])| {
            let objects = || operands.iter().map(|&operand| ir.underlying_object(operand));
            tag == "separate_storage" && (objects().eq([a, b]) || objects().eq([b, a]))
        };
        let [first, second] = pointers.map(|pointer| match ir.instruction(pointer) {
            None if ir.is_argument(pointer) => ir[ir.entry(rules.function)].first,
            made => made.map(|_| pointer),
        });
        let asker = if self.depth == 0 { self.asker } else { None };
        let holds = |call| {
            [asker, first, second]
                .into_iter()
                .flatten()
                .any(|it| self.alias.scope.at(it).on(ir).is_sure_to_run(call, true))
        };
        let mut calls = ir.users(ir[assume].value).filter(|&call| ir.owner(call) == Some(rules.function));
        rules.trusts_separate_storage && calls.any(|call| ir[call].bundles().any(names_both) && holds(call))
    }

    fn by_parts(&mut self, a: Place, b: Place, objects: [ValueId; 2]) -> Overlap {
        let ir = self.ir;
        for op in [Op::GetElementPtr, Op::Phi, Op::Select] {
            let is_swapped = ir.op(a.pointer) != Some(op);
            let (first, second) = if is_swapped { (b, a) } else { (a, b) };
            let overlap = match op {
                _ if ir.op(first.pointer) != Some(op) => continue,
                Op::Phi => self.through_phi(&ir[first.pointer], first, second),
                Op::Select => self.through_select(&ir[first.pointer], first, second),
                _ => self.by_offsets(first, second),
            };
            if overlap != Overlap::Unknown {
                return overlap.swapped_if(is_swapped);
            }
        }
        // An access as large as its object meets every other access to it.
        match (a.size.exact(), b.size.exact(), size_and_align(ir, objects[0])) {
            (Some(x), Some(y), Some((whole, _))) if objects[0] == objects[1] && (x == whole || y == whole) => {
                Overlap::Partly(None)
            }
            _ => Overlap::Unknown,
        }
    }

    /// What holds for all of these pairs.
    fn for_all(&mut self, pairs: impl IntoIterator<Item = (Place, Place)>) -> Overlap {
        let mut merged: Option<Overlap> = None;
        for (a, b) in pairs {
            let overlap = self.overlap(a, b);
            if *merged.insert(merged.map_or(overlap, |earlier| earlier.or(overlap))) == Overlap::Unknown {
                break;
            }
        }
        merged.unwrap_or(Overlap::Never)
    }

    fn through_select(&mut self, select: &Instruction, place: Place, other: Place) -> Overlap {
        let condition = select.operands[0];
        let twin = self
            .ir
            .instruction(other.pointer)
            .filter(|twin| twin.op == Op::Select && twin.operands[0] == condition && self.is_one_value(condition));
        self.for_all(
            [1, 2].map(|arm| (place.at(select.operands[arm]), twin.map_or(other, |twin| other.at(twin.operands[arm])))),
        )
    }

    fn through_phi(&mut self, phi: &Instruction, place: Place, other: Place) -> Overlap {
        let ir = self.ir;
        let as_phi = |value| ir.instruction(value).filter(|inst| inst.op == Op::Phi);
        if let Some(twin) = as_phi(other.pointer).filter(|twin| twin.parent == phi.parent && !self.crosses_iterations) {
            let from = |block| {
                twin.blocks
                    .iter()
                    .position(|source| source == block)
                    .map_or(other, |index| other.at(twin.operands[index]))
            };
            return self
                .for_all(phi.operands.iter().zip(&phi.blocks).map(|(&input, block)| (place.at(input), from(block))));
        }
        let inputs = phi.operands.iter().copied().filter(|&input| input != place.pointer);
        let (mut sources, mut advances) = (SmallVec::<[ValueId; 4]>::new(), false);
        for input in inputs.clone() {
            if self.alias.rules.follows_advancing_phis && ir.underlying_object(input) == place.pointer {
                advances = true;
            } else if !sources.contains(&input) {
                sources.push(input);
            }
        }
        // LLVM follows a phi of a phi only if it is all that comes in.
        let mut phis = inputs.filter(|&input| as_phi(input).is_some());
        if phis.next().is_some_and(|first| sources.len() > 1 || phis.any(|second| second != first))
            || (sources.is_empty() && !phi.operands.is_empty())
        {
            return Overlap::Unknown;
        }
        let size = if advances { Size::Anywhere } else { place.size };
        let before = std::mem::replace(&mut self.crosses_iterations, true);
        let overlap = self.for_all(sources.into_iter().map(|pointer| (Place { pointer, size }, other)));
        self.crosses_iterations = before;
        if advances && overlap != Overlap::Never { Overlap::Unknown } else { overlap }
    }

    fn by_objects(&mut self, a: Place, b: Place) -> Overlap {
        let [a, b] = [a, b].map(|place| Place::anywhere(self.ir.underlying_object(place.pointer)));
        self.overlap(a, b).or(Overlap::Never)
    }

    /// `a` is a `getelementptr`.
    fn by_offsets(&mut self, a: Place, b: Place) -> Overlap {
        let ir = self.ir;
        if a.size.bytes().is_none() && b.size.bytes().is_none() {
            return if ir.op(b.pointer) == Some(Op::GetElementPtr) { self.by_objects(a, b) } else { Overlap::Unknown };
        }
        let (mut distance, mut second) = (Address::of(ir, a.pointer), Address::of(ir, b.pointer));
        if distance.bits != second.bits {
            return self.by_objects(a, b);
        }
        let mut sizes = [a.size, b.size];
        if distance.terms.len() < second.terms.len() {
            std::mem::swap(&mut distance, &mut second);
            sizes.reverse();
        }
        distance.subtract(&second, |value| self.is_one_value(value));
        let [first_size, second_size] = sizes.map(|size| size.bytes().map(i128::from));
        let is_constant = distance.terms.is_empty();
        // A pointer that stays in its object is at least its offset into it, and so past what lies at that object's start.
        let is_past = |ahead: &Address, by: i128, behind: &Address, size: Option<i128>| {
            size.is_some_and(|size| by >= size)
                && ahead.flags.contains(Flags::INBOUNDS)
                && objects::is_start(ir, behind.base)
        };
        if is_constant
            && (is_past(&distance, distance.offset, &second, second_size)
                || is_past(&second, -distance.offset, &distance, first_size))
        {
            return Overlap::Never;
        }
        if is_constant && distance.offset == 0 {
            return self.overlap(
                Place { pointer: distance.base, size: sizes[0] },
                Place { pointer: second.base, size: sizes[1] },
            );
        }
        match self.overlap(Place::anywhere(distance.base), Place::anywhere(second.base)) {
            Overlap::SameStart => {}
            other => return other,
        }
        if is_constant {
            return by_distance(distance.offset, first_size, second_size);
        }
        if second_size.is_some_and(|size| Gap::starts_beyond(&distance, size)) {
            return Overlap::Never;
        }
        let (Some(first_size), Some(second_size)) = (first_size, second_size) else { return Overlap::Unknown };
        let gap = Gap { ir, scope: self.alias.scope, distance: &distance, first_size, second_size };
        let is_apart = gap.misses_every_stride()
            || gap.is_out_of_range()
            || gap.is_a_stride_away(!self.crosses_iterations)
            || gap.has_distant_indices(|value| self.is_one_value(value));
        if is_apart { Overlap::Never } else { Overlap::Unknown }
    }
}

/// Whether an object may be made from other pointers. The search for it gives up after some steps.
fn may_branch(op: Op) -> bool {
    !matches!(op, Op::Load | Op::IntToPtr | Op::Alloca)
}

/// The first access starts `distance` after the second.
fn by_distance(distance: i128, first_size: Option<i128>, second_size: Option<i128>) -> Overlap {
    let (lower, upper) = if distance < 0 { (first_size, second_size) } else { (second_size, first_size) };
    let Some(lower) = lower else { return Overlap::Unknown };
    match upper {
        _ if distance.abs() >= lower => Overlap::Never,
        Some(upper) if distance.abs() + upper <= lower => Overlap::Partly(i64::try_from(-distance).ok()),
        _ => Overlap::Partly(None),
    }
}
