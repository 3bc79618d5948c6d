//! Removing what nothing needs.

use super::salvage::salvage;
use crate::prelude::*;

/// Erases `value` if it is a dead instruction, and then each that this leaves dead. Says whether it was dead.
pub fn erase_if_dead(ir: &mut Module, value: ValueId) -> bool {
    erase_dead(ir, vec![value], |_, _| {})
}

/// The same for many values, from the last to the first. `before_erasing` sees each instruction that goes.
pub fn erase_dead(
    ir: &mut Module,
    mut pending: Vec<ValueId>,
    mut before_erasing: impl FnMut(&Module, ValueId),
) -> bool {
    pending.retain(|&value| ir.is_dead(value));
    let found_any = !pending.is_empty();
    while let Some(inst) = pending.pop() {
        if ir.is_dead(inst) {
            salvage(ir, inst);
            before_erasing(ir, inst);
            ir.erase(inst);
            pending.extend(ir[inst].operands.iter().filter(|&&operand| ir.is_dead(operand)));
        }
    }
    found_any
}

/// Erases a phi that leads, by single users without effects, to nothing or back to itself.
pub fn erase_dead_phi(ir: &mut Module, phi: ValueId) -> bool {
    let (mut seen, mut at) = (FxHashSet::default(), phi);
    while !ir.has_side_effects(at) {
        if !ir.is_used(at) {
            return erase_if_dead(ir, at);
        }
        let Some(user) = ir.only_user(at) else { break };
        if !seen.insert(at) {
            let poison = ir.poison(ir[at].ty);
            ir.replace_uses(at, poison);
            erase_if_dead(ir, at);
            return true;
        }
        at = user;
    }
    false
}

pub(crate) fn erase_dead_phis(ir: &mut Module, block: BlockId) -> bool {
    let mut has_erased = false;
    for phi in ir.phis(block).collect::<Vec<_>>() {
        has_erased |= !ir.is_erased(phi) && erase_dead_phi(ir, phi);
    }
    has_erased
}

/// Erases blocks that only these blocks lead to. See [`Module::remove_predecessor`] for `keeps_phis`.
pub(crate) fn erase_blocks(ir: &mut Module, blocks: &[BlockId], keeps_phis: bool) {
    for &block in blocks {
        for succ in ir.succs(block).to_vec() {
            ir.remove_predecessor(succ, block, keeps_phis);
        }
        while let Some(last) = ir[block].last {
            if ir.is_used(last) {
                let poison = ir.poison(ir[last].ty);
                ir.replace_uses(last, poison);
            }
            ir.erase(last);
        }
    }
    blocks.iter().for_each(|&block| ir.erase_block(block));
}
