//! The rules of convergence tokens, which say which threads run an operation together.

use rustc_hash::{FxHashMap, FxHashSet};
use support::graph::{Cycle, Cycles, Dominators, Walk};
use support::{Error, Result};

use super::require;
use crate::intrinsic::{
    EXPERIMENTAL_CONVERGENCE_ANCHOR as ANCHOR, EXPERIMENTAL_CONVERGENCE_ENTRY as ENTRY,
    EXPERIMENTAL_CONVERGENCE_LOOP as LOOP,
};
use crate::{BlockId, GlobalId, Module, ValueId};

fn makes_token(ir: &Module, value: ValueId) -> bool {
    matches!(ir.intrinsic(value), Some(ANCHOR | ENTRY | LOOP))
}

fn bundle(ir: &Module, inst: ValueId) -> Option<&[ValueId]> {
    ir[inst].bundles().find(|bundle| bundle.0 == "convergencectrl").map(|bundle| bundle.1)
}

pub(super) fn check(ir: &Module, function: GlobalId, dominators: &Dominators<BlockId>) -> Result<()> {
    if !ir.body(function).any(|inst| makes_token(ir, inst) || bundle(ir, inst).is_some()) {
        return Ok(());
    }
    for &block in ir.blocks(function) {
        let mut is_first = true;
        for inst in ir.insts(block) {
            check_alone(ir, inst, is_first).map_err(|error| ir.fault_at(inst, error))?;
            is_first &= !ir.call_has(inst, "convergent");
        }
    }
    check_regions(ir, function, dominators)
}

/// `is_first` says that no convergent operation stands before it in its block.
fn check_alone(ir: &Module, inst: ValueId, is_first: bool) -> Result<()> {
    let (tokens, block) = (bundle(ir, inst), ir[inst].parent);
    if let Some(tokens) = tokens {
        let is_token = matches!(tokens, &[token] if makes_token(ir, token));
        require(is_token, "a 'convergencectrl' bundle holds one token, from a convergence intrinsic")?;
    }
    match ir.intrinsic(inst) {
        Some(ENTRY | ANCHOR) if tokens.is_some() => {
            Err(Error::input("Entry or anchor intrinsic cannot have a convergencectrl token operand."))
        }
        Some(ANCHOR) => Ok(()),
        Some(ENTRY) => {
            let is_convergent = ir.func(ir[block].function).has_attr("convergent");
            require(is_convergent, "Entry intrinsic can occur only in a convergent function.")?;
            require(ir.is_entry(block) && is_first, "the entry token must be the function's first convergent operation")
        }
        Some(LOOP) => {
            require(tokens.is_some(), "Loop intrinsic must have a convergencectrl token operand.")?;
            require(is_first, "a loop token must be its block's first convergent operation")
        }
        _ => require(
            tokens.is_some() || !ir.call_has(inst, "convergent"),
            "Cannot mix controlled and uncontrolled convergence in the same function.",
        ),
    }
}

/// The stretches from each token to its uses must nest: a use ends the life of every token that is younger than its own.
fn check_regions(ir: &Module, function: GlobalId, dominators: &Dominators<BlockId>) -> Result<()> {
    let graph = ir.cfg(function);
    let cycles = Cycles::new(&graph);
    let mut with_heart = FxHashSet::default();
    let mut alive_at: FxHashMap<BlockId, Vec<ValueId>> = FxHashMap::default();
    for block in Walk::new(&graph).reverse_post_order() {
        let mut alive = alive_at.remove(&block).unwrap_or_default();
        for inst in ir.insts(block) {
            if let Some(&[token]) = bundle(ir, inst) {
                let Some(age) = alive.iter().position(|&other| other == token) else {
                    return Err(ir.fault_at(inst, Error::input("Convergence region is not well-nested.")));
                };
                alive.truncate(age + 1);
                check_cycles(ir, &cycles, inst, token, &mut with_heart).map_err(|error| ir.fault_at(inst, error))?;
            }
            if makes_token(ir, inst) {
                alive.push(inst);
            }
        }
        for &next in ir.succs(block) {
            let reaching = alive.iter().copied().take_while(|&token| dominators.dominates(ir[token].parent, next));
            alive_at.entry(next).or_insert_with(|| reaching.collect()).retain(|token| alive.contains(token));
        }
    }
    Ok(())
}

/// A token enters a cycle only through the cycle's heart: one loop intrinsic, in its only entry.
fn check_cycles(
    ir: &Module,
    cycles: &Cycles<BlockId>,
    user: ValueId,
    token: ValueId,
    with_heart: &mut FxHashSet<Cycle>,
) -> Result<()> {
    let block = ir[user].parent;
    let entered = cycles.enclosing(block).take_while(|&cycle| !cycles.contains(cycle, ir[token].parent));
    let Some(outermost) = entered.last() else { return Ok(()) };
    require(ir.intrinsic(user) == Some(LOOP), "within a cycle, only the loop intrinsic may use a token from outside")?;
    require(cycles.sole_entry(outermost) == Some(block), "Cycle heart must dominate all blocks in the cycle.")?;
    require(with_heart.insert(outermost), "a cycle may use only one token from outside, once")
}
