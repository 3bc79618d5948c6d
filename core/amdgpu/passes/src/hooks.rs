//! The target's answers to single generic passes, one line for each.

use codegen::verifier::Rules;
use mir::{Llt, RegBank};

use crate::prelude::*;

/// Implements the traits through which generic passes ask the target.
pub(crate) struct Answers;

/// A context for compiling one module.
pub fn new_context() -> Context {
    let mut cx = Context::default();
    cx.provide::<dyn mir::target::Target>(&Gcn);
    cx.provide::<dyn codegen::regalloc::Hooks>(&Answers);
    cx.provide::<dyn codegen::verifier::Rules>(&Answers);
    cx.provide::<dyn codegen::live_debug_values::Hooks>(&Answers);
    cx.provide::<dyn codegen::invariants::Hooks>(&Answers);
    cx.provide::<dyn codegen::ssa::if_conversion::Hooks>(&Answers);
    cx.provide::<dyn codegen::ssa::peephole::Hooks>(&Answers);
    cx.provide::<dyn codegen::ssa::sink::Hooks>(&Answers);
    cx
}

impl Rules for Answers {
    fn broken_rule(&self, func: &Function, inst: Inst) -> Option<&'static str> {
        amdgpu::verify::broken_rule(func, inst)
    }

    fn call_frame_opcodes(&self) -> Option<[Opcode; 2]> {
        Some([op::ADJCALLSTACKUP, op::ADJCALLSTACKDOWN])
    }

    fn holds_narrower(&self, reg: Reg, ty: Llt) -> bool {
        let Some(class) = facts().base_class(reg).filter(|_| ty.is_scalar()) else { return false };
        match ty.size_in_bits() {
            1 => class.is_sgpr() && matches!(class.bits(), 32 | 64),
            16 => class.bits() == 32,
            _ => false,
        }
    }

    fn bank_of_class(&self, class: RegClass, ty: Option<Llt>) -> Option<RegBank> {
        Some(amdgpu::regs::bank_of_class(class, ty))
    }
}
