//! Storing a register in a stack slot and loading it again, with pseudo instructions that frame lowering expands.

use amdgpu_facts::op::*;
use codegen::regalloc::{Spill, StackAccess};
use mir::{MemFlags, StackId};

use crate::prelude::*;

/// Turning this off sends SGPR spills to memory, not to the lanes of a VGPR.
pub const SPILL_SGPR_TO_VGPR: Flag<bool> =
    Flag::switch("amdgpu-spill-sgpr-to-vgpr", true, "Spills SGPRs to the lanes of a VGPR, not to memory.");

/// By size in bits, the store and the load for scalar registers, for VGPRs, and for either kind of vector register.
#[rustfmt::skip]
const OPCODES: [(u32, [[Opcode; 2]; 3]); 14] = [
    (32, [[SI_SPILL_S32_SAVE, SI_SPILL_S32_RESTORE], [SI_SPILL_V32_SAVE, SI_SPILL_V32_RESTORE], [SI_SPILL_AV32_SAVE, SI_SPILL_AV32_RESTORE]]),
    (64, [[SI_SPILL_S64_SAVE, SI_SPILL_S64_RESTORE], [SI_SPILL_V64_SAVE, SI_SPILL_V64_RESTORE], [SI_SPILL_AV64_SAVE, SI_SPILL_AV64_RESTORE]]),
    (96, [[SI_SPILL_S96_SAVE, SI_SPILL_S96_RESTORE], [SI_SPILL_V96_SAVE, SI_SPILL_V96_RESTORE], [SI_SPILL_AV96_SAVE, SI_SPILL_AV96_RESTORE]]),
    (128, [[SI_SPILL_S128_SAVE, SI_SPILL_S128_RESTORE], [SI_SPILL_V128_SAVE, SI_SPILL_V128_RESTORE], [SI_SPILL_AV128_SAVE, SI_SPILL_AV128_RESTORE]]),
    (160, [[SI_SPILL_S160_SAVE, SI_SPILL_S160_RESTORE], [SI_SPILL_V160_SAVE, SI_SPILL_V160_RESTORE], [SI_SPILL_AV160_SAVE, SI_SPILL_AV160_RESTORE]]),
    (192, [[SI_SPILL_S192_SAVE, SI_SPILL_S192_RESTORE], [SI_SPILL_V192_SAVE, SI_SPILL_V192_RESTORE], [SI_SPILL_AV192_SAVE, SI_SPILL_AV192_RESTORE]]),
    (224, [[SI_SPILL_S224_SAVE, SI_SPILL_S224_RESTORE], [SI_SPILL_V224_SAVE, SI_SPILL_V224_RESTORE], [SI_SPILL_AV224_SAVE, SI_SPILL_AV224_RESTORE]]),
    (256, [[SI_SPILL_S256_SAVE, SI_SPILL_S256_RESTORE], [SI_SPILL_V256_SAVE, SI_SPILL_V256_RESTORE], [SI_SPILL_AV256_SAVE, SI_SPILL_AV256_RESTORE]]),
    (288, [[SI_SPILL_S288_SAVE, SI_SPILL_S288_RESTORE], [SI_SPILL_V288_SAVE, SI_SPILL_V288_RESTORE], [SI_SPILL_AV288_SAVE, SI_SPILL_AV288_RESTORE]]),
    (320, [[SI_SPILL_S320_SAVE, SI_SPILL_S320_RESTORE], [SI_SPILL_V320_SAVE, SI_SPILL_V320_RESTORE], [SI_SPILL_AV320_SAVE, SI_SPILL_AV320_RESTORE]]),
    (352, [[SI_SPILL_S352_SAVE, SI_SPILL_S352_RESTORE], [SI_SPILL_V352_SAVE, SI_SPILL_V352_RESTORE], [SI_SPILL_AV352_SAVE, SI_SPILL_AV352_RESTORE]]),
    (384, [[SI_SPILL_S384_SAVE, SI_SPILL_S384_RESTORE], [SI_SPILL_V384_SAVE, SI_SPILL_V384_RESTORE], [SI_SPILL_AV384_SAVE, SI_SPILL_AV384_RESTORE]]),
    (512, [[SI_SPILL_S512_SAVE, SI_SPILL_S512_RESTORE], [SI_SPILL_V512_SAVE, SI_SPILL_V512_RESTORE], [SI_SPILL_AV512_SAVE, SI_SPILL_AV512_RESTORE]]),
    (1024, [[SI_SPILL_S1024_SAVE, SI_SPILL_S1024_RESTORE], [SI_SPILL_V1024_SAVE, SI_SPILL_V1024_RESTORE], [SI_SPILL_AV1024_SAVE, SI_SPILL_AV1024_RESTORE]]),
];

