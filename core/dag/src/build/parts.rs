//! Cutting a value into parts that each fit a register, and joining such parts again.

use ir::CallingConv;
use ir_analysis::legality::Breakdown;

use crate::prelude::*;

#[derive(Clone, Copy)]
pub(super) struct Cutter<'d> {
    pub at: At<'d>,
    /// A calling convention cuts vectors in its own way.
    pub convention: Option<CallingConv>,
    /// What the spare bits of a scalar's parts hold.
    pub extension: Extension,
}

/// The vector that the parts of a breakdown make together.
fn padded_type(breakdown: &Breakdown) -> Ty {
    let part = breakdown.part;
    part.element().with_lanes(breakdown.part_count * if part.is_vector() { part.lane_count() } else { 1 })
}

impl<'d> Cutter<'d> {
    pub fn plain(at: At<'d>) -> Cutter<'d> {
        Cutter { at, convention: None, extension: Extension::Any }
    }

    /// Where no extension is asked for, llc takes zeros if they cost nothing.
    pub fn with_free_zeros(self, ty: Ty, register: Ty) -> Cutter<'d> {
        match (self.extension, ty, register) {
            (Extension::Any, Ty::I16, Ty::I32 | Ty::I64) | (Extension::Any, Ty::I32, Ty::I64) => {
                Cutter { extension: Extension::Zero, ..self }
            }
            _ => self,
        }
    }

