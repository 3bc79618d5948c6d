//! What branches and assumptions tell: values that are equal from there on, and blocks that never run.

use ir_analysis::values::Shapes;

use super::Numbering;
use crate::prelude::*;
use crate::simplify::can_stand_for;

/// How many users of a pointer are searched for one that needs more than its address.
const MAX_USERS: usize = 39;

/// Where something comes to be known.
#[derive(Clone, Copy)]
enum Point {
    Edge(BlockId, BlockId),
    After(ValueId),
}

impl Numbering<'_> {
    pub(super) fn learn_from_branch(&mut self, branch: ValueId) -> bool {
        let block = self.ir[branch].parent;
        let Some((condition, [yes, no])) = self.ir[branch].as_fork().filter(|(_, [yes, no])| yes != no) else {
            return false;
        };
        if let Some(outcome) = self.ir.as_int(condition) {
            return self.close_edge(block, if outcome.is_one() { no } else { yes });
        }
        let (holds, fails) = (self.ir.boolean(true), self.ir.boolean(false));
        self.learn(Point::Edge(block, yes), condition, holds) | self.learn(Point::Edge(block, no), condition, fails)
    }

    pub(super) fn learn_from_switch(&mut self, switch: ValueId) -> bool {
        let (block, condition) = (self.ir[switch].parent, self.ir[switch].operands[0]);
        let mut edges: FxHashMap<BlockId, u32> = FxHashMap::default();
        self.ir.succs(block).iter().for_each(|&target| *edges.entry(target).or_default() += 1);
        let mut has_changed = false;
        for (case, target) in self.ir[switch].incoming().skip(1).collect::<Vec<_>>() {
            has_changed |= edges[&target] == 1 && self.learn(Point::Edge(block, target), condition, case);
        }
        has_changed
    }

    pub(super) fn learn_from_assumption(&mut self, assumption: ValueId) -> bool {
        let (condition, holds) = (self.ir[assumption].operands[0], self.ir.boolean(true));
        if self.ir.as_int(condition).is_none() {
            return self.learn(Point::After(assumption), condition, holds);
        }
        if condition != holds {
            // This store says that the place is never reached, without a change to the blocks.
            let mut b = Builder::before(self.ir, assumption);
            b.loc = None;
            let (value, address) = (b.poison(TypeId::I8), b.zero(TypeId::PTR));
            b.store(value, address, 1);
        }
        let says_no_more = self.ir[assumption].bundles().all(|(tag, _)| tag == "ignore");
        if says_no_more {
            self.cx.did(assumption, || "erased: its condition is a constant");
            self.erase(assumption);
        }
        says_no_more
    }

    /// Uses that `a` equals `b` past `point`, and all that follows from it. Constants and older values are preferred.
    fn learn(&mut self, point: Point, a: ValueId, b: ValueId) -> bool {
        let blocks = match point {
            Point::Edge(_, to) => self.ir.single_pred(to).map_or(Vec::new(), |_| vec![to]),
            Point::After(inst) => self.shape.dominators.children(self.ir[inst].parent).to_vec(),
        };
        let (mut pending, mut has_changed) = (vec![(a, b)], false);
        let mut seen = FxHashSet::default();
        while let Some((mut old, mut new)) = pending.pop() {
            let rank = |ir: &Module, value| (!ir.is_constant(value), ir.instruction(value).is_some());
            if old == new || self.ir.is_constant(old) && self.ir.is_constant(new) || !seen.insert((old, new)) {
                continue;
            }
            if rank(self.ir, old) < rank(self.ir, new) || self.ir.is_argument(old) && self.ir.is_argument(new) {
                std::mem::swap(&mut old, &mut new);
            }
            let number = self.number(old);
            if rank(self.ir, old) == rank(self.ir, new) && number < self.number(new) {
                std::mem::swap(&mut old, &mut new);
            }
            let (number, always_fits) = (self.number(old), can_stand_for(self.ir, new, old));
            if self.ir.instruction(new).is_none() && always_fits {
                blocks.iter().for_each(|&block| self.table.add_leader(number, new, block));
            }
            has_changed |= !self.ir.has_one_use(old) && self.replace_past(point, old, new, always_fits);
            if self.ir.value_type(new) == TypeId::I1
                && let Some(holds) = self.ir.as_int(new).map(Int::is_one)
            {
                pending.extend(consequences(self.ir, old, holds));
                has_changed |= self.decide_opposite(point, &blocks, old, holds);
            }
        }
        has_changed
    }

    fn decide_opposite(&mut self, point: Point, blocks: &[BlockId], test: ValueId, holds: bool) -> bool {
        let Some(predicate) = self.ir.instruction(test).and_then(|inst| inst.predicate()) else { return false };
        let (number, outcome) = (self.number_of_opposite(test, predicate), self.ir.boolean(!holds));
        let (from, to) = match point {
            Point::Edge(from, to) => (from, to),
            Point::After(inst) => (self.ir[inst].parent, self.ir[inst].parent),
        };
        let mut has_changed = false;
        for (opposite, home) in self.table.leaders(number).to_vec() {
            let is_near = self.shape.dominators.dominates(home, from) || self.shape.dominators.dominates(to, home);
            has_changed |=
                is_near && self.ir.instruction(opposite).is_some() && self.replace_past(point, opposite, outcome, true);
        }
        blocks.iter().for_each(|&block| self.table.add_leader(number, outcome, block));
        has_changed
    }

    /// Unless `new` `always_fits`, it is a pointer that may not give access to the same memory.
    fn replace_past(&mut self, point: Point, old: ValueId, new: ValueId, always_fits: bool) -> bool {
        let mut has_changed = false;
        for at in self.ir.uses(old).collect::<Vec<_>>() {
            let ir = &*self.ir;
            let is_past = match point {
                Point::Edge(from, to) => self.shape.dominators.edge_dominates_use(ir, (from, to), at),
                Point::After(inst) => self.shape.dominators.value_dominates_use(ir, inst, at),
            };
            let needs_original = ir.is_lifetime_marker(at.user) || ir.intrinsic(at.user) == Some(intrinsic::FAKE_USE);
            if is_past && !needs_original && (always_fits || needs_only_address(ir, at.user, old)) {
                self.cx.did(at.user, || "takes the value that its operand is known to equal here");
                self.ir.set_use(at, new);
                has_changed = true;
            }
        }
        if has_changed {
            self.dependences.forget_pointer(old);
        }
        has_changed
    }

    /// Marks what can be reached only by this edge as dead, and makes the values from there poison.
    fn close_edge(&mut self, from: BlockId, to: BlockId) -> bool {
        if self.dead_blocks.contains(&to) {
            return false;
        }
        let first = if self.ir.single_pred(to).is_some() { Some(to) } else { self.split_edge_between(from, to) };
        let Some(first) = first else { return false };
        for block in self.spread_death(first) {
            if self.dead_blocks.contains(&block) {
                continue;
            }
            for pred in self.ir.preds(block).collect::<Vec<_>>() {
                if self.dead_blocks.contains(&pred)
                    && let Some(middle) = self.split_edge_between(pred, block)
                {
                    self.dead_blocks.insert(middle);
                }
            }
            for pred in self.ir.preds(block).filter(|pred| self.dead_blocks.contains(pred)).collect::<Vec<_>>() {
                for phi in self.ir.phis(block).collect::<Vec<_>>() {
                    let poison = self.ir.poison(self.ir[phi].ty);
                    self.ir.set_incoming_from(phi, pred, poison);
                    self.dependences.forget_pointer(phi);
                }
            }
        }
        true
    }

    /// Gives the blocks that dead ones lead to.
    fn spread_death(&mut self, first: BlockId) -> OrderedSet<BlockId> {
        let (mut roots, mut border) = (vec![first], OrderedSet::default());
        while let Some(root) = roots.pop() {
            if self.dead_blocks.contains(&root) {
                continue;
            }
            let (mut below, mut pending) = (Vec::new(), vec![root]);
            while let Some(block) = pending.pop() {
                below.push(block);
                pending.extend(self.shape.dominators.children(block));
            }
            self.dead_blocks.extend(&below);
            for &succ in
                below.iter().flat_map(|&block| self.ir.succs(block)).filter(|&succ| !self.dead_blocks.contains(succ))
            {
                if self.ir.preds(succ).all(|pred| self.dead_blocks.contains(&pred)) {
                    roots.push(succ);
                } else {
                    border.insert(succ);
                }
            }
        }
        border
    }
}

