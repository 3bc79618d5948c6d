//! Products: their low halves, their high halves, and both.

use super::carries::without_overflow;
use super::common::*;

rewrites! { pub(super) MUL(c, d, node, at, ty):
    undef_gives_zero;
    fold_constants;
    constant_last;
    on_vectors;
    by_zero(_, k) if d.repeated_int(k)?.is_zero() => k;
    by_one(x, k) if d.repeated_int(k)?.is_one() => x;
    into_select;
    by_minus_one(x, k) if d.repeated_int(k)?.is_all_ones() => at.negate(x);
    by_power_of_two(x, (Plain k)) if !ty.is_vector() || !c.is_final()
        => at.flagged(d.flags(node) & NUW).shl(x, d.as_shift_amount(ty, at.log2(k)?));
    by_negated_power_of_two(x, k) if !d.is_opaque(k) => {
        let log = (-d.repeated_int(k)?).exact_log2()?;
        at.sub(at.zero(ty), at.shift_by(Op::Shl, x, log))
    };
    half_of_existing(a, b) => [Op::UmulLohi, Op::SmulLohi].into_iter()
        .filter(|&op| c.allows_custom(op, ty))
        .flat_map(|op| [(op, [a, b]), (op, [b, a])])
        .find_map(|(op, args)| reuse(d, op, &[ty, ty], &args).filter(|both| d.is_used(both.result(1))))?
        .into();
    shift_into_constant((Shl x amount), k) => at.mul(x, at.fold_constants(Op::Shl, ty, [k, amount])?);
    shift_outermost([Shl x (Const amount)] ~ y) => at.shl(at.mul(x, y), amount);
    distribute({sum (Add x (Const j))}, (Const k)) if d.has_one_use(sum) || shares_product(d, node, x, k)
        => at.add(d.at(sum).mul(x, k), d.at(k).mul(j, k));
    by_own_sign((~Or (Sra x {top TOP}) 1) ~ x) if c.allows(Op::Abs, ty) && d.repeated_int(top).is_some()
        => at.unary(Op::Abs, x);
    by_zeros_and_ones(x, {k (BuildVector first)}) if c.allows_custom(Op::And, ty) => {
        let lanes = d.exact_lanes(k)?;
        need!(lanes.iter().flatten().all(|it| it.is_zero() || it.is_one()));
        let masks = [at.zero(d.ty(first)), at.all_ones(d.ty(first))];
        let mask = |lane: &Option<Int>| masks[usize::from(lane.as_ref().is_some_and(Int::is_one))];
        at.and(x, at.build(ty, lanes.iter().map(mask).collect::<Vec<_>>()))
    };
    reassociate;
    join_reductions;
    demanded_bits;
}

/// Whether another node is `x * k`, or will be once it is distributed too.
fn shares_product(d: &Dag, node: Node, x: Value, k: Value) -> bool {
    d.users(k).into_iter().filter(|&user| user != node && d.op(user) == Op::Mul).any(|user| {
        let other = d.arg(user, usize::from(d.arg(user, 0) == k));
        other.node == x.node || d.as_op(other, Op::Add).is_some_and(|[y, j]| y.node == x.node && d.is_int_constant(j))
    })
}

rewrites! { pub(super) HIGH_HALF(c, d, node, at, ty):
    fold_constants;
    constant_last;
    on_vectors;
    by_zero(_, k) if is_zeros(d, k) => if ty.is_vector() { at.zero(ty) } else { k };
    by_one(x, k) if d.is_one(k)
        => if d.op(node) == Op::Mulhs { at.shift_by(Op::Sra, x, ty.scalar_bits() - 1) } else { at.zero(ty) };
    undef_gives_zero;
    by_power_of_two(x, k) if d.op(node) == Op::Mulhu && c.has(Op::Srl, ty) => {
        let log = at.log2(k)?;
        at.srl(x, d.as_shift_amount(ty, at.sub(at.int(ty, ty.scalar_bits()), log)))
    };
    in_wider_type() if !d.legal.is_native_or_custom(d.op(node), ty) => at.high_part(ty, doubled(d, node)?);
    unsigned_demands() if d.op(node) == Op::Mulhu => demanded_bits(c, node)?;
}

