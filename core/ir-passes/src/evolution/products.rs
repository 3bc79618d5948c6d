//! Products and negations, in their simplest form.

use ir_analysis::values::Range;

use super::order::Algebra;
use super::sums::{Job, Rule};
use super::{Evolution, Expr, Kind, Terms, Wrap};
use crate::prelude::*;

/// A product with more factors takes in no other.
const MAX_FACTORS: usize = 32;
/// Two recurrences are not multiplied out to more parts than this.
const MAX_PARTS: usize = 8;

const RULES: &[Rule] = &[distribute, negate_parts, scale_in_extension, undo_division, flatten, feed_recurrence];

impl Evolution<'_> {
    pub fn product(&mut self, factors: &[Expr]) -> Expr {
        self.product_as(factors, Wrap::ANY, 0)
    }

    pub fn times(&mut self, a: Expr, b: Expr) -> Expr {
        self.product(&[a, b])
    }

    pub(crate) fn product_as(&mut self, factors: &[Expr], wrap: Wrap, depth: u32) -> Expr {
        let bits = self[factors[0]].bits;
        let algebra = Algebra { combine: |a, b| a * b, neutral: Int::one(bits), absorbing: Some(Int::zero(bits)) };
        let operands = self.arranged(factors, algebra);
        self.simplify(Kind::Product, RULES, Job { operands, wrap, depth: depth + 1 })
    }

    pub fn negated(&mut self, expr: Expr) -> Expr {
        self.negated_as(expr, Wrap::ANY)
    }

    pub(super) fn negated_as(&mut self, expr: Expr, wrap: Wrap) -> Expr {
        let minus_one = self.number_like(expr, -1);
        self.product_as(&[expr, minus_one], wrap, 0)
    }

    /// `x` of `-1 * x`.
    pub(super) fn as_negation(&self, expr: Expr) -> Option<Expr> {
        self.with_number(expr, Kind::Product).filter(|(number, _)| number.is_all_ones()).map(|(_, other)| other)
    }

    /// A product with a negative number, which is better subtracted than added.
    pub(crate) fn has_minus_sign(&self, expr: Expr) -> bool {
        self[expr].kind == Kind::Product && self.as_int(self[expr].operands[0]).is_some_and(Int::is_negative)
    }

    fn scaled(&mut self, scale: Expr, operands: &[Expr], depth: u32) -> Terms {
        self.map(operands, |se, operand| se.product_as(&[scale, operand], Wrap::ANY, depth))
    }

    fn scaled_recurrence(&mut self, recurrence: Expr, scale: Expr, job: &Job) -> Expr {
        let mut wrap = self.strengthened(Kind::Product, &[scale, recurrence], job.wrap) & self[recurrence].wrap;
        let parts = self.map(&self.operands(recurrence), |se, part| {
            let scaled = se.product_as(&[scale, part], Wrap::ANY, job.depth);
            if wrap - Wrap::NW == Wrap::NSW
                && !Range::never_wrapping(Op::Mul, &se.range(scale, true), true).covers(&se.range(part, true))
            {
                wrap -= Wrap::NSW;
            }
            scaled
        });
        self.rebuilt(recurrence, parts, wrap)
    }

    /// The parts of the product of two recurrences of one loop, by the product rule for finite differences.
    fn multiplied_out(&mut self, left: &[Expr], right: &[Expr], depth: u32) -> Terms {
        let choose = |n: usize, k: usize| (0..k).fold(1, |ways, step| ways * n.saturating_sub(step) / (step + 1));
        let mut parts = Terms::new();
        for order in 0..left.len() + right.len() - 1 {
            let mut terms = vec![self.number_like(left[0], 0)];
            for both in order..=2 * order {
                for j in (both - order).max((both + 1).saturating_sub(left.len()))..right.len().min(order + 1) {
                    let ways = choose(order, 2 * order - both) * choose(2 * order - both, order - j);
                    let ways = self.number_like(left[0], ways as u64);
                    terms.push(self.product_as(&[ways, left[both - j], right[j]], Wrap::ANY, depth));
                }
            }
            parts.push(self.sum_as(&terms, Wrap::ANY, depth));
        }
        parts
    }
}

/// The operands of a product of a number and one other factor.
fn number_and_other(se: &Evolution, job: &Job) -> Option<[Expr; 2]> {
    job.operands[..].try_into().ok().filter(|&[number, _]: &[Expr; 2]| se.is_constant(number))
}

