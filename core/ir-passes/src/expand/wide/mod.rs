//! Writes out the arithmetic for which the selector would call a library.
//!
//! ```text
//! udiv i128;  fptosi float to i128;  uitofp i128 to double     =>    shifts, loops and branches
//! frem float                                                   =>    a loop that takes off twelve bits a turn
//! ```

mod from_float;
mod remainder;
mod to_float;

use ir::FloatKind;
use ir_analysis::costs;
use ir_analysis::legality::{Action, NodeOp, ValueType};

use crate::edit::division::expand_division;
use crate::prelude::*;

/// The widest integer of all, which as a flag's value leaves the choice to the target.
const UNSET: u32 = 1 << 23;
const WIDEST_DIVISION: Flag<u32> =
    Flag::count("expand-div-rem-bits", UNSET, "Divisions of integers with more bits than this become loops.");
const WIDEST_CONVERSION: Flag<u32> = Flag::count(
    "expand-fp-convert-bits",
    UNSET,
    "Conversions between floats and integers with more bits than this are written out.",
);

pub static PASS: Pass = Pass {
    name: "expand-ir-insts",
    title: "Expand IR instructions",
    sentence: "Writes out frem, and the divisions and float conversions of very wide integers.",
    flags: &[WIDEST_DIVISION.spec, WIDEST_CONVERSION.spec],
    run: Run::Function(run),
    ..Pass::BASE
};

pub struct Hooks {
    /// The widest integer that the selector divides, and converts to and from floats.
    pub widest_int: u32,
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let mut scalars = Vec::new();
    for inst in ir.body(function).collect::<Vec<_>>() {
        if !is_too_much(ir, cx, inst) {
            continue;
        }
        cx.did(inst, || "written out, since the selector has neither an instruction nor a library call for it");
        match ir.lanes(ir[inst].ty) {
            Some(lanes) => take_apart(ir, inst, lanes, &mut scalars),
            None => scalars.push(inst),
        }
    }
    for inst in scalars.into_iter().rev() {
        match ir[inst].op {
            Op::FRem => remainder::expand(ir, cx, inst),
            Op::FpToUi | Op::FpToSi => from_float::expand(ir, inst)?,
            Op::UiToFp | Op::SiToFp => to_float::expand(ir, inst)?,
            _ => expand_division(ir, inst),
        }
    }
    Ok(())
}

fn is_too_much(ir: &Module, cx: &Context, inst: ValueId) -> bool {
    let (op, ty, operands) = (ir[inst].op, ir[inst].ty, &ir[inst].operands);
    let exceeds = |ty, flag| match cx.get(flag) {
        UNSET => ir.scalar_bits(ty) > cx.hooks::<Hooks>().widest_int,
        limit => ir.scalar_bits(ty) > limit,
    };
    match op {
        Op::FRem => {
            let lane = ValueType::of(ir, ir.scalar_type(ty));
            cx.hooks::<dyn costs::Hooks>().legality().action(NodeOp::Frem, lane) == Action::Expand
        }
        Op::FpToUi | Op::FpToSi => exceeds(ty, WIDEST_CONVERSION),
        Op::UiToFp | Op::SiToFp => exceeds(ir.value_type(operands[0]), WIDEST_CONVERSION),
        _ if op.is_division() && exceeds(ty, WIDEST_DIVISION) => {
            let is_signed = matches!(op, Op::SDiv | Op::SRem);
            let is_shift = |by: &Int| if is_signed { by.abs().is_power_of_two() } else { by.is_power_of_two() };
            !ir.as_int(operands[1]).is_some_and(is_shift)
        }
        _ => false,
    }
}

/// Does the operation for each lane, and adds those that do not fold to `scalars`.
fn take_apart(ir: &mut Module, inst: ValueId, lanes: u32, scalars: &mut Vec<ValueId>) {
    let whole = ir[inst].draft();
    let (lane_type, mut result) = (ir.scalar_type(whole.ty), ir.poison(whole.ty));
    let mut b = Builder::before(ir, inst);
    for lane in 0..lanes {
        let operands: Vec<ValueId> = whole.operands.iter().map(|&vector| b.extract_element(vector, lane)).collect();
        let scalar = b.make(Draft::new(whole.op, lane_type, &operands));
        result = b.insert_element(result, scalar, lane);
        if b.instruction(scalar).is_some() {
            b.copy_flags(inst, scalar);
            scalars.push(scalar);
        }
    }
    ir.replace(inst, result);
}

/// The layout of the float whose bits a conversion works on.
#[derive(Clone, Copy)]
struct Format {
    ty: TypeId,
    bits: u32,
    /// The stored bits of the significand.
    fraction: u32,
}

impl Format {
    /// For a conversion between `kind` and the integer type `int`.
    fn new(ir: &mut Module, inst: ValueId, kind: FloatKind, int: TypeId) -> Result<Format> {
        let kind = match kind {
            FloatKind::PpcFp128 => return Err(Error::unsupported("converting ppc_fp128").at(ir[inst].span)),
            FloatKind::X86Fp80 => FloatKind::Fp128,
            _ => kind,
        };
        if ir.scalar_bits(int) < kind.bits() {
            let fault = "llc writes invalid IR for a conversion whose integer is narrower than the float";
            return Err(Error::crash(fault).at(ir[inst].span));
        }
        Ok(Format { ty: ir.intern_type(Type::Float(kind)), bits: kind.bits(), fraction: kind.precision() - 1 })
    }

    fn exponent_bits(self) -> u32 {
        self.bits - self.fraction - 1
    }

    fn bias(self) -> u32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }
}
