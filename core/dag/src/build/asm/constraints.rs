//! The constraints of inline assembly: what each operand is, and which of its codes is used.

use ir::{InlineAsm, TypeId, ValueId};
use ir_analysis::Effects as _;
use mir::inline_asm::Effects;
use mir::{Reg, RegClass};

use crate::build::Source;
use crate::prelude::*;

/// In the order of preference among the codes of one operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CodeKind {
    /// A number or a symbol.
    Constant,
    Memory,
    Class,
    Register,
    Unknown,
}

/// The registers that a code stands for.
#[derive(Clone, Copy)]
pub struct Choice {
    pub class: RegClass,
    /// The first of them, unless any will do.
    pub first: Option<Reg>,
    /// What a register of the class is taken to hold.
    pub ty: Ty,
    /// The class holds the operand's own type as well.
    pub holds_operand: bool,
}

pub trait AsmHooks {
    /// The number to print, if a value fits one of the target's own codes.
    fn immediate(&self, d: &Dag, code: &str, value: Value) -> Option<i64>;
    fn stack_pointer(&self) -> Reg;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Output,
    Input,
    /// A target of `callbr`.
    Label,
    Clobber,
}

pub struct Constraint<'ir> {
    pub role: Role,
    /// `&`.
    pub is_early: bool,
    /// `*`: the argument is the address of the value.
    pub is_indirect: bool,
    pub codes: Vec<&'ir str>,
    pub argument: Option<ValueId>,
    pub ty: Ty,
}

fn kind_of(source: Source, code: &str) -> CodeKind {
    source.hooks().code_kind(code).unwrap_or(match code {
        "r" => CodeKind::Class,
        "m" | "o" | "V" | "p" | "{memory}" => CodeKind::Memory,
        "n" | "E" | "F" | "i" | "X" | "K" | "L" | "M" | "N" | "O" | "P" | "<" | ">" => CodeKind::Constant,
        _ if code.starts_with('{') => CodeKind::Register,
        _ => CodeKind::Unknown,
    })
}

fn split_codes(mut text: &str) -> Vec<&str> {
    let mut codes = Vec::new();
    while let Some(first) = text.chars().next() {
        let (start, end) = match first {
            '{' => (0, text.find('}').map_or(text.len(), |it| it + 1)),
            '^' => (1, 3),
            '@' => (2, 2 + text.get(1..2).and_then(|it| it.parse().ok()).unwrap_or(0)),
            '0'..='9' => (0, text.bytes().take_while(u8::is_ascii_digit).count()),
            _ => (0, first.len_utf8()),
        };
        codes.extend(text.get(start..end));
        text = text.get(end..).unwrap_or_default();
    }
    codes
}

/// An aggregate of the right size counts as an integer.
fn operand_type(source: Source, mut ty: TypeId) -> Ty {
    let ir = source.ir;
    if let ir::Type::Struct { fields, .. } = ir.ty(ty)
        && let [only] = fields[..]
    {
        ty = only;
    }
    let found = match ir.size_in_bits(ty) {
        bits @ (8 | 16 | 32 | 64 | 128) if ir.is_aggregate(ty) => Ty::int(bits as u32),
        _ => Ty::of(ir, ty),
    };
    if source.legal.is_listed(found) { found } else { Ty::OTHER }
}

