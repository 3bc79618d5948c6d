//! Sums of pointers, and the offsets that loads and stores could take in.

use super::common::*;

rewrites! { pub(super) POINTER_SUM(c, d, node, at, ty):
    zero_is_neutral;
    null_base(0, offset) if d.ty(offset) == ty => offset;
    join_offsets({inner (Ptradd base k)}, offset)
        if !keeps_address_mode(d, node) && d.is_int_constant(k) && (d.has_one_use(inner) || d.is_int_constant(offset))
    => {
        let at = at.flagged(d.flags(node) & d.flags(inner) & NUW);
        at.pointer_sum(base, c.queued(at.add(k, offset)))
    };
    offset_to_global({inner (Ptradd {global (GlobalAddress)} index)}, {offset (Int k)})
        if !c.has_legal_operations() && d.takes_offsets(global)
    => {
        let at = at.flagged(d.flags(node) & d.flags(inner) & NUW);
        at.pointer_sum(c.queued(at.pointer_sum(global, offset)), index)
    };
    constant_outermost(base, {sum [Add x y]}) if d.is_int_constant(x) != d.is_int_constant(y) => {
        let (index, offset) = if d.is_int_constant(x) { (y, x) } else { (x, y) };
        let never_wraps = (d.flags(node) & d.flags(sum)).contains(NUW);
        let at = at.flagged(if never_wraps { d.flags(node) & (NUW | Flags::IN_BOUNDS) } else { Flags::empty() });
        at.pointer_sum(c.queued(at.pointer_sum(base, index)), offset)
    };
    disjoint_offset(base, offset)
        if c.has_legal_operations() && d.have_no_common_bits(base, offset) && !is_address_mode(d, node, offset)
        => at.flagged(Flags::DISJOINT).or(base, offset);
}

/// Whether a load or store can do this sum itself.
fn is_address_mode(d: &Dag, sum: Node, offset: Value) -> bool {
    let (offset, scale) = d.i64(offset).map_or((0, 1), |offset| (offset, 0));
    d.users(sum).into_iter().any(|user| {
        let address = d.as_load(user).map(|it| it.address).or_else(|| d.as_store(user).map(|it| it.address));
        address == Some(sum.into()) && takes(d, user, offset, scale)
    })
}

fn takes(d: &Dag, user: Node, offset: i64, scale: i64) -> bool {
    d.access(user).is_some_and(|access| d.hooks::<dyn Hooks>().is_legal_address(&access, offset, scale))
}

/// Whether `(x + y) + k` should stay as it is, since its users can take `k` as their offset.
pub(super) fn keeps_address_mode(d: &Dag, sum: Node) -> bool {
    let [inner, outer] = d.first_args(sum);
    let (Op::Add | Op::Ptradd, Some(k), Some(offset)) = (d.op(inner), d.int(outer), d.i64(outer)) else { return false };
    let (y, users) = (d.arg(inner, 1), d.users(sum));
    let Some(j) = d.int(y) else {
        let folds_into_global = d.op(y) == Op::GlobalAddress && d.takes_offsets(y);
        return !folds_into_global && users.iter().all(|&user| takes(d, user, offset, 0));
    };
    let Some(joined) = (j + k).to_i64() else { return false };
    !d.has_one_use(inner) && users.iter().any(|&user| takes(d, user, offset, 0) && !takes(d, user, joined, 0))
}
