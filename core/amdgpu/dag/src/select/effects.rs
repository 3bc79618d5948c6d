//! Words for the intrinsics that have a chain.

use amdgpu::address_space::REGION;
use amdgpu::prelude::{InstKind, Name, facts, op, sub};
use amdgpu_facts::intrinsic::*;
use dag::select::words::Word;
use mir::Opcode;

use super::addresses::{fits_lds_offset, scalar_base};
use super::{Words, st};
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("condition_number", Word::Maker(|at, args| at.imm(at.d.cond(args[0]).map_or(0, |cond| cond as u8)))),
    ("bare_scalar_base", Word::Form(|d, root, address| scalar_base(d, root, address, false))),
    ("note_whole_wave", Word::Procedure(note_whole_wave)),
    ("lds_counter", Word::Procedure(lds_counter)),
    ("wave_sync", Word::Procedure(|d, node| wave_sync(d, node).is_some())),
];

fn note_whole_wave(d: &Dag, _: Node) -> bool {
    d.func_mut().info_mut().has_init_whole_wave = true;
    false
}

fn set_m0(d: &Dag, node: Node, value: Value) -> Value {
    d.at(node).machine(op::SI_INIT_M0, [Ty::OTHER, Ty::GLUE], [value, d.arg(node, 0)])
}

fn select_with_access(d: &Dag, node: Node, opcode: Opcode, args: &[Value]) {
    let mems = d.access(node).map(|it| it.mem).into_iter().collect();
    d.set_mems(d.select_as(node, opcode, args), mems);
}

/// The counter's address goes in M0.
fn lds_counter(d: &Dag, node: Node) -> bool {
    let (at, [chain, _, address]) = (d.at(node), d.first_args(node));
    let parts = d.as_base_and_offset(address).and_then(|(base, offset)| Some((base, offset.to_i64()?)));
    let (base, offset) = parts.filter(|&(base, offset)| fits_lds_offset(d, base, offset)).unwrap_or((address, 0));
    let is_global = d.access(node).is_some_and(|it| it.mem.address_space == REGION);
    let opcode = if d.intrinsic(node) == Some(DS_APPEND) { op::DS_APPEND } else { op::DS_CONSUME };
    select_with_access(d, node, opcode, &[at.imm(offset), at.imm(is_global), chain, set_m0(d, node, base).result(1)]);
    true
}

pub fn wave_sync_opcode(called: Intrinsic) -> Opcode {
    match called {
        DS_GWS_INIT => op::DS_GWS_INIT,
        DS_GWS_BARRIER => op::DS_GWS_BARRIER,
        DS_GWS_SEMA_V => op::DS_GWS_SEMA_V,
        DS_GWS_SEMA_P => op::DS_GWS_SEMA_P,
        DS_GWS_SEMA_BR => op::DS_GWS_SEMA_BR,
        _ => op::DS_GWS_SEMA_RELEASE_ALL,
    }
}

/// The number of the resource is the sum of the instruction's offset and the high half of M0.
fn wave_sync(d: &Dag, node: Node) -> Option<()> {
    let opcode = wave_sync_opcode(d.intrinsic(node)?);
    let (at, operands) = (d.at(node), d.operands(node));
    let (&resource, count) = operands.split_last()?;
    let (high, offset) = match d.int(resource) {
        Some(number) => (at.imm(0), number),
        None => {
            let (base, offset) = d.as_base_and_offset(resource).unwrap_or((resource, Int::new(32, 0)));
            let uniform = at.machine(op::V_READFIRSTLANE_B32, [Ty::I32], [base]);
            (at.machine(op::S_LSHL_B32, [Ty::I32], [uniform, at.imm(16)]), offset)
        }
    };
    let chain = set_m0(d, node, high);
    let class =
        opcode.index_of(Name::Data0).and_then(|slot| facts().desc(opcode).operand(slot)?.class(st(d).hw_mode()));
    // Where registers must be aligned, the count is the low half of a pair.
    let fitted = |&count: &Value| match class.filter(|&class| facts().class_bits(class) > 32) {
        Some(pair) => {
            at.sequence(crate::dwords::PAIR, pair, [(count, sub::sub0), (at.undefined_register(Ty::I32), sub::sub1)])
        }
        None => count,
    };
    let args: Values = count.iter().map(fitted).chain([at.target_constant(Ty::I32, &offset), chain]).collect();
    select_with_access(d, node, opcode, &args);
    Some(())
}
