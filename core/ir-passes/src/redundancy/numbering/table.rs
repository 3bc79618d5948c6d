//! The numbers of values, and the values that can stand for each number.

use ir::GepStep;
use ir_analysis::values::Shapes;

use super::{Numbering, USES_MEMORY};
use crate::edit::combine::{are_called_alike, commutes};
use crate::memory::dependence::Dependence;
use crate::prelude::*;

/// Earlier values have lower ones.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Number(u32);

/// An operation on numbers. Flags are no part of it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Expression {
    op: Op,
    /// `None` for an address, which is taken apart into bytes.
    ty: Option<TypeId>,
    operands: Vec<Number>,
    detail: Detail,
}

impl Expression {
    fn in_order(mut self) -> Expression {
        if self.operands[0] > self.operands[1] {
            self.operands.swap(0, 1);
            if let Detail::Predicate(predicate) = &mut self.detail {
                *predicate = predicate.swapped();
            }
        }
        self
    }
}

#[derive(Clone)]
struct Meaning {
    expression: Expression,
    commutes: bool,
    /// The first call of this kind. Others must agree with its attributes.
    call: Option<ValueId>,
}

#[derive(Default)]
pub(super) struct Table {
    count: u32,
    of_value: FxHashMap<ValueId, Number>,
    of_expression: FxHashMap<Expression, Vec<Number>>,
    meanings: FxHashMap<Number, Meaning>,
    /// llc never translates the first expression that it has numbered.
    first_expression: Option<Number>,
    phis: FxHashMap<Number, ValueId>,
    /// Each with the block from which on it holds.
    leaders: FxHashMap<Number, Vec<(ValueId, BlockId)>>,
    /// What a number is at the end of a predecessor.
    translations: FxHashMap<(Number, BlockId), Number>,
}

impl Table {
    pub fn known(&self, value: ValueId) -> Option<Number> {
        self.of_value.get(&value).copied()
    }

    pub fn leaders(&self, number: Number) -> &[(ValueId, BlockId)] {
        self.leaders.get(&number).map_or(&[], Vec::as_slice)
    }

    /// A constant if there is one. Else llc's order decides: the first leader, and then the others from the newest on.
    pub fn leader(&self, dominators: &Dominators, ir: &Module, number: Number, block: BlockId) -> Option<ValueId> {
        let usable =
            || self.leaders(number).iter().filter(|&&(_, from)| dominators.dominates(from, block)).map(|it| it.0);
        usable().find(|&leader| ir.is_constant(leader)).or_else(|| usable().next_back())
    }

    pub fn add_leader(&mut self, number: Number, value: ValueId, block: BlockId) {
        let leaders = self.leaders.entry(number).or_default();
        leaders.insert(leaders.len().min(1), (value, block));
    }

    /// Lets a new phi stand for a number.
    pub fn add_phi(&mut self, ir: &Module, number: Number, phi: ValueId) {
        self.of_value.insert(phi, number);
        self.phis.insert(number, phi);
        self.add_leader(number, phi, ir[phi].parent);
        for pred in ir.preds(ir[phi].parent) {
            self.translations.remove(&(number, pred));
        }
    }

    pub fn forget(&mut self, ir: &Module, inst: ValueId) {
        let Some(number) = self.of_value.remove(&inst) else { return };
        if ir[inst].op == Op::Phi {
            self.phis.remove(&number);
        }
        if let Some(leaders) = self.leaders.get_mut(&number) {
            leaders.retain(|&(leader, _)| leader != inst);
        }
    }

    fn fresh(&mut self) -> Number {
        self.count += 1;
        Number(self.count)
    }

    fn find(&self, ir: &Module, meaning: &Meaning) -> Option<Number> {
        let call_of = |meaning: &Meaning| ir[meaning.call?].as_call();
        let agrees = |number: &Number| {
            call_of(meaning).zip(call_of(&self.meanings[number])).is_none_or(|(a, b)| are_called_alike(a, b))
        };
        self.of_expression.get(&meaning.expression)?.iter().copied().find(agrees)
    }

