//! Lowers the pseudo instructions that leave a function, now that the order of blocks is final.
//!
//! ```text
//! SI_EARLY_TERMINATE_SCC0    =>    S_CBRANCH_SCC0 %bb.2
//! ...                              bb.1: ...
//!                                  bb.2: $exec = S_MOV_B64 0; S_ENDPGM 0
//! ```

use codegen::analysis::LiveRegs;
use mir::ir::CallingConv;

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "si-late-branch-lowering",
    title: "SI Final Branch Preparation",
    sentence: "Removes branches to the next block, and lowers early exits, chain calls and returns to a shader epilogue.",
    group: Group::Late,
    run,
    ..Pass::BASE
};

const COLOR_TARGET: i64 = 0;
const DEPTH_TARGET: i64 = 8;
const NULL_TARGET: i64 = 9;

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    let (mut early_exits, mut returns) = (Vec::new(), Vec::new());
    for inst in func.body().collect::<Vec<_>>() {
        match func[inst].opcode() {
            op::S_BRANCH if func[inst].op(0).as_block() == func.next_block(func.block_of(inst)) => {
                func.removed(&[inst], || "Removed a branch to the block that follows anyway.".into());
                func.erase(inst);
            }
            op::SI_CS_CHAIN_TC_W32 | op::SI_CS_CHAIN_TC_W64 => lower_chain_call(func, inst, false),
            op::SI_CS_CHAIN_TC_W32_DVGPR | op::SI_CS_CHAIN_TC_W64_DVGPR => lower_chain_call(func, inst, true),
            op::SI_EARLY_TERMINATE_SCC0 => early_exits.push(inst),
            op::SI_RETURN_TO_EPILOG => returns.push(inst),
            _ => {}
        }
    }
    if let Some(&first) = early_exits.first() {
        let exit = add_exit_block(func, first);
        for inst in early_exits {
            // A geometry shader has to reach its final message.
            if func.ir_function().calling_conv != CallingConv::AMDGPU_GS {
                branch_to_exit(func, inst, exit);
            }
            func.erase(inst);
        }
    }
    gather_returns(func, &returns);
    Ok(())
}

/// With dynamic VGPRs, the call goes to a fallback if the registers for the callee cannot be had.
fn lower_chain_call(func: &mut Function, inst: Inst, allocates: bool) {
    let data = &func[inst];
    let bare = |name| data.named(name).map_or(Operand::NONE, |it| it.as_reg().map_or(it, Operand::from));
    let [callee, exec, count, other_callee, other_exec] =
        [Name::Src0, Name::Exec, Name::Numvgprs, Name::Fbcallee, Name::Fbexec].map(bare);
    let lowered = data.index_of(Name::Exec).unwrap_or(0)..data.num_explicit();
    let (wave, mut out) = (func.wave(), func.emitter(inst));
    if allocates {
        out.put_bare(op::S_ALLOC_VGPR, [count]);
        out.put(op::S_CSELECT_B64, callee.reg(), [callee, other_callee]);
        out.put(wave.cselect, wave.exec, [exec, other_exec]);
    } else {
        out.put(wave.mov, wave.exec, [exec]);
    }
    lowered.rev().for_each(|index| func.remove_operand(inst.op(index)));
    func.set_opcode(inst, op::SI_TCRETURN_CHAIN);
}

/// A block that ends the wave. The hardware expects a final export from a pixel shader that is set up to make any.
fn add_exit_block(func: &mut Function, cause: Inst) -> Block {
    let (st, wave) = (func.st(), func.wave());
    let exports = |name| func.attr(name).and_then(mir::yaml::parse_integer).map(|value| value != 0);
    let (color, depth) =
        (exports("amdgpu-color-export").unwrap_or(true), exports("amdgpu-depth-export").unwrap_or(false));
    let must_export =
        func.ir_function().calling_conv == CallingConv::AMDGPU_PS && (color || depth || st.pixel_shaders_must_export());
    let target = match color {
        _ if st.has_null_export_target() => NULL_TARGET,
        true => COLOR_TARGET,
        false => DEPTH_TARGET,
    };
    let nothing = [reg::VGPR0.with(RegFlags::UNDEF); 4];
    let export = must_export.then(|| build(op::EXP_DONE).imm(target).ops(nothing).imm(1).imm(0).imm(0));
    let exit = func.new_block_before(None, None);
    for new in
        [Some(build(wave.mov).def(wave.exec).imm(0)), export, Some(build(op::S_ENDPGM).imm(0))].into_iter().flatten()
    {
        func.emit(func.end(exit), new.because_of(cause));
    }
    exit
}

fn branch_to_exit(func: &mut Function, inst: Inst, exit: Block) {
    let at = func.before(inst);
    let branch = func.emit_for(inst, build(op::S_CBRANCH_SCC0).block(exit));
    func.did(&[branch], || "Ends the wave early once all of its lanes are dead.".into());
    if func.next(inst).is_some_and(|next| !func[next].is_terminator()) {
        let mut live = LiveRegs::at_end(func, at.block);
        func.insts_from(at).rev().for_each(|later| live.step_backward(func, later));
        let rest = func.split_block(at);
        live.append_to_live_ins(func, rest);
    }
    func.add_edge(at.block, exit);
}

/// The epilogue is appended to the code, so returning to it means running off the end.
fn gather_returns(func: &mut Function, returns: &[Inst]) {
    let is_last = |inst| func.last_block().and_then(|block| func.last_inst(block)) == Some(inst);
    if returns.is_empty() || matches!(returns, &[only] if is_last(only)) {
        return;
    }
    let end = func.new_block_before(None, None);
    for &inst in returns {
        func.add_edge(func.block_of(inst), end);
        let jump = func.emit_for(inst, build(op::S_BRANCH).block(end));
        func.did(&[jump], || "Jumps to the end of the code, where the shader's epilogue will follow.".into());
        func.erase(inst);
    }
}
