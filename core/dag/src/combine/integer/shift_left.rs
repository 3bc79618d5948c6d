//! `shl`.

use super::common::*;
use super::shifts::*;

rewrites! { pub(super) SHL(c, d, node, at, ty):
    trivial_shift;
    fold_constants;
    on_vectors;
    into_select;
    known_to_be_zero;
    narrow_masked_amount;
    repeated_shift;
    repeated_across_extension({wide ((ZeroExtend AnyExtend SignExtend) (Shl x j))}, k) => {
        // The outer shift must push out all that the inner one would have kept in the wider type.
        let (bits, added) = (ty.scalar_bits(), ty.scalar_bits() - bits_of(d, x));
        if d.all_amounts(j, k, |j, k| k >= added && j + k >= bits) {
            return Some(at.zero(ty));
        }
        need!(d.all_amounts(j, k, |j, k| k >= added && j + k < bits));
        at.shl(at.node(d.op(wide), ty, [x]), at.add(at.resize(Extension::Zero, d.ty(k), j), k))
    };
    back_before_extending({wide [ZeroExtend {inner (Srl _ j)}]}, k)
        if d.all_amounts(j, k, |j, k| j == k && j < ty.scalar_bits())
        => d.at(wide).extend(Extension::Zero, ty, c.queued(at.shl(inner, at.resize(Extension::Zero, d.ty(j), k))));
    after_exact_shift({inner ((Srl Sra) x j)}, k) if d.flags(inner).contains(Flags::EXACT) => {
        let ends_left = is_at_most(d, ty, j, k);
        need!(ends_left || is_at_most(d, ty, k, j));
        let j = at.resize(Extension::Zero, d.ty(k), j);
        if ends_left { at.shl(x, at.sub(k, j)) } else { at.binary(d.op(inner), x, at.sub(j, k)) }
    };
    there_and_back;
    clears_low_bits((Sra x k), (Plain k)) => at.and(x, at.shl(at.all_ones(ty), k));
    constant_outermost({inner ((Add Or) x j)}, k) if should_distribute(d, node) => {
        let constant = d.at(k).fold_constants(Op::Shl, ty, [j, k])?;
        at.flagged(d.flags(inner) & Flags::DISJOINT).binary(d.op(inner), c.queued(d.at(inner).shl(x, k)), constant)
    };
    extended_constant_outermost({wide (SignExtend {sum (Add x j)})}, k)
        if d.flags(sum).contains(NSW) && should_distribute(d, node)
    => {
        let at = d.at(wide);
        let constant = at.fold_constants(Op::Shl, ty, [at.fold_constants(Op::SignExtend, ty, [j])?, k])?;
        at.add(at.shl(at.extend(Extension::Sign, ty, x), k), constant)
    };
    into_factor([Mul x j], k) => at.mul(x, d.at(k).fold_constants(Op::Shl, ty, [j, k])?);
    shift_operands;
    by_lowest_set_bit(x, {count [(Cttz CttzZeroUndef) y]}) => {
        need!(d.op(count) == Op::CttzZeroUndef || ty.scalar_bits() <= bits_of(d, count));
        need!(!d.legal.is_native_or_custom(Op::Cttz, d.ty(count)) && d.legal.is_native_or_custom(Op::Mul, ty));
        at.mul(at.resize(Extension::Zero, ty, at.and(y, at.negate(y))), x)
    };
    demanded_bits;
}
