//! The passes that lead from SSA form to physical registers.

pub mod coalescer;
pub mod dead_lanes;
pub mod fast;
pub mod implicit_defs;
pub mod independent_parts;
pub mod phi_elimination;
pub mod two_address;
pub mod unreachable;

use mir::{FrameIndex, Function, Inst, NewInst, Pos, Reg, RegClass, RegPart, Result, build, op};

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
}
