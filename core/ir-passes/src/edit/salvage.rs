//! Rewrites the debug records of an instruction that is going, so that they compute it from its operands.
//!
//! ```text
//! %q = add i32 %p, 4
//!   #dbg_value(i32 %q, !v, !DIExpression())   =>   #dbg_value(i32 %p, !v, !DIExpression(DW_OP_plus_uconst, 4, DW_OP_stack_value))
//! ```

use ir::dw_op::{ARG, CONSTU, CONVERT, MINUS, PLUS, PLUS_UCONST};
use ir::{DebugRecord, Expression, GepStep, Metadata, RecordKind, sign_extend};

use super::records::{
    ADDRESS, ADDRESS_EXPRESSION, EXPRESSION, assigned_address, kill, located_values, relocate, set_located_values,
};
use crate::prelude::*;

const MAX_VALUES: usize = 16;
const MAX_WORDS: usize = 128;

pub(crate) const CONSTS: u64 = 0x11;
const AND: u64 = 0x1a;
pub(crate) const DIV: u64 = 0x1b;
const MOD: u64 = 0x1d;
pub(crate) const MUL: u64 = 0x1e;
const OR: u64 = 0x21;
const SHL: u64 = 0x24;
const SHR: u64 = 0x25;
const SHRA: u64 = 0x26;
const XOR: u64 = 0x27;
const EQ: u64 = 0x29;
const GE: u64 = 0x2a;
const GT: u64 = 0x2b;
const LE: u64 = 0x2c;
const LT: u64 = 0x2d;
const NE: u64 = 0x2e;
const LIT0: u64 = 0x30;
const LIT31: u64 = 0x4f;
const SIGNED: u64 = 5;
const UNSIGNED: u64 = 7;

/// Call it before erasing `inst`. A record that cannot be rewritten loses its value.
pub fn salvage(ir: &mut Module, inst: ValueId) {
    for holder in ir.record_holders(inst) {
        let mut records = std::mem::take(ir.records_mut(holder));
        for record in &mut records {
            if assigned_address(ir, record) == Some(inst) {
                rewrite_address(ir, record, inst);
            }
            if located_values(ir, record).contains(&inst) && rewrite_value(ir, record, inst).is_none() {
                kill(ir, record);
            }
        }
        *ir.records_mut(holder) = records;
    }
}

fn rewrite_address(ir: &mut Module, record: &mut DebugRecord, inst: ValueId) {
    let (Some(recipe), Some(old)) = (Recipe::of(ir, inst, 0), ir.expression(record.operands[ADDRESS_EXPRESSION]))
    else {
        return;
    };
    if recipe.extras.is_empty() {
        let words = with_constants_folded(&old.with_applied(&recipe.words, 0, false));
        record.operands[ADDRESS] = ir.intern_md(Metadata::Value(ir[inst].operands[0]));
        record.operands[ADDRESS_EXPRESSION] = ir.intern_expression(&words);
    }
}

fn rewrite_value(ir: &mut Module, record: &mut DebugRecord, inst: ValueId) -> Option<()> {
    let is_value = record.kind != RecordKind::Declare;
    let mut words = ir.expression(record.operands[EXPRESSION])?.0.to_vec();
    let mut extras = Vec::new();
    for (_, number) in located_values(ir, record).into_iter().zip(0..).filter(|&(value, _)| value == inst) {
        let named = Expression(&words).operations().filter(|&(code, _)| code == ARG);
        let count = named.filter_map(|(_, arguments)| Some(arguments.first()? + 1)).max().unwrap_or(0);
        let recipe = Recipe::of(ir, inst, count)?;
        words = Expression(&words).with_applied(&recipe.words, number, is_value);
        extras.extend(recipe.extras);
    }
    words = with_constants_folded(&words);
    relocate(ir, record, inst, ir[inst].operands[0]);
    let values = [&located_values(ir, record)[..], &extras].concat();
    if words.len() > MAX_WORDS || !extras.is_empty() && (!is_value || values.len() > MAX_VALUES) {
        return None;
    }
    set_located_values(ir, record, &values);
    record.operands[EXPRESSION] = ir.intern_expression(&words);
    Some(())
}

/// The operations that give an instruction from its first operand alone.
pub fn from_first_operand(ir: &Module, value: ValueId) -> Option<Vec<u64>> {
    ir.instruction(value)?;
    Recipe::of(ir, value, 0).filter(|recipe| recipe.extras.is_empty()).map(|recipe| recipe.words)
}

/// How to compute an instruction from its first operand.
struct Recipe {
    words: Vec<u64>,
    /// The further values that it reads.
    extras: Vec<ValueId>,
    /// How many values the expression names so far. One with a single value names none.
    count: u64,
}

impl Recipe {
    fn of(ir: &Module, inst: ValueId, count: u64) -> Option<Recipe> {
        let (data, mut recipe) = (&ir[inst], Recipe { words: Vec::new(), extras: Vec::new(), count });
        match data.op {
            Op::BitCast => {}
            Op::Trunc | Op::ZExt | Op::SExt | Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => {
                let [from, to] = [data.operands[0], inst].map(|it| u64::from(ir.scalar_bits(ir.value_type(it))));
                let encoding = if data.op == Op::SExt { SIGNED } else { UNSIGNED };
                if from != to && (ir.is_vector(data.ty) || data.op == Op::PtrToAddr) {
                    return None;
                }
                if from != to {
                    recipe.words = vec![CONVERT, from, encoding, CONVERT, to, encoding];
                }
            }
            Op::GetElementPtr => recipe.add_offsets(ir, inst)?,
            _ => {
                let code = operator(data)?;
                let Some(constant) = ir.as_int(data.operands[1]) else {
                    recipe.read(data.operands[1]);
                    recipe.words.push(code);
                    return Some(recipe);
                };
                let number = constant.to_i64().filter(|_| constant.bits() <= 64)?;
                let push = if data.predicate().is_some_and(Predicate::is_signed) { CONSTS } else { CONSTU };
                recipe.words = match code {
                    PLUS => Expression::offset(number),
                    MINUS => Expression::offset(number.wrapping_neg()),
                    _ => vec![push, number as u64, code],
                };
            }
        }
        Some(recipe)
    }

