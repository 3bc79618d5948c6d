//! The negative of a value without an `fneg`: by changing a constant, swapping operands or dropping another negation.
//!
//! Finding it makes the nodes, since whether a constant exists already is part of the cost.

use super::{has, hooks, is_zero};
use crate::known::MAX_DEPTH;
use crate::prelude::*;

#[derive(Clone, Copy)]
struct Negative {
    value: Value,
    /// It needs a negation fewer.
    saves: bool,
}

impl Combiner<'_> {
    pub(crate) fn negated_at_no_cost(&self, value: Value) -> Option<Value> {
        Some(negative(self, value, 0)?.value)
    }

    pub(super) fn negated_at_a_gain(&self, value: Value) -> Option<Value> {
        let found = negative(self, value, 0)?;
        if !found.saves {
            discard(self.d, Some(found));
        }
        found.saves.then_some(found.value)
    }
}

/// -a op -b => a op b, for a product or a quotient, if that saves a negation
pub(super) fn cancel_signs(c: &Combiner, node: Node) -> Option<Value> {
    let (d, mut args) = (c.d, c.d.args(node));
    let first = negative(c, args[0], 0)?;
    let _held = d.hold(first.value);
    let second = negative(c, args[1], 0).filter(|second| first.saves || second.saves)?;
    args[..2].copy_from_slice(&[first.value, second.value]);
    Some(d.at(node).node(d.op(node), d.ty(node), args))
}

fn discard(d: &Dag, attempt: Option<Negative>) {
    if let Some(Negative { value, .. }) = attempt.filter(|it| d.use_count(it.value) == 0) {
        d.delete_trees(vec![value.node]);
    }
}

fn negative(c: &Combiner, value: Value, depth: u32) -> Option<Negative> {
    let (d, op, ty, mut args) = (c.d, c.d.op(value), c.d.ty(value), c.d.args(value));
    let (at, same_cost) = (d.at(value), |value| Negative { value, saves: false });
    let ignores_zeros = has(d, value, Flags::NO_SIGNED_ZEROS);
    if hooks(d).estimates(ty.with_element(Ty::F32)).is_some_and(|[reciprocal, _]| op == reciprocal) {
        return negative(c, args[0], depth + 1).map(|it| Negative { value: at.like(value).unary(op, it.value), ..it });
    }
    match op {
        Op::Fneg => Some(Negative { value: args[0], saves: true }),
        _ if depth > MAX_DEPTH => None,
        Op::ConstantFP => {
            let constant = at.float_constant(ty, -d.float(value)?);
            (d.has_one_use(value) || d.is_used(constant)).then(|| same_cost(constant))
        }
        _ if !d.has_one_use(value) => None,
        Op::BuildVector if d.is_float_vector(value) => {
            args.iter_mut()
                .for_each(|lane| *lane = d.float(*lane).map_or(*lane, |it| at.float_constant(d.ty(*lane), -it)));
            Some(same_cost(at.build(ty, args)))
        }
        Op::Fsub if ignores_zeros && is_zero(d, args[0]) => Some(Negative { value: args[1], saves: true }),
        Op::Fsub if ignores_zeros => Some(same_cost(at.like(value).fsub(args[1], args[0]))),
        Op::Fadd if ignores_zeros && c.allows_custom(Op::Fsub, ty) => {
            by_one_operand(c, value, depth, None, |slot, negated| at.like(value).fsub(negated, args[1 - slot]))
        }
        Op::Fmul | Op::Fdiv => {
            by_one_operand(c, value, depth, None, |slot, negated| with(d, value, &[(slot, negated)]))
        }
        Op::Fma | Op::Fmad | Op::Fmuladd
            if ignores_zeros && (op == Op::Fmuladd || hooks(d).users_negate(d, value.node)) =>
        {
            let addend = negative(c, args[2], depth + 1)?;
            by_one_operand(c, value, depth, Some(addend), |slot, negated| {
                with(d, value, &[(slot, negated), (2, addend.value)])
            })
        }
        Op::FpExtend | Op::FpRound | Op::Fsin => {
            let operand = negative(c, args[0], depth + 1)?;
            args[0] = operand.value;
            Some(Negative { value: at.node(op, ty, args), ..operand })
        }
        Op::Select | Op::Vselect => by_both_sides(c, value, depth),
        _ => None,
    }
}

/// The same operation with some other operands.
fn with(d: &Dag, value: Value, changes: &[(usize, Value)]) -> Value {
    let mut args = d.args(value);
    changes.iter().for_each(|&(slot, new)| args[slot] = new);
    d.at(value).like(value).node(d.op(value), d.ty(value), args)
}

/// The negatives of two operands. The first, and `kept`, are safe from being discarded while the second is sought.
fn of_pair(c: &Combiner, pair: [Value; 2], depth: u32, kept: Option<Negative>) -> [Option<Negative>; 2] {
    let _kept = kept.map(|it| c.d.hold(it.value));
    let first = negative(c, pair[0], depth + 1);
    let _first = first.map(|it| c.d.hold(it.value));
    [first, negative(c, pair[1], depth + 1)]
}

/// Negates the cheaper of the first two operands.
fn by_one_operand(
    c: &Combiner,
    value: Value,
    depth: u32,
    addend: Option<Negative>,
    make: impl Fn(usize, Value) -> Value,
) -> Option<Negative> {
    let (d, found) = (c.d, of_pair(c, c.d.first_args(value), depth, addend));
    let slot = usize::from(!found[0].is_some_and(|first| first.saves || !found[1].is_some_and(|second| second.saves)));
    // x * 2 is to become x + x.
    if slot == 1 && d.op(value) == Op::Fmul && d.float_or_splat(d.arg(value, 1)).is_some_and(|it| it.is(2.0)) {
        return None;
    }
    let chosen = found[slot]?;
    let new = make(slot, chosen.value);
    discard(d, found[1 - slot].filter(|other| other.value != new));
    Some(Negative { value: new, saves: chosen.saves || addend.is_some_and(|it| it.saves) })
}

fn by_both_sides(c: &Combiner, select: Value, depth: u32) -> Option<Negative> {
    let (d, [condition, yes, no]) = (c.d, c.d.first_args(select));
    let yes = negative(c, yes, depth + 1)?;
    let held = d.hold(yes.value);
    let no = negative(c, no, depth + 1);
    drop(held);
    if let Some(no) = no.filter(|no| yes.saves || no.saves) {
        let value = d.at(select).without_default_flags().select(condition, yes.value, no.value);
        return Some(Negative { value, saves: true });
    }
    discard(d, Some(yes));
    discard(d, no);
    None
}
