//! Waterfall loops: an instruction that needs a scalar operand runs once for each value that the lanes hold.

use crate::prelude::*;
use amdgpu::regs::channels;

pub(super) fn around(func: &mut Function, inst: Inst, operands: &[OpRef]) {
    wrap(func, inst, operands, inst, inst);
}

/// For an indirect call the loop holds the whole call sequence, with the copies out of its result registers.
pub(super) fn around_call(func: &mut Function, call: Inst) -> Result<()> {
    let first = func.insts_before(call).rfind(|&inst| func[inst].opcode() == op::ADJCALLSTACKUP);
    let last = func.insts_from(call).find(|&inst| func[inst].opcode() == op::ADJCALLSTACKDOWN);
    let unframed =
        || Error::crash("this call is not between ADJCALLSTACKUP and ADJCALLSTACKDOWN in its block").on(call);
    let (first, last) = first.zip(last).ok_or_else(unframed)?;
    let takes_result =
        |&inst: &Inst| func[inst].is_copy() && func[call].find_exact_def(func[inst].op(1).reg()).is_some();
    let last = func.insts_from(func.after(last)).take_while(takes_result).last().unwrap_or(last);
    wrap(func, call, &[call.op(0)], first, last);
    Ok(())
}

fn wrap(func: &mut Function, inst: Inst, operands: &[OpRef], first: Inst, last: Inst) {
    let (wave, block) = (func.wave(), func.block_of(inst));
    let keeps_scc = func.nearby_liveness(reg::SCC, func.before(inst), usize::MAX) != Some(false);
    let out = &mut func.emitter_at(first, inst);
    let saved_scc = keeps_scc.then(|| out.value(class::SReg_32, op::S_CSELECT_B32, ops![1, 0]));
    let saved_exec = out.value(wave.mask_class, wave.mov, ops![wave.exec]);
    let repeated = out.insts_between(first, out.after(inst)).flat_map(|inside| out[inside].uses()).map(Operand::reg);
    for reg in repeated.collect::<Vec<_>>() {
        out.clear_kills(reg);
    }

    let next = out.next_block(block);
    let [head, body, rest] = [(); 3].map(|()| out.new_block_before(next, None));
    for (from, to) in [(head, body), (body, head), (body, rest)] {
        out.add_edge(from, to);
    }
    out.transfer_edges_and_phis(block, rest);
    for (to, from) in [(rest, out.after(last)), (body, out.before(first))] {
        let (to, end) = (out.end(to), out.end(block));
        out.move_range(to, from, end);
    }
    out.add_edge(block, head);

    out.at = out.end(head);
    let mut matching = Reg::NONE;
    operands.iter().for_each(|&at| pick_value(out, at, &mut matching));
    let remaining = out.value(wave.mask_class, wave.and_save_exec, [matching.killed()]);
    out[remaining].set_hint(0, matching);
    out.at = out.end(body);
    out.put(wave.xor_term, wave.exec, ops![wave.exec, remaining]);
    out.put_bare(op::SI_WATERFALL_LOOP, ops![head]);
    out.at = out.start(rest);
    if let Some(saved) = saved_scc {
        out.put_bare(op::S_CMP_LG_U32, ops![saved.killed(), 0]);
    }
    out.put(wave.mov, wave.exec, ops![saved_exec]);
    func.did(&[inst], || {
        "wrapped in a waterfall loop: an operand that must be scalar differs between lanes".to_owned()
    });
}

/// Gives the operand the first active lane's value, and narrows `matching` to the lanes that have that value.
fn pick_value(out: &mut Emitter, at: OpRef, matching: &mut Reg) {
    let (wave, vector, undef) = (out.wave(), out[at].reg(), out[at].flags() & RegFlags::UNDEF);
    let mut narrow = |out: &mut Emitter, compare: Opcode, scalar: Reg, lanes: Operand| {
        let equal = out.value(wave.mask_class, compare, [scalar.into(), lanes]);
        *matching = matching.some().map_or(equal, |so_far| out.value(wave.mask_class, wave.and, ops![so_far, equal]));
    };
    let dwords = out.bits_of(vector) / 32;
    let scalar = if dwords == 1 {
        let lane = out.first_lane(vector);
        narrow(out, op::V_CMP_EQ_U32_e64, lane, vector.into());
        lane
    } else {
        let part = |first, count| vector.with(undef).with_sub(channels(first, count));
        let mut pieces = Vec::new();
        for first in (0..dwords).step_by(2) {
            let [low, high] = [first, first + 1].map(|dword| out.first_lane(part(dword, 1)));
            let pair = out.new_reg(class::SGPR_64);
            out.join(pair, low, high);
            narrow(out, op::V_CMP_EQ_U64_e64, pair, if dwords == 2 { vector.into() } else { part(first, 2) });
            pieces.extend([(low, channels(first, 1)), (high, channels(first + 1, 1))]);
        }
        let class = out.equivalent_class(Bank::Sgpr, out.class(vector));
        let whole = out.new_reg(class);
        out.sequence(whole, pieces);
        whole
    };
    out.set_reg(at, scalar);
    out.set_kill(at, true);
}