    fn inner(self) -> Cutter<'d> {
        Cutter { extension: Extension::Any, ..self }
    }

    fn ty(self, value: Value) -> Ty {
        self.at.d.ty(value)
    }

    fn cast(self, ty: Ty, value: Value) -> Value {
        self.at.node(Op::Bitcast, ty, [value])
    }

    fn breakdown(self, vector: Ty) -> Breakdown {
        let d = self.at.d;
        match self.convention {
            Some(convention) => d.source().hooks().passed_breakdown(convention, vector),
            None => d.legal.breakdown(vector),
        }
    }

    fn mismatch(self, ty: Ty, message: &str) -> Value {
        self.at.d.fail_at(self.at.loc.origin, Error::input(message));
        self.at.undef(ty)
    }

    /// `chain` is for rounding in a function with strict floating point.
    pub fn join(self, parts: &[Value], register: Ty, ty: Ty, chain: Value) -> Value {
        if ty.is_vector() {
            return self.fit_vector(self.join_lanes(parts, register, ty, chain), ty);
        }
        let whole = if let &[only] = parts { only } else { self.join_bits(parts, register, ty.as_one_int(), chain) };
        self.fit_scalar(whole, ty, chain)
    }

    /// Halves are paired. What is left over from a power of two is shifted in above them.
    fn join_bits(self, parts: &[Value], register: Ty, ty: Ty, chain: Value) -> Value {
        let at = self.at;
        let int_for = |parts: &[Value]| Ty::int(register.width() * parts.len() as u32);
        let join = |parts: &[Value]| self.inner().join(parts, register, int_for(parts), chain);
        let (even, odd) = parts.split_at(1 << parts.len().ilog2());
        let (low, high) = even.split_at(even.len() / 2);
        let halves =
            [low, high].map(|half| if let &[only] = half { self.cast(int_for(half), only) } else { join(half) });
        let paired = at.node(Op::BuildPair, if int_for(even).bits() == ty.bits() { ty } else { int_for(even) }, halves);
        if odd.is_empty() {
            return paired;
        }
        let top = at.shift_by(Op::Shl, at.extend(Extension::Any, int_for(parts), join(odd)), int_for(even).width());
        at.or(at.extend(Extension::Zero, int_for(parts), paired), top)
    }

    fn fit_scalar(self, mut value: Value, ty: Ty, chain: Value) -> Value {
        let (at, held) = (self.at, self.ty(value));
        let is_narrower = ty.bits() < held.bits();
        match (held.holds_ints(), ty.holds_ints()) {
            _ if held == ty => value,
            _ if held.bits() == ty.bits() => self.cast(ty, value),
            (true, false) if is_narrower => self.cast(ty, at.truncate(ty.as_one_int(), value)),
            (true, true) if is_narrower => {
                if self.extension != Extension::Any {
                    value = at.assert_extended(self.extension, value, ty);
                }
                at.truncate(ty, value)
            }
            (true, true) => at.extend(Extension::Any, ty, value),
            (false, false) if is_narrower && at.d.func().has_attr("strictfp") => {
                at.multi(Op::StrictFpRound, [ty, Ty::OTHER], [chain, value, at.target_int(at.d.pointer_type(0), 1)])
            }
            (false, false) if is_narrower => at.round(ty, value, true),
            (false, false) => at.node(Op::FpExtend, ty, [value]),
            _ => self.mismatch(ty, "a value does not fit the type of its register"),
        }
    }

    fn join_lanes(self, parts: &[Value], register: Ty, ty: Ty, chain: Value) -> Value {
        if let &[only] = parts {
            return only;
        }
        let breakdown = self.breakdown(ty);
        let each = (breakdown.register_count / breakdown.part_count).max(1) as usize;
        if parts.len() < breakdown.register_count as usize {
            return self.mismatch(ty, "a vector does not fit its registers");
        }
        let groups = parts.chunks(each).take(breakdown.part_count as usize);
        let pieces: Vec<Value> =
            groups.map(|group| self.inner().join(group, register, breakdown.part, chain)).collect();
        match breakdown.part.is_vector() {
            true => self.at.concat(padded_type(&breakdown), pieces),
            false => self.at.build(padded_type(&breakdown), pieces),
        }
    }

    fn fit_vector(self, mut value: Value, ty: Ty) -> Value {
        let (at, held) = (self.at, self.ty(value));
        let is_same_size = held.bits() == ty.bits();
        if held == ty {
            value
        } else if is_same_size && (held.is_vector() || ty.lane_count() > 1 || at.d.legal.is_legal(ty)) {
            self.cast(ty, value)
        } else if held.is_vector() {
            if held.lane_count() != ty.lane_count() {
                let fewer = held.with_lanes(ty.lane_count());
                value = at.subvector(fewer, value, 0);
                if fewer.bits() == ty.bits() || fewer.holds_ints() && ty.holds_floats() {
                    return self.cast(ty, value);
                }
            }
            at.resize(Extension::Any, ty, value)
        } else if ty.lane_count() == 1 {
            let lane = ty.element();
            let only = match (held.holds_ints(), lane.holds_ints()) {
                _ if is_same_size => self.cast(lane, value),
                (true, false) => at.bitcast(lane, at.truncate(lane.as_one_int(), value)),
                (_, false) => at.resize_float(lane, value),
                (_, true) => at.resize(Extension::Any, lane, value),
            };
            at.build(ty, [only])
        } else if ty.bits() < held.bits() {
            at.bitcast(ty, at.truncate(ty.as_one_int(), value))
        } else {
            self.mismatch(ty, "non-trivial scalar-to-vector conversion")
        }
    }

    /// So many parts of the type `register`, lowest first.
    pub fn cut(self, value: Value, count: u32, register: Ty) -> Vec<Value> {
        let (at, ty) = (self.at, self.ty(value));
        let room = Ty::int(count * register.width());
        let fitted = match count {
            0 => return Vec::new(),
            1 if ty == register => return vec![value],
            1 if ty.is_vector() => return vec![self.vector_as_part(value, register)],
            _ if ty.is_vector() => return self.cut_lanes(value, register),
            _ if room.bits() > ty.bits() && ty.holds_floats() && register.holds_floats() => {
                at.node(Op::FpExtend, register, [value])
            }
            _ if room.bits() > ty.bits() => at.extend(self.extension, room, self.cast(ty.as_one_int(), value)),
            _ if register.bits() == ty.bits() => self.cast(register, value),
            _ if room.bits() < ty.bits() => at.truncate(room, value),
            _ => value,
        };
        match count {
            1 if self.ty(fitted) != register => vec![self.mismatch(register, "scalar-to-vector conversion failed")],
            1 => vec![fitted],
            _ => self.cut_bits(fitted, count, register),
        }
    }

    fn cut_bits(self, mut value: Value, count: u32, register: Ty) -> Vec<Value> {
        let (at, even) = (self.at, 1 << count.ilog2());
        let mut ty = Ty::int(even * register.width());
        let mut odd = Vec::new();
        if even != count {
            odd = self.inner().cut(at.shift_by(Op::Srl, value, ty.width()), count - even, register);
            value = at.truncate(ty, value);
        }
        let mut parts = vec![self.cast(ty, value)];
        while parts.len() < even as usize {
            ty = Ty::int(ty.width() / 2);
            let halve = |whole: Value| {
                let [high, low] =
                    [1, 0].map(|it| at.node(Op::ExtractElement, ty, [whole, at.int(at.d.pointer_type(0), it)]));
                [low, high].map(|half| if ty.bits() == register.bits() { self.cast(register, half) } else { half })
            };
            parts = parts.into_iter().flat_map(halve).collect();
        }
        parts.extend(odd);
        parts
    }

    /// With undefined lanes at its end, if that is all that `wide` differs in.
    fn padded(self, mut vector: Value, wide: Ty) -> Option<Value> {
        let ty = self.ty(vector);
        if !wide.is_vector() || wide.lane_count() <= ty.lane_count() {
            return None;
        }
        if (ty.element(), wide.element()) == (Ty::BF16, Ty::F16) {
            vector = self.cast(ty.with_element(Ty::F16), vector);
        } else if ty.element() != wide.element() {
            return None;
        }
        let mut lanes = self.at.d.lanes(vector);
        lanes.resize(wide.lane_count() as usize, self.at.undef(wide.element()));
        Some(self.at.build(wide, lanes))
    }

    fn vector_as_part(self, vector: Value, register: Ty) -> Value {
        let (at, ty) = (self.at, self.ty(vector));
        if ty.bits() == register.bits() {
            return self.cast(register, vector);
        }
        if let Some(padded) = self.padded(vector, register) {
            return padded;
        }
        if register.is_vector() {
            if register.lane_count() == ty.lane_count() && register.scalar_bits() >= ty.scalar_bits() {
                return at.resize(Extension::Any, register, vector);
            }
            if at.d.legal.type_action(ty) == TypeAction::Widen
                && let Some(padded) = self.padded(vector, ty.with_lanes(register.lane_count()))
            {
                return at.resize(Extension::Any, register, padded);
            }
        }
        match ty.lane_count() {
            1 if register.holds_floats() => at.node(Op::FpExtend, register, [at.bitcast(ty.element(), vector)]),
            1 if ty.holds_ints() => at.lane_as(register, vector, 0),
            _ => at.resize(Extension::Any, register, at.bitcast(ty.as_one_int(), vector)),
        }
    }

    fn cut_lanes(self, mut vector: Value, register: Ty) -> Vec<Value> {
        let (at, ty) = (self.at, self.ty(vector));
        let breakdown = self.breakdown(ty);
        let (part, whole) = (breakdown.part, padded_type(&breakdown));
        if ty.bits() == whole.bits() {
            vector = self.cast(whole, vector);
        } else {
            if whole.scalar_bits() > ty.scalar_bits() {
                vector = at.extend(Extension::Any, ty.with_element(whole.element()), vector);
            }
            vector = self.padded(vector, whole).unwrap_or(vector);
        }
        let take = |index: u32| match part.is_vector() {
            true => at.subvector(part, vector, index * part.lane_count()),
            false => at.lane_as(part, vector, index),
        };
        let pieces: Vec<Value> = (0..breakdown.part_count).map(take).collect();
        let each = breakdown.register_count / breakdown.part_count;
        pieces.into_iter().flat_map(|piece| self.inner().cut(piece, each, register)).collect()
    }
}

impl At<'_> {
    /// States that `value` is an extension from `narrow`, with its sign or with zeros.
    pub fn assert_extended(self, extension: Extension, value: Value, narrow: Ty) -> Value {
        let op = if extension == Extension::Sign { Op::AssertSext } else { Op::AssertZext };
        self.binary(op, value, self.type_name(narrow))
    }

    /// Its second result is glue, which keeps it beside the next node that takes it.
    pub fn glued_copy_to(self, chain: Value, reg: mir::Reg, value: Value, glue: Option<Value>) -> Value {
        let args: Values = [chain, self.register(self.d.ty(value), reg), value].into_iter().chain(glue).collect();
        self.multi(Op::CopyToReg, [Ty::OTHER, Ty::GLUE], args)
    }

    /// Its other results are a chain and glue.
    pub fn glued_copy_from(self, chain: Value, reg: mir::Reg, ty: Ty, glue: Option<Value>) -> Value {
        let args: Values = [chain, self.register(ty, reg)].into_iter().chain(glue).collect();
        self.multi(Op::CopyFromReg, [ty, Ty::OTHER, Ty::GLUE], args)
    }
}
