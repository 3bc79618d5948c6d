//! Pseudos that end a wave abnormally.

use crate::prelude::*;

const HSA_TRAP: i64 = 2;
/// Messages.
const INTERRUPT: i64 = 1;
const GET_DOORBELL: i64 = 128;
/// The parts of the interrupt's payload.
const DOORBELL_ID: i64 = 0x3ff;
const WAVE_ABORT: i64 = 0x400;
const FATAL_HALT: i64 = 5;

fn ends_function(func: &Function, inst: Inst) -> bool {
    func[func.block_of(inst)].succs().is_empty() && func.next(inst).is_none()
}

/// A new block at the end of the function, to which the wave goes from `inst` if any lane is active.
fn side_exit(func: &mut Function, inst: Inst) -> Block {
    if func.next(inst).is_some() {
        func.split_block(func.after(inst));
    }
    let exit = func.new_block_before(None, None);
    func.emit_for(inst, build(op::S_CBRANCH_EXECNZ).block(exit));
    func.add_edge(func.block_of(inst), exit);
    exit
}

/// `S_ENDPGM` is a terminator, so in the middle of a block it gets one of its own.
pub(super) fn end_program(func: &mut Function, inst: Inst) {
    if ends_function(func, inst) {
        func.set_opcode(inst, op::S_ENDPGM);
        func.add_operand(inst, 0);
        return;
    }
    let exit = side_exit(func, inst);
    func.emit(func.end(exit), build(op::S_ENDPGM).imm(0).derived_from(inst));
    func.erase(inst);
}

/// Where `S_TRAP` may do nothing, the wave then does the handler's work: it asks for its queue to be aborted, and halts.
/// Returns the halting loop if the trap ended its block and the function.
pub(super) fn simulate(func: &mut Function, inst: Inst) -> Option<Block> {
    use op::*;
    let is_last = ends_function(func, inst);
    let block = if is_last { func.block_of(inst) } else { side_exit(func, inst) };
    let halt = func.new_block_before(None, None);
    let out = &mut func.emitter_at(func.end(block), inst);
    out.put_bare(S_TRAP, ops![HSA_TRAP]);
    let doorbell = out.value(class::SReg_32, S_SENDMSG_RTN_B32, ops![GET_DOORBELL]);
    out.put(S_MOV_B32, reg::TTMP2, ops![reg::M0]);
    let id = out.value(class::SReg_32, S_AND_B32, ops![doorbell, DOORBELL_ID]);
    let payload = out.value(class::SReg_32, S_OR_B32, ops![id, WAVE_ABORT]);
    out.put(S_MOV_B32, reg::M0, ops![payload]);
    out.put_bare(S_SENDMSG, ops![INTERRUPT]);
    out.put(S_MOV_B32, reg::M0, ops![reg::TTMP2]);
    out.put_bare(S_BRANCH, ops![halt]);
    out.add_edge(block, halt);

    out.at = out.end(halt);
    out.put_bare(S_SETHALT, ops![FATAL_HALT]);
    out.put_bare(S_BRANCH, ops![halt]);
    out.add_edge(halt, halt);
    func.did(&[inst], || "expanded to an interrupt and a halt: S_TRAP may do nothing on this CPU".to_owned());
    func.erase(inst);
    is_last.then_some(halt)
}
