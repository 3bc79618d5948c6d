//! The work that each instruction starts, and what that work holds until it finishes.

use amdgpu::subtarget::Series;
use amdgpu_facts::image::{Image, ImageFlags};

use super::Waits;
use super::counts::Counter;
use super::pending::{Held, Pending, Work, tracked_units};
use crate::prelude::*;
use amdgpu::address_space::{FLAT, LOCAL, PRIVATE};

const POSITION_TARGETS: std::ops::RangeInclusive<i64> = 12..=16;
const PARAMETER_TARGETS: std::ops::RangeInclusive<i64> = 32..=63;

impl Waits<'_> {
    pub(super) fn issue(&self, inst: Inst, pending: &mut Pending) {
        let data = &self.func[inst];
        let counts_translations = self.st.has(Feature::WaitXcnt);
        let mut start = |work| self.start(work, inst, pending);
        if let Some(work) = expert_work(data, &self.st).filter(|_| self.is_expert) {
            start(work);
        }
        if data.is_ds() && data.family().contains(Family::LGKM_CNT) {
            if !data.is_always_gds() && data.named_imm(Name::Gds) == 0 {
                return start(Work::LDS);
            }
            start(Work::GDS);
            start(Work::GDS_SOURCES);
            return pending.hold(Counter::Ds, Held::Gds, inst);
        }
        match data.opcode() {
            op::GLOBAL_INV => start(Work::INVALIDATE),
            op::GLOBAL_WB | op::GLOBAL_WBINV => start(Work::STORE),
            _ if data.is_flat() => {
                let (is_vector, is_lds) = (uses_vector_memory(data), self.flat_may_use_lds(data));
                if is_vector {
                    start(self.vector_work(data));
                }
                if is_vector && counts_translations {
                    start(Work::VECTOR_TRANSLATION);
                }
                if is_lds {
                    start(Work::LDS);
                }
                if is_vector && is_lds && !data.is_lds_dma() {
                    pending.hold(Counter::Load, Held::Flat, inst);
                    pending.hold(Counter::Ds, Held::Flat, inst);
                }
            }
            _ if is_vector_access(data) => {
                start(self.vector_work(data));
                if self.st.stores_hold_their_data() && data.may_store() {
                    start(Work::STORE_SOURCES);
                }
                if counts_translations {
                    start(Work::VECTOR_TRANSLATION);
                }
            }
            _ if data.is_smem() => {
                start(Work::SCALAR_MEMORY);
                if counts_translations {
                    start(Work::SCALAR_TRANSLATION);
                }
            }
            _ if data.is_call() => {
                pending.retire_all(self.everything(false));
                pending.assume_stores();
            }
            _ if data.is_lds_direct() => start(Work::DIRECT_LDS),
            _ if data.is_vinterp() => pending.retire(Counter::Export, data.named_imm(Name::Waitexp) as u32),
            _ if data.is_export() => start(match data.named_imm(Name::Tgt) {
                target if PARAMETER_TARGETS.contains(&target) => Work::PARAMETER_EXPORT,
                target if POSITION_TARGETS.contains(&target) => Work::POSITION_EXPORT,
                _ => Work::EXPORT,
            }),
            op::S_BARRIER_LEAVE | op::S_BARRIER_SIGNAL_ISFIRST_IMM | op::S_BARRIER_SIGNAL_ISFIRST_M0 => {
                start(Work::BARRIER_SCC);
                pending.hold(Counter::Scalar, Held::Scc, inst);
                pending.scc_writer = Some(inst);
            }
            op::S_SENDMSG | op::S_SENDMSG_RTN_B32 | op::S_SENDMSG_RTN_B64 | op::S_SENDMSGHALT => start(Work::MESSAGE),
            op::S_MEMTIME | op::S_MEMREALTIME | op::S_GET_BARRIER_STATE_M0 | op::S_GET_BARRIER_STATE_IMM => {
                start(Work::SCALAR_MEMORY)
            }
            _ => {}
        }
    }

    fn start(&self, work: Work, inst: Inst, pending: &mut Pending) {
        let (counter, data) = (pending.issue(work, inst), &self.func[inst]);
        let holds_vectors = matches!(counter, Counter::Export | Counter::AluResult | Counter::MemorySource);
        let is_result = !holds_vectors && counter != Counter::Translation;
        let is_vector_load = Counter::VECTOR_LOADS.contains(&counter);
        for (index, operand) in data.indexed().filter(|(_, operand)| operand.is_phys()) {
            let is_held = match counter {
                Counter::Export => holds_for_export(data, index),
                Counter::AluResult => operand.is_def(),
                Counter::MemorySource | Counter::Translation => operand.is_use(),
                _ => index < data.num_explicit_defs(),
            };
            if !is_held || ((is_vector_load || holds_vectors) && !self.func.is_vector(operand.reg())) {
                continue;
            }
            for unit in tracked_units(operand.reg(), &self.st) {
                pending.hold(counter, Held::Unit(unit), inst);
                if is_vector_load && is_only_vector_memory(data) {
                    pending.add_load_kinds(unit, self.load_kinds(data));
                }
            }
        }
        if is_result && data.may_store() && (data.is_ds() || data.loads_to_lds()) {
            pending.hold(counter, Held::Lds, inst);
            if let Some(part) = self.lds_part(inst, pending) {
                pending.hold(counter, Held::LdsPart(part as u32), inst);
            }
        }
    }

    /// Writes to LDS with the same alias scopes share an entry.
    fn lds_part(&self, inst: Inst, pending: &mut Pending) -> Option<usize> {
        let mut stores = self.func[inst].mems.iter().filter(|mem| mem.is_store());
        let alias =
            stores.find(|mem| mem.address_space == LOCAL).map(|mem| mem.alias).filter(|it| it.scope.is_some())?;
        let is_alike = |&writer: &Inst| self.func[writer].mems.iter().any(|mem| mem.is_store() && mem.alias == alias);
        Some(pending.lds_writers.iter().position(is_alike).unwrap_or_else(|| {
            pending.lds_writers.push(inst);
            pending.lds_writers.len() - 1
        }))
    }

    /// The paths by which a load's result may come back.
    pub(super) fn load_kinds(&self, data: &InstData) -> Work {
        let Some(flags) = Image::of(data.opcode()).filter(|_| data.is_image()).map(Image::flags) else {
            return Work::VECTOR_MEMORY;
        };
        let may_skip_sampler =
            self.st.has(Feature::PointSampleAccel) && data.is_mimg() && flags.contains(ImageFlags::POINT_SAMPLE_ACCEL);
        if flags.contains(ImageFlags::BVH) {
            Work::BVH
        } else if may_skip_sampler {
            Work::SAMPLE | Work::VECTOR_MEMORY
        } else if flags.intersects(ImageFlags::SAMPLER | ImageFlags::MSAA) || data.family().contains(Family::VSAMPLE) {
            Work::SAMPLE
        } else {
            Work::VECTOR_MEMORY
        }
    }

    fn vector_work(&self, data: &InstData) -> Work {
        if !self.st.has(Feature::Vscnt) || data.loads_to_lds() {
            Work::VECTOR_MEMORY
        } else if data.may_store() && (!data.may_load() || data.is_atomic_without_return()) {
            if self.may_use_scratch(data) { Work::SCRATCH_STORE } else { Work::STORE }
        } else if self.st.has_extended_wait_counts() {
            self.load_kinds(data)
        } else {
            Work::VECTOR_MEMORY
        }
    }

    fn flat_may_use_lds(&self, data: &InstData) -> bool {
        data.family().contains(Family::LGKM_CNT)
            && !self.st.has(Feature::Tgsplit)
            && (data.mems.is_empty() || data.mems.iter().any(|mem| matches!(mem.address_space, LOCAL | FLAT)))
    }

    fn may_use_scratch(&self, data: &InstData) -> bool {
        if data.is_flat_global() || !(data.is_flat() || data.is_buffer()) {
            return false;
        }
        let rules_out_scratch =
            |list| self.func.ir.md_ranges(list).any(|(low, end)| (low..end).contains(&PRIVATE.into()));
        let may_be_scratch = |mem: &mir::MemOperand| match mem.address_space {
            FLAT => !mem.alias.no_alias_address_space.is_some_and(rules_out_scratch),
            space => space == PRIVATE,
        };
        data.is_flat_scratch()
            || !self.func.has_attr("amdgpu-no-flat-scratch-init")
                && (data.mems.is_empty() || data.mems.iter().any(may_be_scratch))
    }
}

