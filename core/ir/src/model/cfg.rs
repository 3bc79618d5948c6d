//! Blocks, and the edges between them.

use std::ops::Index;

use support::graph::{self, Edges, Graph, SparseTable};

use super::Local;
use crate::{
    BlockId, Constant, DebugRecord, Draft, GlobalId, Instruction, Module, Name, Op, Pos, TypeId, Use, ValueId,
};

#[derive(Clone, Debug)]
pub struct BasicBlock {
    pub name: Name,
    pub function: GlobalId,
    pub first: Option<ValueId>,
    pub last: Option<ValueId>,
    pub is_erased: bool,
    /// The terminators that lead here, the oldest first.
    pub(crate) edges: Vec<Use>,
    /// Debug records that wait for a new terminator.
    pub(crate) trailing_records: Vec<DebugRecord>,
}

impl BasicBlock {
    pub(crate) fn new(function: GlobalId) -> BasicBlock {
        let (edges, trailing_records) = (Vec::new(), Vec::new());
        BasicBlock { name: Name::None, function, first: None, last: None, is_erased: false, edges, trailing_records }
    }
}

impl Index<BlockId> for Module {
    type Output = BasicBlock;
    #[inline]
    fn index(&self, block: BlockId) -> &BasicBlock {
        &self.blocks[block]
    }
}

/// Reading the graph.
impl Module {
    pub fn block(&self, block: BlockId) -> &BasicBlock {
        &self.blocks[block]
    }

    /// Empty if it is only numbered.
    pub fn block_name(&self, block: BlockId) -> &str {
        self[block].name.text().unwrap_or_default()
    }

    /// In order, the entry first. Empty for a declaration.
    pub fn blocks(&self, function: GlobalId) -> &[BlockId] {
        self.function(function).map_or(&[], |function| &function.blocks)
    }

    /// Of a function that has a body.
    pub fn entry(&self, function: GlobalId) -> BlockId {
        self.blocks(function)[0]
    }

    pub fn is_entry(&self, block: BlockId) -> bool {
        self.blocks(self[block].function).first() == Some(&block)
    }

    /// The block that follows in the text.
    pub fn next_block(&self, block: BlockId) -> Option<BlockId> {
        self.blocks(self[block].function).iter().copied().skip_while(|&other| other != block).nth(1)
    }

    /// The instructions of a function, in order.
    pub fn body(&self, function: GlobalId) -> impl Iterator<Item = ValueId> + Clone {
        self.blocks(function).iter().flat_map(|&block| self.insts(block))
    }

    /// [`body`](Self::body), each with its data.
    pub fn instructions(&self, function: GlobalId) -> impl Iterator<Item = (ValueId, &Instruction)> {
        self.body(function).map(|inst| (inst, &self[inst]))
    }

    /// `None` while the block is being built.
    #[inline]
    pub fn terminator_of(&self, block: BlockId) -> Option<ValueId> {
        self[block].last.filter(|&last| self[last].op.is_terminator())
    }

    #[inline]
    pub fn terminator(&self, block: BlockId) -> Option<&Instruction> {
        Some(&self[self.terminator_of(block)?])
    }

    /// The terminator of a block that is known to have one.
    #[track_caller]
    pub fn end(&self, block: BlockId) -> ValueId {
        self.terminator_of(block).expect("the block has a terminator")
    }

    /// One for each edge.
    pub fn succs(&self, block: BlockId) -> &[BlockId] {
        self.terminator(block).map_or(&[], |end| &end.blocks)
    }

    /// One for each edge, the newest first.
    pub fn preds(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + Clone {
        self.edges_to(block).filter_map(|edge| self.block_of(edge.user))
    }

    /// The terminators that lead to `block`, each with the index of that successor. The newest comes first.
    pub fn edges_to(&self, block: BlockId) -> impl DoubleEndedIterator<Item = Use> + Clone {
        self[block].edges.iter().rev().copied()
    }

    /// The source of the only edge that leads here.
    pub fn single_pred(&self, block: BlockId) -> Option<BlockId> {
        let mut preds = self.preds(block);
        let first = preds.next();
        if preds.next().is_none() { first } else { None }
    }

    /// The source of all edges that lead here.
    pub fn unique_pred(&self, block: BlockId) -> Option<BlockId> {
        let first = self.preds(block).next()?;
        self.preds(block).all(|pred| pred == first).then_some(first)
    }

    pub fn single_succ(&self, block: BlockId) -> Option<BlockId> {
        if let [only] = self.succs(block) { Some(*only) } else { None }
    }

    pub fn unique_succ(&self, block: BlockId) -> Option<BlockId> {
        let (&first, rest) = self.succs(block).split_first()?;
        rest.iter().all(|&succ| succ == first).then_some(first)
    }

    /// The block where a use takes place: for a phi, that which the value comes from.
    pub fn block_of_use(&self, at: Use) -> Option<BlockId> {
        let user = self.instruction(at.user)?;
        if user.op == Op::Phi { Some(user.blocks[at.index]) } else { self.block_of(at.user) }
    }

    /// The blocks of `function` that a `blockaddress` names.
    fn taken_blocks_of(&self, function: GlobalId) -> impl Iterator<Item = BlockId> {
        self.users(self[function].value).filter_map(|user| match self.as_constant(user) {
            Some(Constant::BlockAddress { block, .. }) => Some(*block),
            _ => None,
        })
    }

    pub fn is_address_taken(&self, block: BlockId) -> bool {
        self.taken_blocks_of(self[block].function).any(|taken| taken == block)
    }

    pub fn address_taken_blocks(&self) -> impl Iterator<Item = BlockId> {
        self.functions().flat_map(|(function, _)| self.taken_blocks_of(function))
    }

    /// The function as a graph, for dominators, loops and cycles.
    pub fn cfg(&self, function: GlobalId) -> Cfg<'_> {
        Cfg { ir: self, function }
    }
}

