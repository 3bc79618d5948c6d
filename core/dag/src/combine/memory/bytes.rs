//! One value that is loaded or stored piece by piece becomes one access.

use crate::memory::Address;
use crate::prelude::*;
use crate::{Load, Store};

const DEEPEST: u32 = 10;

/// Where a byte of a value comes from.
#[derive(Clone, Copy)]
enum Byte {
    Zero,
    Loaded { load: Load, lane: u32, byte: u32 },
}

/// The search for one byte.
#[derive(Clone, Copy)]
struct Wanted {
    byte: u32,
    depth: u32,
    /// Its place before the last shift, which must lie in any lane that it is taken from.
    place: u32,
    lane: Option<u32>,
}

fn bytes_of(ty: Ty) -> Option<u32> {
    ty.scalar_bits().is_multiple_of(8).then_some(ty.scalar_bits() / 8)
}

fn source_of(d: &Dag, value: Value, wanted: Wanted) -> Option<Byte> {
    let (op, size) = (d.op(value), bytes_of(d.ty(value))?);
    let is_shared = wanted.depth > 0 && !d.has_one_use(value) && !(op == Op::Load && d.ty(value).is_vector());
    if wanted.depth == DEEPEST || is_shared || op != Op::Load && wanted.lane.is_some() {
        return None;
    }
    let Wanted { byte, .. } = wanted;
    let deeper = Wanted { depth: wanted.depth + 1, ..wanted };
    let operand = |slot, wanted| source_of(d, d.arg(value, slot), wanted);
    match op {
        Op::Or => match (operand(0, Wanted { place: 0, ..deeper })?, operand(1, Wanted { place: 0, ..deeper })?) {
            (Byte::Zero, other) | (other, Byte::Zero) => Some(other),
            _ => None,
        },
        Op::Shl => {
            let bits = d.int(d.arg(value, 1))?.limited(u32::MAX);
            match byte.checked_sub(bits / 8) {
                _ if !bits.is_multiple_of(8) => None,
                Some(lower) => operand(0, Wanted { byte: lower, place: byte, ..deeper }),
                None => Some(Byte::Zero),
            }
        }
        Op::AnyExtend | Op::SignExtend | Op::ZeroExtend if byte >= bytes_of(d.ty(d.arg(value, 0)))? => {
            (op == Op::ZeroExtend).then_some(Byte::Zero)
        }
        Op::AnyExtend | Op::SignExtend | Op::ZeroExtend => operand(0, deeper),
        Op::Bswap => operand(0, Wanted { byte: size - byte - 1, ..deeper }),
        Op::ExtractVectorElt => {
            let (lane, size) = (d.int(d.arg(value, 1))?.limited(u32::MAX), bytes_of(d.ty(d.arg(value, 0)))?);
            if byte < size && wanted.place / size == lane {
                operand(0, Wanted { lane: Some(lane), ..deeper })
            } else {
                None
            }
        }
        _ => {
            let load = d.as_load(value).filter(|load| load.mem.is_simple())?;
            if byte < bytes_of(load.memory_ty)? {
                return Some(Byte::Loaded { load, lane: wanted.lane.unwrap_or(0), byte });
            }
            (load.extension == Some(Extension::Zero)).then_some(Byte::Zero)
        }
    }
}

/// Whether pieces of `step` bytes at these offsets lie next to each other in falling order, if they do in either.
fn is_reversed(offsets: &[i64], step: i64) -> Option<bool> {
    let steps_by = |step| offsets.windows(2).all(|pair| pair[1].wrapping_sub(pair[0]) == step);
    [false, true].into_iter().find(|&reversed| offsets.len() > 1 && steps_by(if reversed { -step } else { step }))
}

