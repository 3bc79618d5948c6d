//! IR types, uniqued.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use rustc_hash::FxHashMap;

use super::{DataLayout, Module, Name, TypeId, TypeLayout, ValueId};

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

macro_rules! common_types {
    ($($constant:ident = $index:literal $ty:expr,)*) => {
        /// Every module has these.
        impl TypeId {
            $(pub const $constant: TypeId = TypeId($index);)*
        }
        const COMMON_TYPES: &[Type] = &[$($ty,)*];
    };
}

common_types! {
    VOID = 0 Type::Void,
    METADATA = 1 Type::Metadata,
    I1 = 2 Type::Int(1),
    I8 = 3 Type::Int(8),
    I16 = 4 Type::Int(16),
    I32 = 5 Type::Int(32),
    I64 = 6 Type::Int(64),
    HALF = 7 Type::Float(FloatKind::Half),
    BFLOAT = 8 Type::Float(FloatKind::BFloat),
    FLOAT = 9 Type::Float(FloatKind::Float),
    DOUBLE = 10 Type::Float(FloatKind::Double),
    PTR = 11 Type::Ptr(0),
}

#[derive(Clone, Debug)]
pub(super) struct Types {
    pub table: PrimaryMap<TypeId, Type>,
    /// Every type but the named structs, which are equal only to themselves.
    pub uniqued: FxHashMap<Type, TypeId>,
    pub names: SecondaryMap<TypeId, Name>,
    /// What `%name` stands for: a named struct, or any type for the old form `%name = type i32`.
    pub by_name: FxHashMap<Name, TypeId>,
    /// `None` for a type without a size.
    pub layouts: SecondaryMap<TypeId, Option<TypeLayout>>,
    /// How many named structs have had a number added to make their name unique.
    renamed: u32,
}

impl Default for Types {
    fn default() -> Types {
        let mut types = Types {
            table: PrimaryMap::new(),
            uniqued: FxHashMap::default(),
            names: SecondaryMap::new(),
            by_name: FxHashMap::default(),
            layouts: SecondaryMap::new(),
            renamed: 0,
        };
        let rules = DataLayout::default();
        for ty in COMMON_TYPES {
            types.intern(ty.clone(), &rules);
        }
        types
    }
}

impl Types {
    fn intern(&mut self, ty: Type, rules: &DataLayout) -> TypeId {
        if let Some(&known) = self.uniqued.get(&ty) {
            return known;
        }
        let id = self.table.push(ty.clone());
        self.uniqued.insert(ty, id);
        self.layouts[id] = self.compute_layout(id, rules);
        id
    }
}

impl Module {
    pub fn ty(&self, ty: TypeId) -> &Type {
        &self.types.table[ty]
    }

    pub fn intern_type(&mut self, ty: Type) -> TypeId {
        self.types.intern(ty, &self.layout)
    }

    /// A new struct that equals no other. If the name is taken, it gets a dot and a number.
    pub fn add_named_struct(&mut self, name: &str, fields: &[TypeId], packed: bool) -> TypeId {
        let types = &mut self.types;
        let mut unique = Name::Text(name.into());
        while types.by_name.contains_key(&unique) {
            unique = Name::Text(format!("{name}.{}", types.renamed).into());
            types.renamed += 1;
        }
        let id = types.table.push(Type::Struct { fields: fields.into(), packed });
        types.names[id] = unique.clone();
        types.by_name.insert(unique, id);
        types.layouts[id] = types.compute_layout(id, &self.layout);
        id
    }

    /// A new struct that takes the name of `old`, which is left with a number.
    pub fn supersede_struct(&mut self, old: TypeId, body: Type) -> TypeId {
        let types = &mut self.types;
        let name = std::mem::replace(&mut types.names[old], Name::Number(0));
        let id = types.table.push(body);
        types.names[id] = name.clone();
        types.by_name.insert(name, id);
        types.layouts[id] = types.compute_layout(id, &self.layout);
        id
    }

    /// [`Name::None`] for all but named structs.
    pub fn type_name(&self, ty: TypeId) -> &Name {
        &self.types.names[ty]
    }

    pub fn vector_type(&mut self, element: TypeId, len: u32) -> TypeId {
        self.intern_type(Type::Vector { len, element, scalable: false })
    }

