//! The range of an integer in a block, from how it is made and from the branches that lead there.

use ir_analysis::fits;
use ir_analysis::values::{Choice, Comparison, KnownBits, MAX_DEPTH, Query, Range, Scope, Shapes, without_wrapping};

use crate::prelude::*;

/// How many steps one question may take before its answer is "anything".
const MAX_STEPS: u32 = 500;

type Question = (ValueId, BlockId);
/// A range, or the question that must be answered first.
type Answer = std::result::Result<Range, Question>;

#[derive(Default)]
pub(super) struct BlockRanges {
    known: FxHashMap<Question, Range>,
    /// A question that comes up again while it is open has a cycle, and gets the full range.
    open: OrderedSet<Question>,
}

impl BlockRanges {
    pub fn at(&mut self, ir: &Module, value: ValueId, place: ValueId) -> Range {
        let root = (value, ir[place].parent);
        self.open.extend(self.seen_from(ir, value, place).err());
        for _ in 0..MAX_STEPS {
            let Some(&question) = self.open.last() else { break };
            match self.work_out(ir, question) {
                Ok(range) => {
                    self.known.insert(question, range);
                    self.open.pop();
                }
                Err(earlier) => _ = self.open.insert(earlier),
            }
        }
        self.open.clear();
        let full = Range::full(ir.width(value));
        self.known.entry(root).or_insert(full.clone());
        self.seen_from(ir, value, place).unwrap_or(full)
    }

    fn seen_from(&self, ir: &Module, value: ValueId, place: ValueId) -> Answer {
        let (question, full) = ((value, ir[place].parent), Range::full(ir.width(value)));
        match self.known.get(&question) {
            _ if ir.is_constant(value) => Ok(ir.as_int(value).map_or(full, |it| it.clone().into())),
            Some(range) => Ok(self.with_assumptions(ir, value, place, range.clone())),
            None if self.open.contains(&question) => Ok(full),
            None => Err(question),
        }
    }

    fn with_assumptions(&self, ir: &Module, value: ValueId, place: ValueId, range: Range) -> Range {
        let assumed = Scope::default().assuming().at(place).on(ir).assumed_about(value);
        let local = assumed.filter(|&(call, _)| ir[call].parent == ir[place].parent);
        local.fold(range, |range, (_, condition)| meet(range, plainly_given(ir, value, condition, true)))
    }

    fn work_out(&self, ir: &Module, (value, block): Question) -> Answer {
        let (bits, is_local) = (ir.width(value), ir.block_of(value) == Some(block));
        if is_local && ir[value].op != Op::Phi {
            return self.of_instruction(ir, value);
        }
        if ir.is_entry(block) {
            return Ok(ir.range_attr(value).unwrap_or(Range::full(bits)));
        }
        let edges: Vec<(ValueId, BlockId)> = match is_local {
            true => ir[value].incoming().collect(),
            false => ir.preds(block).filter(|&pred| pred != block).map(|pred| (value, pred)).collect(),
        };
        let mut range = Range::empty(bits);
        for (incoming, from) in edges {
            if range.is_full() {
                break;
            }
            let by_edge =
                if ir.is_constant(incoming) { Range::full(bits) } else { self.on_edge(ir, incoming, from, block)? };
            let before =
                if by_edge.single().is_some() { by_edge.clone() } else { self.seen_from(ir, incoming, ir.end(from))? };
            range = range.union(&meet(by_edge, before));
        }
        Ok(range)
    }

