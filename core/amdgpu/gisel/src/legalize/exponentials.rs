//! Logarithms and powers. The hardware has them to base 2, and without denormals, so tiny values are scaled.

use amdgpu_dag::shared::floats::{Base, DECIMAL, E, HIGH_PART, NATURAL, OfTwo, TEN, two_to};
use ir_analysis::values::{Denormals, Flush};
use mir::Intrinsic;
use mir::ir::FloatKind;

use super::prelude::*;

fn is_decimal(m: Site) -> bool {
    matches!(m.opcode(), G_FLOG10 | G_FEXP10)
}

fn base(m: Site) -> &'static Base {
    if is_decimal(m) { &TEN } else { &E }
}

fn of_two(m: Site) -> &'static OfTwo {
    if is_decimal(m) { &DECIMAL } else { &NATURAL }
}

/// This goes by the attributes of the IR function, and not by the mode.
pub(super) fn may_be_denormal(m: Site, x: Reg) -> bool {
    let is_normal = m.def(x).is_some_and(|def| match def.opcode() {
        G_FSQRT => true,
        G_FFREXP => def.reg(0) == x,
        G_FPEXT => m.ty(def.reg(1)) == S16,
        _ => matches!(
            m.read(|func| func.intrinsic(def.inst)),
            Some(intrinsic::FREXP_MANT | intrinsic::LOG | intrinsic::LOG_CLAMP | intrinsic::EXP2 | intrinsic::SQRT)
        ),
    });
    !is_normal && m.read(|func| Denormals::of(func.ir_function(), FloatKind::Float).input) != Flush::KeepingSign
}

/// No half is a denormal float.
pub(super) fn through_float(m: Site, called: Intrinsic) {
    let f = m.flagged();
    f.fptrunc(m.reg(0), f.call(called, &[f.fpext(S32, m.reg(1))]));
}

/// `x`, times 2^32 if it is denormal, and whether it is.
fn normalised(m: Site, x: Reg) -> Option<(Reg, Reg)> {
    let f = m.flagged();
    may_be_denormal(m, x).then(|| {
        let is_tiny = m.fcmp("olt", x, f64::from(f32::MIN_POSITIVE));
        (f.fmul(x, either(m, is_tiny, two_to(32), 1.0)), is_tiny)
    })
}

fn either(m: Site, condition: Reg, yes: f64, no: f64) -> Reg {
    m.flagged().select(condition, m.float(S32, yes), m.float(S32, no))
}

pub(super) fn log2(m: Site) {
    let ([result, x], f) = (m.regs(), m.flagged());
    if m.ty(x) == S16 {
        return through_float(m, intrinsic::LOG);
    }
    match normalised(m, x) {
        Some((x, is_tiny)) => f.to(result).fsub(f.call(intrinsic::LOG, &[x]), either(m, is_tiny, 32.0, 0.0)),
        None => f.to(result).call(intrinsic::LOG, &[x]),
    };
}

/// log2(x) * log(2), with the product in twice the precision.
pub(super) fn log(m: Site) {
    let ([result, x], f, of_two) = (m.regs(), m.flagged(), of_two(m));
    if m.ty(x) == S16 && !st(m).has(Feature::Has16BitInsts) {
        m.fptrunc(result, log_roughly(m, m.fresh(S32), m.fpext(S32, x)));
        return;
    }
    if m.ty(x) == S16 || m.has(InstFlags::APPROXIMATE) {
        log_roughly(m, result, x);
        return;
    }
    let scaled = normalised(m, x);
    let y = f.call(intrinsic::LOG, &[scaled.map_or(x, |(scaled, _)| scaled)]);
    let exact = m.with(m.own_flags() - InstFlags::CONTRACT);
    let mut log = if st(m).has(Feature::FastFmaf) {
        let [head, tail] = of_two.parts.map(|part| m.float(S32, part));
        let product = exact.fmul(y, head);
        exact.fadd(product, exact.fma(y, tail, exact.fma(y, head, exact.fneg(product))))
    } else {
        let [head, tail] = of_two.short_parts.map(|part| m.float(S32, part));
        let high = m.and(y, HIGH_PART);
        let low = f.fsub(y, high);
        let terms = [(high, tail), (low, head), (high, head)];
        terms.into_iter().fold(exact.fmul(low, tail), |sum, (a, b)| exact.fadd(exact.fmul(a, b), sum))
    };
    let ignores_nans = m.has(InstFlags::NO_NANS) || m.read(|func| func.attr("no-nans-fp-math") == Some("true"));
    if !ignores_nans || !m.has(InstFlags::NO_INFS) {
        let infinity = m.float(S32, f64::INFINITY);
        log = f.select(f.fcmp("olt", m.fabs(y), infinity), log, y);
    }
    match scaled {
        Some((_, is_tiny)) => {
            let zero = m.float(S32, 0.0);
            f.to(result).fsub(log, f.select(is_tiny, m.float(S32, of_two.times_32), zero))
        }
        None => m.copy(result, log),
    };
}

