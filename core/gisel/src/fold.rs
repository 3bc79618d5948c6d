//! The results of operations on constants, which the builder writes in place of the operations.

use mir::ir::{Float, Int, Predicate};
use mir::{Function, Llt, Opcode, Operand, Reg, op};

use crate::{Constants, Generic, Types};

pub(crate) enum Folded {
    Int(Int),
    Lanes(Vec<Int>),
    Float(Float),
}

/// `ty` is the type of the result.
pub(crate) fn any(func: &Function, opcode: Opcode, ty: Llt, inputs: &[Operand]) -> Option<Folded> {
    let reg = |index: usize| inputs.get(index)?.as_reg();
    let int = |reg: Reg| func.made_by(reg, op::G_CONSTANT).and(func.plain_bits(reg));
    let count =
        |count: fn(&Int) -> u32| by_lane(func, ty, [reg(0)?], |[x]| Some(Int::new(ty.element_bits, count(&int(x)?))));
    match (opcode, inputs) {
        (op::G_CTLZ, _) => count(Int::leading_zeros),
        (op::G_CTTZ, _) => count(Int::trailing_zeros),
        (op::G_SITOFP | op::G_UITOFP, _) => {
            Some(Folded::Float(Float::from_int(ty.float_kind(), &int(reg(0)?)?, opcode == op::G_SITOFP)))
        }
        (op::G_ICMP, &[Operand::Predicate(predicate), _, _]) => {
            let predicate = Predicate::from_name(predicate.name(), false)?;
            let holds =
                |[x, y]: [Reg; 2]| Some(Int::new(ty.element_bits, predicate.holds_for_ints(&int(x)?, &int(y)?)));
            by_lane(func, ty, [reg(1)?, reg(2)?], holds)
        }
        (_, [Operand::Reg(_), Operand::Reg(_)]) => {
            let operands = [reg(0)?, reg(1)?];
            let ints = by_lane(func, ty, operands, |[x, y]| scalar(func, opcode, &[x.into(), y.into()]));
            ints.or_else(|| {
                floats(opcode, func.plain_float(operands[0])?, func.plain_float(operands[1])?).map(Folded::Float)
            })
        }
        _ => scalar(func, opcode, inputs).map(Folded::Int),
    }
}

fn by_lane<const N: usize>(
    func: &Function,
    ty: Llt,
    inputs: [Reg; N],
    fold: impl Fn([Reg; N]) -> Option<Int>,
) -> Option<Folded> {
    if !ty.is_vector() {
        return fold(inputs).map(Folded::Int);
    }
    let is_built = |def: &mir::Inst| func[*def].opcode() == op::G_BUILD_VECTOR;
    let vectors: Vec<_> = inputs.iter().map(|&input| func.source_of(input).filter(is_built)).collect::<Option<_>>()?;
    let lane = |lane: usize| {
        fold(std::array::from_fn(|index| func[vectors[index]].operands().get(lane).map_or(Reg::NONE, |it| it.reg())))
    };
    (1..=ty.lanes() as usize).map(lane).collect::<Option<_>>().map(Folded::Lanes)
}

pub(crate) fn floats(opcode: Opcode, a: Float, b: Float) -> Option<Float> {
    let is_max = matches!(opcode, op::G_FMAXNUM | op::G_FMAXIMUM);
    let is_below = a.compare(b).is_some_and(|order| order.is_lt() || (order.is_eq() && a.is_negative()));
    let extreme = if is_below == is_max { b } else { a };
    Some(match opcode {
        op::G_FCOPYSIGN if b.is_negative() => -a.abs(),
        op::G_FCOPYSIGN => a.abs(),
        _ if a.kind != b.kind => return None,
        op::G_FADD => a + b,
        op::G_FSUB => a - b,
        op::G_FMUL => a * b,
        op::G_FDIV => a / b,
        op::G_FREM => a % b,
        op::G_FMINNUM | op::G_FMAXNUM if a.is_signaling() || b.is_signaling() => return None,
        op::G_FMINNUM | op::G_FMAXNUM if a.is_nan() => b,
        op::G_FMINNUM | op::G_FMAXNUM if b.is_nan() => a,
        // The sum of a NaN and a number is that NaN, made quiet.
        op::G_FMINIMUM | op::G_FMAXIMUM if a.is_nan() || b.is_nan() => a + b,
        op::G_FMINNUM | op::G_FMAXNUM | op::G_FMINIMUM | op::G_FMAXIMUM => extreme,
        _ => return None,
    })
}

/// Only a constant that is the operand itself counts, and not one behind a copy.
fn scalar(func: &Function, opcode: Opcode, inputs: &[Operand]) -> Option<Int> {
    let &[Operand::Reg(_), second] = inputs else { return None };
    let first = inputs[0].reg();
    let a = func.plain_bits(first)?;
    if let (op::G_SEXT_INREG, Operand::Imm(bits)) = (opcode, second) {
        func.made_by(first, op::G_CONSTANT)?;
        return Some(a.trunc(bits as u32).sext(func.ty(first).bits()));
    }
    if opcode == op::G_PTR_ADD && func.ir.layout().is_non_integral(func.ty(first).address_space?) {
        return None;
    }
    integers(opcode, &a, &func.plain_bits(second.as_reg()?)?)
}

pub(crate) fn integers(opcode: Opcode, a: &Int, b: &Int) -> Option<Int> {
    let amount = b.limited(a.bits());
    Some(match opcode {
        op::G_ADD => a + b,
        op::G_SUB => a - b,
        op::G_MUL => a * b,
        op::G_UDIV if !b.is_zero() => a.udiv(b),
        op::G_SDIV if !b.is_zero() => a.sdiv(b),
        op::G_UREM if !b.is_zero() => a.urem(b),
        op::G_SREM if !b.is_zero() => a.srem(b),
        op::G_AND => a & b,
        op::G_OR => a | b,
        op::G_XOR => a ^ b,
        op::G_SHL => a.shl(amount),
        op::G_LSHR => a.lshr(amount),
        op::G_ASHR => a.ashr(amount),
        op::G_SMIN => a.smin(b),
        op::G_SMAX => a.smax(b),
        op::G_UMIN => a.umin(b),
        op::G_UMAX => a.umax(b),
        op::G_PTR_ADD => a + &if b.bits() < a.bits() { b.sext(a.bits()) } else { b.trunc(a.bits()) },
        _ => return None,
    })
}
