//! Repeats, at the top of each block, the debug values that hold on every way into it, and follows them into spills.
//!
//! ```text
//! bb.0: DBG_VALUE $vgpr0, $noreg, !x          bb.0: DBG_VALUE $vgpr0, $noreg, !x
//! bb.1: ...                             =>    bb.1: DBG_VALUE $vgpr0, $noreg, !x; ...
//! ```

use std::collections::BTreeSet;

use cranelift_entity::SecondaryMap;
use indexmap::IndexMap;
use mir::ir::{Expression, MdId, dw_op};
use mir::{At, Block, FrameIndex, Function, Inst, MemBase, Operand, Reg, Result, build, op};
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use crate::analysis::{Instance, Scopes, emitting_unit};
use crate::{Context, Group, Pass};

pub static PASS: Pass = Pass {
    name: "livedebugvalues",
    new_name: "live-debug-values",
    title: "Live DEBUG_VALUE analysis",
    sentence: "Carries what debug values say about variables into the blocks that follow.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

pub trait Hooks {
    /// The register that calls keep, whatever their operands say.
    fn stack_pointer(&self) -> Reg;

    /// The register from which stack objects are addressed.
    fn frame_register(&self, func: &Function) -> Reg;
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    /// A register or a constant.
    Operand(Operand),
    /// An offset from the frame register.
    Stack(i64),
}

/// That a variable can be computed from some places.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Fact {
    variable: Instance,
    expression: MdId,
    places: SmallVec<[Place; 1]>,
}

/// Facts by number, which is the order in which they were first met.
type Holding = BTreeSet<usize>;

struct Flow<'f> {
    func: &'f Function,
    stack_pointer: Reg,
    /// Each with the debug value that it first came from.
    facts: IndexMap<Fact, Inst, FxBuildHasher>,
    /// Facts that start to hold after an instruction. As in llc, a block that is visited again adds its own again.
    moves: Vec<(Inst, usize)>,
}

/// Whether debug information will be written for `func`.
pub(crate) fn is_described(func: &Function) -> bool {
    func.ir.subprogram_of(func.id).and_then(|subprogram| emitting_unit(&func.ir, subprogram)).is_some()
}

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    if !is_described(func) {
        return Ok(());
    }
    if func.traits.contains(mir::Traits::DEBUG_INST_REFS) {
        return Err(mir::Error::unsupported("livedebugvalues with debugInstrRef"));
    }
    let hooks = cx.hooks::<dyn Hooks>()?;
    let mut flow = Flow { func, stack_pointer: hooks.stack_pointer(), facts: IndexMap::default(), moves: Vec::new() };
    let on_entry = flow.solve();
    let (Flow { facts, moves, .. }, base) = (flow, hooks.frame_register(func));
    let state = |func: &mut Function, at: At, fact: usize| {
        facts.get_index(fact).into_iter().for_each(|(fact, &origin)| emit_value(func, at, fact, origin, base));
    };
    for (inst, fact) in moves {
        state(func, func.after(inst).into(), fact);
    }
    for block in func.block_list() {
        on_entry[block].iter().for_each(|&fact| state(func, func.start(block).into(), fact));
    }
    Ok(())
}

