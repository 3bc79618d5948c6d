//! What the target's intrinsics compute.

use amdgpu_facts::intrinsic::*;
use ir::{FpClass, Round};
use ir_analysis::values::{Hooks, KnownFloat, Shapes};
use ir_passes::simplify::constants::quieted;

use crate::prelude::*;

pub const HOOKS: Hooks = Hooks { float_result, fold };

/// The hardware's sine and cosine take no more turns than this.
const MAX_TURNS: f64 = 256.0;

fn float_result(ir: &Module, call: ValueId, argument: &dyn Fn() -> KnownFloat) -> KnownFloat {
    let mode = ir.denormals(call, ir[call].ty);
    // The instructions for `float` neither read nor give denormals.
    let flushed = |known: KnownFloat| known.without_if(ir.lane_type(call) == TypeId::FLOAT, FpClass::SUBNORMAL);
    let with_poles_of = |known: KnownFloat, x: KnownFloat| {
        let known = known.without_if(x.never_read_as(FpClass::POS_ZERO, mode), FpClass::POS_INF);
        known.without_if(x.never_read_as(FpClass::NEG_ZERO, mode), FpClass::NEG_INF)
    };
    flushed(match ir.intrinsic(call) {
        Some(EXP2) => argument().exponential(),
        Some(LOG) => argument().logarithm(mode),
        Some(RCP) => {
            let x = flushed(argument());
            with_poles_of(KnownFloat::UNKNOWN.with_nans_of(x).like(x, &[FpClass::NEGATIVE, FpClass::POSITIVE]), x)
        }
        Some(RSQ) => {
            let x = argument();
            let known = KnownFloat::UNKNOWN.without(FpClass::NEG_FINITE).like(x, &[FpClass::SIGNALING_NAN]);
            let known = known.without_if(x.never(FpClass::NAN | KnownFloat::BELOW_ZERO), FpClass::NAN);
            with_poles_of(known.without_if(x.never(FpClass::POS_INF), FpClass::POS_ZERO), x)
        }
        _ => return KnownFloat::UNKNOWN,
    })
}

fn fold(ir: &mut Module, id: Intrinsic, ty: TypeId, args: &[ValueId]) -> Option<ValueId> {
    if [TypeId::HALF, TypeId::FLOAT, TypeId::DOUBLE].contains(&ty) {
        let numbers: Vec<Float> = args.iter().map(|&arg| ir.as_float(arg)).collect::<Option<_>>()?;
        return Some(ir.float_of(ty, on_floats(id, &numbers)?));
    }
    let set_groups = |size: u32, mask: u64| {
        (0..u64::BITS / size).filter(move |group| mask >> (group * size) & ((1 << size) - 1) != 0)
    };
    let mask: u64 = match id {
        WAVE_REDUCE_UMIN | WAVE_REDUCE_UMAX | WAVE_REDUCE_MIN | WAVE_REDUCE_MAX | WAVE_REDUCE_ADD | WAVE_REDUCE_SUB
        | WAVE_REDUCE_AND | WAVE_REDUCE_OR | WAVE_REDUCE_XOR => {
            return (!ir.is_constant_expr(args[0])).then_some(args[0]);
        }
        S_WQM => set_groups(4, ir.as_uint(args[0])?).map(|quad| 0xf << (4 * quad)).sum(),
        S_QUADMASK => set_groups(4, ir.as_uint(args[0])?).map(|quad| 1 << quad).sum(),
        S_BITREPLICATE => set_groups(1, ir.as_uint(args[0])?).map(|bit| 0b11 << (2 * bit)).sum(),
        PERM => return permuted(ir, args),
        _ => return None,
    };
    Some(ir.int(ty, mask))
}

/// Each byte of the selector picks one of eight bytes, the sign of one of four halves, zero, or all ones.
fn permuted(ir: &mut Module, args: &[ValueId]) -> Option<ValueId> {
    let read =
        |arg| if ir.is_undef(arg) { Some(None) } else { ir.as_uint(arg).map(|it| Some((it as u32).to_le_bytes())) };
    let (words, selectors) = ([read(args[1])?, read(args[0])?], read(args[2])?);
    let byte = |index: u8| Some(words[usize::from(index / 4)]?[usize::from(index % 4)]);
    let picked = selectors.map_or([None; 4], |selectors| {
        selectors.map(|selector| match selector {
            0..8 => byte(selector),
            8..12 => byte(2 * (selector - 8) + 1).map(|top| (top as i8 >> 7) as u8),
            12 => Some(0),
            _ => Some(u8::MAX),
        })
    });
    Some(if picked == [None; 4] {
        ir.undef(TypeId::I32)
    } else {
        ir.i32(u32::from_le_bytes(picked.map(|it| it.unwrap_or(0))))
    })
}

fn on_floats(id: Intrinsic, args: &[Float]) -> Option<Float> {
    let number = |value: f64| Float::from_f64(args[0].kind, value);
    Some(match (id, args) {
        (FRACT, &[x]) => {
            let fraction = x - x.rounded(Round::TowardNegative);
            if fraction.is(1.0) { -number(-1.0).next_up() } else { quieted(fraction) }
        }
        (SIN | COS, &[x]) if x.to_f64().abs() <= MAX_TURNS => {
            let (quarters, angle) = (x.to_f64() * 4.0, x.to_f64() * std::f64::consts::TAU);
            number(match id {
                _ if quarters.fract() == 0.0 => {
                    [0.0, 1.0, 0.0, -1.0][(quarters as i32 + i32::from(id == COS)).rem_euclid(4) as usize]
                }
                COS => angle.cos(),
                _ => angle.sin(),
            })
        }
        (FMUL_LEGACY, &[a, b]) => {
            if a.is_zero() || b.is_zero() {
                number(0.0)
            } else {
                a * b
            }
        }
        (FMA_LEGACY, &[a, b, c]) => {
            if a.is_zero() || b.is_zero() {
                number(0.0) + c
            } else {
                a.mul_add(b, c)
            }
        }
        (CUBEID | CUBEMA | CUBESC | CUBETC, &[x, y, z]) => {
            let is_at_least = |a: Float, b: Float| Predicate::FOge.holds_for_floats(a.abs(), b.abs());
            let axis = if is_at_least(z, x) && is_at_least(z, y) { 2 } else { usize::from(is_at_least(y, x)) };
            let face = 2 * axis + usize::from(Predicate::FOlt.holds_for_floats(args[axis], number(0.0)));
            let (s, t) = [(-z, -y), (z, -y), (x, z), (x, -z), (x, -y), (-x, -y)][face];
            match id {
                CUBEID => number(face as f64),
                CUBEMA => args[axis] + args[axis],
                CUBESC => s,
                _ => t,
            }
        }
        _ => return None,
    })
}
