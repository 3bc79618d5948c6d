//! Whether an integer or a pointer is never zero.

use ir::{Flags, GepStep, Int, Linkage, Op, Operation, Predicate, ValueId, intrinsic};
use rustc_hash::FxHashSet;

use super::{Comparison, Query, Range, Shapes};
use crate::{ValueDominance, fits};

/// How many uses of a value are searched for one that rules out zero.
const MAX_USES: usize = 20;

impl Query<'_> {
    pub fn is_non_zero(self, value: ValueId) -> bool {
        let (ir, next) = (self.ir, self.deeper());
        if ir.is_constant(value) && !ir.is_constant_expr(value) {
            return self.is_non_zero_constant(value);
        }
        if (ir.is_argument(value) && ir.range_attr(value).is_some_and(|it| !it.contains_zero()))
            || self.is_assumed_non_zero(value)
        {
            return true;
        }
        if self.is_exhausted() {
            return false;
        }
        let is_promised = ir.as_param(value).is_some_and(|param| {
            let has_object =
                ["byval", "inalloca", "preallocated", "dereferenceable"].iter().any(|it| param.attrs.has(it));
            param.attrs.has("nonnull") || (has_object && !ir.null_is_valid(value))
        });
        let rounded_up = fits!(ir, [value], "add/or[lshr(X, #S), zext(ne(and(X, #M), 0))]").filter(|it| {
            it.int(ir, 'M').is_mask() && it.int(ir, 'M').count_ones() == it.int(ir, 'S').limited(u32::MAX)
        });
        is_promised
            || ir
                .operation(value)
                .is_some_and(|it| next.makes_non_zero(value, it).unwrap_or_else(|| next.bits(value).is_non_zero()))
            || (!ir.is_constant(value) && ir.uses(value).take(MAX_USES).any(|at| self.rules_out_zero(value, at)))
            || rounded_up.is_some_and(|it| next.is_non_zero(it['X']))
    }

    fn is_non_zero_constant(self, value: ValueId) -> bool {
        let ir = self.ir;
        if let Some(mut lanes) = self.constant_lanes(value) {
            return lanes.all(|lane| ir.is_poison(lane) || ir.as_int(lane).is_some_and(|it| !it.is_zero()));
        }
        match ir.as_global(value) {
            Some(global) => {
                let is_placed_freely = ir.global_attachment(global, "absolute_symbol").is_none();
                is_placed_freely && ir[global].linkage != Linkage::ExternWeak && ir[global].address_space == 0
            }
            None if ir.is_poison(value) => ir.is_vector(ir.value_type(value)),
            None => ir.splat_int(value).is_some_and(|it| !it.is_zero()),
        }
    }

    /// Whether the left side of a comparison that holds cannot be zero.
    fn excludes_zero(self, test: Comparison) -> bool {
        match test.predicate {
            Predicate::Ugt => true,
            Predicate::Ne => fits!(self.ir, [test.right], "0").is_some(),
            predicate => {
                self.ir.all_ints(test.right, |bound| !predicate.holds_for_ints(&Int::zero(bound.bits()), bound))
            }
        }
    }

    fn outcome_excludes_zero(self, value: ValueId, condition: ValueId, holds: bool) -> bool {
        self.ir
            .int_comparison(condition)
            .and_then(|it| it.given(holds).about(value))
            .is_some_and(|it| self.excludes_zero(it))
    }

    fn is_assumed_non_zero(self, value: ValueId) -> bool {
        let ir = self.ir;
        let says_so = |(_, condition): (ValueId, ValueId)| {
            let mut sides = ir.operands(condition).iter().copied();
            let side = sides.find(|&side| side == value || ir.as_op(side, Op::PtrToInt) == Some([value]));
            side.is_some_and(|side| self.outcome_excludes_zero(side, condition, true))
        };
        self.assumed_about(value).any(says_so)
            || !self.assumed_bundles(value, "nonnull").is_empty()
            || (!self.assumed_bundles(value, "dereferenceable").is_empty() && !ir.null_is_valid(value))
    }

    /// Whether the place cannot be reached, given this use, if the value is zero.
    fn rules_out_zero(self, value: ValueId, at: ir::Use) -> bool {
        let (ir, Some(place), Some(tree)) = (self.ir, self.scope.place, self.scope.dominators) else { return false };
        let Some(user) = ir.instruction(at.user).filter(|user| user.is_placed()) else { return false };
        let has = |attr| ir.arg_has(at.user, at.index, attr);
        match user.op {
            Op::Call | Op::Invoke => {
                ((has("nonnull") && has("noundef")) || (has("dereferenceable") && !ir.null_is_valid(value)))
                    && tree.value_dominates(ir, at.user, place)
            }
            Op::Load | Op::Store => {
                user.address() == Some(value) && !ir.null_is_valid(value) && tree.value_dominates(ir, at.user, place)
            }
            op if op.is_division() => user.operands[1] == value && self.is_sure_to_run(at.user, false),
            _ => {
                let Some(holds) = [true, false].into_iter().find(|&it| self.outcome_excludes_zero(value, at.user, it))
                else {
                    return false;
                };
                let (mut pending, mut seen): (Vec<_>, _) = (ir.users(at.user).collect(), FxHashSet::default());
                while let Some(user) = pending.pop() {
                    if holds && ir.as_both(user).is_some() && seen.insert(user) {
                        pending.extend(ir.users(user));
                    } else if let Some((_, targets)) = ir[user].as_fork()
                        && tree.edge_dominates(ir, (ir[user].parent, targets[usize::from(!holds)]), ir[place].parent)
                    {
                        return true;
                    }
                }
                false
            }
        }
    }

    /// `None` leaves the answer to the known bits.
    fn makes_non_zero(self, value: ValueId, operation: Operation<'_>) -> Option<bool> {
        let (ir, width, op) = (self.ir, self.ir.width(value), operation.op);
        let loses_nothing = operation.flags.intersects(Flags::NO_WRAP | Flags::EXACT);
        Some(match (op, operation.operands) {
            (Op::Alloca, _) => ir.address_space(value) == Some(0),
            (Op::GetElementPtr, _) if ir.is_ptr(ir.value_type(value)) => self.is_non_null_address(value, operation),
            (Op::BitCast, &[source]) if !ir.is_float(ir.lane_type(source)) && width % ir.width(source) == 0 => {
                self.in_all_lanes().is_non_zero(source)
            }
            (Op::IntToPtr, &[source]) if ir.width(source) <= width => self.is_non_zero(source),
            (Op::PtrToInt, &[source]) if ir.index_bits(ir.lane_type(source)) <= width => self.is_non_zero(source),
            (Op::ZExt | Op::SExt | Op::PtrToAddr, &[source]) => self.is_non_zero(source),
            (Op::Trunc | Op::Shl | Op::LShr | Op::AShr | Op::UDiv | Op::SDiv, &[a, ..]) if loses_nothing => {
                self.is_non_zero(a)
            }
            (Op::Add | Op::Sub | Op::Mul | Op::Xor, &[a, b]) => self.combine_to_non_zero(op, [a, b], operation.flags),
            (Op::Or, &[a, b]) => {
                self.fills_zero(a, b) || self.are_unequal(a, b) || self.is_non_zero(b) || self.is_non_zero(a)
            }
            (Op::Shl | Op::LShr | Op::AShr, &[a, b]) => self.keeps_a_bit(op, a, b),
            (Op::UDiv | Op::SDiv, &[a, b]) => {
                let magnitude = |it| if op == Op::SDiv { self.bits(it).abs(false) } else { self.bits(it) };
                !self.bits(a).is_unknown() && magnitude(a).one.uge(&magnitude(b).max(false))
            }
            (Op::Select, &[condition, yes, no]) => {
                let is_non_zero =
                    |arm, holds| self.is_non_zero(arm) || self.outcome_excludes_zero(arm, condition, holds);
                return (is_non_zero(yes, true) && is_non_zero(no, false)).then_some(true);
            }
            (Op::Phi, _) => {
                let comes_non_zero = |(it, from)| {
                    let edge = ir.edge_condition(from, ir[value].parent);
                    it == value
                        || edge.is_some_and(|(condition, holds)| self.outcome_excludes_zero(it, condition, holds))
                        || self.on_last_step().at_end_of(from).is_non_zero(it)
                };
                self.stays_non_zero(value) == Some(true) || ir[value].incoming().all(comes_non_zero)
            }
            (Op::InsertElement | Op::ExtractElement | Op::ShuffleVector, _) => {
                self.lane_sources(value)?.iter().all(|(query, source)| query.is_non_zero(*source))
            }
            (Op::Freeze, &[source]) => self.in_all_lanes().is_non_zero(source) && self.is_never_poison(source),
            (Op::Load, _) => {
                let has = |kind| ir.value_attachment(value, kind).is_some();
                has("nonnull")
                    || (has("dereferenceable") && !ir.null_is_valid(value))
                    || self.range_excludes_zero(value) == Some(true)
            }
            (Op::ExtractValue, _) => {
                let (op, _, pair) = ir.checked_part(value, 0)?;
                self.combine_to_non_zero(op, pair, Flags::empty())
            }
            (Op::Call | Op::Invoke, _) => return self.returns_non_zero(value),
            _ => return None,
        })
    }

    fn range_excludes_zero(self, inst: ValueId) -> Option<bool> {
        let pieces = self.ir.range_pieces(inst);
        (!pieces.is_empty()).then(|| !pieces.iter().any(Range::contains_zero))
    }

    /// Whether one is `x` and the other an extension of `x == 0`.
    fn fills_zero(self, a: ValueId, b: ValueId) -> bool {
        [[a, b], [b, a]].iter().any(|pair| fits!(self.ir, *pair, "X, zext/sext(eq(X, 0))").is_some())
    }

    fn combine_to_non_zero(self, op: Op, [a, b]: [ValueId; 2], flags: Flags) -> bool {
        let either = || self.is_non_zero(b) || self.is_non_zero(a);
        match op {
            Op::Mul if flags.intersects(Flags::NO_WRAP) => self.is_non_zero(a) && self.is_non_zero(b),
            Op::Mul => match (self.bits(a), self.bits(b)) {
                (odd, _) if odd.one.bit(0) => self.is_non_zero(b),
                (other, odd) if odd.one.bit(0) => other.is_non_zero() || self.is_non_zero(a),
                (x, y) => x.max_trailing_zeros() + y.max_trailing_zeros() < x.bits(),
            },
            _ if self.fills_zero(a, b) => true,
            Op::Add if flags.contains(Flags::NUW) => either(),
            Op::Add => {
                let (x, y) = (self.bits(a), self.bits(b));
                (x.either(&y).is_non_negative() && either())
                    || (x.either(&y).is_negative() && x.both(&y).one.count_ones() > 1)
                    || (x.is_non_negative() && self.is_power_of_two(b, false))
                    || (y.is_non_negative() && self.is_power_of_two(a, false))
                    || x.binary(Op::Add, &y, flags).is_non_zero()
            }
            _ => (self.ir.is_zero(a) && self.is_non_zero(b)) || self.are_unequal(a, b),
        }
    }

    fn keeps_a_bit(self, op: Op, shifted: ValueId, amount: ValueId) -> bool {
        let known = self.bits(shifted);
        if known.is_unknown() {
            return false;
        }
        let (width, most) = (known.bits(), self.bits(amount).max(false).limited(known.bits()));
        let lost = if op == Op::Shl { Int::high_ones(width, most) } else { Int::low_ones(width, most) };
        known.one.bit(if op == Op::Shl { 0 } else { width - 1 })
            || (most < width
                && (!known.one.is_subset_of(&lost) || (lost.is_subset_of(&known.zero) && self.is_non_zero(shifted))))
    }

    fn is_non_null_address(self, value: ValueId, gep: Operation<'_>) -> bool {
        let ir = self.ir;
        if !gep.flags.contains(Flags::NUW) && (!gep.flags.contains(Flags::INBOUNDS) || ir.null_is_valid(value)) {
            return false;
        }
        let mut query = self;
        let moves = |step| match step {
            GepStep::Field(offset) => offset > 0,
            GepStep::Scaled { stride: 0, .. } => false,
            GepStep::Scaled { index, .. } if ir.as_int(index).is_some() => !ir.is_zero(index),
            GepStep::Scaled { index, .. } => {
                let has_room = !query.is_exhausted();
                query = query.deeper();
                has_room && query.is_non_zero(index)
            }
        };
        self.is_non_zero(gep.operands[0]) || ir.gep_steps(gep).any(moves)
    }

    fn stays_non_zero(self, phi: ValueId) -> Option<bool> {
        let (ir, cycle) = (self.ir, self.ir.recurrence(phi)?);
        let (start, next) = (ir.splat_int(cycle.start).filter(|it| !it.is_zero())?, &ir[cycle.next]);
        Some(match next.op {
            _ if !next.flags.intersects(Flags::NO_WRAP | Flags::EXACT) => false,
            Op::Add => {
                next.flags.contains(Flags::NUW) || ir.splat_int(cycle.step)?.is_negative() == start.is_negative()
            }
            Op::Mul => !ir.splat_int(cycle.step)?.is_zero(),
            op => op.is_shift(),
        })
    }

    fn returns_non_zero(self, call: ValueId) -> Option<bool> {
        use intrinsic::*;
        let (ir, args) = (self.ir, self.ir[call].args());
        if ir.is_ptr(ir[call].ty) {
            if ir.result_has(call, "nonnull") || (ir.result_has(call, "dereferenceable") && !ir.null_is_valid(call)) {
                return Some(true);
            }
            if let Some(argument) = ir.aliased_argument(call, true) {
                return Some(self.is_non_zero(argument));
            }
        } else if let Some(answer) = self.range_excludes_zero(call) {
            return Some(answer);
        } else if ir.range_attr(call).is_some_and(|it| !it.contains_zero())
            || ir.returned_argument(call).is_some_and(|it| ir.value_type(it) == ir[call].ty && self.is_non_zero(it))
        {
            return Some(true);
        }
        let Some(id) = ir.intrinsic(call) else { return Some(false) };
        let is_non_zero = |it| self.bits(it).is_non_zero() || self.is_non_zero(it);
        Some(match (id, args) {
            (SSHL_SAT | USHL_SAT | ABS | BITREVERSE | BSWAP | CTPOP, &[a, ..]) => self.is_non_zero(a),
            (FSHL | FSHR, &[a, b, _]) if a == b => self.is_non_zero(a),
            (SSUB_SAT, &[a, b]) => ir.width(a) > 1 && self.combine_to_non_zero(Op::Sub, [a, b], Flags::empty()),
            (SADD_SAT, &[a, b]) => self.combine_to_non_zero(Op::Add, [a, b], Flags::NSW),
            (UMAX | UADD_SAT, &[a, b]) => self.combine_to_non_zero(Op::Add, [a, b], Flags::NUW),
            (SMAX, &[a, b]) => self.is_positive(b) || self.is_positive(a) || (is_non_zero(b) && is_non_zero(a)),
            (SMIN, &[a, b]) => self.is_negative(b) || self.is_negative(a) || (is_non_zero(b) && is_non_zero(a)),
            (UMIN, &[a, b]) => self.is_non_zero(a) && self.is_non_zero(b),
            (CTTZ, &[a, _]) => self.bits(a).zero.bit(0),
            (CTLZ, &[a, _]) => self.is_non_negative(a),
            (VECTOR_REVERSE, &[a]) => self.in_reversed_lanes(a).is_non_zero(a),
            (
                VECTOR_REDUCE_OR | VECTOR_REDUCE_UMAX | VECTOR_REDUCE_UMIN | VECTOR_REDUCE_SMAX | VECTOR_REDUCE_SMIN,
                &[a],
            ) => self.in_all_lanes().is_non_zero(a),
            _ => return None,
        })
    }
}
