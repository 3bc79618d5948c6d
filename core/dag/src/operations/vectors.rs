//! Takes apart the arithmetic that no instruction does on a whole vector. The lanes may have illegal types.
//!
//! ```text
//! t1: v2i32 = mul a, b    =>    t2: i32 = mul a[0], b[0]
//!                               t3: i32 = mul a[1], b[1]
//!                               t4: v2i32 = build_vector t2, t3
//! ```

use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::{deciding_type, expand, lanes, lower, results_like, strict};
use crate::prelude::*;

/// Says whether anything was illegal.
pub(crate) fn run(d: &Dag) -> Result<bool> {
    if !d.nodes().into_iter().any(|node| d.types(node).iter().any(|ty| ty.is_vector())) {
        return Ok(false);
    }
    let mut walk = Walk { d, settled: FxHashMap::default(), has_changed: false };
    for node in d.sort() {
        walk.settle(node.into())?;
    }
    d.set_root(walk.settle(d.root())?);
    d.delete_unused();
    Ok(walk.has_changed)
}

/// Nothing is replaced: each user takes its new operands when its turn comes.
struct Walk<'d> {
    d: &'d Dag,
    settled: FxHashMap<Value, Value>,
    has_changed: bool,
}

impl Walk<'_> {
    /// The legal value that stands for this one. It recurses only through what one expansion has made.
    fn settle(&mut self, value: Value) -> Result<Value> {
        let d = self.d;
        if let Some(&known) = self.settled.get(&value) {
            return Ok(known);
        }
        let args = d.args(value).into_iter().map(|arg| self.settle(arg)).collect::<Result<Values>>()?;
        let node = d.with_args(value.node, &args);
        let new = replacement(d, node).filter(|new| *new != d.results(node));
        d.check_size(node)?;
        let is_new = new.is_some();
        self.has_changed |= is_new;
        if is_new {
            super::credit(d, node, || action(d, node));
        }
        let mut results = new.unwrap_or_else(|| d.results(node));
        for (index, result) in results.iter_mut().enumerate() {
            if is_new {
                *result = self.settle(*result)?;
            }
            self.settled.entry(value.result(index)).or_insert(*result);
            self.settled.entry(*result).or_insert(*result);
        }
        Ok(results[value.index as usize])
    }
}

fn replacement(d: &Dag, node: Node) -> Option<Values> {
    if !d.results(node).iter().chain(&d.args(node)).any(|&value| d.ty(value).is_vector()) {
        return None;
    }
    match action(d, node) {
        Action::Legal => None,
        Action::Promote => Some(smallvec![in_other_type(d, node)?]),
        Action::Custom => lower(d, node).or_else(|| expand(d, node)),
        Action::Expand | Action::LibraryCall => expand(d, node),
    }
}

fn action(d: &Dag, node: Node) -> Action {
    let (op, ty) = (d.op(node), d.ty(node));
    if let Some(load) = d.as_load(node) {
        return load.extension.map_or(Action::Legal, |kind| d.legal.extending_load(kind, ty, load.memory_ty));
    }
    if let Some(store) = d.as_store(node).filter(|store| store.truncates) {
        return d.legal.truncating_store(d.ty(store.value), store.memory_ty);
    }
    match op {
        Op::MergeValues => Action::Expand,
        Op::SignExtendInreg => d.legal.action(op, ty),
        _ if op.is_strict() => {
            let ty = deciding_type(d, node);
            let becomes_plain = |ty| d.legal.action(op, ty) == Action::Expand && strict::has_legal_twin(d, op, ty);
            if becomes_plain(ty) && becomes_plain(ty.element()) { Action::Legal } else { d.legal.action(op, ty) }
        }
        _ if is_arithmetic(op) => d.legal.action(op, deciding_type(d, node)),
        _ => Action::Legal,
    }
}

/// The rest, such as shuffles, wait for the legaliser of operations.
#[rustfmt::skip]
fn is_arithmetic(op: Op) -> bool {
    const RANGES: [(Op, Op); 9] = [
        (Op::Add, Op::Udivrem), (Op::Saddo, Op::Frem), (Op::VectorCompress, Op::Fshr), (Op::Bswap, Op::Bitreverse),
        (Op::Select, Op::Setcc), (Op::SignExtend, Op::Truncate), (Op::SintToFp, Op::FpRound), (Op::Fneg, Op::Fsqrt),
        (Op::Fsin, Op::Fmodf),
    ];
    op.is_reduction() || RANGES.iter().any(|&(first, last)| (first..=last).contains(&op)) || matches!(op,
        Op::FptruncRound | Op::Fma | Op::Fcopysign | Op::Fcanonicalize | Op::FpExtend | Op::CttzZeroUndef
        | Op::CtlzZeroUndef | Op::FindLastActive)
}

