//! Reading what a value is, through the several ways of writing one thing.

use easy_ext::ext;
use ir::{BlockId, Constant, Flags, Float, Int, Intrinsic, Module, Op, Predicate, TypeId, ValueId, intrinsic};

use super::{Denormals, Range};

/// An `icmp` or `fcmp`, which need not exist as an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    pub predicate: Predicate,
    pub left: ValueId,
    pub right: ValueId,
    pub is_same_sign: bool,
}

impl Comparison {
    pub fn new(predicate: Predicate, left: ValueId, right: ValueId) -> Comparison {
        Comparison { predicate, left, right, is_same_sign: false }
    }

    pub fn swapped(self) -> Comparison {
        Comparison { predicate: self.predicate.swapped(), left: self.right, right: self.left, ..self }
    }

    /// What is true if it has this outcome.
    pub fn given(self, holds: bool) -> Comparison {
        if holds { self } else { Comparison { predicate: self.predicate.inverse(), ..self } }
    }

    /// The same, turned so that `value` is on the left.
    pub fn about(self, value: ValueId) -> Option<Comparison> {
        [self, self.swapped()].into_iter().find(|it| it.left == value)
    }
}

/// A phi of `start` and of `next`, which is an operation on the phi and `step`.
#[derive(Clone, Copy, Debug)]
pub struct Recurrence {
    pub start: ValueId,
    pub step: ValueId,
    pub next: ValueId,
    /// Where `start` and `next` come from.
    pub entry: BlockId,
    pub latch: BlockId,
}

/// `sgt` for `smax`, and so on.
pub fn extremum_order(id: Intrinsic) -> Option<Predicate> {
    match id {
        intrinsic::SMAX => Some(Predicate::Sgt),
        intrinsic::SMIN => Some(Predicate::Slt),
        intrinsic::UMAX => Some(Predicate::Ugt),
        intrinsic::UMIN => Some(Predicate::Ult),
        _ => None,
    }
}

/// The operation of an intrinsic that reports overflow, and whether it has a sign.
pub fn checked_operation(id: Intrinsic) -> Option<(Op, bool)> {
    use intrinsic::*;
    match id {
        UADD_WITH_OVERFLOW | SADD_WITH_OVERFLOW => Some((Op::Add, id == SADD_WITH_OVERFLOW)),
        USUB_WITH_OVERFLOW | SSUB_WITH_OVERFLOW => Some((Op::Sub, id == SSUB_WITH_OVERFLOW)),
        UMUL_WITH_OVERFLOW | SMUL_WITH_OVERFLOW => Some((Op::Mul, id == SMUL_WITH_OVERFLOW)),
        _ => None,
    }
}

/// The same for one that saturates.
pub fn saturating_operation(id: Intrinsic) -> Option<(Op, bool)> {
    use intrinsic::*;
    match id {
        UADD_SAT | SADD_SAT => Some((Op::Add, id == SADD_SAT)),
        USUB_SAT | SSUB_SAT => Some((Op::Sub, id == SSUB_SAT)),
        _ => None,
    }
}

/// Whether a comparison with `bound` holds just for the negative numbers, or just for the others.
pub fn tested_sign(predicate: Predicate, bound: &Int) -> Option<bool> {
    let (passing, negative) =
        (Range::compared(predicate, bound), Range::compared(Predicate::Slt, &Int::zero(bound.bits())));
    (!predicate.is_equality() && (passing == negative || passing == negative.inverse())).then_some(passing == negative)
}

#[ext(Shapes)]
pub impl Module {
    /// The width of a value, or of each of its lanes.
    fn width(&self, value: ValueId) -> u32 {
        self.scalar_bits(self.value_type(value))
    }

    fn lane_type(&self, value: ValueId) -> TypeId {
        self.scalar_type(self.value_type(value))
    }

    /// The lanes of a constant vector whose lanes differ, or else the value alone.
    fn listed_lanes<'a>(&'a self, value: &'a ValueId) -> &'a [ValueId] {
        match self.as_constant(*value) {
            Some(Constant::Aggregate(lanes)) if self.is_vector(self.value_type(*value)) => lanes,
            _ => std::slice::from_ref(value),
        }
    }

