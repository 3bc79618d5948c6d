//! Removes what repeats an instruction that dominates it, in one walk down the dominator tree. On the way it simplifies
//! instructions, forwards stores to loads, and uses the conditions of branches. It has no alias analysis: any write ends
//! all that is known of memory.
//!
//! ```text
//! %a = add i32 %x, %y
//! %b = add i32 %y, %x       =>  %a = add i32 %x, %y
//! %c = mul i32 %a, %b           %c = mul i32 %a, %a
//! ```

mod accesses;
mod keys;
mod scoped;

pub use accesses::Hooks;
use accesses::Transfer;
use ir_analysis::alias::Location;
use ir_analysis::values::{Poison, Scope, Shapes};
use keys::{Key, is_computation};
use scoped::Scoped;

use crate::edit::combine::{are_called_alike, do_the_same, merge_call_attrs};
use crate::edit::salvage::salvage;
use crate::edit::split::Shape;
use crate::prelude::*;
use crate::simplify::simplify;

pub static PASS: Pass = Pass {
    name: "early-cse",
    title: "Early CSE",
    sentence: "Simplifies instructions, and removes those that repeat an earlier one.",
    optional: true,
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let shape = Shape { is_closed: false, ..Shape::inherited(ir, function, cx) };
    let dominators = &shape.dominators;
    let mut pending = vec![(ir.entry(function), 0)];
    let mut walk = Walker {
        ir,
        cx,
        dominators,
        values: Scoped::default(),
        transfers: Scoped::default(),
        frozen: Scoped::default(),
        era: 0,
        unread_store: None,
    };
    while let Some((block, era)) = pending.pop() {
        walk.era = era;
        walk.visit(block);
        pending.extend(dominators.children(block).iter().rev().map(|&child| (child, walk.era)));
    }
    cx.keep(shape);
    Ok(())
}

/// What an instruction gave.
#[derive(Clone, Copy)]
struct Known {
    inst: ValueId,
    value: ValueId,
    era: u32,
}

struct Walker<'a> {
    ir: &'a mut Module,
    cx: &'a Context,
    dominators: &'a Dominators,
    values: Scoped<Key, Known>,
    /// The loads and stores through each pointer, with their eras.
    transfers: Scoped<ValueId, (Transfer, u32)>,
    /// The era from which a place no longer changes.
    frozen: Scoped<Location, u32>,
    /// Rises whenever memory may change.
    era: u32,
    /// The last store of this block, if nothing can have seen it yet.
    unread_store: Option<Transfer>,
}

