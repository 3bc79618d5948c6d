//! Types as instruction selection sees them. A pointer is an integer, and an aggregate has no such type.

use std::fmt;
use std::hash::{Hash, Hasher};

use ir::{FloatKind, Module, Type, TypeId};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Scalar {
    Int(u32),
    Float(FloatKind),
    /// A pointer of a width that no register has. Nothing legalises it.
    WidePointer(u32),
    /// A chain, or anything that is no number.
    Other,
    Glue,
    Untyped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ValueType {
    pub scalar: Scalar,
    /// 0 for a scalar.
    pub(super) lanes: u32,
}

/// In one step, since legality is looked up by type all the time.
impl Hash for ValueType {
    fn hash<H: Hasher>(&self, state: &mut H) {
        let scalar = match self.scalar {
            Scalar::Int(bits) | Scalar::WidePointer(bits) => bits << 3,
            Scalar::Float(kind) => (kind as u32) << 3 | 1,
            Scalar::Other | Scalar::Glue | Scalar::Untyped => 2,
        };
        state.write_u32(scalar ^ self.lanes << 16);
    }
}

impl ValueType {
    pub const OTHER: ValueType = ValueType::new(Scalar::Other);
    pub const GLUE: ValueType = ValueType::new(Scalar::Glue);
    pub const UNTYPED: ValueType = ValueType::new(Scalar::Untyped);
    pub const I1: ValueType = ValueType::int(1);
    pub const I8: ValueType = ValueType::int(8);
    pub const I16: ValueType = ValueType::int(16);
    pub const I32: ValueType = ValueType::int(32);
    pub const I64: ValueType = ValueType::int(64);
    pub const F16: ValueType = ValueType::new(Scalar::Float(FloatKind::Half));
    pub const BF16: ValueType = ValueType::new(Scalar::Float(FloatKind::BFloat));
    pub const F32: ValueType = ValueType::new(Scalar::Float(FloatKind::Float));
    pub const F64: ValueType = ValueType::new(Scalar::Float(FloatKind::Double));

    pub const fn new(scalar: Scalar) -> ValueType {
        ValueType { scalar, lanes: 0 }
    }

    pub const fn int(bits: u32) -> ValueType {
        ValueType::new(Scalar::Int(bits))
    }

    pub fn of(ir: &Module, ty: TypeId) -> ValueType {
        let lanes = ir.lanes(ty).unwrap_or(0);
        let scalar = match *ir.ty(ir.scalar_type(ty)) {
            Type::Int(bits) => Scalar::Int(bits),
            Type::Float(kind) => Scalar::Float(kind),
            Type::Ptr(space) => match ir.layout().pointer_bits(space) {
                bits if bits.is_power_of_two() || lanes > 0 => Scalar::Int(bits),
                bits => Scalar::WidePointer(bits),
            },
            _ => return ValueType::OTHER,
        };
        ValueType { scalar, lanes }
    }

    /// A vector of so many of its elements.
    pub const fn with_lanes(self, lanes: u32) -> ValueType {
        ValueType { lanes, ..self }
    }

    /// As many lanes of another element.
    pub const fn with_element(self, element: ValueType) -> ValueType {
        ValueType { scalar: element.scalar, ..self }
    }

    /// The element of a vector, or else the type itself.
    pub const fn element(self) -> ValueType {
        ValueType::new(self.scalar)
    }

    pub fn halved(self) -> ValueType {
        self.with_lanes(self.lanes / 2)
    }

    #[inline]
    pub fn is_vector(self) -> bool {
        self.lanes > 0
    }

    /// 1 for a scalar.
    #[inline]
    pub fn lane_count(self) -> u32 {
        self.lanes.max(1)
    }

    /// An integer, or a vector of them.
    pub fn holds_ints(self) -> bool {
        matches!(self.scalar, Scalar::Int(_))
    }

    pub fn holds_floats(self) -> bool {
        matches!(self.scalar, Scalar::Float(_))
    }

    #[inline]
    pub fn scalar_bits(self) -> u32 {
        match self.scalar {
            Scalar::Int(bits) | Scalar::WidePointer(bits) => bits,
            Scalar::Float(kind) => kind.bits(),
            Scalar::Other | Scalar::Glue | Scalar::Untyped => 0,
        }
    }

    pub fn bits(self) -> u64 {
        u64::from(self.scalar_bits()) * u64::from(self.lane_count())
    }

    /// In bytes.
    pub fn store_size(self) -> u64 {
        self.bits().div_ceil(8)
    }
}

/// As dumps of the DAG spell it.
impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_vector() {
            write!(f, "v{}", self.lanes)?;
        }
        match self.scalar {
            Scalar::Int(bits) | Scalar::WidePointer(bits) => write!(f, "i{bits}"),
            Scalar::Float(FloatKind::BFloat) => f.write_str("bf16"),
            Scalar::Float(FloatKind::PpcFp128) => f.write_str("ppcf128"),
            Scalar::Float(kind) => write!(f, "f{}", kind.bits()),
            Scalar::Other => f.write_str("ch"),
            Scalar::Glue => f.write_str("glue"),
            Scalar::Untyped => f.write_str("Untyped"),
        }
    }
}
