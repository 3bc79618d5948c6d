//! Finds rotates and funnel shifts in an `or` or a sum of two opposite shifts.
//!
//! ```text
//! (x << n) | (y >> (32 - n))    =>    fshl x, y, n
//! ```

use super::common::*;

/// One operand of the `or`.
#[derive(Clone, Copy)]
struct Side {
    whole: Value,
    shift: Value,
    /// A constant that is applied after the shift.
    mask: Option<Value>,
}

struct Pair<'c> {
    c: &'c Combiner<'c>,
    at: At<'c>,
    ty: Ty,
    left: Side,
    right: Side,
    is_sum: bool,
}

pub(super) fn as_rotate(c: &Combiner, at: At, a: Value, b: Value, is_sum: bool) -> Option<Value> {
    let (d, ty) = (c.d, c.d.ty(a));
    let has_any = [Op::Rotl, Op::Rotr, Op::Fshl, Op::Fshr].into_iter().any(|op| c.has(op, ty));
    need!(has_any || !c.has_legal_operations());
    if let (Some([x]), Some([y])) = (d.as_op(a, Op::Truncate), d.as_op(b, Op::Truncate))
        && d.ty(x) == d.ty(y)
        && let Some(wide) = as_rotate(c, at, x, y, is_sum)
    {
        return Some(d.at(a).truncate(ty, wide));
    }
    let [mut first, mut second] = [a, b].map(|whole| match d.as_op(whole, Op::And) {
        Some([shift, mask]) if d.is_int_constant(mask) => Side { whole, shift, mask: Some(mask) },
        _ => Side { whole, shift: whole, mask: None },
    });
    second.shift = hidden_shift(at, first.shift, second.shift).unwrap_or(second.shift);
    first.shift = hidden_shift(at, second.shift, first.shift).unwrap_or(first.shift);
    let (left, right) = match (d.op(first.shift), d.op(second.shift)) {
        (Op::Shl, Op::Srl) => (first, second),
        (Op::Srl, Op::Shl) => (second, first),
        _ => return None,
    };
    let pair = Pair { c, at, ty, left, right, is_sum };
    let (m, n) = (d.arg(left.shift, 1), d.arg(right.shift, 1));
    if d.all_like_amounts(m, n, |m, n| m + n == ty.scalar_bits()) {
        return pair.by_constants().map(|rotated| pair.masked(rotated));
    }
    need!(has_any && left.mask.is_none() && right.mask.is_none());
    pair.by_variables()
}

/// Writes `merged` as the shift that completes `opposite`, if it is that shift joined with the operation beneath.
fn hidden_shift(at: At, opposite: Value, merged: Value) -> Option<Value> {
    let d = at.d;
    take!(d, opposite, ((Shl Srl) shifted {amount (Amount gone)}));
    let bits = bits_of(d, shifted);
    let (shift, arithmetic) = if d.op(opposite) == Op::Srl { (Op::Shl, Op::Mul) } else { (Op::Srl, Op::Udiv) };
    if shift == Op::Shl && gone == bits - 1 && d.as_op(merged, Op::Add) == Some([shifted; 2]) {
        return Some(at.shift_by(Op::Shl, shifted, 1));
    }
    let op = d.op(merged);
    take!(d, merged, (({shift} {arithmetic}) x (Splat whole)));
    take!(d, shifted, (({op}) (= x) (Splat part)));
    need!((1..=bits).contains(&gone) && !whole.is_zero() && !part.is_zero());
    let (wanted, width) = (bits - gone, whole.bits().max(part.bits()));
    let (whole, part) = (whole.zext(width), part.zext(width));
    need!(if op == shift {
        part == whole - i64::from(wanted)
    } else {
        whole.trailing_zeros() >= wanted && whole.lshr(wanted) == part
    });
    Some(at.binary(shift, shifted, at.int(d.ty(amount), wanted)))
}

