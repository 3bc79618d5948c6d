//! Keeping debug values pointed at the register or stack slot that holds their variable.

use indexmap::IndexMap;
use mir::{FrameIndex, Function, Inst, Operand, Pos, Reg, RegFlags, op};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Allocator;

const DW_OP_DEREF: u64 = 0x06;

#[derive(Default)]
pub(super) struct DebugValues {
    /// The debug values that have described each register since it was last stored.
    describing: FxHashMap<Reg, Vec<Inst>>,
    /// Those in this block that wait for their register to be given a physical one.
    waiting: IndexMap<Reg, Vec<Inst>, FxBuildHasher>,
}

/// Makes a debug value find in `slot` what it found in `reg`.
pub(crate) fn point_debug_value_at_slot(func: &mut Function, inst: Inst, reg: Reg, slot: FrameIndex) {
    let (is_list, is_indirect) = (func[inst].opcode() != op::DBG_VALUE, func[inst].is_indirect_debug_value());
    for (argument, index) in (0..).zip(func[inst].debug_locations()) {
        if func[inst].op(index).as_reg() != Some(reg) {
            continue;
        }
        func.set_operand(inst.op(index), Operand::Frame(slot));
        if let Some(old) =
            func[inst].debug_expression().and_then(|it| func.ir.expression(it)).filter(|_| is_list || is_indirect)
        {
            let new = old.with_applied(&[DW_OP_DEREF], argument, false);
            let new = func.ir_mut().intern_expression(&new);
            func.set_operand(inst.op(func[inst].debug_expression_index()), Operand::Metadata(new));
        }
    }
    if !is_list {
        func.set_imm(inst.op(1), 0);
    }
}

impl Allocator<'_> {
    pub(super) fn place_debug_value(&mut self, inst: Inst) {
        for at in self.func[inst].debug_locations().map(|index| inst.op(index)) {
            let reg = self.func[at].reg();
            if !self.is_wanted(reg) {
                continue;
            } else if let Some(slot) = self.slots[reg] {
                point_debug_value_at_slot(self.func, inst, reg, slot);
                continue;
            }
            match self.live.get(&reg).and_then(|live| live.phys) {
                Some(phys) => _ = self.rewrite(inst, at, phys),
                None => self.debug.waiting.entry(reg).or_default().push(inst),
            }
            self.debug.describing.entry(reg).or_default().push(inst);
        }
    }

    /// The debug values below `inst` get `phys` if it surely still holds the value there.
    pub(super) fn place_waiting_debug_values(&mut self, inst: Inst, reg: Reg, phys: Reg) {
        let func = &mut *self.func;
        for value in self.debug.waiting.swap_remove(&reg).unwrap_or_default() {
            let mut between = func.insts_between(func.after(inst), value).enumerate();
            let survives = between.all(|(count, other)| count < 19 && !func[other].modifies_reg(phys));
            for at in func[value].debug_locations().map(|index| value.op(index)) {
                if func[at].reg() == reg {
                    func.set_reg(at, if survives { phys } else { Reg::NONE });
                    func.set_flag(at, RegFlags::RENAMABLE, survives);
                }
            }
        }
    }

    pub(super) fn drop_unplaced_debug_values(&mut self) {
        for (reg, values) in std::mem::take(&mut self.debug.waiting) {
            for value in values {
                if self.func[value].describes_reg(reg) {
                    self.func.undefine_debug_value(value);
                }
            }
        }
    }

    /// Says at `pos`, after a store of `reg`, that its variables are in `slot`.
    pub(super) fn follow_to_slot(&mut self, pos: Pos, reg: Reg, slot: FrameIndex, leaves_block: bool) {
        let func = &mut *self.func;
        let Some(values) = self.debug.describing.remove(&reg) else { return };
        let end = func.before_terminators(pos.block);
        for value in values {
            if func[value].opcode() != op::DBG_VALUE {
                continue;
            }
            let moved = func.emit_duplicate(pos, value);
            if let Some(old) = func[moved].op(0).as_reg() {
                point_debug_value_at_slot(func, moved, old, slot);
            }
            if leaves_block {
                func.emit_duplicate(end, moved);
            }
            if func[value].op(0).as_reg() == Some(Reg::NONE) {
                point_debug_value_at_slot(func, value, Reg::NONE, slot);
            }
        }
    }
}
