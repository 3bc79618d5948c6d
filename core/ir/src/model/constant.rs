//! Constants. Each has one form and one handle, so two are equal exactly when their handles are.

use crate::{BlockId, Flags, Float, Int, Module, Op, Type, TypeId, ValueId, ValueKind};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Constant {
    Int(Int),
    Float(Float),
    Null,
    /// `none`, the empty token.
    None,
    Undef,
    Poison,
    /// `zeroinitializer` of an aggregate or vector.
    Zero,
    /// The members of a struct, array or vector.
    Aggregate(Box<[ValueId]>),
    /// A vector with this value in every lane.
    Splat(ValueId),
    /// An array of `i8`.
    Bytes(Box<[u8]>),
    /// The address of a block. `function` is the function as a value.
    BlockAddress {
        function: ValueId,
        block: BlockId,
    },
    DsoLocalEquivalent(ValueId),
    NoCfi(ValueId),
    /// `source` is the source element type of a `getelementptr`.
    Expr {
        op: Op,
        flags: Flags,
        operands: Box<[ValueId]>,
        source: Option<TypeId>,
        /// The offsets from its result within which a `getelementptr` may be used: its `inrange`.
        bounds: Option<(i32, i32)>,
    },
}

impl Constant {
    /// The constants that it is made of.
    pub fn operands(&self) -> &[ValueId] {
        match self {
            Constant::Aggregate(parts) | Constant::Expr { operands: parts, .. } => parts,
            Constant::Splat(one) | Constant::DsoLocalEquivalent(one) | Constant::NoCfi(one) => {
                std::slice::from_ref(one)
            }
            Constant::BlockAddress { function, .. } => std::slice::from_ref(function),
            _ => &[],
        }
    }
}

/// Asking about constants.
impl Module {
    pub fn as_constant(&self, value: ValueId) -> Option<&Constant> {
        match &self.values[value].kind {
            ValueKind::Constant(constant) => Some(constant),
            _ => None,
        }
    }

    /// Whether the value is a constant in LLVM's sense, which takes in globals.
    pub fn is_constant(&self, value: ValueId) -> bool {
        matches!(self.values[value].kind, ValueKind::Constant(_) | ValueKind::Global(_))
    }

    pub fn is_constant_expr(&self, value: ValueId) -> bool {
        matches!(self.as_constant(value), Some(Constant::Expr { .. }))
    }

    /// Whether the value is `undef` or `poison`.
    pub fn is_undef(&self, value: ValueId) -> bool {
        matches!(self.as_constant(value), Some(Constant::Undef | Constant::Poison))
    }

    pub fn is_poison(&self, value: ValueId) -> bool {
        matches!(self.as_constant(value), Some(Constant::Poison))
    }

    /// Whether the value is a constant with no bit set.
    pub fn is_zero(&self, value: ValueId) -> bool {
        match self.as_constant(value) {
            Some(Constant::Int(int)) => int.is_zero(),
            Some(Constant::Float(float)) => float.bits == 0,
            other => matches!(other, Some(Constant::Null | Constant::Zero | Constant::None)),
        }
    }

    /// An integer 1, or a vector of them.
    pub fn is_one(&self, value: ValueId) -> bool {
        self.as_int(self.splat_or_self(value)).is_some_and(Int::is_one)
    }

    /// A number or a vector with every bit set.
    pub fn is_all_ones(&self, value: ValueId) -> bool {
        let lane = self.splat_or_self(value);
        self.as_int(lane).is_some_and(Int::is_all_ones)
            || self.as_float(lane).is_some_and(|it| it.to_bits().is_all_ones())
    }

    /// A scalar integer constant.
    pub fn as_int(&self, value: ValueId) -> Option<&Int> {
        if let Constant::Int(int) = self.as_constant(value)? { Some(int) } else { None }
    }

    /// A scalar integer constant, sign-extended, if that fits.
    pub fn as_signed(&self, value: ValueId) -> Option<i128> {
        self.as_int(value)?.to_i128()
    }

    /// A scalar integer constant, zero-extended, if that fits.
    pub fn as_uint(&self, value: ValueId) -> Option<u64> {
        self.as_int(value)?.to_u64()
    }

    /// A scalar float constant.
    pub fn as_float(&self, value: ValueId) -> Option<Float> {
        if let Constant::Float(float) = self.as_constant(value)? { Some(*float) } else { None }
    }

