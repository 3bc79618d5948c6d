//! A buffer access that can have a 64-bit address needs no loop for a descriptor in VGPRs: the descriptor's base goes
//! into that address, and a descriptor with a base of 0 takes its place.

use crate::prelude::*;
use amdgpu::inst::sources::is_vector_reg;

/// The access may be replaced by another.
pub(super) fn take_base_from_descriptor(func: &mut Function, inst: Inst) -> Result<()> {
    let Some(descriptor) = func.named(inst, Name::Srsrc).filter(|&at| is_vector_reg(func, at)) else { return Ok(()) };
    match func.named(inst, Name::Vaddr) {
        Some(address) if forms::if_addr64(func[inst].opcode()).is_some() => add_to_address(func, descriptor, address),
        None if func.st().has_buffer_addr64() => return give_address(func, descriptor),
        _ => {}
    }
    Ok(())
}

/// The base, and a descriptor in SGPRs for a base of 0.
fn split_descriptor(out: &mut Emitter, descriptor: OpRef) -> (Reg, Reg) {
    let (whole, format) = (out[descriptor], out.st().default_buffer_format());
    let base_part = whole.reg().part(facts().compose(whole.sub(), sub::sub0_sub1));
    let base = out.value(class::VReg_64, op::COPY, ops![base_part]);
    let zero = out.value(class::SReg_64, op::S_MOV_B64, ops![0]);
    let words = [0, format].map(|word| out.value(class::SGPR_32, op::S_MOV_B32, ops![word]));
    let plain = out.new_reg(class::SGPR_128);
    out.sequence(plain, [(zero, sub::sub0_sub1), (words[0], sub::sub2), (words[1], sub::sub3)]);
    out.did(&[descriptor.inst], || "its descriptor differs between lanes, so the base moves into its address".into());
    (base, plain)
}

fn add_to_address(func: &mut Function, descriptor: OpRef, address: OpRef) {
    let out = &mut func.emitter(address.inst);
    let ([low, high], sum) = (out.new_regs(class::VGPR_32), out.new_reg(class::VReg_64));
    let [carry, unused] = out.new_regs(out.wave().mask_class);
    let old = out[address].reg();
    let (base, plain) = split_descriptor(out, descriptor);
    out.add(build(op::V_ADD_CO_U32_e64).def(low).def(carry).ops(ops![base.part(sub::sub0), old.part(sub::sub0), 0]));
    let inputs = ops![base.part(sub::sub1), old.part(sub::sub1), carry.killed(), 0];
    out.add(build(op::V_ADDC_U32_e64).def(high).dead_def(unused).ops(inputs));
    out.join(sum, low, high);
    func.set_reg(address, sum);
    func.set_reg(descriptor, plain);
}

/// Replaces an access that has only an offset by the form with an address.
fn give_address(func: &mut Function, descriptor: OpRef) -> Result<()> {
    let inst = descriptor.inst;
    let Some(opcode) = forms::addr64(func[inst].opcode()) else {
        let message =
            format!("{} has no form with a 64-bit address, but its descriptor is in VGPRs", func[inst].name());
        return Err(Error::crash(message).on(inst));
    };
    let needs_loop = func.named(inst, Name::Soffset).is_some_and(|at| is_vector_reg(func, at));
    if needs_loop || func[inst].is_atomic_without_return() {
        let message = "llc cannot give an address to an atomic with no result, or to an access with soffset in a VGPR";
        return Err(Error::crash(message).on(inst));
    }
    let out = &mut func.emitter(inst);
    let (base, plain) = split_descriptor(out, descriptor);
    let address = out.new_reg(class::VReg_64);
    out.join(address, base.part(sub::sub0), base.part(sub::sub1));
    let old = &out[inst];
    let operand = |index: usize| match amdgpu_facts::operand_name(opcode, index)? {
        Name::Vaddr => Some(address.into()),
        Name::Srsrc => Some(plain.into()),
        name => old.named(name),
    };
    let new = build(opcode).ops((0..facts().desc(opcode).num_operands()).filter_map(operand)).mems(&old.mems);
    out.add(new);
    func.erase(inst);
    Ok(())
}
