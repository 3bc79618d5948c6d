//! What is done to every loop, inner or not: a counter in floats, and exit tests that see the counters after their increments.

use ir_analysis::costs::AddressMode;
use ir_analysis::legality::ValueType;
use ir_analysis::values::Shapes;

use super::Reduction;
use super::users::CounterUse;
use crate::evolution::{Expr, Kind};
use crate::prelude::*;

impl Reduction<'_, '_> {
    /// The first conversion of a counter to a float becomes a counter of floats.
    pub(super) fn count_in_floats(&mut self) {
        if self.se.repeats(self.id).is_some()
            && let Some(cast) =
                self.users.uses.clone().into_iter().map(|at| at.user).find(|&user| self.shadow(user).is_some())
        {
            self.users.uses.retain(|at| at.user != cast);
            self.users.seen.remove(&cast);
        }
    }

    fn shadow(&mut self, cast: ValueId) -> Option<()> {
        let se = &mut *self.se;
        let (is_signed, ty) = (se.ir[cast].op == Op::SiToFp, se.ir[cast].ty);
        let [phi] = se.ir.as_op(cast, if is_signed { Op::SiToFp } else { Op::UiToFp })?;
        let kind = se.ir.float_kind(ty).filter(|_| self.target.legality().is_legal(ValueType::of(se.ir, ty)))?;
        se.ir.as_op::<2>(phi, Op::Phi)?;
        let counter = se.of(phi);
        let is_exact =
            se[counter].wrap.contains(crate::evolution::Wrap::sign(is_signed)) && se[counter].bits <= kind.precision();
        let mut ways: Vec<_> = se.ir[phi].incoming().collect();
        if Some(ways[0].1) != se.preheader(self.id) {
            ways.reverse();
        }
        let (start, next) = (se.ir.as_int(ways[0].0).filter(|_| is_exact && se.loop_of(counter).is_some())?, ways[1].0);
        let (op, [a, b]) = [(Op::Add, Op::FAdd), (Op::Sub, Op::FSub)]
            .into_iter()
            .find_map(|(op, float)| Some((float, se.ir.as_op(next, op)?)))?;
        let step =
            se.ir.as_int(if a == phi { b } else { a }).filter(|step| (a == phi || b == phi) && step.is_positive())?;
        let [start, step] = [Float::from_int(kind, start, is_signed), Float::from_int(kind, step, false)]
            .map(|it| se.ir.float_of(ty, it));
        let shadow = Builder::before(se.ir, phi).named("IV.S.").phi(ty, 2);
        let next = Builder::before(se.ir, next).named("IV.S.next.").binary(op, shadow, step);
        se.ir.add_incoming(shadow, start, ways[0].1);
        se.ir.add_incoming(shadow, next, ways[1].1);
        se.ir.replace(cast, shadow);
        self.cx.did(shadow, || "counts in floats, which saves a conversion in each round");
        Some(())
    }

    /// A test of the counter after its increment lets the old value die there, which saves a register.
    pub(super) fn test_after_increments(&mut self) {
        let exiting: Vec<BlockId> = self.se.shape.loops.exiting_blocks(self.se.ir, self.id).collect();
        if !exiting.contains(&self.latch) {
            return;
        }
        for block in exiting {
            let Some((condition, _)) = self.se.ir[self.se.ir.end(block)].as_fork() else { continue };
            let tested = self.se.ir.as_op(condition, Op::ExtractElement).map_or(condition, |[vector, _]| vector);
            let Some(mut index) = self.users.uses.iter().position(|at| at.user == tested) else { continue };
            self.drop_maximum(index);
            if !self.se.shape.dominators.dominates(block, self.latch)
                || block != self.latch && self.is_needed_later(index, block)
            {
                continue;
            }
            if tested == condition {
                index = self.move_to_end(index, block);
            }
            let at = &mut self.users.uses[index];
            if !at.late.contains(&self.id) {
                at.late.push(self.id);
            }
            self.increments = self.se.shape.dominators.common_inst(self.se.ir, self.increments, at.user);
        }
    }

    /// Puts a comparison, or a copy if it has other users, right before the branch. Gives the index of its use.
    fn move_to_end(&mut self, index: usize, block: BlockId) -> usize {
        let (at, ir) = (self.users.uses[index].clone(), &mut *self.se.ir);
        let end = ir.end(block);
        if !ir[at.user].op.is_comparison() || ir.next(at.user) == Some(end) {
            return index;
        }
        if ir.has_one_use(at.user) {
            ir.place(at.user, Pos::Before(end));
            return index;
        }
        let copy = ir.duplicate(at.user);
        ir.place(copy, Pos::Before(end));
        ir.set_name(copy, &format!("{}.termcond", ir.block_name(self.se.shape.loops[self.id].header)));
        ir.replace_operand(end, at.user, copy);
        self.users.uses.push(CounterUse { user: copy, operand: at.operand, late: Vec::new() });
        self.users.uses.len() - 1
    }

