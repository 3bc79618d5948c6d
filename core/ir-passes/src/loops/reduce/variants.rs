//! Further formulas for each demand, by regrouping, scaling and widening those that it has.

use ir_analysis::costs::AddressMode;

use super::Reduction;
use super::demands::Purpose;
use super::formula::{Formula, Slot};
use crate::evolution::{Expr, Terms};
use crate::prelude::*;

/// How often a formula is split in a row.
const MAX_SPLITS: u32 = 3;

type Rule<'a, 'm> = fn(&mut Reduction<'a, 'm>, usize, Formula);

impl<'a, 'm> Reduction<'a, 'm> {
    /// A later stage looks at what all demands have from the earlier ones.
    pub(super) fn add_variants(&mut self) {
        let stages: [&[Rule<'a, 'm>]; 3] = [
            &[|this, demand, formula| this.split(demand, formula, 0), Self::join_invariants],
            &[Self::move_offsets, Self::multiply_test, Self::factor_out],
            &[Self::widen],
        ];
        for rules in stages {
            for demand in 0..self.demands.len() {
                for rule in rules {
                    self.demands[demand].formulas.clone().into_iter().for_each(|formula| rule(self, demand, formula));
                }
            }
        }
        self.share_across_offsets();
    }

    pub(super) fn add_normalised(&mut self, demand: usize, formula: Formula) -> bool {
        self.add_formula(demand, formula.normalised(self.se, self.id))
    }

    /// Whether it is a number that the users take for nothing, so that it needs no register.
    fn is_free(&self, demand: usize, expr: Expr, has_base: bool) -> bool {
        let (purpose, span) = (self.demands[demand].purpose, self.demands[demand].span);
        let scale = if purpose == Purpose::ZeroTest { -1 } else { 1 };
        (self.se.as_int(expr).and_then(Int::to_i64)).is_some_and(|offset| {
            offset == 0 || self.folds_over(purpose, span, AddressMode { has_global: false, has_base, scale, offset })
        })
    }

    /// What a formula would add with this number too, if one `add` can do that.
    fn added_with(&self, formula: &Formula, expr: Expr) -> Option<i64> {
        let number = self.se.as_int(expr).filter(|number| number.bits() <= 64)?.to_u64()?;
        Some(formula.added.wrapping_add_unsigned(number)).filter(|&sum| self.target.is_legal_add_immediate(sum))
    }

    /// Gives one term of a register a register of its own.
    fn split(&mut self, demand: usize, base: Formula, depth: u32) {
        let has_base = base.registers().count() > 1;
        for (slot, register) in if depth < MAX_SPLITS { base.plain_slots() } else { Vec::new() } {
            let pieces = Some(self.se.pieces(register, self.id)).filter(|pieces| pieces.len() > 1).unwrap_or_default();
            for (index, &piece) in pieces.iter().enumerate() {
                let others: Terms = pieces[..index].iter().chain(&pieces[index + 1..]).copied().collect();
                if self.se.as_opaque(piece).is_some() && !self.se.is_invariant(piece, self.id)
                    || self.is_free(demand, piece, has_base)
                    || others.len() == 1 && self.is_free(demand, others[0], has_base)
                {
                    continue;
                }
                let rest = self.se.sum(&others);
                let mut formula = match self.added_with(&base, rest) {
                    _ if self.se.is_zero(rest) => continue,
                    Some(added) => Formula { added, ..base.clone().without(slot, true) },
                    None => base.clone().with(slot, rest),
                };
                match self.added_with(&formula, piece) {
                    Some(added) => formula.added = added,
                    None => formula.bases.push(piece),
                }
                let formula = formula.normalised(self.se, self.id);
                // Long sums count as deeper, to bound the work.
                if self.add_formula(demand, formula.clone()) {
                    self.split(demand, formula, depth + 1 + pieces.len().ilog2() / 4);
                }
            }
        }
    }

    /// Sums up before the loop all that does not change in it.
    fn join_invariants(&mut self, demand: usize, base: Formula) {
        let (mut base, header) = (base.unscaled(), self.se.header(self.id));
        let mut fixed: Terms;
        (fixed, base.bases) = base
            .bases
            .iter()
            .copied()
            .partition(|&it| self.se.is_there_before(it, header) && !self.se.evolves(it, self.id));
        let offer = |this: &mut Self, terms: &[Expr], mut formula: Formula| {
            let sum = this.se.sum(terms);
            formula.bases.push(sum);
            !this.se.is_zero(sum) && this.add_normalised(demand, formula)
        };
        if fixed.len() > 1 {
            offer(self, &fixed, base.clone());
        }
        if base.added != 0 && !fixed.is_empty() {
            fixed.push(self.se.number_like(fixed[0], base.added));
            offer(self, &fixed, Formula { added: 0, ..base });
        }
    }

