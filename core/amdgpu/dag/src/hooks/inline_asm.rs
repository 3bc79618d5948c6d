//! The target's letters for kinds of constants in inline assembly.

use amdgpu::inst::constants::{is_inline, is_inline_int};
use amdgpu::prelude::{OperandType, reg};
use dag::build::AsmHooks;
use mir::Reg;

use crate::prelude::*;

impl AsmHooks for Gcn {
    fn immediate(&self, d: &Dag, code: &str, value: Value) -> Option<i64> {
        let (ty, bits) = (d.ty(value), d.ty(value).scalar_bits());
        let lane = match (d.op(value), &d.args(value)[..]) {
            _ if bits > 64 || bits == 16 && !self.st.has(Feature::Has16BitInsts) => return None,
            (Op::BuildVector, &[low, high]) if bits == 16 && low == high => low,
            _ => value,
        };
        let number = d.int(lane).or_else(|| Some(d.float(lane)?.to_bits()))?.to_i64()?;
        let printed = if is_inline_int(number) { number } else { number & (u64::MAX >> (64 - bits)) as i64 };
        let fits = match code {
            "I" => is_inline_int(number),
            "J" => i16::try_from(number).is_ok(),
            "A" => self.is_inline_as(ty, number),
            "B" => i32::try_from(number).is_ok(),
            "C" => is_inline_int(number) || u32::try_from(printed).is_ok(),
            "DA" => [number >> 32, number]
                .into_iter()
                .all(|half| self.is_inline_as(if bits == 64 { Ty::I32 } else { ty }, (half as i32).into())),
            _ => code == "DB",
        };
        fits.then_some(printed)
    }

    fn stack_pointer(&self) -> Reg {
        reg::SGPR32
    }
}

impl Gcn {
    fn is_inline_as(&self, ty: Ty, number: i64) -> bool {
        let operand = match (ty.element(), ty.is_vector()) {
            (Ty::I16, false) => OperandType::SrcInt16,
            (Ty::F16, false) => OperandType::SrcFp16,
            (Ty::BF16, false) => OperandType::SrcBf16,
            (Ty::I16, true) => OperandType::SrcV2Int16,
            (Ty::F16, true) => OperandType::SrcV2Fp16,
            (Ty::BF16, true) => OperandType::SrcV2Bf16,
            (Ty::I32 | Ty::F32, _) => OperandType::SrcInt32,
            (Ty::I64 | Ty::F64, _) => OperandType::SrcInt64,
            _ => return false,
        };
        is_inline(&self.st, number, operand)
    }
}
