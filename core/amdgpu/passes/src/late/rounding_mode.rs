//! Sets the rounding mode of 16- and 64-bit floats wherever an instruction needs another than the one in force.
//!
//! ```text
//! $vgpr0 = FPTRUNC_ROUND_F16_F32_PSEUDO $vgpr1, 1    =>    S_SETREG_IMM32_B32 1, hwreg(MODE, 2, 1)
//!                                                          $vgpr0 = V_CVT_F16_F32_e32 $vgpr1
//! ```

use std::collections::VecDeque;

use amdgpu::inst::HwReg;
use cranelift_entity::SecondaryMap;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-mode-register",
    title: "Insert required mode register values",
    sentence: "Switches the floating-point rounding mode for the instructions that need a particular one.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

const TO_NEAREST: i64 = 0;
const TOWARD_ZERO: i64 = 3;

/// Some bits of the mode register, with their values.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Bits {
    known: u32,
    values: u32,
}

impl Bits {
    fn new(known: u32, values: u32) -> Bits {
        Bits { known, values: values & known }
    }

    fn rounding(mode: i64) -> Bits {
        Bits::new(3 << 2, (mode as u32) << 2)
    }

    fn then(self, later: Bits) -> Bits {
        Bits::new(self.known | later.known, self.values & !later.known | later.values)
    }

    fn common(self, other: Bits) -> Bits {
        Bits::new(self.known & other.known & !(self.values ^ other.values), self.values)
    }

    /// What must be written to get from here to `goal`.
    fn steps_to(self, goal: Bits) -> Bits {
        Bits::new(goal.known & !self.common(goal).known, goal.values)
    }

    fn meets(self, goal: Bits) -> bool {
        self.steps_to(goal).known == 0
    }
}

#[derive(Clone, Default)]
struct Summary {
    /// What the block needs of its predecessors, and where to set it if they fall short.
    needed: Bits,
    needed_at: Option<Inst>,
    written: Bits,
    on_entry: Bits,
    on_exit: Bits,
    is_reached: bool,
}

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    if func.has_attr("strictfp") {
        return Ok(());
    }
    let blocks = func.block_list();
    let mut summaries: SecondaryMap<Block, Summary> = SecondaryMap::new();
    for &block in &blocks {
        summaries[block] = settle_within(func, block);
    }
    // Otherwise llc may never finish, even if nothing needs a mode.
    let is_one_piece = func[func.entry()].preds().is_empty() && func.reverse_post_order().len() == blocks.len();
    if is_one_piece && blocks.iter().all(|&block| summaries[block].needed.known == 0) {
        return Ok(());
    }
    propagate(func, &mut summaries)?;
    for block in blocks {
        let Summary { needed, needed_at, on_entry, .. } = summaries[block];
        if let Some(inst) = needed_at.or(func.first_inst(block)) {
            write(func, inst, on_entry.steps_to(needed));
        }
    }
    Ok(())
}

/// The mode that `inst` needs. A conversion that names its own becomes the real instruction.
fn take_requirement(func: &mut Function, inst: Inst) -> Bits {
    let (real, index) = match func[inst].opcode() {
        op::FPTRUNC_ROUND_F16_F32_PSEUDO => (op::V_CVT_F16_F32_e32, 2),
        op::FPTRUNC_ROUND_F16_F32_PSEUDO_fake16_e32 => (op::V_CVT_F16_F32_fake16_e32, 2),
        op::FPTRUNC_ROUND_F16_F32_PSEUDO_t16_e64 => (op::V_CVT_F16_F32_t16_e64, 6),
        op::FPTRUNC_ROUND_F32_F64_PSEUDO => (op::V_CVT_F32_F64_e32, 2),
        _ if !func[inst].family().contains(Family::FP_DP_ROUNDING) => return Bits::default(),
        op::V_INTERP_P1LL_F16 | op::V_INTERP_P1LV_F16 | op::V_INTERP_P2_F16 => return Bits::rounding(TOWARD_ZERO),
        _ => return Bits::rounding(TO_NEAREST),
    };
    let mode = func[inst].op(index).imm();
    func.remove_operand(inst.op(index));
    func.set_opcode(inst, real);
    Bits::rounding(mode)
}

