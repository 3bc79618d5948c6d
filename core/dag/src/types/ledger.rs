//! Which node is next, and what stands for each illegal value.

use std::cell::RefCell;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Form;
use crate::Event;
use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    /// Made or changed by a rule. It is left alone until something that counts uses it.
    #[default]
    New,
    /// There from the start, and none of its operands is done.
    Untouched,
    /// For so many operands.
    Waiting(usize),
    Done,
}

pub(super) struct Ledger<'d> {
    pub d: &'d Dag,
    states: RefCell<SecondaryMap<Node, State>>,
    /// The last is next.
    ready: RefCell<Vec<Node>>,
    forms: RefCell<FxHashMap<Value, Form>>,
    /// A form is no use in the graph, so replacements reach it through this table.
    successors: RefCell<FxHashMap<Value, Value>>,
}

impl<'d> Ledger<'d> {
    pub fn new(d: &'d Dag) -> Ledger<'d> {
        let (states, ready, forms, successors) = Default::default();
        let ledger = Ledger { d, states, ready, forms, successors };
        for node in d.nodes() {
            ledger.set(node, if d.arg_count(node) == 0 { State::Waiting(0) } else { State::Untouched });
        }
        ledger
    }

    fn state(&self, node: impl Into<Node>) -> State {
        self.states.borrow()[node.into()]
    }

    fn set(&self, node: Node, state: State) {
        self.states.borrow_mut()[node] = state;
        if state == State::Waiting(0) {
            self.ready.borrow_mut().push(node);
        }
    }

    pub fn next(&self) -> Option<Node> {
        self.ready.borrow_mut().pop()
    }

    pub fn finish(&self, node: Node) {
        self.set(node, State::Done);
        for user in self.d.users(node) {
            match self.state(user) {
                State::Waiting(count @ 1..) => self.set(user, State::Waiting(count - 1)),
                State::Untouched => self.set(user, State::Waiting(self.d.arg_count(user) - 1)),
                _ => {}
            }
        }
    }

    /// For a node whose operands have changed in place.
    pub fn reconsider(&self, node: Node) {
        self.set(node, State::New);
        let twin = self.admit(node);
        if twin != node {
            self.d.results(node).into_iter().for_each(|old| self.replace(old, twin.result(old.index as usize)));
        }
    }

    fn latest(&self, mut value: Value) -> Value {
        while let Some(&next) = self.successors.borrow().get(&value) {
            value = next;
        }
        value
    }

    fn succeed(&self, old: Value, new: Value) {
        let (old, new) = (self.latest(old), self.latest(new));
        if old != new {
            self.successors.borrow_mut().insert(old, new);
        }
    }

    pub fn form(&self, value: Value) -> Option<Form> {
        Some(match *self.forms.borrow().get(&self.latest(value))? {
            Form::One(one) => Form::One(self.latest(one)),
            Form::Halves(halves) => Form::Halves(halves.map(|half| self.latest(half))),
            Form::Replaced => Form::Replaced,
        })
    }

    pub fn record(&self, value: Value, form: Form) {
        let form = match form {
            Form::One(one) => Form::One(self.admit_value(one)),
            Form::Halves(halves) => Form::Halves(halves.map(|half| self.admit_value(half))),
            Form::Replaced => return,
        };
        self.forms.borrow_mut().insert(self.latest(value), form);
    }

    fn is_admitted(&self, node: Node) -> bool {
        !matches!(self.state(node), State::New | State::Untouched)
    }

    fn admit_value(&self, value: Value) -> Value {
        self.current(self.admit(value.node).result(value.index as usize))
    }

    fn current(&self, value: Value) -> Value {
        if self.state(value) == State::Done { self.latest(value) } else { value }
    }

    /// Schedules a node and the new nodes under it, operands first. Those that were replaced meanwhile give way to their
    /// successors, which may turn the node into another.
    fn admit(&self, node: Node) -> Node {
        let mut outer = Vec::new();
        let (mut node, mut args) = (node, Values::new());
        loop {
            let mut admitted = node;
            if !args.is_empty() || !self.is_admitted(node) {
                if args.len() < self.d.arg_count(node) {
                    let inner = self.d.arg(node, args.len()).node;
                    outer.push((std::mem::replace(&mut node, inner), std::mem::take(&mut args)));
                    continue;
                }
                admitted = self.schedule(node, &args);
            }
            let Some(frame) = outer.pop() else { return admitted };
            (node, args) = frame;
            args.push(self.current(admitted.result(self.d.arg(node, args.len()).index as usize)));
        }
    }

    fn schedule(&self, node: Node, args: &[Value]) -> Node {
        let twin = self.d.with_args(node, args);
        if twin != node {
            self.set(node, State::New);
        }
        if twin == node || !self.is_admitted(twin) {
            self.set(twin, State::Waiting(args.iter().filter(|&&arg| self.state(arg) != State::Done).count()));
        }
        twin
    }

    /// Gives all uses of a value to another of the same type, and schedules the users afresh.
    pub fn replace(&self, old: Value, new: Value) {
        let new = self.admit_value(new);
        let mut changed = Changed::default();
        loop {
            self.succeed(old, new);
            self.redirect(old, new, &mut changed);
            while let Some(node) = changed.pop() {
                if self.d.is_deleted(node) || self.state(node) != State::New {
                    continue;
                }
                let twin = self.admit(node);
                for old in self.d.results(node).into_iter().filter(|_| twin != node) {
                    let new = self.current(twin.result(old.index as usize));
                    self.redirect(old, new, &mut changed);
                    self.succeed(old, new);
                }
            }
            // Users that merge on the way can bring the old value new uses.
            if old == new || !self.d.is_used(old) {
                return;
            }
        }
    }

    fn redirect(&self, old: Value, new: Value, changed: &mut Changed) {
        let mut mark = self.d.event_mark();
        self.d.replace_value(old, new);
        for event in self.d.events_since(&mut mark) {
            match event {
                Event::Changed(node) => {
                    self.set(node, State::New);
                    changed.push(node);
                }
                Event::Deleted { node, twin: Some(twin) } => {
                    self.d.results(node).into_iter().for_each(|old| self.succeed(old, twin.result(old.index as usize)));
                    if self.state(twin) == State::New {
                        changed.push(twin);
                    }
                }
                _ => {}
            }
        }
    }
}

/// A stack that holds each node once.
#[derive(Default)]
struct Changed {
    order: Vec<Node>,
    members: FxHashSet<Node>,
}

impl Changed {
    fn push(&mut self, node: Node) {
        if self.members.insert(node) {
            self.order.push(node);
        }
    }

    fn pop(&mut self) -> Option<Node> {
        self.order.pop().inspect(|node| _ = self.members.remove(node))
    }
}
