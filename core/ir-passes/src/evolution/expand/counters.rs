//! The phis and increments that compute recurrences.

use super::Expander;
use crate::evolution::{Evolution, Expr, Kind, Wrap};
use crate::prelude::*;

/// A phi that gives a recurrence, perhaps in more bits or counting the other way.
#[derive(Clone, Copy)]
struct Source {
    phi: ValueId,
    is_mirrored: bool,
}

impl Evolution<'_> {
    /// What an increment adds to, if all that it adds is there at `place`. Only if it `may_scale` can that be elements.
    pub(crate) fn incremented(&self, increment: ValueId, place: ValueId, may_scale: bool) -> Option<ValueId> {
        let data = self.ir.instruction(increment).filter(|_| increment != place)?;
        let (&base, steps) = data.operands.split_first()?;
        let is_plain = match data.op {
            Op::Add | Op::Sub | Op::BitCast => true,
            Op::GetElementPtr => {
                may_scale || data.source_type() == Some(TypeId::I8) || steps.iter().all(|&it| self.ir.is_constant(it))
            }
            _ => false,
        };
        (is_plain && steps.iter().all(|&step| self.value_dominates(step, place))).then_some(base)
    }

    /// Whether a phi of the header is counted on by adding what is there before the loop.
    pub(crate) fn is_plain_counter(&self, phi: ValueId, id: Loop) -> bool {
        let next = self.latch(id).and_then(|latch| self.ir[phi].incoming_from(latch));
        self.preheader(id).zip(next).is_some_and(|(preheader, next)| {
            let earlier = |&value: &ValueId| self.incremented(value, self.ir.end(preheader), false);
            std::iter::successors(earlier(&next), earlier).any(|value| value == phi)
        })
    }
}

impl Expander<'_, '_> {
    pub(super) fn write_recurrence(&mut self, expr: Expr, id: Loop) -> ValueId {
        if self.run.literal.is_none() && self.se.as_affine(expr).is_some() {
            return self.derive_from_rounds(expr, id);
        }
        let is_late = self.run.late.contains(&id);
        let wanted = if is_late { self.se.shifted(expr, false, &|other| other == id) } else { expr };
        let source = self
            .find_counter(wanted, id)
            .unwrap_or_else(|| Source { phi: self.make_counter(wanted, id), is_mirrored: false });
        let mut value = if is_late { self.incremented(source.phi, expr, wanted, id) } else { source.phi };
        let ty = self.se[expr].ty;
        if self.se.ir.value_type(value) != ty {
            value = self.build(|builder| builder.trunc(value, ty));
        }
        if source.is_mirrored {
            let start = self.expand(self.se[wanted].operands[0]);
            value = self.build(|builder| builder.sub(start, value));
        }
        value
    }

    fn find_counter(&mut self, wanted: Expr, id: Loop) -> Option<Source> {
        let (latch, header) = (self.se.latch(id)?, self.se.header(id));
        // Adapting a phi costs an instruction, which is worth it only after its loop.
        let may_adapt = (self.run.increments)
            .is_some_and(|(later, _)| self.se.shape.dominators.strictly_dominates(latch, self.se.header(later)));
        let mut best: Option<Source> = None;
        for phi in self.se.ir.phis(header).collect::<Vec<_>>() {
            if !self.se.covers_value(phi) || self.se.ir[phi].blocks.len() < self.se.ir.preds(header).count() {
                continue;
            }
            let own = self.se.of(phi);
            if self.se.loop_of(own).is_none() || own != wanted && !may_adapt || !self.se.is_plain_counter(phi, id) {
                continue;
            }
            if own == wanted {
                best = Some(Source { phi, is_mirrored: false });
                break;
            }
            if best.is_none_or(|best| best.is_mirrored) {
                best = self.adapted(phi, own, wanted).or(best);
            }
        }
        let phi = best?.phi;
        self.run.made.insert(phi);
        self.run.note_made(self.se.ir[phi].incoming_from(latch));
        best
    }

    fn adapted(&mut self, phi: ValueId, own: Expr, wanted: Expr) -> Option<Source> {
        let se = &mut *self.se;
        if se.is_pointer(own) || se.is_pointer(wanted) || se[wanted].bits > se[own].bits {
            return None;
        }
        let own = Some(se.resize(own, se[wanted].bits, false)).filter(|&own| se.loop_of(own).is_some())?;
        (own == wanted || se.minus(se[wanted].operands[0], wanted) == own)
            .then_some(Source { phi, is_mirrored: own != wanted })
    }

