//! Takes work out of loops. What is the same in every round goes before the loop, what is needed only afterwards goes to the
//! exits, and a place in memory that the loop alone uses is held in a register.
//!
//! ```text
//! entry: br label %loop                  entry: %k = mul i32 %a, %b
//! loop:  %k = mul i32 %a, %b      =>            br label %loop
//!        %x = add i32 %i, %k             loop:  %x = add i32 %i, %k
//! ```

mod certainty;
mod memory;
mod places;
mod promotion;
mod regrouping;
mod sinking;

use std::cell::RefCell;

use ir_analysis::alias::Alias;
use ir_analysis::values::{Query, Scope};

use super::{closed, simplify};
use crate::edit::hoist::{drop_loc, drop_promises};
use crate::edit::salvage::salvage;
use crate::edit::split::Shape;
use crate::memory::states::{Role, SEARCH_LIMIT, State, States};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "licm",
    title: "Loop Invariant Code Motion",
    sentence: "Moves work that is the same in every round, or needed only afterwards, out of a loop.",
    optional: true,
    requires: &[&simplify::PASS, &closed::PASS],
    keeps: &[&simplify::PASS, &closed::PASS],
    flags: &[
        SEARCH_LIMIT.spec,
        memory::MAX_ACCESSES.spec,
        memory::MAX_SEARCHES.spec,
        memory::MAX_USERS.spec,
        promotion::DISABLED.spec,
        promotion::ONE_THREAD.spec,
        regrouping::MAX_FLOAT_TERMS.spec,
        regrouping::MAX_INTEGER_TERMS.spec,
    ],
    run: Run::Loop(run),
    ..Pass::BASE
};

/// The work on one loop.
struct Motion<'a> {
    ir: &'a mut Module,
    cx: &'a Context,
    shape: &'a mut Shape,
    states: &'a mut States,
    /// The last change for each read, as far as it is known without a search. Moving a write voids all.
    changes: &'a mut FxHashMap<ValueId, State>,
    comparisons: &'a RefCell<places::Comparisons>,
    id: Loop,
    /// It has too many accesses to compare them all.
    is_crowded: bool,
    /// When the work began, something in it might not have returned.
    may_stop: bool,
    searches_left: u32,
    /// The first instruction of each block after which the next may not run.
    stops: RefCell<FxHashMap<BlockId, Option<ValueId>>>,
}

/// What one loop hands to the next.
struct Findings {
    states: States,
    changes: FxHashMap<ValueId, State>,
    comparisons: RefCell<places::Comparisons>,
}

fn run(ir: &mut Module, function: GlobalId, id: Loop, cx: &mut Context) -> Result<()> {
    let mut shape = Shape { is_closed: true, ..Shape::inherited(ir, function, cx) };
    let mut findings = cx.inherit().unwrap_or_else(|| {
        let states = States::new(ir, function, &mut shape.dominators, cx);
        let constants = ir.body(function).filter(|&inst| states.reads_constant(ir, &shape.dominators, inst));
        Findings {
            changes: constants.map(|load| (load, State::Entry)).collect(),
            states,
            comparisons: RefCell::default(),
        }
    });
    Motion {
        ir,
        cx,
        shape: &mut shape,
        states: &mut findings.states,
        changes: &mut findings.changes,
        comparisons: &findings.comparisons,
        id,
        is_crowded: false,
        may_stop: false,
        searches_left: cx.get(memory::MAX_SEARCHES),
        stops: RefCell::default(),
    }
    .run();
    cx.keep(findings);
    cx.keep(shape);
    Ok(())
}

