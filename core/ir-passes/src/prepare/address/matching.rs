//! Takes an address apart into a base, a scaled index and an offset, as far as the result stays legal.

use ir::GepStep;

use super::{Address, Reference, Site, Trial};
use crate::prelude::*;

/// How many additions deep an address is followed.
const MAX_DEPTH: u32 = 5;
/// Casts and extensions add no depth, so a chain of them needs a limit of its own.
const MAX_NESTING: u32 = 100;

pub(super) struct Matcher<'m, 'a> {
    pub site: &'m mut Site<'a>,
    pub trial: &'m mut Trial,
    pub reference: Reference,
    pub address: Address,
    /// The instructions whose work the address does.
    pub folded: Vec<ValueId>,
    /// Whether to fold only what keeps no more values live.
    pub minds_pressure: bool,
    nesting: u32,
}

/// A state to go back to.
#[derive(Clone, Copy)]
struct Mark {
    address: Address,
    folded: usize,
    edits: usize,
}

impl<'m, 'a> Matcher<'m, 'a> {
    pub fn new(site: &'m mut Site<'a>, trial: &'m mut Trial, reference: Reference) -> Self {
        Matcher {
            site,
            trial,
            reference,
            address: Address::EMPTY,
            folded: Vec::new(),
            minds_pressure: true,
            nesting: 0,
        }
    }

    fn mark(&self) -> Mark {
        Mark { address: self.address, folded: self.folded.len(), edits: self.trial.len() }
    }

    /// Goes back, but leaves widened instructions as they are.
    fn forget(&mut self, mark: Mark) {
        self.address = mark.address;
        self.folded.truncate(mark.folded);
    }

    fn undo(&mut self, mark: Mark) {
        self.forget(mark);
        self.trial.undo_to(self.site.ir, mark.edits);
    }

    /// Adopts `address` if the access can have it.
    fn adopt(&mut self, address: Address) -> bool {
        let Reference { accessed, space, .. } = self.reference;
        let is_legal = self.site.target.is_legal_address(self.site.ir, address.mode(), accessed, space);
        if is_legal {
            self.address = address;
        }
        is_legal
    }

    /// Adds `value` to the address: in parts if it can, or else as a register.
    pub fn take(&mut self, value: ValueId, depth: u32) -> bool {
        let edits = self.trial.len();
        self.nesting += 1;
        let is_taken = self.nesting < MAX_NESTING && self.take_apart(value, depth)
            || self.address.base.is_none() && self.adopt(Address { base: Some(value), ..self.address })
            || self.address.scale == 0 && self.adopt(Address { index: Some(value), scale: 1, ..self.address });
        self.nesting -= 1;
        if !is_taken {
            self.trial.undo_to(self.site.ir, edits);
        }
        is_taken
    }

    fn take_apart(&mut self, value: ValueId, depth: u32) -> bool {
        let (ir, before) = (&*self.site.ir, self.mark());
        if let Some(number) = ir.as_int(value) {
            let offset = number.to_i64().and_then(|number| self.address.offset.checked_add(number));
            return offset.is_some_and(|offset| self.adopt(Address { offset, ..self.address }));
        }
        let Some(op) = ir.op(value).filter(|_| depth < MAX_DEPTH) else {
            return ir.as_constant(value) == Some(&Constant::Null);
        };
        if matches!(op, Op::SExt | Op::ZExt) {
            return self.take_extension(value, depth);
        }
        if !self.take_operation(value, op, depth) {
            return false;
        }
        if self.site.ir.is_constant(value) {
            return true;
        }
        let is_worth_it = self.site.ir.has_one_use(value) || self.spares_registers(value, before.address);
        if is_worth_it {
            self.folded.push(value);
        } else {
            self.undo(before);
        }
        is_worth_it
    }

    fn take_operation(&mut self, value: ValueId, op: Op, depth: u32) -> bool {
        let ir = &*self.site.ir;
        let Some(&first) = ir.operands(value).first() else { return false };
        let (from, to) = (ir.value_type(first), ir.value_type(value));
        match (op, ir.operands(value)) {
            (Op::PtrToInt, _) => self.take(first, depth),
            (Op::IntToPtr, _) => ir.size_in_bits(from) == ir.size_in_bits(to) && self.take(first, depth),
            (Op::AddrSpaceCast, _) => {
                let spaces = ir.type_address_space(from).zip(ir.type_address_space(to));
                spaces.is_some_and(|(from, to)| self.site.target.is_idle_space_cast(from, to))
                    && self.take(first, depth)
            }
            (Op::Add, &[a, b]) if ir.as_int(a).is_some() && ir.as_int(b).is_none() => {
                self.take_sum(value, [1, 0], depth)
            }
            (Op::Add, _) => self.take_sum(value, [0, 1], depth),
            (Op::Mul | Op::Shl, &[_, factor]) => {
                // As in llc, this stays so even if nothing is folded.
                self.address.is_in_bounds = false;
                let scale = match ir.as_int(factor) {
                    Some(number) if number.bits() > 64 => None,
                    Some(amount) if op == Op::Shl => Some(1 << amount.limited(amount.bits() - 1)),
                    factor => factor.and_then(Int::to_i64),
                };
                scale.is_some_and(|scale| self.take_scaled(first, scale, depth))
            }
            (Op::GetElementPtr, _) => self.take_gep(value, depth),
            _ => false,
        }
    }

