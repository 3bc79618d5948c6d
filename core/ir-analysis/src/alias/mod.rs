//! Whether two places in memory overlap, and what an instruction may do to a place.
//!
//! ```text
//! let alias = Rules::new(function, cx).on(ir, &dominators);
//! alias.overlap(a, b) == Overlap::Never
//! alias.mod_ref(call, Location::of(ir, load)?).writes()
//! ```
//!
//! Reasoning from the pointers themselves is always there. llc adds type tags, scopes and the target's rules at places in
//! its pipeline, so each of those counts only if the part of the pipeline that runs holds that place.

mod captures;
mod linear;
mod location;
mod mod_ref;
mod objects;
mod offsets;
mod query;
pub mod tags;

use std::cell::RefCell;

use ir::{CaptureParts, GlobalId, Module, ValueId};
pub use location::{Location, Size};
pub use objects::{comes_from_outside, identified_objects, is_identified, is_local, unknown_origin, without_casts};
use rustc_hash::FxHashMap;
use support::Flag;
use support::flags::Spec;
pub use tags::Tags;

use crate::values::Scope;
use crate::{Context, Dominators};

const NO_POINTERS: Flag<bool> =
    Flag::switch("disable-basic-aa", false, "Keeps the IR passes from telling accesses apart by their pointers.");
const ADVANCING_PHIS: Flag<bool> =
    Flag::switch("basic-aa-recphi", true, "Follows a pointer that advances in a loop back to its start.");
const SEPARATE_STORAGE: Flag<bool> =
    Flag::switch("basic-aa-separate-storage", true, "Trusts the separate_storage bundles of llvm.assume.");
const TYPE_TAGS: Flag<bool> = Flag::switch("enable-tbaa", true, "Tells accesses apart by their !tbaa.");
const SCOPES: Flag<bool> =
    Flag::switch("enable-scoped-noalias", true, "Tells accesses apart by their !alias.scope and !noalias.");
const MAX_USES: Flag<u32> = Flag::count(
    "capture-tracking-max-uses-to-explore",
    DEFAULT_MAX_USES,
    "A pointer with more uses than this is taken to escape.",
);
const DEFAULT_MAX_USES: u32 = 100;
pub const FLAGS: &[Spec] =
    &[NO_POINTERS.spec, ADVANCING_PHIS.spec, SEPARATE_STORAGE.spec, TYPE_TAGS.spec, SCOPES.spec, MAX_USES.spec];

/// [Provided](Context::provide) when `!tbaa` counts.
pub struct UsesTypeTags;
/// Provided when `!alias.scope` and `!noalias` count.
pub struct UsesScopes;

/// What the target knows of its address spaces. These answers are the same for every CPU.
#[derive(Clone, Copy)]
pub struct Hooks {
    pub are_apart: fn(&Module, ValueId, ValueId) -> bool,
    /// Whether nothing ever writes where a pointer points.
    pub is_constant: fn(&Module, ValueId) -> bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    Never,
    Unknown,
    /// They overlap, and may start at different places. If one lies within the other, this is how far the second starts
    /// after the first.
    Partly(Option<i64>),
    SameStart,
}

/// What the answers for one function may draw on. It borrows no module, so a pass can keep it while it edits.
#[derive(Clone, Copy)]
pub struct Rules {
    function: GlobalId,
    uses_pointers: bool,
    follows_advancing_phis: bool,
    trusts_separate_storage: bool,
    uses_type_tags: bool,
    uses_scopes: bool,
    target: Option<Hooks>,
    max_uses: usize,
    /// Whether an object still counts as private before the first place where it escapes.
    dates_escapes: bool,
}

impl Rules {
    /// Nothing but the pointers.
    pub fn basic(function: GlobalId) -> Rules {
        Rules {
            function,
            uses_pointers: true,
            follows_advancing_phis: true,
            trusts_separate_storage: true,
            uses_type_tags: false,
            uses_scopes: false,
            target: None,
            max_uses: DEFAULT_MAX_USES as usize,
            dates_escapes: false,
        }
    }

    pub fn new(function: GlobalId, cx: &Context) -> Rules {
        Rules {
            uses_pointers: !cx.get(NO_POINTERS),
            follows_advancing_phis: cx.get(ADVANCING_PHIS),
            trusts_separate_storage: cx.get(SEPARATE_STORAGE),
            uses_type_tags: cx.get(TYPE_TAGS) && cx.hooks_if_any::<UsesTypeTags>().is_some(),
            uses_scopes: cx.get(SCOPES) && cx.hooks_if_any::<UsesScopes>().is_some(),
            target: cx.hooks_if_any::<Hooks>().map(|hooks| *hooks),
            max_uses: cx.get(MAX_USES) as usize,
            ..Rules::basic(function)
        }
    }

    pub fn without_tags(self) -> Rules {
        Rules { uses_type_tags: false, uses_scopes: false, ..self }
    }

    /// Lets an object count as private until it first escapes. This needs dominators.
    pub fn dating_escapes(self) -> Rules {
        Rules { dates_escapes: true, ..self }
    }

    /// This costs nothing, so it may be done for each question.
    pub fn on<'a>(self, ir: &'a Module, dominators: impl Into<Option<&'a Dominators>>) -> Alias<'a> {
        let scope = Scope { dominators: dominators.into(), ..Scope::default() }.assuming();
        Alias { ir, rules: self, scope, escapes: RefCell::default() }
    }
}

pub struct Alias<'a> {
    ir: &'a Module,
    rules: Rules,
    scope: Scope<'a>,
    /// What gets out of each local object that was asked about, and a place that comes before all that lets it out.
    escapes: RefCell<FxHashMap<ValueId, (CaptureParts, Option<ValueId>)>>,
}

impl Alias<'_> {
    pub fn overlap(&self, a: Location, b: Location) -> Overlap {
        self.overlap_at(a, b, None)
    }

    pub fn are_apart(&self, a: Location, b: Location) -> bool {
        self.overlap(a, b) == Overlap::Never
    }

    /// Assumptions that hold at `place` count too.
    fn overlap_at(&self, a: Location, b: Location, place: Option<ValueId>) -> Overlap {
        match query::Query::new(self, place).overlap(a.into(), b.into()) {
            Overlap::Unknown if self.tags_are_apart(a.tags, b.tags) => Overlap::Never,
            overlap => overlap,
        }
    }

    fn tags_are_apart(&self, a: Tags, b: Tags) -> bool {
        (self.rules.uses_scopes && a.scopes_exclude(self.ir, b))
            || (self.rules.uses_type_tags && tags::types_are_apart(self.ir, a.ty, b.ty))
    }
}
