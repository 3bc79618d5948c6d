//! Lets an instruction read or write a byte or word of a register itself, in the place of a shift or a mask.
//!
//! ```text
//! %1 = V_LSHRREV_B32_e32 16, %0
//! %3 = V_ADD_U32_e32 %1, %2       =>   %3 = V_ADD_U32_sdwa 0, %0, 0, %2, 0, 6, 0, 5, 6
//! ```

mod forms;
mod patterns;

use amdgpu_facts::op::*;
use patterns::{Effect, Pattern, Selection};
use rustc_hash::FxHashMap;

use crate::prelude::*;
use amdgpu::inst::modifier::SEXT;

/// The values of `dst_unused`.
const PAD: i64 = 0;
const PRESERVE: i64 = 2;

const SOURCES: [[Name; 3]; 2] =
    [[Name::Src0, Name::Src0Sel, Name::Src0Modifiers], [Name::Src1, Name::Src1Sel, Name::Src1Modifiers]];

pub static PASS: Pass = Pass {
    name: "si-peephole-sdwa",
    title: "SI Peephole SDWA",
    sentence: "Folds shifts and masks that pick a byte or word into their neighbours, as SDWA selections.",
    optional: true,
    run: |func, _| {
        if !func.st().has(Feature::Sdwa) {
            return Ok(());
        }
        for block in func.block_list() {
            // Each round uses a pattern up. Only input that is not in SSA form could offer them for ever.
            (0..=func.insts(block).count()).all(|_| convert_some(func, block));
        }
        Ok(())
    },
    ..Pass::BASE
};

fn patterns_in(func: &Function, block: Block) -> Vec<Pattern> {
    func.insts(block).filter_map(|inst| patterns::recognize(func, inst)).collect()
}

/// The instructions that would take over from the pattern, once for each operand.
fn neighbours(func: &Function, pattern: &Pattern) -> Vec<Inst> {
    let (input, result) = (pattern.input.reg(), pattern.result.reg());
    match pattern.effect {
        Effect::Picks { .. } => func.uses(result).map(|at| at.inst).collect(),
        _ => func
            .only_def(input)
            .filter(|_| func.users(input).all(|user| user == pattern.inst))
            .map(|def| def.inst)
            .into_iter()
            .collect(),
    }
}

/// Whether the pattern's selection can be combined with those that `inst` makes already.
fn combines(func: &Function, pattern: &Pattern, inst: Inst) -> bool {
    let data = &func[inst];
    let allows = |name: Name| Selection(data.named_imm(name)).of(pattern.selection).is_some();
    let is_result =
        |name: Name| data.named(name).is_some_and(|source| source.is_reg() && source.part() == pattern.result.part());
    !data.is_sdwa()
        || match pattern.effect {
            Effect::Picks { .. } => SOURCES.iter().all(|names| !is_result(names[0]) || allows(names[1])),
            _ => allows(Name::DstSel),
        }
}

/// One round. Returns whether it converted anything.
fn convert_some(func: &mut Function, block: Block) -> bool {
    for pattern in patterns_in(func, block) {
        if let [only] = neighbours(func, &pattern)[..] {
            forms::route_through_vcc(func, only);
        }
    }
    let (mut order, mut offers) = (Vec::new(), FxHashMap::<Inst, Vec<Pattern>>::default());
    for pattern in patterns_in(func, block) {
        let neighbours = neighbours(func, &pattern);
        let objection = |&inst: &Inst| {
            let clash = (!combines(func, &pattern, inst)).then_some("it selects another part already");
            forms::sdwa_opcode(func, inst).err().or(clash).map(|reason| (inst, reason))
        };
        if let Some((inst, reason)) = neighbours.iter().find_map(objection) {
            func.declined(&[pattern.inst, inst], || {
                format!("is not folded into the {} as SDWA: {reason}", func[inst].name())
            });
            continue;
        }
        for inst in neighbours {
            let offered = offers.entry(inst).or_default();
            order.extend(offered.is_empty().then_some(inst));
            offered.push(pattern);
        }
    }
    let mut converted = Vec::new();
    for inst in order {
        let Ok(opcode) = forms::sdwa_opcode(func, inst) else { continue };
        let twin = forms::emit_twin(func, inst, opcode);
        // A pattern that is itself being converted may be gone by the end of the round.
        let usable = offers[&inst].iter().filter(|pattern| !offers.contains_key(&pattern.inst));
        if usable.filter(|pattern| absorb(func, twin, pattern).is_some()).count() == 0 {
            func.erase(twin);
            continue;
        }
        clear_input_kills(func, twin);
        func.erase(inst);
        func.reshaped(&[twin], || "selects the byte or word itself, as SDWA".into());
        converted.push(twin);
    }
    converted.iter().rev().for_each(|&inst| forms::move_scalars_out(func, inst));
    !converted.is_empty()
}

