//! Holds a place in memory in a register while a loop runs: it is loaded before the loop, and stored at the exits.

use ir_analysis::alias::{Tags, is_local};
use ir_analysis::values::Query;

use super::Motion;
use super::places::Place;
use crate::edit::combine::common_tags;
use crate::edit::records::merge_assignments;
use crate::edit::ssa::SsaUpdater;
use crate::loops::closed::{close_loop, inner_first};
use crate::prelude::*;

pub(super) const DISABLED: Flag<bool> =
    Flag::switch("disable-licm-promotion", false, "licm holds no place in memory in a register.");
pub(super) const ONE_THREAD: Flag<bool> =
    Flag::switch("licm-force-thread-model-single", false, "licm may add stores that another thread could see.");

/// How a place goes into a register.
struct Plan {
    pointer: ValueId,
    ty: TypeId,
    accesses: Vec<ValueId>,
    access: Access,
    /// Else only the loads go, and the stores stay in the loop.
    moves_stores: bool,
    is_surely_loaded: bool,
    is_surely_stored: bool,
}

impl Motion<'_> {
    pub(super) fn promote_all(&mut self, door: ValueId) {
        let suspends = self.accesses().any(|(inst, _)| self.ir.intrinsic(inst) == Some(intrinsic::CORO_SUSPEND));
        if self.cx.get(DISABLED) || self.is_crowded || suspends {
            return;
        }
        let exits: Vec<Pos> = self.exits().into_iter().map(|exit| self.ir.pos_after_phis(exit)).collect();
        let (mut has_promoted, mut goes_on) = (false, true);
        // One promotion can fix the address of another place.
        while std::mem::take(&mut goes_on) {
            for place in self.written_places() {
                if let Some(plan) = self.plan(&place, door) {
                    self.promote(&plan, door, &exits);
                    has_promoted = true;
                    goes_on = true;
                }
            }
        }
        if has_promoted {
            self.after_moving_writes();
            for id in inner_first(&self.shape.loops, &[self.id]) {
                close_loop(self.ir, self.shape, id);
            }
        }
    }

    fn plan(&mut self, place: &Place, door: ValueId) -> Option<Plan> {
        let ir = &*self.ir;
        let is_access = |at: &Use| {
            self.varies(at.user)
                && matches!(ir[at.user].op, Op::Load | Op::Store)
                && ir[at.user].address_index() == Some(at.index)
        };
        let uses = place.pointers.iter().flat_map(|&pointer| ir.uses(pointer));
        let accesses: Vec<ValueId> = uses.filter(is_access).map(|at| at.user).collect();
        let (ty, ordering) = (ir.accessed_type(*accesses.first()?)?, ir[accesses[0]].ordering());
        if !accesses
            .iter()
            .all(|&it| ir[it].is_unordered() && ir[it].ordering() == ordering && ir.accessed_type(it) == Some(ty))
        {
            return None;
        }
        let (size, access) = (ir.store_size(ty), Access { align: 1, ordering, ..Access::default() });
        let pointer = place.pointers[0];
        let mut plan = Plan {
            pointer,
            ty,
            accesses,
            access,
            moves_stores: false,
            is_surely_loaded: false,
            is_surely_stored: false,
        };
        let mut is_readable = false;
        for &inst in &plan.accesses {
            let is_sure = self.is_sure_to_run(inst);
            let (data, facts) = (&self.ir[inst], self.facts_at(door));
            let (is_load, align) = (data.op == Op::Load, data.align()?);
            *if is_load { &mut plan.is_surely_loaded } else { &mut plan.is_surely_stored } |= is_sure;
            if is_sure || is_load && facts.can_run_early(inst) {
                plan.access.align = plan.access.align.max(align);
                is_readable = true;
            }
            is_readable |= !is_load && facts.is_readable(data.address()?, size, align);
        }
        if !is_readable || ordering.is_some() && plan.access.align < size {
            return None;
        }
        plan.moves_stores = !place.is_watched && self.may_store_at_exits(&plan);
        (plan.moves_stores || plan.accesses.iter().any(|&inst| self.ir[inst].op == Op::Load)).then_some(plan)
    }

    /// No store may be added that another thread could see, and none put off that a caller could miss.
    fn may_store_at_exits(&self, plan: &Plan) -> bool {
        let (ir, object) = (&*self.ir, self.ir.underlying_object(plan.pointer));
        let has = |attr| ir.as_param(object).is_some_and(|param| param.attrs.has(attr));
        let is_private = || is_local(ir, object) && !self.alias().escapes_before(object, ir.end(self.header()));
        let is_in_frame = ir.op(object) == Some(Op::Alloca) || has("byval");
        let is_fresh = ir.op(object).is_some_and(Op::is_call) && ir.result_has(object, "noalias");
        if self.may_stop && !(is_in_frame || has("dead_on_unwind") || is_fresh && is_private()) {
            return false;
        }
        let exits = self.exits();
        let precedes_exits = |&inst: &ValueId| {
            ir[inst].op == Op::Store && exits.iter().all(|&exit| self.shape.dominators.dominates(ir[inst].parent, exit))
        };
        let is_writable = match has("writable") && has("noalias") {
            true => Query::new(ir).is_readable(plan.pointer, ir.store_size(plan.ty), 1),
            false => is_in_frame || is_fresh,
        };
        plan.is_surely_stored
            || plan.accesses.iter().any(precedes_exits)
            || is_writable && (self.cx.get(ONE_THREAD) || is_private())
    }

    fn promote(&mut self, plan: &Plan, door: ValueId, exits: &[Pos]) {
        let (ir, first) = (&mut *self.ir, plan.accesses[0]);
        let (mut tags, mut loc) = (Tags::of(ir, first), ir[first].loc());
        for &inst in &plan.accesses[1..] {
            tags = common_tags(ir, tags, Tags::of(ir, inst));
            loc = ir.merge_locs(loc, ir[inst].loc());
        }
        let (loads, stores): (Vec<ValueId>, Vec<ValueId>) =
            plan.accesses.iter().partition(|&&inst| ir[inst].op == Op::Load);
        let mut updater =
            SsaUpdater::new(plan.ty, ir.name(if ir[first].op == Op::Load { first } else { ir[first].operands[0] }));
        let mut start = ir.poison(plan.ty);
        if !loads.is_empty() || !plan.is_surely_stored {
            let draft = Draft::new(Op::Load, plan.ty, &[plan.pointer]).with(Detail::Access(plan.access));
            start = ir.insert(Pos::Before(door), draft, &format!("{}.promoted", ir.name(plan.pointer)));
            ir.set_origin(start, first);
            if plan.is_surely_loaded {
                tags.attach(ir, start);
            }
            self.cx.did(start, || "loaded once, and held in a register while the loop runs");
        }
        updater.define(ir[door].parent, start);
        let values = forward_stores(ir, &plan.accesses, &mut updater);
        if plan.moves_stores {
            let assignment = merge_assignments(ir, &stores);
            for &pos in exits {
                let store = self.store_at(pos, plan, &mut updater);
                self.ir.set_loc(store, loc);
                self.ir.set_attachment(store, "DIAssignID", assignment);
                if plan.is_surely_stored {
                    tags.attach(self.ir, store);
                }
            }
        }
        let ir = &mut *self.ir;
        for &inst in plan.accesses.iter() {
            // A load that was stored again may have come back into use through the store's value.
            if ir.is_used(inst) {
                let last =
                    std::iter::successors(Some(inst), |load| values.get(load).copied()).take(values.len() + 1).last();
                ir.replace_uses(inst, last.unwrap_or(inst));
            }
            if plan.moves_stores || ir[inst].op == Op::Load {
                ir.erase(inst);
            }
        }
        if !ir.is_constant(start) && !ir.is_used(start) {
            ir.erase(start);
        }
    }

    fn store_at(&mut self, pos: Pos, plan: &Plan, updater: &mut SsaUpdater) -> ValueId {
        let exit = self.ir.block_at(pos);
        let (preds, value): (Vec<BlockId>, _) = (self.ir.preds(exit).collect(), updater.value_on_entry(self.ir, exit));
        let operands = [value, plan.pointer].map(|operand| self.closed_at(exit, &preds, operand));
        let store =
            self.ir.insert(pos, Draft::new(Op::Store, TypeId::VOID, &operands).with(Detail::Access(plan.access)), "");
        self.ir.set_origin(store, plan.accesses[0]);
        self.cx.did(store, || "stored once, after the loop");
        store
    }
}

