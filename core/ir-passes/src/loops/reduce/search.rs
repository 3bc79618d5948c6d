//! What a choice of formulas costs, and the search for the cheapest.

use ir_analysis::costs::AddressMode;

use super::Reduction;
use super::formula::Formula;
use crate::evolution::{Evolution, Expr, Kind};
use crate::prelude::*;

pub(super) const SETUP_DEPTH: Flag<u32> = Flag::count(
    "lsr-setupcost-depth-limit",
    7,
    "How deep loop-reduce counts the work that a register needs before the loop.",
);

const MAX_SETUP: u32 = 1 << 16;

/// An earlier field outweighs all later ones.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Price {
    registers: u32,
    increments: u32,
    multiplications: u32,
    additions: u32,
    scalings: u32,
    offset_bits: u32,
    setup: u32,
}

struct Search {
    formulas: Vec<Vec<Formula>>,
    /// The registers of each demand's formulas.
    wanted: Vec<FxHashSet<Expr>>,
    chosen: Vec<usize>,
    held: Vec<Expr>,
    /// All choices with one of these have been seen.
    exhausted: Vec<Expr>,
    best: Option<(Price, Vec<usize>)>,
}

/// The leaves that must be put together before the loop.
fn setup(se: &Evolution, expr: Expr, depth: u32) -> u32 {
    match (se[expr].kind, &se[expr].operands[..]) {
        (_, []) => 1,
        _ if depth == 0 => 0,
        (Kind::PtrToInt, _) => 0,
        (Kind::Recurrence(_), parts) => setup(se, parts[0], depth - 1),
        (_, parts) => parts.iter().map(|&part| setup(se, part, depth - 1)).sum(),
    }
}

impl Reduction<'_, '_> {
    /// A formula for each demand.
    pub(super) fn search(&mut self) -> Option<Vec<Formula>> {
        let formulas: Vec<Vec<Formula>> = self.demands.iter().map(|demand| demand.formulas.clone()).collect();
        let wanted = formulas.iter().map(|formulas| formulas.iter().flat_map(Formula::registers).collect()).collect();
        let mut search =
            Search { formulas, wanted, chosen: Vec::new(), held: Vec::new(), exhausted: Vec::new(), best: None };
        self.go_on(&mut search, Price::default());
        let (_, chosen) = search.best?;
        Some(search.formulas.into_iter().zip(chosen).map(|(mut formulas, index)| formulas.swap_remove(index)).collect())
    }

    fn go_on(&mut self, search: &mut Search, so_far: Price) {
        let (demand, held_before) = (search.chosen.len(), search.held.len());
        if demand == search.formulas.len() {
            return search.best = Some((so_far, search.chosen.clone()));
        }
        let at_hand: Vec<Expr> =
            search.held.iter().copied().filter(|register| search.wanted[demand].contains(register)).collect();
        for index in 0..search.formulas[demand].len() {
            // A formula must make as much use as it can of the registers that are held already.
            let formula = &search.formulas[demand][index];
            let size = formula.registers().count();
            if at_hand.iter().filter(|&&register| formula.uses(register)).count() < size.min(at_hand.len())
                || formula.registers().any(|register| search.exhausted.contains(&register))
            {
                continue;
            }
            let only = formula.model().filter(|_| size == 1 && demand == 0);
            let price = self.price(demand, formula, so_far, &mut search.held);
            if let Some(price) = price.filter(|&price| search.best.as_ref().is_none_or(|(best, _)| price < *best)) {
                search.chosen.push(index);
                self.go_on(search, price);
                search.chosen.pop();
                search.exhausted.extend(only.filter(|_| search.formulas.len() > 1));
            }
            search.held.truncate(held_before);
        }
    }

    pub(super) fn price_alone(&mut self, demand: usize, formula: &Formula) -> Option<Price> {
        self.price(demand, formula, Price::default(), &mut Vec::new())
    }

    /// `price` with one more formula, whose registers join those that are `held`. `None` if it cannot be had.
    fn price(&mut self, demand: usize, formula: &Formula, mut price: Price, held: &mut Vec<Expr>) -> Option<Price> {
        for register in formula.registers() {
            if !held.contains(&register) {
                held.push(register);
                self.charge(register, held, &mut price)?;
            }
        }
        let (demand, mode) = (&self.demands[demand], formula.mode());
        let is_scaled_free = formula.scale != 0 && self.folds_over(demand.purpose, demand.span, mode);
        price.additions += (formula.registers().count() as u32).saturating_sub(1 + u32::from(is_scaled_free));
        price.additions += u32::from(formula.added != 0);
        price.scalings += u32::from(!matches!(formula.scale, 0 | 1) && !is_scaled_free);
        for offset in
            demand.sites.iter().map(|site| site.offset.wrapping_add(formula.offset)).filter(|&offset| offset != 0)
        {
            price.offset_bits += 65 - if offset < 0 { offset.leading_ones() } else { offset.leading_zeros() };
            price.additions +=
                u32::from(demand.purpose.is_address() && !self.folds(demand.purpose, AddressMode { offset, ..mode }));
        }
        Some(price)
    }

    fn charge(&mut self, register: Expr, held: &[Expr], price: &mut Price) -> Option<()> {
        match self.se.loop_of(register) {
            Some(id) if id != self.id => {
                if self.se.has_phi(register) {
                    return Some(());
                }
                // A loop beside this one must not get a new counter.
                price.registers += 1;
                return self.se.shape.loops.contains_loop(id, self.id).then_some(());
            }
            Some(_) => {
                price.increments += 1;
                let step = self.se[register].operands[1];
                let is_immediate = self.se.as_affine(register).is_some() && self.se.is_constant(step);
                if !is_immediate && !held.contains(&step) {
                    self.charge(step, held, price)?;
                }
            }
            None => {}
        }
        price.registers += 1;
        price.setup = MAX_SETUP.min(price.setup + setup(self.se, register, self.cx.get(SETUP_DEPTH)));
        price.multiplications +=
            u32::from(self.se[register].kind == Kind::Product && self.se.evolves(register, self.id));
        Some(())
    }
}
