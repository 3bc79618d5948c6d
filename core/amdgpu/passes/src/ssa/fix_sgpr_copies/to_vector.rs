//! Tidies the places where values go from scalar to vector registers.

use rustc_hash::FxHashSet;

use super::is_scalar_to_vector;
use crate::prelude::*;
use crate::valu::legalize::legalize;

/// Leaves the result of a copy to a vector register scalar if every reader takes it so. Returns whether it did.
pub(super) fn keep_scalar(func: &mut Function, copy: Inst) -> bool {
    let (result, source) = (func[copy].op(0).reg(), func[copy].op(1));
    let takes_scalar = |at: OpRef| {
        let reader = &func[at.inst];
        let is_described = reader.is_target_opcode() && at.index < reader.desc().num_operands();
        func[at].is_use() && reader.parent() == func[copy].parent() && is_described && func.is_legal_at(at, source)
    };
    let keeps =
        source.is_virt() && result.is_virt() && func.mentions(result).filter(|at| at.inst != copy).all(takes_scalar);
    if keeps {
        func.set_class(result, func.equivalent_class(Bank::Sgpr, func.class(result)));
        func.did(&[copy], || "its result stays scalar: every reader can take an SGPR".to_owned());
    }
    keeps
}

/// A scalar tuple that is only copied to vector registers is put together there.
pub(super) fn build_in_vector_regs(func: &mut Function, sequence: Inst) {
    let tuple = func[sequence].op(0).reg();
    let mut readers = func.all_uses(tuple).map(|at| at.inst);
    let (Some(copy), None) = (readers.next(), readers.next()) else { return };
    drop(readers);
    let result = func[copy].op(0).reg();
    let applies = !func[sequence].is_erased() && result.is_virt() && is_scalar_to_vector(func, copy);
    if !applies || keep_scalar(func, copy) || func[copy].op(1).sub().is_some() {
        return;
    }
    let class = func.class(result);
    func.set_class(tuple, class);
    func.set_reg(sequence.op(0), result);
    let out = &mut func.emitter(sequence);
    for index in (1..out[sequence].num_operands()).step_by(2) {
        let input = out.source(index);
        let own = out.class_of_part(input.part()).unwrap_or(class::SReg_32);
        let mut moved = out.value(out.equivalent_class(Bank::Vgpr, own), op::COPY, [input]);
        if class.is_agpr() {
            let opcode = if own.bits() == 32 { op::V_ACCVGPR_WRITE_B32_e64 } else { op::COPY };
            moved = out.value(out.equivalent_class(Bank::Agpr, own), opcode, [moved.killed()]);
        }
        out.set_reg(sequence.op(index), moved);
    }
    func.erase(copy);
}

/// Moves a PHI that only AGPRs read into AGPRs, and gives the inputs of any vector PHI its class.
pub(super) fn settle_phi(func: &mut Function, first: Inst) -> Result<()> {
    let mut pending = vec![first];
    while let Some(phi) = pending.pop() {
        let result = func[phi].op(0).reg();
        let Some(class) = func[result].class.filter(|_| !func[phi].is_erased()) else { continue };
        if !class.is_agpr() && feeds_only_agprs(func, phi) {
            func.set_class(result, func.equivalent_class(Bank::Agpr, class));
            let before = pending.len();
            for def in func[phi].phi_inputs().filter_map(|(_, input, _)| func.def_of(input.reg())) {
                if func[def].is_phi() && !pending[before..].contains(&def) {
                    pending.push(def);
                }
            }
        }
        if func.class(result).has_vector_regs() || class == class::VReg_1 {
            legalize(func, phi)?;
        }
    }
    Ok(())
}

fn feeds_only_agprs(func: &Function, phi: Inst) -> bool {
    let (mut seen, mut pending) = (FxHashSet::from_iter([phi]), vec![phi]);
    while let Some(inst) = pending.pop() {
        let value = func[inst].op(0).reg();
        for reader in func.all_users(value) {
            let data = &func[reader];
            if !(func.is_agpr(value) || data.is_copy() && func.is_agpr(data.op(0).reg())) {
                return false;
            }
            pending.extend(((data.is_copy() || data.is_reg_sequence()) && seen.insert(reader)).then_some(reader));
        }
    }
    func.all_uses(func[phi].op(0).reg()).next().is_some()
}
