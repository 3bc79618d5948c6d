//! Values that are kept within bounds: medians, clamps, and the oldest CPUs' minimum and maximum.

use amdgpu::subtarget::Generation;
use gisel::combine::Stage;
use mir::ir::FloatKind;

use super::prelude::*;
use super::reals::is_inline;

fn has_16_bit_median(c: Root) -> bool {
    st(c).generation() >= Generation::Gfx9
}

fn has_median(c: Root) -> bool {
    c.own_type() == S32 || c.own_type() == S16 && has_16_bit_median(c)
}

/// The value, the lower and the upper bound of `min(max(x, low), high)`, with the two in either order.
fn bounded<T>(c: Root, bound: impl Fn(Reg) -> Option<T>) -> Option<(Reg, T, T)> {
    const PAIRS: [[Opcode; 2]; 4] =
        [[G_SMIN, G_SMAX], [G_UMIN, G_UMAX], [G_FMINNUM, G_FMAXNUM], [G_FMINNUM_IEEE, G_FMAXNUM_IEEE]];
    let [min, max] = PAIRS.into_iter().find(|pair| pair.contains(&c.opcode()))?;
    both_ways(c.args()).into_iter().find_map(|[inner, second]| {
        let inner = c.args_of(inner, if c.opcode() == min { max } else { min })?;
        let (x, first) = both_ways(inner).into_iter().find_map(|[x, first]| Some((x, bound(first)?)))?;
        Some(if c.opcode() == min { (x, first, bound(second)?) } else { (x, bound(second)?, first) })
    })
}

fn is_vgpr(c: Root, reg: Reg) -> bool {
    c.read(|func| bank_of(func, reg)) == Some(VGPR)
}

/// As in llc, any copy to a VGPR will do, wherever it is.
fn becomes_median(c: Root, opcode: Opcode, inputs: [Reg; 3]) -> Option<Done> {
    let in_vgpr = |reg: Reg| {
        let copies = c.users(reg).into_iter().filter(|user| user.opcode() == COPY).map(Root::result);
        [reg].into_iter().chain(copies).find(|&it| is_vgpr(c, it)).unwrap_or_else(|| c.copy((VGPR, c.ty(reg)), reg))
    };
    c.becomes_with(c.own_flags(), opcode, &inputs.map(in_vgpr))
}

pub(super) fn integer_median(c: Root) -> Option<Done> {
    need!(is_vgpr(c, c.result()) && has_median(c));
    let (x, low, high) = bounded(c, |reg| c.constant(reg).and(c.traced(reg)))?;
    let is_signed = matches!(c.opcode(), G_SMIN | G_SMAX);
    need!(if is_signed { low.0.sle(&high.0) } else { low.0.ule(&high.0) });
    becomes_median(c, if is_signed { G_AMDGPU_SMED3 } else { G_AMDGPU_UMED3 }, [x, low.1, high.1])
}

/// Whether a quiet NaN comes out as the lower bound, as it does from a median.
fn drops_nan(c: Root) -> bool {
    c.opcode() == G_FMINNUM_IEEE && c.read(|func| func.info().mode.ieee)
}

/// Whether a clamp makes 0 of a quiet NaN.
fn clamps_nan(c: Root) -> bool {
    c.read(|func| func.info().mode.ieee && func.info().mode.dx10_clamp)
}

/// A bound that needs a literal is left where it is, unless it is in a register anyway.
pub(super) fn float_median(c: Root) -> Option<Done> {
    need!(has_median(c));
    let (x, low, high) = bounded(c, |reg| c.traced_float(reg))?;
    need!(low.0.compare(high.0).is_none_or(|order| order.is_le()) && (drops_nan(c) || c.is_never_nan(c.result())));
    need!([low, high].iter().all(|&(number, reg)| !c.is_used_once(reg) || is_inline(c, number)));
    becomes_median(c, G_AMDGPU_FMED3, [x, low.1, high.1])
}

pub(super) fn clamp(c: Root) -> Option<Done> {
    let (x, low, high) = bounded(c, |reg| c.float_or_splat(reg))?;
    need!(low.is(0.0) && high.is(1.0));
    need!(drops_nan(c) && clamps_nan(c) && c.is_never_signaling(x) || c.is_never_nan(c.result()));
    c.becomes_with(c.own_flags(), G_AMDGPU_CLAMP, &[x])
}

