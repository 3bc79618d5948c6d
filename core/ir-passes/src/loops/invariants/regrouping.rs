//! Regroups arithmetic so that its fixed operands meet, and can be combined before the loop.

use ir_analysis::values::{Overflow, Shapes};

use super::Motion;
use crate::prelude::*;

pub(super) const MAX_FLOAT_TERMS: Flag<u32> =
    Flag::count("licm-max-num-fp-reassociations", 5, "Into how many terms of a sum of floats licm moves a factor.");
pub(super) const MAX_INTEGER_TERMS: Flag<u32> =
    Flag::count("licm-max-num-int-reassociations", 5, "Into how many terms of a sum of integers licm moves a factor.");

/// Takes an instruction and the jump into the loop. Gives `None` if it does not apply, and else the value that took over.
type Rule<'a> = fn(&mut Motion<'a>, ValueId, ValueId) -> Option<ValueId>;

fn is_associative(inst: &Draft) -> bool {
    inst.op.is_associative()
        || matches!(inst.op, Op::FAdd | Op::FMul) && inst.flags.contains(Flags::REASSOC | Flags::NSZ)
}

/// Replaces `old` by an operation of its kind on other operands.
fn rebuild(ir: &mut Module, old: ValueId, operands: &[ValueId], flags: Flags) -> ValueId {
    let draft = Draft::new(ir[old].op, ir[old].ty, operands).flagged(flags);
    let new = ir.insert(Pos::Before(old), draft, &format!("{}.reass", ir.name(old)));
    ir.set_origin(new, old);
    ir.replace(old, new);
    new
}

impl<'a> Motion<'a> {
    pub(super) fn regroup(&mut self, inst: ValueId, door: ValueId) {
        let rules: [(Rule<'a>, &str); 6] = [
            (Self::use_reciprocal, "multiplies by a reciprocal that is computed before the loop"),
            (Self::join_bounds, "tests only the tighter of two bounds, which is chosen before the loop"),
            (Self::swap_offsets, "adds its varying offset last, so that the fixed one is added before the loop"),
            (Self::shift_bound, "compares with a bound that is adjusted before the loop"),
            (Self::distribute_factor, "its fixed factors are multiplied before the loop"),
            (Self::join_operands, "its fixed operands are combined before the loop"),
        ];
        if let Some((result, remark)) =
            rules.into_iter().find_map(|(rule, remark)| Some((rule(self, inst, door)?, remark)))
        {
            self.cx.did(result, || remark);
        }
    }

    /// If just one of two values varies: that one, the other, and whether they had to be swapped.
    fn varying_first(&self, values: &[ValueId]) -> Option<(ValueId, ValueId, bool)> {
        match *values {
            [a, b] if self.varies(a) && !self.varies(b) => Some((a, b, false)),
            [a, b] if self.varies(b) && !self.varies(a) => Some((b, a, true)),
            _ => None,
        }
    }

    /// A comparison of integers, turned so that it has a varying value on the left and a fixed one on the right.
    fn bound_test(&self, value: ValueId) -> Option<(Predicate, ValueId, ValueId)> {
        let test = self.ir.instruction(value).filter(|inst| inst.op == Op::ICmp)?;
        let (predicate, (left, right, is_swapped)) = (test.predicate()?, self.varying_first(&test.operands)?);
        Some((if is_swapped { predicate.swapped() } else { predicate }, left, right))
    }

    fn builder_at(&mut self, place: ValueId, origin: ValueId) -> Builder<'_> {
        let mut b = Builder::before(self.ir, place);
        b.origin = Some(origin);
        b
    }

    /// `x / c` becomes `x * (1 / c)`.
    fn use_reciprocal(&mut self, inst: ValueId, door: ValueId) -> Option<ValueId> {
        let ([dividend, divisor], flags) = (self.ir.as_op(inst, Op::FDiv)?, self.ir[inst].flags);
        if !flags.contains(Flags::ARCP) || self.varies(divisor) {
            return None;
        }
        let mut b = Builder::before(self.ir, inst).without_folding();
        let reciprocal = b.flagged(flags).binary_from(Op::FDiv, 1.0, divisor);
        b.pos = b.pos_after(inst);
        let product = b.flagged(flags).binary(Op::FMul, dividend, reciprocal);
        b.replace(inst, product);
        self.hoist(reciprocal, door);
        Some(product)
    }

