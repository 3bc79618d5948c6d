//! Changes of width, which go as far into an expression as they can.

use super::{Evolution, Expr, Kind, Terms, Wrap};
use crate::prelude::*;

/// Past so many simplifications within each other, a cast stays outside.
const MAX_DEPTH: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Extension {
    pub source: Expr,
    pub bits: u32,
    pub is_signed: bool,
}

impl Extension {
    fn kind(self) -> Kind {
        if self.is_signed { Kind::SExt } else { Kind::ZExt }
    }
}

impl Evolution<'_> {
    /// Cuts or extends.
    pub fn resize(&mut self, expr: Expr, bits: u32, is_signed: bool) -> Expr {
        self.resize_at(expr, bits, is_signed, 0)
    }

    pub(super) fn resize_at(&mut self, source: Expr, bits: u32, is_signed: bool, depth: u32) -> Expr {
        let extension = Extension { source, bits, is_signed };
        match self.as_int(source) {
            _ if self[source].bits == bits => source,
            Some(number) => self.constant(if is_signed { number.sext(bits) } else { number.zext(bits) }),
            None if self[source].bits > bits => self.truncate(source, bits, depth),
            None if let Some(&known) = self.memory.extended.get(&extension) => known,
            None => {
                let result = self.extend(extension, depth);
                if self[result].kind != extension.kind() {
                    self.memory.extended.insert(extension, result);
                    self.memo(result).extensions.push(extension);
                }
                result
            }
        }
    }

    fn resize_operands(&mut self, expr: Expr, bits: u32, is_signed: bool, depth: u32) -> Terms {
        self.map(&self.operands(expr), |se, operand| se.resize_at(operand, bits, is_signed, depth))
    }

    pub(crate) fn is_resizing(&self, expr: Expr) -> bool {
        matches!(self[expr].kind, Kind::Trunc | Kind::ZExt | Kind::SExt)
    }

    fn truncate(&mut self, source: Expr, bits: u32, depth: u32) -> Expr {
        if let Some(known) = self.existing(Kind::Trunc, bits, &[source]) {
            return known;
        }
        let simpler = match self[source].kind {
            kind if self.is_resizing(source) => {
                Some(self.resize_at(self[source].operands[0], bits, kind == Kind::SExt, depth + 1))
            }
            _ if depth > MAX_DEPTH => return self.intern(Kind::Trunc, bits, &[source]),
            Kind::Sum | Kind::Product => self.truncate_inside(source, bits, depth + 1),
            Kind::Recurrence(_) => {
                let parts = self.resize_operands(source, bits, false, depth + 1);
                Some(self.rebuilt(source, parts, Wrap::ANY))
            }
            _ => None,
        };
        match simpler.or(self.existing(Kind::Trunc, bits, &[source])) {
            Some(simpler) => simpler,
            None if self.trailing_zeros(source, None) >= bits => self.constant(Int::zero(bits)),
            None => self.intern(Kind::Trunc, bits, &[source]),
        }
    }

    /// Cuts the operands instead, unless that makes two casts of one.
    fn truncate_inside(&mut self, source: Expr, bits: u32, depth: u32) -> Option<Expr> {
        let (mut operands, mut has_new_cast) = (self.operands(source), false);
        for operand in &mut operands {
            let narrow = self.resize_at(*operand, bits, false, depth);
            if self[narrow].kind == Kind::Trunc
                && !self.is_resizing(*operand)
                && std::mem::replace(&mut has_new_cast, true)
            {
                return None;
            }
            *operand = narrow;
        }
        Some(self.rebuilt(source, operands, Wrap::ANY))
    }

    fn extend(&mut self, extension: Extension, depth: u32) -> Expr {
        let Extension { source, bits, is_signed } = extension;
        let kind = self[source].kind;
        if kind == Kind::ZExt || kind == extension.kind() {
            return self.resize_at(self[source].operands[0], bits, kind == Kind::SExt, depth + 1);
        }
        if depth <= MAX_DEPTH && self.existing(extension.kind(), bits, &[source]).is_none() {
            if let Some(simpler) = self.extend_inside(extension, depth) {
                return simpler;
            }
            if is_signed && self.is_non_negative(source) {
                return self.resize_at(source, bits, false, depth + 1);
            }
            if kind.picks().is_some_and(|test| test.is_signed() == is_signed) {
                let operands = self.resize_operands(source, bits, is_signed, 0);
                return self.extremum(kind, &operands);
            }
        }
        self.intern(extension.kind(), bits, &[source])
    }

    fn extend_inside(&mut self, extension: Extension, depth: u32) -> Option<Expr> {
        let Extension { source, bits, is_signed } = extension;
        if !is_signed && let Some(operands) = self.as_remainder(source) {
            let [dividend, divisor] = operands.map(|operand| self.resize_at(operand, bits, false, depth + 1));
            return Some(self.remainder(dividend, divisor));
        }
        let (operands, wrap) = (self.operands(source), Wrap::sign(is_signed));
        match self[source].kind {
            Kind::Trunc => {
                let range = self.range(operands[0], is_signed);
                let loses_nothing =
                    range.trunc(self[source].bits).resize(bits, is_signed).covers(&range.resize(bits, is_signed));
                loses_nothing.then(|| self.resize_at(operands[0], bits, is_signed, depth))
            }
            Kind::Recurrence(_) => self.widen_recurrence(extension, depth),
            Kind::Sum if self[source].wrap.contains(wrap) => {
                let terms = self.resize_operands(source, bits, is_signed, depth + 1);
                Some(self.sum_as(&terms, wrap, depth + 1))
            }
            Kind::Sum => self.extend_around_low_bits(extension, depth),
            _ if is_signed => None,
            Kind::Quotient => {
                let operands = self.resize_operands(source, bits, false, depth + 1);
                Some(self.quotient(operands[0], operands[1]))
            }
            Kind::Product if self[source].wrap.contains(wrap) => {
                let factors = self.resize_operands(source, bits, false, depth + 1);
                Some(self.product_as(&factors, wrap, depth + 1))
            }
            // The bits that a power of two pushes out may as well be cut before.
            Kind::Product => {
                let (power, cut) = self.with_number(source, Kind::Product)?;
                let [whole] = self.parts(cut, Kind::Trunc)?;
                let low = self.resize(whole, power.bits() - power.exact_log2()?, false);
                let factors = [operands[0], low].map(|factor| self.resize(factor, bits, false));
                Some(self.product_as(&factors, wrap, depth + 1))
            }
            _ => None,
        }
    }

    /// The bits of a leading number that lie below all the rest cause no carry, so they are added afterwards.
    pub(super) fn extend_around_low_bits(&mut self, extension: Extension, depth: u32) -> Option<Expr> {
        let Extension { source, bits, is_signed } = extension;
        let operands = self.operands(source);
        let number = self.as_int(operands[0])?.clone();
        let mut free = number.bits();
        for &other in &operands[1..] {
            free = if free == 0 { 0 } else { free.min(self.trailing_zeros(other, None)) };
        }
        let low = Some(&number & Int::low_ones(number.bits(), free)).filter(|low| !low.is_zero())?;
        let rest = if self[source].kind == Kind::Sum {
            let taken = self.constant(-&low);
            self.sum_as(&[taken, source], Wrap::ANY, depth)
        } else {
            let start = self.constant(number - &low);
            self.restarted(source, start, self[source].wrap)
        };
        let terms = [self.constant(low), rest].map(|term| self.resize_at(term, bits, is_signed, depth + 1));
        Some(self.sum_as(&terms, Wrap::NSW | Wrap::NUW, depth + 1))
    }

    /// Extends with whichever bits give the simpler expression.
    pub(crate) fn widen_anyhow(&mut self, expr: Expr, bits: u32) -> Expr {
        if self[expr].bits >= bits || self.is_constant(expr) {
            return self.resize(expr, bits, true);
        }
        if let Some([source]) = self.parts(expr, Kind::Trunc) {
            return self.widen_anyhow(source, bits);
        }
        for (is_signed, kind) in [(false, Kind::ZExt), (true, Kind::SExt)] {
            let wide = self.resize(expr, bits, is_signed);
            if self[wide].kind != kind {
                return wide;
            }
        }
        if self.loop_of(expr).is_some() {
            let parts = self.map(&self.operands(expr), |se, part| se.widen_anyhow(part, bits));
            return self.rebuilt(expr, parts, Wrap::NW);
        }
        self.resize(expr, bits, self[expr].kind == Kind::SMax)
    }

    /// An integer itself, or the address of a pointer if that says all about it.
    pub fn as_integer(&mut self, expr: Expr) -> Option<Expr> {
        let Some(space) = self.ir.type_address_space(self[expr].ty) else { return Some(expr) };
        let bits = self[expr].bits;
        if self.ir.layout().is_non_integral(space) || self.ir.layout().pointer_bits(space) != bits {
            return None;
        }
        Some(self.rewrite(expr, &|walk, part| match walk.se[part].kind {
            _ if !walk.se.is_pointer(part) => Some(part),
            Kind::Opaque(value) if walk.se.ir.is_zero(value) => Some(walk.se.number_like(part, 0)),
            Kind::Opaque(_) => Some(walk.se.intern(Kind::PtrToInt, bits, &[part])),
            _ => Some(walk.descend(part, Wrap::all())),
        }))
    }
}
