//! Whether two instructions may touch the same memory. When llc starts from MIR it reasons from the IR's pointers alone.
//! Scopes, type tags and address spaces count only if it has come through the IR passes that add them.

use std::cell::{Cell, RefCell};

pub use ir_analysis::alias::identified_objects;
use ir_analysis::alias::{Location, Rules, Size, Tags, unknown_origin};
use mir::ir::ValueId;
use mir::{AliasInfo, Function, Inst, MemBase, MemOperand};
use rustc_hash::FxHashMap;

/// With more pairs of memory operands than this, two instructions are taken to alias.
const MAX_PAIRS: usize = 16;

/// A pointer, how many bytes from it are accessed if that is known, and the tags of the access.
type Reach = (ValueId, Option<u64>, Tags);

/// Remembers what has been worked out about one function's IR, which no machine pass changes.
#[derive(Default)]
pub struct Aliasing {
    rules: Option<Rules>,
    answers: RefCell<FxHashMap<[Reach; 2], bool>>,
    last: Cell<Option<([Reach; 2], bool)>>,
}

impl Aliasing {
    pub fn with(rules: Rules) -> Aliasing {
        Aliasing { rules: Some(rules), ..Aliasing::default() }
    }

    /// The same for a pass that does not look at tags.
    pub fn without_tags(&self) -> Aliasing {
        Aliasing { rules: self.rules.map(Rules::without_tags), ..Aliasing::default() }
    }

    /// Without a size, an access may reach anywhere in its object.
    fn are_apart(&self, func: &Function, a: Reach, b: Reach) -> bool {
        let [a, b] = by_origins(func, a, b).unwrap_or([a, b]);
        let location =
            |(pointer, size, tags): Reach| Location { pointer, size: size.map_or(Size::Anywhere, Size::Exactly), tags };
        let rules = self.rules.unwrap_or_else(|| Rules::basic(func.id));
        let ask = || rules.on(&func.ir, None).are_apart(location(a), location(b));
        if let Some((_, answer)) = self.last.get().filter(|last| last.0 == [a, b]) {
            return answer;
        }
        let answer = *self.answers.borrow_mut().entry([a, b]).or_insert_with(ask);
        self.last.set(Some(([a, b], answer)));
        answer
    }
}

/// The question that all accesses to these two objects share, if their places in them do not matter. What an assumption
/// says depends on where it is asked.
fn by_origins(func: &Function, a: Reach, b: Reach) -> Option<[Reach; 2]> {
    let whole = |(pointer, size, tags): Reach| {
        Some((unknown_origin(&func.ir, pointer).filter(|_| size != Some(0))?, None, tags))
    };
    let (a, b) = (whole(a)?, whole(b)?);
    (a.0 != b.0 && func.ir.global_named("llvm.assume").is_none()).then_some([a, b])
}

fn tags_of(mem: &MemOperand) -> Tags {
    let AliasInfo { tbaa: ty, scope: scopes, no_alias: excluded_scopes, no_alias_address_space: excluded_spaces } =
        mem.alias;
    Tags { ty, fields: None, scopes, excluded_scopes, excluded_spaces }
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

pub(crate) fn accesses_may_alias(func: &Function, a: &MemOperand, b: &MemOperand, aliasing: Option<&Aliasing>) -> bool {
    let start = a.offset.min(b.offset);
    // How far an access reaches, counted from the lower of the two offsets.
    let reach = |access: &MemOperand| Some(access.size()?.saturating_add(access.offset.abs_diff(start)));
    match (a.base, b.base) {
        (x, y) if x == y && x != MemBase::Unknown => {
            let lower = if a.offset == start { a } else { b };
            a.size().and(b.size()).and(lower.size()).is_none_or(|size| size > a.offset.abs_diff(b.offset))
        }
        (MemBase::Value(x), MemBase::Value(y)) => aliasing
            .is_none_or(|aliasing| !aliasing.are_apart(func, (x, reach(a), tags_of(a)), (y, reach(b), tags_of(b)))),
        (MemBase::Value(_), other) | (other, MemBase::Value(_)) if other.is_pseudo() => {
            other.may_alias_values(&func.frame)
        }
        _ => true,
    }
}