impl Walker<'_> {
    fn visit(&mut self, block: BlockId) {
        let depth = self.dominators.depth(block);
        self.values.enter(depth);
        self.transfers.enter(depth);
        self.frozen.enter(depth);
        self.unread_store = None;
        match self.ir.single_pred(block) {
            Some(pred) => self.learn_from_branch(pred, block),
            None => self.era += 1,
        }
        for inst in self.ir.insts(block).collect::<Vec<_>>() {
            if self.ir.is_dead(inst) {
                self.cx.did(inst, || "removed, since nothing uses it");
                salvage(self.ir, inst);
                self.ir.erase(inst);
            } else if !self.learn_from_hint(inst) && !self.simplify_away(inst) {
                self.visit_instruction(inst);
            }
        }
    }

    fn visit_instruction(&mut self, inst: ValueId) {
        let op = self.ir[inst].op;
        if self.ir.may_throw(inst) {
            self.unread_store = None;
        }
        if op == Op::GetElementPtr || is_computation(self.ir, inst) {
            return self.reuse(inst, false);
        }
        if let Some(transfer) = Transfer::of(self.ir, inst, self.cx) {
            return if transfer.is_load { self.visit_load(transfer) } else { self.visit_store(transfer) };
        }
        let (reads, writes) = (self.ir.may_read(inst), self.ir.may_write(inst));
        if reads {
            self.unread_store = None;
        }
        let fills = matches!(self.ir.intrinsic(inst), Some(intrinsic::MEMSET | intrinsic::MEMSET_INLINE));
        // Later loads may move above a fence that only releases.
        let only_releases = op == Op::Fence && self.ir[inst].ordering() == Some(Ordering::Release);
        if op == Op::Call && reads != writes && !fills {
            self.reuse(inst, true);
        } else if writes && !only_releases {
            self.era += 1;
        }
    }

    /// Replaces `inst` if its like is known, and else makes it known.
    fn reuse(&mut self, inst: ValueId, needs_same_memory: bool) {
        let key = Key::of(self.ir, inst);
        let is_current = |known: &Known| {
            !needs_same_memory || (known.era == self.era && self.ir.may_read(known.inst) == self.ir.may_read(inst))
        };
        let Some(Known { value, .. }) = self.find(&key, inst).filter(is_current) else {
            self.era += u32::from(needs_same_memory && self.ir.may_write(inst));
            return self.values.insert(key, Known { inst, value: inst, era: self.era });
        };
        let ir = &mut *self.ir;
        if let Some(flags) = ir.instruction(value).map(|earlier| earlier.flags) {
            // If poison there is undefined behaviour, the promises of the earlier one are facts.
            if flags.intersects(Flags::FAST) || (!flags.is_empty() && !ir.is_undefined_if_poison(value)) {
                ir.intersect_flags(value, inst);
            }
            merge_call_attrs(ir, value, inst);
            self.cx.did(inst, || "replaced by an earlier instruction that gives the same");
        } else {
            self.cx.did(inst, || "replaced by a constant, since a branch or an assumption has decided it");
        }
        ir.replace(inst, value);
    }

    fn find(&self, key: &Key, inst: ValueId) -> Option<Known> {
        let ir = &*self.ir;
        self.values.all(key).find(|known| match (ir[known.inst].as_call(), ir[inst].as_call()) {
            (Some(a), Some(b)) if ir[known.inst].operands != ir[inst].operands => {
                are_called_alike(a, b) && a.tail == b.tail
            }
            (Some(_), Some(_)) => do_the_same(ir, known.inst, inst),
            _ => true,
        })
    }

    fn simplify_away(&mut self, inst: ValueId) -> bool {
        let scope = Scope::new(self.cx).assuming().dominated(self.dominators);
        let Some(value) = simplify(self.ir, scope, inst) else { return false };
        self.cx.did(inst, || "simplified to a value that is already there");
        if self.ir.is_used(inst) {
            self.ir.replace_uses(inst, value);
        }
        let is_dead = self.ir.is_dead(inst);
        if is_dead {
            self.ir.erase(inst);
        }
        is_dead
    }

    /// Says whether `condition` is of a kind that can be known.
    fn learn(&mut self, condition: ValueId, holds: bool) -> bool {
        let can_be_known = is_computation(self.ir, condition);
        if can_be_known {
            let known = Known { inst: condition, value: self.ir.boolean(holds), era: self.era };
            self.values.insert(Key::of(self.ir, condition), known);
        }
        can_be_known
    }

    fn learn_from_branch(&mut self, from: BlockId, to: BlockId) {
        let Some((condition, holds)) = self.ir.edge_condition(from, to) else { return };
        let (mut pending, mut seen) = (vec![condition], FxHashSet::default());
        while let Some(condition) = pending.pop() {
            if !self.learn(condition, holds) {
                continue;
            }
            let (truth, dominators) = (self.ir.boolean(holds), self.dominators);
            self.ir.replace_uses_if(condition, truth, |ir, at| {
                ir.intrinsic(at.user) != Some(intrinsic::FAKE_USE) && dominators.edge_dominates_use(ir, (from, to), at)
            });
            pending
                .extend(self.ir.as_junction(condition, holds).into_iter().flatten().filter(|&part| seen.insert(part)));
        }
    }

    /// Some calls claim to write memory only so that they stay in place. Says whether `inst` is one.
    fn learn_from_hint(&mut self, inst: ValueId) -> bool {
        match self.ir.intrinsic(inst) {
            Some(intrinsic::ASSUME) => _ = self.learn(self.ir[inst].operands[0], true),
            Some(intrinsic::INVARIANT_START) if !self.ir.is_used(inst) => {
                self.freeze(Location::of_argument(self.ir, inst, 1));
            }
            Some(intrinsic::INVARIANT_START | intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL) => {}
            Some(intrinsic::SIDEEFFECT | intrinsic::PSEUDOPROBE) => {}
            _ => return false,
        }
        true
    }

    fn freeze(&mut self, location: Location) {
        if self.frozen.newest(&location).is_none() {
            self.frozen.insert(location, self.era);
        }
    }
}
