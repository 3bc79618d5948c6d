//! Words for the intrinsics that have no chain.

use amdgpu::inst::modifier::OP_SEL_0;
use amdgpu::prelude::{op, reg};
use dag::select::rules::{Parts, Word};

use super::Words;
use super::sources::Source;
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("pick", Word::Maker(pick)),
    ("nth", Word::Maker(nth)),
    ("negatable_high", Word::Form(negatable_high)),
    ("interpolate_in_two", Word::Procedure(interpolate_in_two)),
];

/// The third operand if the first two have a bit in common, and otherwise the fourth.
fn pick(at: At, args: &[Value]) -> Value {
    let bits = |slot: usize| at.d.u64(args[slot]).unwrap_or(0);
    args[if bits(0) & bits(1) != 0 { 2 } else { 3 }]
}

/// The first operand counts among the others. Beyond them it means the same as 0.
fn nth(at: At, args: &[Value]) -> Value {
    let choices = &args[1..];
    choices[at.d.u64(args[0]).filter(|&place| place < choices.len() as u64).unwrap_or(0) as usize]
}

fn negatable_high(d: &Dag, _: Node, value: Value) -> Option<Parts> {
    let source = Source::negation(d, value);
    Some(Source { modifiers: source.modifiers | OP_SEL_0, ..source }.parts(d))
}

/// With 16 banks of LDS an instruction can read only one of the two values that it needs. One write of M0 serves both.
fn interpolate_in_two(d: &Dag, node: Node) -> bool {
    const FIRST_VERTEX: i32 = 2;
    let (at, [_, weight, channel, attribute, is_high, place]) = (d.at(node), d.first_args(node));
    let glue = at.glued_copy_to(Value::ENTRY, reg::M0, place, None).result(1);
    let base = at.machine(op::V_INTERP_MOV_F32, [Ty::F32, Ty::OTHER], [at.imm(FIRST_VERTEX), attribute, channel, glue]);
    let inputs = [weight, attribute, channel, base, is_high].map(|input| (None, Parts::from(input)));
    let mut args = at.arrange(op::V_INTERP_P1LV_F16, &inputs);
    args.push(base.result(1));
    d.supersede(node, at.machine(op::V_INTERP_P1LV_F16, [Ty::F32], args));
    true
}
