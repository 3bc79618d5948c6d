//! Rules for `vector_shuffle`: its canonical forms, and shuffles that repeat one lane.

use super::{
    Mask, index, is_plain_binary, lane_set, lanes_come_free, shuffle_forms, simplify_by_lanes, undef_of_undefs,
};
use crate::prelude::*;

pub(super) const RULES: &[Rule] = rules![
    undef_of_undefs,
    normalise,
    shuffle_forms::one_insertion,
    shuffle_of_splat,
    splat_of_operation,
    splat_of_scalar,
    splat_of_build,
    simplify_by_lanes,
    shuffle_in_vain,
    shuffle_forms::any_extension,
    shuffle_forms::truncation,
    shuffle_forms::whole_parts,
    shuffle_forms::one_subvector,
    shuffle_forms::clearing,
    shuffle_forms::from_scalars,
    inner_shuffle_first,
    shuffle_forms::zero_extension,
];

pub(super) struct Shuffle<'d> {
    pub at: At<'d>,
    pub ty: Ty,
    pub a: Value,
    pub b: Value,
    pub mask: Mask,
}

impl<'d> Shuffle<'d> {
    pub fn of(d: &'d Dag, node: impl Into<Node>) -> Option<Shuffle<'d>> {
        let node = node.into();
        let (mask, [a, b]) = (d.shuffle_mask(node)?.into_vec(), d.first_args(node));
        Some(Shuffle { at: d.at(node), ty: d.ty(node), a, b, mask })
    }

    /// The same lanes, with the operands in the other order.
    pub fn commuted(&self) -> Shuffle<'d> {
        let count = self.ty.lane_count();
        let mask = self.mask.iter().map(|from| from.map(|from| (from + count) % (2 * count))).collect();
        Shuffle { a: self.b, b: self.a, mask, ..*self }
    }

    pub fn make(&self) -> Value {
        self.at.shuffle(self.ty, self.a, self.b, &self.mask)
    }

    /// The one lane that all defined lanes repeat.
    pub fn repeated(&self) -> Option<u32> {
        let first = self.mask.iter().flatten().next().copied().unwrap_or(0);
        self.mask.iter().flatten().all(|&from| from == first).then_some(first)
    }

    /// Whether each defined lane comes from where `wanted` says.
    pub fn fits(&self, wanted: impl Fn(u32) -> Option<u32>) -> bool {
        self.mask.iter().zip(0..).all(|(&from, to)| from.is_none() || from == wanted(to))
    }
}

/// An operand is used once, and an undefined one comes second and gives no lane.
fn normalise(c: &Combiner, node: Node) -> Option<Value> {
    let (d, it) = (c.d, Shuffle::of(c.d, node)?);
    let count = it.ty.lane_count();
    if it.a == it.b {
        let mask = it.mask.iter().map(|from| from.map(|from| from % count)).collect();
        return Some(Shuffle { b: it.at.undef(it.ty), mask, ..it }.make());
    }
    if d.is_undef(it.a) {
        return Some(it.commuted().make());
    }
    (d.is_undef(it.b) && it.mask.iter().flatten().any(|&from| from >= count)).then(|| it.make())
}

fn shuffle_of_splat(c: &Combiner, node: Node) -> Option<Value> {
    let (d, it) = (c.d, Shuffle::of(c.d, node).filter(|it| c.d.is_undef(it.b))?);
    if it.repeated().is_none()
        && let Some(undefined) = d.probe(it.a).in_lanes(lane_set(it.ty, it.mask.iter().flatten().copied())).splat_gaps()
    {
        let defined: Mask = it.mask.iter().map(|from| from.filter(|&from| !undefined.bit(from))).collect();
        let Some(&lowest) = defined.iter().flatten().min() else { return Some(it.at.undef(it.ty)) };
        return Some(Shuffle { mask: defined.iter().map(|from| from.and(Some(lowest))).collect(), ..it }.make());
    }
    if d.is_splat(it.a, Allow::Nothing) {
        return Some(it.a);
    }
    let inner = Shuffle::of(d, it.a).filter(|inner| inner.repeated().is_some())?;
    let mask: Mask = it.mask.iter().map(|from| inner.mask[(*from)? as usize]).collect();
    let defines_more = mask.iter().zip(&inner.mask).any(|(new, old)| new.is_some() && old.is_none());
    Some(if defines_more { Shuffle { mask, ..inner }.make() } else { it.a })
}

