//! Makes each generic instruction one that its unit can do on the banks that its registers have.
//!
//! ```text
//! %2:sgpr(s32) = G_FADD %0, %1     %3:vgpr(s32) = COPY %0      (and %4 from %1)
//!                             =>   %5:vgpr(s32) = G_FADD %3, %4
//!                                  %2:sgpr(s32) = G_AMDGPU_READANYLANE %5
//! ```

use amdgpu::address_space::{CONSTANT, GLOBAL};

use super::clean_up;
use super::gaps::{complaint, no_rule};
use super::lanes::{self, Lane};
use super::plans::{self, Input, Output, Plan};
use crate::failure::{ABORT, fail_on};
use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-regbanklegalize",
    is_legacy_only: true,
    title: "AMDGPU Register Bank Legalize",
    sentence: "Widens, splits or moves to the vector unit what cannot be done on the banks that were chosen.",
    group: Group::Selection,
    needs: Properties::SSA,
    clears: Properties::NO_PHIS,
    flags: &[ABORT.spec],
    run: linked(run),
    ..Pass::BASE
};

/// They only rearrange bits, on either unit.
const REARRANGING: [Opcode; 5] =
    [op::G_BUILD_VECTOR, op::G_UNMERGE_VALUES, op::G_MERGE_VALUES, op::G_CONCAT_VECTORS, op::G_BITCAST];

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    crate::admission::check(func, cx)?;
    let generic: Vec<Inst> = func.body().filter(|&inst| func[inst].is_generic()).collect();
    check_banks(func, &generic)?;
    let uniformity = Uniformity::new(func, &Lanes);
    let mut b = Builder::new(func);
    for inst in generic {
        b.origin = Some(inst);
        if fit(&mut b, inst, &uniformity).is_none() {
            let error = no_rule(&b, inst, &uniformity);
            let words = complaint(&b, inst);
            return fail_on(func, inst, error, "amdgpu-regbanklegalize", words);
        }
    }
    clean_up::run(&mut b)
}

fn check_banks(func: &Function, generic: &[Inst]) -> Result<()> {
    for &inst in generic {
        // Only these have physical registers, or none, among their operands.
        let takes_physical = func[inst].name().starts_with("G_AMDGPU_") || func[inst].opcode() == op::G_SI_CALL;
        let is_ready = |reg: Reg| match reg.is_virt() {
            true => bank_of(func, reg).is_some() && func.type_of(reg).is_some(),
            false => takes_physical,
        };
        let mut regs = func.results(inst).into_iter().chain(func.inputs(inst));
        if let Some(reg) = regs.find(|&reg| !is_ready(reg)) {
            let error = Error::crash(format!("{} has no register bank", func.show_reg(reg))).on(inst);
            return Err(error.with_help("run amdgpu-regbankselect first"));
        }
    }
    Ok(())
}

fn fit(b: &mut Builder, inst: Inst, uniformity: &Uniformity) -> Option<()> {
    let (opcode, result) = (b[inst].opcode(), b.results(inst).first().copied());
    let is_condition = result.is_some_and(|result| b.type_of(result) == Some(Llt::S1));
    let plan = match opcode {
        op::G_PHI => return phi(b, inst, uniformity),
        op::G_CONSTANT | op::G_FCONSTANT | op::G_IMPLICIT_DEF if !is_condition => return Some(()),
        _ if REARRANGING.contains(&opcode) || (opcode == op::G_FREEZE && !is_condition) => Plan::new(
            &[Output::Kept],
            &[if b.own_bank(result?) == Some(VGPR) { Input::InVgprs } else { Input::AsItIs }],
        ),
        _ => plans::plan(b, inst, uniformity)?,
    };

    b.go_to(b.after(inst));
    for index in 0..b[inst].num_explicit_defs() {
        fit_result(b, inst.op(index), entry(plan.outputs, index));
    }
    b.go_to(inst);
    let mut divergent = Vec::new();
    let inputs = (b[inst].num_explicit_defs()..b[inst].num_explicit()).filter(|&index| b[inst].op(index).is_reg());
    for (place, index) in inputs.collect::<Vec<_>>().into_iter().enumerate() {
        let (reg, need) = (b.reg(inst, index), entry(&plan.inputs, place));
        let fitted = fit_input(b, reg, need);
        if fitted != reg {
            b.set_reg(inst.op(index), fitted);
        } else if need == Input::OneValueAtATime && b.own_bank(reg) != Some(SGPR) && !divergent.contains(&reg) {
            divergent.push(reg);
        }
    }

    if let Some(lowering) = plan.lowering {
        lowering(b, inst)?;
        b.did(&[inst], || "rewritten, since its unit has no such instruction".to_owned());
        b.erase(inst);
    } else if !divergent.is_empty() {
        b.did(&[inst], || format!("runs in a loop, since {} must be in SGPRs", b.show_reg(divergent[0])));
        lanes::repeat_for_each_value(b, inst, &divergent);
    }
    Some(())
}

