//! Swapping an instruction's first two sources.

use crate::prelude::*;

pub fn pair(data: &InstData, chosen: [Option<usize>; 2]) -> Option<[usize; 2]> {
    let sources = [data.index_of(Name::Src0)?, data.index_of(Name::Src1)?];
    let agrees =
        |order: &[usize; 2]| chosen.iter().zip(order).all(|(chosen, &index)| chosen.is_none_or(|it| it == index));
    [sources, [sources[1], sources[0]]].into_iter().find(agrees).filter(|_| data.is_commutable())
}

/// The opcode that gives the same result with its sources swapped, if the CPU has it.
pub fn swapped_opcode(st: &Subtarget, opcode: Opcode) -> Option<Opcode> {
    match forms::reversed(opcode).or_else(|| forms::unreversed(opcode)) {
        Some(other) => st.has_encoding(other).then_some(other),
        None => Some(opcode),
    }
}

pub fn commute(func: &mut Function, inst: Inst, pair: [usize; 2]) -> bool {
    let (first, second) = (inst.op(pair[0].min(pair[1])), inst.op(pair[0].max(pair[1])));
    let Some(opcode) = swapped_opcode(&func.st(), func[inst].opcode()).filter(|_| may_swap(func, first, second)) else {
        return false;
    };
    let (a, b) = (func[first], func[second]);
    let is_movable = |operand: Operand| operand.is_imm() || operand.is_frame() || operand.is_global();
    let bare =
        |operand: Operand| Operand::from(operand.part()).with(operand.flags() & (RegFlags::KILL | RegFlags::UNDEF));
    if a.is_reg() && b.is_reg() {
        swap_registers(func, first, second);
    } else if (a.is_imm() && b.is_imm()) || (a.is_reg() && is_movable(b)) || (b.is_reg() && is_movable(a)) {
        func.set_operand(first, if b.is_reg() { bare(b) } else { b });
        func.set_operand(second, if a.is_reg() { bare(a) } else { a });
    } else {
        return false;
    }
    for (of_first, of_second) in [(Name::Src0Modifiers, Name::Src1Modifiers), (Name::Src0Sel, Name::Src1Sel)] {
        if let (Some(x), Some(y)) = (func.named(inst, of_first), func.named(inst, of_second)) {
            let (old_x, old_y) = (func[x], func[y]);
            func.set_operand(x, old_y);
            func.set_operand(y, old_x);
        }
    }
    func.set_opcode(inst, opcode);
    true
}

/// `src0` takes anything, so only what moves out of it needs a close look.
fn may_swap(func: &Function, first: OpRef, second: OpRef) -> bool {
    let data = &func[first.inst];
    let (opcode, src0) = (data.opcode(), data.index_of(Name::Src0));
    let directions = [(first, second), (second, first)];
    let moves_literal = |&(from, to): &(OpRef, OpRef)| {
        Some(from.index) == src0 && !func[from].is_reg() && !func.is_inline_for(opcode, to.index, func[from])
    };
    if data.is_valu() && directions.iter().any(moves_literal) {
        return false;
    }
    match directions.into_iter().find(|&(from, to)| Some(to.index) != src0 && func[from].is_reg()) {
        Some((_, to)) if func.operand_class(opcode, to.index).is_none() => {
            data.operand_type(to.index) == OperandType::Unknown
        }
        Some(_) => directions.iter().all(|&(from, to)| !func[from].is_reg() || func.is_reg_legal_at(to, func[from])),
        None => func.takes_constant(opcode, second.index, func[first]),
    }
}

fn swap_registers(func: &mut Function, first: OpRef, second: OpRef) {
    let inst = first.inst;
    let as_moved = |at: OpRef| func[at].without(RegFlags::RENAMABLE.when(!func[inst].is_renamable(at.index)));
    let mut moves = [(second, as_moved(first)), (first, as_moved(second))];
    // A result that already shares the register of its tied source goes with the source that takes its place.
    let result = func[inst].op(0).reg();
    let restated = restatements_of_result(&func[inst]);
    let is_tied = |at: OpRef| func[inst].desc().operand(at.index).and_then(|info| info.tied_to()) == Some(0);
    if let Some((_, arriving)) = moves.iter_mut().rev().find(|(to, _)| is_tied(*to) && func[*to].reg() == result) {
        *arriving = arriving.without(RegFlags::KILL);
        func.set_part(inst.op(0), arriving.part());
    }
    // llc narrows a wider register to the result even if that has not moved.
    let result = func[inst].op(0).reg();
    for index in restated {
        func.set_reg(inst.op(index), result);
    }
    for (to, operand) in moves {
        func.set_part(to, operand.part());
        for flag in [RegFlags::KILL, RegFlags::UNDEF, RegFlags::INTERNAL, RegFlags::RENAMABLE] {
            func.set_flag(to, flag, operand.flags().contains(flag));
        }
    }
}

/// The implicit operands that cover the result, if any implicit operand is written.
fn restatements_of_result(data: &InstData) -> Vec<usize> {
    if data.desc().num_defs() == 0 || !data.implicit().iter().any(|operand| operand.is_def()) {
        return Vec::new();
    }
    let result = data.op(0).reg();
    let covers = |reg: Reg| reg == result || (reg.is_phys() && result.is_phys() && facts().is_sub_reg(reg, result));
    (data.num_explicit()..data.num_operands()).filter(|&index| data.op(index).as_reg().is_some_and(covers)).collect()
}
