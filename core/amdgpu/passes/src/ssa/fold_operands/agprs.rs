//! Keeps values in AGPRs that would otherwise go to VGPRs only to be copied back.

use codegen::ssa::CHAIN_LIMIT;
use indexmap::IndexMap;
use mir::table_order;
use rustc_hash::FxBuildHasher;

use super::tuples::{first_source, inputs, part_class};
use crate::prelude::*;

/// Returns whether it changed `inst`.
pub fn stay_in_agprs(func: &mut Function, inst: Inst) -> bool {
    let (data, result) = (&func[inst], func[inst].op(0));
    if !result.is_def() || !result.is_virt() || !func.is_vgpr(result.reg()) {
        return false;
    }
    let changed = match () {
        () if data.is_phi() => merge_in_agprs(func, inst),
        () if !func.st().has_unified_vgprs() => None,
        () if data.is_reg_sequence() => gather_in_agprs(func, inst),
        () if data.may_load() && data.num_explicit_defs() == 1 => load_into_agprs(func, inst),
        () => None,
    };
    changed.inspect(|()| func.did(&[inst], || "its value now stays in AGPRs, which saves copies".into())).is_some()
}

/// Replaces the copy of a tuple into AGPRs by a tuple made there, if some of its parts gain by that.
pub fn build_tuple_in_place(func: &mut Function, copy: Inst) -> bool {
    let (result, source) = (func[copy].op(0).reg(), func[copy].op(1));
    let class = func.class(result);
    let sequence =
        func.def_of(source.reg()).filter(|&def| class.is_agpr() && source.is_virt() && func[def].is_reg_sequence());
    let Some(sequence) = sequence else { return false };
    let mut gains = false;
    let choose = |(at, index): (OpRef, SubReg)| {
        let first = first_source(func, at);
        let holds = |part: RegClass| facts().matching_super_class(class, part, index).is_some();
        if func[first].as_imm().is_some_and(|value| func.st().is_inline_32(value)) && holds(class::AGPR_32) {
            gains = true;
            return (first, index);
        }
        gains |= func[at].sub().is_none() && !holds(func.class(func[first].as_reg().unwrap_or(func[at].reg())));
        (at, index)
    };
    let parts: Vec<(OpRef, SubReg)> = inputs(func, sequence).map(choose).collect();
    if !gains {
        return false;
    }
    func.set_opcode(copy, op::REG_SEQUENCE);
    func.truncate_operands(copy, 1);
    let mut copied: Vec<(RegPart, Reg)> = Vec::new();
    for (at, index) in parts {
        func.set_kill(at, false);
        let (part, wanted) = (func[at], func.class(source.reg()).part(index).unwrap_or(class::VGPR_32));
        let has_class = || func.class(part.reg()).part(part.sub()).is_some_and(|own| own.is_within(wanted));
        let operand = match copied.iter().find(|known| known.0 == part.part()) {
            _ if part.is_imm() => func.emitter(copy).value(class::AGPR_32, op::V_ACCVGPR_WRITE_B32_e64, [part]).into(),
            Some(known) => known.1.into(),
            None if has_class() => part,
            None => {
                let reg = func.emitter(copy).value(wanted, op::COPY, [part]);
                copied.push((part.part(), reg));
                reg.into()
            }
        };
        func.add_operand(copy, operand);
        func.add_operand(copy, index);
    }
    func.did(&[copy], || "the tuple is now put together in AGPRs, not copied there whole".into());
    true
}

/// A tuple of values from AGPRs, for an operand that takes either bank.
fn gather_in_agprs(func: &mut Function, sequence: Inst) -> Option<()> {
    part_class(func, sequence)?;
    let in_agpr = |(at, index): (OpRef, SubReg)| {
        let first = first_source(func, at);
        if func.is_agpr(func[first].as_reg()?) {
            return Some((first, first, index));
        }
        let copy = func.def_of(func[first].reg()).filter(|&def| func[def].is_copy())?;
        (func[copy].op(1).sub().is_none() && func.is_agpr(func[copy].op(1).reg())).then_some((first, copy.op(1), index))
    };
    let parts: Vec<_> = inputs(func, sequence).map(in_agpr).collect::<Option<_>>()?;
    let tuple = func[sequence].op(0).reg();
    let mut used = func.only_use(tuple)?;
    for _ in 0..CHAIN_LIMIT {
        if !func[used.inst].is_copy() || func[used].sub().is_some() {
            break;
        }
        used = func.only_use(Some(func[used.inst].op(0).reg()).filter(|&next| func.is_vgpr(next))?)?;
    }
    let old = func[used].reg();
    func.operand_class(func[used.inst].opcode(), used.index)
        .filter(|class| class.is_av() && func[used].sub().is_none())?;

    let new = func.new_reg(func.equivalent_class(Bank::Agpr, func.class(old)));
    parts.iter().flat_map(|part| [part.0, part.1]).for_each(|at| func.set_kill(at, false));
    if !func.is_legal_at(used, func[used].with_reg(new)) {
        return None;
    }
    let parts: Vec<_> =
        parts.into_iter().map(|(first, agpr, index)| (func[agpr].with_sub(func[first].sub()), index)).collect();
    func.emitter(sequence).sequence(new, parts);
    func.set_reg(used, new);
    if !func.has_uses(tuple) {
        func.erase(sequence);
    }
    Some(())
}

