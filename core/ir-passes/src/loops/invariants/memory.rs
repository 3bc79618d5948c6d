//! Whether the rest of a loop lets an instruction leave it.

use ir_analysis::alias::Location;

use super::Motion;
use crate::memory::states::{Role, State};
use crate::prelude::*;

pub(super) const MAX_ACCESSES: Flag<u32> =
    Flag::count("licm-mssa-max-acc-promotion", 250, "licm moves no store out of a loop with more accesses than this.");
pub(super) const MAX_SEARCHES: Flag<u32> = Flag::count(
    "licm-mssa-optimization-cap",
    100,
    "How often in one loop licm searches for the last write that matters.",
);
pub(super) const MAX_USERS: Flag<u32> = Flag::count(
    "licm-max-num-uses-traversed",
    8,
    "How many users of an address licm searches for llvm.invariant.start.",
);

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Way {
    Up,
    Down,
}

impl Motion<'_> {
    /// The loop's reads and writes.
    pub(super) fn accesses(&self) -> impl Iterator<Item = (ValueId, Role)> {
        let insts = self.blocks().iter().flat_map(|&block| self.ir.insts(block));
        insts.filter_map(|inst| Some((inst, self.states.role(self.ir, inst)?)))
    }

    pub(super) fn has_too_many_accesses(&self) -> bool {
        let phis = self.blocks().iter().filter(|&&block| self.states.has_phi(block)).count();
        phis + self.accesses().count() > self.cx.get(MAX_ACCESSES) as usize
    }

    pub(super) fn can_move(&mut self, inst: ValueId, way: Way) -> bool {
        let (ir, op) = (&*self.ir, self.ir[inst].op);
        match op {
            Op::Load | Op::Store if !ir[inst].is_unordered() => false,
            Op::Load => self.reads_constant(inst) || self.reads_the_same(inst, way),
            Op::Store => self.is_only_access(inst) || self.writes_undisturbed(inst),
            Op::Fence => self.is_only_access(inst),
            Op::Call => self.can_move_call(inst, way),
            Op::Phi | Op::Alloca | Op::CmpXchg | Op::AtomicRmw | Op::VaArg | Op::LandingPad => false,
            _ => !op.is_terminator(),
        }
    }

    fn can_move_call(&mut self, call: ValueId, way: Way) -> bool {
        let ir = &*self.ir;
        if ir.may_throw(call)
            || ir.is_convergent(call)
            || ir.func(ir[self.header()].function).has_attr("presplitcoroutine")
        {
            return false;
        }
        let effects = self.alias().effects(call);
        match self.states.role(ir, call) {
            _ if effects.is_none() || ir.intrinsic(call) == Some(intrinsic::ASSUME) => true,
            Some(Role::Read) => self.reads_the_same(call, way),
            Some(Role::Write) => effects.only_writes() && self.writes_undisturbed(call),
            None => false,
        }
    }

    fn is_only_access(&self, inst: ValueId) -> bool {
        self.accesses().all(|(other, _)| other == inst)
    }

    fn reads_constant(&self, load: ValueId) -> bool {
        let (ir, address) = (&*self.ir, self.ir[load].operands[0]);
        let covers = |bytes| ir.as_signed(bytes).is_some_and(|bytes| bytes * 8 >= ir.size_in_bits(ir[load].ty).into());
        let freezes_it = |user: ValueId| {
            ir.as_intrinsic(user, intrinsic::INVARIANT_START).is_some_and(|[bytes, _]| covers(bytes))
                && !ir.is_used(user)
                && self.shape.dominators.strictly_dominates(ir[user].parent, self.header())
        };
        self.alias().is_constant(Location::anywhere(address))
            || ir.value_attachment(load, "invariant.load").is_some()
            || !ir.is_constant(address) && ir.users(address).take(self.cx.get(MAX_USERS) as usize).any(freezes_it)
    }

    /// A read can go down only past no write at all, since its address may differ from round to round.
    fn reads_the_same(&mut self, read: ValueId, way: Way) -> bool {
        if way == Way::Down {
            let ir = &*self.ir;
            let mut writes = self.blocks().iter().flat_map(|&block| self.states.writes_in(block));
            return !self.is_crowded
                && writes.all(|&write| ir[write].parent == ir[read].parent && ir.comes_before(write, read));
        }
        let is_grouped = self.ir[read].op == Op::Load && self.ir.value_attachment(read, "invariant.group").is_some();
        let is_same = self.change_in_loop(read).is_none_or(|change| is_grouped && change == State::Phi(self.header()));
        if !is_same {
            self.cx.declined(read, || "stays in the loop, which may write what it reads");
        }
        is_same
    }

    /// Whether no other write of the loop touches the same place, and every read comes after `write` and sees nothing of it.
    fn writes_undisturbed(&mut self, write: ValueId) -> bool {
        if self.is_crowded || self.change_in_loop(write).is_some() {
            return false;
        }
        self.accesses().collect::<Vec<_>>().into_iter().all(|(other, role)| match (role, self.ir[other].op) {
            (Role::Read, _) => {
                self.change_in_loop(other).is_none() && self.shape.dominators.value_dominates(self.ir, write, other)
            }
            (_, Op::Load) => false,
            (_, Op::Call) => other == write || self.alias().mod_ref_to(other, write).is_empty(),
            _ => true,
        })
    }

    /// The last state of memory that matters to `access`, if that arises in the loop.
    fn change_in_loop(&mut self, access: ValueId) -> Option<State> {
        let state = match self.changes.get(&access) {
            Some(&known) => known,
            None if self.searches_left == 0 => self.states.before(self.ir, &self.shape.dominators, access),
            None => {
                let found = self.states.last_change_for(self.ir, &self.shape.dominators, access, true);
                if !self.ir.may_write(access) {
                    self.changes.insert(access, found);
                }
                found
            }
        };
        self.searches_left = self.searches_left.saturating_sub(1);
        self.has_block(state.block(self.ir)?).then_some(state)
    }
}
