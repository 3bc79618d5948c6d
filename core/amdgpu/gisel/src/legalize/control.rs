//! Traps, the floating-point environment, and the branches that narrow the set of active lanes.

use amdgpu::info::Input;
use amdgpu::inst::HwReg;
use amdgpu::subtarget::Generation;
use amdgpu_dag::shared::warn_unsupported;
use mir::Intrinsic;

use super::inputs;
use super::prelude::*;

const ABORT: i64 = 2;
const BREAKPOINT: i64 = 3;
const QUEUE_AMONG_ARGUMENTS: u64 = 200;

fn has_handler(m: Site) -> bool {
    st(m).is_hsa() && st(m).has(Feature::TrapHandler)
}

pub(super) fn trap(m: Site) -> Option<Done> {
    if !has_handler(m) {
        go_to_last_words(m);
        m.emit(build(S_ENDPGM).imm(0));
    } else if st(m).generation() < Generation::Gfx9 {
        // The handler cannot find the queue by itself.
        let start = m.fresh(CONSTANT_POINTER);
        let queue = if inputs::has_implicit_args(m) {
            let arguments = inputs::read(m, start, Input::KernargSegmentPtr)?;
            inputs::load_implicit_arg(m, S64, QUEUE_AMONG_ARGUMENTS, m.fresh(CONSTANT_POINTER), arguments)
        } else {
            inputs::read(m, start, Input::QueuePtr)?
        };
        m.copy(reg::SGPR0_SGPR1, queue);
        m.emit(build(S_TRAP).imm(ABORT).implicit_use(reg::SGPR0_SGPR1));
    } else if st(m).has(Feature::PrivEnabledTrap2NopBug) {
        abort_by_message(m);
    } else {
        m.emit(build(S_TRAP).imm(ABORT));
    }
    Some(Replaced)
}

/// Unless the trap ends the function anyway, its code goes to a new block, for waves that have an active lane.
fn go_to_last_words(m: Site) -> Block {
    m.edit(|b| {
        let (home, is_last) = (b.block_of(m.inst), b.next(m.inst).is_none());
        if is_last && b[home].succs().is_empty() {
            return home;
        }
        if !is_last {
            let rest = b.after(m.inst);
            b.split_block(rest);
        }
        let block = b.new_block_before(None, None);
        b.add(build(S_CBRANCH_EXECNZ).block(block));
        b.add_edge(home, block);
        b.go_to(b.end(block));
        block
    })
}

/// In privileged mode the trap does nothing. So the wave asks for its queue to be aborted, and halts.
fn abort_by_message(m: Site) {
    const GET_DOORBELL: i64 = 128;
    const INTERRUPT: i64 = 1;
    const DOORBELL_ID: i64 = 0x3ff;
    const ABORT_QUEUE: i64 = 0x400;
    let block = go_to_last_words(m);
    m.edit(|b| {
        let [doorbell, id, message] = [(); 3].map(|()| b.new_reg(class::SReg_32));
        let halt = b.new_block_before(None, None);
        b.add(build(S_TRAP).imm(ABORT));
        b.add(build(S_SENDMSG_RTN_B32).def(doorbell).imm(GET_DOORBELL));
        b.add(build(S_MOV_B32).def(reg::TTMP2).reg(reg::M0));
        b.add(build(S_AND_B32).def(id).reg(doorbell).imm(DOORBELL_ID));
        b.add(build(S_OR_B32).def(message).reg(id).imm(ABORT_QUEUE));
        b.add(build(S_MOV_B32).def(reg::M0).reg(message));
        b.add(build(S_SENDMSG).imm(INTERRUPT));
        b.add(build(S_MOV_B32).def(reg::M0).reg(reg::TTMP2));
        b.add(build(S_BRANCH).block(halt));
        b.add_edge(block, halt);
        b.go_to(b.end(halt));
        b.add(build(S_SETHALT).imm(5));
        b.add(build(S_BRANCH).block(halt));
        b.add_edge(halt, halt);
    });
}

pub(super) fn debug_trap(m: Site) {
    if has_handler(m) {
        m.emit(build(S_TRAP).imm(BREAKPOINT));
        return;
    }
    m.read(|func| warn_unsupported(func, func[m.inst].loc, "debugtrap handler not supported"));
}

/// The environment is the mode, with the exceptions that have been raised as its high half.
pub(super) fn float_environment(m: Site) {
    let fields = [HwReg::MODE.bits(0, 23), HwReg::TRAP_STATUS.bits(0, 5)].map(HwReg::encode);
    if m.opcode() == G_GET_FPENV {
        let get = |field: i64| {
            let half = m.fresh(S32);
            m.emit(build(G_INTRINSIC_W_SIDE_EFFECTS).def(half).op(Operand::Intrinsic(intrinsic::S_GETREG)).imm(field));
            half
        };
        m.join(m.reg(0), &fields.map(get));
    } else {
        for (field, half) in fields.into_iter().zip(m.halves(m.reg(0))) {
            m.emit(
                build(G_INTRINSIC_W_SIDE_EFFECTS)
                    .op(Operand::Intrinsic(intrinsic::S_SETREG))
                    .imm((field as i16).into())
                    .reg(half),
            );
        }
    }
}

/// The intrinsic and the one branch on its condition become a single terminator.
pub(super) fn branch(m: Site, called: Intrinsic) -> Option<Done> {
    let only_user = |reg: Reg| m.read(|func| func.only_use(reg)).map(|at| m.at(at.inst));
    let mut branch = only_user(m.reg(0))?;
    let is_negated = branch.opcode() == G_XOR && m.plain_int(branch.reg(2)).is_some_and(|mask| mask.is_all_ones());
    if is_negated {
        let negation = branch;
        branch = only_user(negation.reg(0))?;
        m.edit(|b| b.erase_with_inputs(negation.inst));
    }
    let block = m.read(|func| func.block_of(m.inst));
    if branch.opcode() != G_BRCOND || m.read(|func| func.block_of(branch.inst)) != block {
        return None;
    }
    let jump = m.read(|func| func.next(branch.inst)).map(|next| m.at(next));
    let mut other = match jump {
        None => m.read(|func| func.next_block(block))?,
        Some(jump) if jump.opcode() == G_BR => jump.operand(0).as_block()?,
        Some(_) => return None,
    };
    let mut taken = branch.operand(1).as_block()?;
    if is_negated {
        std::mem::swap(&mut taken, &mut other);
    }
    let (masks, terminator) = match called {
        intrinsic::LOOP => (vec![m.reg(2)], build(SI_LOOP).reg(m.reg(2))),
        _ => {
            let opcode = if called == intrinsic::IF { SI_IF } else { SI_ELSE };
            (vec![m.reg(1), m.reg(3)], build(opcode).def(m.reg(1)).reg(m.reg(3)))
        }
    };
    let class = if st(m).is_wave32() { class::SReg_32_XM0_XEXEC } else { class::SReg_64_XEXEC };
    m.edit(|b| {
        b.go_to(branch.inst);
        b.add(terminator.block(other));
        match jump {
            Some(jump) => b.set_operand(jump.inst.op(0), Operand::Block(taken)),
            None => _ = b.add(build(G_BR).block(taken)),
        }
        masks.into_iter().for_each(|mask| b.set_class(mask, class));
        b.erase(branch.inst);
    });
    Some(Replaced)
}
