//! The values that the loop must supply, and what each user can do with a formula for nothing.

use ir_analysis::costs::{AddressMode, UNKNOWN_SPACE};

use super::Reduction;
use super::formula::Formula;
use super::users::CounterUse;
use crate::evolution::{Evolution, Expr, Kind, Terms};
use crate::prelude::*;
use crate::redundancy::cse;

/// What the users do with the value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Plain,
    /// Plain, but after the loop, where a negation costs nothing that counts.
    Negatable,
    /// `accessed` is `void` if it is not known.
    Address {
        accessed: TypeId,
        space: u32,
    },
    /// It is the difference between the two sides of an `==` or `!=`.
    ZeroTest,
}

/// An operand that is to be replaced.
#[derive(Clone)]
pub(super) struct Site {
    pub at: CounterUse,
    pub offset: i64,
}

/// Sites that differ only by offsets, and so share a formula.
pub(super) struct Demand {
    pub purpose: Purpose,
    pub sites: Vec<Site>,
    /// The least and the greatest offset.
    pub span: [i64; 2],
    pub is_all_outside: bool,
    /// Its expression cannot be written out, so it stays as it is.
    pub is_rigid: bool,
    pub widest: Option<TypeId>,
    pub formulas: Vec<Formula>,
    /// Of all the formulas that it has ever had.
    pub keys: FxHashSet<Terms>,
}

impl Purpose {
    pub fn is_address(self) -> bool {
        matches!(self, Purpose::Address { .. })
    }
}

/// The latest demand for each expression and kind of purpose.
type Latest = FxHashMap<(Expr, std::mem::Discriminant<Purpose>), usize>;

impl Reduction<'_, '_> {
    /// Whether the user can compute all of it itself. No target that we have can take a global for nothing.
    pub(super) fn folds(&self, purpose: Purpose, mode: AddressMode) -> bool {
        let AddressMode { scale, offset, has_base, .. } = mode;
        match purpose {
            Purpose::Address { accessed, space } => self.target.is_legal_address(self.se.ir, mode, accessed, space),
            Purpose::Plain => scale == 0 && offset == 0,
            Purpose::Negatable => matches!(scale, 0 | -1) && offset == 0,
            Purpose::ZeroTest => match scale {
                0 | -1 if offset == 0 => true,
                0 => self.target.is_legal_compare_immediate(offset.wrapping_neg()),
                -1 => !has_base && self.target.is_legal_compare_immediate(offset),
                _ => false,
            },
        }
    }

    /// The same at both ends of a span of further offsets.
    pub(super) fn folds_over(&self, purpose: Purpose, span: [i64; 2], mode: AddressMode) -> bool {
        span.iter().all(|&end| {
            mode.offset.checked_add(end).is_some_and(|offset| self.folds(purpose, AddressMode { offset, ..mode }))
        })
    }

    /// A register that is scaled by 1 can be added to the base beforehand.
    pub(super) fn allows(&self, purpose: Purpose, span: [i64; 2], formula: &Formula) -> bool {
        let mode = formula.mode();
        self.folds_over(purpose, span, mode)
            || mode.scale == 1 && self.folds_over(purpose, span, AddressMode { has_base: true, scale: 0, ..mode })
    }

    pub(super) fn fits(&self, demand: usize, formula: &Formula) -> bool {
        self.allows(self.demands[demand].purpose, self.demands[demand].span, formula)
    }

    /// Whether an offset folds with as many registers as a formula could come to have.
    pub(super) fn always_folds(&self, purpose: Purpose, offset: i64, has_base: bool) -> bool {
        let (has_base, scale) = if purpose == Purpose::ZeroTest { (has_base, -1) } else { (true, has_base.into()) };
        offset == 0 || self.folds(purpose, AddressMode { has_global: false, has_base, scale, offset })
    }

    pub(super) fn purpose_of(&self, user: ValueId, operand: ValueId) -> Purpose {
        let (ir, data) = (&*self.se.ir, &self.se.ir[user]);
        let is = |index: usize| data.operands[index] == operand;
        let (is_address, accessed) = match ir.intrinsic(user) {
            None => (data.address() == Some(operand), ir.accessed_type(user)),
            Some(intrinsic::MEMSET | intrinsic::PREFETCH) => (is(0), Some(ir.value_type(operand))),
            Some(intrinsic::MEMCPY | intrinsic::MEMMOVE) => (is(0) || is(1), Some(ir.value_type(operand))),
            Some(intrinsic::MASKED_LOAD) => (is(0), Some(data.ty)),
            Some(intrinsic::MASKED_STORE) => (is(1), Some(ir.value_type(data.operands[0]))),
            Some(_) => {
                ((self.cx.hooks::<cse::Hooks>().as_load)(ir, user).is_some_and(|(pointer, _)| pointer == operand), None)
            }
        };
        let (accessed, space) = (accessed.unwrap_or(TypeId::VOID), ir.address_space(operand).unwrap_or(UNKNOWN_SPACE));
        if is_address { Purpose::Address { accessed, space } } else { Purpose::Plain }
    }

