//! Debug values while the frame is built.

use mir::ir::Expression;
use mir::{Block, FrameIndex, Function, Inst, OpRef, Operand, Reg, RegFlags, op};

const DEREF_SIZE: u64 = 0x94;

/// Takes the locations of parameters off the top of `block`, so that they can go back in above the prologue.
pub fn lift_parameters(func: &mut Function, block: Block) -> Vec<Inst> {
    let fragment = |inst: Inst| func[inst].debug_expression().and_then(|md| func.ir.expression(md)?.fragment());
    let overlap = |a: Inst, b: Inst| {
        let apart = fragment(a).zip(fragment(b)).is_some_and(|(a, b)| a.0 + a.1 <= b.0 || b.0 + b.1 <= a.0);
        func[a].debug_variable() == func[b].debug_variable() && !apart
    };
    let (mut lifted, mut on_stack) = (Vec::new(), Vec::new());
    for inst in func.insts(block).take_while(|&inst| func[inst].is_debug()) {
        let data = &func[inst];
        if !data.is_debug_value()
            || data.debug_variable().and_then(|md| func.ir.di(md)).is_none_or(|node| node.uint("arg") == 0)
        {
            continue;
        }
        if data.debug_locations().any(|index| data.op(index).is_frame()) {
            on_stack.push(inst);
        } else if !on_stack.iter().any(|&earlier| overlap(inst, earlier)) {
            lifted.push(inst);
        }
    }
    lifted.iter().for_each(|&inst| func.remove(inst));
    lifted
}

/// Says the location at `at`, a stack object, as an offset from `base`.
pub fn rebase(func: &mut Function, at: OpRef, slot: FrameIndex, base: Reg) {
    let (inst, size, offset) = (at.inst, func.frame[slot].size, Expression::offset(func.frame[slot].offset));
    func.set_operand(at, base.with(RegFlags::DEBUG));
    let Some(old) = func[inst].debug_expression().and_then(|md| func.ir.expression(md)) else { return };
    let is_indirect = func[inst].is_indirect_debug_value();
    let new = if func[inst].opcode() == op::DBG_VALUE_LIST {
        old.with_applied(&offset, (at.index - func[inst].debug_locations().start) as u64, false)
    } else if is_indirect && old.is_implicit() {
        let loaded = old.with_applied(&[DEREF_SIZE, size], 0, true);
        func.set_operand(inst.op(1), Reg::NONE.with(RegFlags::DEBUG));
        Expression(&loaded).with_applied(&offset, 0, false)
    } else {
        old.with_applied(&offset, 0, !is_indirect && !old.is_complex())
    };
    let new = func.ir_mut().intern_expression(&new);
    func.set_operand(inst.op(func[inst].debug_expression_index()), Operand::Metadata(new));
}

/// Forgets the locations that name a slot whose value now lives in registers.
pub fn forget_slots(func: &mut Function, is_gone: impl Fn(FrameIndex) -> bool) {
    let values = func.body().filter(|&inst| func[inst].is_debug_value());
    let firsts = values.map(|inst| inst.op(func[inst].debug_locations().start));
    for at in firsts.filter(|at| func[at.inst].op(at.index).as_frame().is_some_and(&is_gone)).collect::<Vec<_>>() {
        func.set_operand(at, Reg::NONE.with(RegFlags::DEBUG));
    }
}
