//! The target's own rules for the operations that it marks as custom.

mod branches;
mod environment;
mod floats;
mod globals;
mod illegal_results;
mod integers;
mod intrinsics;
mod lanes;
pub(crate) mod memory;
mod pointers;
mod quotients;
mod system;
mod vectors;

pub(crate) use intrinsics::{Declared, declare_scopes};
use pointers::Cast;

use crate::prelude::*;

impl dag::lowering::Hooks for Gcn {
    fn lower(&self, d: &Dag, node: Node) -> Option<Value> {
        if d.op(node).is_intrinsic() {
            return intrinsics::lower(&self.st, d, node);
        }
        // The target's own operations, which have no general name, need no lowering.
        d.op(node).name()?;
        if d.types(node).into_iter().any(|ty| d.legal.type_action(ty) != TypeAction::Legal) {
            return illegal_results::lower(self, d, node);
        }
        let (st, at, ty) = (&self.st, d.at(node), d.ty(node));
        Some(match d.op(node) {
            Op::Load => memory::load(st, d, &d.as_load(node)?)?,
            Op::Store => memory::store(st, d, &d.as_store(node)?)?,
            Op::AtomicCmpSwap => memory::compare_and_swap(d, node)?,
            Op::Prefetch => memory::prefetch(st, d, node)?,

            Op::InsertVectorElt => lanes::insert(d, node)?,
            Op::ExtractVectorElt => lanes::extract(d, node),
            Op::BuildVector => vectors::build(d, node),
            Op::ScalarToVector => vectors::from_scalar(d, node),
            Op::ConcatVectors => vectors::concat(d, node),
            Op::InsertSubvector => vectors::insert_part(d, node)?,
            Op::ExtractSubvector => vectors::extract_part(d, node)?,
            Op::VectorShuffle => vectors::shuffle(d, node)?,
            Op::SignExtendInreg => vectors::sign_extend_lanes(d, node)?,
            Op::Select => vectors::select(d, node),
            Op::Rotr => d.unroll(node),
            op if ty.is_vector() && is_packed_in_pairs(op) => vectors::in_halves(at.like(node), node),

            Op::Brcond => branches::conditional(d, node)?,
            Op::GlobalAddress => globals::address(self, d, node)?,
            Op::ExternalSymbol => {
                d.fail(node, Error::input("unsupported external symbol"));
                at.poison(ty)
            }
            Op::Addrspacecast => {
                let Data::Spaces { from, to } = d.data(node) else { return None };
                pointers::cast(st, at, ty, d.arg(node, 0), Cast { from, to, may_be_null: true })
            }
            Op::DynamicStackalloc => system::allocate(st, d, node)?,
            Op::Stacksave => system::save_stack(d, node),
            Op::Returnaddr => system::return_address(self, d, node),
            Op::Trap => system::trap(st, d, node),
            Op::Debugtrap => system::breakpoint(st, d, node),
            Op::GetRounding => environment::get_rounding(d, node),
            Op::SetRounding => environment::set_rounding(d, node),
            Op::GetFpenv => environment::get(d, node),
            Op::SetFpenv => environment::set(d, node),

            Op::Mul => integers::product(d, node)?,
            Op::SmulLohi | Op::UmulLohi => integers::wide_product(st, d, node)?,
            Op::Smulo | Op::Umulo => integers::checked_product(d, node),
            Op::Ctlz | Op::CtlzZeroUndef | Op::Cttz | Op::CttzZeroUndef => integers::count_zeros(d, node),
            Op::Udivrem => quotients::unsigned(st, d, node),
            Op::Sdivrem => quotients::signed(st, d, node),
            _ => floats::lower(st, d, node)?,
        })
    }
}

/// Its instruction works on two lanes, so a longer vector is halved until it fits.
#[rustfmt::skip]
fn is_packed_in_pairs(op: Op) -> bool {
    op.is_shift() || matches!(op,
        Op::Add | Op::Sub | Op::Mul | Op::Abs | Op::Smin | Op::Smax | Op::Umin | Op::Umax | Op::Uaddsat | Op::Usubsat
        | Op::Saddsat | Op::Ssubsat | Op::Bswap | Op::Fabs | Op::Fneg | Op::Fcanonicalize | Op::Fadd | Op::Fmul | Op::Fma
        | Op::FminnumIeee | Op::FmaxnumIeee | Op::Fminimum | Op::Fmaximum)
}

/// A warning in the form that llc gives to what a target does not support.
fn warn(d: &Dag, node: Node, text: &str) {
    crate::shared::warn_unsupported(&d.func(), d.loc(node).debug, text);
}

fn refuse(d: &Dag, node: Node) -> Value {
    d.refuse(node, format!("lowering {}", d.op(node).name().unwrap_or_default()))
}
