//! Operands other than registers.

use super::cursor::Cursor;
use super::lexer::Kind;
use super::register::{phys_reg, sub_reg};
use super::{Reader, relocate};
use crate::{
    Block, CFI_FORMS, CfiArgument, CfiDirective, Error, FrameIndex, LaneMask, Opcode, Operand, Predicate, RegMask,
    Result, Str, Symbol, ir, suggest,
};

const FLOAT_TYPES: [&str; 7] = ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"];

impl Reader<'_, '_> {
    /// An operand that may have target flags before it.
    pub(super) fn flagged_operand(&mut self, cursor: &mut Cursor, opcode: Opcode) -> Result<Operand> {
        if !cursor.eat_word("target-flags") {
            return self.operand(cursor, opcode);
        }
        let facts = self.func.facts;
        let flags = cursor.in_parens(|cursor| {
            cursor.separated(|cursor| {
                let tables = [facts.direct_operand_flags(), facts.bitmask_operand_flags()];
                let known = tables.into_iter().flat_map(|table| table.iter()).map(|(_, name)| name);
                let flag = tables.iter().find_map(|table| table.value(cursor.word()));
                let flag =
                    flag.ok_or_else(|| suggest::unknown("target flag", cursor.text(), known).at(cursor.span()))?;
                Ok(cursor.consumed(flag as u16))
            })
        })?;
        let flags = flags.into_iter().fold(0, |all, flag| all | flag);
        if super::register::starts_register(cursor) {
            return Err(cursor.error("a register cannot have target flags"));
        }
        let span = cursor.span();
        match self.operand(cursor, opcode)? {
            Operand::Symbol(operand) => Ok(Operand::new_symbol(operand.symbol, operand.offset, flags)),
            Operand::Imm(value) => Ok(Operand::new_symbol(Symbol::Absolute, value, flags)),
            _ => Err(Error::unsupported("target flags on this kind of operand").at(span)),
        }
    }

    fn operand(&mut self, cursor: &mut Cursor, opcode: Opcode) -> Result<Operand> {
        let symbol = match cursor.kind() {
            Kind::Int if cursor.text().starts_with('-') => return cursor.number().map(Operand::Imm),
            Kind::Int => return cursor.number().map(|value: u64| Operand::Imm(value as i64)),
            Kind::Block => return self.block_reference(cursor).map(Operand::Block),
            Kind::Stack | Kind::FixedStack => return self.frame_index(cursor).map(Operand::Frame),
            Kind::SubRegIndex => return sub_reg(cursor, self.func.facts).map(|sub| Operand::Imm(sub.0.into())),
            Kind::Mark(b'!') | Kind::MetadataWord => return self.metadata_node(cursor).map(Operand::Metadata),
            Kind::Mark(b'.') => return self.symbolic_imm(cursor, opcode),
            Kind::Word => return self.keyword_operand(cursor),
            Kind::Global => Symbol::Global(self.global(cursor)?),
            Kind::External => Symbol::External(self.string(cursor)),
            Kind::McSymbol => Symbol::Label(self.string(cursor)),
            Kind::Constant => Symbol::ConstantPool(lookup(cursor, &self.constants, "constant")?),
            Kind::JumpTable => Symbol::JumpTable(lookup(cursor, &self.jump_tables, "jump table")?),
            Kind::Hex => {
                let (span, value) = (cursor.span(), cursor.number::<u64>()?);
                let error = Error::input("an immediate must be written in decimal");
                return Err(error.at(span).with_suggestions(vec![value.to_string()]));
            }
            _ => return Err(cursor.expected("an operand")),
        };
        Ok(Operand::new_symbol(symbol, cursor.offset()?, 0))
    }

    fn symbolic_imm(&mut self, cursor: &mut Cursor, opcode: Opcode) -> Result<Operand> {
        let first = cursor.at;
        cursor.bump();
        cursor.eat_kind(Kind::Int);
        cursor.eat_kind(Kind::Word);
        let value = self.func.target.parse_imm(opcode, cursor.text_from(first));
        let foreign =
            || Error::input("this is no immediate of this instruction").because(super::Fault::ForeignImmediate);
        value.map(Operand::Imm).ok_or_else(|| foreign().at(cursor.span_from(first)))
    }

