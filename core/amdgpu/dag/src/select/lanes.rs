//! Words for the intrinsics that have no chain.

use amdgpu::inst::modifier::OP_SEL_0;
use amdgpu::prelude::{op, reg};
use dag::select::rules::Parts;
use dag::select::words::Word;

use super::Words;
use super::sources::Source;
use crate::prelude::*;

pub(super) const WORDS: Words =
    &[("negatable_high", Word::Form(negatable_high)), ("interpolate_in_two", Word::Procedure(interpolate_in_two))];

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
