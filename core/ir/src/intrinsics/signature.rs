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

use std::fmt;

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

/// Like a type, with `T0`, `T1` and so on for the overloads.
impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.number;
        let parts = self.parts.iter().map(Shape::to_string).collect::<Vec<_>>().join(", ");
        match self.letter {
            b'_' => f.write_str("void"),
            b't' => f.write_str("token"),
            b'm' => f.write_str("metadata"),
            b'i' => write!(f, "i{number}"),
            b'f' => f.write_str(FloatKind::ALL[usize::from(number)].name()),
            b'p' if number == 0 => f.write_str("ptr"),
            b'p' => write!(f, "ptr addrspace({number})"),
            b'v' => write!(f, "<{number} x {parts}>"),
            b's' => write!(f, "{{ {parts} }}"),
            b'I' => write!(f, "integer T{number}"),
            b'F' => write!(f, "floating T{number}"),
            b'V' => write!(f, "vector T{number}"),
            b'P' => write!(f, "pointer T{number}"),
            b'G' => write!(f, "a pointer for each lane of {parts}"),
            b'e' => write!(f, "a lane of T{number}"),
            b'b' => write!(f, "T{number} as integers"),
            b'w' => write!(f, "{parts} for each lane of T{number}"),
            b'/' => write!(f, "1/{number} of {parts}"),
            _ => write!(f, "T{number}"),
        }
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
    pub(crate) fn intrinsic_signature(&mut self, intrinsic: Intrinsic, overloads: &[TypeId]) -> TypeId {
        let shapes = self.shapes(intrinsic);
        let types = Types::Adding(self).fill_all(&shapes.values, overloads).expect("the overloads fit the intrinsic");
        self.intern_type(Type::Function { result: types[0], params: types[1..].into(), variadic: shapes.is_variadic })
    }

    /// The overloaded types of a call with this result and these arguments, or `None` if they do not fit.
    pub fn intrinsic_overloads(&self, intrinsic: Intrinsic, result: TypeId, params: &[TypeId]) -> Option<Vec<TypeId>> {
        let shapes = self.shapes(intrinsic);
        let mut types = [&[result], params].concat();
        if shapes.is_variadic {
            types.truncate(shapes.values.len());
        }
        self.match_shapes(&shapes.values, &types)
    }

    /// The same for the function type of a declaration.
    pub fn overloads_of(&self, intrinsic: Intrinsic, signature: TypeId) -> Option<Vec<TypeId>> {
        let shapes = self.shapes(intrinsic);
        match self.ty(signature) {
            Type::Function { result, params, variadic } if *variadic == shapes.is_variadic => {
                self.match_shapes(&shapes.values, &[&[*result], &params[..]].concat())
            }
            _ => None,
        }
    }

    /// Whether the intrinsic can have this result, with some arguments.
    pub(crate) fn result_fits(&self, intrinsic: Intrinsic, result: TypeId) -> bool {
        let shape = &self.shapes(intrinsic).values[..1];
        self.match_shapes(shape, &[result]).is_some() || matches!(shape[0].letter, b'=' | b'e' | b'w')
    }

    /// A sentence for the help of an error.
    pub(crate) fn describe_signature(&self, intrinsic: Intrinsic) -> String {
        let shapes = self.shapes(intrinsic);
        let words: Vec<_> = shapes.values.iter().map(Shape::to_string).collect();
        let rest = if shapes.is_variadic { ", ..." } else { "" };
        format!("the signature is {} @{}({}{rest})", words[0], self.intrinsic_name(intrinsic), words[1..].join(", "))
    }

    fn match_shapes(&self, shapes: &[Shape], types: &[TypeId]) -> Option<Vec<TypeId>> {
        let mut overloads = Vec::new();
        for (shape, &ty) in shapes.iter().zip(types) {
            self.collect_overloads(shape, ty, &mut overloads)?;
        }
        (Types::Existing(self).fill_all(shapes, &overloads)? == types).then_some(overloads)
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
}

/// Where the types of shapes come from. A type that the module lacks matches nothing in it, so matching adds none.
enum Types<'m> {
    Existing(&'m Module),
    Adding(&'m mut Module),
}

impl std::ops::Deref for Types<'_> {
    type Target = Module;

    fn deref(&self) -> &Module {
        match self {
            Types::Existing(module) => module,
            Types::Adding(module) => module,
        }
    }
}

impl Types<'_> {
    fn get(&mut self, ty: Type) -> Option<TypeId> {
        match self {
            Types::Existing(module) => module.types.uniqued.get(&ty).copied(),
            Types::Adding(module) => Some(module.intern_type(ty)),
        }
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
                    Type::Float(kind) => vector(len, self.get(Type::Int(kind.bits()))?),
                    _ => return overload,
                }
            }
            b'/' => {
                let (len, element) = self.len_and_element(parts[0])?;
                vector(len / number, element)
            }
            _ => return overload,
        };
        self.get(ty)
    }

    fn len_and_element(&self, vector: TypeId) -> Option<(u32, TypeId)> {
        match *self.ty(vector) {
            Type::Vector { len, element, .. } => Some((len, element)),
            _ => None,
        }
    }
}
