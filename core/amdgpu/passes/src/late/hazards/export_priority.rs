//! On gfx11.5 a shader that exports runs at a raised priority, and drops it for a moment after each run of exports.
//!
//! ```text
//!                    S_SETPRIO 2
//! EXP ...      =>    EXP ...
//! S_ENDPGM 0         S_SETPRIO 0; S_NOP 0; S_NOP 0
//!                    S_ENDPGM 0
//! ```

use mir::ir::CallingConv;

use crate::prelude::*;

const AFTER_EXPORT: i64 = 0;
const NORMAL: i64 = 2;
const HIGHEST: i64 = 3;

pub fn applies(func: &Function) -> bool {
    let convention = func.ir_function().calling_conv;
    let cannot_export =
        convention.is_chain() || matches!(convention, CallingConv::AMDGPU_CS | CallingConv::AMDGPU_KERNEL);
    func.st().has(Feature::RequiredExportPriority) && !cannot_export
}

pub fn adjust(func: &mut Function, inst: Inst) {
    match func[inst].opcode() {
        // A callee may export.
        op::S_ENDPGM | op::S_ENDPGM_SAVED | op::S_ENDPGM_ORDERED_PS_DONE | op::SI_RETURN_TO_EPILOG
            if func.frame.has_calls =>
        {
            raise_at_entry(func, inst);
        }
        op::S_SETPRIO => shift_up(func, inst),
        _ if func[inst].is_export() => {
            if !func.ir_function().calling_conv.is_shader_callable() {
                raise_at_entry(func, inst);
            }
            drop_after(func, inst);
        }
        _ => {}
    }
}

fn priority(data: &InstData) -> Option<i64> {
    (data.opcode() == op::S_SETPRIO).then(|| data.op(0).imm())
}

fn raise_at_entry(func: &mut Function, cause: Inst) {
    let start = func.start(func.entry());
    if start.inst.and_then(|first| priority(&func[first])).is_none_or(|priority| priority < NORMAL) {
        let new = func.emit(start, build(op::S_SETPRIO).imm(NORMAL).because_of(cause));
        func.did(&[new], || "A shader that may export starts at a priority from which it can drop.".into());
    }
}

fn shift_up(func: &mut Function, inst: Inst) {
    let asked = func[inst].op(0).imm();
    let is_drop = asked == AFTER_EXPORT && func.prev_any(inst).is_some_and(|earlier| func[earlier].is_export());
    if !is_drop && asked < NORMAL {
        func.set_imm(inst.op(0), (asked + NORMAL).min(HIGHEST));
        func.did(&[inst], || "The lowest priorities are kept for the moment after an export.".into());
    }
}

fn drop_after(func: &mut Function, export: Inst) {
    let at = func.just_after(export);
    let next = at.inst.map(|next| &func[next]);
    if next.is_some_and(|next| next.is_export() || priority(next) == Some(AFTER_EXPORT)) {
        return;
    }
    let goes_on = next.is_none_or(|next| next.opcode() != op::S_ENDPGM);
    let sequence = [
        Some(build(op::S_SETPRIO).imm(AFTER_EXPORT)),
        goes_on.then(|| build(op::S_WAITCNT_EXPCNT).reg(reg::SGPR_NULL).imm(0)),
        Some(build(op::S_NOP).imm(0)),
        Some(build(op::S_NOP).imm(0)),
        goes_on.then(|| build(op::S_SETPRIO).imm(NORMAL)),
    ];
    for new in sequence.into_iter().flatten() {
        let new = func.emit(at, new.derived_from(export));
        func.did(&[new, export], || "The wave drops its priority for a moment, so that its exports can finish.".into());
    }
}
