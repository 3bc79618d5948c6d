//! The operand of `S_GETREG` and `S_SETREG`: a run of bits in a hardware register.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HwReg {
    pub id: u32,
    /// Of its lowest bit.
    pub offset: u32,
    /// From 1 to 32.
    pub width: u32,
}

impl HwReg {
    pub const MODE: HwReg = HwReg::whole(1);
    pub const STATUS: HwReg = HwReg::whole(2);
    pub const TRAP_STATUS: HwReg = HwReg::whole(3);
    pub const PRIVILEGED_STATE: HwReg = HwReg::whole(4);
    pub const PRIVILEGED_EXCEPTIONS: HwReg = HwReg::whole(17);
    pub const USER_EXCEPTIONS: HwReg = HwReg::whole(18);
    pub const FLAT_SCRATCH_LOW: HwReg = HwReg::whole(20);
    pub const FLAT_SCRATCH_HIGH: HwReg = HwReg::whole(21);
    pub const HW_ID2: HwReg = HwReg::whole(24);
    pub const SCHEDULING_MODE: HwReg = HwReg::whole(26);
    pub const IB_STATUS2: HwReg = HwReg::whole(28);
    pub const CYCLES_LOW: HwReg = HwReg::whole(29);
    pub const CYCLES_HIGH: HwReg = HwReg::whole(30);

    pub const fn whole(id: u32) -> HwReg {
        HwReg { id, offset: 0, width: 32 }
    }

    /// Other bits of the same register.
    pub const fn bits(self, offset: u32, width: u32) -> HwReg {
        HwReg { id: self.id, offset, width }
    }

    pub const fn decode(imm: i64) -> HwReg {
        let imm = imm as u32;
        HwReg { id: imm & 63, offset: imm >> 6 & 31, width: (imm >> 11 & 31) + 1 }
    }

    pub const fn encode(self) -> i64 {
        (self.id | self.offset << 6 | (self.width - 1) << 11) as i64
    }

    /// The bits of the register that it covers.
    pub const fn mask(self) -> u32 {
        (u32::MAX >> (32 - self.width)) << self.offset
    }
}
