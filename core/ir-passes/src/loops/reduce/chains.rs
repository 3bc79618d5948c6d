//! Runs of uses in which each is cheaper to compute from the one before than from a counter.

use super::Reduction;
use crate::evolution::{Evolution, Expr, Kind};
use crate::prelude::*;

const MAX_CHAINS: usize = 8;

#[derive(Clone, Copy)]
struct Link {
    user: ValueId,
    operand: ValueId,
    /// What it adds to the link before. For the first, its whole value.
    step: Expr,
}

pub(super) struct Chain {
    links: Vec<Link>,
    base: Option<Expr>,
    /// The other users of its present value, and of earlier ones, which those would have to be kept for.
    near: Vec<ValueId>,
    far: Vec<ValueId>,
}

impl Chain {
    fn last(&self) -> Link {
        self.links[self.links.len() - 1]
    }

    pub fn closing_phi(&self, ir: &Module) -> Option<ValueId> {
        Some(self.last().user).filter(|&user| ir[user].op == Op::Phi)
    }

    /// Whether it needs fewer registers than a counter of its own.
    fn pays(&self, se: &mut Evolution) -> bool {
        if self.links.len() < 2 || !self.far.is_empty() {
            return false;
        }
        let replaces_phi = self.closing_phi(se.ir).is_some_and(|phi| se.of(phi) == self.links[0].step);
        let steps = self.links[1..].iter().map(|link| link.step).filter(|&step| !se.is_zero(step));
        let (numbers, others): (Vec<Expr>, Vec<Expr>) = steps.partition(|&step| se.is_constant(step));
        let fresh = others.chunk_by(|a, b| a == b).count();
        1 + fresh < usize::from(replaces_phi) + usize::from(numbers.len() > 1) + (others.len() - fresh)
    }
}

fn untruncated(ir: &Module, value: ValueId) -> ValueId {
    ir.as_op(value, Op::Trunc).map_or(value, |[source]| source)
}

/// The term that is least likely to differ between the uses of one array.
fn base_of(se: &Evolution, expr: Expr) -> Option<Expr> {
    match se[expr].kind {
        Kind::Constant(_) => None,
        Kind::Trunc | Kind::ZExt | Kind::SExt | Kind::Recurrence(_) => base_of(se, se[expr].operands[0]),
        Kind::Sum => {
            se[expr].operands.iter().rev().copied().find(|&term| se[term].kind != Kind::Product).or(Some(expr))
        }
        _ => Some(expr),
    }
}

impl Evolution<'_> {
    /// Whether a phi of its loop is this recurrence.
    pub(super) fn has_phi(&mut self, expr: Expr) -> bool {
        let phis: Vec<ValueId> = self.loop_of(expr).into_iter().flat_map(|id| self.ir.phis(self.header(id))).collect();
        phis.into_iter().any(|phi| {
            self.covers_value(phi) && self.type_bits(self.ir[phi].ty) == self[expr].bits && self.of(phi) == expr
        })
    }

    /// Whether it takes only additions, casts, multiplications by numbers, and what the code has already.
    fn is_cheap(&mut self, expr: Expr, seen: &mut FxHashSet<Expr>) -> bool {
        match (self[expr].kind, &self.operands(expr)[..]) {
            (_, []) => true,
            (_, &[source]) if self.is_resizing(expr) => self.is_cheap(source, seen),
            _ if !seen.insert(expr) => true,
            (Kind::Sum, terms) => terms.iter().all(|&term| self.is_cheap(term, seen)),
            (Kind::Product, &[number, other]) if self.is_constant(number) => self.is_cheap(other, seen),
            // llc has this the wrong way round: it finds a product costly just if the code has it.
            (Kind::Product, &[_, other]) => {
                let is_product = |&user: &ValueId| {
                    self.ir.instruction(user).is_some_and(|it| it.op == Op::Mul) && self.covers_value(user)
                };
                let product = self.as_opaque(other).and_then(|value| self.ir.users(value).find(is_product));
                product.is_some_and(|product| self.of(product) != expr)
            }
            _ => self.has_phi(expr),
        }
    }
}

