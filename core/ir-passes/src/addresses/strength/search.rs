//! Finding, for each form, the earlier one from which it follows most cheaply.

use ir_analysis::costs::{self, AddressMode, UNKNOWN_SPACE};

use super::forms::{Family, Form, Link, Part, Work};
use crate::addresses::{Passed, is_free_address};
use crate::edit::hoist::drop_poisoning_promises;
use crate::evolution::{Evolution, Expr, Kind};
use crate::prelude::*;

pub(super) const MINDS_POISON: Flag<bool> =
    Flag::switch("enable-poison-reuse-guard", true, "slsr reuses no value that may be poison more often than needed.");

/// How many pairs of forms may be compared in one function.
const MAX_PAIRS: u64 = 4_000_000;

/// What two forms must share to differ in one part only. That part is left out.
#[derive(PartialEq, Eq, Hash)]
struct Likeness {
    family: Family,
    /// Of the result, and of the part that differs.
    types: [TypeId; 2],
    base: Option<Expr>,
    stride: Option<Expr>,
    index: Option<ValueId>,
}

impl Likeness {
    fn but_for(part: Part, form: &Form, se: &Evolution) -> Likeness {
        let ty = se.ir[form.inst].ty;
        Likeness {
            family: form.family,
            types: [ty, if part == Part::Stride { se[form.stride_expr].ty } else { ty }],
            base: (part != Part::Base).then_some(form.base),
            stride: (part != Part::Stride).then_some(form.stride_expr),
            index: (part != Part::Index).then_some(form.index),
        }
    }
}

pub(super) struct Search<'c> {
    cx: &'c Context,
    pub forms: Vec<Form>,
    alike: Passed<Likeness, usize>,
    /// The instructions that have served as strides. Only they can stand for a difference that is not a plain value.
    strides: FxHashMap<Expr, OrderedSet<ValueId>>,
    /// What each form must give up to serve as a basis. It holds until an instruction loses its flags.
    reuse_costs: FxHashMap<usize, Option<Vec<ValueId>>>,
    pairs: u64,
}

