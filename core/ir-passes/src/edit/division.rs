//! Replaces an integer division with a loop that finds one bit of the quotient a turn.

use crate::prelude::*;

/// Expands a scalar `udiv`, `sdiv`, `urem` or `srem`, and erases it.
pub(crate) fn expand_division(ir: &mut Module, mut inst: ValueId) {
    while ir[inst].op != Op::UDiv {
        let (result, simpler) = in_simpler_terms(ir, inst);
        ir.replace(inst, result);
        inst = simpler;
    }
    let quotient = long_division(ir, inst);
    ir.replace(inst, quotient);
}

/// The same, computed in at least 64 bits.
pub fn expand_division_in_64_bits(ir: &mut Module, inst: ValueId) {
    let (op, ty) = (ir[inst].op, ir[inst].ty);
    if ir.scalar_bits(ty) >= 64 {
        return expand_division(ir, inst);
    }
    let mut b = Builder::before(ir, inst);
    let operands = [0, 1]
        .map(|index| b.ir[inst].operands[index])
        .map(|it| b.int_cast(it, TypeId::I64, matches!(op, Op::SDiv | Op::SRem)));
    let wide = b.force(Draft::new(op, TypeId::I64, &operands));
    let result = b.trunc(wide, ty);
    ir.replace(inst, result);
    expand_division(ir, wide);
}

/// The result, computed with one division that has no sign or is a quotient; and that division.
fn in_simpler_terms(ir: &mut Module, inst: ValueId) -> (ValueId, ValueId) {
    let (op, top) = (ir[inst].op, ir.scalar_bits(ir[inst].ty) - 1);
    let mut b = Builder::before(ir, inst);
    let [x, y] = [0, 1].map(|index| b.ir[inst].operands[index]).map(|operand| b.freeze(operand));
    if op == Op::URem {
        let quotient = b.udiv(x, y);
        let product = b.mul(y, quotient);
        return (b.sub(x, product), quotient);
    }
    let [x_sign, y_sign] = [x, y].map(|operand| b.ashr(operand, top));
    let (unsigned, sign) = if op == Op::SRem {
        let flipped = [b.xor(x, x_sign), b.xor(y, y_sign)];
        let magnitudes = [b.sub(flipped[0], x_sign), b.sub(flipped[1], y_sign)];
        (b.urem(magnitudes[0], magnitudes[1]), x_sign)
    } else {
        let magnitudes = [(x, x_sign), (y, y_sign)].map(|(operand, sign)| {
            let flipped = b.xor(sign, operand);
            b.sub(flipped, sign)
        });
        let sign = b.xor(y_sign, x_sign);
        (b.udiv(magnitudes[0], magnitudes[1]), sign)
    };
    let flipped = b.xor(unsigned, sign);
    (b.sub(flipped, sign), unsigned)
}

fn long_division(ir: &mut Module, inst: ValueId) -> ValueId {
    let (ty, head, function) = (ir[inst].ty, ir[inst].parent, ir[ir[inst].parent].function);
    let (top, zero, yes) = (ir.scalar_bits(ty) - 1, ir.zero(ty), ir.boolean(true));
    let count_zeros = ir.declare_intrinsic(intrinsic::CTLZ, &[ty]);
    ir.set_block_name(head, &format!("{}_udiv-special-cases", ir.block_name(head)));
    let end = ir.split_block(inst, "udiv-end");
    let [exit, body, preheader, start] = ["udiv-loop-exit", "udiv-do-while", "udiv-preheader", "udiv-bb1"]
        .map(|name| ir.new_block(function, name, Some(end)));
    ir.erase(ir.end(head));
    let mut b = Builder::before(ir, inst);

    // The quotient is zero, or the dividend itself, unless the divisor is shorter by some bits but not by all.
    b.go_to_end(head);
    let [divisor, dividend] = [1, 0].map(|index| b.ir[inst].operands[index]).map(|operand| b.freeze(operand));
    let are_zero = [divisor, dividend].map(|operand| b.compare(Predicate::Eq, operand, 0));
    let has_zero = b.or(are_zero[0], are_zero[1]);
    let leading = [divisor, dividend].map(|operand| b.call(count_zeros, &[operand, yes]));
    let gap = b.sub(leading[0], leading[1]);
    let is_longer = b.compare(Predicate::Ugt, gap, top);
    let gives_zero = b.logical_or(has_zero, is_longer);
    let gives_dividend = b.compare(Predicate::Eq, gap, top);
    let trivial = b.select(gives_zero, zero, dividend);
    let is_trivial = b.logical_or(gives_zero, gives_dividend);
    b.fork(is_trivial, end, start);

    b.go_to_end(start);
    let turns = b.add(gap, 1);
    let lift = b.binary_from(Op::Sub, top, gap);
    let first_low = b.shl(dividend, lift);
    let has_no_turns = b.compare(Predicate::Eq, turns, 0);
    b.fork(has_no_turns, exit, preheader);

    b.go_to_end(preheader);
    let first_high = b.lshr(dividend, turns);
    let below_divisor = b.add(divisor, -1);
    b.jump(body);

    // `high` and `low` shift left as one number. The divisor is taken from `high` where it fits, and that bit enters `low`.
    b.go_to_end(body);
    let [bit, left, high, low] = [(); 4].map(|()| b.phi(ty, 2));
    let raised = b.shl(high, 1);
    let crossing = b.lshr(low, top);
    let partial = b.or(raised, crossing);
    let raised = b.shl(low, 1);
    let next_low = b.or(bit, raised);
    let shortfall = b.sub(below_divisor, partial);
    let fits = b.ashr(shortfall, top);
    let next_bit = b.and(fits, 1);
    let taken = b.and(fits, divisor);
    let next_high = b.sub(partial, taken);
    let next_left = b.add(left, -1);
    let is_done = b.compare(Predicate::Eq, next_left, 0);
    b.fork(is_done, exit, body);

    b.go_to_end(exit);
    let [last_bit, last_low] = [(); 2].map(|()| b.phi(ty, 2));
    let raised = b.shl(last_low, 1);
    let quotient = b.or(last_bit, raised);
    b.jump(end);

    b.pos = b.pos_at_start(end);
    let result = b.phi(ty, 2);
    for (phi, values, blocks) in [
        (bit, [zero, next_bit], [preheader, body]),
        (left, [turns, next_left], [preheader, body]),
        (high, [first_high, next_high], [preheader, body]),
        (low, [first_low, next_low], [preheader, body]),
        (last_bit, [zero, next_bit], [start, body]),
        (last_low, [first_low, next_low], [start, body]),
        (result, [quotient, trivial], [exit, head]),
    ] {
        values.into_iter().zip(blocks).for_each(|(value, from)| ir.add_incoming(phi, value, from));
    }
    result
}
