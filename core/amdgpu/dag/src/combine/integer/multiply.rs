//! Products of numbers that fit in 24 bits, which the vector unit makes at full rate.

use super::*;

rewrites! { pub(super) MUL(c, d, node, at, ty):
    // The IR's simplifier makes x * y + x into this, but a multiply-add does it at once.
    times_successor(a, b) if is_candidate(d, node) => [(a, b), (b, a)].into_iter().find_map(|(sum, x)| {
        take!(d, sum, (Add y 1));
        need!(d.has_one_use(sum) || d.users(sum).iter().all(|&user| d.op(user) == Op::Mul));
        Some(at.add(at.mul(x, y), x))
    })?;
    short_product() if is_candidate(d, node) && (ty.bits() > 16 || !has(d, Feature::Has16BitInsts)) => {
        let factors = defined_factors(d, node);
        let short = Short::of(at, factors, false).or_else(|| Short::of(at, factors, true))?;
        let low = short.low();
        let product = if ty.bits() <= 32 { low } else { at.node(Op::BuildPair, Ty::I64, [low, short.high()]) };
        at.resize(Extension::Sign, ty, product)
    };
}

fn is_candidate(d: &Dag, node: Node) -> bool {
    d.is_divergent(node) && !d.ty(node).is_vector() && d.ty(node).bits() <= 64
}

/// The high bits of an `any_extend` may be taken to be whatever suits.
fn defined_factors(d: &Dag, node: Node) -> [Value; 2] {
    d.first_args(node).map(|it| d.as_op(it, Op::AnyExtend).map_or(it, |[narrow]| narrow))
}

/// Two factors of 24 bits, each in a dword.
struct Short<'d> {
    at: At<'d>,
    factors: [Value; 2],
    is_signed: bool,
}

impl<'d> Short<'d> {
    fn of(at: At<'d>, factors: [Value; 2], is_signed: bool) -> Option<Short<'d>> {
        let d = at.d;
        need!(factors.iter().all(|&it| match is_signed {
            true => d.ty(it).bits() >= 24 && d.significant_bits(it) <= 24,
            false => d.known_bits(it).max_active_bits() <= 24,
        }));
        Some(Short { at, factors: factors.map(|it| at.resize(extension(is_signed), Ty::I32, it)), is_signed })
    }

    fn low(&self) -> Value {
        self.at.node(if self.is_signed { node::MUL_I24 } else { node::MUL_U24 }, Ty::I32, self.factors)
    }

    fn high(&self) -> Value {
        self.at.node(if self.is_signed { node::MULHI_I24 } else { node::MULHI_U24 }, Ty::I32, self.factors)
    }
}

pub(super) fn extension(is_signed: bool) -> Extension {
    if is_signed { Extension::Sign } else { Extension::Zero }
}

pub(super) fn short_halves(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    need!(d.ty(node) == Ty::I32);
    let short = Short::of(d.at(node), defined_factors(d, node), d.op(node) == Op::SmulLohi)?;
    Some(c.replace(node, [short.low(), short.high()]))
}

pub(super) fn short_high_half(c: &Combiner, node: Node) -> Option<Value> {
    let (d, ty, is_signed) = (c.d, c.d.ty(node), c.d.op(node) == Op::Mulhs);
    need!(!ty.is_vector() && (is_signed || ty.bits() <= 32) && !suits_scalar_multiply(d, node));
    let short = Short::of(d.at(node), d.first_args(node), is_signed)?;
    Some(d.at(node).resize(extension(is_signed), ty, c.queued(short.high())))
}

/// What only changes the top byte of a factor is left out.
pub(super) fn ignore_high_bytes(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    let (op, first) = match d.intrinsic(node) {
        None => (d.op(node), 0),
        Some(amdgcn::MUL_I24) => (node::MUL_I24, 1),
        Some(amdgcn::MUL_U24) => (node::MUL_U24, 1),
        Some(amdgcn::MULHI_I24) => (node::MULHI_I24, 1),
        Some(amdgcn::MULHI_U24) => (node::MULHI_U24, 1),
        Some(_) => return None,
    };
    let [a, b] = [d.arg(node, first), d.arg(node, first + 1)];
    let wanted = Int::low_ones(d.ty(a).width(), 24);
    match [a, b].map(|factor| d.stand_in(factor, &wanted)) {
        [None, None] => (c.demand_bits(a, &wanted) || c.demand_bits(b, &wanted)).then_some(node.into()),
        [x, y] => Some(d.at(node).multi(op, d.types(node), [x.unwrap_or(a), y.unwrap_or(b)])),
    }
}