    fn keyword_operand(&mut self, cursor: &mut Cursor) -> Result<Operand> {
        let (facts, first, word) = (self.func.facts, cursor.at, cursor.word());
        let not_an_operand = cursor.expected("an operand");
        cursor.bump();
        Ok(match word {
            "intrinsic" => cursor.in_parens(|cursor| {
                let found = facts.intrinsic_named(&cursor.name()).filter(|_| cursor.kind() == Kind::Global);
                found
                    .ok_or_else(|| cursor.expected("the name of an intrinsic"))
                    .map(|found| cursor.consumed(Operand::Intrinsic(found)))
            })?,
            "intpred" | "floatpred" => cursor.in_parens(|cursor| {
                let found =
                    Predicate::named(cursor.word(), word == "intpred").ok_or_else(|| cursor.expected("a predicate"))?;
                Ok(cursor.consumed(Operand::Predicate(found)))
            })?,
            "shufflemask" => {
                let lane = |cursor: &mut Cursor| if cursor.eat_word("undef") { Ok(-1) } else { cursor.number() };
                let mask = cursor.in_parens(|cursor| cursor.separated(lane))?;
                if mask.len() < 2 {
                    return Err(Error::input("a shuffle mask needs at least two elements").at(cursor.span_from(first)));
                }
                self.func.shuffle_masks.push(mask);
                Operand::ShuffleMask(self.func.shuffle_masks.len() as u32 - 1)
            }
            "dbg-instr-ref" => cursor.in_parens(|cursor| {
                let inst = cursor.number()?;
                cursor.expect(b',')?;
                Ok(Operand::DebugInstRef { inst, operand: cursor.number()? })
            })?,
            "lanemask" => Operand::Lanes(LaneMask(cursor.in_parens(Cursor::number)?)),
            "liveout" | "CustomRegMask" => {
                let regs = cursor.in_parens(|cursor| {
                    cursor
                        .separated(|cursor| if cursor.is(b')') { Ok(None) } else { phys_reg(cursor, facts).map(Some) })
                })?;
                let mask = RegMask::custom(facts, regs.into_iter().flatten());
                if word == "liveout" { Operand::LiveOut(mask) } else { Operand::RegMask(mask) }
            }
            "target-index" => {
                let index = cursor.in_parens(|cursor| {
                    let index =
                        facts.target_indices().value(cursor.word()).ok_or_else(|| cursor.undefined("target index"))?;
                    Ok(cursor.consumed(index as i32))
                })?;
                Operand::new_symbol(Symbol::TargetIndex(index), cursor.offset()?, 0)
            }
            "blockaddress" => {
                Operand::new_symbol(cursor.in_parens(|cursor| self.block_address(cursor))?, cursor.offset()?, 0)
            }
            _ if FLOAT_TYPES.contains(&word) => {
                if !cursor.eat_kind(Kind::Float) && !cursor.eat_kind(Kind::Hex) {
                    return Err(cursor.expected("a floating-point literal"));
                }
                Operand::FloatImm(self.constant(cursor.text_from(first), cursor.span_from(first).start as usize)?)
            }
            _ if word.strip_prefix('i').is_some_and(|bits| bits.parse::<u32>().is_ok()) => {
                if !cursor.eat_kind(Kind::Int) && !cursor.eat_word("true") && !cursor.eat_word("false") {
                    return Err(cursor.expected("an integer"));
                }
                Operand::TypedImm(self.constant(cursor.text_from(first), cursor.span_from(first).start as usize)?)
            }
            _ => match CFI_FORMS.iter().find(|(name, _)| *name == word) {
                Some(&(name, form)) => self.cfi_directive(cursor, name, form)?,
                None => Operand::RegMask(facts.reg_mask_named(word).ok_or(not_an_operand)?),
            },
        })
    }

    fn cfi_directive(&mut self, cursor: &mut Cursor, name: &'static str, form: &str) -> Result<Operand> {
        let mut arguments = Vec::new();
        for (index, letter) in form.bytes().enumerate() {
            if index > 0 {
                cursor.expect(b',')?;
            }
            match letter {
                b'r' => {
                    let no_number = cursor.error("this register has no DWARF number");
                    let reg = phys_reg(cursor, self.func.facts)?;
                    arguments
                        .push(CfiArgument::Reg(self.func.facts.dwarf_number(reg, self.func.hw_mode).ok_or(no_number)?));
                }
                b'n' => arguments.push(CfiArgument::Number(cursor.number::<i32>()?.into())),
                _ => arguments = cursor.separated(|cursor| cursor.number().map(CfiArgument::Byte))?,
            }
        }
        self.func.cfi.push(CfiDirective { name, arguments });
        Ok(Operand::Cfi(self.func.cfi.len() as u32 - 1))
    }