/// Inserts the switches that do not depend on how the block is entered.
fn settle_within(func: &mut Function, block: Block) -> Summary {
    let mut summary = Summary::default();
    let (mut current, mut before_open) = (Bits::default(), Bits::default());
    // The instruction whose switch is still to be written, so that it can serve later ones too.
    let mut open = None;
    let mut depends_on_entry = true;
    for inst in func.insts(block).to_vec() {
        let required = take_requirement(func, inst);
        let data = &func[inst];
        if data.is_set_reg() {
            let field = HwReg::decode(data.named_imm(Name::Simm16));
            if field.id != HwReg::MODE.id {
                continue;
            }
            let (mask, value) = (field.mask(), data.named(Name::Imm));
            if let Some(open) = open.take() {
                write(func, open, before_open.steps_to(current));
            }
            depends_on_entry &= value.is_none();
            current = match value {
                Some(value) => current.then(Bits::new(mask, (value.imm() as u32) << field.offset)),
                None => Bits::new(current.known & !mask, current.values),
            };
        } else if !current.meets(required) {
            let switch = before_open.steps_to(current);
            match open {
                Some(_) if switch.known & required.known == 0 || switch.meets(required) => {}
                Some(_) if depends_on_entry => {
                    (summary.needed, summary.needed_at, depends_on_entry) = (current, open.replace(inst), false);
                }
                _ => {
                    if let Some(earlier) = open.replace(inst) {
                        write(func, earlier, switch);
                    }
                    before_open = current;
                }
            }
            current = current.then(required);
        }
    }
    if depends_on_entry {
        (summary.needed, summary.needed_at) = (current, open);
    } else if let Some(open) = open {
        write(func, open, before_open.steps_to(current));
    }
    Summary { written: current, on_exit: current, ..summary }
}

/// Finds the mode on entry to each block. As in llc, a block's first visit takes the last predecessor that is known.
fn propagate(func: &Function, summaries: &mut SecondaryMap<Block, Summary>) -> Result<()> {
    let mut queue: VecDeque<Block> = func.blocks().collect();
    let mut futile_visits = 0;
    while let Some(block) = queue.pop_front() {
        let (preds, old) = (func[block].preds(), summaries[block].clone());
        let mut is_reached = preds.is_empty() || preds == [block];
        let mut on_entry = if is_reached { Bits::rounding(TO_NEAREST) } else { old.on_entry };
        let mut must_revisit = false;
        for (index, &pred) in preds.iter().enumerate().filter(|_| preds != [block]) {
            let Summary { on_exit, is_reached: is_known, .. } = summaries[pred];
            if is_known {
                on_entry = if index > 0 && old.is_reached { on_entry.common(on_exit) } else { on_exit };
            }
            is_reached |= is_known;
            must_revisit |= !is_known && pred != block;
        }
        let on_exit = on_entry.then(old.written);
        if on_exit != old.on_exit {
            queue.extend(func[block].succs());
        }
        queue.extend(must_revisit.then_some(block));
        futile_visits = if (on_exit, is_reached) == (old.on_exit, old.is_reached) { futile_visits + 1 } else { 0 };
        if must_revisit && futile_visits > 2 * (queue.len() + func.num_blocks()) {
            let error = Error::crash(format!(
                "si-mode-register never finishes in llc: no start leads to bb.{}",
                func[block].number()
            ))
            .with_help("remove the unreachable loop, or give the entry block no predecessors");
            return Err(func.first_inst(block).into_iter().fold(error, Error::on));
        }
        summaries[block] = Summary { on_entry, on_exit, is_reached, ..old };
    }
    Ok(())
}

/// Writes `bits` before `inst`, with one instruction for each run of them.
fn write(func: &mut Function, inst: Inst, bits: Bits) {
    let mut left = u64::from(bits.known);
    while left != 0 {
        let offset = left.trailing_zeros();
        let width = (left >> offset).trailing_ones();
        let mask = ((1 << width) - 1) << offset;
        let field = HwReg::MODE.bits(offset, width).encode();
        let value = (u64::from(bits.values) & mask) >> offset;
        let new = func.emit(inst, build(op::S_SETREG_IMM32_B32).imm(value as i64).imm(field).because_of(inst));
        func.did(&[new, inst], || format!("Sets the rounding mode that {} needs.", func[inst].name()));
        left &= !mask;
    }
}
