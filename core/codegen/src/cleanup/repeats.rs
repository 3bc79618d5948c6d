//! Removes an instruction that loads a register with the constant or frame address that it already holds.
//!
//! ```text
//! $sgpr0 = S_MOV_B32 7; S_NOP 0, implicit killed $sgpr0    =>    $sgpr0 = S_MOV_B32 7; S_NOP 0, implicit $sgpr0
//! $sgpr0 = S_MOV_B32 7
//! ```

use std::collections::BTreeMap;

use cranelift_entity::{EntitySet, SecondaryMap};
use mir::{Block, Function, Gather, Inst, Operand, Properties, Reg, Result, Sameness, Symbol};
use smallvec::SmallVec;

use crate::live_debug_values::Hooks;
use crate::{Context, Group, Pass, WithoutBlocks};

pub static PASS: Pass = Pass {
    name: "machine-latecleanup",
    title: "Machine Late Instructions Cleanup Pass",
    sentence: "Removes an instruction that gives a register the constant which it already holds.",
    group: Group::Late,
    optional: true,
    needs: Properties::NO_VREGS,
    without_blocks: WithoutBlocks::Crashes,
    run,
    ..Pass::BASE
};

/// Where a register got its value, and the instructions of one block that have since claimed to end it.
#[derive(Clone)]
struct Held {
    def: Inst,
    kills: SmallVec<[Inst; 2]>,
}

/// What is held at the end of each block, or as far as the walk has come.
type Table = SecondaryMap<Block, BTreeMap<Reg, Held>>;

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    let frame = cx.hooks::<dyn Hooks>()?.frame_register(func);
    let mut table = Table::new();
    for block in func.reverse_post_order() {
        table[block] = held_on_entry(func, &table, block);
        for inst in func.insts(block).to_vec() {
            if frame.is_some() && func[inst].modifies_reg(frame) {
                table[block].clear();
                continue;
            }
            let loaded = constant_def(func, inst, frame);
            if let Some(reg) = loaded.filter(|&reg| holds(func, &table[block], reg, inst)) {
                keep_alive(func, &table, block, reg);
                func.removed(&[inst], || "Removed: the register already holds this value.".into());
                func.erase(inst);
                continue;
            }
            table[block].retain(|&reg, held| {
                held.kills.extend(func[inst].kills_reg(reg).then_some(inst));
                !func[inst].modifies_reg(reg)
            });
            table[block].extend(loaded.map(|reg| (reg, Held { def: inst, kills: SmallVec::new() })));
        }
    }
    Ok(())
}

fn holds(func: &Function, held: &BTreeMap<Reg, Held>, reg: Reg, def: Inst) -> bool {
    held.get(&reg).is_some_and(|held| func.same_insts(held.def, def, Sameness::Operands))
}

fn held_on_entry(func: &Function, table: &Table, block: Block) -> BTreeMap<Reg, Held> {
    let is_plain = !func[block].is_landing_pad && !func[block].is_asm_branch_target;
    let Some((&first, others)) = func[block].preds().split_first().filter(|_| is_plain) else { return BTreeMap::new() };
    let common =
        table[first].iter().filter(|(reg, held)| others.iter().all(|&it| holds(func, &table[it], **reg, held.def)));
    common.map(|(&reg, held)| (reg, Held { def: held.def, kills: SmallVec::new() })).gather()
}

/// The only result of an instruction that depends on nothing but constants and the frame register.
fn constant_def(func: &Function, inst: Inst, frame: Reg) -> Option<Reg> {
    let data = &func[inst];
    let (result, inputs) = data.operands().split_first()?;
    let is_constant = |operand: &Operand| match operand {
        Operand::Reg(_) => operand.is_use() && [Reg::NONE, frame].contains(&operand.reg()),
        Operand::Imm(_) | Operand::TypedImm(_) | Operand::FloatImm(_) => true,
        Operand::Symbol(it) => matches!(it.symbol, Symbol::Global(_) | Symbol::External(_) | Symbol::ConstantPool(_)),
        _ => false,
    };
    let qualifies = result.is_def()
        && !(result.is_implicit() || result.is_dead() || data.is_implicit_def() || data.is_inline_asm())
        && inputs.iter().all(is_constant)
        && func.is_safe_to_move(inst, &mut true);
    result.reg().some().filter(|_| qualifies)
}

/// Makes `reg` live from its earlier defs down to the place that the walk has reached in `block`.
fn keep_alive(func: &mut Function, table: &Table, block: Block, reg: Reg) {
    let (mut pending, mut seen) = (vec![block], EntitySet::new());
    while let Some(block) = pending.pop() {
        let Some(held) = table[block].get(&reg).filter(|_| seen.insert(block)) else { continue };
        held.kills.iter().for_each(|&kill| func.clear_kills_of(kill, reg));
        if func.block_of(held.def) != block {
            if !func[block].is_live_in(reg) {
                func[block].add_live_in(reg);
            }
            pending.extend(func[block].preds());
        }
    }
}
