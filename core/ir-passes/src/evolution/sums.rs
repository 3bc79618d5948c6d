//! Sums and differences, in their simplest form.

use ir_analysis::values::Range;

use super::order::Algebra;
use super::{Evolution, Expr, Kind, Terms, Wrap, without};
use crate::prelude::*;

/// Past so many simplifications within each other, a sum or product stays as it is.
const MAX_DEPTH: u32 = 32;
/// A sum with more terms is not merged into another.
const MAX_TERMS: usize = 500;

/// A sum or product that is being simplified. Its operands are [arranged](Evolution::arranged).
pub(super) struct Job {
    pub operands: Terms,
    pub wrap: Wrap,
    /// For the expressions that a rule makes.
    pub depth: u32,
}

pub(super) type Rule = fn(&mut Evolution, &Job) -> Option<Expr>;

/// The first that applies decides.
const RULES: &[Rule] = &[
    count_repeats,
    add_before_cutting,
    join_numbers,
    cancel_in_extension,
    round_down,
    flatten,
    gather_scales,
    factor,
    feed_recurrence,
];

/// Each term once, with the number that it is multiplied by.
struct Scales {
    number: Int,
    terms: OrderedMap<Expr, Int>,
    is_simpler: bool,
}

impl Evolution<'_> {
    pub fn sum(&mut self, terms: &[Expr]) -> Expr {
        self.sum_as(terms, Wrap::ANY, 0)
    }

    pub fn plus(&mut self, a: Expr, b: Expr) -> Expr {
        self.sum(&[a, b])
    }

    pub(crate) fn plus_number(&mut self, expr: Expr, number: impl Into<i128>) -> Expr {
        let number = self.number_like(expr, number);
        self.plus(number, expr)
    }

    pub(crate) fn sum_as(&mut self, terms: &[Expr], wrap: Wrap, depth: u32) -> Expr {
        let algebra = Algebra { combine: |a, b| a + b, neutral: Int::zero(self[terms[0]].bits), absorbing: None };
        let operands = self.arranged(terms, algebra);
        self.simplify(Kind::Sum, RULES, Job { operands, wrap, depth: depth + 1 })
    }

    /// One that exists is not simplified again.
    pub(super) fn simplify(&mut self, kind: Kind, rules: &[Rule], job: Job) -> Expr {
        let bits = self[job.operands[0]].bits;
        if let [only] = job.operands[..] {
            return only;
        }
        if job.depth <= MAX_DEPTH + 1 && !self.has_huge(&job.operands) {
            let found = match self.existing(kind, bits, &job.operands) {
                Some(known) => Some(known).filter(|&known| self[known].wrap.contains(job.wrap)),
                None => rules.iter().find_map(|rule| rule(self, &job)),
            };
            if let Some(found) = found {
                return found;
            }
        }
        let wrap = self.strengthened(kind, &job.operands, job.wrap);
        let expr = self.intern(kind, bits, &job.operands);
        self.learn(expr, wrap);
        expr
    }

    /// `wrap`, and what follows from it or from the ranges of the operands.
    pub(super) fn strengthened(&mut self, kind: Kind, operands: &[Expr], mut wrap: Wrap) -> Wrap {
        if wrap - Wrap::NW == Wrap::NSW && operands.iter().all(|&operand| self.is_non_negative(operand)) {
            wrap |= Wrap::NUW;
        }
        let &[first, second] = operands else { return wrap };
        let op = match kind {
            Kind::Sum => Op::Add,
            Kind::Product => Op::Mul,
            _ => {
                let may_rise = wrap - Wrap::NSW == Wrap::NW && self.is_zero(first);
                return if may_rise && self.is_non_negative(second) { wrap | Wrap::NUW } else { wrap };
            }
        };
        if let Some(number) = self.as_int(first).cloned() {
            for is_signed in [true, false] {
                if !wrap.contains(Wrap::sign(is_signed))
                    && Range::never_wrapping(op, &number.clone().into(), is_signed)
                        .covers(&self.range(second, is_signed))
                {
                    wrap |= Wrap::sign(is_signed);
                }
            }
        }
        let is_divided_by = |a, b| self.parts(a, Kind::Quotient).is_some_and(|[_, divisor]| divisor == b);
        if op == Op::Mul && (is_divided_by(first, second) || is_divided_by(second, first)) {
            wrap |= Wrap::NUW;
        }
        wrap
    }

    /// `b` must be no pointer.
    pub fn minus(&mut self, a: Expr, b: Expr) -> Expr {
        self.minus_as(a, b, Wrap::ANY)
    }

    pub(super) fn minus_as(&mut self, a: Expr, b: Expr, wrap: Wrap) -> Expr {
        if a == b {
            return self.number_like(a, 0);
        }
        let can_negate = !self.range(b, true).smin().is_min_signed();
        let is_safe = wrap.contains(Wrap::NSW) && (can_negate || self.is_non_negative(a));
        let negated = self.negated_as(b, if can_negate { Wrap::NSW } else { Wrap::ANY });
        self.sum_as(&[a, negated], if is_safe { Wrap::NSW } else { Wrap::ANY }, 0)
    }

    /// A pointer can be taken only from one with the same base.
    pub fn difference(&mut self, a: Expr, b: Expr) -> Option<Expr> {
        if a == b || !self.is_pointer(b) {
            return Some(self.minus(a, b));
        }
        if self.pointer_base(a) != self.pointer_base(b) {
            return None;
        }
        let offsets = [a, b].map(|pointer| self.pointer_offset(pointer));
        Some(self.minus(offsets[0], offsets[1]))
    }

    /// Which operand of a pointer holds its base.
    fn base_index(&self, pointer: Expr) -> Option<usize> {
        let is_offset = matches!(self[pointer].kind, Kind::Sum | Kind::Recurrence(_));
        self[pointer].operands.iter().position(|&operand| is_offset && self.is_pointer(operand))
    }

    pub(crate) fn pointer_base(&self, pointer: Expr) -> Expr {
        self.base_index(pointer).map_or(pointer, |index| self.pointer_base(self[pointer].operands[index]))
    }

    pub(crate) fn pointer_offset(&mut self, pointer: Expr) -> Expr {
        let Some(index) = self.base_index(pointer) else { return self.number_like(pointer, 0) };
        let mut operands = self.operands(pointer);
        operands[index] = self.pointer_offset(operands[index]);
        self.rebuilt(pointer, operands, Wrap::ANY)
    }

    /// `a` and `b` of `a - b`.
    pub(super) fn as_difference(&self, expr: Expr) -> Option<[Expr; 2]> {
        let [first, second] = self.parts(expr, Kind::Sum)?;
        [[second, first], [first, second]].into_iter().find_map(|[a, b]| Some([a, self.as_negation(b)?]))
    }

    /// `a - b`, if that is a number which shows without making any expression.
    pub(crate) fn constant_difference(&self, mut a: Expr, mut b: Expr) -> Option<Int> {
        const MAX_STEPS: usize = 8;
        let (mut total, mut scale) = (Int::zero(self[a].bits), Int::one(self[a].bits));
        if self[a].bits != self[b].bits {
            return None;
        }
        for _ in 0..MAX_STEPS {
            if a == b {
                return Some(total);
            }
            if self.loop_of(a).is_some() && self.loop_of(b).is_some() {
                let (left, right) = (self.as_affine(a)?, self.as_affine(b)?);
                if (left.id, left.step) != (right.id, right.step) {
                    return None;
                }
                [a, b] = [left.start, right.start];
            } else if let Some((factor, left)) = self.with_number(a, Kind::Product)
                && let Some((other, right)) = self.with_number(b, Kind::Product)
                && factor == other
            {
                scale = scale * factor;
                [a, b] = [left, right];
            } else {
                let mut counts: OrderedMap<Expr, i64> = OrderedMap::default();
                for (side, sign) in [(a, 1), (b, -1)] {
                    for term in self.terms(side) {
                        match self.as_int(term) {
                            Some(number) => total = total + number * &scale * sign,
                            None => *counts.entry(term).or_default() += sign,
                        }
                    }
                }
                [a, b] = match counts.into_iter().filter(|&(_, count)| count != 0).collect::<Vec<_>>()[..] {
                    [] => return Some(total),
                    [(left, 1), (right, -1)] | [(right, -1), (left, 1)] if left != a && right != b => [left, right],
                    _ => return None,
                };
            }
        }
        None
    }

    /// The terms of a sum, or else the expression alone.
    pub fn terms(&self, expr: Expr) -> Terms {
        if self[expr].kind == Kind::Sum { self.operands(expr) } else { [expr].into_iter().collect() }
    }

    fn collect_scales(&mut self, terms: &[Expr], scale: &Int, scales: &mut Scales) {
        for &term in terms {
            if let Some(number) = self.as_int(term) {
                scales.is_simpler |= !scale.is_one() || !scales.number.is_zero();
                scales.number = &scales.number + scale * number;
                continue;
            }
            let factors = self.operands(term);
            let (key, scale) = match factors.first().and_then(|&first| self.as_int(first)) {
                Some(factor) if self[term].kind == Kind::Product => {
                    let scale = scale * factor;
                    if factors.len() == 2 && self[factors[1]].kind == Kind::Sum {
                        self.collect_scales(&self.operands(factors[1]), &scale, scales);
                        continue;
                    }
                    (self.product(&factors[1..]), scale)
                }
                _ => (term, scale.clone()),
            };
            scales.is_simpler |= scales.terms.contains_key(&key);
            scales.terms.entry(key).and_modify(|total| *total = &*total + &scale).or_insert(scale);
        }
    }
}

