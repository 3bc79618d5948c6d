//! Writes the result of a rule that fits. An instruction's operands are made from the last to the first.

use dag::prelude::Ty;
use dag::select::rules::{self, Naming, Place};
use mir::{DescFlags, Inst, InstFlags, Llt, Operand, RegClass, RegFlags, SubReg, build, op};

use super::Site;
use super::words::{GlobalIsel, Parts, Piece};
use crate::{Generic, Types};

type Expression = rules::Expression<GlobalIsel>;
pub(super) type Instruction = rules::Instruction<GlobalIsel>;

/// The number that is operand `index` in the rule.
fn number(instruction: &Instruction, index: usize) -> u16 {
    if let Some((_, Expression::Number(_, number))) = instruction.operands.get(index) { *number as u16 } else { 0 }
}

/// The class of the result, as far as the rule tells. That of a part is the class of the whole.
fn class_made(s: &Site, instruction: &Instruction) -> Option<RegClass> {
    match (instruction.opcode, instruction.operands.first()) {
        (op::REG_SEQUENCE, _) => Some(RegClass(number(instruction, 0))),
        (op::COPY_TO_REGCLASS, _) => Some(RegClass(number(instruction, 1))),
        (op::EXTRACT_SUBREG, Some((_, Expression::Instruction(whole)))) => class_made(s, whole),
        (opcode, _) if s.facts.desc(opcode).num_defs() > 0 => s.facts.desc(opcode).operand(0)?.class(s.hw_mode),
        _ => None,
    }
}

pub(super) fn suits_bank(s: &Site, instruction: &Instruction) -> bool {
    let Some(&result) = s.results(s.root).first() else { return true };
    match class_made(s, instruction) {
        Some(class) => s.bank(result).is_some_and(|bank| s.target.suits(class, s.type_of(result), bank)),
        None => s.facts.desc(instruction.opcode).num_defs() == 0 && !s.has_uses(result),
    }
}

/// Whether the root and the names that lead the operands take as many dwords as the instruction's registers have.
pub(super) fn fills_registers(s: &Site, instruction: &Instruction, bound: &[Option<Operand>]) -> bool {
    let classes = s.facts.desc(instruction.opcode).operands().filter_map(|it| it.class(s.hw_mode));
    let inputs = instruction.operands.iter().map_while(|operand| match operand {
        (Place::Next, Expression::Variable(name)) => bound[*name],
        _ => None,
    });
    let fills =
        |(operand, class): (Operand, RegClass)| s.bits(operand.reg()).next_multiple_of(32) == s.facts.class_bits(class);
    [s.source(0)].into_iter().chain(inputs).zip(classes).all(fills)
}

pub(super) fn replace(s: &mut Site, naming: Naming, result: &Instruction, found: &[Parts]) {
    let results = s[s.root].explicit_defs().to_vec();
    Maker { s, naming, found }.instruction(result, Some(&results));
}

struct Maker<'m, 'f> {
    s: &'m mut Site<'f>,
    naming: Naming,
    found: &'m [Parts],
}

impl Maker<'_, '_> {
    fn parts(&mut self, expression: &Expression) -> Parts {
        let piece = match expression {
            Expression::Variable(name) | Expression::Immediate(name) => return self.found[*name].clone(),
            Expression::Field(name, field) => self.found[*name].field(field).unwrap_or(Piece::from(0)),
            Expression::Number(_, number) => Piece::from(*number),
            Expression::Register(_, reg) => Piece::from(*reg),
            Expression::Made(maker, inputs) => {
                let inputs: Vec<Operand> = inputs.iter().map(|it| self.operand(it)).collect();
                maker(self.s, &inputs).into()
            }
            Expression::Computed(compute, inputs) => {
                let inputs: Vec<i64> = inputs.iter().map(|it| self.operand(it).imm()).collect();
                compute(self.s, &inputs).into()
            }
            Expression::Instruction(instruction) => {
                let inst = self.instruction(instruction, None);
                self.s.reg(inst, 0).into()
            }
        };
        Parts::from(piece)
    }

    fn operand(&mut self, expression: &Expression) -> Operand {
        let piece = self.parts(expression).field("value");
        self.resolve(piece)
    }

    fn resolve(&mut self, piece: Option<Piece>) -> Operand {
        match piece {
            None => Operand::Imm(0),
            Some(Piece::Given(operand)) => operand,
            Some(Piece::Copied(source, model)) => {
                let copy = self.s.new_reg_like(model);
                self.s.copy(copy, source);
                copy.into()
            }
        }
    }

