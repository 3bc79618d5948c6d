//! What is known about where a pointer points: its constant offset, its object, and how much of that can be read.

use super::{Detail, GlobalKind, Linkage, Module, Op, Operation, Type, ValueId, ValueKind, sign_extend};

/// How far LLVM follows a pointer back.
pub const MAX_POINTER_STEPS: u32 = 10;

/// What one index of a `getelementptr` adds to the address.
#[derive(Clone, Copy, Debug)]
pub enum GepStep {
    /// The offset of a struct's field.
    Field(u64),
    Scaled {
        index: ValueId,
        stride: u64,
    },
}

impl Module {
    /// The pointer behind casts and offsets of zero.
    pub fn without_pointer_casts(&self, pointer: ValueId) -> ValueId {
        let source = |&pointer: &ValueId| {
            let operation = self.operation(pointer)?;
            let (&base, indices) = operation.operands.split_first()?;
            let is_cast = matches!(operation.op, Op::BitCast | Op::AddrSpaceCast | Op::GetElementPtr);
            (is_cast && self.is_ptr(self.value_type(base)) && indices.iter().all(|&it| self.is_zero(it)))
                .then_some(base)
        };
        // Unreachable code can make them a cycle.
        std::iter::successors(Some(pointer), source).take(self.values.len()).last().unwrap_or(pointer)
    }

    /// One step for each index of a `getelementptr`.
    pub fn gep_steps(&self, gep: Operation<'_>) -> impl Iterator<Item = GepStep> {
        let mut current = gep.source;
        gep.operands.iter().skip(1).enumerate().map_while(move |(position, &index)| {
            let ty = current?;
            if position == 0 {
                return Some(GepStep::Scaled { index, stride: self.alloc_size(ty) });
            }
            let number = self.as_uint(self.splat_or_self(index)).unwrap_or(0);
            current = self.member_type(ty, number);
            Some(match self.ty(ty) {
                Type::Struct { .. } => GepStep::Field(*self.field_offsets(ty).get(number as usize)?),
                Type::Vector { .. } => GepStep::Scaled { index, stride: self.store_size(current?) },
                _ => GepStep::Scaled { index, stride: self.alloc_size(current?) },
            })
        })
    }

    /// The bytes that a `getelementptr` with constant indices adds.
    pub fn constant_gep_offset(&self, gep: Operation<'_>) -> Option<i64> {
        let mut offset = 0i128;
        for step in self.gep_steps(gep) {
            offset = offset.wrapping_add(match step {
                GepStep::Field(bytes) => bytes.into(),
                GepStep::Scaled { index, stride } => self.as_signed(index)?.wrapping_mul(stride.into()),
            });
        }
        Some(sign_extend(offset, self.layout.index_bits(self.address_space(*gep.operands.first()?)?)) as i64)
    }

    /// The argument that a call's result points into, if that is known.
    pub fn aliased_argument(&self, call: ValueId, keeps_null: bool) -> Option<ValueId> {
        let inst = self.instruction(call)?;
        let callee = self.callee(call).map(|callee| self.global(callee));
        let params = callee.and_then(|callee| callee.as_function()).map_or(&[][..], |function| &function.params);
        let returned = inst.as_call()?.arg_attrs.iter().position(|attrs| attrs.has("returned"));
        let position =
            returned.or_else(|| params.iter().position(|param| param.attrs.has("returned"))).or_else(|| {
                let name = callee?.name().strip_prefix("llvm.")?;
                let always = [
                    "launder.invariant.group",
                    "strip.invariant.group",
                    "amdgcn.make.buffer.rsrc",
                    "threadlocal.address",
                ];
                (always.iter().any(|stem| name.starts_with(stem)) || (!keeps_null && name.starts_with("ptrmask")))
                    .then_some(0)
            })?;
        inst.operands.get(position).copied()
    }

    /// The object that a pointer was derived from, looking through at most [`MAX_POINTER_STEPS`] offsets, casts and aliases.
    pub fn underlying_object(&self, mut pointer: ValueId) -> ValueId {
        let is_pointer = |value: &ValueId| matches!(self.ty(self.value_type(*value)), Type::Ptr(_));
        for _ in 0..MAX_POINTER_STEPS {
            let next = match (self.operation(pointer), self.as_global(pointer).map(|global| self.global(global))) {
                (Some(Operation { op: Op::GetElementPtr | Op::BitCast | Op::AddrSpaceCast, operands, .. }), _) => {
                    operands.first().copied().filter(is_pointer)
                }
                (Some(Operation { op: Op::Phi, operands: &[only], .. }), _) => Some(only),
                (_, Some(global)) => match global.kind {
                    GlobalKind::Alias { aliasee } if !global.linkage.is_interposable() => Some(aliasee),
                    _ => None,
                },
                _ => self.aliased_argument(pointer, false),
            };
            let Some(next) = next else { break };
            pointer = next;
        }
        pointer
    }

    /// How many bytes the value itself promises to point to, and whether it may be null instead.
    pub fn dereferenceable_bytes(&self, pointer: ValueId) -> (u64, bool) {
        let promised = |get: &dyn Fn(&str) -> Option<u64>| match get("dereferenceable") {
            Some(bytes @ 1..) => (bytes, false),
            _ => (get("dereferenceable_or_null").unwrap_or(0), true),
        };
        if let Some(param) = self.as_param(pointer) {
            let in_memory =
                ["byval", "byref", "sret", "inalloca", "preallocated"].iter().find_map(|name| param.attrs.ty(name));
            return promised(&|name| param.attrs.int(name).or(in_memory.map(|ty| self.store_size(ty))));
        }
        match &self.value(pointer).kind {
            ValueKind::Global(global) => {
                let global = self.global(*global);
                let is_there = global.as_variable().is_some() && global.linkage != Linkage::ExternWeak;
                (if is_there { self.store_size(global.value_type) } else { 0 }, false)
            }
            ValueKind::Instruction(inst) => match &inst.detail {
                Detail::Alloca { ty, .. } if inst.operands.iter().all(|&count| self.as_uint(count) == Some(1)) => {
                    (self.store_size(*ty), false)
                }
                Detail::Call(call) => {
                    let callee = self.callee(pointer).and_then(|callee| self.function(callee));
                    promised(&|name| call.result_attrs.int(name).max(callee.and_then(|f| f.result_attrs.int(name))))
                }
                _ => promised(&|name| self.md_uint(self.md_operand(self.attachment(&inst.attachments, name)?, 0)?)),
            },
            _ => (0, false),
        }
    }
}
