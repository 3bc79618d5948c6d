//! Shifts. One of 64 bits is slow, and by 32 or more it needs only one dword.

use super::*;

pub(super) fn shift(c: &Combiner, node: Node) -> Option<Value> {
    // Vectors go first, before legalising takes them apart and hides what is known of their amounts.
    need!(c.is_final() || c.d.ty(node).is_vector() && !c.has_legal_types());
    c.apply(SHIFT, node)
}

rewrites! { SHIFT(c, d, node, at, ty):
    into_high_half(((ZeroExtend SignExtend AnyExtend) x), 16)
        if d.op(node) == Op::Shl && ty == Ty::I32 && d.ty(x) == Ty::I16
    => {
        let pair = Ty::I16.with_lanes(2);
        need!(d.legal.is_native(Op::BuildVector, pair));
        at.node(Op::Bitcast, ty, [at.build(pair, [at.zero(Ty::I16), x])])
    };
    before_extending(((ZeroExtend SignExtend AnyExtend) x), {amount (Amount k)})
        if d.op(node) == Op::Shl && ty == Ty::I64 && d.known_bits(x).leading_zeros() >= k
        => at.extend(Extension::Zero, ty, at.shl(x, amount));
    mask_afterwards((And x {mask (Int m)}), {amount (Amount k)})
        if d.op(node) == Op::Srl && m.is_shifted_mask() && m.trailing_zeros() == k
        => at.and(at.srl(x, amount), at.srl(mask, amount));
    by_a_dword_or_more;
}

fn by_a_dword_or_more(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op, ty, [x, amount]) = (c.d, c.d.at(node), c.d.op(node), c.d.ty(node), c.d.first_args(node));
    need!(ty.element() == Ty::I64);
    let least = d.known_bits(amount).min(false).limited(64);
    need!(least >= 32);
    let half = ty.with_element(Ty::I32);
    let top = (op == Op::Sra).then(|| at.int(half, 31));
    let rest = match (d.u64(amount), top) {
        (Some(amount), _) => at.int(half, amount - 32),
        (None, Some(top)) if least == 63 => top,
        (None, _) => at.and(at.truncate(half, amount), at.int(half, 31)),
    };
    let lanes = |value| if ty.is_vector() { d.lanes(value) } else { vec![value] };
    let shifted = |dwords| lanes(at.like(node).binary(op, dwords, rest));
    let zeros = || vec![at.zero(Ty::I32); ty.lane_count() as usize];
    let (lows, highs) = match top {
        None if op == Op::Shl => {
            let moved = at.like(node).shl(at.truncate(half, x), rest);
            (zeros(), lanes(moved))
        }
        None => {
            let highs = zeros();
            (shifted(high_dwords(d, x)), highs)
        }
        Some(top) => {
            let high = high_dwords(d, x);
            let is_negative = d.known_bits(x).is_negative();
            let high = if is_negative { high } else { at.freeze(high) };
            let sign = if is_negative { at.all_ones(half) } else { at.sra(high, top) };
            let moved = at.like(node).sra(high, rest);
            let highs = lanes(sign);
            (lanes(moved), highs)
        }
    };
    let dwords: Values = lows.into_iter().zip(highs).flat_map(<[Value; 2]>::from).collect();
    Some(at.node(Op::Bitcast, ty, [at.build(Ty::I32.with_lanes(2 * ty.lane_count()), dwords)]))
}

/// The high dword of each lane.
fn high_dwords(d: &Dag, value: Value) -> Value {
    let (at, ty) = (d.at(value), d.ty(value));
    let as_dwords = || at.node(Op::Bitcast, Ty::I32.with_lanes(2 * ty.lane_count()), [value]);
    if ty.is_vector() {
        return at
            .build(ty.with_element(Ty::I32), d.lanes(as_dwords()).into_iter().skip(1).step_by(2).collect::<Values>());
    }
    let index = at.index(1);
    at.node(Op::ExtractVectorElt, Ty::I32, [as_dwords(), index])
}
