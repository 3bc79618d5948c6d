//! Restores SSA form for a value that has gained several definitions, by adding phis where they meet.

use ir_analysis::values::Query;
use support::graph::ssa;

use crate::prelude::*;

pub struct SsaUpdater {
    ty: TypeId,
    name: String,
    at_end: FxHashMap<BlockId, ValueId>,
    /// The phis that have been made.
    pub new_phis: Vec<ValueId>,
}

impl SsaUpdater {
    /// New phis get this type and name.
    pub fn new(ty: TypeId, name: &str) -> SsaUpdater {
        SsaUpdater { ty, name: name.to_owned(), at_end: FxHashMap::default(), new_phis: Vec::new() }
    }

    /// Says that the variable is `value` at the end of `block`.
    pub fn define(&mut self, block: BlockId, value: ValueId) {
        self.at_end.insert(block, value);
    }

    /// The value at the end of `block`, if it has been given or worked out.
    pub fn known_at_end(&self, block: BlockId) -> Option<ValueId> {
        self.at_end.get(&block).copied()
    }

    pub fn value_at_end(&mut self, ir: &mut Module, block: BlockId) -> ValueId {
        ssa::value_at_end(&mut Work { ir, updater: self }, block)
    }

    /// The value in `block` before any definition there.
    pub fn value_on_entry(&mut self, ir: &mut Module, block: BlockId) -> ValueId {
        if self.known_at_end(block).is_none() {
            return self.value_at_end(ir, block);
        }
        let inputs: Vec<_> = sources(ir, block).into_iter().map(|pred| (self.value_at_end(ir, pred), pred)).collect();
        let Some(&(first, _)) = inputs.first() else { return ir.poison(self.ty) };
        if inputs.iter().all(|&(value, _)| value == first) {
            return first;
        }
        let is_distinct = inputs.iter().map(|&(_, pred)| pred).collect::<FxHashSet<_>>().len() == inputs.len();
        if let Some(phi) =
            ir.phis(block).find(|&phi| is_distinct && ir[phi].incoming().all(|input| inputs.contains(&input)))
        {
            return phi;
        }
        let phi = ir.insert_phi(ir.pos_at_start(block), self.ty, inputs.len(), &self.name);
        inputs.into_iter().for_each(|(value, pred)| ir.add_incoming(phi, value, pred));
        if let Some(value) = common_value(ir, phi, None, true) {
            ir.erase(phi);
            return value;
        }
        ir.set_loc(phi, ir.first_non_phi(block).and_then(|first| ir[first].loc()));
        self.new_phis.push(phi);
        phi
    }

    /// Makes a use read the value that reaches it, where no definition in its own block comes before it.
    pub fn rewrite(&mut self, ir: &mut Module, at: Use) {
        if ir[at.user].op == Op::Phi {
            return self.rewrite_after_definitions(ir, at);
        }
        let value = self.value_on_entry(ir, ir[at.user].parent);
        ir.set_use(at, value);
    }

    /// The same where the definition in its block, if there is one, comes before it.
    pub(crate) fn rewrite_after_definitions(&mut self, ir: &mut Module, at: Use) {
        if let Some(block) = ir.block_of_use(at) {
            let value = self.value_at_end(ir, block);
            ir.set_use(at, value);
        }
    }
}

/// The predecessors of a block, in the order of its phis if it has any.
fn sources(ir: &Module, block: BlockId) -> Vec<BlockId> {
    ir.phis(block).next().map_or_else(|| ir.preds(block).collect(), |phi| ir[phi].blocks.clone())
}

/// The value that a phi can give way to: the one that it has besides itself, `poison` and, if it `may_choose_undef`, `undef`.
pub(crate) fn common_value(
    ir: &mut Module,
    phi: ValueId,
    dominators: Option<&Dominators>,
    may_choose_undef: bool,
) -> Option<ValueId> {
    let is_free = |value: ValueId| ir.is_poison(value) || (may_choose_undef && ir.is_undef(value));
    let (free, fixed): (Vec<ValueId>, Vec<ValueId>) =
        ir[phi].operands.iter().filter(|&&value| value != phi).partition(|&&value| is_free(value));
    let undef = free.iter().copied().find(|&value| !ir.is_poison(value));
    let Some(&common) = fixed.first() else { return undef.or_else(|| Some(ir.poison(ir[phi].ty))) };
    let is_there = match (ir.block_of(common), dominators) {
        (None, _) => true,
        (_, Some(dominators)) => dominators.value_dominates(ir, common, phi),
        (Some(home), None) => ir.is_entry(home) && !ir[common].op.is_terminator(),
    };
    let fits = free.is_empty() || (is_there && (undef.is_none() || Query::new(ir).at(phi).is_never_poison(common)));
    (fits && fixed.iter().all(|&value| value == common)).then_some(common)
}

struct Work<'a> {
    ir: &'a mut Module,
    updater: &'a mut SsaUpdater,
}

impl ssa::Variable for Work<'_> {
    type Node = BlockId;
    type Value = ValueId;

    fn preds(&self, block: BlockId) -> Vec<BlockId> {
        sources(self.ir, block)
    }

    fn succs(&self, block: BlockId) -> &[BlockId] {
        self.ir.succs(block)
    }

    fn known_at_end(&self, block: BlockId) -> Option<ValueId> {
        self.updater.known_at_end(block)
    }

    fn define(&mut self, block: BlockId, value: ValueId) {
        self.updater.define(block, value);
    }

    fn undefined(&mut self, _: BlockId) -> ValueId {
        self.ir.poison(self.updater.ty)
    }

    fn new_phi(&mut self, block: BlockId, inputs: usize) -> ValueId {
        self.ir.insert_phi(self.ir.pos_at_start(block), self.updater.ty, inputs, &self.updater.name)
    }

    fn fill(&mut self, phi: ValueId, inputs: &[(BlockId, ValueId)]) {
        inputs.iter().for_each(|&(pred, value)| self.ir.add_incoming(phi, value, pred));
        self.updater.new_phis.push(phi);
    }

    fn phis(&self, block: BlockId) -> Vec<ValueId> {
        self.ir.phis(block).collect()
    }

    fn phi_inputs(&self, value: ValueId, block: BlockId) -> Option<Vec<(BlockId, ValueId)>> {
        let phi = self.ir.instruction(value).filter(|inst| inst.op == Op::Phi && inst.parent == block)?;
        Some(phi.incoming().map(|(value, pred)| (pred, value)).collect())
    }
}

/// A phi of these values, of which there must be one.
pub fn phi_of(b: &mut Builder, incoming: &[(ValueId, BlockId)]) -> ValueId {
    let phi = b.phi(b.ir.value_type(incoming[0].0), incoming.len());
    for &(value, from) in incoming {
        b.add_incoming(phi, value, from);
    }
    phi
}
