//! The wait states around matrix and dot-product instructions from gfx90a on. Most grow with the passes of the
//! earlier one.

use std::ops::ControlFlow;

use super::recognizer::{Check, regs};
use super::search::Found;
use crate::prelude::*;
use amdgpu::inst::latency::{latency, sched_class};

pub const PADDING_RATIO: Flag<u32> = Flag::count(
    "amdgpu-mfma-padding-ratio",
    0,
    "The percentage of an MFMA's latency that is filled with S_NOP before the next one.",
);

/// How far llc looks back. It also stops at the first operand that lacks just this many wait states, though on gfx950 a
/// later one may lack one more.
const REACH: u32 = 19;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Core {
    Gfx90a,
    Gfx942,
    Gfx950,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Unit {
    Double4x4,
    Double16x16,
    Xdl,
    /// From gfx942 on, 32-bit products have a unit of their own.
    Single,
}

/// An MFMA, as the rules see it.
#[derive(Clone, Copy)]
struct Mfma {
    core: Core,
    unit: Unit,
    passes: u32,
}

impl Mfma {
    fn of(func: &Function, inst: Inst) -> Mfma {
        let (st, data) = (func.st(), &func[inst]);
        let core = match (st.has(Feature::Gfx940Insts), st.has(Feature::Gfx950Insts)) {
            (false, _) => Core::Gfx90a,
            (true, false) => Core::Gfx942,
            (true, true) => Core::Gfx950,
        };
        let unit = match data.opcode() {
            op::V_MFMA_F64_4X4X4F64_e64 | op::V_MFMA_F64_4X4X4F64_vgprcd_e64 => Unit::Double4x4,
            _ if data.traits().contains(OpTraits::DGEMM) => Unit::Double16x16,
            _ if core == Core::Gfx90a || data.traits().contains(OpTraits::MFMA_XDL) => Unit::Xdl,
            _ => Unit::Single,
        };
        Mfma { core, unit, passes: latency(func, inst) }
    }

    fn is_double(self) -> bool {
        matches!(self.unit, Unit::Double4x4 | Unit::Double16x16)
    }

    /// On gfx950 all but the shortest take one wait state more.
    fn extra(self) -> u32 {
        u32::from(self.core == Core::Gfx950 && self.passes != 2)
    }

    /// The wait states until the result may be overwritten.
    fn overwrite_delay(self) -> u32 {
        match self.unit {
            Unit::Double4x4 => 6,
            Unit::Double16x16 => 11,
            Unit::Xdl => self.passes + 3 + self.extra(),
            Unit::Single => self.passes + 2,
        }
    }

    /// The wait states until the result may be read, but for an accumulator.
    fn read_delay(self, by_memory: bool) -> u32 {
        match self.unit {
            Unit::Double4x4 if by_memory => 9,
            Unit::Double16x16 if by_memory => 18,
            Unit::Double16x16 if self.core == Core::Gfx950 => 19,
            _ => self.overwrite_delay(),
        }
    }

    /// The wait states until `next` may accumulate onto the very registers of the result.
    fn chain_delay(self, next: Mfma) -> u32 {
        if self.unit == Unit::Double4x4 && next.unit == Unit::Double4x4 {
            4
        } else if self.core != Core::Gfx90a && self.passes == 2 {
            2
        } else {
            0
        }
    }

    /// The wait states until `next` may accumulate onto registers that overlap the result in part.
    fn overlap_delay(self, next: Mfma) -> u32 {
        match (self.unit, self.core) {
            (Unit::Xdl, Core::Gfx90a) => self.passes + u32::from(next.is_double()),
            (Unit::Xdl, Core::Gfx950) if next.unit == Unit::Xdl => self.passes + 2,
            (Unit::Xdl, Core::Gfx942 | Core::Gfx950) => self.passes + 1 + self.extra(),
            _ if next.unit == Unit::Xdl => 0,
            (Unit::Double4x4, _) => 4,
            (Unit::Double16x16, Core::Gfx950) => 17,
            (Unit::Double16x16, Core::Gfx90a | Core::Gfx942) => 9,
            (Unit::Single, _) => self.passes,
        }
    }
}

impl Check<'_> {
    pub fn matrix_rules(&mut self) {
        let data = self.data;
        let is_memory = data.is_vmem() || data.is_ds() || data.is_export();
        if !self.st.has_unified_vgprs() {
            self.gfx908_rules();
        } else if data.is_mfma() {
            self.mfma_inputs();
            self.pad_mfma();
        } else if (data.is_valu() || is_memory) && self.may_follow(Family::MAI | Family::DOT) {
            self.other_inputs(is_memory);
            for result in regs(data.explicit_defs()) {
                if self.other_result(result).is_break() {
                    break;
                }
            }
        }
    }

    /// The nearest instruction of `family` that passes `test`. Where paths join, llc sizes the hazard by the last one that
    /// it met, so that is given as the cause.
    fn last_met(&self, family: Family, reach: u32, test: &dyn Fn(&InstData) -> bool) -> Option<Found> {
        let mut last = None;
        let found =
            self.find_among(family, reach, &mut |inst, data| test(data).then(|| last = Some(inst)).is_some())?;
        Some(Found { cause: last?, ..found })
    }

    fn writer(&self, reg: Reg, family: Family, is_kind: fn(&InstData) -> bool) -> Option<Found> {
        self.last_met(family, REACH, &|data| is_kind(data) && facts().overlap(data.op(0).reg(), reg))
    }

    fn mfma_inputs(&mut self) {
        let (func, data) = (self.func, self.data);
        let is_plain = |data: &InstData| data.is_valu() && !data.is_mfma();
        self.after(4, "an MFMA follows a write of EXEC by the vector ALU", &|it| {
            is_plain(it) && it.modifies_reg(reg::EXEC)
        });
        for (index, reg) in input_regs(data) {
            let is_writer = |it: &InstData| is_plain(it) && !it.is_dot() && it.modifies_reg(reg);
            // In place, the reach decides by which path a block is entered.
            self.require(
                2,
                "an MFMA reads a register that the vector ALU wrote",
                self.find_among(Family::VALU, if self.is_in_place { REACH } else { 2 }, &mut |_, it| is_writer(it)),
            );
            // llc takes the last MFMA that it met here, even one that writes other registers.
            let mut last = None;
            let found = self.find_among(Family::MAI, REACH, &mut |inst, earlier| {
                last = if earlier.is_mfma() { Some(inst) } else { last };
                earlier.is_mfma() && facts().overlap(earlier.op(0).reg(), reg)
            });
            let Some(producer) = last.filter(|_| found.is_some()) else { continue };
            let (earlier, own) = (Mfma::of(func, producer), Mfma::of(func, self.inst));
            let (states, rule) = if data.index_of(Name::Src2) != Some(index) {
                (earlier.read_delay(false), "an MFMA multiplies the result of another")
            } else if func[producer].op(0).reg() == reg {
                (earlier.chain_delay(own), "an MFMA accumulates onto the result of a short one")
            } else {
                (
                    earlier.overlap_delay(own),
                    "an MFMA accumulates onto registers that partly overlap the result of another",
                )
            };
            self.require(states, rule, found);
            if self.missing() == REACH {
                break;
            }
        }
    }

    /// On request, MFMAs are spaced out to even the power draw.
    pub fn pad_mfma(&mut self) {
        let percent = self.func.options.get(PADDING_RATIO).min(100);
        if percent > 0
            && self.func.info().occupancy >= 2
            && let Some(found) = self.last_met(Family::MAI, 16, &InstData::is_mfma)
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
            let dot = self.writer(reg, Family::DOT, InstData::is_dot).filter(|dot| !accumulates(dot));
            self.require(3, "the result of a dot product is read", dot);
            if (data.is_vmem() || data.is_ds()) && !self.st.has(Feature::Gfx940Insts) && func.is_vector(reg) {
                self.write_before_double_mfma(reg);
            }
            if let Some(found) = self.writer(reg, Family::MAI, InstData::is_mfma) {
                self.require(
                    Mfma::of(func, found.cause).read_delay(is_memory),
                    "the result of an MFMA is read",
                    Some(found),
                );
                if self.missing() == REACH {
                    break;
                }
            }
        }
        if matches!(data.opcode(), op::V_FMA_F64_e64 | op::V_FMAC_F64_e32 | op::V_FMAC_F64_e64 | op::V_FMAC_F64_dpp) {
            self.after(2, "a 64-bit FMA follows a 64-bit MFMA", &|earlier| earlier.traits().contains(OpTraits::DGEMM));
        }
    }

    fn write_before_double_mfma(&mut self, reg: Reg) {
        let mut has_met_double = false;
        let found = self.find(2, &mut |_, earlier| {
            has_met_double |= earlier.traits().contains(OpTraits::DGEMM);
            has_met_double && earlier.is_valu() && earlier.modifies_reg(reg)
        });
        self.require(2, "a 64-bit MFMA stands between the write of a register and its use by memory", found);
    }

    fn other_result(&mut self, reg: Reg) -> ControlFlow<()> {
        let func = self.func;
        let dot = self
            .writer(reg, Family::DOT, InstData::is_dot)
            .filter(|dot| func[dot.cause].opcode() != self.data.opcode());
        self.require(3, "the result of a dot product is overwritten", dot);
        if let Some(found) = self.writer(reg, Family::MAI, InstData::is_mfma) {
            self.require(
                Mfma::of(func, found.cause).overwrite_delay(),
                "the result of an MFMA is overwritten",
                Some(found),
            );
            if self.missing() == REACH {
                return ControlFlow::Break(());
            }
        }
        let has_single_unit = self.st.has(Feature::Gfx940Insts);
        let accumulates = |it: &InstData| {
            let is_xdl = !it.traits().contains(OpTraits::DGEMM)
                && (!has_single_unit || it.traits().contains(OpTraits::MFMA_XDL));
            it.is_mfma() && is_xdl && facts().overlap(it.named_reg(Name::Src2), reg)
        };
        if let Some(found) = self.last_met(Family::MAI, 15, &accumulates) {
            let states = match latency(func, found.cause) {
                passes @ (2 | 4 | 8) => passes - 1,
                _ => 15,
            };
            self.require(states, "the accumulator input of an MFMA is overwritten while it is being read", Some(found));
        }
        ControlFlow::Continue(())
    }
}

fn input_regs(data: &InstData) -> impl Iterator<Item = (usize, Reg)> {
    let inputs = data.indexed().take(data.num_explicit()).skip(data.num_explicit_defs());
    inputs.filter_map(|(index, operand)| Some((index, operand.reg().some()?)))
}
