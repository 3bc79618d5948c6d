//! Writing an expression out as instructions, each as far out of its loops as it can go.

mod counters;
mod operations;
mod price;

use ir_analysis::values::Comparison;

use super::places::Variance;
use super::{Evolution, Expr, Kind};
use crate::edit::hoist::drop_poisoning_promises;
use crate::loops::closed::close_values;
use crate::prelude::*;
use crate::simplify;

/// It lasts for a run of expansions, which share what they can.
pub struct Expansions {
    /// Each recurrence gets a phi of its own, named after this. Else all are computed from one counter for each loop.
    literal: Option<&'static str>,
    /// The loops whose counters are wanted after their increments.
    late: Vec<Loop>,
    /// Before what the increments of a loop go, if not at the end of its latch.
    pub increments: Option<(Loop, ValueId)>,
    /// The instruction for whose sake the next ones are made.
    pub origin: Option<ValueId>,
    /// The phis that it has made for recurrences.
    pub counters: Vec<ValueId>,
    made: FxHashSet<ValueId>,
    /// What is made for such a user counts as made only for as long.
    made_late: FxHashSet<ValueId>,
    done: FxHashMap<(Expr, ValueId), ValueId>,
    homes: FxHashMap<Expr, Option<Loop>>,
}

/// Where instructions go, and the debug location that they get.
#[derive(Clone, Copy)]
struct Spot {
    pos: Pos,
    next: ValueId,
    loc: Option<MdId>,
}

impl Expansions {
    /// Values that leave a loop pass through phis at its exits.
    pub fn closed() -> Expansions {
        let (late, counters, made, made_late, done, homes) = Default::default();
        Expansions { literal: None, late, increments: None, origin: None, counters, made, made_late, done, homes }
    }

    pub fn literal(name: &'static str) -> Expansions {
        Expansions { literal: Some(name), ..Expansions::closed() }
    }

    pub(crate) fn has_made(&self, inst: ValueId) -> bool {
        self.made.contains(&inst) || self.made_late.contains(&inst)
    }

    /// For the next expansions, the counters of these loops are wanted after their increments.
    pub(crate) fn set_late(&mut self, loops: &[Loop]) {
        self.late = loops.to_vec();
        self.made_late.clear();
    }

    fn note_made(&mut self, insts: impl IntoIterator<Item = ValueId>) {
        if self.late.is_empty() { self.made.extend(insts) } else { self.made_late.extend(insts) }
    }

    /// The value of `expr` at `pos`, which must be before an instruction.
    pub fn value(&mut self, se: &mut Evolution, expr: Expr, pos: Pos) -> ValueId {
        Expander::new(self, se, pos).expand(expr)
    }

    /// The same as a `ty`, which has as many bits.
    pub(crate) fn value_as(&mut self, se: &mut Evolution, expr: Expr, ty: TypeId, pos: Pos) -> ValueId {
        let mut expander = Expander::new(self, se, pos);
        let value = expander.expand(expr);
        expander.reinterpreted(value, ty)
    }

    /// Whether it can be written out without a division by zero, and without a new block.
    pub fn is_safe(&self, se: &mut Evolution, expr: Expr) -> bool {
        se.all_parts(expr).into_iter().all(|part| match se[part].kind {
            Kind::Quotient => se.is_non_zero(se[part].operands[1]),
            Kind::Recurrence(id) => {
                se.preheader(id).is_some() || self.literal.is_none() && se.as_affine(part).is_some()
            }
            _ => true,
        })
    }

    /// An instruction that has this value at `place`, and those that must lose their flags for it.
    fn existing(&self, se: &Evolution, expr: Expr, place: ValueId) -> Option<(ValueId, Vec<ValueId>)> {
        if se[expr].operands.is_empty() || self.literal.is_some() && se.has_recurrence(expr) {
            return None;
        }
        se.values_of(expr).find_map(|value| {
            let home = se.shape.loops.of(se.ir.block_of(value)?);
            let fits = se.ir[value].ty == se[expr].ty
                && se.value_dominates(value, place)
                && home.is_none_or(|id| se.is_inside(place, id));
            if fits { Some((value, se.cost_of_reuse(expr, value)?)) } else { None }
        })
    }
}

struct Expander<'a, 'm> {
    run: &'a mut Expansions,
    se: &'a mut Evolution<'m>,
    spot: Spot,
    /// A divisor may be zero or poison here, since the expression is computed although it is not needed.
    guards_divisors: bool,
}

impl Spot {
    fn new(ir: &Module, pos: Pos) -> Spot {
        let next = pos.inst().unwrap_or_else(|| ir.end(ir.block_at(pos)));
        Spot { pos, next, loc: ir[next].loc() }
    }
}

