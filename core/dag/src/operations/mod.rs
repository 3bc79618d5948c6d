//! Replaces each operation that the target lacks by ones that it has. All types are legal by now.
//!
//! ```text
//! t1: i64 = smin a, b    =>    t2: i1 = setcc a, b, setlt
//!                              t3: i64 = select t2, a, b
//! ```
//!
//! [`vectors`] goes first, and takes apart what no instruction does to a whole vector.

mod atomics;
mod expand;
mod lanes;
mod library;
mod memory;
mod progress;
mod promote;
mod strict;
pub(crate) mod vectors;

use indexmap::IndexSet;
use progress::Progress;
use rustc_hash::FxBuildHasher;
use smallvec::smallvec;
pub(crate) use strict::plain_twin;

use crate::prelude::*;

/// The newest nodes go first, and what they become waits for the next round.
pub(crate) fn run(d: &Dag) -> Result<()> {
    d.sort();
    let mut progress = Progress::new(d);
    while round(d, &mut progress)? {}
    d.delete_unused();
    Ok(())
}

/// Says whether it has met a new node.
fn round(d: &Dag, progress: &mut Progress) -> Result<bool> {
    let is_dead = |node| d.use_count(node) == 0 && node != d.root().node;
    let mut has_acted = false;
    let mut next = Some(d.last_node());
    while let Some(node) = next {
        if !is_dead(node) && progress.start(node) {
            has_acted = true;
            progress.finish(&legalise(d, node).replaced);
            d.check_size(node)?;
        }
        next = d.node_before(node);
        if is_dead(node) {
            progress.delete(node);
        }
    }
    Ok(has_acted)
}

#[derive(Default)]
pub(crate) struct Changes {
    /// The nodes that have gained or lost uses.
    pub(crate) touched: IndexSet<Node, FxBuildHasher>,
    pub(crate) replaced: Vec<Node>,
}

impl Changes {
    fn replace(&mut self, d: &Dag, old: Node, new: &[Value]) {
        if d.op(old) == Op::Load {
            // One result at a time gives the uses another order.
            new.iter().enumerate().for_each(|(index, &new)| d.replace_value(old.result(index), new));
        } else {
            d.replace_results(old, new);
        }
        self.touched.extend(new.iter().map(|value| value.node).chain([old]));
        self.replaced.push(old);
    }
}

/// One step for one node. What it makes may need more.
pub(crate) fn legalise(d: &Dag, mut node: Node) -> Changes {
    let mut changes = Changes::default();
    let plain = simplest_form(d, node);
    if plain != node {
        changes.replace(d, node, &d.results(plain));
        d.credit(node, "simplest_form");
        node = plain;
    }
    if let Some(new) = replacement(d, node).filter(|new| *new != d.results(node)) {
        credit(d, node, || action(d, node));
        changes.replace(d, node, &new);
    }
    changes
}

fn credit(d: &Dag, node: Node, action: impl FnOnce() -> Action) {
    if d.film.is_some() {
        let way = match action() {
            Action::Custom => "lower",
            Action::Promote => "promote",
            Action::LibraryCall => "library_call_for",
            Action::Expand | Action::Legal => "expand",
        };
        d.credit(node, &format!("{way}_{}", d.op_name(node)));
    }
}

/// The node to which the action applies: `trap` for its kin, and a shift whose amount has the right type.
fn simplest_form(d: &Dag, node: Node) -> Node {
    let slot = match d.op(node) {
        Op::Ubsantrap | Op::Debugtrap if action(d, node) == Action::Expand => {
            return d.at(node).node(Op::Trap, Ty::OTHER, [d.arg(node, 0)]).node;
        }
        Op::Shl | Op::Srl | Op::Sra | Op::Rotl | Op::Rotr | Op::Sshlsat | Op::Ushlsat => 1,
        Op::Fshl | Op::Fshr | Op::ShlParts | Op::SrlParts | Op::SraParts => 2,
        _ => return node,
    };
    d.with_arg(node, slot, d.as_shift_amount(d.ty(node), d.arg(node, slot)))
}

/// A value for each result, unless the node stays.
fn replacement(d: &Dag, node: Node) -> Option<Values> {
    if let Some(load) = d.as_load(node) {
        return memory::load(d, &load).map(|results| results[..].into());
    }
    if let Some(store) = d.as_store(node) {
        return memory::store(d, &store).map(|chain| smallvec![chain]);
    }
    match action(d, node) {
        _ if d.op(node) == Op::Poison => Some(smallvec![d.at(node).undef(d.ty(node))]),
        Action::Legal => None,
        Action::Custom => lower(d, node).or_else(|| expand::expand(d, node)),
        Action::Expand => expand::expand(d, node),
        Action::LibraryCall => library::call(d, node),
        Action::Promote => promote::promote(d, node),
    }
}

/// What the target makes of a node. They may be the node's own results.
fn lower(d: &Dag, node: Node) -> Option<Values> {
    Some(results_like(d, node, d.lower(node)?))
}

/// `new` alone, or as many of its node's results as `old` has.
fn results_like(d: &Dag, old: Node, new: Value) -> Values {
    match d.result_count(old) {
        1 => smallvec![new],
        count => (0..count).map(|index| new.result(index)).collect(),
    }
}

fn action(d: &Dag, node: Node) -> Action {
    let op = d.op(node);
    match op {
        Op::TargetConstant | Op::Register | Op::CallseqStart | Op::CallseqEnd => Action::Legal,
        Op::ReadRegister | Op::WriteRegister => Action::Legal,
        _ if op.name().is_none() => Action::Legal,
        _ => match (op, d.legal.action(op, deciding_type(d, node))) {
            // No instruction does these, whatever the table says.
            (Op::ExtractElement | Op::GetRounding | Op::MergeValues, Action::Legal) => Action::Expand,
            (Op::Frameaddr | Op::Returnaddr | Op::Addrofreturnaddr | Op::Sponentry, Action::Legal) => Action::Custom,
            (_, action) => action,
        },
    }
}

/// The type under which the target lists its action for this node.
#[rustfmt::skip]
fn deciding_type(d: &Dag, node: Node) -> Ty {
    let slot = match d.op(node) {
        Op::IntrinsicWoChain | Op::IntrinsicWChain | Op::IntrinsicVoid | Op::Stacksave | Op::Stackaddress | Op::Vaarg => {
            return Ty::OTHER;
        }
        Op::SignExtendInreg => return d.named_type(d.arg(node, 1)).unwrap_or(Ty::OTHER),
        Op::BrCc => 2,
        Op::SetFpenv | Op::SetFpmode | Op::AtomicStore | Op::VecreduceSeqFadd | Op::VecreduceSeqFmul
        | Op::StrictFpToFp16 | Op::StrictFpToBf16 | Op::StrictSintToFp | Op::StrictUintToFp | Op::StrictLrint
        | Op::StrictLlrint | Op::StrictLround | Op::StrictLlround | Op::StrictFsetcc | Op::StrictFsetccs => 1,
        Op::FpToFp16 | Op::FpToBf16 | Op::SintToFp | Op::UintToFp | Op::Lrint | Op::Llrint | Op::Lround | Op::Llround
        | Op::Setcc | Op::Setcccarry | Op::IsFpclass | Op::ExtractVectorElt => 0,
        op if op.is_reduction() => 0,
        _ => return d.ty(node),
    };
    d.ty(d.arg(node, slot))
}
