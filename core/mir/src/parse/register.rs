//! Registers, their classes and types, and register operands.

use super::Reader;
use super::cursor::Cursor;
use super::lexer::Kind;
use crate::{Error, Facts, Llt, Operand, Reg, RegFlags, Result, Span, SubReg, VirtReg, suggest};

fn register_flag(word: &str) -> Option<RegFlags> {
    Some(match word {
        "implicit" => RegFlags::IMPLICIT,
        "implicit-def" => RegFlags::IMPLICIT_DEF,
        "def" => RegFlags::DEF,
        "dead" => RegFlags::DEAD,
        "killed" => RegFlags::KILL,
        "undef" => RegFlags::UNDEF,
        "internal" => RegFlags::INTERNAL,
        "early-clobber" => RegFlags::EARLY_CLOBBER,
        "debug-use" => RegFlags::DEBUG,
        "renamable" => RegFlags::RENAMABLE,
        _ => return None,
    })
}

pub(super) fn starts_register(cursor: &Cursor) -> bool {
    matches!(cursor.kind(), Kind::Phys | Kind::Virt) || cursor.word() == "_" || register_flag(cursor.word()).is_some()
}

/// An error for the name in the token here.
fn unknown_name<'a>(cursor: &Cursor, what: &str, known: impl Iterator<Item = &'a str>) -> Error {
    let (name, end) = (cursor.content(), cursor.span().end as usize);
    suggest::unknown(what, name, known).at(Span::new(end - name.len(), end))
}

pub(super) fn phys_reg(cursor: &mut Cursor, facts: &Facts) -> Result<Reg> {
    if cursor.kind() != Kind::Phys {
        return Err(cursor.expected("a physical register"));
    }
    let reg = if cursor.content() == "noreg" { Some(Reg::NONE) } else { facts.reg_named(cursor.content()) };
    let all = (1..facts.num_regs()).map(|number| facts.reg_name(Reg::phys(number as u16)));
    let reg = reg.ok_or_else(|| unknown_name(cursor, "register", all))?;
    Ok(cursor.consumed(reg))
}

pub(super) fn sub_reg(cursor: &mut Cursor, facts: &Facts) -> Result<SubReg> {
    let all = (1..facts.num_sub_regs()).map(|number| facts.sub_reg_name(SubReg(number as u16)));
    let sub = facts.sub_reg_named(cursor.content()).filter(|sub| sub.is_some());
    let sub = sub.ok_or_else(|| unknown_name(cursor, "sub-register index", all))?;
    Ok(cursor.consumed(sub))
}

impl Reader<'_, '_> {
    /// The register that the text calls `%number`. Registers are numbered anew, in order of first mention.
    pub(super) fn numbered_reg(&mut self, number: u32, span: Span) -> Reg {
        let fresh = || self.func.add_virt_reg(VirtReg { span: Some(span), ..VirtReg::default() });
        *self.numbered_regs.entry(number).or_insert_with(fresh)
    }

    pub(super) fn register(&mut self, cursor: &mut Cursor) -> Result<Reg> {
        let reg = match cursor.kind() {
            Kind::Phys => return phys_reg(cursor, self.func.facts),
            Kind::Word if cursor.word() == "_" => Reg::NONE,
            Kind::Virt if cursor.has_number() => self.numbered_reg(cursor.number_and_name()?.0, cursor.span()),
            Kind::Virt => self.named_regs.get(cursor.content()).copied().unwrap_or_else(|| {
                let name = Some(self.func.intern(cursor.content()));
                let reg = self.func.add_virt_reg(VirtReg { name, span: Some(cursor.span()), ..VirtReg::default() });
                self.named_regs.insert(cursor.content().to_owned(), reg);
                reg
            }),
            _ => return Err(cursor.expected("a register")),
        };
        Ok(cursor.consumed(reg))
    }

