//! Masks that loads can apply themselves, by extending with zeros.

use super::common::*;
use crate::Load;

fn can_zero_extend(d: &Dag, load: &Load, memory: Ty) -> bool {
    d.legal.extending_load(Extension::Zero, d.ty(load.node), memory) == Action::Legal
}

fn extend_with_zeros(c: &Combiner, load: &Load) -> Value {
    let at = c.d.at(load.node);
    at.extending_load(Extension::Zero, c.d.ty(load.node), load.chain, load.address, load.memory_ty, load.mem)
}

/// A mask that keeps all that was loaded, of a load or of a lane of one => nothing
pub(super) fn mask_covers_load(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [masked, mask]) = (c.d, c.d.first_args(node));
    let loaded = match d.as_op(masked, Op::ExtractVectorElt) {
        Some([vector]) if d.ty(masked).width() == bits_of(d, vector) => vector,
        _ => masked,
    };
    let load = d.as_load(loaded).filter(|_| loaded.index == 0)?;
    let keeps_all = |k: Int| k.trailing_ones() >= load.memory_ty.scalar_bits();
    need!(d.scalars(mask)?.iter().all(|&lane| d.is_undef(lane) || d.int(lane).is_some_and(keeps_all)));
    need!(match load.extension {
        Some(Extension::Any) => can_zero_extend(d, &load, load.memory_ty),
        Some(Extension::Sign) => false,
        Some(Extension::Zero) | None => true,
    });
    c.replace(node, [masked]);
    if load.extension == Some(Extension::Any) {
        let new = extend_with_zeros(c, &load);
        c.replace(load.node, [new, new.result(1)]);
    }
    Some(node.into())
}

/// A load whose high bits are masked away may as well clear them.
pub(super) fn load_with_zeros(c: &Combiner, node: Node) -> Option<Value> {
    let (d, [loaded, mask]) = (c.d, c.d.first_args(node));
    let load = d.as_load(loaded)?;
    need!(load.extension? == Extension::Any || load.extension? == Extension::Sign && d.has_one_use(loaded));
    need!(d.are_bits_zero(mask, &!Int::low_ones(bits_of(d, mask), load.memory_ty.scalar_bits())));
    need!(!c.has_legal_operations() && load.mem.is_simple() || can_zero_extend(d, &load, load.memory_ty));
    let new = extend_with_zeros(c, &load);
    c.revisit(node);
    c.replace(load.node, [new, new.result(1)]);
    Some(node.into())
}

/// (load a | load b) & 0xff => zextload a | zextload b, through any tree of logic
pub(super) fn mask_into_loads(c: &Combiner, node: Node) -> Option<Value> {
    let d = c.d;
    take!(d, node, (And tree {mask (Int k)}));
    need!(c.has_legal_types() && k.is_mask() && d.op(tree) != Op::Load);
    let leaves = Leaves::of(c, node, &k).filter(|it| !it.loads.is_empty())?;
    // The new `and` is a user too, so it has to be given its operand back.
    let mask_uses_of = |value: Value| {
        let masked = d.at(value).and(value, mask);
        d.replace_value(value, masked);
        if d.op(masked) == Op::And { d.with_args(masked.node, &[value, mask]) } else { masked.node }
    };
    if let Some(other) = leaves.other {
        mask_uses_of(other.into());
    }
    for logic in leaves.with_wide_constants {
        let [a, b] = d.first_args(logic);
        let is_and = d.op(logic) == Op::And;
        if is_and && (d.int(a).is_none() || d.int(b).is_none()) {
            continue;
        }
        let cut = |value| if d.int(value).is_some() { d.at(value).and(value, mask) } else { value };
        let (a, b) = (if is_and { a } else { cut(a) }, cut(b));
        d.with_args(logic, &if d.int(a).is_some() && d.int(b).is_none() { [b, a] } else { [a, b] });
    }
    for load in leaves.loads {
        if let Some(narrow) = c.narrow_load(mask_uses_of(load.into())) {
            c.replace(load, [narrow, narrow.result(1)]);
        }
    }
    d.replace_node(node, d.arg(node, 0).node);
    Some(node.into())
}

/// What a tree of logic is made of.
#[derive(Default)]
struct Leaves {
    loads: Vec<Node>,
    with_wide_constants: Vec<Node>,
    /// There may be one leaf that needs the mask.
    other: Option<Node>,
}

impl Leaves {
    fn of(c: &Combiner, root: Node, mask: &Int) -> Option<Leaves> {
        let (d, kept, mut leaves) = (c.d, Ty::int(mask.trailing_ones()), Leaves::default());
        let mut pending = vec![(root, 1), (root, 0)];
        while let Some((user, slot)) = pending.pop() {
            let value = d.arg(user, slot);
            if let Some(k) = d.int(value) {
                if !k.is_subset_of(mask) && !leaves.with_wide_constants.contains(&user) {
                    leaves.with_wide_constants.push(user);
                }
                continue;
            }
            need!(d.has_one_use(value));
            match d.op(value) {
                Op::And | Op::Or | Op::Xor => pending.extend([(value.node, 1), (value.node, 0)]),
                Op::ZeroExtend if bits_of(d, d.arg(value, 0)) <= kept.width() => {}
                Op::AssertZext if d.named_type(d.arg(value, 1))?.bits() <= kept.bits() => {}
                Op::Load => {
                    let load = d.as_load(value)?;
                    need!(c.can_narrow_load(&load, Some(Extension::Zero), kept, 0));
                    if load.extension != Some(Extension::Zero) || kept.bits() < load.memory_ty.bits() {
                        leaves.loads.push(load.node);
                    }
                }
                _ => {
                    let results = d.types(value).iter().filter(|&&ty| ty != Ty::OTHER && ty != Ty::GLUE).count();
                    need!(results == 1 && leaves.other.replace(value.node).is_none());
                }
            }
        }
        Some(leaves)
    }
}
