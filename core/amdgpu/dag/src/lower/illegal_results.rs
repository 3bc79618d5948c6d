//! Operations whose result has no register, where the target knows better than the type legaliser.

use super::{floats, lanes};
use crate::combine::memory::as_dwords;
use crate::prelude::*;

pub(super) fn lower(gcn: &Gcn, d: &Dag, node: Node) -> Option<Value> {
    let (at, op, ty) = (d.at(node), d.op(node), d.ty(node));
    let cast = |ty, value| at.node(Op::Bitcast, ty, [value]);
    Some(match op {
        Op::InsertVectorElt => lanes::insert(d, node)?,
        Op::ExtractVectorElt => lanes::extract(d, node),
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
