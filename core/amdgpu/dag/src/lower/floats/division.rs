//! Division, by Newton's method from the hardware's reciprocal.
//!
//! ```text
//! fdiv x, y   =>   r = RCP (DIV_SCALE y);  refine r and q = (DIV_SCALE x) * r;  DIV_FIXUP (DIV_FMAS ..), y, x
//! ```

use amdgpu::inst::HwReg;
use amdgpu::prelude::op;
use amdgpu::subtarget::Generation;
use ir_analysis::values::{Denormals, Flush};

use super::Shorthand;
use crate::dwords::PAIR;
use crate::prelude::*;

pub(super) fn divide(st: &Subtarget, d: &Dag, node: Node) -> Value {
    let (marked, ty, [x, y]) = (d.at(node).like(node), d.ty(node), d.first_args(node));
    let at = marked.unflagged();
    let is_rough = d.flags(node).contains(Flags::APPROXIMATE);
    // The reciprocal of 16 bits is as exact as a division.
    let trusts_reciprocal = is_rough || ty.bits() == 16;
    let is_x = |number| d.float(x).is_some_and(|it| it.is(number));
    match ty {
        Ty::F64 if is_rough => rough_double(at, x, y),
        Ty::F64 => double(st, at, x, y),
        _ if trusts_reciprocal && is_x(1.0) => at.unary(node::RCP, y),
        _ if trusts_reciprocal && is_x(-1.0) => at.unary(node::RCP, at.fneg(y)),
        _ if is_rough || trusts_reciprocal && d.flags(node).contains(Flags::RECIPROCAL) => {
            marked.fmul(x, at.unary(node::RCP, y))
        }
        Ty::F32 => single(st, marked.flagged(marked.flags() | Flags::NO_FP_EXCEPTION), x, y),
        Ty::F16 => half(marked, x, y),
        _ => at.narrowed(ty, marked.node(Op::Fdiv, Ty::F32, [x, y].map(|it| at.node(Op::FpExtend, Ty::F32, [it])))),
    }
}

fn half(marked: At, x: Value, y: Value) -> Value {
    let at = marked.unflagged();
    let op = if at.d.legal.is_native(Op::Fmad, Ty::F32) { Op::Fmad } else { Op::Fma };
    let mad = |a, b, addend| marked.node(op, Ty::F32, [a, b, addend]);
    let [a, b] = [x, y].map(|it| at.node(Op::FpExtend, Ty::F32, [it]));
    let (negated, reciprocal) = (at.fneg(b), marked.unary(node::RCP, b));
    let rough = marked.fmul(a, reciprocal);
    let quotient = mad(mad(negated, rough, a), reciprocal, rough);
    let error = at.cast(Ty::I32, marked.fmul(mad(negated, quotient, a), reciprocal));
    let nudge = at.cast(Ty::F32, at.and(error, at.int(Ty::I32, 0xff80_0000u32)));
    marked.node(node::DIV_FIXUP, Ty::F16, [at.narrowed(Ty::F16, marked.fadd(nudge, quotient)), y, x])
}

/// `which` is `x` or `y`, scaled to keep the steps in range. The second result says whether the quotient is scaled.
fn scaled(at: At, which: Value, x: Value, y: Value) -> Value {
    at.multi(node::DIV_SCALE, [at.d.ty(x), Ty::I1], [which, y, x])
}

fn single(st: &Subtarget, marked: At, x: Value, y: Value) -> Value {
    let one = marked.float(Ty::F32, 1.0);
    let [b, a] = [y, x].map(|it| scaled(marked, it, x, y));
    let (rough, negated) = (marked.unary(node::RCP, b), marked.fneg(b));
    let (mut steps, negated) = WithDenormals::start(st, marked, negated);
    let error = steps.fma(negated, rough, one);
    let reciprocal = steps.fma(error, rough, rough);
    let quotient = steps.step(Op::Fmul, node::FMUL_W_CHAIN, &[a, reciprocal]);
    let rest = steps.fma(negated, quotient, a);
    let quotient = steps.fma(rest, reciprocal, quotient);
    let rest = steps.fma(negated, quotient, a);
    steps.finish();
    let result = marked.node(node::DIV_FMAS, Ty::F32, [rest, reciprocal, quotient, a.result(1)]);
    marked.node(node::DIV_FIXUP, Ty::F32, [result, y, x])
}

/// Arithmetic that needs denormals of single precision. If they are off, it is glued between two changes of the mode.
struct WithDenormals<'a> {
    st: &'a Subtarget,
    marked: At<'a>,
    field: Value,
    /// A mode that is known only at run time.
    saved: Option<Value>,
    /// The node whose second and third results are the chain and the glue so far.
    last: Option<Value>,
}

impl<'a> WithDenormals<'a> {
    const OFF: u32 = 0;
    const ON: u32 = 3;

