//! Spilling a register: its value is computed again where that is possible, and otherwise lives in a stack slot.
//!
//! ```text
//! %0 = DEF           %1 = DEF;  SI_SPILL_V32_SAVE %1, %stack.0
//! ...          =>    ...
//! USE %0             %2 = SI_SPILL_V32_RESTORE %stack.0;  USE %2
//! ```
//!
//! The pieces of one original register are siblings, and share a slot. A register takes its tiniest siblings with it,
//! as a group. Each instruction that names a member is judged by its [`Tie`] to the siblings and the slot, and by its
//! [`Mention`] of the member.

mod memory;
mod repeats;

use mir::{Inst, OpRef, Reg, Result};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::Greedy;

/// What an instruction does with a register, as far as the slot is concerned.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// It copies like parts to or from this sibling.
    Sibling(Reg),
    /// It loads the register from the shared slot.
    Load,
    Store,
    None,
}

/// The operands by which an instruction, or a bundle, names a register.
#[derive(Default)]
struct Mention {
    operands: SmallVec<[OpRef; 4]>,
    reads: bool,
    writes: bool,
    /// Whether something reads what it writes.
    has_result: bool,
    /// Whether it must write the very register that it reads.
    updates: bool,
}

struct Group<'a, 'f> {
    greedy: &'a mut Greedy<'f>,
    original: Reg,
    members: Vec<Reg>,
    /// The copies between members, which become needless.
    inner_copies: FxHashSet<Inst>,
    dead: Vec<Inst>,
    new_regs: Vec<Reg>,
}

impl Greedy<'_> {
    pub(super) fn spill(&mut self, reg: Reg) -> Result<()> {
        let mut group = Group::around(self, reg);
        let old_regs = group.members.clone();
        group.repeat_defs();
        if !group.members.is_empty() {
            group.move_to_memory()?;
        }
        let new_regs = group.new_regs;
        self.admit(&old_regs, &new_regs);
        Ok(())
    }
}

impl<'a, 'f> Group<'a, 'f> {
    fn around(greedy: &'a mut Greedy<'f>, reg: Reg) -> Self {
        let original = greedy.ledger.assignment.original(reg);
        let (inner_copies, dead, new_regs) = Default::default();
        let mut group = Group { greedy, original, members: vec![reg], inner_copies, dead, new_regs };
        if reg == original {
            return group;
        }
        for copy in group.mentioners(reg) {
            if let Tie::Sibling(other) = group.tie(copy, reg)
                && group.is_courier(other, reg)
            {
                group.inner_copies.insert(copy);
                if !group.members.contains(&other) {
                    group.members.push(other);
                }
            }
        }
        group
    }

    /// Whether `sibling` only carries the value of `reg` to or from one instruction.
    fn is_courier(&mut self, sibling: Reg, reg: Reg) -> bool {
        let interval = self.greedy.live.interval(self.greedy.func, sibling);
        if interval.only_block().is_none() || interval.defs.len() > 2 {
            return false;
        }
        let is_transfer = |inst| matches!(self.tie(inst, sibling), Tie::Load | Tie::Store);
        let mut served = self.mentioners(sibling);
        served.retain(|&inst| !is_transfer(inst) && !matches!(self.tie(inst, reg), Tie::Sibling(_)));
        served.iter().all(|&inst| inst == served[0])
    }

    /// The instructions that name `reg`, a bundle by its first.
    fn mentioners(&self, reg: Reg) -> Vec<Inst> {
        let func = &*self.greedy.func;
        let mut insts: Vec<Inst> = func.mentioners(reg).map(|inst| func.bundle_first(inst)).collect();
        insts.dedup();
        insts
    }

    fn tie(&self, inst: Inst, reg: Reg) -> Tie {
        let (greedy, assignment) = (&*self.greedy, &self.greedy.ledger.assignment);
        let data = &greedy.func[inst];
        if greedy.is_copy(inst) {
            let (to, from) = (data.op(0), data.op(1));
            let other = if to.reg() == reg { from.reg() } else { to.reg() };
            let is_plain = !data.is_bundled() && to.sub() == from.sub() && (to.reg() == reg || from.reg() == reg);
            let is_sibling = is_plain && other.is_virt() && assignment.original(other) == self.original;
            return if is_sibling { Tie::Sibling(other) } else { Tie::None };
        }
        match greedy.hooks.stack_access(greedy.func, inst) {
            Some(access) if access.reg != reg || Some(access.slot) != assignment.stack_slot(self.original) => Tie::None,
            Some(access) if access.is_store => Tie::Store,
            Some(_) => Tie::Load,
            None => Tie::None,
        }
    }

    fn mention(&self, inst: Inst, reg: Reg) -> Mention {
        let mut mention = Mention::default();
        for (at, operand) in self.greedy.func.bundle_operands(inst).filter(|(_, operand)| operand.reg() == reg) {
            mention.operands.push(at);
            mention.reads |= operand.reads();
            mention.writes |= operand.is_def();
            mention.has_result |= operand.is_def() && !operand.is_dead();
            mention.updates |= if operand.is_def() { operand.reads() } else { operand.is_tied() };
        }
        mention
    }

    fn new_piece_like(&mut self, reg: Reg) -> Reg {
        let new = self.greedy.ledger.new_piece(self.greedy.func, reg);
        self.new_regs.push(new);
        new
    }

    fn erase_dead(&mut self) {
        let parts = self.greedy.erase_dead(std::mem::take(&mut self.dead), &self.members);
        self.new_regs.extend(parts);
    }

    /// Lets go of the members that nothing names any more.
    fn retire_unused(&mut self) {
        let greedy = &mut *self.greedy;
        self.members.retain(|&reg| {
            let is_used = greedy.func.is_mentioned(reg);
            if !is_used && greedy.ledger.retire(greedy.func, &mut greedy.live, reg) {
                greedy.live.remove(reg);
            }
            is_used
        });
    }
}
