//! Fuses the instructions that save and narrow EXEC, which were kept apart so that spills could go between them.
//!
//! ```text
//! $sgpr0_sgpr1 = COPY $exec
//! $sgpr2_sgpr3 = S_AND_B64 $sgpr0_sgpr1, $vcc    =>    $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc
//! $exec = S_MOV_B64_term $sgpr2_sgpr3
//! ```

use std::ops::ControlFlow;

use codegen::analysis::LiveUnits;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-optimize-exec-masking",
    title: "SI optimize exec mask operations",
    sentence: "Fuses a copy of EXEC, a mask operation and the write back into one saveexec, and forms V_CMPX.",
    group: Group::Late,
    optional: true,
    run,
    ..Pass::BASE
};

/// Each mask operation, its form that saves and writes EXEC, and the part of EXEC that both work on.
const SAVING_FORMS: [(Opcode, Opcode, Reg); 16] = [
    (op::S_AND_B64, op::S_AND_SAVEEXEC_B64, reg::EXEC),
    (op::S_OR_B64, op::S_OR_SAVEEXEC_B64, reg::EXEC),
    (op::S_XOR_B64, op::S_XOR_SAVEEXEC_B64, reg::EXEC),
    (op::S_ANDN2_B64, op::S_ANDN2_SAVEEXEC_B64, reg::EXEC),
    (op::S_ORN2_B64, op::S_ORN2_SAVEEXEC_B64, reg::EXEC),
    (op::S_NAND_B64, op::S_NAND_SAVEEXEC_B64, reg::EXEC),
    (op::S_NOR_B64, op::S_NOR_SAVEEXEC_B64, reg::EXEC),
    (op::S_XNOR_B64, op::S_XNOR_SAVEEXEC_B64, reg::EXEC),
    (op::S_AND_B32, op::S_AND_SAVEEXEC_B32, reg::EXEC_LO),
    (op::S_OR_B32, op::S_OR_SAVEEXEC_B32, reg::EXEC_LO),
    (op::S_XOR_B32, op::S_XOR_SAVEEXEC_B32, reg::EXEC_LO),
    (op::S_ANDN2_B32, op::S_ANDN2_SAVEEXEC_B32, reg::EXEC_LO),
    (op::S_ORN2_B32, op::S_ORN2_SAVEEXEC_B32, reg::EXEC_LO),
    (op::S_NAND_B32, op::S_NAND_SAVEEXEC_B32, reg::EXEC_LO),
    (op::S_NOR_B32, op::S_NOR_SAVEEXEC_B32, reg::EXEC_LO),
    (op::S_XNOR_B32, op::S_XNOR_SAVEEXEC_B32, reg::EXEC_LO),
];

/// How many instructions each search looks at.
const REACH_TO_WRITE: usize = 5;
const REACH_TO_SAVE: usize = 26;
const REACH_FROM_END: usize = 10;
const REACH_TO_COMPARE: usize = 20;

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let blocks = func.block_list();
    let _ = blocks.iter().try_for_each(|&block| fuse_save(func, block));
    let mut stale_kills = Vec::new();
    let mut compares = Vec::new();
    for block in blocks {
        let wave = func.wave();
        let last_write =
            func.insts(block).without_debug().rev().take(REACH_FROM_END).find(|&it| func[it].modifies_reg(wave.exec));
        match last_write {
            Some(xor) if func[xor].opcode() == wave.xor => fuse_else(func, xor),
            Some(save) if func[save].opcode() == wave.and_save_exec && func.st().has(Feature::Gfx10_3Insts) => {
                compares.extend(fusable_compare(func, save, &mut stale_kills).map(|compare| (compare, save)));
            }
            _ => {}
        }
    }
    for (compare, save) in compares {
        stale_kills.drain(..).for_each(|at| func.set_kill(at, false));
        fuse_compare(func, compare, save);
    }
    Ok(())
}

fn saving_form(opcode: Opcode) -> Option<(Opcode, Reg)> {
    SAVING_FORMS.iter().find(|row| row.0 == opcode).map(|row| (row.1, row.2))
}

