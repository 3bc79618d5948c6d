//! Debug records whose values went with an old counter are computed from a new one.

use ir::dw_op::{ARG, CONVERT, MINUS, PLUS, STACK_VALUE};
use ir::{DebugRecord, Expression, Metadata, RecordKind};

use crate::edit::records::{EXPRESSION, VALUE, located_values};
use crate::edit::salvage::{CONSTS, DIV, MUL};
use crate::evolution::{Affine, Evolution, Expr, Kind};
use crate::prelude::*;

/// A larger expression is not described.
const MAX_SIZE: u16 = 64;
/// `DW_ATE_signed` and `DW_ATE_unsigned`.
const SIGNED: u64 = 5;
const UNSIGNED: u64 = 7;

/// A record as it was before the pass.
pub(super) struct Variable {
    block: BlockId,
    /// Among the records of its block, whose order no edit here changes.
    number: usize,
    values: Vec<(ValueId, Expr)>,
    was_list: bool,
    expression: MdId,
}

/// A DWARF expression that is being written, and the values that it reads.
#[derive(Clone, Default)]
struct Program {
    words: Vec<u64>,
    values: Vec<ValueId>,
}

fn records(ir: &Module, block: BlockId) -> impl Iterator<Item = (ValueId, usize, &DebugRecord)> {
    ir.insts(block)
        .flat_map(move |inst| ir[inst].records.iter().enumerate().map(move |(index, record)| (inst, index, record)))
}

fn is_lost(ir: &Module, record: &DebugRecord) -> bool {
    let values = located_values(ir, record);
    values.is_empty() || values.iter().any(|&value| ir.is_undef(value))
}

pub(super) fn survey(se: &mut Evolution, id: Loop) -> Vec<Variable> {
    let mut variables = Vec::new();
    for block in se.shape.loops[id].blocks.clone() {
        let all: Vec<DebugRecord> = records(se.ir, block).map(|(_, _, record)| record.clone()).collect();
        for (number, record) in all.iter().enumerate() {
            if !matches!(record.kind, RecordKind::Value | RecordKind::Assign) || is_lost(se.ir, record) {
                continue;
            }
            let values = located_values(se.ir, record);
            let read =
                |value| se.covers_value(value).then(|| (value, se.of(value))).filter(|&(_, expr)| !se.is_void(expr));
            let values: Option<Vec<_>> = values.into_iter().map(read).collect();
            let (was_list, expression) =
                (matches!(se.ir.md(record.operands[VALUE]), Metadata::ArgList(_)), record.operands[EXPRESSION]);
            variables.extend(values.map(|values| Variable { block, number, values, was_list, expression }));
        }
    }
    variables
}

/// Without a new counter, llc tries the first counter of each outermost loop, whichever loop the record is in.
pub(super) fn recover(se: &mut Evolution, variables: &[Variable], counters: &[ValueId]) {
    for id in if variables.is_empty() { Vec::new() } else { se.shape.loops.outermost().to_vec() } {
        let candidates: Vec<ValueId> =
            counters.iter().copied().filter(|&phi| !se.ir.is_erased(phi)).chain(se.ir.phis(se.header(id))).collect();
        let counter = candidates.into_iter().find_map(|phi| {
            let expr = se.covers_value(phi).then(|| se.of(phi)).filter(|&expr| !se.is_void(expr))?;
            Some((phi, expr, se.as_affine(expr)?))
        });
        if let Some((phi, expr, line)) = counter.filter(|&(_, expr, _)| se[expr].size <= MAX_SIZE)
            && let Some(rounds) = Program::rounds(se, phi, line)
        {
            variables.iter().for_each(|variable| variable.recover(se, (phi, expr), &rounds).unwrap_or_default());
        }
    }
}

impl Variable {
    fn recover(&self, se: &mut Evolution, counter: (ValueId, Expr), rounds: &Program) -> Option<()> {
        let (inst, index, _) =
            records(se.ir, self.block).nth(self.number).filter(|(_, _, record)| is_lost(se.ir, record))?;
        let (location, expression) = self.rebuilt(se, counter, rounds).unwrap_or_else(|| {
            let gone = se.ir.poison(TypeId::I8);
            let values: Vec<_> =
                self.values.iter().map(|&(value, _)| if se.ir.is_erased(value) { gone } else { value }).collect();
            (if self.was_list { Metadata::ArgList(values.into()) } else { Metadata::Value(values[0]) }, self.expression)
        });
        let location = se.ir.intern_md(location);
        let record = &mut se.ir.records_mut(inst)[index];
        record.operands[VALUE] = location;
        record.operands[EXPRESSION] = expression;
        Some(())
    }

