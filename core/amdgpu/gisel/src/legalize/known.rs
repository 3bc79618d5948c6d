//! What is known of the bits that frame indices, intrinsics and the target's own operations give.

use ir_analysis::values::KnownBits;
use mir::ir::{Flags, Op};

use super::prelude::*;
use super::{Cpu, inputs};

impl gisel::known::Hooks for Cpu {
    fn known_bits(&self, func: &Function, def: Inst, bits: u32, input: &dyn Fn(Reg) -> KnownBits) -> Option<KnownBits> {
        let below = |count: u32| KnownBits::unknown(bits).with_leading(bits.saturating_sub(count), false);
        let leading = |count: u32| KnownBits::unknown(bits).with_leading(count.min(bits), false);
        let operand = |index: usize| {
            let reg = func[def].operands().get(index)?.as_reg()?;
            func.type_of(reg).filter(|ty| ty.bits() == bits).map(|_| input(reg))
        };
        let counted = |count: u32| Some(below(count).binary(Op::Add, &operand(3)?, Flags::empty()));
        Some(match (func[def].opcode(), func.intrinsic(def)) {
            (G_FRAME_INDEX, _) => {
                let align = func.frame[func[def].op(1).as_frame()?].align;
                leading(self.st.max_wave_scratch_size().leading_zeros() + self.st.wave_size_log2())
                    .with_trailing_zeros(align.trailing_zeros().min(bits))
            }
            (G_AMDGPU_SMED3 | G_AMDGPU_UMED3, _) => operand(1)?.either(&operand(2)?).either(&operand(3)?),
            (G_AMDGPU_BUFFER_LOAD_UBYTE, _) => leading(24),
            (G_AMDGPU_BUFFER_LOAD_USHORT, _) => leading(16),
            (opcode @ (S_BFE_U32 | S_BFE_U64 | S_BFE_I32 | S_BFE_I64), _) => {
                let field = match func[def].op(2) {
                    Operand::Imm(field) => field as u32,
                    other => func.constant(other.as_reg()?)?.to_u64()? as u32,
                };
                let (first, width) = (field % bits, (field >> 16) % 64);
                if width >= bits || first + width > bits {
                    return None;
                }
                match (width, opcode) {
                    (0, _) => below(0),
                    (_, S_BFE_U32 | S_BFE_U64) => operand(1)?.extract(first, width).zext(bits),
                    _ => operand(1)?.extract(first, width).sext(bits),
                }
            }
            (_, Some(intrinsic::MBCNT_LO)) => counted(self.st.wave_size_log2())?,
            (_, Some(intrinsic::MBCNT_HI)) => counted(5)?,
            (_, Some(intrinsic::GROUPSTATICSIZE)) => leading(self.st.addressable_lds().leading_zeros()),
            (_, called) => below(inputs::work_item_bits(func, inputs::work_item_dimension(called?)?)),
        })
    }

    fn sign_bits(&self, func: &Function, def: Inst, input: &dyn Fn(Reg) -> u32) -> u32 {
        match func[def].opcode() {
            G_AMDGPU_BUFFER_LOAD_SBYTE => 25,
            G_AMDGPU_BUFFER_LOAD_SSHORT => 17,
            G_AMDGPU_SMED3 | G_AMDGPU_UMED3 => func.inputs(def).into_iter().map(input).min().unwrap_or(1),
            _ => 1,
        }
    }
}
