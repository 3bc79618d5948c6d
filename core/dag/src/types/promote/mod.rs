//! An integer that is too narrow is held in a wider one, whose extra bits are undefined. An operation that minds them first
//! extends its operands in place.

mod arithmetic;
mod vectors;

use Extension::{Any, Sign, Zero};
use TypeAction::PromoteInteger;

use super::{Form, Step};
use crate::prelude::*;

impl Step<'_> {
    /// The form of an integer, with its extra bits filled. One that is not promoted stays as it is.
    pub(super) fn filled(&self, extension: Extension, value: Value) -> Value {
        if self.action(value) != PromoteInteger {
            return value;
        }
        let (at, ty, wide) = (self.d.at(value), self.d.ty(value), self.one(value));
        match extension {
            Any => wide,
            Sign => at.sign_extend_in_place(wide, ty),
            Zero => at.zero_extend_in_place(wide, ty),
        }
    }

    fn both_filled(&self, extension: Extension) -> [Value; 2] {
        self.args().map(|arg| self.filled(extension, arg))
    }

    /// Two operands that keep their order. Filling with signs keeps the unsigned order too, so that will do if it is there.
    fn in_order(&self, is_signed: bool, pair: [Value; 2]) -> [Value; 2] {
        let extension =
            match pair.iter().all(|&it| self.d.significant_bits(self.one(it)) <= self.d.ty(it).scalar_bits()) {
                _ if is_signed => Sign,
                true => Any,
                false => Zero,
            };
        pair.map(|it| self.filled(extension, it))
    }

    /// How many bits the result gains.
    fn extra_bits(&self) -> u32 {
        self.next.scalar_bits() - self.ty.scalar_bits()
    }
}

/// What an operation needs in the extra bits of its operands, if that is all that it needs.
#[rustfmt::skip]
fn filling(op: Op) -> Option<Extension> {
    Some(match op {
        Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::Mul | Op::Freeze | Op::SignExtendInreg | Op::VectorReverse
        | Op::VecreduceAdd | Op::VecreduceMul | Op::VecreduceAnd | Op::VecreduceOr | Op::VecreduceXor => Any,
        Op::AssertSext | Op::Smin | Op::Smax | Op::Abds | Op::Avgceils | Op::Avgfloors | Op::Sdiv | Op::Srem | Op::Abs
        | Op::UaddoCarry | Op::UsuboCarry | Op::VecreduceSmax | Op::VecreduceSmin => Sign,
        Op::AssertZext | Op::Abdu | Op::Avgceilu | Op::Avgflooru | Op::Udiv | Op::Urem | Op::Srl | Op::Ctpop | Op::Parity
        | Op::VecreduceUmax | Op::VecreduceUmin => Zero,
        _ => return None,
    })
}

