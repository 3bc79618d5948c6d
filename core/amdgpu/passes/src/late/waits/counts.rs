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

/// A field of `S_WAITCNT_DEPCTR`, by its bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dependency(i64);

impl Dependency {
    /// `sa_sdst`: SGPR results of the scalar ALU.
    pub const SCALAR_RESULTS: Dependency = Dependency(1);
    /// `va_vcc`.
    pub const VECTOR_VCC: Dependency = Dependency(1 << 1);
    /// `vm_vsrc`.
    pub const MEMORY_SOURCES: Dependency = Dependency(7 << 2);
    const HOLD: Dependency = Dependency(1 << 7);
    const VECTOR_SGPR_SOURCES: Dependency = Dependency(1 << 8);
    /// `va_sdst`: SGPR results of the vector ALU.
    pub const VECTOR_SGPR_RESULTS: Dependency = Dependency(7 << 9);
    /// `va_vdst`.
    pub const VECTOR_RESULTS: Dependency = Dependency(15 << 12);

    /// The operand that waits for nothing.
    pub fn none(st: &Subtarget) -> i64 {
        if st.has(Feature::Gfx10BEncoding) { 0xff9f } else { 0xff1f }
    }

    pub fn get(self, bits: i64) -> u32 {
        ((bits & self.0) >> self.0.trailing_zeros()) as u32
    }

    pub fn set(self, bits: i64, count: u32) -> i64 {
        (i64::from(bits as u32) & !self.0) | (i64::from(count) << self.0.trailing_zeros() & self.0)
    }

    /// The instruction that waits until nothing of this kind is left.
    pub fn drain(self, st: &Subtarget) -> NewInst {
        build(op::S_WAITCNT_DEPCTR).imm(self.set(Dependency::none(st), 0))
    }

    pub fn is_drained_by(self, inst: &InstData) -> bool {
        inst.opcode() == op::S_WAITCNT_DEPCTR && self.get(inst.op(0).imm()) == 0
    }

    /// The operand that waits for all that either does.
    pub fn join(a: i64, b: i64, st: &Subtarget) -> i64 {
        let fields = [
            Self::SCALAR_RESULTS,
            Self::VECTOR_VCC,
            Self::MEMORY_SOURCES,
            Self::HOLD,
            Self::VECTOR_SGPR_SOURCES,
            Self::VECTOR_SGPR_RESULTS,
            Self::VECTOR_RESULTS,
        ];
        fields.into_iter().fold(Dependency::none(st), |bits, field| field.set(bits, field.get(a).min(field.get(b))))
    }
}
