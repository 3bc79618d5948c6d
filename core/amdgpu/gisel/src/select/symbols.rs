//! Addresses, and numbers that the linker or the frame gives.

use amdgpu::address_space::GLOBAL;
use amdgpu_dag::shared::globals::absolute_low;

use super::prelude::*;

fn move_for(s: &Site, result: Reg) -> (Opcode, RegClass) {
    if s.is_on(VGPR, result) { (V_MOV_B32_e32, class::VGPR_32) } else { (S_MOV_B32, class::SReg_32) }
}

pub(super) fn address(s: &mut Site) -> Option<()> {
    let [result] = s.regs();
    let (opcode, class) = move_for(s, result);
    s.turn_into(opcode, s.operands::<2>());
    s.narrow(result, class)
}

pub(super) fn linked_number(s: &mut Site) -> Option<()> {
    let ([result], [node]) = (s.regs(), s.arguments()?);
    s.narrow_to_bank(result)?;
    let name = s.ir.md_string(s.ir.md_operand(node.as_metadata()?, 0)?)?.to_owned();
    let global = s.ir.global_named(&name).unwrap_or_else(|| {
        let ty = s.ir_mut().int_type(32);
        s.ir_mut().add_variable(&name, ty, GLOBAL, None)
    });
    let opcode = move_for(s, result).0;
    s.put(opcode, result, [absolute_low(global)]);
    Some(())
}

/// Only HSA and PAL know the size before linking.
pub(super) fn lds_size(s: &mut Site) -> Option<()> {
    let [result] = s.regs();
    let size = match s.st() {
        st if st.is_hsa() || st.is_pal() => s.info().lds_size.into(),
        _ => absolute_low(s.ir_mut().declare_intrinsic(intrinsic::GROUPSTATICSIZE, &[])),
    };
    s.fitted(move_for(s, result).0, result, [size]);
    Some(())
}

pub(super) fn return_address(s: &mut Site) -> Option<()> {
    let ([result], [depth]) = (s.regs(), s.arguments()?);
    need!(class::SGPR_64.is_within(s.own_class(result)?));
    s.settle(result)?;
    if depth.imm() != 0 || s.info().is_entry {
        s.put(S_MOV_B64, result, ops![0]);
        return Some(());
    }
    s.frame.return_address_taken = true;
    let loc = s[s.root].loc;
    let mut b = Builder::verbatim(s);
    b.loc = loc;
    let address = crate::legalize::live_in(&mut b, reg::SGPR30_SGPR31, class::SReg_64, Llt::S64);
    s.copy(result, address);
    Some(())
}

/// The stack pointer counts the bytes of all lanes.
pub(super) fn lane_address(s: &mut Site) -> Option<()> {
    let ([result, pointer], shift) = (s.regs(), s.st().wave_size_log2());
    if s.is_on(VGPR, result) {
        s.put(V_LSHRREV_B32_e64, result, ops![shift, pointer]);
    } else {
        s.put_ignoring_scc(S_LSHR_B32, result, ops![pointer, shift]);
    }
    s.narrow(result, move_for(s, result).1)
}

pub(super) fn restore_stack(s: &mut Site) -> Option<()> {
    let ([saved], shift) = (s.regs(), s.st().wave_size_log2());
    s.narrow(saved, class::SReg_32)?;
    let pointer = s.argument_of(saved, G_AMDGPU_WAVE_ADDRESS).unwrap_or_else(|| {
        let pointer = s.new_reg(class::SReg_32);
        s.put_ignoring_scc(S_LSHR_B32, pointer, ops![saved, shift]);
        pointer
    });
    s.copy(reg::SGPR32, pointer);
    Some(())
}
