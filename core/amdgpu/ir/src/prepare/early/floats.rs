//! Square roots and fractional parts.

use amdgpu::subtarget::Generation;
use amdgpu_facts::Feature;
use amdgpu_facts::intrinsic::{FRACT, SQRT};
use ir::{FloatKind, FpClass};
use ir_analysis::fits;
use ir_analysis::values::{Scope, Shapes};

use super::{Preparer, apply, pack, unpack};
use crate::prelude::*;

/// What `!fpmath` allows, in units of the last place.
pub(super) fn allowed_error(ir: &Module, inst: ValueId) -> f64 {
    let number =
        ir.value_attachment(inst, "fpmath").and_then(|node| ir.as_float(ir.md_value(ir.md_operand(node, 0)?)?));
    number.map_or(0.0, Float::to_f64)
}

/// Tests whether a `float` is below the normal numbers.
pub(super) fn is_tiny(b: &mut Builder<'_>, x: ValueId) -> ValueId {
    b.compare(Predicate::FOlt, x, Float::smallest_normal(FloatKind::Float).to_f64())
}

fn each_lane(
    b: &mut Builder<'_>,
    value: ValueId,
    mut compute: impl FnMut(&mut Builder<'_>, ValueId) -> ValueId,
) -> ValueId {
    let lanes = unpack(b, value).into_iter().map(|lane| compute(b, lane)).collect();
    pack(b, b.value_type(value), lanes)
}

impl Preparer<'_> {
    /// The first generation's `v_fract` and `v_frexp_mant` are wrong for infinities.
    pub(super) fn has_faulty_fractions(&self) -> bool {
        self.gcn.st.generation() == Generation::Gfx6
    }

    pub(super) fn ignores_denormals(&self, ir: &Module, x: ValueId, place: ValueId) -> bool {
        self.flushes_floats || self.scope.at(place).on(ir).is_never(x, FpClass::SUBNORMAL)
    }

    /// The hardware's root is off by 1 ulp, and by 2 with the scaling that denormals need.
    pub(super) fn square_root(&self, ir: &mut Module, inst: ValueId) -> Option<ValueId> {
        let (x, ty, error) = (ir[inst].operands[0], ir.lane_type(inst), allowed_error(ir, inst));
        let is_promoted = ty == TypeId::HALF && !self.gcn.st.has(Feature::Has16BitInsts);
        if (ty != TypeId::FLOAT && !is_promoted) || ir[inst].flags.contains(Flags::AFN) || error < 1.0 {
            return None;
        }
        let is_direct = self.ignores_denormals(ir, x, inst);
        if !is_direct && error < 2.0 {
            self.cx.declined(
                inst,
                || "stays correctly rounded: its operand may be denormal, and !fpmath allows less than 2 ulp",
            );
            return None;
        }
        self.cx.did(inst, || "uses the hardware's square root, which !fpmath allows");
        Some(each_lane(&mut Builder::before(ir, inst), x, |b, x| {
            if is_direct {
                return apply(b, SQRT, &[x]);
            }
            let (needs_scaling, [raising, restoring]) = (is_tiny(b, x), [32, -16].map(|power| b.i32(power)));
            let power = b.select(needs_scaling, raising, 0);
            let scaled = apply(b, intrinsic::LDEXP, &[x, power]);
            let root = apply(b, SQRT, &[scaled]);
            let power = b.select(needs_scaling, restoring, 0);
            apply(b, intrinsic::LDEXP, &[root, power])
        }))
    }

    /// `x` of `min(x - floor(x), the last number below 1)`.
    fn fraction_source(&self, ir: &Module, value: ValueId) -> Option<ValueId> {
        let it = fits!(ir, [value], "@minnum/@minimum/@minimumnum(fsub(X, @floor(X)), C)")?;
        let has_instruction = match ir.lane_type(value) {
            TypeId::FLOAT | TypeId::DOUBLE => !self.has_faulty_fractions(),
            ty => ty == TypeId::HALF && self.gcn.st.has(Feature::Has16BitInsts),
        };
        (has_instruction && ir.splat_float(it['C'])?.next_up().is(1.0)).then_some(it['X'])
    }

    pub(super) fn fraction(&self, ir: &mut Module, inst: ValueId) -> Option<ValueId> {
        let (x, flags) = (self.fraction_source(ir, inst)?, ir[inst].flags);
        let is_number = flags.contains(Flags::NNAN) || Scope::new(self.cx).on(ir).is_never(x, FpClass::NAN);
        is_number.then(|| self.make_fraction(ir, inst, x, flags | Flags::NNAN))
    }

    /// The same behind a select that lets a NaN through.
    pub(super) fn guarded_fraction(&self, ir: &mut Module, inst: ValueId) -> Option<ValueId> {
        let it = fits!(ir, [inst], "select(uno(X, C), X, F) | select(ord(X, C), F, X)")?;
        let is_fraction =
            ir.all_floats(it['C'], |it| !it.is_nan()) && self.fraction_source(ir, it['F']) == Some(it['X']);
        is_fraction.then(|| self.make_fraction(ir, inst, it['X'], ir[inst].flags))
    }

    fn make_fraction(&self, ir: &mut Module, inst: ValueId, x: ValueId, flags: Flags) -> ValueId {
        self.cx.did(inst, || "is the fractional part, for which the hardware has an instruction");
        let b = &mut Builder::before(ir, inst);
        b.fast_math = flags;
        each_lane(b, x, |b, lane| apply(b, FRACT, &[lane]))
    }
}