/// Replaces the uses of each load by the value that was stored last. Gives those values.
fn forward_stores(ir: &mut Module, accesses: &[ValueId], updater: &mut SsaUpdater) -> FxHashMap<ValueId, ValueId> {
    let mut by_block: OrderedMap<BlockId, Vec<ValueId>> = OrderedMap::default();
    accesses.iter().for_each(|&inst| by_block.entry(ir[inst].parent).or_default().push(inst));
    let (mut values, mut from_above) = (FxHashMap::default(), Vec::new());
    for (block, mut insts) in by_block {
        if insts.iter().any(|&inst| ir[inst].op == Op::Store) {
            let members: FxHashSet<ValueId> = insts.into_iter().collect();
            insts = ir.insts(block).filter(|inst| members.contains(inst)).collect();
        }
        for inst in insts {
            match updater.known_at_end(block) {
                _ if ir[inst].op == Op::Store => updater.define(block, ir[inst].operands[0]),
                Some(stored) => {
                    ir.replace_uses(inst, stored);
                    values.insert(inst, stored);
                }
                None => from_above.push(inst),
            }
        }
    }
    for load in from_above {
        let value = updater.value_on_entry(ir, ir[load].parent);
        let value = if value == load { ir.poison(ir[load].ty) } else { value };
        ir.replace_uses(load, value);
        values.insert(load, value);
    }
    values
}
