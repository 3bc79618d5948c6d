//! Debug variables during allocation. Their instructions are taken out so that they cannot change the code; where each
//! variable is follows its register through splitting and spilling; and the rewriter puts new instructions in.
//!
//! ```text
//! DBG_VALUE %0, $noreg, !1, !DIExpression()   =>   DBG_VALUE $vgpr0, $noreg, !1, ...;  DBG_VALUE %stack.0, 0, !1, ...
//! ```

mod put_back;

use indexmap::IndexMap;
use mir::ir::{Expression, MdId, dw_op};
use mir::{DebugLoc, Error, Function, Inst, Operand, Properties, Reg, Result, Traits, op};
use rustc_hash::FxBuildHasher;

use crate::analysis::Scopes;
use crate::liveness::{LIVE_INTERVALS, LiveIntervals, Slot};
use crate::{Context, Group, Keeps, Pass};

/// Leaves [`DebugVariables`] in the context.
pub static LIVE_DEBUG_VARIABLES: Pass = Pass {
    name: "livedebugvars",
    new_name: "require<livedebugvars>",
    title: "Debug Variable Analysis",
    sentence: "Takes the debug instructions out for the time of register allocation, and remembers what they said.",
    group: Group::Analysis,
    sets: Properties::TRACKS_DEBUG_VALUES,
    requires: &[&LIVE_INTERVALS],
    keeps: Keeps::All,
    run: |func, cx| DebugVariables::take_out(func, cx.require()?).map(|variables| cx.put(variables)),
    discard: Some(Context::discard::<DebugVariables>),
    ..Pass::BASE
};

/// What one debug value says.
#[derive(Clone, PartialEq)]
struct Place {
    /// All different.
    operands: Vec<Operand>,
    expression: Vec<u64>,
    is_indirect: bool,
    is_list: bool,
    /// It says that the variable is nowhere.
    is_unknown: bool,
}

impl Place {
    /// Changes each operand, and merges those that then are the same.
    fn map(&self, mut change: impl FnMut(Operand) -> Operand) -> Place {
        let (mut operands, mut numbers) = (Vec::new(), Vec::new());
        for operand in self.operands.iter().map(|&operand| change(operand)) {
            let number = operands.iter().position(|&known| known == operand).unwrap_or(operands.len());
            operands.extend((number == operands.len()).then_some(operand));
            numbers.push(number as u64);
        }
        let mut expression = Vec::new();
        for (code, arguments) in Expression(&self.expression).operations() {
            let renumbered =
                |&old: &u64| numbers.get(old as usize).copied().filter(|_| code == dw_op::ARG).unwrap_or(old);
            expression.extend(std::iter::once(code).chain(arguments.iter().map(renumbered)));
        }
        Place { operands, expression, ..*self }
    }
}

#[derive(Clone)]
struct Stay {
    start: Slot,
    end: Slot,
    place: Place,
}

struct Variable {
    node: MdId,
    /// Its first debug value.
    origin: Inst,
    /// Sorted and disjoint.
    stays: Vec<Stay>,
    /// The starts that were moved to the beginning of the variable's scope.
    trimmed: Vec<Slot>,
}

/// A variable is told apart by its node, its fragment, and the call that it was inlined at.
type Identity = (MdId, Option<(u64, u64)>, DebugLoc);

#[derive(Default)]
pub struct DebugVariables {
    variables: IndexMap<Identity, Variable, FxBuildHasher>,
    labels: Vec<(Inst, Slot)>,
}

fn inlined_at(func: &Function, inst: Inst) -> DebugLoc {
    func.ir.location(func[inst].loc?)?.inlined_at
}

