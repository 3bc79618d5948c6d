//! The passes that lead from SSA form to physical registers.

pub mod checker;
pub mod coalescer;
pub mod dead_lanes;
pub mod debug_vars;
pub mod fast;
pub mod greedy;
pub mod implicit_defs;
pub mod independent_parts;
pub mod phi_elimination;
pub mod rewriter;
pub mod slot_coloring;
pub mod two_address;
pub mod unreachable;

use mir::{
    Error, FrameIndex, Function, Inst, LaneMask, NewInst, Opcode, Pos, Reg, RegClass, RegPart, Result, SubReg, build,
    op,
};

use crate::liveness::Liveness;

/// A register and the stack slot that it is stored in or loaded from.
#[derive(Clone, Copy, Debug)]
pub struct Spill {
    pub reg: Reg,
    pub slot: FrameIndex,
    pub class: RegClass,
    /// The virtual register whose value it is, or `$noreg`.
    pub owner: Reg,
}

/// A plain load or store of a register from or to a stack slot.
#[derive(Clone, Copy, Debug)]
pub struct StackAccess {
    pub reg: Reg,
    pub slot: FrameIndex,
    pub is_store: bool,
}

/// What these passes ask of the target. It is [provided](crate::Context::provide) as `dyn Hooks`.
pub trait Hooks {
    /// Where the copy that defines a PHI's `result` goes, given the place after the block's PHIs and prologue.
    fn phi_result_pos(&self, _func: &Function, pos: Pos, _result: Reg) -> Pos {
        pos
    }

    /// The copy of a PHI's input at the end of a predecessor, and its place, given the usual one.
    fn phi_input_copy(&self, _func: &Function, pos: Pos, to: Reg, input: RegPart) -> (Pos, NewInst) {
        (pos, build(op::COPY).def(to).reg(input))
    }

    /// Puts before `inst` one that does the same with an untied result, and returns it for the caller to erase `inst`.
    /// A bundle is changed in place, and returned.
    fn untied_form(&self, _func: &mut Function, _inst: Inst, _liveness: &mut Liveness) -> Option<Inst> {
        None
    }

    /// The cycles until the result of `inst` is ready.
    fn latency(&self, _func: &Function, _inst: Inst) -> u32 {
        1
    }

    fn store_to_slot(&self, func: &mut Function, pos: Pos, spill: Spill, is_kill: bool) -> Result<Inst>;

    fn load_from_slot(&self, func: &mut Function, pos: Pos, spill: Spill) -> Result<Inst>;

    fn stack_access(&self, _func: &Function, _inst: Inst) -> Option<StackAccess> {
        None
    }

    /// Narrows the classes in a copy that may become a load or a store, if that could not work on all their members.
    fn before_folding_copy(&self, _func: &mut Function, _copy: Inst) {}

    /// The instruction that copies `reg` between the pieces of its range.
    fn split_copy(&self, _func: &Function, _reg: Reg) -> Opcode {
        op::COPY
    }

    /// The registers to try first for one whose hint is of the target's own kind. `partner` is where that hint is now.
    fn own_hints(&self, _func: &Function, _reg: Reg, _partner: Option<Reg>, _order: &[Reg]) -> Vec<Reg> {
        Vec::new()
    }

    /// What the first use of a callee-saved register costs, where entering the function costs 2^14.
    fn first_save_cost(&self) -> u64 {
        0
    }

    fn spill_weight_factor(&self, _class: RegClass) -> f32 {
        1.0
    }
}

/// Parts of `class` that make up exactly `lanes`, the largest first. Empty if there are none.
pub fn covering_parts(func: &Function, class: RegClass, mut lanes: LaneMask) -> Vec<SubReg> {
    let (facts, mut parts) = (func.facts, Vec::new());
    while lanes.any() {
        let fitting = (1..facts.num_sub_regs())
            .map(|index| SubReg(index as _))
            .filter(|&sub| lanes.covers(facts.lanes(sub)) && facts.sub_class_with_sub_reg(class, sub) == Some(class));
        let largest = fitting.min_by_key(|&sub| facts.lanes(sub).0.count_zeros()).filter(|&sub| facts.lanes(sub).any());
        let Some(part) = largest else { return Vec::new() };
        lanes &= !facts.lanes(part);
        parts.push(part);
    }
    parts
}

/// The error for an instruction that needs more than the `count` registers of `class`.
fn out_of_registers(func: &Function, inst: Option<Inst>, class: RegClass, count: usize) -> Error {
    let message = match count {
        0 => "no registers from class available to allocate",
        _ if inst.is_some_and(|inst| func[inst].is_inline_asm()) => {
            "inline assembly requires more registers than available"
        }
        _ => "ran out of registers during register allocation",
    };
    let help = format!("this function may use {count} registers of class {}", func.facts.class_name(class));
    inst.into_iter().fold(Error::input(format!("{message} in function '{}'", func.name)).with_help(help), Error::on)
}
