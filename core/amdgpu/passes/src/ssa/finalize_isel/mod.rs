//! Finishes instruction selection: picks the function's special registers, and expands the pseudos that need new
//! registers or blocks.
//!
//! ```text
//!                                      %lo = S_ADD_U32 %0.sub0, %1.sub0
//! %2 = S_ADD_U64_PSEUDO %0, %1   =>    %hi = S_ADDC_U32 %0.sub1, %1.sub1
//!                                      %2 = REG_SEQUENCE %lo, %hi
//! ```

mod arithmetic;
mod indexing;
mod reduction;
pub mod special_regs;
mod system;
mod traps;

pub use indexing::indexed_opcode;
use mir::{DescFlags, inline_asm};

use crate::prelude::*;
use crate::valu::legalize::legalize;

pub static PASS: Pass = Pass {
    name: "finalize-isel",
    title: "Finalize ISel and expand pseudo-instructions",
    sentence: "Picks the stack and scratch registers, and expands pseudos such as 64-bit adds and indirect indexing.",
    flags: &[amdgpu::subtarget::INDEX_MODE.spec],
    without_blocks: WithoutBlocks::Runs,
    run,
    ..Pass::BASE
};

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    special_regs::assign(func)?;
    let mut block = func.blocks().next();
    while let Some(mut current) = block {
        for inst in func.insts(current).to_vec() {
            // What an expansion has moved to a new block is met again there.
            if func[inst].parent() != Some(current) {
                break;
            }
            let aligns_stack = inline_asm::effects(&func[inst]).contains(inline_asm::Effects::ALIGN_STACK);
            func.frame.adjusts_stack |=
                aligns_stack || matches!(func[inst].opcode(), op::ADJCALLSTACKUP | op::ADJCALLSTACKDOWN);
            if func[inst].opcode() == op::SIMULATED_TRAP {
                // llc goes on from the halting loop, and so passes over all blocks in between.
                current = traps::simulate(func, inst).unwrap_or(current);
            } else if func[inst].desc().has(DescFlags::CUSTOM_INSERTER) {
                expand(func, inst)?;
            }
        }
        block = func.next_block(current);
    }
    Ok(())
}

fn expand(func: &mut Function, inst: Inst) -> Result<()> {
    use op::*;
    let (opcode, name, stack_pointer) = (func[inst].opcode(), func[inst].name(), func.info().stack_pointer);
    let out = &mut func.emitter(inst);
    match opcode {
        S_UADDO_PSEUDO | S_USUBO_PSEUDO | S_ADD_CO_PSEUDO | S_SUB_CO_PSEUDO => arithmetic::scalar_with_carry(out),
        S_ADD_U64_PSEUDO | S_SUB_U64_PSEUDO => {
            arithmetic::scalar_64(out, opcode == S_ADD_U64_PSEUDO, out.source(0).reg(), [out.source(1), out.source(2)]);
        }
        V_ADD_U64_PSEUDO | V_SUB_U64_PSEUDO => arithmetic::vector_64(out, opcode == V_ADD_U64_PSEUDO)?,
        V_ADD_CO_U32_e32 | V_SUB_CO_U32_e32 | V_SUBREV_CO_U32_e32 => arithmetic::vector_with_carry(out)?,
        V_CNDMASK_B64_PSEUDO => arithmetic::select_64(out),
        SI_INIT_M0 => _ = out.put(if out.source(0).is_reg() { COPY } else { S_MOV_B32 }, reg::M0, [out.source(0)]),
        GET_GROUPSTATICSIZE => _ = out.put_bare(S_MOV_B32, ops![out.source(0), out.info().lds_size]),
        GET_SHADERCYCLESHILO => system::read_cycle_counter(out),
        SI_BR_UNDEF => {
            let branch = out.put_bare(S_CBRANCH_SCC1, [out.source(0)]);
            out.set_undef(branch.op(1), true);
        }
        SI_CALL_ISEL => {
            let call = build(SI_CALL).def(amdgpu::regs::RETURN_ADDRESS).ops(out[inst].operands().iter().copied());
            out.add(call.mems(&out[inst].mems));
        }
        _ if name.starts_with("SI_INDIRECT_") => indexing::expand(out, name.starts_with("SI_INDIRECT_DST"))?,
        _ if name.starts_with("WAVE_REDUCE_") => reduction::expand(out)?,
        _ => return adjust_in_place(func, inst, stack_pointer),
    }
    func.erase(inst);
    Ok(())
}

fn adjust_in_place(func: &mut Function, inst: Inst, stack_pointer: Reg) -> Result<()> {
    use op::*;
    match func[inst].opcode() {
        ADJCALLSTACKUP | ADJCALLSTACKDOWN => {
            func.add_implicit_def(inst, stack_pointer);
            func.add_implicit_use(inst, stack_pointer);
        }
        V_ADDC_U32_e32 | V_SUBB_U32_e32 | V_SUBBREV_U32_e32 => legalize(func, inst)?,
        opcode @ (SI_KILL_F32_COND_IMM_PSEUDO | SI_KILL_I1_PSEUDO) => {
            codegen::edges::split_after(func, inst, None);
            func.set_opcode(
                inst,
                if opcode == SI_KILL_I1_PSEUDO { SI_KILL_I1_TERMINATOR } else { SI_KILL_F32_COND_IMM_TERMINATOR },
            );
        }
        // It leaves SCC alone when the barrier does not exist.
        S_BARRIER_SIGNAL_ISFIRST_IMM => _ = func.emitter(inst).put_bare(S_CMP_EQ_U32, ops![0, 0]),
        S_INVERSE_BALLOT_U32 | S_INVERSE_BALLOT_U64 => func.set_opcode(inst, COPY),
        S_SETREG_B32 => system::specialize_mode_write(func, inst),
        ENDPGM_TRAP => traps::end_program(func, inst),
        SI_TCRETURN_GFX_WholeWave | SI_WHOLE_WAVE_FUNC_RETURN => system::pass_original_exec(func, inst)?,
        _ if func[inst].is_gws() && func.st().replays_gws() => system::wait_after(func, inst),
        _ if func[inst].is_gws() => system::retry_until_done(func, inst),
        _ if func[inst].is_image() || func[inst].is_mubuf() => system::clear_status_result(func, inst),
        _ => return Err(no_expansion(func, inst)),
    }
    Ok(())
}

fn no_expansion(func: &Function, inst: Inst) -> Error {
    Error::crash(format!("{} is marked for expansion here, but has none", func[inst].name())).on(inst)
}

/// Splits the block before `inst` and puts an empty block that loops between the halves. Returns that and the rest.
fn insert_loop(func: &mut Function, inst: Inst) -> (Block, Block) {
    let block = func.block_of(inst);
    let next = func.next_block(block);
    let [body, rest] = [(); 2].map(|()| func.new_block_before(next, None));
    func.add_edge(body, body);
    func.add_edge(body, rest);
    func.transfer_edges_and_phis(block, rest);
    func.move_range(func.end(rest), func.before(inst), func.end(block));
    func.add_edge(block, body);
    (body, rest)
}
