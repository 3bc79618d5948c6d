//! A function's body. It is read twice: first for the block labels, so that branches can go forward.

use super::Reader;
use super::cursor::Cursor;
use super::lexer::Kind;
use super::register::phys_reg;
use crate::{Block, Error, LaneMask, LiveIn, Probability, Result, Section, suggest};

/// A block with the token at which its contents start.
pub(super) type BlockStart = (Block, usize);

impl Reader<'_, '_> {
    pub(super) fn define_blocks(&mut self, cursor: &mut Cursor) -> Result<Vec<BlockStart>> {
        while cursor.eat_kind(Kind::Newline) {}
        let mut starts = Vec::new();
        while cursor.kind() != Kind::End {
            if cursor.kind() != Kind::Label {
                return Err(cursor.error("expected a block label such as 'bb.0:' before the instructions"));
            }
            starts.push((self.define_block(cursor)?, cursor.at));
            skip_contents(cursor)?;
        }
        Ok(starts)
    }

    fn define_block(&mut self, cursor: &mut Cursor) -> Result<Block> {
        let ((number, name), span) = (cursor.number_and_name()?, cursor.span());
        let block = self.func.new_block_before(None, None);
        self.func[block].span = Some(span);
        cursor.bump();
        if cursor.is(b'(') {
            cursor.in_parens(|cursor| cursor.separated(|cursor| self.block_attribute(cursor, block)))?;
        }
        cursor.expect(b':')?;
        if !name.is_empty() {
            let missing = || Error::input(format!("the IR function has no block '{}'", suggest::clip(name))).at(span);
            let ir_block = self.func.ir_function().block_named(name);
            self.func[block].ir_block = Some(ir_block.ok_or_else(missing)?);
        }
        match self.blocks.insert(number, block) {
            Some(_) => Err(Error::input(format!("block {number} is defined twice")).at(span)),
            None => Ok(block),
        }
    }

    fn block_attribute(&mut self, cursor: &mut Cursor, block: Block) -> Result<()> {
        if cursor.kind() == Kind::IrBlock {
            self.func[block].ir_block = Some(self.ir_block(cursor, self.func.id)?);
            return Ok(());
        }
        let (unknown, name) = (cursor.expected("a block attribute"), cursor.word());
        if !cursor.eat_kind(Kind::Word) {
            return Ok(());
        }
        match name {
            "ir-block-address-taken" => self.func[block].ir_address_taken = Some(self.ir_block(cursor, self.func.id)?),
            "machine-block-address-taken" => self.func[block].machine_address_taken = true,
            "landing-pad" => self.func[block].is_landing_pad = true,
            "inlineasm-br-indirect-target" => self.func[block].is_asm_branch_target = true,
            "ehfunclet-entry" => self.func[block].is_funclet_entry = true,
            "ehscope-entry" => self.func[block].is_eh_scope_entry = true,
            "align" => self.func[block].log_align = cursor.alignment()?.trailing_zeros() as u8,
            "call-frame-size" => self.func[block].call_frame_size = cursor.number()?,
            "bbsections" if cursor.eat_word("Exception") => self.func[block].section = Some(Section::Exception),
            "bbsections" if cursor.eat_word("Cold") => self.func[block].section = Some(Section::Cold),
            "bbsections" => {
                self.func[block].section = Some(cursor.number()?).filter(|&it| it != 0).map(Section::Numbered)
            }
            "bb_id" => {
                let base = cursor.number()?;
                self.func[block].unique_id =
                    Some((base, if cursor.kind() == Kind::Int { cursor.number()? } else { 0 }));
            }
            _ => return Err(unknown),
        }
        Ok(())
    }