    fn step_of(&mut self, index: usize) -> Option<Expr> {
        let mut pending = vec![self.users.uses[index].expr(self.se)?];
        loop {
            let expr = pending.pop()?;
            match self.se[expr].kind {
                Kind::Recurrence(id) if id == self.id => return Some(self.se.step(expr)),
                Kind::Recurrence(_) => pending.push(self.se[expr].operands[0]),
                Kind::Sum => pending.extend(self.se[expr].operands.iter().rev()),
                _ => {}
            }
        }
    }

    /// Whether a use that may follow an early exit could share the tested counter, as it was before the increment.
    fn is_needed_later(&mut self, test: usize, exiting: BlockId) -> bool {
        (0..self.users.uses.len()).filter(|&other| other != test).any(|other| {
            let CounterUse { user, operand, .. } = self.users.uses[other];
            if self.se.shape.dominators.strictly_dominates(self.se.ir[user].parent, exiting) {
                return false;
            }
            let Some(steps) = self.step_of(test).zip(self.step_of(other)) else { return false };
            let [own, theirs] = self.se.at_one_width(steps.into());
            let Some(ratio) = self.se.divided(theirs, own, false).and_then(|ratio| self.se.as_int(ratio)) else {
                return false;
            };
            let purpose = self.purpose_of(user, operand);
            let scales = |scale| {
                purpose.is_address() && self.folds(purpose, AddressMode { has_base: true, scale, ..Default::default() })
            };
            match ratio.to_i64().filter(|_| ratio.signed_bits() < 64 && !ratio.is_min_signed()) {
                None | Some(1 | -1) => true,
                Some(scale) => scales(scale) || scales(-scale),
            }
        })
    }

    /// `i != max(n, 1)`, for an `i` that counts from 1, is `i < n`.
    fn drop_maximum(&mut self, index: usize) -> Option<()> {
        let (old, se) = (self.users.uses[index].user, &mut *self.se);
        let test = se.ir.int_comparison(old).filter(|test| test.predicate.is_equality())?;
        let [choice, yes, no] = se.ir.as_op(test.right, Op::Select).filter(|_| se.ir.has_one_use(test.right))?;
        let repeats = se.repeats(self.id)?;
        let rounds = Some(se.plus_number(repeats, 1)).filter(|&rounds| rounds == se.of(test.right))?;
        let forms = [
            (repeats, Kind::SMax, Predicate::Sle),
            (rounds, Kind::SMax, Predicate::Slt),
            (rounds, Kind::UMax, Predicate::Ult),
        ];
        let (maximum, kind, predicate) = forms.into_iter().find(|&(expr, kind, _)| se[expr].kind == kind)?;
        let [_, bound] = se
            .parts(maximum, kind)
            .filter(|&[least, _]| if predicate.is_strict() { se.is_one(least) } else { se.is_zero(least) })?;
        let counter = se.of(test.left);
        se.as_affine(counter).filter(|line| se.is_one(line.start) && se.is_one(line.step))?;
        let bound = if predicate.is_strict() {
            [yes, no].into_iter().find(|&value| se.of(value) == bound).or(se.as_opaque(bound))?
        } else {
            let before_increment =
                |value| se.ir.as_op(value, Op::Add).filter(|&[_, one]| se.ir.is_one(one)).map(|[source, _]| source);
            [no, yes].map(before_increment).into_iter().flatten().find(|&source| se.of(source) == bound)?
        };
        let predicate = if test.predicate == Predicate::Eq { predicate.inverse() } else { predicate };
        let new = Builder::before(se.ir, old).named("scmp").compare(predicate, test.left, bound);
        se.replace_uses(old, new);
        se.ir.erase(old);
        se.ir.erase(test.right);
        if !se.ir.is_used(choice) {
            crate::edit::salvage::salvage(se.ir, choice);
            se.ir.erase(choice);
        }
        self.users.uses[index].user = new;
        self.users.uses.retain(|at| !se.ir.is_erased(at.user));
        self.cx.did(new, || "compares with the bound itself, so that its maximum is not needed");
        Some(())
    }
}
