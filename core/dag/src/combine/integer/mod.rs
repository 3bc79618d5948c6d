//! Rules for integer arithmetic and logic.

mod add;
mod addresses;
mod and;
mod bits;
mod byte_swaps;
mod carries;
mod common;
mod comparisons;
mod divide;
mod lanes;
mod logic;
mod magic;
mod masked_loads;
mod multiply;
mod or;
mod ranges;
mod reassociate;
mod rotates;
mod shift_left;
mod shift_right;
mod shifts;
mod sub;
mod xor;

pub(crate) use common::into_select;
pub(crate) use reassociate::join_reductions;
pub use reassociate::reassociate;

use crate::prelude::*;

pub trait Hooks {
    /// Whether `(x op y) op other` should be regrouped, where `inner` is `x op y`.
    fn should_reassociate(&self, d: &Dag, inner: Value, other: Value) -> bool;

    /// Whether a shift should be applied to the operands of what it shifts, which has no other use.
    fn should_distribute_shift(&self, d: &Dag, shift: Node) -> bool;

    /// Whether one instruction can make this access at a register plus `offset` plus `scale` times another.
    fn is_legal_address(&self, access: &Access, offset: i64, scale: i64) -> bool;

    fn should_narrow(&self, d: &Dag, node: Node, from: Ty, to: Ty) -> bool;
}

impl Dag {
    /// Whether it pays to do the work of `node` in a narrower type.
    pub fn should_narrow(&self, node: Node, from: Ty, to: Ty) -> bool {
        self.hooks::<dyn Hooks>().should_narrow(self, node, from, to)
    }
}

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Add => add::ADD,
        Op::Sub => sub::SUB,
        Op::Ptradd => addresses::POINTER_SUM,
        Op::Uaddo | Op::Saddo => carries::CHECKED_ADD,
        Op::Usubo | Op::Ssubo => carries::CHECKED_SUB,
        Op::UaddoCarry => carries::ADD_WITH_CARRY,
        Op::UsuboCarry => carries::SUB_WITH_BORROW,
        Op::Addc => carries::GLUED_ADD,
        Op::Subc => carries::GLUED_SUB,
        Op::Adde | Op::Sube => carries::GLUED_CARRY,
        Op::Mul => multiply::MUL,
        Op::Mulhs | Op::Mulhu => multiply::HIGH_HALF,
        Op::SmulLohi | Op::UmulLohi => multiply::BOTH_HALVES,
        Op::Smulo | Op::Umulo => multiply::CHECKED_MUL,
        Op::Smulfix | Op::Umulfix | Op::Smulfixsat | Op::Umulfixsat => multiply::FIXED_POINT,
        Op::Sdiv | Op::Udiv => divide::DIV,
        Op::Srem | Op::Urem => divide::REM,
        Op::Saddsat | Op::Uaddsat => ranges::SATURATING_ADD,
        Op::Ssubsat | Op::Usubsat => ranges::SATURATING_SUB,
        Op::Sshlsat | Op::Ushlsat => ranges::SATURATING_SHIFT,
        Op::Avgfloors | Op::Avgflooru | Op::Avgceils | Op::Avgceilu => ranges::AVERAGE,
        Op::Abds | Op::Abdu => ranges::DISTANCE,
        Op::Smin | Op::Smax | Op::Umin | Op::Umax => ranges::MIN_MAX,
        Op::Abs => ranges::ABS,
        Op::And => and::AND,
        Op::Or => or::OR,
        Op::Xor => xor::XOR,
        Op::Shl => shift_left::SHL,
        Op::Sra => shift_right::SRA,
        Op::Srl => shift_right::SRL,
        Op::Rotl | Op::Rotr => shifts::ROTATE,
        Op::Fshl | Op::Fshr => shifts::FUNNEL,
        Op::Bswap => bits::BSWAP,
        Op::Bitreverse => bits::REVERSE,
        Op::Ctlz | Op::Cttz | Op::CtlzZeroUndef | Op::CttzZeroUndef => bits::COUNT_ZEROS,
        Op::Ctpop => bits::COUNT_ONES,
        _ => &[],
    }
}
