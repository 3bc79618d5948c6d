//! The `.Ltmp` labels that DWARF would refer to: where scopes open and close, where a variable's place changes, and
//! after calls. They are kept because they decide which `.loc` directives follow, and so that the code reads as llc's.

use codegen::analysis::{Instance, Scopes};
use indexmap::IndexMap;
use mir::ir::{self, MdId};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::places::location;
use amdgpu::prelude::*;

#[derive(Default)]
pub(super) struct Labels {
    pub before: FxHashSet<Inst>,
    pub after: FxHashSet<Inst>,
}

impl Labels {
    pub fn of(func: &Function, subprogram: MdId) -> Labels {
        let mut labels = Labels::default();
        if func.ir.di(subprogram).is_some_and(|node| node.has_flag("flags", "DIFlagAllCallsDescribed")) {
            labels.after.extend(func.body().filter(|&inst| func[inst].is_call()));
            labels.before.extend(func.body().filter(|&inst| func[inst].is_call() && func[inst].is_return()));
        }
        let scopes = Scopes::new(func);
        if scopes.is_empty() {
            return labels;
        }
        for (first, last) in scopes.all_stretches() {
            labels.before.insert(first);
            labels.after.insert(last);
        }
        let mut source_labels: IndexMap<_, Inst, FxBuildHasher> = IndexMap::default();
        for inst in func.body().filter(|&inst| func[inst].opcode() == op::DBG_LABEL) {
            source_labels.insert(
                (func[inst].op(0).as_metadata(), location(func, inst).and_then(|place| place.inlined_at)),
                inst,
            );
        }
        labels.before.extend(source_labels.into_values());
        let order = positions(func);
        for ((variable, inlined_at), mut history) in histories(func) {
            if let Some(stretches) = scopes.stretches_around(func, (variable, inlined_at)).filter(|it| !it.is_empty()) {
                history.trim(stretches, &order);
            }
            let is_parameter = func.ir.di(variable).is_some_and(|node| node.uint("arg") != 0);
            let from_start = if is_parameter && func.ir.di_subprogram(variable) == Some(subprogram) {
                history.opening_constants(func)
            } else {
                0
            };
            for event in history.events.iter().skip(from_start).filter(|event| !event.is_dropped) {
                let set = if event.is_clobber { &mut labels.after } else { &mut labels.before };
                set.insert(event.inst);
            }
        }
        labels
    }
}

/// An instruction that leaves no code has the position of the one before it.
fn positions(func: &Function) -> FxHashMap<Inst, u32> {
    let mut position = 0;
    let next = |inst: Inst| {
        position += u32::from(!func[inst].is_meta());
        (inst, position)
    };
    func.body().map(next).collect()
}

/// A debug value, or an instruction that overwrites the place that one named.
struct Event {
    inst: Inst,
    is_clobber: bool,
    /// The event that ends this value.
    end: Option<usize>,
    is_dropped: bool,
}

/// What happens to one variable.
#[derive(Default)]
struct History {
    events: Vec<Event>,
    /// The values that have not ended.
    live: Vec<usize>,
}

fn expression(func: &Function, value: Inst) -> Option<ir::Expression<'_>> {
    func.ir.expression(func[value].debug_expression()?)
}

fn pieces_overlap(func: &Function, a: Inst, b: Inst) -> bool {
    let piece = |value| expression(func, value)?.fragment();
    piece(a).zip(piece(b)).is_none_or(|(a, b)| a.0 < b.0.saturating_add(b.1) && b.0 < a.0.saturating_add(a.1))
}

fn regs_of(func: &Function, value: Inst) -> impl Iterator<Item = Reg> {
    func[value].debug_locations().filter_map(move |index| func[value].op(index).reg().some())
}

