//! Keeps compiled functions from one compilation to the next, so that an edit recompiles only what it bears on.
//!
//! A function is found again by a key of all that its machine passes read: the command, its own text, and the module without
//! the bodies of the others. It is taken only if the functions that it calls are as they were, too.

use std::any::Any;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::rc::Rc;
use std::sync::Arc;

use mir::ir::GlobalId;
use mir::{Function, Module, Span, Symbol, ir};
use rustc_hash::FxHashMap;

use crate::command::Command;
use crate::compile::Source;
use crate::machine::{Finished, Observer};

/// A function is forgotten after so many rounds without use. Two let the user go back to the last setting.
const ROUNDS_KEPT: u32 = 2;
/// Each function holds the whole IR that it was compiled in, so edits to ever more functions would hold ever more.
const MAX_MODULES: usize = 32;

/// Its clones are one memory.
#[derive(Clone, Default)]
pub struct Memory(Rc<RefCell<FxHashMap<u64, Entry>>>);

struct Entry {
    finished: Finished,
    notes: Rc<dyn Any>,
    /// The places in the input that its code came from, in the order of [`anchors`].
    anchors: Vec<Span>,
    callees: Callees,
    idle_rounds: u32,
}

/// Each function that the code names, with its version if it was compiled earlier.
type Callees = Vec<(GlobalId, Option<u64>)>;

impl Memory {
    /// Forgets what has not been used for a while.
    pub fn end_round(&self) {
        let mut entries = self.0.borrow_mut();
        entries.retain(|_, entry| {
            entry.idle_rounds += 1;
            entry.idle_rounds <= ROUNDS_KEPT
        });
        let mut modules = Vec::new();
        for module in entries.values().map(|entry| Arc::as_ptr(&entry.finished.func.ir)) {
            modules.extend((!modules.contains(&module)).then_some(module));
        }
        if modules.len() > MAX_MODULES {
            entries.clear();
        }
    }
}

/// One compilation's use of the memory.
pub(crate) struct Visit {
    memory: Memory,
    keys: Vec<u64>,
    /// Those of the function whose turn it is.
    anchors: Vec<Span>,
    /// Of the functions so far. A version stands for a key and the versions of the callees.
    versions: BTreeMap<GlobalId, u64>,
    new: Vec<New>,
}

struct New {
    at: usize,
    log: String,
    notes: Rc<dyn Any>,
    anchors: Vec<Span>,
    callees: Callees,
}

impl Visit {
    pub fn new(memory: Memory, salt: u64, command: &Command, source: Source, module: &Module) -> Option<Visit> {
        let (ir, mut common) = (&module.ir, DefaultHasher::new());
        (salt, command.to_args(), source.name, source.is_lenient).hash(&mut common);
        // A kept function names globals and metadata by their handles.
        ir.globals().for_each(|(id, global)| (id, global.name()).hash(&mut common));
        ir.md_slots().nodes().for_each(|node| node.hash(&mut common));
        let keys = if source.is_ir(command) {
            keys_from_ir(module, common)?
        } else {
            module.ir_span.map(|span| source.text.get(span.range())).hash(&mut common);
            module.functions.iter().map(|func| with(&common, (func.id, document_at(source.text, func.span)))).collect()
        };
        Some(Visit { memory, keys, anchors: Vec::new(), versions: BTreeMap::new(), new: Vec::new() })
    }

    /// What the passes made of `func` before, with its places moved to where they now are.
    pub fn recall(&mut self, at: usize, func: &mut Function, observer: &mut dyn Observer) -> Option<Finished> {
        self.anchors = anchors(func);
        let mut entries = self.memory.0.borrow_mut();
        let entry = entries.get_mut(&self.keys[at])?;
        let is_as_it_was = |(callee, version): &(GlobalId, Option<u64>)| self.versions.get(callee) == version.as_ref();
        if !entry.callees.iter().all(is_as_it_was) || entry.anchors.len() != self.anchors.len() {
            return None;
        }
        entry.idle_rounds = 0;
        self.versions.insert(func.id, version(self.keys[at], &entry.callees));
        observer.recall(func, &*entry.notes);

        let mut finished = entry.finished.clone();
        finished.func.span = func.span;
        if entry.anchors != self.anchors {
            let moved: FxHashMap<Span, Span> =
                entry.anchors.iter().copied().zip(self.anchors.iter().copied()).collect();
            finished.func.visit_spans(&mut |span| *span = span.and_then(|old| moved.get(&old).copied()));
        }
        Some(finished)
    }

