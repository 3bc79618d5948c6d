//! The hazards of WMMAs, and of the other instructions that gfx1250 runs beside the vector ALU.

use amdgpu::inst::latency::latency;

use super::recognizer::{Check, Hazards, Stall, regs};
use super::search::unshielded;
use crate::prelude::*;

/// The vector instructions that must follow a kind of WMMA before its registers are used.
struct Gap {
    is_sparse: bool,
    cycles: u32,
    /// Another WMMA needs one more.
    length: u32,
}

/// The first kind that is found counts, though a later one may need more.
const GAPS: [Gap; 4] = [
    Gap { is_sparse: false, cycles: 8, length: 4 },
    Gap { is_sparse: false, cycles: 16, length: 8 },
    Gap { is_sparse: true, cycles: 8, length: 2 },
    Gap { is_sparse: true, cycles: 16, length: 4 },
];

fn is_matrix(data: &InstData) -> bool {
    data.is_wmma() || data.is_swmmac()
}

pub fn is_side_by_side_wmma(st: &Subtarget, data: &InstData) -> bool {
    st.runs_vector_units_side_by_side() && is_matrix(data) && data.traits().contains(OpTraits::WMMA_XDL)
}

/// Whether `reg` overlaps a factor of a WMMA, or the index of a sparse one, which is its third source.
fn is_factor(data: &InstData, reg: Reg, counts_index: bool) -> bool {
    let overlaps = |name| facts().overlap(reg, data.named_reg(name));
    overlaps(Name::Src0) || overlaps(Name::Src1) || (counts_index && data.is_swmmac() && overlaps(Name::Src2))
}

fn reads_result(reader: &InstData, writer: &InstData) -> bool {
    regs(reader.explicit_inputs()).any(|reg| facts().overlap(reg, writer.named_reg(Name::Vdst)))
}

pub fn chained(func: &Function, inst: Inst) -> Option<Inst> {
    let data = &func[inst];
    if !is_matrix(data) {
        return None;
    }
    let feeds = |it: &InstData| is_factor(data, it.named_reg(Name::Vdst), func.st().has_sparse_index_hazard());
    unshielded(func, inst, &|_, it| is_matrix(it) && feeds(it), &InstData::is_valu)
}

pub fn transcendental_beside(func: &Function, inst: Inst) -> Option<Inst> {
    let data = &func[inst];
    if !data.is_valu() || data.is_trans() {
        return None;
    }
    let clashes = |it: &InstData| reads_result(data, it) || reads_result(it, data);
    unshielded(func, inst, &|_, it| it.is_trans() && clashes(it), &InstData::is_valu)
}

pub fn fill_gap(func: &mut Function, inst: Inst) {
    let Some(Stall { missing, required, cause, rule }) = Hazards::wmma_gap(func, inst) else { return };
    for _ in 0..missing {
        let nop = func.emit_for(inst, build(op::V_NOP_e32));
        func.did(&[nop, cause, inst], || {
            let (first, second, had) = (func[cause].name(), func[inst].name(), required - missing);
            format!("{second} needs {required} vector instructions after {first} and had {had}: {rule}.")
        });
    }
}

impl Check<'_> {
    pub fn wmma_rules(&mut self) {
        let (func, st, data) = (self.func, self.st, self.data);
        if !st.runs_vector_units_side_by_side() {
            return;
        }
        let is_wmma = is_side_by_side_wmma(&st, data);
        let is_plain = data.is_valu() && !data.is_trans() && !is_matrix(data);
        if !(is_wmma || is_plain) {
            return;
        }
        let clashes = |earlier: &InstData| {
            let (earlier_result, result) = (earlier.named_reg(Name::Vdst), data.named_reg(Name::Vdst));
            if is_wmma {
                return is_factor(data, earlier_result, true);
            }
            reads_result(data, earlier) || facts().overlap(earlier_result, result) || is_factor(earlier, result, true)
        };
        for gap in GAPS {
            let length = gap.length + u32::from(is_wmma);
            let found = self.find_counting(length, |it| it.is_valu().into(), &mut |inst, earlier| {
                is_side_by_side_wmma(&st, earlier)
                    && earlier.is_swmmac() == gap.is_sparse
                    && latency(func, inst) == gap.cycles
                    && clashes(earlier)
            });
            if found.is_some() {
                return self.require(length, "it shares a register with a WMMA that is still running", found);
            }
        }
    }
}
