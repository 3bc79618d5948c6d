//! Instruction selection for a function that has no IR. llc makes one up, whose only block is unreachable, and selects that
//! behind the code that the MIR already has. Tests that name no start rely on it.
//!
//! ```text
//! bb.0: S_ENDPGM 0   =>   bb.0: S_ENDPGM 0
//!                         bb.1.entry:
//! ```

use amdgpu::info::{Input, Place};
use mir::ir::{BlockId, CallingConv, Op};

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-isel",
    title: "AMDGPU DAG->DAG Pattern Instruction Selection",
    sentence: "Adds the empty block and the unused inputs of the function that stands in for missing IR.",
    run,
    ..Pass::BASE
};

/// Each gets a virtual register, in this order.
const SCALAR_INPUTS: [(Input, RegClass); 8] = [
    (Input::DispatchPtr, class::SGPR_64),
    (Input::QueuePtr, class::SGPR_64),
    (Input::ImplicitArgPtr, class::SGPR_64),
    (Input::DispatchId, class::SGPR_64),
    (Input::WorkGroupIdX, class::SGPR_32),
    (Input::WorkGroupIdY, class::SGPR_32),
    (Input::WorkGroupIdZ, class::SGPR_32),
    (Input::LdsKernelId, class::SGPR_32),
];

pub fn refusal() -> Error {
    let help = "give -run-pass, or say where the MIR stands, as in -start-before=si-fix-sgpr-copies";
    Error::unsupported("instruction selection").with_help(help)
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let block = only_block(func).ok_or_else(refusal)?;
    if func.properties.contains(Properties::SELECTED) {
        return Ok(());
    }
    let inputs = &func.info().inputs;
    let has_own_inputs = SCALAR_INPUTS.iter().any(|&(input, _)| !inputs.wants(input) || inputs.reg(input).is_none())
        || inputs.place(Input::WorkItemIdX) != Some(Place { mask: 0x3ff, ..Place::in_reg(reg::VGPR31) });
    let has_calls = func.whole_body().any(|inst| func[inst].is_call());
    if has_own_inputs || has_calls || !func.live_ins.is_empty() {
        return Err(refusal());
    }
    for (_, class) in SCALAR_INPUTS {
        func.new_reg(class);
    }
    let first_free = first_free_sgpr(func);
    let info = func.info_mut();
    (info.wave_dispatch_sgprs, info.wave_dispatch_vgprs) = (first_free, 0);
    func.new_block_before(None, Some(block));
    Ok(())
}

/// The number of the first SGPR that holds neither an input nor the scratch descriptor.
fn first_free_sgpr(func: &Function) -> u16 {
    let info = func.info();
    let mut taken: Vec<Reg> = SCALAR_INPUTS.iter().map(|&(input, _)| info.inputs.reg(input)).collect();
    if !info.st.has_flat_scratch() {
        taken.push(info.scratch_rsrc);
    }
    let sgprs = facts().class_regs(class::SGPR_32);
    sgprs.take_while(|&sgpr| taken.iter().any(|&reg| facts().overlap(reg, sgpr))).count() as u16
}

/// The block of `void f() { unreachable }`.
fn only_block(func: &Function) -> Option<BlockId> {
    let function = func.ir_function();
    let is_plain = function.calling_conv == CallingConv::C && function.params.is_empty();
    let is_empty = func.ir.instructions(func.id).all(|(_, inst)| inst.op == Op::Unreachable);
    match function.blocks[..] {
        [block] if is_plain && is_empty => Some(block),
        _ => None,
    }
}
