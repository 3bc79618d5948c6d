//! The instructions that take a pair and give something else: accesses, comparisons and casts to integers.

use amdgpu::address_space::BUFFER_FAT_POINTER;
use amdgpu_facts::intrinsic as amdgcn;
use ir::AttrValue;

use super::{Parts, Splitter, builder, inherit, is_pair};
use crate::prelude::*;

// Bits of a buffer intrinsic's last argument.
const STREAMING: u32 = 1 << 1;
const VOLATILE: u32 = 1 << 31;

impl Splitter {
    /// The value that takes the place of `inst`, if that reads a pair.
    pub(super) fn reader(&mut self, ir: &mut Module, inst: ValueId) -> Result<Option<ValueId>> {
        let (op, id) = (ir[inst].op, ir.intrinsic(inst));
        let index = match (op, id) {
            (Op::PtrToInt | Op::PtrToAddr | Op::ICmp, _) | (_, Some(amdgcn::LOAD_TO_LDS)) => Some(0),
            (_, Some(intrinsic::INVARIANT_START)) => Some(1),
            (_, Some(intrinsic::INVARIANT_END)) => Some(2),
            _ => ir[inst].address_index(),
        };
        let Some(index) = index.filter(|&index| is_pair(ir, ir[inst].operands[index])) else { return Ok(None) };
        let [resource, offset] = self.operand_parts(ir, inst, index)?;
        let (ty, mut args) = (ir[inst].ty, ir[inst].args().to_vec());
        let new = match (op, id, ir[inst].predicate()) {
            (Op::PtrToInt, ..) => to_int(&mut builder(ir, inst), inst, [resource, offset]),
            (Op::PtrToAddr, ..) => builder(ir, inst).zext_or_trunc(offset, ty),
            (.., Some(predicate)) => {
                let [_, other] = self.operand_parts(ir, inst, 1)?;
                builder(ir, inst).compare(predicate, self.current(offset), other)
            }
            (_, Some(amdgcn::LOAD_TO_LDS), _) => {
                let args = [resource, args[1], args[2], offset, ir.i32(0), args[3], args[4]];
                builder(ir, inst).call_intrinsic(amdgcn::RAW_PTR_BUFFER_LOAD_LDS, &[], &args)
            }
            (_, Some(id), _) => {
                args[index] = resource;
                builder(ir, inst).call_intrinsic_for(ty, id, &args)
            }
            _ => return access(&mut builder(ir, inst), inst, [resource, offset]).map(Some),
        };
        inherit(ir, new, inst);
        Ok(Some(new))
    }
}

fn to_int(b: &mut Builder, inst: ValueId, [resource, offset]: Parts) -> ValueId {
    let (ty, name) = (b.ir[inst].ty, b.name(inst).to_owned());
    let (bits, pointer_bits) = (b.scalar_bits(ty), b.layout().pointer_bits(BUFFER_FAT_POINTER));
    let high = (bits > 32).then(|| {
        let mut flags = Flags::empty();
        flags.set(Flags::NUW, bits >= pointer_bits);
        flags.set(Flags::NSW, bits > pointer_bits);
        let int = b.named(format!("{name}.rsrc")).ptrtoint(resource, ty);
        b.flagged(flags).shl(int, 32)
    });
    let low = b.named(format!("{name}.off")).zext_or_trunc(offset, ty);
    high.map_or(low, |high| b.or(high, low))
}

/// The intrinsics order nothing, so fences around the call do.
fn access(b: &mut Builder, inst: ValueId, [resource, offset]: Parts) -> Result<ValueId> {
    let old = b.ir[inst].draft();
    let access = *old.access().expect("it has an address");
    let (id, mut args) = match (old.op, access.operation) {
        (_, Some(op)) => (update_intrinsic(op).map_err(|error| error.at(b.ir[inst].span))?, vec![old.operands[1]]),
        (Op::CmpXchg, _) => (amdgcn::RAW_PTR_BUFFER_ATOMIC_CMPSWAP, vec![old.operands[2], old.operands[1]]),
        (Op::Store, _) => (amdgcn::RAW_PTR_BUFFER_STORE, vec![old.operands[0]]),
        _ if old.is_atomic() => (amdgcn::RAW_PTR_ATOMIC_BUFFER_LOAD, Vec::new()),
        _ => (amdgcn::RAW_PTR_BUFFER_LOAD, Vec::new()),
    };
    let mut policy = if old.is_volatile() { VOLATILE } else { 0 };
    if old.op == Op::CmpXchg && b.value_attachment(inst, "nontemporal").is_some() {
        policy |= STREAMING;
    }
    let (ty, resource_index) = (args.first().map_or(old.ty, |&data| b.value_type(data)), args.len());
    args.extend([resource, offset, b.i32(0), b.i32(policy)]);

    let mut orderings = [access.ordering, access.failure_ordering].into_iter().flatten();
    if orderings.clone().any(Ordering::releases) {
        b.fence(Ordering::Release, access.scope);
    }
    let call = b.call_intrinsic(id, &[ty], &args);
    inherit(b, call, inst);
    if let Some(call) = b.call_mut(call) {
        call.arg_attrs[resource_index].insert("align", AttrValue::Int(access.align));
    }
    if orderings.any(Ordering::acquires) {
        b.fence(Ordering::Acquire, access.scope);
    }
    if old.op != Op::CmpXchg {
        return Ok(call);
    }
    let empty = b.poison(old.ty);
    let result = b.insert_value(empty, call, &[0]);
    if old.flags.contains(Flags::WEAK) {
        return Ok(result);
    }
    let has_swapped = b.compare(Predicate::Eq, call, old.operands[1]);
    Ok(b.insert_value(result, has_swapped, &[1]))
}

fn update_intrinsic(op: RmwOp) -> Result<Intrinsic> {
    let lacked = match op {
        RmwOp::Xchg => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_SWAP),
        RmwOp::Add => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_ADD),
        RmwOp::Sub => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_SUB),
        RmwOp::And => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_AND),
        RmwOp::Or => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_OR),
        RmwOp::Xor => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_XOR),
        RmwOp::Max => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_SMAX),
        RmwOp::Min => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_SMIN),
        RmwOp::UMax => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_UMAX),
        RmwOp::UMin => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_UMIN),
        RmwOp::FAdd => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_FADD),
        RmwOp::FMax => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_FMAX),
        RmwOp::FMin => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_FMIN),
        RmwOp::USubCond => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_COND_SUB_U32),
        RmwOp::USubSat => return Ok(amdgcn::RAW_PTR_BUFFER_ATOMIC_SUB_CLAMP_U32),
        RmwOp::FSub => "atomic floating point subtraction",
        RmwOp::FMaximum => "atomic floating point fmaximum",
        RmwOp::FMinimum => "atomic floating point fminimum",
        RmwOp::Nand => "atomic nand",
        RmwOp::UIncWrap | RmwOp::UDecWrap => "wrapping increment/decrement",
    };
    Err(Error::fatal(format!("{lacked} not supported for buffer resources and should've been expanded away")))
}