/// Those of a call, if it is one of inline assembly.
fn constraints(source: Source<'_>, call: ValueId) -> Vec<Constraint<'_>> {
    let ir = source.ir;
    let Some(asm) = ir.instruction(call).and_then(|it| ir.as_inline_asm(it.called()?)) else { return Vec::new() };
    let (mut arguments, mut results) = (ir[call].args().iter().copied().enumerate(), 0..);
    let mut all = Vec::new();
    for text in asm.constraints.split(',').filter(|it| !it.is_empty()) {
        let (marks, codes) = text.split_at(text.len() - text.trim_start_matches(['=', '~', '!', '*', '&', '%']).len());
        let role =
            [('=', Role::Output), ('!', Role::Label), ('~', Role::Clobber)].into_iter().find(|it| marks.contains(it.0));
        let (role, is_indirect) = (role.map_or(Role::Input, |it| it.1), marks.contains('*'));
        let argument = if role == Role::Input || is_indirect { arguments.next() } else { None };
        let ty = match argument {
            Some((number, _)) if is_indirect => ir.arg_attrs(call, number).find_map(|it| it.ty("elementtype")),
            Some((_, value)) => Some(ir.value_type(value)),
            None if role != Role::Output => None,
            None if ir.is_aggregate(ir[call].ty) => results.next().and_then(|it| ir.member_type(ir[call].ty, it)),
            None => Some(ir[call].ty),
        };
        let (argument, ty) = (argument.map(|it| it.1), ty.map_or(Ty::OTHER, |ty| operand_type(source, ty)));
        all.push(Constraint {
            role,
            is_early: marks.contains('&'),
            is_indirect,
            codes: split_codes(codes),
            argument,
            ty,
        });
    }
    all
}

impl<'ir> Constraint<'ir> {
    /// A constant's code is taken only if it `fits`, or if there is nothing else.
    pub fn code(&self, source: Source, fits: impl Fn(&str) -> bool) -> &'ir str {
        let best = |&code: &&str| kind_of(source, code);
        let usable = self.codes.iter().copied().filter(|code| best(code) != CodeKind::Constant || fits(code));
        let code = usable.min_by_key(best).or(self.codes.first().copied()).unwrap_or_default();
        let is_symbolic = |it| {
            source.ir.as_int(it).is_some() || source.ir.as_global(it).and_then(|it| source.ir.function(it)).is_some()
        };
        match code {
            "X" if self.argument.is_none_or(is_symbolic) => code,
            "X" if self.ty.holds_ints() => "r",
            "X" if self.ty.holds_floats() => "f",
            _ => code,
        }
    }

    pub fn choice(&self, source: Source) -> Option<Choice> {
        source.hooks().asm_registers(self.code(source, |_| false), self.ty)
    }
}

impl<'a> Source<'a> {
    pub fn code_kind(self, code: &str) -> CodeKind {
        kind_of(self, code)
    }

    pub fn constraints(self, call: ValueId, asm: &InlineAsm) -> Result<Vec<Constraint<'a>>> {
        if asm.constraints.contains('|') {
            return Err(Error::unsupported("alternatives among the constraints of inline assembly"));
        }
        Ok(constraints(self, call))
    }

    pub fn asm_effects(self, call: ValueId, asm: &InlineAsm, all: &[Constraint]) -> Effects {
        let words = [
            ("sideeffect", Effects::SIDE_EFFECTS),
            ("alignstack", Effects::ALIGN_STACK),
            ("inteldialect", Effects::INTEL_DIALECT),
            ("unwind", Effects::UNWIND),
        ];
        let mut effects: Effects = words.into_iter().filter(|it| asm.keywords.contains(&it.0)).map(|it| it.1).collect();
        effects.set(Effects::CONVERGENT, self.ir.is_convergent(call));
        for constraint in all {
            let code = constraint.code(self, |_| false);
            // llc allows for a symbol being an address that the text uses.
            if kind_of(self, code) <= CodeKind::Memory && !matches!(code, "n" | "E" | "F") {
                effects |= match constraint.role {
                    Role::Input => Effects::LOAD,
                    Role::Output => Effects::STORE,
                    Role::Label => Effects::empty(),
                    Role::Clobber => Effects::LOAD | Effects::STORE,
                };
            }
        }
        effects
    }
}

impl Dag {
    /// The classes of the registers that a value writes, if it is inline assembly.
    pub fn asm_output_classes(&self, value: ValueId) -> Vec<RegClass> {
        let outputs = constraints(self.source(), value).into_iter().filter(|it| it.role == Role::Output);
        outputs.filter_map(|it| Some(it.choice(self.source())?.class)).collect()
    }

    pub(in crate::build) fn clobbers_stack_pointer(&self, call: ValueId) -> bool {
        let mut clobbers = constraints(self.source(), call).into_iter().filter(|it| it.role == Role::Clobber);
        clobbers.any(|it| {
            it.choice(self.source()).and_then(|it| it.first) == Some(self.hooks::<dyn AsmHooks>().stack_pointer())
        })
    }
}