    /// An integer constant, or that which a constant vector has in every lane.
    pub fn splat_int(&self, value: ValueId) -> Option<Int> {
        match self.as_constant(value)? {
            Constant::Zero => Some(Int::zero(self.int_bits(self.scalar_type(self.value_type(value)))?)),
            _ => self.as_int(self.splat_or_self(value)).cloned(),
        }
    }

    pub fn splat_float(&self, value: ValueId) -> Option<Float> {
        match self.as_constant(value)? {
            Constant::Zero => Some(Float::zero(self.float_kind(self.scalar_type(self.value_type(value)))?)),
            _ => self.as_float(self.splat_or_self(value)),
        }
    }

    /// The lane of a [`Constant::Splat`], or else the value itself.
    pub fn splat_or_self(&self, value: ValueId) -> ValueId {
        if let Some(Constant::Splat(lane)) = self.as_constant(value) { *lane } else { value }
    }

    /// What a constant vector has in every lane, be that zero or `undef`.
    pub fn splat_lane(&mut self, value: ValueId) -> Option<ValueId> {
        self.lanes(self.value_type(value))?;
        match self.as_constant(value)? {
            Constant::Aggregate(_) => None,
            _ => self.member(value, 0),
        }
    }

    /// A lane, element or field of a constant. `None` past the end, and for an expression.
    pub fn member(&mut self, whole: ValueId, index: u64) -> Option<ValueId> {
        let whole_type = self.value_type(whole);
        if index >= self.member_count(whole_type)? {
            return None;
        }
        let ty = self.member_type(whole_type, index)?;
        Some(match *self.as_constant(whole)? {
            Constant::Aggregate(ref members) => members[index as usize],
            Constant::Bytes(ref bytes) => self.int(ty, bytes[index as usize]),
            Constant::Splat(lane) => lane,
            Constant::Zero => self.zero(ty),
            Constant::Undef => self.undef(ty),
            Constant::Poison => self.poison(ty),
            _ => return None,
        })
    }

    pub fn members(&mut self, whole: ValueId) -> Option<Vec<ValueId>> {
        (0..self.member_count(self.value_type(whole))?).map(|index| self.member(whole, index)).collect()
    }
}

/// Making constants. Those that take a type make a splat if it is a vector.
impl Module {
    /// The one value that is this constant, which must be in its one form already.
    pub fn constant(&mut self, ty: TypeId, constant: Constant) -> ValueId {
        let key = (ty, constant);
        if let Some(&known) = self.constants.get(&key) {
            return known;
        }
        let value = self.add_value(ty, ValueKind::Constant(key.1.clone()));
        self.record_uses(value);
        self.constants.insert(key, value);
        value
    }

    pub fn undef(&mut self, ty: TypeId) -> ValueId {
        self.constant(ty, Constant::Undef)
    }

    pub fn poison(&mut self, ty: TypeId) -> ValueId {
        self.constant(ty, Constant::Poison)
    }

    /// The constant of any type that has no bit set.
    pub fn zero(&mut self, ty: TypeId) -> ValueId {
        let zero = match *self.ty(ty) {
            Type::Int(bits) => Constant::Int(Int::zero(bits)),
            Type::Float(kind) => Constant::Float(Float::zero(kind)),
            Type::Ptr(_) => Constant::Null,
            Type::Token => Constant::None,
            _ => Constant::Zero,
        };
        self.constant(ty, zero)
    }

    /// For a type of integers or floats.
    pub fn all_ones(&mut self, ty: TypeId) -> ValueId {
        match self.float_kind(self.scalar_type(ty)) {
            Some(kind) => self.float_of(ty, Float { kind, bits: u128::MAX >> (u128::BITS - kind.bits()) }),
            None => self.int(ty, -1),
        }
    }

    /// `value`, cut or sign-extended to the type.
    pub fn int(&mut self, ty: TypeId, value: impl Into<i128>) -> ValueId {
        self.int_of(ty, Int::new(self.scalar_bits(ty), value))
    }

    pub fn int_of(&mut self, ty: TypeId, value: Int) -> ValueId {
        debug_assert_eq!(self.int_bits(self.scalar_type(ty)), Some(value.bits()));
        let lane = self.constant(self.scalar_type(ty), Constant::Int(value));
        self.splat(ty, lane)
    }

