//! The instructions for each kind of expression but recurrences.

use std::cmp::Ordering;

use super::Expander;
use crate::evolution::{Expr, Kind, Terms, Wrap};
use crate::prelude::*;
use crate::simplify::constants;

/// How many instructions back a twin is looked for.
const MAX_SCAN: usize = 6;

impl Expander<'_, '_> {
    pub(super) fn write(&mut self, expr: Expr) -> ValueId {
        let (ty, operands) = (self.se[expr].ty, self.se.operands(expr));
        match self.se[expr].kind {
            Kind::Constant(value) | Kind::Opaque(value) => value,
            Kind::Sum => self.write_sum(expr),
            Kind::Product => self.write_product(expr),
            Kind::Quotient => self.write_quotient(operands[0], operands[1]),
            Kind::Recurrence(id) => self.write_recurrence(expr, id),
            Kind::PtrToInt => {
                let pointer = self.expand(operands[0]);
                self.cast_early(Op::PtrToInt, pointer, ty)
            }
            kind @ (Kind::Trunc | Kind::ZExt | Kind::SExt) => {
                let source = self.expand(operands[0]);
                let has_no_sign = kind == Kind::ZExt && self.se.is_non_negative(operands[0]);
                let flags = if has_no_sign { Flags::NNEG } else { Flags::empty() };
                self.build(|builder| builder.flagged(flags).int_cast(source, ty, kind == Kind::SExt))
            }
            kind => self.write_extremum(kind, &operands),
        }
    }

    /// The innermost or latest loop that an expression depends on.
    fn home(&mut self, expr: Expr) -> Option<Loop> {
        if let Some(&known) = self.run.homes.get(&expr) {
            return known;
        }
        let block = self.se.as_opaque(expr).and_then(|value| self.se.ir.block_of(value));
        let mut home = self.se.loop_of(expr).or(block.and_then(|block| self.se.shape.loops.of(block)));
        for operand in self.se.operands(expr) {
            let other = self.home(operand);
            home = self.later(home, other);
        }
        self.run.homes.insert(expr, home);
        home
    }

    fn later(&self, a: Option<Loop>, b: Option<Loop>) -> Option<Loop> {
        if a.zip(b).is_some_and(|(a, b)| self.se.precedes(a, b)) { b } else { a.or(b) }
    }

    /// A pointer first, then by loops from the outside in. Within one, what is subtracted and numbers come last.
    fn in_writing_order(&mut self, expr: Expr) -> Vec<(Option<Loop>, Expr)> {
        let mut sorted: Vec<(Option<Loop>, Expr)> = Vec::new();
        for operand in self.se.operands(expr).into_iter().rev() {
            let home = self.home(operand);
            let goes_before = |&&(other_home, other): &&(Option<Loop>, Expr)| match self
                .se
                .is_pointer(operand)
                .cmp(&self.se.is_pointer(other))
            {
                Ordering::Equal if home != other_home => self.later(home, other_home) != home,
                Ordering::Equal => !self.se.has_minus_sign(operand) && self.se.has_minus_sign(other),
                order => order.is_gt(),
            };
            let passed = sorted.iter().rev().take_while(goes_before).count();
            sorted.insert(sorted.len() - passed, (home, operand));
        }
        sorted
    }

    fn write_sum(&mut self, sum: Expr) -> ValueId {
        if let Some(operands) = self.se.as_remainder(sum) {
            let operands = operands.map(|operand| self.expand(operand));
            return self.binary(Op::URem, operands, Wrap::ANY, false);
        }
        let terms = self.in_writing_order(sum);
        let mut total = self.expand(terms[0].1);
        if self.se.is_pointer(sum) {
            for group in terms[1..].chunk_by(|a, b| a.0 == b.0) {
                let read = |&(_, term): &(_, Expr)| match self.se.as_opaque(term) {
                    Some(value) if self.se.ir.instruction(value).is_none() => self.se.of(value),
                    _ => term,
                };
                let terms: Terms = group.iter().map(read).collect();
                let offset = self.se.sum(&terms);
                total = self.offset_pointer(total, offset, sum);
            }
            return total;
        }
        for &(_, term) in &terms[1..] {
            total = if self.se.has_minus_sign(term) {
                let taken = self.se.negated(term);
                let operands = [total, self.expand(taken)];
                self.binary(Op::Sub, operands, Wrap::ANY, true)
            } else {
                let added = self.expand(term);
                self.binary(Op::Add, self.constant_last(total, added), self.se[sum].wrap, true)
            };
        }
        total
    }

