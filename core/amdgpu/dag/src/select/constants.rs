//! Where constants go.

use amdgpu::inst::constants::fits_literal;
use amdgpu::prelude::{ClassKind, InstKind, Name, class, facts, op, sub};
use dag::select::words::Word;
use mir::{DescFlags, RegClass, SubReg};

use super::Words;
use super::vocabulary::is_inline;
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("wanted_in_vgpr", Word::Test(|d, value| is_wanted_in_vgpr(d, value.node))),
    ("one_literal", Word::Test(is_one_literal)),
    ("move_halves", Word::Procedure(move_halves)),
    ("frame_operand", Word::Maker(|at, args| frame_operand(at, args[0]))),
];

/// So many uses are looked at.
const MOST_USES: usize = 10;

pub(super) fn frame_operand(at: At, slot: Value) -> Value {
    at.leaf(Op::TargetFrameIndex, at.d.ty(slot), at.d.data(slot))
}

fn bits(d: &Dag, constant: Value) -> i64 {
    d.int(constant).or_else(|| d.float(constant).map(Float::to_bits)).and_then(|it| it.to_i64()).unwrap_or(0)
}

fn is_one_literal(d: &Dag, constant: Value) -> bool {
    is_inline(d, constant) || fits_literal(bits(d, constant), d.ty(constant).holds_floats())
}

fn move_halves(d: &Dag, node: Node) -> bool {
    let (at, bits) = (d.at(node), bits(d, node.into()));
    let halves = [bits, bits >> 32].map(|half| at.machine(op::S_MOV_B32, [Ty::I32], [at.imm(half)]));
    d.supersede(node, at.sequence(d.ty(node), class::SReg_64, halves.into_iter().zip([sub::sub0, sub::sub1])));
    true
}

/// Whether a user that cannot read an SGPR comes before any that must, or of which nothing is known.
pub(super) fn is_wanted_in_vgpr(d: &Dag, node: Node) -> bool {
    let takes_either = |class: RegClass| [class::VS_32, class::VS_64, class::VS_64_Align2].contains(&class);
    for at in d.uses(node).into_iter().take(MOST_USES) {
        match operand_class(d, at.user, at.slot) {
            Some(class) if takes_either(class) => {}
            Some(class) if !class.is_sgpr() => {
                let swapped = swapped_slot(d, at.user, at.slot).and_then(|slot| operand_class(d, at.user, slot));
                if !swapped.is_some_and(takes_either) {
                    return true;
                }
            }
            _ => return false,
        }
    }
    false
}

fn operand_class(d: &Dag, user: Node, slot: usize) -> Option<RegClass> {
    if let Some((reg, _)) = d.as_copy_to(user) {
        return if reg.is_virt() { d.func().class_of(reg) } else { facts().base_class(reg) };
    }
    let number = |slot: usize| d.u64(d.arg(user, slot)).map(|it| it as u16);
    match facts().desc(d.opcode(user)?) {
        desc if desc.opcode() == op::REG_SEQUENCE => {
            facts().sub_class_with_sub_reg(RegClass(number(0)?), SubReg(number(slot + 1)?))
        }
        desc => desc.operand(desc.num_defs() + slot)?.class(d.func().hw_mode),
    }
}

fn swapped_slot(d: &Dag, user: Node, slot: usize) -> Option<usize> {
    let opcode = d.opcode(user)?;
    let desc = facts().desc(opcode);
    need!(desc.has(DescFlags::COMMUTABLE));
    let [first, second] = [opcode.index_of(Name::Src0)?, opcode.index_of(Name::Src1)?].map(|it| it - desc.num_defs());
    [(first, second), (second, first)].into_iter().find(|pair| pair.0 == slot).map(|pair| pair.1)
}
