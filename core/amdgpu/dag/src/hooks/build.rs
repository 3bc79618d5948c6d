//! What building a graph asks: registers, calls, and the memory of intrinsics.

use amdgpu::access::NO_CLOBBER;
use amdgpu::address_space::{BUFFER_STRIDED_POINTER, CONSTANT, FLAT, GLOBAL};
use amdgpu::prelude::{Bank, ClassKind, FunctionRegs, class};
use amdgpu_facts::intrinsic as amdgcn;
use dag::build::{Call, Forwarding, Hooks, Piece};
use ir::{CallingConv, ValueId};
use ir_analysis::legality::Breakdown;
use mir::RegClass;
use rustc_hash::FxHashSet;

use crate::abi;
use crate::prelude::*;

const LAST_USE: MemFlags = MemFlags::TARGET_2;

impl Hooks for Gcn {
    fn register_class(&self, d: &Dag, ty: Ty, is_divergent: bool) -> RegClass {
        let (func, own) = (d.func(), d.legal.class_number(ty).map_or(class::VGPR_32, |it| RegClass(it as u16)));
        match (own.is_sgpr(), is_divergent) {
            (_, false) if own == class::VReg_1 => func.wave().bool_class,
            (false, false) => func.equivalent_class(Bank::Sgpr, own),
            (true, true) if self.st.has_unified_vgprs() => func.equivalent_class(Bank::Vector, own),
            (true, true) => func.equivalent_class(Bank::Vgpr, own),
            _ => own,
        }
    }

    /// A mask of lanes that control flow reads is one number for the whole wave.
    fn needs_uniform_register(&self, d: &Dag, value: ValueId) -> bool {
        if d.asm_output_classes(value).into_iter().any(|class| class.is_sgpr()) {
            return true;
        }
        let ir = &*d.ir;
        let is_mask = |it: ValueId| {
            ir.is_int(ir.value_type(it))
                && ir.int_bits(ir.value_type(it)) == Some(self.st.wave_size())
                && ir.instruction(it).is_some()
        };
        let (mut pending, mut seen) = (vec![value], FxHashSet::default());
        while let Some(mask) = pending.pop() {
            if !is_mask(mask) || !seen.insert(mask) {
                continue;
            }
            for at in ir.uses(mask) {
                match (ir.intrinsic(at.user), at.index) {
                    (Some(amdgcn::IF_BREAK), 1) | (Some(amdgcn::END_CF | amdgcn::LOOP), 0) => return true,
                    (Some(_), _) => {}
                    (None, _) => pending.push(at.user),
                }
            }
        }
        false
    }

    fn passed_registers(&self, d: &Dag, convention: CallingConv, ty: Ty) -> (u32, Ty) {
        match ty.scalar_bits() {
            _ if convention == CallingConv::AMDGPU_KERNEL => d.legal.registers(ty),
            bits @ 33.. if !ty.is_vector() => (bits.div_ceil(32), Ty::I32),
            _ if !ty.is_vector() => d.legal.registers(ty),
            16 if !self.st.has(Feature::Has16BitInsts) => {
                (ty.lane_count(), if ty.holds_ints() { Ty::I32 } else { Ty::F32 })
            }
            _ => {
                let breakdown = self.passed_breakdown(d, convention, ty);
                (breakdown.register_count, breakdown.register)
            }
        }
    }

    fn passed_breakdown(&self, d: &Dag, convention: CallingConv, vector: Ty) -> Breakdown {
        let (lane, lanes, has_16_bits) = (vector.element(), vector.lane_count(), self.st.has(Feature::Has16BitInsts));
        let (part, count, register) = match lane.width() {
            _ if convention == CallingConv::AMDGPU_KERNEL => return d.legal.breakdown(vector),
            16 if !has_16_bits => return d.legal.breakdown(vector),
            16 => (lane.with_lanes(2), lanes.div_ceil(2), if lane == Ty::BF16 { Ty::I32 } else { lane.with_lanes(2) }),
            32 => (lane, lanes, lane),
            ..16 if has_16_bits => (lane, lanes, Ty::I16),
            ..32 => (lane, lanes, Ty::I32),
            bits => (Ty::I32, lanes * bits.div_ceil(32), Ty::I32),
        };
        Breakdown { part, part_count: count, register, register_count: count }
    }

