//! What still holds for an instruction that does the work of two: its flags, attributes and metadata.

use ir::{AttrValue, Attrs, Call, IntRange, Metadata, TailKind};
use ir_analysis::alias::Tags;
use ir_analysis::alias::tags::{self, Kinship};
use ir_analysis::values::{Range, Shapes};
use support::Arrange;

use crate::prelude::*;

/// Attributes that only promise something, so that a call can do without them.
#[rustfmt::skip]
const PROMISES: [&str; 32] = [
    "align", "allocalign", "allocptr", "captures", "cold", "dead_on_return", "dead_on_unwind", "dereferenceable",
    "dereferenceable_or_null", "hot", "inlinehint", "memory", "mustprogress", "noalias", "nocallback", "nodivergencesource",
    "nofpclass", "nofree", "nonnull", "norecurse", "noreturn", "nosync", "noundef", "nounwind", "range", "readnone",
    "readonly", "returned", "speculatable", "willreturn", "writable", "writeonly",
];

/// Weakens `kept`, which stays where it is, so that it can stand for `gone`.
pub fn stand_in(ir: &mut Module, kept: ValueId, gone: ValueId) {
    let Some(op) = ir.instruction(kept).map(|inst| inst.op) else { return };
    if matches!(op, Op::Add | Op::Sub | Op::Mul | Op::Shl) && ir.checked_part(gone, 0).is_some() {
        ir.flags_mut(kept).remove(Flags::POISONING);
    } else {
        ir.intersect_flags(kept, gone);
    }
    merge_call_attrs(ir, kept, gone);
    merge_attachments(ir, kept, gone, false);
}

/// Whether two instructions give the same wherever neither gives poison.
pub(crate) fn do_the_same(ir: &Module, a: ValueId, b: ValueId) -> bool {
    let (a, b) = (&ir[a], &ir[b]);
    let is_tail = |call: &Call| matches!(call.tail, Some(TailKind::Tail | TailKind::MustTail));
    let have_same_details = match (a.as_call(), b.as_call()) {
        (Some(a), Some(b)) => are_called_alike(a, b) && is_tail(a) == is_tail(b),
        _ => a.detail == b.detail,
    };
    (a.op, a.ty, a.flags - Flags::OPTIONAL) == (b.op, b.ty, b.flags - Flags::OPTIONAL)
        && (&a.operands, &a.blocks) == (&b.operands, &b.blocks)
        && have_same_details
}

/// Whether two calls differ in nothing but their operands and what they promise.
pub(crate) fn are_called_alike(a: &Call, b: &Call) -> bool {
    (a.calling_conv, &a.bundles) == (b.calling_conv, &b.bundles) && common_call(a, b).is_some()
}

pub(crate) fn merge_call_attrs(ir: &mut Module, kept: ValueId, gone: ValueId) {
    let call = |value| ir.instruction(value)?.as_call();
    if let Some(common) = call(kept).zip(call(gone)).and_then(|(a, b)| common_call(a, b)) {
        *ir.detail_mut(kept) = Detail::Call(Box::new(common));
    }
}

fn common_call(a: &Call, b: &Call) -> Option<Call> {
    Some(Call {
        attrs: common_attrs(&a.attrs, &b.attrs)?,
        result_attrs: common_attrs(&a.result_attrs, &b.result_attrs)?,
        arg_attrs: a.arg_attrs.iter().zip(&b.arg_attrs).map(|(a, b)| common_attrs(a, b)).collect::<Option<_>>()?,
        ..a.clone()
    })
}

/// `None` if they differ in more than promises.
fn common_attrs(a: &Attrs, b: &Attrs) -> Option<Attrs> {
    let split = |attrs: &Attrs| {
        let mut binding = attrs.clone();
        let copies_memory = attrs.has("byval");
        binding
            .retain(|it| it.is_string() || !PROMISES.contains(&&*it.name) || (copies_memory && &*it.name == "align"));
        binding
    };
    let mut common = split(a);
    if common != split(b) {
        return None;
    }
    for attr in a.as_slice() {
        let value = match (&attr.value, b.keyword(&attr.name)) {
            (ours, Some(theirs)) if ours == theirs => ours.clone(),
            (AttrValue::Int(x), Some(AttrValue::Int(y))) => AttrValue::Int(*x.min(y)),
            (AttrValue::Memory(x), Some(AttrValue::Memory(y))) => AttrValue::Memory(*x | *y),
            (AttrValue::Captures(x), Some(AttrValue::Captures(y))) => AttrValue::Captures(*x | *y),
            (AttrValue::FpClass(x), Some(AttrValue::FpClass(y))) if x.intersects(*y) => AttrValue::FpClass(*x & *y),
            (AttrValue::Range(x), Some(AttrValue::Range(y))) => {
                let both = Range::from(**x).union(&Range::from(**y));
                let (Some(lower), Some(upper)) = (both.lower.to_i128(), both.upper.to_i128()) else { continue };
                if both.is_full() {
                    continue;
                }
                AttrValue::Range(Box::new(IntRange { bits: x.bits, lower, upper }))
            }
            _ => continue,
        };
        common.insert(&attr.name, value);
    }
    Some(common)
}

