//! Memory operands: `(volatile load (s32) from %ir.p + 4, align 8, addrspace 1)`.

use super::Reader;
use super::cursor::Cursor;
use super::lexer::Kind;
use crate::{Atomicity, Error, Llt, MemBase, MemFlags, MemOperand, Result, ir};

impl Reader<'_, '_> {
    pub(super) fn memory_operand(&mut self, cursor: &mut Cursor) -> Result<MemOperand> {
        cursor.expect(b'(')?;
        let mut mem = MemOperand::new(self.memory_flags(cursor)?, MemBase::Unknown, 0, 0, 1);
        if cursor.eat_word("syncscope") {
            let name = cursor.in_parens(|cursor| match cursor.kind() {
                Kind::String => Ok(cursor.consumed(cursor.name())),
                _ => Err(cursor.expected("a string")),
            })?;
            mem.scope = self.func.ir_mut().sync_scope(&name);
        }
        (mem.ordering, mem.failure_ordering) = (ordering(cursor), ordering(cursor));
        mem.ty = match cursor.kind() {
            Kind::Int => Some(Llt::bytes(cursor.number::<u16>()?.into())),
            Kind::Mark(b'(') => Some(cursor.in_parens(|cursor| self.low_level_type(cursor))?),
            _ if cursor.eat_word("unknown-size") => None,
            _ => return Err(cursor.expected("the type of the access, such as (s32)")),
        };
        mem.base_align = mem.size().unwrap_or(1).next_power_of_two();
        if cursor.kind() == Kind::Word {
            if !cursor.eat_word(mem.preposition()) {
                return Err(cursor.expected(&format!("'{}'", mem.preposition())));
            }
            mem.base = self.memory_base(cursor)?;
            mem.offset = cursor.offset()?;
            mem.address_space = match mem.base {
                MemBase::Unknown => 0,
                MemBase::Value(value) => self.func.ir.address_space(value).unwrap_or(0),
                pseudo => self.func.target.address_space_of(pseudo),
            };
        }
        while cursor.eat(b',') {
            self.memory_attribute(cursor, &mut mem)?;
        }
        cursor.expect(b')').map(|()| mem)
    }

    fn memory_flags(&self, cursor: &mut Cursor) -> Result<MemFlags> {
        let mut flags = MemFlags::empty();
        loop {
            let flag = match MemFlags::WORDS.iter().find(|(_, word)| *word == cursor.word()) {
                Some(&(flag, _)) => flag,
                None if cursor.kind() == Kind::String => {
                    let bits = self.func.facts.memory_operand_flags().value(&cursor.name());
                    MemFlags::from_bits_retain(bits.ok_or_else(|| cursor.undefined("memory flag"))? as u16)
                }
                None => break,
            };
            if flags.contains(flag) {
                return Err(cursor.error("this flag is given twice"));
            }
            flags |= cursor.consumed(flag);
        }
        flags.set(MemFlags::LOAD, cursor.eat_word("load"));
        flags.set(MemFlags::STORE, cursor.eat_word("store"));
        if flags.intersects(MemFlags::LOAD | MemFlags::STORE) {
            Ok(flags)
        } else {
            Err(cursor.expected("'load' or 'store'"))
        }
    }

    fn memory_base(&mut self, cursor: &mut Cursor) -> Result<MemBase> {
        let span = cursor.span();
        let value = match cursor.kind() {
            Kind::Stack | Kind::FixedStack => return self.frame_index(cursor).map(MemBase::Frame),
            Kind::Global => self.global(cursor).map(|global| self.func.ir.global(global).value)?,
            Kind::Backquoted => {
                let value = self.constant(cursor.text().trim_matches('`'), span.start as usize + 1)?;
                cursor.consumed(value)
            }
            Kind::IrValue => self.ir_value(cursor)?,
            _ => return self.pseudo_base(cursor),
        };
        self.func
            .ir
            .address_space(value)
            .map(|_| MemBase::Value(value))
            .ok_or_else(|| Error::input("this value is not a pointer").at(span))
    }

    fn ir_value(&self, cursor: &mut Cursor) -> Result<ir::ValueId> {
        let function = self.func.ir_function();
        let value = if cursor.has_number() {
            function.value_numbered(cursor.number_and_name()?.0)
        } else {
            function.value_named(&cursor.name())
        };
        let value = value.ok_or_else(|| cursor.undefined("IR value"))?;
        Ok(cursor.consumed(value))
    }

    fn pseudo_base(&mut self, cursor: &mut Cursor) -> Result<MemBase> {
        if cursor.eat_word("call-entry") {
            return match cursor.kind() {
                Kind::External => Ok(MemBase::ExternalCallEntry(self.string(cursor))),
                _ => self.global(cursor).map(MemBase::GlobalCallEntry),
            };
        }
        let base = if cursor.eat_word("custom") {
            let known = self.func.target.custom_memory().iter().find(|&&known| known == cursor.name());
            MemBase::Custom(known.ok_or_else(|| cursor.undefined("resource"))?)
        } else {
            MemBase::WORDS
                .iter()
                .find(|(_, word)| *word == cursor.word())
                .ok_or_else(|| cursor.expected("an IR value"))?
                .0
        };
        Ok(cursor.consumed(base))
    }

    fn memory_attribute(&mut self, cursor: &mut Cursor, mem: &mut MemOperand) -> Result<()> {
        let (first, name) = (cursor.at, cursor.text());
        cursor.bump();
        match name {
            "align" | "basealign" => {
                mem.base_align = cursor.alignment()?;
                if name == "align" && mem.align() != mem.base_align {
                    return Err(
                        Error::input("the offset is not a multiple of this alignment").at(cursor.span_from(first))
                    );
                }
            }
            "addrspace" => mem.address_space = cursor.number()?,
            "!tbaa" => mem.alias.tbaa = Some(self.metadata_node(cursor)?),
            "!alias.scope" => mem.alias.scope = Some(self.metadata_node(cursor)?),
            "!noalias" => mem.alias.no_alias = Some(self.metadata_node(cursor)?),
            "!noalias.addrspace" => mem.alias.no_alias_address_space = Some(self.metadata_node(cursor)?),
            "!range" => mem.range = Some(self.metadata_node(cursor)?),
            _ => {
                cursor.at = first;
                return Err(cursor.expected("'align', 'basealign', 'addrspace' or metadata"));
            }
        }
        Ok(())
    }
}

fn ordering(cursor: &mut Cursor) -> Atomicity {
    Atomicity::WORDS
        .iter()
        .find(|(_, word)| cursor.eat_word(word))
        .map_or(Atomicity::NotAtomic, |&(ordering, _)| ordering)
}
