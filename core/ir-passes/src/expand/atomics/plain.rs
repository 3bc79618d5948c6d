//! What an atomic operation computes, as ordinary instructions.

use crate::edit::strict;
use crate::prelude::*;

pub fn is_in_strict_function(ir: &Module, inst: ValueId) -> bool {
    ir.owner(inst).is_some_and(|function| ir.func(function).has_attr("strictfp"))
}

/// The integer with which an operation changes nothing.
pub fn identity(op: RmwOp, bits: u32) -> Option<Int> {
    match op {
        RmwOp::Add | RmwOp::Sub | RmwOp::Or | RmwOp::Xor | RmwOp::UMax => Some(Int::zero(bits)),
        RmwOp::And | RmwOp::UMin => Some(Int::all_ones(bits)),
        RmwOp::Max => Some(Int::min_signed(bits)),
        RmwOp::Min => Some(Int::max_signed(bits)),
        _ => None,
    }
}

/// What an `atomicrmw` stores if it finds `old`.
pub fn updated(b: &mut Builder, op: RmwOp, old: ValueId, operand: ValueId) -> ValueId {
    let ty = b.value_type(old);
    let mut old_if = |predicate| {
        let stays = b.compare(predicate, old, operand);
        b.named("new").select(stays, old, operand)
    };
    match op {
        RmwOp::Xchg => operand,
        RmwOp::Max => old_if(Predicate::Sgt),
        RmwOp::Min => old_if(Predicate::Sle),
        RmwOp::UMax => old_if(Predicate::Ugt),
        RmwOp::UMin => old_if(Predicate::Ule),
        RmwOp::Add => b.named("new").add(old, operand),
        RmwOp::Sub => b.named("new").sub(old, operand),
        RmwOp::And => b.named("new").and(old, operand),
        RmwOp::Or => b.named("new").or(old, operand),
        RmwOp::Xor => b.named("new").xor(old, operand),
        RmwOp::Nand => {
            let both = b.and(old, operand);
            b.named("new").not(both)
        }
        RmwOp::FAdd => strict::arithmetic(b.named("new"), Op::FAdd, old, operand),
        RmwOp::FSub => strict::arithmetic(b.named("new"), Op::FSub, old, operand),
        RmwOp::FMax => strict::extreme(b, intrinsic::MAXNUM, old, operand),
        RmwOp::FMin => strict::extreme(b, intrinsic::MINNUM, old, operand),
        RmwOp::FMaximum => strict::extreme(b, intrinsic::MAXIMUM, old, operand),
        RmwOp::FMinimum => strict::extreme(b, intrinsic::MINIMUM, old, operand),
        RmwOp::UIncWrap => {
            let (raised, zero) = (b.add(old, 1), b.zero(ty));
            let wraps = b.compare(Predicate::Uge, old, operand);
            b.named("new").select(wraps, zero, raised)
        }
        RmwOp::UDecWrap => {
            let lowered = b.sub(old, 1);
            let is_zero = b.compare(Predicate::Eq, old, 0);
            let is_above = b.compare(Predicate::Ugt, old, operand);
            let wraps = b.or(is_zero, is_above);
            b.named("new").select(wraps, operand, lowered)
        }
        RmwOp::USubCond => {
            let fits = b.compare(Predicate::Uge, old, operand);
            let difference = b.sub(old, operand);
            b.named("new").select(fits, difference, old)
        }
        RmwOp::USubSat => b.named("new").call_intrinsic(intrinsic::USUB_SAT, &[ty], &[old, operand]),
    }
}

/// The result of a `cmpxchg`.
pub(super) fn pair(b: &mut Builder, old: ValueId, has_swapped: ValueId) -> ValueId {
    let ty = b.ir.struct_type(&[b.ir.value_type(old), TypeId::I1]);
    let empty = b.poison(ty);
    let half = b.insert_value(empty, old, &[0]);
    b.insert_value(half, has_swapped, &[1])
}

/// Does the work of an `atomicrmw` or a `cmpxchg` with a load and a store, and gives its result. The load of an
/// `atomicrmw` gets `name`.
pub fn imitate(b: &mut Builder, inst: ValueId, address: ValueId, align: Option<u64>, name: &str) -> ValueId {
    let operands = b.ir[inst].operands.clone();
    let ty = b.value_type(operands[1]);
    if let Some(op) = super::access_of(b, inst).operation {
        let old = b.named(name).load(ty, address, align);
        let new = updated(b, op, old, operands[1]);
        b.store(new, address, align);
        return old;
    }
    let old = b.load(ty, address, align);
    let is_expected = b.compare(Predicate::Eq, old, operands[1]);
    let new = b.select(is_expected, operands[2], old);
    b.store(new, address, align);
    pair(b, old, is_expected)
}

/// Makes an access one that is not atomic.
pub(super) fn replace(ir: &mut Module, inst: ValueId) {
    let (op, align) = (ir[inst].op, super::access_of(ir, inst).align);
    if matches!(op, Op::Load | Op::Store) {
        *ir.detail_mut(inst) = Detail::Access(Access { align, ..Access::default() });
        return;
    }
    let address = ir[inst].operands[0];
    let mut b = Builder::before(ir, inst);
    b.is_strict = is_in_strict_function(&b, inst);
    let result = imitate(&mut b, inst, address, (op == Op::CmpXchg).then_some(align), "");
    ir.replace(inst, result);
}
