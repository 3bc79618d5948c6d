//! Parses instructions and works out their types.

use cranelift_entity::packed_option::ReservedValue;

use super::lexer::Token;
use super::{Parser, fail};
use crate::{
    Access, Attrs, Call, Constant, Detail, Draft, Flags, InlineAsm, Instruction, Module, Op, Ordering, Predicate,
    RmwOp, TailKind, Type, TypeId, ValueId,
};
use support::{Error, Result, Span};

impl Parser<'_> {
    pub(super) fn flags(&mut self) -> Flags {
        let recognise = |word: &str| match word {
            "fast" => Some(Flags::FAST),
            "inbounds" => Some(Flags::INBOUNDS | Flags::NUSW),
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
            return fail(start, "expected instruction opcode");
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
            Op::ExtractValue | Op::InsertValue => self.member_access(&mut inst, start)?,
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
                let ty = self.ty()?;
                self.check_cast(op, operand, ty, start)?;
                ty
            }
            _ => self.computation(&mut inst, start)?,
        };
        self.take_mask(&mut inst, start)?;
        let mut inst = Instruction::new(inst);
        while self.eat(b',') {
            if !self.attachment(&mut inst.attachments)? {
                return self.expected("metadata after the comma");
            }
        }
        Ok(inst)
    }

    /// Turns the last operand of a `shufflevector` into its mask.
    pub(super) fn take_mask(&mut self, inst: &mut Draft, start: Span) -> Result<()> {
        const MAX_LANES: u32 = 1 << 20;
        let (Op::ShuffleVector, &[source, _, mask]) = (inst.op, &inst.operands[..]) else { return Ok(()) };
        let module = &mut *self.module;
        if module.lanes(inst.ty) > Some(MAX_LANES) {
            return fail(start, format!("a shufflevector has at most {MAX_LANES} lanes"));
        }
        let limit = 2 * u64::from(module.lanes(module.value_type(source)).unwrap_or(0));
        let lanes = module.members(mask).filter(|_| module.scalar_type(module.value_type(mask)) == TypeId::I32);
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
        while self.eat_operand_comma() {
            if self.eat_word("align") {
                align = self.alignment()?;
            } else if let Some(stated) = self.address_space()? {
                space = stated;
            } else {
                inst.operands = vec![self.typed_value()?];
            }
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
        let address = inst.operands.get(usize::from(inst.op == Op::Store));
        if address.is_some_and(|&address| !matches!(self.module.ty(self.module.value_type(address)), Type::Ptr(_))) {
            return fail(self.since(start), format!("the address of {} must be a pointer", inst.op.name()));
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
        inst.detail = Detail::Access(access);
        Ok(ty)
    }

    fn member_access(&mut self, inst: &mut Draft, start: Span) -> Result<TypeId> {
        inst.operands = self.typed_values(if inst.op == Op::InsertValue { 2 } else { 1 })?;
        let whole = self.module.value_type(inst.operands[0]);
        let (mut member, mut indices) = (whole, Vec::new());
        while self.eat_operand_comma() {
            let index: u32 = self.integer()?;
            let Some(next) = self.module.member_type(member, index.into()) else {
                return fail(self.since(start), "invalid index");
            };
            member = next;
            indices.push(index);
        }
        if indices.is_empty() {
            return self.expected("an index");
        }
        inst.detail = Detail::Indices(indices);
        match inst.operands.get(1) {
            Some(&inserted) => self.with_type(inserted, member, self.since(start)).map(|_| whole),
            None => Ok(member),
        }
    }

    /// An instruction whose type follows from its operands.
    fn computation(&mut self, inst: &mut Draft, start: Span) -> Result<TypeId> {
        let mut source = None;
        let is_comparison = matches!(inst.op, Op::ICmp | Op::FCmp);
        if is_comparison {
            let Some(predicate) = self.eat_keyword(|name| Predicate::from_name(name, inst.op == Op::FCmp)) else {
                return self.expected("a predicate");
            };
            inst.detail = Detail::Predicate(predicate);
        } else if inst.op == Op::GetElementPtr {
            let ty = self.ty()?;
            (source, inst.detail) = (Some(ty), Detail::Source(ty));
            self.expect(b',')?;
        }
        let ty = self.ty()?;
        inst.operands.push(self.value(ty)?);
        if is_comparison || inst.op.is_binary() {
            self.expect(b',')?;
            inst.operands.push(self.value(ty)?);
        }
        while self.eat_operand_comma() {
            inst.operands.push(self.typed_value()?);
        }
        self.result_of(inst.op, &inst.operands, source, start)
    }

    pub(super) fn result_of(
        &mut self,
        op: Op,
        operands: &[ValueId],
        source: Option<TypeId>,
        start: Span,
    ) -> Result<TypeId> {
        let module = &*self.module;
        let types: Vec<TypeId> = operands.iter().map(|&operand| module.value_type(operand)).collect();
        let is_vector = |ty: TypeId| matches!(module.ty(ty), Type::Vector { .. });
        let is_int = |ty: TypeId| module.int_bits(module.scalar_type(ty)).is_some();
        let is_float = |ty: TypeId| matches!(module.ty(module.scalar_type(ty)), Type::Float(_));
        let is_pointer = |ty: TypeId| module.type_address_space(ty).is_some();
        let wants_float = matches!(op, Op::FAdd | Op::FSub | Op::FMul | Op::FDiv | Op::FRem);
        Ok(match (op, &types[..]) {
            (Op::Freeze, &[ty]) => ty,
            (Op::FNeg, &[ty]) if is_float(ty) => ty,
            (_, &[a, b]) if op.is_binary() && a == b && if wants_float { is_float(a) } else { is_int(a) } => a,
            (Op::ICmp | Op::FCmp, &[ty, _])
                if if op == Op::FCmp { is_float(ty) } else { is_int(ty) || is_pointer(ty) } =>
            {
                let boolean = self.module.int_type(1);
                self.module.shaped_like(ty, boolean)
            }
            (Op::Select, &[condition, a, b]) if a == b && module.int_bits(module.scalar_type(condition)) == Some(1) => {
                a
            }
            (Op::ExtractElement, &[vector, index]) if is_vector(vector) && is_int(index) => module.scalar_type(vector),
            (Op::InsertElement, &[vector, lane, _]) if is_vector(vector) && module.scalar_type(vector) == lane => {
                vector
            }
            (Op::ShuffleVector, &[a, b, mask]) if a == b && is_vector(a) && is_vector(mask) => {
                let lane = module.scalar_type(a);
                self.module.shaped_like(mask, lane)
            }
            (Op::GetElementPtr, &[base, ref indices @ ..])
                if is_pointer(base) && indices.iter().all(|&ty| is_int(ty)) && self.indexes_into(source, operands) =>
            {
                self.module.gep_type(operands)
            }
            _ => return fail(self.since(start), format!("invalid operands for {}", op.name())),
        })
    }

    /// Whether each index after the first picks a member.
    fn indexes_into(&self, source: Option<TypeId>, operands: &[ValueId]) -> bool {
        let module = &*self.module;
        let step = |ty: TypeId, &index: &ValueId| match module.ty(ty) {
            Type::Struct { .. } if !module.is_zero(index) => {
                module.member_type(ty, module.as_uint(module.splat_or_self(index))?)
            }
            _ => module.member_type(ty, 0),
        };
        source.and_then(|source| operands.iter().skip(2).try_fold(source, step)).is_some()
    }

    pub(super) fn check_cast(&self, op: Op, operand: ValueId, to: TypeId, start: Span) -> Result<()> {
        use Type::{Float, Int, Ptr};
        let module = &*self.module;
        let from = module.value_type(operand);
        let is_valid = match (op, module.ty(module.scalar_type(from)), module.ty(module.scalar_type(to))) {
            (Op::Trunc, Int(a), Int(b)) => a > b,
            (Op::ZExt | Op::SExt, Int(a), Int(b)) => a < b,
            (Op::FpTrunc, Float(a), Float(b)) => a.bits() > b.bits(),
            (Op::FpExt, Float(a), Float(b)) => a.bits() < b.bits(),
            (Op::FpToUi | Op::FpToSi, Float(_), Int(_)) | (Op::UiToFp | Op::SiToFp, Int(_), Float(_)) => true,
            (Op::PtrToInt | Op::PtrToAddr, Ptr(_), Int(_)) | (Op::IntToPtr, Int(_), Ptr(_)) => true,
            (Op::AddrSpaceCast, Ptr(a), Ptr(b)) => a != b,
            (Op::BitCast, Ptr(a), Ptr(b)) => a == b,
            (Op::BitCast, Int(_) | Float(_), Int(_) | Float(_)) => module.size_in_bits(from) == module.size_in_bits(to),
            _ => false,
        };
        if is_valid {
            return Ok(());
        }
        let (from, to) = (module.show_type(from), module.show_type(to));
        fail(self.since(start), format!("invalid cast opcode for cast from '{from}' to '{to}'"))
    }

    fn call(&mut self, inst: &mut Draft, tail: Option<TailKind>) -> Result<TypeId> {
        let (calling_conv, result_attrs) = (self.calling_conv()?, self.attributes()?);
        let space = self.address_space()?.unwrap_or(0);
        let (stated, start) = (self.result_type()?, self.span);
        let pointer = self.module.ptr_type(space);
        let callee = if self.eat_word("asm") { self.inline_asm()? } else { self.value(pointer)? };
        self.expect(b'(')?;
        let arg_attrs;
        (inst.operands, arg_attrs) = self.list(b')', Self::argument)?.into_iter().flatten().unzip();
        let given: Box<[TypeId]> = inst.operands.iter().map(|&operand| self.module.value_type(operand)).collect();
        let (signature, result) = match self.module.ty(stated) {
            Type::Function { result, params, variadic }
                if *params == given || (*variadic && given.starts_with(params)) =>
            {
                (stated, *result)
            }
            Type::Function { .. } => return fail(self.since(start), "the arguments do not match the function's type"),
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
        let attrs = self.attributes()?;
        Ok(Some((self.value(ty)?, attrs)))
    }

    fn bundle(&mut self) -> Result<(Box<str>, Vec<ValueId>)> {
        let tag = self.string()?;
        self.expect(b'(')?;
        Ok((tag, self.list(b')', Self::argument)?.into_iter().flatten().map(|(value, _)| value).collect()))
    }

    fn inline_asm(&mut self) -> Result<ValueId> {
        let keywords =
            std::iter::from_fn(|| self.eat_one_of(&["sideeffect", "alignstack", "inteldialect", "unwind"])).collect();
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
