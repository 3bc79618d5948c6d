//! The type legaliser: rewrites the graph until the target has a register for every value.
//!
//! ```text
//! i8 = add a, b       =>  i16 = add a', b'
//! i128 = xor a, b     =>  i64 = xor a.low, b.low     i64 = xor a.high, b.high
//! v3i16 = mul a, b    =>  v4i16 = mul a', b'
//! ```
//!
//! Each node is visited after its operands. An illegal result gets a [`Form`] in the next type, which may itself be illegal. The
//! node stays until its users have taken that form instead.

mod fixed_point;
mod float_bits;
mod floats;
mod halve;
mod ledger;
mod memory;
mod promote;
mod step;
mod vectors;

use ledger::Ledger;
use step::Step;

use crate::prelude::*;

/// What stands for a value of an illegal type.
#[derive(Clone, Copy)]
enum Form {
    One(Value),
    /// The low half is first.
    Halves([Value; 2]),
    /// None is needed, since the value has been replaced by another of its type.
    Replaced,
}

/// Says whether anything was illegal.
pub(crate) fn run(d: &Dag) -> Result<bool> {
    let root = d.hold(d.root());
    let ledger = Ledger::new(d);
    let mut has_changed = false;
    while let Some(node) = ledger.next() {
        has_changed |= d.with_default_flags(d.flags(node) & FAST_MATH, || visit(&ledger, node));
        d.check_size(node)?;
    }
    d.set_root(root.value());
    drop(root);
    d.delete_unused();
    Ok(has_changed)
}

/// New nodes have these flags if the node that they stand for does.
pub(crate) const FAST_MATH: Flags = Flags::NO_NANS
    .union(Flags::NO_INFS)
    .union(Flags::NO_SIGNED_ZEROS)
    .union(Flags::RECIPROCAL)
    .union(Flags::CONTRACT)
    .union(Flags::APPROXIMATE)
    .union(Flags::REASSOCIATE);

/// Deals with the first illegal result, or else the first illegal operand.
fn visit(ledger: &Ledger, node: Node) -> bool {
    let d = ledger.d;
    let is_illegal = |&value: &Value| {
        !matches!(d.op(value), Op::TargetConstant | Op::Register)
            && d.legal.type_action(d.ty(value)) != TypeAction::Legal
    };
    if let Some(result) = d.results(node).into_iter().find(is_illegal) {
        let action = d.legal.type_action(d.ty(result));
        legalise_result(&Step::new(ledger, result));
        d.credit(node, rule_name(action));
    } else if let Some(slot) = d.args(node).iter().position(is_illegal) {
        let action = d.legal.type_action(d.ty(d.arg(node, slot)));
        let has_changed_in_place = legalise_operand(&Step::new(ledger, node.into()), slot);
        d.credit(node, rule_name(action));
        if has_changed_in_place {
            ledger.reconsider(node);
            return true;
        }
    } else {
        ledger.finish(node);
        return false;
    }
    ledger.finish(node);
    true
}

fn rule_name(action: TypeAction) -> &'static str {
    match action {
        TypeAction::PromoteInteger => "promote_integer",
        TypeAction::ExpandInteger => "halve_integer",
        TypeAction::PromoteFloat => "promote_float",
        TypeAction::Scalarize => "scalarise_vector",
        TypeAction::Split => "split_vector",
        TypeAction::Widen => "widen_vector",
        _ => "float_as_bits",
    }
}

fn legalise_result(s: &Step) {
    let action = s.action(s.value);
    if s.is_lowered(action, s.ty) {
        return;
    }
    let form = match action {
        _ if s.op == Op::MergeValues => Some(s.dissolve_merge()),
        TypeAction::PromoteInteger => promote::result(s),
        TypeAction::ExpandInteger => halve::result(s),
        TypeAction::PromoteFloat => floats::result(s),
        TypeAction::SoftenFloat | TypeAction::SoftPromoteHalf => float_bits::result(s),
        TypeAction::Scalarize => vectors::scalarise::result(s).map(Form::One),
        TypeAction::Split => vectors::split::result(s).map(Form::Halves),
        TypeAction::Widen => vectors::widen::result(s),
        _ => None,
    };
    match form {
        Some(form) => {
            s.ledger.record(s.value, form);
            match (action, s.ledger.form(s.value)) {
                (TypeAction::PromoteInteger, Some(Form::One(wider))) => _ = s.d.move_variables(s.value, wider),
                (TypeAction::ExpandInteger, Some(Form::Halves(halves))) => s.d.halve_variables(s.value, halves),
                _ => {}
            }
        }
        None => s.lacks_rule("a result", s.ty),
    }
}

/// Says whether the node has changed in place.
fn legalise_operand(s: &Step, slot: usize) -> bool {
    let (action, ty) = (s.action(s.arg(slot)), s.d.ty(s.arg(slot)));
    if s.is_lowered(action, ty) {
        return false;
    }
    let new = match action {
        TypeAction::PromoteInteger => promote::operand(s, slot),
        TypeAction::ExpandInteger => halve::operand(s, slot),
        TypeAction::PromoteFloat => floats::operand(s),
        TypeAction::SoftenFloat | TypeAction::SoftPromoteHalf => float_bits::operand(s, slot),
        TypeAction::Scalarize => vectors::scalarise::operand(s),
        TypeAction::Split => vectors::split::operand(s),
        TypeAction::Widen => vectors::widen::operand(s),
        _ => None,
    };
    match new {
        Some(new) if new.node == s.node => return true,
        Some(new) => s.replace(0, new),
        None => s.lacks_rule("an operand", ty),
    }
    false
}
