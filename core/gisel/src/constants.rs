//! The numbers that registers of generic MIR are known to hold.

use dag::need;
use mir::ir::{Float, Int};
use mir::op::*;
use mir::{Function, Inst, Llt, Operand, Reg};

use crate::read::{Generic, Types};

#[easy_ext::ext(Constants)]
pub impl Function {
    /// The number of a `G_CONSTANT`, or the bits of a `G_FCONSTANT`, that writes `reg` itself.
    fn plain_bits(&self, reg: Reg) -> Option<Int> {
        let def = self.made_by(reg, G_CONSTANT).or(self.made_by(reg, G_FCONSTANT))?;
        match self[def].op(1) {
            Operand::TypedImm(value) => self.ir.as_int(value).cloned(),
            Operand::FloatImm(value) => self.ir.as_float(value).map(|number| number.to_bits()),
            _ => None,
        }
    }

    /// The number of a `G_FCONSTANT` that writes `reg` itself.
    fn plain_float(&self, reg: Reg) -> Option<Float> {
        let Operand::FloatImm(value) = self[self.made_by(reg, G_FCONSTANT)?].op(1) else { return None };
        self.ir.as_float(value)
    }

    /// The integer in `reg`, beyond copies and changes of width that leave no bit in doubt.
    fn constant(&self, reg: Reg) -> Option<Int> {
        let (number, source) = self.traced(reg, false)?;
        self.made_by(source, G_CONSTANT).and(Some(number))
    }

    /// The bits of an integer or a float beyond copies and changes of width, and the constant's own register.
    fn traced(&self, reg: Reg, passes_any_extension: bool) -> Option<(Int, Reg)> {
        let mut resizings = Vec::new();
        let (source, _) = self.follow_back(reg, |def| {
            let opcode = self[def].opcode();
            let resizes = matches!(opcode, G_TRUNC | G_SEXT | G_ZEXT) || opcode == G_ANYEXT && passes_any_extension;
            if resizes {
                resizings.push(def);
            }
            resizes || matches!(opcode, COPY | G_INTTOPTR)
        })?;
        let resize = |bits: Int, &step: &Inst| match (self[step].opcode(), self.type_of(self.reg(step, 0))) {
            (_, None) => bits,
            (G_TRUNC, Some(ty)) => bits.trunc(ty.bits()),
            (G_ZEXT, Some(ty)) => bits.zext(ty.bits()),
            (_, Some(ty)) => bits.sext(ty.bits()),
        };
        Some((resizings.iter().rev().fold(self.plain_bits(source)?, resize), source))
    }

    /// A `G_FCONSTANT` beyond copies and changes of width, and its own register. As in llc, a bfloat is read as a half.
    fn traced_float(&self, reg: Reg) -> Option<(Float, Reg)> {
        let (bits, source) = self.traced(reg, false)?;
        need!(self.made_by(source, G_FCONSTANT).is_some() && matches!(bits.bits(), 16 | 32 | 64 | 128));
        Some((Float { kind: Llt::scalar(bits.bits()).float_kind(), bits: bits.to_u128()? }, source))
    }

    /// What all lanes of a vector hold, as `traced` gives it for the first.
    fn repeated(&self, reg: Reg, allows_undef: bool) -> Option<(Int, Reg)> {
        let vector = self.source_of(reg)?;
        let opcode = self[vector].opcode();
        need!(matches!(opcode, G_BUILD_VECTOR | G_BUILD_VECTOR_TRUNC | G_CONCAT_VECTORS));
        let mut first: Option<(Int, Reg)> = None;
        for part in self.inputs(vector) {
            match if opcode == G_CONCAT_VECTORS { self.repeated(part, allows_undef) } else { self.traced(part, true) } {
                Some(lane) => need!(first.get_or_insert_with(|| lane.clone()).0 == lane.0),
                None => need!(allows_undef && self.made_by(part, G_IMPLICIT_DEF).is_some()),
            }
        }
        first
    }

    /// The float in a scalar or in all lanes of a vector, as `traced_float` gives it.
    fn repeated_float(&self, reg: Reg, allows_undef: bool) -> Option<(Float, Reg)> {
        self.traced_float(self.repeated(reg, allows_undef).map_or(reg, |(_, source)| source))
    }
}
