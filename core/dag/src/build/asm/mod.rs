//! Inline assembly: one node with a group of operands for each constraint, between copies to and from their registers.

mod constraints;

pub use constraints::{AsmHooks, Choice, CodeKind, Constraint, Role};
use ir::{InlineAsm, ValueId};
use mir::inline_asm::{Effects, Group, Kind};
use mir::{Reg, RegClass, Symbol, SymbolOperand};

use super::Builder;
use super::parts::Cutter;
use crate::prelude::*;

/// The registers of one operand.
#[derive(Clone)]
struct Registers {
    regs: Vec<Reg>,
    choice: Choice,
    /// The type of the value in them.
    ty: Ty,
}

/// The node while its operands are gathered.
struct Statement<'d> {
    at: At<'d>,
    chain: Value,
    glue: Option<Value>,
    args: Vec<Value>,
    /// Outputs come first, so these have the numbers by which inputs are tied to them.
    outputs: Vec<Registers>,
}

impl Builder<'_> {
    pub(super) fn inline_asm(&self, call: ValueId, asm: &InlineAsm) -> Result<Option<Value>> {
        let (d, at, all) = (self.d, self.at(), self.d.source().constraints(call, asm)?);
        let mut labels = self.ir[call].blocks.iter().skip(1).map(|it| at.block(self.blocks[it]));
        let value_of =
            |it: &Constraint| if it.role == Role::Label { labels.next() } else { it.argument.map(|it| self.value(it)) };
        let values: Vec<Option<Value>> = all.iter().map(value_of).collect();
        let effects = d.source().asm_effects(call, asm, &all);
        let has_memory = |it: &Constraint| {
            it.is_indirect || it.codes.iter().any(|code| d.source().code_kind(code) == CodeKind::Memory)
        };
        let is_ordered = effects.contains(Effects::SIDE_EFFECTS) || all.iter().any(has_memory);
        let mut chain = if is_ordered { self.chain() } else { d.root() };
        if self.ir[call].op == ir::Op::CallBr {
            chain = self.chain_for_leaving();
        }
        let code_for = |(it, value): (&Constraint<'_>, &Option<Value>)| {
            let fits =
                |code: &str| it.codes.len() > 1 && value.is_some_and(|value| constant(at, code, value).is_some());
            it.code(d.source(), fits).to_owned()
        };
        let codes: Vec<String> = all.iter().zip(&values).map(code_for).collect();

        let text = Symbol::External(d.func_mut().intern(ir::string_bytes(&asm.text).collect::<Vec<u8>>()));
        let args = vec![
            chain,
            at.leaf(
                Op::TargetExternalSymbol,
                Ty::I64,
                Data::Symbol(SymbolOperand { symbol: text, offset: 0, target_flags: 0 }),
            ),
            at.leaf(Op::MDNode, Ty::OTHER, Data::Metadata(self.ir.value_attachment(call, "srcloc"))),
            at.target_int(Ty::I64, effects.bits()),
        ];
        let mut statement = Statement { at, chain, glue: None, args, outputs: Vec::new() };
        for ((constraint, code), value) in all.iter().zip(&codes).zip(values) {
            match (constraint.role, value) {
                (Role::Clobber, _) => statement.clobber(code)?,
                _ if d.source().code_kind(code) == CodeKind::Memory => {
                    return Err(Error::fatal("Could not match memory address.  Inline asm failure!"));
                }
                (Role::Input | Role::Label, Some(value)) => statement.input(constraint, code, value)?,
                _ => statement.output(constraint, code)?,
            }
        }
        let (chain, results) = self.finish_asm(call, statement, &all);
        if is_ordered || results.is_empty() {
            d.set_root(chain);
        }
        Ok((!results.is_empty()).then(|| at.merge(results)))
    }

    /// Gives the chain after the node, and the results of the call.
    fn finish_asm(&self, call: ValueId, mut statement: Statement, all: &[Constraint]) -> (Value, Vec<Value>) {
        let (d, at) = (self.d, self.at());
        statement.args[0] = statement.chain;
        statement.args.extend(statement.glue);
        let op = if self.ir[call].op == ir::Op::CallBr { Op::InlineasmBr } else { Op::Inlineasm };
        let mut chain = at.multi(op, [Ty::OTHER, Ty::GLUE], &statement.args);
        let (mut glue, mut types) = (chain.result(1), self.member_types(self.ir[call].ty).into_iter());
        let (mut results, mut stores) = (Vec::new(), Vec::new());
        for (Registers { regs, choice, ty }, constraint) in statement.outputs.into_iter().zip(all) {
            let mut parts = Vec::new();
            for reg in regs {
                let copy = at.glued_copy_from(chain, reg, choice.ty, Some(glue));
                chain = copy.result(1);
                glue = copy.result(2);
                parts.push(copy);
            }
            let value = Cutter::plain(at).join(&parts, choice.ty, ty, chain);
            if let Some(pointer) = constraint.argument {
                let (address, pointee) = (self.value(pointer), Pointee::of_value(self.ir, pointer));
                let mem = d.describe(address, pointee, ty, d.natural_align(ty), MemFlags::STORE);
                stores.push(at.store(chain, value, address, mem));
            } else if let Some(wanted) = types.next() {
                results.push(match wanted.bits() == ty.bits() {
                    true => at.node(Op::Bitcast, wanted, [value]),
                    false if wanted.is_scalar_int() && ty.is_scalar_int() && wanted.bits() < ty.bits() => {
                        at.truncate(wanted, value)
                    }
                    false => d.refuse(at.undef(wanted), "a result of inline assembly that does not fit its registers"),
                });
            }
        }
        (if stores.is_empty() { chain } else { at.join(stores) }, results)
    }
}

