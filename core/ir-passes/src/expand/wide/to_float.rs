//! A wide integer becomes a float: its leading bits are shifted into place, and rounded to the nearest even.

use ir::FloatKind;

use super::Format;
use crate::edit::split::split_open;
use crate::edit::ssa::phi_of;
use crate::prelude::*;

pub(super) fn expand(ir: &mut Module, inst: ValueId) -> Result<()> {
    let (source, ty, head) = (ir[inst].operands[0], ir[inst].ty, ir[inst].parent);
    let (int, is_signed, function) = (ir.value_type(source), ir[inst].op == Op::SiToFp, ir[head].function);
    let kind = ir.float_kind(ty).filter(|kind| kind.bits() > 16).unwrap_or(FloatKind::Float);
    let format = Format::new(ir, inst, kind, int)?;
    let (bits, precision) = (ir.scalar_bits(int), format.fraction + 1);
    ir.set_block_name(head, &format!("{}itofp-entry", ir.block_name(head)));
    let (mut b, done) = split_open(ir, inst, "itofp-return");
    let [nonzero, inexact, one_over, far_over, rounding, carried, exact, packing] =
        ["if-end", "if-then4", "sw-bb", "sw-default", "sw-epilog", "if-then20", "if-else", "if-end26"]
            .map(|name| b.new_block(function, &format!("itofp-{name}"), Some(done)));
    let count_zeros = b.declare_intrinsic(intrinsic::CTLZ, &[int]);
    let is_zero = b.compare(Predicate::Eq, source, 0);
    b.fork(is_zero, done, nonzero);

    b.go_to_end(nonzero);
    let sign = b.ashr(source, bits - 1);
    let flipped = b.xor(sign, source);
    let absolute = b.sub(flipped, sign);
    let (magnitude, yes) = (if is_signed { absolute } else { source }, b.boolean(true));
    let wide_zeros = b.call(count_zeros, &[magnitude, yes]);
    let narrow_zeros = b.trunc(wide_zeros, TypeId::I32);
    let zeros = if format.bits == 128 { wide_zeros } else { narrow_zeros };
    let digits = b.binary_from(Op::Sub, bits, zeros);
    let exponent = b.binary_from(Op::Sub, bits - 1, zeros);
    let is_inexact = b.compare(Predicate::Sgt, digits, precision);
    b.fork(is_inexact, inexact, exact);

    // Rounding wants two more bits than the float has, the last of which is set if any bit below it was.
    b.go_to_end(inexact);
    let switch = b.switch(digits, far_over);
    for (more, target) in [(1, one_over), (2, rounding)] {
        let case = b.ir.int(b.ir.value_type(digits), precision + more);
        b.add_case(switch, case, target);
    }

    b.go_to_end(one_over);
    let doubled = b.shl(magnitude, 1);
    b.jump(rounding);

    b.go_to_end(far_over);
    let dropped = b.binary_from(Op::Sub, i64::from(bits) - i64::from(precision + 2), zeros);
    let dropped = b.zext(dropped, int);
    let kept = b.lshr(magnitude, dropped);
    let above = b.add(zeros, precision + 2);
    let above = b.zext(above, int);
    let mask = b.binary_from(Op::LShr, -1, above);
    let lost = b.and(mask, magnitude);
    let has_lost = b.compare(Predicate::Ne, lost, 0);
    let sticky = b.zext(has_lost, int);
    let shortened = b.or(kept, sticky);
    b.jump(rounding);

    b.go_to_end(rounding);
    let guarded = phi_of(&mut b, &[(shortened, far_over), (magnitude, inexact), (doubled, one_over)]);
    let low = b.trunc(guarded, TypeId::I32);
    let low = b.lshr(low, 2);
    let is_odd = b.and(low, 1);
    let is_odd = b.zext(is_odd, int);
    let biased = b.or(guarded, is_odd);
    let rounded = b.add(biased, 1);
    let shift = if is_signed { Op::AShr } else { Op::LShr };
    let significand = b.binary(shift, rounded, 2);
    let carry = b.named("a3").and(rounded, Int::one_bit(bits, precision + 2));
    let has_no_carry = b.compare(Predicate::Eq, carry, 0);
    let without_carry = Candidate::new(&mut b, format, significand, exponent);
    b.fork(has_no_carry, packing, carried);

    b.go_to_end(carried);
    let significand = b.binary(shift, rounded, 3);
    let with_carry = Candidate::new(&mut b, format, significand, digits);
    b.jump(packing);

    b.go_to_end(exact);
    let lift = b.add(zeros, i64::from(precision) - i64::from(bits));
    let lift = b.zext(lift, int);
    let significand = b.shl(magnitude, lift);
    let unrounded = Candidate::new(&mut b, format, significand, exponent);
    b.jump(packing);

    b.go_to_end(packing);
    let pattern = pack(&mut b, format, [with_carry, without_carry, unrounded], sign, is_signed);
    let float = b.bitcast(pattern, format.ty);
    let float = b.fptrunc(float, ty);
    b.jump(done);

    b.go_to(Pos::Ahead(inst));
    let zero = b.zero(ty);
    let result = phi_of(&mut b, &[(float, packing), (zero, head)]);
    ir.replace(inst, result);
    Ok(())
}

