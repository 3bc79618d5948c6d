//! Cuts loads and stores down to what one instruction moves in their address space.
//!
//! ```text
//! v8i32 = load global p   =>   concat_vectors (v4i32 load p), (v4i32 load p + 16)
//! ```

use amdgpu::access::{NO_CLOBBER, has_uniform_address};
use amdgpu::address_space::{CONSTANT, CONSTANT_32_BIT, FLAT, GLOBAL, LOCAL, PRIVATE, REGION};
use amdgpu::info::Input;
use amdgpu::subtarget::Generation;
use dag::{Load, Store};
use ir_analysis::costs;
use support::Flag;

use crate::halves::{load_halves, store_halves};
use crate::prelude::*;

pub(crate) const SCALAR_GLOBAL_LOADS: Flag<bool> = Flag::switch(
    "amdgpu-scalarize-global-loads",
    true,
    "Loads into SGPRs from a uniform global address, where nothing may have written before.",
);

/// What becomes of a vector's access that no instruction makes.
enum Cut {
    Halves,
    /// Three lanes are loaded as four where that is safe. Anything else goes in halves.
    PaddedOrHalves,
    Lanes,
    ForAlignment,
}

pub(super) fn load(st: &Subtarget, d: &Dag, load: &Load) -> Option<Value> {
    let (at, stored) = (d.at(load.node), load.memory_ty);
    if load.extension.is_none() && stored == Ty::I1 {
        let byte = at.extending_load(Extension::Any, Ty::I32, load.chain, load.address, Ty::I8, load.mem);
        return Some(at.merge([at.truncate(Ty::I1, byte), byte.result(1)]));
    }
    Some(at.merge(match cut(st, d, load.node, stored, &load.mem)? {
        Cut::PaddedOrHalves if can_pad(d, load) => load_padded(d, load),
        Cut::PaddedOrHalves | Cut::Halves => load_halves(d, load),
        Cut::Lanes => d.load_lanes(load),
        Cut::ForAlignment => d.load_unaligned(load),
    }))
}

pub(super) fn store(st: &Subtarget, d: &Dag, store: &Store) -> Option<Value> {
    if store.memory_ty == Ty::I1 {
        let at = d.at(store.node);
        let wide = at.resize(Extension::Sign, Ty::I32, store.value);
        return Some(at.truncating_store(store.chain, wide, store.address, Ty::I1, store.mem));
    }
    Some(match cut(st, d, store.node, store.memory_ty, &store.mem)? {
        Cut::PaddedOrHalves | Cut::Halves => store_halves(d, store),
        Cut::Lanes => d.store_lanes(store),
        Cut::ForAlignment => d.store_unaligned(store),
    })
}

fn cut(st: &Subtarget, d: &Dag, node: Node, ty: Ty, mem: &MemOperand) -> Option<Cut> {
    if !ty.is_vector() {
        return None;
    }
    let (lanes, is_store) = (ty.lane_count(), d.op(node) == Op::Store);
    let trips_over_lds = st.has(Feature::LdsMisalignedBug) && !st.has(Feature::Cumode) && mem.address_space == FLAT;
    if trips_over_lds && ty.bits() > 32 && mem.align() < ty.store_size() {
        return Some(Cut::Halves);
    }
    let space = strictest_space(st, d, mem.address_space);
    if !is_store && lanes < 32 && can_be_scalar(d, node, space, mem) {
        let exists = lanes.is_power_of_two() || lanes == 3 && st.has(Feature::ScalarDwordx3Loads);
        return (!exists).then_some(Cut::PaddedOrHalves);
    }
    let up_to = |most: u32, has_three: bool| match lanes {
        _ if lanes > most => Some(Cut::Halves),
        3 if !has_three => Some(Cut::PaddedOrHalves),
        _ => None,
    };
    let aligned = || (!d.allows_access(ty, mem.address_space, mem.align())).then_some(Cut::ForAlignment);
    match space {
        GLOBAL | FLAT if is_store => up_to(4, st.has_three_dword_accesses()).or_else(aligned),
        GLOBAL | FLAT | CONSTANT | CONSTANT_32_BIT if !is_store => up_to(4, st.has_three_dword_accesses()),
        PRIVATE => match st.max_private_element_size(false) / 4 {
            1 => Some(Cut::Lanes),
            most => up_to(most, if is_store { st.has_flat_scratch() } else { st.has_three_dword_accesses() }),
        },
        LOCAL | REGION => {
            let speed = d.hooks::<dyn costs::Hooks>().misaligned_speed(ty.width(), space, mem.align());
            speed.is_none_or(|speed| speed <= 1).then_some(Cut::Halves)
        }
        _ if is_store => None,
        _ => aligned(),
    }
}

