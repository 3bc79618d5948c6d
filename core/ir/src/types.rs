//! IR types, uniqued.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{Module, Name, TypeId, TypeLayout};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    pub(super) const ALL: [FloatKind; 7] =
        [Self::Half, Self::BFloat, Self::Float, Self::Double, Self::X86Fp80, Self::Fp128, Self::PpcFp128];

    pub fn bits(self) -> u32 {
        [16, 16, 32, 64, 80, 128, 128][self as usize]
    }

    pub fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    Void,
    Label,
    Metadata,
    Token,
    /// An integer of this many bits.
    Int(u32),
    Float(FloatKind),
    /// A pointer into this address space.
    Ptr(u32),
    Vector {
        len: u32,
        element: TypeId,
        scalable: bool,
    },
    Array {
        len: u64,
        element: TypeId,
    },
    Struct {
        fields: Box<[TypeId]>,
        packed: bool,
    },
    /// A named struct without a body.
    Opaque,
    Function {
        result: TypeId,
        params: Box<[TypeId]>,
        variadic: bool,
    },
    /// `target("name", types, integers)`.
    Target {
        name: Box<str>,
        types: Box<[TypeId]>,
        ints: Box<[u32]>,
    },
}

#[derive(Clone, Debug, Default)]
pub(super) struct Types {
    pub table: PrimaryMap<TypeId, Type>,
    /// Every type but the named structs, which are equal only to themselves.
    pub uniqued: FxHashMap<Type, TypeId>,
    pub names: SecondaryMap<TypeId, Name>,
    /// What `%name` stands for: a named struct, or any type for the old form `%name = type i32`.
    pub by_name: FxHashMap<Name, TypeId>,
    /// `None` for a type without a size.
    pub layouts: SecondaryMap<TypeId, Option<TypeLayout>>,
}

impl Module {
    pub fn ty(&self, ty: TypeId) -> &Type {
        &self.types.table[ty]
    }

    pub fn intern_type(&mut self, ty: Type) -> TypeId {
        if let Some(&known) = self.types.uniqued.get(&ty) {
            return known;
        }
        let id = self.types.table.push(ty.clone());
        self.types.uniqued.insert(ty, id);
        self.types.layouts[id] = self.compute_layout(id);
        id
    }

    pub fn int_type(&mut self, bits: u32) -> TypeId {
        self.intern_type(Type::Int(bits))
    }

    pub fn ptr_type(&mut self, address_space: u32) -> TypeId {
        self.intern_type(Type::Ptr(address_space))
    }

    /// The element of a vector, or else the type itself.
    pub fn scalar_type(&self, ty: TypeId) -> TypeId {
        match *self.ty(ty) {
            Type::Vector { element, .. } => element,
            _ => ty,
        }
    }

    /// The width of an integer type.
    pub fn int_bits(&self, ty: TypeId) -> Option<u32> {
        match *self.ty(ty) {
            Type::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// The address space of a pointer or of a vector of pointers.
    pub fn type_address_space(&self, ty: TypeId) -> Option<u32> {
        match *self.ty(self.scalar_type(ty)) {
            Type::Ptr(space) => Some(space),
            _ => None,
        }
    }

    /// The type of a field of a struct, or of an element of an array or vector, whatever the index.
    pub fn member_type(&self, ty: TypeId, index: u64) -> Option<TypeId> {
        match self.ty(ty) {
            Type::Struct { fields, .. } => fields.get(usize::try_from(index).ok()?).copied(),
            Type::Array { element, .. } | Type::Vector { element, .. } => Some(*element),
            _ => None,
        }
    }
}
