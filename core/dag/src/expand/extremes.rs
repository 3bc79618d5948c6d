//! The minimum and maximum of floats. The kinds differ on NaNs and on the signs of zeros, so each can be made from another.

use ir::FpClass;

use crate::prelude::*;

/// One such node, and the operations that go its way.
struct Extreme<'d> {
    d: &'d Dag,
    /// Gives the node's flags.
    at: At<'d>,
    ty: Ty,
    args: [Value; 2],
    is_max: bool,
}

const MINNUM: [Op; 2] = [Op::Fminnum, Op::Fmaxnum];
const MINNUM_IEEE: [Op; 2] = [Op::FminnumIeee, Op::FmaxnumIeee];
const MINIMUM: [Op; 2] = [Op::Fminimum, Op::Fmaximum];

impl<'d> Extreme<'d> {
    fn of(d: &'d Dag, node: Node) -> Extreme<'d> {
        let is_max = matches!(d.op(node), Op::Fmaxnum | Op::Fmaximum | Op::Fmaximumnum);
        Extreme { d, at: d.at(node).like(node), ty: d.ty(node), args: d.first_args(node), is_max }
    }

    fn pick<T: Copy>(&self, min_or_max: [T; 2]) -> T {
        min_or_max[usize::from(self.is_max)]
    }

    /// The other kind, if the target has it. `prepare` is applied to each operand.
    fn by(&self, kind: [Op; 2], prepare: impl Fn(Value) -> Value) -> Option<Value> {
        let op = self.pick(kind);
        self.d.legal.is_native_or_custom(op, self.ty).then(|| self.at.node(op, self.ty, self.args.map(prepare)))
    }

    fn by_ieee_on_quiet_operands(&self) -> Option<Value> {
        let is_quiet = |it| self.excludes_nans() || self.d.is_never_signaling(it);
        self.by(MINNUM_IEEE, |it| if is_quiet(it) { it } else { self.at.unary(Op::Fcanonicalize, it) })
    }

    fn excludes_nans(&self) -> bool {
        self.at.flags().contains(Flags::NO_NANS)
    }

    fn has_no_nans(&self) -> bool {
        self.excludes_nans() || self.args.iter().all(|&it| self.d.is_never_nan(it))
    }

    fn ignores_zeros(&self, args: [Value; 2]) -> bool {
        self.at.flags().contains(Flags::NO_SIGNED_ZEROS) || args.iter().any(|&it| self.d.is_float_never_zero(it))
    }

    fn winning_zero(&self) -> Value {
        self.at.target_int(Ty::I32, self.pick([FpClass::NEG_ZERO, FpClass::POS_ZERO]).bits())
    }

    /// `value` if it is the zero of the sign that wins.
    fn prefer_zero(&self, value: Value, otherwise: Value) -> Value {
        let wins = self.at.unflagged().node(Op::IsFpclass, self.ty.as_conditions(), [value, self.winning_zero()]);
        self.at.select(wins, value, otherwise)
    }
}

impl Dag {
    /// An operation on vectors as the same on their halves, if the target has that.
    pub(crate) fn expand_by_halves(&self, node: Node) -> Option<Value> {
        let (at, op, ty) = (self.at(node), self.op(node), self.ty(node));
        need!(ty.is_vector() && ty.lane_count().is_multiple_of(2) && !self.legal.is_expanded(op, ty.halved()));
        let halves = |arg| [0, ty.lane_count() / 2].map(|first| at.subvector(ty.halved(), arg, first));
        let args: Vec<[Value; 2]> = self.args(node).into_iter().map(halves).collect();
        Some(at.concat(
            ty,
            [0, 1].map(|half| at.node(op, ty.halved(), args.iter().map(|it| it[half]).collect::<Values>())),
        ))
    }

    /// `fminnum` and `fmaxnum`.
    pub fn expand_minnum(&self, node: Node) -> Option<Value> {
        let e = Extreme::of(self, node);
        let [a, b] = e.args;
        if let Some(new) = self.expand_by_halves(node).or_else(|| e.by_ieee_on_quiet_operands()) {
            return Some(new);
        }
        if e.has_no_nans()
            && e.ignores_zeros(e.args)
            && let Some(new) = e.by(MINIMUM, |it| it)
        {
            return Some(new);
        }
        (e.excludes_nans() && !self.lacks_vselect(e.ty))
            .then(|| e.at.select_cc(a, b, a, b, e.pick([Cond::Lt, Cond::Gt])))
    }

    /// `fminimum` and `fmaximum`, where a NaN wins.
    pub(crate) fn expand_minimum(&self, node: Node) -> Value {
        if let Some(new) = self.expand_by_halves(node) {
            return new;
        }
        let (e, plain) = (Extreme::of(self, node), self.at(node));
        let [a, b] = e.args;
        let ordering_zeros = e.by(MINNUM_IEEE, |it| it);
        let mut result = match ordering_zeros.or_else(|| e.by(MINNUM, |it| it)) {
            Some(result) => result,
            None if self.lacks_vselect(e.ty) => return self.unroll(node),
            None => e.at.select(plain.compare(a, b, e.pick([Cond::Olt, Cond::Ogt])), a, b),
        };
        if let Some(kind) = e.ty.float_kind().filter(|_| !e.has_no_nans()) {
            result = e.at.select(plain.compare(a, b, Cond::Uo), plain.float_constant(e.ty, Float::nan(kind)), result);
        }
        if ordering_zeros.is_some() || e.ignores_zeros(e.args) {
            return result;
        }
        let is_zero = plain.compare(result, plain.float(e.ty, 0.0), Cond::Oeq);
        e.at.select(is_zero, e.prefer_zero(b, e.prefer_zero(a, result)), result)
    }

    /// `fminimumnum` and `fmaximumnum`, where any NaN loses.
    pub fn expand_minimumnum(&self, node: Node) -> Value {
        let (e, plain) = (Extreme::of(self, node), self.at(node));
        let are_quiet = || e.excludes_nans() || e.args.iter().all(|&it| self.is_never_signaling(it));
        let native = e
            .by_ieee_on_quiet_operands()
            .or_else(|| if e.has_no_nans() { e.by(MINIMUM, |it| it) } else { None })
            .or_else(|| if are_quiet() && e.ignores_zeros(e.args) { e.by(MINNUM, |it| it) } else { None });
        if let Some(new) = native {
            return new;
        }
        if self.lacks_vselect(e.ty) {
            return self.unroll(node);
        }
        let number_or = |value, other| match e.excludes_nans() || self.is_never_nan(value) {
            true => value,
            false => plain.select_cc(value, value, other, value, Cond::Uo),
        };
        let a = number_or(e.args[0], e.args[1]);
        let b = number_or(e.args[1], a);
        let result = plain.select_cc(a, b, a, b, e.pick([Cond::Lt, Cond::Gt]));
        if e.ignores_zeros([a, b]) {
            return result;
        }
        // llc makes this constant before the comparison.
        e.winning_zero();
        let is_zero = plain.compare(result, plain.float(e.ty, 0.0), Cond::Eq);
        e.at.select(is_zero, e.prefer_zero(a, result), result)
    }
}
