//! Parses a function's body: its blocks, the names within it, and its debug records.

use cranelift_entity::packed_option::ReservedValue;

use super::lexer::Token;
use super::{Forward, Forwards, Parser, fail, first_undefined, numbered};
use crate::{
    BasicBlock, BlockId, DebugRecord, Function, GlobalId, Instruction, MdKind, Name, RecordKind, Type, TypeId, Value,
    ValueId, ValueKind,
};
use support::{Result, Span};

pub(super) struct Body {
    function: GlobalId,
    /// The function as a value, once its header has been read.
    address: ValueId,
    values: Forwards<Name, ValueId>,
    next_number: u32,
}

impl Body {
    pub fn new(function: GlobalId) -> Body {
        Body { function, address: ValueId::reserved_value(), values: Forwards::default(), next_number: 0 }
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
        body.values.insert(name.clone(), Forward { id, undefined_at: Some(span) });
        let kind = ValueKind::Argument { function: body.function, index: u32::MAX };
        Ok(self.module.values.push(Value { ty, name, kind }))
    }

    pub(super) fn define_local(&mut self, name: Name, ty: TypeId, kind: ValueKind, span: Span) -> Result<ValueId> {
        let name = numbered(name, &mut self.body(span)?.next_number, span)?;
        let value = self.local_value(name.clone(), ty, span)?;
        let Some(first_use) = self.body(span)?.values[&name].undefined_at.take() else {
            return fail(span, format!("multiple definition of local value '%{name}'"));
        };
        self.module.values[value].kind = kind;
        self.with_type(value, ty, first_use)
    }

    pub(super) fn block_of(&mut self, function: ValueId, name: Name, span: Span) -> BlockId {
        let forward = self.pending_blocks.entry((function, name)).or_insert_with_key(|(_, name)| {
            let block =
                BasicBlock { name: name.clone(), function: GlobalId::reserved_value(), instructions: Vec::new() };
            Forward { id: self.module.blocks.push(block), undefined_at: Some(span) }
        });
        forward.id
    }

    /// `%name`, as a block.
    pub(super) fn block(&mut self) -> Result<BlockId> {
        let (Token::Local(name), span) = (self.token, self.span) else { return self.expected("a block") };
        self.advance();
        let function = self.body(span)?.address;
        Ok(self.block_of(function, name.name(), span))
    }

    /// `label %name`.
    pub(super) fn label(&mut self) -> Result<BlockId> {
        self.expect_word("label")?;
        self.block()
    }

    pub(super) fn function_body(&mut self, address: ValueId, function: &mut Function) -> Result<()> {
        self.body(self.span)?.address = address;
        self.expect(b'{')?;
        while function.blocks.is_empty() || !self.eat(b'}') {
            if self.eat_word("uselistorder") {
                self.skip_use_list_order()?;
            } else {
                function.blocks.push(self.block_definition(function.result_type)?);
            }
        }
        match first_undefined(&self.body(self.span)?.values) {
            Some((name, span)) => fail(span, format!("use of undefined value '%{name}'")),
            None => Ok(()),
        }
    }

    fn block_definition(&mut self, result_type: TypeId) -> Result<BlockId> {
        let (mut name, span) = (Name::None, self.span);
        if let Token::Label(label) = self.token {
            name = label.name();
            self.advance();
        }
        let body = self.body(span)?;
        let (name, function, address) = (numbered(name, &mut body.next_number, span)?, body.function, body.address);
        let block = self.block_of(address, name.clone(), span);
        if self.pending_blocks[&(address, name.clone())].undefined_at.take().is_none() {
            return fail(span, format!("multiple definition of block '%{name}'"));
        }
        self.module.blocks[block].function = function;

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
            let (mut inst, ty) = self.instruction(block, result_type)?;
            if let Some(record) = old_record.and_then(|kind| self.call_as_record(kind, &inst)) {
                self.group_uses.truncate(first_group);
                records.push(record);
                continue;
            }
            inst.records = std::mem::take(&mut records);
            let ends_block = inst.op.is_terminator();
            let kind = ValueKind::Instruction(Box::new(inst));
            let value = match (self.module.ty(ty), name) {
                (Type::Void, Name::None) => self.module.values.push(Value { ty, name: Name::None, kind }),
                (Type::Void, _) => return fail(span, "instructions returning void cannot have a name"),
                (_, name) => self.define_local(name, ty, kind, span)?,
            };
            self.group_uses[first_group..].iter_mut().for_each(|(owner, _)| *owner = value);
            self.module.blocks[block].instructions.push(value);
            if ends_block {
                return Ok(block);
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
        let wrapped = |&operand: &ValueId| match self.module.value(operand).kind {
            ValueKind::Metadata(md) => Some(md),
            _ => None,
        };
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
