//! Which atomic operations the hardware does, by CPU, address space, scope and what is known of the memory.

mod flat;

use amdgpu::address_space::*;
use amdgpu_facts::Feature;
use ir::FloatKind;
use ir_analysis::values::Denormals;
use ir_passes::expand::atomics::{Hooks, Plan};
use ir_passes::llc_remarks;

use crate::prelude::*;

const NOT_REMOTE: &str = "amdgpu.no.remote.memory";
const NOT_FINE_GRAINED: &str = "amdgpu.no.fine.grained.memory";

const NO_INSTRUCTION: Plan = Plan::Loop("this CPU has no such instruction for this type and address space");
const UNSAFE_MEMORY: Plan = Plan::Loop(
    "the instruction does not work on all memory; !amdgpu.no.fine.grained.memory says that this is not such memory",
);
const FLUSHES: Plan = Plan::Loop("the instruction flushes denormals, which !amdgpu.ignore.denormal.mode would allow");

impl Hooks for Gcn {
    fn widest(&self) -> u64 {
        8
    }

    fn memory_facts(&self) -> &'static [&'static str] {
        &[NOT_REMOTE, NOT_FINE_GRAINED]
    }

    fn plan(&self, ir: &Module, cx: &Context, inst: ValueId) -> Result<Plan> {
        let atomic = Atomic::new(self, ir, inst);
        if atomic.space == PRIVATE {
            return Ok(if self.st.has(Feature::GloballyAddressableScratch) { Plan::Custom } else { Plan::Plain });
        }
        // A flat instruction of 64 bits does nothing at an address in scratch.
        let updates = matches!(ir[inst].op, Op::AtomicRmw | Op::CmpXchg);
        if updates && atomic.space == FLAT && ir.size_in_bits(atomic.ty) == 64 && flat::may_be_private(ir, inst) {
            return Ok(Plan::Custom);
        }
        let Some(op) = atomic.access.operation else { return Ok(Plan::Keep) };
        let plan = match op {
            RmwOp::Xchg => keep_if(atomic.can_be_exchanged()),
            RmwOp::FAdd => atomic.float_sum(),
            RmwOp::FMin | RmwOp::FMax => atomic.float_extreme(),
            RmwOp::Nand | RmwOp::FSub | RmwOp::FMaximum | RmwOp::FMinimum => NO_INSTRUCTION,
            _ => atomic.integer(op),
        };
        if plan == Plan::Keep && op.is_float() && atomic.space != LOCAL {
            llc_remarks::applied(ir, cx, "si-lower", inst, || {
                let (op, scope) = (op.name(), ir.sync_scope_name(atomic.access.scope));
                format!(
                    "Hardware instruction generated for atomic {op} operation at memory scope {scope} due to an unsafe \
                     request."
                )
            })?;
        }
        Ok(plan)
    }

    fn rewrite(&self, ir: &mut Module, cx: &Context, inst: ValueId) {
        let Atomic { space, access, ty, .. } = Atomic::new(self, ir, inst);
        if space == PRIVATE {
            cx.did(inst, || "goes through a flat address, by which other threads can reach scratch");
            return flat::leave_scratch(ir, inst);
        }
        if is_idle(ir, inst) {
            cx.did(inst, || "adds zero instead, which changes as little and works on all memory");
            *ir.detail_mut(inst) = Detail::Access(Access { operation: Some(RmwOp::Add), ..access });
        }
        if space == FLAT {
            let has = |feature| self.st.has(feature);
            let adds_globally = match ty {
                TypeId::FLOAT => has(Feature::AtomicFaddRtnInsts) || has(Feature::AtomicFaddNoRtnInsts),
                TypeId::DOUBLE => has(Feature::FlatBufferGlobalFaddF64Inst),
                _ => false,
            };
            cx.did(inst, || "asks where the address is, since no flat instruction does this in every address space");
            flat::branch_on_space(ir, inst, adds_globally && access.operation == Some(RmwOp::FAdd));
        }
    }
}

fn keep_if(has_instruction: bool) -> Plan {
    if has_instruction { Plan::Keep } else { NO_INSTRUCTION }
}

/// A `sub`, `or` or `xor` of zero.
fn is_idle(ir: &Module, inst: ValueId) -> bool {
    let op = ir[inst].access().and_then(|access| access.operation);
    matches!(op, Some(RmwOp::Sub | RmwOp::Or | RmwOp::Xor)) && ir.is_zero(ir[inst].operands[1])
}

struct Atomic<'a> {
    gcn: &'a Gcn,
    ir: &'a Module,
    inst: ValueId,
    access: Access,
    space: u32,
    ty: TypeId,
}

