//! Reordering bits and bytes, and counting them.

use super::common::*;
use super::ranges::is_cheap_in;

rewrites! { pub(super) BSWAP(c, d, node, at, ty):
    fold_constants;
    twice((Bswap x)) => x;
    before_reversing([Bitreverse x]) => at.unary(Op::Bitreverse, at.unary(Op::Bswap, x));
    of_high_half([Shl x (Int k)]) => {
        let bits = ty.scalar_bits();
        let (half, amount) = (Ty::int(bits / 2), k.limited(bits));
        need!(bits >= 32 && (bits / 2..bits).contains(&amount) && amount.is_multiple_of(16));
        need!(d.legal.is_legal(half) && d.is_truncation_free(ty, half) && c.allows(Op::Bswap, half));
        let x = if amount == bits / 2 { x } else { at.shift_by(Op::Shl, x, amount - bits / 2) };
        at.extend(Extension::Zero, ty, at.unary(Op::Bswap, at.truncate(half, x)))
    };
    before_shifting({shift [(Shl Srl) x {amount (Int k)}]})
        if k.to_u64().is_some_and(|k| k < ty.bits() && k.is_multiple_of(8))
        => at.binary(other_way(d.op(shift)), at.unary(Op::Bswap, x), amount);
    cancels_in_both({logic [(And Or Xor) (Bswap x) (Bswap y)]}) => at.binary(d.op(logic), x, y);
    cancels_in_one({logic [~(And Or Xor) [Bswap x] y]}) => at.binary(d.op(logic), x, at.unary(Op::Bswap, y));
}

rewrites! { pub(super) REVERSE(c, d, node, at, ty):
    fold_constants;
    twice((Bitreverse x)) => x;
    around_shift({shift ((Shl Srl) (Bitreverse x) amount)}) if c.allows(other_way(d.op(shift)), ty)
        => at.binary(other_way(d.op(shift)), x, amount);
    around_carryless_product((Clmul (Bitreverse x) (Bitreverse y))) => at.binary(Op::Clmulr, x, y);
}

fn other_way(shift: Op) -> Op {
    if shift == Op::Shl { Op::Srl } else { Op::Shl }
}

rewrites! { pub(super) COUNT_ZEROS(c, d, node, at, ty):
    fold_constants;
    never_of_zero(x) => {
        let op = match d.op(node) {
            Op::Ctlz => Op::CtlzZeroUndef,
            Op::Cttz => Op::CttzZeroUndef,
            _ => return None,
        };
        need!(c.allows(op, ty) && d.is_never_zero(x));
        at.unary(op, x)
    };
}

rewrites! { pub(super) COUNT_ONES(c, d, node, at, ty):
    fold_constants;
    drops_only_zeros((Srl x (Amount k))) if k < ty.scalar_bits() && k <= d.known_bits(x).trailing_zeros()
        => at.unary(Op::Ctpop, x);
    drops_only_zeros((Shl x (Amount k))) if k < ty.scalar_bits() && k <= d.known_bits(x).leading_zeros()
        => at.unary(Op::Ctpop, x);
    of_low_half(x) if !ty.is_vector() && ty.width() > 8 && ty.width().is_multiple_of(2) => {
        let half = Ty::int(ty.width() / 2);
        need!(is_cheap_in(c, Op::Ctpop, ty, half) && d.known_bits(x).leading_zeros() >= half.width());
        at.extend(Extension::Zero, ty, at.unary(Op::Ctpop, at.truncate(half, x)))
    };
}
