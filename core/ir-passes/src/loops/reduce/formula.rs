//! One way to compute what a demand needs.

use crate::evolution::{Evolution, Expr, Terms};
use crate::prelude::*;

/// `bases + scale * scaled + offset + added`.
#[derive(Clone, Default, PartialEq, Eq)]
pub(super) struct Formula {
    pub bases: Terms,
    pub scaled: Option<Expr>,
    /// 0 if nothing is scaled.
    pub scale: i64,
    /// The user takes it for nothing.
    pub offset: i64,
    /// It takes an `add`.
    pub added: i64,
    /// Whether it counts as having a base when an address is judged. Only scaling changes that.
    pub has_base: bool,
}

/// A register of a formula.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    Base(usize),
    Scaled,
}

impl Formula {
    /// One register for what is there before the loop, and one for the rest.
    pub fn first(se: &mut Evolution, expr: Expr, id: Loop) -> Formula {
        let (mut sorted, mut formula) = (Default::default(), Formula { has_base: true, ..Formula::default() });
        se.sort_terms(expr, se.header(id), &mut sorted);
        for terms in sorted.iter().filter(|terms| !terms.is_empty()) {
            formula.bases.extend(Some(se.sum(terms)).filter(|&sum| !se.is_zero(sum)));
        }
        formula.normalised(se, id)
    }

    pub fn registers(&self) -> impl Iterator<Item = Expr> + Clone {
        self.scaled.into_iter().chain(self.bases.iter().copied())
    }

    pub fn uses(&self, register: Expr) -> bool {
        self.registers().any(|own| own == register)
    }

    /// Formulas with the same key count as one.
    pub fn key(&self) -> Terms {
        let mut key: Terms = self.registers().collect();
        key.arrange();
        key
    }

    /// The register whose type the formula has.
    pub fn model(&self) -> Option<Expr> {
        self.bases.first().copied().or(self.scaled)
    }

    /// The registers that are simply added.
    pub fn plain_slots(&self) -> Vec<(Slot, Expr)> {
        let bases = self.bases.iter().enumerate().map(|(index, &base)| (Slot::Base(index), base));
        bases.chain(self.scaled.filter(|_| self.scale == 1).map(|scaled| (Slot::Scaled, scaled))).collect()
    }

    pub fn with(mut self, slot: Slot, register: Expr) -> Formula {
        match slot {
            Slot::Base(index) => self.bases[index] = register,
            Slot::Scaled => self.scaled = Some(register),
        }
        self
    }

    /// The last base takes the place of one that goes, unless it `keeps_order`.
    pub fn without(mut self, slot: Slot, keeps_order: bool) -> Formula {
        match slot {
            Slot::Base(index) if keeps_order => drop(self.bases.remove(index)),
            Slot::Base(index) => drop(self.bases.swap_remove(index)),
            Slot::Scaled => return Formula { scaled: None, scale: 0, ..self },
        }
        self
    }

    /// A register that is scaled by 1 becomes a base.
    pub fn unscaled(mut self) -> Formula {
        if self.scale == 1 {
            self.bases.extend(self.scaled.take());
            self.scale = 0;
        }
        self
    }

    /// Of several registers one is the scaled one, and if any changes in the loop, that does.
    pub fn normalised(mut self, se: &Evolution, id: Loop) -> Formula {
        let counts = |register| se.has_part(register, |part| se.loop_of(part) == Some(id));
        if self.scaled.is_none() && self.bases.len() > 1 {
            self.scaled = self.bases.pop();
            self.scale = 1;
        }
        if self.bases.is_empty() {
            return self.unscaled();
        }
        if let Some(scaled) = self.scaled.as_mut().filter(|scaled| self.scale == 1 && !counts(**scaled))
            && let Some(base) = self.bases.iter_mut().find(|base| counts(**base))
        {
            std::mem::swap(scaled, base);
        }
        self
    }

    pub fn show(&self, se: &Evolution) -> String {
        let mut terms: Vec<String> = self.bases.iter().map(|&base| se.show(base)).collect();
        let scale = if self.scale == 1 { String::new() } else { format!("{} * ", self.scale) };
        terms.extend(self.scaled.map(|scaled| scale + &se.show(scaled)));
        terms.extend([self.offset, self.added].iter().filter(|&&number| number != 0).map(i64::to_string));
        terms.join(" + ")
    }
}
