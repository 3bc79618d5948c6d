//! Floats without registers. One of 16 bits is held as an `f32`. One that is too wide is held as its bits, and since there is no
//! library, it can only be moved and have its sign changed.

use TypeAction::{PromoteFloat, SoftenFloat};

use super::{Form, Step};
use crate::prelude::*;

impl Step<'_> {
    /// The promoted float with these bits.
    fn unpack(&self, bits: Value) -> Value {
        self.at.node(if self.ty == Ty::F16 { Op::Fp16ToFp } else { Op::Bf16ToFp }, self.next, [bits])
    }

    /// The bits of a float that is rounded to `narrow`.
    fn pack(&self, narrow: Ty, value: Value) -> Value {
        self.at.node(if narrow == Ty::F16 { Op::FpToFp16 } else { Op::FpToBf16 }, Ty::I16, [value])
    }

    fn bits_of(&self, value: Value) -> Value {
        self.pack(self.d.ty(value), self.one(value))
    }

    fn lane_of_bits(&self) -> Value {
        let vector = self.at.bitcast(self.d.ty(self.arg(0)).as_ints(), self.arg(0));
        self.redo(self.ty.as_ints(), [vector, self.arg(1)])
    }

    /// The same atomic operation on integers.
    fn atomic_on_bits(&self, types: &[Ty], args: &[Value], bits: Ty) -> Option<Value> {
        self.redo_access(types, args, |access| access.ty = bits)
    }
}

pub(super) fn promoted_result(s: &Step) -> Option<Form> {
    let (d, at, next) = (s.d, s.at, s.next);
    Some(Form::One(match s.op {
        Op::Undef | Op::Poison => at.undef(next),
        Op::ConstantFP => s.unpack(at.constant(Ty::I16, &d.float(s.node)?.to_bits())),
        Op::Bitcast => s.unpack(s.as_integer(s.arg(0))),
        Op::Freeze => s.unpack(at.freeze(s.as_integer(s.arg(0)))),
        Op::AssertNoFPClass => s.one(s.arg(0)),
        Op::ExtractVectorElt if let Some(lane) = fixed_lane(s) => return Some(s.replace_wholly(lane)),
        Op::ExtractVectorElt => s.unpack(s.lane_of_bits()),
        Op::FpRound => s.unpack(s.pack(s.ty, s.arg(0))),
        Op::StrictFpRound => {
            let [pack, unpack] = match s.ty {
                Ty::F16 => [Op::StrictFpToFp16, Op::StrictFp16ToFp],
                _ => [Op::StrictFpToBf16, Op::StrictBf16ToFp],
            };
            let bits = at.multi(pack, [Ty::I16, Ty::OTHER], s.args::<2>());
            s.hand_over(at.multi(unpack, [next, Ty::OTHER], [bits.result(1), bits]))
        }
        Op::SintToFp | Op::UintToFp => at.node(Op::FpExtend, next, [at.round(s.ty, s.redo(next, [s.arg(0)]), false)]),
        Op::Load => {
            let load = d.as_load(s.node)?;
            s.unpack(s.hand_over(s.load_part(&load, Ty::I16, Ty::I16, load.address, 0)))
        }
        Op::AtomicLoad => s.unpack(s.hand_over(s.atomic_on_bits(&[Ty::I16, Ty::OTHER], &s.args::<2>(), Ty::I16)?)),
        Op::AtomicSwap => {
            let bits =
                s.atomic_on_bits(&[Ty::I16, Ty::OTHER], &[s.arg(0), s.arg(1), s.as_integer(s.arg(2))], Ty::I16)?;
            let value = s.unpack(bits);
            s.hand_over(bits);
            value
        }
        Op::Fcopysign => s.redo(next, [s.one(s.arg(0)), s.arg(1)]),
        Op::SelectCc => s.redo(next, [s.arg(0), s.arg(1), s.one(s.arg(2)), s.one(s.arg(3)), s.arg(4)]),
        Op::Fmodf | Op::Fsincos | Op::Fsincospi => {
            let both = at.multi(s.op, [next, next], [s.one(s.arg(0))]);
            (0..2).for_each(|index| s.ledger.record(s.node.result(index), Form::One(both.result(index))));
            return Some(Form::Replaced);
        }
        op if op.is_reduction() => return Some(s.replace_wholly(d.expand_reduction(s.node))),
        op if op.is_binary() || op == Op::Fpow || op == Op::Fatan2 => {
            Step { at: at.like(s.node), ..*s }.redo_on_forms(PromoteFloat, next)
        }
        Op::Select | Op::Fma | Op::Fmad | Op::Fcanonicalize => s.redo_on_forms(PromoteFloat, next),
        op if (Op::Fneg..=Op::Ffloor).contains(&op) => s.redo_on_forms(PromoteFloat, next),
        _ => return None,
    }))
}