    fn rebuilt(
        &self,
        se: &mut Evolution,
        (phi, counter): (ValueId, Expr),
        rounds: &Program,
    ) -> Option<(Metadata, MdId)> {
        let mut whole = Program { words: Vec::new(), values: vec![phi] };
        let mut parts = Vec::new();
        for &(value, expr) in &self.values {
            parts.push(if se.ir.is_erased(value) {
                Err(Program::for_lost(se, expr, (phi, counter), rounds)?)
            } else {
                whole.values.push(value);
                Ok(whole.values.len() as u64 - 1)
            });
        }
        let old = se.ir.expression(self.expression)?;
        let operations = old.operations().chain(old.0.is_empty().then_some((ARG, &[0][..])));
        for (code, arguments) in operations {
            match if code == ARG { parts.get(usize::try_from(*arguments.first()?).ok()?) } else { None } {
                Some(Ok(number)) => whole.words.extend([ARG, *number]),
                Some(Err(part)) => whole.append(part),
                None => whole.words.extend([code].iter().chain(arguments)),
            }
        }
        let reads = Expression(&whole.words).operations().filter(|&(code, _)| code == ARG).count();
        let (location, words) = match whole.words[..] {
            _ if reads == 0 => (Metadata::Value(phi), &whole.words[..]),
            [ARG, _, ..] if reads == 1 => (Metadata::Value(phi), &whole.words[2..]),
            _ => (Metadata::ArgList(whole.values.into()), &whole.words[..]),
        };
        let mut words = words.to_vec();
        if !old.is_complex() && Expression(&words).is_complex() {
            let end = words.len() - if Expression(&words).fragment().is_some() { 3 } else { 0 };
            words.insert(end, STACK_VALUE);
        }
        Some((location, se.ir.intern_expression(&words)))
    }
}

impl Program {
    /// `(phi - start) / step`.
    fn rounds(se: &Evolution, phi: ValueId, line: Affine) -> Option<Program> {
        let mut program = Program::default();
        program.read(phi);
        program.apply(se, MINUS, line.start)?;
        program.apply(se, DIV, line.step)?;
        Some(program)
    }

    fn for_lost(se: &Evolution, expr: Expr, (phi, counter): (ValueId, Expr), rounds: &Program) -> Option<Program> {
        let mut program = Program::default();
        if se.is_void(expr) {
            return None;
        } else if let Some(gap) = se.constant_difference(expr, counter) {
            program.read(phi);
            program.words.extend(Expression::offset(gap.to_i64()?));
        } else {
            let line = se.as_affine(expr).filter(|_| se[expr].size <= MAX_SIZE)?;
            program.append(rounds);
            program.apply(se, MUL, line.step)?;
            program.apply(se, PLUS, line.start)?;
        }
        Some(program)
    }

    fn number_of(&mut self, value: ValueId) -> u64 {
        self.values.iter().position(|&known| known == value).unwrap_or_else(|| {
            self.values.push(value);
            self.values.len() - 1
        }) as u64
    }

    fn read(&mut self, value: ValueId) {
        let number = self.number_of(value);
        self.words.extend([ARG, number]);
    }

    fn append(&mut self, other: &Program) {
        for (code, arguments) in Expression(&other.words).operations() {
            match (code, arguments) {
                (ARG, &[number]) => self.read(other.values[number as usize]),
                _ => self.words.extend([code].iter().chain(arguments)),
            }
        }
    }

    /// Nothing is written for an operand that changes nothing.
    fn apply(&mut self, se: &Evolution, code: u64, operand: Expr) -> Option<()> {
        if !if matches!(code, MUL | DIV) { se.is_one(operand) } else { se.is_zero(operand) } {
            self.push(se, operand)?;
            self.words.push(code);
        }
        Some(())
    }

    fn push(&mut self, se: &Evolution, expr: Expr) -> Option<()> {
        let node = &se[expr];
        let code = match node.kind {
            Kind::Constant(_) => {
                return se.as_int(expr)?.to_i64().map(|number| self.words.extend([CONSTS, number as u64]));
            }
            Kind::Opaque(value) => return (!se.ir.is_erased(value)).then(|| self.read(value)),
            Kind::Sum => PLUS,
            Kind::Product => MUL,
            Kind::Quotient => DIV,
            Kind::Trunc | Kind::ZExt | Kind::SExt | Kind::PtrToInt => CONVERT,
            _ => return None,
        };
        self.push(se, node.operands[0])?;
        for &operand in &node.operands[1..] {
            self.push(se, operand)?;
            self.words.push(code);
        }
        if code == CONVERT {
            self.words.extend([CONVERT, node.bits.into(), if node.kind == Kind::SExt { SIGNED } else { UNSIGNED }]);
        }
        Some(())
    }
}
