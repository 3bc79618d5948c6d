//! Inline assembly: one instruction with a group of operands for each constraint, between copies to and from its registers.

use dag::build::{CodeKind, Role};
use dag::prelude::Ty;
use ir::InlineAsm;
use mir::inline_asm::{Group, Kind};
use mir::{MemFlags, MemOperand, RegClass, RegFlags, Symbol};

use super::prelude::*;

/// A constraint, with the code that it has settled on.
struct Wish {
    role: Role,
    code: String,
    kind: CodeKind,
    is_early: bool,
    is_indirect: bool,
    argument: Option<ValueId>,
    ty: Ty,
}

#[derive(Clone)]
struct Registers {
    regs: Vec<Reg>,
    class: RegClass,
}

/// The instruction while its operands are gathered.
#[derive(Default)]
struct Statement {
    operands: Vec<Operand>,
    /// For each group so far: where its first operand is, and its registers if it writes any.
    groups: Vec<(usize, Option<Registers>)>,
    ties: Vec<(usize, usize)>,
}

impl Statement {
    fn add(&mut self, group: Group, operands: impl IntoIterator<Item = Operand>, written: Option<Registers>) {
        self.operands.push(group.0.into());
        self.groups.push((self.operands.len(), written));
        self.operands.extend(operands);
    }

    fn add_registers(&mut self, kind: Kind, registers: Registers, flags: RegFlags) {
        let mut group = group(kind, registers.regs.len());
        if registers.regs[0].is_virt() && kind != Kind::Clobber {
            group = group.with_class(registers.class);
        }
        let is_def = flags.contains(RegFlags::DEF);
        let operand = |&reg: &Reg| reg.with(flags | RegFlags::IMPLICIT.when(is_def && reg.is_phys()));
        let operands: Vec<Operand> = registers.regs.iter().map(operand).collect();
        self.add(group, operands, matches!(kind, Kind::Def | Kind::EarlyClobberDef).then_some(registers));
    }
}

fn group(kind: Kind, count: usize) -> Group {
    Group(kind as u32 | (count as u32) << 3)
}

