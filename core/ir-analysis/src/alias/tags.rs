//! The metadata that tells accesses apart: types (`!tbaa`) and scopes (`!alias.scope`, `!noalias`).

use ir::{MdId, Module, ValueId};

/// Metadata can form a cycle.
const MAX_STEPS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Tags {
    pub ty: Option<MdId>,
    pub fields: Option<MdId>,
    pub scopes: Option<MdId>,
    pub excluded_scopes: Option<MdId>,
    pub excluded_spaces: Option<MdId>,
}

impl Tags {
    /// The kind of attachment for each field.
    pub const KINDS: [&str; 5] = ["tbaa", "tbaa.struct", "alias.scope", "noalias", "noalias.addrspace"];

    pub fn of(ir: &Module, inst: ValueId) -> Tags {
        let [ty, fields, scopes, excluded_scopes, excluded_spaces] =
            Tags::KINDS.map(|kind| ir.value_attachment(inst, kind));
        Tags { ty, fields, scopes, excluded_scopes, excluded_spaces }
    }

    pub fn attach(self, ir: &mut Module, inst: ValueId) {
        let nodes = [self.ty, self.fields, self.scopes, self.excluded_scopes, self.excluded_spaces];
        for (kind, node) in Tags::KINDS.into_iter().zip(nodes) {
            ir.set_attachment(inst, kind, node);
        }
    }

    /// Whether, in some domain, one rules out every scope that the other is in.
    pub(super) fn scopes_exclude(self, ir: &Module, other: Tags) -> bool {
        [(self, other), (other, self)].into_iter().any(|(inside, outside)| {
            let (Some(scopes), Some(excluded)) = (inside.scopes, outside.excluded_scopes) else { return false };
            let (scopes, excluded) = (ir.md_operands(scopes), ir.md_operands(excluded));
            let domain = |scope: &Option<MdId>| domain_of(ir, (*scope)?);
            scopes.iter().filter_map(domain).any(|shared| {
                scopes.iter().filter(|scope| domain(scope) == Some(shared)).all(|scope| excluded.contains(scope))
            })
        })
    }
}

pub fn domain_of(ir: &Module, scope: MdId) -> Option<MdId> {
    node_at(ir, scope, 1)
}

fn node_at(ir: &Module, node: MdId, index: usize) -> Option<MdId> {
    ir.md_operand(node, index).filter(|&operand| ir.md(operand).is_node())
}

fn number_at(ir: &Module, node: MdId, index: usize) -> u64 {
    ir.md_operand(node, index).and_then(|operand| ir.md_uint(operand)).unwrap_or(0)
}

/// A type is `!{name, (field, offset)...}`, or else `!{parent, size, name, (field, offset, size)...}`.
pub fn has_sizes(ir: &Module, ty: MdId) -> bool {
    ir.md_operands(ty).len() >= 3 && node_at(ir, ty, 0).is_some()
}

fn fields(ir: &Module, ty: MdId) -> impl Iterator<Item = (MdId, u64)> {
    let (first, step) = if has_sizes(ir, ty) { (3, 3) } else { (1, 2) };
    let places = (first..ir.md_operands(ty).len()).step_by(step);
    places.filter_map(move |at| Some((node_at(ir, ty, at)?, number_at(ir, ty, at + 1))))
}

fn ancestors(ir: &Module, ty: MdId) -> impl Iterator<Item = MdId> {
    std::iter::successors(Some(ty), |&ty| node_at(ir, ty, usize::from(!has_sizes(ir, ty)))).take(MAX_STEPS)
}

fn holds_type(ir: &Module, outer: MdId, inner: MdId) -> bool {
    let mut found = indexmap::IndexSet::<_, rustc_hash::FxBuildHasher>::from_iter([outer]);
    let mut done = 0;
    while let Some(&ty) = found.get_index(done) {
        found.extend(fields(ir, ty).map(|(field, _)| field));
        done += 1;
    }
    found.contains(&inner)
}

/// An access to the member of type `accessed` at `offset` in an object of type `base`.
#[derive(Clone, Copy)]
struct Path {
    tag: MdId,
    base: MdId,
    accessed: MdId,
    offset: u64,
    has_sizes: bool,
}

/// What two accesses have in common.
#[derive(Clone, Copy, PartialEq)]
pub enum Kinship {
    /// Their types have different roots, so nothing is known.
    None,
    /// This tag describes both.
    Tag(MdId),
    /// Both are accesses of this type.
    Type { ty: MdId, may_overlap: bool },
}

impl Path {
    fn of(ir: &Module, tag: MdId) -> Option<Path> {
        let (base, accessed) = (node_at(ir, tag, 0)?, node_at(ir, tag, 1)?);
        let has_sizes = ir.md_operands(tag).len() >= 4 && has_sizes(ir, accessed);
        Some(Path { tag, base, accessed, offset: number_at(ir, tag, 2), has_sizes })
    }

    /// `None` unless the object of `inner` may be a part of this one's.
    fn around(self, ir: &Module, inner: Path, common: MdId) -> Option<Kinship> {
        let by_type = |may_overlap| Kinship::Type { ty: common, may_overlap };
        if self.base == common && self.accessed == common {
            return Some(by_type(true));
        }
        let descend = |&(ty, offset): &(MdId, u64)| {
            if self.has_sizes && ty == self.accessed {
                return None;
            }
            let (field, start) = fields(ir, ty).take_while(|&(_, start)| start <= offset).last()?;
            Some((field, offset - start))
        };
        let mut members = std::iter::successors(Some((self.base, self.offset)), descend).take(MAX_STEPS);
        match members.find(|&(ty, _)| ty == inner.base) {
            Some((ty, offset)) if offset == inner.offset || ty == self.accessed || ty == inner.accessed => {
                Some(Kinship::Tag(inner.tag))
            }
            Some(_) => Some(by_type(false)),
            None => (self.has_sizes && holds_type(ir, self.accessed, inner.base)).then(|| by_type(true)),
        }
    }
}

pub fn kinship(ir: &Module, a: MdId, b: MdId) -> Kinship {
    if a == b {
        return Kinship::Tag(a);
    }
    let (Some(a), Some(b)) = (Path::of(ir, a), Path::of(ir, b)) else { return Kinship::None };
    let Some(common) = ancestors(ir, a.accessed).find(|&ty| ancestors(ir, b.accessed).any(|other| other == ty)) else {
        return Kinship::None;
    };
    a.around(ir, b, common)
        .or_else(|| b.around(ir, a, common))
        .unwrap_or(Kinship::Type { ty: common, may_overlap: false })
}

pub(super) fn types_are_apart(ir: &Module, a: Option<MdId>, b: Option<MdId>) -> bool {
    a.zip(b).is_some_and(|(a, b)| matches!(kinship(ir, a, b), Kinship::Type { may_overlap: false, .. }))
}

/// Whether the tag says that the memory never changes.
pub(super) fn is_immutable(ir: &Module, tag: Option<MdId>) -> bool {
    let path = tag.and_then(|tag| Path::of(ir, tag));
    path.is_some_and(|path| number_at(ir, path.tag, if path.has_sizes { 4 } else { 3 }) & 1 != 0)
}
