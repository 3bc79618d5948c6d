//! Memory as one variable in SSA form, and the search for the last state of it that matters to an access.
//!
//! Only the writes of each block and the places of phis are kept. The state before an instruction is looked up from those,
//! so a pass can move and erase reads freely.

use ir_analysis::alias::{Location, Rules, Size};

use super::translate::Edge;
use crate::prelude::*;

pub const SEARCH_LIMIT: Flag<u32> =
    Flag::count("memssa-check-limit", 100, "How many writes the search for one that matters looks at.");

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// As the function found it.
    Entry,
    After(ValueId),
    /// Different states meet at the start of this block.
    Phi(BlockId),
}

impl State {
    pub fn block(self, ir: &Module) -> Option<BlockId> {
        match self {
            State::Entry => None,
            State::After(write) => Some(ir[write].parent),
            State::Phi(block) => Some(block),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Read,
    /// An access that is volatile or orders others is one too.
    Write,
}

pub struct States {
    pub rules: Rules,
    function: GlobalId,
    limit: u32,
    writes: FxHashMap<BlockId, Vec<ValueId>>,
    phis: FxHashSet<BlockId>,
}

impl States {
    pub fn new(ir: &Module, function: GlobalId, dominators: &mut Dominators, cx: &Context) -> States {
        let (rules, limit) = (Rules::new(function, cx), cx.get(SEARCH_LIMIT));
        let mut states = States { rules, function, limit, writes: FxHashMap::default(), phis: FxHashSet::default() };
        states.refresh(ir, dominators);
        states
    }

    /// For after writes have moved or blocks were added. As in llc, a phi stays when it is no longer needed.
    pub fn refresh(&mut self, ir: &Module, dominators: &mut Dominators) {
        self.writes.clear();
        let mut writing = Vec::new();
        for &block in ir.blocks(self.function).iter().filter(|&&block| dominators.is_reachable(block)) {
            let writes: Vec<ValueId> =
                ir.insts(block).filter(|&inst| self.role(ir, inst) == Some(Role::Write)).collect();
            if !writes.is_empty() {
                writing.push(block);
                self.writes.insert(block, writes);
            }
        }
        writing.extend(self.phis.iter().filter(|block| !self.writes.contains_key(block)));
        self.phis.extend(dominators.meeting_points(ir, &writing, |_| true));
    }

    /// For a write that is about to be erased.
    pub fn forget(&mut self, ir: &Module, write: ValueId) {
        if let Some(writes) = self.writes.get_mut(&ir[write].parent) {
            writes.retain(|&other| other != write);
        }
    }

    pub fn role(&self, ir: &Module, inst: ValueId) -> Option<Role> {
        use intrinsic::*;
        let (reads, writes) = match ir.intrinsic(inst) {
            Some(ASSUME | EXPERIMENTAL_NOALIAS_SCOPE_DECL | PSEUDOPROBE | ALLOW_RUNTIME_CHECK | ALLOW_UBSAN_CHECK) => {
                return None;
            }
            _ if ir[inst].op.is_call() && ir.touches_memory(inst) => {
                let access = self.rules.on(ir, None).effects(inst).overall();
                (access.reads(), access.writes())
            }
            _ => (ir.may_read(inst), ir.may_write(inst)),
        };
        if writes { Some(Role::Write) } else { reads.then_some(Role::Read) }
    }

    pub(crate) fn writes_in(&self, block: BlockId) -> &[ValueId] {
        self.writes.get(&block).map_or(&[], Vec::as_slice)
    }

    pub fn has_phi(&self, block: BlockId) -> bool {
        self.phis.contains(&block)
    }

    pub fn before(&self, ir: &Module, dominators: &Dominators, inst: ValueId) -> State {
        let block = ir[inst].parent;
        let writes = self.writes_in(block);
        match writes[..writes.partition_point(|&write| ir.comes_before(write, inst))].last() {
            Some(&write) => State::After(write),
            None if self.has_phi(block) => State::Phi(block),
            None => self.above(dominators, block),
        }
    }

    pub fn at_end(&self, dominators: &Dominators, block: BlockId) -> State {
        let own = |block| match self.writes_in(block).last() {
            Some(&write) => Some(State::After(write)),
            None => self.has_phi(block).then_some(State::Phi(block)),
        };
        std::iter::successors(Some(block), |&block| dominators.parent(block)).find_map(own).unwrap_or(State::Entry)
    }

    fn above(&self, dominators: &Dominators, block: BlockId) -> State {
        dominators.parent(block).map_or(State::Entry, |parent| self.at_end(dominators, parent))
    }

    /// The last state that may differ from earlier ones in what `inst` touches. With `ignores_itself`, a write in a loop
    /// does not count its own earlier rounds.
    pub fn last_change_for(
        &self,
        ir: &mut Module,
        dominators: &Dominators,
        inst: ValueId,
        ignores_itself: bool,
    ) -> State {
        let inst = match first_of_invariant_group(ir, dominators, inst) {
            Some(first) if ir.may_write(first) => return State::After(first),
            first => first.unwrap_or(inst),
        };
        if self.reads_constant(ir, dominators, inst) {
            return State::Entry;
        }
        let location = Location::of(ir, inst);
        let start = self.before(ir, dominators, inst);
        let mut search = Search { ir, dominators, states: self, asker: Some(inst), budget: self.limit };
        match search.run(start, location, None) {
            phi @ State::Phi(_) if ignores_itself && search.budget > 0 && search.ir.may_write(inst) => {
                search.run(phi, location, Some(State::After(inst)))
            }
            found => found,
        }
    }

    pub(crate) fn reads_constant(&self, ir: &Module, dominators: &Dominators, inst: ValueId) -> bool {
        let never_changes = |location| {
            ir.value_attachment(inst, "invariant.load").is_some() || self.rules.on(ir, dominators).is_constant(location)
        };
        ir[inst].op == Op::Load && Location::of(ir, inst).is_some_and(never_changes)
    }

    /// The last state up to `start` that may differ from earlier ones at `location`.
    pub fn last_change_at(&self, ir: &mut Module, dominators: &Dominators, start: State, location: Location) -> State {
        Search { ir, dominators, states: self, asker: None, budget: self.limit }.run(start, Some(location), None)
    }
}

/// The first access that `!invariant.group` ties to this one.
fn first_of_invariant_group(ir: &Module, dominators: &Dominators, inst: ValueId) -> Option<ValueId> {
    let is_member = |inst| ir.value_attachment(inst, "invariant.group").is_some() && !ir[inst].is_volatile();
    let pointer = ir.without_pointer_casts(ir[inst].address().filter(|_| is_member(inst))?);
    let members = ir
        .users(pointer)
        .filter(|&user| !ir.is_constant(pointer) && is_member(user) && ir[user].address() == Some(pointer));
    let first =
        members.fold(inst, |first, other| if dominators.value_dominates(ir, other, first) { other } else { first });
    (first != inst).then_some(first)
}

struct Search<'a> {
    ir: &'a mut Module,
    dominators: &'a Dominators,
    states: &'a States,
    /// A call has no location, and is compared as a whole.
    asker: Option<ValueId>,
    /// When this is used up, every write is taken to matter.
    budget: u32,
}

impl Search<'_> {
    /// It passes a phi only if nothing that matters lies on any path from there up to the state above the phi's block. The
    /// location can have another address on each of those paths.
    fn run(&mut self, start: State, location: Option<Location>, ignored: Option<State>) -> State {
        let (mut state, mut locations) = (self.climb(start, location, [None; 2]), vec![location]);
        let mut seen = FxHashSet::default();
        while let State::Phi(block) = state {
            let above = self.states.above(self.dominators, block);
            let mut pending = Vec::new();
            for path in std::mem::take(&mut locations) {
                self.add_inputs(block, path, &mut pending);
            }
            while let Some((from, path)) = pending.pop() {
                if !seen.insert((from, path)) {
                    continue;
                }
                let ignored = if path == location { ignored } else { None };
                match self.climb(from, path, [Some(above), ignored]) {
                    end if Some(end) == ignored => {}
                    end if end == above => locations.push(path),
                    State::Phi(inner) => self.add_inputs(inner, path, &mut pending),
                    _ => return state,
                }
            }
            let ends: Vec<State> = locations.iter().map(|&path| self.climb(above, path, [None; 2])).collect();
            let Some(latest) = ends.into_iter().reduce(|a, b| self.later(a, b)) else { break };
            state = latest;
        }
        state
    }

