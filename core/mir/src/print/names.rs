//! The text of one register, block, operand or instruction, for remarks and errors as much as for the printer.

use std::fmt::{self, Display};

use super::{Printer, Style};
use crate::{Block, FrameIndex, Function, Inst, MemOperand, OpRef, Reg, RegPart};

impl Function {
    /// `$vgpr0`, `%7`, `%name` or `$noreg`, with any sub-register index.
    pub fn show_reg(&self, part: impl Into<RegPart>) -> impl Display {
        let RegPart { reg, sub } = part.into();
        fmt::from_fn(move |f| {
            match self[reg].name {
                Some(name) => write!(f, "%{}", self.text(name))?,
                None if reg.is_virt() => write!(f, "%{}", reg.index())?,
                None => write!(f, "${}", if reg.is_none() { "noreg" } else { self.facts.reg_name(reg) })?,
            }
            if sub.is_some() { write!(f, ".{}", self.facts.sub_reg_name(sub)) } else { Ok(()) }
        })
    }

    /// `%bb.N`.
    pub fn show_block(&self, block: Block) -> impl Display {
        fmt::from_fn(move |f| write!(f, "%bb.{}", self[block].number() as i32))
    }

    /// `%stack.N.name` or `%fixed-stack.N`.
    pub(crate) fn show_frame_index(&self, index: FrameIndex) -> impl Display {
        fmt::from_fn(move |f| {
            write!(f, "%{}stack.{}", if index.is_fixed() { "fixed-" } else { "" }, self.frame.printed_number(index))?;
            self.stack_object_name(index).map_or(Ok(()), |name| write!(f, ".{name}"))
        })
    }

    /// An instruction as it stands in llc's dumps and verifier reports.
    pub fn dump_inst(&self, inst: Inst) -> String {
        let mut text = String::new();
        Printer::new(self, Style::Dump).instruction(&mut text, inst);
        text
    }

    /// A memory operand as it stands in llc's dumps.
    pub fn dump_mem(&self, mem: &MemOperand) -> String {
        let mut text = String::new();
        Printer::new(self, Style::Dump).memory_operand(&mut text, mem);
        text
    }

    /// An operand's value, without a register's flags.
    pub fn show_operand(&self, at: OpRef) -> String {
        let mut text = String::new();
        Printer::new(self, Style::Mir).value(&mut text, &self[at.inst], at.index);
        text
    }

    /// The name of the block's IR block, if it has one with a name.
    pub fn block_name(&self, block: Block) -> Option<&str> {
        self.ir.block(self[block].ir_block?).name.text()
    }

    pub(crate) fn stack_object_name(&self, index: FrameIndex) -> Option<&str> {
        self.ir.value_name(self.frame[index].alloca?)
    }

    /// The class or bank of a virtual register, or `_`.
    pub fn class_or_bank_name(&self, reg: Reg) -> &'static str {
        let bank = || self[reg].bank.map_or("_", |bank| self.facts.bank_name(bank));
        self[reg].class.map_or_else(bank, |class| self.facts.class_name(class))
    }
}
