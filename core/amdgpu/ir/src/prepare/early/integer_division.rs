//! The hardware has no integer division. One of up to 32 bits is computed from a float reciprocal.

use amdgpu_facts::Feature;
use amdgpu_facts::intrinsic::{FMAD_FTZ, RCP};
use ir_analysis::values::{Query, Scope, Shapes};
use ir_passes::edit::division::expand_division_in_64_bits;

use super::{Preparer, apply};
use crate::prelude::*;

pub(super) const DISABLED: Flag<bool> = Flag::switch(
    "amdgpu-codegenprepare-disable-idiv-expansion",
    false,
    "Leaves integer divisions to instruction selection.",
);
pub(super) const EXPANDS_64_BITS: Flag<bool> =
    Flag::switch("amdgpu-codegenprepare-expand-div64", false, "Expands 64-bit divisions into loops.");

/// A float holds an integer of so many bits exactly.
const EXACT_BITS: u32 = 24;
/// Just under 2^32, so that the scaled reciprocal is never too great.
const RECIPROCAL_SCALE: f64 = 4294966784.0;

struct Division<'a> {
    inst: ValueId,
    is_signed: bool,
    is_quotient: bool,
    scope: Scope<'a>,
    multiply_add: Intrinsic,
}

impl Preparer<'_> {
    pub(super) fn divide_integers(&self, ir: &mut Module, inst: ValueId) -> Option<ValueId> {
        let (op, ty, bits) = (ir[inst].op, ir[inst].ty, ir.width(inst));
        let operands: [ValueId; 2] = ir.as_op(inst, op).filter(|_| bits <= 64 && !self.cx.get(DISABLED))?;
        let division = Division {
            inst,
            is_signed: matches!(op, Op::SDiv | Op::SRem),
            is_quotient: matches!(op, Op::SDiv | Op::UDiv),
            scope: self.integer_scope().at(inst),
            multiply_add: if self.gcn.st.has(Feature::MadMacF32Insts) { FMAD_FTZ } else { intrinsic::FMA },
        };
        let makes_loops = bits > 32 && self.cx.get(EXPANDS_64_BITS);
        let expand = |b: &mut Builder<'_>, operands| {
            let result =
                if bits <= 32 { division.in_32_bits(b, operands) } else { division.shrunk(b, operands, makes_loops) };
            match result {
                Some(_) => self.cx.did(inst, || "computed from a float reciprocal, since the hardware has no division"),
                None if makes_loops => self.cx.did(inst, || "expanded into a loop"),
                None => self.cx.declined(
                    inst,
                    || "left to instruction selection: the divisor is simple, or 32 bits may not hold the operands",
                ),
            }
            result
        };
        let b = &mut Builder::before(ir, inst);
        let mut kept = Vec::new();
        let result = if let Some(count) = b.lanes(ty) {
            let mut vector = b.poison(ty);
            for index in 0..count {
                let [x, y] = operands.map(|operand| b.extract_element(operand, index));
                let lane = expand(b, [x, y]).unwrap_or_else(|| {
                    let plain = b.binary(op, x, y);
                    kept.extend(b.instruction(plain).map(|_| plain));
                    plain
                });
                b.copy_flags(inst, lane);
                vector = b.insert_element(vector, lane, index);
            }
            Some(vector)
        } else {
            let result = expand(b, operands);
            kept.extend(result.is_none().then_some(inst));
            result
        };
        if makes_loops {
            kept.into_iter().for_each(|division| expand_division_in_64_bits(ir, division));
        }
        result
    }
}

