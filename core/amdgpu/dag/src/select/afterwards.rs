//! Repairs to instructions that can be made only when their operands and users are selected too.

use std::collections::VecDeque;

use amdgpu::prelude::op;
use dag::Event;

use crate::prelude::*;

pub(super) fn run(d: &Dag) {
    while round(d) {
        d.delete_unused();
    }
}

/// Says whether it has replaced a node. It also looks at those that it makes.
fn round(d: &Dag) -> bool {
    let (mut waiting, mut mark, mut has_replaced) = (VecDeque::from(d.nodes()), d.event_mark(), false);
    while let Some(node) = waiting.pop_front() {
        has_replaced |= !d.is_deleted(node) && repair(d, node);
        for event in d.events_since(&mut mark) {
            if let Event::Made(new) = event {
                waiting.push_back(new);
            }
        }
    }
    has_replaced
}

/// Says whether the node has been replaced.
fn repair(d: &Dag, node: Node) -> bool {
    match d.opcode(node) {
        Some(op::REG_SEQUENCE | op::INSERT_SUBREG) => {
            move_frame_indices(d, node);
            false
        }
        Some(op::V_DIV_SCALE_F32_e64 | op::V_DIV_SCALE_F64_e64) => share_undefined_source(d, node),
        _ => super::images::drop_unused_channels(d, node).is_some(),
    }
}

/// A copy cannot read a frame index.
pub(super) fn move_frame_indices(d: &Dag, node: Node) {
    let is_index = |arg: Value| d.frame_index(d.as_op(arg, Op::AssertZext).map_or(arg, |[inner]| inner)).is_some();
    let moved = |arg: Value| if is_index(arg) { d.at(node).machine(op::S_MOV_B32, [d.ty(arg)], [arg]) } else { arg };
    d.with_args(node, &d.args(node).into_iter().map(moved).collect::<Values>());
}

/// The first source must be the same register as one of the others, and each use of an undefined value gets its own.
fn share_undefined_source(d: &Dag, node: Node) -> bool {
    const SOURCES: [usize; 3] = [1, 3, 5];
    let (at, mut args) = (d.at(node), d.args(node));
    let [first, second, third] = SOURCES.map(|slot| args[slot]);
    let is_computed = |source: Value| d.opcode(source).is_some_and(|opcode| opcode != op::IMPLICIT_DEF);
    if is_computed(first) && (first == second || first == third) {
        return false;
    }
    // llc takes this register even if it does not use it.
    let class = dag::build::Hooks::register_class(&*d.hooks::<Gcn>(), d, d.ty(first), d.is_divergent(first));
    let shared = d.func_mut().new_reg(class);
    if d.opcode(first) != Some(op::IMPLICIT_DEF) {
        return false;
    }
    let copy = at.glued_copy_to(Value::ENTRY, shared, first, None);
    match [second, third].into_iter().find(|&source| is_computed(source)) {
        Some(source) => args[SOURCES[0]] = source,
        None => SOURCES[..2].iter().for_each(|&slot| args[slot] = d.arg(copy, 1)),
    }
    args.push(copy.result(1));
    d.replace_node(node, at.unfolded(d.op(node), &d.types(node), &args, Data::None).node);
    true
}