    /// The value of the step, and whether it is to be subtracted.
    fn write_step(&mut self, recurrence: Expr, id: Loop) -> (ValueId, bool) {
        let step = self.se.step(recurrence);
        let subtracts = !self.se.is_pointer(recurrence) && self.se.has_minus_sign(step);
        let step = if subtracts { self.se.negated(step) } else { step };
        (self.at(self.se.ir.pos_after_phis(self.se.header(id)), |this| this.expand(step)), subtracts)
    }

    fn increment(&mut self, phi: ValueId, (step, subtracts): (ValueId, bool)) -> ValueId {
        let name = format!("{}.iv.next", self.run.literal.unwrap_or_default());
        self.build(|builder| match builder.address_space(phi) {
            Some(_) => builder.named("scevgep").ptr_add(phi, step),
            None => builder.named(name).binary(if subtracts { Op::Sub } else { Op::Add }, phi, step),
        })
    }

    fn make_counter(&mut self, wanted: Expr, id: Loop) -> ValueId {
        let late = std::mem::take(&mut self.run.late);
        let (header, ty) = (self.se.header(id), self.se[wanted].ty);
        let before = self.se.preheader(id).map_or(self.spot.pos, |block| self.se.ir.pos_before_end(block));
        let start = self.at(before, |this| this.expand(this.se[wanted].operands[0]));
        let step = self.write_step(wanted, id);
        let mut wrap = Wrap::ANY;
        for is_signed in if step.1 || self.se.is_pointer(wanted) { &[][..] } else { &[false, true] } {
            let operands = [wanted, self.se.step(wanted)];
            for operand in operands.into_iter().rev() {
                self.se.resize(operand, 2 * self.se[wanted].bits, *is_signed);
            }
            wrap.set(Wrap::sign(*is_signed), self.se.commutes_with_extension(Op::Add, operands, *is_signed));
        }
        let (preds, name) =
            (self.se.ir.preds(header).collect::<Vec<_>>(), format!("{}.iv", self.run.literal.unwrap_or_default()));
        let phi = self
            .at(self.se.ir.pos_at_start(header), |this| this.build(|builder| builder.named(name).phi(ty, preds.len())));
        for pred in preds {
            let mut value = start;
            if self.se.shape.loops.contains(id, pred) {
                let place =
                    self.run.increments.filter(|&(own, _)| own == id).map_or(self.se.ir.end(pred), |(_, place)| place);
                value = self.at(Pos::Before(place), |this| this.increment(phi, step));
                if value != phi && self.se.ir.instruction(value).is_some_and(|inst| inst.op == Op::Add) {
                    self.se.ir.flags_mut(value).insert(wrap.flags());
                }
            }
            self.se.ir.add_incoming(phi, value, pred);
        }
        self.run.late = late;
        self.run.counters.push(phi);
        phi
    }

    /// The counter after its increment, which is done once more if this place does not follow it.
    fn incremented(&mut self, phi: ValueId, late: Expr, early: Expr, id: Loop) -> ValueId {
        let next = self.se.latch(id).and_then(|latch| self.se.ir[phi].incoming_from(latch)).unwrap_or(phi);
        if self.se.ir.instruction(next).is_some_and(|inst| inst.op.is_binary()) {
            let unproved = self.se[late].wrap.complement().flags();
            self.se.ir.flags_mut(next).remove(unproved);
        }
        if self.se.value_dominates(next, self.spot.next) {
            return next;
        }
        let step = self.write_step(early, id);
        self.increment(phi, step)
    }

    /// A phi that counts the rounds from 0.
    fn round_counter(&self, id: Loop) -> Option<ValueId> {
        let (ir, entering, latch) = (&*self.se.ir, self.se.entering(id)?, self.se.latch(id)?);
        let is_number = |value: Option<ValueId>, number| value.and_then(|value| ir.as_uint(value)) == Some(number);
        ir.phis(self.se.header(id)).find(|&phi| {
            let sum = ir[phi].incoming_from(latch).and_then(|next| ir.as_op(next, Op::Add));
            ir[phi].blocks.len() == 2
                && is_number(ir[phi].incoming_from(entering), 0)
                && sum.is_some_and(|[own, step]| own == phi && is_number(Some(step), 1))
        })
    }

