//! AMDGPU's rules for the machine verifier. An instruction is reported for the first one that it breaks.

mod memory;
mod operands;
mod sources;
mod swizzles;

use amdgpu_facts::bank;
use codegen::verifier::Rules;
use mir::{Llt, RegBank};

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
    memory::absent_features,
    memory::image_address,
    swizzles::dpp,
    memory::data_banks,
    memory::even_registers,
    operands::special_sources,
    memory::offset_scaling,
    sources::packed_pairs,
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

impl Rules for Gcn {
    fn broken_rule(&self, func: &Function, inst: Inst) -> Option<&'static str> {
        check(func, inst).err()
    }

    fn call_frame_opcodes(&self) -> Option<[Opcode; 2]> {
        Some([op::ADJCALLSTACKUP, op::ADJCALLSTACKDOWN])
    }

    fn holds_narrower(&self, reg: Reg, ty: Llt) -> bool {
        let Some(class) = facts().base_class(reg).filter(|_| ty.is_scalar()) else { return false };
        match ty.size_in_bits() {
            1 => class.is_sgpr() && matches!(class.bits(), 32 | 64),
            16 => class.bits() == 32,
            _ => false,
        }
    }

    fn bank_of_class(&self, class: RegClass, ty: Option<Llt>) -> Option<RegBank> {
        Some(match class.bank() {
            Some(Bank::Sgpr) if ty == Some(Llt::scalar(1)) => bank::VCC,
            Some(Bank::Sgpr) => bank::SGPR,
            Some(Bank::Agpr) => bank::AGPR,
            _ => bank::VGPR,
        })
    }
}
