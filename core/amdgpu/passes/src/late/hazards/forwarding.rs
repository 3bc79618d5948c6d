//! The hazards of gfx11, where a result that is forwarded, or a mask that is read in two halves, can be stale.

use amdgpu::inst::{DepCounter, DepCtr};
use smallvec::SmallVec;

use super::recognizer::regs;
use super::search::{Trail, Verdict, follow};
use crate::late::alu_waits::{awaited, drains, is_vcc, keep_relative_offsets, until_drained};
use crate::prelude::*;

const GOES_ON: Verdict = Verdict::Passes(0);

/// The different VGPRs that a vector instruction reads.
fn vgpr_inputs(func: &Function, data: &InstData) -> SmallVec<[Reg; 4]> {
    let mut inputs = SmallVec::new();
    for reg in regs(data.explicit_inputs()).filter(|&reg| data.is_valu() && func.is_vgpr(reg)) {
        if !inputs.contains(&reg) {
            inputs.push(reg);
        }
    }
    inputs
}

fn drains_vector_results(data: &InstData) -> bool {
    data.is_vmem() || data.is_ds() || data.is_export() || drains(data, DepCounter::VaVdst)
}

pub fn recent_transcendental(func: &Function, inst: Inst) -> Option<Inst> {
    let inputs = vgpr_inputs(func, &func[inst]);
    if inputs.is_empty() {
        return None;
    }
    follow(func, inst, SinceTrans { inputs: &inputs, vector: 0, trans: 0 })
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct SinceTrans<'r> {
    inputs: &'r [Reg],
    /// The instructions of each kind that lie between.
    vector: u8,
    trans: u8,
}

impl Trail for SinceTrans<'_> {
    fn judge(&mut self, data: &InstData) -> Verdict {
        if self.vector > 5 || self.trans > 1 || drains_vector_results(data) {
            Verdict::Shield
        } else if data.is_trans() && self.inputs.iter().any(|&reg| data.modifies_reg(reg)) {
            Verdict::Cause
        } else {
            GOES_ON
        }
    }

    fn pass(&mut self, data: &InstData) {
        self.vector += u8::from(data.is_valu());
        self.trans += u8::from(data.is_trans());
    }
}

pub fn results_around_exec_write(func: &Function, inst: Inst) -> Option<Inst> {
    let inputs = vgpr_inputs(func, &func[inst]);
    if inputs.len() < 2 {
        return None;
    }
    follow(func, inst, AroundExec { unwritten: inputs, vector: 0, last_result: None, exec: None })
}

/// One input is written, then EXEC by the scalar ALU, then another input. All distances count vector instructions, back
/// from the reader.
#[derive(Clone, PartialEq, Eq, Hash)]
struct AroundExec {
    unwritten: SmallVec<[Reg; 4]>,
    vector: u8,
    last_result: Option<u8>,
    exec: Option<u8>,
}

impl Trail for AroundExec {
    fn judge(&mut self, data: &InstData) -> Verdict {
        const MOST_AFTER_RESULTS: u8 = 4;
        const MOST_BETWEEN_RESULTS: u8 = 2;
        let is_too_far = match self.last_result {
            None => self.vector > MOST_AFTER_RESULTS,
            Some(last) => self.vector - last > MOST_BETWEEN_RESULTS + 1,
        };
        if is_too_far || drains_vector_results(data) {
            return Verdict::Shield;
        }
        if data.is_valu() && self.unwritten.iter().any(|&reg| data.modifies_reg(reg)) {
            if self.exec.is_some() {
                return Verdict::Cause;
            }
            self.unwritten.retain(|reg| !data.modifies_reg(*reg));
            self.last_result.get_or_insert(self.vector);
        } else if data.is_salu() && self.last_result.is_some() && data.modifies_reg(reg::EXEC) {
            self.exec.get_or_insert(self.vector);
        }
        GOES_ON
    }

    fn pass(&mut self, data: &InstData) {
        self.vector += u8::from(data.is_valu());
    }
}

/// The operands that could hold a mask: VCC, and the explicit SGPRs.
fn mask_operands<'f>(func: &'f Function, data: &'f InstData) -> impl Iterator<Item = &'f Operand> {
    use reg::*;
    data.operands().iter().filter(|operand| match operand.reg() {
        EXEC | EXEC_LO | EXEC_HI | M0 | SGPR_NULL | SGPR_NULL64 | SCC => false,
        reg => is_vcc(reg) || (operand.is_phys() && !operand.is_implicit() && func.is_sgpr(reg)),
    })
}