fn entry<T: Copy>(list: &[T], place: usize) -> T {
    list[place.min(list.len() - 1)]
}

fn fit_result(b: &mut Builder, at: OpRef, need: Output) {
    let wanted = b[at].reg();
    let ty = b.ty(wanted);
    let kind = match need {
        Output::Kept => return,
        Output::Truncated => SGPR_32,
        Output::ReadBack => (if ty == Llt::S1 { VCC } else { VGPR }, ty),
    };
    let made = b.register(kind);
    b.set_reg(at, made);
    b.did(&[at.inst], || match need {
        Output::ReadBack => "the result is uniform, but only the vector unit can compute it".to_owned(),
        _ => "widened, since the scalar unit computes in 32 bits".to_owned(),
    });
    let dword = match (need, ty) {
        (Output::Truncated, _) if b.all_uses(wanted).next().is_none() => return,
        (Output::Truncated, _) => made,
        (_, Llt::S1) => b.op(op::G_AMDGPU_COPY_SCC_VCC, SGPR_32, [made]),
        (_, Llt::S16) => {
            let extended = b.op(op::G_ANYEXT, VGPR_32, [made]);
            lanes::read(b, SGPR_32.into(), extended, Lane::Any)
        }
        _ => {
            lanes::read(b, wanted.into(), made, Lane::Any);
            return;
        }
    };
    b.op(op::G_TRUNC, wanted, [dword]);
}

fn fit_input(b: &mut Builder, reg: Reg, need: Input) -> Reg {
    let (bank, Some(ty)) = (b.own_bank(reg), b.type_of(reg)) else { return reg };
    match need {
        Input::InVgprs if bank != Some(VGPR) => b.copy((VGPR, ty), reg),
        Input::AsLaneMask if bank == Some(SGPR) => {
            let dword = b.op(op::G_ANYEXT, SGPR_32, [reg]);
            b.op(op::G_AMDGPU_COPY_VCC_SCC, (VCC, Llt::S1), [dword])
        }
        Input::Extended(bank, opcode) => b.op(opcode, (bank, Llt::S32), [reg]),
        Input::AsFlag => {
            let dword = b.op(op::G_ANYEXT, SGPR_32, [reg]);
            let one = b.int(SGPR_32, 1);
            b.op(op::G_AND, SGPR_32, [dword, one])
        }
        _ => reg,
    }
}

/// A uniform condition crosses blocks in 32 bits. A divergent one must have become a selected phi by now.
fn phi(b: &mut Builder, inst: Inst, uniformity: &Uniformity) -> Option<()> {
    let result = b.reg(inst, 0);
    if b.ty(result) != Llt::S1 || !uniformity.is_uniform(result) {
        return [Llt::S32, Llt::pointer(GLOBAL, 64), Llt::pointer(CONSTANT, 64)].contains(&b.ty(result)).then_some(());
    }
    let wide = b.register(SGPR_32);
    b.set_reg(inst.op(0), wide);
    b.go_to(b.after_phis(b.block_of(inst)));
    b.op(op::G_TRUNC, result, [wide]);
    for index in (1..b[inst].num_operands()).step_by(2) {
        let input = b.reg(inst, index);
        b.go_past(b.def_of(input)?);
        let extended = b.op(op::G_ANYEXT, SGPR_32, [input]);
        b.set_reg(inst.op(index), extended);
    }
    Some(())
}