    fn block_address(&mut self, cursor: &mut Cursor) -> Result<Symbol> {
        let function = self.global(cursor)?;
        cursor.expect(b',')?;
        let address = (function, self.ir_block(cursor, function)?);
        let table = &mut self.func.block_addresses;
        let index = table.iter().position(|&known| known == address).unwrap_or(table.len());
        if index == table.len() {
            table.push(address);
        }
        Ok(Symbol::BlockAddress(index as u32))
    }

    /// An IR constant whose text starts at `offset` in the input.
    pub(super) fn constant(&mut self, text: &str, offset: usize) -> Result<ir::ValueId> {
        self.func.ir_mut().parse_constant(text).map_err(|error| relocate(error, offset))
    }

    pub(super) fn string(&mut self, cursor: &mut Cursor) -> Str {
        let string = match cursor.quoted() {
            Some(quoted) => self.func.intern(ir::unescape_bytes(quoted)),
            None => self.func.intern(cursor.content()),
        };
        cursor.consumed(string)
    }

    pub(super) fn global(&self, cursor: &mut Cursor) -> Result<ir::GlobalId> {
        let global = match cursor.kind() {
            Kind::Global if cursor.has_number() => self.func.ir.global_numbered(cursor.number_and_name()?.0),
            Kind::Global => self.func.ir.global_named(&cursor.name()),
            _ => return Err(cursor.expected("a global")),
        };
        let help = "declare it in the IR module at the top of the file";
        let global = global.ok_or_else(|| cursor.undefined("global").with_help(help))?;
        Ok(cursor.consumed(global))
    }

    pub(super) fn ir_block(&self, cursor: &mut Cursor, function: ir::GlobalId) -> Result<ir::BlockId> {
        let function = self.func.ir.function(function);
        let block = match cursor.kind() {
            Kind::IrBlock if cursor.has_number() => {
                let number = cursor.number_and_name()?.0;
                function.and_then(|function| function.block_numbered(number))
            }
            Kind::IrBlock => function.and_then(|function| function.block_named(&cursor.name())),
            _ => return Err(cursor.expected("an IR block")),
        };
        let block = block.ok_or_else(|| cursor.undefined("IR block"))?;
        Ok(cursor.consumed(block))
    }

    pub(super) fn block_reference(&self, cursor: &mut Cursor) -> Result<Block> {
        if cursor.kind() != Kind::Block {
            return Err(cursor.expected("a block such as %bb.1"));
        }
        let (number, name) = cursor.number_and_name()?;
        let block = *self.blocks.get(&number).ok_or_else(|| cursor.undefined("block"))?;
        if !name.is_empty() && Some(name) != self.func.block_name(block) {
            return Err(cursor.error(format!("block {number} is not named '{}'", suggest::clip(name))));
        }
        Ok(cursor.consumed(block))
    }

    pub(super) fn frame_index(&self, cursor: &mut Cursor) -> Result<FrameIndex> {
        let table = match cursor.kind() {
            Kind::Stack => &self.stack,
            Kind::FixedStack => &self.fixed_stack,
            _ => return Err(cursor.expected("a stack object")),
        };
        let (number, name) = cursor.number_and_name()?;
        let index = *table.get(&number).ok_or_else(|| cursor.undefined("stack object"))?;
        if !name.is_empty() && Some(name) != self.func.stack_object_name(index) {
            return Err(cursor.error(format!("stack object {number} is not named '{}'", suggest::clip(name))));
        }
        Ok(cursor.consumed(index))
    }

    pub(super) fn metadata_node(&mut self, cursor: &mut Cursor) -> Result<ir::MdId> {
        if !matches!(cursor.kind(), Kind::Mark(b'!') | Kind::MetadataWord) {
            return Err(cursor.expected("a metadata node"));
        }
        let parsed = self.func.ir_mut().parse_md(cursor.rest(), &self.metadata);
        let (node, length) = parsed.map_err(|error| relocate(error, cursor.span().start as usize))?;
        cursor.skip_bytes(length);
        Ok(node)
    }
}

fn lookup(cursor: &mut Cursor, table: &rustc_hash::FxHashMap<u32, u32>, what: &str) -> Result<u32> {
    let found = *table.get(&cursor.number_and_name()?.0).ok_or_else(|| cursor.undefined(what))?;
    Ok(cursor.consumed(found))
}
