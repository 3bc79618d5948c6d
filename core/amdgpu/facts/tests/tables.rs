//! Checks the generated tables against what llc 22 and the ISA manuals say about known instructions and registers.

use mir::{DescFlags, HwMode, Opcode, Reg, RegClass, SubReg};
use mirscope_amdgpu_facts::image::{Encoding, Image};
use mirscope_amdgpu_facts::*;

fn named(name: &str) -> Option<Opcode> {
    Some(facts().opcode_named(name).unwrap())
}

#[test]
fn every_name_leads_back_to_its_number() {
    let facts = facts();
    assert_eq!((facts.num_opcodes(), facts.num_regs(), facts.num_classes()), (47278, 21259, 896));
    for opcode in (0..facts.num_opcodes() as u16).map(Opcode) {
        assert_eq!(facts.opcode_named(facts.opcode_name(opcode)), Some(opcode));
    }
    for reg in (0..facts.num_regs() as u16).map(Reg::phys) {
        assert_eq!(facts.reg_named(facts.reg_name(reg)), Some(reg));
    }
    for class in facts.classes() {
        assert_eq!(facts.class_named(facts.class_name(class)), Some(class));
    }
    for index in (1..facts.num_sub_regs() as u16).map(SubReg) {
        assert_eq!(facts.sub_reg_named(facts.sub_reg_name(index)), Some(index));
    }
    assert_eq!(facts.intrinsic_named("llvm.amdgcn.readlane.i32"), Some(intrinsic::READLANE));
    assert_eq!(facts.opcode_named("V_ADD_F32"), None);
}

#[test]
fn descriptors_and_named_operands() {
    let add = facts().desc(op::V_ADD_F32_e64);
    assert_eq!((add.num_defs(), add.num_operands(), add.size()), (1, 7, 8));
    assert!(add.has(DescFlags::COMMUTABLE) && inst_flags(add.opcode()).contains(InstFlags::VALU | InstFlags::VOP3));
    assert_eq!(add.implicit_uses().collect::<Vec<_>>(), [reg::MODE, reg::EXEC]);
    assert_eq!(operand_index(add.opcode(), Name::Src1Modifiers), Some(3));
    assert_eq!(operand_name(add.opcode(), 5).map(Name::as_str), Some("clamp"));
    assert_eq!(operand_type(add.opcode(), 2), OperandType::SrcFp32);
    assert_eq!(operand_type(add.opcode(), 1), OperandType::InputMods);
    let mask = facts().desc(op::V_CMP_EQ_U32_e64).operand(0).unwrap();
    assert_eq!(mask.class(Cpu::Gfx1200.hw_mode(true)), Some(class::SReg_32));
    assert_eq!(mask.class(Cpu::Gfx942.hw_mode(false)), Some(class::SReg_64));
}

#[test]
fn registers_and_classes() {
    let facts = facts();
    assert_eq!(facts.sub_reg(reg::VGPR0_VGPR1, sub::sub1), Some(reg::VGPR1));
    assert_eq!(facts.matching_super_reg(reg::SGPR4, sub::sub0, class::SGPR_64), Some(reg::SGPR4_SGPR5));
    assert!(facts.overlap(reg::VCC, reg::VCC_HI) && !facts.overlap(reg::VCC_LO, reg::VCC_HI));
    assert_eq!(facts.compose(sub::sub2_sub3, sub::sub1), sub::sub3);
    assert_eq!(facts.compose_lanes(sub::sub2_sub3, facts.lanes(sub::sub1)), facts.lanes(sub::sub3));
    assert_eq!(facts.reverse_compose_lanes(sub::sub2_sub3, facts.lanes(sub::sub3)), facts.lanes(sub::sub1));
    assert_eq!(facts.common_sub_class(class::AV_32, class::VS_32), Some(class::VGPR_32));
    assert_eq!(facts.sub_class_with_sub_reg(class::VReg_64, sub::sub1), Some(class::VReg_64));
    assert_eq!(facts.matching_super_class(class::AV_64, class::VGPR_32, sub::sub0), Some(class::VReg_64));
    assert_eq!(facts.base_class(reg::VGPR7), Some(class::VGPR_32));
    assert_eq!(facts.dwarf_number(reg::VGPR1, HwMode(0)), Some(2561));
    assert_eq!(facts.dwarf_number(reg::VGPR1, Cpu::Gfx1010.hw_mode(true)), Some(1537));
    let members = |class: RegClass| facts.class_regs(class).filter(move |&reg| facts.class_contains(class, reg));
    assert_eq!(members(class::SGPR_32).count(), 106);
    let calls = facts.reg_mask(mask::CSR_AMDGPU);
    assert!(calls.clobbers(reg::VGPR0) && !calls.clobbers(reg::VGPR40));
    assert_eq!(facts.callee_saved(calls).next(), Some(reg::VGPR40));
}

#[test]
fn other_forms() {
    assert_eq!(forms::e32(op::V_ADD_F32_e64), Some(op::V_ADD_F32_e32));
    assert_eq!(forms::reversed(op::V_SUB_F32_e32), Some(op::V_SUBREV_F32_e32));
    assert_eq!(forms::encoded(op::S_MOV_B32, Cpu::Gfx1200), named("S_MOV_B32_gfx12"));
    assert_eq!(forms::encoded(op::V_MFMA_F32_4X4X1F32_e64, Cpu::Gfx1200), None);
    assert_eq!(forms::encoded(op::COPY, Cpu::Gfx942), Some(op::COPY));
    let base = forms::buffer_base(op::BUFFER_LOAD_DWORDX2_OFFEN).unwrap();
    assert_eq!(forms::buffer_with_elements(base, 4), Some(op::BUFFER_LOAD_DWORDX4_OFFEN));
    let dual = forms::DualForms::of(Cpu::Gfx1200, false).pair(op::V_MUL_F32_e32, op::V_MOV_B32_e32);
    assert_eq!(dual, named("V_DUAL_MUL_F32_e32_X_MOV_B32_e32_gfx12"));
    let load = Image::of(named("IMAGE_LOAD_V1_V2_nsa_gfx10").unwrap()).unwrap();
    assert_eq!(Image { encoding: Encoding::Gfx10, data_dwords: 3, ..load }.opcode(), named("IMAGE_LOAD_V3_V2_gfx10"));
}

#[test]
fn timing_and_features() {
    let model = Cpu::Gfx1010.sched_model();
    let latency = |opcode| model.class(facts().desc(opcode).sched_class()).writes().next().unwrap().cycles;
    assert_eq!((latency(op::V_ADD_F32_e32), latency(op::GLOBAL_LOAD_DWORD)), (5, 320));
    assert_eq!(model.class(facts().desc(op::COPY).sched_class()).variants().len(), 3);
    assert!(Cpu::Gfx942.features().has(Feature::MaiInsts) && !Cpu::Gfx1200.features().has(Feature::MaiInsts));
}