fn is_move(data: &InstData) -> bool {
    matches!(data.opcode(), op::COPY | op::S_MOV_B32 | op::S_MOV_B64 | op::S_MOV_B32_term | op::S_MOV_B64_term)
        && data.op(1).reg().is_some()
}

fn is_live_out(func: &Function, block: Block, reg: Reg) -> bool {
    func[block].succs().iter().any(|&succ| func[succ].is_live_in(reg))
}

/// Makes ordinary instructions of those that only pose as terminators. Returns the last ordinary one.
fn unmark_terminators(func: &mut Function, block: Block) -> Option<Inst> {
    let marked: Vec<Inst> = func.insts(block).rev().take_while(|&inst| func[inst].is_terminator()).collect();
    for inst in marked {
        match Wave::without_terminator(func[inst].opcode()) {
            None | Some(op::S_AND_SAVEEXEC_B32 | op::S_AND_SAVEEXEC_B64) => {}
            Some(_) if is_move(&func[inst]) => func.set_opcode(inst, op::COPY),
            Some(plain) => func.set_opcode(inst, plain),
        }
    }
    func.insts(block).rev().find(|&inst| !func[inst].is_terminator())
}

/// llc gives up on the rest of the function at an operation that has EXEC on the wrong side, which is the `Break`.
fn fuse_save(func: &mut Function, block: Block) -> ControlFlow<()> {
    let exec = func.wave().exec;
    let Some(last) = unmark_terminators(func, block) else { return ControlFlow::Continue(()) };
    let upwards = |from: Inst| func.insts_before(func.after(from)).rev();
    let write = upwards(last).take(REACH_TO_WRITE).find(|&it| is_move(&func[it]) && func[it].op(0).reg() == exec);
    let Some(write) = write else { return ControlFlow::Continue(()) };
    let save = upwards(write).take(REACH_TO_SAVE).find(|&it| is_move(&func[it]) && func[it].op(1).reg() == exec);
    let Some(save) = save else {
        write_directly(func, write);
        return ControlFlow::Continue(());
    };
    let (saved, mask) = (func[save].op(0).reg(), func[write].op(1).reg());
    let found = (save != write && !is_live_out(func, block, mask)).then(|| masking_between(func, save, write));
    let Some((masking, fused, readers)) = found.flatten() else { return ControlFlow::Continue(()) };
    let other = match [1, 2].map(|index| func[masking].op(index).reg()) {
        [first, other] if first == saved => other,
        [other, second] if second == saved && func[masking].is_commutable() => other,
        [_, second] if second == saved => return ControlFlow::Break(()),
        _ => Reg::NONE,
    };
    if other.is_some() {
        func.emit_for(masking, build(fused).def(saved).reg(other).because_of(save).because_of(write));
        [save, masking, write].into_iter().for_each(|inst| func.erase(inst));
        readers.into_iter().for_each(|reader| func.substitute_in(reader, mask, exec));
    }
    ControlFlow::Continue(())
}

/// Lets an operation on EXEC write it, in place of the copy that follows.
fn write_directly(func: &mut Function, write: Inst) {
    let Some(masking) = func.prev(write) else { return };
    let (data, mask) = (&func[masking], func[write].op(1));
    let reads_exec =
        saving_form(data.opcode()).is_some_and(|(_, exec)| [1, 2].iter().any(|&it| data.op(it).reg() == exec));
    if reads_exec && mask.is_kill() && data.op(0).reg() == mask.reg() {
        func.set_reg(masking.op(0), func.wave().exec);
        func.erase(write);
    }
}

/// The operation that makes the new mask from the saved one, its saving form, and the later readers of the new mask.
fn masking_between(func: &Function, save: Inst, write: Inst) -> Option<(Inst, Opcode, Vec<Inst>)> {
    let (saved, mask) = (func[save].op(0).reg(), func[write].op(1).reg());
    let mut between = func.insts_between(func.after(save), write);
    let masking = between.find(|&inst| func[inst].modifies_reg(mask) || func[inst].reads_reg(saved))?;
    let (fused, _) = saving_form(func[masking].opcode())?;
    let rest = between.to_vec();
    let fits = func[masking].modifies_reg(mask)
        && func[masking].reads_reg(saved)
        && !rest.iter().any(|&inst| func[inst].reads_reg(func.wave().exec) || func[inst].modifies_reg(mask));
    fits.then(|| (masking, fused, rest.into_iter().filter(|&inst| func[inst].reads_reg(mask)).collect()))
}

