//! One load or store as several: lane by lane, or in pieces that need less alignment.

use crate::prelude::*;
use crate::{Load, Store};

impl Dag {
    /// The value and the chain of a vector's load, from loads of its lanes.
    pub fn load_lanes(&self, load: &Load) -> [Value; 2] {
        let (at, ty, stored) = (self.at(load.node), self.ty(load.node), load.memory_ty.element());
        if !stored.is_whole_bytes() {
            return self.load_packed_lanes(load);
        }
        let mut address = load.address;
        let mut lanes = Vec::new();
        for lane in 0..u64::from(ty.lane_count()) {
            let mem = self.describe_part(&load.mem, address, lane * stored.store_size(), stored);
            lanes.push(at.extending_load(load.extension, ty.element(), load.chain, address, stored, mem));
            address = at.offset_within(address, stored.store_size());
        }
        let chain = at.join(lanes.iter().map(|lane| lane.result(1)).collect::<Vec<_>>());
        [at.build(ty, lanes), chain]
    }

    /// Lanes that are not whole bytes lie in memory as the bits of one integer.
    fn load_packed_lanes(&self, load: &Load) -> [Value; 2] {
        let (at, ty, stored) = (self.at(load.node), self.ty(load.node), load.memory_ty.element());
        let (packed, whole) = (load.memory_ty.as_one_int(), Ty::int(load.memory_ty.store_size() as u32 * 8));
        let mask = at.constant(whole, &Int::low_ones(whole.width(), stored.width()));
        let mem = self.describe_part(&load.mem, load.address, 0, packed);
        let bits = at.extending_load(Extension::Any, whole, load.chain, load.address, packed, mem);
        let lanes = (0..ty.lane_count()).map(|lane| {
            let lane = at.truncate(stored, at.and(at.shift_by(Op::Srl, bits, lane * stored.width()), mask));
            load.extension.map_or(lane, |extension| at.extend(extension, ty.element(), lane))
        });
        [at.build(ty, lanes.collect::<Vec<_>>()), bits.result(1)]
    }

    pub fn store_lanes(&self, store: &Store) -> Value {
        let (at, stored, lanes) = (self.at(store.node), store.memory_ty.element(), 0..store.memory_ty.lane_count());
        if !stored.is_whole_bytes() {
            let packed = store.memory_ty.as_one_int();
            let bits = lanes.fold(at.zero(packed), |bits, lane| {
                let wide = at.extend(Extension::Zero, packed, at.truncate(stored, at.lane(store.value, lane)));
                at.or(bits, at.shl(wide, at.int(packed, lane * stored.width())))
            });
            return at.store(
                store.chain,
                bits,
                store.address,
                self.describe_part(&store.mem, store.address, 0, packed),
            );
        }
        let stores = lanes.map(|lane| {
            let (value, offset) = (at.lane(store.value, lane), u64::from(lane) * stored.store_size());
            let address = at.offset_within(store.address, offset);
            at.truncating_store(
                store.chain,
                value,
                address,
                stored,
                self.describe_part(&store.mem, address, offset, stored),
            )
        });
        at.join(stores.collect::<Vec<_>>())
    }

    /// The value and the chain of a load whose alignment the target does not take.
    pub fn load_unaligned(&self, load: &Load) -> [Value; 2] {
        let (at, ty) = (self.at(load.node), self.ty(load.node));
        if !ty.is_scalar_int() {
            return self.load_as_integer(load);
        }
        let half = Ty::int(load.memory_ty.width() / 2);
        let piece = |extension, address, offset| {
            at.extending_load(
                extension,
                ty,
                load.chain,
                address,
                half,
                self.describe_part(&load.mem, address, offset, half),
            )
        };
        let low = piece(Extension::Zero, load.address, 0);
        let address = at.offset_within(load.address, half.store_size());
        let high = piece(load.extension.unwrap_or(Extension::Zero), address, half.store_size());
        [at.or(at.shift_by(Op::Shl, high, half.width()), low), at.join([low.result(1), high.result(1)])]
    }

    fn load_as_integer(&self, load: &Load) -> [Value; 2] {
        let (at, ty, bits) = (self.at(load.node), self.ty(load.node), load.memory_ty.as_one_int());
        if !self.legal.is_legal(bits) || !self.legal.is_legal(load.memory_ty) {
            return self.load_by_way_of_stack(load);
        }
        if ty.is_vector() && !self.legal.is_native_or_custom(Op::Load, bits) {
            return self.load_lanes(load);
        }
        let new = at.load(bits, load.chain, load.address, load.mem);
        let value = at.node(Op::Bitcast, load.memory_ty, [new]);
        let widen = if ty.holds_floats() { Op::FpExtend } else { Op::AnyExtend };
        [if ty == load.memory_ty { value } else { at.node(widen, ty, [value]) }, new.result(1)]
    }

    pub fn store_unaligned(&self, store: &Store) -> Value {
        let (at, ty) = (self.at(store.node), self.ty(store.value));
        let first = |ty| self.describe_bare_part(&store.mem, store.address, 0, ty);
        if !store.memory_ty.is_scalar_int() {
            let bits = ty.as_one_int();
            return if !self.legal.is_legal(bits) {
                self.store_by_way_of_stack(store)
            } else if ty.is_vector() && !self.legal.is_native_or_custom(Op::Store, bits) {
                self.store_lanes(store)
            } else {
                at.store(store.chain, at.node(Op::Bitcast, bits, [store.value]), store.address, first(bits))
            };
        }
        let half = Ty::int(store.memory_ty.width().div_ceil(2).next_power_of_two());
        let amount = at.shift_amount(ty, half.width());
        let is_constant = matches!(self.data(store.value), Data::Int(_));
        let low = if is_constant { at.zero_extend_in_place(store.value, half) } else { store.value };
        let high = at.srl(store.value, amount);
        let low = at.truncating_store(store.chain, low, store.address, half, first(half));
        let address = at.offset_within(store.address, half.store_size());
        let mem = self.describe_part(&store.mem, address, half.store_size(), half);
        at.join([low, at.truncating_store(store.chain, high, address, half, mem)])
    }

    /// The address of a lane of a vector in memory. An index beyond the end is brought inside.
    pub fn lane_address(&self, address: Value, vector: Ty, index: Value, flags: Flags) -> Value {
        let (at, ty, last) = (self.at(index), self.ty(address), vector.lane_count() - 1);
        let clamp = if vector.lane_count().is_power_of_two() { Op::And } else { Op::Umin };
        let index = at.binary(clamp, at.resize(Extension::Zero, ty, index), at.int(ty, last));
        at.flagged(flags).pointer_sum(address, at.mul(index, at.int(ty, vector.scalar_bits() / 8)))
    }
}