    /// A scalar of the value's own width.
    pub fn scalar_int(&mut self, value: Int) -> ValueId {
        let ty = self.int_type(value.bits());
        self.int_of(ty, value)
    }

    pub fn const_int(&mut self, bits: u32, value: i128) -> ValueId {
        self.scalar_int(Int::new(bits, value))
    }

    pub fn boolean(&mut self, value: bool) -> ValueId {
        self.int(TypeId::I1, value)
    }

    pub fn i32(&mut self, value: impl Into<i128>) -> ValueId {
        self.int(TypeId::I32, value)
    }

    pub fn i64(&mut self, value: impl Into<i128>) -> ValueId {
        self.int(TypeId::I64, value)
    }

    /// The nearest value of a type of floats.
    pub fn float(&mut self, ty: TypeId, value: f64) -> ValueId {
        let kind = self.float_kind(self.scalar_type(ty)).expect("the type is one of floats");
        self.float_of(ty, Float::from_f64(kind, value))
    }

    pub fn float_of(&mut self, ty: TypeId, value: Float) -> ValueId {
        let lane = self.constant(self.scalar_type(ty), Constant::Float(value));
        self.splat(ty, lane)
    }

    /// The constant `lane` in each lane of `ty`, or itself if `ty` is no vector.
    pub fn splat(&mut self, ty: TypeId, lane: ValueId) -> ValueId {
        if self.is_vector(ty) { self.aggregate(ty, &[lane]) } else { lane }
    }

    /// A vector of one or more constants.
    pub fn vector(&mut self, lanes: &[ValueId]) -> ValueId {
        let ty = self.vector_type(self.value_type(lanes[0]), lanes.len() as u32);
        self.aggregate(ty, lanes)
    }

    /// A struct, array or vector of constants.
    pub fn aggregate(&mut self, ty: TypeId, members: &[ValueId]) -> ValueId {
        let all_are = |constant: Constant| members.iter().all(|&member| self.as_constant(member) == Some(&constant));
        let bytes = || members.iter().map(|&member| Some(self.as_uint(member)? as u8)).collect::<Option<_>>();
        let constant = match *self.ty(ty) {
            _ if members.iter().all(|&member| self.is_zero(member)) => Constant::Zero,
            _ if all_are(Constant::Poison) => Constant::Poison,
            _ if all_are(Constant::Undef) => Constant::Undef,
            Type::Vector { .. } if members.iter().all(|&member| member == members[0]) => Constant::Splat(members[0]),
            Type::Array { element: TypeId::I8, .. } => {
                bytes().map_or_else(|| Constant::Aggregate(members.into()), Constant::Bytes)
            }
            _ => Constant::Aggregate(members.into()),
        };
        self.constant(ty, constant)
    }

    /// An array of `i8`.
    pub(crate) fn byte_array(&mut self, bytes: &[u8]) -> ValueId {
        let ty = self.array_type(TypeId::I8, bytes.len() as u64);
        self.constant(
            ty,
            if bytes.iter().all(|&byte| byte == 0) { Constant::Zero } else { Constant::Bytes(bytes.into()) },
        )
    }

    /// The constant `old` with other [operands](Constant::operands), folded if it now can be.
    pub fn constant_with(&mut self, old: ValueId, operands: &[ValueId]) -> ValueId {
        let ty = self.value_type(old);
        let new = match self.as_constant(old) {
            Some(Constant::Aggregate(_) | Constant::Splat(_)) => return self.aggregate(ty, operands),
            Some(&Constant::Expr { op, flags, source, bounds: None, .. }) => {
                return self.expression_of(op, flags, ty, operands, source);
            }
            Some(&Constant::Expr { op, flags, source, bounds, .. }) => {
                Constant::Expr { op, flags, operands: operands.into(), source, bounds }
            }
            Some(&Constant::BlockAddress { block, .. }) => Constant::BlockAddress { function: operands[0], block },
            Some(Constant::DsoLocalEquivalent(_)) => Constant::DsoLocalEquivalent(operands[0]),
            Some(Constant::NoCfi(_)) => Constant::NoCfi(operands[0]),
            _ => return old,
        };
        self.constant(ty, new)
    }
}
