//! The type suffixes in the names of overloaded intrinsics.

use std::fmt::{Display, from_fn};

use crate::{FloatKind, Intrinsic, Module, Name, Type, TypeId};

impl Module {
    /// `llvm.memcpy.p0.p1.i64`.
    pub fn mangled_name(&self, intrinsic: Intrinsic, overloads: &[TypeId]) -> String {
        format!("{}{}", self.intrinsic_name(intrinsic), self.mangled_each(".", overloads))
    }

    fn mangled_each(&self, before: &str, types: &[TypeId]) -> impl Display {
        from_fn(move |f| types.iter().try_for_each(|&ty| write!(f, "{before}{}", self.mangled(ty))))
    }

    fn mangled(&self, ty: TypeId) -> String {
        match self.ty(ty) {
            Type::Void => "isVoid".to_owned(),
            Type::Metadata => "Metadata".to_owned(),
            Type::Label | Type::Token => String::new(),
            Type::Int(bits) => format!("i{bits}"),
            Type::Float(FloatKind::BFloat) => "bf16".to_owned(),
            Type::Float(FloatKind::PpcFp128) => "ppcf128".to_owned(),
            Type::Float(kind) => format!("f{}", kind.bits()),
            Type::Ptr(space) => format!("p{space}"),
            Type::Vector { len, element, scalable } => {
                format!("{}v{len}{}", if *scalable { "nx" } else { "" }, self.mangled(*element))
            }
            Type::Array { len, element } => format!("a{len}{}", self.mangled(*element)),
            Type::Struct { fields, .. } if self.types.names[ty] == Name::None => {
                format!("sl_{}s", self.mangled_each("", fields))
            }
            Type::Struct { .. } | Type::Opaque => format!("s_{}s", self.types.names[ty].text().unwrap_or("")),
            Type::Function { result, params, variadic } => {
                let rest = if *variadic { "vararg" } else { "" };
                format!("f_{}{}{rest}f", self.mangled(*result), self.mangled_each("", params))
            }
            Type::Target { name, types, ints } => {
                let ints: String = ints.iter().map(|int| format!("_{int}")).collect();
                format!("t{name}{}{ints}t", self.mangled_each("_", types))
            }
        }
    }
}