pub(super) fn result(s: &Step) -> Option<Form> {
    let (d, at, next) = (s.d, s.at, s.next);
    let has = |op| d.legal.is_native_or_custom(op, next) || d.legal.is_native_or_promoted(op, next);
    let unchanged = || s.redo(next, d.args(s.node));
    Some(Form::One(match s.op {
        Op::Ffrexp => {
            let new = at.multi(s.op, [d.ty(s.node), next], [s.arg(0)]);
            s.replace(0, new);
            new.result(1)
        }
        _ if s.value.index != 0 => return None,
        Op::Undef | Op::Poison => at.undef(next),
        Op::Constant => at.extend(if s.ty.is_whole_bytes() { Sign } else { Zero }, next, s.value),
        Op::Rotl | Op::Rotr => return Some(s.replace_wholly(d.expand_rotation(s.node))),
        Op::Abs if !s.ty.is_vector() && !has(Op::Abs) && !d.legal.is_native(Op::Smax, next) => {
            at.extend(Any, next, d.expand_abs(s.node)?)
        }
        op if op.is_reduction() => unchanged(),
        op if let Some(extension) = filling(op) => {
            s.redo(next, d.args(s.node).into_iter().map(|arg| s.filled(extension, arg)).collect::<Values>())
        }
        Op::Shl => s.redo(next, [s.one(s.arg(0)), s.filled(Zero, s.arg(1))]),
        Op::Sra => s.redo(next, [s.filled(Sign, s.arg(0)), s.filled(Zero, s.arg(1))]),
        Op::Umin | Op::Umax | Op::Usubsat => s.redo(next, s.in_order(false, s.args())),
        Op::VectorCompress => s.redo(next, [s.one(s.arg(0)), s.arg(1), s.one(s.arg(2))]),
        Op::Select | Op::Vselect => s.redo(next, [s.arg(0), s.one(s.arg(1)), s.one(s.arg(2))]),
        Op::SelectCc => s.redo(next, [s.arg(0), s.arg(1), s.one(s.arg(2)), s.one(s.arg(3)), s.arg(4)]),
        Op::Setcc => at.resize(Sign, next, at.like(s.node).node(Op::Setcc, s.ty.as_conditions(), s.args::<3>())),
        Op::Scmp | Op::Ucmp | Op::IsFpclass | Op::Lrint | Op::Llrint | Op::GetRounding => unchanged(),
        Op::FpToSintSat | Op::FpToUintSat => unchanged(),
        Op::FpToFp16 | Op::FpToBf16 | Op::StrictFpToFp16 | Op::StrictFpToBf16 => unchanged(),
        Op::FpToSint | Op::StrictFpToSint => from_float(s, s.op, Op::AssertSext),
        Op::FpToUint => from_float(s, Op::FpToSint, Op::AssertZext),
        Op::StrictFpToUint => from_float(s, Op::StrictFpToSint, Op::AssertZext),
        Op::AnyExtend | Op::SignExtend | Op::ZeroExtend => extension(s)?,
        Op::Truncate if s.ty.is_vector() => vectors::truncation(s),
        Op::Truncate => at.truncate(next, s.one_if(PromoteInteger, s.arg(0))),
        Op::BuildPair => at.extend(Any, next, s.paste(s.args())),
        Op::Bitcast => cast_result(s),
        Op::Load => {
            let load = d.as_load(s.node)?;
            let extension = load.extension.unwrap_or(Any);
            s.hand_over(at.extending_load(extension, next, load.chain, load.address, load.memory_ty, load.mem))
        }
        op if op.is_atomic() => atomic(s)?,
        _ => arithmetic::result(s).or_else(|| vectors::result(s))?,
    }))
}

/// The wider type has room for a sign, so the signed conversion serves for both.
fn from_float(s: &Step, signed: Op, assertion: Op) -> Value {
    let legal = s.d.legal;
    let op = if !legal.is_native(s.op, s.next) && legal.is_native_or_custom(signed, s.next) { signed } else { s.op };
    let wide = Step { op, ..*s }.redo(s.next, s.d.args(s.node));
    s.at.binary(assertion, wide, s.at.type_name(s.ty.element()))
}

fn extension(s: &Step) -> Option<Value> {
    let source = s.arg(0);
    if s.action(source) != PromoteInteger || s.d.ty(s.one(source)) != s.next {
        return Some(s.redo(s.next, [source]));
    }
    Some(fill_here(s, s.op.extension()?, s.one(source)))
}

/// Fills the bits above those of the node's operand.
fn fill_here(s: &Step, extension: Extension, wide: Value) -> Value {
    match extension {
        Any => wide,
        Sign => s.at.sign_extend_in_place(wide, s.d.ty(s.arg(0))),
        Zero => s.at.zero_extend_in_place(wide, s.d.ty(s.arg(0))),
    }
}

fn atomic(s: &Step) -> Option<Value> {
    let (mut types, mut args) = (s.d.types(s.node), s.d.args(s.node));
    types[0] = s.next;
    args[2..].iter_mut().for_each(|arg| *arg = s.one(*arg));
    let new = s.redo_access(&types, &args, |access| {
        if s.op == Op::AtomicLoad {
            access.extension.get_or_insert(Zero);
        }
    })?;
    (1..types.len()).for_each(|index| s.replace(index, new.result(index)));
    Some(new)
}