/// `x + x` is `2 * x`.
fn count_repeats(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let (mut terms, mut index) = (job.operands.clone(), 0);
    while let Some(&term) = terms.get(index) {
        let count = terms[index..].iter().take_while(|&&other| other == term).count();
        if count == 1 {
            index += 1;
            continue;
        }
        let number = se.number_like(term, count as u64);
        terms[index] = se.product_as(&[number, term], Wrap::ANY, job.depth);
        terms.drain(index + 1..index + count);
    }
    (terms.len() < job.operands.len()).then(|| se.sum_as(&terms, job.wrap, job.depth))
}

/// A sum of truncations is the truncation of a sum, if all but one value cancel there.
fn add_before_cutting(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let factors = |se: &Evolution, term: Expr| -> Terms {
        if se[term].kind == Kind::Product { se.operands(term) } else { [term].into_iter().collect() }
    };
    let first = *job.operands.iter().find(|&&term| !se.is_constant(term))?;
    let [model] = se.parts(*factors(se, first).last()?, Kind::Trunc)?;
    let (bits, mut terms) = (se[model].bits, Terms::new());
    for &term in &job.operands {
        let mut wide = Terms::new();
        for factor in factors(se, term) {
            wide.push(match se.parts(factor, Kind::Trunc) {
                Some([source]) if se[source].bits == bits => source,
                _ => se.as_int(factor).map(|number| number.sext(bits)).map(|number| se.constant(number))?,
            });
        }
        terms.push(se.product_as(&wide, Wrap::ANY, job.depth));
    }
    let sum = se.sum_as(&terms, Wrap::ANY, job.depth);
    se[sum].operands.is_empty().then(|| se.resize(sum, se[first].bits, false))
}