    fn of_instruction(&self, ir: &Module, value: ValueId) -> Answer {
        let (inst, bits) = (&ir[value], ir.width(value));
        let of = |operand| self.seen_from(ir, operand, value);
        let listed = || ir.range_pieces(value).into_iter().reduce(|a, b| a.union(&b));
        let promised = ir.range_attr(value).or_else(listed).unwrap_or(Range::full(bits));
        Ok(match (inst.op, &inst.operands[..]) {
            (Op::Trunc | Op::ZExt | Op::SExt, &[source]) => resized(ir, value, of(source)?),
            (op, &[a, b]) if op.is_binary() => self.of_operation(ir, value, op, [a, b])?,
            (Op::Select, &[condition, yes, no]) => of_select(ir, value, condition, [(yes, of(yes)?), (no, of(no)?)]),
            (Op::ExtractValue, &[whole]) => match (ir.checked_part(value, 0), ir.as_op(whole, Op::InsertValue)) {
                (Some((op, _, operands)), _) => self.of_operation(ir, value, op, operands)?,
                (_, Some([_, member])) if ir[whole].indices() == inst.indices() => of(member)?,
                _ => promised,
            },
            (Op::Call, _)
                if ir.intrinsic(value).is_some_and(|id| Range::of_intrinsic(id, &[Range::full(1)]).is_some()) =>
            {
                let args = inst.args().iter().map(|&arg| of(arg)).collect::<std::result::Result<Vec<_>, _>>()?;
                ir.intrinsic(value)
                    .and_then(|id| Range::of_intrinsic(id, &args))
                    .map_or(promised.clone(), |it| it.intersect(&promised))
            }
            _ => promised,
        })
    }

    /// An operand that is one of two constants is taken case by case, with what the condition says of the other.
    fn of_operation(&self, ir: &Module, inst: ValueId, op: Op, operands: [ValueId; 2]) -> Answer {
        let mut ranges = Vec::new();
        for side in 0..2 {
            let range = self.seen_from(ir, operands[side], inst)?;
            if let Some(it) = fits!(ir, [operands[1 - side]], "select(C, #Y, #N)")
                && Scope::default().assuming().on(ir).is_never_undef(it['C'])
            {
                let [yes, no] = [('Y', true), ('N', false)].map(|(arm, holds)| {
                    let mut pair =
                        [range.intersect(&plainly_given(ir, operands[side], it['C'], holds)), it.int(ir, arm).into()];
                    pair.rotate_left(side);
                    pair[0].binary(op, &pair[1], ir[inst].flags)
                });
                return Ok(yes.union(&no));
            }
            ranges.push(range);
        }
        Ok(ranges[0].binary(op, &ranges[1], ir[inst].flags))
    }

    /// What taking an edge says of a value.
    fn on_edge(&self, ir: &Module, value: ValueId, from: BlockId, to: BlockId) -> Answer {
        let (end, full) = (&ir[ir.end(from)], Range::full(ir.width(value)));
        if end.op == Op::Switch {
            let tested = end.operands[0];
            let cases = end.incoming().skip(1).filter_map(|(case, target)| Some((ir.as_int(case)?, target == to)));
            let outcome =
                |case: &Int| if value == tested { case.clone().into() } else { computed_from(ir, value, tested, case) };
            return Ok(match end.blocks[0] == to {
                true if value == tested => {
                    cases.filter(|it| !it.1).fold(full, |range, (case, _)| range.without(&outcome(case)))
                }
                true => full,
                false => cases.filter(|it| it.1).fold(full.inverse(), |range, (case, _)| range.union(&outcome(case))),
            });
        }
        let Some((condition, holds)) = ir.edge_condition(from, to) else { return Ok(full) };
        let plainly =
            |it| if it == condition { Int::new(1, holds).into() } else { plainly_given(ir, it, condition, holds) };
        let direct = given(ir, value, condition, holds, 0, &|bound, test| self.seen_from(ir, bound, test))?;
        Ok(match ir.op(value) {
            _ if value == condition => plainly(value),
            _ if !direct.is_full() => direct,
            Some(Op::Trunc | Op::ZExt | Op::SExt) => resized(ir, value, plainly(ir[value].operands[0])),
            Some(op) if op.is_binary() || op == Op::Freeze => {
                let fixed =
                    ir[value].operands.iter().find_map(|&operand| Some((operand, plainly(operand).single()?.clone())));
                fixed.map_or(full, |(operand, number)| computed_from(ir, value, operand, &number))
            }
            _ => full,
        })
    }
}

