//! Moving lanes where no instruction does: shuffles, insertion, and lanes that are wider than a register.

use crate::prelude::*;

/// Each wide lane is a short vector of the lanes of `narrow`.
pub(super) fn in_narrower_lanes(d: &Dag, node: Node, narrow: Ty) -> Value {
    let (at, op, args) = (d.at(node), d.op(node), d.args(node));
    let wide = if op == Op::ExtractVectorElt { d.ty(args[0]) } else { d.ty(node) };
    let count = wide.scalar_bits() / narrow.scalar_bits();
    let (group, element) = (narrow.with_lanes(count), narrow.element());
    let cast = |ty, value| at.node(Op::Bitcast, ty, [value]);
    let number = |index: Value, number| at.int(d.ty(index), number);
    let new = match (op, &args[..]) {
        (Op::ExtractVectorElt, &[vector, index]) => {
            let (first, vector) = (at.mul(index, number(index, count)), cast(narrow, vector));
            let take = |part| at.node(op, element, [vector, at.add(first, number(index, part))]);
            at.build(group, (0..count).map(take).collect::<Values>())
        }
        (Op::InsertVectorElt, &[vector, lane, index]) => {
            let (first, vector, lane) = (at.mul(index, number(index, count)), cast(narrow, vector), cast(group, lane));
            (0..count).fold(vector, |vector, part| {
                let place = at.add(first, number(index, part));
                at.node(
                    op,
                    narrow,
                    [vector, at.node(Op::ExtractVectorElt, element, [lane, number(index, part)]), place],
                )
            })
        }
        _ => {
            let regroup = |&lane| if op == Op::BuildVector { at.bitcast(group, lane) } else { cast(group, lane) };
            let mut groups: Values = args.iter().map(regroup).collect();
            groups.resize_with(wide.lane_count() as usize, || at.undef(group));
            at.concat(narrow, groups)
        }
    };
    cast(d.ty(node), new)
}

pub(super) fn shuffle(d: &Dag, node: Node) -> Option<Value> {
    let (at, ty) = (d.at(node), d.ty(node));
    let (element, count) = (d.next_type(ty.element()), ty.lane_count());
    let take = |lane: &Option<u32>| match *lane {
        Some(lane) => at.lane_as(element, d.arg(node, (lane / count) as usize), lane % count),
        None => at.undef(element),
    };
    Some(at.build(ty, d.shuffle_mask(node)?.iter().map(take).collect::<Values>()))
}

/// A shuffle if the lane is known. Else the vector is stored, changed in memory and loaded.
pub(super) fn insertion(d: &Dag, node: Node) -> Value {
    let (at, ty, [vector, lane, index]) = (d.at(node), d.ty(node), d.first_args(node));
    if let Some(index) = d.u64(index) {
        let count = ty.lane_count();
        let mask: Vec<_> = (0..count).map(|it| Some(if u64::from(it) == index { count } else { it })).collect();
        return at.shuffle(ty, vector, at.node(Op::ScalarToVector, ty, [lane]), mask);
    }
    let (slot, pointee) = d.stack_slot(ty.store_size(), d.preferred_align(ty));
    let align = d.frame_index(slot).map_or(1, |index| d.func().frame[index].align);
    let whole = d.describe(slot, pointee, ty, align, MemFlags::empty());
    let stored = at.store(Value::ENTRY, vector, slot, whole);
    let address = d.lane_address(slot, ty, at.freeze(index), Flags::empty());
    let somewhere = Pointee::somewhere_in(pointee.address_space);
    let part = d.describe(address, somewhere, ty.element(), d.preferred_align(d.ty(lane)), MemFlags::empty());
    at.load(ty, at.truncating_store(stored, lane, address, ty.element(), part), slot, whole)
}

/// The operation on each pair of lanes, just as they are.
pub(super) fn pairwise(d: &Dag, node: Node, on_pair: impl Fn(Value, Value) -> Value) -> Value {
    let (at, ty, [a, b]) = (d.at(node), d.ty(node), d.first_args(node));
    at.build(ty, (0..ty.lane_count()).map(|lane| on_pair(at.lane(a, lane), at.lane(b, lane))).collect::<Values>())
}

/// The three extensions of a vector's low lanes. A shuffle spreads them out.
pub(super) fn extend_low_lanes(d: &Dag, node: Node) -> Value {
    let (at, op, ty, mut source) = (d.at(node), d.op(node), d.ty(node), d.arg(node, 0));
    if op == Op::SignExtendVectorInreg {
        let spread = at.node(Op::AnyExtendVectorInreg, ty, [source]);
        return at.sign_extend_by_shifts(spread, d.ty(source).scalar_bits());
    }
    if d.ty(source).bits() <= ty.bits() {
        let full = d.ty(source).with_lanes(ty.width() / d.ty(source).scalar_bits());
        source = at.insert_subvector(at.undef(full), source, 0);
    }
    let (narrow, count) = (d.ty(source), d.ty(source).lane_count());
    let step = count / ty.lane_count();
    let taken = (0..count).map(|lane| (lane % step == 0 && lane / step < ty.lane_count()).then_some(lane / step));
    let spread = if op == Op::AnyExtendVectorInreg {
        at.shuffle(narrow, source, at.undef(narrow), taken.collect::<Vec<_>>())
    } else {
        let mask = taken.zip(0..).map(|(taken, lane)| Some(taken.map_or(lane, |taken| count + taken)));
        at.shuffle(narrow, at.zero(narrow), source, mask.collect::<Vec<_>>())
    };
    at.node(Op::Bitcast, ty, [spread])
}
