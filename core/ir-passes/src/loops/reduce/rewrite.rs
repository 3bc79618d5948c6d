//! Writing the chosen formulas out, at each site.

use ir_analysis::values::Shapes;

use super::Reduction;
use super::demands::{Purpose, Site};
use super::formula::Formula;
use super::users::CounterUse;
use crate::edit::split::{is_critical, split_critical_edge};
use crate::evolution::Expr;
use crate::prelude::*;

/// What is left to do once all sites are rewritten.
#[derive(Default)]
struct Leftovers {
    unused: Vec<ValueId>,
    /// Values of the loop that phis outside now name.
    escaped: OrderedSet<ValueId>,
}

impl Reduction<'_, '_> {
    pub(super) fn rewrite(&mut self, choice: &[Formula]) {
        let mut leftovers = Leftovers::default();
        self.expansions.increments = Some((self.id, self.increments));
        for (demand, formula) in choice.iter().enumerate() {
            for index in 0..self.demands[demand].sites.len() {
                self.rewrite_site(demand, &self.demands[demand].sites[index].clone(), formula, &mut leftovers);
            }
        }
        self.se.close(leftovers.escaped.into_iter().collect());
        for chain in std::mem::take(&mut self.chains) {
            self.write_chain(&chain, &mut leftovers.unused);
        }
        self.se.erase_dead(leftovers.unused);
        self.gather_increments();
    }

    fn rewrite_site(&mut self, demand: usize, site: &Site, formula: &Formula, leftovers: &mut Leftovers) {
        let CounterUse { user, operand, .. } = site.at;
        if self.se.ir[user].op == Op::Phi {
            self.rewrite_phi(demand, site, formula, leftovers);
        } else {
            let value = self.value_before(demand, site, formula, user, leftovers);
            match self.demands[demand].purpose {
                Purpose::ZeroTest => self.se.ir.set_operand(user, 0, value),
                _ if value == operand => {}
                _ => self.se.ir.replace_operand(user, operand, value),
            }
        }
        if !self.se.ir[user].operands.contains(&operand) {
            let formula = Formula { offset: formula.offset.wrapping_add(site.offset), ..formula.clone() };
            self.cx.did(user, || match self.demands[demand].purpose {
                Purpose::ZeroTest => format!("tests whether {} is zero", formula.show(self.se)),
                _ => format!("uses {}, the cheapest together with the loop's other uses", formula.show(self.se)),
            });
        }
        leftovers.unused.push(operand);
    }

    fn rewrite_phi(&mut self, demand: usize, site: &Site, formula: &Formula, leftovers: &mut Leftovers) {
        let (phi, mut index, mut made) = (site.at.user, 0, FxHashMap::default());
        while let Some(&value) = self.se.ir[phi].operands.get(index) {
            if value == site.at.operand {
                let from = self.own_edge(phi, self.se.ir[phi].blocks[index]);
                if self.se.ir[phi].blocks.get(index) != Some(&from) {
                    index = self.se.ir[phi].blocks.iter().position(|&block| block == from).unwrap_or(index);
                }
                let end = self.se.ir.end(from);
                let new = *made.entry(from).or_insert_with(|| self.value_before(demand, site, formula, end, leftovers));
                leftovers
                    .escaped
                    .extend(Some(new).filter(|&new| self.se.is_inside(new, self.id) && !self.contains(from)));
                self.se.ir.set_operand(phi, index, new);
                self.follow_split_phis(phi, from);
            }
            index += 1;
        }
    }

    /// A block that runs only on the way from `from` to a phi. The edge to a loop's header stays as it is.
    fn own_edge(&mut self, phi: ValueId, from: BlockId) -> BlockId {
        let (ir, shape) = (&mut *self.se.ir, &mut self.se.shape);
        let to = ir[phi].parent;
        let is_needed = ir.unique_pred(to).is_none() && is_critical(ir, from, to) && !shape.loops.is_header(to);
        let index = ir.succs(from).iter().position(|&succ| succ == to).filter(|_| is_needed);
        let Some(new) = index.and_then(|index| split_critical_edge(ir, ir.end(from), index, "", true, Some(shape)))
        else {
            return from;
        };
        if shape.loops.contains(self.id, from) && !shape.loops.contains(self.id, to) {
            ir.move_block(new, self.se.function, Some(to));
        }
        new
    }