impl Pair<'_> {
    fn has(&self, op: Op) -> bool {
        self.c.has(op, self.ty)
    }

    /// `x << m` and `y >> n`.
    fn parts(&self) -> [[Value; 2]; 2] {
        [self.left, self.right].map(|side| self.c.d.first_args(side.shift))
    }

    fn by_constants(&self) -> Option<Value> {
        let (at, [[x, m], [y, n]]) = (self.at, self.parts());
        let has_funnel = self.has(Op::Fshl) || self.has(Op::Fshr);
        let goes_left = |op| !self.c.has_legal_operations() || self.has(op);
        if x == y && (self.has(Op::Rotl) || self.has(Op::Rotr) || !has_funnel) {
            Some(if goes_left(Op::Rotl) { at.binary(Op::Rotl, x, m) } else { at.binary(Op::Rotr, x, n) })
        } else if has_funnel {
            let (op, amount) = if goes_left(Op::Fshl) { (Op::Fshl, m) } else { (Op::Fshr, n) };
            Some(at.node(op, self.ty, [x, y, amount]))
        } else {
            self.with_extra_bits()
        }
    }

    /// ((y | z) << m) | (y >> n) => rotl(y, m) | (z << m), and the same on the other side
    fn with_extra_bits(&self) -> Option<Value> {
        let (d, at, [[x, m], [y, n]]) = (self.c.d, self.at, self.parts());
        need!(d.legal.is_legal(self.ty) && d.has_one_use(self.left.whole) && d.has_one_use(self.right.whole));
        [(x, y, Op::Shl, m), (y, x, Op::Srl, n)].into_iter().find_map(|(both, rotated, shift, amount)| {
            take!(d, both, [~Or (= rotated) extra]);
            Some(at.or(at.binary(Op::Rotl, rotated, m), at.binary(shift, extra, amount)))
        })
    }

    /// Each side's mask applies only to the bits that come from that side.
    fn masked(&self, rotated: Value) -> Value {
        let (at, [[_, m], [_, n]]) = (self.at, self.parts());
        if self.left.mask.is_none() && self.right.mask.is_none() {
            return rotated;
        }
        let ones = at.all_ones(self.ty);
        let mut kept = ones;
        for (mask, other_shift, amount) in [(self.left.mask, Op::Srl, n), (self.right.mask, Op::Shl, m)] {
            if let Some(mask) = mask {
                kept = at.and(kept, at.or(mask, at.binary(other_shift, ones, amount)));
            }
        }
        at.and(rotated, kept)
    }

    fn by_variables(&self) -> Option<Value> {
        let (d, at, [[x, m], [y, n]]) = (self.c.d, self.at, self.parts());
        need!(x == y || self.has(Op::Fshl) || self.has(Op::Fshr));
        let is_resized = |it| d.op(it).extension().is_some() || d.op(it) == Op::Truncate;
        let [up, down] = if is_resized(m) && is_resized(n) { [m, n].map(|it| d.arg(it, 0)) } else { [m, n] };
        // The direction whose amount is the plain one is preferred.
        let make = |ops: [Op; 2], plain: usize, sources: &[Value]| {
            let side = if self.has(ops[plain]) { plain } else { 1 - plain };
            at.node(ops[side], self.ty, [sources, &[[m, n][side]]].concat())
        };
        let is_plain = |side: usize| self.are_complements([up, down][side], [down, up][side], x == y);
        if x == y
            && (self.has(Op::Rotl) || self.has(Op::Rotr))
            && let Some(side) = (0..2).find(|&side| is_plain(side))
        {
            return Some(make([Op::Rotl, Op::Rotr], side, &[x]));
        }
        let funnel = |side| is_plain(side).then(|| make([Op::Fshl, Op::Fshr], side, &[x, y]));
        funnel(0).or_else(|| self.in_two_steps(up, down)).or_else(|| funnel(1))
    }

    /// A shift by 1 and then by `amount ^ (width - 1)`, which is how `width - amount` is kept in range.
    fn in_two_steps(&self, up: Value, down: Value) -> Option<Value> {
        let (d, ty, [[x, m], [y, n]]) = (self.c.d, self.ty, self.parts());
        need!(ty.scalar_bits().is_power_of_two());
        let is_flipped = |flipped, amount| {
            let top = d.as_op(flipped, Op::Xor).and_then(|[of, top]| d.repeated_int(top).filter(|_| of == amount));
            top.is_some_and(|top| top.to_u64() == Some(u64::from(ty.scalar_bits()) - 1))
        };
        let has = |op| d.legal.is_native_or_custom(op, ty);
        if fits!(d, y, (Srl _ 1)) && is_flipped(down, up) && has(Op::Fshl) {
            return Some(self.at.node(Op::Fshl, ty, [x, d.arg(y, 0), m]));
        }
        need!((fits!(d, x, (Shl _ 1)) || fits!(d, x, (Add z z))) && is_flipped(up, down) && has(Op::Fshr));
        Some(self.at.node(Op::Fshr, ty, [d.arg(x, 0), y, n]))
    }

    /// Whether `rest` is the width less `amount`. In a rotate, only their low bits count.
    fn are_complements(&self, mut amount: Value, mut rest: Value, is_rotate: bool) -> bool {
        let (d, bits) = (self.c.d, self.ty.scalar_bits());
        let log = bits.ilog2();
        let low_bits = |value| {
            need!(bits_of(d, value) >= log);
            d.stand_in(value, &Int::low_ones(bits_of(d, value), log))
        };
        let bare = if is_rotate && !self.is_sum && bits.is_power_of_two() { low_bits(rest) } else { None };
        rest = bare.unwrap_or(rest);
        let mut total = || {
            take!(d, rest, (Sub (Splat k) taken));
            if bare.is_some() {
                amount = low_bits(amount).unwrap_or(amount);
            }
            if amount == taken || d.as_op(taken, Op::Truncate) == Some([amount]) {
                return Some(k);
            }
            take!(d, amount, (Add (= taken) (Splat j)));
            Some(j + k)
        };
        total().is_some_and(|sum| {
            if bare.is_some() { sum.trailing_zeros() >= log } else { sum.to_u64() == Some(bits.into()) }
        })
    }
}