impl<'a> Atomic<'a> {
    fn new(gcn: &'a Gcn, ir: &'a Module, inst: ValueId) -> Atomic<'a> {
        let parts = || Some((*ir[inst].access()?, ir.address_space(ir[inst].address()?)?, ir.accessed_type(inst)?));
        let (access, space, ty) = parts().expect("it is an atomic access");
        Atomic { gcn, ir, inst, access, space, ty }
    }

    fn has(&self, feature: Feature) -> bool {
        self.gcn.st.has(feature)
    }

    fn says(&self, kind: &str) -> bool {
        self.ir.value_attachment(self.inst, kind).is_some()
    }

    fn is_system_wide(&self) -> bool {
        matches!(self.ir.sync_scope_name(self.access.scope), "" | "one-as")
    }

    /// The address spaces that the `GLOBAL_` instructions reach.
    fn is_global(&self) -> bool {
        matches!(self.space, GLOBAL | CONSTANT | CONSTANT_32_BIT) || self.space > BUFFER_STRIDED_POINTER
    }

    /// The kind of a vector's two floats.
    fn pair_kind(&self) -> Option<FloatKind> {
        if self.ir.lanes(self.ty) == Some(2) { self.ir.float_kind(self.ir.scalar_type(self.ty)) } else { None }
    }

    fn can_be_exchanged(&self) -> bool {
        match self.ir.lanes(self.ty) {
            Some(lanes) => lanes == 2 && self.ir.scalar_bits(self.ty) == 16,
            None => matches!(self.ir.size_in_bits(self.ty), 32 | 64),
        }
    }

    fn integer(&self, op: RmwOp) -> Plan {
        let exists = match op {
            RmwOp::USubCond => self.has(Feature::Gfx12Insts),
            RmwOp::USubSat => self.has(Feature::Gfx10_3Insts),
            _ => true,
        };
        let has_wide_form = !matches!(op, RmwOp::USubCond | RmwOp::USubSat);
        if !exists || (!has_wide_form && self.ty != TypeId::I32) {
            return NO_INSTRUCTION;
        }
        // PCIe carries additions and exchanges, and no other atomic operation.
        let may_cross_bus = (self.is_global() || matches!(self.space, FLAT | BUFFER_FAT_POINTER))
            && !self.has(Feature::EmulatedSystemScopeAtomics)
            && !self.says(NOT_REMOTE)
            && !self.says(NOT_FINE_GRAINED)
            && (self.is_system_wide() || !self.has(Feature::AgentScopeFineGrainedRemoteMemoryAtomics));
        match op {
            _ if op == RmwOp::Add || !may_cross_bus => keep_if(matches!(self.ty, TypeId::I32 | TypeId::I64)),
            _ if is_idle(self.ir, self.inst) => Plan::Custom,
            _ => UNSAFE_MEMORY,
        }
    }

    fn memory_takes_floats(&self) -> bool {
        let reaches_agent = self.has(Feature::AgentScopeFineGrainedRemoteMemoryAtomics);
        let reaches_system = (reaches_agent && self.says(NOT_REMOTE)) || self.has(Feature::EmulatedSystemScopeAtomics);
        self.says(NOT_FINE_GRAINED) || if self.is_system_wide() { reaches_system } else { reaches_agent }
    }

    fn may_flush(&self) -> bool {
        let function = self.ir.func(self.ir[self.ir[self.inst].parent].function);
        self.says("amdgpu.ignore.denormal.mode")
            || Denormals::of(function, FloatKind::Float) == Denormals::FLUSHED
            || function.attr("amdgpu-unsafe-fp-atomics") == Some("true")
    }

    fn float_sum(&self) -> Plan {
        let (pair, is_used) = (self.pair_kind(), self.ir.is_used(self.inst));
        let is_packed = matches!(pair, Some(FloatKind::Half | FloatKind::BFloat));
        if self.space == LOCAL {
            return keep_if(match self.ty {
                TypeId::FLOAT => self.has(Feature::Gfx8Insts),
                TypeId::DOUBLE => self.has(Feature::Gfx90aInsts) || self.has(Feature::Gfx1250Insts),
                _ => is_packed && self.has(Feature::AtomicDsPkAdd16Insts),
            });
        }
        if self.ty == TypeId::FLOAT && !self.has(Feature::MemoryAtomicFaddF32DenormalSupport) && !self.may_flush() {
            return FLUSHES;
        }
        if !self.memory_takes_floats() {
            return UNSAFE_MEMORY;
        }
        let adds_floats = self.has(if is_used { Feature::AtomicFaddRtnInsts } else { Feature::AtomicFaddNoRtnInsts });
        let is_buffer = self.space == BUFFER_FAT_POINTER;
        keep_if(match (self.ty, pair) {
            (TypeId::DOUBLE, _) => self.has(Feature::FlatBufferGlobalFaddF64Inst),
            (TypeId::FLOAT, _) if self.space != FLAT => adds_floats,
            (TypeId::FLOAT, _) if self.has(Feature::FlatAtomicFaddF32Inst) => true,
            (TypeId::FLOAT, _) if adds_floats && self.has(Feature::Gfx8Insts) => return Plan::Custom,
            _ if self.space == FLAT => is_packed && self.has(Feature::AtomicFlatPkAdd16Insts),
            (_, Some(FloatKind::Half)) => {
                ((self.is_global() || is_buffer) && self.has(Feature::AtomicBufferGlobalPkAddF16Insts))
                    || (!is_used && self.has(Feature::AtomicBufferGlobalPkAddF16NoRtnInsts))
            }
            (_, Some(FloatKind::BFloat)) if is_buffer => self.has(Feature::AtomicBufferPkAddBf16Inst),
            (_, Some(FloatKind::BFloat)) => self.is_global() && self.has(Feature::AtomicGlobalPkAddBf16Inst),
            _ => false,
        })
    }

    fn float_extreme(&self) -> Plan {
        let is_global = self.is_global() || self.space == BUFFER_FAT_POINTER;
        let feature = match (self.space, self.ty) {
            (LOCAL, TypeId::FLOAT | TypeId::DOUBLE) => return Plan::Keep,
            (FLAT, TypeId::FLOAT) => Feature::AtomicFminFmaxFlatF32,
            (FLAT, TypeId::DOUBLE) => Feature::AtomicFminFmaxFlatF64,
            (_, TypeId::FLOAT) if is_global => Feature::AtomicFminFmaxGlobalF32,
            (_, TypeId::DOUBLE) if is_global => Feature::AtomicFminFmaxGlobalF64,
            _ => return NO_INSTRUCTION,
        };
        if self.has(feature) && !self.memory_takes_floats() { UNSAFE_MEMORY } else { keep_if(self.has(feature)) }
    }
}
