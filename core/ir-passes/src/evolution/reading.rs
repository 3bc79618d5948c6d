//! The expression of an instruction.

use ir::GepStep;
use ir_analysis::values::{Poison, Shapes, extremum_order};
use smallvec::SmallVec;

use super::{Evolution, Expr, Kind, MAX_HEIGHT, Terms, Wrap};
use crate::prelude::*;

/// An operation on two integers, or another that does the same.
#[derive(Clone, Copy)]
pub(super) struct Binary {
    pub op: Op,
    pub left: ValueId,
    pub right: ValueId,
    pub wrap: Wrap,
    /// The value, if it is written as this very operation.
    own: Option<ValueId>,
}

impl Binary {
    /// Whether an operation on its left is read in one go with it.
    fn joins(self, inner: Binary) -> bool {
        if self.op == Op::Mul { inner.op == Op::Mul } else { matches!(inner.op, Op::Add | Op::Sub) }
    }
}

impl Evolution<'_> {
    /// The expression of an integer or a pointer.
    pub fn of(&mut self, root: ValueId) -> Expr {
        if let Some(known) = self.known(root) {
            return known;
        }
        self.pending.reading += 1;
        let mut stack = vec![(root, false)];
        while let Some((value, is_prepared)) = stack.pop() {
            if self.known(value).is_some() {
                continue;
            }
            if !is_prepared {
                stack.push((value, true));
                stack.extend(self.sources(value).into_iter().map(|source| (source, false)));
                continue;
            }
            let mut expr = if self.pending.reading < MAX_HEIGHT / 4 { Some(self.read(value)) } else { None };
            expr = expr.filter(|&expr| self[expr].height < MAX_HEIGHT);
            self.is_too_deep |= expr.is_none();
            let expr = expr.unwrap_or_else(|| self.opaque(value));
            self.note(value, expr);
        }
        self.pending.reading -= 1;
        self.known(root).unwrap_or_else(|| self.opaque(root))
    }

    fn is_unreachable(&self, value: ValueId) -> bool {
        self.ir.block_of(value).is_some_and(|block| !self.shape.dominators.is_reachable(block))
    }

    pub(super) fn as_binary(&mut self, value: ValueId) -> Option<Binary> {
        let stand_in = |op, [left, right]: [ValueId; 2], wrap| Some(Binary { op, left, right, wrap, own: None });
        if let Some((op, is_signed, operands)) = self.ir.checked_part(value, 0) {
            let is_safe = op != Op::Mul && self.query().is_overflow_guarded(self.ir[value].operands[0]);
            return stand_in(op, operands, if is_safe { Wrap::sign(is_signed) } else { Wrap::ANY });
        }
        let (op, flags, bits) = (self.ir.op(value)?, self.ir.flags(value), self.ir.width(value));
        let [left, right] =
            self.ir.as_op(value, op).filter(|_| op.is_binary() && !matches!(op, Op::SDiv | Op::SRem))?;
        match (op, self.ir.as_int(right)) {
            (Op::Or, _) if flags.contains(Flags::DISJOINT) => stand_in(Op::Add, [left, right], Wrap::NUW | Wrap::NSW),
            (Op::Xor, number) if bits == 1 || number.is_some_and(Int::is_min_signed) => {
                stand_in(Op::Add, [left, right], Wrap::ANY)
            }
            (Op::LShr, Some(amount)) if amount.limited(bits) < bits => {
                let power = Int::one_bit(bits, amount.limited(bits));
                stand_in(Op::UDiv, [left, self.ir.scalar_int(power)], Wrap::ANY)
            }
            _ => Some(Binary { op, left, right, wrap: Wrap::of(flags), own: Some(value) }),
        }
    }

    /// The values that are read before this one, the last first. Reading them in a loop keeps the stack flat.
    fn sources(&mut self, value: ValueId) -> Vec<ValueId> {
        let Some(op) = self.ir.op(value).filter(|_| !self.is_unreachable(value)) else { return Vec::new() };
        let mut sources = match self.as_binary(value) {
            Some(binary) if matches!(binary.op, Op::Add | Op::Mul) => self.chain_sources(value, binary),
            Some(binary) => {
                let has_number = self.ir.as_int(binary.right).is_some();
                let is_read = match binary.op {
                    Op::And | Op::Or => has_number || self.ir.width(value) == 1,
                    Op::AShr | Op::Shl | Op::Xor => has_number,
                    op => op != Op::LShr,
                };
                if is_read { vec![binary.left, binary.right] } else { Vec::new() }
            }
            None if op == Op::Select && self.is_plain_select(value) => Vec::new(),
            None => match op {
                Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::BitCast => self.ir.operands(value).to_vec(),
                Op::SDiv | Op::SRem | Op::GetElementPtr | Op::Select => self.ir.operands(value).to_vec(),
                Op::Call | Op::Invoke => self.call_sources(value),
                _ => Vec::new(),
            },
        };
        sources.retain(|&source| self.covers_value(source));
        sources
    }

    fn chain_sources(&mut self, root: ValueId, mut link: Binary) -> Vec<ValueId> {
        let mut sources = Vec::new();
        while !link.own.is_some_and(|own| own != root && self.known(own).is_some()) {
            sources.push(link.right);
            let is_flagged =
                |own| !link.wrap.is_empty() && self.ir.block_of(own).is_some() && self.ir.is_undefined_if_poison(own);
            let ends = link.own.is_some_and(is_flagged);
            match self.as_binary(link.left).filter(|&inner| !ends && (link.op == Op::Sub || link.joins(inner))) {
                Some(inner) => link = inner,
                None => {
                    sources.push(link.left);
                    break;
                }
            }
        }
        sources
    }

    fn call_sources(&self, call: ValueId) -> Vec<ValueId> {
        let count = match self.ir.intrinsic(call) {
            _ if let Some(argument) = self.ir.returned_argument(call) => return vec![argument],
            Some(intrinsic::ABS | intrinsic::ANNOTATION | intrinsic::PTR_ANNOTATION) => 1,
            Some(intrinsic::USUB_SAT | intrinsic::UADD_SAT) => 2,
            Some(id) if extremum_order(id).is_some() => 2,
            _ => 0,
        };
        self.ir[call].operands[..count].to_vec()
    }

    fn read(&mut self, value: ValueId) -> Expr {
        if let Some(number) = self.ir.as_int(value) {
            return self.constant(number.clone());
        }
        if self.is_unreachable(value) {
            let poison = self.ir.poison(self.ir[value].ty);
            return self.opaque(poison);
        }
        let expr = match self.as_binary(value) {
            Some(binary) => self.read_binary(binary),
            None => self.read_other(value),
        };
        expr.unwrap_or_else(|| self.opaque(value))
    }

    /// The flags that hold for the expression.
    fn trusted(&mut self, binary: Binary) -> Wrap {
        if !binary.wrap.is_empty() && binary.own.is_some_and(|own| self.flags_hold(own)) {
            binary.wrap
        } else {
            Wrap::ANY
        }
    }

    fn both(&mut self, binary: Binary) -> [Expr; 2] {
        [self.of(binary.left), self.of(binary.right)]
    }

    fn read_binary(&mut self, binary: Binary) -> Option<Expr> {
        let (bits, number) = (self.ir.width(binary.left), self.ir.as_int(binary.right).cloned());
        let amount = number.as_ref().map(|amount| amount.limited(bits)).filter(|&amount| amount < bits);
        match binary.op {
            Op::Add | Op::Mul => Some(self.read_chain(binary)),
            Op::Sub | Op::UDiv | Op::URem => {
                let wrap = self.trusted(binary);
                Some(self.apply(binary, wrap))
            }
            Op::And if let Some(expr) = number.as_ref().and_then(|mask| self.read_mask(binary.left, mask)) => {
                Some(expr)
            }
            Op::And | Op::Or if bits == 1 => Some(self.apply(binary, Wrap::ANY)),
            Op::Xor => self.read_flip(binary.left, binary.right),
            Op::Shl => {
                let (amount, mut wrap) = (amount?, self.trusted(binary));
                if wrap == Wrap::NSW && amount == bits - 1 {
                    wrap = Wrap::ANY;
                }
                let factors = [self.of(binary.left), self.constant(Int::one_bit(bits, amount))];
                Some(self.product_as(&factors, wrap, 0))
            }
            Op::AShr => self.read_signed_field(binary.left, amount?),
            _ => None,
        }
    }

    fn apply(&mut self, binary: Binary, wrap: Wrap) -> Expr {
        let [left, right] = self.both(binary);
        match binary.op {
            Op::Add => self.sum_as(&[left, right], wrap, 0),
            Op::Sub => self.minus_as(left, right, wrap),
            Op::Mul => self.product_as(&[left, right], wrap, 0),
            Op::UDiv => self.quotient(left, right),
            Op::URem => self.remainder(left, right),
            Op::And => self.extremum(Kind::UMin, &[left, right]),
            _ => self.extremum(Kind::UMax, &[left, right]),
        }
    }

    /// `((a + b) - c) + d` as one sum, down to a link that is known or has flags of its own. The same for products.
    fn read_chain(&mut self, root: Binary) -> Expr {
        let (mut operands, mut link) = (Terms::new(), root);
        let last = loop {
            if let Some(known) = link.own.and_then(|own| self.known(own)) {
                break known;
            }
            let wrap = self.trusted(link);
            if !wrap.is_empty() {
                break self.apply(link, wrap);
            }
            let right = self.of(link.right);
            operands.push(if link.op == Op::Sub { self.negated(right) } else { right });
            match self.as_binary(link.left).filter(|&inner| root.joins(inner)) {
                Some(inner) => link = inner,
                None => break self.of(link.left),
            }
        };
        operands.push(last);
        if root.op == Op::Mul { self.product(&operands) } else { self.sum(&operands) }
    }

    /// A mask of one run of bits, but for those that are clear anyway, cuts out a field.
    fn read_mask(&mut self, value: ValueId, mask: &Int) -> Option<Expr> {
        if mask.is_zero() || mask.is_all_ones() {
            return Some(if mask.is_zero() { self.constant(mask.clone()) } else { self.of(value) });
        }
        let (bits, low) = (mask.bits(), mask.trailing_zeros());
        let width = mask.active_bits() - low;
        let holes = Int::low_ones(bits, width).shl(low) & !mask;
        if width == bits || !self.query().is_masked_zero(value, &holes) {
            return None;
        }
        let (mut source, mut shift) = (self.of(value), low);
        let mut factors = self.operands(source);
        if self[source].kind == Kind::Product
            && let Some(number) = self.as_int(factors[0])
        {
            let common = number.trailing_zeros().min(low);
            factors[0] = self.constant(number.ashr(common));
            source = self.product_as(&factors, self[source].wrap, 0);
            shift -= common;
        }
        let [divisor, scale] = [shift, low].map(|zeros| self.constant(Int::one_bit(bits, zeros)));
        let field = self.quotient(source, divisor);
        let field = self.resize(field, width, false);
        let field = self.resize(field, bits, false);
        Some(self.times(field, scale))
    }

    /// An `xor` with all bits, or with the very mask that its operand has just been through.
    fn read_flip(&mut self, value: ValueId, mask: ValueId) -> Option<Expr> {
        let number = self.ir.as_int(mask)?.clone();
        if number.is_all_ones() {
            let expr = self.of(value);
            return Some(self.not(expr));
        }
        self.ir.as_op(value, Op::And).filter(|&[_, other]| other == mask)?;
        let expr = self.of(value);
        let [field] = self.parts(expr, Kind::ZExt)?;
        let width = self[field].bits;
        let flipped = if number == Int::low_ones(number.bits(), width) {
            self.not(field)
        } else if number.exact_log2() == Some(width - 1) {
            let sign = self.constant(Int::min_signed(width));
            self.plus(field, sign)
        } else {
            return None;
        };
        Some(self.resize(flipped, number.bits(), false))
    }

    /// `((x << a) + c) >> b` with a sign extends a narrower sum, if `a` is at least `b`.
    fn read_signed_field(&mut self, value: ValueId, down: u32) -> Option<Expr> {
        if down == 0 {
            return Some(self.of(value));
        }
        let bits = self.ir.width(value);
        let (shifted, offset) = match self.ir.as_op(value, Op::Add) {
            Some([shifted, offset]) => (shifted, self.ir.as_int(offset)?.ashr(down)),
            None => (value, Int::zero(bits)),
        };
        let [source, up] = self.ir.as_op(shifted, Op::Shl)?;
        let source = self.of(source);
        let field = self.resize(source, bits - down, false);
        let up = Some(self.ir.as_int(up)?.limited(bits)).filter(|up| (down..bits).contains(up))?;
        let (scale, offset) =
            (self.constant(Int::one_bit(bits - down, up - down)), self.constant(offset.trunc(bits - down)));
        let field = self.times(field, scale);
        let field = self.plus(field, offset);
        Some(self.resize(field, bits, true))
    }

    fn read_other(&mut self, value: ValueId) -> Option<Expr> {
        let (op, bits) = (self.ir.op(value)?, self.type_bits(self.ir.value_type(value)));
        match (op, self.ir.operands(value)) {
            (Op::Phi, _) => self.read_phi(value),
            (Op::GetElementPtr, _) => Some(self.read_address(value)),
            (Op::Call | Op::Invoke, _) => self.read_call(value),
            (Op::Select, &[condition, yes, no]) => self.read_choice(value, condition, [yes, no]),
            (Op::SDiv | Op::SRem, &[left, right]) => {
                let op = if op == Op::SDiv { Op::UDiv } else { Op::URem };
                let binary = Binary { op, left, right, wrap: Wrap::ANY, own: None };
                let has_no_sign = self.both(binary).into_iter().all(|operand| self.is_non_negative(operand));
                has_no_sign.then(|| self.apply(binary, Wrap::ANY))
            }
            (Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::BitCast, &[source]) if self.covers_value(source) => {
                if op == Op::SExt
                    && let Some(inner) =
                        self.as_binary(source).filter(|it| it.op == Op::Sub && it.wrap.contains(Wrap::NSW))
                {
                    let [left, right] = self.both(inner).map(|operand| self.resize(operand, bits, true));
                    return Some(self.minus_as(left, right, Wrap::NSW));
                }
                let source = self.of(source);
                let source = if op == Op::PtrToInt { self.as_integer(source)? } else { source };
                Some(self.resize(source, bits, op == Op::SExt))
            }
            _ => None,
        }
    }

    fn read_call(&mut self, call: ValueId) -> Option<Expr> {
        let operands: Terms = self.call_sources(call).into_iter().map(|source| self.of(source)).collect();
        Some(match (self.ir.intrinsic(call), &operands[..]) {
            (Some(intrinsic::ABS), &[value]) => {
                let is_safe = self.ir.is_one(self.ir[call].operands[1]);
                let negated = self.negated_as(value, if is_safe { Wrap::NSW } else { Wrap::ANY });
                self.extremum(Kind::SMax, &[value, negated])
            }
            (_, &[same]) => same,
            (Some(intrinsic::USUB_SAT), &[a, b]) => {
                let taken = self.extremum(Kind::UMin, &[a, b]);
                self.minus(a, taken)
            }
            (Some(intrinsic::UADD_SAT), &[a, b]) => {
                let room = self.not(b);
                let added = self.extremum(Kind::UMin, &[a, room]);
                self.sum_as(&[added, b], Wrap::NUW, 0)
            }
            (id, _) => self.extremum(Kind::picking(extremum_order(id?)?), &operands),
        })
    }

    fn read_address(&mut self, gep: ValueId) -> Expr {
        let indices = self.ir.operands(gep)[1..].to_vec();
        let indices: Terms = indices.into_iter().map(|index| self.of(index)).collect();
        self.address_with(gep, &indices)
    }

    /// What a `getelementptr` would be with these indices.
    pub(crate) fn address_with(&mut self, gep: ValueId, indices: &[Expr]) -> Expr {
        let (base, mut flags) = (self.of(self.ir.operands(gep)[0]), self.ir.flags(gep));
        if flags.is_empty() || !self.flags_hold(gep) {
            flags = Flags::empty();
        }
        let wrap = Wrap::of(flags) | if flags.contains(Flags::NUSW) { Wrap::NSW } else { Wrap::ANY };
        let steps: SmallVec<[GepStep; 4]> =
            self.ir.operation(gep).into_iter().flat_map(|gep| self.ir.gep_steps(gep)).collect();
        let mut offsets = Terms::from_slice(&[self.number_like(base, 0)]);
        for (step, &index) in steps.into_iter().zip(indices) {
            offsets.push(match step {
                GepStep::Field(offset) => self.number_like(base, offset),
                GepStep::Scaled { stride, .. } => {
                    let factors = [self.resize(index, self[base].bits, true), self.number_like(base, stride)];
                    self.product_as(&factors, wrap, 0)
                }
            });
        }
        let offset = self.sum_as(&offsets, wrap, 0);
        let only_rises = wrap.contains(Wrap::NUW) || wrap.contains(Wrap::NSW) && self.is_non_negative(offset);
        self.sum_as(&[base, offset], if only_rises { Wrap::NUW } else { Wrap::ANY }, 0)
    }
}
