//! Loads that go straight to LDS, at the address in M0.
//!
//! ```text
//! llvm.amdgcn.global.load.lds p, q, 4   =>   $m0 = q;  GLOBAL_LOAD_LDS_DWORD p
//! ```

use amdgpu::address_space::{BUFFER_RESOURCE, GLOBAL};
use amdgpu::prelude::op;
use amdgpu_facts::forms;
use amdgpu_facts::intrinsic::{GLOBAL_LOAD_LDS, LOAD_TO_LDS};
use mir::Opcode;

use super::Call;
use super::buffers::descriptor;
use crate::dwords::PAIR;
use crate::policy;
use crate::prelude::*;
use crate::shared::transfers::{buffer_to_lds_opcode, global_to_lds_opcode, to_lds_accesses};

pub(super) fn from_buffer(call: &Call, has_index: bool) -> Option<Value> {
    let Call { d, at, ref args, .. } = *call;
    let &[lanes, scalar, constant, bits] = args.last_chunk()?;
    let opcode = buffer_to_lds_opcode(call.st, call.number(2), has_index, !d.is_zero(lanes))?;
    let m0 = call.set_m0(args[1]);
    let address = match (has_index, d.is_zero(lanes)) {
        (false, true) => None,
        (false, false) => Some(lanes),
        (true, true) => Some(args[3]),
        (true, false) => Some(at.build(PAIR, [args[3], lanes])),
    };
    let mut operands: Values = address.into_iter().chain([descriptor(at, args[0]), scalar, constant]).collect();
    operands.extend(policy::operands(at, call.st, d.u64(bits)?));
    transfer(call, opcode, operands, m0, BUFFER_RESOURCE)
}

pub(super) fn lower(call: &Call) -> Option<Value> {
    need!(matches!(call.id, LOAD_TO_LDS | GLOBAL_LOAD_LDS));
    let Call { d, at, ref args, .. } = *call;
    let mut opcode = global_to_lds_opcode(call.st, call.number(2))?;
    let m0 = call.set_m0(args[1]);
    let mut operands = match scalar_base(d, args[0]) {
        Some(parts) => Values::from(&parts[..]),
        None if d.is_divergent(args[0]) => args[..1].into(),
        None => [args[0], at.machine(op::V_MOV_B32_e32, [Ty::I32], [at.imm(0)])][..].into(),
    };
    if operands.len() == 2 {
        opcode = forms::global_saddr(opcode)?;
    }
    operands.extend([args[3], at.imm(call.number(4) & !policy::VOLATILE)]);
    transfer(call, opcode, operands, m0, GLOBAL)
}

/// A uniform pointer, and 32 bits that each lane adds to it.
fn scalar_base(d: &Dag, address: Value) -> Option<[Value; 2]> {
    need!(d.is_divergent(address));
    let [a, b] = d.as_op(address, Op::Add).or_else(|| d.as_op(address, Op::Ptradd))?;
    let (base, offset) = if d.is_divergent(a) { (b, a) } else { (a, b) };
    let [offset] = d.as_op(offset, Op::ZeroExtend)?;
    (!d.is_divergent(base) && d.ty(offset) == Ty::I32).then_some([base, offset])
}

fn transfer(call: &Call, opcode: Opcode, mut operands: Values, m0: Value, space: u32) -> Option<Value> {
    let (d, mem) = (call.d, call.d.access(call.node)?.mem);
    operands.extend([m0, m0.result(1)]);
    let instruction = call.at.machine(opcode, [Ty::OTHER], operands);
    let unknown = d.hooks::<Gcn>().declared.poison_pointer(space)?;
    d.set_mems(instruction, to_lds_accesses(mem, unknown, space, call.number(2), call.number(3) as i64).to_vec());
    Some(instruction)
}