/// An or that saves EXEC, then an xor with what it saved, is one and-not that saves it.
fn fuse_else(func: &mut Function, xor: Inst) {
    let wave = func.wave();
    let Some(or) = func.prev_any(xor).filter(|&or| func[or].opcode() == wave.or_save_exec) else { return };
    let (saved, mask) = (func[or].op(0).reg(), func[or].op(1).reg());
    let regs = [0, 1, 2].map(|index| func[xor].op(index).reg());
    if mask.is_some() && (regs == [wave.exec, wave.exec, saved] || regs == [wave.exec, saved, wave.exec]) {
        let fused = if wave.size == 32 { op::S_ANDN2_SAVEEXEC_B32 } else { op::S_ANDN2_SAVEEXEC_B64 };
        func.emit_for(or, build(fused).def(saved).reg(mask).because_of(xor));
        func.erase(or);
        func.erase(xor);
    }
}

fn sources(data: &InstData) -> impl Iterator<Item = Reg> + use<> {
    [Name::Src0, Name::Src1].map(|name| data.named_reg(name)).into_iter().filter(|reg| reg.is_some())
}

/// The comparison that only `save` reads, if it could be made where `save` is.
fn fusable_compare(func: &Function, save: Inst, stale_kills: &mut Vec<OpRef>) -> Option<Inst> {
    let (block, mask) = (func.block_of(save), func[save].op(1).as_reg()?);
    let above = || func.insts_before(save).without_debug().rev().take(REACH_TO_COMPARE);
    let compare = above().find(|&it| func[it].modifies_reg(mask) || func[it].modifies_reg(func.wave().exec))?;
    let result = func[compare].named(Name::Sdst).filter(|_| func[compare].modifies_reg(mask))?.reg();
    forms::cmpx(func[compare].opcode())?;
    let is_live_at_top = |mut live: LiveUnits, from: Inst, to: Pos| {
        func.insts_between(func.after(from), to).rev().for_each(|inst| live.step_backward(func, inst));
        !live.is_available(result)
    };
    if !func.is_sgpr(func[save].op(0).reg())
        || sources(&func[compare]).any(|source| func[save].modifies_reg(source))
        || func.is_reserved(result)
        || is_live_out(func, block, result)
        || is_live_at_top(LiveUnits::new(func), compare, func.before(save))
        || is_live_at_top(LiveUnits::at_end(func, block), save, func.end(block))
    {
        return None;
    }
    for inst in above().take_while(|&inst| inst != compare) {
        for source in sources(&func[compare]) {
            if func[inst].modifies_reg(source) {
                return None;
            }
            let kills = func[inst].indexed().filter(|(_, it)| it.is_kill() && facts().overlap(it.reg(), source));
            stale_kills.extend(kills.map(|(index, _)| inst.op(index)));
        }
    }
    Some(compare)
}

fn fuse_compare(func: &mut Function, compare: Inst, save: Inst) {
    let Some(opcode) = forms::cmpx(func[compare].opcode()) else { return };
    let saved = func[save].op(0).reg();
    let mov = if func.bits_of(saved) == 32 { op::S_MOV_B32 } else { op::S_MOV_B64 };
    func.emit_for(save, build(mov).def(saved).reg(func.wave().exec));
    let names = [Name::Src0Modifiers, Name::Src0, Name::Src1Modifiers, Name::Src1, Name::Clamp, Name::OpSel];
    let operands = names.map(|name| func[compare].named(name));
    func.emit(save, build(opcode).ops(operands.into_iter().flatten()).derived_from(compare).because_of(save));
    sources(&func[compare]).for_each(|source| func.clear_kills(source));
    func.erase(save);
    func.erase(compare);
}