fn cast_result(s: &Step) -> Value {
    let (at, next, source) = (s.at, s.next, s.arg(0));
    let (from, next_from) = (s.d.ty(source), s.d.next_type(s.d.ty(source)));
    let widen = |value| at.extend(Any, next, value);
    if next.is_vector() {
        return vectors::cast_of_widened(s).unwrap_or_else(|| widen(s.through_stack(source, s.ty)));
    }
    let padded = from.with_lanes(next.width() / from.scalar_bits());
    match s.action(source) {
        PromoteInteger if next == next_from => s.one(source),
        TypeAction::SoftenFloat | TypeAction::SoftPromoteHalf => widen(s.one(source)),
        TypeAction::PromoteFloat => at.node(Op::FpToFp16, next, [s.one(source)]),
        TypeAction::Scalarize => widen(s.as_integer(s.one(source))),
        TypeAction::Split => widen(s.paste(s.halves(source).map(|half| s.as_integer(half)))),
        TypeAction::Widen if next.bits() == next_from.bits() => s.cast(next, s.one(source)),
        _ if from.is_vector() && padded.bits() == next.bits() && s.is_legal(padded) => {
            s.cast(next, at.insert_subvector(at.undef(padded), source, 0))
        }
        _ => widen(s.through_stack(source, s.ty)),
    }
}

pub(super) fn operand(s: &Step, slot: usize) -> Option<Value> {
    let (d, at, ty, arg) = (s.d, s.at, s.ty, s.arg(slot));
    let fill = |extension| s.update([(slot, s.filled(extension, arg))]);
    let order = |is_signed| s.update((slot..).zip(s.in_order(is_signed, [arg, s.arg(slot + 1)])));
    Some(match s.op {
        Op::AnyExtend | Op::SignExtend | Op::ZeroExtend => {
            fill_here(s, s.op.extension()?, at.extend(Any, ty, s.one(arg)))
        }
        Op::Truncate => at.truncate(ty, s.one(arg)),
        Op::Setcc | Op::SelectCc | Op::BrCc => order(d.args(s.node).iter().find_map(|&it| d.cond(it))?.is_signed()),
        Op::Scmp | Op::Ucmp => order(s.op == Op::Scmp),
        Op::Select | Op::Vselect | Op::Brcond => {
            s.update([(slot, d.at(arg).extend(Zero, d.ty(arg).as_conditions(), arg))])
        }
        Op::Fpowi if ty.is_vector() => d.unroll(s.node),
        Op::SintToFp | Op::StrictSintToFp | Op::Fpowi | Op::StrictFpowi | Op::Fldexp | Op::StrictFldexp => {
            strictly(s, fill(Sign))
        }
        Op::UintToFp | Op::StrictUintToFp | Op::Fp16ToFp | Op::Bf16ToFp | Op::StrictFp16ToFp => strictly(s, fill(Zero)),
        Op::Shl | Op::Sra | Op::Srl | Op::Rotl | Op::Rotr | Op::Sshlsat | Op::Ushlsat | Op::Fshl | Op::Fshr => {
            fill(Zero)
        }
        Op::BuildVector => s.update(d.args(s.node).into_iter().map(|lane| s.one(lane)).enumerate()),
        Op::InsertVectorElt if slot == 2 => s.update([(slot, at.resize(Zero, Ty::I32, arg))]),
        Op::InsertVectorElt | Op::ScalarToVector => fill(Any),
        Op::BuildPair => at.or(s.filled(Zero, arg), at.shift_by(Op::Shl, s.one(s.arg(1)), d.ty(arg).width())),
        Op::Store => {
            let store = d.as_store(s.node)?;
            at.truncating_store(store.chain, s.one(store.value), store.address, store.memory_ty, store.mem)
        }
        Op::AtomicStore => s.redo_access(&[Ty::OTHER], &[s.arg(0), s.one(arg), s.arg(2)], |_| {})?,
        Op::FakeUse => s.redo(ty, [s.arg(0), at.extend(Any, d.next_type(d.ty(arg)), arg)]),
        Op::Bitcast => {
            let bits = d.next_type(d.ty(arg)).width();
            let padded = ty.with_lanes(bits / ty.scalar_bits());
            match ty.is_vector() && !d.ty(arg).is_vector() && padded.width() == bits && s.is_legal(padded) {
                true => at.subvector(ty, s.cast(padded, s.one(arg)), 0),
                false => s.through_stack(arg, ty),
            }
        }
        op if op.is_reduction() => {
            let vector = s.filled(filling(op)?, arg);
            let lane = d.ty(vector).element();
            if ty.bits() >= lane.bits() { s.redo(ty, [vector]) } else { at.truncate(ty, s.redo(lane, [vector])) }
        }
        _ => vectors::operand(s)?,
    })
}

/// If a strict node turns into one that exists, its chain goes there too.
fn strictly(s: &Step, new: Value) -> Value {
    if s.op.is_strict() && new.node != s.node { s.hand_over(new) } else { new }
}
