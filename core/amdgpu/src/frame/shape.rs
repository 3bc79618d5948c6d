//! Which registers a function addresses its frame from.

use crate::prelude::*;

/// Whether the stack pointer moves, or must be known, after the prologue for a reason other than calls.
pub fn stack_pointer_is_observed(func: &Function) -> bool {
    func.frame.has_variable_sized_objects || func.frame.has_stack_map || func.frame.has_patch_point
}

pub fn realigns_stack(func: &Function) -> bool {
    func.wants_realigned_stack() && func.frame.can_realign
}

/// With dynamic VGPRs, a compute shader keeps scratch for the trap handler to save them in.
pub fn reserves_trap_scratch(func: &Function) -> bool {
    let info = func.info();
    info.dynamic_vgpr_block != 0 && info.convention.is_entry() && info.convention.is_compute()
}

pub fn has_frame_pointer(func: &Function) -> bool {
    let (frame, info) = (&func.frame, func.info());
    // Offsets are unsigned and the stack grows upwards, so a caller cannot reach its objects from the stack pointer.
    if frame.has_calls && !info.is_bottom_of_stack() {
        return frame.stack_size != 0;
    }
    let is_requested = func
        .attr("frame-pointer")
        .is_some_and(|kind| kind == "all" || (kind.starts_with("non-leaf") && frame.has_calls));
    (stack_pointer_is_observed(func) && !info.is_chain())
        || frame.frame_address_taken
        || realigns_stack(func)
        || reserves_trap_scratch(func)
        || is_requested
}

/// The register that frame offsets count from. At the bottom of the stack there may be none, which means 0.
pub fn frame_register(func: &Function) -> Reg {
    match func.info() {
        info if has_frame_pointer(func) => info.frame_pointer,
        info if info.is_bottom_of_stack() => Reg::NONE,
        info => info.stack_pointer,
    }
}

/// The instruction that turns all lanes on at the start of a whole-wave function.
pub fn whole_wave_setup(func: &Function) -> Result<Inst> {
    let setup = func.insts(func.entry()).find(|&inst| func[inst].opcode() == op::SI_WHOLE_WAVE_FUNC_SETUP);
    setup.ok_or_else(|| Error::input("a whole-wave function needs SI_WHOLE_WAVE_FUNC_SETUP in its first block"))
}