pub(super) fn median_of_zero_and_one(c: Root) -> Option<Done> {
    let number = |reg: Reg| c.plain_float(c.op_behind(reg, G_FCONSTANT)?.result());
    let is = |reg: Reg, value: f64| number(reg).is_some_and(|number| number.is(value));
    let mut inputs = c.args::<3>().to_vec();
    let x = inputs.remove(inputs.iter().position(|&input| number(input).is_none()).unwrap_or(0));
    need!(both_ways([inputs[0], inputs[1]]).into_iter().any(|[low, high]| is(low, 0.0) && is(high, 1.0)));
    let x = c.maker_behind(x)?.result();
    // A median gives its last input for a signaling NaN.
    need!(c.is_never_nan(c.result()) || clamps_nan(c) && (c.is_never_signaling(x) || is(c.reg(3), 0.0)));
    c.becomes_with(c.own_flags(), G_AMDGPU_CLAMP, &[x])
}

/// Without a median of halves, one that was done on floats becomes minima and maxima.
pub(super) fn median_of_halves(c: Root) -> Option<Done> {
    let inputs: [Reg; 3] = c.args_behind(c.reg(1), G_AMDGPU_FMED3)?;
    let is_half = |reg: Reg| match c.plain_float(reg) {
        Some(number) => number.convert(FloatKind::Half).convert(number.kind).to_bits() == number.to_bits(),
        None => c.arg_of(reg, G_FPEXT).is_some_and(|narrow| c.ty(narrow) == S16),
    };
    need!(st(c).has(Feature::Has16BitInsts) && !has_16_bit_median(c));
    need!(c.is_used_once(c.reg(1)) && c.ty(c.reg(1)) == S32 && inputs.into_iter().all(is_half));
    let [x, y, z] = inputs.map(|input| c.fptrunc(S16, input));
    let (lesser, greater) = (c.op(G_FMINNUM_IEEE, &[x, y]), c.op(G_FMAXNUM_IEEE, &[x, y]));
    c.becomes(G_FMINNUM_IEEE, &[greater, c.op(G_FMAXNUM_IEEE, &[lesser, z])])
}

/// A 64-bit value that is bounded and then truncated to 16 bits has its halves packed with saturation first.
pub(super) fn clamp_to_16_bits(c: Root) -> Option<Done> {
    need!(c.own_type() == S16 && c.ty(c.reg(1)) == S64);
    let (x, a, b) = both_ways([G_SMIN, G_SMAX]).into_iter().find_map(|[outer, inner]| {
        let (bounded, a) = c.with_number(c.reg(1), outer)?;
        let (x, b) = c.with_number(bounded, inner)?;
        Some((x, i16::try_from(a).ok()?, i16::try_from(b).ok()?))
    })?;
    need!(a.abs_diff(b) > 1);
    let pair = c.to(Llt::V2S16).flagged().op(G_AMDGPU_CVT_PK_I16_I32, &c.edit(|b| b.split(S32, x)));
    let (low, high) = (c.int(S32, a.min(b)), c.int(S32, a.max(b)));
    c.becomes(G_TRUNC, &[c.flagged().op(G_AMDGPU_SMED3, &[low, c.bitcast(S32, pair), high])])
}

/// x < y ? x : y. These operations give their second input if either is a NaN.
pub(super) fn legacy_extreme(c: Root) -> Option<Done> {
    need!(c.stage == Stage::AfterLegalizer && st(c).generation() < Generation::Gfx8 && c.own_type() == S32);
    let comparison = c.op_behind(c.reg(1), G_FCMP).filter(|it| c.is_used_once(it.result()))?;
    let [x, y] = comparison.args();
    let order: Predicate = match c.args() {
        arms if arms == [x, y] => comparison.predicate()?,
        arms if arms == [y, x] => comparison.predicate()?.inverse(),
        _ => return None,
    };
    need!(order != order.swapped());
    let opcode = if order.is_greater() { G_AMDGPU_FMAX_LEGACY } else { G_AMDGPU_FMIN_LEGACY };
    c.becomes_with(c.own_flags(), opcode, &if order.is_unordered() { [y, x] } else { [x, y] })
}
