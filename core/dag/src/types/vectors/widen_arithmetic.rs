//! Lanewise operations on widened vectors. Most work on the extra lanes too. Those that could trap there, or would pay for each
//! lane, keep to the real ones.

use TypeAction::{PromoteInteger, Widen};

use super::{Form, Step, extending_low_lanes, is_conversion, is_lanewise, is_strict_conversion, split};
use crate::prelude::*;

pub(super) fn result(s: &Step) -> Option<Value> {
    let (d, at, long) = (s.d, s.at, s.next);
    let count = long.lane_count();
    let unrolled = || d.unroll_to(s.node, count);
    let on_forms = |at| s.on_lanes(at, count, s.map_vectors(|vector| s.one(vector)));
    let source_matches = || s.action(s.arg(0)) == Widen && d.next_type(d.ty(s.arg(0))).lane_count() == count;
    Some(match s.op {
        op if is_costly(op) && ends_up_in_scalars(s) => with_other_result(s, unrolled()),
        op if is_conversion(op) => conversion(s),
        op if is_strict_conversion(op) => {
            at.poison(long.element());
            s.padded(at, Op::BuildVector, long, strict_lanes(s, at, |vector| vector), Op::Poison)
        }
        Op::Fcopysign if d.ty(s.arg(1)) != s.ty => unrolled(),
        Op::Fadd | Op::Fmul | Op::Fsub | Op::Fdiv | Op::Frem | Op::Fpow | Op::Fatan2 | Op::Fcopysign => {
            if legal_piece(s, count).is_some() { on_forms(at.like(s.node)) } else { unrolled() }
        }
        Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem => in_pieces(s).unwrap_or_else(unrolled),
        op if op.is_strict() => in_pieces(s).unwrap_or_else(|| {
            s.padded(at, Op::BuildVector, long, strict_lanes(s, at.like(s.node), |vector| vector), Op::Undef)
        }),
        Op::Setcc if s.action(s.arg(0)) == TypeAction::Split => s.lengthened(split::by_halves(s), long, false),
        Op::Setcc if s.action(s.arg(0)) != Widen => {
            s.on_lanes(at, count, s.map_vectors(|it| inserted(s, it, Op::Poison)))
        }
        Op::IsFpclass | Op::FptruncRound if s.action(s.arg(0)) != Widen => unrolled(),
        Op::Scmp | Op::Ucmp | Op::FpToSintSat | Op::FpToUintSat | Op::Lrint | Op::Llrint | Op::Lround | Op::Llround => {
            if source_matches() {
                on_forms(at)
            } else {
                unrolled()
            }
        }
        Op::Fldexp => {
            let exponents = s.lengthened(s.arg(1), long.with_element(d.ty(s.arg(1))), false);
            s.redo(long, [s.one(s.arg(0)), exponents])
        }
        op if (Op::Saddo..=Op::Umulo).contains(&op) && s.value.index == 1 => {
            at.index(0);
            with_other_result(s, s.on_lanes(at, count, s.map_vectors(|it| inserted(s, it, Op::Undef))))
        }
        Op::Setcc => on_forms(at),
        op if is_lanewise(op) || op == Op::FptruncRound => with_other_result(s, on_forms(at.like(s.node))),
        _ => return None,
    })
}

/// The functions of a mathematical library.
fn is_costly(op: Op) -> bool {
    op == Op::Frem || (Op::Fsqrt..=Op::Ffloor).contains(&op) || (Op::Fsincos..=Op::Fmodf).contains(&op)
}

fn ends_up_in_scalars(s: &Step) -> bool {
    let (legal, ty) = (s.d.legal, s.d.ty(s.node));
    matches!(legal.outcome(s.op, s.d.next_type(ty)), Action::Expand | Action::LibraryCall)
        && matches!(legal.outcome(s.op, ty.element()), Action::Expand | Action::LibraryCall)
}