/// Changing the graph. Unless it says so, none of these touches a phi.
impl Module {
    /// Adds an empty block before `before`, or at the end.
    pub fn new_block(&mut self, function: GlobalId, name: &str, before: Option<BlockId>) -> BlockId {
        let block = self.blocks.push(BasicBlock::new(function));
        self.list_block(block, function, before);
        self.set_block_name(block, name);
        block
    }

    pub fn new_block_after(&mut self, earlier: BlockId, name: &str) -> BlockId {
        self.new_block(self[earlier].function, name, self.next_block(earlier))
    }

    /// Moves a block before `before`, or to the end of `function`, which need not be its own.
    pub fn move_block(&mut self, block: BlockId, function: GlobalId, before: Option<BlockId>) {
        if before == Some(block) {
            return;
        }
        let old = self[block].function;
        self.unlist_block(block);
        self.list_block(block, function, before);
        if old != function {
            for inst in self.insts(block).collect::<Vec<_>>() {
                self.move_name(Local::Value(inst), Some(old), Some(function));
            }
            self.move_name(Local::Block(block), Some(old), Some(function));
        }
    }

    pub fn move_block_after(&mut self, block: BlockId, earlier: BlockId) {
        self.move_block(block, self[earlier].function, self.next_block(earlier));
    }

    fn list_block(&mut self, block: BlockId, function: GlobalId, before: Option<BlockId>) {
        self.blocks[block].function = function;
        let list = &mut self.function_mut(function).expect("only a function has blocks").blocks;
        let place = before.and_then(|before| list.iter().rposition(|&other| other == before));
        list.insert(place.unwrap_or(list.len()), block);
    }

    fn unlist_block(&mut self, block: BlockId) {
        if let Some(function) = self.function_mut(self[block].function) {
            function.blocks.retain(|&other| other != block);
        }
    }

    /// Erases a block with its instructions. Nothing may lead to it or use them when the pass ends.
    pub fn erase_block(&mut self, block: BlockId) {
        while let Some(last) = self[block].last {
            self.erase(last);
        }
        if let Some(address) = self.address_of_block(block) {
            // The address must stay distinct from null.
            let one = self.i32(1);
            let stand_in = self.constant_cast(Op::IntToPtr, one, self.value_type(address));
            self.replace_uses(address, stand_in);
            self.remove_dead_constant_users(self[self[block].function].value);
        }
        self.move_name(Local::Block(block), Some(self[block].function), None);
        self.unlist_block(block);
        self.blocks[block].is_erased = true;
    }

    /// The `blockaddress` that names `block`, if there is one.
    pub fn address_of_block(&self, block: BlockId) -> Option<ValueId> {
        // A block that is only named so far has no function.
        let function = self.globals.get(self[block].function)?.value;
        self.constants.get(&(self.value_type(function), Constant::BlockAddress { function, block })).copied()
    }

    /// Changes a successor of a terminator. The edge becomes the newest of `target`, even if that is no change.
    pub fn set_successor(&mut self, end: ValueId, index: usize, target: BlockId) {
        let edge = Use { user: end, index };
        let old = std::mem::replace(&mut self.inst_mut(end).draft.blocks[index], target);
        self.blocks[old].edges.retain(|&known| known != edge);
        self.blocks[target].edges.push(edge);
    }

    pub fn replace_successor(&mut self, end: ValueId, old: BlockId, new: BlockId) {
        for index in 0..self[end].blocks.len() {
            if old != new && self[end].blocks[index] == old {
                self.set_successor(end, index, new);
            }
        }
    }

    /// Swaps the two targets of a `br`. Each edge keeps its place among the predecessors.
    pub fn swap_successors(&mut self, branch: ValueId) {
        let targets = &mut self.inst_mut(branch).draft.blocks;
        targets.swap(0, 1);
        let mut targets = targets.clone();
        targets.dedup();
        for target in targets {
            for edge in self.blocks[target].edges.iter_mut().filter(|edge| edge.user == branch) {
                edge.index = 1 - edge.index;
            }
        }
        // Branch weights are the last two operands.
        if let Some(weights) = self.value_attachment(branch, "prof")
            && let [kind @ .., yes, no] = self.md_operands(weights)
            && !kind.is_empty()
        {
            let swapped = self.intern_md(crate::Metadata::Tuple([kind, &[*no, *yes]].concat().into()));
            self.set_attachment(branch, "prof", Some(swapped));
        }
    }

