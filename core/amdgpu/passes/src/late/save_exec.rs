//! Fuses the instructions that save and narrow EXEC, which were kept apart so that spills could go between them.
//!
//! ```text
//! $sgpr0_sgpr1 = COPY $exec
//! $sgpr2_sgpr3 = S_AND_B64 $sgpr0_sgpr1, $vcc    =>    $sgpr0_sgpr1 = S_AND_SAVEEXEC_B64 $vcc
//! $exec = S_MOV_B64_term $sgpr2_sgpr3
//! ```
//!
//! Each rule looks near the end of a block, and answers with a [`Rewrite`]:
//!
//! | Rule | Finds | Leaves |
//! | --- | --- | --- |
//! | [`saving`] | `s = exec; m = s OP x; exec = m` | `s = OP_SAVEEXEC x` |
//! | [`direct`] | `m = exec OP x; exec = m` | `exec = exec OP x` |
//! | [`otherwise`] | `s = OR_SAVEEXEC x; exec ^= s` | `s = ANDN2_SAVEEXEC x` |
//! | [`comparing`] | `m = V_CMP a, b; s = AND_SAVEEXEC m` | `s = exec; V_CMPX a, b` |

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

/// What a rule asks for.
#[derive(Default)]
struct Rewrite {
    /// Each goes before the instruction beside it.
    new: Vec<(Inst, NewInst)>,
    erased: Vec<Inst>,
    /// Instructions in which a register is now EXEC.
    renamed: Vec<(Inst, Reg)>,
    /// A result that is now EXEC.
    redirected: Option<OpRef>,
    /// Registers that are now read later than they were.
    prolonged: Vec<Reg>,
}

impl Rewrite {
    fn apply(self, func: &mut Function) {
        let exec = func.wave().exec;
        self.new.into_iter().for_each(|(before, new)| _ = func.emit(before, new));
        self.erased.into_iter().for_each(|inst| func.erase(inst));
        self.renamed.into_iter().for_each(|(inst, reg)| func.substitute_in(inst, reg, exec));
        self.prolonged.into_iter().for_each(|reg| func.clear_kills(reg));
        if let Some(result) = self.redirected {
            func.set_reg(result, exec);
        }
    }
}

/// The saved mask is the second input of an operation that does not commute. llc then gives up on the first two rules
/// for the rest of the function.
struct WrongSide;

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let blocks = func.block_list();
    for &block in &blocks {
        unmark_terminators(func, block);
        match fuse_write(func, block) {
            Some(Ok(rewrite)) => rewrite.apply(func),
            Some(Err(WrongSide)) => break,
            None => {}
        }
    }
    // Once it forms any V_CMPX, llc also clears the kill flags that it met on the way to those that it did not form.
    let (wave, mut passed_kills, mut has_compared) = (func.wave(), Vec::new(), false);
    for block in blocks {
        let near_end = || func.insts(block).without_debug().rev().take(REACH_FROM_END);
        let Some(write) = near_end().find(|&it| func[it].modifies_reg(wave.exec)) else { continue };
        if let Some(rewrite) = otherwise(func, write) {
            rewrite.apply(func);
        } else if let Some(rewrite) = comparing(func, write, &mut passed_kills) {
            rewrite.apply(func);
            has_compared = true;
        }
    }
    if has_compared {
        passed_kills.into_iter().for_each(|at| func.set_kill(at, false));
    }
    Ok(())
}

fn saving_form(opcode: Opcode) -> Option<(Opcode, Reg)> {
    SAVING_FORMS.iter().find(|row| row.0 == opcode).map(|row| (row.1, row.2))
}

/// The two sides of a move between registers.
fn as_move(data: &InstData) -> Option<[Reg; 2]> {
    match data.opcode() {
        op::COPY | op::S_MOV_B32 | op::S_MOV_B64 | op::S_MOV_B32_term | op::S_MOV_B64_term => {
            Some([data.op(0).reg(), data.op(1).reg().some()?])
        }
        _ => None,
    }
}

fn is_live_out(func: &Function, block: Block, reg: Reg) -> bool {
    func[block].succs().iter().any(|&succ| func[succ].is_live_in(reg))
}

/// Makes ordinary instructions of those that only pose as terminators.
fn unmark_terminators(func: &mut Function, block: Block) {
    let marked: Vec<Inst> = func.insts(block).rev().take_while(|&inst| func[inst].is_terminator()).collect();
    for inst in marked {
        match Wave::without_terminator(func[inst].opcode()) {
            None | Some(op::S_AND_SAVEEXEC_B32 | op::S_AND_SAVEEXEC_B64) => {}
            Some(_) if as_move(&func[inst]).is_some() => func.set_opcode(inst, op::COPY),
            Some(plain) => func.set_opcode(inst, plain),
        }
    }
}

/// The last move to EXEC falls to one rule if a move from EXEC comes before it, and to the other if none does.
fn fuse_write(func: &Function, block: Block) -> Option<Result<Rewrite, WrongSide>> {
    let exec_move = |from: Inst, reach: usize, side: usize| {
        let mut upwards = func.insts_before(func.after(from)).rev().take(reach);
        upwards.find(|&inst| as_move(&func[inst]).is_some_and(|sides| sides[side] == func.wave().exec))
    };
    let last = func.insts(block).rev().find(|&inst| !func[inst].is_terminator())?;
    let write = exec_move(last, REACH_TO_WRITE, 0)?;
    match exec_move(write, REACH_TO_SAVE, 1) {
        Some(save) => saving(func, save, write),
        None => direct(func, write).map(Ok),
    }
}

