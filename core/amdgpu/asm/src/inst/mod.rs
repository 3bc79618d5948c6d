//! Prints one encoded instruction by filling in its template.

mod constants;
mod controls;
mod matrix;
mod memory;
mod modifiers;

use amdgpu_facts::assembly::{self, Field, Piece};
use amdgpu_facts::{Cpu, InstFlags, Name, OperandType, facts, inst_flags, operand_index, operand_type, reg, sub};
use mir::{Error, Opcode, Reg, Result};
use smallvec::SmallVec;

use amdgpu::inst::{CachePolicy, DepCtr, HwReg, Waitcnt};
use amdgpu::subtarget::Feature;
use amdgpu::{Fault, Subtarget};
use mir::put;

#[derive(Clone, Debug, PartialEq)]
pub enum Arg {
    Reg(Reg),
    Imm(i64),
    /// An expression for the assembler.
    Text(String),
}

/// An instruction of one encoding, with its explicit operands.
#[derive(Clone, Debug, PartialEq)]
pub struct Encoded {
    pub opcode: Opcode,
    pub args: SmallVec<[Arg; 12]>,
}

impl Encoded {
    pub fn print(&self, st: &Subtarget, out: &mut String) -> Result<()> {
        let name = facts().opcode_name(self.opcode);
        let template = assembly::template(self.opcode).ok_or_else(|| {
            Error::crash(format!("{name} does not exist on {}", st.cpu().name()))
                .because(Fault::OpcodeNotOnCpu(self.opcode))
        })?;
        let mut printer = Printer { st, opcode: self.opcode, args: &self.args, out };
        for piece in template {
            match piece {
                Piece::Stem(stem) => printer.out.extend(stem.chars().map(|letter| letter.to_ascii_lowercase())),
                Piece::Text(text) => printer.out.push_str(text),
                Piece::Field { field, operand, word } => printer.field(field, operand, word)?,
            }
        }
        Ok(())
    }
}

/// Writes `v3`, `s[4:5]`, `v0.h` or `vcc_lo`.
pub fn print_reg(reg: Reg, out: &mut String) -> Result<()> {
    let name = facts().reg_name(reg);
    if matches!(reg, reg::FP_REG | reg::SP_REG | reg::PRIVATE_RSRC_REG) {
        return Err(Error::crash(format!("${name} is a placeholder, and no register was chosen for it"))
            .because(Fault::Placeholder(reg)));
    }
    if let Some(special) = assembly::special_reg_name(reg) {
        out.push_str(special);
        return Ok(());
    }
    let bank = match name.get(..4) {
        Some("ttmp") => "ttmp",
        Some("sgpr" | "vgpr" | "agpr") => &name[..1],
        _ if reg.is_virt() => return Err(Error::crash("a virtual register is left when assembly is printed")),
        _ => return Err(Error::crash("an operand is $noreg when assembly is printed")),
    };
    let numbers = name.split('_').filter_map(|part| part.strip_prefix(&name[..4])?.parse::<u32>().ok());
    let (first, last) = (numbers.clone().next().unwrap_or(0), numbers.skip(1).last());
    let spell = |out: &mut String, below: u32| match last {
        Some(last) => put!(out, "{bank}[{}:{}]", first - below, last - below),
        None if name.ends_with("_lo16") => put!(out, "{bank}{}.l", first - below),
        None if name.ends_with("_hi16") => put!(out, "{bank}{}.h", first - below),
        None => put!(out, "{bank}{}", first - below),
    };
    // An instruction has eight bits for a VGPR. llc writes those, and the whole name as a comment.
    spell(out, first & !255);
    if first > 255 {
        out.push_str(" /*");
        spell(out, 0);
        out.push_str("*/");
    }
    Ok(())
}

