//! The target's rules for integer arithmetic and logic.

mod bytes;
mod dots;
mod fields;
mod logic;
mod multiply;
mod permute;
mod shifts;
mod sums;

use amdgpu::subtarget::Generation;
use amdgpu_facts::intrinsic as amdgcn;

use crate::prelude::*;

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::Add => sums::ADD,
        Op::Sub => sums::SUB,
        Op::Ptradd => sums::POINTER_SUM,
        Op::UaddoCarry | Op::UsuboCarry => sums::WITH_CARRY,
        Op::Mul => multiply::MUL,
        Op::Mulhs | Op::Mulhu => rules![multiply::short_high_half],
        Op::SmulLohi | Op::UmulLohi => rules![multiply::short_halves],
        node::MUL_I24 | node::MUL_U24 | node::MULHI_I24 | node::MULHI_U24 | Op::IntrinsicWoChain => {
            rules![multiply::ignore_high_bytes]
        }
        Op::And => logic::AND,
        Op::Or => logic::OR,
        Op::Xor => logic::XOR,
        Op::Fshr => rules![permute::funnel_of_bytes],
        Op::Shl | Op::Sra | Op::Srl => rules![shifts::shift],
        Op::Smin | Op::Smax | Op::Umin | Op::Umax => MIN_MAX,
        node::BFE_I32 | node::BFE_U32 => fields::FIELD,
        _ => &[],
    }
}

/// These are needed at every level of optimisation, and come before the target's other rules.
pub(super) fn promotions(op: Op) -> &'static [Rule] {
    if is_promoted(op) { rules![promote_uniform] } else { &[] }
}

/// Whether it is done in 32 bits when its operands are short and uniform.
pub(crate) fn is_promoted(op: Op) -> bool {
    op.is_logic()
        || op.is_shift()
        || matches!(
            op,
            Op::Add | Op::Sub | Op::Mul | Op::Setcc | Op::Select | Op::Smin | Op::Smax | Op::Umin | Op::Umax
        )
}

fn promote_uniform(c: &Combiner, node: Node) -> Option<Value> {
    let (d, at, op) = (c.d, c.d.at(node), c.d.op(node));
    let (mut args, first) = (d.args(node), usize::from(op == Op::Select));
    let narrow = d.ty(args[first]);
    let wide = narrow.with_element(Ty::I32);
    need!(c.has_legal_operations() && !d.should_narrow(node, wide, narrow));
    let extension = match op {
        Op::Setcc if d.cond(args[2])?.is_signed() => Extension::Sign,
        Op::Sra | Op::Smin | Op::Smax => Extension::Sign,
        Op::Setcc | Op::Srl | Op::Umin | Op::Umax => Extension::Zero,
        _ => Extension::Any,
    };
    args[first] = at.extend(extension, wide, args[first]);
    args[first + 1] = at.extend(if op.is_shift() { Extension::Zero } else { extension }, wide, args[first + 1]);
    Some(if op == Op::Setcc { at.node(op, d.ty(node), args) } else { at.truncate(narrow, at.node(op, wide, args)) })
}

rewrites! { MIN_MAX(c, d, node, at, ty):
    three_with_first({inner [() x y]}, z) if d.op(inner) == d.op(node) => at.node(of_three(d, node)?, ty, [x, y, z]);
    three_with_second(x, {inner [() y z]}) if d.op(inner) == d.op(node) => at.node(of_three(d, node)?, ty, [x, y, z]);
    median({inner [() x j]}, k) if has_three_operands(d, ty) => {
        let (op, low, high) = match (d.op(node), d.op(inner)) {
            (Op::Smin, Op::Smax) => (node::SMED3, j, k),
            (Op::Smax, Op::Smin) => (node::SMED3, k, j),
            (Op::Umin, Op::Umax) => (node::UMED3, j, k),
            (Op::Umax, Op::Umin) => (node::UMED3, k, j),
            _ => return None,
        };
        let is_less = if op == node::SMED3 { Int::slt } else { Int::ult };
        need!(is_less(&d.int(low)?, &d.int(high)?));
        at.node(op, ty, [x, low, high])
    };
}

fn has_three_operands(d: &Dag, ty: Ty) -> bool {
    ty == Ty::I32 || ty == Ty::I16 && is_from(d, Generation::Gfx9)
}

fn of_three(d: &Dag, node: Node) -> Option<Op> {
    need!(has_three_operands(d, d.ty(node)));
    Some(match d.op(node) {
        Op::Smin => node::SMIN3,
        Op::Smax => node::SMAX3,
        Op::Umin => node::UMIN3,
        _ => node::UMAX3,
    })
}

fn has(d: &Dag, feature: Feature) -> bool {
    d.hooks::<Gcn>().st.has(feature)
}

fn is_from(d: &Dag, generation: Generation) -> bool {
    d.hooks::<Gcn>().st.generation() >= generation
}

/// The scalar unit can give the high half of a product, so a uniform one is best left to it.
fn suits_scalar_multiply(d: &Dag, node: Node) -> bool {
    !d.is_divergent(node) && is_from(d, Generation::Gfx9)
}

/// Whether it is an `i1` that an instruction leaves as a mask of lanes.
pub(crate) fn is_lane_mask(d: &Dag, value: Value) -> bool {
    let (mut pending, mut seen) = (vec![value], rustc_hash::FxHashSet::default());
    while let Some(value) = pending.pop() {
        match d.op(value) {
            _ if d.ty(value) != Ty::I1 => return false,
            _ if !seen.insert(value) => {}
            Op::And | Op::Or | Op::Xor => pending.extend(d.args(value)),
            Op::Setcc | Op::IsFpclass | node::FP_CLASS => {}
            Op::Saddo | Op::Uaddo | Op::Ssubo | Op::Usubo | Op::Smulo | Op::Umulo if value.index == 1 => {}
            _ if matches!(d.intrinsic(value), Some(amdgcn::IS_SHARED | amdgcn::IS_PRIVATE)) => {}
            _ => return false,
        }
    }
    true
}
