//! Dropping formulas until the choices are few enough to search.

use std::hash::Hash;

use ir_analysis::costs::AddressMode;

use super::Reduction;
use super::demands::Purpose;
use super::formula::{Formula, Slot};
use crate::evolution::{Expr, Terms};
use crate::prelude::*;

pub(super) const LIMIT: Flag<u32> = Flag::count(
    "lsr-complexity-limit",
    65535,
    "From so many choices on, loop-reduce drops formulas by rules of thumb.",
);
pub(super) const BY_SCALED: Flag<bool> = Flag::switch(
    "lsr-filter-same-scaled-reg",
    true,
    "Lets loop-reduce keep only the best formula for each scaled register.",
);

impl<'a, 'm> Reduction<'a, 'm> {
    /// From the safest step to the boldest.
    pub(super) fn narrow(&mut self) {
        self.keep_best_private();
        let steps: [fn(&mut Reduction<'a, 'm>); 4] =
            [Self::drop_needless_constants, Self::join_unrolled, Self::keep_best_private, Self::keep_best_scaled];
        for step in steps {
            if self.has_too_many_choices() {
                step(self);
            }
        }
        let mut settled = FxHashSet::default();
        while self.has_too_many_choices()
            && let Some(register) = self.most_wanted(&settled)
        {
            settled.insert(register);
            for demand in 0..self.demands.len() {
                if self.demands[demand].formulas.iter().any(|formula| formula.uses(register)) {
                    self.drop_formulas(demand, |_, formula| !formula.uses(register));
                }
            }
        }
    }

    fn has_too_many_choices(&self) -> bool {
        let mut counts = self.demands.iter().map(|demand| demand.formulas.len() as u64);
        counts.try_fold(1, |all, count| Some(all * count).filter(|&all| all < self.cx.get(LIMIT).into())).is_none()
    }

    /// Changes the formulas of a demand, and withdraws it from the registers that they no longer use.
    fn revise(&mut self, demand: usize, change: impl FnOnce(&mut Self, &mut Vec<Formula>)) {
        let mut formulas = std::mem::take(&mut self.demands[demand].formulas);
        let before: Vec<Expr> = formulas.iter().flat_map(Formula::registers).collect();
        change(self, &mut formulas);
        let after: FxHashSet<Expr> = formulas.iter().flat_map(Formula::registers).collect();
        for register in before.into_iter().filter(|register| !after.contains(register)) {
            self.registers[&register].retain(|&other| other != demand);
        }
        self.demands[demand].formulas = formulas;
    }

    /// The last formula takes the place of each that goes, which decides ties in the search.
    fn drop_formulas(&mut self, demand: usize, is_dropped: impl Fn(&Self, &Formula) -> bool) {
        self.revise(demand, |this, formulas| {
            let mut index = 0;
            while let Some(formula) = formulas.get(index) {
                if is_dropped(this, formula) { drop(formulas.swap_remove(index)) } else { index += 1 }
            }
        });
    }

    /// Keeps the best formula of each class, in the place of the first.
    fn keep_best<K: Eq + Hash, R: Ord>(
        &mut self,
        mut class: impl FnMut(&mut Self, usize, &Formula) -> Class<K>,
        rank: impl Fn(&mut Self, usize, &Formula) -> R,
    ) {
        for demand in 0..self.demands.len() {
            self.revise(demand, |this, formulas| {
                let (mut best, mut index) = (FxHashMap::default(), 0);
                while let Some(formula) = formulas.get(index) {
                    let rival = match class(this, demand, formula) {
                        Class::Hopeless => None,
                        Class::Alone => Some(index),
                        Class::Of(key) => Some(*best.entry(key).or_insert(index)),
                    };
                    if rival == Some(index) {
                        index += 1;
                        continue;
                    }
                    if let Some(rival) =
                        rival.filter(|&rival| rank(this, demand, formula) < rank(this, demand, &formulas[rival]))
                    {
                        formulas.swap(index, rival);
                    }
                    formulas.swap_remove(index);
                }
            });
        }
    }

    /// Formulas that differ only in registers which no other demand could share compete on their own.
    fn keep_best_private(&mut self) {
        let class = |this: &mut Self, demand, formula: &Formula| match this.price_alone(demand, formula) {
            Some(_) => Class::Of(
                formula.key().into_iter().filter(|&register| this.is_shared(register, demand)).collect::<Terms>(),
            ),
            None => Class::Hopeless,
        };
        self.keep_best(class, Self::price_alone);
    }

