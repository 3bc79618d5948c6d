//! Turns the IR's debug records into debug instructions, and into variables of the frame.

use ir::dw_op::DEREF;
use ir::{Constant, DebugRecord, MdId, Metadata, RecordKind};
use ir_passes::edit::records::{EXPRESSION, VALUE, VARIABLE};
use mir::{FrameVariable, SavePlace};

use super::prelude::*;

/// The second operand of a debug value says whether the first is the variable or its address.
const DIRECT: Operand = Operand::NONE;
const INDIRECT: Operand = Operand::Imm(0);

impl Translator<'_> {
    pub(super) fn record(&mut self, record: &DebugRecord) -> Outcome {
        self.b.loc = record.operands.last().copied();
        if record.kind == RecordKind::Label {
            self.b.add(build(DBG_LABEL).op(Operand::Metadata(record.operands[0])));
            return Ok(());
        }
        let (variable, expression) = (record.operands[VARIABLE], record.operands[EXPRESSION]);
        match (self.b.ir.md(record.operands[VALUE]), record.kind) {
            (&Metadata::Value(address), RecordKind::Declare) => return self.declare(address, variable, expression),
            (&Metadata::Value(value), _) => return self.bind(value, variable, expression),
            (_, RecordKind::Declare) => {}
            _ => self.debug_value([Operand::NONE, INDIRECT], variable, expression),
        }
        Ok(())
    }

    fn debug_value(&mut self, place: [Operand; 2], variable: MdId, expression: MdId) {
        self.b.add(build(DBG_VALUE).ops(place).ops([variable, expression].map(Operand::Metadata)));
    }

    fn words(&self, expression: MdId) -> Vec<u64> {
        self.b.ir.expression(expression).map_or(Vec::new(), |it| it.0.to_vec())
    }

    fn is_entry_value(&self, value: ValueId, expression: MdId) -> bool {
        self.b.ir.is_argument(value) && self.b.ir.expression(expression).is_some_and(|it| it.is_entry_value())
    }

    /// The physical register that an argument is a plain copy of.
    fn arrival(&mut self, argument: ValueId) -> Outcome<Option<Reg>> {
        Ok(if let [only] = self.regs(argument)?[..] { self.b.argument_of(only, COPY) } else { None })
    }

    fn bind(&mut self, value: ValueId, variable: MdId, expression: MdId) -> Outcome {
        if self.b.ir.is_constant(value) {
            self.debug_value([self.constant_place(value), INDIRECT], variable, expression);
        } else if let [DEREF, rest @ ..] = &self.words(expression)[..]
            && let Some(slot) = self.slot(value)
        {
            let expression = self.b.ir_mut().intern_expression(rest);
            self.debug_value([slot.into(), INDIRECT], variable, expression);
        } else {
            let is_entry_value = self.is_entry_value(value, expression);
            for reg in if is_entry_value { Vec::from_iter(self.arrival(value)?) } else { self.regs(value)? } {
                self.debug_value([reg.into(), DIRECT], variable, expression);
            }
        }
        Ok(())
    }

    fn constant_place(&self, value: ValueId) -> Operand {
        let value = self.b.ir.as_op(value, Op::IntToPtr).map_or(value, |[number]| number);
        match self.b.ir.as_constant(value) {
            Some(Constant::Int(number)) if number.bits() > 64 => Operand::TypedImm(value),
            Some(Constant::Int(number)) if number.bits() == 1 => Operand::Imm(number.is_one().into()),
            Some(Constant::Int(number)) => Operand::Imm(number.to_i64().unwrap_or(0)),
            Some(Constant::Float(_)) => Operand::FloatImm(value),
            Some(Constant::Null) => Operand::Imm(0),
            _ => Operand::NONE,
        }
    }

    fn declare(&mut self, address: ValueId, variable: MdId, expression: MdId) -> Outcome {
        if let Some(slot) = self.slot(address) {
            let (place, loc) = (SavePlace::Stack(slot), self.b.loc);
            self.b.frame.variables.push(FrameVariable {
                place,
                variable: Some(variable),
                expression: Some(expression),
                loc,
            });
        } else if self.is_entry_value(address, expression) {
            return Err(Error::unsupported("a declaration with an entry value in GlobalISel").into());
        } else if !self.b.ir.is_undef(address) {
            let reg = self.reg(address)?;
            self.debug_value([reg.into(), INDIRECT], variable, expression);
        }
        Ok(())
    }
}