impl Division<'_> {
    /// Instruction selection has shifts, or a multiplication by a constant, for such a divisor.
    fn is_simple(&self, ir: &Module, divisor: ValueId) -> bool {
        let is_power = |it| ir.is_constant(it) && Query::new(ir).is_power_of_two(it, true);
        (ir.is_constant(divisor) && ir.width(divisor) <= 32)
            || is_power(divisor)
            || ir.as_op(divisor, Op::Shl).is_some_and(|[shifted, _]| is_power(shifted))
    }

    fn needed_bits(&self, ir: &Module, operands: [ValueId; 2]) -> u32 {
        let query = self.scope.on(ir);
        let [x, y] = operands
            .map(|it| if self.is_signed { query.significant_bits(it) } else { query.known_bits(it).max_active_bits() });
        x.max(y)
    }

    /// For a type of more than 32 bits.
    fn shrunk(&self, b: &mut Builder<'_>, operands: [ValueId; 2], else_loops: bool) -> Option<ValueId> {
        match self.needed_bits(b, operands) {
            _ if !else_loops && self.is_simple(b, operands[1]) => None,
            needed @ ..=EXACT_BITS => {
                let narrow = operands.map(|operand| b.trunc(operand, TypeId::I32));
                let result = self.in_floats(b, narrow, needed);
                Some(self.in_own_type(b, result))
            }
            ..=32 => self.in_32_bits(b, operands),
            _ => None,
        }
    }

    fn in_own_type(&self, b: &mut Builder<'_>, result: ValueId) -> ValueId {
        let ty = b.lane_type(self.inst);
        b.int_cast(result, ty, self.is_signed)
    }

    fn in_32_bits(&self, b: &mut Builder<'_>, operands: [ValueId; 2]) -> Option<ValueId> {
        b.fast_math = Flags::FAST;
        if self.is_simple(b, operands[1]) {
            return None;
        }
        let operands = operands.map(|operand| b.int_cast(operand, TypeId::I32, self.is_signed));
        let result = match self.needed_bits(b, operands) {
            needed @ ..=EXACT_BITS => self.in_floats(b, operands, needed),
            _ if self.is_signed => self.by_magnitudes(b, operands),
            _ => self.by_refinement(b, operands),
        };
        Some(self.in_own_type(b, result))
    }

    /// The float quotient is short by at most one, which its remainder shows.
    fn in_floats(&self, b: &mut Builder<'_>, [x, y]: [ValueId; 2], bits: u32) -> ValueId {
        let (to_float, to_int) = if self.is_signed { (Op::SiToFp, Op::FpToSi) } else { (Op::UiToFp, Op::FpToUi) };
        let mut step = b.i32(1);
        if self.is_signed {
            let signs = b.xor(x, y);
            let sign = b.ashr(signs, 30);
            step = b.or(sign, 1);
        }
        let [dividend, divisor] = [x, y].map(|operand| b.cast(to_float, operand, TypeId::FLOAT));
        let reciprocal = apply(b, RCP, &[divisor]);
        let ratio = b.fmul(dividend, reciprocal);
        let whole = apply(b, intrinsic::TRUNC, &[ratio]);
        let negated = b.fneg(whole);
        let rest = apply(b, self.multiply_add, &[negated, divisor, dividend]);
        let estimate = b.cast(to_int, whole, TypeId::I32);
        let [rest, divisor] = [rest, divisor].map(|it| apply(b, intrinsic::FABS, &[it]));
        let is_short = b.compare(Predicate::FOge, rest, divisor);
        let correction = b.select(is_short, step, 0);
        let mut result = b.add(estimate, correction);
        if !self.is_quotient {
            let product = b.mul(result, y);
            result = b.sub(x, product);
        }
        if self.is_signed {
            let raised = b.shl(result, 32 - bits);
            b.ashr(raised, 32 - bits)
        } else if bits > 0 {
            b.and(result, Int::low_ones(32, bits))
        } else {
            result
        }
    }

    fn by_magnitudes(&self, b: &mut Builder<'_>, operands: [ValueId; 2]) -> ValueId {
        let plain = Scope { target: self.scope.target, ..Scope::default() };
        let signs = operands.map(|operand| match plain.on(b).known_bits(operand) {
            known if known.is_negative() => b.i32(-1),
            known if known.is_non_negative() => b.i32(0),
            _ => b.ashr(operand, 31),
        });
        let sign = if self.is_quotient { b.xor(signs[0], signs[1]) } else { signs[0] };
        let lowered = [0, 1].map(|side| b.add(operands[side], signs[side]));
        let magnitudes = [0, 1].map(|side| b.xor(lowered[side], signs[side]));
        let result = self.by_refinement(b, magnitudes);
        let flipped = b.xor(result, sign);
        b.sub(flipped, sign)
    }

    /// One Newton step on the reciprocal leaves the quotient short by at most two.
    fn by_refinement(&self, b: &mut Builder<'_>, [x, y]: [ValueId; 2]) -> ValueId {
        let divisor = b.uitofp(y, TypeId::FLOAT);
        let reciprocal = apply(b, RCP, &[divisor]);
        let scaled = b.fmul(reciprocal, RECIPROCAL_SCALE);
        let inverse = b.fptoui(scaled, TypeId::I32);
        let negated = b.neg(y);
        let error = b.mul(negated, inverse);
        let correction = high_product(b, inverse, error);
        let inverse = b.add(inverse, correction);
        let mut quotient = high_product(b, x, inverse);
        let product = b.mul(quotient, y);
        let mut remainder = b.sub(x, product);
        for is_last in [false, true] {
            let is_short = b.compare(Predicate::Uge, remainder, y);
            if self.is_quotient {
                let raised = b.add(quotient, 1);
                quotient = b.select(is_short, raised, quotient);
            }
            if !self.is_quotient || !is_last {
                let lowered = b.sub(remainder, y);
                remainder = b.select(is_short, lowered, remainder);
            }
        }
        if self.is_quotient { quotient } else { remainder }
    }
}

fn high_product(b: &mut Builder<'_>, x: ValueId, y: ValueId) -> ValueId {
    let [x, y] = [x, y].map(|factor| b.zext(factor, TypeId::I64));
    let product = b.mul(x, y);
    // llc leaves the unused low half in its output.
    b.trunc(product, TypeId::I32);
    let high = b.lshr(product, 32);
    b.trunc(high, TypeId::I32)
}