    pub fn array_type(&mut self, element: TypeId, len: u64) -> TypeId {
        self.intern_type(Type::Array { len, element })
    }

    pub fn struct_type(&mut self, fields: &[TypeId]) -> TypeId {
        self.intern_type(Type::Struct { fields: fields.into(), packed: false })
    }

    pub fn function_type(&mut self, result: TypeId, params: &[TypeId]) -> TypeId {
        self.intern_type(Type::Function { result, params: params.into(), variadic: false })
    }

    /// `element`, or a vector of it if `model` is a vector.
    pub fn shaped_like(&mut self, model: TypeId, element: TypeId) -> TypeId {
        match *self.ty(model) {
            Type::Vector { len, scalable, .. } => self.intern_type(Type::Vector { len, element, scalable }),
            _ => element,
        }
    }

    /// The integers in which offsets from a pointer, or from a vector of them, are computed.
    pub fn index_type(&mut self, pointer: TypeId) -> TypeId {
        let int = self.int_type(self.index_bits(pointer));
        self.shaped_like(pointer, int)
    }

    pub fn index_bits(&self, pointer: TypeId) -> u32 {
        self.layout.index_bits(self.type_address_space(pointer).unwrap_or(0))
    }

    /// The type of a `getelementptr` of this base and these indices.
    pub fn gep_type(&mut self, operands: &[ValueId]) -> TypeId {
        let base = self.value_type(operands[0]);
        let shape = operands.iter().map(|&operand| self.value_type(operand)).find(|&ty| self.is_vector(ty));
        self.shaped_like(shape.unwrap_or(base), self.scalar_type(base))
    }

    /// Like `is_float` and `is_ptr`, this is false for a vector.
    pub fn is_int(&self, ty: TypeId) -> bool {
        matches!(self.ty(ty), Type::Int(_))
    }

    pub fn is_float(&self, ty: TypeId) -> bool {
        self.float_kind(ty).is_some()
    }

    pub fn is_ptr(&self, ty: TypeId) -> bool {
        matches!(self.ty(ty), Type::Ptr(_))
    }

    pub fn is_vector(&self, ty: TypeId) -> bool {
        self.lanes(ty).is_some()
    }

    /// A struct or an array.
    pub fn is_aggregate(&self, ty: TypeId) -> bool {
        matches!(self.ty(ty), Type::Struct { .. } | Type::Array { .. })
    }

    pub fn float_kind(&self, ty: TypeId) -> Option<FloatKind> {
        if let Type::Float(kind) = *self.ty(ty) { Some(kind) } else { None }
    }

    /// The length of a vector.
    pub fn lanes(&self, ty: TypeId) -> Option<u32> {
        if let Type::Vector { len, .. } = *self.ty(ty) { Some(len) } else { None }
    }

    /// The width of an integer, float or pointer, or of a lane of them.
    pub fn scalar_bits(&self, ty: TypeId) -> u32 {
        self.size_in_bits(self.scalar_type(ty)) as u32
    }

    /// How many lanes, elements or fields it has.
    pub fn member_count(&self, ty: TypeId) -> Option<u64> {
        match self.ty(ty) {
            Type::Struct { fields, .. } => Some(fields.len() as u64),
            Type::Array { len, .. } => Some(*len),
            _ => self.lanes(ty).map(u64::from),
        }
    }

    /// Floats, in vectors, arrays, or an unnamed struct of equal fields: the types on which fast-math flags can stand.
    pub fn holds_only_floats(&self, mut ty: TypeId) -> bool {
        if let Type::Struct { fields, .. } = self.ty(ty) {
            let is_uniform = *self.type_name(ty) == Name::None && fields.iter().all(|field| *field == fields[0]);
            return is_uniform && fields.first().is_some_and(|&field| self.is_float(self.scalar_type(field)));
        }
        while let Type::Array { element, .. } = self.ty(ty) {
            ty = *element;
        }
        self.is_float(self.scalar_type(ty))
    }

    pub fn int_type(&mut self, bits: u32) -> TypeId {
        match bits {
            32 => TypeId::I32,
            64 => TypeId::I64,
            _ => self.intern_type(Type::Int(bits)),
        }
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
