//! The search up one block.

use ir_analysis::alias::{Alias, Location, Overlap, Size};

use super::{Dependence, Dependences};
use crate::prelude::*;

/// The one place that an instruction touches, if it orders no others.
pub(super) fn place_of(ir: &Module, inst: ValueId) -> Option<Location> {
    let argument = match (ir[inst].op, ir.intrinsic(inst)) {
        (Op::Load | Op::Store | Op::VaArg, _)
            if ir[inst].is_unordered() || ir[inst].ordering() == Some(Ordering::Monotonic) =>
        {
            return Location::of(ir, inst);
        }
        (_, Some(intrinsic::LIFETIME_START | intrinsic::LIFETIME_END | intrinsic::MASKED_LOAD)) => 0,
        (_, Some(intrinsic::INVARIANT_START | intrinsic::MASKED_STORE)) => 1,
        (_, Some(intrinsic::INVARIANT_END)) => 2,
        _ => return None,
    };
    Some(Location::of_argument(ir, inst, argument))
}

/// The last access above `load` that `!invariant.group` ties to it.
fn last_of_group(ir: &Module, dominators: &Dominators, load: ValueId) -> Option<ValueId> {
    let is_member = |inst| ir.value_attachment(inst, "invariant.group").is_some();
    let pointer = ir.without_pointer_casts(ir[load].address()?);
    if !is_member(load) || ir.is_constant(pointer) {
        return None;
    }
    let members = ir.users(pointer).filter(|&user| is_member(user) && ir[user].address() == Some(pointer));
    let earlier = members.filter(|&member| dominators.value_dominates(ir, member, load));
    earlier.reduce(|last, other| if dominators.value_dominates(ir, last, other) { other } else { last })
}

/// A read, and the place that it reads as seen from some block.
struct Question<'a> {
    ir: &'a Module,
    alias: Alias<'a>,
    read: ValueId,
    location: Location,
}

impl Dependences {
    /// Looks at `last` and the instructions above it. `judge` also learns how many more may be looked at.
    fn search(
        &self,
        ir: &Module,
        block: BlockId,
        last: Option<ValueId>,
        mut judge: impl FnMut(ValueId, u32) -> Option<Dependence>,
    ) -> Dependence {
        let mut left = self.max_instructions;
        let found = std::iter::successors(last, |&inst| ir.prev(inst)).find_map(|inst| {
            left = left.wrapping_sub(1);
            if left == 0 { Some(Dependence::Unknown) } else { judge(inst, left) }
        });
        found.unwrap_or(if ir.is_entry(block) { Dependence::Entry } else { Dependence::Above })
    }

    pub(super) fn search_block(
        &mut self,
        ir: &Module,
        dominators: &Dominators,
        read: ValueId,
        location: Location,
        block: BlockId,
        last: Option<ValueId>,
    ) -> Dependence {
        let member = last_of_group(ir, dominators, read);
        if let Some(member) = member.filter(|&member| ir[member].parent == block) {
            return Dependence::Exact(member);
        }
        self.tied.extend(member.map(|member| (read, member)));
        let question = Question { ir, alias: self.rules.dating_escapes().on(ir, dominators), read, location };
        let found = self.search(ir, block, last, |inst, left| question.judge(inst, left));
        if let Dependence::Loose(load) = found
            && ir[load].op == Op::Load
            && let Some(Overlap::Partly(Some(offset))) = question.overlap_with(load)
        {
            self.offsets.insert(load, offset);
        }
        if member.is_some() && !matches!(found, Dependence::Exact(_)) { Dependence::Above } else { found }
    }

    pub(super) fn search_block_for_call(
        &self,
        ir: &Module,
        dominators: &Dominators,
        call: ValueId,
        block: BlockId,
        last: Option<ValueId>,
    ) -> Dependence {
        let alias = self.rules.on(ir, dominators);
        self.search(ir, block, last, |inst, _| {
            let matters = match place_of(ir, inst) {
                Some(location) => !alias.mod_ref(call, location).is_empty(),
                None if ir[inst].op.is_call() => !alias.mod_ref_to(call, inst).is_empty(),
                None => ir.touches_memory(inst),
            };
            if matters {
                return Some(Dependence::Loose(inst));
            }
            let is_same = ir[inst].operands == ir[call].operands && ir[inst].detail == ir[call].detail;
            (is_same && !ir.may_write(inst)).then_some(Dependence::Exact(inst))
        })
    }
}

