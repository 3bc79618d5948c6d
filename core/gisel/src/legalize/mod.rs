//! Rewrites generic instructions until the target can do each of them on the types that it has.
//!
//! ```text
//! %2:_(s8) = G_ADD %0, %1     %3:_(s32) = G_ANYEXT %0     (and %4 from %1)
//!                        =>   %5:_(s32) = G_ADD %3, %4
//!                             %2:_(s8) = G_TRUNC %5
//! ```
//!
//! The casts, merges and unmerges that a step leaves are *artifacts*. They are given the chance to cancel against each other
//! before they are asked to be legal themselves.

mod artifacts;
mod block_moves;
mod elements;
pub mod lower;
mod memory;
mod narrow;
mod parts;
mod rules;
mod shifts;
mod site;
mod vectors;
mod widen;
mod writing;

use std::cell::RefCell;

use mir::{Error, Function, Inst, Opcode, Result, op};
pub use rules::{Action, Query, Slot, custom, legal, lower, when};
use rustc_hash::FxHashMap;
pub use site::Site;

use crate::stack::Stack;
use crate::{Builder, Generic, known};

mod prelude {
    pub use mir::ir::Int;
    pub use mir::op::*;
    pub use mir::{InstFlags, Llt, Opcode, Operand, Reg, build};

    pub use super::Done::{self, Changed, Refused, Replaced};
    pub use super::{Action, Site};
    pub use crate::{Constants, Dest, Generic, Types};

    pub const S1: Llt = Llt::S1;
    pub const S32: Llt = Llt::S32;
    pub const S64: Llt = Llt::S64;
}

pub trait Target: known::Hooks {
    fn action(&self, query: &Query) -> Action;

    /// Does [`Action::Custom`], which is also the action for every intrinsic.
    fn custom(&self, m: Site) -> Option<Done>;

    /// For an access with less than its natural alignment: 0 is slow, and `None` is not allowed.
    fn misaligned_speed(&self, bits: u32, space: u32, align: u64) -> Option<u32>;
    fn realigns_stack(&self, func: &Function) -> bool;
}

/// What a step has done with its instruction. A step that llc cannot take either gives `None`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Done {
    /// Others do its work, and it is to be erased.
    Replaced,
    /// It is to be looked at again.
    Changed,
    Kept,
    /// llc has a way, and we lack this part of it.
    Refused(&'static str),
    /// Its operands are not those of its intrinsic.
    Malformed,
}

const ARTIFACTS: [Opcode; 9] = [
    op::G_TRUNC,
    op::G_ZEXT,
    op::G_ANYEXT,
    op::G_SEXT,
    op::G_MERGE_VALUES,
    op::G_UNMERGE_VALUES,
    op::G_CONCAT_VECTORS,
    op::G_BUILD_VECTOR,
    op::G_EXTRACT,
];

/// Some rules lead in a circle, and llc then never ends. A line of rewrites may be this long, and one more for each instruction.
const MOST_GENERATIONS: usize = 500;

/// Gives the instruction that cannot be made legal, if there is one. The function is then left half done.
pub fn run(func: &mut Function, target: &dyn Target, inserts_are_artifacts: bool) -> Result<Option<Inst>> {
    let all: Vec<Inst> = func.reverse_post_order().into_iter().flat_map(|block| func.insts(block)).collect();
    let mut work = Work {
        builder: RefCell::new(Builder::watching(func)),
        target,
        inserts_are_artifacts,
        operations: Stack::default(),
        artifacts: Stack::default(),
        generations: all.iter().map(|&inst| (inst, 0)).collect(),
        most_generations: MOST_GENERATIONS + all.len(),
    };
    work.enlist(all);
    loop {
        let mut stuck = Vec::new();
        while let Some(inst) = work.next(|work| &mut work.operations)? {
            if !work.legalize(inst)? {
                if !work.is_artifact(inst) {
                    return Ok(Some(inst));
                }
                stuck.push(inst);
            }
        }
        // A new artifact may yet cancel one that is stuck.
        if !stuck.is_empty() && is_empty(&work.artifacts, work.builder.get_mut()) {
            return Ok(Some(stuck[0]));
        }
        stuck.into_iter().rev().for_each(|inst| work.artifacts.push(inst));
        while let Some(inst) = work.next(|work| &mut work.artifacts)? {
            work.combine(inst)?;
        }
        if is_empty(&work.operations, work.builder.get_mut()) {
            return Ok(None);
        }
    }
}

/// One action on one instruction, with nothing folded or shared. `None` if it cannot be done.
pub fn step(func: &mut Function, target: &dyn Target, inst: Inst, action: Action) -> Option<()> {
    let builder = RefCell::new(Builder::verbatim(func));
    let m = Site::new(&builder, target, inst);
    m.go_to(inst);
    match act(m, action)? {
        Done::Replaced if !func[inst].is_erased() => func.erase(inst),
        Done::Refused(_) => return None,
        _ => {}
    }
    Some(())
}