fn with_other_result(s: &Step, new: Value) -> Value {
    s.settle_other(|index| Form::One(new.result(index)), |index, ty| s.at.subvector(ty, new.result(index), 0));
    if s.value.index == 0 { new } else { new.result(1) }
}

/// A vector at the start of one as long as the result's form.
fn inserted(s: &Step, vector: Value, gap: Op) -> Value {
    s.at.insert_subvector(s.at.leaf(gap, s.next.with_element(s.d.ty(vector)), Data::None), vector, 0)
}

/// A strict operation on each real lane. The chains are joined.
fn strict_lanes(s: &Step, at: At, source: impl Fn(Value) -> Value) -> Vec<Value> {
    let mut chains = Vec::new();
    let scalar = |lane| {
        let value = s.on_lanes(at, 0, s.map_vectors(|vector| s.at.lane(source(vector), lane)));
        chains.push(value.result(1));
        let is_comparison = matches!(s.op, Op::StrictFsetcc | Op::StrictFsetccs);
        if is_comparison { at.select(value, at.int(Ty::I1, 1), at.zero(Ty::I1)) } else { value }
    };
    let lanes: Vec<_> = (0..s.ty.lane_count()).map(scalar).collect();
    if s.op.is_strict() && !is_strict_conversion(s.op) {
        at.undef(s.ty.element());
    }
    s.replace(1, s.at.join(chains));
    lanes
}

/// The longest legal vector that halving so many lanes gives.
fn legal_piece(s: &Step, count: u32) -> Option<Ty> {
    let counts = std::iter::successors(Some(count), |count| Some(count / 2)).take_while(|&count| count > 1);
    counts.map(|count| s.ty.with_lanes(count)).find(|&ty| s.is_legal(ty))
}

/// Covers just the real lanes, with legal vectors that get shorter, and then with scalars.
fn in_pieces(s: &Step) -> Option<Value> {
    let longest = legal_piece(s, s.next.lane_count())?;
    let args = s.map_vectors(|it| if s.action(it) == Widen { s.one(it) } else { inserted(s, it, Op::Undef) });
    let at = if s.op.is_strict() { s.at } else { s.at.like(s.node) };
    let (mut piece, mut done, mut pieces) = (Some(longest), 0, Vec::new());
    while done < s.ty.lane_count() {
        let count = piece.map_or(0, Ty::lane_count);
        if done + count > s.ty.lane_count() {
            piece = legal_piece(s, count / 2);
            continue;
        }
        let take = |&arg: &Value| match s.d.ty(arg) {
            ty if !ty.is_vector() => arg,
            _ if count == 0 => s.at.lane(arg, done),
            ty => s.at.subvector(ty.with_lanes(count), arg, done),
        };
        pieces.push(s.on_lanes(at, count, args.iter().map(take).collect::<Values>()));
        done += count.max(1);
    }
    if s.op.is_strict() {
        s.replace(1, s.at.join(pieces.iter().map(|piece| piece.result(1)).collect::<Values>()));
    }
    gather(s, pieces, longest)
}

/// The shortest pieces are put together into the next legal vector, until all are of the longest.
fn gather(s: &Step, mut pieces: Vec<Value>, longest: Ty) -> Option<Value> {
    let (d, at) = (s.d, s.d.at(pieces[0]));
    loop {
        let last = d.ty(*pieces.last()?);
        if last == longest {
            break;
        }
        let tail = pieces.split_off(pieces.iter().position(|&piece| d.ty(piece) == last)?);
        let counts = std::iter::successors(Some(last.lane_count() * 2), |count| count.checked_mul(2));
        let ty = counts.map(|count| last.with_lanes(count)).find(|&ty| s.is_legal(ty))?;
        pieces.push(match last.is_vector() {
            true => s.padded(at, Op::ConcatVectors, ty, tail, Op::Undef),
            false => (0..).zip(tail).fold(at.undef(ty), |vector, (lane, value)| s.insert_lane(at, vector, value, lane)),
        });
    }
    pieces.resize_with((s.next.lane_count() / longest.lane_count()) as usize, || at.undef(longest));
    Some(at.concat(s.next, pieces))
}

