//! Barriers with numbers. The address of a named one holds its number.

use amdgpu_dag::shared::NOT_ON_THIS_CPU;
use amdgpu_dag::shared::transfers::{BARRIER_MASK, BARRIER_SHIFT};

use super::copies::from_scc;
use super::prelude::*;

fn scalar(s: &mut Site, opcode: Opcode, inputs: [Operand; 2]) -> Reg {
    let result = s.new_reg(class::SReg_32);
    s.put_ignoring_scc(opcode, result, inputs);
    result
}

fn number_of(s: &mut Site, address: Operand) -> Reg {
    let shifted = scalar(s, S_LSHR_B32, ops![address, BARRIER_SHIFT as i64]);
    scalar(s, S_AND_B32, ops![shifted, BARRIER_MASK as i64])
}

pub(super) fn with_member_count(s: &mut Site) -> Option<()> {
    let [barrier, count] = s.arguments()?;
    let number = number_of(s, barrier);
    let count = scalar(s, S_AND_B32, ops![count, BARRIER_MASK as i64]);
    let count = scalar(s, S_LSHL_B32, ops![count, 16]);
    let fields = scalar(s, S_OR_B32, ops![number, count]);
    s.copy(reg::M0, fields);
    let opcode =
        if s.intrinsic(s.root) == Some(intrinsic::S_BARRIER_INIT) { S_BARRIER_INIT_M0 } else { S_BARRIER_SIGNAL_M0 };
    s.put_bare(opcode, []);
    Some(())
}

pub(super) fn on_barrier(s: &mut Site) -> Option<()> {
    let (called, [barrier], results) = (s.intrinsic(s.root)?, s.arguments()?, s.results(s.root));
    let (for_constant, through_m0) = match called {
        intrinsic::S_BARRIER_JOIN => (S_BARRIER_JOIN_IMM, S_BARRIER_JOIN_M0),
        intrinsic::S_WAKEUP_BARRIER if !s.st().has(Feature::SWakeupBarrierInst) => {
            return s.give_up(Error::input(NOT_ON_THIS_CPU));
        }
        intrinsic::S_WAKEUP_BARRIER => (S_WAKEUP_BARRIER_IMM, S_WAKEUP_BARRIER_M0),
        _ => (S_GET_BARRIER_STATE_IMM, S_GET_BARRIER_STATE_M0),
    };
    let is_address = called != intrinsic::S_GET_BARRIER_STATE;
    let defs = results.iter().map(|result| result.with(RegFlags::DEF));
    if let Some(known) = s.own_number(barrier.reg()) {
        let number = if is_address { known >> BARRIER_SHIFT & BARRIER_MASK as i64 } else { known };
        s.put_bare(for_constant, defs.chain(ops![number]));
    } else {
        let number = if is_address { number_of(s, barrier) } else { barrier.reg() };
        s.copy(reg::M0, number);
        s.put_bare(through_m0, defs);
    }
    results.iter().try_for_each(|&result| s.settle(result))
}

/// The instruction leaves SCC alone where there is no barrier to wait at, so it is set first.
pub(super) fn signal_as_first(s: &mut Site) -> Option<()> {
    let ([result], [barrier]) = (s.regs(), s.arguments()?);
    s.put_bare(S_CMP_EQ_U32, ops![0, 0]);
    s.put_bare(S_BARRIER_SIGNAL_ISFIRST_IMM, [barrier]);
    from_scc(s, result, class::SReg_32_XM0_XEXEC)
}