    pub(super) fn find_factors(&mut self) {
        let mut steps = OrderedSet::default();
        for at in &self.users.uses {
            let mut pending: Vec<Expr> = at.expr(self.se).into_iter().collect();
            self.widths.extend(pending.first().map(|&expr| self.se[expr].bits));
            while let Some(expr) = pending.pop() {
                match self.se[expr].kind {
                    Kind::Recurrence(id) => {
                        steps.extend((id == self.id).then(|| self.se.step(expr)));
                        pending.push(self.se[expr].operands[0]);
                    }
                    Kind::Sum => pending.extend(self.se.operands(expr)),
                    _ => {}
                }
            }
        }
        for (index, &first) in steps.iter().enumerate() {
            for &second in steps.iter().skip(index + 1) {
                let [a, b] = self.se.at_one_width([first, second]);
                let ratio = [[b, a], [a, b]]
                    .into_iter()
                    .find_map(|[a, b]| self.se.divided(a, b, true).filter(|&it| self.se.is_constant(it)));
                self.factors
                    .extend(ratio.and_then(|ratio| self.se.as_int(ratio)?.to_i64()).filter(|&ratio| ratio != 0));
            }
        }
    }

    pub(super) fn collect_demands(&mut self) -> Latest {
        let (mut latest, chained) = (Latest::default(), self.chained_operands());
        for at in self.users.uses.clone() {
            let place = self.se.ir[at.user].operands.iter().position(|&operand| operand == at.operand);
            if place.is_some_and(|index| chained.contains(&Use { user: at.user, index })) {
                continue;
            }
            let Some(expr) = at.expr(self.se) else { continue };
            let need = match self.se.ir[at.user].predicate() {
                Some(Predicate::Eq | Predicate::Ne) => self.as_zero_test(&at, expr),
                _ => Some((expr, self.purpose_of(at.user, at.operand))),
            };
            let Some((expr, purpose)) = need else { continue };
            let (demand, expr) = self.add_site(&mut latest, at, expr, purpose);
            if self.demands[demand].formulas.is_empty() {
                self.demands[demand].is_rigid = !self.expansions.is_safe(self.se, expr);
                let formula = Formula::first(self.se, expr, self.id);
                self.add_formula(demand, formula);
            }
        }
        latest
    }

    /// `i == n` asks only whether `n - i` is zero, if `n` does not change. The counter is put on the left.
    fn as_zero_test(&mut self, at: &CounterUse, expr: Expr) -> Option<(Expr, Purpose)> {
        let se = &mut *self.se;
        if se.ir[at.user].operands[1] == at.operand {
            se.ir.set_operand(at.user, 1, se.ir[at.user].operands[0]);
            se.ir.set_operand(at.user, 0, at.operand);
        }
        let other = se.ir[at.user].operands[1];
        let (whole, header) = (se.of(other), se.header(self.id));
        let is_comparable = |se: &Evolution| !se.is_pointer(whole) || se.pointer_base(whole) == se.pointer_base(expr);
        let bound = if se.is_invariant(whole, self.id) && self.expansions.is_safe(se, whole) && is_comparable(se) {
            Some(se.one_earlier(whole, &at.late)?)
        } else {
            let is_there =
                !se.is_inside(other, self.id) && se.shape.dominators.value_dominates_block(se.ir, other, header);
            (is_there && !se.is_pointer(whole)).then(|| se.opaque(other))
        };
        let need = match bound {
            Some(bound) => (se.difference(bound, expr)?, Purpose::ZeroTest),
            None => (expr, Purpose::Plain),
        };
        let negated: Vec<i64> =
            self.factors.iter().filter(|&&factor| factor != -1).map(|factor| factor.wrapping_neg()).collect();
        self.factors.extend(negated.into_iter().chain([-1]));
        Some(need)
    }