fn log_roughly(m: Site, result: Reg, x: Reg) -> Reg {
    let (f, factor) = (m.flagged(), of_two(m).whole);
    if m.ty(x) == S16 {
        return f.to(result).fmul(f.op(G_FLOG2, &[x]), factor);
    }
    // llc takes the logarithm of `x` itself, though it has made the scaled value.
    let (scaled, log) = (normalised(m, x), f.call(intrinsic::LOG, &[x]));
    let Some((_, is_tiny)) = scaled else { return f.to(result).fmul(log, factor) };
    let (offset, factor) = (either(m, is_tiny, -32.0 * factor, 0.0), m.float(S32, factor));
    if st(m).has(Feature::FastFmaf) {
        f.to(result).fma(log, factor, offset)
    } else {
        f.to(result).fadd(f.fmul(log, factor), offset)
    }
}

pub(super) fn exp2(m: Site) {
    let ([result, x], f) = (m.regs(), m.flagged());
    if m.ty(x) == S16 {
        through_float(m, intrinsic::EXP2);
    } else if may_be_denormal(m, x) {
        let is_tiny = f.fcmp("olt", x, -126.0);
        let raised = f.call(intrinsic::EXP2, &[f.fadd(x, either(m, is_tiny, 64.0, 0.0))]);
        f.to(result).fmul(raised, either(m, is_tiny, two_to(-64), 1.0));
    } else {
        f.to(result).call(intrinsic::EXP2, &[x]);
    }
}

/// 2^(x * log2(base)), where the product is split into a whole number and an exact rest.
pub(super) fn exp(m: Site) {
    let ([result, x], f, base) = (m.regs(), m.flagged(), base(m));
    if m.has(InstFlags::APPROXIMATE) {
        return exp_roughly(m);
    }
    if m.ty(x) == S16 {
        let (x, power) = (f.fpext(S32, x), m.fresh(S32));
        f.fptrunc(result, f.to(power).call(intrinsic::EXP2, &[f.fmul(x, base.log)]));
        return;
    }
    let number = |number: f64| m.float(S32, number);
    let (product, error) = if st(m).has(Feature::FastFmaf) {
        let head = number(base.parts[0]);
        let product = f.fmul(x, head);
        let lost = f.fma(x, head, f.fneg(product));
        (product, f.fma(x, number(base.parts[1]), lost))
    } else {
        let high = m.and(x, HIGH_PART);
        let (low, head) = (f.fsub(x, high), number(base.short_parts[0]));
        let (product, tail) = (f.fmul(high, head), number(base.short_parts[1]));
        let terms = [(low, head), (high, tail)];
        (product, terms.into_iter().fold(f.fmul(low, tail), |sum, (a, b)| f.fadd(f.fmul(a, b), sum)))
    };
    let whole = f.op(G_INTRINSIC_ROUNDEVEN, &[product]);
    let rest = f.fadd(m.with(m.own_flags() - InstFlags::CONTRACT).fsub(product, whole), error);
    let exponent = m.fptosi(S32, whole);
    let power = f.ldexp(f.call(intrinsic::EXP2, &[rest]), exponent);
    let (least, zero) = (number(base.range[0]), number(0.0));
    let mut power = m.select(m.fcmp("olt", x, least), zero, power);
    if !m.has(InstFlags::NO_INFS) {
        power = f.select(m.fcmp("ogt", x, number(base.range[1])), m.float(S32, f64::INFINITY), power);
    }
    m.copy(result, power);
}

fn exp_roughly(m: Site) {
    let ([result, x], f, base, ty) = (m.regs(), m.flagged(), base(m), m.ty(m.reg(0)));
    let exp2 = |f: Site, x: Reg| if ty == S32 { f.call(intrinsic::EXP2, &[x]) } else { f.op(G_FEXP2, &[x]) };
    let power = |dest: Dest, x: Reg| {
        if !is_decimal(m) {
            return exp2(f.to(dest), f.fmul(x, base.log));
        }
        let [head, tail] = base.short_parts.map(|part| m.float(ty, part));
        let small = exp2(f, f.fmul(x, tail));
        f.to(dest).fmul(exp2(f, f.fmul(x, head)), small)
    };
    if ty != S32 || !may_be_denormal(m, x) {
        power(result.into(), x);
        return;
    }
    let choosing = if is_decimal(m) { m } else { f };
    let is_tiny = choosing.fcmp("olt", x, base.least_normal);
    let raised = power(ty.into(), choosing.select(is_tiny, f.fadd(x, base.shift.0), x));
    choosing.to(result).select(is_tiny, f.fmul(raised, base.shift.1), raised);
}

/// 2^(y * log2(x)), with the multiplication for which 0 times anything is 0.
pub(super) fn power(m: Site) {
    let ([result, x, y], f) = (m.regs(), m.flagged());
    let log = f.op(G_FLOG2, &[x]);
    let exponent = match m.ty(x) {
        S16 => m.fptrunc(S16, f.call(intrinsic::FMUL_LEGACY, &[f.fpext(S32, log), f.fpext(S32, y)])),
        _ => f.call(intrinsic::FMUL_LEGACY, &[log, y]),
    };
    f.to(result).op(G_FEXP2, &[exponent]);
}
