//! One form for all the ways to write the same computation.

use ir_analysis::values::{Comparison, Shapes};

use crate::edit::combine::commutes;
use crate::prelude::*;

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Key {
    Plain {
        op: Op,
        ty: TypeId,
        operands: Vec<ValueId>,
        detail: Detail,
    },
    /// A convergent call means something else in each block.
    Call {
        operands: Vec<ValueId>,
        ty: TypeId,
        block: Option<BlockId>,
    },
    Offset {
        base: ValueId,
        ty: TypeId,
        bytes: i64,
    },
    /// The first or the last of two values in an order.
    Extremum(Predicate, [ValueId; 2]),
    /// A select by a comparison.
    Choice {
        predicate: Predicate,
        compared: [ValueId; 2],
        arms: [ValueId; 2],
    },
}

/// Whether `value` is an instruction whose result follows from its operands alone, and no address.
pub(super) fn is_computation(ir: &Module, value: ValueId) -> bool {
    let Some(inst) = ir.instruction(value) else { return false };
    match inst.op {
        Op::Call => ir.call_effects(value).is_none() || is_free_of_environment(ir, value),
        Op::FNeg | Op::Freeze | Op::Select | Op::ExtractValue | Op::InsertValue => true,
        Op::ExtractElement | Op::InsertElement | Op::ShuffleVector => true,
        op => op.is_binary() || op.is_cast() || op.is_comparison(),
    }
}

/// Constrained arithmetic with a fixed rounding, whose exceptions nobody needs.
fn is_free_of_environment(ir: &Module, call: ValueId) -> bool {
    const OPERATIONS: [&str; 11] =
        ["fadd", "fsub", "fmul", "fdiv", "frem", "fptosi", "sitofp", "fptoui", "uitofp", "fcmp", "fcmps"];
    let operation =
        ir.intrinsic(call).and_then(|id| ir.intrinsic_name(id).strip_prefix("llvm.experimental.constrained."));
    let mut modes = ir[call].args().iter().filter_map(|&arg| ir.md_string(ir.as_metadata(arg)?));
    operation.is_some_and(|name| OPERATIONS.contains(&name))
        && !modes.any(|mode| matches!(mode, "fpexcept.strict" | "round.dynamic"))
}

impl Key {
    pub fn of(ir: &Module, inst: ValueId) -> Key {
        let (op, ty, mut operands) = (ir[inst].op, ir[inst].ty, ir[inst].operands.clone());
        if commutes(ir, inst) {
            operands[..2].sort();
        }
        let mut detail = match op {
            Op::Call => return Key::Call { operands, ty, block: ir.is_convergent(inst).then_some(ir[inst].parent) },
            Op::Select => return Key::of_select(ir, ty, operands[0], [operands[1], operands[2]]),
            Op::GetElementPtr if let Some(bytes) = ir.operation(inst).and_then(|gep| ir.constant_gep_offset(gep)) => {
                return Key::Offset { base: operands[0], ty, bytes };
            }
            _ => ir[inst].detail.clone(),
        };
        if let Detail::Predicate(predicate) = &mut detail
            && (operands[0], predicate.code()) > (operands[1], predicate.swapped().code())
        {
            operands.reverse();
            *predicate = predicate.swapped();
        }
        Key::Plain { op, ty, operands, detail }
    }

    fn of_select(ir: &Module, ty: TypeId, mut condition: ValueId, mut arms: [ValueId; 2]) -> Key {
        if let Some(opposite) = ir.not_of(condition) {
            condition = opposite;
            arms.reverse();
        }
        let Some(test @ Comparison { predicate, left, right, .. }) = ir.comparison(condition) else {
            return Key::Plain {
                op: Op::Select,
                ty,
                operands: vec![condition, arms[0], arms[1]],
                detail: Detail::None,
            };
        };
        if let Some(order) = test.about(arms[0]).filter(|it| it.right == arms[1]).map(|it| it.predicate)
            && (order.is_signed() || order.is_unsigned())
        {
            arms.sort();
            return Key::Extremum(order.strict(), arms);
        }
        if predicate.inverse().code() < predicate.code() {
            return Key::Choice { predicate: predicate.inverse(), compared: [left, right], arms: [arms[1], arms[0]] };
        }
        Key::Choice { predicate, compared: [left, right], arms }
    }
}
