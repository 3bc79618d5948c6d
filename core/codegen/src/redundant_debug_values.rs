//! Removes debug values that are replaced at once, or that repeat what is known.
//!
//! ```text
//! DBG_VALUE $r0, !"x"          DBG_VALUE $r0, !"x"
//! $r1 = ADD $r0, 1       =>    $r1 = ADD $r0, 1
//! DBG_VALUE $r0, !"x"
//! ```

use mir::ir::MdId;
use mir::{Block, Function, Inst, InstData, Reg, Result, op};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Context, Group, Pass};

pub static PASS: Pass = Pass {
    name: "removeredundantdebugvalues",
    new_name: "remove-redundant-debug-values",
    title: "Remove Redundant DEBUG_VALUE analysis",
    sentence: "Removes debug values that are replaced at once or that say nothing new.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

/// A source variable, and the call that it was inlined at.
type Variable = (Option<MdId>, Option<MdId>);

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if !crate::live_debug_values::is_described(func) {
        return Ok(());
    }
    for block in func.block_list() {
        remove(func, replaced(func, block), "a later one replaces it before any code runs");
        remove(func, repeated(func, block), "the variable is already known to be there");
    }
    Ok(())
}

fn remove(func: &mut Function, insts: Vec<Inst>, reason: &str) {
    for inst in insts {
        func.removed(&[inst], || format!("Removed this debug value: {reason}."));
        func.erase(inst);
    }
}

fn variable(func: &Function, data: &InstData) -> Variable {
    (data.debug_variable(), data.loc.and_then(|loc| func.ir.location(loc)?.inlined_at))
}

fn first_register(data: &InstData) -> Option<Reg> {
    data.op(data.debug_locations().start).as_reg()
}

fn replaced(func: &Function, block: Block) -> Vec<Inst> {
    let mut later = FxHashSet::default();
    let is_replaced = |&inst: &Inst| {
        let data = &func[inst];
        if !data.is_debug_value() {
            later.clear();
            return false;
        }
        let fragment = data.debug_expression().and_then(|expression| func.ir.expression(expression)?.fragment());
        let piece = (variable(func, data), fragment);
        let is_new = later.insert(piece);
        // llc keeps every constant, and lets one that is replaced shelter the debug value before it.
        let is_constant = data.opcode() == op::DBG_VALUE && first_register(data).is_none();
        if is_constant && !is_new {
            later.remove(&piece);
        }
        !is_constant && !is_new
    };
    func.insts(block).rev().filter(is_replaced).collect()
}

fn repeated(func: &Function, block: Block) -> Vec<Inst> {
    let mut known: FxHashMap<Variable, (Reg, Option<MdId>)> = FxHashMap::default();
    let is_repeated = |&inst: &Inst| {
        let data = &func[inst];
        if !data.is_debug_value() {
            known.retain(|_, &mut (reg, _)| data.is_meta() || !data.modifies_reg(reg));
            return false;
        }
        let variable = variable(func, data);
        let ends_a_place = data.opcode() == op::DBG_VALUE_LIST && known.contains_key(&variable);
        let Some(reg) = first_register(data).filter(|_| !ends_a_place) else {
            known.remove(&variable);
            return false;
        };
        let place = (reg, data.debug_expression());
        known.insert(variable, place) == Some(place)
    };
    func.insts(block).filter(is_repeated).collect()
}
