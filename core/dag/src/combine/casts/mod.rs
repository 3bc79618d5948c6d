//! Rules for making integers wider and narrower, and for what is asserted of them.

mod asserts;
mod extending_loads;
mod extensions;
mod in_place;
mod truncation;

use extending_loads as loads;
use extensions as ext;

use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::SignExtend => rules![
            ext::of_splat,
            ext::of_constants,
            ext::of_extension,
            ext::sign_of_extension_in_place,
            ext::narrow_truncated_load,
            ext::sign_of_truncation,
            loads::of_plain_load,
            loads::of_extending_load,
            loads::of_masked_load,
            ext::of_sign_test,
            ext::of_comparison,
            ext::sign_known_clear,
            ext::sign_of_negation,
            ext::sign_of_not,
            loads::of_selected_loads,
        ],
        Op::ZeroExtend => rules![
            ext::of_splat,
            ext::of_constants,
            ext::of_extension,
            ext::zeros_were_there,
            ext::narrow_truncated_load,
            ext::zero_of_truncation,
            ext::of_masked_truncation,
            loads::of_plain_load,
            loads::of_masked_load,
            loads::of_masked_shifted_load,
            loads::of_extending_load,
            ext::of_sign_test,
            ext::of_comparison,
            ext::zero_of_shift,
            ext::of_bit_count,
            ext::zero_of_abs,
            loads::of_selected_loads,
            ext::reuse_sign_extension,
        ],
        Op::AnyExtend => rules![
            ext::of_constants,
            ext::of_extension,
            ext::narrow_truncated_load,
            ext::any_of_truncation,
            ext::of_masked_truncation,
            loads::of_plain_load,
            loads::of_extending_load,
            ext::of_comparison,
            ext::of_bit_count,
            loads::of_selected_loads,
        ],
        Op::AnyExtendVectorInreg | Op::SignExtendVectorInreg | Op::ZeroExtendVectorInreg => {
            rules![ext::of_constants, in_place::simplify_by_lanes, in_place::extend_first_part]
        }
        Op::SignExtendInreg => in_place::RULES,
        Op::Truncate => truncation::RULES,
        Op::AssertSext | Op::AssertZext => rules![asserts::repeated, asserts::around_truncation, asserts::around_mask],
        Op::AssertAlign => rules![asserts::strongest_alignment, asserts::align_operand],
        _ => &[],
    }
}

/// The operation that extends the low lanes of a vector.
fn in_vector(extension: Extension) -> Op {
    match extension {
        Extension::Any => Op::AnyExtendVectorInreg,
        Extension::Sign => Op::SignExtendVectorInreg,
        Extension::Zero => Op::ZeroExtendVectorInreg,
    }
}

fn vector_extension(op: Op) -> Option<Extension> {
    [Extension::Any, Extension::Sign, Extension::Zero].into_iter().find(|&kind| in_vector(kind) == op)
}

/// An extension, taken apart.
#[derive(Clone, Copy)]
struct Extend<'d> {
    d: &'d Dag,
    at: At<'d>,
    kind: Extension,
    ty: Ty,
    narrow: Value,
}

impl<'d> Extend<'d> {
    fn of(c: &Combiner<'d>, node: Node) -> Option<Extend<'d>> {
        let (d, op) = (c.d, c.d.op(node));
        let kind = op.extension().or_else(|| vector_extension(op))?;
        Some(Extend { d, at: d.at(node), kind, ty: d.ty(node), narrow: d.arg(node, 0) })
    }

    fn is_free(&self) -> bool {
        self.kind == Extension::Zero && self.d.is_zero_extension_free(self.d.ty(self.narrow), self.ty)
    }
}
