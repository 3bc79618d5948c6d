//! Partial redundancy: when two blocks that do not dominate each other compute the same, and one can run after the
//! other, a third instance above both lets the main pass remove them.

use std::cell::LazyCell;

use ir_analysis::Reach;
use mir::{Block, Function, Inst, Operand};
use rustc_hash::FxHashMap;

use super::{Expression, is_pure, pays_off, physical};
use crate::analysis::{Dominators, Frequencies, Loops};

fn is_hoistable(func: &Function, inst: Inst) -> bool {
    let data = &func[inst];
    is_pure(func, inst)
        && !(data.is_not_duplicable() || data.may_load() || data.is_cheap_as_move())
        && (data.num_explicit_defs(), data.desc().implicit_defs().len()) == (1, 0)
        && data.defs().all(Operand::is_virt)
}

pub(super) fn hoist_partial_redundancies(func: &mut Function, dominators: &Dominators, order: &[Block]) {
    // Paths are looked for in the IR, so without IR blocks there is nothing to do.
    if order.iter().filter(|&&block| func[block].ir_block.is_some()).count() < 2 {
        return;
    }
    let frequencies = Frequencies::new(func, &Loops::new(func, dominators));
    let mut homes = FxHashMap::default();
    for &block in order {
        for inst in func.insts(block).filter(|&inst| is_hoistable(func, inst)).collect::<Vec<_>>() {
            let home = homes.entry(Expression::of(func, inst)).or_insert(block);
            let Some(above) = dominators.common(block, *home).filter(|above| above != home) else { continue };
            let is_colder =
                LazyCell::new(|| frequencies.of(above) <= frequencies.of(block).saturating_add(frequencies.of(*home)));
            if func.can_hoist_into(above)
                && (func.has_attr("minsize") || *is_colder)
                && lie_on_one_path(func, block, *home)
                && hoist(func, inst, above)
            {
                *home = above;
            }
        }
    }
}

fn hoist(func: &mut Function, inst: Inst, above: Block) -> bool {
    let (data, place) = (&func[inst], func.before_terminators(above));
    let is_elsewhere = above != func.block_of(inst);
    let reads = |reg| data.uses().any(|used| used.reg() == reg);
    let after_branch = place.inst.map_or(place, |branch| func.after(branch));
    let inputs_change = || is_elsewhere && physical::undisturbed(func, after_branch, inst, reads).is_err();
    if (data.is_convergent() && is_elsewhere) || (data.uses().any(|used| !used.is_virt()) && inputs_change()) {
        return false;
    }
    let old = data.op(0).reg();
    let new = func.new_reg_like(old);
    if pays_off(func, inst, old, new, above).is_err() {
        return false;
    }
    let copy = func.emit_duplicate(place, inst);
    func[copy].loc = None;
    func.set_reg(copy.op(0), new);
    func.did(&[copy, inst], || "hoisted: two blocks below compute this, and one can run after the other".to_owned());
    true
}

fn lie_on_one_path(func: &Function, a: Block, b: Block) -> bool {
    let blocks = func[a].ir_block.zip(func[b].ir_block);
    blocks.is_some_and(|(a, b)| func.ir.may_reach(&[a], b) || func.ir.may_reach(&[b], a))
}