impl<'a, 'm> Expander<'a, 'm> {
    fn new(run: &'a mut Expansions, se: &'a mut Evolution<'m>, pos: Pos) -> Self {
        Expander { run, spot: Spot::new(se.ir, pos), se, guards_divisors: false }
    }

    fn block(&self) -> BlockId {
        self.se.ir[self.spot.next].parent
    }

    fn at<T>(&mut self, pos: Pos, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.spot, Spot::new(self.se.ir, pos));
        let result = work(self);
        self.spot = outer;
        result
    }

    /// What the builder makes is simplified first.
    fn build(&mut self, make: impl FnOnce(&mut Builder) -> ValueId) -> ValueId {
        let mut builder = Builder::new(self.se.ir, self.spot.pos);
        builder.loc = self.spot.loc;
        builder.origin = self.run.origin.or(builder.origin);
        builder.folder = simplify::folder;
        let value = make(&mut builder);
        self.run.note_made(builder.made);
        value
    }

    /// The first place from `pos` on that follows what was made there, but not past the present one.
    fn past_made(&self, mut pos: Pos) -> Pos {
        while let Some(inst) = pos.inst().filter(|&inst| inst != self.spot.next && self.run.has_made(inst)) {
            pos = self.se.ir.next(inst).map_or(pos, Pos::Before);
        }
        pos
    }

    /// Before the outermost loop in which it does not change. A recurrence goes to the top of its loop.
    fn best_place(&mut self, expr: Expr) -> Pos {
        let se = &*self.se;
        let is_risky =
            |part| se.parts(part, Kind::Quotient).is_some_and(|[_, by]| se.as_int(by).is_none_or(Int::is_zero));
        let mut pos = self.spot.pos;
        if se.has_part(expr, is_risky) {
            return pos;
        }
        let mut within = se.shape.loops.of(self.block());
        loop {
            let top = |se: &Evolution, id| se.ir.pos_after_phis(se.header(id));
            match (self.se.variance(expr, within), within) {
                (Variance::Fixed, None) => return pos,
                (Variance::Fixed, Some(id)) => {
                    pos = self.se.preheader(id).map_or(top(self.se, id), |block| self.se.ir.pos_before_end(block));
                    within = self.se.shape.loops[id].parent;
                }
                (Variance::Regular, Some(id)) if !self.run.late.contains(&id) => {
                    return self.past_made(top(self.se, id));
                }
                _ => return self.past_made(pos),
            }
        }
    }

    fn expand(&mut self, expr: Expr) -> ValueId {
        let pos = self.best_place(expr);
        self.at(pos, |this| {
            let key = (expr, this.spot.next);
            if let Some(&known) = this.run.done.get(&key) {
                return known;
            }
            let value = match this.run.existing(this.se, expr, key.1) {
                Some((value, flagged)) => {
                    flagged.into_iter().for_each(|inst| this.se.keep_proved_flags(inst));
                    value
                }
                None => {
                    let value = this.write(expr);
                    this.closed(value)
                }
            };
            this.run.done.insert(key, value);
            value
        })
    }

    /// The value itself, or the phi through which it leaves its loop on the way here.
    fn closed(&mut self, value: ValueId) -> ValueId {
        let home = self.se.ir.block_of(value).and_then(|block| self.se.shape.loops.of(block));
        if self.run.literal.is_some() || home.is_none_or(|id| self.se.is_inside(self.spot.next, id)) {
            return value;
        }
        let user = self.se.ir.insert(self.spot.pos, Draft::new(Op::Freeze, self.se.ir[value].ty, &[value]), "");
        self.run.made.extend(self.se.close(vec![value]));
        let closed = self.se.ir[user].operands[0];
        self.se.ir.erase(user);
        closed
    }
}

impl Evolution<'_> {
    /// [`close_values`], for values that may have expressions.
    pub fn close(&mut self, values: Vec<ValueId>) -> Vec<ValueId> {
        let phis = close_values(self.ir, &self.shape, values);
        for &phi in &phis {
            if self.ir[phi].origin.is_some_and(|value| self.known(value).is_some()) {
                self.of(phi);
            }
        }
        phis
    }

    /// For an instruction that gets users for which its promises may not hold.
    fn keep_proved_flags(&mut self, inst: ValueId) {
        drop_poisoning_promises(self.ir, inst);
        self.prove_flags(inst);
        if let Some([source]) = self.ir.as_op(inst, Op::ZExt) {
            let goal = Comparison::new(Predicate::Sge, source, self.ir.zero(self.ir.value_type(source)));
            if self.query().at(inst).decided_on_entry(goal) == Some(true) {
                self.ir.flags_mut(inst).insert(Flags::NNEG);
            }
        }
    }
}