    /// Gives `reg` the class or bank `name`, or with `_` neither.
    pub(super) fn declare(&mut self, reg: Reg, name: &str, span: Span) -> Result<()> {
        let facts = self.func.facts;
        let class = self.classes.get(name).copied().or_else(|| {
            facts.class_named(name).inspect(|&class| _ = self.classes.insert(facts.class_name(class), class))
        });
        let bank = if class.is_some() { None } else { facts.bank_named(name) };
        if class.is_none() && bank.is_none() && name != "_" {
            let all = facts.classes().map(|class| facts.class_name(class));
            return Err(suggest::unknown("register class or bank", name, all).at(span));
        }
        let data = &self.func[reg];
        if !self.declared.insert(reg) && (data.class, data.bank) != (class, bank) {
            let before = self.func.class_or_bank_name(reg);
            let error = Error::input(format!("this register was declared as '{before}' before, and is '{name}' here"));
            return Err(error.at(span).with_suggestions(vec![before.to_owned()]));
        }
        (self.func[reg].class, self.func[reg].bank) = (class, bank);
        Ok(())
    }

    /// A register operand, and the index of the def that it says it is tied to.
    pub(super) fn register_operand(
        &mut self,
        cursor: &mut Cursor,
        mut flags: RegFlags,
    ) -> Result<(Operand, Option<usize>)> {
        let first = cursor.at;
        while let Some(flag) = register_flag(cursor.word()) {
            if flags.contains(flag) {
                return Err(cursor.error(format!("'{}' is given twice", cursor.word())));
            }
            flags |= cursor.consumed(flag);
        }
        let reg = self.register(cursor)?;
        let refuse = |cursor: &Cursor, message: &str| Err(Error::input(message).at(cursor.span_from(first)));
        let sub = if cursor.eat(b'.') { sub_reg(cursor, self.func.facts)? } else { SubReg::NONE };
        if !reg.is_virt() && (sub.is_some() || cursor.is(b':')) {
            return refuse(cursor, "only a virtual register can have a sub-register index or a class");
        }
        if cursor.eat(b':') {
            if cursor.kind() != Kind::Word {
                return Err(cursor.expected("a register class, a bank or '_'"));
            }
            self.declare(reg, cursor.word(), cursor.span())?;
            cursor.bump();
        }
        let (is_def, mut tied_def) = (flags.contains(RegFlags::DEF), None);
        if cursor.eat(b'(') {
            if !is_def && cursor.eat_word("tied-def") {
                tied_def = Some(cursor.number::<u32>()? as usize);
            } else {
                let ty = self.low_level_type(cursor)?;
                if !reg.is_virt() {
                    return refuse(cursor, "only a virtual register can have a type");
                } else if self.func[reg].ty.replace(ty).is_some_and(|before| before != ty) {
                    return refuse(cursor, "this register had another type before");
                }
            }
            cursor.expect(b')')?;
        } else if is_def && reg.is_virt() && self.declared.contains(reg) && self.func[reg].class.is_none() {
            return refuse(cursor, "the def of a generic register needs a type");
        }
        if flags.contains(if is_def { RegFlags::KILL } else { RegFlags::DEAD }) {
            return refuse(cursor, if is_def { "a def cannot be 'killed'" } else { "a use cannot be 'dead'" });
        }
        Ok((Operand::new_reg(reg, flags).with_sub(sub), tied_def))
    }

    pub(super) fn low_level_type(&self, cursor: &mut Cursor) -> Result<Llt> {
        if !cursor.eat(b'<') {
            return self.element_type(cursor, 0);
        }
        let times = |cursor: &mut Cursor| if cursor.eat_word("x") { Ok(()) } else { Err(cursor.expected("'x'")) };
        let scalable = cursor.eat_word("vscale");
        if scalable {
            times(cursor)?;
        }
        if cursor.text() == "0" {
            return Err(cursor.error("a vector needs at least one element"));
        }
        let count = cursor.number()?;
        times(cursor)?;
        let element = self.element_type(cursor, 1)?;
        cursor.expect(b'>')?;
        Ok(Llt { scalable, ..Llt::vector(count, element) })
    }

    fn element_type(&self, cursor: &mut Cursor, least_bits: u32) -> Result<Llt> {
        let ty = match cursor
            .word()
            .split_at_checked(1)
            .and_then(|(letter, digits)| Some((letter, digits.parse::<u32>().ok()?)))
        {
            Some(("s", bits)) if (least_bits..1 << 16).contains(&bits) => Llt::scalar(bits),
            Some(("p", space)) if space < 1 << 24 => Llt::pointer(space, self.func.ir.layout().pointer_bits(space)),
            _ => return Err(cursor.expected("a type such as s32, p1 or <2 x s16>")),
        };
        Ok(cursor.consumed(ty))
    }
}
