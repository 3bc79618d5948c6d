//! Which registers a function addresses its frame from.

use crate::prelude::*;

const BASE_POINTER: Reg = reg::SGPR34;

/// Whether the stack pointer moves, or must be known, after the prologue for a reason other than calls.
fn stack_pointer_is_observed(func: &Function) -> bool {
    func.frame.has_variable_sized_objects || func.frame.has_stack_map || func.frame.has_patch_point
}

/// Whether a function at the bottom of the stack must set the stack pointer up.
pub fn needs_stack_pointer(func: &Function) -> bool {
    func.frame.has_calls || stack_pointer_is_observed(func)
}

pub fn realigns_stack(func: &Function) -> bool {
    func.wants_realigned_stack() && func.frame.can_realign
}

/// With dynamic VGPRs, a compute shader keeps scratch below its frame for the trap handler to save them in.
pub fn reserves_trap_scratch(func: &Function) -> bool {
    let info = func.info();
    info.dynamic_vgpr_block != 0 && info.convention.is_entry() && info.convention.is_compute()
}

#[easy_ext::ext(FrameShape)]
pub impl Function {
    fn has_frame_pointer(&self) -> bool {
        let (frame, info) = (&self.frame, self.info());
        // Offsets are unsigned and the stack grows upwards, so a caller cannot reach its objects from the stack pointer.
        if frame.has_calls && !info.is_bottom_of_stack() {
            return frame.stack_size != 0;
        }
        let is_requested = self
            .attr("frame-pointer")
            .is_some_and(|kind| kind == "all" || (kind.starts_with("non-leaf") && frame.has_calls));
        (stack_pointer_is_observed(self) && !info.is_chain())
            || frame.frame_address_taken
            || realigns_stack(self)
            || reserves_trap_scratch(self)
            || is_requested
    }

    /// The register that frame offsets count from. At the bottom of the stack there may be none, which means 0.
    fn frame_register(&self) -> Reg {
        match self.info() {
            info if self.has_frame_pointer() => info.frame_pointer,
            info if info.is_bottom_of_stack() => Reg::NONE,
            info => info.stack_pointer,
        }
    }

    /// Whether the frame needs more alignment than the stack pointer has.
    fn wants_realigned_stack(&self) -> bool {
        !self.info().is_bottom_of_stack() && (self.frame.must_realign || self.frame.max_align > self.frame.stack_align)
    }

    /// The register that keeps the incoming stack pointer of a realigned frame.
    fn base_pointer(&self) -> Option<Reg> {
        self.wants_realigned_stack().then_some(BASE_POINTER)
    }
}

/// The register that the offset of `slot` counts from.
pub fn base_of(func: &Function, slot: FrameIndex) -> Reg {
    func.base_pointer().filter(|_| slot.is_fixed()).unwrap_or_else(|| func.frame_register())
}

/// How far a frame register moves for one byte. With buffer instructions it counts the bytes of the whole wave.
pub fn scale(func: &Function) -> u32 {
    if func.st().has_flat_scratch() { 1 } else { func.st().wave_size() }
}

pub fn has_live_objects(func: &Function) -> bool {
    func.frame.indices().any(|index| !func.frame[index].is_dead)
}

/// The instruction that turns all lanes on at the start of a whole-wave function.
pub fn whole_wave_setup(func: &Function) -> Result<Inst> {
    let setup = func.insts(func.entry()).find(|&inst| func[inst].opcode() == op::SI_WHOLE_WAVE_FUNC_SETUP);
    setup.ok_or_else(|| Error::crash("a whole-wave function needs SI_WHOLE_WAVE_FUNC_SETUP in its first block"))
}
