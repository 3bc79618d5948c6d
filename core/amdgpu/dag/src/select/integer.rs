//! Words for the rules on integers: tests of constants, carries, wide products and fields.

use amdgpu::prelude::{class, facts, op, sub};
use amdgpu::subtarget::Generation;
use dag::select::words::Word;
use mir::Opcode;

use super::{Words, st, truth_tables};
use crate::prelude::*;

pub(super) const WORDS: Words = &[
    ("keeps_4_bits", Word::Test(|d, mask| keeps_low_bits(d, mask, 4))),
    ("keeps_5_bits", Word::Test(|d, mask| keeps_low_bits(d, mask, 5))),
    ("keeps_6_bits", Word::Test(|d, mask| keeps_low_bits(d, mask, 6))),
    ("below_32", Word::Test(|d, value| d.known_bits(value).leading_zeros() + 5 >= d.ty(value).width())),
    ("low_mask", Word::Test(|d, value| is_low_mask(dword(d, value)))),
    ("one_above_power", Word::Test(|d, value| dword(d, value).wrapping_sub(1).is_power_of_two())),
    ("all_ones", Word::Test(|d, value| d.is_all_ones_or_splat(d.without_bitcasts(value)))),
    ("carry_stays_scalar", Word::Test(carry_stays_scalar)),
    ("clears_high_half", Word::Test(clears_high_half)),
    ("are_complements", Word::Relation(|d, pair| d.int(pair[0]).is_some() && dword(d, pair[0]) == !dword(d, pair[1]))),
    ("truth_table", Word::Form(|d, _, value| truth_tables::read(d, value))),
    // It is an immediate unless the block has the same constant in a register.
    ("negated", Word::Maker(|at, args| at.int(Ty::I32, -at.d.i64(args[0]).unwrap_or(0)))),
    ("exponent_below", Word::Maker(|at, args| at.imm(dword(at.d, args[0]).wrapping_sub(1).trailing_zeros()))),
    ("bit_at", Word::Maker(|at, args| at.imm(1u32.checked_shl(dword(at.d, args[0])).unwrap_or(0)))),
    ("constant_field", Word::Procedure(|d, node| constant_field(d, node).is_some())),
    ("carry_through_halves", Word::Procedure(carry_through_halves)),
    ("wide_multiply_add", Word::Procedure(wide_multiply_add)),
    ("both_products", Word::Procedure(both_products)),
];

fn dword(d: &Dag, constant: Value) -> u32 {
    d.u64(constant).unwrap_or(0) as u32
}

fn is_low_mask(bits: u32) -> bool {
    bits != 0 && bits & bits.wrapping_add(1) == 0
}

/// Whether an `and` with a constant leaves so many low bits as they are.
fn keeps_low_bits(d: &Dag, masked: Value, count: u32) -> bool {
    let Some(([source, _], mask)) = d.as_op(masked, Op::And).and_then(|args: [Value; 2]| Some((args, d.int(args[1])?)))
    else {
        return false;
    };
    (&mask | &d.known_bits(source).zero).trailing_ones() >= count
}

/// Only a scalar sum that goes on with it can read a carry from SCC.
fn carry_stays_scalar(d: &Dag, sum: Value) -> bool {
    let (op, opcode) = match d.op(sum) {
        Op::Uaddo => (Op::UaddoCarry, op::S_ADD_CO_PSEUDO),
        _ => (Op::UsuboCarry, op::S_SUB_CO_PSEUDO),
    };
    d.uses_of(sum.result(1)).iter().all(|at| d.op(at.user) == op || d.opcode(at.user) == Some(opcode))
}

/// Whether the instruction for an operation on `f16` writes zeros to the rest of its register.
#[rustfmt::skip]
fn clears_high_half(d: &Dag, value: Value) -> bool {
    match d.op(value) {
        Op::Fadd | Op::Fsub | Op::Fmul | Op::Fdiv | Op::Frem | Op::Fcanonicalize | Op::UintToFp | Op::SintToFp | Op::Fabs
        | Op::Fsqrt | Op::Fsin | Op::Fcos | Op::Fpowi | Op::Fpow | Op::Flog | Op::Flog2 | Op::Flog10 | Op::Fexp | Op::Fexp2
        | Op::Fceil | Op::Ftrunc | Op::Frint | Op::Fnearbyint | Op::Froundeven | Op::Fround | Op::Ffloor | Op::Fminnum
        | Op::Fmaxnum | Op::Fldexp | node::FRACT | node::CLAMP | node::COS_HW | node::SIN_HW | node::FMIN3 | node::FMAX3
        | node::FMED3 | node::FMAD_FTZ | node::RCP | node::RSQ | node::RCP_IFLAG => st(d).generation() <= Generation::Gfx9,
        Op::FpRound | Op::Fma | Op::Fmad | node::DIV_FIXUP => st(d).generation() == Generation::Gfx8,
        _ => false,
    }
}

