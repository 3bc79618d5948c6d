//! VCCZ is the flag that branches on VCC test. Before gfx10 a write to half of VCC leaves it as it was, and before gfx8
//! a scalar load may corrupt it. Copying VCC to itself puts it right.

use super::Waits;
use super::pending::{Pending, Work};
use crate::prelude::*;

pub(super) fn is_tested_by(data: &InstData) -> bool {
    matches!(data.opcode(), op::S_CBRANCH_VCCZ | op::S_CBRANCH_VCCNZ) && !data.op(1).is_undef()
}

pub(super) fn may_be_corrupted(st: &Subtarget, pending: &Pending) -> bool {
    st.scalar_loads_corrupt_vccz() && pending.has_any(Work::SCALAR_MEMORY)
}

impl Waits<'_> {
    /// `pending` is what is in flight as `inst` starts.
    pub(super) fn keep_vccz_right(&mut self, inst: Inst, pending: &Pending) {
        let data = &self.func[inst];
        let writes = |reg| data.find_exact_def(reg).is_some();
        if self.is_vccz_stale && is_tested_by(data) {
            let wave = self.func.wave();
            let copy = self.func.emitter(inst).put(wave.mov, wave.vcc, ops![wave.vcc]);
            let culprit = match self.st.scalar_loads_corrupt_vccz() {
                true => "a scalar load or a write to half of VCC",
                false => "a write to half of VCC",
            };
            self.func.did(&[copy, inst], || format!("Recomputes VCCZ, which {culprit} may have left stale."));
            self.is_vccz_stale = false;
        } else if writes(reg::VCC_LO) || writes(reg::VCC_HI) || data.is_smem() && self.st.scalar_loads_corrupt_vccz() {
            self.is_vccz_stale = true;
        } else if writes(reg::VCC) {
            self.is_vccz_stale = may_be_corrupted(&self.st, pending);
        }
    }
}