rewrites! { pub(super) BOTH_HALVES(c, d, node, at, ty):
    one_half_unused;
    constants({a (Int j)}, {b (Int k)}) => at.multi(d.op(node), [ty, ty], [a, b]);
    constant_last;
    by_zero(_, k) if d.op(node) == Op::UmulLohi && d.is_zero(k) => c.replace(node, [at.zero(ty); 2]);
    by_one(x, k) if d.op(node) == Op::UmulLohi && d.is_one(k) => c.replace(node, [x, at.zero(ty)]);
    in_wider_type() => {
        let product = doubled(d, node)?;
        let high = at.high_part(ty, product);
        c.replace(node, [at.truncate(ty, product), high])
    };
}

fn one_half_unused(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty) = (c.d, c.d.ty(node));
    let high = if is_signed(d.op(node)) { Op::Mulhs } else { Op::Mulhu };
    let op = match [0, 1].map(|half| d.is_used(node.result(half))) {
        [_, false] => Op::Mul,
        [false, true] => high,
        [true, true] => return None,
    };
    let mut half = d.at(node).node(op, ty, d.args(node));
    if !c.allows_custom(op, ty) {
        let simpler = c.combine(c.queued(half).node)?;
        need!(simpler.node != half.node && c.allows_custom(d.op(simpler), d.ty(simpler)));
        half = simpler;
    }
    Some(c.replace(node, [half; 2]))
}

/// The whole product of a node's operands, if the target can multiply at twice their width.
fn doubled(d: &Dag, node: Node) -> Option<Value> {
    let (ty, [a, b]) = (d.ty(node), d.first_args(node));
    let wide = Ty::int(2 * ty.scalar_bits());
    need!(!ty.is_vector() && d.legal.is_listed(ty) && d.legal.is_native(Op::Mul, wide));
    Some(d.at(node).wide_product(extension_for(d.op(node)), wide, a, b))
}

impl At<'_> {
    pub(super) fn wide_product(self, extension: Extension, wide: Ty, a: Value, b: Value) -> Value {
        self.mul(self.extend(extension, wide, a), self.extend(extension, wide, b))
    }

    /// The second lowest `ty` of a wider value.
    pub(super) fn high_part(self, ty: Ty, wide: Value) -> Value {
        self.truncate(ty, self.shift_by(Op::Srl, wide, ty.scalar_bits()))
    }
}

rewrites! { pub(super) CHECKED_MUL(c, d, node, at, ty):
    constants((Splat j), (Splat k)) => {
        let times = |a, b| a * b;
        let exact = if d.op(node) == Op::Smulo { j.checked_signed(&k, times) } else { j.checked_unsigned(&k, times) };
        c.replace(node, [at.constant(ty, &(j * k)), at.int(d.ty(node.result(1)), exact.is_none())])
    };
    constant_last;
    by_zero(_, 0) => without_overflow(c, node, at.zero(ty));
    by_two(x, (Amount k)) if k == 2 && (d.op(node) == Op::Umulo || ty.scalar_bits() > 2)
        => at.multi(if d.op(node) == Op::Smulo { Op::Saddo } else { Op::Uaddo }, d.types(node), [x, x]);
    of_signed_bits(a, b) if d.op(node) == Op::Smulo && ty.scalar_bits() == 1 => {
        let both = at.and(a, b);
        c.replace(node, [both, at.setcc(d.ty(node.result(1)), both, at.zero(ty), Cond::Ne)])
    };
    never_overflows(a, b) if d.never_overflows(Op::Mul, d.op(node) == Op::Smulo, a, b)
        => without_overflow(c, node, at.mul(a, b));
}

rewrites! { pub(super) FIXED_POINT(c, d, node, at, ty):
    undef_gives_zero;
    constant_last;
    by_zero(_, k) if d.is_zero(k) => at.zero(ty);
}
