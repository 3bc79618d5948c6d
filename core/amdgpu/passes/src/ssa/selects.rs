//! The target's part in early if-conversion: a branch on SCC becomes scalar selects, and one on VCC vector ones.

use mir::facts::{SchedClass, SchedModel};
use mir::target::Exit;

use crate::prelude::*;
use amdgpu::regs::split_parts;

/// The widest value, in dwords, for which vector selects are no worse than a branch.
const VECTOR_LIMIT: u32 = 6;

/// Whether the branch tests SCC rather than VCC, and whether it is taken when that is set.
fn test_of(exit: &Exit) -> Option<(bool, bool)> {
    match Opcode(exit.condition.first()?.as_imm()? as u16) {
        op::S_CBRANCH_SCC1 => Some((true, true)),
        op::S_CBRANCH_SCC0 => Some((true, false)),
        op::S_CBRANCH_VCCNZ => Some((false, true)),
        op::S_CBRANCH_VCCZ => Some((false, false)),
        _ => None,
    }
}

/// The dwords that one select takes of a value with this many.
fn step(is_scalar: bool, dwords: u32) -> u32 {
    if is_scalar && dwords.is_multiple_of(2) { 2 } else { 1 }
}

impl codegen::ssa::if_conversion::Hooks for crate::hooks::Answers {
    fn select_cycles(&self, func: &Function, exit: &Exit, [a, b]: [Reg; 2]) -> Option<u32> {
        let ((is_scalar, _), class) = (test_of(exit)?, func[a].class?);
        let dwords = class.bits() / 32;
        let fits = if is_scalar { class.is_sgpr() } else { class.has_vgprs() && dwords <= VECTOR_LIMIT };
        (fits && func[b].class == Some(class)).then(|| dwords / step(is_scalar, dwords))
    }

    fn emit_select(&self, out: &mut Emitter, exit: &Exit, result: Reg, mut values: [Reg; 2]) {
        let (Some((is_scalar, if_set)), Some(&tested)) = (test_of(exit), exit.condition.get(1)) else { return };
        // A scalar select names first the value for a set condition, and a vector one that for a clear one.
        if is_scalar != if_set {
            values.reverse();
        }
        let bits = out.bits_of(result);
        let dwords = step(is_scalar, bits / 32);
        let (opcode, class) = match (is_scalar, dwords) {
            (true, 1) => (op::S_CSELECT_B32, class::SGPR_32),
            (true, _) => (op::S_CSELECT_B64, class::SGPR_64),
            (false, _) => (op::V_CNDMASK_B32_e32, class::VGPR_32),
        };
        let select = |out: &mut Emitter, result: Reg, part: SubReg| {
            let new = out.put(opcode, result, values.map(|value| value.part(part).into()));
            out.set_undef(new.op(3), tested.is_undef());
            out.set_kill(new.op(3), tested.is_kill());
            new
        };
        if bits == dwords * 32 {
            select(out, result, SubReg::NONE);
            return;
        }
        let mut pieces = Vec::new();
        for part in split_parts(bits, dwords) {
            let piece = out.new_reg(class);
            let new = select(out, piece, part);
            out.fit_vcc_to_wave(new);
            pieces.push((piece, part));
        }
        out.sequence(result, pieces);
    }

    fn sched_model(&self, func: &Function) -> SchedModel {
        func.st().sched_model()
    }

    fn sched_class(&self, func: &Function, inst: Inst) -> SchedClass {
        amdgpu::inst::latency::sched_class(func, inst)
    }

    fn delay(&self, func: &Function, write: OpRef, read: Option<OpRef>) -> u32 {
        crate::schedule::dependences::delay(func, write, read)
    }
}
