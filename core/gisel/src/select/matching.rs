//! Finds the first rule that fits an instruction. No rule asks whether a value is uniform: the bank of the result must be
//! that of the instruction which the rule makes.

use dag::select::rules::{self, Outcome, Shape};
use mir::ir::Int;
use mir::{Inst, Operand, Reg, op};
use smallvec::SmallVec;

use super::Site;
use super::making::{self, Instruction};
use super::words::{Form, GlobalIsel, Head, Parts, Rules, Subject, holds};
use crate::{Constants, Generic};

type Pattern = rules::Pattern<GlobalIsel>;
type Rule = rules::Rule<GlobalIsel>;

impl Site<'_> {
    /// Selects the root by the first rule that fits.
    pub fn follow(&mut self, rules: &Rules) -> Option<()> {
        let operand = self[self.root].explicit_defs().first().copied().unwrap_or(Operand::NONE);
        let root = Subject { operand, inst: Some(self.root) };
        for candidate in rules.for_head(Head::of(self, self.root)) {
            if !passes(self, &candidate.guard, root) {
                continue;
            }
            let Some(rule) = rules.rule(candidate) else { continue };
            let Outcome::Value(rules::Expression::Instruction(result)) = &rule.outcome else { continue };
            if !passes(self, &rule.pattern, root) || !making::suits_bank(self, result) {
                continue;
            }
            let mut attempt =
                Attempt { s: self, rule, bound: vec![None; rule.variables], forms: Vec::new(), found: None };
            attempt.fit_shape(&rule.pattern, root, None);
            let Some(found) = attempt.found else { continue };
            if let Some(parts) = found.into_parts(self, rule, result) {
                self.tell(&rule.name);
                making::replace(self, rules.naming, result, &parts);
                return Some(());
            }
        }
        None
    }
}

fn passes(s: &Site, pattern: &Pattern, it: Subject) -> bool {
    let has_type = |types: &rules::TypeSet| match it.operand.as_reg() {
        Some(reg) => s.type_of(reg).is_some_and(|ty| types.has_shape(ty)),
        None => true,
    };
    pattern.types.as_ref().is_none_or(has_type) && pattern.tests.iter().all(|test| holds(s, test, it))
}

/// Operands that are still to be fitted.
struct Pending<'p> {
    patterns: &'p [Pattern],
    operands: &'p [Operand],
    outer: Option<&'p Pending<'p>>,
}

struct Attempt<'r, 'f> {
    s: &'r Site<'f>,
    rule: &'r Rule,
    bound: Vec<Option<Operand>>,
    forms: Vec<(Form, Option<usize>, Operand)>,
    found: Option<Found>,
}

struct Found {
    bound: Vec<Option<Operand>>,
    forms: Vec<(Form, Option<usize>, Operand)>,
}

impl Attempt<'_, '_> {
    fn go_on(&mut self, pending: Option<&Pending>) -> bool {
        let Some(&Pending { patterns, operands, outer }) = pending else { return self.conclude() };
        match (patterns, operands) {
            ([], _) => self.go_on(outer),
            ([pattern, patterns @ ..], [operand, operands @ ..]) => {
                self.fit(pattern, Subject::of(self.s, *operand), Some(&Pending { patterns, operands, outer }))
            }
            _ => false,
        }
    }

    fn fit(&mut self, pattern: &Pattern, mut it: Subject, rest: Option<&Pending>) -> bool {
        if self.rule.ignores_copies && matches!(pattern.shape, Shape::Node { .. }) {
            let Some(source) = it.operand.as_reg().and_then(|reg| self.s.source_of(reg)) else { return false };
            it = Subject { operand: self.s[source].op(0), inst: Some(source) };
        }
        passes(self.s, pattern, it) && self.fit_shape(pattern, it, rest)
    }

    fn fit_shape(&mut self, pattern: &Pattern, it: Subject, rest: Option<&Pending>) -> bool {
        let earlier = pattern.name.and_then(|name| self.bound[name]);
        if let Some(earlier) = earlier {
            return self.is_same(earlier, it.operand) && self.fit_parts(&pattern.shape, it, rest);
        }
        let forms = self.forms.len();
        if let Shape::Form(form) = pattern.shape {
            self.forms.push((form, pattern.name, it.operand));
        }
        if let Some(name) = pattern.name {
            let is_leaf = matches!(pattern.shape, Shape::Constant | Shape::Node { .. });
            self.bound[name] = Some(self.literal(it).filter(|_| is_leaf).unwrap_or(it.operand));
        }
        let fits = self.fit_parts(&pattern.shape, it, rest);
        if let Some(name) = pattern.name {
            self.bound[name] = None;
        }
        self.forms.truncate(forms);
        fits
    }

