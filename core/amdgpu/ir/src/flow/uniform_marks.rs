//! Marks for instruction selection the branches and addresses that are the same in all lanes, and the loads of a kernel whose
//! memory it cannot have written yet. Those can be scalar loads.
//!
//! ```text
//! %p = getelementptr …         %p = getelementptr …, !amdgpu.uniform !0
//! %v = load i32, ptr … %p  =>  %v = load i32, ptr … %p, !amdgpu.noclobber !0
//! ```

use std::collections::VecDeque;

use amdgpu::info::Convention;
use ir_analysis::alias::Location;
use ir_passes::memory::states::{SEARCH_LIMIT, State, States};

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-annotate-uniform",
    title: "AMDGPU Annotate Uniform Values",
    sentence: "Marks uniform branches and addresses, and loads of memory that the kernel has not written.",
    optional: true,
    keeps_all: true,
    flags: &[SEARCH_LIMIT.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let uniformity = Uniformity::new(ir, function, cx);
    let is_entry = ir.func(function).calling_conv.is_entry();
    let mut dominators = Dominators::new(&ir.cfg(function));
    let states = States::new(ir, function, &mut dominators, cx);
    let mark = |ir: &mut Module, inst, kind| {
        let empty = ir.tuple_of(&[]);
        ir.set_attachment(inst, kind, Some(empty));
    };
    for inst in ir.body(function).collect::<Vec<_>>() {
        match (ir[inst].op, &ir[inst].operands[..]) {
            (Op::Br, _) if !uniformity.has_divergent_branch(ir[inst].parent) => mark(ir, inst, "amdgpu.uniform"),
            (Op::Load, &[pointer]) if uniformity.is_uniform(pointer) => {
                if ir.instruction(pointer).is_some() {
                    mark(ir, pointer, "amdgpu.uniform");
                }
                if !is_entry || ir.address_space(pointer) != Some(address_space::GLOBAL) {
                    continue;
                }
                if let Some(write) = earlier_write(ir, &dominators, &states, inst) {
                    cx.declined(inst, || {
                        format!("is no scalar load: an earlier {} may write there", ir[write].op.name())
                    });
                } else {
                    mark(ir, inst, "amdgpu.noclobber");
                    cx.did(inst, || "can be a scalar load: nothing before it writes there");
                }
            }
            _ => {}
        }
    }
    Ok(())
}

/// An instruction that may have written what `load` reads. llc does not ask where the last write before a join goes.
fn earlier_write(ir: &mut Module, dominators: &Dominators, states: &States, load: ValueId) -> Option<ValueId> {
    let location = Location::of(ir, load)?;
    // Any write will do, so the nearest states are tried first.
    let mut pending = VecDeque::from([states.last_change_for(ir, dominators, load, false)]);
    let mut seen = FxHashSet::default();
    while let Some(state) = pending.pop_front() {
        match state {
            _ if !seen.insert(state) => {}
            State::Entry => {}
            State::Phi(block) => pending.extend(ir.preds(block).map(|pred| states.at_end(dominators, pred))),
            State::After(write) => {
                let goes_elsewhere = |address| {
                    let alias = states.rules.on(ir, dominators);
                    alias.are_apart(Location::anywhere(address), Location::anywhere(location.pointer))
                };
                let is_harmless = match ir[write].op {
                    Op::AtomicRmw | Op::CmpXchg => goes_elsewhere(ir[write].operands[0]),
                    op => op == Op::Fence || ir.intrinsic(write).is_some_and(only_orders),
                };
                if !is_harmless {
                    return Some(write);
                }
                let before = states.before(ir, dominators, write);
                pending.push_back(states.last_change_at(ir, dominators, before, location));
            }
        }
    }
    None
}

fn only_orders(id: Intrinsic) -> bool {
    use amdgpu_facts::intrinsic::*;
    matches!(
        id,
        S_BARRIER
            | S_CLUSTER_BARRIER
            | S_BARRIER_SIGNAL
            | S_BARRIER_SIGNAL_VAR
            | S_BARRIER_SIGNAL_ISFIRST
            | S_BARRIER_INIT
            | S_BARRIER_JOIN
            | S_BARRIER_WAIT
            | S_BARRIER_LEAVE
            | S_GET_BARRIER_STATE
            | S_WAKEUP_BARRIER
            | WAVE_BARRIER
            | SCHED_BARRIER
            | SCHED_GROUP_BARRIER
            | IGLP_OPT
    )
}
