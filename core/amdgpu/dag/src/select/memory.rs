//! What the rules for loads, stores and atomics ask of an access.

use amdgpu::access::{NO_CLOBBER, has_uniform_address};
use amdgpu::address_space::{CONSTANT, CONSTANT_32_BIT, GLOBAL, REGION};
use dag::select::words::Word;

use super::sources::{high_half_of, without_bitcast};
use super::{Words, glue_m0};
use crate::lower::memory::SCALAR_GLOBAL_LOADS;
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("scalar_load", Word::Test(|d, value| d.as_load(value).is_some_and(|load| is_scalar(d, &load)))),
    ("set_lds_limit", Word::Procedure(set_lds_limit)),
];

fn is_scalar(d: &Dag, load: &dag::Load) -> bool {
    let mem = &load.mem;
    let is_unwritten = match mem.address_space {
        CONSTANT | CONSTANT_32_BIT => true,
        GLOBAL => d.get(SCALAR_GLOBAL_LOADS) && mem.is_simple() && mem.flags.contains(NO_CLOBBER),
        _ => false,
    };
    (!d.is_divergent(load.node) || has_uniform_address(&d.func(), mem))
        && mem.size().is_some_and(|size| mem.align() >= size.min(4))
        && (is_unwritten || mem.is_invariant())
}

/// The access reads the end of its memory from M0. A later rule selects it.
fn set_lds_limit(d: &Dag, node: Node) -> bool {
    let is_global_share = d.access(node).is_some_and(|it| it.mem.address_space == REGION);
    let limit = if is_global_share { d.func().info().gds_size } else { u32::MAX };
    glue_m0(d, node, d.at(node).imm(limit));
    false
}

/// A pair with a lane that is loaded becomes a load that keeps the other half of its register.
pub(super) fn load_into_halves(d: &Dag) {
    let is_pair = |node: Node| {
        d.op(node) == Op::BuildVector && [Ty::I16, Ty::F16].map(|it| it.with_lanes(2)).contains(&d.ty(node))
    };
    let mut has_changed = false;
    for node in d.nodes().into_iter().rev() {
        has_changed |=
            !d.is_deleted(node) && d.use_count(node) > 0 && is_pair(node) && load_into_half(d, node).is_some();
    }
    if has_changed {
        d.delete_unused();
    }
}

fn load_into_half(d: &Dag, pair: Node) -> Option<()> {
    let (at, ty, [low, high]) = (d.at(pair), d.ty(pair), d.first_args(pair));
    let loaded = |lane: Value| d.as_load(without_bitcast(d, lane)).filter(|_| d.has_one_use(lane));
    let (load, kept, [whole, signed, unsigned]) = match loaded(high).filter(|load| !d.depends_on(low, load.node)) {
        Some(load) => (
            load,
            at.node(Op::ScalarToVector, ty, [low]),
            [node::LOAD_D16_HI, node::LOAD_D16_HI_I8, node::LOAD_D16_HI_U8],
        ),
        None => {
            let load = loaded(low)?;
            let kept = match d.int(high).or_else(|| d.float(high).map(Float::to_bits)) {
                Some(bits) => at.int(Ty::I32, bits.to_u64()? << 16),
                None if d.is_undef(high) => at.undef(Ty::I32),
                None => high_half_of(d, high).filter(|&register| !d.depends_on(register, load.node))?,
            };
            (load, at.bitcast(ty, kept), [node::LOAD_D16_LO, node::LOAD_D16_LO_I8, node::LOAD_D16_LO_U8])
        }
    };
    let op = match load.extension {
        _ if load.memory_ty != Ty::I8 => whole,
        Some(Extension::Sign) => signed,
        _ => unsigned,
    };
    let access = Access { mem: load.mem, ty: load.memory_ty, extension: None };
    let new = d.at(load.node).accessing(op, [ty, Ty::OTHER], [load.chain, load.address, kept], access);
    d.replace_value(pair.into(), new);
    d.replace_value(load.node.result(1), new.result(1));
    Some(())
}