impl Flow<'_> {
    /// What holds at the top of each block.
    fn solve(&mut self) -> SecondaryMap<Block, Holding> {
        let (func, scopes) = (self.func, Scopes::new(self.func));
        let order = func.reverse_post_order();
        let mut position: SecondaryMap<Block, usize> = SecondaryMap::new();
        func.blocks().enumerate().for_each(|(place, block)| position[block] = place);
        let mut on_entry: SecondaryMap<Block, Holding> = SecondaryMap::new();
        let mut on_exit: SecondaryMap<Block, Option<Holding>> = SecondaryMap::new();
        let mut round = order.clone();
        while !round.is_empty() {
            let mut is_stale: SecondaryMap<Block, bool> = SecondaryMap::new();
            for block in round {
                let mut incoming = func[block].preds().iter().filter_map(|&pred| on_exit[pred].as_ref());
                let first = incoming.next().cloned().unwrap_or_default();
                let mut holding = incoming.fold(first, |common, other| &common & other);
                // A block without source lines is in no scope, and lets everything through.
                if func.all_insts(block).any(|inst| func[inst].loc.is_some_and(|loc| func.loc_line(loc) != 0)) {
                    let covers = |&(first, last): &(Inst, Inst)| {
                        (position[func.block_of(first)]..=position[func.block_of(last)]).contains(&position[block])
                    };
                    holding.retain(|&fact| {
                        self.scope_of(&scopes, fact).is_none_or(|stretches| stretches.iter().any(covers))
                    });
                }
                if on_exit[block].is_some() && holding == on_entry[block] {
                    continue;
                }
                on_entry[block] = holding.clone();
                for head in func.insts(block).filter(|&head| !func[head].is_terminator()) {
                    func.bundle(head)
                        .filter(|&inst| !func[inst].is_bundle())
                        .for_each(|inst| self.step(inst, &mut holding));
                }
                if on_exit[block].replace(holding.clone()).unwrap_or_default() != holding {
                    func[block].succs().iter().for_each(|&succ| is_stale[succ] = true);
                }
            }
            round = order.iter().copied().filter(|&block| is_stale[block]).collect();
        }
        on_entry
    }

    fn scope_of<'s>(&self, scopes: &'s Scopes, fact: usize) -> Option<&'s [(Inst, Inst)]> {
        let (fact, &origin) = self.facts.get_index(fact)?;
        scopes.stretches_around(self.func, (self.func[origin].loc?, fact.variable.1))
    }

    fn places(&self, fact: usize) -> &[Place] {
        self.facts.get_index(fact).map_or(&[], |(fact, _)| &fact.places)
    }

    fn number(&mut self, fact: Fact, origin: Inst) -> usize {
        let entry = self.facts.entry(fact);
        let number = entry.index();
        entry.or_insert(origin);
        number
    }

    fn step(&mut self, inst: Inst, holding: &mut Holding) {
        let (func, data) = (self.func, &self.func[inst]);
        if data.is_debug_value() {
            self.read_value(inst, holding);
        }
        if data.is_meta() || holding.is_empty() {
            return;
        }
        let overwrites = |reg: Reg| {
            let is_kept = |def: Reg| data.is_call() && def == self.stack_pointer;
            data.defs().any(|def| def.is_phys() && func.facts.overlap(def.reg(), reg) && !is_kept(def.reg()))
                || reg != self.stack_pointer && data.operands().iter().any(|operand| operand.clobbers(reg))
        };
        holding.retain(|&fact| {
            !self
                .places(fact)
                .iter()
                .any(|place| matches!(place, Place::Operand(it) if it.is_reg() && overwrites(it.reg())))
        });
        // A register that the function saves for its caller is likely to keep the value for long.
        let is_saved = |reg| {
            func.frame.callee_saves_valid
                && func.frame.callee_saves.iter().any(|save| func.facts.overlap(save.reg, reg))
        };
        if data.is_copy() && data.op(1).is_kill() && is_saved(data.op(0).reg()) {
            self.follow(inst, holding, data.op(1).reg(), Place::Operand(data.op(0).reg().into()));
        }
        if let Some(slot) = spilled_to(func, inst) {
            let place = Place::Stack(func.frame[slot].offset);
            for lost in
                holding.clone().into_iter().filter(|&fact| self.places(fact).contains(&place)).collect::<Vec<_>>()
            {
                holding.remove(&lost);
                self.relocate(inst, lost, place, Place::Operand(Operand::NONE));
            }
            if let Some(reg) = spilled_reg(func, inst) {
                self.follow(inst, holding, reg, place);
            }
        }
    }

    fn read_value(&mut self, inst: Inst, holding: &mut Holding) {
        let (module, data) = (&*self.func.ir, &self.func[inst]);
        let (Some(variable), Some(expression)) = (data.debug_variable(), data.debug_expression()) else { return };
        let variable = (variable, data.loc.and_then(|loc| module.location(loc)?.inlined_at));
        let piece = |expression| module.expression(expression)?.fragment();
        let overlaps = |other: &Fact| {
            piece(expression)
                .zip(piece(other.expression))
                .is_none_or(|(a, b)| a.0 < b.0.saturating_add(b.1) && b.0 < a.0.saturating_add(a.1))
        };
        holding.retain(|&fact| {
            !self.facts.get_index(fact).is_some_and(|(other, _)| other.variable == variable && overlaps(other))
        });
        let place = |index| match data.op(index) {
            Operand::Reg(operand) => operand.reg.some().map(|reg| Place::Operand(reg.into())),
            constant @ (Operand::Imm(_) | Operand::TypedImm(_) | Operand::FloatImm(_)) => {
                Some(Place::Operand(constant))
            }
            _ => None,
        };
        if let Some(places) = data.debug_locations().map(place).collect() {
            holding.insert(self.number(Fact { variable, expression, places }, inst));
        }
    }

    /// Moves the first variable that is in `reg`, and as in llc no other.
    fn follow(&mut self, inst: Inst, holding: &mut Holding, reg: Reg, to: Place) {
        let from = Place::Operand(reg.into());
        if let Some(&old) = holding.iter().find(|&&fact| self.places(fact).contains(&from)) {
            holding.remove(&old);
            holding.extend(self.relocate(inst, old, from, to));
        }
    }

    fn relocate(&mut self, after: Inst, old: usize, from: Place, to: Place) -> Option<usize> {
        let (mut fact, origin) = self.facts.get_index(old).map(|(fact, &origin)| (fact.clone(), origin))?;
        fact.places.iter_mut().filter(|place| **place == from).for_each(|place| *place = to);
        let new = self.number(fact, origin);
        self.moves.push((after, new));
        Some(new)
    }
}