    /// Also gives what stands for `first`, the first operand of the first step.
    fn start(st: &'a Subtarget, marked: At<'a>, first: Value) -> (Self, Value) {
        let (at, mode) = (marked.unflagged(), marked.d.denormals(Ty::F32));
        let field = at.target_int(Ty::I32, HwReg::MODE.bits(4, 2).encode());
        let mut steps = WithDenormals { st, marked, field, saved: None, last: None };
        if mode == Denormals::KEPT {
            return (steps, first);
        }
        let mut chain = Value::ENTRY;
        if mode.input == Flush::Dynamic || mode.output == Flush::Dynamic {
            let saved = at.machine(op::S_GETREG_B32, [Ty::I32, Ty::GLUE], [field, chain]);
            chain = at.merge([chain, saved, saved.result(1)]);
            steps.saved = Some(saved);
        }
        let change = match st.has_denorm_mode_inst() {
            true => at.multi(node::DENORM_MODE, [Ty::OTHER, Ty::GLUE], [chain, steps.both_modes(Self::ON)]),
            false => at.machine(op::S_SETREG_B32, [Ty::OTHER, Ty::GLUE], [at.int(Ty::I32, Self::ON), field, chain]),
        };
        let first = at.merge([first, change, change.result(1)]);
        steps.last = Some(first);
        (steps, first)
    }

    /// `S_DENORM_MODE` sets the mode of doubles too.
    fn both_modes(&self, of_singles: u32) -> Value {
        let Denormals { input, output } = self.marked.d.denormals(Ty::F64);
        let [input, output] = [input, output].map(|flush| u32::from(flush != Flush::KeepingSign));
        self.marked.target_int(Ty::I32, of_singles | input << 2 | output << 3)
    }

    fn step(&mut self, plain: Op, glued: Op, args: &[Value]) -> Value {
        let Some(last) = self.last else { return self.marked.node(plain, Ty::F32, args) };
        let args = [&[last.result(1)], args, &[last.result(2)]].concat();
        *self.last.insert(self.marked.multi(glued, [Ty::F32, Ty::OTHER, Ty::GLUE], args))
    }

    fn fma(&mut self, a: Value, b: Value, addend: Value) -> Value {
        self.step(Op::Fma, node::FMA_W_CHAIN, &[a, b, addend])
    }

    fn finish(self) {
        let Some(last) = self.last else { return };
        let (at, chain, glue) = (self.marked.unflagged(), last.result(1), last.result(2));
        let change = if self.saved.is_none() && self.st.has_denorm_mode_inst() {
            at.multi(node::DENORM_MODE, [Ty::OTHER, Ty::GLUE], [chain, self.both_modes(Self::OFF), glue])
        } else {
            let mode = self.saved.unwrap_or_else(|| at.int(Ty::I32, Self::OFF));
            at.machine(op::S_SETREG_B32, [Ty::OTHER], [mode, self.field, chain, glue])
        };
        at.d.set_root(at.join([change, at.d.root()]));
    }
}

fn rough_double(at: At, x: Value, y: Value) -> Value {
    let (negated, one) = (at.fneg(y), at.float(Ty::F64, 1.0));
    let refine = |reciprocal| at.fma(at.fma(negated, reciprocal, one), reciprocal, reciprocal);
    let reciprocal = refine(refine(at.unary(node::RCP, y)));
    let quotient = at.fmul(x, reciprocal);
    at.fma(at.fma(negated, quotient, x), reciprocal, quotient)
}

fn double(st: &Subtarget, at: At, x: Value, y: Value) -> Value {
    let (one, b) = (at.float(Ty::F64, 1.0), scaled(at, y, x, y));
    let (negated, rough) = (at.fneg(b), at.unary(node::RCP, b));
    let better = at.fma(rough, at.fma(negated, rough, one), rough);
    let (error, a) = (at.fma(negated, better, one), scaled(at, x, x, y));
    let reciprocal = at.fma(better, error, better);
    let quotient = at.fmul(a, reciprocal);
    let rest = at.fma(negated, quotient, a);
    let is_scaled = if st.generation() == Generation::Gfx6 { is_one_scaled(at, [x, y, b, a]) } else { a.result(1) };
    at.node(node::DIV_FIXUP, Ty::F64, [at.node(node::DIV_FMAS, Ty::F64, [rest, reciprocal, quotient, is_scaled]), y, x])
}

/// On GFX6 the second result of `DIV_SCALE` is wrong, so the exponents are compared.
fn is_one_scaled(at: At, operands: [Value; 4]) -> Value {
    let high = at.index(1);
    let [x, y, b, a] =
        operands.map(|it| at.cast(PAIR, it)).map(|it| at.node(Op::ExtractVectorElt, Ty::I32, [it, high]));
    let keeps_divisor = at.compare(y, b, Cond::Eq);
    at.xor(at.compare(x, a, Cond::Eq), keeps_divisor)
}