    pub(super) fn fill_block(&mut self, cursor: &mut Cursor, (block, start): BlockStart) -> Result<()> {
        cursor.at = start;
        let has_successors = self.block_header(cursor, block)?;
        let mut bundle = None;
        while !matches!(cursor.kind(), Kind::Label | Kind::End) {
            if cursor.eat(b'}') {
                bundle = None;
            } else if !cursor.eat_kind(Kind::Newline) {
                let Some(inst) = self.line(cursor, Self::instruction)? else { continue };
                self.func.insert(self.func.end(block), inst);
                if let Some(first) = bundle {
                    self.func.extend_bundle(first, inst);
                }
                if bundle.is_some() && cursor.is(b'{') {
                    return Err(cursor.error("a bundle cannot be inside another"));
                }
                bundle = bundle.or(cursor.eat(b'{').then_some(inst));
            }
        }
        if !has_successors {
            for succ in self.func.implied_successors(block) {
                self.func.add_edge(block, succ);
            }
            // llc leaves the probabilities unknown in a last block that falls off the end.
            if self.func.next_block(block).is_some()
                || self.func.last_non_debug(block).is_some_and(|last| self.func[last].is_barrier())
            {
                self.func[block].normalize_probabilities();
            }
        }
        Ok(())
    }

    /// `read`, or `None` if it fails and reading goes on with the next line.
    fn line<T>(
        &mut self,
        cursor: &mut Cursor,
        read: impl FnOnce(&mut Self, &mut Cursor) -> Result<T>,
    ) -> Result<Option<T>> {
        let first = cursor.at;
        match read(self, cursor) {
            Ok(value) => Ok(Some(value)),
            Err(error) => {
                self.errors.pass(Err(error))?;
                cursor.skip_line(first);
                Ok(None)
            }
        }
    }

    /// Reads the `successors:` and `liveins:` lines, and returns whether there was one of the first kind.
    fn block_header(&mut self, cursor: &mut Cursor, block: Block) -> Result<bool> {
        let mut has_successors = false;
        loop {
            while cursor.eat_kind(Kind::Newline) {}
            let is_successors = cursor.eat_word("successors");
            if !is_successors && !cursor.eat_word("liveins") {
                return Ok(has_successors);
            }
            has_successors |= is_successors;
            self.line(cursor, |reader, cursor| reader.header_list(cursor, block, is_successors))?;
        }
    }

    fn header_list(&mut self, cursor: &mut Cursor, block: Block, is_successors: bool) -> Result<()> {
        cursor.expect(b':')?;
        if cursor.at_line_end() {
            return Ok(());
        }
        cursor.separated(
            |cursor| {
                if is_successors { self.successor(cursor, block) } else { self.live_in(cursor, block) }
            },
        )?;
        if is_successors {
            self.func[block].normalize_probabilities();
        }
        if cursor.at_line_end() { Ok(()) } else { Err(cursor.expected("',' or the end of the list")) }
    }

    fn successor(&mut self, cursor: &mut Cursor, block: Block) -> Result<()> {
        let succ = self.block_reference(cursor)?;
        let weight = if cursor.is(b'(') { cursor.in_parens(Cursor::number)? } else { 0 };
        self.func.add_edge_with(block, succ, Some(Probability(weight)));
        Ok(())
    }

    fn live_in(&mut self, cursor: &mut Cursor, block: Block) -> Result<()> {
        let reg = phys_reg(cursor, self.func.facts)?;
        let lanes = if cursor.eat(b':') { LaneMask(cursor.number()?) } else { LaneMask::ALL };
        self.func[block].live_ins.push(LiveIn { reg, lanes });
        Ok(())
    }
}

/// Moves on to the next label, checking that braces pair up.
fn skip_contents(cursor: &mut Cursor) -> Result<()> {
    let (mut open_braces, mut at_line_start) = (0_u32, false);
    loop {
        match cursor.kind() {
            Kind::Label if !at_line_start => return Err(cursor.error("a block label must start its line")),
            Kind::Label | Kind::End if open_braces > 0 => {
                return Err(cursor.error("expected '}' to close the bundle above"));
            }
            Kind::Label | Kind::End => return Ok(()),
            Kind::Mark(b'{') => open_braces += 1,
            Kind::Mark(b'}') => {
                open_braces = open_braces.checked_sub(1).ok_or_else(|| cursor.error("this '}' closes nothing"))?
            }
            _ => {}
        }
        at_line_start = cursor.kind() == Kind::Newline;
        cursor.bump();
    }
}
