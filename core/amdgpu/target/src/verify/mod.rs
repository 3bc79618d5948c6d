//! AMDGPU's rules for the machine verifier. An instruction is reported for the first one that it breaks.

mod memory;
mod operands;
mod sources;
mod swizzles;

use crate::prelude::*;

/// The error is llc's message.
type Check = Result<(), &'static str>;

fn require(holds: bool, message: &'static str) -> Check {
    if holds { Ok(()) } else { Err(message) }
}

/// In llc's order.
const RULES: &[fn(&Function, Inst) -> Check] = &[
    memory::image_has_access,
    operands::kinds_and_classes,
    swizzles::sdwa,
    memory::image_result,
    sources::constant_bus,
    sources::write_lane,
    sources::div_scale,
    sources::scalar_constants,
    operands::relative_move,
    operands::reads_exec,
    memory::scalar_store,
    memory::absent_features,
    memory::image_address,
    swizzles::dpp,
    memory::data_banks,
    memory::even_registers,
    operands::special_sources,
    memory::offset_scaling,
    sources::packed_pairs,
    sources::scratch_base,
    operands::branch_target,
];

fn check(func: &Function, inst: Inst) -> Check {
    let data = &func[inst];
    if data.is_copy() && !func.is_ssa() {
        let leaves_vector = func.is_vector(data.op(1).reg()) && func.is_sgpr(data.op(0).reg());
        return require(!leaves_vector, "illegal copy from vector register to SGPR");
    }
    if !data.is_target_opcode() {
        return Ok(());
    }
    RULES.iter().try_for_each(|rule| rule(func, inst))
}

/// llc's message for the first rule that `inst` breaks.
pub fn broken_rule(func: &Function, inst: Inst) -> Option<&'static str> {
    check(func, inst).err()
}