/// Leaves on `kept` the metadata that holds for `gone` too. What speaks only of `kept`'s own execution stays, unless it
/// `moves`.
pub(crate) fn merge_attachments(ir: &mut Module, kept: ValueId, gone: ValueId, moves: bool) {
    // Without `!noundef`, a broken promise gives poison, which the users of `gone` did not get.
    let is_binding = !moves && ir.value_attachment(kept, "noundef").is_some();
    for (kind, ours) in ir[kept].attachments.iter().collect::<Vec<_>>() {
        let name = ir.kind_name(kind).to_owned();
        let stays = match &*name {
            "dbg" | "DIAssignID" | "invariant.group" | "llvm.preserve.access.index" | "mmra" | "prof" => true,
            "range" | "nonnull" | "align" => is_binding,
            "tbaa" | "alias.scope" | "noalias" | "noalias.addrspace" | "invariant.load" | "noundef" => !moves,
            "llvm.access.group" | "llvm.mem.parallel_loop_access" => !moves,
            "dereferenceable" | "dereferenceable_or_null" => !moves,
            _ => false,
        };
        if !stays {
            let common = ir[gone].attachments.get(kind).and_then(|theirs| common_node(ir, &name, theirs, ours));
            ir.attachments_mut(kept).set(kind, common);
        }
    }
    if let (Op::Load | Op::Store, Some(group)) = (ir[kept].op, ir.value_attachment(gone, "invariant.group")) {
        ir.set_attachment(kept, "invariant.group", Some(group));
    }
    let relaxations = [gone, kept].map(|inst| ir.value_attachment(inst, "mmra"));
    if relaxations != [None; 2] {
        let common = common_relaxations(ir, relaxations);
        ir.set_attachment(kept, "mmra", Some(common));
    }
}

/// The tags of an access that stands for two.
pub(crate) fn common_tags(ir: &mut Module, a: Tags, b: Tags) -> Tags {
    let mut common = |kind, a: Option<MdId>, b: Option<MdId>| common_node(ir, kind, a?, b?);
    Tags {
        ty: common("tbaa", a.ty, b.ty),
        fields: None,
        scopes: common("alias.scope", a.scopes, b.scopes),
        excluded_scopes: common("noalias", a.excluded_scopes, b.excluded_scopes),
        excluded_spaces: common("noalias.addrspace", a.excluded_spaces, b.excluded_spaces),
    }
}

/// The attachment of this kind that holds wherever `a` or `b` does. `None` for a kind whose meaning is not known.
pub fn common_node(ir: &mut Module, kind: &str, a: MdId, b: MdId) -> Option<MdId> {
    let members = |node: MdId| ir.md_operands(node).iter().flatten().copied().collect::<OrderedSet<MdId>>();
    let first = |node: MdId| ir.md_value(ir.md_operand(node, 0)?);
    let list: Vec<MdId> = match kind {
        "invariant.load" | "nonnull" | "noundef" | "nontemporal" | "nosanitize" => return Some(a),
        "alloc_token" | "captures" | "callee_type" => return (a == b).then_some(a),
        "align" | "dereferenceable" | "dereferenceable_or_null" => {
            return Some(if ir.as_uint(first(a)?) < ir.as_uint(first(b)?) { a } else { b });
        }
        "fpmath" => {
            let is_less = Predicate::FOlt.holds_for_floats(ir.as_float(first(a)?)?, ir.as_float(first(b)?)?);
            return Some(if is_less { a } else { b });
        }
        "tbaa" => return common_type_tag(ir, a, b),
        "range" => return united_ranges(ir, a, b),
        "noalias.addrspace" => return shared_ranges(ir, a, b),
        "noalias" | "llvm.mem.parallel_loop_access" => members(a).intersection(&members(b)).copied().collect(),
        "alias.scope" => {
            let has_domain_of = |node: MdId, scope: MdId| {
                members(node).iter().any(|&other| tags::domain_of(ir, other) == tags::domain_of(ir, scope))
            };
            let mut all = members(b);
            all.extend(members(a));
            all.retain(|&scope| has_domain_of(a, scope) && has_domain_of(b, scope));
            if all.is_empty() {
                return None;
            }
            all.into_iter().collect()
        }
        "llvm.access.group" => {
            let groups = |node| if members(node).is_empty() { OrderedSet::from_iter([node]) } else { members(node) };
            match groups(b).intersection(&groups(a)).copied().collect::<Vec<_>>() {
                shared if shared.len() < 2 => return shared.first().copied(),
                shared => shared,
            }
        }
        _ => return None,
    };
    // A scope that names itself may stand for the list of itself.
    let named = list.first().copied().filter(|&head| members(head).iter().eq(&list));
    named.or_else(|| Some(ir.tuple_of(&list)))
}