    /// Also says whether the number is new.
    fn enter(&mut self, ir: &Module, mut meaning: Meaning) -> (Number, bool) {
        if meaning.commutes {
            meaning.expression = meaning.expression.in_order();
        }
        if let Some(number) = self.find(ir, &meaning) {
            return (number, false);
        }
        let number = self.fresh();
        self.first_expression.get_or_insert(number);
        self.of_expression.entry(meaning.expression.clone()).or_default().push(number);
        self.meanings.insert(number, meaning);
        (number, true)
    }
}

impl Numbering<'_> {
    pub(super) fn number(&mut self, value: ValueId) -> Number {
        if let Some(number) = self.table.known(value) {
            return number;
        }
        let number = match self.ir.instruction(value).map(|inst| inst.op) {
            Some(Op::Call) => self.number_of_call(value),
            Some(Op::Phi | Op::Alloca | Op::Load | Op::Store | Op::Fence | Op::CmpXchg | Op::AtomicRmw) => None,
            Some(Op::VaArg | Op::LandingPad) => None,
            Some(op) if !op.is_terminator() => Some(self.number_of_operation(value).0),
            _ => None,
        };
        let number = number.unwrap_or_else(|| self.table.fresh());
        if self.ir.op(value) == Some(Op::Phi) {
            self.table.phis.insert(number, value);
        }
        self.table.of_value.insert(value, number);
        number
    }

    /// The number of the comparison that is true just when `test` is false.
    pub(super) fn number_of_opposite(&mut self, test: ValueId, predicate: Predicate) -> Number {
        let draft = self.ir[test].draft().with(Detail::Predicate(predicate.inverse()));
        let operands = draft.operands.iter().map(|&operand| self.number(operand)).collect();
        let expression = Expression { op: draft.op, ty: Some(draft.ty), operands, detail: draft.detail };
        self.table.enter(self.ir, Meaning { expression, commutes: true, call: None }).0
    }

    fn number_of_operation(&mut self, inst: ValueId) -> (Number, bool) {
        let Draft { mut op, ty, mut operands, mut detail, .. } = self.ir[inst].draft();
        let (mut ty, commutes) = (Some(ty), op.is_comparison() || commutes(self.ir, inst));
        if let Some((checked, _, inputs)) = self.ir.checked_part(inst, 0) {
            op = checked;
            operands = inputs.into();
            detail = Detail::None;
        } else if op == Op::GetElementPtr
            && let Some(terms) = address_terms(self.ir, inst)
        {
            ty = None;
            operands = terms;
            detail = Detail::None;
        } else if op == Op::Call {
            detail = Detail::None;
        }
        let operands = operands.into_iter().map(|operand| self.number(operand)).collect();
        let meaning = Meaning {
            expression: Expression { op, ty, operands, detail },
            commutes,
            call: (op == Op::Call).then_some(inst),
        };
        self.table.enter(self.ir, meaning)
    }

    /// `None` if it equals nothing else.
    fn number_of_call(&mut self, call: ValueId) -> Option<Number> {
        let effects = self.dependences.rules.on(self.ir, None).effects(call);
        let is_plain = effects.is_none() || effects.only_reads() && self.cx.get(USES_MEMORY);
        if !is_plain || self.ir.is_convergent(call) || self.ir.func(self.function).has_attr("presplitcoroutine") {
            return None;
        }
        let (number, is_new) = self.number_of_operation(call);
        if is_new || effects.is_none() {
            return Some(number);
        }
        let (ir, dominators) = (&*self.ir, &self.shape.dominators);
        let earlier = match self.dependences.in_own_block(ir, dominators, call) {
            Dependence::Exact(earlier) => earlier,
            Dependence::Above => match self.dependences.above_call(ir, dominators, call)[..] {
                [Dependence::Exact(earlier)] if dominators.strictly_dominates(ir[earlier].parent, ir[call].parent) => {
                    earlier
                }
                _ => return None,
            },
            _ => return None,
        };
        let [ours, theirs] = [call, earlier]
            .map(|it| self.ir[it].args().to_vec().into_iter().map(|arg| self.number(arg)).collect::<Vec<_>>());
        (ours == theirs).then(|| self.number(earlier))
    }

    /// The number that a value of `block` has at the end of `pred`, where the phis have their values from there.
    pub(super) fn translate(&mut self, wanted: Number, block: BlockId, pred: BlockId) -> Number {
        let mut pending = vec![wanted];
        while let Some(&number) = pending.last() {
            let table = &self.table;
            let known = |number: Number| table.translations.get(&(number, pred)).copied();
            let is_local = || {
                table.leaders(number).iter().all(|&(_, home)| home == block) && table.first_expression != Some(number)
            };
            let there = match (known(number), table.phis.get(&number), table.meanings.get(&number)) {
                (Some(known), ..) => Some(known),
                (_, Some(&phi), _) if self.ir.block_of(phi) == Some(block) => {
                    self.ir[phi].incoming_from(pred).and_then(|it| table.known(it))
                }
                (_, None, Some(meaning)) if is_local() => {
                    let operands = meaning.expression.operands.iter().map(|&operand| known(operand).ok_or(operand));
                    match operands.collect() {
                        Ok(operands) => self.with_operands(number, operands, block),
                        Err(missing) => {
                            pending.push(missing);
                            continue;
                        }
                    }
                }
                _ => None,
            };
            self.table.translations.insert((number, pred), there.unwrap_or(number));
            pending.pop();
        }
        self.table.translations[&(wanted, pred)]
    }

    /// The number of the same operation on other operands, if it has been seen.
    fn with_operands(&mut self, number: Number, operands: Vec<Number>, block: BlockId) -> Option<Number> {
        let mut meaning = self.table.meanings[&number].clone();
        meaning.expression.operands = operands;
        if meaning.commutes {
            meaning.expression = meaning.expression.in_order();
        }
        let (ir, dominators) = (&*self.ir, &self.shape.dominators);
        let other = self.table.find(ir, &meaning)?;
        let Some(first) = meaning.call.filter(|_| other != number) else { return Some(other) };
        if self.dependences.rules.on(ir, None).effects(first).is_none() {
            return Some(other);
        }
        let &(call, _) =
            self.table.leaders(number).iter().find(|it| ir.op(it.0) == Some(Op::Call) && ir[it.0].parent == block)?;
        let reads_the_same = self.dependences.in_own_block(ir, dominators, call) == Dependence::Above
            && self.dependences.above_call(ir, dominators, call).contains(&Dependence::Entry);
        reads_the_same.then_some(other)
    }
}

