//! `regbankselect`: gives banks instruction by instruction, from those that the inputs have got.
//!
//! ```text
//! %0:sgpr(s32) = COPY $sgpr0       %3:vgpr(s32) = COPY %0
//! %1:vgpr(s32) = COPY $vgpr0  =>   %2:vgpr(s32) = G_ADD %3, %1
//! %2:_(s32) = G_ADD %0, %1
//! ```
//!
//! An instruction [wants](wants) a bank for each operand. A register that is in another gets a copy. The instruction is then
//! [mended](mend) where its unit cannot do it as it stands.

mod arithmetic;
mod elements;
mod intrinsics;
mod memory;
mod mend;
mod scalars;
mod wants;

use amdgpu_facts::bank::AGPR;

use self::mend::Job;
use self::wants::{Mapping, Want};
use crate::failure::fail_on;
use crate::prelude::*;

const FAST: Flag<bool> =
    Flag::switch("regbankselect-fast", false, "regbankselect takes the usual banks, as by default.");
const GREEDY: Flag<bool> =
    Flag::switch("regbankselect-greedy", false, "regbankselect takes the banks that need fewest copies.");

pub static PASS: Pass = Pass {
    name: "regbankselect",
    is_legacy_only: true,
    title: "RegBankSelect",
    sentence: "Puts each value in SGPRs if its inputs are there and the scalar unit can compute it, and else in VGPRs.",
    group: Group::Selection,
    needs: Properties::SSA,
    sets: Properties::BANKS_SELECTED,
    clears: Properties::NO_PHIS,
    flags: &[FAST.spec, GREEDY.spec],
    run: linked(run),
    ..Pass::BASE
};

/// What it costs to take a value apart, in copies.
const HALVING_COST: u32 = 10;

fn run(func: &mut Function, cx: &mut Context) -> Result<()> {
    crate::admission::check(func, cx)?;
    let is_greedy = func.options.get(GREEDY) && !func.has_attr("optnone");
    let Some(stuck) = map_all(func, is_greedy) else { return Ok(()) };
    let error = Error::input(format!("unable to map instruction: {}", gisel::legalize::describe(func, stuck)));
    let error = error.with_help(match func[stuck].is_generic() || func[stuck].is_copy() {
        true => "the legalizer must run first, and no copy leads from VGPRs to SGPRs",
        false => "llc 22 has no banks for it; -global-isel-abort=0 falls back to the DAG",
    });
    fail_on(func, stuck, error, "gisel-regbankselect", "unable to map instruction")
}

/// Gives the instruction at which it has to stop, if there is one.
fn map_all(func: &mut Function, is_greedy: bool) -> Option<Inst> {
    let mut b = Builder::verbatim(func);
    for block in b.reverse_post_order() {
        // What a phi has put in a later block is mapped with that block.
        for inst in b.all_insts(block).to_vec() {
            // A debug value is not exempt, so llc stops at one that is in a register.
            let is_selected = b[inst].opcode().0 > op::G_UBFX.0 && !b[inst].is_generic();
            let is_exempt = is_selected || b[inst].is_inline_asm() || b[inst].is_implicit_def();
            if !is_exempt && map(&mut b, inst, is_greedy).is_none() {
                return Some(inst);
            }
        }
    }
    None
}

fn map(b: &mut Builder, inst: Inst, is_greedy: bool) -> Option<()> {
    b.origin = Some(inst);
    if [op::G_ASSERT_SEXT, op::G_ASSERT_ZEXT, op::G_ASSERT_ALIGN].contains(&b[inst].opcode()) {
        let (result, bank) = (b.reg(inst, 0), bank_of(b, b.reg(inst, 1))?);
        set_bank(b, result, bank);
        return Some(());
    }
    let mut mapping = wants::usual(b, inst);
    if is_greedy {
        let usual = mapping.map(|mapping| (1, mapping));
        let priced = usual.into_iter().chain(wants::others(b, inst));
        let priced = priced.filter_map(|(cost, mapping)| Some((cost + cost_of_copies(b, inst, &mapping)?, mapping)));
        mapping = priced.min_by_key(|priced| priced.0).map(|priced| priced.1);
    }
    let mapping = mapping?;
    let mut stand_ins = vec![Vec::new(); b[inst].num_operands()];
    for (index, want, has) in misfits(b, inst, &mapping) {
        match has {
            None if !want.is_halved => {
                let reg = b.reg(inst, index);
                set_bank(b, reg, want.bank);
            }
            _ => stand_ins[index] = bridge(b, inst.op(index), want),
        }
    }
    explain(b, inst, &mapping);
    b.go_to(inst);
    // The copies for the next instruction get this place, but llc never turns to an instruction that has no register.
    if b[inst].operands().iter().any(|operand| operand.is_reg()) {
        b.loc = b[inst].loc;
    }
    Job { b, inst, mapping, stand_ins }.mend()
}

