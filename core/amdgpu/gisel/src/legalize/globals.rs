//! The address of a global, and the registers that a program names.

use amdgpu_dag::shared::globals::{ABSOLUTE, LDS_OUTSIDE_KERNEL, RELATIVE, Reach, Relocation, THROUGH_GOT, may_place};
use amdgpu_dag::shared::{named_register, warn_unsupported};
use mir::ir::GlobalId;
use mir::{MemBase, MemOperand, Symbol};

use super::Cpu;
use super::memory::UNCHANGING;
use super::prelude::*;

pub(super) fn address(cpu: &Cpu, m: Site) -> Option<Done> {
    let (result, ty, id) = (m.reg(0), m.ty(m.reg(0)), m.operand(1).as_global()?);
    match m.read(|func| Reach::of(&cpu.st, &func.ir, id))? {
        // Unlike the DAG, it does not look for an address that an earlier pass has given.
        Reach::Linked | Reach::Dynamic | Reach::Placed if !m.read(|func| may_place(func, id)) => {
            m.read(|func| warn_unsupported(func, func[m.inst].loc, LDS_OUTSIDE_KERNEL));
            m.emit(build(G_TRAP));
            m.undef(result);
        }
        Reach::Linked => {
            let linked = Operand::new_symbol(Symbol::Global(id), m.operand(1).as_symbol()?.offset, ABSOLUTE.halves[0]);
            m.edit(|b| b.set_operand(m.inst.op(1), linked));
            return Some(Kept);
        }
        Reach::Dynamic => {
            cpu.check(m, m.edit(|b| cpu.placed.borrow().align_dynamic_part(b, id)))?;
            m.inttoptr(result, m.to(S32).call(intrinsic::GROUPSTATICSIZE, &[]));
        }
        Reach::Placed => _ = m.int(result, cpu.check(m, m.edit(|b| cpu.placed.borrow_mut().address(b, id)))?),
        Reach::Absolute => absolute(m, result, id),
        Reach::Relative => in_64_bits(m, result, |whole| relative(m, whole, id, RELATIVE)),
        Reach::ThroughGot => {
            let (entry, loaded) = (m.fresh(CONSTANT_POINTER), if ty.bits() == 32 { CONSTANT_POINTER } else { ty });
            relative(m, entry, id, THROUGH_GOT);
            let mem = MemOperand { ty: Some(loaded), ..MemOperand::new(UNCHANGING, MemBase::Got, CONSTANT, 8, 8) };
            in_64_bits(m, result, |whole| _ = m.load(G_LOAD, whole, entry, mem));
        }
    }
    Some(Replaced)
}

/// A short pointer is the low half of what `write` gives.
fn in_64_bits(m: Site, result: Reg, write: impl FnOnce(Reg)) {
    if m.bits(result) != 32 {
        return write(result);
    }
    let whole = m.fresh(CONSTANT_POINTER);
    write(whole);
    m.extract(result, whole, 0);
}

fn relocated(id: GlobalId, target_flags: u16) -> Operand {
    Operand::new_symbol(Symbol::Global(id), 0, target_flags)
}

fn relative(m: Site, result: Reg, id: GlobalId, kind: Relocation) {
    m.emit(match st(m).has(Feature::Has64BitLiterals) {
        true => build(SI_PC_ADD_REL_OFFSET64).def(result).op(relocated(id, kind.whole)),
        false => build(SI_PC_ADD_REL_OFFSET).def(result).ops(kind.halves.map(|flags| relocated(id, flags))),
    });
    give_class(m, result, class::SReg_64);
}

fn absolute(m: Site, result: Reg, id: GlobalId) {
    let is_short = m.bits(result) == 32;
    if !is_short && st(m).has(Feature::Has64BitLiterals) {
        m.emit(build(S_MOV_B64).def(give_class(m, result, class::SReg_64)).op(relocated(id, ABSOLUTE.whole)));
        return;
    }
    let half = |reg: Reg, flags: u16| {
        m.emit(build(S_MOV_B32).def(give_class(m, reg, class::SReg_32)).op(relocated(id, flags)));
        reg
    };
    let free = |ty: Llt| if m.read(|func| func[result].class.is_none()) { result } else { m.fresh(ty) };
    let made = if is_short {
        half(free(S32), ABSOLUTE.halves[0])
    } else {
        let halves = ABSOLUTE.halves.map(|flags| half(m.fresh(S32), flags));
        m.join(give_class(m, free(S64), class::SReg_64), &halves)
    };
    if made != result {
        m.reinterpret(result, made);
    }
}

pub(super) fn register_by_name(cpu: &Cpu, m: Site) -> Option<Done> {
    let is_read = m.opcode() == G_READ_REGISTER;
    let (value, list) = (m.reg(usize::from(!is_read)), m.operand(usize::from(is_read)));
    let name =
        m.read(|func| Some(func.ir.md_string((*func.ir.md_operands(list.as_metadata()?).first()?)?)?.to_owned()));
    let Some(name) = name else { return Some(Malformed) };
    let verb = if is_read { "read" } else { "write" };
    let unknown = || Error::input(format!("invalid register \"{name}\" for llvm.{verb}_register"));
    let named =
        cpu.check(m, named_register(&cpu.st, &name, m.bits(value)).and_then(|found| found.ok_or_else(unknown)))?;
    if is_read {
        m.copy(value, named)
    } else {
        m.copy(named, value)
    };
    Some(Replaced)
}