/// The base, each variable index with its stride, and the constant offset unless that is zero.
fn address_terms(ir: &mut Module, gep: ValueId) -> Option<Vec<ValueId>> {
    let bits = ir.index_bits(ir[gep].ty);
    let (mut offset, mut strides) = (Int::zero(bits), OrderedMap::<ValueId, Int>::default());
    for (step, &operand) in ir.gep_steps(ir.operation(gep)?).zip(&ir[gep].operands[1..]) {
        match (step, ir.as_int(operand)) {
            (GepStep::Field(_), None) => return None,
            (GepStep::Field(bytes), _) => offset = offset + Int::new(bits, bytes),
            (GepStep::Scaled { stride: 0, .. }, _) => {}
            (GepStep::Scaled { stride, .. }, Some(count)) => {
                offset = offset + count.sext(bits) * Int::new(bits, stride)
            }
            (GepStep::Scaled { stride, index }, None) => {
                let sum = strides.entry(index).or_insert_with(|| Int::zero(bits));
                *sum = &*sum + Int::new(bits, stride);
            }
        }
    }
    let mut terms = vec![ir[gep].operands[0]];
    for (index, stride) in strides {
        terms.extend([index, ir.scalar_int(stride)]);
    }
    if !offset.is_zero() {
        terms.push(ir.scalar_int(offset));
    }
    Some(terms)
}