    /// Of two states on one chain.
    fn later(&self, a: State, b: State) -> State {
        match (a, b) {
            (State::After(x), State::After(y)) if !self.dominators.value_dominates(self.ir, x, y) => a,
            (_, State::After(_)) => b,
            _ => a,
        }
    }

    /// Goes up to a phi, one of the `stops`, or a write that matters.
    fn climb(&mut self, mut state: State, location: Option<Location>, stops: [Option<State>; 2]) -> State {
        while let State::After(write) = state {
            if stops.contains(&Some(state)) {
                break;
            }
            self.budget = self.budget.saturating_sub(1);
            if self.budget == 0 || self.matters(write, location) {
                break;
            }
            state = self.states.before(self.ir, self.dominators, write);
        }
        state
    }

    fn matters(&self, write: ValueId, location: Option<Location>) -> bool {
        let (ir, alias) = (&*self.ir, self.states.rules.on(self.ir, self.dominators));
        match (self.asker, location) {
            _ if matches!(ir.intrinsic(write), Some(intrinsic::INVARIANT_START | intrinsic::INVARIANT_END)) => false,
            (Some(load), _) if ir[load].op == Op::Load && ir[write].op == Op::Load => {
                (ir[load].is_volatile() && ir[write].is_volatile())
                    || ir[load].ordering() == Some(Ordering::SeqCst)
                    || ir[write].ordering().is_some_and(Ordering::acquires)
            }
            (_, Some(location)) => alias.mod_ref(write, location).writes(),
            (asker, None) => asker.is_none_or(|call| !alias.mod_ref_to(write, call).is_empty()),
        }
    }

    fn add_inputs(&mut self, block: BlockId, location: Option<Location>, pending: &mut Vec<(State, Option<Location>)>) {
        let dominators = self.dominators;
        for pred in self.ir.preds(block).filter(|&pred| dominators.is_reachable(pred)).collect::<Vec<_>>() {
            let there = location.map(|location| {
                let pointer =
                    Edge { block, pred, dominators }.find(self.ir, location.pointer).unwrap_or(location.pointer);
                // In a loop, the writes up there may belong to another round, in which the pointer was another.
                let size = if is_same_in_every_round(self.ir, pointer) { location.size } else { Size::Anywhere };
                Location { pointer, size, ..location }
            });
            pending.push((self.states.at_end(dominators, pred), there));
        }
    }
}

fn is_same_in_every_round(ir: &Module, pointer: ValueId) -> bool {
    let is_fixed = |pointer| ir.instruction(ir.without_pointer_casts(pointer)).is_none_or(|inst| inst.op == Op::Alloca);
    let pointer = ir.without_pointer_casts(pointer);
    match ir.instruction(pointer) {
        Some(inst) if ir.is_entry(inst.parent) => true,
        Some(gep) if gep.op == Op::GetElementPtr => {
            is_fixed(gep.operands[0]) && gep.operands[1..].iter().all(|&index| ir.as_int(index).is_some())
        }
        _ => is_fixed(pointer),
    }
}
