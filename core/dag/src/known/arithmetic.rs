//! The known bits of an operation on two integers, from those of its operands.

use ir::Predicate;

use crate::prelude::*;

/// `None` for an operation that has no rule.
pub(crate) fn combine_bits(op: Op, flags: Flags, a: &KnownBits, b: &KnownBits) -> Option<KnownBits> {
    let bits = a.bits();
    let promises = [
        (Flags::NO_UNSIGNED_WRAP, ir::Flags::NUW, matches!(op, Op::Add | Op::Sub | Op::Shl)),
        (Flags::NO_SIGNED_WRAP, ir::Flags::NSW, matches!(op, Op::Add | Op::Sub | Op::Shl)),
        (Flags::EXACT, ir::Flags::EXACT, op != Op::Shl),
    ];
    let kept = promises.into_iter().filter(|&(flag, _, counts)| counts && flags.contains(flag));
    let flags = kept.fold(ir::Flags::empty(), |all, (_, flag, _)| all | flag);
    let as_in_ir = |op: ir::Op| a.binary(op, b, flags);
    let is_signed = matches!(op, Op::Mulhs | Op::Avgfloors | Op::Avgceils);
    let wide = |it: &KnownBits| if is_signed { it.sext(2 * bits) } else { it.zext(2 * bits) };
    Some(match op {
        Op::And => as_in_ir(ir::Op::And),
        Op::Or => as_in_ir(ir::Op::Or),
        Op::Xor => as_in_ir(ir::Op::Xor),
        Op::Add => as_in_ir(ir::Op::Add),
        Op::Sub => as_in_ir(ir::Op::Sub),
        Op::Mul => as_in_ir(ir::Op::Mul),
        Op::Udiv => as_in_ir(ir::Op::UDiv),
        Op::Sdiv => as_in_ir(ir::Op::SDiv),
        Op::Urem => as_in_ir(ir::Op::URem),
        Op::Srem => as_in_ir(ir::Op::SRem),
        Op::Shl => as_in_ir(ir::Op::Shl),
        Op::Srl => as_in_ir(ir::Op::LShr),
        Op::Sra => as_in_ir(ir::Op::AShr),
        Op::Umin => a.extremum(Predicate::Ult, b),
        Op::Umax => a.extremum(Predicate::Ugt, b),
        Op::Smin => a.extremum(Predicate::Slt, b),
        Op::Smax => a.extremum(Predicate::Sgt, b),
        Op::Usubsat => a.saturating(ir::Op::Sub, b, false),
        Op::Mulhu | Op::Mulhs => wide(a).binary(ir::Op::Mul, &wide(b), flags).extract(bits, bits),
        Op::Avgflooru | Op::Avgceilu => wide(a).add_with_carry(&wide(b), op == Op::Avgceilu).extract(1, bits),
        Op::Avgfloors => with_sign_flipped(&on_flipped(Op::Avgflooru, a, b)?),
        Op::Avgceils => with_sign_flipped(&on_flipped(Op::Avgceilu, a, b)?),
        Op::Abdu => distance(a, b),
        Op::Abds => on_flipped(Op::Abdu, a, b)?,
        _ => return None,
    })
}

/// Flipping the sign bit turns the signed order into the unsigned one.
fn with_sign_flipped(known: &KnownBits) -> KnownBits {
    known.binary(ir::Op::Xor, &Int::min_signed(known.bits()).into(), ir::Flags::empty())
}

fn on_flipped(op: Op, a: &KnownBits, b: &KnownBits) -> Option<KnownBits> {
    combine_bits(op, Flags::empty(), &with_sign_flipped(a), &with_sign_flipped(b))
}

fn distance(a: &KnownBits, b: &KnownBits) -> KnownBits {
    match [(a, b), (b, a)].into_iter().find(|(more, less)| more.min(false).uge(&less.max(false))) {
        Some((more, less)) => more.binary(ir::Op::Sub, less, ir::Flags::empty()),
        None => a.binary(ir::Op::Sub, b, ir::Flags::NUW).either(&b.binary(ir::Op::Sub, a, ir::Flags::NUW)),
    }
}