fn conversion(s: &Step) -> Value {
    let (d, at, long, mut op, mut source) = (s.d, s.at, s.next, s.op, s.arg(0));
    if op == Op::ZeroExtend
        && s.action(source) == PromoteInteger
        && d.ty(s.one(source)).scalar_bits() != long.scalar_bits()
    {
        source = s.filled(Extension::Zero, source);
        if long.scalar_bits() < d.ty(source).scalar_bits() {
            op = Op::Truncate;
        }
    }
    let convert = |ty, source| {
        let mut args = d.args(s.node);
        args[0] = source;
        at.like(s.node).node(op, ty, args)
    };
    let is_widened = s.action(source) == Widen;
    let source = s.one_if(Widen, source);
    let from = d.ty(source);
    if is_widened {
        if from.lane_count() == long.lane_count() {
            return convert(long, source);
        }
        if let Some(extension) = op.extension().filter(|_| from.bits() == long.bits()) {
            return at.node(extending_low_lanes(extension), long, [source]);
        }
        if s.op == Op::Truncate && d.legal.type_action(from.with_element(long)) == PromoteInteger {
            let short = convert(from.with_element(long), source);
            return at.insert_subvector(at.poison(long), short, 0);
        }
    }
    let matching = long.with_element(from);
    if s.is_legal(matching) && long.lane_count().is_multiple_of(from.lane_count()) {
        return convert(long, s.padded(at, Op::ConcatVectors, matching, vec![source], Op::Poison));
    }
    if s.is_legal(matching) && from.lane_count().is_multiple_of(long.lane_count()) {
        return convert(long, at.subvector(matching, source, 0));
    }
    at.poison(long.element());
    let lanes = (0..s.ty.lane_count()).map(|lane| convert(long.element(), at.lane(source, lane)));
    s.padded(at, Op::BuildVector, long, lanes.collect(), Op::Poison)
}

pub(super) fn operand(s: &Step) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.ty);
    let long = ty.with_lanes(d.next_type(d.ty(s.source())).lane_count());
    let on_forms = || at.subvector(ty, s.redo_on_forms(Widen, long), 0);
    Some(match s.op {
        Op::Fldexp | Op::Fcopysign | Op::Lround | Op::Llround | Op::Lrint | Op::Llrint => d.unroll(s.node),
        Op::FpToSintSat | Op::FpToUintSat => {
            if s.is_legal(long) {
                on_forms()
            } else {
                d.unroll(s.node)
            }
        }
        Op::Setcc => {
            let conditions = s.redo_on_forms(Widen, long.as_conditions());
            at.extend(Extension::Zero, ty, at.subvector(ty.as_conditions(), conditions, 0))
        }
        // Where the operands are wider than the result, llc drops their high bits.
        Op::Scmp | Op::Ucmp if d.ty(s.arg(0)).scalar_bits() <= ty.scalar_bits() => {
            let short = s.args::<2>().map(|arg| at.subvector(d.ty(arg), s.one(arg), 0));
            s.redo(
                ty,
                short.map(|arg| at.extend(if s.op == Op::Scmp { Extension::Sign } else { Extension::Zero }, ty, arg)),
            )
        }
        op if is_strict_conversion(op) => at.build(ty, strict_lanes(s, at, |vector| s.one(vector))),
        op if is_conversion(op) && s.is_legal(long) => on_forms(),
        op if is_conversion(op) => {
            let lanes = (0..ty.lane_count()).map(|lane| s.redo(ty.element(), [at.lane(s.one(s.arg(0)), lane)]));
            at.build(ty, lanes.collect::<Values>())
        }
        _ => return None,
    })
}
