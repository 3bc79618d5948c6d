//! Without 16-bit instructions, an `f16` is held as an `f32`. It is rounded only where its bits are needed.

use TypeAction::PromoteFloat;

use super::{Form, Step};
use crate::prelude::*;

impl Step<'_> {
    /// The promoted float with these bits.
    fn unpack(&self, bits: Value) -> Value {
        self.at.node(Op::Fp16ToFp, Ty::F32, [bits])
    }

    fn pack(&self, value: Value) -> Value {
        self.at.node(Op::FpToFp16, Ty::I16, [value])
    }

    pub(super) fn lane_of_bits(&self) -> Value {
        let vector = self.at.bitcast(self.d.ty(self.arg(0)).as_ints(), self.arg(0));
        self.redo(self.ty.as_ints(), [vector, self.arg(1)])
    }

    /// The same atomic operation on integers.
    pub(super) fn atomic_on_bits(&self, types: &[Ty], args: &[Value]) -> Option<Value> {
        self.redo_access(types, args, |access| access.ty = access.ty.as_ints())
    }
}

pub(super) fn result(s: &Step) -> Option<Form> {
    let (d, at, next) = (s.d, s.at, s.next);
    Some(Form::One(match s.op {
        Op::Undef | Op::Poison => at.undef(next),
        Op::ConstantFP => s.unpack(at.constant(Ty::I16, &d.float(s.node)?.to_bits())),
        Op::Bitcast => s.unpack(s.as_integer(s.arg(0))),
        Op::Freeze => s.unpack(at.freeze(s.as_integer(s.arg(0)))),
        Op::AssertNoFPClass => s.one(s.arg(0)),
        Op::ExtractVectorElt if let Some(lane) = fixed_lane(s) => return Some(s.replace_wholly(lane)),
        Op::ExtractVectorElt => s.unpack(s.lane_of_bits()),
        Op::FpRound => s.unpack(s.pack(s.arg(0))),
        Op::StrictFpRound => {
            let bits = at.multi(Op::StrictFpToFp16, [Ty::I16, Ty::OTHER], s.args::<2>());
            s.hand_over(at.multi(Op::StrictFp16ToFp, [next, Ty::OTHER], [bits.result(1), bits]))
        }
        Op::SintToFp | Op::UintToFp => at.node(Op::FpExtend, next, [at.round(s.ty, s.redo(next, [s.arg(0)]), false)]),
        Op::Load => {
            let load = d.as_load(s.node)?;
            s.unpack(s.hand_over(s.load_part(&load, Ty::I16, Ty::I16, load.address, 0)))
        }
        Op::AtomicLoad => s.unpack(s.hand_over(s.atomic_on_bits(&[Ty::I16, Ty::OTHER], &s.args::<2>())?)),
        Op::AtomicSwap => {
            let bits = s.atomic_on_bits(&[Ty::I16, Ty::OTHER], &[s.arg(0), s.arg(1), s.as_integer(s.arg(2))])?;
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

pub(super) fn operand(s: &Step) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.ty);
    Some(match s.op {
        Op::Bitcast => at.bitcast(ty, s.pack(s.one(s.arg(0)))),
        Op::FpExtend if ty == Ty::F32 => s.one(s.arg(0)),
        Op::StrictFpExtend if ty == Ty::F32 => {
            let value = s.one(s.arg(1));
            s.replace(1, s.arg(0));
            value
        }
        Op::Store => {
            let store = d.as_store(s.node)?;
            at.store(store.chain, s.pack(s.one(store.value)), store.address, store.mem)
        }
        Op::AtomicStore => s.atomic_on_bits(&[Ty::OTHER], &[s.arg(0), s.pack(s.one(s.arg(1))), s.arg(2)])?,
        Op::FpExtend | Op::StrictFpExtend | Op::Fcopysign | Op::Setcc | Op::SelectCc | Op::FakeUse => {
            s.redo_on_forms(PromoteFloat, ty)
        }
        Op::FpToSint | Op::FpToUint | Op::FpToSintSat | Op::FpToUintSat => s.redo_on_forms(PromoteFloat, ty),
        Op::Lround | Op::Llround | Op::Lrint | Op::Llrint => s.redo_on_forms(PromoteFloat, ty),
        _ => return None,
    })
}
