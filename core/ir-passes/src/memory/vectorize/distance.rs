//! How many bytes lie between two addresses, where that is the same in every run.

use ir::GepStep;
use ir_analysis::values::Shapes;

use super::Vectorizer;
use crate::evolution::Expr;
use crate::prelude::*;

const MAX_SELECTS: u32 = 3;

impl Vectorizer<'_, '_> {
    /// It is as wide as the indices of `from`. Assumptions that hold at `place` count.
    pub(super) fn distance(&mut self, from: ValueId, to: ValueId, place: ValueId, selects: u32) -> Option<Int> {
        let ir = &*self.se.ir;
        let [(from, from_offset), (to, to_offset)] = [from, to].map(|pointer| ir.without_offsets(pointer, true));
        let [bits, other_bits] = [from, to].map(|base| 8 * ir.store_size(ir.value_type(base)) as u32);
        if bits != other_bits {
            return None;
        }
        let between_bases = if from == to {
            Int::zero(bits)
        } else {
            let [end, start] = [to, from].map(|base| self.se.of(base));
            self.fixed_difference(end, start)
                .or_else(|| self.distance_by_indices(from, to, place))
                .or_else(|| self.distance_by_arms(from, to, place, selects))?
        };
        Some((to_offset.sext(bits) - from_offset.sext(bits) + between_bases.sext(bits)).sext(from_offset.bits()))
    }

    fn fixed_difference(&mut self, a: Expr, b: Expr) -> Option<Int> {
        let difference = self.se.difference(a, b)?;
        self.se.range(difference, true).single().cloned()
    }

    /// For selects on one condition, whose arms are equally far apart.
    fn distance_by_arms(&mut self, from: ValueId, to: ValueId, place: ValueId, selects: u32) -> Option<Int> {
        let [condition, from_yes, from_no] = self.se.ir.as_op(from, Op::Select)?;
        let [other_condition, to_yes, to_no] = self.se.ir.as_op(to, Op::Select)?;
        if condition != other_condition || selects == MAX_SELECTS {
            return None;
        }
        let distance = self.distance(from_yes, to_yes, place, selects + 1)?;
        self.distance(from_no, to_no, place, selects + 1).filter(|other| *other == distance)
    }

    /// For addresses that differ only in their last index, which both extend from a narrower number.
    fn distance_by_indices(&mut self, from: ValueId, to: ValueId, place: ValueId) -> Option<Int> {
        let ir = &*self.se.ir;
        let split = |gep| ir.instruction(gep).filter(|it| it.op == Op::GetElementPtr)?.operands.split_last();
        let ((&from_index, from_rest), (&to_index, to_rest)) = (split(from)?, split(to)?);
        let (first, second) = (ir.instruction(from_index)?, ir.instruction(to_index)?);
        if from_rest != to_rest || (first.op, first.ty) != (second.op, second.ty) {
            return None;
        }
        let (Op::SExt | Op::ZExt, &[a], &[b]) = (first.op, &first.operands[..], &second.operands[..]) else {
            return None;
        };
        let GepStep::Scaled { stride, .. } = ir.gep_steps(ir.operation(from)?).last()? else { return None };
        if ir.instruction(b)?.ty != ir.value_type(a) {
            return None;
        }
        let no_wrap = if first.op == Op::SExt { Flags::NSW } else { Flags::NUW };
        let [start, end] = [a, b].map(|index| self.se.of(index));
        let step = self.fixed_difference(end, start)?;
        let is_exact = is_exact_by_flags(self.se.ir, a, b, &step, no_wrap) || {
            // The lower index has zeros enough to take up the step without a carry out of the top.
            let mut room = self.se.query().at(place).known_bits(if step.is_negative() { b } else { a }).zero;
            if no_wrap == Flags::NSW {
                room = room & Int::max_signed(step.bits());
            }
            room.uge(&step.abs())
        };
        is_exact.then(|| Int::new(step.bits(), stride) * step)
    }
}

/// Whether additions that are marked with `no_wrap` show that going from `a` to `b` by `step` does not wrap.
fn is_exact_by_flags(ir: &Module, a: ValueId, b: ValueId, step: &Int, no_wrap: Flags) -> bool {
    let terms = |sum: ValueId| ir.as_op::<2>(sum, Op::Add).filter(|_| ir.flags(sum).contains(no_wrap));
    let with_number =
        |sum| terms(sum).and_then(|[rest, number]| Some((rest, i128::from(ir.as_int(number)?.to_i64()?))));
    let Some(step) = step.to_i64().map(i128::from) else { return false };
    if with_number(b).is_some_and(|(_, number)| step <= number) {
        return true;
    }
    let are_a_step_apart = |x: ValueId, y: ValueId| {
        let [xs, ys] = [x, y].map(|term| [Some((term, 0)), with_number(term)].into_iter().flatten());
        xs.into_iter().any(|(rest, number)| ys.clone().any(|other| other == (rest, number + step)) && x != y)
    };
    let both_ways = |sum| terms(sum).into_iter().flat_map(|[x, y]| [(x, y), (y, x)]);
    both_ways(a).any(|(shared, x)| both_ways(b).any(|(other, y)| shared == other && are_a_step_apart(x, y)))
}
