//! The combiner: applies local rules to the graph until none acts.
//!
//! A rule gives the value that replaces its node. If it gives the node itself, it has made its changes already.

mod casts;
pub mod choices;
pub mod floats;
mod freeze;
pub mod integer;
pub mod memory;
mod shape;
mod vectors;
mod worklist;

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashSet;
#[doc(hidden)]
pub use shape::{Found, Shape, name};
use worklist::Worklist;

use crate::prelude::*;

pub struct Rule {
    pub name: &'static str,
    pub apply: fn(&Combiner, Node) -> Option<Value>,
}

/// A list of rules, each named after its function. The first that acts wins.
#[macro_export]
macro_rules! rules {
    ($($rule:path),* $(,)?) => { &[$($crate::combine::Rule { name: stringify!($rule), apply: $rule }),*] };
}

/// Finds the rules of one subject for an operation.
pub type Subject = fn(Op) -> &'static [Rule];

/// Those that know no target. No operation has rules in two.
const SUBJECTS: &[Subject] =
    &[integer::rules, casts::rules, choices::rules, floats::rules, freeze::rules, memory::rules, vectors::rules];

/// The target's subjects. Their rules are tried when no other has acted.
pub struct TargetRules {
    pub always: &'static [Subject],
    /// These come second, and not at `-O0`.
    pub optimising: &'static [Subject],
}

pub struct Combiner<'d> {
    pub d: &'d Dag,
    worklist: RefCell<Worklist>,
    target: Rc<TargetRules>,
    /// The chains whose stores would not merge. Until a rule acts, llc tries none of them again, even from another store.
    barren_chains: RefCell<FxHashSet<Node>>,
    /// The last vector in which its extractions found nothing to simplify, with the [edition](Dag::edition) of that graph.
    barren_vector: Cell<Option<(Value, u64)>>,
}

pub fn run(d: &Dag) -> Result<()> {
    let c = Combiner {
        d,
        worklist: RefCell::new(Worklist::new(d)),
        target: d.hooks(),
        barren_chains: RefCell::default(),
        barren_vector: Cell::new(None),
    };
    let root = d.hold(d.root());
    while let Some(node) = c.next() {
        if !c.delete_if_unused(node) {
            c.visit(node);
        }
        d.check_size(node)?;
    }
    d.set_root(root.value());
    drop(root);
    d.delete_unused();
    Ok(())
}

impl Combiner<'_> {
    /// From here on, new nodes must have legal types.
    pub fn has_legal_types(&self) -> bool {
        self.d.stage() >= Stage::LegalTypes
    }

    /// From here on, new nodes should be legal operations.
    pub fn has_legal_operations(&self) -> bool {
        self.d.stage() >= Stage::LegalVectors
    }

    /// The last round, which legalises each node that it visits.
    pub fn is_final(&self) -> bool {
        self.d.stage() == Stage::LegalOperations
    }

    /// Whether a node of this type may be made at this stage.
    pub fn allows_type(&self, ty: Ty) -> bool {
        !self.has_legal_types() || self.d.legal.is_legal(ty)
    }

    /// Whether it is early, or the operation is native.
    pub fn allows(&self, op: Op, ty: Ty) -> bool {
        !self.has_legal_operations() || self.d.legal.is_native(op, ty)
    }

    /// Whether it is early, or the operation is native or has a lowering of the target's.
    pub fn allows_custom(&self, op: Op, ty: Ty) -> bool {
        !self.has_legal_operations() || self.d.legal.is_native_or_custom(op, ty)
    }

    /// Whether the target has the operation: natively, or by a lowering while those are still to come.
    pub fn has(&self, op: Op, ty: Ty) -> bool {
        if self.has_legal_operations() {
            self.d.legal.is_native(op, ty)
        } else {
            self.d.legal.is_native_or_custom(op, ty)
        }
    }

    fn visit(&self, node: Node) {
        let d = self.d;
        if self.is_final() {
            let changes = crate::operations::legalise(d, node);
            changes.touched.iter().for_each(|&node| self.revisit_with_users(node));
            if !changes.replaced.is_empty() {
                return;
            }
        }
        for arg in d.args(node) {
            self.visit_unless_done(arg.node);
        }
        let Some(new) = self.combine(node) else { return };
        self.barren_chains.borrow_mut().clear();
        if new.node == node {
            return;
        }
        if d.result_count(node) == d.result_count(new) {
            d.replace_node(node, new.node);
        } else {
            d.replace_value(node.into(), new);
        }
        if new.node != Node::ENTRY {
            self.revisit_with_users(new);
        }
        self.delete_if_unused(node);
    }

    fn combine(&self, node: Node) -> Option<Value> {
        let op = self.d.op(node);
        let optimising = if self.d.optimises { self.target.optimising } else { &[] };
        let is_wanted = self.d.legal.target_combines(op);
        let targets = self.target.always.iter().chain(optimising).take_while(|_| is_wanted);
        let acted = SUBJECTS.iter().chain(targets).find_map(|subject| self.apply(subject(op), node));
        acted.or_else(|| self.apply(rules![mirror_image], node))
    }

    /// Tries the rules that know no target on any node.
    pub fn apply_general_rules(&self, node: Node) -> Option<Value> {
        SUBJECTS.iter().find_map(|subject| self.apply(subject(self.d.op(node)), node))
    }

    /// Tries a list of rules, which several operations may share.
    pub fn apply(&self, rules: &[Rule], node: Node) -> Option<Value> {
        for rule in rules {
            if let Some(new) = (rule.apply)(self, node) {
                self.d.fired(node, rule.name);
                return Some(new);
            }
        }
        None
    }

    /// Gives each result's uses to a new value, and looks at those again. A rule that has done this returns the result.
    pub fn replace(&self, node: impl Into<Node>, new: impl AsRef<[Value]>) -> Value {
        self.replace_and(node.into(), new.as_ref(), |value| self.revisit_with_users(value))
    }

    /// Like [`replace`](Self::replace), but the new values are not looked at again.
    pub fn replace_quietly(&self, node: impl Into<Node>, new: impl AsRef<[Value]>) -> Value {
        self.replace_and(node.into(), new.as_ref(), |_| {})
    }

    fn replace_and(&self, node: Node, new: &[Value], follow_up: impl Fn(Value)) -> Value {
        self.d.replace_results(node, new);
        new.iter().copied().for_each(follow_up);
        if self.d.use_count(node) == 0 {
            self.delete(node);
        }
        node.into()
    }

    /// Replaces one value, somewhere above the node that a rule is on, and deletes what is then unused.
    pub fn substitute(&self, old: Value, new: Value) {
        self.d.replace_value(old, new);
        self.revisit_with_users(new);
        self.delete_if_unused(old);
    }
}

/// `b + a` is the `a + b` that exists.
fn mirror_image(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    if !d.op(node).is_commutative() {
        return None;
    }
    let [a, b] = d.first_args(node);
    if a == b || d.int(a).is_none() && d.int(b).is_some() {
        return None;
    }
    let twin = d.existing(d.op(node), &d.types(node), &[b, a])?;
    d.set_flags(twin, d.flags(twin) & d.flags(node));
    Some(twin.into())
}