impl Motion<'_> {
    fn run(&mut self) {
        if self.is_disabled() {
            return self
                .cx
                .declined(self.ir.end(self.header()), || "the loop's metadata forbids moving code out of it");
        }
        self.is_crowded = self.has_too_many_accesses();
        self.may_stop = self.blocks().iter().any(|&block| self.first_stop(block).is_some());
        let owns_exits = self.exits().iter().all(|&exit| self.ir.preds(exit).all(|pred| self.has_block(pred)));
        if owns_exits {
            self.sink_all();
        }
        let Some(preheader) = self.shape.loops.preheader(&*self.ir, self.id) else { return };
        let door = self.ir.end(preheader);
        self.hoist_all(door);
        if owns_exits {
            self.promote_all(door);
        }
    }

    fn is_disabled(&self) -> bool {
        let ir = &*self.ir;
        let mut of_latches =
            self.shape.loops.latches(ir, self.id).map(|latch| ir.value_attachment(ir.end(latch), "llvm.loop"));
        let Some(Some(hints)) = of_latches.next() else { return false };
        let forbids = |&hint: &MdId| {
            ir.md_operand(hint, 0).and_then(|name| ir.md_string(name)) == Some("llvm.licm.disable")
                && ir.md_operand(hint, 1).and_then(|value| ir.md_uint(value)) != Some(0)
        };
        of_latches.all(|other| other == Some(hints)) && ir.md_operands(hints).iter().flatten().any(forbids)
    }

    /// `door` is the jump into the loop.
    fn hoist_all(&mut self, door: ValueId) {
        for block in self.own_blocks_in_order() {
            for inst in self.ir.insts(block).collect::<Vec<_>>() {
                let is_fixed = self.ir[inst].operands.iter().all(|&operand| !self.varies(operand));
                if is_fixed && self.can_hoist(inst, door) {
                    self.hoist(inst, door);
                } else {
                    self.regroup(inst, door);
                }
            }
        }
    }

    fn can_hoist(&mut self, inst: ValueId, door: ValueId) -> bool {
        if self.can_move(inst, memory::Way::Up) {
            let is_harmless = self.can_run_at(door, inst);
            if !is_harmless {
                self.cx.declined(inst, || "stays in the loop, which may skip it, since running it could do harm");
            }
            return is_harmless;
        }
        let is_barrier = match self.ir.intrinsic(inst) {
            Some(intrinsic::INVARIANT_START) => !self.ir.is_used(inst),
            other => other == Some(intrinsic::EXPERIMENTAL_GUARD),
        };
        is_barrier && self.is_sure_to_run(inst) && !self.follows_write(inst)
    }

    fn can_run_at(&mut self, door: ValueId, inst: ValueId) -> bool {
        self.facts_at(door).can_run_early(inst) || self.is_sure_to_run(inst)
    }

    fn hoist(&mut self, inst: ValueId, door: ValueId) {
        let has_promises = self.ir[inst].op == Op::Call || self.ir[inst].attachments.iter().next().is_some();
        if has_promises && !self.is_sure_to_run(inst) {
            drop_promises(self.ir, inst);
        }
        self.ir.place(inst, Pos::Before(door));
        self.changes.remove(&inst);
        drop_loc(self.ir, inst);
        self.cx.did(inst, || "moved before the loop, since it is the same in every round");
        if self.states.role(self.ir, inst) == Some(Role::Write) {
            self.after_moving_writes();
        }
    }

    fn after_moving_writes(&mut self) {
        self.states.refresh(self.ir, &mut self.shape.dominators);
        self.changes.clear();
    }

    /// Those that belong to no inner loop, in reverse post-order.
    fn own_blocks_in_order(&self) -> Vec<BlockId> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter([self.header()]));
        let mut path = vec![(self.header(), self.ir.succs(self.header()).iter())];
        while let Some((block, rest)) = path.last_mut() {
            match rest.find(|&&succ| self.has_block(succ) && seen.insert(succ)) {
                Some(&succ) => path.push((succ, self.ir.succs(succ).iter())),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.into_iter().rev().filter(|&block| self.shape.loops.of(block) == Some(self.id)).collect()
    }

    fn header(&self) -> BlockId {
        self.shape.loops[self.id].header
    }

    fn blocks(&self) -> &[BlockId] {
        &self.shape.loops[self.id].blocks
    }

    fn exits(&self) -> OrderedSet<BlockId> {
        self.shape.loops.exits(&*self.ir, self.id).collect()
    }

    fn has_block(&self, block: BlockId) -> bool {
        self.shape.loops.contains(self.id, block)
    }

    fn varies(&self, value: ValueId) -> bool {
        self.shape.loops.holds_value(self.ir, self.id, value)
    }

    fn alias(&self) -> Alias<'_> {
        self.states.rules.on(self.ir, &self.shape.dominators)
    }

    fn facts_at(&self, place: ValueId) -> Query<'_> {
        Scope::new(self.cx).assuming().dominated(&self.shape.dominators).at(place).on(self.ir)
    }

    fn erase(&mut self, inst: ValueId) {
        salvage(self.ir, inst);
        if self.states.role(self.ir, inst) == Some(Role::Write) {
            self.states.forget(self.ir, inst);
            self.changes.retain(|_, change| *change != State::After(inst));
        }
        self.ir.erase(inst);
    }

    /// `value` as it must be used in `exit`: through a new phi, if it comes from a loop that does not hold `exit`.
    fn closed_at(&mut self, exit: BlockId, preds: &[BlockId], value: ValueId) -> ValueId {
        let home = self.ir.block_of(value).and_then(|block| self.shape.loops.of(block));
        let ty = self.ir.value_type(value);
        if home.is_none_or(|id| self.shape.loops.contains(id, exit)) || *self.ir.ty(ty) == Type::Token {
            return value;
        }
        let ir = &mut *self.ir;
        let phi = ir.insert_phi(ir.pos_at_start(exit), ty, preds.len(), &format!("{}.lcssa", ir.name(value)));
        ir.set_origin(phi, value);
        preds.iter().for_each(|&pred| ir.add_incoming(phi, value, pred));
        phi
    }
}