impl Combiner<'_> {
    /// p[0] | p[1] << 8 => one load, with a byte swap if the order is the other one
    pub(crate) fn load_from_bytes(&self, node: Node) -> Option<Value> {
        let (d, at, ty) = (self.d, self.d.at(node), self.d.ty(node));
        if !matches!(ty, Ty::I16 | Ty::I32 | Ty::I64) {
            return None;
        }
        let source = |byte| source_of(d, node.into(), Wanted { byte, depth: 0, place: byte, lane: None });
        let mut sources = (0..ty.width() / 8).map(source).collect::<Option<Vec<Byte>>>()?;
        while sources.pop_if(|it| matches!(it, Byte::Zero)).is_some() {}
        let mut loads: Vec<(Load, u32, Address)> = Vec::new();
        for source in sources {
            let Byte::Loaded { load, lane, byte } = source else { return None };
            let within = i64::from(lane) * i64::from(load.memory_ty.scalar_bits() / 8) + i64::from(byte);
            loads.push((load, byte, Address::of(d, load.address).plus(within)));
        }
        let (highest, _, base) = *loads.last()?;
        let offsets = loads.iter().map(|(_, _, address)| base.distance_to(d, address)).collect::<Option<Vec<i64>>>()?;
        let swaps = is_reversed(&offsets, 1)?;
        let (first, first_byte, _) = loads[if swaps { loads.len() - 1 } else { 0 }];
        let memory_ty = Ty::int(8 * loads.len() as u32);
        let extension = (memory_ty != ty).then_some(Extension::Zero);
        let is_native = |op| d.legal.is_native(op, ty);
        let is_late = self.has_legal_operations();
        if first_byte != 0
            || loads.iter().any(|(load, ..)| load.chain != highest.chain)
            || !d.legal.is_listed(memory_ty)
            || is_late && !d.loads_natively(extension, ty, memory_ty)
            || swaps && (is_late || extension.is_some()) && !is_native(Op::Bswap)
            || swaps && is_late && extension.is_some() && !is_native(Op::Shl)
            || !d.is_fast_as(memory_ty, &first.mem)
        {
            return None;
        }
        let mem = d.describe_afresh(&first.mem, first.address, memory_ty);
        let value = at.extending_load(extension, ty, first.chain, first.address, memory_ty, mem);
        let mut ordered = Vec::new();
        for (load, ..) in loads.iter().rev() {
            if !ordered.contains(&load.node) {
                ordered.push(load.node);
                d.order_like(load, value);
            }
        }
        Some(match ty.width() - memory_ty.width() {
            _ if !swaps => value,
            0 => at.unary(Op::Bswap, value),
            spare => at.unary(Op::Bswap, at.shift_by(Op::Shl, value, spare)),
        })
    }

    /// build_pair (load p), (load p + 4) => one load of type `ty`
    pub(crate) fn consecutive_loads(&self, pair: Node, ty: Ty) -> Option<Value> {
        let d = self.d;
        let [low, high] = d.first_args(pair).map(|half| {
            let half = if d.op(half) == Op::MergeValues { d.arg(half, half.index as usize) } else { half };
            d.as_plain_load(half).filter(|load| d.use_count(load.node) == 1)
        });
        let (low, high) = (low?, high?);
        let can_join = low.mem.address_space == high.mem.address_space
            && self.allows(Op::Load, ty)
            && d.load_follows(&high, &low, low.memory_ty.store_size(), 1)
            && d.is_fast_as(ty, &low.mem);
        can_join.then(|| d.at(pair).load(ty, low.chain, low.address, d.describe_afresh(&low.mem, low.address, ty)))
    }
}

pub(super) fn load_pair(c: &Combiner, node: Node) -> Option<Value> {
    c.consecutive_loads(node, c.d.ty(node))
}

/// The stores of one small type that lead up to `last`, and it, latest first.
fn row_of_pieces(d: &Dag, last: Store) -> Option<Vec<Store>> {
    let mut row = vec![last];
    while let Some(store) = d.as_store(row[row.len() - 1].chain) {
        row.push(store);
        let is_alike = store.memory_ty == last.memory_ty && store.mem.is_simple() && d.use_count(store.node) == 1;
        if !is_alike || row.len() as u32 * last.memory_ty.width() > 64 {
            return None;
        }
    }
    matches!(row.len(), 2 | 4 | 8).then_some(row)
}

/// The value that a store takes a piece of, and the number of that piece.
fn piece_stored(d: &Dag, store: &Store) -> Option<(Value, usize)> {
    let ([wide], width) = (d.as_op(store.value, Op::Truncate)?, store.memory_ty.width());
    let shift = d.as_op(wide, Op::Srl).or_else(|| d.as_op(wide, Op::Sra));
    let Some((whole, amount)) = shift.and_then(|[whole, amount]| Some((whole, d.int(amount)?.limited(u32::MAX))))
    else {
        return Some((wide, 0));
    };
    (amount.is_multiple_of(width) && amount <= d.ty(whole).scalar_bits() - width)
        .then_some((whole, (amount / width) as usize))
}

/// p[0] = x, p[1] = x >> 8 => one store, with a byte swap or a rotation if the order is the other one
pub(super) fn store_whole(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, last) = (c.d, c.d.at(node), c.d.as_store(node)?);
    let piece = last.memory_ty;
    if c.has_legal_operations() || !d.optimises || !matches!(piece, Ty::I8 | Ty::I16 | Ty::I32) || !last.mem.is_simple()
    {
        return None;
    }
    let row = row_of_pieces(d, last)?;
    let ty = Ty::int(row.len() as u32 * piece.width());
    let is_resized =
        |a: Value, b: Value| (d.op(a) == Op::Truncate || d.op(a).extension().is_some()) && d.arg(a, 0) == b;
    let mut source = piece_stored(d, &last)?.0;
    let mut pieces = vec![None; row.len()];
    for store in &row {
        let (whole, number) = piece_stored(d, store)?;
        if whole != source {
            let are_akin = is_resized(source, whole) || is_resized(whole, source);
            source = if d.ty(whole).bits() > d.ty(source).bits() { whole } else { source };
            if !are_akin || d.ty(source).bits() < ty.bits() {
                return None;
            }
        }
        *pieces.get_mut(number)? = Some((store, d.distance(last.address, store.address)?));
    }
    let (stores, offsets): (Vec<&Store>, Vec<i64>) = pieces.into_iter().collect::<Option<_>>()?;
    let is_reversed = is_reversed(&offsets, piece.store_size() as i64)?;
    let first = stores[if is_reversed { stores.len() - 1 } else { 0 }];
    if !d.is_fast_as(ty, &first.mem) || is_reversed && piece != Ty::I8 && stores.len() != 2 {
        return None;
    }
    let value = match at.truncate(ty, source) {
        value if !is_reversed => value,
        value if piece == Ty::I8 => at.unary(Op::Bswap, value),
        value => at.binary(Op::Rotr, value, at.int(ty, ty.width() / 2)),
    };
    let new =
        at.store(row[row.len() - 1].chain, value, first.address, d.describe_afresh(&first.mem, first.address, ty));
    d.replace_node(node, new.node);
    Some(new)
}
