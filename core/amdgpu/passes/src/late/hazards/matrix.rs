//! The wait states around matrix and dot-product instructions on gfx942. Most grow with the passes of the earlier one.

use super::recognizer::{Check, regs};
use super::search::Found;
use crate::prelude::*;
use amdgpu::inst::latency::{latency, sched_class};

pub const PADDING_RATIO: Flag<u32> = Flag::count(
    "amdgpu-mfma-padding-ratio",
    0,
    "The percentage of an MFMA's latency that is filled with S_NOP before the next one.",
);

/// No rule needs more wait states.
const REACH: u32 = 19;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Double4x4,
    Double16x16,
    Xdl,
    Single,
}

impl Unit {
    fn of(data: &InstData) -> Unit {
        match data.opcode() {
            op::V_MFMA_F64_4X4X4F64_e64 | op::V_MFMA_F64_4X4X4F64_vgprcd_e64 => Unit::Double4x4,
            _ if data.traits().contains(OpTraits::DGEMM) => Unit::Double16x16,
            _ if data.traits().contains(OpTraits::MFMA_XDL) => Unit::Xdl,
            _ => Unit::Single,
        }
    }

    /// The wait states until the vector ALU may read or overwrite the result.
    fn result_delay(self, passes: u32) -> u32 {
        match self {
            Unit::Double4x4 => 6,
            Unit::Double16x16 => 11,
            Unit::Xdl => passes + 3,
            Unit::Single => passes + 2,
        }
    }
}

impl Check<'_> {
    pub fn matrix_rules(&mut self) {
        let data = self.data;
        let is_memory = data.is_vmem() || data.is_ds() || data.is_export();
        if data.is_mfma() {
            self.mfma_inputs();
            self.pad_mfma();
        } else if data.is_valu() || is_memory {
            self.other_inputs(is_memory);
            regs(data.explicit_defs()).for_each(|result| self.other_result(result));
        }
    }

    /// The nearest instruction that passes `test`. Where paths join, llc sizes the hazard by the last one that it met,
    /// so that is given as the cause.
    fn last_met(&self, reach: u32, test: &dyn Fn(&InstData) -> bool) -> Option<Found> {
        let mut last = None;
        let found = self.find(reach, &mut |inst, data| test(data).then(|| last = Some(inst)).is_some())?;
        Some(Found { cause: last?, ..found })
    }

    fn writer(&self, reg: Reg, is_kind: fn(&InstData) -> bool) -> Option<Found> {
        self.last_met(REACH, &|data| is_kind(data) && facts().overlap(data.op(0).reg(), reg))
    }

    fn mfma_inputs(&mut self) {
        let (func, data) = (self.func, self.data);
        let is_plain = |data: &InstData| data.is_valu() && !data.is_mfma();
        self.after(4, "an MFMA follows a write of EXEC by the vector ALU", &|it| {
            is_plain(it) && it.modifies_reg(reg::EXEC)
        });
        for (index, reg) in input_regs(data) {
            let is_writer = |it: &InstData| is_plain(it) && !it.is_dot() && it.modifies_reg(reg);
            self.require(
                2,
                "an MFMA reads a register that the vector ALU wrote",
                self.find(REACH, &mut |_, it| is_writer(it)),
            );
            // llc takes the last MFMA that it met here, even one that writes other registers.
            let mut last = None;
            let found = self.find(REACH, &mut |inst, earlier| {
                last = if earlier.is_mfma() { Some(inst) } else { last };
                earlier.is_mfma() && facts().overlap(earlier.op(0).reg(), reg)
            });
            let Some(producer) = last.filter(|_| found.is_some()) else { continue };
            let (unit, passes) = (Unit::of(&func[producer]), latency(func, producer));
            let (states, rule) = if data.index_of(Name::Src2) != Some(index) {
                (unit.result_delay(passes), "an MFMA multiplies the result of another")
            } else if func[producer].op(0).reg() == reg {
                let is_double_chain = unit == Unit::Double4x4 && Unit::of(data) == unit;
                let states = if is_double_chain { 4 } else { 2 * u32::from(passes == 2) };
                (states, "an MFMA accumulates onto the result of a short one")
            } else {
                let states = match unit {
                    Unit::Xdl => passes + 1,
                    _ if Unit::of(data) == Unit::Xdl => 0,
                    Unit::Double4x4 => 4,
                    Unit::Double16x16 => 9,
                    Unit::Single => passes,
                };
                (states, "an MFMA accumulates onto registers that partly overlap the result of another")
            };
            self.require(states, rule, found);
        }
    }

    /// On request, MFMAs are spaced out to even the power draw.
    fn pad_mfma(&mut self) {
        let percent = self.func.options.get(PADDING_RATIO).min(100);
        if percent > 0
            && self.func.info().occupancy >= 2
            && let Some(found) = self.last_met(16, &InstData::is_mfma)
        {
            let busy = sched_class(self.func, found.cause).resources().next().map_or(0, |unit| unit.release_at);
            self.require(busy * percent / 100, "-amdgpu-mfma-padding-ratio spaces MFMAs out", Some(found));
        }
    }

    fn other_inputs(&mut self, is_memory: bool) {
        let (func, data) = (self.func, self.data);
        for (index, reg) in input_regs(data) {
            let accumulates =
                |dot: &Found| func[dot.cause].opcode() == data.opcode() && data.index_of(Name::Src2) == Some(index);
            let dot = self.writer(reg, InstData::is_dot).filter(|dot| !accumulates(dot));
            self.require(3, "the result of a dot product is read", dot);
            if let Some(found) = self.writer(reg, InstData::is_mfma) {
                let states = match Unit::of(&func[found.cause]) {
                    Unit::Double4x4 if is_memory => 9,
                    Unit::Double16x16 if is_memory => 18,
                    unit => unit.result_delay(latency(func, found.cause)),
                };
                self.require(states, "the result of an MFMA is read", Some(found));
            }
        }
        if matches!(data.opcode(), op::V_FMA_F64_e64 | op::V_FMAC_F64_e32 | op::V_FMAC_F64_e64 | op::V_FMAC_F64_dpp) {
            self.after(2, "a 64-bit FMA follows a 64-bit MFMA", &|earlier| earlier.traits().contains(OpTraits::DGEMM));
        }
    }

    fn other_result(&mut self, reg: Reg) {
        let func = self.func;
        let dot = self.writer(reg, InstData::is_dot).filter(|dot| func[dot.cause].opcode() != self.data.opcode());
        self.require(3, "the result of a dot product is overwritten", dot);
        if let Some(found) = self.writer(reg, InstData::is_mfma) {
            let states = Unit::of(&func[found.cause]).result_delay(latency(func, found.cause));
            self.require(states, "the result of an MFMA is overwritten", Some(found));
        }
        let accumulates =
            |it: &InstData| it.is_mfma() && Unit::of(it) == Unit::Xdl && facts().overlap(it.named_reg(Name::Src2), reg);
        if let Some(found) = self.last_met(15, &accumulates) {
            let states = match latency(func, found.cause) {
                passes @ (2 | 4 | 8) => passes - 1,
                _ => 15,
            };
            self.require(states, "the accumulator input of an MFMA is overwritten while it is being read", Some(found));
        }
    }
}

fn input_regs(data: &InstData) -> impl Iterator<Item = (usize, Reg)> {
    let inputs = data.indexed().take(data.num_explicit()).skip(data.num_explicit_defs());
    inputs.filter_map(|(index, operand)| Some((index, operand.reg().some()?)))
}
