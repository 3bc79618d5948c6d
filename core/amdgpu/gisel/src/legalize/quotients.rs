//! Floating-point division and square roots: an estimate from the hardware, refined until it rounds correctly.

use amdgpu::inst::HwReg;
use amdgpu::subtarget::Generation;
use amdgpu_dag::shared::floats::two_to;
use ir_analysis::values::{Denormals, Flush};
use mir::ir::FloatKind;

use super::exponentials::{may_be_denormal, through_float};
use super::floats::denormal_bits;
use super::prelude::*;

const KEEPS_DENORMALS: i64 = 3;
/// The classes of both zeros and of positive infinity, which are their own roots.
const OWN_ROOTS: u32 = 0x260;

pub(super) fn divide(m: Site) {
    let ([result, x, y], f) = (m.regs(), m.flagged());
    let (ty, is_rough) = (m.ty(x), m.has(InstFlags::APPROXIMATE));
    let inverts = |sign: f64| (is_rough || ty == S16) && m.plain_float(x).is_some_and(|number| number.is(sign));
    match ty {
        S64 if is_rough => divide_doubles_roughly(m),
        S64 => divide_doubles(m),
        _ if inverts(1.0) => f.to(result).call(intrinsic::RCP, &[y]),
        _ if inverts(-1.0) => f.to(result).call(intrinsic::RCP, &[f.fneg(y)]),
        _ if is_rough || (ty == S16 && m.has(InstFlags::RECIPROCAL)) => {
            f.to(result).fmul(x, f.call(intrinsic::RCP, &[y]))
        }
        S16 => divide_halves(m),
        _ => divide_floats(m),
    };
}

/// Deals with zeros, infinities and NaNs.
fn fix_up(m: Site, quotient: Reg) -> Reg {
    m.flagged().to(m.reg(0)).call(intrinsic::DIV_FIXUP, &[quotient, m.reg(2), m.reg(1)])
}

/// The numerator or the denominator, scaled out of the way of denormals, and whether the result must be scaled back.
fn scaled(m: Site, is_numerator: bool) -> [Reg; 2] {
    let [_, x, y] = m.regs();
    let [value, is_scaled] = [m.fresh(m.ty(x)), m.fresh(S1)];
    let call = build(G_INTRINSIC).def(value).def(is_scaled).op(Operand::Intrinsic(intrinsic::DIV_SCALE));
    m.flagged().emit(call.reg(x).reg(y).imm(is_numerator.into()));
    [value, is_scaled]
}

fn divide_halves(m: Site) -> Reg {
    const SIGN_AND_EXPONENT: u32 = 0xff80_0000;
    let f = m.flagged();
    let mad = |x, y, z| f.op(if st(m).has(Feature::MadMacF32Insts) { G_FMAD } else { G_FMA }, &[x, y, z]);
    let (x, y) = (f.fpext(S32, m.reg(1)), f.fpext(S32, m.reg(2)));
    let (minus_y, inverse) = (m.fneg(y), f.call(intrinsic::RCP, &[y]));
    let rough = f.fmul(x, inverse);
    let better = mad(mad(minus_y, rough, x), inverse, rough);
    let nudge = m.and(f.fmul(mad(minus_y, better, x), inverse), SIGN_AND_EXPONENT);
    fix_up(m, f.fptrunc(S16, f.fadd(nudge, better)))
}

/// The refinement needs denormals, so they are turned on for it.
fn divide_floats(m: Site) -> Reg {
    let f = m.flagged();
    let (one, [y, _], [x, is_scaled]) = (m.float(S32, 1.0), scaled(m, false), scaled(m, true));
    let (estimate, minus_y) = (f.call(intrinsic::RCP, &[y]), f.fneg(y));
    let [rest, inverse, better] = with_denormals(m, || {
        let inverse = f.fma(f.fma(minus_y, estimate, one), estimate, estimate);
        let rough = f.fmul(x, inverse);
        let better = f.fma(f.fma(minus_y, rough, x), inverse, rough);
        [f.fma(minus_y, better, x), inverse, better]
    });
    fix_up(m, f.call(intrinsic::DIV_FMAS, &[rest, inverse, better, is_scaled]))
}

fn with_denormals<T>(m: Site, write: impl FnOnce() -> T) -> T {
    let (usual, field) = (denormal_bits(m, S32), HwReg::MODE.bits(4, 2).encode());
    let stated =
        m.read(|func| (!func.info().is_mode_from_text).then(|| Denormals::of(func.ir_function(), FloatKind::Float)));
    if stated.map_or(usual == KEEPS_DENORMALS, |mode| mode == Denormals::KEPT) {
        return write();
    }
    let set = |bits: i64| match st(m).has_denorm_mode_inst() {
        true => build(S_DENORM_MODE).imm(bits | denormal_bits(m, S64) << 2),
        false => build(S_SETREG_IMM32_B32).imm(bits).imm(field),
    };
    let mut restore = set(usual);
    if stated.is_some_and(|mode| [mode.input, mode.output].contains(&Flush::Dynamic)) {
        let saved = m.edit(|b| b.new_reg(class::SReg_32));
        m.emit(build(S_GETREG_B32).def(saved).imm(field));
        restore = build(S_SETREG_B32).reg(saved).imm(field);
    }
    m.emit(set(KEEPS_DENORMALS));
    let result = write();
    m.emit(restore);
    result
}