    /// Whether it is a constant whose lanes all pass, but for some that may be poison.
    fn all_ints(&self, value: ValueId, test: impl Fn(&Int) -> bool) -> bool {
        let mut lanes = self.listed_lanes(&value).iter().filter(|&&lane| !self.is_poison(lane));
        !self.is_poison(value) && lanes.all(|&lane| self.splat_int(lane).is_some_and(|int| test(&int)))
    }

    fn all_floats(&self, value: ValueId, test: impl Fn(Float) -> bool) -> bool {
        let mut lanes = self.listed_lanes(&value).iter().filter(|&&lane| !self.is_poison(lane));
        !self.is_poison(value) && lanes.all(|&lane| self.splat_float(lane).is_some_and(&test))
    }

    /// The one constant in the lanes that are not poison, or else the value itself.
    fn lenient_splat(&self, value: ValueId) -> ValueId {
        let mut lanes = self.listed_lanes(&value).iter().filter(|&&lane| !self.is_poison(lane));
        lanes.next().copied().filter(|first| lanes.all(|lane| lane == first)).unwrap_or(value)
    }

    /// Whether every part of it is `undef` or `poison`.
    fn is_undef_throughout(&self, value: ValueId) -> bool {
        match self.as_constant(value) {
            Some(Constant::Aggregate(parts)) => parts.iter().all(|&part| self.is_undef_throughout(part)),
            _ => self.is_undef(value),
        }
    }

    /// `x` of `xor x, -1`.
    fn not_of(&self, value: ValueId) -> Option<ValueId> {
        let [a, b] = self.as_op(value, Op::Xor)?;
        [(a, b), (b, a)].into_iter().find(|&(ones, _)| self.all_ints(ones, Int::is_all_ones)).map(|(_, other)| other)
    }

    /// `x` of `sub 0, x`.
    fn neg_of(&self, value: ValueId) -> Option<ValueId> {
        let [zero, negated] = self.as_op(value, Op::Sub)?;
        self.all_ints(zero, Int::is_zero).then_some(negated)
    }

    /// `x` of `fneg x` or of `fsub -0.0, x`.
    fn fneg_of(&self, value: ValueId) -> Option<ValueId> {
        let Some([zero, negated]) = self.as_op(value, Op::FSub) else {
            return self.as_op(value, Op::FNeg).map(|[negated]| negated);
        };
        let ignores_sign = self.flags(value).contains(Flags::NSZ);
        self.all_floats(zero, |it| it.is_zero() && (ignores_sign || it.is_negative())).then_some(negated)
    }

    /// The operands of an `and` of conditions, or of `select a, b, false`.
    fn as_both(&self, value: ValueId) -> Option<[ValueId; 2]> {
        self.as_junction(value, true)
    }

    /// The operands of an `or` of conditions, or of `select a, true, b`.
    fn as_either(&self, value: ValueId) -> Option<[ValueId; 2]> {
        self.as_junction(value, false)
    }

    /// The two conditions that have the outcome `holds` whenever `value` has it.
    fn as_junction(&self, value: ValueId, holds: bool) -> Option<[ValueId; 2]> {
        let inst = self.instruction(value).filter(|inst| self.scalar_type(inst.ty) == TypeId::I1)?;
        match (inst.op, &inst.operands[..]) {
            (Op::And | Op::Or, &[a, b]) if (inst.op == Op::And) == holds => Some([a, b]),
            (Op::Select, &[a, ..]) if self.value_type(a) != inst.ty => None,
            (Op::Select, &[a, b, no]) if holds && self.is_zero(no) => Some([a, b]),
            (Op::Select, &[a, yes, b]) if !holds && self.is_one(yes) => Some([a, b]),
            _ => None,
        }
    }

    /// The operands of an `add`, or of an `or disjoint`, which wraps in neither way.
    fn as_sum(&self, value: ValueId) -> Option<[ValueId; 2]> {
        self.as_op(value, if self.flags(value).contains(Flags::DISJOINT) { Op::Or } else { Op::Add })
    }

    fn comparison(&self, value: ValueId) -> Option<Comparison> {
        let inst = self.instruction(value)?;
        let comparison = Comparison::new(inst.predicate()?, inst.operands[0], inst.operands[1]);
        Some(Comparison { is_same_sign: inst.flags.contains(Flags::SAMESIGN), ..comparison })
    }

    fn int_comparison(&self, value: ValueId) -> Option<Comparison> {
        self.comparison(value).filter(|it| !it.predicate.is_float())
    }

