//! Tests of a ray against the nodes of a bounding volume hierarchy.
//!
//! ```text
//! llvm.amdgcn.image.bvh.intersect.ray n, t, o, d, i, r   =>   IMAGE_BVH_INTERSECT_RAY_nsa_gfx11 n, t, o, d, i, r
//! ```

use mir::Opcode;

use super::Call;
use crate::dwords::PAIR;
use crate::prelude::*;
use crate::shared::images::{RayForm, wide_ray_opcode};

pub(super) fn lower(call: &Call) -> Option<Value> {
    let Call { d, at, st, ref args, .. } = *call;
    let test = match call.name.strip_prefix("image.bvh")? {
        ".intersect.ray" => one_node(call),
        kind => wide_ray_opcode(st, kind).map(|opcode| {
            let limits = at.build(PAIR, [at.bitcast(Ty::I32, args[1]), at.extend(Extension::Any, Ty::I32, args[2])]);
            (opcode, [args[0], limits].iter().chain(&args[3..]).copied().collect())
        }),
    };
    let Some((opcode, mut operands)) = test else { return Some(call.reject_on_this_cpu()) };
    operands.push(call.chain);
    let instruction = at.machine(opcode, d.types(call.node), operands);
    d.set_mems(instruction, vec![d.access(call.node)?.mem]);
    Some(instruction)
}

fn one_node(call: &Call) -> Option<(Opcode, Vec<Value>)> {
    let Call { d, at, st, ref args, .. } = *call;
    let (is_short, is_far) = (d.ty(args[3]).element() == Ty::F16, d.ty(args[0]) == Ty::I64);
    let RayForm { opcode, takes_vectors, is_scattered } = RayForm::of(st, is_far, is_short)?;
    let mut operands = if takes_vectors { as_vectors(call, is_short) } else { as_dwords(call, is_short) };
    if !is_scattered {
        operands = vec![at.build(Ty::I32.with_lanes(operands.len() as u32), operands)];
    }
    operands.extend([args[5], at.target_int(Ty::I1, is_short)]);
    Some((opcode, operands))
}

fn pack(at: At, pair: &[Value]) -> Value {
    at.bitcast(Ty::I32, at.build(Ty::F16.with_lanes(2), pair))
}

/// Each lane of a short direction shares a dword with that of its inverse.
fn as_vectors(call: &Call, is_short: bool) -> Vec<Value> {
    let Call { d, at, ref args, .. } = *call;
    let mut operands = vec![args[0], at.bitcast(Ty::I32, args[1]), args[2]];
    if is_short {
        let pairs = d.lanes(args[3]).into_iter().zip(d.lanes(args[4])).take(3);
        operands.push(at.build(Ty::I32.with_lanes(3), pairs.map(|(a, b)| pack(at, &[a, b])).collect::<Values>()));
    } else {
        operands.extend(&args[3..5]);
    }
    operands
}

fn as_dwords(call: &Call, is_short: bool) -> Vec<Value> {
    let Call { d, at, ref args, .. } = *call;
    let mut dwords = if d.ty(args[0]) == Ty::I64 { d.lanes(at.bitcast(PAIR, args[0])) } else { vec![args[0]] };
    dwords.push(at.bitcast(Ty::I32, args[1]));
    let mut halves = Vec::new();
    for (slot, &vector) in args.iter().enumerate().take(5).skip(2) {
        let lanes: Values = (0..3).map(|lane| d.at(vector).lane(vector, lane)).collect();
        if is_short && slot > 2 {
            halves.extend(lanes);
            let whole = halves.len() / 2 * 2;
            dwords.extend(halves[..whole].chunks(2).map(|pair| pack(at, pair)));
            halves.drain(..whole);
        } else {
            dwords.extend(lanes.into_iter().map(|lane| at.bitcast(Ty::I32, lane)));
        }
    }
    dwords
}
