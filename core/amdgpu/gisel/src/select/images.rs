//! Images and rays. The legalizer has laid out their addresses, and the opcode follows from how many registers those take.

use amdgpu_dag::shared::images::{Control, Controls, Operation};
use amdgpu_facts::image::ImageFlags as Kind;

use super::prelude::*;

pub(super) fn is_image(opcode: Opcode) -> bool {
    matches!(opcode, G_AMDGPU_INTRIN_IMAGE_LOAD | G_AMDGPU_INTRIN_IMAGE_LOAD_NORET | G_AMDGPU_INTRIN_IMAGE_STORE)
        || has_halves(opcode)
}

fn has_halves(opcode: Opcode) -> bool {
    matches!(opcode, G_AMDGPU_INTRIN_IMAGE_LOAD_D16 | G_AMDGPU_INTRIN_IMAGE_STORE_D16)
}

pub(super) fn image(s: &mut Site) -> Option<()> {
    let (st, result, all) = (s.st(), s.results(s.root).first().copied(), s.arguments_of(s.root));
    let name = s.ir.intrinsic_name(s.intrinsic(s.root)?).strip_prefix("llvm.amdgcn.image.")?;
    let operation = Operation::named(name, result.is_some_and(|it| s.has_uses(it)))?;
    let (widths, all) = all.split_last()?;
    let arguments = operation.arguments(all)?;
    let (has_short_coordinates, has_short_gradients) = (widths.imm() & 1 != 0, widths.imm() & 2 != 0);
    need!(!has_short_coordinates || has_short_gradients || st.has(Feature::G16));

    let (data, has_halves) = (arguments.data.first().map(|it| it.reg()), has_halves(s.opcode()));
    let mut mask = arguments.mask.map_or(0, |it| it.imm() as u64);
    let dwords = match data {
        Some(data) => s.bits(data).div_ceil(32),
        None if operation.is(Kind::NO_RETURN) => 0,
        None => operation.channels(mask).div_ceil(if has_halves && !st.has(Feature::UnpackedD16Vmem) { 2 } else { 1 }),
    };
    if operation.is(Kind::ATOMIC) {
        mask = (1 << dwords.min(4)) - 1;
    }
    let reports = arguments.reports.imm() as u64;
    need!(reports & 1 == 0 || !st.has(Feature::Gfx90aInsts));

    let address: Vec<Reg> =
        arguments.address.iter().filter_map(|it| it.as_reg()).take_while(|it| it.is_virt()).collect();
    let address_dwords: u32 = address.iter().map(|&it| s.bits(it).div_ceil(32)).sum();
    let is_scattered =
        address.len() != 1 && (st.has(Feature::PartialNsaEncoding) || address_dwords as usize == address.len());
    need!(!is_scattered || st.has(Feature::NsaEncoding));
    let opcode =
        operation.opcode(&st, dwords + u32::from(reports != 0), address_dwords, is_scattered, has_short_gradients)?;
    let is_unnormalised = arguments.unnormalised.is_none_or(|it| it.imm() != 0);
    let controls = Controls {
        mask,
        is_unnormalised,
        policy: arguments.policy.imm() as u32 as u64,
        has_short_coordinates,
        reports,
        has_halves,
    };
    let controls = operation.controls(&st, controls)?.into_iter().map(|control| match control {
        Control::Number(number) => Operand::Imm(number as i64),
        Control::Unnormalised(is_set) => Operand::Imm(is_set.into()),
        Control::Flag(is_set) => Operand::Imm(-i64::from(is_set)),
    });

    let result = result.filter(|_| !operation.is(Kind::NO_RETURN));
    // The old value comes back in the first half of the registers that held both operands.
    let both = result.filter(|_| operation.is(Kind::ATOMIC_X2)).map(|old| match s.bits(old) {
        64 => s.new_reg(class::VReg_128).part(sub::sub0_sub1),
        _ => s.new_reg(class::VReg_64).part(sub::sub0),
    });
    let def = both.map(|it| it.reg).or(result).map(|it| it.with(RegFlags::DEF));
    let registers = data.into_iter().chain(address).chain(arguments.descriptors.iter().map(|it| it.reg()));
    let new = build(opcode).ops(def).ops(registers.map(Operand::from)).ops(controls).mems(&s[s.root].mems);
    let inst = s.add(new);
    if let Some((both, old)) = both.zip(result) {
        s.add(build(COPY).def(old).killed(both));
    }
    s.fit_all(inst);
    align_address(s, inst);
    Some(())
}

/// Where registers must be aligned, an address of one dword is the low half of a pair.
fn align_address(s: &mut Site, inst: Inst) {
    let Some(at) = s[inst].opcode().index_of(Name::Vaddr).map(|index| inst.op(index)) else { return };
    let address = s[at].reg();
    if s.st().needs_aligned_vgprs() && s.bits_of(address) <= 32 {
        let mut out = s.emitter(inst);
        let (rest, pair) = (out.value(class::VGPR_32, IMPLICIT_DEF, []), out.new_reg(class::VReg_64_Align2));
        out.join(pair, address, rest);
        s.set_part(at, pair.part(sub::sub0));
        s.add_implicit_use(inst, pair);
    }
}

/// The legalizer has chosen the opcode.
pub(super) fn ray(s: &mut Site) -> Option<()> {
    let (root, mut operands) = (s.root, s[s.root].explicit().to_vec());
    let number = operands.remove(s[root].num_explicit_defs()).as_imm()?;
    need!((0..facts().num_opcodes() as i64).contains(&number));
    s.turn_into(Opcode(number as u16), operands);
    s.fit_all(root);
    Some(())
}