    /// `x < a && x < b` becomes `x < min(a, b)`.
    fn join_bounds(&mut self, inst: ValueId, door: ValueId) -> Option<ValueId> {
        let ir = &*self.ir;
        let is_either = ir.as_either(inst).is_some();
        let tests = ir.as_junction(inst, !is_either)?;
        let ((first, value, a), (second, same, b)) = (self.bound_test(tests[0])?, self.bound_test(tests[1])?);
        // llc loses `samesign` when it turns or inverts a test.
        let takes_any_sign =
            |test: ValueId| ir[test].flags.contains(Flags::SAMESIGN) && ir[test].operands[0] == value && !is_either;
        let predicate = match first.signed() == second.signed() {
            true if first == second || takes_any_sign(tests[0]) => second,
            true if takes_any_sign(tests[1]) => first,
            _ => return None,
        };
        let ty = ir.value_type(value);
        if value != same || predicate.is_equality() || !ir.is_int(ty) || !tests.iter().all(|&test| ir.has_one_use(test))
        {
            return None;
        }
        let (extremum, name) = match (predicate.is_signed(), predicate.is_less() != is_either) {
            (true, true) => (intrinsic::SMIN, "invariant.smin"),
            (true, false) => (intrinsic::SMAX, "invariant.smax"),
            (false, true) => (intrinsic::UMIN, "invariant.umin"),
            (false, false) => (intrinsic::UMAX, "invariant.umax"),
        };
        let mut outside = self.builder_at(door, inst).without_folding();
        // A select hid poison in its second test.
        let frozen_name = format!("{}.fr", outside.name(b));
        let b = if outside[inst].op == Op::Select { outside.named(frozen_name).freeze(b) } else { b };
        let bound = outside.named(name).call_intrinsic(extremum, &[ty], &[a, b]);
        let test = Builder::before(self.ir, inst).compare(predicate, value, bound);
        self.ir.take_name(test, inst);
        self.ir.replace(inst, test);
        tests.into_iter().for_each(|old| self.erase(old));
        Some(test)
    }

    /// `(p + i) + c` becomes `(p + c) + i`, for addresses. A constant offset is better left last.
    fn swap_offsets(&mut self, outer: ValueId, door: ValueId) -> Option<ValueId> {
        let ir = &*self.ir;
        let (last_source, (&inner, fixed)) = (ir[outer].source_type()?, ir[outer].operands.split_first()?);
        let (first_source, (&base, varying)) =
            (ir.instruction(inner)?.source_type()?, ir[inner].operands.split_first()?);
        let any_varies = |indices: &[ValueId]| indices.iter().any(|&index| self.varies(index));
        let is_constant = fixed.iter().all(|&index| ir.as_int(index).is_some());
        if is_constant || !ir.has_one_use(inner) || self.varies(base) || any_varies(fixed) || !any_varies(varying) {
            return None;
        }
        let stays_in_bounds = (ir[inner].flags & ir[outer].flags).contains(Flags::INBOUNDS)
            && varying.iter().chain(fixed).all(|&index| self.facts_at(outer).is_non_negative(index));
        let flags = if stays_in_bounds { Flags::IN_BOUNDS } else { Flags::empty() };
        let (fixed, varying) = (fixed.to_vec(), varying.to_vec());
        let start = self.builder_at(door, outer).named("invariant.gep").flagged(flags).gep(last_source, base, &fixed);
        let address = Builder::before(self.ir, outer).named("gep").flagged(flags).gep(first_source, start, &varying);
        self.ir.replace(outer, address);
        self.erase(inner);
        Some(address)
    }

