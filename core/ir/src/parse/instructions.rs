//! Parses instructions and works out their types.

use cranelift_entity::packed_option::ReservedValue;

use super::lexer::Token;
use super::{Parser, fail};
use crate::{
    Access, Attachments, Attrs, Call, Constant, Detail, Draft, Flags, InlineAsm, Instruction, Module, Op, Ordering,
    Predicate, RmwOp, TailKind, Type, TypeId, ValueId,
};
use support::{Error, Result, Span, suggest};

impl Parser<'_> {
    pub(super) fn flags(&mut self) -> Flags {
        let recognise = |word: &str| match word {
            "fast" => Some(Flags::FAST),
            "inbounds" => Some(Flags::INBOUNDS | Flags::NUSW),
            _ if word.bytes().any(|byte| byte.is_ascii_uppercase()) => None,
            _ => Flags::all().iter_names().find(|(name, _)| name.eq_ignore_ascii_case(word)).map(|(_, flag)| flag),
        };
        std::iter::from_fn(|| self.eat_keyword(recognise)).collect()
    }

    /// An instruction from its opcode on.
    pub(super) fn instruction(&mut self, function_result: TypeId) -> Result<Instruction> {
        let start = self.span;
        let tail = self.eat_keyword(TailKind::from_name);
        if let Some(name) = self.eat_one_of(&["catchswitch", "catchpad", "catchret", "cleanuppad", "cleanupret"]) {
            return Err(Error::unsupported(format!("the IR instruction {name}")).at(start));
        }
        let Some(op) = self.eat_keyword(Op::from_name).filter(|&op| tail.is_none() || op == Op::Call) else {
            return Err(self.missing_opcode(start));
        };
        let is_atomic = matches!(op, Op::Load | Op::Store) && self.eat_word("atomic");
        let mut inst = Draft::new(op, TypeId::VOID, &[]).flagged(self.flags());
        inst.ty = match op {
            Op::Call | Op::Invoke | Op::CallBr => self.call(&mut inst, tail)?,
            _ if op.is_terminator() => {
                self.terminator(&mut inst, function_result)?;
                TypeId::VOID
            }
            Op::Alloca => self.alloca(&mut inst)?,
            Op::Load | Op::Store | Op::Fence | Op::CmpXchg | Op::AtomicRmw => {
                self.access(&mut inst, is_atomic, start)?
            }
            Op::ExtractValue | Op::InsertValue => self.member_access(&mut inst)?,
            Op::Phi => self.phi(&mut inst)?,
            Op::LandingPad => {
                let ty = self.ty()?;
                inst.detail = Detail::LandingPad { cleanup: self.eat_word("cleanup") };
                while self.eat_one_of(&["catch", "filter"]).is_some() {
                    inst.operands.push(self.typed_constant()?);
                }
                ty
            }
            Op::VaArg => {
                inst.operands.push(self.typed_value()?);
                self.expect(b',')?;
                self.ty()?
            }
            _ if op.is_cast() => {
                let operand = self.typed_value()?;
                inst.operands.push(operand);
                self.expect_word("to")?;
                self.ty()?
            }
            _ => self.computation(&mut inst)?,
        };
        self.finish_draft(&mut inst, start)?;
        let mut inst = Instruction::new(inst);
        while self.eat(b',') {
            let mut one = Attachments::default();
            if !self.attachment(&mut one)? {
                return self.expected("metadata after the comma");
            }
            one.iter().for_each(|(kind, node)| inst.attachments.set(kind, Some(node)));
        }
        Ok(inst)
    }

    fn missing_opcode(&self, start: Span) -> Error {
        let mut error = match self.token {
            Token::Word(word) => suggest::unknown("opcode", word, Op::NAMES.iter().copied()),
            Token::Label(_) | Token::Punct(b'}') => {
                Error::input("").with_help("the block above needs a terminator, such as br or ret")
            }
            _ => Error::input(""),
        };
        "expected instruction opcode".clone_into(&mut error.message);
        error.at(start)
    }

    /// Checks the types of an instruction or a constant expression.
    pub(super) fn finish_draft(&mut self, draft: &mut Draft, start: Span) -> Result<()> {
        self.take_mask(draft, start)?;
        self.module.check_types(draft).map_err(|error| error.at(self.since(start)))
    }

    /// Turns the last operand of a `shufflevector` into its mask.
    fn take_mask(&mut self, inst: &mut Draft, start: Span) -> Result<()> {
        const MAX_LANES: u32 = 1 << 20;
        let (Op::ShuffleVector, &[source, _, mask]) = (inst.op, &inst.operands[..]) else { return Ok(()) };
        let module = &mut *self.module;
        if module.lanes(inst.ty) > Some(MAX_LANES) {
            return fail(start, format!("a shufflevector has at most {MAX_LANES} lanes"));
        }
        let limit = 2 * u64::from(module.lanes(module.value_type(source)).unwrap_or(0));
        let is_mask =
            module.is_vector(module.value_type(mask)) && module.scalar_type(module.value_type(mask)) == TypeId::I32;
        let lanes = if is_mask { module.members(mask) } else { None };
        let pick = |lane: ValueId| match module.as_constant(lane)? {
            Constant::Undef | Constant::Poison => Some(None),
            _ => module.as_uint(lane).filter(|&index| index < limit).map(|index| Some(index as u32)),
        };
        let Some(mask) = lanes.and_then(|lanes| lanes.into_iter().map(pick).collect()) else {
            return fail(self.since(start), "invalid operands for shufflevector");
        };
        inst.operands.pop();
        inst.detail = Detail::Mask(mask);
        Ok(())
    }

    /// Takes a comma that is not the start of an attachment.
    fn eat_operand_comma(&mut self) -> bool {
        self.token == Token::Punct(b',') && !matches!(self.peek_next(), Token::MdName(_)) && self.eat(b',')
    }

    fn typed_values(&mut self, count: usize) -> Result<Vec<ValueId>> {
        let mut values = Vec::with_capacity(count);
        for index in 0..count {
            if index > 0 {
                self.expect(b',')?;
            }
            values.push(self.typed_value()?);
        }
        Ok(values)
    }

    fn terminator(&mut self, inst: &mut Draft, function_result: TypeId) -> Result<()> {
        let start = self.span;
        match inst.op {
            Op::Ret => {
                let ty = self.result_type()?;
                if *self.module.ty(ty) != Type::Void {
                    inst.operands.push(self.value(ty)?);
                }
                if ty != function_result {
                    let wanted = self.module.show_type(function_result);
                    return fail(start, format!("value doesn't match function result type '{wanted}'"));
                }
            }
            Op::Br if self.token == Token::Word("label") => inst.blocks.push(self.label()?),
            Op::Br => {
                let (condition, boolean) = (self.typed_value()?, self.module.int_type(1));
                inst.operands.push(self.with_type(condition, boolean, start)?);
                for _ in 0..2 {
                    self.expect(b',')?;
                    inst.blocks.push(self.label()?);
                }
            }
            Op::Switch => {
                inst.operands.push(self.typed_value()?);
                self.expect(b',')?;
                inst.blocks.push(self.label()?);
                self.expect(b'[')?;
                while !self.eat(b']') {
                    inst.operands.push(self.typed_constant()?);
                    self.expect(b',')?;
                    inst.blocks.push(self.label()?);
                }
            }
            Op::IndirectBr => {
                inst.operands.push(self.typed_value()?);
                self.expect(b',')?;
                self.expect(b'[')?;
                inst.blocks = self.list(b']', Self::label)?;
            }
            Op::Resume => inst.operands.push(self.typed_value()?),
            _ => {}
        }
        Ok(())
    }

    fn phi(&mut self, inst: &mut Draft) -> Result<TypeId> {
        let ty = self.ty()?;
        let mut more = self.token == Token::Punct(b'[');
        while more {
            self.expect(b'[')?;
            inst.operands.push(self.value(ty)?);
            self.expect(b',')?;
            inst.blocks.push(self.block()?);
            self.expect(b']')?;
            more = self.eat_operand_comma();
        }
        Ok(ty)
    }

    fn alloca(&mut self, inst: &mut Draft) -> Result<TypeId> {
        let (ty, mut align, mut space) = (self.ty()?, 0, 0);
        inst.operands = vec![self.module.i32(1)];
        let states_count = !matches!(self.peek_next(), Token::Word("align" | "addrspace"));
        if states_count && self.eat_operand_comma() {
            inst.operands = vec![self.typed_value()?];
        }
        if self.eat_comma_and("align") {
            align = self.alignment()?;
        }
        if self.eat_comma_and("addrspace") {
            space = self.address_space_number()?;
        }
        inst.detail = Detail::Alloca { ty, align };
        Ok(self.module.ptr_type(space))
    }

    fn ordering(&mut self) -> Result<Ordering> {
        self.eat_keyword(Ordering::from_name).map_or_else(|| self.expected("an atomic ordering"), Ok)
    }

    fn access(&mut self, inst: &mut Draft, is_atomic: bool, start: Span) -> Result<TypeId> {
        let mut access = Access::default();
        let mut ty = TypeId::VOID;
        match inst.op {
            Op::Load => {
                ty = self.ty()?;
                self.expect(b',')?;
                inst.operands = self.typed_values(1)?;
            }
            Op::Store => inst.operands = self.typed_values(2)?,
            Op::CmpXchg => {
                inst.operands = self.typed_values(3)?;
                let fields = [self.module.value_type(inst.operands[1]), self.module.int_type(1)].into();
                ty = self.module.intern_type(Type::Struct { fields, packed: false });
            }
            Op::AtomicRmw => {
                access.operation = self.eat_keyword(RmwOp::from_name);
                if access.operation.is_none() {
                    return self.expected("the operation of atomicrmw");
                }
                inst.operands = self.typed_values(2)?;
                ty = self.module.value_type(inst.operands[1]);
            }
            _ => {}
        }
        if is_atomic || !matches!(inst.op, Op::Load | Op::Store) {
            if self.eat_word("syncscope") {
                let name = self.in_parens(Self::string)?;
                access.scope = self.module.sync_scope(&name);
            }
            access.ordering = Some(self.ordering()?);
            access.failure_ordering = (inst.op == Op::CmpXchg).then(|| self.ordering()).transpose()?;
        }
        access.align = self.eat_comma_and("align").then(|| self.alignment()).transpose()?.unwrap_or(0);
        if is_atomic && access.align == 0 {
            return fail(self.since(start), format!("atomic {} must have explicit non-zero alignment", inst.op.name()));
        }
        inst.detail = Detail::Access(access);
        Ok(ty)
    }

    fn member_access(&mut self, inst: &mut Draft) -> Result<TypeId> {
        inst.operands = self.typed_values(if inst.op == Op::InsertValue { 2 } else { 1 })?;
        self.expect(b',')?;
        let mut indices = vec![self.integer()?];
        while self.eat_operand_comma() {
            indices.push(self.integer()?);
        }
        let whole = self.module.value_type(inst.operands[0]);
        let member = self.module.indexed_member(whole, &indices).filter(|_| inst.op == Op::ExtractValue);
        inst.detail = Detail::Indices(indices);
        Ok(member.unwrap_or(whole))
    }

    /// An instruction whose type follows from its operands.
    fn computation(&mut self, inst: &mut Draft) -> Result<TypeId> {
        let op = inst.op;
        if op.is_comparison() {
            let Some(predicate) = self.eat_keyword(|name| Predicate::from_name(name, op == Op::FCmp)) else {
                return self.expected("a predicate");
            };
            inst.detail = Detail::Predicate(predicate);
        } else if op == Op::GetElementPtr {
            inst.detail = Detail::Source(self.ty()?);
            self.expect(b',')?;
        }
        inst.operands = self.typed_values(match op {
            Op::Select | Op::InsertElement | Op::ShuffleVector => 3,
            Op::ExtractElement => 2,
            _ => 1,
        })?;
        if op.is_comparison() || op.is_binary() {
            self.expect(b',')?;
            inst.operands.push(self.value(self.module.value_type(inst.operands[0]))?);
        }
        while op == Op::GetElementPtr && self.eat_operand_comma() {
            inst.operands.push(self.typed_value()?);
        }
        Ok(self.result_of(op, &inst.operands))
    }

    /// The type that such an operation has if its operands are sound.
    pub(super) fn result_of(&mut self, op: Op, operands: &[ValueId]) -> TypeId {
        let module = &mut *self.module;
        let types: Vec<TypeId> = operands.iter().map(|&operand| module.value_type(operand)).collect();
        match (op, &types[..]) {
            (Op::ICmp | Op::FCmp, &[ty, _]) => module.shaped_like(ty, TypeId::I1),
            (Op::Select, &[_, ty, _]) => ty,
            (Op::ExtractElement, &[vector, _]) => module.scalar_type(vector),
            (Op::ShuffleVector, &[vector, _, mask]) => module.shaped_like(mask, module.scalar_type(vector)),
            (Op::GetElementPtr, [_, ..]) => module.gep_type(operands),
            _ => types.first().copied().unwrap_or(TypeId::VOID),
        }
    }

    fn call(&mut self, inst: &mut Draft, tail: Option<TailKind>) -> Result<TypeId> {
        let (calling_conv, result_attrs) = (self.calling_conv()?, self.result_attributes()?);
        let space = self.address_space()?.unwrap_or(0);
        let (stated, start) = (self.result_type()?, self.span);
        let pointer = self.module.ptr_type(space);
        let callee = if self.eat_word("asm") { self.inline_asm()? } else { self.value(pointer)? };
        self.expect(b'(')?;
        let arguments = self.list(b')', Self::argument)?;
        if tail != Some(TailKind::MustTail) && arguments.iter().any(Option::is_none) {
            return fail(self.since(start), "only a musttail call can pass on '...'");
        }
        let arg_attrs;
        (inst.operands, arg_attrs) = arguments.into_iter().flatten().unzip();
        let given: Box<[TypeId]> = inst.operands.iter().map(|&operand| self.module.value_type(operand)).collect();
        let (signature, result) = match self.module.ty(stated) {
            Type::Function { result, .. } => (stated, *result),
            _ => (self.module.intern_type(Type::Function { result: stated, params: given, variadic: false }), stated),
        };
        // The caller fills in the owner of the groups, once the call has a value.
        let attrs = self.attributes_and_groups(ValueId::reserved_value())?;
        let bundles = if self.eat(b'[') { self.list(b']', Self::bundle)? } else { Vec::new() };
        if inst.op != Op::Call {
            self.expect_word("to")?;
            inst.blocks.push(self.label()?);
            if inst.op == Op::Invoke {
                self.expect_word("unwind")?;
                inst.blocks.push(self.label()?);
            } else {
                self.expect(b'[')?;
                inst.blocks.extend(self.list(b']', Self::label)?);
            }
        }
        inst.operands.extend(bundles.iter().flat_map(|(_, values)| values));
        inst.operands.push(callee);
        let bundles = bundles.into_iter().map(|(tag, values)| (tag, values.len())).collect();
        let call = Call { signature, calling_conv, tail, attrs, result_attrs, arg_attrs, bundles };
        inst.detail = Detail::Call(Box::new(call));
        Ok(result)
    }

    /// `None` for the `...` of a `musttail` call.
    fn argument(&mut self) -> Result<Option<(ValueId, Attrs)>> {
        if self.eat_token(Token::Ellipsis) {
            return Ok(None);
        }
        let ty = self.ty()?;
        if *self.module.ty(ty) == Type::Metadata {
            let md = self.metadata()?;
            return Ok(Some((self.module.metadata_value(md), Attrs::default())));
        }
        let attrs = self.param_attributes()?;
        Ok(Some((self.value(ty)?, attrs)))
    }

    fn bundle(&mut self) -> Result<(Box<str>, Vec<ValueId>)> {
        let tag = self.string()?;
        self.expect(b'(')?;
        Ok((tag, self.list(b')', Self::argument)?.into_iter().flatten().map(|(value, _)| value).collect()))
    }

    fn inline_asm(&mut self) -> Result<ValueId> {
        let mut keywords = vec!["sideeffect", "alignstack", "inteldialect", "unwind"];
        keywords.retain(|word| self.eat_word(word));
        let text = self.string()?;
        self.expect(b',')?;
        let constraints = self.string()?;
        Ok(self.module.inline_asm_value(InlineAsm { text, constraints, keywords }))
    }
}

impl Module {
    /// Gives each access that states no alignment that of its type, now that all types are known.
    pub(super) fn fill_in_alignments(&mut self) {
        for inst in self.values.keys() {
            let implied = match (self.instruction(inst).map(|inst| (inst.op, &inst.detail)), self.accessed_type(inst)) {
                (Some((_, &Detail::Alloca { ty, align: 0 })), _) => self.preferred_align(ty),
                (Some((Op::Load | Op::Store, Detail::Access(Access { align: 0, .. }))), Some(ty)) => self.abi_align(ty),
                (Some((_, Detail::Access(Access { align: 0, .. }))), Some(ty)) => self.store_size(ty),
                _ => continue,
            };
            self.set_align(inst, implied);
        }
    }
}
