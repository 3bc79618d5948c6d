//! Operands that must be in SGPRs and are not.

use crate::banks::lanes::{Waterfall, narrow_to_equal};
use crate::prelude::*;

/// The class takes the place of its bank.
pub(super) fn put_in(func: &mut Function, reg: Reg, class: RegClass) {
    func[reg].bank = None;
    func.set_class(reg, class);
}

pub(super) fn narrow_to(func: &mut Function, reg: Reg, class: RegClass) {
    match func[reg].class {
        Some(_) => _ = func.constrain(reg, class),
        None => put_in(func, reg, class),
    }
}

/// The value of the first lane that is on, by selected instructions.
pub(super) fn first_lane(b: &mut Builder, reg: Reg) -> Reg {
    let (Some(bank), Some(ty)) = (bank_of(b, reg).filter(|&bank| bank != SGPR), b.type_of(reg)) else { return reg };
    let vector = if bank == VGPR { reg } else { b.copy((VGPR, ty), reg) };
    let mut dwords = if ty.bits() <= 32 { vec![vector] } else { b.split(Llt::S32, vector) };
    for dword in &mut dwords {
        narrow_to(b, *dword, class::VGPR_32);
        let kind = b.ty(*dword);
        *dword = b.op(op::V_READFIRSTLANE_B32, kind, [*dword]);
        b.set_class(*dword, class::SReg_32_XM0);
    }
    if ty.bits() <= 32 { dwords[0] } else { b.join((SGPR, ty), &dwords) }
}

/// Runs the instructions from `first` to `last` once for each set of values that lanes have in `regs`, unless those are all in
/// SGPRs. The builder then stands after the loop.
pub(super) fn repeat(b: &mut Builder, [first, last]: [Inst; 2], regs: &[Reg]) {
    let mut divergent: Vec<Reg> = regs.iter().copied().filter(|&reg| bank_of(b, reg) != Some(SGPR)).collect();
    if divergent.is_empty() {
        return;
    }
    b.go_to(first);
    let waterfall = Waterfall::open(b, [first, last], true);
    let uses = |b: &Builder, test: &dyn Fn(Reg) -> bool| -> Vec<OpRef> {
        let operands =
            b.insts(waterfall.body).flat_map(|inst| (0..b[inst].num_operands()).map(move |index| inst.op(index)));
        operands.filter(|&at| !b[at].is_def() && b[at].as_reg().is_some_and(test)).collect()
    };
    let mut agreeing = None;
    while let Some(reg) = uses(b, &|reg| divergent.contains(&reg)).first().map(|&at| b[at].reg()) {
        divergent.retain(|&other| other != reg);
        let mut vector = reg;
        if bank_of(b, reg) != Some(VGPR) {
            let kind = (VGPR, b.ty(reg));
            b.go_to(b.end(waterfall.start));
            vector = b.copy(kind, reg);
            b.go_to(b.end(waterfall.head));
        }
        let scalar = first_lane(b, vector);
        narrow_to_equal(b, vector, scalar, &mut agreeing);
        uses(b, &|used| used == reg).into_iter().for_each(|at| b.set_reg(at, scalar));
    }
    waterfall.close(b, agreeing);
}

/// The copies of a call's arguments and results go into the loop with it. What stands between them moves out.
pub(super) fn call(b: &mut Builder, call: Inst) -> Option<()> {
    let callee = b.reg(call, 1);
    if bank_of(b, callee) == Some(SGPR) {
        return Some(());
    }
    let copied = |inst: Inst| b[inst].is_copy().then(|| [0, 1].map(|index| b.reg(inst, index)));
    let is_argument = |&inst: &Inst| {
        copied(inst).is_some_and(|[to, from]| (to.is_phys() && b[call].reads_reg(to)) || from == b.info().scratch_rsrc)
    };
    let is_result = |&inst: &Inst| copied(inst).is_some_and(|[_, from]| from.is_phys() && b[call].modifies_reg(from));
    let before: Vec<Inst> =
        b.insts_before(call).rev().take_while(|&inst| b[inst].opcode() != op::ADJCALLSTACKUP).collect();
    let after: Vec<Inst> =
        b.insts_from(b.after(call)).take_while(|&inst| b[inst].opcode() != op::ADJCALLSTACKDOWN).collect();
    // The furthest copy, and the others on the way to it, nearest first.
    let stretch = |side: &[Inst], belongs: &dyn Fn(&Inst) -> bool| match side.iter().rposition(belongs) {
        Some(end) => (side[end], side[..end].iter().copied().filter(|inst| !belongs(inst)).collect()),
        None => (call, Vec::new()),
    };
    let ((first, early), (last, late)) = (stretch(&before, &is_argument), stretch(&after, &is_result));
    early.into_iter().rev().for_each(|inst| b.move_to(first, inst));
    let past = b.after(last);
    late.into_iter().rev().for_each(|inst| b.move_to(past, inst));
    repeat(b, [first, last], &[callee]);
    Some(())
}

/// `reg` as a register and a constant that is added to it. A constant alone has no register.
pub(super) fn base_and_offset(func: &Function, reg: Reg) -> (Option<Reg>, i32) {
    let number =
        |reg| func.made_by(reg, op::G_CONSTANT).and(func.plain_bits(reg)?.to_u64()).map(|number| number as i32);
    let Some(def) = func.source_of(reg) else { return (Some(reg), 0) };
    match func[def].opcode() {
        op::G_CONSTANT if let Some(offset) = number(func.reg(def, 0)) => (None, offset),
        op::G_ADD
            if let Some(offset) = number(func.argument_of(func.reg(def, 2), op::COPY).unwrap_or(func.reg(def, 2))) =>
        {
            (Some(func.reg(def, 1)), offset)
        }
        _ => (Some(reg), 0),
    }
}