fn spilled_to(func: &Function, inst: Inst) -> Option<FrameIndex> {
    match &func[inst].mems[..] {
        [access] if let MemBase::Frame(slot) = access.base => {
            Some(slot).filter(|&slot| access.is_store() && func.frame.contains(slot))
        }
        _ => None,
    }
}

/// The first register that dies at a store, or at the instruction after it.
fn spilled_reg(func: &Function, store: Inst) -> Option<Reg> {
    let dies_next =
        |reg| func.next_any(store).is_some_and(|next| func[next].uses().any(|it| it.is_kill() && it.reg() == reg));
    func[store].uses().find(|it| it.is_kill() || it.reg().is_some() && dies_next(it.reg())).map(Operand::reg)
}

fn emit_value(func: &mut Function, at: At, fact: &Fact, origin: Inst, base: Reg) {
    let is_list = func[origin].opcode() == op::DBG_VALUE_LIST;
    let mut is_indirect = func[origin].is_indirect_debug_value();
    let mut expression = fact.expression;
    for (argument, place) in (0..).zip(&fact.places) {
        if let (&Place::Stack(offset), Some(old)) = (place, func.ir.expression(expression)) {
            let load = (is_list || is_indirect).then_some(dw_op::DEREF);
            let address: Vec<u64> = Expression::offset(offset).into_iter().chain(load).collect();
            let elements = old.with_applied(&address, argument, false);
            expression = func.ir_mut().intern_expression(&elements);
            is_indirect = true;
        }
    }
    let places =
        fact.places.iter().map(|place| if let &Place::Operand(operand) = place { operand } else { base.into() });
    let subject = [fact.variable.0, expression].map(Operand::Metadata);
    let new = match is_list {
        true => build(op::DBG_VALUE_LIST).ops(subject).ops(places),
        false => {
            build(op::DBG_VALUE).ops(places).op(if is_indirect { Operand::Imm(0) } else { Operand::NONE }).ops(subject)
        }
    };
    func.emit(at, new.derived_from(origin));
}