impl DebugVariables {
    fn take_out(func: &mut Function, live: &LiveIntervals) -> Result<DebugVariables> {
        let (mut all, has_info) = (DebugVariables::default(), func.ir.subprogram_of(func.id).is_some());
        for inst in func.body().filter(|&inst| func[inst].is_debug()).collect::<Vec<_>>() {
            let before = live.slots.before(func, inst);
            let slot = if before.inst().is_some() { before.reg() } else { before };
            if has_info
                && (func.traits.contains(Traits::DEBUG_INST_REFS)
                    || matches!(func[inst].opcode(), op::DBG_INSTR_REF | op::DBG_PHI))
            {
                return Err(Error::unsupported("debug instruction references in the greedy allocator").on(inst));
            } else if has_info && func[inst].opcode() == op::DBG_LABEL {
                let key = |inst: Inst| (func[inst].op(0), inlined_at(func, inst));
                let is_new = !all.labels.iter().any(|&(other, at)| at == slot && key(other) == key(inst));
                all.labels.extend(is_new.then_some((inst, slot)));
            } else if has_info {
                all.note_value(func, live, inst, slot).ok_or_else(|| Error::crash("malformed debug value").on(inst))?;
            }
            func.erase(inst);
        }
        let scopes = all.variables.keys().any(|key| key.2.is_some()).then(|| Scopes::new(func));
        for (&(_, _, call), variable) in &mut all.variables {
            variable.extend_stays(func, live);
            let scope = || scopes.as_ref()?.stretches_around(func, (func[variable.origin].loc?, Some(call?)));
            variable.trim_to(func, live, scope().unwrap_or_default());
        }
        Ok(all)
    }

    fn note_value(&mut self, func: &Function, live: &LiveIntervals, inst: Inst, slot: Slot) -> Option<()> {
        let data = &func[inst];
        let (node, expression) = (data.debug_variable()?, func.ir.expression(data.debug_expression()?)?);
        let operands: Vec<Operand> = data.debug_locations().map(|index| data.op(index)).collect();
        let is_lost = operands.iter().any(|it| it.is_virt() && live[it.reg()].query(slot).value_out_or_dead.is_none());
        let is_list = data.opcode() == op::DBG_VALUE_LIST;
        let is_unknown = is_lost || operands.is_empty() || operands.iter().any(|it| it.as_reg() == Some(Reg::NONE));
        let place = Place {
            is_unknown,
            operands,
            expression: expression.0.to_vec(),
            is_indirect: !is_list && !is_lost && data.op(1).is_imm(),
            is_list,
        };
        let place = place.map(|operand| if is_lost { Reg::NONE.into() } else { operand });
        let new = || Variable { node, origin: inst, stays: Vec::new(), trimmed: Vec::new() };
        let variable = self.variables.entry((node, expression.fragment(), inlined_at(func, inst))).or_insert_with(new);
        variable.stays.pop_if(|last| last.start == slot);
        variable.stays.push(Stay { start: slot, end: slot.next_slot(), place });
        Some(())
    }

    /// Moves the variables in `old` to whichever of the `new` registers is live. Elsewhere they stay, for a stack slot.
    pub(crate) fn follow_split(&mut self, live: &LiveIntervals, old: Reg, new: &[Reg]) {
        let is_in_old = |stay: &Stay| stay.place.operands.iter().any(|operand| operand.reg() == old);
        for variable in self.variables.values_mut().filter(|variable| variable.stays.iter().any(is_in_old)) {
            for &reg in new {
                for mut stay in std::mem::take(&mut variable.stays) {
                    let segments =
                        if is_in_old(&stay) { &live[reg].segments[live[reg].find(stay.start)..] } else { &[] };
                    for segment in segments.iter().take_while(|segment| segment.start < stay.end) {
                        let (start, end) = (segment.start.max(stay.start), segment.end.min(stay.end));
                        variable.insert(Stay { end: start, ..stay.clone() });
                        variable.insert(Stay {
                            start,
                            end,
                            place: stay.place.map(|it| if it.reg() == old { it.with_reg(reg) } else { it }),
                        });
                        stay.start = end;
                    }
                    variable.insert(stay);
                }
            }
        }
    }
}

impl Variable {
    /// The position of the first stay that ends after `slot`.
    fn find(&self, slot: Slot) -> usize {
        self.stays.partition_point(|stay| stay.end <= slot)
    }