impl<'c> Search<'c> {
    pub fn new(cx: &'c Context) -> Search<'c> {
        Search {
            cx,
            forms: Vec::new(),
            alike: Passed::default(),
            strides: FxHashMap::default(),
            reuse_costs: FxHashMap::default(),
            pairs: 0,
        }
    }

    pub fn check_effort(&self) -> Result<()> {
        if self.pairs > MAX_PAIRS {
            return Err(Error::unsupported(format_args!("more than {MAX_PAIRS} pairs of similar sums or addresses")));
        }
        Ok(())
    }

    /// Forms must come in the order of the dominator tree.
    pub fn enter(&mut self, se: &mut Evolution, mut form: Form) {
        if se.ir.instruction(form.stride).is_some() {
            self.strides.entry(form.stride_expr).or_default().insert(form.stride);
        }
        let number = self.forms.len();
        let parts: &[Part] = match form.family {
            Family::Product => &[Part::Index],
            Family::Sum | Family::Address => &[Part::Base, Part::Stride, Part::Index],
        };
        if form.work(se) > Work::OneOnOne && !self.is_free(se, &form) {
            form.link = self.nearest_link(se, &form, parts).map(|link| self.shortcut(se, &form, link));
        }
        for &part in parts {
            self.relatives(se, &form, part).push((form.inst, number));
        }
        self.forms.push(form);
    }

    fn relatives(&mut self, se: &Evolution, form: &Form, part: Part) -> &mut Vec<(ValueId, usize)> {
        self.alike.above(Likeness::but_for(part, form, se), se.ir, &se.shape.dominators, form.inst)
    }

    /// Whether an addressing mode computes it.
    fn is_free(&self, se: &Evolution, form: &Form) -> bool {
        match (form.family, se.ir.as_int(form.index)) {
            (Family::Address, _) => is_free_address(se.ir, form.inst, self.cx),
            (Family::Sum, Some(index)) if index.bits() <= 64 => {
                let mode = AddressMode { has_base: true, scale: index.to_i64().unwrap_or(0), ..AddressMode::default() };
                self.cx.hooks::<dyn costs::Hooks>().is_legal_address(se.ir, mode, se[form.base].ty, UNKNOWN_SPACE)
            }
            _ => false,
        }
    }

    /// The first link whose change is a number, or else the first of all.
    fn nearest_link(&mut self, se: &mut Evolution, form: &Form, parts: &[Part]) -> Option<Link> {
        let mut first = None;
        for &part in parts {
            let relatives = std::mem::take(self.relatives(se, form, part));
            let constant = relatives.iter().rev().filter(|&&(inst, _)| inst != form.inst).find_map(|&(_, basis)| {
                let link = self.try_link(se, form, basis, part)?;
                first.get_or_insert(link);
                se.ir.as_int(link.change).map(|_| link)
            });
            *self.relatives(se, form, part) = relatives;
            if constant.is_some() {
                return constant;
            }
        }
        first
    }

    /// As in llc, the basis loses its flags even if another link is chosen in the end.
    fn try_link(&mut self, se: &mut Evolution, form: &Form, basis: usize, part: Part) -> Option<Link> {
        self.pairs += 1;
        let earlier = self.forms[basis];
        let mut flagged = Vec::new();
        if self.cx.get(MINDS_POISON) {
            let expr = se.of(earlier.inst);
            flagged = self.reuse_costs.entry(basis).or_insert_with(|| se.cost_of_reuse(expr, earlier.inst)).clone()?;
        }
        let change = change(se, form, &earlier, part)?;
        let link = Link { basis, part, change: self.value_at(se, change, form.inst)? };
        if part == Part::Index && form.work_by(se.ir, link) > form.work(se) {
            return None;
        }
        if !flagged.is_empty() {
            self.reuse_costs = FxHashMap::default();
        }
        flagged.into_iter().for_each(|inst| drop_poisoning_promises(se.ir, inst));
        Some(link)
    }

    fn value_at(&self, se: &Evolution, expr: Expr, place: ValueId) -> Option<ValueId> {
        match se[expr].kind {
            Kind::Constant(value) | Kind::Opaque(value) => Some(value),
            _ => self.strides.get(&expr)?.iter().rev().copied().find(|&stride| se.value_dominates(stride, place)),
        }
    }

    /// Goes on to the basis of the basis while that costs no more, so that the results do not wait for each other.
    fn shortcut(&mut self, se: &mut Evolution, form: &Form, mut link: Link) -> Link {
        while form.family != Family::Product
            && let Some(Link { basis, .. }) = self.forms[link.basis].link
            && let Some((part, change)) = cheap_change(se, form, &self.forms[basis])
        {
            self.pairs += 1;
            link = Link { basis, part, change };
        }
        link
    }
}

fn change(se: &mut Evolution, form: &Form, earlier: &Form, part: Part) -> Option<Expr> {
    match part {
        Part::Base => se.difference(form.base, earlier.base),
        Part::Stride => se.difference(form.stride_expr, earlier.stride_expr),
        Part::Index => Some(se.constant(se.ir.as_int(form.index)? - se.ir.as_int(earlier.index)?)),
    }
}

/// A constant change between the two that takes no multiplication.
fn cheap_change(se: &mut Evolution, form: &Form, earlier: &Form) -> Option<(Part, ValueId)> {
    let differs_in = |&part: &Part| Likeness::but_for(part, form, se) == Likeness::but_for(part, earlier, se);
    let part = [Part::Index, Part::Stride, Part::Base].into_iter().find(differs_in)?;
    let change = change(se, form, earlier, part)?;
    let Kind::Constant(number) = se[change].kind else { return None };
    let is_cheap = part != Part::Index || se.is_zero(change) || se.is_one(change) || se.is_constant(form.stride_expr);
    is_cheap.then_some((part, number))
}
