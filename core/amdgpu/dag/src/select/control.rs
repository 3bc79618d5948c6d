//! Conditional branches, the stack pointer, and registers with names.

use amdgpu::prelude::{class, op, reg};
use dag::select::words::Word;

use super::{Words, afterwards, st};
use crate::combine::integer::is_lane_mask;
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("branch", Word::Procedure(branch)),
    ("prepare_copy", Word::Procedure(prepare_copy)),
    ("lane_address", Word::Procedure(lane_address)),
    ("restore_stack", Word::Procedure(restore_stack)),
];

/// What a branch tests.
struct Condition {
    value: Value,
    /// It is in SCC, and not a mask of lanes in VCC.
    is_scalar: bool,
    is_inverted: bool,
}

fn branch(d: &Dag, node: Node) -> bool {
    let (at, [chain, condition, target]) = (d.at(node), d.first_args(node));
    if d.is_undef(condition) {
        d.select_as(node, op::SI_BR_UNDEF, [target, chain]);
        return true;
    }
    let wave = d.func().wave();
    let is_scalar = d.use_count(node) == 1 && has_scalar_form(d, condition) && is_marked_uniform(d);
    let Condition { value, is_scalar, is_inverted } = match d.as_setcc(condition) {
        Some((mask, zero, cond)) if d.op(mask) == node::SETCC => {
            on_ballot(d, mask, zero, cond).unwrap_or(Condition { value: condition, is_scalar, is_inverted: false })
        }
        _ if is_scalar => Condition { value: condition, is_scalar, is_inverted: false },
        // Lanes that are off may hold anything.
        _ => {
            let value = at.machine(wave.and, [Ty::I1], [at.register(Ty::I1, wave.exec), condition]);
            Condition { value, is_scalar, is_inverted: false }
        }
    };
    let (reg, opcodes) = match is_scalar {
        true => (reg::SCC, [op::S_CBRANCH_SCC1, op::S_CBRANCH_SCC0]),
        false => (wave.vcc, [op::S_CBRANCH_VCCNZ, op::S_CBRANCH_VCCZ]),
    };
    d.select_as(node, opcodes[usize::from(is_inverted)], [target, at.copy_to(chain, reg, value)]);
    true
}

fn has_scalar_form(d: &Dag, condition: Value) -> bool {
    let Some((operand, _, cond)) = d.as_setcc(condition).filter(|_| d.has_one_use(condition)) else { return false };
    match d.ty(operand) {
        Ty::I64 => matches!(cond, Cond::Eq | Cond::Ne) && st(d).has_scalar_compare_64(),
        Ty::F16 | Ty::F32 => st(d).has(Feature::SaluFloat),
        ty => ty == Ty::I32,
    }
}

fn is_marked_uniform(d: &Dag) -> bool {
    let terminator = d.func()[d.block()].ir_block.and_then(|block| d.ir.terminator_of(block));
    let has_mark = |inst: ir::ValueId| {
        ["amdgpu.uniform", "structurizecfg.uniform"].iter().any(|it| d.ir.value_attachment(inst, it).is_some())
    };
    terminator.is_some_and(has_mark)
}

/// Whether any lane, or none, is in a mask that a comparison made.
fn on_ballot(d: &Dag, mask: Value, zero: Value, cond: Cond) -> Option<Condition> {
    let tests_zero = |zero: Value, cond: Cond| matches!(cond, Cond::Eq | Cond::Ne) && d.is_zero(zero);
    need!(tests_zero(zero, cond) && d.ty(mask).width() == st(d).wave_size());
    let (is_inverted, [vote, zero, cond]) = (cond == Cond::Eq, d.first_args(mask));
    let (vote, cond) = (if d.op(vote).extension().is_some() { d.arg(vote, 0) } else { vote }, d.cond(cond)?);
    Some(match tests_zero(zero, cond) && is_lane_mask(d, vote) {
        true => {
            Condition { value: vote, is_scalar: !d.is_divergent(vote), is_inverted: is_inverted != (cond == Cond::Eq) }
        }
        false => Condition { value: mask, is_scalar: false, is_inverted },
    })
}

/// A boolean reaches a fixed register through a virtual one, where the lowering of booleans finds it.
fn prepare_copy(d: &Dag, node: Node) -> bool {
    let at = d.at(node);
    match d.as_copy_to(node) {
        Some((reg, value)) if !reg.is_virt() && d.ty(value) == Ty::I1 => {
            let between = d.func_mut().new_reg(class::VReg_1);
            let first = at.glued_copy_to(d.arg(node, 0), between, value, d.glue_in(node));
            d.supersede(node, at.glued_copy_to(first, reg, d.arg(first, 1), Some(first.result(1))));
        }
        _ => afterwards::move_frame_indices(d, node),
    }
    true
}

fn lane_address(d: &Dag, node: Node) -> bool {
    d.select_as(node, op::S_LSHR_B32, [d.arg(node, 0), d.at(node).imm(st(d).wave_size_log2())]);
    true
}

fn restore_stack(d: &Dag, node: Node) -> bool {
    let (at, [chain, mut address]) = (d.at(node), d.first_args(node));
    let [pointer] = d.as_op(address, node::WAVE_ADDRESS).unwrap_or_else(|| {
        if d.is_divergent(node) {
            address = at.machine(op::V_READFIRSTLANE_B32, [Ty::I32], [address]);
        }
        [at.machine(op::S_LSHL_B32, [Ty::I32], [address, at.imm(st(d).wave_size_log2())])]
    });
    d.replace_value(node.into(), at.copy_to(chain, reg::SGPR32, pointer));
    true
}
