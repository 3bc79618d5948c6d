//! Shifts and masks that swap the bytes of 16-bit halves.

use super::common::*;

/// One byte's way: a shift by 8 with a constant mask before it, after it, or nowhere.
struct Move {
    source: Value,
    is_left: bool,
    mask: Mask,
}

#[derive(Clone, Copy, PartialEq)]
enum Mask {
    None,
    Before(u64),
    After(u64),
}

fn as_masked(d: &Dag, value: Value) -> Option<(Value, u64)> {
    let [x, mask] = d.as_op(value, Op::And)?;
    Some((x, d.u64(mask)?))
}

impl Move {
    /// `inner_is_lone` asks that the nodes inside have no other use, as the outermost never may.
    fn of(d: &Dag, value: Value, inner_is_lone: bool) -> Option<Move> {
        let after = as_masked(d, value);
        let shift = after.map_or(value, |(shift, _)| shift);
        take!(d, shift, ((Shl Srl) shifted 8));
        let is_free = |inner| !inner_is_lone || d.has_one_use(inner);
        need!(d.has_one_use(value) && is_free(shift));
        let (source, mask) = match after {
            Some((_, mask)) => (shifted, Mask::After(mask)),
            None if d.op(shifted) != Op::And => (shifted, Mask::None),
            None => as_masked(d, shifted).filter(|_| is_free(shifted)).map(|(x, mask)| (x, Mask::Before(mask)))?,
        };
        Some(Move { source, is_left: d.op(shift) == Op::Shl, mask })
    }

    /// The byte that its mask keeps, if it moves a byte to the other end of its half.
    fn masked_byte(&self) -> Option<usize> {
        let (mask, is_high) = match self.mask {
            Mask::None => return None,
            Mask::Before(mask) => (mask, !self.is_left),
            Mask::After(mask) => (mask, self.is_left),
        };
        // The shift clears or drops the low byte anyway.
        let mask = if is_high && mask == 0xffff { 0xff00 } else { mask };
        (0..4).find(|byte| mask == 0xff << (8 * byte) && (byte % 2 == 1) == is_high)
    }
}

/// (x << 8) | (x >> 8) in 16 bits => bswap(x) >> the other bits. `needs_high_bits` is false if those are masked away.
pub(super) fn swapped_low_half(c: &Combiner, or: Node, needs_high_bits: bool) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(or), c.d.ty(or));
    need!(c.has_legal_operations() && [Ty::I16, Ty::I32, Ty::I64].contains(&ty));
    need!(d.legal.is_native_or_custom(Op::Bswap, ty));
    let (a, b) = (Move::of(d, d.arg(or, 0), true)?, Move::of(d, d.arg(or, 1), true)?);
    let (up, down) = if a.is_left { (a, b) } else { (b, a) };
    need!(up.is_left && !down.is_left && up.source == down.source);
    need!([&up, &down].iter().all(|it| it.mask == Mask::None || it.masked_byte().is_some_and(|byte| byte < 2)));
    let bits = ty.width();
    if bits == 16 {
        return Some(at.unary(Op::Bswap, up.source));
    }
    let strays = Int::low_ones(bits, if needs_high_bits { bits } else { 24 }) & !Int::low_ones(bits, 16);
    need!(
        (up.mask != Mask::None || !needs_high_bits)
            && (down.mask != Mask::None || d.are_bits_zero(down.source, &strays))
    );
    Some(at.shift_by(Op::Srl, at.unary(Op::Bswap, up.source), bits - 16))
}

impl Combiner<'_> {
    /// For a user that wants only the low 16 bits of `or`.
    pub(crate) fn as_low_byte_swap(&self, or: Node) -> Option<Value> {
        swapped_low_half(self, or, false)
    }
}

/// The bytes of both halves of a word swapped => bswap(x), rotated by 16
pub(super) fn swapped_halves(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    need!(c.has_legal_operations() && ty == Ty::I32 && d.legal.is_native_or_custom(Op::Bswap, ty));
    let swapped = at.unary(Op::Bswap, one_by_one(d, node)?);
    Some(at.or(at.shift_by(Op::Shl, swapped, 16), at.shift_by(Op::Srl, swapped, 16)))
}

/// The sources of the four bytes that have been met so far.
struct Bytes<'d> {
    d: &'d Dag,
    sources: [Option<Node>; 4],
}

impl Bytes<'_> {
    fn one(&mut self, value: Value) -> bool {
        let Some((byte, it)) = Move::of(self.d, value, false).and_then(|it| Some((it.masked_byte()?, it))) else {
            return false;
        };
        let is_new = self.sources[byte].is_none();
        self.sources[byte].get_or_insert(it.source.node);
        is_new
    }

    fn two(&mut self, value: Value) -> bool {
        let d = self.d;
        if fits!(d, value, (Srl (Bswap _) 16)) {
            self.sources[..2].fill(Some(d.arg(d.arg(value, 0), 0).node));
            return true;
        }
        d.as_op(value, Op::Or).is_some_and(|[a, b]| self.one(a) && self.one(b))
    }
}

/// As in llc, the bytes that a failed attempt has met stay met.
fn one_by_one(d: &Dag, node: Node) -> Option<Value> {
    let (mut bytes, [a, b]) = (Bytes { d, sources: [None; 4] }, d.first_args(node));
    if bytes.two(a) {
        need!(bytes.two(b));
    } else {
        let [x, y] = d.as_op(a, Op::Or)?;
        need!(bytes.one(b) && (bytes.one(y) && bytes.two(x) || bytes.one(x) && bytes.two(y)));
    }
    let source = bytes.sources[0]?;
    (bytes.sources == [Some(source); 4]).then_some(source.into())
}