/// The part of an AGPR that `reg` is a copy of, directly or through one more copy.
fn copied_agpr(func: &Function, reg: Reg) -> Option<RegPart> {
    let source_of = |reg: Reg| {
        func.def_of(reg).filter(|&def| func[def].is_copy()).map(|def| func[def].op(1)).filter(|source| source.is_virt())
    };
    let source = source_of(reg)?;
    if func.is_agpr(source.reg()) {
        return Some(source.part());
    }
    source_of(source.reg())
        .filter(|first| first.sub().is_none() && func.is_agpr(first.reg()))
        .map(|first| first.reg().part(source.sub()))
}

/// A PHI of values from AGPRs becomes a PHI of AGPRs, with one copy after it.
fn merge_in_agprs(func: &mut Function, phi: Inst) -> Option<()> {
    let incoming: Vec<_> = func[phi].phi_inputs().collect();
    let mut class: Option<RegClass> = None;
    for part in incoming.iter().filter_map(|input| copied_agpr(func, input.1.reg())) {
        let own = func.class(part.reg).part(part.sub).unwrap_or(func.class(part.reg));
        class = Some(class.is_none_or(|earlier| own.is_within(earlier)).then_some(own)?);
    }
    let class = class?;
    for (index, input, pred) in incoming {
        if let Some(part) = copied_agpr(func, input.reg()) {
            func.set_part(phi.op(index), part);
            continue;
        }
        let pos = match func.def_of(input.reg()) {
            Some(def) => func.skip_prologue_and_debug(func.after(def), Reg::NONE),
            None => func.before_terminators(pred),
        };
        // Without unified VGPRs, a copy that folded back to the SGPR would need a spare VGPR for each user.
        let copies_sgpr = |def: Inst| func[def].is_copy() && func.is_sgpr(func[def].op(1).reg());
        let is_shared_scalar = func.def_of(input.reg()).is_some_and(copies_sgpr) && !func.has_one_use(input.reg());
        let writes = class == class::AGPR_32 && !func.st().has_unified_vgprs() && is_shared_scalar;
        let opcode = if writes { op::V_ACCVGPR_WRITE_B32_e64 } else { op::COPY };
        let agpr = func.emitter_at(pos, phi).value(class, opcode, ops![input.reg()]);
        func.set_reg(phi.op(index), agpr);
    }
    let (result, merged) = (func[phi].op(0).reg(), func.new_reg(class));
    func.set_reg(phi.op(0), merged);
    func.emitter_at(func.after_phis(func.block_of(phi)), phi).put(op::COPY, result, ops![merged]);
    Some(())
}

/// Without unified VGPRs, AGPRs are copied through a VGPR. A part that several PHIs of `block` take is read out once.
pub fn share_phi_inputs(func: &mut Function, block: Block) {
    if func.st().has_unified_vgprs() {
        return;
    }
    let mut takers: IndexMap<(Reg, SubReg), Vec<OpRef>, FxBuildHasher> = IndexMap::default();
    for phi in func.phis(block).filter(|&phi| func.is_agpr(func[phi].op(0).reg())) {
        for (index, input, _) in func[phi].phi_inputs().filter(|(_, input, _)| input.sub().is_some()) {
            takers.entry((input.reg(), input.sub())).or_default().push(phi.op(index));
        }
    }
    let hashed = takers.into_iter().map(|((reg, sub), uses)| (table_order::hash_pair(reg.bits(), sub.0.into()), uses));
    for uses in table_order::arranged(hashed).into_iter().filter(|uses| uses.len() > 1) {
        let part = func[uses[0]].part();
        let (Some(def), Some(class)) = (func.def_of(part.reg), func.class_of_part(part)) else { continue };
        let (after, vgprs) = (func.after(def), func.equivalent_class(Bank::Vgpr, class));
        let read = func.emitter_at(after, def).value(vgprs, op::V_ACCVGPR_READ_B32_e64, ops![part]);
        let shared = func.emitter_at(after, def).value(class, op::COPY, ops![read]);
        for at in uses {
            func.set_part(at, shared.into());
        }
    }
}

/// A load whose result is only ever copied to AGPRs writes an AGPR itself.
fn load_into_agprs(func: &mut Function, load: Inst) -> Option<()> {
    let result = Some(func[load].op(0).reg()).filter(|&result| func.has_uses(result))?;
    let (mut carriers, mut next) = (vec![result], 0);
    while let Some(&carrier) = carriers.get(next) {
        for user in func.users(carrier) {
            let onward = func[user].op(0).reg();
            if !onward.is_virt() || !(func[user].is_copy() || func[user].is_reg_sequence()) {
                return None;
            }
            if !func.is_agpr(onward) && !carriers.contains(&onward) {
                carriers.push(onward);
            }
        }
        next += 1;
    }
    let old = func.class(result);
    func.set_class(result, func.equivalent_class(Bank::Agpr, old));
    if !func.is_legal(load.op(0)) {
        func.set_class(result, old);
        return None;
    }
    carriers[1..].iter().for_each(|&reg| func.set_class(reg, func.equivalent_class(Bank::Agpr, func.class(reg))));
    Some(())
}
