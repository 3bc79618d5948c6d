//! Named barriers, ordered counts, exports, and accesses that are ordinary atomic operations.
//!
//! ```text
//! llvm.amdgcn.s.barrier.join p   =>   $m0 = (p >> 4) & 63;  S_BARRIER_JOIN_M0
//! ```

use amdgpu::address_space::{BUFFER_STRIDED_POINTER, CONSTANT, CONSTANT_32_BIT, FLAT, GLOBAL};
use amdgpu::prelude::op;
use amdgpu_facts::intrinsic::*;
use mir::Opcode;

use super::Call;
use crate::prelude::*;
use crate::shared::transfers::{self, BARRIER_MASK, BARRIER_SHIFT};

pub(super) fn lower(call: &Call) -> Option<Value> {
    let Call { d, at, st, chain, ref args, .. } = *call;
    let atomic = |op, operands: &[Value]| Some(at.accessing(op, d.types(call.node), operands, d.access(call.node)?));
    match call.id {
        S_GET_BARRIER_STATE | S_GET_NAMED_BARRIER_STATE => {
            Some(on_barrier(call, op::S_GET_BARRIER_STATE_IMM, op::S_GET_BARRIER_STATE_M0))
        }
        S_BARRIER_JOIN => Some(on_barrier(call, op::S_BARRIER_JOIN_IMM, op::S_BARRIER_JOIN_M0)),
        S_WAKEUP_BARRIER if st.has(Feature::SWakeupBarrierInst) => {
            Some(on_barrier(call, op::S_WAKEUP_BARRIER_IMM, op::S_WAKEUP_BARRIER_M0))
        }
        S_BARRIER_INIT => Some(with_member_count(call, op::S_BARRIER_INIT_M0)),
        S_BARRIER_SIGNAL_VAR => Some(with_member_count(call, op::S_BARRIER_SIGNAL_M0)),
        DS_ORDERED_ADD | DS_ORDERED_SWAP => match ordered_count_fields(call) {
            Ok(fields) => atomic(
                node::DS_ORDERED_COUNT,
                &[chain, args[1], at.target_int(Ty::I16, fields), call.set_m0(args[0]).result(1)],
            ),
            Err(why) => Some(call.reject(why)),
        },
        EXP_COMPR if st.has(Feature::Gfx11Insts) => Some(call.reject_on_this_cpu()),
        EXP_COMPR if !call.is_legal(d.ty(args[2])) => Some(export_pairs(call)),
        S_PREFETCH_DATA => {
            let space = d.access(call.node)?.mem.address_space;
            let is_global =
                matches!(space, FLAT | GLOBAL | CONSTANT | CONSTANT_32_BIT) || space > BUFFER_STRIDED_POINTER;
            (!is_global).then_some(chain)
        }
        GLOBAL_ATOMIC_FMIN_NUM | GLOBAL_ATOMIC_FMAX_NUM | FLAT_ATOMIC_FMIN_NUM | FLAT_ATOMIC_FMAX_NUM
            if !has_atomic_extremes(call) =>
        {
            None
        }
        GLOBAL_ATOMIC_FMIN_NUM | FLAT_ATOMIC_FMIN_NUM => atomic(Op::AtomicLoadFMin, &[chain, args[0], args[1]]),
        GLOBAL_ATOMIC_FMAX_NUM | FLAT_ATOMIC_FMAX_NUM => atomic(Op::AtomicLoadFMax, &[chain, args[0], args[1]]),
        _ if call.name.starts_with("cooperative.atomic.load.") => atomic(Op::AtomicLoad, &[chain, args[0]]),
        _ if call.name.starts_with("cooperative.atomic.store.") => atomic(Op::AtomicStore, &[chain, args[1], args[0]]),
        _ => None,
    }
}

/// Selection takes for granted that the CPU has each atomic operation that is left.
fn has_atomic_extremes(call: &Call) -> bool {
    let is_global = call.d.access(call.node).is_some_and(|it| it.mem.address_space != FLAT);
    let (global, flat) = match call.ty {
        Ty::F32 => (Feature::AtomicFminFmaxGlobalF32, Feature::AtomicFminFmaxFlatF32),
        _ => (Feature::AtomicFminFmaxGlobalF64, Feature::AtomicFminFmaxFlatF64),
    };
    call.st.has(flat) || is_global && call.st.has(global)
}

fn barrier_number(at: At, address: Value) -> Value {
    at.machine(op::S_AND_B32, [Ty::I32], [at.shift_by(Op::Srl, address, BARRIER_SHIFT), at.imm(BARRIER_MASK)])
}

fn on_barrier(call: &Call, for_constant: Opcode, through_m0: Opcode) -> Value {
    let Call { d, at, .. } = *call;
    let (barrier, types, is_address) = (call.args[0], d.types(call.node), call.id != S_GET_BARRIER_STATE);
    match d.u64(barrier) {
        Some(known) => {
            let number = if is_address { known >> BARRIER_SHIFT & BARRIER_MASK } else { known };
            at.machine(for_constant, types, [at.imm(number), call.chain])
        }
        None => {
            at.machine(through_m0, types, [call.set_m0(if is_address { barrier_number(at, barrier) } else { barrier })])
        }
    }
}

fn with_member_count(call: &Call, opcode: Opcode) -> Value {
    let (at, number) = (call.at, barrier_number(call.at, call.args[0]));
    let fields = at.machine(op::S_OR_B32, [Ty::I32], [at.shift_by(Op::Shl, call.args[1], 16), number]);
    at.machine(opcode, [Ty::OTHER], [call.set_m0(fields)])
}

fn ordered_count_fields(call: &Call) -> Result<u32, &'static str> {
    let (index, switches) = (call.number(5) as u32, [6, 7].map(|slot| call.number(slot) != 0));
    transfers::ordered_count_fields(&call.d.func(), call.id == DS_ORDERED_SWAP, index, switches)
}

/// Pairs of 16 bits have no register on this CPU, so no rule could select it.
fn export_pairs(call: &Call) -> Value {
    let Call { d, at, ref args, .. } = *call;
    let unused = at.poison(Ty::F32);
    let [first, second] = [args[2], args[3]].map(|it| at.node(Op::Bitcast, Ty::F32, [it]));
    let operands = [args[0], first, second, unused, unused, args[5], at.target_int(Ty::I1, 1), args[1], call.chain];
    at.machine(if d.is_zero(args[4]) { op::EXP } else { op::EXP_DONE }, [Ty::OTHER], operands)
}
