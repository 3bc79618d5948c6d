//! Operations across the lanes of a wave. Their instructions move one register, so other sizes are widened or cut up.
//!
//! ```text
//! i64 readlane x, n   =>   (i32 readlane low(x), n), (i32 readlane high(x), n)
//! ```

use amdgpu::inst::dpp::double_unit_takes;
use amdgpu::prelude::{op, reg};
use amdgpu::subtarget::Generation;
use amdgpu_facts::intrinsic::*;
use ir::Predicate;

use super::Call;
use crate::prelude::*;

pub(super) fn lower(call: &Call) -> Option<Value> {
    let Call { at, ty, ref args, .. } = *call;
    match call.id {
        ICMP | FCMP => compare(call),
        BALLOT => ballot(call),
        IF_BREAK => Some(at.machine(op::SI_IF_BREAK, [ty], args)),
        END_CF => Some(at.machine(op::SI_END_CF, [Ty::OTHER], [args[0], call.chain])),
        WAVE_SHUFFLE if ty.bits() == 32 => Some(shuffle(call)),
        READFIRSTLANE | READLANE | PERMLANE64 | MOV_DPP8 => Move { call, data: &[0] }.fitted(),
        PERMLANE16 | PERMLANEX16 | UPDATE_DPP | SET_INACTIVE | SET_INACTIVE_CHAIN_ARG => {
            Move { call, data: &[0, 1] }.fitted()
        }
        WRITELANE => Move { call, data: &[0, 2] }.fitted(),
        _ => None,
    }
}

/// The mask of the lanes in which a comparison holds.
fn compare(call: &Call) -> Option<Value> {
    let Call { d, at, ty, ref args, .. } = *call;
    let (predicate, compared) = (Predicate::from_code(call.number(2)), d.ty(args[0]));
    if compared == Ty::I1 && predicate == Some(Predicate::Ne) && d.is_zero(args[1]) {
        return None;
    }
    let Some(predicate) = predicate.filter(|it| (it.code() < Predicate::Eq.code()) == (call.id == FCMP)) else {
        return Some(at.poison(ty));
    };
    let cond = Cond::of(predicate);
    let [a, b] = [args[0], args[1]].map(|it| match compared {
        _ if call.is_legal(compared) => it,
        Ty::F16 => at.node(Op::FpExtend, Ty::F32, [it]),
        Ty::I16 => at.extend(if cond.is_signed() { Extension::Sign } else { Extension::Zero }, Ty::I32, it),
        _ => it,
    });
    Some(at.resize(Extension::Zero, ty, at.node(node::SETCC, Ty::int(call.st.wave_size()), [a, b, at.cond(cond)])))
}

fn ballot(call: &Call) -> Option<Value> {
    let Call { d, at, ty, .. } = *call;
    let vote = call.args[0];
    if let Some([a, b, cond]) = d.as_op(vote, Op::Setcc) {
        let [a, b] = [a, b].map(|it| if d.ty(it) == Ty::BF16 { at.node(Op::FpExtend, Ty::F32, [it]) } else { it });
        return Some(at.node(node::SETCC, ty, [a, b, cond]));
    }
    Some(match ty {
        _ if d.is_zero(vote) => at.zero(ty),
        Ty::I32 if d.is_one(vote) => at.copy_from(Value::ENTRY, reg::EXEC_LO, ty),
        Ty::I64 if d.is_one(vote) => at.copy_from(Value::ENTRY, reg::EXEC, ty),
        _ if d.is_one(vote) => return None,
        _ => at.node(node::SETCC, ty, [at.resize(Extension::Zero, Ty::I32, vote), at.zero(Ty::I32), at.cond(Cond::Ne)]),
    })
}