    /// Gives the demand that the site has joined or begun, and what that stands for.
    fn add_site(&mut self, latest: &mut Latest, at: CounterUse, whole: Expr, purpose: Purpose) -> (usize, Expr) {
        let split = Some(self.se.split_offset(whole)).filter(|&(offset, _)| self.always_folds(purpose, offset, true));
        let (offset, expr) = split.unwrap_or((0, whole));
        let key = (expr, std::mem::discriminant(&purpose));
        let index =
            latest.get(&key).copied().filter(|&index| self.stretch(index, offset, true, purpose)).unwrap_or_else(
                || {
                    let (sites, formulas, keys) = Default::default();
                    let span = [offset; 2];
                    self.demands.push(Demand {
                        purpose,
                        sites,
                        span,
                        is_all_outside: true,
                        is_rigid: false,
                        widest: None,
                        formulas,
                        keys,
                    });
                    self.demands.len() - 1
                },
            );
        latest.insert(key, index);
        let (is_outside, ty) = (self.is_outside(&at), self.se.ir.value_type(at.operand));
        let demand = &mut self.demands[index];
        demand.is_all_outside &= is_outside;
        demand.widest = demand.widest.filter(|&old| self.se.type_bits(old) >= self.se.type_bits(ty)).or(Some(ty));
        demand.sites.push(Site { at, offset });
        (index, expr)
    }

    pub(super) fn is_outside(&self, at: &CounterUse) -> bool {
        match &self.se.ir[at.user] {
            phi if phi.op == Op::Phi => phi.incoming().all(|(value, from)| value != at.operand || !self.contains(from)),
            user => !self.contains(user.parent),
        }
    }

    /// Makes a demand take in one more offset, if all of its span then still folds.
    pub(super) fn stretch(&mut self, index: usize, offset: i64, has_base: bool, mut purpose: Purpose) -> bool {
        if let (Purpose::Address { accessed, .. }, Purpose::Address { accessed: old, .. }) =
            (&mut purpose, self.demands[index].purpose)
            && *accessed != old
        {
            *accessed = TypeId::VOID;
        }
        let old = self.demands[index].span;
        let span = [old[0].min(offset), old[1].max(offset)];
        let fits = span == old || self.always_folds(purpose, span[1].wrapping_sub(span[0]), has_base);
        if fits {
            self.demands[index].span = span;
            self.demands[index].purpose = purpose;
        }
        fits
    }

    /// Whether it is new.
    pub(super) fn add_formula(&mut self, index: usize, formula: Formula) -> bool {
        let demand = &mut self.demands[index];
        if demand.is_rigid && !demand.formulas.is_empty() || !demand.keys.insert(formula.key()) {
            return false;
        }
        formula.registers().for_each(|register| self.count(register, index));
        self.demands[index].formulas.push(formula);
        true
    }

    fn count(&mut self, register: Expr, demand: usize) {
        let demands = self.registers.entry(register).or_default();
        if let Err(place) = demands.binary_search(&demand) {
            demands.insert(place, demand);
        }
    }

    pub(super) fn is_shared(&self, register: Expr, demand: usize) -> bool {
        self.registers.get(&register).is_some_and(|demands| demands.iter().any(|&other| other != demand))
    }

    /// A value from before the loop that is needed in or after it anyway holds a register, whatever is chosen.
    pub(super) fn collect_invariant_demands(&mut self, mut latest: Latest) {
        let (mut pending, mut seen): (Vec<Expr>, _) = (self.registers.keys().copied().collect(), FxHashSet::default());
        while let Some(expr) = pending.pop() {
            if !seen.insert(expr) || self.se[expr].kind == Kind::PtrToInt {
                continue;
            }
            pending.extend(self.se.operands(expr));
            let is_given = |&value: &ValueId| !self.se.ir.is_constant(value) && !self.se.is_inside(value, self.id);
            let Some(operand) = self.se.as_opaque(expr).filter(is_given) else { continue };
            for at in self.se.ir.uses(operand).collect::<Vec<_>>() {
                let (user, header) = (at.user, self.se.header(self.id));
                if !self.se.ir.block_of_use(at).is_some_and(|block| self.se.shape.dominators.dominates(header, block)) {
                    continue;
                }
                match self.se.covers_value(user).then(|| self.se.of(user)) {
                    Some(same) if same == expr => pending.push(self.se.opaque(user)),
                    Some(other) if self.se.as_opaque(other).is_none() => {}
                    _ if self.bounds_counter(at) || self.se.ir.is_lifetime_marker(user) => {}
                    _ => {
                        let (index, _) = self.add_site(
                            &mut latest,
                            CounterUse { user, operand, late: Vec::new() },
                            expr,
                            Purpose::Plain,
                        );
                        self.add_formula(
                            index,
                            Formula { bases: [expr].into_iter().collect(), has_base: true, ..Formula::default() },
                        );
                        self.count(expr, self.demands.len() - 1);
                        break;
                    }
                }
            }
        }
    }

    fn bounds_counter(&mut self, at: Use) -> bool {
        self.se.ir.as_op::<2>(at.user, Op::ICmp).is_some_and(|operands| {
            let other = self.se.of(operands[1 - at.index]);
            self.se.evolves(other, self.id)
        })
    }
}

impl Formula {
    pub fn mode(&self) -> AddressMode {
        AddressMode { has_global: false, has_base: self.has_base, scale: self.scale, offset: self.offset }
    }
}
