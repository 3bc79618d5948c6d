//! Further formulas, by moving numbers between a register and the offset.

use std::collections::BTreeMap;

use super::Reduction;
use super::formula::{Formula, Slot};
use crate::evolution::Expr;
use crate::prelude::*;

/// A register that a demand may have lower by `amount`.
struct Shift {
    demand: usize,
    register: Expr,
    amount: i64,
}

impl Reduction<'_, '_> {
    /// Lets the first or the last site need no offset, or a register hold no number.
    pub(super) fn move_offsets(&mut self, demand: usize, base: Formula) {
        for (slot, register) in base.plain_slots() {
            for end in self.demands[demand].span {
                let formula = Formula { offset: base.offset.wrapping_sub(end), ..base.clone() };
                if self.fits(demand, &formula) {
                    match self.se.plus_number(register, end) {
                        moved if self.se.is_zero(moved) => self.add_normalised(demand, formula.without(slot, false)),
                        moved => self.add_formula(demand, formula.with(slot, moved)),
                    };
                }
            }
            let (number, rest) = self.se.split_offset(register);
            let formula = Formula { offset: base.offset.wrapping_add(number), ..base.clone() }.with(slot, rest);
            if number != 0 && !self.se.is_zero(rest) && self.fits(demand, &formula) {
                self.add_normalised(demand, formula);
            }
        }
    }

    /// Where registers differ only by numbers, offers each demand the lowest, the highest and the middle one.
    pub(super) fn share_across_offsets(&mut self) {
        for Shift { demand, register, amount } in self.shifts() {
            for base in self.demands[demand].formulas.clone() {
                let base = base.unscaled();
                let formula = if base.scaled == Some(register) {
                    self.with_scaled_lower(demand, &base, register, amount)
                } else {
                    let mut places = (0..base.bases.len()).filter(|&index| base.bases[index] == register);
                    places.find_map(|index| self.with_base_lower(demand, &base, index, amount))
                };
                if let Some(formula) = formula {
                    self.add_normalised(demand, formula);
                }
            }
        }
    }

    fn shifts(&mut self) -> Vec<Shift> {
        let mut families: OrderedMap<Expr, (BTreeMap<i64, Expr>, FxHashSet<usize>)> = OrderedMap::default();
        for (&register, demands) in &self.registers {
            let (number, rest) = self.se.split_offset(register);
            let (members, users) = families.entry(rest).or_default();
            members.entry(number).or_insert(register);
            users.extend(demands);
        }
        let (mut shifts, mut seen) = (Vec::new(), FxHashSet::default());
        for (members, users) in families.values() {
            let numbers: Vec<i64> = members.keys().copied().collect();
            let (least, greatest) = (numbers[0], numbers[numbers.len() - 1]);
            let middle = numbers[numbers.partition_point(|&number| number < least.midpoint(greatest))];
            for (&number, &register) in
                members.iter().filter(|&(_, &register)| users.len() > 1 || self.se.is_constant(register))
            {
                for amount in
                    [least, greatest, middle].map(|goal| number.wrapping_sub(goal)).into_iter().filter(|&it| it != 0)
                {
                    let demands = self.registers[&register].iter().filter(|&&demand| seen.insert((demand, amount)));
                    shifts.extend(demands.map(|&demand| Shift { demand, register, amount }));
                }
            }
        }
        shifts
    }

    fn with_scaled_lower(&mut self, demand: usize, base: &Formula, register: Expr, amount: i64) -> Option<Formula> {
        let offset = base.offset.wrapping_add(amount.wrapping_mul(base.scale));
        let formula = Formula { offset, ..base.clone() };
        if base.uses(self.se.number_like(register, offset.wrapping_neg())) || !self.fits(demand, &formula) {
            return None;
        }
        let lower = self.se.plus_number(register, amount.wrapping_neg());
        let only_cancels = self.se.as_int(lower).is_some_and(|number| {
            number.is_negative() != (offset < 0)
                && (number.abs() * base.scale).to_u64().is_some_and(|it| it <= offset.unsigned_abs())
        });
        (!only_cancels).then(|| formula.with(Slot::Scaled, lower))
    }

    fn with_base_lower(&mut self, demand: usize, base: &Formula, index: usize, amount: i64) -> Option<Formula> {
        let mut formula = Formula { offset: base.offset.wrapping_add(amount), ..base.clone() };
        if !self.fits(demand, &formula) {
            let added =
                Some(base.added.wrapping_add(amount)).filter(|&added| self.target.is_legal_add_immediate(added))?;
            formula = Formula { added, ..base.clone() };
        }
        formula.bases[index] = self.se.plus_number(base.bases[index], amount.wrapping_neg());
        // A register that holds a number which the offset all but cancels is of no use.
        let only_cancels =
            formula.bases.iter().filter_map(|&base| self.se.as_int(base)).map(|number| number + formula.offset).any(
                |sum| {
                    sum.abs().to_i64().is_some_and(|size| size < formula.offset.wrapping_abs())
                        && sum.trailing_zeros() >= formula.offset.trailing_zeros()
                },
            );
        (!only_cancels).then_some(formula)
    }
}
