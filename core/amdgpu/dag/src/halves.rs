//! A vector's load or store as two. The first takes a power of two of the lanes.

use dag::{Load, Store};

use crate::prelude::*;

/// One lane that is left over is a scalar.
fn half_types(ty: Ty) -> [Ty; 2] {
    let low = ty.lane_count().div_ceil(2).next_power_of_two();
    let rest = ty.lane_count() - low;
    [ty.with_lanes(low), if rest == 1 { ty.element() } else { ty.with_lanes(rest) }]
}

fn split(at: At, vector: Value) -> [Value; 2] {
    let ty = at.d.ty(vector);
    let [low, high] = half_types(ty);
    let first = at.subvector(low, vector, 0);
    let second = if !high.is_vector() {
        at.lane(vector, low.lane_count())
    } else if ty.lane_count().is_multiple_of(high.lane_count()) {
        at.subvector(high, vector, low.lane_count())
    } else {
        at.build(
            high,
            (low.lane_count()..ty.lane_count()).map(|lane| at.d.at(vector).lane(vector, lane)).collect::<Values>(),
        )
    };
    [first, second]
}

fn describe_half(d: &Dag, whole: &MemOperand, address: Value, offset: u64, ty: Ty) -> MemOperand {
    let base_align = mir::align_at_offset(whole.align(), offset as i64);
    d.describe_part(&MemOperand { base_align, ..*whole }, address, offset, ty)
}

/// The value and the chain.
pub(crate) fn load_halves(d: &Dag, load: &Load) -> [Value; 2] {
    let (at, ty) = (d.at(load.node), d.ty(load.node));
    if ty.lane_count() == 2 {
        return d.load_lanes(load);
    }
    // llc makes these and drops them, which decides the order of their indices among the nodes.
    split(at, load.value());
    let (types, stored) = (half_types(ty), half_types(load.memory_ty));
    let half = |which: usize, address, offset| {
        let mem = describe_half(d, &load.mem, address, offset, stored[which]);
        at.extending_load(load.extension, types[which], load.chain, address, stored[which], mem)
    };
    let size = stored[0].store_size();
    let [low, high] = [half(0, load.address, 0), half(1, at.offset_within(load.address, size), size)];
    let whole = if types[0] == types[1] {
        at.concat(ty, [low, high])
    } else {
        let op = if types[1].is_vector() { Op::InsertSubvector } else { Op::InsertVectorElt };
        at.node(op, ty, [at.insert_subvector(at.poison(ty), low, 0), high, at.index(types[0].lane_count())])
    };
    [whole, at.join([low.result(1), high.result(1)])]
}

pub(crate) fn store_halves(d: &Dag, store: &Store) -> Value {
    if store.memory_ty.lane_count() == 2 {
        return d.store_lanes(store);
    }
    let (at, stored) = (d.at(store.node), half_types(store.memory_ty));
    let (values, size) = (split(at, store.value), stored[0].store_size());
    let halves =
        [(0, store.address, 0), (1, at.offset_within(store.address, size), size)].map(|(which, address, offset)| {
            let mem = describe_half(d, &store.mem, address, offset, stored[which]);
            at.truncating_store(store.chain, values[which], address, stored[which], mem)
        });
    at.join(halves)
}