/// A fixed lane of an illegal vector is taken from the vector's form.
fn fixed_lane(s: &Step) -> Option<Value> {
    let [vector, index] = s.args();
    let lane = s.d.u64(index)?;
    Some(match s.action(vector) {
        TypeAction::Scalarize => s.one(vector),
        TypeAction::Widen => s.redo(s.ty, [s.one(vector), index]),
        TypeAction::Split => s.redo(s.ty, s.half_with_lane(vector, index, lane).1),
        _ => return None,
    })
}

pub(super) fn promoted_operand(s: &Step) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.ty);
    Some(match s.op {
        Op::Bitcast => at.bitcast(ty, s.bits_of(s.arg(0))),
        Op::FpExtend if ty == Ty::F32 => s.one(s.arg(0)),
        Op::StrictFpExtend if ty == Ty::F32 => {
            let value = s.one(s.arg(1));
            s.replace(1, s.arg(0));
            value
        }
        Op::Store => {
            let store = d.as_store(s.node)?;
            at.store(store.chain, s.bits_of(store.value), store.address, store.mem)
        }
        Op::AtomicStore => s.atomic_on_bits(&[Ty::OTHER], &[s.arg(0), s.bits_of(s.arg(1)), s.arg(2)], Ty::I16)?,
        Op::FpExtend | Op::StrictFpExtend | Op::Fcopysign | Op::Setcc | Op::SelectCc | Op::FakeUse => {
            s.redo_on_forms(PromoteFloat, ty)
        }
        Op::FpToSint | Op::FpToUint | Op::FpToSintSat | Op::FpToUintSat => s.redo_on_forms(PromoteFloat, ty),
        Op::Lround | Op::Llround | Op::Lrint | Op::Llrint => s.redo_on_forms(PromoteFloat, ty),
        _ => return None,
    })
}

pub(super) fn softened_result(s: &Step) -> Option<Value> {
    let (d, at, next) = (s.d, s.at, s.next);
    if next.bits() != s.ty.bits() {
        return None;
    }
    Some(match s.op {
        Op::Undef | Op::Poison => at.undef(next),
        Op::ConstantFP => at.constant(next, &d.float(s.node)?.to_bits()),
        Op::Bitcast => s.as_integer(s.arg(0)),
        Op::BuildPair => s.redo(next, s.args::<2>().map(|half| s.as_integer(half))),
        Op::ExtractVectorElt => s.lane_of_bits(),
        Op::Freeze => s.redo_on_forms(SoftenFloat, next),
        Op::Select => at.flagged(Flags::empty()).select(s.arg(0), s.one(s.arg(1)), s.one(s.arg(2))),
        Op::SelectCc => s.redo(next, [s.arg(0), s.arg(1), s.one(s.arg(2)), s.one(s.arg(3)), s.arg(4)]),
        Op::Fabs => at.and(s.one(s.arg(0)), at.constant(next, &Int::max_signed(next.width()))),
        Op::Fneg => at.xor(s.one(s.arg(0)), at.constant(next, &Int::min_signed(next.width()))),
        Op::Fcopysign => {
            let sign_mask = |ty: Ty| at.shift_by(Op::Shl, at.int(ty, 1), ty.width() - 1);
            let donor = s.as_integer(s.arg(1));
            let sign = align_tops(s, next, at.and(donor, sign_mask(d.ty(donor))));
            at.or(at.and(s.one(s.arg(0)), at.sub(sign_mask(next), at.int(next, 1))), sign)
        }
        Op::Load => {
            let mut load = d.as_plain_load(s.node)?;
            load.mem.flags -= MemFlags::INVARIANT | MemFlags::DEREFERENCEABLE;
            s.hand_over(s.load_part(&load, next, next, load.address, 0))
        }
        _ => return None,
    })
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

pub(super) fn softened_operand(s: &Step) -> Option<Value> {
    Some(match s.op {
        Op::Bitcast => s.cast(s.ty, s.one(s.arg(0))),
        Op::Fcopysign => {
            s.redo(s.ty, [s.arg(0), s.at.bitcast(s.ty, align_tops(s, s.ty.as_ints(), s.as_integer(s.arg(1))))])
        }
        Op::Store => {
            let store = s.d.as_store(s.node).filter(|store| !store.truncates)?;
            s.at.store(store.chain, s.one(store.value), store.address, store.mem)
        }
        _ => return None,
    })
}