impl Reduction<'_, '_> {
    fn counter_operands(&mut self, user: ValueId) -> Vec<ValueId> {
        let mut operands: OrderedSet<ValueId> = self.se.ir[user].operands.iter().copied().collect();
        operands.retain(|&operand| {
            let expr = (self.se.ir.instruction(operand).is_some() && self.se.covers_value(operand))
                .then(|| self.se.of(operand));
            expr.is_some_and(|expr| self.se.loop_of(expr) == Some(self.id))
        });
        operands.into_iter().collect()
    }

    /// Whether it only computes a further counter or the like.
    fn is_arithmetic(&mut self, inst: ValueId) -> bool {
        let expr = self.se.covers_value(inst).then(|| self.se.of(inst));
        expr.is_some_and(|expr| self.se.as_opaque(expr).is_none())
    }

    /// Follows the blocks that run in every round.
    pub(super) fn find_chains(&mut self) {
        let upwards = std::iter::successors(Some(self.latch), |&block| self.se.shape.dominators.parent(block));
        let path: Vec<BlockId> = upwards.take_while(|&block| self.contains(block)).collect();
        for inst in path.into_iter().rev().flat_map(|block| self.se.ir.insts(block)).collect::<Vec<_>>() {
            if self.se.ir[inst].op != Op::Phi && self.users.seen.contains(&inst) && !self.is_arithmetic(inst) {
                self.chains.iter_mut().for_each(|chain| chain.near.retain(|&user| user != inst));
                self.counter_operands(inst).into_iter().for_each(|operand| self.link(inst, operand));
            }
        }
        for phi in self.se.ir.phis(self.se.header(self.id)).collect::<Vec<_>>() {
            if let Some(next) = self.se.ir[phi].incoming_from(self.latch)
                && (self.se.covers_value(phi) && self.se.ir.instruction(next).is_some())
            {
                self.link(phi, next);
            }
        }
        self.chains.retain(|chain| chain.pays(self.se));
    }

    /// What `wide` adds to the end of a chain, if that is worth computing.
    fn step_from(&mut self, index: usize, user: ValueId, wide: ValueId) -> Option<Expr> {
        let (chain, se) = (&self.chains[index], &mut *self.se);
        let (expr, [first, last]) =
            (se.of(wide), [chain.links[0], chain.last()].map(|link| untruncated(se.ir, link.operand)));
        let is_closed_twice = se.ir[user].op == Op::Phi && chain.closing_phi(se.ir).is_some();
        if chain.base != base_of(se, expr) || se.ir.value_type(last) != se.ir.value_type(wide) || is_closed_twice {
            return None;
        }
        let last = se.of(last);
        let step = se.difference(expr, last).filter(|&step| se.is_invariant(step, self.id))?;
        if !se.is_constant(step) {
            let first = se.of(first);
            if se.difference(expr, first).is_some_and(|gap| se.is_constant(gap)) {
                return None;
            }
        }
        se.is_cheap(step, &mut FxHashSet::default()).then_some(step)
    }

    fn link(&mut self, user: ValueId, operand: ValueId) {
        let wide = untruncated(self.se.ir, operand);
        let expr = self.se.of(wide);
        let (index, step) =
            match (0..self.chains.len()).find_map(|index| Some((index, self.step_from(index, user, wide)?))) {
                Some(found) => found,
                None if self.se.ir[user].op == Op::Phi
                    || self.chains.len() == MAX_CHAINS
                    || self.se.loop_of(expr).is_none() =>
                {
                    return;
                }
                None => {
                    self.chains.push(Chain {
                        links: Vec::new(),
                        base: base_of(self.se, expr),
                        near: Vec::new(),
                        far: Vec::new(),
                    });
                    (self.chains.len() - 1, expr)
                }
            };
        self.chains[index].links.push(Link { user, operand, step });
        let mut others: Vec<ValueId> = self.se.ir.users(operand).collect();
        others.retain(|other| self.chains[index].links.iter().all(|link| link.user != *other));
        others.retain(|&other| !(self.is_arithmetic(other) && self.users.seen.contains(&other)));
        let chain = &mut self.chains[index];
        if !self.se.is_zero(step) {
            chain.far.append(&mut chain.near);
        }
        chain.near.extend(others);
        chain.far.retain(|&other| other != user);
    }

