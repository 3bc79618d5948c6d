//! Pointer arithmetic. Constant offsets move outwards, where an access can take them.

use super::prelude::*;

const NO_WRAP: InstFlags = InstFlags::NO_UNSIGNED_WRAP;
const IN_BOUNDS: InstFlags = InstFlags::IN_BOUNDS.union(InstFlags::NO_UNSIGNED_SIGNED_WRAP);

/// What still holds when the offsets of two steps are added first.
fn flags_of_both(outer: Root, inner: Root) -> InstFlags {
    let shared = outer.own_flags() & inner.own_flags();
    if shared.contains(InstFlags::IN_BOUNDS) { shared & NO_WRAP | IN_BOUNDS } else { shared & NO_WRAP }
}

/// What still holds when the steps are taken in another order.
fn flags_in_any_order(flags: InstFlags) -> InstFlags {
    if flags.contains(NO_WRAP) { flags & (NO_WRAP | IN_BOUNDS) } else { InstFlags::empty() }
}

fn step_from(c: Root, base: Reg, offset: Reg, flags: InstFlags) -> Option<Done> {
    c.set_flags(flags);
    c.change_to(G_PTR_ADD, &[base, offset])
}

/// Whether an access could add `old` by itself, and cannot add `new`.
fn is_spoiled(c: Root, ty: Llt, address: Reg, old: &Int, new: &Int) -> bool {
    let space = c.ty(address).address_space.unwrap_or_default();
    let holds = |offset: &Int| offset.to_i64().is_some_and(|offset| c.hooks.holds_offset(ty, space, offset));
    holds(old) && !holds(new)
}

/// (p + j) + k => p + (j + k), unless the inner sum stays and an access would lose its offset
pub fn two_offsets(c: Root) -> Option<Done> {
    let inner = c.op_of(c.reg(1), G_PTR_ADD)?;
    let (j, k) = (c.plain_int(inner.reg(2))?, c.plain_int(c.reg(2))?);
    need!(j.bits() == k.bits());
    let both = &j + &k;
    let is_spoiled_for = |mut user: Root| {
        while matches!(user.opcode(), G_INTTOPTR | G_PTRTOINT) && c.is_used_once(user.result()) {
            user = user.users(user.result())[0];
        }
        let stored = user.mem(0).and_then(|mem| mem.ty).filter(|_| user.is_load_or_store());
        stored.is_some_and(|ty| is_spoiled(c, ty, user.reg(1), &k, &both))
    };
    need!(c.is_used_once(c.reg(1)) || !c.users(c.result()).into_iter().any(is_spoiled_for));
    step_from(c, inner.reg(1), c.wide_int(c.ty(c.reg(2)), both), flags_of_both(c, inner))
}

/// The same beyond copies. Here only the first access counts, by the type of its value.
pub fn chain_of_offsets(c: Root) -> Option<Done> {
    let inner = c.op_of(c.reg(1), G_PTR_ADD)?;
    let (j, k) = (c.constant(inner.reg(2))?, c.constant(c.reg(2))?);
    need!(j.bits() == k.bits());
    let both = &j + &k;
    let access = c.users(c.result()).into_iter().find(|user| user.is_load_or_store());
    need!(!access.is_some_and(|access| is_spoiled(c, access.own_type(), c.reg(1), &k, &both)));
    let offset = c.verbatim(|| c.wide_int(c.ty(c.reg(2)), both));
    let bank = c.read(|func| c.hooks.bank_of(func, inner.reg(2)));
    c.edit(|b| b[offset].bank = bank);
    step_from(c, inner.reg(1), offset, flags_of_both(c, inner))
}

/// (p + k) + x => (p + x) + k
pub fn constant_step_last(c: Root) -> Option<Done> {
    let [base, x] = c.args();
    let inner = c.op_of(base, G_PTR_ADD).filter(|_| c.is_used_once(base))?;
    let (k, flags) = (c.constant(inner.reg(2))?, flags_in_any_order(c.own_flags() & inner.own_flags()));
    c.edit(|b| b.move_to(c.inst, inner.inst));
    step_from(c, base, c.wide_int(c.ty(x), k), flags);
    step_from(inner, inner.reg(1), x, flags)
}

/// p + (x + k) => (p + x) + k
pub fn constant_out_of_offset(c: Root) -> Option<Done> {
    let sum = c.op_of(c.reg(2), G_ADD)?;
    let [x, k] = sum.args();
    c.plain_int(k)?;
    let flags = if sum.has(NO_WRAP) { flags_in_any_order(c.own_flags()) } else { InstFlags::empty() };
    step_from(c, c.with(flags).op(G_PTR_ADD, &[c.reg(1), x]), k, flags)
}

/// inttoptr j + k => j + k
pub fn constant_address(c: Root) -> Option<Done> {
    let (base, offset) = (c.plain_int(c.arg_of(c.reg(1), G_INTTOPTR)?)?, c.plain_int(c.reg(2))?);
    let bits = c.own_type().bits();
    c.becomes_int(base.zext(bits.max(base.bits())).trunc(bits) + offset.sext(bits.max(offset.bits())).trunc(bits))
}

/// null + x => inttoptr x
pub fn offset_from_null(c: Root) -> Option<Done> {
    need!(c.is_number(c.reg(1), 0) && c.is_integral(c.own_type()));
    c.becomes(G_INTTOPTR, &[c.reg(2)])
}

/// ptrtoint p + x => ptrtoint (p + x)
pub fn sum_with_pointer(c: Root) -> Option<Done> {
    both_ways(c.args()).into_iter().find_map(|[number, x]| {
        let pointer = c.arg_of(number, G_PTRTOINT)?;
        need!(c.ty(pointer).element_bits == c.own_type().element_bits);
        c.becomes(G_PTRTOINT, &[c.op(G_PTR_ADD, &[pointer, x])])
    })
}

pub fn pointer_there_and_back(c: Root) -> Option<Done> {
    let pointer = c.arg_of(c.reg(1), G_PTRTOINT).filter(|&pointer| c.ty(pointer) == c.own_type())?;
    c.becomes(COPY, &[pointer])
}

pub fn integer_there_and_back(c: Root) -> Option<Done> {
    let [number] = c.args_behind(c.reg(1), G_INTTOPTR)?;
    c.becomes_resized(G_ZEXT, number)
}