fn clear_input_kills(func: &mut Function, inst: Inst) {
    let inputs = func[inst].after_defs().iter().filter_map(|input| input.as_reg());
    for reg in inputs.filter(|&reg| reg.is_virt() || !func.is_reserved(reg)).collect::<Vec<_>>() {
        func.clear_kills(reg);
    }
}

fn narrow(func: &mut Function, inst: Inst, name: Name, inner: Selection) -> Option<()> {
    let at = func.named(inst, name)?;
    func.set_imm(at, Selection(func[at].imm()).of(inner)?.0);
    Some(())
}

fn rename(func: &mut Function, at: OpRef, like: Operand) {
    func.set_part(at, like.part());
    func.set_undef(at, like.is_undef());
    func.set_dead(at, like.is_dead());
}

fn absorb(func: &mut Function, inst: Inst, pattern: &Pattern) -> Option<()> {
    if let Effect::Picks { is_signed } = pattern.effect {
        return absorb_source(func, inst, pattern, is_signed);
    }
    if forms::accumulates(func[inst].opcode()) {
        return None;
    }
    let result = func.named(inst, Name::Vdst)?;
    let unused = func.named(inst, Name::DstUnused)?;
    func.set_imm(unused, PAD);
    if let Effect::Merges(around) = pattern.effect {
        clear_input_kills(func, inst);
        func.move_to(pattern.inst, inst);
        let kept = func.add_operand(inst, Operand::from(around).with(RegFlags::IMPLICIT));
        func.tie(inst, result.index, kept.index);
        func.set_imm(unused, PRESERVE);
    }
    rename(func, result, pattern.result);
    narrow(func, inst, Name::DstSel, pattern.selection);
    func[inst].origins.push(pattern.inst);
    func.erase(pattern.inst);
    Some(())
}

fn absorb_source(func: &mut Function, inst: Inst, pattern: &Pattern, is_signed: bool) -> Option<()> {
    let data = &func[inst];
    // These read a selection in their own way, and a select's modifiers are those of floats.
    let is_special = matches!(
        data.opcode(),
        V_CVT_F32_FP8_sdwa | V_CVT_F32_BF8_sdwa | V_CVT_PK_F32_FP8_sdwa | V_CVT_PK_F32_BF8_sdwa
    );
    if is_special || is_signed && data.opcode() == V_CNDMASK_B32_sdwa {
        return None;
    }
    let is_result = |names: &[Name; 3]| {
        data.named(names[0]).is_some_and(|source| source.is_reg() && source.part() == pattern.result.part())
    };
    let Some([source, selection, modifiers]) = SOURCES.into_iter().find(is_result) else {
        // The value is what the instruction preserves. If it writes the high word, a mask of the low one is idle.
        let is_idle = data.named_imm(Name::DstSel) == Selection::WORD_1.0 && pattern.selection == Selection::WORD_0;
        let kept = data.tied_use(0).filter(|_| is_idle && data.named_imm(Name::DstUnused) == PRESERVE)?;
        rename(func, inst.op(kept), pattern.input);
        return Some(());
    };
    let (source, modifiers) = (func.named(inst, source)?, func.named(inst, modifiers)?);
    if func[inst].named_imm(selection) == pattern.selection.0 && !pattern.selection.is_low() {
        func.miscompiled(inst, 218512);
    }
    rename(func, source, pattern.input);
    narrow(func, inst, selection, pattern.selection);
    func.set_imm(modifiers, func[modifiers].imm() | if is_signed { SEXT } else { 0 });
    func[inst].origins.push(pattern.inst);
    Some(())
}
