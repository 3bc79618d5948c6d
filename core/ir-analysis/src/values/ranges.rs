//! The range of an integer, mostly from a constant operand of the one instruction that makes it, and overflow.

use ir::{Flags, Int, Op, Predicate, TypeId, ValueId, intrinsic};

use super::*;
use crate::{ValueDominance, fits};

const LARGEST_HALF: i32 = 65504;

impl Query<'_> {
    /// `prefers_signed` chooses between `nsw` and `nuw` where an operation has both.
    pub fn range(self, value: ValueId, prefers_signed: bool) -> Range {
        let (ir, full) = (self.ir, Range::full(self.ir.width(value)));
        if self.is_exhausted() {
            return full;
        }
        if ir.is_constant(value) {
            let lanes = ir.listed_lanes(&value).iter().filter(|&&lane| !ir.is_poison(lane));
            let each = lanes.map(|&lane| ir.splat_int(lane).map_or(full.clone(), Range::from));
            return each.reduce(|a, b| a.union(&b)).unwrap_or(full);
        }
        let mut range = self.range_by_rule(value, prefers_signed).unwrap_or(full);
        let listed = ir.range_pieces(value).into_iter().reduce(|a, b| a.union(&b));
        for promised in listed.iter().chain(&ir.range_attr(value)) {
            range = range.intersect(promised);
        }
        for (call, condition) in self.assumed_about(value) {
            if let Some(test) = ir.int_comparison(condition).filter(|it| it.left == value) {
                range = range
                    .intersect(&Range::allowed_by(test.predicate, &self.deeper().at(call).range(test.right, false)));
            }
        }
        range
    }

    /// The same, narrowed by the known bits.
    pub(crate) fn range_with_bits(self, value: ValueId, is_signed: bool) -> Range {
        let by_rule = Query::new(self.ir).range(value, is_signed);
        Range::from_known_bits(&self.bits(value), is_signed).intersect_as(&by_rule, Prefer::sign(is_signed))
    }

    fn range_by_rule(self, value: ValueId, prefers_signed: bool) -> Option<Range> {
        let (ir, width, inst) = (self.ir, self.ir.width(value), self.ir.instruction(value)?);
        match (inst.op, &inst.operands[..]) {
            (Op::And, _) if fits!(ir, [value], "and[X, neg(X)]").is_some() => Some(magnitudes(width, false)),
            (op, &[a, b]) if op.is_binary() => {
                let drops_nuw = prefers_signed && !op.is_shift() && inst.flags.contains(Flags::NSW);
                let flags = if drops_nuw { inst.flags - Flags::NUW } else { inst.flags };
                ir.splat_int(b)
                    .and_then(|it| with_right(op, it, flags))
                    .or_else(|| with_left(op, ir.splat_int(a)?, flags))
            }
            (Op::Call, _) => self.range_of_call(value),
            (Op::Select, &[_, yes, no]) => {
                let arms = self.deeper().range(yes, prefers_signed).union(&self.deeper().range(no, prefers_signed));
                Some(self.range_of_choice(value).map_or(arms.clone(), |it| arms.intersect(&it)))
            }
            (Op::FpToUi | Op::FpToSi, &[source]) if ir.lane_type(source) == TypeId::HALF => {
                let is_signed = inst.op == Op::FpToSi;
                let least = Int::new(width, if is_signed { -LARGEST_HALF } else { 0 });
                (width >= 16 + u32::from(is_signed)).then(|| Range::inclusive(least, Int::new(width, LARGEST_HALF)))
            }
            _ => None,
        }
    }

    fn range_of_call(self, call: ValueId) -> Option<Range> {
        let (ir, id, width) = (self.ir, self.ir.intrinsic(call)?, self.ir.width(call));
        let args = ir[call].args();
        let count_up_to = |most: u32| Some(Range::inclusive(Int::zero(width), Int::new(width, most)));
        match id {
            intrinsic::CTLZ | intrinsic::CTTZ => count_up_to(width - u32::from(ir.is_one(args[1]))),
            intrinsic::CTPOP => count_up_to(width),
            intrinsic::ABS => Some(magnitudes(width, ir.is_one(args[1]))),
            _ if saturating_operation(id).is_some() || extremum_order(id).is_some() => {
                let mut ranges = [Range::full(width), Range::full(width)];
                let (index, constant) =
                    args.iter().enumerate().find_map(|(index, &it)| Some((index, ir.splat_int(it)?)))?;
                ranges[index] = constant.into();
                Range::of_intrinsic(id, &ranges)
            }
            _ => None,
        }
    }

    fn range_of_choice(self, select: ValueId) -> Option<Range> {
        let (ir, width) = (self.ir, self.ir.width(select));
        let SelectPattern { choice, left, right } = Query::new(ir).select_pattern(select)?;
        Some(match choice.order() {
            Some(order) => Range::compared(order.non_strict(), &ir.splat_int(left).or(ir.splat_int(right))?),
            None if choice == Choice::Abs => magnitudes(width, fits!(ir, [left, right], "X, sub+nsw(0, X)").is_some()),
            None => Range::compared(Predicate::Sle, &Int::zero(width)),
        })
    }

    /// Whether an `add`, `sub` or `mul` of the two would wrap.
    pub fn overflow(self, op: Op, a: ValueId, b: ValueId, is_signed: bool) -> Overflow {
        let ir = self.ir;
        let takes_a_part = match is_signed {
            true => fits!(ir, [a, b], "X, srem/sub+nsw(X, _)"),
            false => fits!(ir, [a, b], "X, urem/sub+nuw(X, _)"),
        };
        if op == Op::Sub && takes_a_part.is_some() && self.is_never_undef(a) {
            return Overflow::Never;
        }
        if is_signed && op == Op::Mul {
            let spare = self.count_sign_bits(a) + self.count_sign_bits(b) - 1;
            let fits =
                spare > ir.width(a) || (spare == ir.width(a) && (self.is_non_negative(a) || self.is_non_negative(b)));
            return if fits { Overflow::Never } else { Overflow::Maybe };
        }
        if is_signed && self.count_sign_bits(a) > 1 && self.count_sign_bits(b) > 1 {
            return Overflow::Never;
        }
        if !is_signed
            && op == Op::Sub
            && let Some(is_ordered) = self.decided_on_entry(Comparison::new(Predicate::Uge, a, b))
        {
            return if is_ordered { Overflow::Never } else { Overflow::AlwaysLow };
        }
        self.range_with_bits(a, is_signed).overflow(op, &self.range_with_bits(b, is_signed), is_signed)
    }

    /// Whether an `add` with a sign cannot wrap, by its flag, its operands, or what is assumed of its result.
    pub fn is_signed_sum_safe(self, sum: ValueId) -> bool {
        let Some([a, b]) = self.ir.as_op(sum, Op::Add) else { return false };
        let assumed = self.with_assumed_bits(sum, KnownBits::unknown(self.ir.width(sum)));
        let shares_sign = |operand| {
            let range = self.range_with_bits(operand, true);
            (assumed.is_non_negative() && range.is_all_non_negative())
                || (assumed.is_negative() && range.is_all_negative())
        };
        self.ir.flags(sum).contains(Flags::NSW)
            || self.overflow(Op::Add, a, b, true) == Overflow::Never
            || shares_sign(a)
            || shares_sign(b)
    }

    /// Whether the result of a call that reports overflow is used only where a branch has found none.
    pub fn is_overflow_guarded(self, call: ValueId) -> bool {
        let (ir, Some(tree)) = (self.ir, self.scope.dominators) else { return false };
        let field = |index| ir.users(call).filter(move |&user| ir[user].indices() == [index]);
        let guards = |branch: ValueId| {
            let Some((_, [_, safe])) = ir[branch].as_fork() else { return false };
            let edge = (ir[branch].parent, safe);
            field(0).all(|it| {
                tree.edge_dominates(ir, edge, ir[it].parent)
                    || ir.uses(it).all(|at| tree.edge_dominates_use(ir, edge, at))
            })
        };
        ir.users(call).all(|user| ir[user].op == Op::ExtractValue) && field(1).flat_map(|it| ir.users(it)).any(guards)
    }
}

