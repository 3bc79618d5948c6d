//! What is known of the mode register.

use amdgpu::inst::HwReg;

const ROUNDING: HwReg = HwReg::MODE.bits(2, 2);

/// Some of its bits, with their values. The default knows none.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Mode {
    known: u32,
    values: u32,
}

impl Mode {
    pub const TO_NEAREST: Mode = Mode::rounding(0);
    pub const TOWARD_ZERO: Mode = Mode::rounding(3);

    pub const fn with(field: HwReg, value: i64) -> Mode {
        Mode { known: field.mask(), values: (value as u32) << field.offset & field.mask() }
    }

    pub const fn rounding(code: i64) -> Mode {
        Mode::with(ROUNDING, code)
    }

    fn only(self, bits: u32) -> Mode {
        Mode { known: self.known & bits, values: self.values & bits }
    }

    pub fn without(self, field: HwReg) -> Mode {
        self.only(!field.mask())
    }

    pub fn then(self, later: Mode) -> Mode {
        Mode { known: self.known | later.known, values: self.values & !later.known | later.values }
    }

    pub fn common(self, other: Mode) -> Mode {
        self.only(other.known & !(self.values ^ other.values))
    }

    pub fn meets(self, goal: Mode) -> bool {
        self.common(goal) == goal
    }

    /// The narrowest field, and its value, that leads to `goal`. That names no more than the two bits of the rounding.
    pub fn write_for(self, goal: Mode) -> Option<(HwReg, i64)> {
        let wrong = goal.only(!self.common(goal).known);
        if wrong.known == 0 {
            return None;
        }
        let field = HwReg::MODE.bits(wrong.known.trailing_zeros(), wrong.known.count_ones());
        Some((field, (wrong.values >> field.offset).into()))
    }
}
