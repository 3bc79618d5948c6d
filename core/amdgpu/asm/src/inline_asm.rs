//! Inline assembly: its text, with each `$N` replaced by an operand.

use mir::inline_asm::{self, Kind};
use mir::{Symbol as Base, SymbolOperand};

use super::inst::print_reg;
use super::lower::Operands;
use super::text::{Offset, Text, emit};
use amdgpu::prelude::*;
use mir::put;

pub(super) fn print(text: &mut Text, operands: &Operands, inst: Inst, next_unique_id: &mut u32) -> Result<()> {
    let func = operands.func;
    let source = match func[inst].op(inline_asm::TEXT).as_symbol().map(|operand| operand.symbol) {
        Some(Base::External(source)) => func.text(source),
        _ => return Err(Error::input("inline assembly must start with its text")),
    };
    emit!(text, "\t;;#ASMSTART");
    if !source.is_empty() {
        let mut expansion =
            Expansion { operands, inst, out: String::new(), unique_id: *next_unique_id, used_unique_id: false };
        expansion.expand(&source).map_err(|fault| Error::input(format!("{fault} in inline asm: '{source}'")))?;
        *next_unique_id += u32::from(expansion.used_unique_id);
        warn_of_reserved_clobbers(func, &func[inst])?;
        emit!(text, "\t{}", expansion.out);
    }
    emit!(text, "\t;;#ASMEND");
    Ok(())
}

fn warn_of_reserved_clobbers(func: &Function, data: &InstData) -> Result<()> {
    let clobbers = inline_asm::groups(data).filter(|(_, group)| group.kind() == Kind::Clobber);
    let mut names = String::new();
    for reg in clobbers.filter_map(|(index, _)| data.op(index + 1).as_reg()).filter(|&reg| func.is_reserved(reg)) {
        names.push_str(if names.is_empty() { "" } else { ", " });
        print_reg(reg, &mut names)?;
    }
    if names.is_empty() {
        return Ok(());
    }
    // The front end's `!srcloc`.
    let mut nodes = data.operands().iter().rev().filter_map(|operand| operand.as_metadata());
    let place = match nodes.find_map(|node| func.ir.md_uint(func.ir.md_operand(node, 0)?)) {
        None | Some(0) => String::new(),
        Some(line) => format!(" at line {line}"),
    };
    func.warn(format_args!("warning: inline asm clobber list contains reserved registers: {names}{place}"));
    func.warn(format_args!(
        "note: Reserved registers on the clobber list may not be preserved across the asm statement, \
         and clobbering them may lead to undefined behaviour.{place}"
    ));
    Ok(())
}

struct Expansion<'a> {
    operands: &'a Operands<'a>,
    inst: Inst,
    out: String,
    unique_id: u32,
    used_unique_id: bool,
}

impl Expansion<'_> {
    fn expand(&mut self, mut rest: &str) -> Result<(), &'static str> {
        // Of the dialects in `$(first$|second$)`, the first is printed.
        let mut dialect: Option<u32> = None;
        loop {
            let is_shown = dialect.is_none_or(|dialect| dialect == 0);
            let (plain, after) = rest.split_once('$').map_or((rest, None), |(plain, after)| (plain, Some(after)));
            self.out.extend(plain.chars().filter(|&letter| is_shown || letter == '\n'));
            let Some(after) = after else { return Ok(()) };
            rest = after.get(1..).unwrap_or_default();
            match (after.chars().next(), dialect) {
                (Some('$'), _) => self.out.push_str(if is_shown { "$" } else { "" }),
                (Some('('), None) => dialect = Some(0),
                (Some('('), Some(_)) => return Err("nested variants"),
                (Some('|'), None) => self.out.push('|'),
                (Some('|'), Some(current)) => dialect = Some(current + 1),
                (Some(')'), None) => self.out.push('}'),
                (Some(')'), Some(_)) => dialect = None,
                (first, _) => {
                    let reference;
                    (reference, rest) = match first {
                        Some('{') => rest.split_once('}').ok_or("an unterminated ${")?,
                        _ => after.split_at(after.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(after.len())),
                    };
                    if is_shown {
                        self.reference(reference)?;
                    }
                }
            }
        }
    }

    /// `N`, `N:modifier` or `:name`.
    fn reference(&mut self, reference: &str) -> Result<(), &'static str> {
        match reference.split_once(':').unwrap_or((reference, "")) {
            ("", "private") => self.out.push_str(".L"),
            ("", "comment") => self.out.push(';'),
            ("", "uid") => {
                self.used_unique_id = true;
                put!(self.out, "{}", self.unique_id);
            }
            (number, modifier) => {
                let number = number.parse().map_err(|_| "a bad $ operand number")?;
                self.operand(number, modifier).ok_or("invalid operand")?;
            }
        }
        Ok(())
    }

    fn operand(&mut self, number: usize, modifier: &str) -> Option<()> {
        let (func, symbols) = (self.operands.func, self.operands.symbols);
        let (index, group) = inline_asm::groups(&func[self.inst]).nth(number)?;
        match (*func[self.inst].operands().get(index + 1)?, modifier) {
            (Operand::Block(block), _) => self.out.push_str(&self.operands.block(block)),
            (Operand::Symbol(SymbolOperand { symbol: Base::BlockAddress(address), .. }), _) => {
                put!(self.out, "{}", symbols.of_block(func.block_addresses.get(address as usize)?.1));
            }
            _ if group.kind() == Kind::Mem => return None,
            (Operand::Reg(_), "a") => {}
            (Operand::Reg(operand), "" | "r") => print_reg(operand.reg, &mut self.out).ok()?,
            (Operand::Imm(value), "a" | "c") | (Operand::Imm(value @ -16..=64), "" | "r") => put!(self.out, "{value}"),
            (Operand::Imm(value), "" | "r") => put!(self.out, "{value:#x}"),
            (Operand::Imm(value), "n") => put!(self.out, "{}", value.wrapping_neg()),
            (Operand::Imm(value), "s") => put!(self.out, "{}", value.wrapping_neg() & 31),
            (Operand::Symbol(SymbolOperand { symbol: Base::Global(global), offset, .. }), "a" | "c") => {
                put!(
                    self.out,
                    "{}{}",
                    symbols.local_alias(global).unwrap_or_else(|| symbols.of(global)),
                    Offset(offset)
                );
            }
            _ => return None,
        }
        Some(())
    }
}
