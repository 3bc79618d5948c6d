//! Making and reading `S_WAITCNT_DEPCTR`, which waits for results and operands within the wave's own pipelines.

use amdgpu::inst::{DepCounter, DepCtr};

use crate::prelude::*;

/// The operand that waits until nothing is left of these kinds.
pub fn until_drained(st: &Subtarget, counters: &[DepCounter]) -> DepCtr {
    counters.iter().fold(DepCtr::none(st), |wait, &counter| wait.with(counter, 0))
}

/// The instruction with that operand.
pub fn drain(st: &Subtarget, counters: &[DepCounter]) -> NewInst {
    build(op::S_WAITCNT_DEPCTR).imm(until_drained(st, counters).encode())
}

/// VCC or a half of it, whose writes by the vector ALU have a counter of their own.
pub fn is_vcc(reg: Reg) -> bool {
    matches!(reg, reg::VCC | reg::VCC_LO | reg::VCC_HI)
}

/// What `data` waits for, if it is such a wait.
pub fn awaited(data: &InstData) -> Option<DepCtr> {
    (data.opcode() == op::S_WAITCNT_DEPCTR).then(|| DepCtr::decode(data.op(0).imm()))
}

pub fn drains(data: &InstData, counter: DepCounter) -> bool {
    awaited(data).is_some_and(|wait| wait.get(counter) == 0)
}

/// The wait for all that either waits for.
pub fn stricter(st: &Subtarget, a: DepCtr, b: DepCtr) -> DepCtr {
    let counters = DepCounter::all(st).iter();
    counters.fold(DepCtr::none(st), |wait, &counter| wait.with(counter, a.get(counter).min(b.get(counter))))
}

/// Offsets that are relative to a program counter read earlier in the bundle grow by the size of a new `wait`.
pub fn keep_relative_offsets(func: &mut Function, wait: Inst) {
    const WAIT_BYTES: i64 = 4;
    let first = func.bundle(func.bundle_first(wait)).find(|&member| !func[member].is_bundle());
    if first.is_none_or(|first| func[first].opcode() != op::S_GETPC_B64) {
        return;
    }
    for member in func.bundle(wait).collect::<Vec<_>>() {
        for index in 0..func[member].num_operands() {
            let operand = func[member].op(index);
            if let Some(it) = operand.as_symbol().filter(|_| operand.is_global()) {
                let moved = Operand::new_symbol(it.symbol, it.offset.wrapping_add(WAIT_BYTES), it.target_flags);
                func.set_operand(member.op(index), moved);
            }
        }
    }
}
