//! Finds the first rule that fits a node. Where a pattern can fit in several ways, each is tried.

use smallvec::SmallVec;

use super::making;
use super::rules::{self, Outcome, Parts, Rules};
use super::words::{Form, Head, Relation, holds};
use crate::prelude::*;

type Pattern = rules::Pattern<Dag>;
type Rule = rules::Rule<Dag>;
type Shape = rules::Shape<Dag>;

/// Says whether a rule has dealt with the node.
pub(super) fn try_rules(d: &Dag, rules: &Rules, root: Node) -> bool {
    let guarded = rules.for_head(head(d, root)).iter().filter(|it| passes(d, &it.guard, root.into()));
    for rule in guarded.filter_map(|it| rules.rule(it)).filter(|rule| passes(d, &rule.pattern, root.into())) {
        let values = SmallVec::from_elem(None, rule.variables);
        let mut attempt = Attempt { d, rule, root, values, forms: Vec::new(), found: None };
        attempt.fit_shape(&rule.pattern, root.into(), root.into(), None);
        let Some(found) = attempt.found else { continue };
        match &rule.outcome {
            Outcome::Value(result) if rule.is_sized && !making::fills_registers(d, root, result, &found) => continue,
            Outcome::Value(result) => making::replace(d, root, result, &found),
            Outcome::Refusal(what) => d.fail(root, Error::unsupported(what)),
            Outcome::Procedure(procedure) if !procedure(d, root) => continue,
            Outcome::Procedure(_) => {}
        }
        d.fired(root, &rule.name);
        return true;
    }
    false
}

fn head(d: &Dag, node: Node) -> Head {
    d.intrinsic(node).map_or_else(|| Head::Op(d.op(node)), Head::Intrinsic)
}

fn passes(d: &Dag, pattern: &Pattern, value: Value) -> bool {
    pattern.types.as_ref().is_none_or(|types| types.contains(d.ty(value)))
        && pattern.tests.iter().all(|it| holds(d, it, value))
}

impl Dag {
    /// The chain that a node waits for, unless it is an instruction.
    pub fn chain_in(&self, node: Node) -> Option<Value> {
        let first = (self.arg_count(node) > 0).then(|| self.arg(node, 0))?;
        (self.ty(first) == Ty::OTHER && self.types(node).contains(&Ty::OTHER)).then_some(first)
    }

    /// The operands that a rule sees: all but the chain, the glue and the number of an intrinsic.
    pub fn operands(&self, node: impl Into<Node>) -> Values {
        let node = node.into();
        let first = usize::from(self.chain_in(node).is_some()) + usize::from(self.op(node).is_intrinsic());
        Values::from_slice(&self.args(node)[first..self.arg_count(node) - usize::from(self.glue_in(node).is_some())])
    }
}

/// Operands that are still to be fitted.
struct Pending<'p> {
    patterns: &'p [Pattern],
    values: &'p [Value],
    user: Value,
    outer: Option<&'p Pending<'p>>,
}

struct Attempt<'r> {
    d: &'r Dag,
    rule: &'r Rule,
    root: Node,
    values: SmallVec<[Option<Value>; 6]>,
    forms: Vec<(Form, Option<usize>, Value)>,
    found: Option<Vec<Parts>>,
}

impl Attempt<'_> {
    fn go_on(&mut self, pending: Option<&Pending>) -> bool {
        let Some(&Pending { patterns, values, user, outer }) = pending else { return self.conclude() };
        match (patterns, values) {
            ([], _) => self.go_on(outer),
            ([pattern, patterns @ ..], [value, values @ ..]) => {
                passes(self.d, pattern, *value)
                    && self.fit_shape(pattern, *value, user, Some(&Pending { patterns, values, user, outer }))
            }
            _ => false,
        }
    }

    fn fit_shape(&mut self, pattern: &Pattern, value: Value, user: Value, rest: Option<&Pending>) -> bool {
        if let Shape::Form(form) = pattern.shape {
            self.forms.push((form, pattern.name, value));
            let fits = self.go_on(rest);
            self.forms.pop();
            return fits;
        }
        let Some(name) = pattern.name else { return self.fit_parts(&pattern.shape, value, user, rest) };
        let earlier = self.values[name].replace(value);
        let fits = earlier.is_none_or(|it| it == value) && self.fit_parts(&pattern.shape, value, user, rest);
        self.values[name] = earlier;
        fits
    }

    fn fit_parts(&mut self, shape: &Shape, value: Value, user: Value, rest: Option<&Pending>) -> bool {
        let d = self.d;
        let fits = match shape {
            Shape::Any | Shape::Form(_) => true,
            Shape::Constant => d.int(value).is_some() || d.float(value).is_some(),
            Shape::Int(number) => d.int(value).is_some_and(|it| it == Int::new(it.bits(), *number)),
            Shape::Mask(mask) => masks_like(d, user, *mask),
            Shape::Float(number) => d.float(value).is_some_and(|it| it.is(*number)),
            Shape::Either(choices) => {
                return choices.iter().any(|it| passes(d, it, value) && self.fit_shape(it, value, user, rest));
            }
            Shape::Node { heads, swaps, operands: patterns } => {
                if !heads.contains(&head(d, value.node)) {
                    return false;
                }
                let mut values = d.operands(value);
                return swaps.iter().any(|&is_swapped| {
                    if is_swapped {
                        values.swap(0, 1);
                    }
                    self.go_on(Some(&Pending { patterns, values: &values, user: value, outer: rest }))
                });
            }
        };
        fits && self.go_on(rest)
    }

    fn conclude(&mut self) -> bool {
        let (d, root) = (self.d, self.root);
        let holds = |(relation, names): &(Relation, Vec<usize>)| {
            relation(d, &names.iter().filter_map(|&name| self.values[name]).collect::<Values>())
        };
        if !self.rule.relations.iter().all(holds) {
            return false;
        }
        let of_root = self.rule.forms.iter().filter_map(|pattern| match pattern.shape {
            Shape::Form(form) => Some((form, pattern.name, root.into())),
            _ => None,
        });
        let mut found: Vec<Parts> = self.values.iter().map(|it| it.map(Parts::from).unwrap_or_default()).collect();
        for (form, name, value) in self.forms.iter().copied().chain(of_root) {
            let Some(parts) = form(d, root, value) else { return false };
            match name.map(|name| &mut found[name]) {
                Some(known) if known.0.is_empty() => *known = parts,
                // A name that comes twice must be the same as far as both places say.
                Some(known) if parts.0.iter().any(|&(slot, it)| known.get(slot).is_some_and(|own| own != it)) => {
                    return false;
                }
                _ => {}
            }
        }
        self.found = Some(found);
        true
    }
}

/// The combiner clears bits of a mask that make no difference.
fn masks_like(d: &Dag, operation: Value, mask: i64) -> bool {
    let [source, constant] = d.first_args(operation);
    let Some(actual) = d.int(constant) else { return false };
    let wanted = Int::new(actual.bits(), mask);
    if actual == wanted {
        return true;
    }
    let known = d.known_bits(source);
    let settled = if d.op(operation) == Op::And { known.zero } else { known.one };
    actual.is_subset_of(&wanted) && wanted.is_subset_of(&(&actual | &settled))
}