impl Statement<'_> {
    fn group(&mut self, kind: Kind, registers: &Registers, tied_to: Option<u16>) {
        let plain = Group(kind as u32 | (registers.regs.len() as u32) << 3);
        let group = match tied_to {
            Some(output) => plain.tied_to(output),
            None if registers.choice.first.is_none() => plain.with_class(registers.choice.class),
            None => plain,
        };
        self.args.push(self.at.target_int(Ty::I32, group.0));
        self.args.extend(registers.regs.iter().map(|&reg| self.at.register(registers.choice.ty, reg)));
    }

    fn new_registers(&self, class: RegClass, count: usize) -> Vec<Reg> {
        (0..count).map(|_| self.at.d.func_mut().new_reg(class)).collect()
    }

    fn registers(&self, code: &str, ty: Ty) -> Result<Option<Registers>> {
        let d = self.at.d;
        let Some(choice) = d.source().hooks().asm_registers(code, ty) else { return Ok(None) };
        let ty = match ty {
            _ if choice.holds_operand => ty,
            _ if ty == Ty::OTHER || ty.bits() == choice.ty.bits() => choice.ty,
            _ if ty.holds_floats() => ty.as_one_int(),
            _ => ty,
        };
        let count = if ty == choice.ty { 1 } else { d.legal.registers(ty).0 as usize };
        let regs: Vec<Reg> = match choice.first {
            Some(first) => d.func().facts.class_regs(choice.class).skip_while(|&it| it != first).take(count).collect(),
            None => self.new_registers(choice.class, count),
        };
        if regs.len() < count {
            return Err(Error::input(format!("the register for constraint '{code}' does not match required type")));
        }
        Ok(Some(Registers { regs, choice, ty }))
    }

    /// A name that is no register's is ignored.
    fn clobber(&mut self, code: &str) -> Result<()> {
        if let Some(registers) = self.registers(code, Ty::OTHER)? {
            self.group(Kind::Clobber, &registers, None);
        }
        Ok(())
    }

    fn output(&mut self, constraint: &Constraint, code: &str) -> Result<()> {
        let registers = self.registers(code, constraint.ty)?;
        let registers = registers
            .ok_or_else(|| Error::input(format!("couldn't allocate output register for constraint '{code}'")))?;
        self.group(if constraint.is_early { Kind::EarlyClobberDef } else { Kind::Def }, &registers, None);
        self.outputs.push(registers);
        Ok(())
    }

    fn input(&mut self, constraint: &Constraint, code: &str, mut value: Value) -> Result<()> {
        let (at, d) = (self.at, self.at.d);
        let fault = |what: &str| Error::input(format!("{what} '{code}'"));
        let tied_to = code.parse::<u16>().ok();
        let registers = match (tied_to.and_then(|it| self.outputs.get(usize::from(it))), d.source().code_kind(code)) {
            _ if constraint.is_indirect => {
                return Err(fault("Don't know how to handle indirect register inputs yet for constraint"));
            }
            (Some(output), _) => {
                let by_type = || d.hooks::<dyn super::Hooks>().register_class(d, output.choice.ty, false);
                let class = if output.choice.first.is_some() { by_type() } else { output.choice.class };
                Registers { regs: self.new_registers(class, output.regs.len()), ..output.clone() }
            }
            (None, CodeKind::Constant) => {
                let operand = constant(at, code, value).ok_or_else(|| match (code, d.int(value)) {
                    ("n" | "E" | "F", None) => {
                        Error::input(format!("constraint '{code}' expects an integer constant expression"))
                    }
                    ("E" | "F", _) => fault("value out of range for constraint"),
                    _ => fault("invalid operand for inline asm constraint"),
                })?;
                self.args.extend([at.target_int(Ty::I64, Kind::Imm as u32 | 1 << 3), operand]);
                return Ok(());
            }
            (None, CodeKind::Unknown) => return Err(fault("unknown asm constraint")),
            (None, _) => self
                .registers(code, constraint.ty)?
                .ok_or_else(|| fault("couldn't allocate input reg for constraint"))?,
        };
        if !registers.choice.holds_operand && registers.ty.bits() == d.ty(value).bits() {
            value = at.node(Op::Bitcast, registers.ty, [value]);
        }
        let cutter = Cutter::plain(at).with_free_zeros(d.ty(value), registers.choice.ty);
        for (&reg, part) in
            registers.regs.iter().zip(cutter.cut(value, registers.regs.len() as u32, registers.choice.ty))
        {
            self.chain = at.glued_copy_to(self.chain, reg, part, self.glue);
            self.glue = Some(self.chain.result(1));
        }
        self.group(Kind::Use, &registers, tied_to);
        Ok(())
    }
}

/// The operand for a value, if it is a constant that fits `code`.
fn constant(at: At, code: &str, mut value: Value) -> Option<Value> {
    let d = at.d;
    if !matches!(code, "i" | "n" | "X") {
        return Some(at.target_int(Ty::I64, d.hooks::<dyn AsmHooks>().immediate(d, code, value)?));
    }
    let mut offset = 0i64;
    loop {
        match (d.op(value), d.data(value)) {
            (Op::Constant, _) => {
                let number = if d.ty(value) == Ty::I1 { d.is_one(value).into() } else { d.i64(value)? };
                return Some(at.target_int(Ty::I64, number.wrapping_add(offset)));
            }
            (Op::GlobalAddress, Data::Symbol(symbol)) if code != "n" => {
                let symbol = SymbolOperand { offset: symbol.offset.wrapping_add(offset), ..symbol };
                return Some(d.at(value).unfolded(Op::TargetGlobalAddress, &[d.ty(value)], &[], Data::Symbol(symbol)));
            }
            (Op::BasicBlock, _) => return Some(value),
            (Op::Add, _) => {
                offset = offset.wrapping_add(d.i64(d.arg(value, 1))?);
                value = d.arg(value, 0);
            }
            _ => return None,
        }
    }
}