    /// The [order](extremum_order) and the operands of an integer minimum or maximum, be it a call or a plain select.
    fn extremum(&self, value: ValueId) -> Option<(Predicate, [ValueId; 2])> {
        if let Some(order) = self.intrinsic(value).and_then(extremum_order) {
            return Some((order, self[value].args().try_into().ok()?));
        }
        let [condition, yes, no] = self.as_op(value, Op::Select)?;
        let test = self.int_comparison(condition).filter(|it| !it.predicate.is_equality())?;
        let picks_compared = [yes, no] == [test.left, test.right] || [no, yes] == [test.left, test.right];
        picks_compared.then(|| (test.given(yes == test.left).predicate.strict(), [test.left, test.right]))
    }

    /// The operation, its sign and its operands, if `value` is field `field` of a call that reports overflow.
    fn checked_part(&self, value: ValueId, field: u32) -> Option<(Op, bool, [ValueId; 2])> {
        let [call] = self.as_op(value, Op::ExtractValue)?;
        let (op, is_signed) = checked_operation(self.intrinsic(call)?)?;
        (self[value].indices() == [field]).then(|| (op, is_signed, [self[call].operands[0], self[call].operands[1]]))
    }

    fn recurrence(&self, phi: ValueId) -> Option<Recurrence> {
        let values: [ValueId; 2] = self.as_op(phi, Op::Phi)?;
        (0..2).find_map(|index| {
            let next = self.instruction(values[index]).filter(|next| next.op.is_binary())?;
            let step = next.operands[1 - next.operands.iter().position(|&operand| operand == phi)?];
            let (entry, latch) = (self[phi].blocks[1 - index], self[phi].blocks[index]);
            Some(Recurrence { start: values[1 - index], step, next: values[index], entry, latch })
        })
    }

    /// The scalar that a shuffle spreads over all lanes.
    fn broadcast_of(&self, value: ValueId) -> Option<ValueId> {
        let [inserted, _] = self.as_op(value, Op::ShuffleVector)?;
        let [_, lane, index] = self.as_op(inserted, Op::InsertElement)?;
        (self.is_zero(index) && self[value].mask().iter().all(|lane| lane.unwrap_or(0) == 0)).then_some(lane)
    }

    /// The source of a `bitcast` that keeps the lanes apart.
    fn recast_lanes_of(&self, value: ValueId) -> Option<ValueId> {
        let [source] = self.as_op(value, Op::BitCast)?;
        (self.lanes(self.value_type(source)) == self.lanes(self.value_type(value))).then_some(source)
    }

    /// Whether one is sure to be minus the other. `needs_nsw` asks that the subtraction cannot wrap.
    fn are_negations(&self, a: ValueId, b: ValueId, needs_nsw: bool) -> bool {
        let is_safe = |value| !needs_nsw || self.flags(value).contains(Flags::NSW);
        (self.neg_of(a) == Some(b) && is_safe(a))
            || (self.neg_of(b) == Some(a) && is_safe(b))
            || (crate::fits!(self, [a, b], "sub(X, Y), sub(Y, X)").is_some() && is_safe(a) && is_safe(b))
    }

    /// The condition on which the end of `from` goes to `to`, and the outcome that it has then.
    fn edge_condition(&self, from: BlockId, to: BlockId) -> Option<(ValueId, bool)> {
        let (condition, [yes, no]) = self.terminator(from)?.as_fork()?;
        ((yes == to) != (no == to)).then_some((condition, yes == to))
    }

    /// The pointer behind constant offsets, and their sum. `only_in_bounds` stops at an offset without `inbounds`.
    fn without_offsets(&self, pointer: ValueId, only_in_bounds: bool) -> (ValueId, Int) {
        /// Unreachable code can hold a cycle.
        const MAX_STEPS: usize = 1000;
        let bits = self.index_bits(self.lane_type(pointer));
        let (mut at, mut offset) = (pointer, Int::zero(bits));
        for _ in 0..MAX_STEPS {
            at = match (self.operation(at), self.as_global(at).map(|global| &self[global])) {
                (Some(gep), _) if gep.op == Op::GetElementPtr => {
                    let step = self.constant_gep_offset(gep).map(|step| Int::new(64, step));
                    let is_allowed = !only_in_bounds || gep.flags.contains(Flags::INBOUNDS);
                    let Some(step) = step.filter(|step| is_allowed && step.signed_bits() <= bits) else { break };
                    offset = offset + step.sext(bits);
                    gep.operands[0]
                }
                (Some(cast), _) if matches!(cast.op, Op::BitCast | Op::AddrSpaceCast) => cast.operands[0],
                (Some(_), _) => match self.returned_argument(at) {
                    Some(argument) => argument,
                    None => break,
                },
                (_, Some(global)) => match global.kind {
                    ir::GlobalKind::Alias { aliasee } if !global.linkage.is_interposable() => aliasee,
                    _ => break,
                },
                _ => break,
            };
        }
        (at, offset)
    }

