//! The target's answers to the questions that target-neutral code asks. The rules themselves live by subject.

use mir::target::{Instructions, Registers, Syntax};
use mir::yaml::{Fields, Writer};
use mir::{Facts, MemBase};

use crate::inst::address::Footprint;
use crate::inst::commute;
use crate::prelude::*;
use crate::{address_space, delay_text, info, regs};

/// The AMDGPU target.
pub struct Gcn;

impl Syntax for Gcn {
    fn facts(&self) -> &'static Facts {
        facts()
    }

    fn dialect(&self) -> &'static dyn mir::ir::Dialect {
        &Gcn
    }

    fn default_triple(&self) -> &'static str {
        "amdgcn-amd-amdhsa"
    }

    fn set_up(&self, func: &mut Function) -> Result<()> {
        info::set_up(func)
    }

    fn start_from_ir(&self, func: &mut Function) -> Result<()> {
        info::start_from_ir(func)
    }

    fn read_info(&self, func: &mut Function, fields: &mut Fields) -> Result<()> {
        info::read_info(func, fields)
    }

    fn write_info(&self, func: &Function, out: &mut Writer) {
        info::write_info(func, out);
    }

    fn finish_loading(&self, func: &mut Function) {
        for inst in func.body().collect::<Vec<_>>() {
            func.fit_vcc_to_wave(inst);
        }
    }

    fn format_imm(&self, opcode: Opcode, value: i64) -> Option<String> {
        (opcode == op::S_DELAY_ALU).then(|| delay_text::format(value))
    }

    fn parse_imm(&self, opcode: Opcode, text: &str) -> Option<i64> {
        delay_text::parse(text).filter(|_| opcode == op::S_DELAY_ALU)
    }

    fn implicit_stand_in(&self, func: &Function, required: Reg) -> Option<Reg> {
        (required == reg::VCC).then(|| func.wave().vcc)
    }

    fn virt_reg_flags(&self) -> &'static [&'static str] {
        &["WWM_REG"]
    }

    fn custom_memory(&self) -> &'static [&'static str] {
        &["GWSResource"]
    }

    fn address_space_of(&self, base: MemBase) -> u32 {
        match base {
            MemBase::Stack | MemBase::Frame(_) => address_space::PRIVATE,
            MemBase::Custom(_) | MemBase::Unknown | MemBase::Value(_) => address_space::FLAT,
            _ => address_space::CONSTANT,
        }
    }
}

impl Registers for Gcn {
    fn reserved_regs(&self, func: &Function) -> RegSet {
        regs::reserved_regs(func)
    }

    fn callee_saved_regs(&self, func: &Function) -> Vec<Reg> {
        let info = func.info();
        info.convention.saved_regs(&info.st).map_or(Vec::new(), |mask| facts().callee_saved(mask).collect())
    }

    fn largest_legal_super_class(&self, func: &Function, class: RegClass) -> RegClass {
        func.info().st.has_agprs().then(|| class.with_both_banks()).flatten().unwrap_or(class)
    }
}

impl Instructions for Gcn {
    fn is_block_prologue(&self, func: &Function, inst: Inst, reg: Reg) -> bool {
        func.is_exec_prologue(inst, reg)
    }

    fn copy_operands(&self, func: &Function, inst: Inst) -> Option<[usize; 2]> {
        (func[inst].is_copy() || func[inst].opcode() == op::WWM_COPY).then_some([0, 1])
    }

    fn are_disjoint(&self, func: &Function, a: Inst, b: Inst) -> bool {
        let footprint = |inst| Footprint::of(func, inst, |bases| bases);
        footprint(a).is_apart_from(&footprint(b))
    }

    fn commutable_pair(&self, func: &Function, inst: Inst, chosen: [Option<usize>; 2]) -> Option<[usize; 2]> {
        commute::pair(&func[inst], chosen)
    }

    fn commute(&self, func: &mut Function, inst: Inst, pair: [usize; 2]) -> bool {
        commute::commute(func, inst, pair)
    }

    fn is_rematerializable(&self, func: &Function, inst: Inst) -> bool {
        crate::inst::remat::is_repeatable(func, inst)
    }

    fn rematerialize(&self, func: &mut Function, pos: Pos, origin: Inst, result: RegPart) -> Inst {
        crate::inst::remat::repeat(func, pos, origin, result)
    }

    fn is_ignorable_use(&self, func: &Function, inst: Inst, operand: Operand) -> bool {
        operand.reg() == reg::EXEC
            && operand.is_implicit()
            && func[inst].is_valu()
            && !func.result_depends_on_exec(inst)
    }
}