/// What two facts say together. Where they contradict each other, llc keeps one that names a single number.
fn meet(a: Range, b: Range) -> Range {
    let single = [&a, &b].into_iter().find(|it| it.single().is_some() && !a.is_empty() && !b.is_empty());
    single.cloned().unwrap_or_else(|| a.intersect(&b))
}

fn resized(ir: &Module, cast: ValueId, source: Range) -> Range {
    let (bits, loses_nothing) = (ir.width(cast), ir[cast].flags.contains(Flags::NUW) && !source.is_full());
    let kept = Range::inclusive(Int::zero(source.bits()), Int::low_ones(source.bits(), bits));
    if loses_nothing { source.intersect(&kept) } else { source }.resize(bits, ir[cast].op == Op::SExt)
}

/// The value of an instruction when one operand is `number` and any other is a constant.
fn computed_from(ir: &Module, value: ValueId, operand: ValueId, number: &Int) -> Range {
    let of = |it| if it == operand { Some(number) } else { ir.as_int(it) };
    let result = match ir.operation(value).map(|it| (it.op, it.operands)) {
        Some((Op::Trunc | Op::ZExt | Op::SExt | Op::Freeze, &[source])) if source == operand => {
            return resized(ir, value, number.clone().into());
        }
        Some((op, &[a, b])) if op.is_binary() => of(a).zip(of(b)).and_then(|(a, b)| op.on_ints(a, b)),
        _ => None,
    };
    result.map_or(Range::full(ir.width(value)), Range::from)
}

fn of_select(ir: &Module, select: ValueId, condition: ValueId, arms: [(ValueId, Range); 2]) -> Range {
    let range_of = |value| arms.iter().find(|arm| arm.0 == value).map(|arm| &arm.1);
    if let Some(pattern) = Query::new(ir).select_pattern(select).filter(|_| arms.iter().any(|arm| !arm.1.is_full()))
        && let (Some(left), Some(right)) = (range_of(pattern.left), range_of(pattern.right))
    {
        return match pattern.choice.order() {
            Some(order) => left.extremum(order, right),
            None if pattern.choice == Choice::Abs => left.abs(false),
            None => left.abs(false).negated(),
        };
    }
    let is_sound = Scope::default().assuming().on(ir).is_never_undef(condition);
    let narrowed = |(arm, range): &(ValueId, Range), holds| match is_sound {
        true => meet(range.clone(), plainly_given(ir, *arm, condition, holds)),
        false => range.clone(),
    };
    narrowed(&arms[0], true).union(&narrowed(&arms[1], false))
}

/// What the outcome of a condition says of a value, where only constants count as bounds.
fn plainly_given(ir: &Module, value: ValueId, condition: ValueId, holds: bool) -> Range {
    let full = |value| Range::full(ir.width(value));
    let constant = |bound, _| Ok(ir.as_int(bound).map_or(full(bound), |it| it.clone().into()));
    given(ir, value, condition, holds, 0, &constant).unwrap_or(full(value))
}

