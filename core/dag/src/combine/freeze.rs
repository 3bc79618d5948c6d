//! A `freeze` moves towards the values that may be poison, so that it does not hide the operations between from other rules.
//!
//! ```text
//! freeze (add nsw x, 1)   =>   add (freeze x), 1
//! ```

use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Freeze => rules![of_defined, for_all_users, of_constants, into_operands],
        _ => &[],
    }
}

fn of_defined(c: &Combiner, node: Node) -> Option<Value> {
    Some(c.d.arg(node, 0)).filter(|&value| c.d.is_well_defined(value))
}

/// All users of `value` take `frozen` in its place, but for that one itself.
fn hand_over(d: &Dag, value: Value, frozen: Value) {
    d.replace_value(value, frozen);
    if d.as_op(frozen, Op::Freeze) == Some([frozen]) {
        d.with_args(frozen.node, &[value]);
    }
}

/// A value that is frozen for one user is frozen for all.
fn for_all_users(c: &Combiner, node: Node) -> Option<Value> {
    let (d, value) = (c.d, c.d.arg(node, 0));
    if d.is_undef(value) || d.has_one_use(value) {
        return None;
    }
    // Going by way of the value merges the users that differ only in which of the two they take.
    d.replace_value(node.into(), value);
    hand_over(d, value, node.into());
    Some(node.into())
}

/// The operand, if it is poison only where one of its own is or its flags say so. llc leaves shifts to the right alone.
fn passable(d: &Dag, node: Node) -> Option<Value> {
    let value = d.arg(node, 0);
    let is_own = d.result_count(value) == 1 && d.use_count(value) == 1;
    (is_own && !matches!(d.op(value), Op::Sra | Op::Srl) && !d.probe(value).may_make(Taint::UndefOrPoison))
        .then_some(value)
}

/// Undefined lanes among constants become constants.
fn of_constants(c: &Combiner, node: Node) -> Option<Value> {
    let (d, vector) = (c.d, passable(c.d, node).filter(|&value| c.d.is_int_vector(value))?);
    let (at, ty) = (d.at(vector), d.ty(vector));
    if d.is_all_ones_vector(vector) && ty.holds_ints() {
        return Some(at.all_ones(ty));
    }
    Some(at.build(
        ty,
        d.args(vector).into_iter().map(|it| if d.is_undef(it) { at.zero(d.ty(it)) } else { it }).collect::<Values>(),
    ))
}

fn into_operands(c: &Combiner, node: Node) -> Option<Value> {
    #[rustfmt::skip]
    const WORTH_SEVERAL: [Op; 8] = [
        Op::SelectCc, Op::Setcc, Op::BuildVector, Op::InsertSubvector, Op::BuildPair, Op::VectorShuffle, Op::ConcatVectors,
        Op::Fmul,
    ];
    let (d, value) = (c.d, passable(c.d, node)?);
    let args = d.args(value);
    let is_doubtful = |&slot: &usize| !args[..slot].contains(&args[slot]) && !d.is_well_defined(args[slot]);
    let slots: Vec<usize> = (0..args.len()).filter(is_doubtful).collect();
    if slots.len() > 1 && !WORTH_SEVERAL.contains(&d.op(value)) {
        return None;
    }
    // Each step may merge the operation with another, so it is looked up anew.
    for slot in slots {
        let operand = d.arg(d.arg(node, 0), slot);
        if !d.is_undef(operand) {
            hand_over(d, operand, d.at(node).freeze(operand));
        }
        if d.is_deleted(node) {
            return Some(node.into());
        }
    }
    let value = d.arg(node, 0);
    let at = d
        .at(value)
        .flagged(d.flags(value) & (Flags::CONTRACT | Flags::REASSOCIATE | Flags::APPROXIMATE | Flags::RECIPROCAL));
    let args: Values =
        d.args(value).into_iter().map(|arg| if d.is_undef(arg) { at.freeze(arg) } else { arg }).collect();
    Some(match d.shuffle_mask(value) {
        Some(mask) => at.shuffle(d.ty(value), args[0], args[1], mask),
        None => at.node(d.op(value), d.ty(value), args),
    })
}