/// The equalities that follow from the outcome of a condition.
fn consequences(ir: &mut Module, condition: ValueId, holds: bool) -> Vec<(ValueId, ValueId)> {
    if let Some(parts) = ir.as_junction(condition, holds) {
        return parts.map(|part| (part, ir.boolean(holds))).into();
    }
    if let Some(test) = ir.comparison(condition) {
        // Zeros of both signs compare equal, and so may denormals.
        let constant = if ir.is_constant(test.left) { test.left } else { test.right };
        let is_unique_float = ir.all_floats(constant, |it| !it.is_zero() && !it.is_denormal());
        let are_equal = match test.given(holds).predicate {
            Predicate::Eq => true,
            Predicate::FOeq => is_unique_float,
            Predicate::FUeq => is_unique_float && ir.flags(condition).contains(Flags::NNAN),
            _ => false,
        };
        return if are_equal { vec![(test.left, test.right)] } else { Vec::new() };
    }
    match (ir.as_op(condition, Op::Trunc), ir.not_of(condition)) {
        (Some([wide]), _) if ir.flags(condition).contains(Flags::NUW) => {
            vec![(wide, ir.int(ir.value_type(wide), i32::from(holds)))]
        }
        (_, Some(opposite)) => vec![(opposite, ir.boolean(!holds))],
        _ => Vec::new(),
    }
}

fn needs_only_address(ir: &Module, user: ValueId, pointer: ValueId) -> bool {
    let is_all_address = ir.index_bits(ir.value_type(pointer)) == ir.width(pointer);
    let (mut pending, mut seen) = (vec![user], FxHashSet::default());
    for _ in 0..MAX_USERS {
        let Some(user) = pending.pop() else { break };
        match ir[user].op {
            Op::Phi | Op::Select if seen.insert(user) => pending.extend(ir.users(user)),
            Op::Phi | Op::Select | Op::ICmp | Op::PtrToAddr => {}
            Op::PtrToInt if is_all_address => {}
            _ => return false,
        }
    }
    pending.is_empty()
}
