//! Intrinsics about addresses, buffer descriptors, and numbers that the linker fills in.
//!
//! ```text
//! llvm.amdgcn.is.shared p   =>   high(p) == aperture
//! ```

use amdgpu::address_space::{LOCAL, PRIVATE};
use amdgpu::prelude::{op, reg};
use amdgpu_facts::intrinsic::*;

use super::Call;
use crate::dwords::{self, PAIR};
use crate::lower::globals::absolute_low;
use crate::lower::pointers::{self, Cast};
use crate::prelude::*;

/// The high dword of a flat address of scratch differs from the base in these bits at most.
const SCRATCH_HIGH_BITS: u32 = 26;

pub(super) fn lower(call: &Call) -> Option<Value> {
    let Call { d, at, st, ty, ref args, .. } = *call;
    let high = || at.lane(at.node(Op::Bitcast, PAIR, [args[0]]), 1);
    Some(match call.id {
        ADDRSPACECAST_NONNULL => {
            let cast = Cast { from: call.number(1) as u32, to: call.number(2) as u32, may_be_null: false };
            pointers::cast(st, at, ty, args[0], cast)
        }
        MAKE_BUFFER_RSRC => at.node(Op::Bitcast, Ty::int(128), [resource(call)]),
        IS_PRIVATE if st.has(Feature::GloballyAddressableScratch) => {
            let high = high();
            let base = at.machine(op::S_MOV_B32, [Ty::I32], [at.register(Ty::I32, reg::SRC_FLAT_SCRATCH_BASE_HI)]);
            at.compare(at.xor(high, base), at.int(Ty::I32, 1 << SCRATCH_HIGH_BITS), Cond::Ult)
        }
        IS_PRIVATE => at.compare(high(), pointers::aperture(st, at, PRIVATE), Cond::Eq),
        IS_SHARED => at.compare(high(), pointers::aperture(st, at, LOCAL), Cond::Eq),
        GROUPSTATICSIZE if !st.is_hsa() && !st.is_pal() => linked_number(call, d.ir.intrinsic_name(call.id))?,
        RELOC_CONSTANT => {
            let Data::Metadata(Some(node)) = d.data(args[0]) else { return None };
            linked_number(call, d.ir.md_string(d.ir.md_operand(node, 0)?)?)?
        }
        _ => return None,
    })
}

fn linked_number(call: &Call, name: &str) -> Option<Value> {
    Some(call.at.machine(op::S_MOV_B32, [Ty::I32], [absolute_low(call.at, call.d.ir.global_named(name)?)]))
}

/// The descriptor of a buffer, from its fields.
fn resource(call: &Call) -> Value {
    let (at, [_, base, stride, records, flags]) = (call.at, call.d.first_args(call.node));
    let stride = at.resize(Extension::Any, Ty::I32, stride);
    if !call.st.has(Feature::Has45BitNumRecordsBufferResource) {
        let records = at.resize(Extension::Any, Ty::I32, records);
        let [low, high] = at.halves(base, Ty::I32);
        let high = at.or(at.and(high, at.int(Ty::I32, 0xffff)), at.shift_by(Op::Shl, stride, 16));
        return at.build(Ty::I32.with_lanes(4), [low, high, records, flags]);
    }
    let zero = at.zero(Ty::I32);
    let low = at.or(at.resize(Extension::Any, Ty::I64, base), at.shift_by(Op::Shl, records, 57));
    let rest = at.shift_by(Op::Srl, records, 7);
    let [stride, flags] =
        [(stride, 12), (flags, 28)].map(|(field, first)| dwords::join(at, zero, at.shift_by(Op::Shl, field, first)));
    at.build(Ty::I64.with_lanes(2), [low, at.or(at.or(rest, stride), flags)])
}
