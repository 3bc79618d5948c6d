//! Leads the predecessors of a block that holds only phis and a jump straight to its successor.

use crate::prelude::*;

/// How many inputs the successor's phis may gain.
const MAX_NEW_INPUTS: usize = 1000;

pub(super) fn if_empty(ir: &mut Module, block: BlockId) {
    let jump = ir.end(block);
    let Some(succ) = ir[jump].as_jump().filter(|&succ| succ != block && ir.first_non_phi(block) == Some(jump)) else {
        return;
    };
    let preds: Vec<BlockId> = ir.preds(block).collect();
    let phis: Vec<ValueId> = ir.phis(succ).collect();
    let only_feeds_succ = ir
        .phis(block)
        .flat_map(|phi| ir.uses(phi))
        .all(|at| ir[at.user].op == Op::Phi && ir.block_of_use(at) == Some(block));
    let spread = phis
        .iter()
        .filter(|&&phi| ir[phi].incoming_from(block).and_then(|value| ir.block_of(value)) != Some(block))
        .count();
    if ir.is_entry(block) || !only_feeds_succ || (preds.len() - 1) * spread > MAX_NEW_INPUTS {
        return;
    }
    // A predecessor of both cannot bring two values to one phi. If there is just one such edge, it keeps the detour.
    let shared: Vec<BlockId> = ir.preds(succ).filter(|pred| preds.contains(pred)).collect();
    let clashes = |&pred: &BlockId| {
        phis.iter().any(|&phi| match [ir[phi].incoming_from(pred), passed_through(ir, phi, block, pred)] {
            [Some(a), Some(b)] => a != b && !ir.is_undef(a) && !ir.is_undef(b),
            _ => false,
        })
    };
    let staying = match shared[..] {
        _ if !shared.iter().any(clashes) => None,
        [only] if preds.len() > 1 && ir.phis(block).next().is_some() => Some(only),
        _ => return,
    };
    phis.into_iter().for_each(|phi| take_inputs(ir, phi, block, &preds, staying));
    ir.phis(block).collect::<Vec<_>>().into_iter().for_each(|phi| ir.erase(phi));
    for edge in ir.edges_to(block).filter(|edge| ir.block_of(edge.user) != staying).collect::<Vec<_>>() {
        ir.set_successor(edge.user, edge.index, succ);
    }
    if staying.is_none() {
        if ir.block_name(succ).is_empty() {
            ir.take_block_name(succ, block);
        }
        ir.erase_block(block);
    }
}

/// What `phi` gets from `pred` by way of `block`.
fn passed_through(ir: &Module, phi: ValueId, block: BlockId, pred: BlockId) -> Option<ValueId> {
    let value = ir[phi].incoming_from(block)?;
    if ir.block_of(value) == Some(block) { ir[value].incoming_from(pred) } else { Some(value) }
}

fn take_inputs(ir: &mut Module, phi: ValueId, block: BlockId, preds: &[BlockId], staying: Option<BlockId>) {
    let Some(old) = ir.remove_incoming_from(phi, block) else { return };
    let inputs: Vec<_> = match ir.block_of(old) == Some(block) {
        true => ir[old].incoming().collect(),
        false => preds.iter().map(|&pred| (old, pred)).collect(),
    };
    let (kept, moved): (Vec<_>, Vec<_>) = inputs.into_iter().partition(|&(_, from)| Some(from) == staying);
    moved.into_iter().for_each(|(value, from)| ir.add_incoming(phi, value, from));
    kept.into_iter().for_each(|(value, _)| ir.add_incoming(phi, value, block));
    // Two edges from one block must agree, so `undef` gives way to a value, and `poison` to `undef`.
    for index in 0..ir[phi].operands.len() {
        let from = ir[phi].blocks[index];
        let defined = ir[phi].incoming().find(|&(value, other)| other == from && !ir.is_undef(value));
        if let Some((value, _)) = defined.filter(|_| ir.is_undef(ir[phi].operands[index])) {
            ir.set_operand(phi, index, value);
        }
    }
    let (undef, poison) = (ir.undef(ir[phi].ty), ir.poison(ir[phi].ty));
    if ir[phi].operands.contains(&undef) {
        ir.replace_operand(phi, poison, undef);
    }
}
