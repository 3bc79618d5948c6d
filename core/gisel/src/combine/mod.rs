//! Rewrites generic instructions by a target's list of rules, in one walk from the top down.
//!
//! ```text
//! %1:_(s32) = G_CONSTANT i32 8        %3:_(s32) = G_CONSTANT i32 3
//! %2:_(s32) = G_MUL %0, %1       =>   %2:_(s32) = G_SHL %0, %3
//! ```
//!
//! A rule is a function that is named for what it finds. It gives `None`, and has then changed nothing, unless its shape is
//! there. After a rule, all that it has touched is erased if it is unused, and else looked at again with its neighbours.
//!
//! llc's rules differ in whether they look past copies, and in what they take for a constant. Both show in the output, so
//! [`Root`] has a word for each way.

pub mod addresses;
pub mod carries;
pub mod casts;
pub mod comparisons;
pub mod constants;
pub mod division;
mod editing;
mod facts;
pub mod fields;
pub mod floats;
pub mod flow;
pub mod fusion;
mod laws;
pub mod loads;
pub mod logic;
pub mod merges;
mod reading;
pub mod selects;
pub mod shifts;
pub mod sums;
pub mod vectors;

use std::cell::RefCell;
use std::ops::Deref;

use mir::{Error, Function, RegBank, Result};

use self::prelude::*;
use crate::Builder;
use crate::legalize::{Target, describe};
use crate::stack::Stack;

pub mod prelude {
    pub use dag::need;
    pub use mir::ir::{Float, Int, Predicate};
    pub use mir::op::*;
    pub use mir::{Inst, InstFlags, Llt, Opcode, Operand, Reg, build};

    pub use super::Root;
    pub(super) use super::laws::{Shape, laws, shape};
    pub use super::reading::both_ways;
    pub use crate::legalize::Done::{self, Changed, Refused, Replaced};
    pub use crate::legalize::Site;
    pub use crate::{Constants, Generic, Types};
}

/// What the rules ask of a target, beyond what is legal.
pub trait Hooks: Target {
    fn bank_of(&self, func: &Function, reg: Reg) -> Option<RegBank>;

    /// The type of the amount by which a value of type `ty` is best shifted.
    fn amount_type(&self, ty: Llt) -> Llt;

    fn truncates_freely(&self, from: Llt, to: Llt) -> bool;

    fn extends_freely(&self, from: Llt, to: Llt) -> bool;

    /// Whether an access to a value of type `ty` can add `offset` to its address by itself.
    fn holds_offset(&self, ty: Llt, space: u32, offset: i64) -> bool;

    /// Whether there is a multiply-add that gives just what the two operations give.
    fn has_mad(&self, func: &Function, ty: Llt) -> bool;

    fn is_fma_faster(&self, func: &Function, ty: Llt) -> bool;

    /// Whether floats may be fused that do not say so themselves.
    fn fuses_freely(&self, func: &Function) -> bool;

    /// Whether `fused` can extend its factors by itself.
    fn extends_factors(&self, func: &Function, fused: Opcode, from: Llt, to: Llt) -> bool;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stage {
    /// Any operation may be made. Constants are folded, and equal instructions shared, as they are written.
    BeforeLegalizer,
    AfterLegalizer,
    AfterBanks,
}

/// The instruction that a rule is tried on, and the way to write in its place.
#[derive(Clone, Copy)]
pub struct Root<'a, 'f> {
    site: Site<'a, 'f>,
    pub hooks: &'a dyn Hooks,
    pub stage: Stage,
}

impl<'a, 'f> Deref for Root<'a, 'f> {
    type Target = Site<'a, 'f>;
    fn deref(&self) -> &Site<'a, 'f> {
        &self.site
    }
}

pub struct Rule {
    /// The path of its function.
    pub name: &'static str,
    pub apply: fn(Root) -> Option<Done>,
}

/// The lists of rules for an opcode, which are tried one after the other.
pub type Rules = fn(Opcode) -> [&'static [Rule]; 2];

/// The rules for one opcode, in the order of trying.
#[macro_export]
macro_rules! combines {
    ($($rule:path),* $(,)?) => {
        &[$($crate::combine::Rule { name: stringify!($rule), apply: $rule }),*]
    };
}

/// Some rules undo each other, and llc then never ends. So many may act for each instruction that there is at the start.
const MOST_REWRITES: usize = 2000;

pub fn run(func: &mut Function, hooks: &dyn Hooks, stage: Stage, rules: Rules) -> Result<()> {
    let is_scalable = |it: Operand| it.is_virt() && func[it.reg()].ty.is_some_and(|ty| ty.scalable);
    if let Some(inst) = func.body().find(|&inst| func[inst].defs().any(is_scalable)) {
        return Err(Error::unsupported("combining scalable vectors").on(inst));
    }
    let mut builder = Builder::combining(func, stage == Stage::BeforeLegalizer);
    let mut pending = all_instructions(&mut builder, stage == Stage::BeforeLegalizer);
    let mut rewrites_left = MOST_REWRITES.saturating_mul(pending.items().len());
    let builder = RefCell::new(builder);
    while let Some(inst) = pending.pop() {
        if builder.borrow()[inst].is_erased() {
            continue;
        }
        let c = Root { site: Site::new(&builder, hooks, inst), hooks, stage };
        c.go_to(inst);
        let Some((rule, done)) =
            rules(c.opcode()).into_iter().flatten().find_map(|rule| Some((rule, (rule.apply)(c)?)))
        else {
            continue;
        };
        let b = &mut *builder.borrow_mut();
        if let Refused(what) = done {
            return Err(Error::unsupported(what).on(inst));
        }
        if rewrites_left == 0 {
            return Err(Error::crash(format!("combining {} does not end", describe(b, inst))).on(inst));
        }
        rewrites_left -= 1;
        b.did(&[inst], || format!("combined: {}", rule.name.rsplit(':').next().unwrap_or_default().replace('_', " ")));
        if done == Replaced && !b[inst].is_erased() {
            b.discard(inst);
        }
        follow_up(b, &mut pending);
    }
    Ok(())
}

/// The first is on top.
fn all_instructions(b: &mut Builder, erases_unused: bool) -> Stack<Inst> {
    let mut all = Stack::default();
    for block in b.post_order() {
        for inst in b.insts(block).to_vec().into_iter().rev() {
            if !(erases_unused && erase_if_unused(b, inst)) {
                all.push(inst);
            }
        }
    }
    while b.next_lost_use().is_some() {}
    all
}

/// Takes on what a rule has made or changed, and then the values that have lost a use.
fn follow_up(b: &mut Builder, pending: &mut Stack<Inst>) {
    let mut touched = Stack::default();
    touched.extend(b.take_touched());
    while let Some(inst) = touched.pop() {
        if !b[inst].is_erased() && !erase_if_unused(b, inst) {
            pending.extend(b.results(inst).into_iter().filter(|result| result.is_virt()).flat_map(|it| b.users(it)));
            pending.push(inst);
        }
    }
    while let Some(reg) = b.next_lost_use() {
        if let Some(def) = b.def_of(reg)
            && !erase_if_unused(b, def)
        {
            if b.users(reg).nth(1).is_none() {
                pending.extend(b.users(reg));
            }
            pending.push(def);
        }
    }
}

fn erase_if_unused(b: &mut Builder, inst: Inst) -> bool {
    let is_unused = b.is_unused(inst);
    if is_unused {
        b.removed(&[inst], || "nothing uses it".to_owned());
        b.salvage_debug_values(inst);
        b.discard(inst);
    }
    is_unused
}
