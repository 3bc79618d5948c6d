//! One question about two IR pointers, answered by their objects, or else by taking them apart through offsets, phis and
//! selects.

use indexmap::IndexMap;
use mir::ir::{Constant, Flags, GlobalId, Instruction, Module, Op, ValueId};
use rustc_hash::{FxBuildHasher, FxHashSet};
use smallvec::SmallVec;

use super::escape::Escapes;
use super::linear::Address;
use super::objects::{self, size_and_align};
use super::offsets::Gap;

const MAX_DEPTH: u32 = 128;
const MAX_STEPS: u32 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    Never,
    Unknown,
    /// They overlap, and may start at different places.
    Partly,
    SameStart,
}

impl Overlap {
    /// What holds if one or the other does.
    fn or(self, other: Overlap) -> Overlap {
        match (self, other) {
            _ if self == other => self,
            (Overlap::Partly, Overlap::SameStart) | (Overlap::SameStart, Overlap::Partly) => Overlap::Partly,
            _ => Overlap::Unknown,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Place {
    pub pointer: ValueId,
    /// `None` for anywhere in the object.
    pub size: Option<u64>,
}

impl Place {
    fn anywhere(pointer: ValueId) -> Place {
        Place { pointer, size: None }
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
    function: GlobalId,
    escapes: &'a Escapes,
    /// Past a phi, one value may stand for its results in two rounds of a loop.
    crosses_iterations: bool,
    answers: IndexMap<(Place, Place, bool), Answer, FxBuildHasher>,
    depth: u32,
    steps: u32,
}

impl<'a> Query<'a> {
    pub fn new(ir: &'a Module, function: GlobalId, escapes: &'a Escapes) -> Query<'a> {
        Query { ir, function, escapes, crosses_iterations: false, answers: IndexMap::default(), depth: 0, steps: 0 }
    }

    pub fn overlap(&mut self, a: Place, b: Place) -> Overlap {
        let ir = self.ir;
        let [mut a, mut b] = [a, b].map(|place| place.at(objects::without_casts(ir, place.pointer)));
        if [a, b].iter().any(|place| place.size == Some(0) || ir.is_undef(place.pointer)) {
            return Overlap::Never;
        }
        if a.pointer == b.pointer && self.is_one_value(a.pointer) {
            return Overlap::SameStart;
        }
        let objects = [a, b].map(|place| ir.underlying_object(place.pointer));
        if self.cannot_reach(a, objects[0], objects[1]) || self.cannot_reach(b, objects[1], objects[0]) {
            return Overlap::Never;
        }
        if a.size.is_none() || b.size.is_none() {
            (a.size, b.size) = (None, None);
        }
        self.steps += 1;
        if self.depth == MAX_DEPTH || self.steps > MAX_STEPS {
            return Overlap::Unknown;
        }

        let key = (a.min(b), a.max(b), self.crosses_iterations);
        match self.answers.get_mut(&key) {
            Some(Answer::Found(overlap)) => return *overlap,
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
        self.answers[index] = Answer::Found(overlap);
        overlap
    }

    /// Whether a value is the same on both sides of the question.
    fn is_one_value(&self, value: ValueId) -> bool {
        let Some(home) = self.ir.instruction(value).filter(|_| self.crosses_iterations).map(|inst| inst.parent) else {
            return true;
        };
        let (mut pending, mut seen) = (vec![home], FxHashSet::default());
        while let Some(block) = pending.pop() {
            pending.extend(
                self.ir.terminator(block).into_iter().flat_map(|end| &end.blocks).filter(|&&next| seen.insert(next)),
            );
            if seen.contains(&home) {
                return false;
            }
        }
        true
    }

    /// Whether `place`, which is in `own`, is known not to be in the object `other`.
    fn cannot_reach(&self, place: Place, own: ValueId, other: ValueId) -> bool {
        let ir = self.ir;
        let null_is_valid =
            ir.function(self.function).is_some_and(|function| function.has_attr("null_pointer_is_valid"));
        if ir.as_constant(other) == Some(&Constant::Null) && ir.address_space(other) == Some(0) && !null_is_valid {
            return true;
        }
        if !objects::is_identified(ir, other) {
            return false;
        }
        let stays_local = || {
            objects::comes_from_caller(ir, own)
                || (objects::comes_from_outside(ir, own) && !self.escapes.escapes(ir, self.function, other))
        };
        if own != other && (objects::is_identified(ir, own) || (objects::is_local(ir, other) && stays_local())) {
            return true;
        }
        let (promised, may_be_null) = ir.dereferenceable_bytes(place.pointer);
        let extent = place.size.unwrap_or(0).max(if may_be_null && null_is_valid { 0 } else { promised });
        size_and_align(ir, other)
            .and_then(|(size, align)| size.checked_next_multiple_of(align))
            .is_some_and(|size| size < extent)
    }

    fn by_parts(&mut self, a: Place, b: Place, objects: [ValueId; 2]) -> Overlap {
        let ir = self.ir;
        for op in [Op::GetElementPtr, Op::Phi, Op::Select] {
            let Some((first, second)) = [(a, b), (b, a)]
                .into_iter()
                .find(|(first, _)| ir.operation(first.pointer).is_some_and(|it| it.op == op))
            else {
                continue;
            };
            let overlap = match (op, ir.instruction(first.pointer)) {
                (Op::Phi, Some(phi)) => self.through_phi(phi, first, second),
                (Op::Select, Some(select)) => self.through_select(select, first, second),
                _ => self.by_offsets(first, second),
            };
            if overlap != Overlap::Unknown {
                return overlap;
            }
        }
        let whole = size_and_align(ir, objects[0]).filter(|_| objects[0] == objects[1]);
        if whole.is_some_and(|(size, _)| [a.size, b.size].contains(&Some(size))) {
            Overlap::Partly
        } else {
            Overlap::Unknown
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
            if ir.underlying_object(input) == place.pointer {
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
        let size = place.size.filter(|_| !advances);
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
        let Some(mut sizes) = a.size.zip(b.size) else {
            let are_both = ir.operation(b.pointer).is_some_and(|operation| operation.op == Op::GetElementPtr);
            return if are_both { self.by_objects(a, b) } else { Overlap::Unknown };
        };
        let (mut distance, mut second) = (Address::of(ir, a.pointer), Address::of(ir, b.pointer));
        if distance.bits != second.bits {
            return self.by_objects(a, b);
        }
        if distance.terms.len() < second.terms.len() {
            (distance, second, sizes) = (second, distance, (sizes.1, sizes.0));
        }
        distance.subtract(&second, |value| self.is_one_value(value));
        let (first_size, second_size) = (i128::from(sizes.0), i128::from(sizes.1));
        let is_constant = distance.terms.is_empty();
        // A pointer that stays in its object is at least its offset into it, and so past what lies at that object's start.
        let is_past = |ahead: &Address, behind: &Address| {
            is_constant && ahead.flags.contains(Flags::INBOUNDS) && objects::is_start(ir, behind.base)
        };
        if (distance.offset >= second_size && is_past(&distance, &second))
            || (-distance.offset >= first_size && is_past(&second, &distance))
        {
            return Overlap::Never;
        }
        if is_constant && distance.offset == 0 {
            return self.overlap(
                Place { pointer: distance.base, size: Some(sizes.0) },
                Place { pointer: second.base, size: Some(sizes.1) },
            );
        }
        match self.overlap(Place::anywhere(distance.base), Place::anywhere(second.base)) {
            Overlap::SameStart => {}
            other => return other,
        }
        if is_constant {
            return if -first_size < distance.offset && distance.offset < second_size {
                Overlap::Partly
            } else {
                Overlap::Never
            };
        }
        let gap = Gap { ir, distance: &distance, first_size, second_size };
        let is_apart = Gap::starts_beyond(&distance, sizes.1)
            || gap.misses_every_stride()
            || gap.is_out_of_range()
            || gap.is_a_stride_away(!self.crosses_iterations)
            || gap.has_distant_indices(|value| self.is_one_value(value));
        if is_apart { Overlap::Never } else { Overlap::Unknown }
    }
}
