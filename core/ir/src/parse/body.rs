//! Parses a function's body: its blocks, the names within it, and its debug records.

use cranelift_entity::packed_option::ReservedValue;

use super::lexer::Token;
use super::{Forward, Forwards, Parser, fail, first_undefined, numbered};
use crate::{
    BasicBlock, BlockId, DebugRecord, GlobalId, Instruction, MdKind, Name, Pos, RecordKind, TypeId, ValueId, ValueKind,
};
use support::{Result, Span};

pub(super) struct Body {
    function: GlobalId,
    values: Forwards<Name, ValueId>,
    next_number: u32,
}

impl Body {
    pub fn new(function: GlobalId) -> Body {
        Body { function, values: Forwards::default(), next_number: 0 }
    }
}

impl Parser<'_> {
    fn body(&mut self, span: Span) -> Result<&mut Body> {
        self.body.as_mut().map_or_else(|| fail(span, "invalid use of a function-local name"), Ok)
    }

    pub(super) fn eat_local_name(&mut self) -> Name {
        let Token::Local(name) = self.token else { return Name::None };
        self.advance();
        name.name()
    }

    /// The value of `%name`, which is taken to have type `ty` if it is not defined yet.
    pub(super) fn local_value(&mut self, name: Name, ty: TypeId, span: Span) -> Result<ValueId> {
        let id = self.module.values.next_key();
        let body = self.body(span)?;
        if let Some(known) = body.values.get(&name) {
            return Ok(known.id);
        }
        body.values.insert(name, Forward { id, undefined_at: Some(span) });
        let kind = ValueKind::Argument { function: body.function, index: u32::MAX };
        Ok(self.module.add_value(ty, kind))
    }

    /// Gives `value` its name, and the uses that came before it.
    pub(super) fn define_local(&mut self, name: Name, value: ValueId, span: Span) -> Result<()> {
        let body = self.body(span)?;
        let name = numbered(name, &mut body.next_number, span)?;
        if let Some(earlier) = body.values.insert(name.clone(), Forward { id: value, undefined_at: None }) {
            let Some(first_use) = earlier.undefined_at else {
                return fail(span, format!("multiple definition of local value '%{name}'"));
            };
            self.with_type(earlier.id, self.module.value_type(value), first_use)?;
            self.module.replace_uses(earlier.id, value);
        }
        self.module.set_name(value, name.text().unwrap_or_default());
        Ok(())
    }

    pub(super) fn block_of(&mut self, function: ValueId, name: Name, span: Span) -> BlockId {
        let forward = self.pending_blocks.entry((function, name)).or_insert_with(|| Forward {
            id: self.module.blocks.push(BasicBlock::new(GlobalId::reserved_value())),
            undefined_at: Some(span),
        });
        forward.id
    }

    /// `%name`, as a block.
    pub(super) fn block(&mut self) -> Result<BlockId> {
        let (Token::Local(name), span) = (self.token, self.span) else { return self.expected("a block") };
        self.advance();
        let function = self.body(span)?.function;
        Ok(self.block_of(self.module[function].value, name.name(), span))
    }

    /// `label %name`.
    pub(super) fn label(&mut self) -> Result<BlockId> {
        self.expect_word("label")?;
        self.block()
    }

    pub(super) fn function_body(&mut self, function: GlobalId) -> Result<()> {
        self.expect(b'{')?;
        while self.module.blocks(function).is_empty() || !self.eat(b'}') {
            if self.eat_word("uselistorder") {
                self.skip_use_list_order()?;
            } else {
                self.block_definition(function)?;
            }
        }
        match first_undefined(&self.body(self.span)?.values) {
            Some((name, span)) => fail(span, format!("use of undefined value '%{name}'")),
            None => Ok(()),
        }
    }

    fn block_definition(&mut self, function: GlobalId) -> Result<()> {
        let (mut name, span) = (Name::None, self.span);
        if let Token::Label(label) = self.token {
            name = label.name();
            self.advance();
        }
        let name = numbered(name, &mut self.body(span)?.next_number, span)?;
        let (address, result_type) = (self.module[function].value, self.module.func(function).result_type);
        let block = self.block_of(address, name.clone(), span);
        if self.pending_blocks[&(address, name.clone())].undefined_at.take().is_none() {
            return fail(span, format!("multiple definition of block '%{name}'"));
        }
        self.module.blocks[block].function = function;
        self.module.func_mut(function).blocks.push(block);
        self.module.set_block_name(block, name.text().unwrap_or_default());

        let mut records = Vec::new();
        loop {
            if let Token::Record(kind) = self.token {
                records.push(self.debug_record(kind)?);
                continue;
            }
            let (span, name) = (self.span, self.eat_local_name());
            if name != Name::None {
                self.expect(b'=')?;
            }
            let old_record = self.debug_intrinsic_ahead();
            let first_group = self.group_uses.len();
            let inst = self.instruction(result_type)?;
            if let Some(record) = old_record.and_then(|kind| self.call_as_record(kind, &inst)) {
                self.group_uses.truncate(first_group);
                records.push(record);
                continue;
            }
            let ends_block = inst.op.is_terminator();
            let value = self.module.create(inst.draft);
            let whole = self.since(span);
            let data = self.module.inst_mut(value);
            data.attachments = inst.attachments;
            data.records = std::mem::take(&mut records);
            data.span = whole;
            self.module.place(value, Pos::End(block));
            match (self.module.value_type(value), name) {
                (TypeId::VOID, Name::None) => {}
                (TypeId::VOID, _) => return fail(span, "instructions returning void cannot have a name"),
                (_, name) => self.define_local(name, value, span)?,
            }
            self.group_uses[first_group..].iter_mut().for_each(|(owner, _)| *owner = value);
            if ends_block {
                return Ok(());
            }
        }
    }

    fn debug_record(&mut self, kind: &str) -> Result<DebugRecord> {
        let start = self.span;
        let Some(kind) = RecordKind::from_name(kind) else { return self.expected("a kind of debug record") };
        self.advance();
        self.expect(b'(')?;
        let operands = self.list(b')', Self::metadata)?;
        if operands.len() != operand_count(kind) {
            return fail(self.since(start), format!("this record takes {} operands", operand_count(kind)));
        }
        Ok(DebugRecord { kind, operands })
    }

    /// The kind of record that the next instruction stands for, if it is `call void @llvm.dbg.*`.
    fn debug_intrinsic_ahead(&self) -> Option<RecordKind> {
        let mut lexer = self.lexer.clone();
        let mut token = self.token;
        while let Token::Word("tail" | "call" | "void") = token {
            token = lexer.next().0;
        }
        let Token::Global(super::lexer::Ident::Bare(name)) = token else { return None };
        RecordKind::from_name(name.strip_prefix("llvm.dbg.")?)
    }

    fn call_as_record(&self, kind: RecordKind, call: &Instruction) -> Option<DebugRecord> {
        let wrapped = |&operand: &ValueId| self.module.as_metadata(operand);
        // This drops the offset that `llvm.dbg.value` once had.
        let operands: Vec<_> =
            call.operands.iter().filter_map(wrapped).chain(call.attachments.get(MdKind::DBG)).collect();
        (operands.len() == operand_count(kind)).then_some(DebugRecord { kind, operands })
    }
}

fn operand_count(kind: RecordKind) -> usize {
    match kind {
        RecordKind::Label => 2,
        RecordKind::Assign => 7,
        _ => 4,
    }
}
