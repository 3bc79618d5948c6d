//! Common subexpression elimination: an instruction that repeats one that dominates it takes that one's result.
//!
//! ```text
//! %2 = V_ADD_U32_e32 %0, %1        %2 = V_ADD_U32_e32 %0, %1
//! %3 = V_ADD_U32_e32 %1, %0   =>
//! use %2, %3                       use %2, %2
//! ```

mod hoist;
mod physical;

use mir::{Block, Flag, Function, Inst, Opcode, Operand, Properties, Reg, RegFlags, op};
use physical::Footprint;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::analysis::Dominators;
use crate::{Pass, WithoutBlocks};

const USES_LIMIT: Flag<i32> =
    Flag::integer("csuses-threshold", 1024, "The most uses of a value that are looked at to judge its reuse.");
const ALWAYS: Flag<bool> =
    Flag::switch("aggressive-machine-cse", false, "Reuses a value whatever that costs in registers.");

pub static PASS: Pass = Pass {
    name: "machine-cse",
    title: "Machine Common Subexpression Elimination",
    sentence: "Removes an instruction that computes what an earlier one already has, commuting it if that helps.",
    optional: true,
    needs: Properties::SSA,
    flags: &[ALWAYS.spec, USES_LIMIT.spec],
    without_blocks: WithoutBlocks::Crashes,
    run: |func, _| {
        let dominators = Dominators::new(func);
        let order = visiting_order(func, &dominators);
        hoist::hoist_partial_redundancies(func, &dominators, &order);
        eliminate(func, &dominators, &order);
        Ok(())
    },
    ..Pass::BASE
};

/// What an instruction computes: its opcode and operands, with the names of its virtual results left out.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Expression(Opcode, SmallVec<[Operand; 4]>);

impl Expression {
    fn of(func: &Function, inst: Inst) -> Expression {
        let anonymous = |&operand: &Operand| {
            if operand.is_def() && operand.is_virt() { Reg::virt(0).with(RegFlags::DEF) } else { operand }
        };
        Expression(func[inst].opcode(), func[inst].operands().iter().map(anonymous).collect())
    }
}

/// Down the dominator tree, last child first, as llc goes.
fn visiting_order(func: &Function, dominators: &Dominators) -> Vec<Block> {
    let (mut order, mut pending) = (Vec::new(), vec![func.entry()]);
    while let Some(block) = pending.pop() {
        order.push(block);
        pending.extend(dominators.children(block));
    }
    order
}

fn is_pure(func: &Function, inst: Inst) -> bool {
    let data = &func[inst];
    let is_marker = data.is_position()
        || data.is_phi()
        || data.is_implicit_def()
        || data.is_kill()
        || data.is_debug()
        || data.is_fake_use();
    let has_effect = data.may_store()
        || data.is_call()
        || data.is_terminator()
        || data.may_raise_fp_exception()
        || data.has_side_effects();
    let is_opaque = data.is_inline_asm() || matches!(data.opcode(), op::JUMP_TABLE_DEBUG_INFO | op::LOAD_STACK_GUARD);
    !(is_marker || has_effect || is_opaque || data.is_copy_like()) && (!data.may_load() || func.is_invariant_load(inst))
}

/// The latest instruction for each expression on the path from the entry to the current block.
#[derive(Default)]
struct Available {
    latest: FxHashMap<Expression, Inst>,
    /// Each entry that was made, with the one that it hid and its depth in the dominator tree.
    history: Vec<(Expression, Option<Inst>, u32)>,
}

impl Available {
    fn find(&self, func: &Function, inst: Inst) -> Option<Inst> {
        self.latest.get(&Expression::of(func, inst)).copied()
    }

    fn add(&mut self, func: &Function, inst: Inst, depth: u32) {
        let expression = Expression::of(func, inst);
        self.history.push((expression.clone(), self.latest.insert(expression, inst), depth));
    }

    fn forget_from(&mut self, depth: u32) {
        while let Some((expression, hidden, _)) = self.history.pop_if(|entry| entry.2 >= depth) {
            match hidden {
                Some(inst) => self.latest.insert(expression, inst),
                None => self.latest.remove(&expression),
            };
        }
    }
}

fn eliminate(func: &mut Function, dominators: &Dominators, order: &[Block]) {
    let mut available = Available::default();
    for &block in order {
        let depth = dominators.depth(block);
        available.forget_from(depth);
        for inst in func.insts(block).to_vec() {
            if !is_pure(func, inst) {
                continue;
            }
            if let Some((earlier, commuted)) = find_twin(func, &available, inst) {
                match merge(func, inst, earlier) {
                    Ok(()) => {
                        let how = if commuted { " once its sources are swapped" } else { "" };
                        func.removed(&[inst, earlier], || {
                            format!("removed: it repeats an earlier {}{how}", func[earlier].name())
                        });
                        continue;
                    }
                    Err(reason) => {
                        func.declined(&[inst, earlier], || format!("repeats an earlier instruction, but {reason}"))
                    }
                }
            }
            available.add(func, inst, depth);
        }
    }
}