fn act(m: Site, action: Action) -> Option<Done> {
    match action {
        Action::Legal => Some(Done::Kept),
        Action::Impossible => None,
        Action::Widen(index, ty) => widen::apply(m, index, ty),
        Action::Narrow(index, ty) => narrow::apply(m, index, ty),
        Action::Fewer(index, ty) => vectors::fewer(m, index, ty),
        Action::More(index, ty) => vectors::more(m, index, ty),
        Action::Bitcast(ty) => elements::bitcast(m, ty),
        Action::Lower => lower::apply(m),
        Action::Custom => m.target.custom(m),
    }
}

/// Such as `G_ADD on s128`.
pub fn describe(func: &Function, inst: Inst) -> String {
    let name = func.intrinsic(inst).map_or(func[inst].name(), |called| func.ir.intrinsic_name(called));
    let mut types: Vec<String> =
        func[inst].explicit().iter().filter_map(|it| func.type_of(it.as_reg()?)).map(|ty| ty.to_string()).collect();
    types.dedup();
    if types.is_empty() { name.to_owned() } else { format!("{name} on {}", types.join(", ")) }
}

fn is_empty(stack: &Stack<Inst>, func: &Function) -> bool {
    stack.items().iter().rev().all(|&inst| func[inst].is_erased())
}

struct Work<'a, 'f> {
    builder: RefCell<Builder<'f>>,
    target: &'a dyn Target,
    inserts_are_artifacts: bool,
    operations: Stack<Inst>,
    artifacts: Stack<Inst>,
    /// How many rewrites have led to each instruction.
    generations: FxHashMap<Inst, usize>,
    most_generations: usize,
}

impl Work<'_, '_> {
    fn is_artifact(&self, inst: Inst) -> bool {
        let opcode = self.builder.borrow()[inst].opcode();
        ARTIFACTS.contains(&opcode) || (opcode == op::G_INSERT && self.inserts_are_artifacts)
    }

    /// Assertions, and the target's own generic opcodes, are legal as they are.
    fn enlist(&mut self, insts: Vec<Inst>) {
        for inst in insts {
            if self.is_artifact(inst) {
                self.artifacts.push(inst);
            } else if (op::G_ADD.0..=op::G_UBFX.0).contains(&self.builder.get_mut()[inst].opcode().0) {
                self.operations.push(inst);
            }
        }
    }

    /// Takes on what the step for `parent` has made or changed.
    fn enlist_after(&mut self, parent: Inst) {
        let touched = self.builder.get_mut().take_touched();
        let generation = self.generations.get(&parent).map_or(0, |generation| generation + 1);
        for &inst in &touched {
            if inst == parent || !self.generations.contains_key(&inst) {
                self.generations.insert(inst, generation);
            }
        }
        self.enlist(touched);
    }

    /// Erases what is unused on its way.
    fn next(&mut self, stack: fn(&mut Self) -> &mut Stack<Inst>) -> Result<Option<Inst>> {
        while let Some(inst) = stack(self).pop() {
            let b = self.builder.get_mut();
            if b[inst].is_erased() {
                continue;
            }
            if self.generations.get(&inst).is_some_and(|&generation| generation > self.most_generations) {
                return Err(Error::crash(format!("legalizing {} does not end", describe(b, inst))).on(inst));
            }
            if !b.is_unused(inst) {
                return Ok(Some(inst));
            }
            b.salvage_debug_values(inst);
            b.removed(&[inst], || "nothing uses it".to_owned());
            b.erase_with_inputs(inst);
        }
        Ok(None)
    }

    fn legalize(&mut self, inst: Inst) -> Result<bool> {
        let m = Site::new(&self.builder, self.target, inst);
        m.go_to(inst);
        let action = m.read(|func| match func.intrinsic(inst) {
            Some(_) => Ok(Action::Custom),
            None => Query::of(func, inst).map(|query| self.target.action(&query)),
        })?;
        if action == Action::Legal {
            return Ok(true);
        }
        let subject = m.read(|func| func.remarks.enabled.then(|| describe(func, inst))).unwrap_or_default();
        let done = act(m, action);
        let b = self.builder.get_mut();
        match done {
            Some(Done::Replaced | Done::Changed) => b.did(&[inst], || format!("by the rule for {subject}: {action}")),
            Some(Done::Refused(what)) => return Err(refusal(b, inst, what)),
            Some(Done::Malformed) => {
                return Err(Error::crash(format!("{} has the wrong operands", describe(b, inst))).on(inst));
            }
            Some(Done::Kept) | None => {}
        }
        match done {
            Some(Done::Replaced) if !b[inst].is_erased() => b.erase(inst),
            Some(Done::Changed) => b.changed(inst),
            _ => {}
        }
        self.enlist_after(inst);
        Ok(done.is_some())
    }

    fn combine(&mut self, inst: Inst) -> Result<()> {
        let done = artifacts::combine(Site::new(&self.builder, self.target, inst));
        let b = self.builder.get_mut();
        match done {
            Some(Done::Replaced) => {
                b.did(&[inst], || "cancelled against the instruction that makes its input".to_owned());
                b.erase_with_inputs(inst);
            }
            Some(Done::Refused(what)) => return Err(refusal(b, inst, what)),
            _ => {}
        }
        self.enlist_after(inst);
        if done.is_none() {
            self.operations.push(inst);
        }
        Ok(())
    }
}

fn refusal(func: &Function, inst: Inst, what: &str) -> Error {
    Error::unsupported(format_args!("legalizing {} ({what})", describe(func, inst))).on(inst)
}
