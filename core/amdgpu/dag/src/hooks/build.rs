//! What building a graph asks: registers, calls, and the memory of intrinsics.

use amdgpu::address_space::{BUFFER_STRIDED_POINTER, CONSTANT, FLAT, GLOBAL};
use amdgpu::prelude::{Bank, ClassKind, FunctionRegs, class};
use amdgpu_facts::intrinsic as amdgcn;
use dag::build::{Call, Forwarding, Hooks, Piece};
use ir::{CallingConv, ValueId};
use mir::RegClass;
use rustc_hash::FxHashSet;

use crate::abi;
use crate::prelude::*;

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
    fn needs_uniform_register(&self, d: &Dag, value: ValueId, plain: &mut FxHashSet<ValueId>) -> bool {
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
            if !is_mask(mask) || plain.contains(&mask) || !seen.insert(mask) {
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
        plain.extend(seen);
        false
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
}