/// `bounds` gives the range of the other side at a comparison.
fn given(
    ir: &Module,
    value: ValueId,
    condition: ValueId,
    holds: bool,
    depth: u32,
    bounds: &dyn Fn(ValueId, ValueId) -> Answer,
) -> Answer {
    let bits = ir.width(value);
    let of_part = |part, holds| given(ir, value, part, holds, depth + 1, bounds);
    if let Some(test) = ir.int_comparison(condition).map(|it| it.given(holds)) {
        for test in [test, test.swapped()] {
            if let Some(offset) = offset_from(ir, value, test) {
                return Ok(Range::allowed_by(test.predicate, &bounds(test.right, condition)?).shifted(&-offset));
            }
        }
        return Ok(through_operation(ir, value, test).unwrap_or(Range::full(bits)));
    }
    Ok(if ir.as_op(condition, Op::Trunc) == Some([value]) {
        match ir[condition].flags.contains(Flags::NUW) {
            true => Int::new(bits, holds).into(),
            false => Range::from(Int::new(bits, -i32::from(!holds))).inverse(),
        }
    } else if let Some((op, is_signed, [_, other])) = ir.checked_part(condition, 1).filter(|it| it.2[0] == value)
        && let Some(other) = ir.as_int(other)
    {
        let safe = Range::never_wrapping(op, &other.clone().into(), is_signed);
        if holds { safe.inverse() } else { safe }
    } else if depth + 1 == MAX_DEPTH {
        Range::full(bits)
    } else if let Some(opposite) = ir.not_of(condition) {
        of_part(opposite, !holds)?
    } else if let Some([a, b]) = ir.as_junction(condition, holds) {
        meet(of_part(a, holds)?, of_part(b, holds)?)
    } else if let Some([a, b]) = ir.as_junction(condition, !holds) {
        of_part(a, holds)?.union(&of_part(b, holds)?)
    } else {
        Range::full(bits)
    })
}

/// What to add to `value` so that the comparison holds for it in place of its left side.
fn offset_from(ir: &Module, value: ValueId, test: Comparison) -> Option<Int> {
    let pair = [value, test.left];
    let bounds_it = match test.predicate.strict() {
        Predicate::Ult => fits!(ir, pair, "X, or[X, _]").is_some(),
        Predicate::Ugt => fits!(ir, pair, "X, and[X, _]").is_some(),
        _ => false,
    };
    let ahead = fits!(ir, pair, "X, addlike(X, #C)").map(|it| it.int(ir, 'C'));
    let behind = fits!(ir, pair, "addlike(X, #C), X").map(|it| -it.int(ir, 'C'));
    ahead.or(behind).or((value == test.left || bounds_it).then(|| Int::zero(ir.width(value))))
}

/// For a comparison of some function of `value`.
fn through_operation(
    ir: &Module,
    value: ValueId,
    Comparison { predicate, left, right, .. }: Comparison,
) -> Option<Range> {
    let (bits, pair) = (ir.width(value), [value, left]);
    if predicate.is_equality()
        && fits!(ir, [left, right, value], "A, B, sub[A | ptrtoint(A), B | ptrtoint(B)]").is_some()
    {
        return Some(Range::compared(predicate, &Int::zero(bits)));
    }
    let bound = ir.as_int(right)?;
    let passing = Range::compared(predicate, bound);
    if fits!(ir, pair, "X, @ctpop(X)").is_some() {
        let [fewest, most] = [passing.umin(), passing.umax()].map(|count| count.limited(bits));
        return Some(Range::inclusive(Int::low_ones(bits, fewest), Int::high_ones(bits, most)));
    }
    if let Some(mask) = fits!(ir, pair, "X, and(X, #M)").filter(|_| predicate.is_equality()).map(|it| it.int(ir, 'M')) {
        let known = KnownBits::from(bound.clone()).map(|it| it & &mask);
        return Some(if predicate == Predicate::Eq {
            Range::from_known_bits(&known, false)
        } else {
            Range::masked_unequal(&mask, bound)
        });
    }
    if fits!(ir, pair, "X, urem/trunc(X)").is_some() {
        return Some(Range::compared(Predicate::Uge, &passing.umin().zext(bits)));
    }
    let amount = fits!(ir, pair, "X, ashr(X, #N)")
        .filter(|_| predicate.is_signed() && !passing.is_full() && !passing.is_empty())?
        .int(ir, 'N');
    let threshold =
        without_wrapping(Op::Shl, if predicate.is_less() { &passing.upper } else { &passing.lower }, &amount, true)?;
    Some(Range::compared(if predicate.is_less() { Predicate::Slt } else { Predicate::Sge }, &threshold))
}