/// Shifts and masks by constants that together take a run of bits.
fn constant_field(d: &Dag, node: Node) -> Option<()> {
    let (op, [inner, second]) = (d.op(node), d.first_args(node));
    let number = |value: Value| d.u64(value).map(|it| it as u32);
    let with_constant = |op: Op| d.as_op(inner, op).and_then(|[source, constant]| Some((source, number(constant)?)));
    let width_of = |mask: u32| is_low_mask(mask).then(|| mask.count_ones());
    let (source, offset, width) = match (op, d.op(inner)) {
        (node::BFE_U32 | node::BFE_I32, _) => (inner, number(second)?, number(d.arg(node, 2))?),
        (Op::And, _) => with_constant(Op::Srl).zip(width_of(number(second)?)).map(|(it, width)| (it.0, it.1, width))?,
        (Op::SignExtendInreg, _) => {
            with_constant(Op::Srl).zip(d.named_type(second)).map(|(it, ty)| (it.0, it.1, ty.width()))?
        }
        (Op::Srl, Op::And) => {
            let ((source, mask), offset) = (with_constant(Op::And)?, number(second)?);
            (source, offset, width_of(mask.checked_shr(offset)?)?)
        }
        _ => {
            let ((source, up), down) = (with_constant(Op::Shl)?, number(second)?);
            need!(0 < up && up <= down && down < 32);
            (source, down - up, 32 - down)
        }
    };
    let (at, is_signed) = (d.at(node), matches!(op, Op::Sra | Op::SignExtendInreg | node::BFE_I32));
    let field = if d.is_divergent(source) {
        at.machine(
            if is_signed { op::V_BFE_I32_e64 } else { op::V_BFE_U32_e64 },
            [Ty::I32],
            [source, at.imm(offset), at.imm(width)],
        )
    } else {
        at.machine(
            if is_signed { op::S_BFE_I32 } else { op::S_BFE_U32 },
            [Ty::I32],
            [source, at.imm(offset | width << 16)],
        )
    };
    d.supersede(node, field);
    Some(())
}

fn carry_through_halves(d: &Dag, node: Node) -> bool {
    let (at, mut carry) = (d.at(node), d.glue_in(node));
    let [plain, carrying] = match (matches!(d.op(node), Op::Addc | Op::Adde), d.is_divergent(node)) {
        (true, false) => [op::S_ADD_U32, op::S_ADDC_U32],
        (true, true) => [op::V_ADD_CO_U32_e32, op::V_ADDC_U32_e32],
        (false, false) => [op::S_SUB_U32, op::S_SUBB_U32],
        (false, true) => [op::V_SUB_CO_U32_e32, op::V_SUBB_U32_e32],
    };
    let parts = [sub::sub0, sub::sub1];
    let [a, b] = d.first_args(node).map(|operand| parts.map(|part| at.sub_register(Ty::I32, operand, part)));
    let halves = [0, 1].map(|half| {
        let args: Values = [a[half], b[half]].into_iter().chain(carry).collect();
        let sum = at.machine(if carry.is_some() { carrying } else { plain }, [Ty::I32, Ty::GLUE], args);
        carry = Some(sum.result(1));
        (sum, parts[half])
    });
    let whole = at.sequence(Ty::I64, class::SReg_64, halves);
    d.replace_value(node.result(1), halves[1].0.result(1));
    d.supersede(node, whole);
    true
}

/// The opcode for 32 by 32 bits plus 64.
pub fn multiply_add_opcode(st: &Subtarget, is_signed: bool, needs_carry: bool) -> Opcode {
    let opcodes = if st.has(Feature::MadIntraFwdBug) {
        [op::V_MAD_U64_U32_gfx11_e64, op::V_MAD_I64_I32_gfx11_e64]
    } else if st.has(Feature::Gfx1250Insts) && !needs_carry {
        [op::V_MAD_NC_U64_U32_e64, op::V_MAD_NC_I64_I32_e64]
    } else {
        [op::V_MAD_U64_U32_e64, op::V_MAD_I64_I32_e64]
    };
    opcodes[usize::from(is_signed)]
}

/// That opcode, and its results.
fn multiply_add_form(d: &Dag, is_signed: bool, needs_carry: bool) -> (Opcode, &'static [Ty]) {
    let opcode = multiply_add_opcode(&st(d), is_signed, needs_carry);
    (opcode, &[Ty::I64, Ty::I1][..facts().desc(opcode).num_defs()])
}

fn wide_multiply_add(d: &Dag, node: Node) -> bool {
    let (at, [a, b, c]) = (d.at(node), d.first_args(node));
    match multiply_add_form(d, d.op(node) == node::MAD_I64_I32, d.is_used(node.result(1))) {
        (opcode, [only]) => d.supersede(node, at.machine(opcode, [*only], [a, b, c, at.imm(0)])),
        (opcode, _) => {
            d.select_as(node, opcode, [a, b, c, at.imm(0)]);
        }
    }
    true
}

fn both_products(d: &Dag, node: Node) -> bool {
    let (at, [a, b]) = (d.at(node), d.first_args(node));
    let (opcode, types) = multiply_add_form(d, d.op(node) == Op::SmulLohi, false);
    let product = at.machine(opcode, types, [a, b, at.target_int(Ty::I64, 0), at.imm(0)]);
    for (result, part) in d.results(node).into_iter().zip([sub::sub0, sub::sub1]) {
        if d.is_used(result) {
            d.replace_value(result, at.sub_register(Ty::I32, product, part));
        }
    }
    d.delete_trees(vec![node]);
    true
}