    /// `results` are those of the root, if this takes its place.
    fn instruction(&mut self, instruction: &Instruction, results: Option<&[Operand]>) -> Inst {
        let mut made: Vec<Parts> = instruction.operands.iter().rev().map(|(_, it)| self.parts(it)).collect();
        made.reverse();
        let mut given = Vec::new();
        for ((place, _), parts) in instruction.operands.iter().zip(made) {
            match place {
                Place::Next => given.push((None, parts)),
                Place::Named(name) => given.push((Some(&name[..]), parts)),
                Place::Register(reg) => {
                    let source = self.resolve(parts.field("value"));
                    let copy = self.s.copy(*reg, source);
                    self.inherit(copy);
                }
            }
        }
        let desc = self.s.facts.desc(instruction.opcode);
        let pieces = self.naming.arrange(desc, &given, |_, _| {});
        let mut defs: Vec<Operand> = results.unwrap_or_default().iter().copied().take(desc.num_defs()).collect();
        for _ in defs.len().max(1)..desc.num_defs() {
            defs.push(self.s.register_of(Llt::S1).with(RegFlags::DEF | RegFlags::DEAD));
        }
        if results.is_none() {
            let ty = self.type_made(instruction, &pieces);
            defs.insert(0, self.s.register_of(ty).with(RegFlags::DEF));
        }
        let inputs: Vec<Operand> = pieces.into_iter().map(|piece| self.resolve(piece)).collect();
        let inst = self.write(instruction, defs, inputs);
        self.inherit(inst);
        inst
    }

    fn write(&mut self, instruction: &Instruction, defs: Vec<Operand>, inputs: Vec<Operand>) -> Inst {
        let (class, s) = (class_made(self.s, instruction), &mut *self.s);
        let inst = match instruction.opcode {
            op::REG_SEQUENCE => s.add(build(op::REG_SEQUENCE).ops(defs).ops(inputs.into_iter().skip(1))),
            op::COPY_TO_REGCLASS => s.add(build(op::COPY).ops(defs).op(inputs[0])),
            op::EXTRACT_SUBREG => s.add(build(op::COPY).ops(defs).reg(inputs[0].reg().part(inputs[1].imm_sub()))),
            opcode => s.add(build(opcode).ops(defs).ops(inputs)),
        };
        match (instruction.opcode, class) {
            (op::REG_SEQUENCE, Some(class)) => s.fit_sequence(inst, class),
            (op::COPY_TO_REGCLASS, Some(class)) => s.fit(inst.op(0), class),
            (op::EXTRACT_SUBREG, _) => {
                let source = s[inst].op(1);
                if let Some(whole) = class.or_else(|| s.target.class_to_split(s, source.reg())) {
                    if let Some(part) = s.facts.sub_reg_class(whole, source.sub()) {
                        s.fit(inst.op(0), part);
                    }
                    s.fit(inst.op(1), whole);
                }
            }
            _ => s.fit_all(inst),
        }
        s.ignore_implicit_results(inst);
        inst
    }

    /// Each instruction gets the flags of the root, and its access if it touches memory.
    fn inherit(&mut self, inst: Inst) {
        let (root, desc) = (&self.s[self.s.root], self.s[inst].desc());
        let mut flags = root.flags;
        if desc.has(DescFlags::MAY_RAISE_FP_EXCEPTION) && !root.desc().has(DescFlags::MAY_RAISE_FP_EXCEPTION) {
            flags |= InstFlags::NO_FP_EXCEPTION;
        }
        let touches_memory = desc.flags().intersects(DescFlags::MAY_LOAD | DescFlags::MAY_STORE);
        self.s[inst].mems = if touches_memory { root.mems.clone() } else { Vec::new() };
        self.s[inst].flags |= flags;
    }

    /// It shows only if the pass fails later on.
    fn type_made(&self, instruction: &Instruction, inputs: &[Option<Piece>]) -> Llt {
        let shape = |ty: Ty| Llt::scalar(ty.scalar_bits()).with_lanes(ty.lane_count());
        let bits = match (instruction.opcode, inputs.first()) {
            _ if let Some(ty) = instruction.ty => return shape(ty),
            (op::COPY | op::COPY_TO_REGCLASS, Some(Some(Piece::Given(source)))) => self.s.bits(source.reg()),
            (op::EXTRACT_SUBREG, _) => self.s.facts.sub_reg_bits(SubReg(number(instruction, 1))),
            _ => class_made(self.s, instruction).map_or(32, |class| self.s.facts.class_bits(class)),
        };
        if bits <= 64 { Llt::scalar(bits) } else { Llt::S32.with_lanes(bits / 32) }
    }
}