    /// The objects that a pointer may be derived from, through selects and phis too.
    fn possible_objects(&self, pointer: ValueId) -> Vec<ValueId> {
        self.pointer_sources(pointer).1
    }

    /// The same, after the number of values that were followed.
    fn pointer_sources(&self, pointer: ValueId) -> (usize, Vec<ValueId>) {
        let (mut pending, mut seen, mut objects) = (vec![pointer], rustc_hash::FxHashSet::default(), Vec::new());
        while let Some(at) = pending.pop().map(|it| self.underlying_object(it)) {
            match self.op(at) {
                _ if !seen.insert(at) => {}
                Some(Op::Select) => pending.extend(&self[at].operands[1..]),
                Some(Op::Phi) => pending.extend(&self[at].operands),
                _ => objects.push(at),
            }
        }
        (seen.len(), objects)
    }

    fn returned_argument(&self, call: ValueId) -> Option<ValueId> {
        let args = self.instruction(call)?.args();
        (0..args.len()).find(|&index| self.arg_has(call, index, "returned")).map(|index| args[index])
    }

    /// The alignment that the value itself promises.
    fn promised_align(&self, pointer: ValueId) -> u64 {
        const MAX_EXPONENT: u32 = 32;
        let align = if let Some(global) = self.as_global(pointer) {
            self[global].as_variable().map(|_| self.known_global_align(global))
        } else if let Some(param) = self.as_param(pointer) {
            param.attrs.int("align").or_else(|| Some(self.abi_align(param.attrs.ty("sret")?)))
        } else {
            match self.op(pointer) {
                Some(Op::Alloca) => self[pointer].align(),
                Some(Op::Load) => {
                    self.value_attachment(pointer, "align").and_then(|it| self.md_uint(self.md_operand(it, 0)?))
                }
                Some(Op::IntToPtr) if self.is_constant(pointer) => self
                    .as_int(self.operands(pointer)[0])
                    .map(|address| 1 << address.trailing_zeros().min(MAX_EXPONENT)),
                _ => self.result_attrs(pointer).find_map(|attrs| attrs.int("align")),
            }
        };
        align.unwrap_or(1)
    }

    /// The `range` attribute of an argument or of a call's result.
    fn range_attr(&self, value: ValueId) -> Option<Range> {
        let attrs = self.result_attrs(value).chain(self.as_param(value).map(|param| &param.attrs));
        attrs.filter_map(|attrs| attrs.range()).map(Range::from).reduce(|own, callee| own.intersect(&callee))
    }

    /// The pieces of an instruction's `!range`.
    fn range_pieces(&self, value: ValueId) -> Vec<Range> {
        let Some(node) = self.value_attachment(value, "range") else { return Vec::new() };
        let bound = |operand: Option<ir::MdId>| self.splat_int(self.md_value(operand?)?);
        self.md_operands(node)
            .chunks_exact(2)
            .filter_map(|pair| Some(Range::new(bound(pair[0])?, bound(pair[1])?)))
            .collect()
    }

    /// How the function of `place`, an instruction or argument, treats the denormals of this type.
    fn denormals(&self, place: ValueId, ty: TypeId) -> Denormals {
        match (self.owner(place), self.float_kind(self.scalar_type(ty))) {
            (Some(function), Some(kind)) => Denormals::of(self.func(function), kind),
            _ => Denormals::UNKNOWN,
        }
    }

    /// Whether an object may lie at address zero of the space that `pointer` points into.
    fn null_is_valid(&self, pointer: ValueId) -> bool {
        self.type_address_space(self.lane_type(pointer)) != Some(0)
            || self.owner(pointer).is_some_and(|function| self.func(function).has_attr("null_pointer_is_valid"))
    }
}