    /// Bases that more demands could share are better.
    fn keep_best_scaled(&mut self) {
        let class = |_: &mut Self, _, formula: &Formula| {
            formula.scaled.map_or(Class::Alone, |scaled| Class::Of((scaled, formula.scale)))
        };
        let rank = |this: &mut Self, demand, formula: &Formula| {
            let rarity: usize =
                formula.bases.iter().map(|base| this.demands.len() + 1 - this.registers[base].len()).sum();
            (rarity, this.price_alone(demand, formula))
        };
        if self.cx.get(BY_SCALED) {
            self.keep_best(class, rank);
        }
    }

    /// A formula with a number or a global in a register goes if there is one without that register.
    fn drop_needless_constants(&mut self) {
        for demand in 0..self.demands.len() {
            self.drop_formulas(demand, |this, formula| {
                formula.bases.iter().enumerate().any(|(index, &base)| {
                    let is_global = this.se.as_opaque(base).is_some_and(|value| this.se.ir.as_global(value).is_some());
                    (is_global || this.se.is_constant(base))
                        && this.demands[demand].keys.contains(&formula.clone().without(Slot::Base(index), true).key())
                })
            });
        }
    }

    /// A demand that is another plus an offset, as in an unrolled loop, joins that one.
    fn join_unrolled(&mut self) {
        let mut index = 0;
        while let Some(demand) = self.demands.get(index) {
            let purpose = demand.purpose;
            let offers = demand.formulas.iter().filter(|formula| formula.offset != 0 && matches!(formula.scale, 0 | 1));
            let hosts: Vec<_> =
                offers.filter_map(|formula| Some((self.host_for(index, formula)?, formula.offset))).collect();
            match hosts.into_iter().find(|&(host, offset)| self.stretch(host, offset, false, purpose)) {
                Some((host, offset)) => self.absorb(host, index, offset),
                None => index += 1,
            }
        }
    }

    /// Another demand of the same sort that has this formula without the offset.
    fn host_for(&self, guest: usize, formula: &Formula) -> Option<usize> {
        let (own, key) = (&self.demands[guest], formula.key());
        let is_alike = |other: &&Formula| {
            (&other.bases, other.scaled, other.scale, other.added)
                == (&formula.bases, formula.scaled, formula.scale, formula.added)
        };
        self.demands.iter().enumerate().position(|(index, other)| {
            (index != guest
                && own.purpose != Purpose::ZeroTest
                && (other.purpose, other.widest) == (own.purpose, own.widest))
                && other.keys.contains(&key)
                && other.formulas.iter().find(is_alike).is_some_and(|twin| twin.offset == 0)
        })
    }

    fn absorb(&mut self, host: usize, guest: usize, offset: i64) {
        self.demands[host].is_all_outside &= self.demands[guest].is_all_outside;
        for mut site in std::mem::take(&mut self.demands[guest].sites) {
            site.offset = site.offset.wrapping_add(offset);
            let host = &mut self.demands[host];
            host.span = [host.span[0].min(site.offset), host.span[1].max(site.offset)];
            host.sites.push(site);
        }
        self.drop_formulas(host, |this, formula| !this.fits(host, formula));
        self.demands.swap_remove(guest);
        let moved = self.demands.len();
        for demands in self.registers.values_mut() {
            demands.retain(|&demand| demand != guest);
            if demands.pop_if(|last| *last == moved).is_some() {
                demands.insert(demands.partition_point(|&demand| demand < guest), guest);
            }
        }
    }

    /// The register that most demands could use. Of equals, one from which an address can reach the other.
    fn most_wanted(&self, settled: &FxHashSet<Expr>) -> Option<Expr> {
        let open = self.registers.iter().filter(|(register, _)| !settled.contains(register));
        let best = open.reduce(|best, other| {
            let is_handier = || other.1.first().is_some_and(|&demand| self.reaches_only_up(demand, *other.0, *best.0));
            if other.1.len() > best.1.len() || other.1.len() == best.1.len() && is_handier() { other } else { best }
        });
        best.map(|(&register, _)| register)
    }

    fn reaches_only_up(&self, demand: usize, from: Expr, to: Expr) -> bool {
        let purpose = self.demands[demand].purpose;
        let takes = |offset| self.folds(purpose, AddressMode { has_base: true, offset, ..Default::default() });
        let gap = self.se.constant_difference(to, from).and_then(|gap| gap.to_i64());
        purpose.is_address()
            && self.se[from].ty == self.se[to].ty
            && gap.is_some_and(|gap| takes(gap) && !takes(gap.wrapping_neg()))
    }
}

/// Which formulas compete with each other.
enum Class<K> {
    Of(K),
    Alone,
    Hopeless,
}