    /// Splitting an exit can move the operands of other sites into a new phi before `phi`.
    fn follow_split_phis(&mut self, phi: ValueId, except: BlockId) {
        let ir = &*self.se.ir;
        let earlier = || ir[phi].blocks.iter().filter(|&&block| block != except).flat_map(|&block| ir.phis(block));
        for at in self.demands.iter_mut().flat_map(|demand| &mut demand.sites).map(|site| &mut site.at) {
            if at.user == phi && !ir[phi].operands.contains(&at.operand) {
                at.user = earlier().filter(|&other| ir[other].operands.contains(&at.operand)).last().unwrap_or(phi);
            }
        }
    }

    /// The site's new value, in its type.
    fn value_before(
        &mut self,
        demand: usize,
        site: &Site,
        formula: &Formula,
        lowest: ValueId,
        leftovers: &mut Leftovers,
    ) -> ValueId {
        if self.demands[demand].is_rigid {
            return site.at.operand;
        }
        let pos = Pos::Before(self.highest_place(demand, &site.at, lowest));
        self.expansions.set_late(&site.at.late);
        self.expansions.origin = self.se.ir.instruction(site.at.operand).map(|_| site.at.operand);
        let (value, negated) = self.write(demand, site, formula, pos);
        self.expansions.set_late(&[]);
        let ty = self.se.ir.value_type(site.at.operand);
        if self.demands[demand].purpose == Purpose::ZeroTest {
            let test = site.at.user;
            leftovers.unused.push(self.se.ir[test].operands[1]);
            let other = match negated {
                Some(value) => self.converted(value, ty, test, false),
                None => {
                    let number = self.se.ir.scalar_int(Int::new(
                        self.se.type_bits(ty),
                        formula.offset.wrapping_add(site.offset).wrapping_neg(),
                    ));
                    self.converted(number, ty, test, true)
                }
            };
            self.se.ir.set_operand(test, 1, other);
        }
        self.converted(value, ty, lowest, false)
    }

    fn converted(&mut self, value: ValueId, ty: TypeId, place: ValueId, may_fold: bool) -> ValueId {
        let (own, ir) = (self.se.ir.value_type(value), &mut *self.se.ir);
        let op = match (ir.is_ptr(own), ir.is_ptr(ty)) {
            _ if own == ty => return value,
            (true, true) => Op::AddrSpaceCast,
            (true, false) => Op::PtrToInt,
            (false, true) => Op::IntToPtr,
            _ if ir.scalar_bits(own) > ir.scalar_bits(ty) => Op::Trunc,
            _ => Op::ZExt,
        };
        if may_fold {
            return ir.constant_cast(op, value, ty);
        }
        let cast = ir.insert(Pos::Before(place), Draft::new(op, ty, &[value]), "tmp");
        ir.set_origin(cast, place);
        cast
    }

    /// Gives the value, and for a test with a scale of -1 what it is compared with.
    fn write(&mut self, index: usize, site: &Site, formula: &Formula, pos: Pos) -> (ValueId, Option<ValueId>) {
        let demand = &self.demands[index];
        let (is_test, wanted) = (demand.purpose == Purpose::ZeroTest, self.se.ir.value_type(site.at.operand));
        let keeps_scaled_apart =
            demand.purpose.is_address() && self.folds_over(demand.purpose, demand.span, formula.mode());
        let wider = formula.model().filter(|&model| self.se[model].bits != self.se.type_bits(wanted));
        let ty = wider.map_or(wanted, |model| self.se[model].ty);
        let bits = self.se.type_bits(ty);
        // Each stage is written out and then made opaque, so that the next cannot be regrouped with it.
        let fixed = |this: &mut Self, expr: Expr| {
            let value = this.expansions.value(this.se, expr, pos);
            this.se.opaque(value)
        };
        let register = |this: &mut Self, register: Expr| {
            let seen = this.se.one_later(register, &site.at.late);
            fixed(this, seen)
        };
        let mut terms: Vec<Expr> = formula.bases.iter().map(|&base| register(self, base)).collect();
        let mut negated = None;
        if let Some(scaled) = formula.scaled {
            if keeps_scaled_apart && !terms.is_empty() {
                let sum = self.se.sum(&terms);
                terms = vec![fixed(self, sum)];
            }
            let (scaled, scale) = (register(self, scaled), self.se.number_like(scaled, formula.scale));
            if is_test && formula.scale != 1 {
                negated = self.se.as_opaque(scaled)
            } else {
                terms.push(self.se.times(scaled, scale))
            }
        }
        if !terms.is_empty() {
            let sum = self.se.sum(&terms);
            let value = self.expansions.value_as(self.se, sum, ty, pos);
            terms = vec![self.se.opaque(value)];
        }
        let mut offset = formula.offset.wrapping_add(site.offset);
        if is_test && let Some(value) = negated.filter(|_| offset != 0) {
            terms.push(self.se.opaque(value));
            negated = Some(self.se.ir.const_int(bits, offset.into()));
        }
        offset = if is_test { 0 } else { offset };
        for number in [offset, formula.added].into_iter().filter(|&number| number != 0) {
            let number = self.se.ir.const_int(bits, number.into());
            terms.push(self.se.opaque(number));
        }
        terms.push(self.se.constant(Int::zero(bits)));
        let sum = self.se.sum(&terms);
        (self.expansions.value_as(self.se, sum, ty, pos), negated)
    }