/// The operands that are not where they are wanted, with the bank that they have.
fn misfits(func: &Function, inst: Inst, mapping: &Mapping) -> Vec<(usize, Want, Option<RegBank>)> {
    let misfit = |(index, want): (usize, &Option<Want>)| {
        let (want, reg) = ((*want)?, func[inst].op(index).as_reg()?);
        let has = bank_of(func, reg);
        (func.type_of(reg).is_some() && (want.is_halved || has != Some(want.bank))).then_some((index, want, has))
    };
    mapping.iter().enumerate().filter_map(misfit).collect()
}

/// `None` if one of them cannot be made.
fn cost_of_copies(func: &Function, inst: Inst, mapping: &Mapping) -> Option<u32> {
    let cost = |(index, want, has): (usize, Want, Option<RegBank>)| match has {
        _ if want.is_halved => Some(HALVING_COST),
        None => Some(0),
        Some(has) => ((if func[inst].op(index).is_def() { has } else { want.bank }) != SGPR).then_some(1),
    };
    misfits(func, inst, mapping).into_iter().map(cost).sum()
}

/// Makes new registers in the wanted bank, and the instruction that brings the operand to them or from them.
fn bridge(b: &mut Builder, at: OpRef, want: Want) -> Vec<Reg> {
    let (reg, is_result) = (b[at].reg(), b[at].is_def());
    let ty = b.ty(reg);
    let count = if want.is_halved { 2 } else { 1 };
    let new: Vec<Reg> = (0..count).map(|_| b.register((want.bank, Llt::scalar(ty.bits() / count)))).collect();
    let block = b.block_of(at.inst);
    b.go_to(match is_result {
        true if b[at.inst].is_phi() => b.after_phis(block),
        true => b.after(at.inst),
        false if b[at.inst].is_terminator() => b.before_terminators(block),
        false => b.before(at.inst),
    });
    let opcode = match ty.elements {
        _ if !want.is_halved => op::COPY,
        _ if !is_result => op::G_UNMERGE_VALUES,
        0 => op::G_MERGE_VALUES,
        2 => op::G_BUILD_VECTOR,
        _ => op::G_CONCAT_VECTORS,
    };
    let (results, inputs) = if is_result { (&[reg][..], &new[..]) } else { (&new[..], &[reg][..]) };
    let bridge = results.iter().fold(build(opcode), |bridge, &result| bridge.def(result));
    b.add(inputs.iter().fold(bridge, |bridge, &input| bridge.reg(input)));
    new
}

fn explain(func: &Function, inst: Inst, mapping: &Mapping) {
    let Some(Some(want)) = mapping.first().filter(|_| func[inst].is_generic() && func[inst].num_explicit_defs() > 0)
    else {
        return;
    };
    func.did(&[inst], || {
        let outside =
            func.inputs(inst).into_iter().find(|&input| bank_of(func, input).is_some_and(|bank| bank != SGPR));
        let reason = match outside {
            _ if want.bank == SGPR => "the result is the same in all lanes".to_owned(),
            _ if want.bank == AGPR => "the sums of matrix instructions go there".to_owned(),
            Some(input) => format!("{} is not in SGPRs", func.show_reg(input)),
            None => "the scalar unit cannot do this".to_owned(),
        };
        format!("in the bank {}: {reason}", func.facts.bank_name(want.bank))
    });
}

/// It takes the place of any class.
fn set_bank(func: &mut Function, reg: Reg, bank: RegBank) {
    func[reg].class = None;
    func[reg].bank = Some(bank);
}
