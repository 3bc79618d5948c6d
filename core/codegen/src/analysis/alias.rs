//! Whether two instructions may touch the same memory. For IR values this is LLVM's basic alias analysis, the only one that
//! llc has when it starts from MIR: scopes and type tags do not count.

use std::cell::RefCell;

pub use ir_analysis::alias::identified_objects;
use ir_analysis::alias::{Location, Rules, Size};
use mir::ir::{self, ValueId};
use mir::{Function, Inst, MemBase, MemOperand};
use rustc_hash::FxHashMap;

/// With more pairs of memory operands than this, two instructions are taken to alias.
const MAX_PAIRS: usize = 16;

/// A pointer, and how many bytes from it are accessed if that is known.
type Reach = (ValueId, Option<u64>);

/// Remembers what has been worked out about one function's IR, which no machine pass changes.
#[derive(Default)]
pub struct Aliasing {
    answers: RefCell<FxHashMap<[Reach; 2], bool>>,
}

impl Aliasing {
    pub fn new() -> Aliasing {
        Aliasing::default()
    }

    /// Whether the bytes from two pointers of `function` are known to be apart. Without a size, an access may reach
    /// anywhere in its object.
    pub fn are_apart(
        &self,
        ir: &ir::Module,
        function: ir::GlobalId,
        a: (ValueId, Option<u64>),
        b: (ValueId, Option<u64>),
    ) -> bool {
        let location =
            |(pointer, size): (_, Option<u64>)| Location::new(pointer, size.map_or(Size::Anywhere, Size::Exactly));
        let ask = || Rules::basic(function).on(ir, None).are_apart(location(a), location(b));
        *self.answers.borrow_mut().entry([a, b]).or_insert_with(ask)
    }
}

/// Whether the order of `a` and `b` may matter to memory: one of them stores, and the other may touch the same bytes.
/// Without `aliasing`, different IR values may always alias.
pub fn may_alias(func: &Function, a: Inst, b: Inst, aliasing: Option<&Aliasing>) -> bool {
    !func.target.are_disjoint(func, a, b) && operands_may_alias(func, a, b, aliasing)
}

/// [`may_alias`] without the target's knowledge of addresses, for a caller that has asked about those already.
pub fn operands_may_alias(func: &Function, a: Inst, b: Inst, aliasing: Option<&Aliasing>) -> bool {
    let (first, second) = (&func[a], &func[b]);
    if first.is_call() || second.is_call() {
        return true;
    }
    if !((first.may_store() && second.may_load_or_store()) || (second.may_store() && first.may_load_or_store())) {
        return false;
    }
    let collides = |x: &MemOperand| {
        second.mems.iter().any(|y| (x.is_store() || y.is_store()) && accesses_may_alias(func, x, y, aliasing))
    };
    !(1..=MAX_PAIRS).contains(&(first.mems.len() * second.mems.len())) || first.mems.iter().any(collides)
}

pub fn accesses_may_alias(func: &Function, a: &MemOperand, b: &MemOperand, aliasing: Option<&Aliasing>) -> bool {
    let start = a.offset.min(b.offset);
    // How far an access reaches, counted from the lower of the two offsets.
    let reach = |access: &MemOperand| Some(access.size()?.saturating_add(access.offset.abs_diff(start)));
    match (a.base, b.base) {
        (x, y) if x == y && x != MemBase::Unknown => {
            let lower = if a.offset == start { a } else { b };
            a.size().and(b.size()).and(lower.size()).is_none_or(|size| size > a.offset.abs_diff(b.offset))
        }
        (MemBase::Value(x), MemBase::Value(y)) => {
            aliasing.is_none_or(|aliasing| !aliasing.are_apart(&func.ir, func.id, (x, reach(a)), (y, reach(b))))
        }
        (MemBase::Value(_), other) | (other, MemBase::Value(_)) if other.is_pseudo() => {
            other.may_alias_values(&func.frame)
        }
        _ => true,
    }
}
