//! An estimate of how many registers a block needs, from the block alone.

use mir::{Block, Function, Operand, Reg, RegUnit};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Virt(Reg),
    Unit(RegUnit),
}

fn holders(func: &Function, operands: impl Iterator<Item = Operand>) -> SmallVec<[Holder; 8]> {
    let mut found = SmallVec::new();
    for reg in operands.map(Operand::reg) {
        let units = (reg.is_phys() && func.is_allocatable(reg)).then(|| func.facts.units(reg)).into_iter().flatten();
        for holder in units.map(Holder::Unit).chain(reg.is_virt().then_some(Holder::Virt(reg))) {
            if !found.contains(&holder) {
                found.push(holder);
            }
        }
    }
    found
}

fn weigh(func: &Function, sets: &mut [i64], holder: Holder, sign: i64) {
    let facts = func.facts;
    match holder {
        Holder::Unit(unit) => {
            facts.unit_pressure_sets(unit).for_each(|set| sets[set] += sign * i64::from(facts.unit_weight(unit)))
        }
        Holder::Virt(reg) => {
            let class = func.class(reg);
            facts.class_pressure_sets(class).for_each(|set| sets[set] += sign * i64::from(facts.class_weight(class)));
        }
    }
}

/// The peak for each pressure set. A result that the block does not read counts as live to its end.
pub fn peak(func: &Function, block: Block) -> Vec<i64> {
    let (mut now, mut peak) = (vec![0; func.facts.num_pressure_sets()], vec![0; func.facts.num_pressure_sets()]);
    let (mut live, mut live_out) = (FxHashSet::default(), FxHashSet::default());
    let note = |peak: &mut [i64], now: &[i64]| peak.iter_mut().zip(now).for_each(|(peak, &now)| *peak = now.max(*peak));
    for inst in func.insts(block).without_debug().rev() {
        let operands = || func.bundle_operands(inst).map(|(_, operand)| operand).filter(|operand| operand.is_reg());
        let defs = holders(func, operands().filter(|operand| operand.is_def() && !operand.is_dead()));
        let mut dead = holders(func, operands().filter(|operand| operand.is_dead()));
        dead.retain(|holder| !defs.contains(holder) && !live.contains(holder));
        dead.iter().for_each(|&holder| weigh(func, &mut now, holder, 1));
        note(&mut peak, &now);
        dead.iter().for_each(|&holder| weigh(func, &mut now, holder, -1));
        for holder in defs {
            if live.remove(&holder) {
                weigh(func, &mut now, holder, -1);
            } else if live_out.insert(holder) {
                weigh(func, &mut peak, holder, 1);
            }
        }
        let uses = holders(func, operands().filter(|operand| operand.reads()));
        uses.into_iter().filter(|&holder| live.insert(holder)).for_each(|holder| weigh(func, &mut now, holder, 1));
        note(&mut peak, &now);
    }
    peak
}
