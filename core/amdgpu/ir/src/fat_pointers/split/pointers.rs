//! The parts of the pairs that instructions make.

use amdgpu::address_space::BUFFER_RESOURCE;
use amdgpu_facts::intrinsic::MAKE_BUFFER_RSRC;
use ir_passes::edit::offsets::byte_offset;

use super::{
    Parts, SUFFIXES, Splitter, as_pair, builder, builder_after, extract, inherit, inherit_attachments, is_pair,
};
use crate::prelude::*;

impl Splitter {
    /// `None` if the instruction must stay, and its parts be extracted.
    pub(super) fn pointer(&mut self, ir: &mut Module, inst: ValueId) -> Result<Option<Parts>> {
        let Some(types) = as_pair(ir, ir[inst].ty) else { return Ok(None) };
        Ok(Some(match ir[inst].op {
            Op::GetElementPtr => {
                let base = self.operand_parts(ir, inst, 0)?;
                advance(&mut builder(ir, inst), inst, base, types)
            }
            Op::IntToPtr => from_int(&mut builder(ir, inst), inst, types),
            Op::AddrSpaceCast => from_other_space(ir, inst, types)?,
            Op::Phi => {
                // These stand in until the parts of all incoming values are known.
                self.choices.push(inst);
                extract(&mut builder_after(ir, inst), inst)
            }
            Op::Select => {
                let parts = self.each_part(ir, inst, types)?;
                self.choices.push(inst);
                parts
            }
            Op::Freeze | Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => {
                self.each_part(ir, inst, types)?
            }
            _ => return self.intrinsic_result(ir, inst, types),
        }))
    }

    /// Does the same to the resources and to the offsets.
    fn each_part(&mut self, ir: &mut Module, inst: ValueId, types: [TypeId; 2]) -> Result<Parts> {
        let mut operands = Vec::new();
        for index in 0..ir[inst].operands.len() {
            let operand = ir[inst].operands[index];
            operands.push(if is_pair(ir, operand) { self.parts_of(ir, operand)? } else { [operand; 2] });
        }
        let mut b = builder(ir, inst);
        Ok([0, 1].map(|part| {
            let operands = operands.iter().map(|parts| self.current(parts[part])).collect();
            let draft = Draft { ty: types[part], operands, ..b.ir[inst].draft() };
            let name = format!("{}.{}", b.name(inst), SUFFIXES[part]);
            let new = if draft.op == Op::Freeze { b.named(name).force(draft) } else { b.named(name).make(draft) };
            inherit_attachments(&mut b, new, inst);
            new
        }))
    }

    fn intrinsic_result(&mut self, ir: &mut Module, inst: ValueId, types: [TypeId; 2]) -> Result<Option<Parts>> {
        Ok(Some(match ir.intrinsic(inst) {
            Some(MAKE_BUFFER_RSRC) => {
                let args = ir[inst].args().to_vec();
                let overloads = [types[0], ir.value_type(args[0])];
                let resource = builder(ir, inst).call_intrinsic(MAKE_BUFFER_RSRC, &overloads, &args);
                inherit(ir, resource, inst);
                [resource, ir.zero(types[1])]
            }
            Some(intrinsic::PTRMASK) => {
                let [resource, offset] = self.operand_parts(ir, inst, 0)?;
                let (mask, name) = (ir[inst].operands[1], format!("{}.off", ir.name(inst)));
                let masked = builder(ir, inst).named(name).and(offset, mask);
                inherit_attachments(ir, masked, inst);
                [resource, masked]
            }
            Some(id @ (intrinsic::LAUNDER_INVARIANT_GROUP | intrinsic::STRIP_INVARIANT_GROUP)) => {
                let [resource, offset] = self.operand_parts(ir, inst, 0)?;
                let resource = builder(ir, inst).call_intrinsic(id, &types[..1], &[resource]);
                inherit(ir, resource, inst);
                [resource, offset]
            }
            _ => return Ok(None),
        }))
    }
}

fn advance(b: &mut Builder, gep: ValueId, mut base: Parts, types: [TypeId; 2]) -> Parts {
    let step = byte_offset(b, gep, types[1], true);
    if let Some(lanes) = b.lanes(types[1])
        && !b.is_vector(b.value_type(base[1]))
    {
        base = base.map(|part| {
            let name = b.name(part).to_owned();
            b.named(name).broadcast(part, lanes)
        });
    }
    let [resource, offset] = base;
    if b.is_zero(step) {
        return base;
    }
    let is_forward = b.as_int(step).is_some_and(|step| !step.is_negative());
    let never_wraps = b.flags(gep).contains(Flags::NUW) || (b.flags(gep).contains(Flags::NUSW) && is_forward);
    let flags = if never_wraps { Flags::NUW } else { Flags::empty() };
    let sum = if b.is_zero(offset) { step } else { b.flagged(flags).add(offset, step) };
    inherit(b, sum, gep);
    [resource, sum]
}

/// The offset is the low 32 bits.
fn from_int(b: &mut Builder, inst: ValueId, types: [TypeId; 2]) -> Parts {
    let (int, name) = (b.ir[inst].operands[0], b.name(inst).to_owned());
    let lane = b.ir.int_type(b.ir.layout().pointer_bits(BUFFER_RESOURCE));
    let resource_int = b.shaped_like(types[0], lane);
    let high = b.lshr(int, 32);
    let high = b.zext_or_trunc(high, resource_int);
    let resource = b.named(format!("{name}.rsrc")).inttoptr(high, types[0]);
    let offset = b.named(format!("{name}.off")).zext_or_trunc(int, types[1]);
    inherit_attachments(b, resource, inst);
    [resource, offset]
}

fn from_other_space(ir: &mut Module, inst: ValueId, types: [TypeId; 2]) -> Result<Parts> {
    let source = ir[inst].operands[0];
    Ok(if ir.is_zero(source) {
        types.map(|ty| ir.zero(ty))
    } else if ir.is_poison(source) {
        types.map(|ty| ir.poison(ty))
    } else if ir.is_undef(source) {
        types.map(|ty| ir.undef(ty))
    } else if ir.value_type(source) == types[0] {
        [source, ir.zero(types[1])]
    } else {
        let fault = "only buffer resources (addrspace 8) and null/poison pointers can be cast to buffer fat pointers \
                     (addrspace 7)";
        return Err(Error::fatal(fault).at(ir[inst].span));
    })
}
