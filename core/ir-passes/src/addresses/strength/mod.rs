//! Computes a sum, product or address from an earlier one that differs from it in a single part.
//!
//! ```text
//! %a = mul i32 %b, %s         %a = mul i32 %b, %s
//! %n = add i32 %b, 1      =>  %c = add i32 %a, %s
//! %c = mul i32 %n, %s
//! ```

mod forms;
mod search;

use std::collections::VecDeque;

use forms::{Family, Form, Link, Part};
use search::Search;

use super::{in_dominance_order, operands_of};
use crate::edit::dead::erase_if_dead;
use crate::evolution::Evolution;
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "slsr",
    title: "Straight line strength reduction",
    sentence: "Computes sums, products and addresses from similar earlier ones.",
    optional: true,
    flags: &[search::MINDS_POISON.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut se = Evolution::new(ir, function, cx);
    let mut search = Search::new(cx);
    for inst in in_dominance_order(se.ir, &se.shape.dominators) {
        forms::read(&mut se, inst, &mut |se, form| search.enter(se, form));
        search.check_effort().map_err(|error| error.at(se.ir[inst].span))?;
    }
    let forms = search.forms;
    se.finish(cx)?;

    let mut replaced = Vec::new();
    for (form, link) in schedule(ir, &forms) {
        let new = derive(ir, form, link, forms[link.basis].inst);
        cx.did(form.inst, || {
            format!("is computed from an earlier value that differs only in its {}", link.part.name())
        });
        ir.replace_uses(form.inst, new);
        replaced.push(form.inst);
    }
    for inst in replaced {
        erase_if_dead(ir, inst);
    }
    Ok(())
}

/// An instruction, while the rewrites are put in order.
#[derive(Default)]
struct Job<'f> {
    best: Option<(&'f Form, Link)>,
    /// The jobs that name this instruction, once for each mention.
    dependants: Vec<usize>,
    awaited: usize,
}

/// The cheapest link of each instruction. It comes before those of the instructions that it names, which must still stand.
fn schedule<'f>(ir: &Module, forms: &'f [Form]) -> Vec<(&'f Form, Link)> {
    let mut jobs: OrderedMap<ValueId, Job> = OrderedMap::default();
    for form in forms {
        let job = jobs.entry(form.inst).or_default();
        if let Some(link) = form.link
            && job.best.is_none_or(|(rival, its)| form.work_by(ir, link) <= rival.work_by(ir, its))
        {
            job.best = Some((form, link));
        }
    }
    for form in forms {
        let is_rewritten = |value: &ValueId| jobs.get(value).is_some_and(|job| job.best.is_some());
        let amounts = form.link.map(|link| link.change).into_iter().chain([form.stride]).filter(is_rewritten);
        let named: Vec<ValueId> = form.link.map(|link| forms[link.basis].inst).into_iter().chain(amounts).collect();
        let Some(number) = jobs.get_index_of(&form.inst) else { continue };
        jobs[number].awaited += named.len();
        named.iter().for_each(|inst| jobs[inst].dependants.push(number));
    }
    let mut ready: VecDeque<usize> = (0..jobs.len()).filter(|&number| jobs[number].awaited == 0).collect();
    let mut order = Vec::new();
    while let Some(number) = ready.pop_front() {
        order.extend(jobs[number].best);
        for dependant in std::mem::take(&mut jobs[number].dependants) {
            jobs[dependant].awaited -= 1;
            if jobs[dependant].awaited == 0 {
                ready.push_back(dependant);
            }
        }
    }
    order.reverse();
    order
}

/// The value of `form`, as `basis` and a difference.
fn derive(ir: &mut Module, form: &Form, link: Link, basis: ValueId) -> ValueId {
    if ir.as_int(link.change).is_some_and(Int::is_zero) {
        return basis;
    }
    let mut b = Builder::before(ir, form.inst);
    let difference = match link.part {
        Part::Base => link.change,
        Part::Index if b.is_one(link.change) => form.stride,
        Part::Index if b.is_all_ones(link.change) => b.neg(form.stride),
        Part::Index => scaled(&mut b, form.stride, link.change),
        Part::Stride => scaled(&mut b, link.change, form.index),
    };
    let new = if form.family == Family::Address {
        let flags = if b.flags(form.inst).contains(Flags::INBOUNDS) { Flags::IN_BOUNDS } else { Flags::empty() };
        b.flagged(flags).ptr_add(basis, difference)
    } else if let Some([zero, negated]) = operands_of(&b, difference, Op::Sub)
        && b.is_zero(zero)
    {
        let new = b.sub(basis, negated);
        erase_if_dead(ir, difference);
        new
    } else {
        b.add(basis, difference)
    };
    ir.take_name(new, form.inst);
    new
}

/// `value` times the number `factor`, in the type of the latter.
fn scaled(b: &mut Builder, value: ValueId, factor: ValueId) -> ValueId {
    let ty = b.value_type(factor);
    let value = b.sext_or_trunc(value, ty);
    match b.as_int(factor).map(|factor| (factor.exact_log2(), (-factor).exact_log2())) {
        Some((Some(0), _)) => value,
        Some((Some(shift), _)) => b.shl(value, shift),
        Some((_, Some(shift))) => {
            let shifted = b.shl(value, shift);
            b.neg(shifted)
        }
        _ => b.mul(value, factor),
    }
}
