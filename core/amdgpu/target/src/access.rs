//! What the selectors can tell from a memory operand.

use mir::{Function, MemBase, MemFlags, MemOperand};

use crate::address_space::CONSTANT_32_BIT;
use crate::info::Convention;

/// Nothing in the kernel has written this memory before the load.
pub const NO_CLOBBER: MemFlags = MemFlags::TARGET_1;

/// Whether the IR shows that all lanes access the same place.
pub fn has_uniform_address(func: &Function, mem: &MemOperand) -> bool {
    let ir = &*func.ir;
    let pointer = match mem.base {
        MemBase::Value(pointer) => pointer,
        base => return matches!(base, MemBase::ConstantPool | MemBase::Stack | MemBase::Got | MemBase::JumpTable),
    };
    if mem.address_space == CONSTANT_32_BIT {
        return true;
    }
    if let Some(param) = ir.as_param(pointer) {
        let convention = ir.func(func.id).calling_conv;
        return convention.is_kernel()
            || param.attrs.has("inreg")
            || convention.is_graphics() && param.attrs.has("byval");
    }
    ir.instruction(pointer).is_none() || ir.value_attachment(pointer, "amdgpu.uniform").is_some()
}