    /// Makes all that leads to `old` lead to `new`. The phis that `old` itself leads to then name `new`.
    pub fn replace_block(&mut self, old: BlockId, new: BlockId) {
        for edge in self.edges_to(old).collect::<Vec<_>>() {
            self.set_successor(edge.user, edge.index, new);
        }
        if let Some(address) = self.address_of_block(old) {
            let function = self[self[new].function].value;
            let moved = self.constant(self.value_type(function), Constant::BlockAddress { function, block: new });
            self.replace_uses(address, moved);
            self.remove_dead_constant_users(self[self[old].function].value);
        }
        for succ in self.succs(old).to_vec() {
            self.replace_incoming_block(succ, old, new);
        }
    }

    pub fn add_case(&mut self, switch: ValueId, value: ValueId, target: BlockId) {
        let draft = &mut self.inst_mut(switch).draft;
        let edge = Use { user: switch, index: draft.blocks.len() };
        draft.operands.push(value);
        draft.blocks.push(target);
        self.blocks[target].edges.push(edge);
    }

    /// Removes the case that is successor `index`. The last case takes its place.
    pub fn remove_case(&mut self, switch: ValueId, index: usize) {
        let last = self[switch].blocks.len() - 1;
        let target = self[switch].blocks[last];
        if index != last {
            self.set_successor(switch, index, target);
        }
        self.blocks[target].edges.retain(|&edge| edge != Use { user: switch, index: last });
        let draft = &mut self.inst_mut(switch).draft;
        draft.operands.swap_remove(index);
        draft.blocks.pop();
    }

    /// Moves `first` and all after it to a new block, to which the old one then jumps. Phis further on follow.
    pub fn split_block(&mut self, first: ValueId, name: &str) -> BlockId {
        let old = self[first].parent;
        let new = self.new_block_after(old, name);
        let records = std::mem::take(self.records_mut(first));
        self.splice(&self.insts_from(first).collect::<Vec<_>>(), Pos::End(new));
        self.blocks[old].trailing_records = records;
        self.add_jump(old, new, first);
        for succ in self.succs(new).to_vec() {
            self.replace_incoming_block(succ, old, new);
        }
        new
    }

    /// Moves all before `first` to a new block, which takes over the predecessors and jumps to the old one.
    pub fn split_block_before(&mut self, first: ValueId, name: &str) -> BlockId {
        let old = self[first].parent;
        let new = self.new_block(self[old].function, name, Some(old));
        self.splice(&self.insts(old).take_while(|&inst| inst != first).collect::<Vec<_>>(), Pos::End(new));
        self.blocks[new].trailing_records = std::mem::take(self.records_mut(first));
        for pred in self.preds(old).collect::<Vec<_>>() {
            self.replace_successor(self.end(pred), old, new);
            self.replace_incoming_block(old, pred, new);
        }
        self.add_jump(new, old, first);
        new
    }

    fn add_jump(&mut self, from: BlockId, to: BlockId, origin: ValueId) {
        let jump = self.insert(Pos::End(from), Draft::jump(to), "");
        self.set_loc(jump, self[origin].loc());
        self.set_origin(jump, origin);
    }
}

impl Draft {
    pub fn jump(target: BlockId) -> Draft {
        Draft { blocks: vec![target], ..Draft::new(Op::Br, TypeId::VOID, &[]) }
    }

    pub fn fork(condition: ValueId, yes: BlockId, no: BlockId) -> Draft {
        Draft { blocks: vec![yes, no], ..Draft::new(Op::Br, TypeId::VOID, &[condition]) }
    }
}

/// One function's blocks, as a [`Graph`].
#[derive(Clone, Copy)]
pub struct Cfg<'m> {
    ir: &'m Module,
    function: GlobalId,
}

/// The blocks of all functions share one range of numbers, so tables for one function are sparse.
impl graph::Node for BlockId {
    type Table<V: Clone + Default> = SparseTable<BlockId, V>;
}

impl Edges for Module {
    type Node = BlockId;

    fn succs(&self, block: BlockId) -> &[BlockId] {
        Module::succs(self, block)
    }

    fn preds(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + Clone {
        Module::preds(self, block)
    }

    fn takes_hoisted_code(&self, block: BlockId, _header: BlockId) -> bool {
        self.terminator(block).is_none_or(|end| !matches!(end.op, Op::Invoke | Op::CallBr | Op::Resume))
    }
}

impl Edges for Cfg<'_> {
    type Node = BlockId;

    fn succs(&self, block: BlockId) -> &[BlockId] {
        self.ir.succs(block)
    }

    fn preds(&self, block: BlockId) -> impl DoubleEndedIterator<Item = BlockId> + Clone {
        self.ir.preds(block)
    }

    fn takes_hoisted_code(&self, block: BlockId, header: BlockId) -> bool {
        self.ir.takes_hoisted_code(block, header)
    }
}

impl Graph for Cfg<'_> {
    fn nodes(&self) -> impl Iterator<Item = BlockId> {
        self.ir.blocks(self.function).iter().copied()
    }
}
