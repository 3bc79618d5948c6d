//! What both selectors ask while they read IR.

use amdgpu::access::NO_CLOBBER;
use dag::build::{Choice, CodeKind, Source, SourceHooks};
use ir::{CallingConv, ValueId};
use ir_analysis::legality::{Breakdown, Legality};

use crate::prelude::*;
use crate::shared::fma_is_faster;

const LAST_USE: MemFlags = MemFlags::TARGET_2;

pub struct Reader {
    pub st: Subtarget,
    pub legal: &'static Legality,
}

impl SourceHooks for Reader {
    fn passed_registers(&self, convention: CallingConv, ty: Ty) -> (u32, Ty) {
        match ty.scalar_bits() {
            _ if convention == CallingConv::AMDGPU_KERNEL => self.legal.registers(ty),
            bits @ 33.. if !ty.is_vector() => (bits.div_ceil(32), Ty::I32),
            _ if !ty.is_vector() => self.legal.registers(ty),
            16 if !self.st.has(Feature::Has16BitInsts) => {
                (ty.lane_count(), if ty.holds_ints() { Ty::I32 } else { Ty::F32 })
            }
            _ => {
                let breakdown = self.passed_breakdown(convention, ty);
                (breakdown.register_count, breakdown.register)
            }
        }
    }

    fn passed_breakdown(&self, convention: CallingConv, vector: Ty) -> Breakdown {
        let (lane, lanes, has_16_bits) = (vector.element(), vector.lane_count(), self.st.has(Feature::Has16BitInsts));
        let (part, count, register) = match lane.width() {
            _ if convention == CallingConv::AMDGPU_KERNEL => return self.legal.breakdown(vector),
            16 if !has_16_bits => return self.legal.breakdown(vector),
            16 => (lane.with_lanes(2), lanes.div_ceil(2), if lane == Ty::BF16 { Ty::I32 } else { lane.with_lanes(2) }),
            32 => (lane, lanes, lane),
            ..16 if has_16_bits => (lane, lanes, Ty::I16),
            ..32 => (lane, lanes, Ty::I32),
            bits => (Ty::I32, lanes * bits.div_ceil(32), Ty::I32),
        };
        Breakdown { part, part_count: count, register, register_count: count }
    }

    fn memory_flags(&self, ir: &ir::Module, inst: ValueId) -> MemFlags {
        let marks = [("amdgpu.noclobber", NO_CLOBBER), ("amdgpu.last.use", LAST_USE)];
        marks.into_iter().filter(|mark| ir.value_attachment(inst, mark.0).is_some()).map(|mark| mark.1).collect()
    }

    fn intrinsic_access(&self, source: Source, call: ValueId, intrinsic: Intrinsic) -> Option<Access> {
        super::intrinsic_memory::describe(source, call, intrinsic, self.memory_flags(source.ir, call))
    }

    fn fuses(&self, func: &mir::Function, ty: Ty) -> bool {
        func.options.get(amdgpu_ir::CONTRACTION) != "off" && fma_is_faster(func, ty)
    }

    fn code_kind(&self, code: &str) -> Option<CodeKind> {
        match code {
            "s" | "v" | "a" | "VA" => Some(CodeKind::Class),
            "I" | "J" | "A" | "B" | "C" | "DA" | "DB" => Some(CodeKind::Constant),
            _ => None,
        }
    }

    fn asm_registers(&self, code: &str, ty: Ty) -> Option<Choice> {
        self.choose_registers(code, ty)
    }
}
