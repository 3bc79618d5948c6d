//! Sets the rounding mode of 16- and 64-bit floats wherever an instruction needs another than the one in force.
//!
//! ```text
//! $vgpr0 = FPTRUNC_ROUND_F16_F32_PSEUDO $vgpr1, 1    =>    S_SETREG_IMM32_B32 1, hwreg(MODE, 2, 1)
//!                                                          $vgpr0 = V_CVT_F16_F32_e32 $vgpr1
//! ```
//!
//! Each block is planned alone, as a list of switches. Its first switch may be needless, or smaller, given the mode in which
//! the block is entered, which is known once all blocks are planned.

mod entries;
mod mode;
mod switches;

use amdgpu::inst::HwReg;
use cranelift_entity::SecondaryMap;

use self::mode::Mode;
use self::switches::{Event, Plan, Switch};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-mode-register",
    title: "Insert required mode register values",
    sentence: "Switches the floating-point rounding mode for the instructions that need a particular one.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

/// The conversions that name their rounding: each with its real instruction, and the operand that is the name.
const CONVERSIONS: [(Opcode, Opcode, usize); 4] = [
    (op::FPTRUNC_ROUND_F16_F32_PSEUDO, op::V_CVT_F16_F32_e32, 2),
    (op::FPTRUNC_ROUND_F16_F32_PSEUDO_fake16_e32, op::V_CVT_F16_F32_fake16_e32, 2),
    (op::FPTRUNC_ROUND_F16_F32_PSEUDO_t16_e64, op::V_CVT_F16_F32_t16_e64, 6),
    (op::FPTRUNC_ROUND_F32_F64_PSEUDO, op::V_CVT_F32_F64_e32, 2),
];

const INTERPOLATIONS: [Opcode; 3] = [op::V_INTERP_P1LL_F16, op::V_INTERP_P1LV_F16, op::V_INTERP_P2_F16];

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if func.has_attr("strictfp") {
        return Ok(());
    }
    let mut plans: SecondaryMap<Block, Plan> = SecondaryMap::new();
    for block in func.blocks() {
        plans[block] = Plan::of(func.insts(block).filter_map(|inst| event(inst, &func[inst])));
    }
    make_conversions_real(func);
    for block in func.block_list() {
        plans[block].switches.iter().for_each(|&switch| emit(func, switch));
    }
    if plans.values().all(|plan| plan.opening.is_none()) && entries::surely_settle(func) {
        return Ok(());
    }
    let entered_in = entries::modes(func, |block| plans[block].leaves)?;
    for block in func.block_list() {
        if let Some(opening) = plans[block].opening
            && let Some(at) = opening.at.or(func.first_inst(block))
        {
            emit(func, Switch { at, from: entered_in[block].unwrap_or_default(), to: opening.to });
        }
    }
    Ok(())
}

fn conversion(data: &InstData) -> Option<(Opcode, usize)> {
    CONVERSIONS.iter().find(|row| row.0 == data.opcode()).map(|&(_, real, rounding)| (real, rounding))
}

fn event(inst: Inst, data: &InstData) -> Option<Event> {
    if data.is_set_reg() {
        let field = HwReg::decode(data.named_imm(Name::Simm16));
        return match data.named(Name::Imm) {
            _ if field.id != HwReg::MODE.id => None,
            Some(value) => Some(Event::Sets(Mode::with(field, value.imm()))),
            None => Some(Event::Obscures(field)),
        };
    }
    let needed = match conversion(data) {
        Some((_, rounding)) => Mode::rounding(data.op(rounding).imm()),
        None if !data.family().contains(Family::FP_DP_ROUNDING) => return None,
        None if INTERPOLATIONS.contains(&data.opcode()) => Mode::TOWARD_ZERO,
        None => Mode::TO_NEAREST,
    };
    Some(Event::Needs(inst, needed))
}

fn make_conversions_real(func: &mut Function) {
    for (inst, (real, rounding)) in func.body().filter_map(|it| Some((it, conversion(&func[it])?))).collect::<Vec<_>>()
    {
        func.remove_operand(inst.op(rounding));
        func.set_opcode(inst, real);
    }
}

fn emit(func: &mut Function, Switch { at, from, to }: Switch) {
    if let Some((field, value)) = from.write_for(to) {
        let new = func.emit(at, build(op::S_SETREG_IMM32_B32).imm(value).imm(field.encode()).because_of(at));
        func.did(&[new, at], || format!("Sets the rounding mode that {} needs.", func[at].name()));
    }
}
