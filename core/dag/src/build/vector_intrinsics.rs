//! Intrinsics that reduce, reorder or count the lanes of vectors.

use ir::ValueId;
use ir::intrinsic::*;

use super::Builder;
use crate::prelude::*;

impl Builder<'_> {
    pub(super) fn on_vectors(&self, call: ValueId, intrinsic: Intrinsic) -> Option<Value> {
        let (at, args) = (self.at(), self.ir[call].args());
        let (flagged, ty) = (at.flagged(self.flags_of(call)), || self.type_of(call));
        let reduce = |in_order, in_any_order, step| match self.values_of(args) {
            [start, vector] if flagged.flags().contains(Flags::REASSOCIATE) => {
                flagged.binary(step, start, flagged.node(in_any_order, ty(), [vector]))
            }
            [start, vector] => flagged.binary(in_order, start, vector),
        };
        let number = |arg: usize| self.ir.as_uint(args[arg]).unwrap_or(0) as u32;
        let lane = |arg: usize| {
            self.value(args[arg]);
            number(arg)
        };
        let splice = |first: u32| {
            let [a, b] = self.values_of(args);
            at.shuffle(ty(), a, b, (first..first + ty().lane_count()).map(Some).collect::<Vec<_>>())
        };
        let steps = |ty: Ty| at.build(ty, (0..ty.lane_count()).map(|it| at.int(ty.element(), it)).collect::<Values>());
        Some(match intrinsic {
            VECTOR_REDUCE_FADD => reduce(Op::VecreduceSeqFadd, Op::VecreduceFadd, Op::Fadd),
            VECTOR_REDUCE_FMUL => reduce(Op::VecreduceSeqFmul, Op::VecreduceFmul, Op::Fmul),
            VECTOR_INSERT => at.insert_subvector(self.value(args[0]), self.value(args[1]), lane(2)),
            VECTOR_EXTRACT => at.subvector(ty(), self.value(args[0]), lane(1)),
            VECTOR_SPLICE_LEFT => splice(number(2)),
            VECTOR_SPLICE_RIGHT => splice(ty().lane_count().checked_sub(number(2))?),
            VECTOR_REVERSE => {
                let mask: Vec<_> = (0..ty().lane_count()).rev().map(Some).collect();
                at.shuffle(ty(), self.value(args[0]), at.undef(ty()), &mask)
            }
            VECTOR_INTERLEAVE2 => {
                let half = ty().lane_count() / 2;
                let mask: Vec<_> = (0..2 * half).map(|lane| Some(lane % 2 * half + lane / 2)).collect();
                at.shuffle(ty(), at.concat(ty(), self.values_of::<2>(args)), at.undef(ty()), &mask)
            }
            VECTOR_DEINTERLEAVE2 => {
                let [low, high] = at.split(self.value(args[0]));
                let half = self.d.ty(low);
                let every_other =
                    |first: u32| (0..half.lane_count()).map(|lane| Some(2 * lane + first)).collect::<Vec<_>>();
                at.merge([0, 1].map(|first| at.shuffle(half, low, high, every_other(first))))
            }
            EXPERIMENTAL_VECTOR_EXTRACT_LAST_ACTIVE => {
                let [vector, mask] = self.values_of(args);
                let last = at.node(Op::ExtractVectorElt, ty(), [vector, at.node(Op::FindLastActive, Ty::I32, [mask])]);
                if self.ir.is_undef(args[2]) {
                    return Some(last);
                }
                let otherwise = self.value(args[2]);
                at.select(at.node(Op::VecreduceOr, Ty::I1, [mask]), last, otherwise)
            }
            EXPERIMENTAL_CTTZ_ELTS => {
                let mut set = self.value(args[0]);
                let (given, count) = (self.d.ty(set), self.d.ty(set).lane_count());
                if given.element() != Ty::I1 {
                    set = at.compare(set, at.zero(given), Cond::Ne);
                }
                let most = Int::new(32, count - u32::from(self.d.is_one(self.value(args[1]))));
                let lane = Ty::int(most.active_bits().min(ty().width()).next_power_of_two().max(8));
                let (wide, all) = (given.with_element(lane), at.int(lane, count));
                let places = steps(wide);
                let from_end = at.and(at.sub(at.splat(wide, all), places), at.extend(Extension::Sign, wide, set));
                at.resize(Extension::Zero, ty(), at.sub(all, at.node(Op::VecreduceUmax, lane, [from_end])))
            }
            STEPVECTOR => steps(ty()),
            GET_ACTIVE_LANE_MASK => {
                let [first, end] = self.values_of(args).map(|it| at.splat(ty().with_element(self.d.ty(it)), it));
                at.compare(at.binary(Op::Uaddsat, first, steps(self.d.ty(first))), end, Cond::Ult)
            }
            _ => return None,
        })
    }
}