/// Each lane takes the value of the lane that it names.
fn shuffle(call: &Call) -> Value {
    let Call { at, st, ty, .. } = *call;
    let source = call.args[1];
    let apply = |intrinsic, args: &[Value]| at.intrinsic(intrinsic, Ty::I32, args);
    let address = at.shift_by(Op::Shl, source, 2);
    let value = at.bitcast(Ty::I32, call.args[0]);
    if st.is_wave32() || !matches!(st.generation(), Generation::Gfx10 | Generation::Gfx11) {
        return at.bitcast(ty, apply(DS_BPERMUTE, &[address, value]));
    }
    // Here a permutation stays within each half of the wave.
    let any = at.poison(Ty::I32);
    let [value, address] = [value, address].map(|it| apply(SET_INACTIVE, &[it, any]));
    let [near, far] = [value, apply(PERMLANE64, &[value])].map(|it| apply(DS_BPERMUTE, &[address, it]));
    let far = apply(WWM, &[far]);
    let own = apply(MBCNT_LO, &[at.all_ones(Ty::I32), at.target_int(Ty::I32, 0)]);
    let crosses = at.and(at.xor(own, source), at.target_int(Ty::I32, 32));
    at.bitcast(ty, at.select(at.compare(crosses, at.zero(Ty::I32), Cond::Eq), near, far))
}

/// A move of data between lanes.
struct Move<'a> {
    call: &'a Call<'a>,
    /// The arguments that have the type of the result.
    data: &'a [usize],
}

impl Move<'_> {
    fn fitted(&self) -> Option<Value> {
        let Call { at, ty, .. } = *self.call;
        let (bits, unit) = (ty.width(), self.unit());
        if bits < 32 {
            let as_int = |value| if ty.holds_floats() { at.bitcast(ty.as_one_int(), value) } else { value };
            let moved = self.of(Ty::I32, |it| at.resize(Extension::Any, Ty::I32, as_int(it)));
            return Some(at.bitcast(ty, at.truncate(ty.as_one_int(), moved)));
        }
        if bits == unit || !bits.is_multiple_of(unit) {
            return None;
        }
        Some(match ty.scalar_bits() {
            32 if unit == 32 => self.lane_by_lane(self.of(ty, |it| it)),
            width @ (16 | 32) => {
                let (count, part) = (unit / width, ty.with_lanes(unit / width));
                let parts = (0..bits / unit).map(|index| self.of(part, |it| at.subvector(part, it, index * count)));
                at.concat(ty, parts.collect::<Values>())
            }
            _ => {
                let units = Ty::int(unit).with_lanes(bits / unit);
                at.bitcast(ty, self.lane_by_lane(self.of(units, |it| at.bitcast(units, it))))
            }
        })
    }

    /// The bits that one instruction moves.
    fn unit(&self) -> u32 {
        let call = self.call;
        let is_double = call.id == UPDATE_DPP && call.ty.width().is_multiple_of(64) && call.st.has(Feature::Dpp64bit);
        if is_double && double_unit_takes(call.st, call.number(2) as i64) { 64 } else { 32 }
    }

    /// The same move of other data.
    fn of(&self, ty: Ty, change: impl Fn(Value) -> Value) -> Value {
        let mut args = self.call.args.clone();
        for &slot in self.data {
            args[slot] = change(args[slot]);
        }
        self.with_own_glue(ty, args)
    }

    fn lane_by_lane(&self, whole: Value) -> Value {
        let Call { d, at, .. } = *self.call;
        let lanes = (0..d.ty(whole).lane_count()).map(|lane| {
            let take = |&arg: &Value| if d.ty(arg).is_vector() { at.lane(arg, lane) } else { arg };
            self.with_own_glue(d.ty(whole).element(), d.operands(whole).iter().map(take).collect())
        });
        at.build(d.ty(whole), lanes.collect::<Values>())
    }

    /// Glue has one user.
    fn with_own_glue(&self, ty: Ty, mut args: Values) -> Value {
        let Call { d, at, id, .. } = *self.call;
        args.insert(0, at.target_int(Ty::I32, id.0));
        args.extend(self.call.glue.map(|glue| at.node(Op::ConvergencectrlGlue, Ty::GLUE, [d.arg(glue, 0)])));
        at.node(Op::IntrinsicWoChain, ty, args)
    }
}