impl History {
    /// Adds an event that ends the live values for which `ends` holds.
    fn add(&mut self, inst: Inst, is_clobber: bool, ends: impl Fn(Inst) -> bool) {
        let ended: Vec<usize> = self.live.extract_if(.., |live| ends(self.events[*live].inst)).collect();
        if is_clobber && ended.is_empty() {
            return;
        }
        if !self.events.last().is_some_and(|last| is_clobber && last.is_clobber && last.inst == inst) {
            self.events.push(Event { inst, is_clobber, end: None, is_dropped: false });
        }
        let index = self.events.len() - 1;
        ended.into_iter().for_each(|ended| self.events[ended].end = Some(index));
        self.live.extend((!is_clobber).then_some(index));
    }

    /// Drops the values that hold nowhere in the variable's scope, and the clobbers that end only those.
    fn trim(&mut self, stretches: &[(Inst, Inst)], order: &FxHashMap<Inst, u32>) {
        let mut is_needed = vec![false; self.events.len()];
        for index in 0..self.events.len() {
            let event = &self.events[index];
            let (start, end) = (order[&event.inst], event.end.map(|end| order[&self.events[end].inst]));
            let meets = |&(first, last): &(Inst, Inst)| match end {
                Some(end) => order[&first] <= end && (end <= order[&last] || start < order[&last]),
                None => start < order[&last],
            };
            let is_kept = is_needed[index] || !event.is_clobber && stretches.iter().any(meets);
            event.end.filter(|_| is_kept).into_iter().for_each(|end| is_needed[end] = true);
            self.events[index].is_dropped = !is_kept;
        }
    }

    /// How many of a parameter's first events are constants that hold from the function's own label on.
    fn opening_constants(&self, func: &Function) -> usize {
        let is_opening = |&(index, event): &(usize, &Event)| {
            let is_new_piece =
                self.events[..index].iter().all(|earlier| !pieces_overlap(func, earlier.inst, event.inst));
            !event.is_clobber && regs_of(func, event.inst).next().is_none() && is_new_piece
        };
        self.events.iter().enumerate().take_while(is_opening).count()
    }
}

fn histories(func: &Function) -> IndexMap<Instance, History, FxBuildHasher> {
    let mut histories: IndexMap<Instance, History, FxBuildHasher> = IndexMap::default();
    let last_block = func.blocks().last();
    for block in func.blocks() {
        for inst in func.insts(block) {
            if let Some(variable) = func[inst].debug_variable().filter(|_| func[inst].is_debug_value()) {
                let history =
                    histories.entry((variable, location(func, inst).and_then(|place| place.inlined_at))).or_default();
                let repeats = |last: &Event| {
                    !last.is_clobber
                        && func[last.inst].operands() == func[inst].operands()
                        && func[last.inst].loc == func[inst].loc
                };
                if !history.events.last().is_some_and(repeats) {
                    history.add(inst, false, |value| pieces_overlap(func, value, inst));
                }
            } else if !func[inst].is_meta() {
                let ends = |value| {
                    !expression(func, value).is_some_and(|it| it.is_entry_value())
                        && regs_of(func, value).any(|reg| overwrites(func, inst, reg))
                };
                histories
                    .values_mut()
                    .filter(|history| !history.live.is_empty())
                    .for_each(|history| history.add(inst, true, ends));
            }
        }
        if let Some(last) = func.last_inst(block).filter(|_| Some(block) != last_block) {
            histories.values_mut().for_each(|history| history.add(last, true, |_| true));
        }
    }
    histories
}

/// Calls keep the stack pointer, and a debugger knows what prologue and epilogue do to the frame's register.
fn overwrites(func: &Function, inst: Inst, reg: Reg) -> bool {
    let (data, info) = (&func[inst], func.info());
    let moves_frame = data.flags.intersects(InstFlags::FRAME_SETUP | InstFlags::FRAME_DESTROY);
    let is_excused = |def: Reg| {
        data.is_call() && def == reg::SGPR32 || moves_frame && [info.frame_pointer, info.stack_pointer].contains(&def)
    };
    data.defs().any(|def| func.facts.overlap(def.reg(), reg) && !is_excused(def.reg()))
        || reg != reg::SGPR32 && data.operands().iter().any(|operand| operand.clobbers(reg))
}
