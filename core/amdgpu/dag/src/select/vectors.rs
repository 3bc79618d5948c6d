//! Vectors as runs of registers.

use amdgpu::inst::modifier::{OP_SEL_0, OP_SEL_1};
use amdgpu::prelude::{Bank, FunctionRegs, class, op, sub};
use amdgpu::regs::channels;
use dag::select::rules::Parts;
use dag::select::words::Word;

use super::constants::is_wanted_in_vgpr;
use super::sources::Source;
use super::{Words, st};
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("has_dword_lanes", Word::Test(|d, value| d.ty(value).scalar_bits() == 32)),
    ("channel", Word::Maker(|at, args| at.imm(channels(at.d.u64(args[0]).unwrap_or(0) as u32, 1).0))),
    ("lane_index", Word::Form(lane_index)),
    ("pack_constants", Word::Procedure(|d, node| pack_constants(d, node).is_some())),
    ("gather_registers", Word::Procedure(gather_registers)),
    ("join_halves", Word::Procedure(join_halves)),
    ("shuffle_pair", Word::Procedure(shuffle_pair)),
];

/// A register and a constant. The register must not be negative where the sum is not.
fn lane_index(d: &Dag, _: Node, index: Value) -> Option<Parts> {
    need!(d.int(index).is_none());
    let (base, offset) = match d.as_base_and_offset(index).and_then(|(base, offset)| Some((base, offset.to_i64()?))) {
        Some((base, offset)) if offset <= 0 || d.op(index) == Op::Or || d.is_sign_bit_zero(base) => (base, offset),
        _ => (index, 0),
    };
    Some(Parts::from(base).named("offset", d.at(index).imm(offset)))
}

/// The bits of a vector of constants. An undefined lane is 0.
fn constant_bits(d: &Dag, vector: Node) -> Option<u64> {
    let width = d.ty(vector).scalar_bits();
    d.args(vector).into_iter().rev().try_fold(0, |bits: u64, lane| {
        let number = d.int(lane).or_else(|| d.float(lane).map(Float::to_bits));
        let own = if d.is_undef(lane) { 0 } else { number?.zext(64).to_u64()? };
        Some(bits << width | own & ((1 << width) - 1))
    })
}

fn pack_constants(d: &Dag, node: Node) -> Option<()> {
    let (at, bits) = (d.at(node), constant_bits(d, node)?);
    let opcode = if is_wanted_in_vgpr(d, node) { op::V_MOV_B32_e32 } else { op::S_MOV_B32 };
    d.supersede(node, at.machine(opcode, [d.ty(node)], [at.imm(bits)]));
    Some(())
}

fn gather_registers(d: &Dag, node: Node) -> bool {
    let (at, ty, mut lanes) = (d.at(node), d.ty(node), d.args(node));
    let bank = match d.is_divergent(node) {
        true if st(d).has_unified_vgprs() => Bank::Vector,
        true => Bank::Vgpr,
        false => Bank::Sgpr,
    };
    let Some(class) = d.func().class_for(bank, ty.lane_count() * 32).filter(|_| ty.scalar_bits() != 16) else {
        return false;
    };
    let is_one_literal = ty.bits() == 64 && st(d).has(Feature::Has64BitLiterals) && d.op(node) == Op::BuildVector;
    if is_one_literal
        && !lanes.iter().any(|&lane| d.is_undef(lane))
        && let Some(bits) = constant_bits(d, node)
    {
        let moved = at.machine(op::S_MOV_B64_IMM_PSEUDO, [ty], [at.target_int(Ty::I64, bits)]);
        d.select_as(node, op::COPY_TO_REGCLASS, [moved, at.imm(class.0)]);
        return true;
    }
    if lanes.len() < ty.lane_count() as usize {
        lanes.resize(ty.lane_count() as usize, at.undefined_register(ty.element()));
    }
    let parts = lanes.into_iter().zip(0..).map(|(lane, number)| (lane, channels(number, 1)));
    d.select_as(node, op::REG_SEQUENCE, at.sequence_args(class, parts));
    true
}

fn join_halves(d: &Dag, node: Node) -> bool {
    let (ty, dwords) = (d.ty(node), d.ty(node).width() / 64);
    let class = if dwords == 1 { class::SReg_64 } else { class::SGPR_128 };
    let parts = d.args(node).into_iter().zip([channels(0, dwords), channels(dwords, dwords)]);
    d.supersede(node, d.at(node).sequence(ty, class, parts));
    true
}

fn shuffle_pair(d: &Dag, node: Node) -> bool {
    let (at, ty) = (d.at(node), d.ty(node));
    let Some(mask) = d.shuffle_mask(node) else { return false };
    // Each lane as a pair of registers, and whether it is the second. An undefined lane follows the other.
    let lanes = [0, 1].map(|lane| match mask[lane] {
        Some(picked) => (d.arg(node, picked as usize / 2), picked % 2 == 1),
        None => (at.undefined_register(ty), mask[1 - lane].is_none_or(|picked| picked % 2 == 1)),
    });
    if let ([(first, true), (second, false)], true) = (lanes, d.is_divergent(node)) {
        let sources =
            [Source { value: first, modifiers: OP_SEL_0 | OP_SEL_1 }, Source { value: second, modifiers: OP_SEL_1 }];
        d.select_as(node, op::V_PK_MOV_B32, at.arrange(op::V_PK_MOV_B32, &sources.map(|it| (None, it.parts(d)))));
    } else {
        let lanes = lanes.map(|(pair, is_second)| at.sub_register(ty.element(), pair, channels(is_second.into(), 1)));
        d.select_as(
            node,
            op::REG_SEQUENCE,
            at.sequence_args(class::SReg_64, lanes.into_iter().zip([sub::sub0, sub::sub1])),
        );
    }
    true
}