/// The operation must be the first to touch either register. After it, nothing may see the old EXEC or change the mask.
fn saving(func: &Function, save: Inst, write: Inst) -> Option<Result<Rewrite, WrongSide>> {
    let (saved, mask) = (func[save].op(0).reg(), func[write].op(1).reg());
    if save == write || is_live_out(func, func.block_of(write), mask) {
        return None;
    }
    let mut between = func.insts_between(func.after(save), write);
    let masking = between.find(|&inst| func[inst].modifies_reg(mask) || func[inst].reads_reg(saved))?;
    let (data, (fused, _)) = (&func[masking], saving_form(func[masking].opcode())?);
    let objects = |inst: Inst| func[inst].reads_reg(func.wave().exec) || func[inst].modifies_reg(mask);
    if !data.modifies_reg(mask) || !data.reads_reg(saved) || between.clone().any(objects) {
        return None;
    }
    let other = match [1, 2].map(|index| data.op(index).reg()) {
        [first, other] if first == saved => other.some()?,
        [_, second] if second != saved => return None,
        [other, _] if data.is_commutable() => other.some()?,
        _ => return Some(Err(WrongSide)),
    };
    let new = build(fused).def(saved).reg(other).because_of(save).because_of(write).derived_from(masking);
    Some(Ok(Rewrite {
        new: vec![(masking, new)],
        erased: vec![save, masking, write],
        renamed: between.filter(|&inst| func[inst].reads_reg(mask)).map(|reader| (reader, mask)).collect(),
        ..Rewrite::default()
    }))
}

fn direct(func: &Function, write: Inst) -> Option<Rewrite> {
    let (masking, mask) = (func.prev(write)?, func[write].op(1));
    let (_, exec) = saving_form(func[masking].opcode())?;
    let [result, inputs @ ..] = [0, 1, 2].map(|index| func[masking].op(index).reg());
    let fits = inputs.contains(&exec) && mask.is_kill() && result == mask.reg();
    fits.then(|| Rewrite { erased: vec![write], redirected: Some(masking.op(0)), ..Rewrite::default() })
}

fn otherwise(func: &Function, xor: Inst) -> Option<Rewrite> {
    let (wave, or) = (func.wave(), func.prev_any(xor)?);
    if [or, xor].map(|inst| func[inst].opcode()) != [wave.or_save_exec, wave.xor] {
        return None;
    }
    let (saved, mask) = (func[or].op(0).reg(), func[or].op(1).reg().some()?);
    let regs = [0, 1, 2].map(|index| func[xor].op(index).reg());
    let fused = if wave.size == 32 { op::S_ANDN2_SAVEEXEC_B32 } else { op::S_ANDN2_SAVEEXEC_B64 };
    [[wave.exec, wave.exec, saved], [wave.exec, saved, wave.exec]].contains(&regs).then(|| Rewrite {
        new: vec![(or, build(fused).def(saved).reg(mask).because_of(xor).derived_from(or))],
        erased: vec![or, xor],
        ..Rewrite::default()
    })
}

/// The comparison moves down to `save`, so its result must have no other reader, and its inputs must last until there.
/// The kill flags of those inputs that the search meets go to `passed_kills`.
fn comparing(func: &Function, save: Inst, passed_kills: &mut Vec<OpRef>) -> Option<Rewrite> {
    let wave = func.wave();
    if func[save].opcode() != wave.and_save_exec || !func.st().has(Feature::Gfx10_3Insts) {
        return None;
    }
    let (saved, mask) = (func[save].op(0).reg(), func[save].op(1).as_reg()?);
    let above = || func.insts_before(save).without_debug().rev().take(REACH_TO_COMPARE);
    let compare = above().find(|&it| func[it].modifies_reg(mask) || func[it].modifies_reg(wave.exec))?;
    let data = &func[compare];
    let (opcode, result) = (forms::cmpx(data.opcode())?, data.named(Name::Sdst)?.reg());
    let inputs: Vec<Reg> = [Name::Src0, Name::Src1].iter().filter_map(|&name| data.named_reg(name).some()).collect();
    if !data.modifies_reg(mask)
        || !func.is_sgpr(saved)
        || inputs.iter().any(|&input| func[save].modifies_reg(input))
        || has_other_readers(func, result, compare, save)
    {
        return None;
    }
    for inst in above().take_while(|&inst| inst != compare) {
        for &input in &inputs {
            if func[inst].modifies_reg(input) {
                return None;
            }
            let kills = func[inst].indexed().filter(|(_, it)| it.is_kill() && facts().overlap(it.reg(), input));
            passed_kills.extend(kills.map(|(index, _)| inst.op(index)));
        }
    }
    let mov = if func.bits_of(saved) == 32 { op::S_MOV_B32 } else { op::S_MOV_B64 };
    let names = [Name::Src0Modifiers, Name::Src0, Name::Src1Modifiers, Name::Src1, Name::Clamp, Name::OpSel];
    let cmpx = build(opcode).ops(names.into_iter().filter_map(|name| data.named(name)));
    Some(Rewrite {
        new: vec![
            (save, build(mov).def(saved).reg(wave.exec).derived_from(save)),
            (save, cmpx.derived_from(compare).because_of(save)),
        ],
        erased: vec![save, compare],
        prolonged: inputs,
        ..Rewrite::default()
    })
}

/// Whether anything but `user` may read what `def` leaves in `reg`.
fn has_other_readers(func: &Function, reg: Reg, def: Inst, user: Inst) -> bool {
    let block = func.block_of(user);
    let is_read_after = |from: Inst, to: Pos, mut live: LiveUnits| {
        func.insts_between(func.after(from), to).rev().for_each(|inst| live.step_backward(func, inst));
        !live.is_available(reg)
    };
    func.is_reserved(reg)
        || is_live_out(func, block, reg)
        || is_read_after(def, func.before(user), LiveUnits::new(func))
        || is_read_after(user, func.end(block), LiveUnits::at_end(func, block))
}
