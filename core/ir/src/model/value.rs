//! Values of every kind, and the questions that can be asked of any of them.

use crate::{
    BlockId, Constant, Detail, Flags, GlobalId, Instruction, MdId, Module, Name, Op, Param, SyncScope, TypeId, Use,
    ValueId,
};

#[derive(Clone, Debug)]
pub struct Value {
    pub ty: TypeId,
    /// For arguments and instructions. A global's name is in its [`Global`](crate::Global).
    pub name: Name,
    pub kind: ValueKind,
    /// The oldest first, which is the reverse of LLVM's order.
    pub(crate) uses: Vec<Use>,
}

#[derive(Clone, Debug)]
pub enum ValueKind {
    Global(GlobalId),
    Argument {
        function: GlobalId,
        index: u32,
    },
    Instruction(Box<Instruction>),
    Constant(Constant),
    InlineAsm(Box<InlineAsm>),
    /// Metadata passed to an intrinsic.
    Metadata(MdId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    pub text: Box<str>,
    pub constraints: Box<str>,
    /// Those of `sideeffect`, `alignstack`, `inteldialect` and `unwind` that it has.
    pub keywords: Vec<&'static str>,
}

/// What an instruction and a constant expression have in common.
#[derive(Clone, Copy, Debug)]
pub struct Operation<'a> {
    pub op: Op,
    pub flags: Flags,
    pub operands: &'a [ValueId],
    /// The source element type of a `getelementptr`.
    pub source: Option<TypeId>,
}

impl Module {
    pub(crate) fn add_value(&mut self, ty: TypeId, kind: ValueKind) -> ValueId {
        self.values.push(Value { ty, name: Name::None, kind, uses: Vec::new() })
    }

    pub fn value(&self, value: ValueId) -> &Value {
        &self.values[value]
    }

    #[inline]
    pub fn value_type(&self, value: ValueId) -> TypeId {
        self.values[value].ty
    }

    /// The name of an argument, instruction or global, if it is not just numbered.
    pub fn value_name(&self, value: ValueId) -> Option<&str> {
        match self.as_global(value) {
            Some(global) => self.global(global).name.text(),
            None => self.values[value].name.text(),
        }
    }

    /// The address space that a value points into; `None` if it is no pointer.
    pub fn address_space(&self, value: ValueId) -> Option<u32> {
        self.type_address_space(self.value_type(value))
    }

    #[inline]
    pub fn as_global(&self, value: ValueId) -> Option<GlobalId> {
        match self.values[value].kind {
            ValueKind::Global(global) => Some(global),
            _ => None,
        }
    }

    pub fn is_argument(&self, value: ValueId) -> bool {
        matches!(self.values[value].kind, ValueKind::Argument { .. })
    }

    /// The parameter that an argument is.
    pub fn as_param(&self, value: ValueId) -> Option<&Param> {
        match self.values[value].kind {
            ValueKind::Argument { function, index } => self.function(function)?.params.get(index as usize),
            _ => None,
        }
    }

    #[inline]
    pub fn instruction(&self, value: ValueId) -> Option<&Instruction> {
        match &self.values[value].kind {
            ValueKind::Instruction(instruction) => Some(instruction),
            _ => None,
        }
    }

    /// An instruction or a constant expression.
    #[inline]
    pub fn operation(&self, value: ValueId) -> Option<Operation<'_>> {
        match &self.values[value].kind {
            ValueKind::Instruction(inst) => {
                let source = if let Detail::Source(ty) = inst.detail { Some(ty) } else { None };
                Some(Operation { op: inst.op, flags: inst.flags, operands: &inst.operands, source })
            }
            ValueKind::Constant(Constant::Expr { op, flags, operands, source, .. }) => {
                Some(Operation { op: *op, flags: *flags, operands, source: *source })
            }
            _ => None,
        }
    }

    /// The opcode of an instruction or a constant expression.
    #[inline]
    pub fn op(&self, value: ValueId) -> Option<Op> {
        self.operation(value).map(|operation| operation.op)
    }

    /// The operands of an instruction or a constant expression, if it has this opcode and so many of them.
    pub fn as_op<const N: usize>(&self, value: ValueId, op: Op) -> Option<[ValueId; N]> {
        self.operation(value).filter(|operation| operation.op == op)?.operands.try_into().ok()
    }

    /// The flags of an instruction or a constant expression. Other values have none.
    pub fn flags(&self, value: ValueId) -> Flags {
        self.operation(value).map_or(Flags::empty(), |operation| operation.flags)
    }

    /// The block that an instruction stands in. `None` for other values, and for an instruction that stands nowhere.
    #[inline]
    pub fn block_of(&self, value: ValueId) -> Option<BlockId> {
        self.instruction(value).filter(|inst| inst.is_placed()).map(|inst| inst.parent)
    }

    /// The function that an argument or instruction belongs to.
    pub fn owner(&self, value: ValueId) -> Option<GlobalId> {
        match &self.values[value].kind {
            ValueKind::Argument { function, .. } => Some(*function),
            _ => Some(self[self.block_of(value)?].function),
        }
    }

    /// The one value that stands for this metadata among the arguments of a call.
    pub fn metadata_value(&mut self, md: MdId) -> ValueId {
        if let Some(&known) = self.metadata_values.get(&md) {
            return known;
        }
        let value = self.add_value(TypeId::METADATA, ValueKind::Metadata(md));
        self.metadata_values.insert(md, value);
        value
    }

    pub fn as_metadata(&self, value: ValueId) -> Option<MdId> {
        match self.values[value].kind {
            ValueKind::Metadata(md) => Some(md),
            _ => None,
        }
    }

    /// The one value that is this inline assembly.
    pub fn inline_asm_value(&mut self, asm: InlineAsm) -> ValueId {
        if let Some(&known) = self.inline_asm_values.get(&asm) {
            return known;
        }
        let value = self.add_value(TypeId::PTR, ValueKind::InlineAsm(Box::new(asm.clone())));
        self.inline_asm_values.insert(asm, value);
        value
    }

    pub fn as_inline_asm(&self, value: ValueId) -> Option<&InlineAsm> {
        match &self.values[value].kind {
            ValueKind::InlineAsm(asm) => Some(asm),
            _ => None,
        }
    }

    /// The sync scope of this name, which is added if it is new.
    pub fn sync_scope(&mut self, name: &str) -> SyncScope {
        match name {
            "singlethread" => SyncScope::SINGLE_THREAD,
            "" => SyncScope::SYSTEM,
            _ => SyncScope(2 + position_or_push(&mut self.sync_scopes, name)),
        }
    }

    /// Empty for [`SyncScope::SYSTEM`].
    pub fn sync_scope_name(&self, scope: SyncScope) -> &str {
        match scope {
            SyncScope::SINGLE_THREAD => "singlethread",
            SyncScope::SYSTEM => "",
            SyncScope(number) => &self.sync_scopes[number as usize - 2],
        }
    }

    /// The names of the scopes from number 2 on.
    pub fn named_sync_scopes(&self) -> impl Iterator<Item = &str> + Clone {
        self.sync_scopes.iter().map(|name| &**name)
    }
}

pub(crate) fn position_or_push(names: &mut Vec<Box<str>>, name: &str) -> u32 {
    let position = names.iter().position(|known| &**known == name).unwrap_or_else(|| {
        names.push(name.into());
        names.len() - 1
    });
    position as u32
}