    fn constant_last(&self, a: ValueId, b: ValueId) -> [ValueId; 2] {
        if self.se.ir.is_constant(a) { [b, a] } else { [a, b] }
    }

    fn write_product(&mut self, product: Expr) -> ValueId {
        let (factors, ty) = (self.in_writing_order(product), self.se[product].ty);
        let first = factors.iter().take_while(|&&factor| factor == factors[0]).count();
        let mut total = self.power(factors[0].1, first);
        for run in factors[first..].chunk_by(|a, b| a == b) {
            if self.se.is_minus_one(run[0].1) {
                let zero = self.se.ir.zero(ty);
                total = self.binary(Op::Sub, [zero, total], Wrap::ANY, true);
                continue;
            }
            let factor = self.power(run[0].1, run.len());
            let ([left, right], wrap) = (self.constant_last(total, factor), self.se[product].wrap);
            total = match self.se.ir.as_int(right).and_then(Int::exact_log2) {
                Some(amount) => {
                    let wrap = if amount + 1 == self.se[product].bits { wrap - Wrap::NSW } else { wrap };
                    let amount = self.se.ir.int(ty, amount);
                    self.binary(Op::Shl, [left, amount], wrap, true)
                }
                None => self.binary(Op::Mul, [left, right], wrap, true),
            };
        }
        total
    }

    /// By squaring.
    fn power(&mut self, base: Expr, exponent: usize) -> ValueId {
        let (mut square, mut result) = (self.expand(base), None);
        for bit in 0..=exponent.ilog2() {
            if bit > 0 {
                square = self.binary(Op::Mul, [square, square], Wrap::ANY, true);
            }
            if exponent & 1 << bit != 0 {
                result = Some(result.map_or(square, |lower| self.binary(Op::Mul, [lower, square], Wrap::ANY, true)));
            }
        }
        result.unwrap_or(square)
    }

    fn write_quotient(&mut self, dividend: Expr, divisor: Expr) -> ValueId {
        let (left, ty) = (self.expand(dividend), self.se[divisor].ty);
        if let Some(amount) = self.se.as_int(divisor).and_then(Int::exact_log2) {
            let amount = self.se.ir.int(ty, amount);
            return self.binary(Op::LShr, [left, amount], Wrap::ANY, true);
        }
        let mut right = self.expand(divisor);
        let (is_non_zero, may_be_poison) =
            (self.se.is_non_zero(divisor), !self.se.poison_sources(divisor, false).is_empty());
        if self.guards_divisors && (may_be_poison || !is_non_zero) {
            right = self.build(|builder| {
                let operands = [if may_be_poison { builder.freeze(right) } else { right }, builder.int(ty, 1)];
                builder.call_intrinsic(intrinsic::UMAX, &[ty], &operands)
            });
        }
        self.binary(Op::UDiv, [left, right], Wrap::ANY, is_non_zero)
    }

    fn write_extremum(&mut self, kind: Kind, operands: &[Expr]) -> ValueId {
        let (id, name, test) = match kind {
            Kind::SMax => (intrinsic::SMAX, "smax", Predicate::Sgt),
            Kind::UMax => (intrinsic::UMAX, "umax", Predicate::Ugt),
            Kind::SMin => (intrinsic::SMIN, "smin", Predicate::Slt),
            _ => (intrinsic::UMIN, "umin", Predicate::Ult),
        };
        let operand = |this: &mut Self, index: usize| {
            let (is_early, outer) = (kind == Kind::LazyUMin && index > 0, this.guards_divisors);
            this.guards_divisors |= is_early;
            let value = this.expand(operands[index]);
            this.guards_divisors = outer;
            if is_early { this.build(|builder| builder.freeze(value)) } else { value }
        };
        let mut best = operand(self, operands.len() - 1);
        for index in (0..operands.len() - 1).rev() {
            let (other, ty) = (operand(self, index), self.se.ir.value_type(best));
            best = self.build(|builder| {
                if builder.is_int(ty) {
                    return builder.named(name).call_intrinsic(id, &[ty], &[best, other]);
                }
                let wins = builder.compare(test, best, other);
                builder.named(name).select(wins, best, other)
            });
        }
        best
    }

