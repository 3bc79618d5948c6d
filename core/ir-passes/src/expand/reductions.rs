//! Writes out the reduction of a vector.
//!
//! ```text
//! reduce.add(<4 x i32> %v)           =>    %v + its upper half;  that + its second lane;  the first lane
//! reduce.fadd(%a, <2 x float> %v)    =>    (%a + %v[0]) + %v[1], unless it may be reassociated
//! ```

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "expand-reductions",
    title: "Expand reduction intrinsics",
    sentence: "Turns the reduction of a vector into shuffles and arithmetic.",
    keeps_shape: true,
    run: Run::Function(run),
    ..Pass::BASE
};

/// How two values become one.
#[derive(Clone, Copy)]
enum Join {
    Arithmetic(Op),
    Call(Intrinsic),
    /// The first, if this holds between them.
    Choice(Predicate),
}

impl Join {
    fn of(id: Intrinsic) -> Option<Join> {
        Some(match id {
            intrinsic::VECTOR_REDUCE_ADD => Join::Arithmetic(Op::Add),
            intrinsic::VECTOR_REDUCE_MUL => Join::Arithmetic(Op::Mul),
            intrinsic::VECTOR_REDUCE_AND => Join::Arithmetic(Op::And),
            intrinsic::VECTOR_REDUCE_OR => Join::Arithmetic(Op::Or),
            intrinsic::VECTOR_REDUCE_XOR => Join::Arithmetic(Op::Xor),
            intrinsic::VECTOR_REDUCE_FADD => Join::Arithmetic(Op::FAdd),
            intrinsic::VECTOR_REDUCE_FMUL => Join::Arithmetic(Op::FMul),
            intrinsic::VECTOR_REDUCE_SMAX => Join::Call(intrinsic::SMAX),
            intrinsic::VECTOR_REDUCE_SMIN => Join::Call(intrinsic::SMIN),
            intrinsic::VECTOR_REDUCE_UMAX => Join::Call(intrinsic::UMAX),
            intrinsic::VECTOR_REDUCE_UMIN => Join::Call(intrinsic::UMIN),
            intrinsic::VECTOR_REDUCE_FMAX => Join::Choice(Predicate::FOgt),
            intrinsic::VECTOR_REDUCE_FMIN => Join::Choice(Predicate::FOlt),
            _ => return None,
        })
    }

    fn apply(self, b: &mut Builder, x: ValueId, y: ValueId) -> ValueId {
        let ty = b.value_type(x);
        match self {
            Join::Arithmetic(op) => b.named("bin.rdx").binary(op, x, y),
            Join::Call(id) => b.named("rdx.minmax").call_intrinsic(id, &[ty], &[x, y]),
            Join::Choice(predicate) => {
                let is_first = b.named("rdx.minmax.cmp").compare(predicate, x, y);
                b.named("rdx.minmax.select").select(is_first, x, y)
            }
        }
    }
}

fn run(ir: &mut Module, function: GlobalId, cx: &mut Context) -> Result<()> {
    let calls: Vec<_> = ir.body(function).filter_map(|call| Some((call, Join::of(ir.intrinsic(call)?)?))).collect();
    for (call, join) in calls {
        let (start, vector) = match *ir[call].args() {
            [start, vector] => (Some(start), vector),
            _ => (None, ir[call].operands[0]),
        };
        let (lanes, flags) = (ir.lanes(ir.value_type(vector)).unwrap_or(1), ir[call].flags);
        let holds_bits = ir[call].ty == TypeId::I1;
        let mut b = Builder::before(ir, call);
        b.fast_math = flags;
        let result = match (join, start) {
            (_, Some(start)) if !flags.contains(Flags::REASSOC) => (0..lanes).fold(start, |sum, lane| {
                let index = b.i32(lane);
                let next = b.extract_element(vector, index);
                join.apply(&mut b, sum, next)
            }),
            _ if !lanes.is_power_of_two() => {
                cx.declined(call, || "left to the selector: the number of lanes is no power of two");
                continue;
            }
            (Join::Choice(_), _) if !flags.contains(Flags::NNAN) => {
                cx.declined(call, || "left to the selector: a lane may be NaN");
                continue;
            }
            (Join::Arithmetic(op @ (Op::And | Op::Or)), _) if holds_bits => {
                let ty = b.int_type(lanes);
                let bits = b.bitcast(vector, ty);
                if op == Op::And { b.compare(Predicate::Eq, bits, -1) } else { b.compare(Predicate::Ne, bits, 0) }
            }
            _ => {
                let reduced = by_halves(&mut b, join, vector, lanes);
                start.map_or(reduced, |start| join.apply(&mut b, start, reduced))
            }
        };
        cx.did(call, || "written out as operations on the lanes");
        ir.replace(call, result);
    }
    Ok(())
}

fn by_halves(b: &mut Builder, join: Join, mut vector: ValueId, lanes: u32) -> ValueId {
    for half in (0..lanes.ilog2()).rev().map(|power| 1 << power) {
        let upper = b.named("rdx.shuf").pick_lanes(vector, (0..lanes).map(|lane| (lane < half).then(|| half + lane)));
        vector = join.apply(b, vector, upper);
    }
    let first = b.i32(0);
    b.extract_element(vector, first)
}
