//! The modifiers of matrix instructions. `matrix` is the letter of the factor that one describes.

use amdgpu_facts::{Name, OperandType, operand_index, operand_type};

use super::Printer;
use amdgpu::subtarget::Feature;
use mir::put;

impl Printer<'_> {
    pub(super) fn lane_group(&mut self, value: u32) {
        let addend = operand_index(self.opcode, Name::Src2).map(|index| operand_type(self.opcode, index));
        let adds_doubles = matches!(addend, Some(OperandType::AccFp64 | OperandType::InlineFp64));
        match value {
            0 => {}
            // A double-precision multiply uses the field for signs.
            _ if adds_doubles && self.st.has(Feature::Gfx940Insts) => {
                put!(self.out, " neg:[{},{},{}]", value & 1, value >> 1 & 1, value >> 2 & 1);
            }
            _ => put!(self.out, " blgp:{value}"),
        }
    }

    pub(super) fn matrix_format(&mut self, matrix: char, value: i64) {
        self.matrix_choice(matrix, "fmt", value & 7, &["BF8", "FP6", "BF6", "FP4"]);
    }

    pub(super) fn matrix_scale(&mut self, matrix: char, value: i64) {
        self.matrix_choice(matrix, "scale", value & 1, &["ROW1"]);
    }

    pub(super) fn matrix_scale_format(&mut self, matrix: char, value: i64) {
        self.matrix_choice(matrix, "scale_fmt", value & 3, &["E5M3", "E4M3"]);
    }

    /// 0 is not shown, so `names` start at 1.
    fn matrix_choice(&mut self, matrix: char, what: &str, value: i64, names: &[&str]) {
        if value == 0 {
            return;
        }
        put!(self.out, " matrix_{matrix}_{what}:");
        match names.get(value as usize - 1) {
            Some(name) => put!(self.out, "MATRIX_{}_{name}", what.to_ascii_uppercase()),
            None => put!(self.out, "{value}"),
        }
    }
}