    fn twin(&self, is_twin: impl Fn(&Draft) -> bool) -> Option<ValueId> {
        let ir = &*self.se.ir;
        std::iter::successors(ir.prev(self.spot.next), |&inst| ir.prev(inst))
            .take(MAX_SCAN)
            .find(|&inst| is_twin(&ir[inst]))
    }

    /// Before each loop around here that makes none of `operands`.
    fn hoisted(&self, operands: &[ValueId]) -> Pos {
        let mut pos = self.spot.pos;
        while let Some(id) = self.se.shape.loops.of(self.se.ir.block_at(pos))
            && !operands.iter().any(|&operand| self.se.is_inside(operand, id))
            && let Some(preheader) = self.se.preheader(id)
        {
            pos = self.se.ir.pos_before_end(preheader);
        }
        pos
    }

    fn binary(&mut self, op: Op, operands: [ValueId; 2], wrap: Wrap, can_hoist: bool) -> ValueId {
        let draft = Draft::new(op, self.se.ir.value_type(operands[0]), &operands).flagged(wrap.flags());
        let plain = Draft { flags: Flags::empty(), ..draft.clone() };
        // llc never finds a twin for one with flags.
        let known =
            constants::fold(self.se.ir, &plain).or_else(|| self.twin(|other| *other == plain && plain == draft));
        known.unwrap_or_else(|| {
            let (pos, loc) =
                (if can_hoist { self.hoisted(&operands) } else { self.spot.pos }, self.se.ir[self.spot.next].loc());
            self.at(pos, |this| {
                this.spot.loc = loc;
                this.build(|builder| builder.force(draft))
            })
        })
    }

    /// `whole` is the expression that says whether this wraps.
    pub(super) fn offset_pointer(&mut self, base: ValueId, offset: Expr, whole: Expr) -> ValueId {
        let flags = (self.se[whole].wrap & Wrap::NUW).flags();
        let offset = self.expand(offset);
        if let Some(twin) =
            self.twin(|other| other.source_type() == Some(TypeId::I8) && other.operands == [base, offset])
        {
            *self.se.ir.flags_mut(twin) &= flags;
            return twin;
        }
        self.at(self.hoisted(&[base, offset]), |this| {
            this.build(|builder| builder.named("scevgep").flagged(flags).ptr_add(base, offset))
        })
    }

    /// The first place where `value` is there, behind what was made there.
    pub(super) fn just_after(&self, value: ValueId) -> Pos {
        let ir = &*self.se.ir;
        let Some(block) = ir.block_of(value) else { return ir.pos_at_start(ir.entry(self.se.function)) };
        let next = match ir[value].op {
            Op::Phi => ir.pos_after_phis(block),
            Op::Invoke => ir.pos_after_phis(ir[value].blocks[0]),
            _ => ir.pos_after(value),
        };
        self.past_made(next)
    }

    /// A cast goes right behind its operand, where others can find it.
    fn cast_early(&mut self, op: Op, value: ValueId, ty: TypeId) -> ValueId {
        let ir = &*self.se.ir;
        let place = self.just_after(value).inst().unwrap_or(self.spot.next);
        let fits = |&user: &ValueId| {
            ir.block_of(user) == Some(ir[place].parent)
                && (ir[user].op, ir[user].ty) == (op, ty)
                && user != self.spot.next
                && !ir.comes_before(place, user)
        };
        let (known, name) = (ir.users(value).find(fits).filter(|_| !ir.is_constant(value)), ir.name(value).to_owned());
        known.unwrap_or_else(|| {
            self.at(Pos::Before(place), |this| this.build(|builder| builder.named(name).cast(op, value, ty)))
        })
    }

    pub(super) fn reinterpreted(&mut self, value: ValueId, ty: TypeId) -> ValueId {
        let (own, ir) = (self.se.ir.value_type(value), &mut *self.se.ir);
        let (op, back) = if ir.is_ptr(ty) { (Op::IntToPtr, Op::PtrToInt) } else { (Op::PtrToInt, Op::IntToPtr) };
        match ir.as_op(value, back) {
            _ if own == ty => value,
            _ if ir.type_address_space(ty).is_some_and(|space| ir.layout().is_non_integral(space)) => {
                let null = ir.zero(ty);
                self.build(|builder| builder.named("scevgep").ptr_add(null, value))
            }
            Some([source]) if ir.value_type(source) == ty => source,
            _ if ir.is_constant(value) => ir.constant_cast(op, value, ty),
            _ => self.cast_early(op, value, ty),
        }
    }
}
