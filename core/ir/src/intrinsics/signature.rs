//! The signatures of intrinsics: making one from its overloaded types, and finding those types in one.
//!
//! A signature is stored as the shapes of its result and parameters. A shape is a letter and a number `n`, and for some
//! letters further shapes:
//!
//! | Letter | Type |
//! | --- | --- |
//! | `_`, `t`, `m`, `.` | `void`, `token`, `metadata`, and the `...` of a variadic function |
//! | `i`, `f`, `p` | an integer of `n` bits, the `n`th [`FloatKind`], a pointer into address space `n` |
//! | `v`, `s` | a vector of `n` of the next shape, a struct of the next `n` shapes |
//! | `A`, `I`, `F`, `V`, `P` | overload `n`: any type, integers, floats, a vector, a pointer |
//! | `G` | overload `n`: a vector of pointers that is as long as the next shape |
//! | `=`, `e`, `b` | the same as overload `n`, its element, integers of its size |
//! | `w` | the next shape, in a vector as long as overload `n` if that is one |
//! | `/` | a vector that is an `n`th of the next shape |

use crate::{FloatKind, Intrinsic, Module, Name, Type, TypeId};

struct Shape {
    letter: u8,
    number: u8,
    parts: Vec<Shape>,
}

impl Shape {
    fn read(code: &mut &[u8]) -> Option<Shape> {
        let (&[letter, number], rest) = code.split_first_chunk()?;
        *code = rest;
        let count = match letter {
            b's' => number,
            b'v' | b'G' | b'w' | b'/' => 1,
            _ => 0,
        };
        Some(Shape { letter, number, parts: (0..count).filter_map(|_| Shape::read(code)).collect() })
    }
}

/// The result and then the parameters.
struct Shapes {
    values: Vec<Shape>,
    is_variadic: bool,
}

impl Module {
    fn shapes(&self, intrinsic: Intrinsic) -> Shapes {
        let mut code = self.intrinsic_row(intrinsic).signature;
        let mut values: Vec<_> = std::iter::from_fn(|| Shape::read(&mut code)).collect();
        let is_variadic = values.pop_if(|last| last.letter == b'.').is_some();
        Shapes { values, is_variadic }
    }

    /// The function type. It is a bug to give overloads that the intrinsic does not take.
    pub fn intrinsic_signature(&mut self, intrinsic: Intrinsic, overloads: &[TypeId]) -> TypeId {
        self.try_intrinsic_signature(intrinsic, overloads).expect("the overloads fit the intrinsic")
    }

    pub(crate) fn try_intrinsic_signature(&mut self, intrinsic: Intrinsic, overloads: &[TypeId]) -> Option<TypeId> {
        let shapes = self.shapes(intrinsic);
        let types = self.fill_all(&shapes.values, overloads)?;
        let (&result, params) = types.split_first()?;
        Some(self.intern_type(Type::Function { result, params: params.into(), variadic: shapes.is_variadic }))
    }

    /// The overloaded types of a call with this result and these arguments, or `None` if they do not fit.
    pub fn intrinsic_overloads(
        &mut self,
        intrinsic: Intrinsic,
        result: TypeId,
        params: &[TypeId],
    ) -> Option<Vec<TypeId>> {
        let shapes = self.shapes(intrinsic);
        let mut types = [&[result], params].concat();
        if shapes.is_variadic {
            types.truncate(shapes.values.len());
        }
        let mut overloads = Vec::new();
        for (shape, &ty) in shapes.values.iter().zip(&types) {
            self.collect_overloads(shape, ty, &mut overloads)?;
        }
        (self.fill_all(&shapes.values, &overloads)? == types).then_some(overloads)
    }

    /// Overloads are numbered in the order in which they are met.
    fn collect_overloads(&self, shape: &Shape, ty: TypeId, overloads: &mut Vec<TypeId>) -> Option<()> {
        let scalar = self.ty(self.scalar_type(ty));
        let fits = match (shape.letter, self.ty(ty)) {
            (b's', Type::Struct { fields, .. }) if self.types.names[ty] == Name::None => {
                let mut parts = shape.parts.iter().zip(fields);
                return parts.try_for_each(|(part, &field)| self.collect_overloads(part, field, overloads));
            }
            (b'v' | b'w', _) => return self.collect_overloads(&shape.parts[0], self.scalar_type(ty), overloads),
            (b'A', _) => true,
            (b'I', _) => matches!(scalar, Type::Int(_)),
            (b'F', _) => matches!(scalar, Type::Float(_)),
            (b'V', whole) => matches!(whole, Type::Vector { .. }),
            (b'P', whole) => matches!(whole, Type::Ptr(_)),
            (b'G', _) => matches!(scalar, Type::Ptr(_)),
            _ => return Some(()),
        };
        if usize::from(shape.number) == overloads.len() {
            overloads.push(ty);
        }
        fits.then_some(())
    }

    fn fill_all(&mut self, shapes: &[Shape], overloads: &[TypeId]) -> Option<Vec<TypeId>> {
        shapes.iter().map(|shape| self.fill(shape, overloads)).collect()
    }

    fn fill(&mut self, shape: &Shape, overloads: &[TypeId]) -> Option<TypeId> {
        let number = u32::from(shape.number);
        let overload = overloads.get(usize::from(shape.number)).copied();
        let parts = self.fill_all(&shape.parts, overloads)?;
        let vector = |len, element| Type::Vector { len, element, scalable: false };
        let ty = match shape.letter {
            b'_' => Type::Void,
            b't' => Type::Token,
            b'm' => Type::Metadata,
            b'i' => Type::Int(number),
            b'f' => Type::Float(FloatKind::ALL[usize::from(shape.number)]),
            b'p' => Type::Ptr(number),
            b'v' => vector(number, parts[0]),
            b's' => Type::Struct { fields: parts.into(), packed: false },
            b'e' => return Some(self.len_and_element(overload?)?.1),
            b'G' => vector(self.len_and_element(parts[0])?.0, self.scalar_type(overload?)),
            b'w' => match self.len_and_element(overload?) {
                Some((len, _)) => vector(len, parts[0]),
                None => return Some(parts[0]),
            },
            b'b' => {
                let (len, element) = self.len_and_element(overload?)?;
                match *self.ty(element) {
                    Type::Float(kind) => vector(len, self.int_type(kind.bits())),
                    _ => return overload,
                }
            }
            b'/' => {
                let (len, element) = self.len_and_element(parts[0])?;
                vector(len / number, element)
            }
            _ => return overload,
        };
        Some(self.intern_type(ty))
    }

    fn len_and_element(&self, vector: TypeId) -> Option<(u32, TypeId)> {
        match *self.ty(vector) {
            Type::Vector { len, element, .. } => Some((len, element)),
            _ => None,
        }
    }
}
