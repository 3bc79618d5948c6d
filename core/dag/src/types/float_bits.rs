//! Floats that are held as their bits. A `bf16` becomes an `f32` for each operation. A float that is too wide would need a
//! library, so it can only be moved and have its sign changed.

use super::{Form, Step};
use crate::prelude::*;

pub(super) fn result(s: &Step) -> Option<Form> {
    let (d, at, bits) = (s.d, s.at, s.ty.as_ints());
    if !bits.width().is_power_of_two() {
        return None;
    }
    Some(Form::One(match s.op {
        Op::Undef | Op::Poison => at.undef(bits),
        Op::ConstantFP => at.constant(bits, &d.float(s.node)?.to_bits()),
        Op::Bitcast => s.as_integer(s.arg(0)),
        Op::BuildPair => s.redo(bits, s.args::<2>().map(|half| s.as_integer(half))),
        Op::ExtractVectorElt => s.lane_of_bits(),
        Op::AssertNoFPClass => s.one(s.arg(0)),
        Op::Select => at.flagged(Flags::empty()).select(s.arg(0), s.one(s.arg(1)), s.one(s.arg(2))),
        Op::SelectCc => s.redo(bits, [s.arg(0), s.arg(1), s.one(s.arg(2)), s.one(s.arg(3)), s.arg(4)]),
        Op::Fabs => at.and(s.one(s.arg(0)), at.constant(bits, &Int::max_signed(bits.width()))),
        Op::Fneg => at.xor(s.one(s.arg(0)), at.constant(bits, &Int::min_signed(bits.width()))),
        Op::Fcopysign => {
            let sign_mask = |ty: Ty| at.shift_by(Op::Shl, at.int(ty, 1), ty.width() - 1);
            let donor = s.as_integer(s.arg(1));
            let sign = align_tops(s, bits, at.and(donor, sign_mask(d.ty(donor))));
            at.or(at.and(s.one(s.arg(0)), at.sub(sign_mask(bits), at.int(bits, 1))), sign)
        }
        Op::Load => {
            let mut load = d.as_plain_load(s.node)?;
            if s.ty != Ty::BF16 {
                load.mem.flags -= MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
            }
            s.hand_over(s.load_part(&load, bits, bits, load.address, 0))
        }
        Op::AtomicLoad => s.hand_over(s.atomic_on_bits(&[bits, Ty::OTHER], &s.args::<2>())?),
        Op::AtomicSwap => {
            s.hand_over(s.atomic_on_bits(&[bits, Ty::OTHER], &[s.arg(0), s.arg(1), s.as_integer(s.arg(2))])?)
        }
        op if op.is_reduction() => return Some(s.replace_wholly(d.expand_reduction(s.node))),
        Op::ArithFence if s.ty == Ty::BF16 => s.redo(bits, [s.as_integer(s.arg(0))]),
        _ if s.ty == Ty::BF16 => return computed(s),
        Op::Freeze | Op::ArithFence => s.redo(bits, [s.one(s.arg(0))]),
        _ => return None,
    }))
}

/// An integer of another width with the same top bit.
fn align_tops(s: &Step, ty: Ty, value: Value) -> Value {
    let (at, bits) = (s.at, s.d.ty(value).width());
    match bits.abs_diff(ty.width()) {
        0 => value,
        gap if bits > ty.width() => at.truncate(ty, at.shift_by(Op::Srl, value, gap)),
        gap => at.shift_by(Op::Shl, at.extend(Extension::Any, ty, value), gap),
    }
}

/// The operands, with an `f32` for each `bf16` among the first so many.
fn unpacked(s: &Step, count: usize) -> Values {
    let mut args = s.d.args(s.node);
    for arg in args.iter_mut().take(count).filter(|arg| s.d.ty(**arg) == Ty::BF16) {
        *arg = s.at.node(Op::Bf16ToFp, Ty::F32, [s.one(*arg)]);
    }
    args
}

fn computed(s: &Step) -> Option<Form> {
    let at = s.at;
    let pack = |value| at.node(Op::FpToBf16, Ty::I16, [value]);
    let pack_strictly = |chain, value| s.hand_over(at.multi(Op::StrictFpToBf16, [Ty::I16, Ty::OTHER], [chain, value]));
    let in_single = || pack(s.redo(Ty::F32, unpacked(s, 3)));
    Some(Form::One(match s.op {
        Op::FpRound if s.action(s.arg(0)) != TypeAction::SoftenFloat => pack(s.arg(0)),
        Op::StrictFpRound => pack_strictly(s.arg(0), s.arg(1)),
        Op::StrictSintToFp | Op::StrictUintToFp => {
            let single = at.multi(s.op, [Ty::F32, Ty::OTHER], s.args::<2>());
            pack_strictly(single.result(1), single)
        }
        Op::Fmodf | Op::Fsincos | Op::Fsincospi => {
            let both = at.multi(s.op, [Ty::F32; 2], unpacked(s, 1));
            (0..2).for_each(|index| s.ledger.record(s.node.result(index), Form::One(pack(both.result(index)))));
            return Some(Form::Replaced);
        }
        Op::SintToFp | Op::UintToFp | Op::Fma | Op::Fmad | Op::Freeze | Op::Fcanonicalize => in_single(),
        op if op.is_binary() || (Op::Fsqrt..=Op::Ffloor).contains(&op) => in_single(),
        _ => return None,
    }))
}

pub(super) fn operand(s: &Step, slot: usize) -> Option<Value> {
    let (d, at, ty, arg) = (s.d, s.at, s.ty, s.arg(slot));
    let unpack_strictly = |ty| at.multi(Op::StrictBf16ToFp, [ty, Ty::OTHER], [s.arg(0), s.one(arg)]);
    Some(match s.op {
        Op::Bitcast => s.cast(ty, s.one(arg)),
        Op::FakeUse => s.redo(ty, [s.arg(0), s.one(arg)]),
        Op::Store => {
            let store = d.as_store(s.node).filter(|store| !store.truncates)?;
            at.store(store.chain, s.one(store.value), store.address, store.mem)
        }
        Op::AtomicStore => s.atomic_on_bits(&[Ty::OTHER], &[s.arg(0), s.one(arg), s.arg(2)])?,
        Op::Fcopysign if d.ty(arg) != Ty::BF16 => {
            s.redo(ty, [s.arg(0), at.bitcast(ty, align_tops(s, ty.as_ints(), s.as_integer(arg)))])
        }
        _ if d.ty(arg) != Ty::BF16 => return None,
        Op::FpExtend => at.node(Op::Bf16ToFp, ty, [s.one(arg)]),
        Op::StrictFpExtend => s.hand_over(unpack_strictly(ty)),
        Op::StrictFpToSint
        | Op::StrictFpToUint
        | Op::StrictLround
        | Op::StrictLlround
        | Op::StrictLrint
        | Op::StrictLlrint => {
            let single = unpack_strictly(Ty::F32);
            s.redo(ty, [single.result(1), single])
        }
        Op::Fcopysign | Op::Setcc | Op::SelectCc => s.redo(ty, unpacked(s, 2)),
        Op::FpToSint | Op::FpToUint | Op::FpToSintSat | Op::FpToUintSat => s.redo(ty, unpacked(s, 1)),
        Op::Lround | Op::Llround | Op::Lrint | Op::Llrint => s.redo(ty, unpacked(s, 1)),
        _ => return None,
    })
}