/// `2 * (1 + x)` is `2 + 2 * x`, if the two terms hold a number to meet.
fn distribute(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let [number, sum] = number_and_other(se, job)?;
    let terms = se.parts::<2>(sum, Kind::Sum)?;
    se.walk(sum, |part| matches!(se[part].kind, Kind::Sum | Kind::Product))
        .iter()
        .find(|&&part| se.is_constant(part))?;
    let terms = se.scaled(number, &terms, job.depth);
    Some(se.sum_as(&terms, Wrap::ANY, job.depth))
}

/// A minus goes into a recurrence, and into a sum if it meets something there.
fn negate_parts(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let [minus_one, other] = number_and_other(se, job).filter(|&[number, _]| se.is_minus_one(number))?;
    if !matches!(se[other].kind, Kind::Sum | Kind::Recurrence(_)) {
        return None;
    }
    let parts = se.scaled(minus_one, &se.operands(other), job.depth);
    let Some(id) = se.loop_of(other) else {
        let is_simpler = parts.iter().any(|&part| se[part].kind != Kind::Product);
        return is_simpler.then(|| se.sum_as(&parts, Wrap::ANY, job.depth));
    };
    let is_safe = se[other].wrap.contains(Wrap::NSW) && !se.range(other, true).smin().is_min_signed();
    Some(se.recurrence(&parts, id, se[other].wrap & if is_safe { Wrap::NW | Wrap::NSW } else { Wrap::NW }))
}

/// `2 * zext(1 + x)` is `zext(2 + 2 * x)`, if that cannot wrap.
fn scale_in_extension(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let [number, extension] = number_and_other(se, job)?;
    let [sum] = se.parts(extension, Kind::ZExt).filter(|&[sum]| se[sum].kind == Kind::Sum)?;
    let (bits, narrow) = (se[number].bits, se.resize(number, se[sum].bits, false));
    let fits = se.is_constant(se[sum].operands[0])
        && se.resize(narrow, bits, false) == number
        && se.strengthened(Kind::Product, &[narrow, sum], Wrap::ANY).contains(Wrap::NUW);
    fits.then(|| {
        let product = se.product_as(&[narrow, sum], Wrap::NUW, job.depth);
        se.resize_at(product, bits, false, job.depth)
    })
}

/// `8 * (x / 2)` is `4 * x`, for powers of two that divide `x`.
fn undo_division(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let [number, quotient] = number_and_other(se, job)?;
    let [dividend, divisor] = se.parts(quotient, Kind::Quotient)?;
    let factor = se.as_int(number)?.clone();
    let size = if factor.is_all_ones() { factor.clone() } else { factor.abs() };
    let (up, down) = (size.exact_log2()?, se.as_int(divisor)?.exact_log2()?);
    if se.trailing_zeros(dividend, None) < up.max(down) {
        return None;
    }
    let ratio = se.constant(Int::one_bit(factor.bits(), up.abs_diff(down)));
    let result = if up >= down { se.times(ratio, dividend) } else { se.quotient(dividend, ratio) };
    Some(if size == factor { result } else { se.negated(result) })
}

fn flatten(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let mut factors = job.operands.clone();
    let index = factors.iter().position(|&factor| se[factor].kind == Kind::Product)?;
    while se[factors[index]].kind == Kind::Product && factors.len() <= MAX_FACTORS {
        let inner = factors.remove(index);
        factors.extend(se.operands(inner));
    }
    (factors != job.operands).then(|| se.product_as(&factors, Wrap::ANY, job.depth))
}

/// What does not change in a loop scales its recurrence, and its recurrences are multiplied out.
fn feed_recurrence(se: &mut Evolution, job: &Job) -> Option<Expr> {
    job.operands.iter().find_map(|&recurrence| {
        let id = se.loop_of(recurrence)?;
        let (fixed, mut factors): (Terms, Terms) =
            job.operands.iter().copied().partition(|&it| se.is_there_on_entry(it, id));
        let index = factors.iter().position(|&factor| factor == recurrence)?;
        if !fixed.is_empty() {
            let scale = se.product_as(&fixed, Wrap::ANY, job.depth);
            factors[index] = se.scaled_recurrence(recurrence, scale, job);
        }
        while fixed.is_empty() && se.loop_of(factors[index]) == Some(id) {
            let own = factors[index];
            let fits = |other: Expr| {
                se.loop_of(other) == Some(id)
                    && se[own].operands.len() + se[other].operands.len() <= MAX_PARTS + 1
                    && !se.has_huge(&[own, other])
            };
            let Some(place) = (index + 1..factors.len()).find(|&place| fits(factors[place])) else { break };
            let parts = se.multiplied_out(&se.operands(own), &se.operands(factors.remove(place)), job.depth);
            factors[index] = se.recurrence(&parts, id, Wrap::ANY);
        }
        (factors != job.operands).then(|| se.product_as(&factors, Wrap::ANY, job.depth))
    })
}
