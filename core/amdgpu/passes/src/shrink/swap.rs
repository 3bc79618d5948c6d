//! Recognises three moves that exchange two VGPRs.
//!
//! ```text
//! t = COPY x; x = COPY y; y = COPY t   =>   t = COPY x; x, y = V_SWAP_B32 y, x
//! ```

use amdgpu_facts::op::*;

use crate::prelude::*;
use amdgpu::regs::channels;

/// How far after the first move the last is looked for.
const REACH: usize = 16;

fn is_move(data: &InstData) -> bool {
    matches!(data.opcode(), V_MOV_B32_e32 | V_MOV_B16_t16_e32 | COPY)
}

fn touches(operands: &[Operand], part: RegPart) -> bool {
    let lanes = |sub: SubReg| facts().lanes(sub);
    operands.iter().any(|operand| match operand.is_phys() && part.reg.is_phys() {
        true => facts().overlap(operand.reg(), part.reg),
        false => operand.reg() == part.reg && lanes(operand.sub()).overlaps(lanes(part.sub)),
    })
}

/// If `save` is the first of the three, rewrites them and returns the instruction after it.
pub fn recognize(func: &mut Function, save: Inst) -> Option<Inst> {
    let (temporary, x) = (func[save].op(0).part(), func[save].op(1));
    let bits = func.bits_of(temporary);
    if !x.is_reg() || !func.is_vgpr(x.reg()) || bits == 16 && x.is_virt() {
        return None;
    }
    let mut is_alive = true;
    let after = func.all_insts_between(func.just_after(save), func.end(func.block_of(save)));
    let window = after.take_while(|&inst| std::mem::replace(&mut is_alive, !func[inst].kills_reg(temporary.reg)));
    let mut lasts = window.filter(|&inst| !func[inst].is_debug()).take(REACH).filter(|&inst| {
        let data = &func[inst];
        is_move(data) && data.op(1).is_reg() && data.op(1).part() == temporary && func.is_vgpr(data.op(0).reg())
    });
    let (middle, last) = lasts.find_map(|last| Some((middle_move(func, save, last, bits)?, last)))?;
    drop(lasts);

    let (x, y) = (x.part(), func[last].op(0).part());
    let dword = |whole: RegPart, index: u32| match whole.reg.is_phys() {
        _ if func.bits_of(whole.reg) <= 32 => whole,
        true => whole.reg.sub(channels(index, 1)).into(),
        false => whole
            .reg
            .part(channels(index + if whole.sub.is_some() { facts().sub_reg_offset(whole.sub) / 32 } else { 0 }, 1)),
    };
    let pairs: Vec<_> = (0..bits.div_ceil(32)).map(|index| (dword(x, index), dword(y, index))).collect();
    for (x, y) in pairs {
        let swap = build(if bits == 16 { V_SWAP_B16 } else { V_SWAP_B32 }).def(x).def(y).reg(y).reg(x);
        let swap = func.emit(middle, swap.derived_from(save).because_of(middle).because_of(last));
        if func[middle].has_implicit_use(reg::EXEC) {
            func.remove_operand(swap.op(func[swap].num_explicit()));
            func.copy_implicit_operands(swap, middle);
        }
        func.did(&[swap], || "three moves exchanged these registers".into());
    }
    func.erase(middle);
    erase_keeping_defs(func, last);
    let next = func.next(save);
    if temporary.reg.is_virt() && !func.has_uses(temporary.reg) {
        erase_keeping_defs(func, save);
        return next;
    }
    func.set_kill(save.op(1), false);
    while let Some(index) =
        func[save].find(|operand| operand.is_implicit() && operand.is_kill() && facts().overlap(x.reg, operand.reg()))
    {
        func.remove_operand(save.op(index));
    }
    next
}

/// The move `x = y` between the other two, if nothing else there disturbs the exchange.
fn middle_move(func: &Function, save: Inst, last: Inst, bits: u32) -> Option<Inst> {
    let (temporary, x, y) = (func[save].op(0).part(), func[save].op(1).part(), func[last].op(0).part());
    let mut found = None;
    for inst in func.all_insts_between(func.just_after(save), last).without_debug() {
        let data = &func[inst];
        let (reads, writes) = (|part| touches(data.after_defs(), part), |part| touches(data.explicit_defs(), part));
        if reads(x) || writes(y) || writes(temporary) || writes(x) && (found.is_some() || !reads(y)) {
            return None;
        }
        if reads(y) {
            if found.is_some() || !is_move(data) || data.op(0).part() != x {
                return None;
            }
            let has_extras = bits > 32 && data.implicit().len() > usize::from(!data.is_copy());
            found = (!has_extras).then_some(inst);
        }
    }
    found
}

fn erase_keeping_defs(func: &mut Function, inst: Inst) {
    for def in func.extra_operands(inst).into_iter().filter(|extra| extra.is_def()) {
        func.emitter(inst).put(IMPLICIT_DEF, def.reg(), []);
    }
    func.erase(inst);
}
