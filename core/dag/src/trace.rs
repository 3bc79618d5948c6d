//! The text of each graph after each phase, and of each step between.

use mir::put;
use rustc_hash::FxHashMap;

use crate::Event;
use crate::prelude::*;

#[derive(Default)]
pub struct Trace {
    pub text: String,
    /// Also each node that a phase makes (`+`), changes (`~`) or deletes (`-`), the rule that did it (`!`),
    /// and the place of each node in the order of the IR (`@`).
    shows_steps: bool,
    /// Nodes are numbered as they are first shown. It is empty while a graph is built.
    numbers: FxHashMap<Node, usize>,
}

impl Trace {
    pub fn new(shows_steps: bool) -> Trace {
        Trace { shows_steps, ..Trace::default() }
    }

    fn number(&mut self, node: Node) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(node).or_insert(next)
    }

    fn line(&mut self, d: &Dag, sign: &str, node: Node) {
        let line = d.show(node, &mut |node| self.number(node));
        put!(self.text, "{sign}{line}");
        if self.shows_steps {
            put!(self.text, "  @{}", d.loc(node).order);
        }
        self.text.push('\n');
    }
}

impl Dag {
    /// Starts or ends tracing, and gives the trace so far.
    pub fn swap_trace(&self, trace: Option<Trace>) -> Option<Trace> {
        self.trace.replace(trace)
    }

    pub(crate) fn trace_phase(&self, phase: &str) {
        if let Some(trace) = &mut *self.trace.borrow_mut() {
            put!(trace.text, "== {} after {phase}\n", self.ir[self.function].name());
            self.nodes().into_iter().for_each(|node| trace.line(self, "", node));
        }
    }

    /// A trace shows the error, and goes on with the next block.
    pub(crate) fn trace_failure(&self, words: &str, error: Error) -> Result<()> {
        let Some(trace) = &mut *self.trace.borrow_mut() else { return Err(error) };
        let first = self.check().err().unwrap_or(error);
        put!(trace.text, "== {} {words}: {}\n", self.ir[self.function].name(), first.message);
        Ok(())
    }

    pub(crate) fn trace_end_of_block(&self) {
        if let Some(trace) = &mut *self.trace.borrow_mut() {
            trace.numbers.clear();
        }
    }

    fn trace_step(&self, write: impl FnOnce(&mut Trace)) {
        if let Some(trace) = self.trace.borrow_mut().as_mut().filter(|it| it.shows_steps && !it.numbers.is_empty()) {
            write(trace);
        }
    }

    pub(crate) fn trace_event(&self, event: Event) {
        self.trace_step(|trace| match event {
            Event::Made(node) => trace.line(self, "  + ", node),
            Event::Changed(node) if self.op(node) == Op::Handlenode => {}
            Event::Changed(node) => trace.line(self, "  ~ ", node),
            Event::Deleted { node, .. } => {
                let number = trace.number(node);
                put!(trace.text, "  - t{number}\n");
            }
        });
    }

    /// Says that the rule of this name has acted on a node.
    pub(crate) fn fired(&self, node: Node, rule: &str) {
        if self.film.is_some() {
            // A rule's name often makes sense only beside its operation, which selection may have overwritten by now.
            let name = rule.rsplit(':').next().unwrap_or(rule).trim();
            let subject =
                if self.opcode(node).is_none() { format!(" for {}", self.op_name(node)) } else { String::new() };
            self.credit(node, &format!("{name}{subject}"));
        }
        self.trace_step(|trace| {
            let number = trace.number(node);
            put!(trace.text, "  ! t{number} {rule}\n");
        });
    }
}
