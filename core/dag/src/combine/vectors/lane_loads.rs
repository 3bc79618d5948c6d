//! The only lane that is taken from a loaded vector is loaded alone.

use super::index;
use crate::Load;
use crate::prelude::*;

pub(super) fn load_one_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let [mut vector, mut place] = d.first_args(node);
    let shape = d.ty(vector);
    if let Some([source]) = d.as_op(vector, Op::Bitcast) {
        if !d.has_one_use(vector) || !d.ty(source).is_vector() || d.ty(source).scalar_bits() < shape.scalar_bits() {
            return None;
        }
        vector = source;
    }
    let sole_load =
        |value: Value| d.as_plain_load(value).filter(|load| d.has_one_use(load.value()) && load.mem.is_simple());
    let Some(number) = index(d, node, 1) else {
        let load = sole_load(vector).filter(|load| !c.has_legal_operations() && !d.depends_on(place, load.node))?;
        return load_lane(c, at, ty, shape, place, &load);
    };
    // Until now, the lanes may yet come together again.
    if !c.has_legal_operations() {
        return None;
    }
    let keeps_lanes = d.ty(vector).lane_count() == shape.lane_count();
    let loaded = match d.op(vector) {
        Op::ScalarToVector if d.has_one_use(vector) && d.ty(d.arg(vector, 0)) == d.ty(vector).element() => {
            d.arg(vector, 0)
        }
        Op::VectorShuffle if d.has_one_use(vector) && keeps_lanes => {
            let from = d.shuffle_mask(vector)?[number as usize]?;
            let source = d.arg(vector, (from / shape.lane_count()) as usize);
            let source = d.as_op(source, Op::Bitcast).filter(|_| d.has_one_use(source)).map_or(source, |[inner]| inner);
            d.as_plain_load(source)?;
            place = at.int(d.ty(place), from % shape.lane_count());
            source
        }
        Op::ConcatVectors if keeps_lanes && shape.element() == ty && d.legal.is_legal(d.ty(vector).element()) => {
            let size = d.ty(d.arg(vector, 0)).lane_count();
            let args = [d.arg(vector, (number / size) as usize), at.int(d.ty(place), number % size)];
            return Some(at.node(Op::Bitcast, ty, [at.node(Op::ExtractVectorElt, d.ty(vector).element(), args)]));
        }
        _ => vector,
    };
    load_lane(c, at, shape.element(), shape, place, &sole_load(loaded)?)
}

/// A value of type `ty` from the lane at `place` of what `load` reads, seen as `shape`.
fn load_lane(c: &Combiner, at: At, ty: Ty, shape: Ty, place: Value, load: &Load) -> Option<Value> {
    let (d, lane, space) = (c.d, shape.element(), load.mem.address_space);
    let offset = d.u64(place).map(|number| (number * lane.store_size()) as i64);
    let align = mir::align_at_offset(load.mem.align(), offset.unwrap_or(lane.store_size() as i64));
    if !lane.is_whole_bytes()
        || !d.legal.is_native_or_custom(Op::Load, lane)
        || !c.gains_from_narrower_load(load, lane)
        || !d.is_fast_access(lane, space, align)
    {
        return None;
    }
    let address = d.lane_address(load.address, shape, place, Flags::NO_UNSIGNED_WRAP | Flags::IN_BOUNDS);
    let pointee = offset.map_or(Pointee::somewhere_in(space), |offset| Pointee::of(&load.mem).plus(offset));
    let mem = MemOperand { alias: load.mem.alias, ..d.describe(address, pointee, lane, align, load.mem.flags) };
    let has_zeros = d.legal.extending_load(Extension::Zero, ty, lane) == Action::Legal;
    let new =
        at.extending_load(if has_zeros { Extension::Zero } else { Extension::Any }, ty, load.chain, address, lane, mem);
    d.order_like(load, new);
    Some(new)
}
