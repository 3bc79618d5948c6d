//! The rounding mode and the floating-point environment, which are fields of hardware registers.
//!
//! The hardware has one rounding mode for single precision, and one for the rest. `FLT_ROUNDS` numbers the four cases where
//! they agree from 0 and the other twelve from 8. Tables of sixteen nibbles go between the two, without that gap.
//!
//! ```text
//! set_rounding 1   =>   llvm.amdgcn.s.setreg hwreg(MODE, 0, 4), 0
//! ```

use amdgpu::inst::HwReg;
use amdgpu_facts::intrinsic as amdgcn;

use crate::dwords::{self, PAIR};
use crate::prelude::*;

const ROUNDING: HwReg = HwReg::MODE.bits(0, 4);
const ENVIRONMENT: [HwReg; 2] = [HwReg::MODE.bits(0, 23), HwReg::TRAP_STATUS.bits(0, 5)];
const STANDARD_MODES: u64 = 4;
const GAP: u64 = 4;

/// The number of the hardware's four bits, without the gap.
fn number_of(bits: u64) -> u64 {
    let (single, double) = (bits % 4, bits / 4);
    match double {
        _ if single == double => (single + 1) % 4,
        _ => STANDARD_MODES + 3 * single + double - u64::from(double > single),
    }
}

fn numbers_by_bits() -> u64 {
    (0..16).map(|bits| number_of(bits) << (4 * bits)).sum()
}

fn bits_by_number() -> u64 {
    (0..16).map(|bits| bits << (4 * number_of(bits))).sum()
}

/// The entry is in the low nibble.
fn look_up(at: At, table: Value, index: Value) -> Value {
    at.truncate(Ty::I32, at.srl(table, at.shift_by(Op::Shl, index, 2)))
}

fn field(at: At, field: HwReg) -> Value {
    at.target_int(Ty::I32, field.encode())
}

fn read(at: At, chain: Value, field: Value) -> Value {
    at.multi(Op::IntrinsicWChain, [Ty::I32, Ty::OTHER], [chain, at.target_int(Ty::I32, amdgcn::S_GETREG.0), field])
}

pub(super) fn get_rounding(d: &Dag, node: Node) -> Value {
    let at = d.at(node);
    let bits = read(at, d.arg(node, 0), field(at, ROUNDING));
    let number = at.and(look_up(at, at.int(Ty::I64, numbers_by_bits()), bits), at.int(Ty::I32, 0xf));
    let is_standard = at.compare(number, at.int(Ty::I32, STANDARD_MODES), Cond::Ult);
    at.merge([at.select(is_standard, number, at.add(number, at.int(Ty::I32, GAP))), bits.result(1)])
}

pub(super) fn set_rounding(d: &Dag, node: Node) -> Value {
    let (at, [chain, mode]) = (d.at(node), d.first_args(node));
    let uniform = |bits| at.intrinsic(amdgcn::READFIRSTLANE, Ty::I32, [bits]);
    let bits = if let Some(mode) = d.u64(mode) {
        let number = if mode < STANDARD_MODES { mode } else { (mode - GAP).min(15) };
        at.int(Ty::I32, bits_by_number() >> (4 * number) & 0xf)
    } else if d.known_bits(mode).leading_zeros() >= 30 {
        uniform(look_up(at, at.int(Ty::I32, bits_by_number() & 0xffff), mode))
    } else {
        let table = at.int(Ty::I64, bits_by_number());
        uniform(look_up(at, table, at.binary(Op::Umin, mode, at.sub(mode, at.int(Ty::I32, GAP)))))
    };
    at.node(
        Op::IntrinsicVoid,
        Ty::OTHER,
        [chain, at.target_int(Ty::I32, amdgcn::S_SETREG.0), field(at, ROUNDING), bits],
    )
}

pub(super) fn get(d: &Dag, node: Node) -> Value {
    let at = d.at(node);
    if d.ty(node) != Ty::I64 {
        return node.into();
    }
    let [mode, traps] = ENVIRONMENT.map(|it| field(at, it)).map(|field| read(at, d.arg(node, 0), field));
    let chain = at.join([mode.result(1), traps.result(1)]);
    at.merge([dwords::join(at, mode, traps), chain])
}

pub(super) fn set(d: &Dag, node: Node) -> Value {
    let (at, [chain, state]) = (d.at(node), d.first_args(node));
    if d.ty(state) != Ty::I64 {
        return node.into();
    }
    let pair = at.node(Op::Bitcast, PAIR, [state]);
    let values = [0, 1].map(|lane| at.lane(pair, lane)).map(|it| at.intrinsic(amdgcn::READFIRSTLANE, Ty::I32, [it]));
    let (fields, write) = (ENVIRONMENT.map(|it| field(at, it)), at.target_int(Ty::I32, amdgcn::S_SETREG.0));
    let [mode, traps] = [0, 1].map(|it| at.node(Op::IntrinsicVoid, Ty::OTHER, [chain, write, fields[it], values[it]]));
    at.join([traps, mode])
}