/// An earlier instruction that computes the same, and whether `inst` had to be commuted to see it.
fn find_twin(func: &mut Function, available: &Available, inst: Inst) -> Option<(Inst, bool)> {
    let plain =
        available.find(func, inst).or_else(|| look_through_copies(func, inst).then(|| available.find(func, inst))?);
    if let Some(earlier) = plain {
        return Some((earlier, false));
    }
    let target = func.target;
    let commute = |func: &mut Function| {
        target.commutable_pair(func, inst, [None; 2]).is_some_and(|pair| target.commute(func, inst, pair))
    };
    if !commute(func) {
        return None;
    }
    let found = available.find(func, inst);
    if found.is_none() {
        commute(func);
    }
    found.map(|earlier| (earlier, true))
}

/// Makes `inst` read the sources of the plain copies that feed it. Returns whether there were any.
fn look_through_copies(func: &mut Function, inst: Inst) -> bool {
    let mut changed = false;
    for index in 0..func[inst].num_operands() {
        let used = func[inst].op(index);
        let Some(copy) = func.def_of(used.reg()).filter(|&def| used.is_use() && used.is_virt() && func[def].is_copy())
        else {
            continue;
        };
        let (source, is_last_use) = (func[copy].op(1), func.has_one_use(used.reg()));
        if !source.is_virt() || source.sub().is_some() || !func.constrain_like(source.reg(), used.reg()) {
            continue;
        }
        func.set_reg(inst.op(index), source.reg());
        func.clear_kills(source.reg());
        func.did(&[inst, copy], || {
            format!("reads {} in place of its copy {}", func.show_reg(source.reg()), func.show_reg(used.reg()))
        });
        if is_last_use {
            func.redirect_debug_uses(used.reg(), source.reg());
            func.erase(copy);
        }
        changed = true;
    }
    changed
}

/// Replaces `inst` with the results of `earlier`, or says why not.
fn merge(func: &mut Function, inst: Inst, earlier: Inst) -> Result<(), &'static str> {
    let (block, footprint) = (func.block_of(inst), Footprint::of(func, inst));
    let same_block = func.block_of(earlier) == block;
    footprint.survives(func, earlier, inst)?;
    if func[inst].is_convergent() && !same_block {
        return Err("it is convergent and the other is in another block, where other lanes may be active");
    }
    let counted = func[inst].num_explicit_defs() + func[inst].desc().implicit_defs().len();
    let defs: SmallVec<[(usize, Operand); 2]> =
        func[inst].indexed().filter(|(_, it)| it.is_def()).take(counted).collect();
    let mut renames = SmallVec::<[(Reg, Reg); 2]>::new();
    for &(index, def) in &defs {
        let (old, new) = (def.reg(), func[earlier].op(index).reg());
        if old != new {
            pays_off(func, inst, old, new, func.block_of(earlier))?;
            func.constrain_like(new, old).then_some(()).ok_or("no register class suits the users of both")?;
            renames.push((old, new));
        }
    }
    for (old, new) in renames {
        func.set_flag_where(earlier, RegFlags::DEAD, false, |def| def.reg() == new);
        func.replace_reg(old, new);
        func.clear_kills(new);
    }
    // The physical results of the earlier instruction now live on to the readers of this one's.
    let live_implicit = defs.iter().filter(|(_, def)| def.is_implicit() && !def.is_dead());
    for index in
        live_implicit.clone().map(|(index, _)| *index).chain(footprint.live_defs.iter().map(|(index, _)| *index))
    {
        func.set_dead(earlier.op(index), false);
    }
    for reg in live_implicit.map(|(_, def)| def.reg()).filter(|reg| reg.is_phys()) {
        if same_block {
            func.insts_between(earlier, inst)
                .to_vec()
                .into_iter()
                .for_each(|between| func.clear_kills_of(between, reg));
        } else {
            func.clear_kills(reg);
        }
    }
    for &(_, reg) in footprint.live_defs.iter().rev().filter(|_| !same_block) {
        if !func[block].is_live_in(reg) {
            func[block].add_live_in(reg);
        }
    }
    func.erase(inst);
    Ok(())
}

/// Whether keeping `new`, defined in `home`, alive for the users of `old` is worth the register that it takes.
fn pays_off(func: &Function, inst: Inst, old: Reg, new: Reg, home: Block) -> Result<(), &'static str> {
    let limit = func.options.get(USES_LIMIT) as usize;
    let users: Vec<Inst> = func.users(new).take(limit + 1).collect();
    let is_live_anyway = users.len() <= limit && {
        let users: FxHashSet<Inst> = users.into_iter().collect();
        func.users(old).all(|user| users.contains(&user))
    };
    let block = func.block_of(inst);
    if is_live_anyway || func.options.get(ALWAYS) {
        Ok(())
    } else if func[inst].is_cheap_as_move() && home != block && !func.has_edge(home, block) {
        Err("it is as cheap as a move, and the other is more than a block away")
    } else if !func[inst].uses().any(Operand::is_virt) && func.users(old).all(|user| func[user].is_copy_like()) {
        Err("it reads no virtual register and is only copied, so computing it again is cheaper")
    } else if func.users(new).any(|user| func[user].is_phi())
        && !func.users(new).any(|user| func.block_of(user) == block)
    {
        Err("the other feeds a PHI and is not otherwise needed in this block")
    } else {
        Ok(())
    }
}
