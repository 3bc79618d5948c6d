//! The hardware's counters of unfinished work, and how wait instructions encode limits on them.

use std::ops::{Index, IndexMut};

use amdgpu::inst::{DepCounter, DepCtr, Waitcnt, hard_form};
use amdgpu::subtarget::Series;

use crate::prelude::*;

/// Before gfx12 there are only the first four, and they take the work of the next three.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Counter {
    Load,
    Ds,
    Export,
    Store,
    Sample,
    Bvh,
    Scalar,
    /// Address translations. Only gfx1250 counts them, but llc tidies the waits for them on gfx1200 too.
    Translation,
    /// Vector ALU results not yet written. Code waits for these only in expert scheduling mode.
    AluResult,
    /// Memory instructions that have not read their VGPRs yet. Likewise.
    MemorySource,
}

use Counter::*;

impl Counter {
    pub const COUNT: usize = 10;
    pub const ALL: [Counter; Self::COUNT] =
        [Load, Ds, Export, Store, Sample, Bvh, Scalar, Translation, AluResult, MemorySource];
    /// Those that `S_WAITCNT` holds.
    pub const PACKED: [Counter; 3] = [Load, Ds, Export];
    /// Those that count vector memory results.
    pub const VECTOR_LOADS: [Counter; 3] = [Load, Sample, Bvh];
    /// gfx12's instruction for each.
    pub const OPCODES: [(Counter, Opcode); 8] = [
        (Load, op::S_WAIT_LOADCNT),
        (Ds, op::S_WAIT_DSCNT),
        (Export, op::S_WAIT_EXPCNT),
        (Store, op::S_WAIT_STORECNT),
        (Sample, op::S_WAIT_SAMPLECNT),
        (Bvh, op::S_WAIT_BVHCNT),
        (Scalar, op::S_WAIT_KMCNT),
        (Translation, op::S_WAIT_XCNT),
    ];
    /// gfx12's instructions that wait for one of these and for [`Ds`] at once.
    pub const PAIRED: [(Counter, Opcode); 2] = [(Load, op::S_WAIT_LOADCNT_DSCNT), (Store, op::S_WAIT_STORECNT_DSCNT)];

    /// The largest value of its field, which means no wait.
    pub fn most(self, st: &Subtarget) -> u32 {
        match self {
            Load => Waitcnt::none(st).vm,
            Ds => Waitcnt::none(st).lgkm,
            Export => Waitcnt::none(st).exp,
            Store if !st.has(Feature::Vscnt) => 0,
            Translation if st.series() != Series::Gfx1250 => 0,
            Store | Sample | Translation => 63,
            Bvh => 7,
            Scalar => 31,
            AluResult => DepCounter::VaVdst.most(),
            MemorySource => DepCounter::VmVsrc.most(),
        }
    }

    /// As assembly spells it.
    pub fn name(self, st: &Subtarget) -> &'static str {
        let (old, new) = match self {
            Load => ("vmcnt", "loadcnt"),
            Ds => ("lgkmcnt", "dscnt"),
            Export => ("expcnt", "expcnt"),
            Store => ("vscnt", "storecnt"),
            Sample => ("vmcnt", "samplecnt"),
            Bvh => ("vmcnt", "bvhcnt"),
            Scalar => ("lgkmcnt", "kmcnt"),
            Translation => ("", "xcnt"),
            AluResult => ("", "va_vdst"),
            MemorySource => ("", "vm_vsrc"),
        };
        if st.has_extended_wait_counts() { new } else { old }
    }

    /// The counter of scalar loads.
    pub fn of_scalar_loads(st: &Subtarget) -> Counter {
        if st.has_extended_wait_counts() { Scalar } else { Ds }
    }
}

/// For each counter, how many operations may still be unfinished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait([u32; Counter::COUNT]);

impl Wait {
    /// The limit that holds nothing back.
    pub const ANY: u32 = u32::MAX;
    pub const NONE: Wait = Wait([Wait::ANY; Counter::COUNT]);