/// The carry or the condition that a vector instruction reads.
fn mask_read_by(data: &InstData) -> Option<Reg> {
    use op::*;
    match data.opcode() {
        V_ADDC_U32_e32
        | V_ADDC_U32_dpp
        | V_SUBB_U32_e32
        | V_SUBB_U32_dpp
        | V_SUBBREV_U32_e32
        | V_SUBBREV_U32_dpp
        | V_CNDMASK_B16_t16_e32
        | V_CNDMASK_B16_fake16_e32
        | V_CNDMASK_B16_t16_dpp
        | V_CNDMASK_B16_fake16_dpp
        | V_CNDMASK_B32_e32
        | V_CNDMASK_B32_dpp
        | V_DIV_FMAS_F32_e64
        | V_DIV_FMAS_F64_e64 => Some(reg::VCC),
        V_ADDC_U32_e64
        | V_ADDC_U32_e64_dpp
        | V_SUBB_U32_e64
        | V_SUBB_U32_e64_dpp
        | V_SUBBREV_U32_e64
        | V_SUBBREV_U32_e64_dpp
        | V_CNDMASK_B16_t16_e64
        | V_CNDMASK_B16_fake16_e64
        | V_CNDMASK_B16_t16_e64_dpp
        | V_CNDMASK_B16_fake16_e64_dpp
        | V_CNDMASK_B32_e64
        | V_CNDMASK_B32_e64_dpp => Some(data.named_reg(Name::Src2)),
        _ => None,
    }
}

/// The search for a reader of a mask, which ends where both halves were written before.
#[derive(Clone)]
struct SinceMaskRead<'f> {
    func: &'f Function,
    written: Reg,
    halves: SmallVec<[Reg; 2]>,
}

impl PartialEq for SinceMaskRead<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.halves == other.halves
    }
}

impl Eq for SinceMaskRead<'_> {}

impl std::hash::Hash for SinceMaskRead<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.halves.hash(state);
    }
}

impl Trail for SinceMaskRead<'_> {
    fn judge(&mut self, data: &InstData) -> Verdict {
        if self.halves.is_empty() {
            Verdict::Shield
        } else if mask_read_by(data).is_some_and(|mask| facts().overlap(mask, self.written)) {
            Verdict::Cause
        } else {
            GOES_ON
        }
    }

    fn pass(&mut self, data: &InstData) {
        for result in mask_operands(self.func, data).filter(|operand| operand.is_def()) {
            self.halves.retain(|half| !facts().overlap(*half, result.reg()));
        }
    }
}

/// In wave64, the write of a register that was last read as a mask must be over before anything reads it again.
pub fn guard_mask_write(func: &mut Function, inst: Inst) {
    const COUNTERS: [DepCounter; 3] = [DepCounter::SaSdst, DepCounter::VaSdst, DepCounter::VaVcc];
    let (st, data) = (func.st(), &func[inst]);
    let result = mask_operands(func, data).find(|operand| operand.is_def() && (data.is_salu() || data.is_valu()));
    let Some(written) = result.map(|operand| operand.reg()) else { return };
    let halves = match func.bits_of(written) {
        ..=32 => SmallVec::from_slice(&[written]),
        _ => SmallVec::from_buf([written.sub(sub::sub0), written.sub(sub::sub1)]),
    };
    let Some(reader) = follow(func, inst, SinceMaskRead { func, written, halves }) else { return };

    let own = match (data.is_valu(), is_vcc(written)) {
        (false, _) => DepCounter::SaSdst,
        (true, false) => DepCounter::VaSdst,
        (true, true) => DepCounter::VaVcc,
    };
    let mut wait = until_drained(&st, &[own]);
    // Earlier waits for SGPRs alone can join this one, if nothing has read an SGPR since.
    let others = until_drained(&st, &COUNTERS).encode();
    let reads_sgpr = |it: &InstData| {
        !it.is_bundle()
            && !it.is_meta()
            && !it.is_inline_asm()
            && mask_operands(func, it).any(|operand| operand.is_use())
    };
    let stretch = std::iter::successors(Some(inst), |&it| func.prev_any(it)).take_while(|&it| !reads_sgpr(&func[it]));
    let joining: Vec<(Inst, DepCtr)> = stretch
        .filter(|&it| !func[it].is_bundled())
        .filter_map(|it| Some((it, awaited(&func[it])?)))
        .filter(|(_, earlier)| earlier.encode() & others == others)
        .collect();
    for (earlier, counts) in joining {
        for counter in COUNTERS {
            wait = wait.with(counter, wait.get(counter).min(counts.get(counter)));
        }
        func.removed(&[earlier], || "This wait joins a later one, since nothing reads an SGPR in between.".into());
        func.erase(earlier);
    }
    let new = func.emit(func.just_after(inst), build(op::S_WAITCNT_DEPCTR).imm(wait.encode()).derived_from(inst));
    keep_relative_offsets(func, new);
    func.did(&[new, reader, inst], || {
        format!(
            "Waits for {}, which overwrites a register that {} read as a mask.",
            func[inst].name(),
            func[reader].name()
        )
    });
}
