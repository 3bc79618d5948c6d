//! What the playground shows of selection: which phases change a graph, and the graphs on both sides of one phase.

use std::cell::RefMut;
use std::hash::{Hash, Hasher};

use mir::Span;
use rustc_hash::{FxHashMap, FxHashSet, FxHasher};
use support::Arrange;

use crate::prelude::*;
use crate::{Event, Phase};

/// It runs on through all blocks of all functions.
#[derive(Default)]
pub struct Film {
    /// The phase of which there are to be frames.
    pub wanted: Option<Phase>,
    /// The only function that counts, if not all do.
    pub function: Option<String>,
    /// The phases that have changed a graph.
    pub changed: Vec<Phase>,
    pub failed: Option<Phase>,
    pub frames: Vec<Frame>,
    credits: Option<Credits>,
}

/// One block on both sides of a phase.
pub struct Frame {
    pub function: String,
    /// As in MIR: `bb.2.loop`.
    pub block: String,
    pub before: Vec<Still>,
    /// `None` if the phase failed.
    pub after: Option<Vec<Still>>,
}

/// A node. Those without operands, such as constants, stand only in the text of their users.
pub struct Still {
    /// It keeps this number through all phases.
    pub number: u32,
    pub operation: String,
    pub types: String,
    pub text: String,
    pub operands: Vec<u32>,
    /// The nodes that it follows by chain or glue.
    pub follows: Vec<u32>,
    /// Where its IR instruction stands in the input.
    pub origin: Option<Span>,
    /// Before the phase, the rules that go on to act on it. After the phase, the one that made it, or else those again.
    pub rules: Vec<String>,
}

/// Which rule has done what in the wanted phase.
#[derive(Default)]
struct Credits {
    /// The events up to here are accounted for.
    mark: usize,
    made: FxHashMap<Node, String>,
    acted: FxHashMap<Node, Vec<String>>,
}

impl Dag {
    fn film(&self) -> Option<RefMut<'_, Film>> {
        self.film.as_ref().map(|film| film.borrow_mut())
    }

    pub(crate) fn filmed<T>(&self, phase: Phase, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let name = self.ir[self.function].name();
        let Some(film) = &self.film else { return work() };
        let counts = film.borrow().function.as_ref().is_none_or(|only| only == name);
        let is_wanted = counts && film.borrow().wanted == Some(phase);
        let is_in_doubt = counts && !film.borrow().changed.contains(&phase);
        let fingerprint = is_in_doubt.then(|| self.fingerprint());
        let before = is_wanted.then(|| self.stills());
        film.borrow_mut().credits = is_wanted.then(|| Credits { mark: self.event_mark(), ..Credits::default() });

        let result = work();

        let mut film = film.borrow_mut();
        if result.is_err() {
            film.failed = Some(phase);
        } else if fingerprint.is_some_and(|old| phase == Phase::Build || old != self.fingerprint()) {
            film.changed.push(phase);
        }
        if let (Some(mut before), Some(credits)) = (before, film.credits.take()) {
            let mut after = result.is_ok().then(|| self.stills());
            for still in before.iter_mut().chain(after.iter_mut().flatten()) {
                still.rules = credits.of(Node::from_u32(still.number));
            }
            let (func, block) = (self.func(), self.block());
            let suffix = func.block_name(block).map(|name| format!(".{name}")).unwrap_or_default();
            let block = format!("bb.{}{suffix}", func[block].number());
            film.frames.push(Frame { function: name.to_owned(), block, before, after });
        }
        result
    }

    /// Puts the nodes that are new since the last rule down to this one, which has acted on `node`.
    pub(crate) fn credit(&self, node: Node, rule: &str) {
        let Some(mut film) = self.film() else { return };
        let Some(credits) = &mut film.credits else { return };
        for made in self.events_since(&mut credits.mark).into_iter().filter_map(Event::made) {
            credits.made.insert(made, rule.to_owned());
        }
        let rules = credits.acted.entry(node).or_default();
        if rules.iter().all(|known| known != rule) {
            rules.push(rule.to_owned());
        }
    }

    /// The nodes that lead to the root, each after its operands, and otherwise in the order of the IR. The graph's own order
    /// decides llc's output, so it is left alone.
    fn in_reading_order(&self) -> Vec<Node> {
        let mut live = self.after_operands(&[self.root().node]);
        live.arrange_by_key(|&node| (self.loc(node).order, node));
        self.after_operands(&live)
    }

    fn after_operands(&self, starts: &[Node]) -> Vec<Node> {
        let (mut order, mut seen) = (Vec::new(), FxHashSet::default());
        let mut pending: Vec<(Node, bool)> = starts.iter().rev().map(|&node| (node, false)).collect();
        while let Some((node, is_ready)) = pending.pop() {
            if is_ready {
                order.push(node);
            } else if seen.insert(node) {
                pending.push((node, true));
                pending.extend(self.args(node).iter().rev().map(|arg| (arg.node, false)));
            }
        }
        order
    }

    fn fingerprint(&self) -> u64 {
        let mut hasher = FxHasher::default();
        for node in self.after_operands(&[self.root().node]) {
            (node, self.op(node), self.flags(node), self.args(node)).hash(&mut hasher);
        }
        hasher.finish()
    }

    fn stills(&self) -> Vec<Still> {
        let still = |node: Node| {
            let args = self.args(node).into_iter().filter(|arg| !self.is_leaf(arg.node));
            let (follows, operands): (Values, Values) =
                args.partition(|&arg| [Ty::OTHER, Ty::GLUE].contains(&self.ty(arg)));
            let numbers = |values: Values| values.iter().map(|value| value.node.as_u32()).collect();
            Still {
                number: node.as_u32(),
                operation: self.op_name(node),
                types: self.show_types(node),
                text: self.show_with_leaves(node),
                operands: numbers(operands),
                follows: numbers(follows),
                origin: self.loc(node).origin.and_then(|origin| self.ir.instruction(origin)).map(|inst| inst.span),
                rules: Vec::new(),
            }
        };
        self.in_reading_order().into_iter().filter(|&node| !self.is_leaf(node)).map(still).collect()
    }
}

impl Credits {
    fn of(&self, node: Node) -> Vec<String> {
        match self.made.get(&node) {
            Some(rule) => vec![rule.clone()],
            None => self.acted.get(&node).cloned().unwrap_or_default(),
        }
    }
}