    pub fn of(counter: Counter, count: u32) -> Wait {
        Wait::NONE.and(counter, count)
    }

    pub fn and(mut self, counter: Counter, count: u32) -> Wait {
        self[counter] = self[counter].min(count);
        self
    }

    /// The stricter limit of each counter.
    pub fn join(self, other: Wait) -> Wait {
        Wait(std::array::from_fn(|index| self.0[index].min(other.0[index])))
    }

    pub fn has(&self, counter: Counter) -> bool {
        self[counter] != Wait::ANY
    }

    pub fn has_packed(&self) -> bool {
        Counter::PACKED.into_iter().any(|counter| self.has(counter))
    }

    /// The operand of `S_WAITCNT`.
    pub fn packed(&self, st: &Subtarget) -> i64 {
        Waitcnt { vm: self[Load], exp: self[Export], lgkm: self[Ds] }.encode(st)
    }

    pub fn unpack(bits: i64, st: &Subtarget) -> Wait {
        let Waitcnt { vm, exp, lgkm } = Waitcnt::decode(st, bits);
        Wait::of(Load, vm).and(Export, exp).and(Ds, lgkm)
    }

    /// The operand of the instruction that pairs `counter` with [`Ds`].
    pub fn paired(&self, counter: Counter) -> i64 {
        ((self[counter] & 63) << 8 | (self[Ds] & 63)).into()
    }

    /// `others` with this wait's two fields of `S_WAITCNT_DEPCTR`.
    pub fn with_dependencies(&self, others: DepCtr) -> DepCtr {
        others.with(DepCounter::VaVdst, self[AluResult]).with(DepCounter::VmVsrc, self[MemorySource])
    }

    /// What a wait instruction, soft or not, asks for on this CPU.
    pub fn asked_by(inst: &InstData, st: &Subtarget) -> Wait {
        let (opcode, bits) = (hard_form(inst.opcode()), inst.named_imm(Name::Simm16));
        let counter_in = |table: &[(Counter, Opcode)]| table.iter().find(|row| row.1 == opcode).map(|row| row.0);
        match opcode {
            op::S_WAITCNT if !st.has_extended_wait_counts() => Wait::unpack(bits, st),
            op::S_WAITCNT_VSCNT => Wait::of(Store, bits as u32),
            op::S_WAITCNT_DEPCTR => Wait::of(AluResult, DepCtr::decode(bits).get(DepCounter::VaVdst))
                .and(MemorySource, DepCtr::decode(bits).get(DepCounter::VmVsrc)),
            _ => match (counter_in(&Counter::PAIRED), counter_in(&Counter::OPCODES)) {
                (Some(counter), _) => Wait::of(counter, bits as u32 >> 8 & 63).and(Ds, bits as u32 & 63),
                (_, Some(counter)) => Wait::of(counter, bits as u32),
                _ => Wait::NONE,
            },
        }
    }
}

impl Index<Counter> for Wait {
    type Output = u32;
    fn index(&self, counter: Counter) -> &u32 {
        &self.0[counter as usize]
    }
}

impl IndexMut<Counter> for Wait {
    fn index_mut(&mut self, counter: Counter) -> &mut u32 {
        &mut self.0[counter as usize]
    }
}

/// Whether this waits for a counter of memory operations.
pub fn is_memory_wait(opcode: Opcode) -> bool {
    use op::*;
    let opcode = hard_form(opcode);
    matches!(opcode, S_WAITCNT | S_WAITCNT_VSCNT | S_WAITCNT_VMCNT | S_WAITCNT_EXPCNT | S_WAITCNT_LGKMCNT | S_WAIT_IDLE)
        || Counter::OPCODES.iter().chain(&Counter::PAIRED).any(|row| row.1 == opcode && row.0 != Translation)
}

/// A wait for the stores of gfx10.
pub fn store_wait(opcode: Opcode, count: u32) -> NewInst {
    build(opcode).reg_with(reg::SGPR_NULL, RegFlags::UNDEF).imm(count.into())
}