/// The parts of the result, as one block has them.
#[derive(Clone, Copy)]
struct Candidate {
    block: BlockId,
    significand: ValueId,
    /// The second word of the significand; for a float of 128 bits, the exponent.
    upper: ValueId,
    exponent: ValueId,
}

impl Candidate {
    fn new(b: &mut Builder, format: Format, wide: ValueId, exponent: ValueId) -> Candidate {
        let ty = b.int_type(format.bits);
        let significand = b.trunc(wide, ty);
        let high = b.lshr(wide, 32);
        let upper = if format.bits == 128 { b.trunc(exponent, TypeId::I64) } else { b.trunc(high, TypeId::I32) };
        Candidate { block: b.current_block(), significand, upper, exponent }
    }
}

/// The bits of the float. `sign` has the integer's top bit in every place.
fn pack(b: &mut Builder, format: Format, candidates: [Candidate; 3], sign: ValueId, is_signed: bool) -> ValueId {
    let merged =
        |b: &mut Builder, part: fn(Candidate) -> ValueId| phi_of(b, &candidates.map(|it| (part(it), it.block)));
    let significand = merged(b, |it| it.significand);
    let upper = if format.bits > 32 { merged(b, |it| it.upper) } else { significand };
    let ty = b.value_type(significand);
    if format.bits == 128 {
        let place = format.fraction - 64;
        let sign = b.named("and29").and(sign, Int::one_bit(128, 63));
        let exponent = b.shl(upper, place);
        let exponent = b.add(exponent, u64::from(format.bias()) << place);
        let exponent = b.zext(exponent, ty);
        let sign = b.trunc(sign, ty);
        let top = b.or(sign, exponent);
        let top = b.shl(top, 64);
        let fraction = b.and(significand, Int::low_ones(128, format.fraction));
        return b.or(top, fraction);
    }
    let place = format.fraction % 32;
    let exponent = merged(b, |it| it.exponent);
    let sign = b.trunc(sign, TypeId::I32);
    let sign = b.and(sign, i32::MIN);
    let exponent = b.shl(exponent, place);
    let exponent = b.add(exponent, format.bias() << place);
    let fraction = b.and(upper, Int::low_ones(32, place));
    let signed = b.or(fraction, sign);
    let top = b.or(if is_signed { signed } else { fraction }, exponent);
    if format.bits == 32 {
        return top;
    }
    let top = b.zext(top, ty);
    let top = b.shl(top, 32);
    let bottom = b.and(significand, u32::MAX);
    b.or(top, bottom)
}