fn opcodes(func: &Function, spill: Spill) -> Result<[Opcode; 2]> {
    let bits = facts().spill_size(spill.class) * 8;
    let of_size = |kind: usize| OPCODES.iter().find(|row| row.0 == bits).map(|row| row.1[kind]);
    let found = match bits {
        _ if spill.class.is_sgpr() => of_size(0),
        _ if func.is_wwm_reg(spill.owner.some().unwrap_or(spill.reg)) => (bits == 32).then(|| {
            if spill.class.is_av() {
                [SI_SPILL_WWM_AV32_SAVE, SI_SPILL_WWM_AV32_RESTORE]
            } else {
                [SI_SPILL_WWM_V32_SAVE, SI_SPILL_WWM_V32_RESTORE]
            }
        }),
        _ if func.st().has(Feature::MaiInsts) => of_size(2),
        16 => Some([SI_SPILL_V16_SAVE, SI_SPILL_V16_RESTORE]),
        _ => of_size(1),
    };
    found.ok_or_else(|| {
        Error::crash(format!("a register of class {} cannot be spilled", facts().class_name(spill.class)))
    })
}

pub fn store(func: &mut Function, pos: Pos, spill: Spill, is_kill: bool) -> Result<Inst> {
    let [opcode, _] = opcodes(func, spill)?;
    func.info_mut().spills.has_vgpr_spills |= !spill.class.is_sgpr();
    Ok(finish(func, pos, spill, MemFlags::STORE, build(opcode).reg_with(spill.reg, RegFlags::KILL.when(is_kill))))
}

pub fn load(func: &mut Function, pos: Pos, spill: Spill) -> Result<Inst> {
    let [_, opcode] = opcodes(func, spill)?;
    Ok(finish(func, pos, spill, MemFlags::LOAD, build(opcode).def(spill.reg)))
}

fn finish(func: &mut Function, pos: Pos, spill: Spill, access: MemFlags, new: NewInst) -> Inst {
    let mem = func.frame_access(access, spill.slot, func.frame[spill.slot].size);
    let (new, stack_pointer) = (new.frame(spill.slot).mem(mem).loc(func.loc_at(pos)), func.info().stack_pointer);
    if !spill.class.is_sgpr() {
        return func.emit(pos, new.reg(stack_pointer).imm(0));
    }
    func.info_mut().spills.has_sgpr_spills = true;
    if facts().spill_size(spill.class) == 4 {
        // The expansion cannot work on M0 or EXEC.
        func.constrain(spill.reg, class::SReg_32_XM0_XEXEC);
    }
    if func.options.get(SPILL_SGPR_TO_VGPR) {
        func.frame[spill.slot].stack_id = StackId::ScalarSpill;
    }
    func.emit(pos, new.implicit_use(stack_pointer))
}

/// What `inst` loads from or stores to a stack slot, if it is a spill or a buffer access that names one.
pub fn access(inst: &InstData) -> Option<StackAccess> {
    let (address, data) = match () {
        () if !inst.may_load_or_store() => return None,
        () if inst.is_sgpr_spill() => (Name::Addr, Name::Data),
        () if inst.is_mubuf() || inst.is_vgpr_spill() => (Name::Vaddr, Name::Vdata),
        () => return None,
    };
    Some(StackAccess {
        slot: inst.named(address)?.as_frame()?,
        reg: inst.named(data)?.reg(),
        is_store: inst.may_store(),
    })
}
