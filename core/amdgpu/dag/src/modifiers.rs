//! Most instructions can negate an operand or take its magnitude for free, at the price of a longer encoding.

use amdgpu_facts::intrinsic as amdgcn;

use crate::prelude::*;

/// Whether `user` can.
pub(crate) fn takes_them(d: &Dag, user: Node) -> bool {
    #[rustfmt::skip]
    const INTERPOLATIONS: [Intrinsic; 5] = [
        amdgcn::INTERP_P1, amdgcn::INTERP_P2, amdgcn::INTERP_MOV, amdgcn::INTERP_P1_F16,
        amdgcn::INTERP_P2_F16,
    ];
    match d.op(user) {
        _ if d.access(user).is_some() => false,
        Op::CopyToReg | Op::Bitcast | Op::Inlineasm | Op::InlineasmBr | Op::IntrinsicWChain => false,
        Op::Fdiv | Op::Frem | node::DIV_SCALE => false,
        Op::Select => d.ty(user) == Ty::F32,
        _ => d.intrinsic(user).is_none_or(|intrinsic| !INTERPOLATIONS.contains(&intrinsic)),
    }
}

/// Whether all users can, and at most so many grow longer for it.
fn users_take_them(d: &Dag, node: Node, most_longer: usize) -> bool {
    let users = d.users(node);
    let is_long = |user: Node| d.arg_count(user) > 2 && d.op(user) != Op::Select || d.ty(node).element() == Ty::F64;
    users.iter().all(|&user| takes_them(d, user)) && users.iter().filter(|&&user| !is_long(user)).count() <= most_longer
}

pub(crate) fn all_users_take_them(d: &Dag, node: Node) -> bool {
    users_take_them(d, node, 4)
}

pub(crate) fn all_users_take_them_for_free(d: &Dag, node: Node) -> bool {
    users_take_them(d, node, 0)
}

/// Whether `negation` had better be folded into `source` than left to its own users.
pub(crate) fn should_negate_source(d: &Dag, negation: Node, source: Value) -> bool {
    if d.has_one_use(source) {
        return !all_users_take_them_for_free(d, negation);
    }
    !absorbs_negation(d, source) || !all_users_take_them(d, negation) && all_users_take_them(d, source.node)
}

/// The other of a pair of minimum and maximum.
pub(crate) fn opposite_extreme(op: Op) -> Option<Op> {
    #[rustfmt::skip]
    const PAIRS: [[Op; 2]; 5] = [
        [Op::Fminnum, Op::Fmaxnum], [Op::FminnumIeee, Op::FmaxnumIeee], [Op::Fminimum, Op::Fmaximum],
        [Op::Fminimumnum, Op::Fmaximumnum], [node::FMIN_LEGACY, node::FMAX_LEGACY],
    ];
    PAIRS.iter().find(|pair| pair.contains(&op)).map(|&[min, max]| if op == min { max } else { min })
}

/// An operation on one number with `f(-x) = -f(x)`.
#[rustfmt::skip]
pub(crate) fn is_odd(op: Op) -> bool {
    matches!(op,
        Op::Fsin | Op::Ftrunc | Op::Frint | Op::Fnearbyint | Op::Froundeven | Op::Fcanonicalize
        | node::RCP | node::RCP_LEGACY | node::RCP_IFLAG | node::SIN_HW)
}

/// Whether negating its operands can negate its result.
pub(crate) fn absorbs_negation(d: &Dag, value: Value) -> bool {
    match d.op(value) {
        Op::Bitcast => {
            let source = d.arg(value, 0);
            match (d.op(source), &d.args(source)[..]) {
                (Op::BuildVector, &[_, high]) => d.ty(high).bits() == 32,
                (op, _) => op == Op::Select && d.ty(source) == Ty::F32,
            }
        }
        Op::Fadd | Op::Fsub | Op::Fmul | Op::Fma | Op::Fmad | Op::Select | node::FMUL_LEGACY | node::FMED3 => true,
        op => is_odd(op) || opposite_extreme(op).is_some(),
    }
}

/// Whether a number can stand in an instruction without a literal.
pub(crate) fn is_inline(d: &Dag, number: Float) -> bool {
    use amdgpu::prelude::OperandType::*;
    let ty = match number.kind {
        ir::FloatKind::Half => SrcFp16,
        ir::FloatKind::BFloat => SrcBf16,
        ir::FloatKind::Float => SrcFp32,
        _ => SrcFp64,
    };
    number.to_bits().to_i64().is_some_and(|bits| amdgpu::inst::constants::is_inline(&d.hooks::<Gcn>().st, bits, ty))
}

/// 0 and 1 / 2π are inline, and their negatives are not.
pub(crate) fn is_better_than_its_negative(d: &Dag, number: Float) -> bool {
    number.kind != ir::FloatKind::BFloat && !number.is_denormal() && is_inline(d, number) && !is_inline(d, -number)
        || number.is(0.0)
}
