//! Parses a function's body: its blocks, the names within it, and its debug records.

use cranelift_entity::packed_option::ReservedValue;

use super::lexer::Token;
use super::{Forward, Forwards, Parser, fail, numbered, undefined};
use crate::{
    BasicBlock, BlockId, DebugRecord, GlobalId, Instruction, Local, Name, Pos, RecordKind, TypeId, ValueId, ValueKind,
};
use support::{Result, Span};

pub(super) struct Body {
    function: GlobalId,
    locals: Forwards<Name, Local>,
    next_number: u32,
}

impl Body {
    pub fn new(function: GlobalId) -> Body {
        Body { function, locals: Forwards::default(), next_number: 0 }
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
        match body.locals.get(&name).map(|known| known.id) {
            Some(Local::Value(known)) => return Ok(known),
            Some(Local::Block(_)) => return fail(span, format!("'%{name}' is a block, not a value")),
            None => {}
        }
        body.locals.insert(name, Forward { id: Local::Value(id), undefined_at: Some(span) });
        let kind = ValueKind::Argument { function: body.function, index: u32::MAX };
        Ok(self.module.add_value(ty, kind))
    }

    /// Enters a definition, and gives what has stood for it in earlier uses.
    fn define(&mut self, name: &Name, local: Local, span: Span) -> Result<Option<Local>> {
        match self.body(span)?.locals.insert(name.clone(), Forward { id: local, undefined_at: None }) {
            Some(Forward { undefined_at: None, .. }) => {
                fail(span, format!("multiple definition of local value named '%{name}'"))
            }
            earlier => Ok(earlier.map(|earlier| earlier.id)),
        }
    }

    /// Gives `value` its name, and the uses that came before it.
    pub(super) fn define_local(&mut self, name: Name, value: ValueId, span: Span) -> Result<()> {
        let name = numbered(name, &mut self.body(span)?.next_number, span)?;
        let ty = self.module.value_type(value);
        match self.define(&name, Local::Value(value), span)? {
            Some(Local::Value(earlier)) if self.module.value_type(earlier) == ty => {
                self.module.replace_uses(earlier, value)
            }
            Some(Local::Value(earlier)) => {
                let (used, ty) = (self.module.show_type(self.module.value_type(earlier)), self.module.show_type(ty));
                return fail(span, format!("'%{name}' has type '{ty}', but is used further up as '{used}'"));
            }
            Some(Local::Block(_)) => return fail(span, format!("'%{name}' is used further up as a block")),
            None => {}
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
        let block = self.block_of(self.module[function].value, name.name(), span);
        let first_use = Forward { id: Local::Block(block), undefined_at: Some(span) };
        match self.body(span)?.locals.entry(name.name()).or_insert(first_use).id {
            Local::Block(block) => Ok(block),
            Local::Value(_) => fail(span, format!("'%{}' is not a basic block", name.name())),
        }
    }

    /// `label %name`.
    pub(super) fn label(&mut self) -> Result<BlockId> {
        self.expect_word("label")?;
        self.block()
    }

    pub(super) fn function_body(&mut self, function: GlobalId) -> Result<()> {
        self.expect(b'{')?;
        if self.token == Token::Punct(b'}') {
            return fail(self.span, "function body requires at least one basic block");
        }
        self.block_definition(function)?;
        while !matches!(self.token, Token::Punct(b'}') | Token::Word("uselistorder")) {
            self.block_definition(function)?;
        }
        while !self.eat(b'}') {
            let start = self.span;
            self.expect_word("uselistorder")?;
            self.use_order(start)?;
        }
        // llc reports the first by name.
        let locals = &self.body(self.span)?.locals;
        let Some((name, span)) = locals.iter().filter_map(|(name, it)| Some((name, it.undefined_at?))).min() else {
            return Ok(());
        };
        let is_block = |local: &Forward<Local>| matches!(local.id, Local::Block(_));
        let defined =
            locals.iter().filter(|(_, it)| it.undefined_at.is_none() && is_block(it) == is_block(&locals[name]));
        Err(undefined("value", '%', name, defined.map(|(name, _)| name)).at(span))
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
        self.pending_blocks[&(address, name.clone())].undefined_at = None;
        if let Some(Local::Value(_)) = self.define(&name, Local::Block(block), span)? {
            return fail(span, format!("'%{name}' is used further up as a value"));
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
            let first_group = self.group_uses.len();
            let inst = self.instruction(result_type)?;
            if self.calls_debug_intrinsic(&inst) {
                self.note_debug_form(false, span)?;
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
        self.note_debug_form(true, start)?;
        self.advance();
        self.expect(b'(')?;
        let operands = self.list(b')', Self::metadata)?;
        if operands.len() != kind.operand_count() {
            return fail(self.since(start), format!("this record takes {} operands", kind.operand_count()));
        }
        Ok(DebugRecord { kind, operands })
    }

    fn calls_debug_intrinsic(&self, inst: &Instruction) -> bool {
        let takes_metadata = inst.args().first().is_some_and(|&first| self.module.as_metadata(first).is_some());
        let is_callee = |name: &&str| {
            let global = self.pending_globals.get(&Name::Text(format!("llvm.dbg.{name}").into()));
            global.is_some_and(|global| Some(global.id) == inst.called())
        };
        takes_metadata && RecordKind::NAMES.iter().any(is_callee)
    }

    fn note_debug_form(&mut self, is_record: bool, span: Span) -> Result<()> {
        if self.has_debug_records.replace(is_record) == Some(!is_record) {
            return fail(span, "a module cannot have both debug records and calls of llvm.dbg intrinsics");
        }
        Ok(())
    }
}
