//! The types that stand for those with fat pointers in them.

use amdgpu::address_space::{BUFFER_FAT_POINTER, BUFFER_RESOURCE};

use crate::prelude::*;

/// A fat pointer, or a vector of them.
pub(super) fn is_fat(ir: &Module, ty: TypeId) -> bool {
    *ir.ty(ir.scalar_type(ty)) == Type::Ptr(BUFFER_FAT_POINTER)
}

/// The types of the resource and the offset, if `ty` is a pair of them.
pub(super) fn as_pair(ir: &Module, ty: TypeId) -> Option<[TypeId; 2]> {
    let Type::Struct { fields, .. } = ir.ty(ty) else { return None };
    let [resource, offset] = **fields else { return None };
    let fits = *ir.ty(ir.scalar_type(resource)) == Type::Ptr(BUFFER_RESOURCE) && ir.scalar_type(offset) == TypeId::I32;
    (fits && *ir.type_name(ty) == ir::Name::None).then_some([resource, offset])
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    /// As it is in memory.
    Int,
    /// `{ resource, offset }`. A vector of pointers becomes a pair of vectors.
    Pair,
}

pub(super) struct Lowering {
    form: Form,
    known: FxHashMap<TypeId, TypeId>,
}

impl Lowering {
    pub fn new(form: Form) -> Lowering {
        Lowering { form, known: FxHashMap::default() }
    }

    /// A named struct loses its name to the first type that is made from it, so the order of the questions shows.
    pub fn of(&mut self, ir: &mut Module, ty: TypeId) -> TypeId {
        if let Some(&known) = self.known.get(&ty) {
            return known;
        }
        let lowered = if is_fat(ir, ty) { self.pointer(ir, ty) } else { self.composite(ir, ty) };
        self.known.insert(ty, lowered);
        lowered
    }

    /// Whether the signature or any value of a function has a fat pointer.
    pub fn changes_function(&mut self, ir: &mut Module, function: GlobalId) -> bool {
        let values =
            ir.instructions(function).flat_map(|(id, inst)| [id].into_iter().chain(inst.operands.iter().copied()));
        let types: OrderedSet<TypeId> =
            [ir[function].value_type].into_iter().chain(values.map(|it| ir.value_type(it))).collect();
        types.into_iter().filter(|&ty| self.of(ir, ty) != ty).count() > 0
    }

    fn pointer(&self, ir: &mut Module, ty: TypeId) -> TypeId {
        match self.form {
            Form::Int => {
                let int = ir.int_type(ir.layout().pointer_bits(BUFFER_FAT_POINTER));
                ir.shaped_like(ty, int)
            }
            Form::Pair => {
                let parts = [ir.ptr_type(BUFFER_RESOURCE), TypeId::I32].map(|part| ir.shaped_like(ty, part));
                ir.struct_type(&parts)
            }
        }
    }

    fn composite(&mut self, ir: &mut Module, ty: TypeId) -> TypeId {
        let mut shape = ir.ty(ty).clone();
        let parts: Vec<&mut TypeId> = match &mut shape {
            Type::Array { element, .. } => vec![element],
            Type::Struct { fields, .. } => fields.iter_mut().collect(),
            Type::Function { result, params, .. } => [result].into_iter().chain(params).collect(),
            _ => return ty,
        };
        for part in parts {
            *part = self.of(ir, *part);
        }
        if shape == *ir.ty(ty) {
            ty
        } else if *ir.type_name(ty) == ir::Name::None {
            ir.intern_type(shape)
        } else {
            ir.supersede_struct(ty, shape)
        }
    }
}