/// The shuffle, and the lane of its first operand that it repeats.
fn as_splat(d: &Dag, node: Node) -> Option<(Shuffle<'_>, u32)> {
    let it = Shuffle::of(d, node)?;
    let lane = it.repeated().filter(|&lane| lane < it.ty.lane_count())?;
    Some((it, lane))
}

/// splat (op a, b), i => splat (op a[i], b[i])
fn splat_of_operation(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (Shuffle { at, ty, a, .. }, lane)) = (c.d, as_splat(c.d, node)?);
    if !d.has_one_use(a) || !lanes_come_free(ty) || !is_plain_binary(d, a) {
        return None;
    }
    let [x, y] = d.first_args(a).map(|operand| at.lane(operand, lane));
    let vector = at.node(Op::ScalarToVector, ty, [at.like(a).binary(d.op(a), x, y)]);
    Some(at.shuffle(ty, vector, at.undef(ty), vec![Some(0); ty.lane_count() as usize]))
}

/// A splat of the lane that was just put in is built from that scalar.
fn splat_of_scalar(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (Shuffle { at, ty, a, .. }, lane)) = (c.d, as_splat(c.d, node)?);
    if !c.allows(Op::BuildVector, ty) || !d.has_one_use(a) {
        return None;
    }
    let scalar = match d.op(a) {
        Op::ScalarToVector if lane == 0 => d.arg(a, 0),
        Op::InsertVectorElt if index(d, a, 2) == Some(lane) => d.arg(a, 1),
        Op::Bitcast if lane == 0 => {
            let source = d.arg(a, 0);
            let is_wider =
                ty.holds_ints() && d.ty(source).holds_ints() && d.ty(source).scalar_bits() >= ty.scalar_bits();
            if !matches!(d.op(source), Op::ScalarToVector | Op::BuildVector) || !d.has_one_use(source) || !is_wider {
                return None;
            }
            at.resize(Extension::Zero, d.next_type(ty.element()), d.arg(source, 0))
        }
        _ => return None,
    };
    Some(at.splat(ty, scalar))
}

fn splat_of_build(c: &Combiner, node: Node) -> Option<Value> {
    let (d, (Shuffle { at, ty, a, mask, .. }, lane)) = (c.d, as_splat(c.d, node)?);
    let build = d.as_op(a, Op::Bitcast).map_or(a, |[source]| source);
    let lanes = d.args(build);
    if d.op(build) != Op::BuildVector || lanes.len() != mask.len() {
        return None;
    }
    if lanes.iter().all(|&it| d.is_undef(it)) || lanes.iter().all(|&it| it == lanes[0]) {
        return Some(a);
    }
    let scalar = lanes[lane as usize];
    let lanes: Values = mask.iter().map(|from| if from.is_some() { scalar } else { at.undef(d.ty(scalar)) }).collect();
    Some(at.bitcast(ty, at.build(d.ty(build), lanes)))
}

/// A shuffle that only moves lanes of another onto their equals.
fn shuffle_in_vain(c: &Combiner, node: Node) -> Option<Value> {
    let it = Shuffle::of(c.d, node).filter(|it| c.d.is_undef(it.b))?;
    let inner = c.d.shuffle_mask(it.a)?;
    it.mask.iter().zip(&inner).all(|(from, here)| from.is_none_or(|from| inner[from as usize] == *here)).then_some(it.a)
}

/// An operand that is a shuffle comes first, unless it is a splat beside another.
fn inner_shuffle_first(c: &Combiner, node: Node) -> Option<Value> {
    let (d, it) = (c.d, Shuffle::of(c.d, node)?);
    let second = Shuffle::of(d, it.b).filter(|_| !c.is_final() && d.legal.is_legal(it.ty))?;
    let swaps = match Shuffle::of(d, it.a) {
        Some(first) => first.repeated().is_some() && second.repeated().is_none(),
        None => it.a == second.a || it.a == second.b || d.is_undef(second.b),
    };
    swaps.then(|| it.commuted().make())
}
