//! Calls of C's mathematical functions. A GPU has no such library, but llc asks the module's own triple, which `-march`
//! leaves as it is.

use ir::{TypeId, ValueId};
use ir_analysis::Effects;

use super::Builder;
use crate::prelude::*;

/// By their names for `double`.
#[rustfmt::skip]
const FUNCTIONS: [(&str, Op); 16] = [
    ("fabs", Op::Fabs), ("copysign", Op::Fcopysign), ("sqrt", Op::Fsqrt), ("ldexp", Op::Fldexp), ("exp2", Op::Fexp2),
    ("log2", Op::Flog2), ("sin", Op::Fsin), ("cos", Op::Fcos), ("tan", Op::Ftan), ("asin", Op::Fasin), ("acos", Op::Facos),
    ("atan", Op::Fatan), ("atan2", Op::Fatan2), ("sinh", Op::Fsinh), ("cosh", Op::Fcosh), ("tanh", Op::Ftanh),
];

impl Builder<'_> {
    /// The operation that a call stands for, if it is known to leave `errno` alone.
    pub(super) fn library_function(&self, call: ValueId) -> Option<Value> {
        let (ir, ty) = (self.ir, self.ir[call].ty);
        need!(!ir.triple.starts_with("amdgcn"));
        let callee = &ir[ir.callee(call)?];
        let name = callee.name();
        let stem = match ty {
            TypeId::FLOAT => name.strip_suffix('f'),
            TypeId::DOUBLE => Some(name),
            _ => None,
        };
        let (_, op) = FUNCTIONS.into_iter().find(|row| Some(row.0) == stem || name.strip_suffix('l') == Some(row.0))?;
        let parameters: &[TypeId] = match op {
            Op::Fcopysign | Op::Fatan2 => &[ty, ty],
            Op::Fldexp => &[ty, TypeId::I32],
            _ => &[ty],
        };
        need!(ir[call].args().iter().map(|&it| ir.value_type(it)).eq(parameters.iter().copied()));
        need!(matches!(ir.ty(ty), ir::Type::Float(_)) && !callee.linkage.is_local());

        let caller = ir.func(self.d.function);
        let is_ruled_out = ir.call_has(call, "nobuiltin") && !ir.call_has(call, "builtin")
            || caller.has_attr("no-builtins")
            || caller.has_attr(&format!("no-builtin-{name}"));
        match op {
            _ if is_ruled_out => None,
            _ if !ir.call_effects(call).only_reads() => {
                // An earlier pass of llc's would call it only for a negative operand.
                if op == Op::Fsqrt && self.d.optimises {
                    self.d.fail_at(self.at().loc.origin, Error::unsupported("inlining a `sqrt` that may set errno"));
                }
                None
            }
            Op::Fcopysign => Some(self.at().node(op, self.type_of(call), self.values_of::<2>(ir[call].args()))),
            _ => (!ir.call_has(call, "strictfp")).then(|| self.direct(call, op)),
        }
    }
}