fn common_type_tag(ir: &mut Module, a: MdId, b: MdId) -> Option<MdId> {
    match tags::kinship(ir, a, b) {
        Kinship::Tag(tag) => Some(tag),
        // The root of the types is no type of an access.
        Kinship::Type { ty, .. } if ir.md_operands(ty).len() >= 2 => {
            let [offset, size] = [0, -1].map(|number| {
                let number = ir.i64(number);
                ir.intern_md(Metadata::Value(number))
            });
            let length = if tags::has_sizes(ir, ty) { 4 } else { 3 };
            Some(ir.tuple_of(&[ty, ty, offset, size][..length]))
        }
        _ => None,
    }
}

fn ranges_in(ir: &Module, node: MdId) -> Vec<Range> {
    let bound = |operand: Option<MdId>| ir.splat_int(ir.md_value(operand?)?);
    ir.md_operands(node).chunks_exact(2).filter_map(|pair| Some(Range::new(bound(pair[0])?, bound(pair[1])?))).collect()
}

fn node_of_ranges(ir: &mut Module, ranges: Vec<Range>) -> Option<MdId> {
    if ranges.first().is_none_or(Range::is_full) {
        return None;
    }
    let bounds: Vec<ValueId> =
        ranges.into_iter().flat_map(|it| [it.lower, it.upper]).map(|it| ir.scalar_int(it)).collect();
    Some(ir.tuple_of_values(&bounds))
}

fn united_ranges(ir: &mut Module, a: MdId, b: MdId) -> Option<MdId> {
    let mut pieces = [ranges_in(ir, b), ranges_in(ir, a)].concat();
    pieces.arrange_by(|x, y| x.lower.scmp(&y.lower));
    let mut united: Vec<Range> = Vec::new();
    let touch = |x: &Range, y: &Range| !x.intersect(y).is_empty() || x.upper == y.lower || x.lower == y.upper;
    for piece in pieces {
        match united.last_mut() {
            Some(last) if touch(last, &piece) => *last = last.union(&piece),
            _ => united.push(piece),
        }
    }
    // The last may wrap round to the first.
    if let [first, .., last] = &mut united[..]
        && touch(last, first)
    {
        *last = last.union(first);
        united.remove(0);
    }
    node_of_ranges(ir, united)
}

fn shared_ranges(ir: &mut Module, a: MdId, b: MdId) -> Option<MdId> {
    let (ours, theirs) = (ranges_in(ir, a), ranges_in(ir, b));
    let shared = ours.iter().flat_map(|x| theirs.iter().map(|y| x.intersect(y))).filter(|it| !it.is_empty());
    node_of_ranges(ir, shared.collect())
}

/// The `!mmra` tags whose prefix both know.
pub(crate) fn common_relaxations(ir: &mut Module, nodes: [Option<MdId>; 2]) -> MdId {
    let prefix = |tag: MdId| ir.md_string(ir.md_operand(tag, 0)?);
    let [a, b] = nodes.map(|node| match node {
        Some(tag) if prefix(tag).is_some() => OrderedSet::from_iter([tag]),
        Some(list) => ir.md_operands(list).iter().flatten().copied().collect(),
        None => OrderedSet::default(),
    });
    let is_shared = |&&tag: &&MdId| [&a, &b].iter().all(|tags| tags.iter().any(|&other| prefix(other) == prefix(tag)));
    let shared: Vec<MdId> = a.iter().chain(&b).filter(is_shared).copied().collect();
    ir.tuple_of(&shared)
}

/// Whether the first two operands can change places.
pub fn commutes(ir: &Module, inst: ValueId) -> bool {
    use intrinsic::*;
    match ir.intrinsic(inst) {
        Some(MAXNUM | MINNUM | MAXIMUM | MINIMUM | MAXIMUMNUM | MINIMUMNUM | FMA | FMULADD) => true,
        Some(SMAX | SMIN | UMAX | UMIN | SADD_SAT | UADD_SAT) => true,
        Some(SADD_WITH_OVERFLOW | UADD_WITH_OVERFLOW | SMUL_WITH_OVERFLOW | UMUL_WITH_OVERFLOW) => true,
        Some(SMUL_FIX | UMUL_FIX | SMUL_FIX_SAT | UMUL_FIX_SAT) => true,
        _ => ir[inst].op.is_commutative(),
    }
}

/// Adds the members of `list` to an attachment that is a list, such as `!noalias`.
pub fn extend_list(ir: &mut Module, inst: ValueId, kind: &str, list: MdId) {
    let joined = ir.value_attachment(inst, kind).map_or(list, |old| {
        let all: OrderedSet<MdId> = ir.md_operands(old).iter().chain(ir.md_operands(list)).flatten().copied().collect();
        ir.tuple_of(&Vec::from_iter(all))
    });
    ir.set_attachment(inst, kind, Some(joined));
}
