//! Operations whose result has no register, where the target knows better than the type legaliser.

use amdgpu_facts::intrinsic as amdgcn;

use super::{floats, lanes, refuse};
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
        Op::Fsqrt if ty == Ty::F16 => floats::lower(&gcn.st, d, node)?,
        Op::Flog2 | Op::Flog | Op::Flog10 | Op::Fexp2 | Op::Fexp | Op::Fexp10 => floats::lower(&gcn.st, d, node)?,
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