/// Before GFX9 a flat access that may reach scratch has its limits.
fn strictest_space(st: &Subtarget, d: &Dag, space: u32) -> u32 {
    if space != FLAT || st.generation() >= Generation::Gfx9 {
        return space;
    }
    let func = d.func();
    if !func.info().is_entry || func.info().inputs.wants(Input::FlatScratchInit) { PRIVATE } else { GLOBAL }
}

fn can_be_scalar(d: &Dag, load: Node, space: u32, mem: &MemOperand) -> bool {
    let is_unchanged = mem.is_simple() && mem.flags.intersects(MemFlags::INVARIANT | NO_CLOBBER);
    let is_cached = match space {
        GLOBAL => is_unchanged && d.get(SCALAR_GLOBAL_LOADS),
        _ => matches!(space, CONSTANT | CONSTANT_32_BIT),
    };
    is_cached && mem.align() >= 4 && (!d.is_divergent(load) || has_uniform_address(&d.func(), mem))
}

/// With an alignment of 8 the fourth lane is on the same page as the third.
fn can_pad(d: &Dag, load: &Load) -> bool {
    load.memory_ty.lane_count() == 3 && (load.mem.align() >= 8 || Pointee::of(&load.mem).is_readable(&d.ir, 16))
}

fn load_padded(d: &Dag, load: &Load) -> [Value; 2] {
    let (at, ty, stored) = (d.at(load.node), d.ty(load.node), load.memory_ty.with_lanes(4));
    let mem = d.describe(load.address, Pointee::of(&load.mem), stored, load.mem.align(), load.mem.flags);
    let wide = at.extending_load(load.extension, ty.with_lanes(4), load.chain, load.address, stored, mem);
    [at.subvector(ty, wide, 0), wide.result(1)]
}

/// Outside LDS the instruction takes the new value and the expected one in one row of registers.
pub(super) fn compare_and_swap(d: &Dag, node: Node) -> Option<Value> {
    let (at, ty, access, [chain, address, old, new]) = (d.at(node), d.ty(node), d.access(node)?, d.first_args(node));
    if !matches!(access.mem.address_space, FLAT | GLOBAL | CONSTANT | 10..) {
        return Some(node.into());
    }
    let args = [chain, address, at.build(ty.with_lanes(2), [new, old])];
    Some(at.accessing(node::ATOMIC_CMP_SWAP, d.types(node), args, Access { ty, ..access }))
}

/// A prefetch that has no instruction is dropped.
pub(super) fn prefetch(st: &Subtarget, d: &Dag, node: Node) -> Option<Value> {
    let (is_data, has_scalar) = (!d.is_zero(d.arg(node, 4)), st.has(Feature::SafeSmemPrefetch));
    let is_reachable = match d.access(node)?.mem.address_space {
        FLAT | GLOBAL | CONSTANT => has_scalar || is_data,
        space => space == CONSTANT_32_BIT && has_scalar,
    };
    let has_operand = !d.is_divergent(node) || is_data && st.has(Feature::VmemPrefInsts);
    (is_reachable && has_operand).then_some(node.into())
}
