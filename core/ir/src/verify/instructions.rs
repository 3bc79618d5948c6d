//! The rules of single instructions that depend on sizes, or on what surrounds them.

use support::Result;

use super::require;
use crate::{Constant, Flags, Module, Op, SyncScope, Type, TypeId, ValueId};

pub(super) fn check(ir: &Module, inst: ValueId) -> Result<()> {
    let data = &ir[inst];
    let function = ir.func(ir[data.parent].function);
    match data.op {
        Op::Ret => {
            let returned = data.operands.first().map_or(TypeId::VOID, |&value| ir.value_type(value));
            require(returned == function.result_type, "the value does not have the function's result type")
        }
        Op::Phi => require(*ir.ty(data.ty) != Type::Token, "a phi cannot have token type"),
        Op::GetElementPtr => {
            require(data.source_type().is_some_and(|ty| ir.is_sized(ty)), "base element of getelementptr must be sized")
        }
        Op::Alloca => {
            let ty = data.allocated_type().unwrap_or(TypeId::VOID);
            require(ir.is_sized(ty), "Cannot allocate unsized type")?;
            require(!holds_target_type(ir, ty), "Alloca has illegal target extension type")?;
            if data.flags.contains(Flags::SWIFTERROR) {
                require(ir.is_ptr(ty) && ir.is_one(data.operands[0]), "a swifterror alloca holds one pointer")?;
                check_error_slot(ir, inst)?;
            }
            Ok(())
        }
        Op::Load | Op::Store | Op::CmpXchg | Op::AtomicRmw => check_access(ir, inst),
        Op::Invoke => {
            let lands = ir.first_non_phi(data.blocks[1]).is_some_and(|first| ir[first].op == Op::LandingPad);
            require(lands, "the block that an invoke unwinds to must start with a landingpad")
        }
        Op::LandingPad | Op::Resume => {
            require(function.personality.is_some(), "this instruction needs a function with a personality")?;
            if data.op == Op::LandingPad { check_landing_pad(ir, inst) } else { Ok(()) }
        }
        _ => Ok(()),
    }
}

fn check_access(ir: &Module, inst: ValueId) -> Result<()> {
    let (Some(access), Some(ty)) = (ir[inst].access(), ir.accessed_type(inst)) else { return Ok(()) };
    require(ir.is_sized(ty), "a type without a size cannot be loaded or stored")?;
    if access.ordering.is_none() {
        return require(access.scope == SyncScope::SYSTEM, "only an atomic access can have a syncscope");
    }
    if ir[inst].op == Op::CmpXchg {
        require(ir.is_int(ty) || ir.is_ptr(ty), "cmpxchg operand must have integer or pointer type")?;
    }
    let is_plain = matches!(ir.ty(ir.scalar_type(ty)), Type::Int(_) | Type::Float(_) | Type::Ptr(_));
    require(is_plain, "an atomic access moves an integer, a pointer, a float or a vector")?;
    let bits = ir.size_in_bits(ty);
    require(bits >= 8, "atomic memory access' size must be byte-sized")?;
    require(bits.is_power_of_two(), "atomic memory access' operand must have a power-of-two size")
}

fn check_landing_pad(ir: &Module, pad: ValueId) -> Result<()> {
    let data = &ir[pad];
    let is_cleanup = data.detail == crate::Detail::LandingPad { cleanup: true };
    require(is_cleanup || !data.operands.is_empty(), "a landingpad needs a clause or 'cleanup'")?;
    require(ir.first_non_phi(data.parent) == Some(pad), "only phis may stand before a landingpad")?;
    let unwinds = ir.edges_to(data.parent).all(|edge| ir[edge.user].op == Op::Invoke && edge.index == 1);
    require(unwinds, "only the unwind edge of an invoke may lead to a landingpad")?;
    let is_clause = |&clause: &ValueId| {
        ir.is_ptr(ir.value_type(clause))
            || matches!(ir.as_constant(clause), Some(Constant::Aggregate(_) | Constant::Zero))
    };
    require(data.operands.iter().all(is_clause), "a landingpad catches a pointer, or filters by an array")
}

/// A `swifterror` pointer may not escape.
pub(super) fn check_error_slot(ir: &Module, slot: ValueId) -> Result<()> {
    let is_proper = ir.uses(slot).all(|at| match ir[at.user].op {
        Op::Load | Op::Store => ir[at.user].address_index() == Some(at.index),
        _ => ir.arg_has(at.user, at.index, "swifterror"),
    });
    require(is_proper, "a swifterror value can only be loaded from, stored to, or passed as swifterror")
}

/// Whether one of the target's opaque types, which cannot live on the stack, is in `ty`.
pub(super) fn holds_target_type(ir: &Module, ty: TypeId) -> bool {
    ir.types_within(ty).into_iter().any(|part| matches!(ir.ty(part), Type::Target { .. }))
}
