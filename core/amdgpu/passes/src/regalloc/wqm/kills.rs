//! Lowering kills and demotes: the lanes leave the live mask, the wave ends if none remains, and EXEC follows.

use codegen::edges::split_after;

use super::Lowering;
use crate::prelude::*;

pub(super) fn is_kill(opcode: Opcode) -> bool {
    matches!(opcode, op::SI_KILL_I1_TERMINATOR | op::SI_KILL_F32_COND_IMM_TERMINATOR | op::SI_DEMOTE_I1)
}

/// For the condition under which a lane lives, the compare of the swapped operands that finds the lanes that die.
fn dying_compare(condition: i64) -> Option<Opcode> {
    use op::*;
    Some(match condition {
        1 | 17 => V_CMP_NEQ_F32_e64,
        2 | 18 => V_CMP_NLT_F32_e64,
        3 | 19 => V_CMP_NLE_F32_e64,
        4 | 20 => V_CMP_NGT_F32_e64,
        5 | 21 => V_CMP_NGE_F32_e64,
        6 | 22 => V_CMP_NLG_F32_e64,
        7 => V_CMP_O_F32_e64,
        8 => V_CMP_U_F32_e64,
        9 => V_CMP_LG_F32_e64,
        10 => V_CMP_GE_F32_e64,
        11 => V_CMP_GT_F32_e64,
        12 => V_CMP_LE_F32_e64,
        13 => V_CMP_LT_F32_e64,
        14 => V_CMP_EQ_F32_e64,
        _ => return None,
    })
}

impl Lowering<'_> {
    /// Returns the write of EXEC, which must then end its block.
    pub(super) fn lower_kill(&mut self, kill: Inst, in_quads: bool) -> Result<Option<Inst>> {
        let last = match self.func[kill].opcode() {
            op::SI_KILL_F32_COND_IMM_TERMINATOR => Some(self.lower_compare_kill(kill)?),
            _ => self.lower_mask_kill(kill, in_quads),
        };
        self.func.did(&Vec::from_iter(last.into_iter().chain([kill])), || match last {
            Some(_) => "removes the dying lanes from the live mask and from EXEC; the wave ends if none is left".into(),
            None => "erased: its condition is constant, and kills no lane".into(),
        });
        Ok(last)
    }

    /// Takes `dying` out of the live mask.
    fn retire_lanes(&mut self, kill: Inst, pos: Pos, dying: Operand) {
        self.emit(pos, build(self.wave.and_n2).def(self.live_mask).reg(self.live_mask).op(dying).derived_from(kill));
        self.emit(pos, build(op::SI_EARLY_TERMINATE_SCC0).derived_from(kill));
    }

    fn lower_compare_kill(&mut self, kill: Inst) -> Result<Inst> {
        let (wave, data, pos) = (self.wave, &self.func[kill], self.func.after(kill));
        let (value, limit) = (data.op(0), data.op(1));
        let opcode = dying_compare(data.op(2).imm())
            .ok_or_else(|| Error::crash("this kill has no valid condition code").on(kill))?;
        let compare = match forms::e32(opcode).filter(|_| self.func.is_vgpr(value.reg())) {
            Some(short) => build(short).op(limit).op(value),
            None => build(opcode).def(wave.vcc).imm(0).op(limit).imm(0).op(value).imm(0),
        };
        self.replace(kill, compare);
        self.retire_lanes(kill, pos, wave.vcc.into());
        Ok(self.emit(pos, build(wave.and_n2).def(wave.exec).reg(wave.exec).reg(wave.vcc).derived_from(kill)))
    }

    fn lower_mask_kill(&mut self, kill: Inst, in_quads: bool) -> Option<Inst> {
        let (wave, data, pos) = (self.wave, &self.func[kill], self.func.after(kill));
        let (condition, deadly, demotes) =
            (data.op(0), data.op(1).imm(), in_quads && data.opcode() == op::SI_DEMOTE_I1);
        if condition.as_imm().is_some_and(|value| value != deadly) {
            match self.func[pos.block].succs().first().filter(|_| pos.inst.is_none()) {
                Some(&succ) => _ = self.replace(kill, build(op::S_BRANCH).block(succ)),
                None => self.live.erase(self.func, kill),
            }
            return None;
        }
        self.live.erase(self.func, kill);
        let inverted = (!condition.is_imm() && deadly == 0).then(|| self.func.new_reg(wave.bool_class));
        if let Some(dying) = inverted {
            self.emit(pos, build(wave.and_n2).def(dying).reg(wave.exec).op(condition).derived_from(kill));
        }
        self.retire_lanes(
            kill,
            pos,
            if condition.is_imm() { wave.exec.into() } else { inverted.map_or(condition, Operand::from) },
        );
        let narrow = |opcode| build(opcode).def(wave.exec).reg(wave.exec);
        // A demoted lane stays on as a helper while its quad has a live one.
        let quads = demotes.then(|| self.func.new_reg(wave.bool_class));
        let new = match quads {
            Some(quads) => {
                self.emit(pos, build(wave.wqm).def(quads).reg(self.live_mask).derived_from(kill));
                narrow(wave.and).reg(quads)
            }
            None if condition.is_imm() => build(wave.mov).def(wave.exec).imm(0),
            None if in_quads => narrow(if deadly == 0 { wave.and } else { wave.and_n2 }).op(condition),
            None => narrow(wave.and).reg(self.live_mask),
        };
        let last = self.emit(pos, new.derived_from(kill));
        [Some(condition.reg()), inverted, quads].into_iter().flatten().for_each(|reg| self.recompute(reg));
        Some(last)
    }

    pub(super) fn end_block_at(&mut self, last: Inst) {
        split_after(self.func, last, Some(self.live));
        let wave = self.wave;
        let forms = [(wave.and, wave.and_term), (wave.and_n2, wave.and_n2_term), (wave.mov, wave.mov_term)];
        if let Some((_, terminator)) = forms.into_iter().find(|form| form.0 == self.func[last].opcode()) {
            self.func.set_opcode(last, terminator);
        }
    }
}