impl Translator<'_> {
    pub(super) fn inline_asm(&mut self, call: ValueId, asm: &InlineAsm) -> Outcome {
        let (wishes, effects) = self.wishes(call, asm)?;
        let text = Symbol::External(self.b.intern(ir::string_bytes(&asm.text).collect::<Vec<u8>>()));
        let mut statement =
            Statement { operands: ops![Operand::new_symbol(text, 0, 0), effects].into(), ..Statement::default() };
        for wish in &wishes {
            let registers = self.registers_for(wish)?;
            match (wish.role, wish.argument, registers) {
                (Role::Clobber, _, None) => {}
                (Role::Clobber, _, Some(registers)) => {
                    statement.add_registers(Kind::Clobber, registers, RegFlags::DEF | RegFlags::EARLY_CLOBBER)
                }
                (_, Some(value), _) if wish.kind == CodeKind::Memory => self.in_memory(&mut statement, wish, value)?,
                (Role::Output, _, Some(registers)) => {
                    let kind = if wish.is_early { Kind::EarlyClobberDef } else { Kind::Def };
                    statement.add_registers(
                        kind,
                        registers,
                        RegFlags::DEF | RegFlags::EARLY_CLOBBER.when(wish.is_early),
                    );
                }
                (Role::Input, Some(value), registers) => self.input(&mut statement, wish, value, registers)?,
                _ => return Err(Stop::Untranslatable),
            }
        }
        let mut new = build(INLINEASM).ops(statement.operands);
        if let Some(token) = self.token(call)? {
            new = new.implicit_use(token);
        }
        new = new.ops(self.b.ir.value_attachment(call, "srcloc").map(Operand::Metadata));
        if self.b.has_attr("strictfp") {
            new = new.implicit_def(self.target.rounding_register());
        }
        let inst = self.b.add(new);
        for (def, used) in statement.ties {
            self.b.tie(inst, def, used);
        }
        self.take_results(call, statement.groups.into_iter().filter_map(|it| it.1).collect())
    }

    /// Also gives the bits of the statement's effects.
    fn wishes(&self, call: ValueId, asm: &InlineAsm) -> Outcome<(Vec<Wish>, u32)> {
        let (source, ir) = (self.source(), &self.b.ir);
        let pointed_to = |number: usize| ir.arg_attrs(call, number).find_map(|it| it.ty("elementtype"));
        let mut types =
            ir[call].args().iter().enumerate().map(|(number, &it)| pointed_to(number).unwrap_or(ir.value_type(it)));
        if types.any(|ty| ir.is_aggregate(ty)) {
            return Err(Stop::Untranslatable);
        }
        let all = source.constraints(call, asm)?;
        let wishes = all.iter().map(|it| {
            let code = it.code(source, |_| false);
            let (role, is_early, is_indirect, argument, ty) =
                (it.role, it.is_early, it.is_indirect, it.argument, it.ty);
            Wish { role, code: code.to_owned(), kind: source.code_kind(code), is_early, is_indirect, argument, ty }
        });
        Ok((wishes.collect(), source.asm_effects(call, asm, &all).bits()))
    }

    fn registers_for(&mut self, wish: &Wish) -> Outcome<Option<Registers>> {
        let Some(choice) = self.source().hooks().asm_registers(&wish.code, wish.ty) else { return Ok(None) };
        let count = if wish.ty == Ty::OTHER { 1 } else { self.legal.registers(wish.ty).0 as usize };
        let regs: Vec<Reg> = match choice.first {
            Some(first) => self.b.facts.class_regs(choice.class).skip_while(|&it| it != first).take(count).collect(),
            None => (0..count).map(|_| self.b.new_reg(choice.class)).collect(),
        };
        if regs.len() < count {
            return Err(Error::crash(format!("there are too few registers for the constraint '{}'", wish.code)).into());
        }
        Ok(Some(Registers { regs, class: choice.class }))
    }

    /// A value that is given without an address gets a place on the stack.
    fn in_memory(&mut self, statement: &mut Statement, wish: &Wish, value: ValueId) -> Outcome {
        let group = match &*wish.code {
            "p" => return Err(Stop::Untranslatable),
            code => group(Kind::Mem, 1).with_memory_constraint(code),
        };
        let group =
            group.ok_or_else(|| Error::crash(format!("the memory constraint '{}' has no number", wish.code)))?;
        let address = if wish.is_indirect {
            self.reg(value)?
        } else {
            let ty = self.b.ir.value_type(value);
            let (size, align) = (self.b.ir.store_size(ty), self.b.ir.preferred_align(ty));
            let slot = self.b.frame.add_object(size, align);
            let (address, value) = (self.slot_address(slot), self.reg(value)?);
            let mem = MemOperand { ty: Some(self.b.ty(value)), ..self.b.frame_access(MemFlags::STORE, slot, size) };
            self.transfer(value, address, mem);
            address
        };
        statement.add(group, ops![address], None);
        Ok(())
    }

    fn input(
        &mut self,
        statement: &mut Statement,
        wish: &Wish,
        value: ValueId,
        registers: Option<Registers>,
    ) -> Outcome {
        if let Ok(number) = wish.code.parse::<u16>() {
            let Some((def, Some(output))) = statement.groups.get(usize::from(number)).cloned() else {
                return Err(Stop::Untranslatable);
            };
            let mut reg = self.reg(value)?;
            if output.regs[0].is_virt() {
                let own = self.b.new_reg(output.class);
                reg = self.fill(own, output.class, reg)?;
            }
            statement.add(group(Kind::Use, 1).tied_to(number), ops![reg], None);
            statement.ties.push((def, statement.operands.len() - 1));
            return Ok(());
        }
        match registers {
            _ if wish.is_indirect => return Err(Stop::Untranslatable),
            _ if wish.kind == CodeKind::Constant => statement.add(
                group(Kind::Imm, 1),
                [self.asm_constant(&wish.code, value).ok_or(Stop::Untranslatable)?],
                None,
            ),
            Some(registers) => {
                let (source, &[only]) = (self.reg(value)?, &registers.regs[..]) else {
                    return Err(Stop::Untranslatable);
                };
                self.fill(only, registers.class, source)?;
                statement.add_registers(Kind::Use, registers, RegFlags::NONE);
            }
            None => return Err(Stop::Untranslatable),
        }
        Ok(())
    }

    /// llc's translator knows none of the target's own codes.
    fn asm_constant(&self, code: &str, value: ValueId) -> Option<Operand> {
        match (code, self.b.ir.as_global(value), self.b.ir.as_int(value)) {
            ("i", Some(global), _) => Some(Operand::new_symbol(Symbol::Global(global), 0, 0)),
            ("i" | "n", _, Some(number)) if number.bits() == 1 => Some(Operand::Imm(number.is_one().into())),
            ("i" | "n", _, Some(number)) => number.to_i64().map(Operand::Imm),
            _ => None,
        }
    }

    fn fill(&mut self, reg: Reg, class: RegClass, mut source: Reg) -> Outcome<Reg> {
        let (ty, room) = (self.b.ty(source), self.b.facts.class_bits(class));
        if ty.is_scalar() && ty.bits() < room {
            source = self.b.op(G_ANYEXT, Llt::scalar(room), [source]);
        } else if ty.bits() != room {
            return Err(Stop::Untranslatable);
        }
        Ok(self.b.copy(reg, source))
    }

    fn take_results(&mut self, call: ValueId, outputs: Vec<Registers>) -> Outcome {
        let results = self.regs(call)?;
        if results.len() != outputs.len() {
            return Err(Stop::Untranslatable);
        }
        for (result, Registers { regs, class }) in results.into_iter().zip(outputs) {
            let (ty, room) = (self.b.ty(result), self.b.facts.class_bits(class));
            match regs[..] {
                [only] if ty.bits() == room => self.b.copy(result, only),
                [only] if ty.is_scalar() && ty.bits() < room => {
                    let whole = self.b.copy(Llt::scalar(room), only);
                    self.b.op(G_TRUNC, result, [whole])
                }
                _ => return Err(Stop::Untranslatable),
            };
        }
        Ok(())
    }
}