    fn make_round_counter(&mut self, id: Loop, ty: TypeId) -> ValueId {
        let (header, ir) = (self.se.header(id), &mut *self.se.ir);
        let preds: Vec<BlockId> = ir.preds(header).collect();
        let phi = ir.insert_phi(ir.pos_at_start(header), ty, preds.len(), "indvar");
        self.run.made.insert(phi);
        for pred in preds {
            let value = match self.se.ir[phi].incoming_from(pred) {
                Some(known) => known,
                None if self.se.shape.loops.contains(id, pred) => self.at(self.se.ir.pos_before_end(pred), |this| {
                    this.build(|builder| {
                        let one = builder.int(ty, 1);
                        builder.named("indvar.next").force(Draft::new(Op::Add, ty, &[phi, one]))
                    })
                }),
                None => self.se.ir.zero(ty),
            };
            self.se.ir.add_incoming(phi, value, pred);
        }
        phi
    }

    /// As `start + step * round`.
    fn derive_from_rounds(&mut self, expr: Expr, id: Loop) -> ValueId {
        let (parts, bits, wrap) = (self.se.operands(expr), self.se[expr].bits, self.se[expr].wrap & Wrap::NW);
        let counter = self.round_counter(id).map(|phi| (phi, self.se.type_bits(self.se.ir[phi].ty)));
        let counter = counter.filter(|&(_, own)| own >= bits);
        if let Some((_, wider)) = counter.filter(|&(_, own)| own > bits && !self.se.is_pointer(expr)) {
            let parts = self.se.map(&parts, |se, part| se.widen_anyhow(part, wider));
            let wide = self.se.recurrence(&parts, id, wrap);
            let value = self.expand(wide);
            let wide = self.se.opaque(value);
            let narrow = self.se.resize(wide, bits, false);
            return self.at(self.just_after(value), |this| this.expand(narrow));
        }
        if let Some(value) = self.derive_from_exit(expr, id) {
            return value;
        }
        if self.se.is_pointer(expr) {
            let base = self.expand(self.se.pointer_base(expr));
            let offset = self.se.pointer_offset(expr);
            return self.offset_pointer(base, offset, expr);
        }
        let whole = if self.se.is_zero(parts[0]) {
            let rounds = counter.map_or_else(|| self.make_round_counter(id, self.se[expr].ty), |(phi, _)| phi);
            if self.se.is_one(parts[1]) {
                return rounds;
            }
            let rounds = self.se.opaque(rounds);
            self.se.times(rounds, parts[1])
        } else {
            let zero = self.se.number_like(expr, 0);
            let terms = [parts[0], self.se.restarted(expr, zero, wrap)].map(|term| {
                let value = self.expand(term);
                self.se.opaque(value)
            });
            self.se.sum(&terms)
        };
        self.expand(whole)
    }

    /// After the loop, a phi at its exit may lack only one simple term.
    fn derive_from_exit(&mut self, expr: Expr, id: Loop) -> Option<ValueId> {
        let [exit] = self.se.shape.loops.exits(self.se.ir, id).collect::<Vec<_>>()[..] else { return None };
        self.se.ir.single_pred(exit).filter(|_| self.se.shape.dominators.dominates(exit, self.block()))?;
        let (ty, se) = (self.se[expr].ty, &mut *self.se);
        let (phi, gap) = se.ir.phis(exit).collect::<Vec<_>>().into_iter().find_map(|phi| {
            let mut own = se.covers_value(phi).then(|| se.of(phi)).filter(|&own| se.loop_of(own).is_some())?;
            if se.is_pointer(own) && !se.is_pointer(expr) {
                own = se.as_integer(own).map(|own| se.resize(own, se[expr].bits, false))?;
            }
            let gap = if se[own].ty == ty { se.difference(expr, own)? } else { return None };
            let core = se.with_number(gap, Kind::Sum).map_or(gap, |(_, rest)| rest);
            let core = se.as_negation(core).unwrap_or(core);
            (se[core].operands.is_empty() || se[core].kind == Kind::PtrToInt).then_some((phi, gap))
        })?;
        let (gap, base) = (self.expand(gap), self.closed(phi));
        Some(self.build(|builder| {
            if builder.is_ptr(ty) {
                return builder.ptr_add(base, gap);
            }
            let base = builder.reinterpret(base, ty);
            builder.add(base, gap)
        }))
    }
}