/// Registers that any source may name, as it may a constant.
const CONSTANT_REGS: [Reg; 15] = [
    reg::SRC_SHARED_BASE,
    reg::SRC_SHARED_BASE_LO,
    reg::SRC_SHARED_LIMIT,
    reg::SRC_SHARED_LIMIT_LO,
    reg::SRC_PRIVATE_BASE,
    reg::SRC_PRIVATE_BASE_LO,
    reg::SRC_PRIVATE_LIMIT,
    reg::SRC_PRIVATE_LIMIT_LO,
    reg::SRC_FLAT_SCRATCH_BASE_LO,
    reg::SRC_FLAT_SCRATCH_BASE_HI,
    reg::SRC_POPS_EXITING_WAVE_ID,
    reg::SRC_VCCZ,
    reg::SRC_EXECZ,
    reg::SRC_SCC,
    reg::SGPR_NULL,
];

struct Printer<'a> {
    st: &'a Subtarget,
    opcode: Opcode,
    args: &'a [Arg],
    out: &'a mut String,
}

impl Printer<'_> {
    fn is(&self, flags: InstFlags) -> bool {
        inst_flags(self.opcode).intersects(flags)
    }

    fn bad_operand(&self, index: usize, fault: impl std::fmt::Display) -> Error {
        let name = amdgpu_facts::operand_name(self.opcode, index)
            .map_or_else(|| index.to_string(), |name| name.as_str().into());
        Error::crash(format!("operand {name} of {} {fault}", facts().opcode_name(self.opcode)))
    }

    /// An encoding can have more modifiers than its pseudo. Those are 0.
    fn imm(&self, index: usize) -> Result<i64> {
        match self.args.get(index) {
            None => Ok(0),
            Some(&Arg::Imm(value)) => Ok(value),
            Some(_) => Err(self.bad_operand(index, "must be a number")),
        }
    }

    fn named(&self, name: Name) -> Result<Option<i64>> {
        operand_index(self.opcode, name).map(|index| self.imm(index)).transpose()
    }

    fn field(&mut self, field: Field, index: usize, word: &str) -> Result<()> {
        match (field, self.args.get(index)) {
            (Field::Operand, _) => self.operand(index),
            (Field::FloatSource, _) => self.float_source(index),
            (Field::IntSource, _) => self.int_source(index),
            (Field::ExportSource, _) => self.export_source(index),
            (Field::Vcc, _) => self.implied_vcc(),
            (Field::InterpSuffix, _) => {
                // With no CPU named, llc adds it too.
                let is_only_form = self.st.has(Feature::SouthernIslands) || self.st.has(Feature::SeaIslands);
                self.out.push_str(if is_only_form { "" } else { "_e32" });
                Ok(())
            }
            (Field::OpSel | Field::OpSelHi | Field::NegLo | Field::NegHi, _) => self.source_bits(field),
            (Field::FirstOfPair, Some(&Arg::Reg(reg))) => {
                print_reg(facts().sub_reg(reg, sub::sub0).unwrap_or(reg), self.out)
            }
            (Field::FirstOfPair, _) => Err(self.bad_operand(index, "must be a register")),
            (Field::Hex16 | Field::Hex32 | Field::Float64, Some(Arg::Text(_))) => self.operand(index),
            _ => self.number(field, index, word),
        }
    }

    fn number(&mut self, field: Field, index: usize, word: &str) -> Result<()> {
        let value = self.imm(index)?;
        match field {
            Field::Flag | Field::R128OrA16 | Field::OptionalDecimal | Field::OptionalHex if value == 0 => {}
            Field::Flag => put!(self.out, " {word}"),
            Field::Decimal | Field::OptionalDecimal => put!(self.out, " {word}:{value}"),
            Field::Hex | Field::OptionalHex => put!(self.out, " {word}:{}", SignedHex(value)),
            Field::SignedHex => put!(self.out, "{}", SignedHex(value)),
            Field::Hex16 if (-0x8000..=0xffff).contains(&value) => put!(self.out, "{:#x}", value as u16),
            Field::Hex16 | Field::Hex32 => put!(self.out, "{:#x}", value as u32),
            Field::R128OrA16 => self.out.push_str(if self.st.has(Feature::R128A16) { " a16" } else { " r128" }),
            Field::Offset => self.offset(value),
            Field::FlatOffset => self.flat_offset(value),
            Field::CachePolicy => self.cache_policy(CachePolicy::decode(value)),
            Field::BufferFormat => self.buffer_format(value as u32),
            Field::Dim => self.dim(value as u32),
            Field::Swizzle => self.swizzle(value as u16),
            Field::ExportTarget => self.export_target(value & 63),
            Field::Message => self.message(value as u32),
            Field::HardwareReg => self.hardware_reg(HwReg::decode(value)),
            Field::WaitCounts => self.wait_counts(Waitcnt::decode(self.st, value)),
            Field::Dependencies => self.dependencies(DepCtr::decode(value & 0xffff)),
            Field::IndexMode => self.index_mode(value as u32),
            Field::EndCode if value as u16 == 0 => {}
            Field::EndCode => put!(self.out, " {}", value as u16),
            Field::Float64 => put!(self.out, "{:#x}", constants::double_literal(value as u64)),
            Field::TruthTable => match value as u8 {
                0 => {}
                table @ ..=10 => put!(self.out, " bitop3:{table}"),
                table => put!(self.out, " bitop3:{table:#x}"),
            },
            Field::LaneGroup => self.lane_group(value as u32),
            Field::FormatOfA => self.matrix_format('a', value),
            Field::FormatOfB => self.matrix_format('b', value),
            Field::ScaleOfA => self.matrix_scale('a', value),
            Field::ScaleOfB => self.matrix_scale('b', value),
            Field::ScaleFormatOfA => self.matrix_scale_format('a', value),
            Field::ScaleFormatOfB => self.matrix_scale_format('b', value),
            Field::AluDelay => {
                return self.alu_delay(value as usize).ok_or_else(|| self.bad_operand(index, "names no delay"));
            }
            _ => return self.vector_modifier(field, value as u32).ok_or_else(|| self.bad_value(index, value)),
        }
        Ok(())
    }

    fn bad_value(&self, index: usize, value: i64) -> Error {
        self.bad_operand(index, format_args!("cannot be {value} on {}", self.st.cpu().name()))
    }

    fn operand(&mut self, index: usize) -> Result<()> {
        match self.args.get(index) {
            None => Err(self.bad_operand(index, "is missing")),
            Some(Arg::Text(text)) => {
                self.out.push_str(text);
                Ok(())
            }
            Some(&Arg::Reg(reg)) => print_reg(reg, self.out).and_then(|()| self.check_class(index, reg)),
            Some(&Arg::Imm(value)) => match operand_type(self.opcode, index) {
                OperandType::Register => Err(self.bad_operand(index, format_args!("must be a register, not {value}"))),
                kind => {
                    constants::print(value, kind, self.st, self.out);
                    Ok(())
                }
            },
        }
    }

    fn check_class(&self, index: usize, reg: Reg) -> Result<()> {
        let facts = facts();
        let Some(info) = facts.desc(self.opcode).operand(index) else { return Ok(()) };
        let Some(class) = info.class(self.st.hw_mode()) else { return Ok(()) };
        if facts.class_contains(class, reg) || CONSTANT_REGS.contains(&reg) {
            return Ok(());
        }
        // llc lets a lane mask of either width pass.
        let widths =
            [Cpu::Gfx942, Cpu::Gfx1010].map(|cpu| info.class(cpu.hw_mode(true)).map(|class| facts.class_bits(class)));
        if widths.contains(&Some(32)) && widths.contains(&Some(64)) {
            return Ok(());
        }
        let (name, class) = (facts.reg_name(reg), facts.class_llvm_name(class));
        Err(self.bad_operand(index, format_args!("must be in {class}, and ${name} is not")))
    }

    /// Writes the items with `separator` between them.
    fn list<T: std::fmt::Display>(&mut self, separator: &str, items: impl IntoIterator<Item = T>) {
        for (place, item) in items.into_iter().enumerate() {
            put!(self.out, "{}{item}", if place == 0 { "" } else { separator });
        }
    }
}

struct SignedHex(i64);

impl std::fmt::Display for SignedHex {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{:#x}", if self.0 < 0 { "-" } else { "" }, self.0.unsigned_abs())
    }
}