/// Whether this goes to vector memory, which a flat access that is known to reach only LDS does not.
pub(super) fn uses_vector_memory(data: &InstData) -> bool {
    if !data.is_flat() {
        return data.is_vmem();
    }
    data.family().contains(Family::VM_CNT)
        && (data.mems.is_empty() || data.mems.iter().any(|mem| mem.address_space != LOCAL))
}

pub(super) fn is_vector_access(data: &InstData) -> bool {
    data.is_vmem() && !data.traits().contains(OpTraits::BUFFER_INVALIDATE)
}

pub(super) fn is_only_vector_memory(data: &InstData) -> bool {
    data.is_vmem() && (!data.is_flat() || data.is_segment_flat())
}

/// Whether the operand must stay as it is until the export counter says so.
fn holds_for_export(data: &InstData, index: usize) -> bool {
    let is = |name| data.index_of(name) == Some(index);
    let is_use = data.op(index).is_use();
    if data.is_ds() && data.may_load_or_store() {
        let has_no_data =
            data.is_gws() || matches!(data.opcode(), op::DS_APPEND | op::DS_CONSUME | op::DS_ORDERED_COUNT);
        is(Name::Addr)
            || match data.may_store() {
                true => is(Name::Data0) || is(Name::Data1),
                false => is_use && data.is_atomic_with_return() && !has_no_data,
            }
    } else if data.is_vmem() {
        index == 0
    } else if data.is_lds_direct() {
        is(Name::Vdst)
    } else {
        is_use || data.is_export()
    }
}

/// The dependencies that the hardware stops checking in expert scheduling mode.
fn expert_work(data: &InstData, st: &Subtarget) -> Option<Work> {
    let is_matrix = match st.series() == Series::Gfx1250 {
        true => data.traits().contains(OpTraits::WMMA_XDL),
        false => data.is_wmma() || data.is_swmmac(),
    };
    Some(match data.is_valu() {
        true if data.is_dot() || is_matrix => Work::MATRIX_RESULT,
        true if data.is_trans() => Work::TRANS_RESULT,
        true if data.traits().contains(OpTraits::DPMACC) => Work::DOUBLE_RESULT,
        true => Work::PLAIN_RESULT,
        false if data.is_flat() => Work::FLAT_SOURCES,
        false if data.is_ds() => Work::LDS_SOURCES,
        false if data.is_vmem() => Work::BUFFER_SOURCES,
        false => return None,
    })
}