/// Only operations on bits are promoted, and to integers of the same size.
fn in_other_type(d: &Dag, node: Node) -> Option<Value> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let other = d.legal.promoted_type(op, ty)?;
    let cast = |arg| if d.ty(arg).is_vector() { at.node(Op::Bitcast, other, [arg]) } else { arg };
    let new = at.like(node).node(op, other, d.args(node).into_iter().map(cast).collect::<Values>());
    Some(at.node(Op::Bitcast, ty, [new]))
}

fn expand(d: &Dag, node: Node) -> Option<Values> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let pair = |results: [Value; 2]| Some(results[..].into());
    let new = match op {
        Op::Load => return pair(d.load_lanes(&d.as_load(node)?)),
        Op::Store => d.store_lanes(&d.as_store(node)?),
        Op::MergeValues => return Some(d.args(node)),
        Op::Saddo | Op::Uaddo | Op::Ssubo | Op::Usubo => return pair(d.expand_checked_sum(node)),
        Op::Smulo | Op::Umulo => {
            return pair(d.expand_checked_product(node).unwrap_or_else(|| d.unroll_overflow(node, ty.lane_count())));
        }
        Op::Sdivfix | Op::Udivfix => {
            let [a, b, scale] = d.first_args(node);
            at.fixed_quotient(op, a, b, d.int(scale)?.limited(ty.scalar_bits()))?
        }
        Op::Fsub if expand::can_add_negated(d, ty) => return None,
        Op::VectorCompress => d.expand_compression(node),
        Op::FindLastActive => d.refuse(node, format!("expanding {}", op.name()?)),
        _ if op.is_strict() => return Some(strict::unroll(d, node)),
        _ => as_a_whole(d, node).unwrap_or_else(|| d.unroll(node)),
    };
    Some(results_like(d, node, new))
}

/// What is better than doing the same to each lane.
fn as_a_whole(d: &Dag, node: Node) -> Option<Value> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let has_all = |ops: &[Op]| ops.iter().all(|&op| d.legal.action(op, ty) != Action::Expand);
    match op {
        Op::Fadd | Op::Fsub | Op::Fmul | Op::Fma | Op::Fdiv | Op::Fsqrt => d.expand_by_halves(node),
        _ if (Op::Fceil..=Op::Ffloor).contains(&op) => d.expand_by_halves(node),
        Op::AnyExtendVectorInreg | Op::SignExtendVectorInreg | Op::ZeroExtendVectorInreg => {
            Some(lanes::extend_low_lanes(d, node))
        }
        Op::SignExtendInreg if has_all(&[Op::Shl, Op::Sra]) => {
            Some(at.sign_extend_by_shifts(d.arg(node, 0), d.named_type(d.arg(node, 1))?.scalar_bits()))
        }
        Op::Select if has_all(&[Op::And, Op::Or, Op::Xor, Op::BuildVector]) => Some(select_by_masks(d, node)),
        Op::Setcc => {
            let (cond, lane) = (d.cond(d.arg(node, 2))?, ty.element());
            Some(lanes::pairwise(d, node, |a, b| at.select(at.compare(a, b, cond), at.int(lane, 1), at.zero(lane))))
        }
        Op::Bitreverse
            if !d.legal.is_native_or_custom(op, ty.element()) && has_all(&[Op::Shl, Op::Srl, Op::And, Op::Or]) =>
        {
            Some(d.expand_bit_reversal(node))
        }
        Op::Rotl if has_all(&[Op::Rotr]) => Some(d.expand_rotation(node)),
        Op::Rotl | Op::Rotr if has_all(&[Op::Shl, Op::Srl, Op::Sub, Op::And, Op::Or]) => Some(d.expand_rotation(node)),
        _ => expand::lanewise(d, node),
    }
}

fn select_by_masks(d: &Dag, node: Node) -> Value {
    let (at, ty, [condition, yes, no]) = (d.at(node), d.ty(node), d.first_args(node));
    let bits = ty.as_ints();
    let mask = at.splat(bits, at.select(condition, at.all_ones(bits.element()), at.zero(bits.element())));
    let [yes, no] = [yes, no].map(|it| at.node(Op::Bitcast, bits, [it]));
    let inverse = at.not(mask);
    at.node(Op::Bitcast, ty, [at.or(at.and(yes, mask), at.and(no, inverse))])
}