    /// `x + a < b` becomes `x < b - a`, and likewise for a difference, if nothing wraps.
    fn shift_bound(&mut self, test: ValueId, door: ValueId) -> Option<ValueId> {
        let (mut predicate, sum, bound) = self.bound_test(test)?;
        let (ir, is_signed) = (&*self.ir, predicate.is_signed());
        let promise = if is_signed { Flags::NSW } else { Flags::NUW };
        let (value, amount, is_second) = self.varying_first(&ir[sum].operands)?;
        let (op, a, b) = match ir[sum].op {
            _ if !ir[sum].flags.contains(promise) || !ir.has_one_use(sum) => return None,
            Op::Add => (Op::Sub, bound, amount),
            Op::Sub if is_second => {
                predicate = predicate.swapped();
                (Op::Sub, amount, bound)
            }
            Op::Sub => (Op::Add, amount, bound),
            _ => return None,
        };
        if self.facts_at(test).overflow(op, a, b, is_signed) != Overflow::Never {
            return None;
        }
        let shifted = self.builder_at(door, test).named("invariant.op").flagged(promise).binary(op, a, b);
        *self.ir.detail_mut(test) = Detail::Predicate(predicate);
        self.ir.set_operand(test, 0, value);
        self.ir.set_operand(test, 1, shifted);
        self.erase(sum);
        Some(test)
    }

    /// `(x * a + y * b) * c` becomes `x * (a * c) + y * (b * c)`.
    fn distribute_factor(&mut self, product: ValueId, door: ValueId) -> Option<ValueId> {
        let (ir, times) = (&*self.ir, self.ir[product].op);
        let (plus, limit, name) = match times {
            Op::Mul => (Op::Add, MAX_INTEGER_TERMS, "factor.op.mul"),
            Op::FMul if is_associative(&ir[product]) => (Op::FAdd, MAX_FLOAT_TERMS, "factor.op.fmul"),
            _ => return None,
        };
        let (root, factor, _) = self.varying_first(&ir[product].operands)?;
        let (mut sums, mut terms, mut pending) = (Vec::new(), Vec::new(), vec![root]);
        while let Some(part) = pending.pop() {
            let data = ir.instruction(part).filter(|data| is_associative(data) && ir.has_one_use(part))?;
            if data.op == plus {
                sums.push(part);
                pending.extend(&data.operands);
            } else if data.op == times && self.varies(part) && terms.len() < self.cx.get(limit) as usize {
                terms.push((part, data.operands.iter().position(|&operand| !self.varies(operand))?));
            } else {
                return None;
            }
        }
        for part in sums.into_iter().chain(terms.iter().map(|&(term, _)| term)) {
            self.ir.flags_mut(part).remove(Flags::NO_WRAP);
        }
        let mut result = root;
        for (term, index) in terms {
            let (mut operands, flags) = (self.ir[term].operands.clone(), self.ir[term].flags);
            operands[index] =
                self.builder_at(door, product).named(name).flagged(flags).binary(times, operands[index], factor);
            let new = rebuild(self.ir, term, &operands, flags);
            if term == root {
                result = new;
            }
        }
        self.ir.replace(product, result);
        Some(result)
    }

    /// `(x op a) op b` becomes `x op (a op b)`.
    fn join_operands(&mut self, outer: ValueId, door: ValueId) -> Option<ValueId> {
        let (ir, op) = (&*self.ir, self.ir[outer].op);
        let (inner, last, _) = self.varying_first(&ir[outer].operands)?;
        let max_uses = if ir.is_int(ir[outer].ty) { 1 } else { 2 };
        if ir[inner].op != op
            || !is_associative(&ir[outer])
            || !is_associative(&ir[inner])
            || ir.uses(inner).len() > max_uses
        {
            return None;
        }
        let (value, first, _) = self.varying_first(&ir[inner].operands)?;
        let mut flags = ir[outer].flags & ir[inner].flags;
        if op == Op::Mul || !flags.contains(Flags::NUW) {
            flags.remove(Flags::NO_WRAP);
        }
        let both = self.builder_at(door, outer).named("invariant.op").binary(op, first, last);
        if self.ir.instruction(both).is_some() {
            *self.ir.flags_mut(both) = flags;
        }
        let new = rebuild(self.ir, outer, &[value, both], flags);
        if !self.ir.is_used(inner) {
            self.erase(inner);
        }
        Some(new)
    }
}