fn magnitudes(width: u32, least_is_poison: bool) -> Range {
    Range::inclusive(Int::zero(width), Int::min_signed(width) - i64::from(least_is_poison))
}

/// The results of `x op constant`.
fn with_right(op: Op, constant: Int, flags: Flags) -> Option<Range> {
    let (width, any) = (constant.bits(), Range::full(constant.bits()));
    let promise = if flags.contains(Flags::NUW) { Flags::NUW } else { flags };
    match op {
        Op::And => Some(Range::compared(Predicate::Ule, &constant)),
        Op::Or => Some(Range::compared(Predicate::Uge, &constant)),
        Op::Add => Some(any.binary(op, &constant.into(), promise)),
        _ if op.is_shift() && constant.limited(width) < width => Some(any.binary(op, &constant.into(), Flags::empty())),
        _ if op.is_division() && !constant.is_zero() => Some(match op {
            Op::SRem => Range::new(-constant.abs() + 1, constant.abs()),
            _ => any.binary(op, &constant.into(), Flags::empty()),
        }),
        _ => None,
    }
}

/// The results of `constant op x`.
fn with_left(op: Op, constant: Int, flags: Flags) -> Option<Range> {
    let (width, zero) = (constant.bits(), Int::zero(constant.bits()));
    let between = |a: Int, b: Int| Range::inclusive(a.smin(&b), a.smax(&b));
    let farthest =
        if flags.contains(Flags::EXACT) && !constant.is_zero() { constant.trailing_zeros() } else { width - 1 };
    let (nuw, nsw) = (flags.contains(Flags::NUW), flags.contains(Flags::NSW));
    Some(match op {
        Op::Sub if nuw => Range::inclusive(zero, constant),
        Op::Sub if nsw => Range::from(constant).saturating(op, &Range::full(width), true),
        Op::UDiv | Op::URem => Range::inclusive(zero, constant),
        Op::SRem => between(zero, constant),
        Op::SDiv if constant.is_min_signed() => Range::inclusive(constant.clone(), constant.lshr(1)),
        Op::SDiv => between(-&constant, constant),
        Op::AShr => between(constant.ashr(farthest), constant),
        Op::LShr => Range::inclusive(constant.lshr(farthest), constant),
        Op::Shl if nuw => Range::inclusive(constant.clone(), constant.shl(constant.leading_zeros())),
        Op::Shl if nsw => between(constant.shl(constant.sign_bits() - 1), constant),
        Op::Shl => Range::inclusive(&constant & 1, Int::high_ones(width, constant.count_ones())),
        _ => return None,
    })
}
