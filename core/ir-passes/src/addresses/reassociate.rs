//! Regroups a sum, product, minimum, maximum or address so that it can use a result that is there already.
//!
//! ```text
//! %ac = add i32 %a, %c          %ac = add i32 %a, %c
//! %ab = add i32 %a, %b      =>  %abc = add i32 %ac, %b
//! %abc = add i32 %ab, %c
//! ```

use ir_analysis::values::Shapes;

use super::{Passed, element_type, in_dominance_order, is_free_address, operands_of, subscripts, type_reached};
use crate::edit::dead::erase_dead;
use crate::edit::hoist::drop_poisoning_promises;
use crate::evolution::expand::Expansions;
use crate::evolution::{Evolution, Expr, Kind, Terms};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "nary-reassociate",
    title: "Nary reassociation",
    sentence: "Regroups sums, products, extrema and addresses so that they use earlier results.",
    optional: true,
    run: Run::Function(run),
    ..Pass::BASE
};

/// How many instructions all rounds together may visit. A result with many takers needs a round for each.
const MAX_VISITS: usize = 20_000_000;
/// A smaller function counts as one of this size, so that it cannot take millions of rounds.
const LEAST_SIZE: usize = 2000;

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut se = Evolution::new(ir, function, cx);
    let rounds = (MAX_VISITS / se.ir.body(function).count().max(LEAST_SIZE)).max(10);
    for _ in 0..rounds {
        if !(Round { se: &mut se, cx, results: Passed::default() }).run()? {
            return se.finish(cx);
        }
    }
    let error = Error::unsupported(format_args!("arithmetic that has not settled after {rounds} rounds of regrouping"));
    Err(error.at(ir[function].span))
}

/// An operation whose operands can be grouped in any way.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Grouping {
    Arithmetic(Op),
    Extremum(Kind),
}

impl Grouping {
    fn of(ir: &Module, value: ValueId) -> Option<(Grouping, [ValueId; 2])> {
        let inst = ir.instruction(value)?;
        match inst.op {
            _ if !ir.is_int(inst.ty) => None,
            Op::Add | Op::Mul => Some((Grouping::Arithmetic(inst.op), ir.as_op(value, inst.op)?)),
            _ => ir.extremum(value).map(|(test, operands)| (Grouping::Extremum(Kind::picking(test)), operands)),
        }
    }

    /// Whether `inner` is needed for `outer` alone. The comparison of a select counts as a part of it.
    fn is_only_for(self, ir: &Module, inner: ValueId, outer: ValueId) -> bool {
        match self {
            Grouping::Arithmetic(_) => ir.has_one_use(inner),
            Grouping::Extremum(_) => {
                ir.uses(inner).len() <= 2
                    && ir.users(inner).all(|user| user == outer || ir.only_user(user) == Some(outer))
            }
        }
    }
}

/// One walk over the function.
struct Round<'a, 'm> {
    se: &'a mut Evolution<'m>,
    cx: &'a Context,
    results: Passed<Expr>,
}

impl Round<'_, '_> {
    /// Says whether anything has changed.
    fn run(mut self) -> Result<bool> {
        let mut replaced = Vec::new();
        for inst in in_dominance_order(self.se.ir, &self.se.shape.dominators) {
            let grouping = Grouping::of(self.se.ir, inst);
            if grouping.is_none() && !(self.se.ir[inst].op == Op::GetElementPtr && self.se.covers_value(inst)) {
                continue;
            }
            let expr = self.se.of(inst);
            let new = match grouping {
                Some((Grouping::Arithmetic(_), _)) if self.se.is_zero(expr) => None,
                Some((how, [a, b])) => self.regroup(inst, how, a, b).or_else(|| self.regroup(inst, how, b, a)),
                None => self.rebase(inst)?,
            };
            if let Some(new) = new {
                self.cx.did(inst, || "regrouped to use an earlier result");
                self.se.replace_uses(inst, new);
                replaced.push(inst);
                // Without the old flags, the new instruction may read as another expression. It stands for both.
                let new_expr = self.se.of(new);
                if new_expr != expr {
                    self.results(new_expr, inst).push((new, ()));
                }
            }
            self.results(expr, inst).push((new.unwrap_or(inst), ()));
        }
        let (has_changed, mut erased) = (!replaced.is_empty(), Vec::new());
        erase_dead(self.se.ir, replaced, |_, inst| erased.push(inst));
        erased.into_iter().for_each(|inst| self.se.forget_value(inst));
        Ok(has_changed)
    }

    fn results(&mut self, expr: Expr, place: ValueId) -> &mut Vec<(ValueId, ())> {
        self.results.above(expr, self.se.ir, &self.se.shape.dominators, place)
    }

    /// The nearest instruction that computes `expr`. Each is given out once in a round.
    fn take_result(&mut self, expr: Expr, place: ValueId) -> Option<ValueId> {
        loop {
            let (result, ()) = self.results(expr, place).pop()?;
            if let Some(flagged) = self.se.cost_of_reuse(expr, result) {
                flagged.into_iter().for_each(|inst| drop_poisoning_promises(self.se.ir, inst));
                return Some(result);
            }
        }
    }

