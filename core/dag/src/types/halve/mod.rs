//! An integer that is too wide is held in two halves.

mod arithmetic;
mod casts;
mod comparisons;
mod shifts;

use Extension::{Any, Sign, Zero};

use super::{Form, Step, fixed_point};
use crate::prelude::*;

impl Step<'_> {
    /// The halves of the first two operands.
    fn both_halved(&self) -> [[Value; 2]; 2] {
        self.args().map(|arg| self.halves(arg))
    }

    /// A low half, and the high one that extends it.
    fn extended(&self, extension: Extension, low: Value) -> [Value; 2] {
        let high = match extension {
            Any => self.at.undef(self.next),
            Zero => self.at.zero(self.next),
            Sign => self.at.shift_by(Op::Sra, low, self.next.width() - 1),
        };
        [low, high]
    }

    /// For a node whose operands in these slots are halved as its result is, and whose others serve both halves.
    pub(super) fn on_each_half(&self, at: At, slots: std::ops::Range<usize>) -> [Value; 2] {
        let half = |side: usize| {
            let mut args = self.d.args(self.node);
            args[slots.clone()].iter_mut().for_each(|arg| *arg = self.halves(*arg)[side]);
            at.node(self.op, self.next, args)
        };
        [0, 1].map(half)
    }
}

pub(super) fn result(s: &Step) -> Option<Form> {
    let (d, at, half) = (s.d, s.at, s.next);
    Some(Form::Halves(match s.op {
        Op::Undef | Op::Poison => [at.undef(half); 2],
        Op::Constant => {
            let (number, make) = (d.int(s.node)?, if d.is_opaque(s.node) { At::opaque_constant } else { At::constant });
            [0, half.width()].map(|first| make(at, half, &number.extract(first, half.width())))
        }
        Op::Freeze | Op::ArithFence => s.on_each_half(at, 0..1),
        Op::And | Op::Or | Op::Xor => s.on_each_half(at.flagged(d.flags(s.node) & Flags::DISJOINT), 0..2),
        Op::Select => s.on_each_half(at, 1..3),
        Op::SelectCc => s.on_each_half(at, 2..4),
        Op::Bswap | Op::Bitreverse => {
            let [low, high] = s.halves(s.arg(0));
            [high, low].map(|it| at.unary(s.op, it))
        }
        Op::BuildPair => s.args(),
        Op::ExtractElement => {
            let part = s.halves(s.arg(0))[usize::from(!d.is_zero(s.arg(1)))];
            d.at(part).halves(part, half)
        }
        Op::Load => load(s)?,
        Op::AtomicLoad => {
            let zero = at.zero(s.ty);
            let swap = Step { op: Op::AtomicCmpSwapWithSuccess, ..*s };
            let swap = swap.redo_access(&[s.ty, Ty::I1, Ty::OTHER], &[s.arg(0), s.arg(1), zero, zero], |_| {})?;
            s.replace(0, swap);
            s.replace(1, swap.result(2));
            return Some(Form::Replaced);
        }
        Op::Shl | Op::Srl | Op::Sra => shifts::shift(s),
        Op::Fshl | Op::Fshr => shifts::funnel_shift(s),
        Op::Rotl | Op::Rotr => {
            s.cut(at.node(if s.op == Op::Rotl { Op::Fshl } else { Op::Fshr }, s.ty, [s.arg(0), s.arg(0), s.arg(1)]))
        }
        Op::Setcc => s.cut(at.resize(Zero, s.ty, s.redo(Ty::I1, s.args::<3>()))),
        Op::Smin | Op::Smax | Op::Umin | Op::Umax => comparisons::extreme(s),
        Op::Scmp | Op::Ucmp => s.cut(d.expand_three_way(s.node)),
        Op::Abds | Op::Abdu => s.cut(d.expand_distance(s.node)),
        Op::Avgceils | Op::Avgceilu | Op::Avgfloors | Op::Avgflooru => s.cut(d.expand_average(s.node)),
        Op::Saddsat | Op::Uaddsat | Op::Ssubsat | Op::Usubsat => s.cut(d.expand_saturating_sum(s.node)),
        Op::Sshlsat | Op::Ushlsat => s.cut(d.expand_saturating_shift(s.node)),
        Op::Smulfix | Op::Umulfix | Op::Smulfixsat | Op::Umulfixsat => fixed_point::product(s)?,
        Op::Sdivfix | Op::Udivfix | Op::Sdivfixsat | Op::Udivfixsat => s.cut(fixed_point::quotient(s)?),
        Op::FpToSintSat | Op::FpToUintSat => s.cut(d.expand_saturating_conversion(s.node)?),
        op if op.is_reduction() => s.cut(d.expand_reduction(s.node)),
        _ => casts::result(s).or_else(|| arithmetic::result(s))?,
    }))
}

fn load(s: &Step) -> Option<[Value; 2]> {
    let (load, half) = (s.d.as_load(s.node)?, s.next);
    let Some(extension) = load.extension else {
        return Some(s.load_halves(&load, [half; 2], |bytes| s.at.offset_within(load.address, bytes)));
    };
    if load.memory_ty.bits() > half.bits() {
        let rest = Ty::int(load.memory_ty.width() - half.width());
        return Some(s.load_halves(&load, [half, rest], |bytes| s.at.offset(load.address, bytes)));
    }
    let halves = s.extended(extension, s.load_part(&load, half, load.memory_ty, load.address, 0));
    s.hand_over(halves[0]);
    Some(halves)
}

pub(super) fn operand(s: &Step, slot: usize) -> Option<Value> {
    let (d, at, arg) = (s.d, s.at, s.arg(slot));
    Some(match s.op {
        Op::Truncate => at.truncate(s.ty, s.halves(arg)[0]),
        Op::ExtractElement => s.halves(arg)[usize::from(!d.is_zero(s.arg(1)))],
        Op::Shl | Op::Sra | Op::Srl | Op::Rotl | Op::Rotr => s.update([(slot, s.halves(arg)[0])]),
        Op::Setcc | Op::SelectCc | Op::BrCc => comparisons::operands(s, slot)?,
        Op::Scmp | Op::Ucmp => d.expand_three_way(s.node),
        Op::Store => {
            let (store, half) = (d.as_store(s.node)?, d.next_type(d.ty(arg)));
            match store.memory_ty.width().saturating_sub(half.width()) {
                0 => s.store_part(&store, s.halves(store.value)[0], store.memory_ty, store.address, 0),
                rest => s.store_halves(&store, [half, Ty::int(rest)]),
            }
        }
        Op::FakeUse => {
            let [low, high] = s.halves(arg);
            s.update([(0, d.at(Node::ENTRY).node(s.op, Ty::OTHER, [s.arg(0), low])), (1, high)])
        }
        _ => casts::operand(s)?,
    })
}