/// Adding a number to a sum that cannot wrap keeps that so, if its own number comes closer to zero.
fn join_numbers(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let [number, inner] = job.operands[..] else { return None };
    let mut terms = se.terms(inner);
    let old = se.as_int(terms[0])?;
    let new = old + se.as_int(number)?;
    let mut kept = Wrap::ANY;
    kept.set(Wrap::NUW, new.ule(old));
    kept.set(Wrap::NSW, old.is_negative() == new.is_negative() && new.abs().ule(&old.abs()));
    kept &= se[inner].wrap;
    if kept.is_empty() {
        return None;
    }
    terms[0] = se.constant(new);
    Some(se.sum_as(&terms, kept, 0))
}

/// `a + zext(-a + b)` is `zext(b)`, if that cannot wrap.
fn cancel_in_extension(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let [outer, extension] = job.operands[..] else { return None };
    let [inner] = se.parts(extension, Kind::ZExt).filter(|&[inner]| se[inner].kind == Kind::Sum)?;
    let (bits, narrow) = (se[outer].bits, se.resize(outer, se[inner].bits, false));
    let cancels = narrow == se.negated(se[inner].operands[0])
        && se.resize(narrow, bits, false) == outer
        && se.strengthened(Kind::Sum, &[narrow, inner], Wrap::ANY).contains(Wrap::NUW);
    cancels.then(|| {
        let sum = se.plus(narrow, inner);
        se.resize(sum, bits, false)
    })
}

/// `x - x % y` is `y * (x / y)`.
fn round_down(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let [negation, whole] = job.operands[..] else { return None };
    let [_, divisor] = se.as_remainder_of(se.as_negation(negation)?, Some(whole))?;
    let quotient = se.quotient(whole, divisor);
    Some(se.times(divisor, quotient))
}

fn flatten(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let (mut terms, mut wrap) = (job.operands.clone(), job.wrap & Wrap::NUW);
    let index = terms.iter().position(|&term| se[term].kind == Kind::Sum)?;
    while se[terms[index]].kind == Kind::Sum && terms.len().max(se[terms[index]].operands.len()) <= MAX_TERMS {
        let inner = terms.remove(index);
        terms.extend(se.operands(inner));
        wrap &= se[inner].wrap;
    }
    (terms != job.operands).then(|| se.sum_as(&terms, wrap, job.depth))
}

