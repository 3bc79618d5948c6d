//! The types, flags and nodes that stand for those of the IR.

use ir::{Constant, Flags as IrFlags, Type, TypeId, ValueId};
use ir_analysis::legality::Scalar;
use mir::{Symbol, SymbolOperand};

use super::Builder;
use crate::prelude::*;

#[rustfmt::skip]
const FLAGS: [(IrFlags, Flags); 13] = [
    (IrFlags::NUW, Flags::NO_UNSIGNED_WRAP), (IrFlags::NSW, Flags::NO_SIGNED_WRAP), (IrFlags::EXACT, Flags::EXACT),
    (IrFlags::DISJOINT, Flags::DISJOINT), (IrFlags::NNEG, Flags::NON_NEGATIVE), (IrFlags::SAMESIGN, Flags::SAME_SIGN),
    (IrFlags::NNAN, Flags::NO_NANS), (IrFlags::NINF, Flags::NO_INFS), (IrFlags::NSZ, Flags::NO_SIGNED_ZEROS),
    (IrFlags::ARCP, Flags::RECIPROCAL), (IrFlags::CONTRACT, Flags::CONTRACT), (IrFlags::AFN, Flags::APPROXIMATE),
    (IrFlags::REASSOC, Flags::REASSOCIATE),
];

pub fn node_flags(flags: IrFlags) -> Flags {
    FLAGS.iter().filter(|row| flags.contains(row.0)).map(|row| row.1).collect()
}

/// The value so many places further in an aggregate.
pub(super) fn member(first: Value, index: usize) -> Value {
    first.result(first.index as usize + index)
}

impl Dag {
    /// The scalars and vectors that a type consists of, each with its offset in memory.
    pub fn members(&self, ty: TypeId) -> Vec<(Ty, u64)> {
        let members = self.source().members(ty).unwrap_or_else(|error| {
            self.fail_at(None, error);
            vec![(TypeId::I32, 0)]
        });
        members.into_iter().map(|(ty, offset)| (self.type_for(ty), offset)).collect()
    }

    /// For a type that is no aggregate.
    pub fn type_for(&self, ty: TypeId) -> Ty {
        let found = Ty::of(&self.ir, ty);
        match self.ir.ty(ty) {
            Type::Token => return Ty::UNTYPED,
            Type::Metadata => return found,
            _ if !matches!(found.scalar, Scalar::WidePointer(_) | Scalar::Other) => return found,
            _ => self.fail_at(None, Error::unsupported("a value of a target type, or a wide buffer pointer")),
        }
        Ty::I32
    }
}

impl At<'_> {
    /// `op` is one of the operations for the address of a global.
    pub fn global(self, op: Op, ty: Ty, global: ir::GlobalId) -> Value {
        let symbol = SymbolOperand { symbol: Symbol::Global(global), offset: 0, target_flags: 0 };
        self.unfolded(op, &[ty], &[], Data::Symbol(symbol))
    }
}

