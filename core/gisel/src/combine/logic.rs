//! `and`, `or` and `xor`.

use super::prelude::*;

laws! {
    same_operands: (_ x x) => x;
}

/// ext x | ext y => ext (x | y), and so for truncations, and for shifts and masks by the same value
pub fn shared_outer_operation(c: Root) -> Option<Done> {
    let [left, right] = c.args();
    let (a, b) = (c.maker_behind(left)?, c.maker_behind(right)?);
    let outer = a.opcode();
    need!(outer == b.opcode() && c.is_used_once(left) && c.is_used_once(right));
    let shared = match outer {
        G_ANYEXT | G_SEXT | G_ZEXT | G_TRUNC => None,
        G_AND | G_SHL | G_LSHR | G_ASHR if c.are_equal(a.reg(2), b.reg(2)) => Some(a.reg(2)),
        _ => return None,
    };
    let (x, y) = (a.reg(1), b.reg(1));
    let (ty, own) = (c.ty(x), c.own_type());
    let is_free = outer == G_TRUNC && c.hooks.extends_freely(own, ty) && c.hooks.truncates_freely(ty, own);
    need!(ty == c.ty(y) && !is_free && c.allows(c.opcode(), &[ty, ty]));
    c.verbatim(|| {
        let inputs: Vec<Reg> = [c.op(c.opcode(), &[x, y])].into_iter().chain(shared).collect();
        c.becomes(outer, &inputs)
    })
}

/// (x + y) & 0xffffffff => zext (trunc x + trunc y) & 0xffffffff
pub fn masked_arithmetic(c: Root) -> Option<Done> {
    let ([value, mask], wide) = (c.args(), c.own_type());
    let inner = c.maker_behind(value)?;
    need!(matches!(inner.opcode(), G_ADD | G_SUB | G_MUL | G_AND | G_OR | G_XOR) && c.is_used_once(value));
    let narrow = Llt::scalar(c.constant(mask).filter(Int::is_mask)?.trailing_ones());
    need!(c.hooks.truncates_freely(wide, narrow) && c.hooks.extends_freely(narrow, wide));
    need!(c.allows(G_TRUNC, &[narrow, wide]) && c.allows(G_ZEXT, &[wide, narrow]));
    let inputs: [Reg; 2] = inner.args().map(|input| c.trunc(narrow, input));
    c.change_reg(1, c.zext(wide, c.op(inner.opcode(), &inputs)))
}

/// x & y => x and x | y => x, where the known bits show that `y` changes nothing
pub fn idle_operand(c: Root) -> Option<Done> {
    let [x, y] = c.args();
    let right = c.known(|known| known.bits(y));
    need!(c.opcode() == G_OR || !right.is_unknown());
    let left = c.known(|known| known.bits(x));
    let (kept, ..) = [(x, &left, &right), (y, &right, &left)].into_iter().find(|&(kept, own, other)| {
        let settled = if c.opcode() == G_AND { &own.zero | &other.one } else { &own.one | &other.zero };
        settled.is_all_ones() && c.can_stand_in(kept, c.result())
    })?;
    c.is(kept)
}

/// The `x`, `j`, `k` and the register of `k` in `(x op j) & k`.
fn masked(c: Root, inner: Opcode) -> Option<(Reg, i64, i64, Reg)> {
    both_ways(c.args()).into_iter().find_map(|[value, mask]| {
        let (x, j) = c.with_number(value, inner)?;
        Some((x, j, c.number(mask)?, mask))
    })
}

/// (x & j) & k => x & (j & k)
pub fn two_masks(c: Root) -> Option<Done> {
    let (x, j, k, _) = masked(c, G_AND)?;
    let both = c.int(c.own_type(), j & k);
    if j & k == 0 { c.is(both) } else { c.becomes(G_AND, &[x, both]) }
}

/// (x | j) & k => x & k, where `k` clears all of `j`
pub fn bits_set_and_cleared(c: Root) -> Option<Done> {
    let (x, j, k, mask) = masked(c, G_OR)?;
    need!(j & k == 0);
    c.change_to(G_AND, &[x, mask])
}

/// (x & y) ^ y => !x & y
pub fn mask_flipped_by_itself(c: Root) -> Option<Done> {
    let [and, y] = both_ways(c.args()).into_iter().find(|&[and, _]| c.op_of(and, G_AND).is_some())?;
    let [x, _] = both_ways(c.args_of(and, G_AND)?).into_iter().find(|&[_, other]| other == y)?;
    need!(c.is_used_once(and));
    c.change_to(G_AND, &[c.not(x), y])
}
