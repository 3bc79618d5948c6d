//! Operations whose result has no register, where the target knows better than the type legaliser.

use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

use amdgpu_facts::intrinsic as amdgcn;

use super::{lanes, refuse};
use crate::combine::memory::as_dwords;
use crate::dwords;
use crate::prelude::*;

pub(super) fn lower(gcn: &Gcn, d: &Dag, node: Node) -> Option<Value> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let cast = |ty, value| at.node(Op::Bitcast, ty, [value]);
    Some(match op {
        Op::InsertVectorElt => lanes::insert(d, node)?,
        Op::ExtractVectorElt => lanes::extract(d, node),
        Op::IntrinsicWoChain => intrinsic(gcn, d, node)?,
        Op::IntrinsicWChain => refuse(d, node),
        Op::Select => select_bits(d, node),
        Op::Fneg | Op::Fabs if ty == Ty::F16.with_lanes(2) => {
            let (op, mask) = if op == Op::Fneg { (Op::Xor, 0x8000_8000u32) } else { (Op::And, 0x7fff_7fff) };
            cast(ty, at.binary(op, cast(Ty::I32, d.arg(node, 0)), at.int(Ty::I32, mask)))
        }
        Op::Fsqrt if ty == Ty::F16 => in_single(d, node, |at, x| at.intrinsic(amdgcn::SQRT, Ty::F32, [x])),
        Op::Flog2 | Op::Flog | Op::Flog10 | Op::Fexp2 | Op::Fexp | Op::Fexp10 if ty == Ty::F16 => {
            half_function(d, node)
        }
        Op::Ctlz | Op::CtlzZeroUndef if ty == Ty::I8 || ty == Ty::I16 => {
            let (extra, value) = (at.int(Ty::I32, 32 - ty.width()), d.arg(node, 0));
            let count = match op {
                Op::Ctlz => at.sub(at.unary(op, at.extend(Extension::Zero, Ty::I32, value)), extra),
                _ => at.unary(op, at.shl(at.extend(Extension::Any, Ty::I32, value), extra)),
            };
            at.truncate(ty, count)
        }
        _ => return None,
    })
}

/// A function of an `f16`, worked out on its `f32`.
fn in_single(d: &Dag, node: Node, work: impl FnOnce(At, Value) -> Value) -> Value {
    let at = d.at(node).like(node);
    let result = work(at, at.node(Op::FpExtend, Ty::F32, [d.arg(node, 0)]));
    at.node(Op::FpRound, Ty::F16, [result, at.target_int(Ty::I32, 0)])
}

/// Logarithms and powers. An extended `f16` is never denormal, so the hardware's base 2 serves without scaling.
fn half_function(d: &Dag, node: Node) -> Value {
    let (at, op, x) = (d.at(node).like(node), d.op(node), d.arg(node, 0));
    let times = |value, factor| at.fmul(value, at.float(d.ty(value), factor));
    match op {
        Op::Fexp if at.flags().contains(Flags::APPROXIMATE) => at.unary(Op::Fexp2, times(x, LOG2_E)),
        Op::Fexp10 if at.flags().contains(Flags::APPROXIMATE) => {
            let [high, low] =
                LOG2_10_IN_PARTS.map(|part| at.float(Ty::F16, part)).map(|it| at.unary(Op::Fexp2, at.fmul(x, it)));
            at.unflagged().fmul(high, low)
        }
        _ => in_single(d, node, |at, x| match op {
            Op::Flog2 => at.unary(node::LOG, x),
            Op::Fexp2 => at.unary(node::EXP, x),
            Op::Fexp => at.unary(node::EXP, times(x, LOG2_E)),
            Op::Fexp10 => at.unary(node::EXP, times(x, LOG2_10)),
            // llc does not see that a constant needs no scaling.
            _ if d.op(x) != Op::FpExtend => refuse(d, node),
            _ => times(at.unary(node::LOG, x), if op == Op::Flog { LN_2 } else { LOG10_2 }),
        }),
    }
}

/// The first has few bits, so that a product with it is exact.
const LOG2_10_IN_PARTS: [f64; 2] = [f32::from_bits(0x4054_9000) as f64, f32::from_bits(0x3a27_84bc) as f64];

/// A select works on whole dwords, whatever they hold.
fn select_bits(d: &Dag, node: Node) -> Value {
    let (at, ty, [condition, yes, no]) = (d.at(node), d.ty(node), d.first_args(node));
    let bits = as_dwords(ty);
    let wide = if bits.bits() < 32 { Ty::I32 } else { bits };
    let [yes, no] = [yes, no].map(|it| at.node(Op::Bitcast, bits, [it])).map(|it| at.extend(Extension::Any, wide, it));
    at.node(Op::Bitcast, ty, [at.truncate(bits, at.select(condition, yes, no))])
}

fn intrinsic(gcn: &Gcn, d: &Dag, node: Node) -> Option<Value> {
    let at = d.at(node);
    let pack = |op| at.node(Op::Bitcast, d.ty(node), [at.node(op, Ty::I32, &d.args(node)[1..])]);
    Some(match d.intrinsic(node)? {
        amdgcn::MAKE_BUFFER_RSRC => at.node(Op::Bitcast, Ty::int(128), [resource(gcn, d, node)]),
        amdgcn::CVT_PKRTZ => pack(node::CVT_PKRTZ_F16_F32),
        amdgcn::CVT_PKNORM_I16 => pack(node::CVT_PKNORM_I16_F32),
        amdgcn::CVT_PKNORM_U16 => pack(node::CVT_PKNORM_U16_F32),
        amdgcn::CVT_PK_I16 => pack(node::CVT_PK_I16_I32),
        amdgcn::CVT_PK_U16 => pack(node::CVT_PK_U16_U32),
        amdgcn::S_BUFFER_LOAD => refuse(d, node),
        amdgcn::DEAD => at.merge(d.types(node).into_iter().map(|ty| at.poison(ty)).collect::<Values>()),
        _ => return None,
    })
}

/// The descriptor of a buffer, from its fields.
fn resource(gcn: &Gcn, d: &Dag, node: Node) -> Value {
    let (at, [_, base, stride, records, flags]) = (d.at(node), d.first_args(node));
    let stride = at.resize(Extension::Any, Ty::I32, stride);
    if !gcn.st.has(Feature::Has45BitNumRecordsBufferResource) {
        let records = at.resize(Extension::Any, Ty::I32, records);
        let [low, high] = at.halves(base, Ty::I32);
        let high = at.or(at.and(high, at.int(Ty::I32, 0xffff)), at.shift_by(Op::Shl, stride, 16));
        return at.build(Ty::I32.with_lanes(4), [low, high, records, flags]);
    }
    let zero = at.zero(Ty::I32);
    let low = at.or(at.resize(Extension::Any, Ty::I64, base), at.shift_by(Op::Shl, records, 57));
    let rest = at.shift_by(Op::Srl, records, 7);
    let [stride, flags] =
        [(stride, 12), (flags, 28)].map(|(field, first)| dwords::join(at, zero, at.shift_by(Op::Shl, field, first)));
    at.build(Ty::I64.with_lanes(2), [low, at.or(at.or(rest, stride), flags)])
}