    fn returns_in_registers(&self, d: &Dag, convention: CallingConv, pieces: &[Piece]) -> Result<bool> {
        abi::returns_in_registers(d, convention, pieces)
    }

    fn receive(&self, at: At, pieces: &[Piece]) -> Result<(Value, Vec<Value>)> {
        abi::receive(at, pieces)
    }

    fn leave(&self, at: At, chain: Value, pieces: &[(Piece, Value)]) -> Result<Value> {
        abi::leave(at, chain, pieces)
    }

    fn call(&self, at: At, call: &mut Call) -> Result<(Value, Vec<Value>)> {
        abi::call(at, call)
    }

    fn is_own(&self, intrinsic: Intrinsic) -> bool {
        amdgpu_facts::describe_intrinsic(intrinsic)
            .is_some_and(|row| row.name.starts_with("llvm.amdgcn.") || row.name.starts_with("llvm.r600."))
    }

    fn forwarding(&self, intrinsic: Intrinsic, operand_count: usize) -> Option<Forwarding> {
        let (convention, arguments) = match intrinsic {
            amdgcn::CS_CHAIN => (CallingConv::AMDGPU_CS_CHAIN, [2, 3, 1].into_iter().chain(4..operand_count).collect()),
            amdgcn::CALL_WHOLE_WAVE => (CallingConv::AMDGPU_GFX_WHOLE_WAVE, (1..operand_count).collect()),
            _ => return None,
        };
        Some(Forwarding { convention, arguments, never_returns: intrinsic == amdgcn::CS_CHAIN })
    }

    fn memory_flags(&self, d: &Dag, inst: ValueId) -> MemFlags {
        let marks = [("amdgpu.noclobber", NO_CLOBBER), ("amdgpu.last.use", LAST_USE)];
        marks.into_iter().filter(|mark| d.ir.value_attachment(inst, mark.0).is_some()).map(|mark| mark.1).collect()
    }

    fn intrinsic_access(&self, d: &Dag, call: ValueId, intrinsic: Intrinsic) -> Option<Access> {
        super::intrinsic_memory::describe(d, call, intrinsic, self.memory_flags(d, call))
    }

    fn extra_operands(&self, at: At, call: ValueId, intrinsic: Intrinsic) -> Vec<Value> {
        if intrinsic != amdgcn::ADDRSPACECAST_NONNULL {
            return Vec::new();
        }
        let ir = &at.d.ir;
        [ir[call].operands[0], call].map(|it| at.target_int(Ty::I32, ir.address_space(it).unwrap_or(FLAT))).into()
    }

    fn cast_keeps_bits(&self, from: u32, to: u32) -> bool {
        let is_global = |space| matches!(space, FLAT | GLOBAL | CONSTANT) || space > BUFFER_STRIDED_POINTER;
        is_global(from) && is_global(to)
    }

    fn realigns_stack(&self, d: &Dag) -> bool {
        amdgpu::frame_shape::realigns_stack(&d.func())
    }

    fn fuses(&self, d: &Dag, ty: Ty) -> bool {
        d.get(amdgpu_ir::CONTRACTION) != "off" && self.fma_is_faster(d, ty)
    }
}

impl Gcn {
    pub fn fma_is_faster(&self, d: &Dag, ty: Ty) -> bool {
        let (mode, has) = (d.func().info().mode, |feature| self.st.has(feature));
        match ty.element() {
            Ty::F32 if !has(Feature::MadMacF32Insts) => has(Feature::FastFmaf),
            Ty::F32 if mode.fp32_input_denormals || mode.fp32_output_denormals => {
                has(Feature::FastFmaf) || has(Feature::DlInsts)
            }
            Ty::F32 => has(Feature::FastFmaf) && has(Feature::DlInsts),
            Ty::F16 | Ty::BF16 => {
                has(Feature::Has16BitInsts) && (mode.fp64_fp16_input_denormals || mode.fp64_fp16_output_denormals)
            }
            lane => lane == Ty::F64,
        }
    }
}