/// `2 * x + 3 * (1 + x + y)` is `3 + 3 * y + 5 * x`.
fn gather_scales(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let bits = se[*job.operands.iter().find(|&&term| se[term].kind == Kind::Product)?].bits;
    let mut scales = Scales { number: Int::zero(bits), terms: OrderedMap::default(), is_simpler: false };
    se.collect_scales(&job.operands, &Int::one(bits), &mut scales);
    if !scales.is_simpler {
        return None;
    }
    let mut scaled: Vec<(Expr, Int)> = scales.terms.into_iter().filter(|(_, scale)| !scale.is_zero()).collect();
    scaled.arrange_by(|a, b| a.1.ucmp(&b.1));
    let mut terms = vec![se.constant(scales.number)];
    for group in scaled.chunk_by(|a, b| a.1 == b.1) {
        let sum = se.sum_as(&group.iter().map(|&(term, _)| term).collect::<Terms>(), Wrap::ANY, job.depth);
        let scale = se.constant(group[0].1.clone());
        terms.push(se.product_as(&[scale, sum], Wrap::ANY, job.depth));
    }
    Some(se.sum_as(&terms, Wrap::ANY, job.depth))
}

/// `a * b + a` is `a * (1 + b)`, and `a * b + a * c` is `a * (b + c)`.
fn factor(se: &mut Evolution, job: &Job) -> Option<Expr> {
    let terms = &job.operands;
    let factors =
        |index: usize| if se[terms[index]].kind == Kind::Product { &se[terms[index]].operands[..] } else { &[] };
    let (index, shared, other) = (0..terms.len()).find_map(|index| {
        factors(index).iter().filter(|&&factor| !se.is_constant(factor)).find_map(|&factor| {
            let alone = terms.iter().position(|&term| term == factor);
            let other = alone.or_else(|| (index + 1..terms.len()).find(|&other| factors(other).contains(&factor)))?;
            Some((index, factor, other))
        })
    })?;
    let mut rests =
        [terms[index], terms[other]].map(|term| match se[term].operands.iter().position(|&factor| factor == shared) {
            Some(place) => se.product_as(&without(&se[term].operands, place), Wrap::ANY, job.depth),
            None => se.number_like(term, 1),
        });
    let is_alone = terms[other] == shared;
    if is_alone {
        rests.reverse();
    }
    let rest = se.sum_as(&rests, Wrap::ANY, job.depth);
    let product = se.product_as(&if is_alone { [rest, shared] } else { [shared, rest] }, Wrap::ANY, job.depth);
    let mut terms = without(&without(terms, index.max(other)), index.min(other));
    terms.push(product);
    Some(se.sum_as(&terms, Wrap::ANY, job.depth))
}

/// What does not change in a loop joins the start of its recurrence, and its recurrences become one.
fn feed_recurrence(se: &mut Evolution, job: &Job) -> Option<Expr> {
    job.operands.iter().find_map(|&recurrence| {
        let id = se.loop_of(recurrence)?;
        let (fixed, mut terms): (Terms, Terms) =
            job.operands.iter().copied().partition(|&term| se.is_there_on_entry(term, id));
        let index = terms.iter().position(|&term| term == recurrence)?;
        let mut parts = se.operands(recurrence);
        let mut wrap = Wrap::ANY;
        if fixed.is_empty() {
            let mut siblings: Terms = terms.drain(index + 1..).collect();
            terms.extend(siblings.iter().copied().filter(|&term| se.loop_of(term) != Some(id)));
            siblings.retain(|term| se.loop_of(*term) == Some(id));
            siblings.first()?;
            for sibling in siblings {
                for (place, part) in se.operands(sibling).into_iter().enumerate() {
                    match parts.get(place) {
                        Some(&own) => parts[place] = se.sum_as(&[own, part], Wrap::ANY, job.depth),
                        None => parts.push(part),
                    }
                }
            }
        } else {
            let with = |last: Expr| fixed.iter().copied().chain([last]).collect::<Terms>();
            wrap = se.strengthened(Kind::Sum, &with(recurrence), job.wrap);
            // What holds inside the loop holds for its start only if the loop is sure to be entered.
            let start = with(parts[0]);
            let is_entered = !wrap.is_empty() && se.always_follows(&start, se.loop_start(id));
            parts[0] = se.sum_as(&start, if is_entered { wrap } else { Wrap::ANY }, job.depth);
            wrap = se[recurrence].wrap & (wrap | Wrap::NW);
        }
        terms[index] = se.recurrence(&parts, id, wrap);
        Some(se.sum_as(&terms, Wrap::ANY, job.depth))
    })
}