    /// A constant or a stack object, as an instruction can hold it. A float is its bits.
    fn literal(&self, it: Subject) -> Option<Operand> {
        let (s, inst) = (self.s, it.inst?);
        match s[inst].opcode() {
            op::G_CONSTANT => s.plain_bits(s.reg(inst, 0))?.to_i64().map(Operand::Imm),
            op::G_FCONSTANT => s.plain_bits(s.reg(inst, 0))?.to_u64().map(|bits| Operand::Imm(bits as i64)),
            op::G_FRAME_INDEX => Some(s[inst].op(1)),
            _ => None,
        }
    }

    fn is_same(&self, a: Operand, b: Operand) -> bool {
        match a.as_reg().zip(b.as_reg()) {
            Some((a, b)) if self.rule.ignores_copies => self.s.beyond_copies(a) == self.s.beyond_copies(b),
            Some(_) => a.part() == b.part(),
            None => a == b,
        }
    }

    fn fit_parts(&mut self, shape: &Shape<GlobalIsel>, it: Subject, rest: Option<&Pending>) -> bool {
        let s = self.s;
        let fits = match shape {
            Shape::Any | Shape::Form(_) => true,
            Shape::Constant => it.operand.is_imm() || it.is(s, op::G_CONSTANT),
            Shape::Int(number) | Shape::Mask(number) => match it.operand.as_reg() {
                Some(reg) => repeated_number(s, reg).is_some_and(|own| own == Int::new(own.bits(), *number)),
                None => it.operand.as_imm() == Some(*number),
            },
            Shape::Float(_) => false,
            Shape::Either(choices) => return choices.iter().any(|choice| self.fit(choice, it, rest)),
            Shape::Node { heads, swaps, operands: patterns } => {
                let Some(inst) = it.inst.filter(|&inst| heads.contains(&Head::of(s, inst))) else { return false };
                let own = operands_of(s, inst);
                // In the first place llc likes a form better than an instruction, and that better than a plain name.
                let is_better_swapped = match &patterns[..] {
                    [first, second] => matches!(
                        (&first.shape, &second.shape),
                        (Shape::Node { .. }, Shape::Form(_)) | (Shape::Any, Shape::Node { .. })
                    ),
                    _ => false,
                };
                return (0..swaps.len()).any(|turn| {
                    let mut operands = own.clone();
                    if swaps[if is_better_swapped { swaps.len() - 1 - turn } else { turn }] {
                        operands.swap(0, 1);
                    }
                    self.go_on(Some(&Pending { patterns, operands: &operands, outer: rest }))
                });
            }
        };
        fits && self.go_on(rest)
    }

    fn conclude(&mut self) -> bool {
        let regs = |names: &[usize]| names.iter().filter_map(|&name| self.bound[name]?.as_reg()).collect::<Vec<_>>();
        if self.rule.relations.iter().all(|(relation, names)| relation(self.s, &regs(names))) {
            self.found = Some(Found { bound: self.bound.clone(), forms: self.forms.clone() });
        }
        self.found.is_some()
    }
}

impl Found {
    fn into_parts(self, s: &mut Site, rule: &Rule, result: &Instruction) -> Option<Vec<Parts>> {
        if rule.is_sized && !making::fills_registers(s, result, &self.bound) {
            return None;
        }
        let mut all: Vec<Parts> = self
            .bound
            .iter()
            .map(|it| it.map_or_else(Parts::default, |it| Parts::from(super::words::Piece::Given(it))))
            .collect();
        let of_root = rule.forms.iter().filter_map(|pattern| match pattern.shape {
            Shape::Form(form) => Some((form, pattern.name, Operand::NONE)),
            _ => None,
        });
        for (form, name, operand) in self.forms.into_iter().chain(of_root) {
            let parts = form(s, result.opcode, operand)?;
            if let Some(name) = name {
                all[name] = parts;
            }
        }
        Some(all)
    }
}

/// In the DAG's order, which has the condition of a comparison last.
fn operands_of(s: &Site, inst: Inst) -> SmallVec<[Operand; 4]> {
    let mut operands = s.arguments_of(inst);
    if matches!(s[inst].opcode(), op::G_ICMP | op::G_FCMP) {
        operands.rotate_left(1);
    }
    operands
}

/// A constant, or the one that all lanes have.
fn repeated_number(s: &Site, reg: Reg) -> Option<Int> {
    s.constant(reg).or_else(|| s.constant(s.repeated(reg, false)?.1))
}
