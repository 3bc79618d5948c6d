//! Narrow constant loads, and casts between flat pointers and those of LDS or scratch.

use amdgpu_facts::intrinsic::ADDRSPACECAST_NONNULL;
use ir_analysis::values::{Query, Shapes};

use super::Preparer;
use crate::prelude::address_space::{FLAT, LOCAL, PRIVATE};
use crate::prelude::*;
use crate::prepare::is_scalar_constant_load;

pub(super) const WIDENS_LOADS: Flag<bool> = Flag::switch(
    "amdgpu-codegenprepare-widen-constant-loads",
    false,
    "Widens aligned uniform constant loads to 32 bits early.",
);

impl Preparer<'_> {
    pub(super) fn widen_load(&self, ir: &mut Module, load: ValueId) -> Option<ValueId> {
        let (ty, address, bits) = (ir[load].ty, ir[load].operands[0], ir.size_in_bits(ir[load].ty));
        let fits = bits < 32 && ir[load].align() >= Some(4) && is_scalar_constant_load(ir, load, &self.uniformity);
        if !fits || !self.cx.get(WIDENS_LOADS) {
            return None;
        }
        self.cx.did(load, || "widened to 32 bits, which the scalar unit can load");
        let mut b = Builder::before(ir, load);
        let wide = b.load(TypeId::I32, address, None);
        b.copy_attachments(load, wide, |_| true);
        // The further bytes are unknown, so only the lower bound still holds.
        let least = b.value_attachment(load, "range").and_then(|node| b.as_uint(b.md_value(b.md_operand(node, 0)?)?));
        let range = least.filter(|&least| least > 0).map(|least| {
            let bounds = [b.i32(least), b.i32(0)];
            b.tuple_of_values(&bounds)
        });
        b.set_attachment(wide, "range", range);
        let narrow = b.int_type(bits as u32);
        let value = b.trunc(wide, narrow);
        Some(b.bitcast(value, ty))
    }

    /// The spaces have different nulls, so a cast tests for null unless the pointer never is.
    pub(super) fn cast_without_null_check(&self, ir: &mut Module, cast: ValueId) -> Option<ValueId> {
        let (source, ty) = (ir[cast].operands[0], ir[cast].ty);
        let from = ir.address_space(source)?;
        if !matches!((from, ir.address_space(cast)?), (FLAT, LOCAL | PRIVATE) | (LOCAL | PRIVATE, FLAT)) {
            return None;
        }
        if !ir.possible_objects(source).into_iter().all(|object| is_never_null(ir, object, from)) {
            self.cx.declined(cast, || "keeps its test for null, since the pointer may be null");
            return None;
        }
        self.cx.did(cast, || "needs no test for null");
        Some(Builder::before(ir, cast).call_intrinsic_for(ty, ADDRSPACECAST_NONNULL, &[source]))
    }
}

fn is_never_null(ir: &Module, object: ValueId, space: u32) -> bool {
    let is_promised = |param: &ir::Param| {
        param.attrs.has("nonnull") || (param.attrs.has("dereferenceable") && !ir.null_is_valid(object))
    };
    let by_bits = || {
        let known = Query::new(ir).known_bits(object);
        if space == FLAT { known.is_non_zero() } else { !known.zero.is_zero() }
    };
    ir.as_global(object).is_some()
        || matches!(ir.as_constant(object), Some(Constant::BlockAddress { .. }))
        || ir.op(object) == Some(Op::Alloca)
        || ir.as_param(object).is_some_and(is_promised)
        || ir.value_attachment(object, "nonnull").is_some()
        || (ir.address_space(object) == Some(space) && by_bits())
}
