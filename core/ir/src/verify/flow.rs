//! The shape of a function: terminators, phis, and that each value is defined before it is used.

use support::graph::Dominators;
use support::{Arrange, Error, Result};

use super::require;
use crate::{BlockId, GlobalId, Module, Op, ValueId, ValueKind};

pub(super) fn check_blocks(ir: &Module, function: GlobalId) -> Result<Dominators<BlockId>> {
    for &block in ir.blocks(function) {
        let Some(end) = ir.terminator_of(block) else {
            return Err(ir.fault_in(function, Error::input(format!("the block %{} has no terminator", ir[block].name))));
        };
        let mut preds: Vec<BlockId> = ir.preds(block).collect();
        preds.arrange_by_key(|&pred| pred);
        for inst in ir.insts(block) {
            check_place(ir, inst, end, &preds).map_err(|error| ir.fault_at(inst, error))?;
        }
    }
    if let Some(edge) = ir.edges_to(ir.entry(function)).next() {
        let error = Error::input("Entry block to function must not have predecessors!");
        return Err(ir.fault_at(edge.user, error.with_help("put a new block first, which branches to this one")));
    }
    Ok(Dominators::new(&ir.cfg(function)))
}

/// `preds` are sorted.
fn check_place(ir: &Module, inst: ValueId, end: ValueId, preds: &[BlockId]) -> Result<()> {
    let data = &ir[inst];
    let is_here = |&block: &BlockId| !ir[block].is_erased && ir[block].function == ir[data.parent].function;
    require(!data.op.is_terminator() || inst == end, "Terminator found in the middle of a basic block!")?;
    require(data.blocks.iter().all(is_here), "a block that this names is not in the function")?;
    if data.op != Op::Phi {
        return Ok(());
    }
    require(ir.prev(inst).is_none_or(|prev| ir[prev].op == Op::Phi), "PHI nodes not grouped at top of basic block!")?;
    let mut incoming: Vec<_> = data.incoming().collect();
    incoming.arrange_by_key(|&(_, from)| from);
    if !incoming.iter().map(|(_, from)| from).eq(preds) {
        let message = if incoming.len() == preds.len() {
            "PHI node entries do not match predecessors!"
        } else {
            "PHINode should have one entry for each predecessor of its parent basic block!"
        };
        return Err(Error::input(message).with_help(describe_preds(ir, preds)));
    }
    require(
        incoming.windows(2).all(|pair| pair[0].1 != pair[1].1 || pair[0].0 == pair[1].0),
        "PHI node has multiple entries for the same basic block with different incoming values!",
    )
}

fn describe_preds(ir: &Module, preds: &[BlockId]) -> String {
    const MAX_LISTED: usize = 8;
    let names: Vec<_> = preds.iter().take(MAX_LISTED).map(|&pred| format!("%{}", ir[pred].name)).collect();
    match preds.len() {
        0 => "no block branches to this one".to_owned(),
        1..=MAX_LISTED => format!("this block is entered from {}", names.join(", ")),
        count => format!("this block is entered by {count} edges, from {} and more", names.join(", ")),
    }
}

pub(super) fn check_operands(ir: &Module, dominators: &Dominators<BlockId>, inst: ValueId) -> Result<()> {
    let data = &ir[inst];
    let function = ir.owner(inst);
    for (index, &operand) in data.operands.iter().enumerate() {
        let is_callee = data.op.is_call() && index + 1 == data.operands.len();
        match ir.value(operand).kind {
            ValueKind::Global(global) => {
                require(!ir[global].is_erased, "a global that this names is not in the module")?;
                require(is_callee || !ir[global].is_intrinsic(), "Cannot take the address of an intrinsic!")?;
            }
            ValueKind::InlineAsm(_) => require(is_callee, "Cannot take the address of an inline asm!")?,
            ValueKind::Argument { .. } => require(ir.owner(operand) == function, "an operand is not in this function")?,
            ValueKind::Instruction(_) => {
                require(ir.owner(operand) == function, "an operand is not in this function")?;
                if !is_available(ir, dominators, operand, inst, index) {
                    return Err(unavailable(ir, operand, inst));
                }
            }
            ValueKind::Constant(_) | ValueKind::Metadata(_) => {}
        }
    }
    Ok(())
}

/// Whether `def` has run whenever operand `index` of `user` is read. A phi reads at the end of the block that it names.
fn is_available(ir: &Module, dominators: &Dominators<BlockId>, def: ValueId, user: ValueId, index: usize) -> bool {
    let is_phi = ir[user].op == Op::Phi;
    let (home, place) = (ir[def].parent, if is_phi { ir[user].blocks[index] } else { ir[user].parent });
    if !dominators.is_reachable(place) {
        return true;
    }
    if let (Op::Invoke, &[normal, _]) = (ir[def].op, &ir[def].blocks[..]) {
        // Its result exists only along its first edge.
        let is_only_way_in = ir.preds(normal).all(|pred| pred == home || dominators.dominates(normal, pred));
        return (is_phi && ir[user].parent == normal && place == home)
            || (is_only_way_in && dominators.dominates(normal, place));
    }
    if home == place { is_phi || ir.comes_before(def, user) } else { dominators.dominates(home, place) }
}

fn unavailable(ir: &Module, def: ValueId, user: ValueId) -> Error {
    if def == user {
        return Error::input("Only PHI nodes may reference their own value!");
    }
    let (name, home) = (ir.show_value(def), ir[def].parent);
    let help = if home == ir[user].parent && ir[user].op != Op::Phi {
        format!("{name} is defined further down in this block")
    } else {
        format!("{name} is defined in %{}, and some path leads here without passing through that", ir[home].name)
    };
    Error::input("Instruction does not dominate all uses!").with_help(help)
}
