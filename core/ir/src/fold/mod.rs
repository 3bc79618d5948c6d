//! What LLVM works out at once when an operation has only constants: in the parser, in the builder, and in expressions.
//! None of this knows the data layout.

mod arithmetic;
mod casts;
mod comparisons;
mod members;

use crate::{Constant, Detail, Draft, Flags, Module, Op, TypeId, ValueId};

impl Module {
    /// The constant that `draft` gives, if all its operands are constants. It may be a constant expression.
    pub fn fold(&mut self, draft: &Draft) -> Option<ValueId> {
        if !draft.operands.iter().all(|&operand| self.is_constant(operand)) {
            return None;
        }
        let (op, ty) = (draft.op, draft.ty);
        let folded = match (op, &draft.operands[..]) {
            (_, &[a, b]) if op.is_binary() => self.fold_binary(op, a, b),
            (_, &[a, b]) if op.is_comparison() => self.fold_comparison(draft.predicate()?, a, b, ty),
            (_, &[value]) if op.is_cast() => self.fold_cast(op, value, ty),
            (Op::FNeg, &[value]) => self.fold_negation(value),
            (Op::Select, &[condition, yes, no]) => self.fold_select(condition, yes, no),
            (Op::ExtractElement, &[vector, index]) => self.fold_extract(vector, index, ty),
            (Op::InsertElement, &[vector, lane, index]) => self.fold_insert(vector, lane, index),
            (Op::ShuffleVector, &[a, b]) => self.fold_shuffle(a, b, draft.mask(), ty),
            (Op::ExtractValue, &[whole]) => {
                draft.indices().iter().try_fold(whole, |at, &index| self.member(at, index.into()))
            }
            (Op::InsertValue, &[whole, member]) => self.with_member(whole, member, draft.indices()),
            (Op::GetElementPtr, [base, indices @ ..]) => self.fold_address(*base, indices, ty),
            _ => None,
        };
        if folded.is_some() || !op.can_be_expression() {
            return folded;
        }
        let operands = if op == Op::GetElementPtr { self.shaped_indices(draft) } else { draft.operands.clone() };
        let source = draft.source_type();
        Some(
            self.constant(
                ty,
                Constant::Expr { op, flags: draft.flags, operands: operands.into(), source, bounds: None },
            ),
        )
    }

    /// A constant expression, or what it folds to. `op` must be one that [can be an expression](Op::can_be_expression).
    pub(crate) fn expression_of(
        &mut self,
        op: Op,
        flags: Flags,
        ty: TypeId,
        operands: &[ValueId],
        source: Option<TypeId>,
    ) -> ValueId {
        let draft = Draft::new(op, ty, operands).flagged(flags).with(source.map_or(Detail::None, Detail::Source));
        self.fold(&draft).expect("these constants can form an expression")
    }

    pub fn constant_cast(&mut self, op: Op, value: ValueId, to: TypeId) -> ValueId {
        self.expression_of(op, Flags::empty(), to, &[value], None)
    }

    /// A pointer constant in another address space, or itself.
    pub fn constant_in_space(&mut self, pointer: ValueId, to: TypeId) -> ValueId {
        if self.value_type(pointer) == to { pointer } else { self.constant_cast(Op::AddrSpaceCast, pointer, to) }
    }

    pub fn constant_gep(&mut self, source: TypeId, base: ValueId, indices: &[ValueId], flags: Flags) -> ValueId {
        let operands = [&[base], indices].concat();
        let ty = self.gep_type(&operands);
        self.expression_of(Op::GetElementPtr, flags, ty, &operands, Some(source))
    }

    /// What an instruction or a constant expression does.
    pub fn draft_of(&self, value: ValueId) -> Option<Draft> {
        if let Some(inst) = self.instruction(value) {
            return Some(inst.draft());
        }
        let operation = self.operation(value)?;
        let draft = Draft::new(operation.op, self.value_type(value), operation.operands).flagged(operation.flags);
        Some(draft.with(operation.source.map_or(Detail::None, Detail::Source)))
    }

    fn fold_plain(&mut self, op: Op, ty: TypeId, operands: &[ValueId]) -> Option<ValueId> {
        self.fold(&Draft::new(op, ty, operands))
    }

    /// A vector of type `ty`, made by folding each lane of `operands`. Splats are folded once.
    fn fold_lanes<const N: usize>(
        &mut self,
        ty: TypeId,
        operands: [ValueId; N],
        mut fold: impl FnMut(&mut Module, [ValueId; N]) -> Option<ValueId>,
    ) -> Option<ValueId> {
        let count = self.lanes(ty)?;
        let are_splats = operands.iter().all(|&operand| self.splat_lane(operand).is_some());
        let mut lanes = Vec::new();
        for index in 0..if are_splats { 1 } else { count } {
            let at = self.i32(index);
            let mut parts = operands;
            for part in &mut parts {
                *part = self.fold_plain(Op::ExtractElement, self.scalar_type(self.value_type(*part)), &[*part, at])?;
            }
            lanes.push(fold(self, parts)?);
        }
        Some(self.aggregate(ty, &lanes))
    }
}

impl Op {
    /// Whether a constant expression can have this opcode. A `shufflevector` always folds.
    pub fn can_be_expression(self) -> bool {
        use Op::*;
        let is_cast = matches!(self, Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast);
        is_cast || matches!(self, Add | Sub | Xor | GetElementPtr | ExtractElement | InsertElement)
    }
}
