//! Which forms of integer arithmetic suit the hardware.

use ir_analysis::costs::AddressMode;

use crate::prelude::*;

impl dag::combine::integer::Hooks for Gcn {
    /// Uniform terms stay together, for the scalar unit, unless an access can take the constant as its offset.
    fn should_reassociate(&self, d: &Dag, inner: Value, other: Value) -> bool {
        let is_address = |sum: Node| {
            d.uses(sum).into_iter().any(|at| {
                let slot =
                    if matches!(d.op(at.user), Op::Store | Op::IntrinsicWChain | Op::IntrinsicVoid) { 2 } else { 1 };
                d.access(at.user).is_some() && at.slot == slot
            })
        };
        let mixes_units = !d.is_divergent(inner) && d.is_divergent(other);
        d.has_one_use(inner) && (!mixes_units || d.as_base_and_offset(inner).is_some() && is_address(d.users(inner)[0]))
    }

    fn should_distribute_shift(&self, d: &Dag, shift: Node) -> bool {
        if d.stage() == Stage::Built || !fits!(d, shift, (Shl (Or _ _))) {
            return true;
        }
        let starts_field =
            d.ty(shift) == Ty::I32 && matches!(*d.users(shift), [user] if matches!(d.op(user), Op::Sra | Op::Srl));
        let zero_extending = |value| d.as_load(value).filter(|load| load.extension == Some(Extension::Zero));
        let joins_loads = |high, low| {
            take!(d, high, (Shl loaded (Amount amount)));
            zero_extending(low).and(zero_extending(loaded)).filter(|load| load.memory_ty.scalar_bits() == amount)
        };
        let [a, b] = d.first_args(d.arg(shift, 0));
        !starts_field && joins_loads(a, b).or_else(|| joins_loads(b, a)).is_none()
    }

    fn is_legal_address(&self, access: &Access, offset: i64, scale: i64) -> bool {
        let mode = AddressMode { has_global: false, has_base: true, scale, offset };
        let is_small = access.ty != Ty::OTHER && access.ty.store_size() < 4;
        amdgpu_ir::is_legal_address(&self.st, mode, access.mem.address_space, is_small)
    }

    /// The scalar unit has no 16-bit operations.
    fn should_narrow(&self, d: &Dag, node: Node, from: Ty, to: Ty) -> bool {
        if d.op(node) == Op::Load {
            return from.bits() > 32 && to.bits() == 32;
        }
        let is_vector_only = self.st.has(Feature::Has16BitInsts) && !(to.is_vector() && self.st.has(Feature::Vop3p));
        let becomes_short = to.holds_ints() && (2..=16).contains(&to.scalar_bits()) && from.scalar_bits() > 16;
        !(crate::combine::integer::is_promoted(d.op(node)) && is_vector_only && becomes_short && !d.is_divergent(node))
    }
}
