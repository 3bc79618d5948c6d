//! Loads and stores take the types and the alignments that the hardware has.

use amdgpu::address_space::{CONSTANT, CONSTANT_32_BIT, GLOBAL};

use crate::halves::{load_halves, store_halves};
use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Load => rules![widen_scalar_load, expose_offset, split_misaligned_load, load_dwords],
        Op::Store => rules![expose_offset, split_misaligned_store, store_dwords],
        Op::IntrinsicWChain | Op::IntrinsicVoid => rules![expose_offset],
        _ if op.is_atomic() || op.target_number().is_some() => rules![expose_offset],
        _ => &[],
    }
}

/// An integer or a vector of dwords that takes the same bytes.
pub(crate) fn as_dwords(ty: Ty) -> Ty {
    match ty.store_size() as u32 {
        bytes @ ..=4 => Ty::int(bytes * 8),
        bytes if bytes.is_multiple_of(4) => Ty::I32.with_lanes(bytes / 4),
        _ => ty,
    }
}

/// The scalar unit loads whole dwords.
fn widen_scalar_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, load) = (c.d, c.d.at(node), c.d.ty(node), c.d.as_load(node)?);
    let space = load.mem.address_space;
    let is_constant = matches!(space, CONSTANT | CONSTANT_32_BIT) || space == GLOBAL && load.mem.is_invariant();
    // Until the end, such loads may still merge with their neighbours.
    let is_due = c.is_final() || !d.legal.is_listed(load.memory_ty);
    if !is_constant || !is_due || load.mem.align() < 4 || d.is_divergent(node) || load.memory_ty.bits() >= 32 {
        return None;
    }
    let mem = MemOperand {
        flags: load.mem.flags,
        alias: load.mem.alias,
        ..d.describe_afresh(&load.mem, load.address, Ty::I32)
    };
    let (dword, narrow) = (at.load(Ty::I32, load.chain, load.address, mem), load.memory_ty.as_one_int());
    let field = match load.extension {
        Some(Extension::Any) => dword,
        Some(Extension::Sign) => at.sign_extend_in_place(dword, narrow),
        Some(Extension::Zero) | None => at.zero_extend_in_place(dword, narrow),
    };
    c.revisit(field);
    let bits = at.resize(load.extension.unwrap_or(Extension::Any), ty.as_one_int(), field);
    c.revisit(bits);
    Some(at.merge([at.node(Op::Bitcast, ty, [bits]), dword.result(1)]))
}

/// (x + 4) << 2 => (x << 2) + 16, as an address that can take the offset, though the sum has other uses
fn expose_offset(c: &Combiner, node: Node) -> Option<Value> {
    let (d, access) = (c.d, c.d.access(node).filter(|_| c.has_legal_types())?);
    let slot = if matches!(d.op(node), Op::Store | Op::IntrinsicWChain | Op::IntrinsicVoid) { 2 } else { 1 };
    let shift = *d.args(node).get(slot)?;
    let [sum, amount] = d.as_op(shift, Op::Shl)?;
    let [base, addend] = [Op::Add, Op::Ptradd, Op::Or].into_iter().find_map(|op| d.as_op(sum, op))?;
    let (offset, is_or) = (d.int(addend)?.shl(d.int(amount)?.limited(u32::MAX)), d.op(sum) == Op::Or);
    if d.use_count(sum) == 1
        || is_or && !d.have_no_common_bits(base, addend)
        || !d.hooks::<dyn dag::combine::integer::Hooks>().is_legal_address(&access, offset.to_i64()?, 0)
    {
        return None;
    }
    let at = d.at(shift);
    let flags = d.flags(shift) & Flags::NO_UNSIGNED_WRAP & if is_or { Flags::all() } else { d.flags(sum) };
    let address = at.flagged(flags).add(at.shl(base, amount), at.constant(d.ty(shift), &offset));
    Some(d.with_arg(node, slot, address).into())
}

/// What the first round may do with a whole access.
enum Fit {
    Forbidden,
    /// Its type will not be legal, and had better be dwords from the start.
    AsDwords,
    Stays,
}

fn fit(c: &Combiner, ty: Ty, mem: &MemOperand) -> Fit {
    let (d, size) = (c.d, ty.store_size());
    if c.has_legal_types() || !mem.is_simple() {
        return Fit::Stays;
    }
    if d.legal.is_legal(ty) {
        let is_allowed = mem.align() >= size || d.misaligned_is_fast(ty, mem.address_space, mem.align()).is_some();
        return if is_allowed { Fit::Stays } else { Fit::Forbidden };
    }
    let has_better = if matches!(size, 1 | 2 | 4) { ty.is_vector() } else { size.is_multiple_of(4) };
    if has_better && ty.is_whole_bytes() && ty.element() != Ty::I32 { Fit::AsDwords } else { Fit::Stays }
}

fn fitted_load(c: &Combiner, node: Node) -> Option<(dag::Load, Fit)> {
    let (d, load) = (c.d, c.d.as_plain_load(node)?);
    let has_volatile_user = d.users(node).into_iter().any(|user| d.access(user).is_some_and(|it| it.mem.is_volatile()));
    (!has_volatile_user).then(|| (load, fit(c, load.memory_ty, &load.mem)))
}

fn fitted_store(c: &Combiner, node: Node) -> Option<(dag::Store, Fit)> {
    let store = c.d.as_store(node).filter(|store| !store.truncates)?;
    Some((store, fit(c, store.memory_ty, &store.mem)))
}

/// This comes before legalising, so that the packing of the bytes can still cancel with their unpacking.
fn split_misaligned_load(c: &Combiner, node: Node) -> Option<Value> {
    let (load, Fit::Forbidden) = fitted_load(c, node)? else { return None };
    Some(c.d.at(node).merge(if load.memory_ty.is_vector() {
        load_halves(c.d, &load)
    } else {
        c.d.load_unaligned(&load)
    }))
}

fn split_misaligned_store(c: &Combiner, node: Node) -> Option<Value> {
    let (store, Fit::Forbidden) = fitted_store(c, node)? else { return None };
    Some(if store.memory_ty.is_vector() { store_halves(c.d, &store) } else { c.d.store_unaligned(&store) })
}

/// load v8i8 => bitcast (load v2i32)
fn load_dwords(c: &Combiner, node: Node) -> Option<Value> {
    let (load, Fit::AsDwords) = fitted_load(c, node)? else { return None };
    let at = c.d.at(node);
    let new = at.load(as_dwords(load.memory_ty), load.chain, load.address, load.mem);
    Some(c.replace(node, [at.node(Op::Bitcast, load.memory_ty, [new]), new.result(1)]))
}

fn store_dwords(c: &Combiner, node: Node) -> Option<Value> {
    let (store, Fit::AsDwords) = fitted_store(c, node)? else { return None };
    let (d, at, is_shared) = (c.d, c.d.at(node), !c.d.has_one_use(store.value));
    let dwords = at.node(Op::Bitcast, as_dwords(store.memory_ty), [store.value]);
    if is_shared {
        d.replace_value(store.value, at.node(Op::Bitcast, store.memory_ty, [dwords]));
    }
    Some(at.store(store.chain, dwords, store.address, store.mem))
}