    /// What the new value has to come after.
    fn inputs(&self, demand: usize, at: &CounterUse) -> Vec<ValueId> {
        let (ir, shape) = (&*self.se.ir, &self.se.shape);
        let mut inputs = vec![at.operand];
        inputs.extend((self.demands[demand].purpose == Purpose::ZeroTest).then(|| ir[at.user].operands[1]));
        inputs.extend(at.late.iter().filter_map(|&id| {
            match id == self.id {
                true => Some(if self.is_outside(at) { ir.end(self.latch) } else { self.increments }),
                false => shape
                    .loops
                    .exiting_blocks(ir, id)
                    .reduce(|a, b| shape.dominators.common(a, b).unwrap_or(a))
                    .map(|it| ir.end(it)),
            }
        }));
        inputs.retain(|&input| ir.instruction(input).is_some());
        inputs
    }

    /// As early as the inputs allow, but in no deeper or other loop, so that later sites can share the work.
    fn highest_place(&self, demand: usize, at: &CounterUse, lowest: ValueId) -> ValueId {
        let (ir, loops, inputs) = (&*self.se.ir, &self.se.shape.loops, self.inputs(demand, at));
        let (mut place, mut tried) = (lowest, Some(lowest));
        while let Some(end) = tried.filter(|&end| inputs.iter().all(|&input| self.se.value_dominates(input, end))) {
            let block = ir[end].parent;
            let last = inputs
                .iter()
                .copied()
                .filter(|&it| ir[it].parent == block)
                .reduce(|a, b| if ir.comes_before(a, b) { b } else { a });
            place = last.and_then(|last| ir.next(last)).unwrap_or(end);
            let mut upwards =
                std::iter::successors(Some(block), |&block| self.se.shape.dominators.parent(block)).skip(1);
            tried = upwards
                .find(|&up| loops.depth(up) < loops.depth(block) || loops.of(up) == loops.of(block))
                .map(|up| ir.end(up));
        }
        let ordinary = ir.insts_from(place).skip_while(|&inst| matches!(ir[inst].op, Op::Phi | Op::LandingPad));
        ordinary.into_iter().find(|&inst| inst == lowest || !self.expansions.has_made(inst)).unwrap_or(lowest)
    }

    /// An old increment by a constant joins the new ones, if all its users come after those.
    fn gather_increments(&mut self) {
        let (ir, shape, place) = (&mut *self.se.ir, &self.se.shape, self.increments);
        for phi in ir.phis(shape.loops[self.id].header).collect::<Vec<_>>() {
            let Some(chain) = ir.recurrence(phi).filter(|chain| ir.is_constant(chain.step)) else { continue };
            let next = &ir[chain.next];
            if (next.op == Op::Add || next.op == Op::Sub && next.operands[0] == phi)
                && next.parent != ir[place].parent
                && ir.uses(chain.next).all(|at| at.user != place && shape.dominators.value_dominates_use(ir, place, at))
            {
                ir.place(chain.next, Pos::Before(place));
            }
        }
    }
}
