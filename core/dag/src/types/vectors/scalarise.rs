//! A vector of one lane is held as that lane. No such vector is legal, so its users mostly have one as their result too.

use TypeAction::Scalarize;

use super::{Form, Step, is_lanewise, low_lane_extension};
use crate::expand::reduction_step;
use crate::prelude::*;

impl Step<'_> {
    fn first_lane(&self, vector: Value) -> Value {
        if self.action(vector) == Scalarize { self.one(vector) } else { self.at.lane(vector, 0) }
    }
}

pub(in crate::types) fn result(s: &Step) -> Option<Value> {
    let (d, at, lane) = (s.d, s.at, s.next);
    let fit = |value| if lane.holds_ints() { at.truncate(lane, value) } else { value };
    Some(match s.op {
        Op::Undef | Op::Poison => at.undef(lane),
        Op::Bitcast => s.redo_on_forms(Scalarize, lane),
        Op::BuildVector | Op::ScalarToVector => fit(s.arg(0)),
        Op::InsertVectorElt => fit(s.arg(1)),
        Op::ExtractSubvector => at.node(Op::ExtractVectorElt, lane, s.args::<2>()),
        Op::Select | Op::Vselect => {
            at.flagged(Flags::empty()).node(Op::Select, lane, s.map_vectors(|it| s.first_lane(it)))
        }
        Op::SelectCc => s.redo(lane, [s.arg(0), s.arg(1), s.one(s.arg(2)), s.one(s.arg(3)), s.arg(4)]),
        Op::Load => {
            let load = d.as_load(s.node)?;
            s.hand_over(s.load_part(&load, lane, load.memory_ty.element(), load.address, 0))
        }
        Op::AtomicLoad => s.hand_over(s.redo_access(&[lane, Ty::OTHER], &s.args::<2>(), |it| it.ty = it.ty.element())?),
        Op::Setcc => at.extend(Extension::Zero, lane, s.redo(Ty::I1, s.map_vectors(|it| s.first_lane(it)))),
        op if let Some(extension) = low_lane_extension(op) => at.extend(extension, lane, s.first_lane(s.arg(0))),
        op if is_lanewise(op) => {
            let new = s.on_lanes(at.like(s.node), 0, s.map_vectors(|it| s.first_lane(it)));
            s.settle_other(|index| Form::One(new.result(index)), |index, _| new.result(index));
            if s.value.index == 0 { new } else { new.result(1) }
        }
        _ => return None,
    })
}

pub(in crate::types) fn operand(s: &Step) -> Option<Value> {
    let (d, at, ty) = (s.d, s.at, s.ty);
    let forms = || s.map_vectors(|it| s.one_if(Scalarize, it));
    Some(match s.op {
        Op::Bitcast => s.redo(ty, forms()),
        Op::FakeUse => d.at(Node::ENTRY).node(s.op, ty, forms()),
        Op::ConcatVectors => at.build(ty, forms()),
        Op::InsertSubvector => at.node(Op::InsertVectorElt, ty, forms()),
        Op::Store => {
            let store = d.as_store(s.node)?;
            let value = s.one(store.value);
            s.store_part(
                &store,
                value,
                if store.truncates { store.memory_ty.element() } else { d.ty(value) },
                store.address,
                0,
            )
        }
        Op::VecreduceSeqFadd | Op::VecreduceSeqFmul => at.like(s.node).node(reduction_step(s.op), ty, forms()),
        op if op == Op::ExtractVectorElt || op.is_reduction() => match s.one(s.arg(0)) {
            lane if d.ty(lane) == ty => lane,
            lane => at.node(if ty.holds_floats() { Op::FpExtend } else { Op::AnyExtend }, ty, [lane]),
        },
        _ => return None,
    })
}
