//! Rules for `insert_vector_elt`.

use mir::MemBase;

use super::{as_lane, index, insert_nothing, lane_set, lanes_are_never_poison, lanes_are_zero, order_insertions};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    beyond_the_end,
    put_back,
    insert_nothing,
    insert_through_the_stack,
    only_lane,
    order_insertions,
    slide_load,
    build_instead,
];

fn beyond_the_end(c: &Combiner, node: Node) -> Option<Value> {
    let ty = c.d.ty(node);
    (index(c.d, node, 2)? >= ty.lane_count()).then(|| c.d.at(node).undef(ty))
}

/// insert v, v[i], i => v
fn put_back(c: &Combiner, node: Node) -> Option<Value> {
    let [vector, lane, index] = c.d.first_args(node);
    (c.d.as_op(lane, Op::ExtractVectorElt) == Some([vector, index])).then_some(vector)
}

/// Several insertions at unknown places, each of which would go through the stack, share one trip.
fn insert_through_the_stack(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty) = (c.d, c.d.at(node), c.d.ty(node));
    let whole_bytes = Ty::int(ty.scalar_bits().next_power_of_two().max(8));
    let stored = if ty.element().is_whole_bytes() { ty } else { ty.with_element(whole_bytes) };
    let has_no_lowering =
        |ty| d.legal.type_action(ty) == TypeAction::Split || d.legal.is_expanded(Op::InsertVectorElt, ty);
    if index(d, node, 2).is_some() || !has_no_lowering(ty) || !has_no_lowering(stored) {
        return None;
    }
    let earlier = |&[vector, ..]: &[Value; 3]| d.as_op(vector, Op::InsertVectorElt);
    let row: Vec<[Value; 3]> = std::iter::successors(Some(d.first_args(node)), earlier).collect();
    if row.iter().filter(|&&[.., index]| d.int(index).is_none()).count() < 2 {
        return None;
    }
    let align = d.slot_align(stored);
    let (slot, pointee) = d.stack_slot(stored.store_size(), align);
    let whole = d.describe(slot, pointee, stored, align, MemFlags::empty());
    let widen = |value: Value, ty: Ty| {
        if d.ty(value).bits() < ty.bits() { at.extend(Extension::Any, ty, value) } else { value }
    };
    let mut chain = at.store(Value::ENTRY, widen(row[row.len() - 1][0], stored), slot, whole);
    for &[_, lane, index] in row.iter().rev() {
        let lane = widen(lane, stored.element());
        let address = d.lane_address(slot, stored, index, Flags::empty());
        let align = mir::align_at_offset(align, d.ty(lane).store_size() as i64);
        let somewhere = Pointee { base: MemBase::Unknown, ..pointee };
        chain = at.store(chain, lane, address, d.describe(address, somewhere, d.ty(lane), align, MemFlags::empty()));
    }
    let loaded = at.load(stored, chain, slot, whole);
    Some(if stored == ty { loaded } else { at.truncate(ty, loaded) })
}

/// insert v, w[0], 0 => w, where there is but one lane
fn only_lane(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty) = (c.d, c.d.ty(node));
    let (source, lane) = as_lane(d, d.arg(node, 1))?;
    (ty.lane_count() == 1 && index(d, node, 2).is_some() && lane == 0 && d.ty(source) == ty).then_some(source)
}

/// A loaded vector that is moved by one lane, and filled with its neighbour in memory, is a load from there.
fn slide_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, place) = (c.d, c.d.at(node), c.d.ty(node), index(c.d, node, 2)?);
    let [moved, lane] = d.first_args(node);
    let step = [(0, -1), (ty.lane_count() - 1, 1)].into_iter().find(|&(end, _)| end == place)?.1;
    let slides = |(from, to): (&Option<u32>, u32)| {
        to == place || from.is_none_or(|from| i64::from(from) == i64::from(to) + step)
    };
    if !d.shuffle_mask(moved)?.iter().zip(0..).all(slides) {
        return None;
    }
    let extension = d.op(lane).extension();
    let load = |value: Value| {
        let [loaded] = extension.map_or(Some([value]), |kind| d.as_op(value, Op::extending(kind)))?;
        d.as_plain_load(loaded).filter(|load| load.mem.is_simple())
    };
    let (scalar, vector) = (load(lane)?, load(d.arg(moved, 0))?);
    let (loaded, size, space) = (vector.memory_ty, scalar.memory_ty.store_size(), vector.mem.address_space);
    let is_next = match place {
        0 => d.load_follows(&scalar, &vector, size, -1),
        _ => d.load_follows(&vector, &scalar, loaded.store_size(), -1),
    };
    let align = mir::align_at_offset(vector.mem.align(), size as i64);
    let are_alike =
        loaded.element() == scalar.memory_ty && scalar.memory_ty.is_whole_bytes() && scalar.mem.address_space == space;
    if !are_alike || !is_next || !d.is_fast_access(loaded, space, align) {
        return None;
    }
    let (address, pointee) = match place {
        0 => (scalar.address, Pointee::of(&scalar.mem)),
        _ => (at.add(vector.address, at.int(d.ty(vector.address), size)), Pointee::of(&vector.mem).plus(size as i64)),
    };
    let new = at.load(loaded, scalar.chain, address, d.describe(address, pointee, loaded, align, MemFlags::empty()));
    d.order_like(&scalar, new);
    d.order_like(&vector, new);
    Some(extension.map_or(new, |extension| at.extend(extension, ty, new)))
}

