//! Reading or writing an element of a register tuple by an index that is known only at run time.

use super::insert_loop;
use crate::prelude::*;
use amdgpu::regs::channels;

struct Access {
    result: Reg,
    tuple: Reg,
    /// What to write, for a write.
    value: Option<Operand>,
    index: Operand,
    /// The element that index 0 means, and what is left of the constant offset.
    first: SubReg,
    offset: i64,
}

pub(super) fn expand(out: &mut Emitter, writes: bool) -> Result<()> {
    let data = &out[out.origin];
    let (tuple, offset) = (data.named(Name::Src).unwrap_or(Operand::NONE), data.named_imm(Name::Offset));
    let in_range = (0..i64::from(out.bits_of(tuple.reg()) / 32)).contains(&offset);
    let (first, offset) = if in_range { (channels(offset as u32, 1), 0) } else { (sub::sub0, offset) };
    let (value, index) = (data.named(Name::Val).filter(|_| writes), data.named(Name::Idx).unwrap_or(Operand::NONE));
    let access = Access { result: data.op(0).reg(), tuple: tuple.reg(), value, index, first, offset };
    match value {
        Some(value) if index.reg().is_none() => {
            _ = out.put(op::INSERT_SUBREG, access.result, ops![tuple, value, first])
        }
        _ if out.is_sgpr(index.reg()) => {
            let index = access.set_index(out, index, class::SReg_32_XM0);
            access.emit(out, access.tuple, index)?;
        }
        _ => access.for_each_index(out)?,
    }
    Ok(())
}

impl Access {
    /// Adds the offset to a scalar index, and puts it where the CPU wants it: in M0, or else in the register returned.
    fn set_index(&self, out: &mut Emitter, index: Operand, class: RegClass) -> Option<Reg> {
        let st = out.st();
        let uses_mode = st.uses_index_mode(&out.options);
        match (uses_mode, self.offset) {
            (true, 0) => return Some(index.reg()),
            (true, offset) => return Some(out.value(class, op::S_ADD_I32, ops![index, offset])),
            (false, 0) => out.put(op::COPY, reg::M0, [index]),
            (false, offset) => out.put(op::S_ADD_I32, reg::M0, ops![index, offset]),
        };
        None
    }

    fn emit(&self, out: &mut Emitter, tuple: Reg, index: Option<Reg>) -> Result<()> {
        let family = match (self.value, index) {
            (None, None) => {
                out.add(build(op::V_MOVRELS_B32_e32).def(self.result).reg(tuple.part(self.first)).implicit_use(tuple));
                return Ok(());
            }
            (None, Some(_)) => "READ_GPR_IDX",
            (Some(_), Some(_)) => "WRITE_GPR_IDX",
            (Some(_), None) => "WRITE_MOVREL",
        };
        let opcode = indexed_opcode("V", family, 32, out.bits_of(tuple))
            .ok_or_else(|| Error::crash("this tuple is too large to index").on(out.origin))?;
        out.add(
            build(opcode)
                .def(self.result)
                .reg(tuple)
                .ops(self.value)
                .ops(index.map(Operand::from))
                .sub_index(self.first),
        );
        Ok(())
    }

    /// For an index that differs between lanes: a loop that serves the lanes with one index at a time.
    fn for_each_index(&self, out: &mut Emitter) -> Result<()> {
        let (wave, inst, block) = (out.wave(), out.origin, out.at.block);
        let class = if self.value.is_some() { out.class(self.tuple) } else { class::VGPR_32 };
        out.clear_kills(self.value.map_or(Reg::NONE, Operand::reg));
        let so_far = out.new_reg(class);
        let initial = if self.value.is_some() { self.tuple } else { out.value(class, op::IMPLICIT_DEF, []) };
        let [saved_exec, no_exec] = out.new_regs(wave.mask_class);
        out.put(op::IMPLICIT_DEF, no_exec, []);
        out.put(wave.mov, saved_exec, ops![wave.exec]);

        let (body, rest) = insert_loop(out, inst);
        out.at = out.end(body);
        let ([carried_exec, remaining], [lane], [matching]) =
            (out.new_regs(wave.bool_class), out.new_regs(class::SReg_32_XM0), out.new_regs(wave.bool_class));
        out.put(op::PHI, so_far, ops![initial, block, self.result, body]);
        out.put(op::PHI, carried_exec, ops![no_exec, block, remaining, body]);
        out.put(op::V_READFIRSTLANE_B32, lane, [self.index.reg().with(self.index.flags() & RegFlags::UNDEF)]);
        out.put(op::V_CMP_EQ_U32_e64, matching, ops![lane, self.index.part()]);
        out.put(wave.and_save_exec, remaining, [matching.killed()]);
        out[remaining].set_hint(0, matching);
        let index = self.set_index(out, lane.killed(), class::SGPR_32);
        self.emit(out, if self.value.is_some() { so_far } else { self.tuple }, index)?;
        out.put(wave.xor_term, wave.exec, ops![wave.exec, remaining]);
        out.put_bare(op::S_CBRANCH_EXECNZ, ops![body]);

        let exit = out.new_block_after(body, None);
        out.remove_edge(body, rest);
        out.add_edge(exit, rest);
        out.add_edge(body, exit);
        out.at = out.end(exit);
        out.put(wave.mov, wave.exec, ops![saved_exec]);
        out.did(&[inst], || "expanded to a loop: the index differs between lanes".to_owned());
        Ok(())
    }
}

/// The smallest pseudo of a family that reaches each lane of a tuple with so many bits. `unit` is `S` or `V`.
pub fn indexed_opcode(unit: &str, family: &str, lane_bits: u32, bits: u32) -> Option<Opcode> {
    let sized = |lanes| facts().opcode_named(&format!("{unit}_INDIRECT_REG_{family}_B{lane_bits}_V{lanes}"));
    (bits / lane_bits..=32).find_map(sized)
}
