//! `frem` as a long division of the two significands, which finds half a significand's worth of the quotient a turn.

use ir::FpClass;
use ir_analysis::values::Scope;

use crate::edit::split::reopen_at;
use crate::edit::ssa::phi_of;
use crate::prelude::*;

pub(super) fn expand(ir: &mut Module, cx: &Context, inst: ValueId) {
    let [x, y] = [0, 1].map(|index| ir[inst].operands[index]);
    let flags = ir[inst].flags;
    let mut b = Builder::before(ir, inst);
    let result = if flags.contains(Flags::AFN) {
        let quotient = b.fdiv(x, y);
        let whole = apply(&mut b, intrinsic::TRUNC, &[quotient]);
        let negated = b.fneg(whole);
        apply(&mut b, intrinsic::FMA, &[negated, y, x])
    } else {
        b.fast_math = flags - Flags::ARCP - Flags::CONTRACT;
        exact(&mut b, cx, inst)
    };
    ir.replace_uses(inst, result);
    ir.take_name(result, inst);
    ir.erase(inst);
}

/// Calls an intrinsic whose result has the type of its first argument.
fn apply(b: &mut Builder, id: Intrinsic, args: &[ValueId]) -> ValueId {
    b.call_intrinsic_for(b.ir.value_type(args[0]), id, args)
}

fn exact(b: &mut Builder, cx: &Context, inst: ValueId) -> ValueId {
    let [x, y] = [0, 1].map(|index| b.ir[inst].operands[index]);
    let (ty, function) = (b.ir[inst].ty, b.ir[b.ir[inst].parent].function);
    let precision = b.float_kind(ty).expect("frem takes floats").precision();
    let (working, step) = if ty == TypeId::HALF { (TypeId::FLOAT, precision) } else { (ty, precision / 2) };
    let sizes = [("ax", x), ("ay", y)].map(|(name, value)| (name, apply(b.named(name), intrinsic::FABS, &[value])));
    let [ax, ay] = sizes.map(|(name, size)| b.named(name).fpext(size, working));
    let is_larger = b.compare(Predicate::FOgt, ax, ay);
    let phi = b.named("ret").phi(ty, 2);
    let result = if b.fast_math.contains(Flags::NNAN) { phi } else { with_nans(b, cx, inst, phi) };

    let [larger, other] = ["frem.compute", "frem.else"].map(|name| b.new_block(function, name, None));
    let done = reopen_at(b, phi, "");
    b.fork(is_larger, larger, other);

    b.go_to_end(larger);
    let size = divide(b, ax, ay, step);
    let size = b.fptrunc(size, ty);
    let signed = apply(b, intrinsic::COPYSIGN, &[size, x]);
    b.ir.add_incoming(phi, signed, b.current_block());
    b.jump(done);

    b.go_to_end(other);
    let zero = b.zero(ty);
    let zero = apply(b, intrinsic::COPYSIGN, &[zero, x]);
    let is_equal = b.compare(Predicate::FOeq, ax, ay);
    let trivial = b.select(is_equal, zero, x);
    b.add_incoming(phi, trivial, other);
    b.jump(done);
    result
}

/// A divisor of zero and an infinite dividend give NaN.
fn with_nans(b: &mut Builder, cx: &Context, inst: ValueId, value: ValueId) -> ValueId {
    let [x, y] = [0, 1].map(|index| b.ir[inst].operands[index]);
    let (ty, function) = (b.ir[inst].ty, b.ir[b.ir[inst].parent].function);
    let nan = b.float(ty, f64::NAN);
    let is_by_zero = b.compare(Predicate::FUeq, y, 0.0);
    let value = b.select(is_by_zero, nan, value);
    let optimises = cx.options.level > 0 && !b.func(function).has_attr("optnone");
    let is_proved = || optimises && Scope::new(cx).assuming().at(inst).on(b).is_never(x, FpClass::INF);
    let is_finite = if b.fast_math.contains(Flags::NINF) || is_proved() {
        b.boolean(true)
    } else {
        let size = apply(b, intrinsic::FABS, &[x]);
        b.compare(Predicate::FUlt, size, f64::INFINITY)
    };
    b.select(is_finite, value, nan)
}

/// The remainder of two positive numbers, of which `ax` is the larger.
fn divide(b: &mut Builder, ax: ValueId, ay: ValueId, step: u32) -> ValueId {
    let (head, ty) = (b.current_block(), b.value_type(ax));
    let (function, step, one) = (b.ir[head].function, b.i32(step), b.i32(1));
    let [(ax, ex), (ay, ey)] =
        [(ax, step, "ex", "ax"), (ay, one, "ey", "ay")].map(|(value, scale, exponent_name, name)| {
            let parts = b.call_intrinsic(intrinsic::FREXP, &[ty, TypeId::I32], &[value]);
            let [fraction, exponent] = [0, 1].map(|index| b.extract_value(parts, &[index]));
            let exponent = b.named(exponent_name).sub(exponent, one);
            (apply(b.named(name), intrinsic::LDEXP, &[fraction, scale]), exponent)
        });
    let gap = b.named("nb").sub(ex, ey);
    let inverse = b.named("ayinv").binary_from(Op::FDiv, 1.0, ay);
    let [body, exit] = ["frem.loop_body", "frem.loop_exit"].map(|name| b.new_block(function, name, None));
    let is_far = b.compare(Predicate::Sgt, gap, step);
    b.fork(is_far, body, exit);

    let reduced = |b: &mut Builder, value| {
        let estimate = b.fmul(value, inverse);
        let quotient = apply(b.named("q"), intrinsic::RINT, &[estimate]);
        let negated = b.fneg(quotient);
        let rest = apply(b.named("ax"), intrinsic::FMA, &[negated, ay, value]);
        let overshot = b.named("clt").compare(Predicate::FOlt, rest, 0.0);
        let restored = b.named("axp").fadd(rest, ay);
        b.named("ax").select(overshot, restored, rest)
    };

    b.go_to_end(body);
    let [left, rest] = [("nb_iv", gap), ("ax_loop_phi", ax)].map(|(name, first)| {
        let ty = b.value_type(first);
        let phi = b.named(name).phi(ty, 2);
        b.add_incoming(phi, first, head);
        phi
    });
    let next_rest = reduced(b, rest);
    let next_rest = apply(b.named("ax_update"), intrinsic::LDEXP, &[next_rest, step]);
    b.add_incoming(rest, next_rest, body);
    let next_left = b.named("nb_update").sub(left, step);
    b.add_incoming(left, next_left, body);
    let is_far = b.compare(Predicate::Sgt, left, step);
    b.fork(is_far, body, exit);

    b.go_to_end(exit);
    let rest = phi_of(b.named("ax_exit_phi"), &[(ax, head), (rest, body)]);
    let left = phi_of(b.named("nb_exit_phi"), &[(left, body), (gap, head)]);
    let scale = b.sub(left, step);
    let scale = b.add(scale, one);
    let rest = apply(b.named("ax"), intrinsic::LDEXP, &[rest, scale]);
    let rest = reduced(b, rest);
    apply(b.named("ax"), intrinsic::LDEXP, &[rest, ey])
}
