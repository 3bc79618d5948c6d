//! Which function may call which.

use crate::components::components;
use crate::edit::globals::USED_LISTS;
use crate::prelude::*;

pub struct CallGraph {
    /// In the order of the calls.
    callees: FxHashMap<GlobalId, Vec<GlobalId>>,
    /// With how many of its callees come before the first unknown one.
    calling_unknown: FxHashMap<GlobalId, usize>,
    /// The functions that code outside the module, or a call through a pointer, may reach.
    pub exposed: Vec<GlobalId>,
}

/// All that may run once some functions do.
pub struct Reach {
    /// Those functions are among them.
    pub functions: OrderedSet<GlobalId>,
    /// One of them calls a pointer or assembly, or is defined elsewhere and may call back.
    pub calls_unknown: bool,
}

impl CallGraph {
    pub fn new(ir: &Module) -> CallGraph {
        let mut graph =
            CallGraph { callees: FxHashMap::default(), calling_unknown: FxHashMap::default(), exposed: Vec::new() };
        for (id, function) in ir.functions() {
            let escapes = |at: Use| !is_call_of(ir, at) && !callback_arguments(ir, at.user).any(|it| it == at.index);
            if !ir[id].linkage.is_local() || ir.uses(ir[id].value).any(|at| escapes(at) && !is_hint(ir, at.user)) {
                graph.exposed.push(id);
            }
            let mut callees = Vec::new();
            if function.is_declaration() && !function.has_attr("nocallback") {
                graph.calling_unknown.insert(id, 0);
            }
            for call in ir.body(id).filter(|&inst| ir[inst].op.is_call()) {
                if ir.callee(call).is_none() {
                    graph.calling_unknown.entry(id).or_insert(callees.len());
                }
                let passed = callback_arguments(ir, call).filter_map(|index| ir[call].args().get(index));
                let called_back = passed.filter_map(|&argument| ir.as_global(ir.without_pointer_casts(argument)));
                callees.extend(ir.callee(call).into_iter().chain(called_back.filter(|&it| ir.function(it).is_some())));
            }
            graph.callees.insert(id, callees);
        }
        graph
    }

    pub fn reach(&self, starts: impl IntoIterator<Item = GlobalId>) -> Reach {
        let mut functions: OrderedSet<GlobalId> = starts.into_iter().collect();
        let mut done = 0;
        while let Some(next) = functions.get_index(done) {
            functions.extend(&self.callees[next]);
            done += 1;
        }
        Reach { calls_unknown: functions.iter().any(|it| self.calling_unknown.contains_key(it)), functions }
    }

    /// Callees before their callers, in llc's order. A function that no exposed one reaches is left out.
    pub fn bottom_up(&self) -> Vec<GlobalId> {
        self.cycles().concat()
    }

    /// The same, with the functions that call each other together. The unknown callees and the unknown callers have an
    /// empty list each.
    pub fn cycles(&self) -> Vec<Vec<GlobalId>> {
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        enum Node {
            Callers,
            Function(GlobalId),
            Callees,
        }
        let nodes = |functions: &[GlobalId]| functions.iter().copied().map(Node::Function).collect::<Vec<_>>();
        let onward = |node| match node {
            Node::Callers => nodes(&self.exposed),
            Node::Function(function) => {
                let mut callees = nodes(&self.callees[&function]);
                if let Some(&place) = self.calling_unknown.get(&function) {
                    callees.insert(place, Node::Callees);
                }
                callees
            }
            Node::Callees => Vec::new(),
        };
        let function = |node| if let Node::Function(function) = node { Some(function) } else { None };
        components(Node::Callers, onward).into_iter().map(|it| it.into_iter().filter_map(function).collect()).collect()
    }
}

/// Whether a function is used for more than to be called, or to be kept by `llvm.used`.
pub fn is_address_taken(ir: &Module, function: GlobalId) -> bool {
    let is_only_listed = |mut holder: ValueId| {
        if is_cast(ir, holder)
            && let Some(outer) = ir.only_use(holder).filter(|outer| ir.is_used(outer.user))
        {
            holder = outer.user;
        }
        let is_list = |user| ir.as_global(user).is_some_and(|list| USED_LISTS.contains(&ir[list].name()));
        ir.is_used(holder) && ir.users(holder).all(is_list)
    };
    ir.uses(ir[function].value).any(|at| !is_call_of(ir, at) && !is_only_listed(at.user))
}

fn is_call_of(ir: &Module, at: Use) -> bool {
    ir.callee(at.user).is_some() && at.index + 1 == ir[at.user].operands.len()
}

fn is_cast(ir: &Module, value: ValueId) -> bool {
    matches!(ir.op(value), Some(Op::BitCast | Op::AddrSpaceCast))
}

/// A call that only tells the compiler something, or a cast for such calls.
fn is_hint(ir: &Module, user: ValueId) -> bool {
    use intrinsic::*;
    const HINTS: [Intrinsic; 7] =
        [ASSUME, INVARIANT_START, INVARIANT_END, OBJECTSIZE, PTR_ANNOTATION, VAR_ANNOTATION, LIFETIME_START];
    let is_one = |value| ir.intrinsic(value).is_some_and(|it| HINTS.contains(&it));
    is_one(user) || (is_cast(ir, user) && ir.users(user).all(is_one))
}

/// The arguments that the callee's `!callback` says it calls.
fn callback_arguments(ir: &Module, call: ValueId) -> impl Iterator<Item = usize> {
    let list = ir.callee(call).and_then(|callee| ir.global_attachment(callee, "callback"));
    let entries = list.into_iter().flat_map(|list| ir.md_operands(list)).flatten();
    entries.filter_map(|&entry| ir.md_uint(ir.md_operand(entry, 0)?)?.try_into().ok())
}
