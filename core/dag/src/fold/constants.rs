//! Operations on constants: numbers, vectors of them, and the addresses of globals.

use mir::{Symbol, SymbolOperand};

use super::numbers::{self, fold_ints};
use super::readers::regroup;
use crate::prelude::*;

impl At<'_> {
    /// The result of an operation whose operands are constants.
    pub(crate) fn fold_constants(self, op: Op, ty: Ty, args: impl AsRef<[Value]>) -> Option<Value> {
        let (d, plain, args) = (self.d, self.unflagged(), args.as_ref());
        if op.target_number().is_some() || op == Op::ConcatVectors {
            return None;
        }
        let whole = match *args {
            [] => return None,
            [_, divisor] if d.divides_by_zero(op, divisor) => Some(self.undef(ty)),
            [a] if op == Op::Bitcast => return plain.fold_one_number(op, ty, a),
            [a] => plain.fold_one_number(op, ty, a),
            [a, b] => plain.fold_two_floats(op, ty, a, b).or_else(|| plain.fold_two_ints(op, ty, a, b)),
            [a, b, c] => plain.fold_three_numbers(op, ty, [a, b, c]),
            _ => None,
        };
        if whole.is_some() || !ty.is_vector() {
            return whole;
        }
        plain.fold_through_bitcasts(op, ty, args).or_else(|| self.without_default_flags().fold_each_lane(op, ty, args))
    }

    fn fold_one_number(self, op: Op, ty: Ty, a: Value) -> Option<Value> {
        let d = self.d;
        if ty.is_vector() {
            return None;
        }
        Some(match (d.data(a), ty.float_kind()) {
            (Data::Int(number) | Data::OpaqueInt(number), Some(kind)) => {
                self.float_constant(ty, numbers::int_to_float(op, &number, kind)?)
            }
            (Data::Int(number), None) => self.leaf(d.op(a), ty, Data::Int(numbers::map_int(op, &number, ty.width())?)),
            (Data::OpaqueInt(number), None) if op != Op::Truncate => {
                self.leaf(d.op(a), ty, Data::OpaqueInt(numbers::map_int(op, &number, ty.width())?))
            }
            (Data::Float(number), Some(kind)) => self.float_constant(ty, numbers::map_float(op, number, kind)?),
            (Data::Float(number), None) => self.constant(ty, &numbers::float_to_int(op, number, ty.width())?),
            _ => return None,
        })
    }

    fn fold_two_floats(self, op: Op, ty: Ty, a: Value, b: Value) -> Option<Value> {
        let (d, kind) = (self.d, ty.float_kind()?);
        let number = match (d.float_or_splat(a), d.float_or_splat(b)) {
            (Some(a), Some(b)) => numbers::fold_floats(op, a, b)?,
            (Some(a), _) if op == Op::FpRound => a.convert(kind),
            _ if !matches!(op, Op::Fadd | Op::Fsub | Op::Fmul | Op::Fdiv | Op::Frem) => return None,
            _ if !d.is_undef(a) && !d.is_undef(b) => return None,
            _ => {
                let negates = op == Op::Fsub && d.float_or_splat_with(a, Allow::Undefs).is_some_and(|it| it.is(-0.0));
                if d.is_undef(b) && (d.is_undef(a) || negates) {
                    return Some(self.undef(ty));
                }
                Float::nan(kind)
            }
        };
        Some(self.float_constant(ty, number))
    }

    fn fold_two_ints(self, op: Op, ty: Ty, a: Value, b: Value) -> Option<Value> {
        let d = self.d;
        match (d.data(a), d.data(b)) {
            (Data::Int(a), Data::Int(b)) => Some(self.constant(ty, &fold_ints(op, &a, &b)?)),
            (Data::Symbol(symbol), _) => self.fold_symbol_offset(op, ty, a, symbol, b),
            (_, Data::Symbol(symbol)) if op == Op::Add => self.fold_symbol_offset(op, ty, b, symbol, a),
            (_, Data::Type(narrow)) if op == Op::SignExtendInreg => {
                let extend = |lane: Value| match d.int(lane) {
                    Some(it) => self.constant(d.ty(lane), &it.trunc(narrow.scalar_bits()).sext(it.bits())),
                    None => self.undef(d.ty(lane)),
                };
                if d.is_int_vector(a) {
                    return Some(self.build(ty, d.args(a).into_iter().map(extend).collect::<Values>()));
                }
                d.int(a).map(|_| extend(a))
            }
            _ => None,
        }
    }

    fn fold_symbol_offset(self, op: Op, ty: Ty, base: Value, symbol: SymbolOperand, offset: Value) -> Option<Value> {
        let d = self.d;
        let step = match op {
            Op::Add | Op::Ptradd => d.i64(offset)?,
            Op::Sub => d.i64(offset)?.wrapping_neg(),
            _ => return None,
        };
        if !d.takes_offsets(base) {
            return None;
        }
        let sum = Int::new(ty.width(), symbol.offset.wrapping_add(step)).to_i64()?;
        let data = Data::Symbol(SymbolOperand { offset: sum, ..symbol });
        Some(d.at(offset).unfolded(Op::GlobalAddress, &[ty], &[], data))
    }

    fn fold_three_numbers(self, op: Op, ty: Ty, args: [Value; 3]) -> Option<Value> {
        Some(match (op, args.map(|it| self.d.data(it))) {
            (Op::Fshl | Op::Fshr, [Data::Int(a), Data::Int(b), Data::Int(c)]) => {
                self.constant(ty, &numbers::funnel_shift(op, &a, &b, &c))
            }
            (Op::Fma | Op::Fmad | Op::Fmuladd, [Data::Float(a), Data::Float(b), Data::Float(c)]) => {
                self.float_constant(ty, if op == Op::Fma { a.mul_add(b, c) } else { a * b + c })
            }
            _ => return None,
        })
    }

    /// Vectors of constants that were built with other lanes. The result is built as one of them was.
    fn fold_through_bitcasts(self, op: Op, ty: Ty, args: &[Value]) -> Option<Value> {
        let d = self.d;
        let &[a, b] = args else { return None };
        if !ty.holds_ints() || d.ty(a) != ty || d.ty(b) != ty || d.op(a) != Op::Bitcast && d.op(b) != Op::Bitcast {
            return None;
        }
        let [a, b] = [a, b].map(|it| d.without_bitcasts(it));
        if !d.ty(a).holds_ints() || !d.ty(b).holds_ints() {
            return None;
        }
        let bits = ty.scalar_bits();
        let fold = |pair: (Option<Int>, Option<Int>)| match pair {
            (Some(a), Some(b)) => fold_ints(op, &a, &b).map(Some),
            _ => matches!(op, Op::And | Op::Mul).then(|| Some(Int::zero(bits))),
        };
        let pairs = d.constant_lanes(a, bits)?.into_iter().zip(d.constant_lanes(b, bits)?);
        let results = pairs.map(fold).collect::<Option<Vec<_>>>()?;
        let model = if d.ty(a) == ty { a } else { b };
        let lane_ty = d.ty(d.arg(model, 0));
        self.undef(lane_ty);
        let lanes = regroup(&results, bits, d.ty(model).scalar_bits())?.into_iter().flatten();
        let lanes: Values = lanes.map(|it| self.constant(lane_ty, &it.sext(lane_ty.width()))).collect();
        Some(self.bitcast(ty, self.build(d.ty(model), lanes)))
    }

    /// Makes the operation on each lane, for as long as that gives constants. The lane that does not is left behind, and
    /// takes flags away from a later node like it.
    fn fold_each_lane(self, op: Op, ty: Ty, args: &[Value]) -> Option<Value> {
        let (d, plain) = (self.d, self.unflagged());
        let has_lanes = |&arg: &Value| {
            matches!(d.op(arg), Op::Undef | Op::Poison | Op::Condcode | Op::BuildVector)
                && (!d.ty(arg).is_vector() || d.ty(arg).lane_count() == ty.lane_count())
        };
        let needs_legal_types = d.stage() >= Stage::LegalTypes;
        let kept = if needs_legal_types && ty.holds_ints() { d.next_type(ty.element()) } else { ty.element() };
        if !args.iter().all(has_lanes) || kept.bits() < ty.element().bits() {
            return None;
        }
        let lane_of = |arg: Value, lane: usize| {
            let element = d.ty(arg).element();
            let scalar = match d.op(arg) {
                Op::BuildVector => d.arg(arg, lane),
                Op::Condcode => return Some(arg),
                _ => return Some(self.undef(element)),
            };
            if d.ty(scalar) == element {
                return Some(scalar);
            }
            let can_cut =
                !needs_legal_types || d.is_undef(scalar) || d.int(scalar).is_some() || d.legal.is_legal(element);
            can_cut.then(|| plain.truncate(element, scalar))
        };
        let worked = if op == Op::Setcc { Ty::I1 } else { ty.element() };
        let extension = if worked == ty.element() { Extension::Sign } else { Extension::Zero };
        let mut lanes = Values::new();
        for lane in 0..ty.lane_count() as usize {
            let scalars = args.iter().map(|&arg| lane_of(arg, lane)).collect::<Option<Values>>()?;
            let result = self.node(op, worked, scalars);
            if !matches!(d.op(result), Op::Undef | Op::Poison | Op::Constant | Op::ConstantFP) {
                return None;
            }
            lanes.push(if kept == worked { result } else { plain.extend(extension, kept, result) });
        }
        Some(plain.build(ty, lanes))
    }

    /// The bits of a vector of constants as lanes of another type.
    pub(crate) fn rebuild_constants(self, vector: Value, element: Ty) -> Option<Value> {
        let (d, ty) = (self.d, self.d.ty(vector));
        if d.op(vector) != Op::BuildVector {
            return None;
        }
        let lanes: Values = if ty.element() == element {
            return Some(vector);
        } else if ty.scalar_bits() == element.scalar_bits() {
            let cut = |lane: Value| if d.ty(lane) == ty.element() { lane } else { self.truncate(ty.element(), lane) };
            d.args(vector).into_iter().map(|lane| self.bitcast(element, cut(lane))).collect()
        } else if ty.holds_floats() || element.holds_floats() {
            let between = if ty.holds_floats() { ty.element() } else { element }.as_ints();
            return self.rebuild_constants(self.rebuild_constants(vector, between)?, element);
        } else {
            let make = |lane: Option<Int>| lane.map_or_else(|| self.undef(element), |it| self.constant(element, &it));
            d.constant_lanes(vector, element.width())?.into_iter().map(make).collect()
        };
        Some(self.build(element.with_lanes(lanes.len() as u32), lanes))
    }
}

impl Dag {
    /// Whether it is a division or a remainder whose divisor is zero or undefined in some lane.
    pub fn divides_by_zero(&self, op: Op, divisor: Value) -> bool {
        let is_bad = |it: Value| self.is_undef(it) || self.is_zero(it);
        matches!(op, Op::Sdiv | Op::Udiv | Op::Srem | Op::Urem)
            && (is_bad(divisor) || self.is_int_vector(divisor) && self.args(divisor).into_iter().any(is_bad))
    }

    /// Whether it is the address of a global into which offsets fold.
    pub(crate) fn takes_offsets(&self, value: Value) -> bool {
        self.op(value) == Op::GlobalAddress
            && matches!(self.data(value), Data::Symbol(SymbolOperand { symbol: Symbol::Global(global), .. })
                if self.hooks::<dyn super::Hooks>().folds_offset_into(self, global))
    }
}
