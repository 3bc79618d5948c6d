//! The operands of `S_WAITCNT` and `S_WAITCNT_DEPCTR`. Each waits until its counters have fallen to these values.

use crate::subtarget::Generation::{Gfx6, Gfx7, Gfx8, Gfx9, Gfx10, Gfx11, Gfx12};
use crate::subtarget::{Feature, Subtarget};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Waitcnt {
    pub vm: u32,
    pub exp: u32,
    pub lgkm: u32,
}

impl Waitcnt {
    /// The largest values, which wait for nothing.
    pub fn none(st: &Subtarget) -> Waitcnt {
        Waitcnt::decode(st, -1)
    }

    pub fn decode(st: &Subtarget, imm: i64) -> Waitcnt {
        let field = |shift: u32, width: u32| (imm as u32 >> shift) & ((1 << width) - 1);
        let split_vm = field(14, 2) << 4 | field(0, 4);
        match st.generation() {
            Gfx6 | Gfx7 | Gfx8 => Waitcnt { vm: field(0, 4), exp: field(4, 3), lgkm: field(8, 4) },
            Gfx9 => Waitcnt { vm: split_vm, exp: field(4, 3), lgkm: field(8, 4) },
            Gfx10 => Waitcnt { vm: split_vm, exp: field(4, 3), lgkm: field(8, 6) },
            Gfx11 | Gfx12 => Waitcnt { vm: field(10, 6), exp: field(0, 3), lgkm: field(4, 6) },
        }
    }

    /// A value loses the bits that its field has no room for, so `u32::MAX` waits for nothing.
    pub fn encode(self, st: &Subtarget) -> i64 {
        let most = Waitcnt::none(st);
        let (vm, exp, lgkm) = (self.vm & most.vm, self.exp & most.exp, self.lgkm & most.lgkm);
        i64::from(match st.generation() {
            Gfx6 | Gfx7 | Gfx8 | Gfx9 | Gfx10 => (vm >> 4) << 14 | lgkm << 8 | exp << 4 | vm & 15,
            Gfx11 | Gfx12 => vm << 10 | lgkm << 4 | exp,
        })
    }
}

/// A counter of [`DepCtr`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DepCounter {
    HoldCnt,
    SaSdst,
    VaVdst,
    VaSdst,
    VaSsrc,
    VaVcc,
    VmVsrc,
}

impl DepCounter {
    /// Those that the CPU has, in the order of assembly.
    pub fn all(st: &Subtarget) -> &'static [DepCounter] {
        use DepCounter::*;
        const ALL: [DepCounter; 7] = [HoldCnt, SaSdst, VaVdst, VaSdst, VaSsrc, VaVcc, VmVsrc];
        if st.has(Feature::Gfx10BEncoding) { &ALL } else { &ALL[1..] }
    }

    /// Its name, its lowest bit and its largest value.
    fn row(self) -> (&'static str, u32, u32) {
        match self {
            DepCounter::HoldCnt => ("hold_cnt", 7, 1),
            DepCounter::SaSdst => ("sa_sdst", 0, 1),
            DepCounter::VaVdst => ("va_vdst", 12, 15),
            DepCounter::VaSdst => ("va_sdst", 9, 7),
            DepCounter::VaSsrc => ("va_ssrc", 8, 1),
            DepCounter::VaVcc => ("va_vcc", 1, 1),
            DepCounter::VmVsrc => ("vm_vsrc", 2, 7),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// The value that waits for nothing.
    pub fn most(self) -> u32 {
        self.row().2
    }
}

/// It keeps the bits that belong to no counter, since llc does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DepCtr(u32);

impl DepCtr {
    /// Waits for nothing.
    pub fn none(st: &Subtarget) -> DepCtr {
        DepCounter::all(st).iter().fold(DepCtr(0), |all, &counter| all.with(counter, counter.most()))
    }

    pub fn decode(imm: i64) -> DepCtr {
        DepCtr(imm as u32)
    }

    pub fn encode(self) -> i64 {
        self.0.into()
    }

    pub fn get(self, counter: DepCounter) -> u32 {
        let (_, shift, most) = counter.row();
        self.0 >> shift & most
    }

    pub fn with(self, counter: DepCounter, value: u32) -> DepCtr {
        let (_, shift, most) = counter.row();
        DepCtr(self.0 & !(most << shift) | (value & most) << shift)
    }
}
