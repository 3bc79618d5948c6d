//! A float becomes a wide integer by a shift of its significand.

use ir::FloatKind;

use super::Format;
use crate::edit::split::split_open;
use crate::edit::ssa::phi_of;
use crate::prelude::*;

pub(super) fn expand(ir: &mut Module, inst: ValueId) -> Result<()> {
    let (source, ty, head) = (ir[inst].operands[0], ir[inst].ty, ir[inst].parent);
    let kind = ir.float_kind(ir.value_type(source)).expect("the operand is a float");
    if kind == FloatKind::Half {
        Format::new(ir, inst, FloatKind::Float, ty)?;
        let (op, mut b) = (ir[inst].op, Builder::before(ir, inst));
        let word = b.cast(op, source, TypeId::I32);
        let result = b.int_cast(word, ty, op == Op::FpToSi);
        ir.replace(inst, result);
        return Ok(());
    }
    let format = Format::new(ir, inst, kind, ty)?;
    let (bits, function) = (ir.scalar_bits(ty), ir[head].function);
    // At this exponent the significand is the integer.
    let level = i64::from(format.bias() + format.fraction);
    ir.set_block_name(head, &format!("{}fp-to-i-entry", ir.block_name(head)));
    let (mut b, done) = split_open(ir, inst, "fp-to-i-cleanup");
    let [not_tiny, huge, fitting, short, long] = ["end", "then5", "end9", "then12", "else"]
        .map(|name| b.new_block(function, &format!("fp-to-i-if-{name}"), Some(done)));

    let source = b.fpext(source, format.ty);
    let pattern_type = b.int_type(format.bits);
    let pattern = b.bitcast(source, pattern_type);
    let wide = b.zext(pattern, ty);
    let is_positive = b.compare(Predicate::Sgt, pattern, -1);
    let one = b.int(ty, 1);
    let sign = b.select(is_positive, one, -1);
    let top = b.lshr(wide, format.fraction);
    let exponent = b.and(top, Int::low_ones(bits, format.exponent_bits()));
    let fraction = b.and(wide, Int::low_ones(bits, format.fraction));
    let significand = b.or(fraction, Int::one_bit(bits, format.fraction));
    let is_tiny = b.compare(Predicate::Ult, exponent, format.bias());
    b.fork(is_tiny, done, not_tiny);

    b.go_to_end(not_tiny);
    let excess = b.add(exponent, -i64::from(format.bias() + bits));
    let is_huge = b.compare(Predicate::Ult, excess, -i64::from(bits));
    b.fork(is_huge, huge, fitting);

    b.go_to_end(huge);
    let largest = b.int_of(ty, Int::max_signed(bits));
    let saturated = b.select(is_positive, largest, Int::min_signed(bits));
    b.jump(done);

    b.go_to_end(fitting);
    let is_short = b.compare(Predicate::Ult, exponent, level);
    b.fork(is_short, short, long);

    b.go_to_end(short);
    let amount = b.binary_from(Op::Sub, level, exponent);
    let magnitude = b.lshr(significand, amount);
    let lowered = b.mul(magnitude, sign);
    b.jump(done);

    b.go_to_end(long);
    let amount = b.add(exponent, -level);
    let magnitude = b.shl(significand, amount);
    let raised = b.mul(magnitude, sign);
    b.jump(done);

    b.go_to(Pos::Ahead(inst));
    let zero = b.zero(ty);
    let result = phi_of(&mut b, &[(saturated, huge), (lowered, short), (raised, long), (zero, head)]);
    ir.replace(inst, result);
    Ok(())
}