impl Question<'_> {
    fn overlap_with(&self, access: ValueId) -> Option<Overlap> {
        let own = Location::of(self.ir, access).or_else(|| place_of(self.ir, access))?;
        Some(self.alias.overlap(own, self.location))
    }

    /// `None` if the search can pass `inst`.
    fn judge(&self, inst: ValueId, left: u32) -> Option<Dependence> {
        let (ir, data) = (self.ir, &self.ir[inst]);
        let (exact, loose) = (Some(Dependence::Exact(inst)), Some(Dependence::Loose(inst)));
        let is_invariant =
            || ir[self.read].op == Op::Load && ir.value_attachment(self.read, "invariant.load").is_some();
        let orders = data.ordering().is_some_and(|ordering| ordering != Ordering::Unordered);
        match (data.op, ir.intrinsic(inst)) {
            (_, Some(intrinsic::LIFETIME_START)) => {
                let starts_it = self.alias.overlap(Location::new(data.operands[0], Size::Onwards), self.location)
                    == Overlap::SameStart;
                if starts_it { exact } else { None }
            }
            (_, Some(id @ (intrinsic::MASKED_LOAD | intrinsic::MASKED_STORE))) => match self.overlap_with(inst)? {
                Overlap::SameStart => exact,
                overlap if overlap == Overlap::Never || id == intrinsic::MASKED_LOAD => None,
                _ => loose,
            },
            (Op::Load, _) if orders && (!ir[self.read].is_simple() || data.ordering() != Some(Ordering::Monotonic)) => {
                loose
            }
            (Op::Load, _) => match self.overlap_with(inst)? {
                Overlap::SameStart => exact,
                Overlap::Partly(Some(_)) => loose,
                _ => None,
            },
            (Op::Store, _) if orders && ir[self.read].op != Op::Load => loose,
            (Op::Store, _) if self.alias.mod_ref(inst, self.location).is_empty() => None,
            (Op::Store, _) => match self.overlap_with(inst)? {
                Overlap::SameStart => exact,
                overlap if overlap == Overlap::Never || is_invariant() || self.stores_it_back(inst, left) => None,
                _ => loose,
            },
            _ if self.makes_place(inst) => exact,
            (Op::Fence, _) if data.ordering() == Some(Ordering::Release) => None,
            _ if self.alias.mod_ref(inst, self.location).writes() && !is_invariant() => loose,
            _ => None,
        }
    }

    /// A select counts too, since a load can be traced through it.
    fn makes_place(&self, inst: ValueId) -> bool {
        let (ir, pointer) = (self.ir, self.location.pointer);
        if ir[inst].op != Op::Alloca && !(ir[inst].op.is_call() && ir.result_has(inst, "noalias")) {
            return ir[inst].op == Op::Select && inst == pointer;
        }
        let [own, wanted] = [inst, ir.underlying_object(pointer)].map(|start| Location::new(start, Size::Exactly(1)));
        own == wanted || self.alias.overlap(own, wanted) == Overlap::SameStart
    }

    /// Whether `store` writes what the place holds anyway, and is aligned so that it hits all of it or nothing.
    fn stores_it_back(&self, store: ValueId, left: u32) -> bool {
        let (ir, value) = (self.ir, self.ir[store].operands[0]);
        let Some(size) = self.location.size.exact() else { return false };
        let fits =
            ir.store_size(ir.value_type(value)) == size && ir[store].align().min(ir[self.read].align()) >= Some(size);
        if !fits || ir.op(value) != Some(Op::Load) || ir[value].parent != ir[store].parent {
            return false;
        }
        let mut between = ir.insts_from(value).take_while(|&inst| inst != store).zip(1..);
        self.overlap_with(value) == Some(Overlap::SameStart)
            && between.all(|(inst, count)| count <= left && !self.alias.mod_ref(inst, self.location).writes())
    }
}
