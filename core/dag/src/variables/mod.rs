//! Where the source program's variables are, while the graph changes under them.
//!
//! A binding follows its node through replacements. If the node goes without a successor, the variable is lost from there on.

pub(crate) mod formula;

use ir::{MdId, ValueId};
use mir::{FrameIndex, Reg};
use rustc_hash::FxHashMap;

use crate::prelude::*;
pub(crate) use formula::Formula;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    Node(Value),
    Reg(Reg),
    Frame(FrameIndex),
    Constant(ValueId),
    Nowhere,
}

/// From the instruction numbered `order` on, `formula` gives the variable from what is in `places`.
#[derive(Clone, Debug)]
pub(crate) struct Binding {
    pub variable: MdId,
    pub loc: MdId,
    pub formula: Formula,
    pub places: Vec<Place>,
    pub order: u32,
    /// The formula gives the variable's address.
    pub is_address: bool,
    /// The formula names its places by number.
    pub is_list: bool,
    /// Nodes for its stack objects. It is lost with them.
    pub anchors: Vec<Node>,
    /// It is written before the first instruction of the entry block.
    pub goes_first: bool,
    /// It has been written, or another has taken its place.
    pub is_settled: bool,
}

impl Binding {
    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.places.iter().filter_map(|&place| if let Place::Node(value) = place { Some(value) } else { None })
    }

    fn nodes(&self) -> impl Iterator<Item = Node> {
        self.values().map(|value| value.node).chain(self.anchors.iter().copied())
    }

    pub fn is_lost(&self, d: &Dag) -> bool {
        self.nodes().any(|node| d.is_deleted(node))
    }

    pub fn without_value(self) -> Binding {
        let (formula, places) = (self.formula.without_value(), vec![Place::Nowhere]);
        Binding { formula, places, is_address: false, is_list: false, ..self }
    }
}

pub(crate) struct Label {
    pub label: MdId,
    pub loc: MdId,
    pub order: u32,
}

/// Those of one block.
#[derive(Default)]
pub(crate) struct Variables {
    pub bindings: Vec<Binding>,
    pub labels: Vec<Label>,
    by_node: FxHashMap<Node, Vec<usize>>,
}

impl Variables {
    /// The bindings that name a node and are not settled, oldest first.
    pub fn open_on(&self, node: Node) -> Vec<usize> {
        self.by_node.get(&node).into_iter().flatten().copied().filter(|&it| !self.bindings[it].is_settled).collect()
    }
}

impl Dag {
    pub(crate) fn bind(&self, binding: Binding) {
        let variables = &mut *self.variables.borrow_mut();
        for node in binding.nodes() {
            let known = variables.by_node.entry(node).or_default();
            if known.last() != Some(&variables.bindings.len()) {
                known.push(variables.bindings.len());
            }
        }
        variables.bindings.push(binding);
    }

    /// Puts what `change` makes of each binding of `node` beside it or, if `settles`, in its place.
    fn rebind(&self, node: Node, settles: bool, change: impl Fn(Binding) -> Option<Binding>) {
        let open = self.variables.borrow().open_on(node);
        for index in open {
            let old = self.variables.borrow().bindings[index].clone();
            if let Some(new) = change(Binding { goes_first: false, ..old }) {
                self.variables.borrow_mut().bindings[index].is_settled = settles;
                self.bind(new);
            }
        }
    }

    fn moved(&self, mut binding: Binding, old: Value, new: Value) -> Option<Binding> {
        if old.node == new.node || binding.is_lost(self) || binding.values().all(|value| value != old) {
            return None;
        }
        binding.places.iter_mut().filter(|it| **it == Place::Node(old)).for_each(|it| *it = Place::Node(new));
        binding.order = binding.order.max(self.loc(new).order);
        Some(binding)
    }

    /// The variables that are in `old` are in `new` from now on. Gives `new`.
    pub(crate) fn move_variables(&self, old: Value, new: Value) -> Value {
        self.rebind(old.node, true, |binding| self.moved(binding, old, new));
        new
    }

    /// The variables that are in a node are nowhere from now on, as if it had been deleted.
    pub(crate) fn lose_variables(&self, node: Node) {
        let variables = &mut *self.variables.borrow_mut();
        for index in variables.by_node.remove(&node).unwrap_or_default() {
            variables.bindings[index] = variables.bindings[index].clone().without_value();
        }
    }

    /// The variables that are in an integer are in its low and its high half from now on.
    pub(crate) fn halve_variables(&self, old: Value, halves: [Value; 2]) {
        for (half, index) in halves.into_iter().zip(0..) {
            let bits = u64::from(self.ty(half).width());
            self.rebind(old.node, index == 1, |binding| {
                if binding.formula.piece_bits().is_some_and(|whole| (index + 1) * bits > whole) {
                    return None;
                }
                let formula = binding.formula.piece(index * bits, bits)?;
                self.moved(Binding { formula, ..binding }, old, half)
            });
        }
    }

    /// Lets the variables that are in a sum or a truncation be computed from its operands. The node may be gone already.
    pub(crate) fn rescue_variables(&self, node: Node) {
        self.rebind(node, true, |mut binding| {
            let is_it = |place: Place| matches!(place, Place::Node(value) if value.node == node);
            for index in (0..binding.places.len()).filter(|&it| is_it(binding.places[it])).collect::<Vec<_>>() {
                let source = *self.args(node).first()?;
                binding.formula = self.formula_for_operand(node, &mut binding, index as u64)?;
                binding.places[index] = self.frame_index(source).map_or(Place::Node(source), Place::Frame);
            }
            Some(binding)
        });
    }

    fn formula_for_operand(&self, node: Node, binding: &mut Binding, place: u64) -> Option<Formula> {
        if let Some([wide]) = self.as_op(node, Op::Truncate) {
            return Some(binding.formula.after_truncation(place, self.ty(wide).width(), self.ty(node).width()));
        }
        let [_, addend] = self.as_op(node, Op::Add).filter(|&[first, _]| self.int(first).is_none())?;
        if let Some(offset) = self.int(addend) {
            return Some(binding.formula.after_offset(place, offset.to_u64()? as i64));
        }
        if binding.is_address {
            return None;
        }
        binding.is_list = true;
        binding.places.push(Place::Node(addend));
        Some(binding.formula.after_sum(place, binding.places.len() as u64 - 1))
    }
}