/// The lanes that a row of insertions sets.
struct Lanes<'d> {
    at: At<'d>,
    ty: Ty,
    known: Vec<Option<Value>>,
}

impl Lanes<'_> {
    /// A later insertion wins.
    fn learn(&mut self, place: usize, lane: Value) {
        self.known[place].get_or_insert(lane);
    }

    fn widest(&self) -> Ty {
        self.known
            .iter()
            .flatten()
            .map(|&lane| self.at.d.ty(lane))
            .max_by_key(|ty| ty.bits())
            .unwrap_or(self.ty.element())
    }

    fn places(&self, is_known: bool) -> Int {
        lane_set(self.ty, (0..self.ty.lane_count()).filter(|&place| self.known[place as usize].is_some() == is_known))
    }

    fn build(&self, filler: Value) -> Value {
        let widest = self.widest();
        let fit = |lane| if widest.holds_ints() { self.at.resize(Extension::Any, widest, lane) } else { lane };
        self.at.build(self.ty, self.known.iter().map(|lane| lane.map_or(filler, fit)).collect::<Values>())
    }
}

/// insert (insert undef, a, 0), b, 1 => build a, b
fn build_instead(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, ty, place) = (c.d, c.d.at(node), c.d.ty(node), index(c.d, node, 2)?);
    let [first, lane] = d.first_args(node);
    if !c.allows(Op::BuildVector, ty) {
        return None;
    }
    if ty.lane_count() == 1 {
        return Some(at.build(ty, [lane]));
    }
    let mut lanes = Lanes { at, ty, known: vec![None; ty.lane_count() as usize] };
    lanes.learn(place as usize, lane);
    let mut base = first;
    while let Some([earlier, lane]) = d.as_op(base, Op::InsertVectorElt)
        && let Some(place) = index(d, base, 2).filter(|&place| place < ty.lane_count())
        && d.has_one_use(base)
        && lanes.known.contains(&None)
    {
        lanes.learn(place as usize, lane);
        base = earlier;
    }
    let is_own = d.has_one_use(base);
    match d.op(base) {
        _ if d.is_undef(base) || !lanes.known.contains(&None) => {}
        Op::Freeze if is_own && d.is_undef(d.arg(base, 0)) => {
            return Some(lanes.build(at.freeze(at.undef(lanes.widest()))));
        }
        Op::BuildVector | Op::ScalarToVector if is_own => {
            d.args(base).into_iter().enumerate().for_each(|(place, lane)| lanes.learn(place, lane));
        }
        _ => return mask_instead(c, &lanes, base, lane).or_else(|| fill_with_zeros(&lanes, first)),
    }
    Some(lanes.build(at.undef(lanes.widest())))
}

/// Several insertions of 0 are an `and`, and several of -1 an `or`.
fn mask_instead(c: &Combiner, lanes: &Lanes, base: Value, lane: Value) -> Option<Value> {
    let (d, at, set) = (c.d, lanes.at, lanes.places(true));
    let are_same = lanes.known.iter().flatten().all(|&other| other == lane);
    if c.has_legal_operations() || !are_same || set.count_ones() < 2 || !(d.is_zero(lane) || d.is_all_ones(lane)) {
        return None;
    }
    let [zero, ones] = [at.zero(d.ty(lane)), at.all_ones(d.ty(lane))];
    let (op, keep) = if d.is_zero(lane) { (Op::And, ones) } else { (Op::Or, zero) };
    let base = if lanes_are_never_poison(d, base, &set) { base } else { at.freeze(base) };
    Some(at.binary(op, base, lanes.build(keep)))
}

fn fill_with_zeros(lanes: &Lanes, vector: Value) -> Option<Value> {
    let (at, widest) = (lanes.at, lanes.widest());
    if !lanes_are_zero(at.d, vector, &lanes.places(false)) {
        return None;
    }
    Some(lanes.build(if widest.holds_ints() { at.zero(widest) } else { at.float(widest, 0.0) }))
}