fn divide_doubles(m: Site) -> Reg {
    let f = m.flagged();
    let (one, [y, _]) = (m.float(S64, 1.0), scaled(m, false));
    let (minus_y, estimate) = (f.fneg(y), f.call(intrinsic::RCP, &[y]));
    let better = f.fma(estimate, f.fma(minus_y, estimate, one), estimate);
    let (error, [x, mut is_scaled]) = (f.fma(minus_y, better, one), scaled(m, true));
    let inverse = f.fma(better, error, better);
    let quotient = f.fmul(x, inverse);
    let rest = f.fma(minus_y, quotient, x);
    // There the instruction's own answer is unusable, so the exponents are compared.
    if st(m).generation() == Generation::Gfx6 {
        let [old_x, old_y, y, x] = [m.reg(1), m.reg(2), y, x].map(|double| m.halves(double)[1]);
        is_scaled = m.xor(m.icmp("eq", old_x, x), m.icmp("eq", old_y, y));
    }
    fix_up(m, f.call(intrinsic::DIV_FMAS, &[rest, inverse, quotient, is_scaled]))
}

fn divide_doubles_roughly(m: Site) -> Reg {
    let [result, x, y] = m.regs();
    let (minus_y, one) = (m.fneg(y), m.float(S64, 1.0));
    let refine = |inverse: Reg| m.fma(m.fma(minus_y, inverse, one), inverse, inverse);
    let inverse = refine(refine(m.flagged().call(intrinsic::RCP, &[y])));
    let quotient = m.fmul(x, inverse);
    m.to(result).fma(m.fma(minus_y, quotient, x), inverse, quotient)
}

/// A huge divisor is scaled down, since its reciprocal would be denormal.
pub(super) fn divide_fast(m: Site) -> Reg {
    let (f, x, y) = (m.flagged(), m.reg(2), m.reg(3));
    let size = f.fabs(y);
    let [huge, down, one] = [two_to(96), two_to(-32), 1.0].map(|number| m.float(S32, number));
    let scale = f.select(f.fcmp("ogt", size, huge), down, one);
    f.to(m.reg(0)).fmul(scale, f.fmul(x, f.call(intrinsic::RCP, &[f.fmul(y, scale)])))
}

pub(super) fn square_root(m: Site) {
    let ([result, x], f) = (m.regs(), m.flagged());
    let (scaled, root) = match m.ty(x) {
        S16 => return through_float(m, intrinsic::SQRT),
        S32 if m.has(InstFlags::APPROXIMATE) => {
            f.to(result).call(intrinsic::SQRT, &[x]);
            return;
        }
        S32 => root_of_float(m, x),
        _ => root_of_double(m, x),
    };
    f.to(result).select(m.to(S1).op_imm(G_IS_FPCLASS, scaled, OWN_ROOTS), scaled, root);
}

/// Gives `x`, scaled up if it is tiny, and the root.
fn root_of_float(m: Site, x: Reg) -> (Reg, Reg) {
    let f = m.flagged();
    let is_tiny = f.fcmp("ogt", m.float(S32, two_to(-96)), x);
    let scaled = f.select(is_tiny, f.fmul(x, two_to(32)), x);
    let estimate = m.fresh(S32);
    let root = if may_be_denormal(m, x) {
        // The estimate is off by at most one in the last place.
        f.to(estimate).call(intrinsic::SQRT, &[scaled]);
        let neighbour = |step: i32| {
            let next = m.add(estimate, step);
            (next, f.fma(f.fneg(next), estimate, scaled))
        };
        let ((below, rest_below), (above, rest_above), zero) = (neighbour(-1), neighbour(1), m.float(S32, 0.0));
        let lowered = f.select(f.fcmp("ole", rest_below, zero), below, estimate);
        f.select(f.fcmp("ogt", rest_above, zero), above, lowered)
    } else {
        let inverse = m.call(intrinsic::RSQ, &[scaled]);
        f.to(estimate).fmul(scaled, inverse);
        let half = m.float(S32, 0.5);
        let slope = f.fmul(inverse, half);
        let error = f.fma(f.fneg(slope), estimate, half);
        let (slope, root) = (f.fma(slope, error, slope), f.fma(estimate, error, estimate));
        f.fma(f.fma(f.fneg(root), root, scaled), slope, root)
    };
    (scaled, f.select(is_tiny, f.fmul(root, two_to(-16)), root))
}

/// Goldschmidt's method, which refines the root and half its inverse together.
fn root_of_double(m: Site, x: Reg) -> (Reg, Reg) {
    let (tiny, zero) = (m.float(S64, two_to(-767)), m.int(S32, 0));
    let is_tiny = m.fcmp("olt", x, tiny);
    let scale = |x: Reg, power: i32| m.flagged().ldexp(x, m.select(is_tiny, m.int(S32, power), zero));
    let scaled = scale(x, 256);
    let (inverse, half) = (m.call(intrinsic::RSQ, &[scaled]), m.float(S64, 0.5));
    let (slope, root) = (m.fmul(inverse, half), m.fmul(scaled, inverse));
    let error = m.fma(m.fneg(slope), root, half);
    let (root, slope) = (m.fma(root, error, root), m.fma(slope, error, slope));
    let refine = |root: Reg| m.fma(m.fma(m.fneg(root), root, scaled), slope, root);
    (scaled, scale(refine(refine(root)), -128))
}