    /// `func` has taken its steps. It is kept if it comes with its log and the observer's notes.
    /// Only `ir` has the globals that those steps have added.
    pub fn note(&mut self, at: usize, func: &Function, ir: &ir::Module, kept: Option<(String, Rc<dyn Any>)>) {
        let callees: Callees = named_functions(func, ir).map(|id| (id, self.versions.get(&id).copied())).collect();
        // What depends on the order may differ although its key does not, so its callers get no lasting version.
        let mark = if kept.is_some() { 0 } else { with(&DefaultHasher::new(), &self.keys) };
        self.versions.insert(func.id, version(self.keys[at], &callees) ^ mark);
        if let Some((log, notes)) = kept {
            self.new.push(New { at, log, notes, anchors: std::mem::take(&mut self.anchors), callees });
        }
    }

    /// The functions are copied only now, since one that held the IR earlier would make the next change copy that.
    pub fn finish(self, module: &Module) {
        for New { at, log, notes, anchors, callees } in self.new {
            let finished = Finished { func: module.functions[at].clone(), log };
            let entry = Entry { finished, notes, anchors, callees, idle_rounds: 0 };
            self.memory.0.borrow_mut().insert(self.keys[at], entry);
        }
    }
}

fn version(key: u64, callees: &Callees) -> u64 {
    with(&DefaultHasher::new(), (key, callees))
}

fn with(start: &DefaultHasher, rest: impl Hash) -> u64 {
    let mut hasher = start.clone();
    rest.hash(&mut hasher);
    hasher.finish()
}

/// From the IR as its passes have left it.
fn keys_from_ir(module: &Module, mut common: DefaultHasher) -> Option<Vec<u64>> {
    let (printed, mut bodies) = (module.ir.print(), BTreeMap::new());
    let mut rest = printed.as_str();
    for function in module.ir.definitions() {
        let opening = rest.find("\ndefine ")? + 1;
        let (outside, inside) = rest.split_at(opening + rest[opening..].find('\n')?);
        outside.hash(&mut common);
        let (body, after) = inside.split_at(inside.find("\n}\n")?);
        bodies.insert(function, body);
        rest = after;
    }
    rest.hash(&mut common);
    module.functions.iter().map(|func| Some(with(&common, (func.id, bodies.get(&func.id)?)))).collect()
}

/// The YAML document around `span`.
fn document_at(text: &str, span: Span) -> &str {
    let (before, after) = text.split_at(text.floor_char_boundary(span.start as usize));
    &text[before.rfind("\n---").unwrap_or(0)..before.len() + after.find("\n---").unwrap_or(after.len())]
}

/// All places in the input that a function's code can get its own from.
fn anchors(func: &mut Function) -> Vec<Span> {
    let mut spans = vec![func.span];
    func.visit_spans(&mut |span| spans.extend(*span));
    if func.num_blocks() == 0 {
        spans.extend(func.ir.instructions(func.id).map(|(_, inst)| inst.span));
    }
    spans
}

fn named_functions(func: &Function, ir: &ir::Module) -> impl Iterator<Item = GlobalId> {
    let operands = func.whole_body().flat_map(|inst| func[inst].operands());
    let named = operands.filter_map(|operand| match operand.as_symbol()?.symbol {
        Symbol::Global(global) => Some(global),
        Symbol::External(name) => ir.global_named(&func.text(name)),
        _ => None,
    });
    named.filter(|&global| ir.function(global).is_some())
}