    /// Fills a gap, joining equal neighbours.
    fn insert(&mut self, mut stay: Stay) {
        let mut at = self.find(stay.start);
        if stay.start >= stay.end {
            return;
        }
        if self.stays.get(at).is_some_and(|next| next.start == stay.end && next.place == stay.place) {
            stay.end = self.stays.remove(at).end;
        }
        if self.stays[..at].last().is_some_and(|before| before.end == stay.start && before.place == stay.place) {
            at -= 1;
            stay.start = self.stays.remove(at).start;
        }
        self.stays.insert(at, stay);
    }

    /// Makes each stay last until the next, the end of its block, or the death of a register; then a copy may take over.
    fn extend_stays(&mut self, func: &Function, live: &LiveIntervals) {
        let mut pending: std::collections::VecDeque<Stay> = self.stays.iter().cloned().collect();
        while let Some(Stay { start, end: first_end, place }) = pending.pop_front() {
            let at = self.find(start);
            if place.is_unknown || place.operands.iter().all(|it| it.is_phys()) || self.stays[at].end != first_end {
                continue;
            }
            let death = |operand: &Operand| live[operand.reg()].segment_at(start).map(|segment| segment.end);
            let block_end = live.slots.end(start.block());
            let end = place.operands.iter().filter_map(death).fold(block_end, Slot::min);
            let next = self.stays.get(at + 1).map(|next| next.start).filter(|&next| next <= end);
            self.insert(Stay { start: first_end, end: next.unwrap_or(end), place: place.clone() });
            let dying: Vec<Operand> = place.operands.iter().copied().filter(|it| death(it) == Some(end)).collect();
            let heirs: Option<Vec<Operand>> =
                dying.iter().map(|&operand| self.heir(func, live, &place, operand, end)).collect();
            if let Some(heirs) = heirs.filter(|_| next.is_none() && end < block_end) {
                let place =
                    place.map(|operand| dying.iter().position(|&it| it == operand).map_or(operand, |at| heirs[at]));
                pending.push_back(Stay { start: end, end: end.next_slot(), place });
                pending.back().into_iter().for_each(|stay| self.insert(stay.clone()));
            }
        }
    }

    /// A copy of `operand`, made while the variable was at `place`, that is still good at `slot`.
    fn heir(
        &self,
        func: &Function,
        live: &LiveIntervals,
        place: &Place,
        operand: Operand,
        slot: Slot,
    ) -> Option<Operand> {
        let copies = func.uses(operand.reg()).filter(|&at| func[at.inst].is_copy() && func[at].sub().is_none());
        copies.filter(|_| operand.sub().is_none()).find_map(|at| {
            let (to, made) = (func[at.inst].op(0).part(), live.slot(func, at.inst));
            let value = live[to.reg].value_at(made.reg())?;
            let was_there = self.stays.get(self.find(made.early())).is_some_and(|stay| stay.place == *place);
            (was_there && live[to.reg].value_at(slot) == Some(value)).then(|| to.into())
        })
    }

    /// Cuts the stays that cross an edge of the variable's scope, or splitting would spread debug values outside it.
    fn trim_to(&mut self, func: &Function, live: &LiveIntervals, scope: &[(Inst, Inst)]) {
        let mut cut_off: Option<Stay> = None;
        for &(first, last) in scope {
            let start =
                if func.prev(first).is_none() { live.slots.before(func, first) } else { live.slot(func, first) };
            let end = live.slot(func, last).next_entry();
            if let Some(rest) = cut_off.take().filter(|rest| start < rest.end) {
                self.insert(Stay { start, ..rest });
            }
            let at = self.find(start);
            if let Some(stay) = self.stays.get_mut(at).filter(|stay| stay.start < start) {
                stay.start = start;
                self.trimmed.push(start);
            }
            let at = self.find(end);
            if let Some(stay) = self.stays.get_mut(at).filter(|stay| stay.start < end) {
                cut_off = Some(stay.clone());
                stay.end = end;
            }
        }
    }
}
