//! Logic that only moves whole bytes, as one `v_perm_b32`.
//!
//! Each byte of its selector names a byte of the second operand (0 to 3) or of the first (4 to 7), or a constant.

use super::bytes::Origin;
use super::*;

pub(super) const ZERO: u8 = 0x0c;
pub(super) const ZEROS: u32 = 0x0c0c_0c0c;
pub(super) const IDENTITY: u32 = 0x0302_0100;
/// Moves each selector from the second operand to the first.
pub(super) const FROM_FIRST: u32 = 0x0404_0404;

pub(super) fn permute(at: At, first: Value, second: Value, selector: u32) -> Value {
    at.node(node::PERM, Ty::I32, [first, second, at.int(Ty::I32, selector)])
}

fn can_permute(d: &Dag, node: Node) -> bool {
    d.ty(node) == Ty::I32 && d.is_divergent(node) && is_from(d, Generation::Gfx8)
}

/// The selector after an `and` or an `or` with a constant of whole bytes.
fn masked(op: Op, selector: u32, mask: u32) -> Option<u32> {
    need!(mask != 0 && mask.to_le_bytes().iter().all(|&byte| byte == 0 || byte == 0xff));
    Some(if op == Op::And { selector & mask | ZEROS & !mask } else { selector | mask })
}

pub(super) fn mask_into_permutation(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    take!(d, node, (() [({node::PERM}) a b selector] mask));
    Some(permute(d.at(node), a, b, masked(d.op(node), d.u64(selector)? as u32, d.u64(mask)? as u32)?))
}

/// A mask or a shift of whole bytes.
#[derive(Clone, Copy)]
struct Moved {
    source: Value,
    selector: u32,
}

impl Moved {
    fn of(d: &Dag, value: Value) -> Option<Moved> {
        take!(d, value, ((And Or Shl Srl) source constant));
        let (k, zeros, bytes) = (d.u64(constant)? as u32, u64::from(ZEROS), u64::from(IDENTITY));
        let selector = match d.op(value) {
            Op::Shl | Op::Srl if !k.is_multiple_of(8) => return None,
            Op::Shl => ((bytes << 32 | zeros).wrapping_shl(k) >> 32) as u32,
            Op::Srl => (zeros << 32 | bytes).wrapping_shr(k) as u32,
            op => masked(op, IDENTITY, k)?,
        };
        (selector != u32::MAX).then_some(Moved { source, selector })
    }

    /// `ZERO` in each byte that comes from the source.
    fn used(self) -> u32 {
        !self.selector & ZEROS
    }
}

/// Both operands, in a fixed order so that there are fewer different selectors.
fn moved_operands(d: &Dag, node: Node) -> Option<[Moved; 2]> {
    let (a, b) = (Moved::of(d, d.arg(node, 0))?, Moved::of(d, d.arg(node, 1))?);
    Some(if a.selector > b.selector { [b, a] } else { [a, b] })
}

/// A high half with a low one is left for instructions that select halves.
fn interleave([a, b]: [Moved; 2]) -> bool {
    a.used() & b.used() == 0 && (a.used(), b.used()) != (0x0c0c_0000, 0x0000_0c0c)
}

pub(super) fn and_of_bytes(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    need!(can_permute(d, node) && fits!(d, node, (And[a][b])));
    let [a, b] = moved_operands(d, node).filter(|&both| interleave(both))?;
    // llc tests only the lowest byte for zero, and then clears the selectors of the others.
    let starts_with_zero = a.selector as u8 == ZERO || b.selector as u8 == ZERO;
    let both = a.selector & b.selector & if starts_with_zero { ZERO.into() } else { u32::MAX };
    Some(permute(d.at(node), a.source, b.source, both | a.used() & FROM_FIRST))
}

pub(super) fn or_of_bytes(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    need!(
        can_permute(d, node)
            && fits!(d, node, (Or[a][b]))
            && d.users(node).into_iter().any(|user| needs_whole(d, user))
    );
    let Some([a, b]) = moved_operands(d, node) else { return gather_bytes(d, node) };
    need!(interleave([a, b]));
    let selector = a.selector & !b.used() | b.selector & !a.used() | a.used() & FROM_FIRST;
    Some(permute(d.at(node), a.source, b.source, selector))
}

/// False for a cast to a vector whose users may take it apart again.
fn needs_whole(d: &Dag, user: Node) -> bool {
    d.op(user) != Op::Bitcast || !d.ty(user).is_vector() || d.users(user).into_iter().any(|it| !d.ty(it).is_vector())
}

pub(super) fn funnel_of_bytes(c: &Combiner, node: Node) -> Option<Value> {
    need!(can_permute(c.d, node));
    gather_bytes(c.d, node)
}

/// Any tree whose four bytes come from at most two dwords.
fn gather_bytes(d: &Dag, node: Node) -> Option<Value> {
    let at = d.at(node);
    let bytes: Vec<_> = (0..4).map(|place| Origin::of(d, node.into(), place)?.byte()).collect::<Option<_>>()?;
    let first = bytes[0].dword;
    let second = bytes.iter().map(|byte| byte.dword).find(|&dword| dword != first);
    need!(bytes.iter().all(|byte| byte.dword == first || Some(byte.dword) == second));
    let places: [u8; 4] = std::array::from_fn(|i| bytes[i].place as u8 + if bytes[i].dword == first { 4 } else { 0 });
    let (selector, a) = (u32::from_le_bytes(places), first.value(at));
    if selector == IDENTITY | FROM_FIRST {
        return Some(a);
    }
    let b = second.map_or(a, |dword| dword.value(at));
    let is_same_funnel = d.op(node) == Op::Fshr && d.first_args::<2>(node).iter().all(|it| [a, b].contains(it));
    let moves_halves = places.chunks(2).all(|half| half[0].is_multiple_of(2) && half[1] == half[0] + 1);
    let packs_halves = moves_halves && is_one_half(d, a) && is_one_half(d, b);
    need!(!is_same_funnel && !packs_halves);
    Some(permute(at, a, b, selector))
}

/// Whether it is 16 bits, extended.
fn is_one_half(d: &Dag, value: Value) -> bool {
    let value = d.without_bitcasts(value);
    let narrow =
        d.as_load(value).map(|load| load.memory_ty).or_else(|| d.op(value).extension().map(|_| d.ty(d.arg(value, 0))));
    narrow.is_some_and(|ty| !ty.is_vector() && ty.bits() == 16)
}