impl Builder<'_> {
    pub(super) fn type_of(&self, value: ValueId) -> Ty {
        self.d.type_for(self.ir.value_type(value))
    }

    pub(super) fn member_types(&self, ty: TypeId) -> Vec<Ty> {
        self.d.members(ty).into_iter().map(|it| it.0).collect()
    }

    pub(super) fn flags_of(&self, value: ValueId) -> Flags {
        node_flags(self.ir.flags(value))
    }

    /// The node for a value that is not an empty aggregate.
    pub(super) fn value(&self, value: ValueId) -> Value {
        let known = self.values.borrow().get(&value).copied();
        known.or_else(|| Some(self.found_node(value, self.import(value)?))).unwrap_or_else(|| self.local_value(value))
    }

    pub(super) fn values_of<const N: usize>(&self, operands: &[ValueId]) -> [Value; N] {
        std::array::from_fn(|index| self.value(operands[index]))
    }

    /// Like [`value`](Self::value), without reading a register.
    pub(super) fn local_value(&self, value: ValueId) -> Value {
        if let Some(&known) = self.values.borrow().get(&value) {
            return known;
        }
        let made = self.make_value(value).unwrap_or_else(|error| {
            self.d.fail_at(self.loc.get().origin, error);
            self.filled(self.ir.value_type(value), |ty| self.at().undef(ty))
        });
        self.values.borrow_mut().insert(value, made);
        self.found_node(value, made)
    }

    fn make_value(&self, value: ValueId) -> Result<Value> {
        let (ir, at) = (self.ir, self.at());
        if let Some(global) = ir.as_global(value) {
            let op = if ir[global].thread_local.is_some() { Op::GlobalTLSAddress } else { Op::GlobalAddress };
            return Ok(at.global(op, self.type_of(value), global));
        }
        if let Some(&slot) = self.slots.borrow().get(&value) {
            return Ok(at.frame_index(self.type_of(value), slot));
        }
        if let Some(node) = ir.as_metadata(value) {
            return Ok(at.leaf(Op::MDNode, Ty::OTHER, Data::Metadata(Some(node))));
        }
        match ir.as_constant(value) {
            Some(constant) => self.constant(value, constant),
            None => Err(Error::unsupported("a value without a definition in instruction selection")),
        }
    }

    fn constant(&self, value: ValueId, constant: &Constant) -> Result<Value> {
        let (at, ir_type) = (self.at(), self.ir.value_type(value));
        let is_aggregate = self.ir.is_aggregate(ir_type);
        let ty = || self.type_of(value);
        Ok(match *constant {
            Constant::Int(ref number) => at.constant(ty(), number),
            Constant::Float(number) => at.float_constant(ty(), number),
            Constant::Null | Constant::Zero => self.filled(ir_type, |ty| self.zero(ty)),
            Constant::Poison if !is_aggregate => at.poison(ty()),
            Constant::Undef | Constant::Poison => self.filled(ir_type, |ty| at.undef(ty)),
            Constant::Splat(lane) => at.build(ty(), vec![self.value(lane); ty().lane_count() as usize]),
            Constant::Aggregate(ref lanes) if !is_aggregate => {
                at.build(ty(), lanes.iter().map(|&lane| self.value(lane)).collect::<Vec<_>>())
            }
            Constant::Aggregate(ref members) => {
                let results = |&member: &ValueId| match self.is_empty(member) {
                    true => Values::new(),
                    false => self.d.results(self.value(member)),
                };
                at.merge(members.iter().flat_map(results).collect::<Vec<_>>())
            }
            Constant::Bytes(ref bytes) => at.merge(bytes.iter().map(|&it| at.int(Ty::I8, it)).collect::<Vec<_>>()),
            Constant::DsoLocalEquivalent(global) | Constant::NoCfi(global) => self.value(global),
            Constant::Expr { .. } => self.operation(value)?.unwrap_or(Value::ENTRY),
            Constant::BlockAddress { .. } => return Err(Error::unsupported("`blockaddress` in instruction selection")),
            Constant::None => return Err(Error::unsupported("`token none` in instruction selection")),
        })
    }

    pub(super) fn is_empty(&self, value: ValueId) -> bool {
        self.d.members(self.ir.value_type(value)).is_empty()
    }

    fn filled(&self, ty: TypeId, make: impl Fn(Ty) -> Value) -> Value {
        let members: Vec<Value> = self.member_types(ty).into_iter().map(make).collect();
        if members.is_empty() { Value::ENTRY } else { self.at().merge(members) }
    }

    /// The lanes of a vector keep their width, unlike those of [`At::zero`].
    fn zero(&self, ty: Ty) -> Value {
        let at = self.at();
        let lane = if ty.holds_floats() { at.float(ty.element(), 0.0) } else { at.zero(ty.element()) };
        if ty.is_vector() { at.splat(ty, lane) } else { lane }
    }
}
