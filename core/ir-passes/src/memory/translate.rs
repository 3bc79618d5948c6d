//! An address as it is at the end of a predecessor: the phis of a block give way to their values from there.
//!
//! ```text
//! %i = phi i64 [ 0, %entry ], [ %next, %loop ]
//! %p = getelementptr i32, ptr %base, i64 %i        from %entry, %p is %base
//! ```

use ir_analysis::values::Scope;

use crate::prelude::*;
use crate::simplify::simplify_draft;

/// How many instructions of one address are looked at. It also bounds the recursion.
const MAX_PARTS: u32 = 200;

#[derive(Clone)]
pub struct Address {
    pub value: ValueId,
    /// The instructions in it that have not been looked into.
    leaves: Vec<ValueId>,
}

/// An edge, taken backwards.
#[derive(Clone, Copy)]
pub struct Edge<'a> {
    pub block: BlockId,
    pub pred: BlockId,
    pub dominators: &'a Dominators,
}

impl Address {
    pub fn new(value: ValueId) -> Address {
        Address { value, leaves: vec![value] }
    }

    pub fn depends_on(&self, ir: &Module, block: BlockId) -> bool {
        self.leaves.iter().any(|&leaf| ir.block_of(leaf) == Some(block))
    }

    pub(crate) fn can_cross(&self, ir: &Module) -> bool {
        ir.instruction(self.value).is_none_or(|inst| inst.op == Op::Phi || is_transparent(ir, self.value))
    }

    /// `None` unless the function has a value for it. That value need not be there in the predecessor.
    pub fn across(&self, ir: &mut Module, edge: Edge<'_>) -> Option<Address> {
        if !edge.dominators.is_reachable(edge.pred) {
            return None;
        }
        let mut crossing = Crossing { ir, edge, old_leaves: &self.leaves, leaves: Vec::new(), budget: MAX_PARTS };
        let value = crossing.part(self.value, false)?;
        Some(Address { value, leaves: crossing.leaves })
    }
}

impl Edge<'_> {
    /// What `value` is at the end of the predecessor, if that is there already.
    pub fn find(self, ir: &mut Module, value: ValueId) -> Option<ValueId> {
        let found = match ir.block_of(value) {
            Some(home) if home != self.block && self.dominators.is_reachable(self.pred) => value,
            _ => Address::new(value).across(ir, self)?.value,
        };
        ir.block_of(found).is_none_or(|home| self.dominators.dominates(home, self.pred)).then_some(found)
    }

    /// The same, but casts and offsets that are missing are made there, and added to `made`.
    pub fn make(self, ir: &mut Module, value: ValueId, made: &mut Vec<ValueId>) -> Option<ValueId> {
        self.make_within(ir, value, made, MAX_PARTS)
    }

    fn make_within(self, ir: &mut Module, value: ValueId, made: &mut Vec<ValueId>, depth: u32) -> Option<ValueId> {
        if let Some(found) = self.find(ir, value) {
            return Some(found);
        }
        let mut draft = ir.instruction(value)?.draft();
        let edge = match draft.op {
            Op::GetElementPtr => Edge { block: ir[value].parent, ..self },
            op if op.is_cast() => {
                draft.flags = Flags::empty();
                self
            }
            _ => return None,
        };
        for operand in &mut draft.operands {
            *operand = edge.make_within(ir, *operand, made, depth.checked_sub(1)?)?;
        }
        let copy = ir.insert(ir.pos_before_end(self.pred), draft, &format!("{}.phi.trans.insert", ir.name(value)));
        ir.set_origin(copy, value);
        made.push(copy);
        Some(copy)
    }
}

fn is_transparent(ir: &Module, inst: ValueId) -> bool {
    ir[inst].op == Op::GetElementPtr || ir[inst].op.is_cast() || as_step(ir, inst).is_some()
}

/// An instruction that adds a constant.
fn as_step(ir: &Module, value: ValueId) -> Option<(ValueId, Int)> {
    let [base, step] = ir.as_op(value, Op::Add).filter(|_| !ir.is_constant(value))?;
    Some((base, ir.as_int(step)?.clone()))
}

struct Crossing<'a> {
    ir: &'a mut Module,
    edge: Edge<'a>,
    old_leaves: &'a [ValueId],
    leaves: Vec<ValueId>,
    budget: u32,
}

impl Crossing<'_> {
    fn leaf(&mut self, value: ValueId) -> Option<ValueId> {
        self.leaves.push(value);
        Some(value)
    }

    fn part(&mut self, value: ValueId, is_below_leaf: bool) -> Option<ValueId> {
        let Some(inst) = self.ir.instruction(value) else { return Some(value) };
        self.budget = self.budget.checked_sub(1)?;
        let is_new = is_below_leaf || self.old_leaves.contains(&value);
        match inst.op {
            _ if is_new && inst.parent != self.edge.block => return self.leaf(value),
            Op::Phi => return self.leaf(inst.incoming_from(self.edge.pred)?),
            _ if !is_transparent(self.ir, value) => return None,
            _ => {}
        }
        let (mut draft, mark) = (inst.draft(), self.leaves.len());
        for operand in &mut draft.operands {
            *operand = self.part(*operand, is_new)?;
        }
        if draft.op == Op::Add {
            self.join_steps(&mut draft, mark);
        }
        let is_unchanged = draft.operands == self.ir[value].operands;
        let scope = Scope::default().assuming().dominated(self.edge.dominators);
        if (!is_unchanged || draft.op == Op::Add)
            && let Some(simpler) = simplify_draft(self.ir, scope, &draft)
        {
            self.leaves.truncate(mark);
            return self.leaf(simpler);
        }
        if is_unchanged { Some(value) } else { self.existing(&draft) }
    }

    /// `(x + 1) + 2` is looked for as `x + 3`.
    fn join_steps(&mut self, sum: &mut Draft, mark: usize) {
        let (Some((base, first)), Some(second)) = (as_step(self.ir, sum.operands[0]), self.ir.as_int(sum.operands[1]))
        else {
            return;
        };
        if self.leaves[mark..] == sum.operands[..1] {
            self.leaves[mark] = base;
        }
        let both = first + second.clone();
        *sum = Draft::new(Op::Add, sum.ty, &[base, self.ir.scalar_int(both)]);
    }

    fn existing(&self, wanted: &Draft) -> Option<ValueId> {
        let (ir, Edge { pred, dominators, .. }) = (&*self.ir, self.edge);
        ir.users(wanted.operands[0]).find(|&user| {
            ir.owner(user) == Some(ir[pred].function)
                && (ir[user].op, ir[user].ty, &ir[user].detail) == (wanted.op, wanted.ty, &wanted.detail)
                && ir[user].operands == wanted.operands
                && dominators.dominates(ir[user].parent, pred)
        })
    }
}