    fn read(&mut self, value: ValueId) {
        if self.count == 0 {
            self.words.extend([ARG, 0]);
            self.count = 1;
        }
        self.words.extend([ARG, self.count]);
        self.extras.push(value);
        self.count += 1;
    }

    fn add_offsets(&mut self, ir: &Module, gep: ValueId) -> Option<()> {
        let (mut offset, mut strides) = (0i128, OrderedMap::<ValueId, u64>::default());
        for step in ir.gep_steps(ir.operation(gep)?) {
            match step {
                GepStep::Field(bytes) => offset = offset.wrapping_add(bytes.into()),
                GepStep::Scaled { stride: 0, .. } => {}
                GepStep::Scaled { index, stride } => match ir.as_signed(index) {
                    Some(count) => offset = offset.wrapping_add(count.wrapping_mul(stride.into())),
                    None => {
                        let sum = strides.entry(index).or_default();
                        *sum = sum.wrapping_add(stride);
                    }
                },
            }
        }
        for (index, stride) in strides {
            self.read(index);
            self.words.extend([CONSTU, stride, MUL, PLUS]);
        }
        self.words.extend(Expression::offset(sign_extend(offset, ir.index_bits(ir[gep].ty)) as i64));
        Some(())
    }
}

fn operator(inst: &Draft) -> Option<u64> {
    Some(match inst.op {
        Op::Add => PLUS,
        Op::Sub => MINUS,
        Op::Mul => MUL,
        Op::SDiv => DIV,
        Op::SRem => MOD,
        Op::And => AND,
        Op::Or => OR,
        Op::Xor => XOR,
        Op::Shl => SHL,
        Op::LShr => SHR,
        Op::AShr => SHRA,
        Op::ICmp => match inst.predicate()? {
            Predicate::Eq => EQ,
            Predicate::Ne => NE,
            Predicate::Ugt | Predicate::Sgt => GT,
            Predicate::Uge | Predicate::Sge => GE,
            Predicate::Ult | Predicate::Slt => LT,
            _ => LE,
        },
        _ => return None,
    })
}

/// The result, unless bits would be lost.
fn evaluate(code: u64, a: u64, b: u64) -> Option<u64> {
    match code {
        PLUS => a.checked_add(b),
        MINUS => a.checked_sub(b),
        MUL => a.checked_mul(b),
        DIV => a.checked_div(b),
        SHL if b < 64 && b <= a.leading_zeros().into() => Some(a << b),
        SHR if b < 64 && b <= a.trailing_zeros().into() => Some(a >> b),
        _ => None,
    }
}

/// If the words start with constant arithmetic: how many of them, and the shorter form.
fn folded_start(words: &[u64]) -> Option<(usize, Vec<u64>)> {
    match *words {
        [CONSTU, 0, PLUS | MINUS | SHL | SHR, ..] | [CONSTU, 1, MUL | DIV, ..] => Some((3, Vec::new())),
        [CONSTU, a, CONSTU, b, code, ..] => Some((5, vec![CONSTU, evaluate(code, a, b)?])),
        [CONSTU, a, code @ (PLUS | MUL), CONSTU, b, again, ..] if again == code => {
            Some((6, vec![CONSTU, evaluate(code, a, b)?, code]))
        }
        [CONSTU, a, code @ (PLUS | MUL), ARG, number, second, CONSTU, b, third, ..] if [second, third] == [code; 2] => {
            Some((9, vec![CONSTU, evaluate(code, a, b)?, code, ARG, number, code]))
        }
        _ => None,
    }
}

/// Where each operation starts.
fn starts(words: &[u64]) -> impl Iterator<Item = usize> {
    Expression(words)
        .operations()
        .scan(0, |next, (_, arguments)| Some(std::mem::replace(next, *next + 1 + arguments.len())))
}

fn with_constants_folded(original: &[u64]) -> Vec<u64> {
    // Every constant is pushed in one way while folding, and gets its short form back afterwards.
    let spelt_out = Expression(original).operations().flat_map(|operation| match operation {
        (code @ LIT0..=LIT31, _) => vec![CONSTU, code - LIT0],
        (PLUS_UCONST, &[amount]) => vec![CONSTU, amount, PLUS],
        (code, arguments) => [&[code], arguments].concat(),
    });
    let mut words: Vec<u64> = spelt_out.collect();
    loop {
        let found = starts(&words).find_map(|start| Some((start, folded_start(&words[start..])?)));
        let Some((start, (length, shorter))) = found else { break };
        words.splice(start..start + length, shorter);
    }
    for start in starts(&words).collect::<Vec<_>>().into_iter().rev() {
        match words[start..] {
            [CONSTU, 0, ..] => drop(words.splice(start..start + 2, [LIT0])),
            [CONSTU, amount, PLUS, ..] => drop(words.splice(start..start + 3, [PLUS_UCONST, amount])),
            _ => {}
        }
    }
    words
}