    /// The operands that chains will supply.
    pub(super) fn chained_operands(&self) -> Vec<Use> {
        let place = |link: &Link| {
            let index = self.se.ir[link.user].operands.iter().position(|&operand| operand == link.operand)?;
            Some(Use { user: link.user, index })
        };
        self.chains.iter().flat_map(|chain| &chain.links[1..]).filter_map(place).collect()
    }

    fn address_takes(&self, link: Link, offset: Expr) -> bool {
        let purpose = self.purpose_of(link.user, link.operand);
        purpose.is_address()
            && self
                .se
                .as_int(offset)
                .and_then(Int::to_i64)
                .is_some_and(|offset| self.always_folds(purpose, offset, false))
    }

    fn advanced(&mut self, value: ValueId, offset: Expr, place: ValueId) -> ValueId {
        let offset = self.expansions.value(self.se, offset, Pos::Before(place));
        let terms = [value, offset].map(|term| self.se.opaque(term));
        let sum = self.se.sum(&terms);
        self.expansions.value(self.se, sum, Pos::Before(place))
    }

    /// Computes each link from the latest value whose distance its address can take, or else makes a new such value.
    pub(super) fn write_chain(&mut self, chain: &Chain, unused: &mut Vec<ValueId>) {
        let head = chain.links[0];
        let mut sources = self
            .counter_operands(head.user)
            .into_iter()
            .map(|it| [it, untruncated(self.se.ir, it)])
            .collect::<Vec<_>>()
            .into_iter();
        let Some([_, first]) = sources.find(|forms| forms.iter().any(|&value| self.se.of(value) == head.step)) else {
            return;
        };
        let ty = self.se.ir.value_type(first);
        let mut reached = self.se.constant(Int::zero(self.se.type_bits(ty)));
        let (mut stops, mut latest, mut ahead) = (vec![(reached, first)], first, reached);
        for &link in &chain.links[1..] {
            let place = if self.se.ir[link.user].op == Op::Phi { self.se.ir.end(self.latch) } else { link.user };
            let step = self.se.resize(link.step, self.se[reached].bits, true);
            [reached, ahead] = [reached, ahead].map(|sum| self.se.plus(sum, step));
            self.expansions.origin = Some(link.operand);
            let near = stops.iter().rev().find_map(|&(offset, value)| {
                Some((value, self.se.minus(reached, offset))).filter(|&(_, gap)| self.address_takes(link, gap))
            });
            let (from, gap) = near.unwrap_or((latest, ahead));
            let mut value = if self.se.is_zero(gap) { from } else { self.advanced(from, gap, place) };
            if near.is_none() && !self.se.is_zero(gap) {
                stops.push((reached, value));
                latest = value;
                ahead = self.se.number_like(gap, 0);
            }
            let wanted = self.se.ir.value_type(link.operand);
            value = Builder::before(self.se.ir, place).named("lsr.chain").trunc(value, wanted);
            self.se.ir.replace_operand(link.user, link.operand, value);
            self.cx.did(link.user, || {
                format!("gets its value by adding {} to that of the use before", self.se.show(link.step))
            });
            unused.push(link.operand);
        }
        if chain.closing_phi(self.se.ir).is_none() {
            return;
        }
        for phi in self.se.ir.phis(self.se.header(self.id)).filter(|&phi| self.se.ir[phi].ty == ty).collect::<Vec<_>>()
        {
            let next = self.se.ir[phi].incoming_from(self.latch).filter(|&next| self.se.ir.instruction(next).is_some());
            if let Some(next) = next.filter(|&next| self.se.of(next) == self.se.of(latest)) {
                self.se.ir.replace_operand(phi, next, latest);
                unused.push(next);
            }
        }
    }
}