    /// `inst` is `(a op b) op c`. Makes it `(a op c) op b` or `(b op c) op a`, if the bracket is at hand.
    fn regroup(&mut self, inst: ValueId, how: Grouping, inner: ValueId, c: ValueId) -> Option<ValueId> {
        let (inner_how, [a, b]) = Grouping::of(self.se.ir, inner)?;
        if inner_how != how || !how.is_only_for(self.se.ir, inner, inst) {
            return None;
        }
        let [of_a, of_b, of_c] = [a, b, c].map(|value| self.se.of(value));
        let first = if matches!(how, Grouping::Extremum(_)) { [of_c, of_a] } else { [of_a, of_c] };
        let (bracket, last) =
            [(first, b, of_b), ([of_b, of_c], a, of_a)].into_iter().find_map(|(pair, last, of_last)| {
                let wanted = match how {
                    _ if of_last == of_c => return None,
                    Grouping::Arithmetic(Op::Add) => self.se.sum(&pair),
                    Grouping::Arithmetic(_) => self.se.product(&pair),
                    Grouping::Extremum(kind) => self.se.extremum(kind, &pair),
                };
                Some((self.take_result(wanted, inst)?, last))
            })?;
        match how {
            Grouping::Arithmetic(op) => {
                let new = Builder::before(self.se.ir, inst).binary(op, bracket, last);
                self.se.ir.take_name(new, inst);
                Some(new)
            }
            Grouping::Extremum(kind) => {
                let operands = [last, bracket].map(|value| self.se.opaque(value));
                let whole = self.se.extremum(kind, &operands);
                let mut expansions = Expansions::closed();
                expansions.origin = Some(inst);
                let new = expansions.value(self.se, whole, Pos::Before(inst));
                if !self.se.ir.is_constant(new) {
                    self.se.ir.set_name(new, &format!("{}.nary", self.se.ir.name(inst)));
                }
                self.se.ir.instruction(new).map(|_| new)
            }
        }
    }

    /// Makes `&p[a + b]` into `&p[a] + b`, if `&p[a]` is at hand.
    fn rebase(&mut self, gep: ValueId) -> Result<Option<ValueId>> {
        let ir = &*self.se.ir;
        let is_sum = |&index: &ValueId| ir.op(extended(ir, index).unwrap_or(index)) == Some(Op::Add);
        if !ir[gep].operands[1..].iter().any(is_sum) || is_free_address(ir, gep, self.cx) {
            return Ok(None);
        }
        for subscript in subscripts(self.se.ir, gep) {
            let position = subscript.position;
            let Some([a, b]) = self.terms_of_index(gep, position) else { continue };
            for (kept, added) in [(a, b), (b, a)].into_iter().take(if a == b { 1 } else { 2 }) {
                let wanted = self.address_with_index(gep, position, kept);
                if let Some(base) = self.take_result(wanted, gep)
                    && let Some(new) = step_from(self.se.ir, base, gep, position, added)?
                {
                    return Ok(Some(new));
                }
            }
        }
        Ok(None)
    }

    /// The two terms of an index, if each can be extended by itself.
    fn terms_of_index(&self, gep: ValueId, position: usize) -> Option<[ValueId; 2]> {
        let (ir, query) = (&*self.se.ir, self.se.query().at(gep));
        let index = ir[gep].operands[position];
        let sum = extended(ir, index).unwrap_or(index);
        let terms = ir.as_op(sum, Op::Add)?;
        if ir.op(index) == Some(Op::ZExt) && !query.is_non_negative(sum) {
            return None;
        }
        (ir.width(sum) >= ir.index_bits(ir[gep].ty) || query.is_signed_sum_safe(sum)).then_some(terms)
    }

    fn address_with_index(&mut self, gep: ValueId, position: usize, index: ValueId) -> Expr {
        let se = &mut *self.se;
        let operands = se.ir[gep].operands.to_vec();
        let mut indices: Terms = operands[1..].iter().map(|&index| se.of(index)).collect();
        let mut expr = se.of(index);
        // llc takes the width from the operand before the index.
        let bits = se.type_bits(se.ir.value_type(operands[position - 1]));
        if se[expr].bits < bits && se.query().at(gep).is_non_negative(index) {
            expr = se.resize(expr, bits, false);
        }
        indices[position - 1] = expr;
        se.address_with(gep, &indices)
    }
}

fn extended(ir: &Module, value: ValueId) -> Option<ValueId> {
    operands_of(ir, value, Op::SExt).or_else(|| operands_of(ir, value, Op::ZExt)).map(|[narrow]| narrow)
}

/// `gep` as `base` plus `count` of what the index at `position` counts, if that is a whole number of its elements.
fn step_from(ir: &mut Module, base: ValueId, gep: ValueId, position: usize, count: ValueId) -> Result<Option<ValueId>> {
    let element = element_type(ir, gep);
    let (step, size) = (ir.alloc_size(type_reached(ir, gep, position)), ir.alloc_size(element));
    if size == 0 {
        return Err(Error::fatal("llc divides by the size of this address's element, which is zero").at(ir[gep].span));
    }
    if step % size != 0 {
        return Ok(None);
    }
    let flags = if ir[gep].flags.contains(Flags::INBOUNDS) { Flags::IN_BOUNDS } else { Flags::empty() };
    let ty = ir.index_type(ir[gep].ty);
    let mut b = Builder::before(ir, gep);
    let mut count = b.sext_or_trunc(count, ty);
    if step != size {
        count = b.mul(count, step / size);
    }
    let new = b.flagged(flags).gep(element, base, &[count]);
    ir.take_name(new, gep);
    Ok(Some(new))
}
