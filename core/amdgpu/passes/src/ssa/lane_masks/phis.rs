//! Phis of booleans that differ between lanes, after either selector. Each block that lanes come from merges their bits
//! into one mask.

use codegen::analysis::{Dominators, PostDominators, SsaUpdater};
use cranelift_entity::SecondaryMap;
use mir::VirtReg;

use super::regions::{Cycles, Region};
use crate::prelude::*;

/// What differs between selected and generic code.
pub trait Merging {
    /// Whether it is a boolean that may differ between lanes.
    fn is_by_lane(&self, func: &Function, reg: Reg) -> bool;
    fn inputs(&self, func: &Function, phi: Inst) -> Vec<(Reg, Block)>;
    /// The mask that leaves `from` for `phi`, when no other lanes can have come before.
    fn first_arrival(&self, func: &mut Function, phi: Inst, mask: Reg, from: Block) -> Reg;
    /// `result` takes `new` for the active lanes and `old` for the others.
    fn merge(&self, out: &mut Emitter, result: Reg, old: Reg, new: Reg) -> Result<()>;
    /// Makes the result of `phi`, which is about to go, hold `value`.
    fn replace(&self, func: &mut Function, phi: Inst, value: Reg);
}

pub struct Trees {
    pub(super) dominators: Dominators,
    pub(super) post_dominators: PostDominators,
}

impl Trees {
    pub fn new(func: &Function) -> Trees {
        Trees { dominators: Dominators::new(func), post_dominators: PostDominators::new(func) }
    }
}

pub fn lower_phis(func: &mut Function, trees: &Trees, merging: &dyn Merging) -> Result<()> {
    let mut rank = SecondaryMap::new();
    trees.dominators.pre_order().into_iter().zip(0_u32..).for_each(|(block, position)| rank[block] = position);
    // Lowering one PHI can give its own result, a mask by then, to the PHI that feeds it. So they are listed first.
    let boolean_phis =
        |block| func.phis(block).filter(|&phi| merging.is_by_lane(func, func[phi].op(0).reg())).collect();
    for (block, phis) in func.blocks().map(|block| (block, boolean_phis(block))).collect::<Vec<(Block, Vec<Inst>)>>() {
        let mut cycles = Cycles::new(block);
        for phi in phis {
            let mut inputs = merging.inputs(func, phi);
            inputs.arrange_by_key(|&(_, from)| rank[from]);
            lower_phi(func, trees, merging, &mut cycles, phi, &inputs)?;
        }
    }
    Ok(())
}

fn lower_phi(
    func: &mut Function,
    trees: &Trees,
    merging: &dyn Merging,
    cycles: &mut Cycles,
    phi: Inst,
    inputs: &[(Reg, Block)],
) -> Result<()> {
    let (block, result, class) = (func.block_of(phi), func[phi].op(0).reg(), func.wave().bool_class);
    if func[result].ty.is_none() || func[result].class.is_none() {
        func.set_class(result, class);
    } else {
        func.constrain(result, class);
    }
    let sources: Vec<Block> = inputs.iter().map(|&(_, from)| from).collect();
    let region = match cycles.level_within(func, trees, end_of_life(func, trees, block, result)) {
        Some(level) => {
            Region { entered_from: cycles.entered_from(func, trees, level, &sources), first_arrivals: Vec::new() }
        }
        None => Region::before_join(func, trees, block, &sources),
    };
    let mut updater = SsaUpdater::new(func, result);
    leave_undefined(func, &mut updater, region.entered_from, result, phi);
    let mut merges = Vec::new();
    for &(mask, from) in inputs {
        if region.first_arrivals.contains(&from) {
            updater.define(from, merging.first_arrival(func, phi, mask, from));
        } else {
            let merged = mask_like(func, result);
            updater.define(from, merged);
            merges.push((merged, mask, from));
        }
    }
    for (merged, mask, from) in merges {
        let earlier = updater.value_on_entry(func, from);
        merging.merge(&mut func.emitter_at(scalar_place_at_end(func, from), phi), merged, earlier, mask)?;
    }
    let value = updater.value_on_entry(func, block);
    if value != result {
        merging.replace(func, phi, value);
        func.erase(phi);
    }
    Ok(())
}

/// A new register with the class and type of `model`.
pub fn mask_like(func: &mut Function, model: Reg) -> Reg {
    func.add_virt_reg(VirtReg { class: func[model].class, ty: func[model].ty, ..VirtReg::default() })
}

/// The block that all paths from `block` and from the readers of `reg` come to.
pub(super) fn end_of_life(func: &Function, trees: &Trees, block: Block, reg: Reg) -> Option<Block> {
    trees.post_dominators.common_of(std::iter::once(block).chain(func.all_users(reg).map(|user| func.block_of(user))))
}

/// Says that a mask such as `model` is undefined at the end of each of `blocks`.
pub fn leave_undefined(func: &mut Function, updater: &mut SsaUpdater, blocks: Vec<Block>, model: Reg, origin: Inst) {
    for block in blocks {
        let undefined = mask_like(func, model);
        func.emit(func.before_terminators(block), build(op::IMPLICIT_DEF).def(undefined).because_of(origin));
        updater.define(block, undefined);
    }
}

/// Before the terminators, and before what sets SCC if they read it.
fn scalar_place_at_end(func: &Function, block: Block) -> Pos {
    let place = func.before_terminators(block);
    let first_to_touch =
        func.insts_from(place).find(|&inst| func[inst].reads_reg(reg::SCC) || func[inst].defines_reg(reg::SCC));
    let setter = || func.insts_before(place).rfind(|&inst| func[inst].defines_reg(reg::SCC));
    first_to_touch
        .filter(|&inst| func[inst].reads_reg(reg::SCC))
        .and_then(|_| setter())
        .map_or(place, |setter| func.before(setter))
}
