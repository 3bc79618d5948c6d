//! Addresses of buffer instructions: the operands that all operations on buffers end with, and global memory through a
//! descriptor that is made for the access.

use amdgpu_dag::policy;
use amdgpu_dag::select::offsets::fits_buffer;

use super::{addends, parts, scalar_constant};
use crate::select::prelude::*;

pub(super) struct Address {
    descriptor: Operand,
    pub index: Option<Operand>,
    pub lanes: Option<Operand>,
    scalar: Reg,
    constant: Operand,
    format: Option<Operand>,
    policy: i64,
}

impl Address {
    pub fn of(s: &Site) -> Option<Address> {
        let (args, &[policy, has_index]) = s[s.root].explicit_inputs().split_last_chunk()?;
        let (args, format) = args.split_at(args.len().checked_sub(s[s.root].name().contains("TBUFFER").into())?);
        let &[descriptor, index, lanes, scalar, constant] = args.last_chunk()?;
        let is_zero = |operand: Operand| s.number(operand.reg()) == Some(0);
        Some(Address {
            descriptor,
            index: (has_index.imm() != 0 || !is_zero(index)).then_some(index),
            lanes: (!is_zero(lanes)).then_some(lanes),
            scalar: scalar.reg(),
            constant,
            format: format.first().copied(),
            policy: policy.imm(),
        })
    }

    pub fn parts(self, s: &mut Site) -> Parts {
        let is_null = s.st().has(Feature::RestrictedSoffset) && s.own_number(self.scalar) == Some(0);
        let [policy, swizzles] = policy::fields(&s.st(), self.policy as u64);
        let vector = match (self.index, self.lanes) {
            (Some(index), Some(lanes)) => {
                let pair = s.register_of(Llt::S64);
                let inst = s.join(pair, index, lanes);
                s.fit_sequence(inst, class::VReg_64);
                s[inst].flags = s[s.root].flags;
                pair.into()
            }
            (index, lanes) => index.or(lanes).unwrap_or(Operand::NONE),
        };
        Parts::default()
            .named("offset", self.constant)
            .named("vaddr", vector)
            .named("srsrc", self.descriptor)
            .named("soffset", if is_null { reg::SGPR_NULL } else { self.scalar })
            .named("format", self.format.unwrap_or(Operand::NONE))
            .named("cpol", policy as i64)
            .named("swz", swizzles as i64)
    }
}

/// What goes in the descriptor, what in VGPRs, and the constant.
fn split(s: &Site, address: Reg) -> Option<(Option<Reg>, Option<Reg>, i64)> {
    let is_atomic_vector = s.access()?.is_atomic() && s.type_of(s.reg(s.root, 0))?.is_vector();
    need!(!s.st().has(Feature::FlatForGlobal) && !is_atomic_vector);
    let constant = addends(s, address).and_then(|[rest, offset]| Some((rest, u32::try_from(s.number(offset)?).ok()?)));
    let (rest, offset) = constant.map_or((address, 0), |(rest, offset)| (rest, offset.into()));
    let first_result = |value: Reg| s.source_of(value).map_or(value, |def| s.reg(def, 0));
    Some(match addends(s, rest).map(|sum| sum.map(first_result)) {
        Some([base, lanes] | [lanes, base]) if !s.is_on(VGPR, base) => (Some(base), Some(lanes), offset),
        None if !s.is_on(VGPR, rest) => (Some(rest), None, offset),
        _ => (None, Some(rest), offset),
    })
}

/// `size` is the descriptor's third dword.
fn described(s: &mut Site, base: Option<Reg>, size: u32, offset: i64) -> Parts {
    let ([size_reg, format], format_bits) = (s.new_regs(class::SReg_32), s.st().default_buffer_format());
    let [high, descriptor] = [class::SReg_64, class::SGPR_128].map(|class| s.new_reg(class));
    s.put(S_MOV_B32, size_reg, ops![size]);
    s.put(S_MOV_B32, format, ops![format_bits]);
    s.join(high, size_reg, format);
    let base = base.unwrap_or_else(|| s.value(class::SReg_64, S_MOV_B64, ops![0]));
    s.sequence(descriptor, [(base, sub::sub0_sub1), (high, sub::sub2_sub3)]);
    let (scalar, offset) = match fits_buffer(&s.st(), offset) {
        true if s.st().has(Feature::RestrictedSoffset) => (reg::SGPR_NULL.into(), offset),
        true => (Operand::Imm(0), offset),
        false => (scalar_constant(s, offset).into(), 0),
    };
    parts(offset, false).named("srsrc", descriptor).named("soffset", scalar)
}

pub(super) fn for_each_lane(s: &mut Site, address: Reg) -> Option<Parts> {
    let (base, Some(lanes), offset) = split(s, address).filter(|_| s.st().has_buffer_addr64())? else { return None };
    Some(described(s, base, 0, offset).named("vaddr", lanes))
}

pub(super) fn for_the_wave(s: &mut Site, address: Reg) -> Option<Parts> {
    let (base, None, offset) = split(s, address)? else { return None };
    Some(described(s, base, u32::MAX, offset))
}
