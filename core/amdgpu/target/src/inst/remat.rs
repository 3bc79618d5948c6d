//! Rematerialization: repeating an instruction instead of keeping its result.

use mir::MemOperand;

use crate::prelude::*;

/// Reading EXEC or MODE is no obstacle, though they are not constant.
pub fn is_repeatable(func: &Function, inst: Inst) -> bool {
    let data = &func[inst];
    let is_alu = data.family().intersects(Family::VOP1 | Family::VOP2 | Family::VOP3 | Family::SDWA | Family::SALU);
    let is_constant_load =
        data.is_smem() && !data.mems.is_empty() && data.mems.iter().all(|mem| mem.is_load() && mem.is_invariant());
    let has_plain_implicits =
        data.implicit().len() == data.desc().implicit_uses().len() && !data.implicit().iter().any(|it| it.is_def());
    (data.is_rematerializable()
        && (is_alu || is_constant_load)
        && has_plain_implicits
        && !data.may_raise_fp_exception())
        || func.is_plainly_repeatable(inst)
}

pub fn repeat(func: &mut Function, pos: Pos, origin: Inst, result: RegPart) -> Inst {
    narrowed_load(func, pos, origin, result).unwrap_or_else(|| func.repeat_as(pos, origin, result))
}

/// Repeats only the part of a wide scalar load that the instruction at `pos` reads.
fn narrowed_load(func: &mut Function, pos: Pos, origin: Inst, result: RegPart) -> Option<Inst> {
    let is_wide = matches!(func[origin].opcode(), op::S_LOAD_DWORDX16_IMM | op::S_LOAD_DWORDX8_IMM);
    let user = pos.inst.filter(|&user| is_wide && result.sub.is_none() && !func[user].is_bundled())?;
    let loaded = func[origin].op(0).reg();
    let uses = func[user].indexed().filter(|(_, operand)| operand.is_use() && operand.reg() == loaded);
    let [(index, used)] = uses.collect::<Vec<_>>()[..] else { return None };
    let (bytes, offset) = (func.bits_of(used.part()) / 8, facts().sub_reg_offset(used.sub()) / 8);
    let opcode = match bytes {
        32 if used.sub().is_some() => op::S_LOAD_DWORDX8_IMM,
        16 => op::S_LOAD_DWORDX4_IMM,
        _ => return None,
    };
    func.set_class(result.reg, facts().allocatable_class(func.operand_class(opcode, 0)?)?);
    func.set_part(user.op(index), result);
    let load = func.duplicate(origin);
    func.set_opcode(load, opcode);
    func.set_part(load.op(0), result);
    let at = func.named(load, Name::Offset)?;
    func.set_imm(at, func[at].imm().wrapping_add(offset.into()));
    for mem in &mut func[load].mems {
        *mem = MemOperand { alias: Default::default(), ..mem.slice(0, bytes.into()) };
    }
    func.insert(pos, load);
    Some(load)
}