    /// `x == 0` is `c * x == 0`, as long as that loses no bit.
    fn multiply_test(&mut self, demand: usize, base: Formula) {
        let [offset, last] = self.demands[demand].span;
        let is_test = self.demands[demand].purpose == Purpose::ZeroTest && offset == last;
        let Some(model) = base.model().filter(|&model| is_test && self.se[model].bits <= 64) else { return };
        if base.registers().any(|register| self.se.is_pointer(register)) {
            return;
        }
        for factor in self.factors.clone() {
            if let Some(formula) = self.multiplied(&base, offset, factor, model) {
                self.add_formula(demand, formula);
            }
        }
    }

    fn multiplied(&mut self, base: &Formula, site_offset: i64, factor: i64, model: Expr) -> Option<Formula> {
        let bits = self.se[model].bits;
        let times =
            |number: i64| number.checked_mul(factor).filter(|&product| Int::new(64, product).signed_bits() <= bits);
        times(1)?;
        let (mut formula, moved) = (Formula { offset: times(base.offset)?, ..base.clone() }, times(site_offset)?);
        if !self.allows(Purpose::ZeroTest, [moved; 2], &formula) {
            return None;
        }
        formula.offset = formula.offset.wrapping_add(moved).wrapping_sub(site_offset);
        let number = self.se.number_like(model, factor);
        for register in formula.bases.iter_mut().chain(&mut formula.scaled) {
            let product = self.se.times(*register, number);
            self.se.divided(product, number, false).filter(|back| back == register)?;
            *register = product;
        }
        Some(Formula { added: times(base.added)?, ..formula })
    }

    /// Lets the user multiply a slower counter.
    fn factor_out(&mut self, demand: usize, base: Formula) {
        let mut base = base.unscaled();
        let Some(model) = base.model().filter(|_| base.scale == 0) else { return };
        base.has_base = base.bases.len() > 1;
        for factor in self.factors.clone() {
            base.scale = factor;
            let own = &self.demands[demand];
            let (purpose, is_outside) = (own.purpose, own.is_all_outside);
            if !self.fits(demand, &base) {
                if purpose != Purpose::Plain || !is_outside || !self.allows(Purpose::Negatable, own.span, &base) {
                    continue;
                }
                self.demands[demand].purpose = Purpose::Negatable;
            }
            if purpose == Purpose::ZeroTest && !base.has_base && base.offset == 0 {
                continue;
            }
            for (index, &register) in base.bases.iter().enumerate() {
                let Some(id) = self.se.loop_of(register).filter(|&id| id == self.id || is_outside) else { continue };
                let number = Some(self.se.number_like(model, factor)).filter(|&number| !self.se.is_zero(number));
                let slower = number
                    .and_then(|number| self.se.divided(register, number, true))
                    .filter(|&it| !self.se.is_zero(it));
                let formula = Formula { scaled: slower, ..base.clone().without(Slot::Base(index), false) };
                match factor {
                    _ if slower.is_none() => false,
                    1 if formula.bases.is_empty() || id != self.id => false,
                    1 if is_outside => self.add_normalised(demand, formula),
                    _ => self.add_formula(demand, formula),
                };
            }
        }
    }

    /// Computes in a wider type that another demand has a register of, if cutting it down is free.
    fn widen(&mut self, demand: usize, base: Formula) {
        let Some(own) = base.model().map(|model| self.se[model].bits) else { return };
        if base.registers().any(|register| self.se.is_pointer(register)) || self.widths.len() == 1 {
            return;
        }
        for bits in self.widths.clone().into_iter().filter(|&bits| bits > own) {
            let mut formula = base.clone();
            let is_possible = self.target.is_free_truncation(bits, own)
                && (formula.scaled.iter_mut().chain(&mut formula.bases))
                    .all(|register| self.widened(demand, *register, bits).map(|wide| *register = wide).is_some());
            if is_possible && formula.registers().any(|register| self.is_shared(register, demand)) {
                self.add_normalised(demand, formula);
            }
        }
    }

    /// It must come out the same as each site sees it.
    fn widened(&mut self, demand: usize, register: Expr, bits: u32) -> Option<Expr> {
        let mut agreed = None;
        for site in &self.demands[demand].sites {
            let seen = self.se.one_later(register, &site.at.late);
            let wide = self.se.widen_anyhow(seen, bits);
            agreed = Some(
                self.se.one_earlier(wide, &site.at.late).filter(|&wide| agreed.is_none_or(|other| other == wide))?,
            );
        }
        agreed.filter(|&wide| !self.se.is_zero(wide))
    }
}
