//! Repeats an instruction in the blocks that use it, where the selector can make it part of its user.

use ir_analysis::legality::{NodeOp, TypeAction, ValueType};

use super::Site;
use crate::edit::dead::erase_if_dead;
use crate::edit::salvage::salvage;
use crate::prelude::*;

/// The copy of one instruction in each block.
type Copies = FxHashMap<BlockId, ValueId>;

impl Site<'_> {
    pub(super) fn visit_cast(&mut self, cast: ValueId) -> bool {
        if self.ir.is_constant(self.ir[cast].operands[0]) {
            return false;
        }
        if self.keeps_register(cast) {
            return self.sink_cast(cast, "it changes no register");
        }
        if !matches!(self.ir[cast].op, Op::ZExt | Op::SExt) {
            return false;
        }
        if self.legality.type_action(self.value_type(cast)) == TypeAction::ExpandInteger {
            return self.sink_cast(cast, "its result needs more registers than its source");
        }
        self.extend_at_load(cast) | self.share_extension(cast)
    }

    fn keeps_register(&self, cast: ValueId) -> bool {
        let source = self.ir[cast].operands[0];
        if let (Some(from), Some(to)) = (self.ir.address_space(source), self.ir.address_space(cast))
            && from != to
            && !self.target.is_free_space_cast(from, to)
        {
            return false;
        }
        let held_as = |ty: ValueType| match self.legality.conversion(ty) {
            (TypeAction::PromoteInteger, wider) => wider,
            _ => ty,
        };
        let (from, to) = (self.value_type(source), self.value_type(cast));
        from.bits() >= to.bits() && held_as(from) == held_as(to)
    }

    fn sink_cast(&mut self, cast: ValueId, reason: &str) -> bool {
        let mut copies = Copies::default();
        for at in self.ir.uses(cast).collect::<Vec<_>>() {
            let Some(block) = self.ir.block_of_use(at).filter(|&block| block != self.ir[cast].parent) else { continue };
            let copy = *copies.entry(block).or_insert_with(|| {
                let copy = self.ir.duplicate(cast);
                self.ir.place(copy, self.ir.pos_after_phis(block));
                self.cx.did(copy, || format!("repeated in the block that uses it: {reason}"));
                copy
            });
            self.ir.set_use(at, copy);
        }
        self.erase_if_unused(cast) || !copies.is_empty()
    }

    fn erase_if_unused(&mut self, inst: ValueId) -> bool {
        let is_unused = !self.ir.is_used(inst);
        if is_unused {
            salvage(self.ir, inst);
            self.ir.erase(inst);
        }
        is_unused
    }

    /// A `getelementptr` that adds nothing is a cast that does nothing.
    pub(super) fn drop_zero_offset(&mut self, gep: ValueId) -> bool {
        let data = &self.ir[gep];
        if !data.operands[1..].iter().all(|&index| self.ir.as_int(index).is_some_and(Int::is_zero)) {
            return false;
        }
        let (draft, name) = (Draft::new(Op::BitCast, data.ty, &data.operands[..1]), self.ir.name(gep).to_owned());
        let cast = self.insert(Pos::Before(gep), draft, &name, gep);
        self.cx.did(cast, || "its offset is zero, so it became a cast");
        self.ir.set_loc(cast, self.ir[gep].loc());
        self.ir.replace_uses(gep, cast);
        erase_if_dead(self.ir, gep);
        self.point_records_at_local_addresses(cast);
        self.visit_cast(cast);
        true
    }

    /// Where a value and its extension would both leave their block, a later user gets the value back from the extension.
    fn share_extension(&mut self, extension: ValueId) -> bool {
        let ir = &*self.ir;
        let (home, source) = (ir[extension].parent, ir[extension].operands[0]);
        let [wide, narrow] = [extension, source].map(|value| ir.scalar_bits(ir.value_type(value)));
        let uses_elsewhere = |value| ir.uses(value).filter(|at| ir[at.user].parent != home);
        if ir.block_of(source) != Some(home)
            || !self.target.is_free_truncation(wide, narrow)
            || uses_elsewhere(extension).next().is_none()
            || uses_elsewhere(source).any(|at| matches!(ir[at.user].op, Op::Phi | Op::Load | Op::Store))
        {
            return false;
        }
        // llc serves one use in each sweep, so each gets a truncation of its own.
        let Some(at) = uses_elsewhere(source).next() else { return false };
        let (pos, draft) = (ir.pos_after_phis(ir[at.user].parent), Draft::new(Op::Trunc, ir[source].ty, &[extension]));
        let cut = self.insert(pos, draft, "", extension);
        self.cx.did(cut, || "taken from the extended value, so that only one of the two stays live");
        self.settled.insert(cut);
        self.ir.set_use(at, cut);
        true
    }

    /// A copy without flags or metadata, but for its location.
    fn plain_copy(&mut self, inst: ValueId, operands: &[ValueId], pos: Pos) -> ValueId {
        let copy = self.insert(pos, Draft::new(self.ir[inst].op, self.ir[inst].ty, operands), "", inst);
        self.ir.set_loc(copy, self.ir[inst].loc());
        copy
    }

    fn copy_shift(&mut self, shift: ValueId, block: BlockId) -> ValueId {
        let copy = self.plain_copy(shift, &self.ir[shift].operands.clone(), self.ir.pos_after_phis(block));
        self.cx.did(copy, || "repeated beside the mask or truncation with which it extracts a bit field");
        copy
    }

    /// A right shift by a constant joins the users that keep only its low bits.
    pub(super) fn sink_shift(&mut self, shift: ValueId) -> bool {
        if self.ir.as_int(self.ir[shift].operands[1]).is_none() {
            return false;
        }
        let (mut copies, mut has_changed) = (Copies::default(), false);
        for at in self.ir.uses(shift).collect::<Vec<_>>() {
            let (user, block) = (&self.ir[at.user], self.ir[at.user].parent);
            let is_low_mask = |mask: &Int| mask.is_zero() || mask.is_mask();
            if user.op != Op::Trunc
                && !(user.op == Op::And && self.ir.as_int(user.operands[1]).is_some_and(is_low_mask))
            {
                continue;
            }
            if block != self.ir[shift].parent {
                has_changed |= !copies.contains_key(&block);
                let copy = *copies.entry(block).or_insert_with(|| self.copy_shift(shift, block));
                self.ir.set_use(at, copy);
            } else if self.legality.is_legal(self.value_type(shift))
                && !self.legality.is_legal(self.value_type(at.user))
            {
                // As in llc, this forgets earlier changes, which decides whether another sweep follows.
                has_changed = self.sink_shift_with(shift, at.user, &mut copies);
            }
        }
        self.erase_if_unused(shift) || has_changed
    }

    /// A truncation to an illegal type would be done again by a user whose operation is not legal either.
    fn sink_shift_with(&mut self, shift: ValueId, cut: ValueId, copies: &mut Copies) -> bool {
        let mut has_changed = false;
        for at in self.ir.uses(cut).collect::<Vec<_>>() {
            let (user, block) = (&self.ir[at.user], self.ir[at.user].parent);
            let is_legalised = NodeOp::of(user.op).is_some_and(|node| {
                user.ty == TypeId::VOID || !self.legality.is_native_or_custom(node, self.value_type(at.user))
            });
            if is_legalised && block != self.ir[cut].parent && !copies.contains_key(&block) {
                let shifted = self.copy_shift(shift, block);
                let copy = self.plain_copy(cut, &[shifted], self.ir.pos_after(shifted));
                copies.insert(block, shifted);
                self.ir.set_use(at, copy);
                has_changed = true;
            }
        }
        has_changed
    }

    /// Brings in the operands that become modifiers of `user`.
    pub(super) fn sink_modifiers(&mut self, user: ValueId) -> bool {
        let (ir, operands) = (&*self.ir, &self.ir[user].operands);
        let is_due = |&index: &usize| {
            self.hooks.is_modifier(ir, operands[index]) && !operands[..index].contains(&operands[index])
        };
        let (local, foreign): (Vec<usize>, Vec<usize>) =
            (0..operands.len()).rev().filter(is_due).partition(|&index| ir[operands[index]].parent == ir[user].parent);
        let mut first = user;
        for index in local {
            if ir.comes_before(operands[index], first) {
                first = operands[index];
            }
        }
        let mut originals = Vec::new();
        for &index in &foreign {
            let original = self.ir[user].operands[index];
            let copy = self.ir.duplicate(original);
            self.ir.place(copy, Pos::Before(first));
            self.cx.did(copy, || "repeated beside its user, which takes it as a source modifier");
            self.settled.insert(copy);
            self.ir.set_operand(user, index, copy);
            originals.push(original);
            first = copy;
        }
        for original in originals {
            if !self.ir.is_used(original) {
                self.ir.erase(original);
            }
        }
        !foreign.is_empty()
    }
}