    /// Operands are read as they are needed, since taking one may widen another.
    fn take_operand(&mut self, user: ValueId, index: usize, depth: u32) -> bool {
        self.take(self.site.ir.operands(user)[index], depth + 1)
    }

    fn take_sum(&mut self, sum: ValueId, [first, second]: [usize; 2], depth: u32) -> bool {
        let before = self.mark();
        // llc's second try starts from the state before this.
        self.address.is_in_bounds = false;
        for order in [[first, second], [second, first]] {
            if order.into_iter().all(|index| self.take_operand(sum, index, depth)) {
                return true;
            }
            self.undo(before);
        }
        false
    }

    fn take_gep(&mut self, gep: ValueId, depth: u32) -> bool {
        let ir = &*self.site.ir;
        let Some(operation) = ir.operation(gep) else { return false };
        let (mut bytes, mut variable) = (0i64, None);
        for (step, operand) in ir.gep_steps(operation).zip(1..) {
            match step {
                GepStep::Field(offset) => bytes = bytes.wrapping_add(offset as i64),
                GepStep::Scaled { stride: 0, .. } => {}
                GepStep::Scaled { index, stride } => match ir.as_int(index).and_then(Int::to_i64) {
                    Some(count) => bytes = bytes.wrapping_add(count.wrapping_mul(stride as i64)),
                    None if variable.is_some() => return false,
                    None => variable = Some((operand, i64::from(stride as u32))),
                },
            }
        }
        let (before, is_in_bounds) = (self.mark(), operation.flags.contains(Flags::INBOUNDS));
        let offset = before.address.offset.wrapping_add(bytes);
        self.address.offset = offset;
        let Some((operand, stride)) = variable else {
            let is_taken = self.take_operand(gep, 0, depth);
            if is_taken {
                self.address.is_in_bounds &= is_in_bounds;
            } else {
                self.address.offset = before.address.offset;
            }
            return is_taken;
        };

        // First with the base in parts, and then with it whole.
        self.address.is_in_bounds &= is_in_bounds;
        let is_split = self.take_operand(gep, 0, depth);
        let base = Some(self.site.ir.operands(gep)[0]);
        let take_index = |this: &mut Self| this.take_scaled(this.site.ir.operands(gep)[operand], stride, depth);
        if is_split || self.address.base.is_none() {
            if !is_split {
                self.address.base = base;
            }
            if take_index(self) {
                return true;
            }
            self.forget(before);
            if before.address.base.is_none() {
                self.address = Address { base, offset, ..before.address };
                if take_index(self) {
                    return true;
                }
            }
        }
        self.forget(before);
        false
    }

    fn take_scaled(&mut self, index: ValueId, scale: i64, depth: u32) -> bool {
        if matches!(scale, 0 | 1) {
            return scale == 0 || self.take(index, depth);
        }
        let has_room = self.address.scale == 0 || self.address.index == Some(index);
        let scale = self.address.scale.wrapping_add(scale);
        if !has_room || !self.adopt(Address { index: Some(index), scale, ..self.address }) {
            return false;
        }
        if let Some((part, other, bytes)) = self.neighbour_of(index, scale) {
            let offset = self.address.offset.wrapping_add(bytes);
            if self.adopt(Address { index: Some(other), offset, is_in_bounds: false, ..self.address }) {
                self.folded.push(part);
            }
        }
        true
    }

    /// Another index at a constant distance: the instruction between the two, the index, and the change of the offset.
    fn neighbour_of(&self, index: ValueId, scale: i64) -> Option<(ValueId, ValueId, i64)> {
        let (site, ir) = (&*self.site, &*self.site.ir);
        ir.instruction(index)?;
        if let Some([other, amount]) = ir.as_op(index, Op::Add) {
            let bytes = ir.as_int(amount)?.to_i64()?.wrapping_mul(scale);
            return (!site.is_increment(index)).then_some((index, other, bytes));
        }
        // After a counter's increment, using that lets the old value die.
        let increment = site.increment_of(index)?;
        let step = increment.step?;
        let bytes = (&step * &Int::new(step.bits(), scale)).to_u64()? as i64;
        let is_usable = self.address.offset != 0
            && !ir[increment.inst].flags.intersects(Flags::NO_WRAP)
            && site.shape().dominators.value_dominates(ir, increment.inst, self.reference.inst);
        is_usable.then_some((increment.inst, increment.inst, bytes.wrapping_neg()))
    }

    /// Does the operation under an extension in the wide type, if that brings more of it within reach.
    fn take_extension(&mut self, extension: ValueId, depth: u32) -> bool {
        let (before, old_cost) = (self.mark(), self.site.extension_cost(extension));
        let Some((wide, new_cost)) = self.site.widen(self.trial, extension) else { return false };
        let is_taken = self.take(wide, depth) && {
            let saved = old_cost + self.folded.len() - before.folded;
            new_cost < saved || new_cost == saved && self.site.is_selectable(wide)
        };
        if !is_taken {
            self.undo(before);
            return false;
        }
        for register in [&mut self.address.base, &mut self.address.index] {
            if *register == Some(extension) {
                *register = Some(wide);
            }
        }
        true
    }
}
