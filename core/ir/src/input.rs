//! What a module remembers of the text that it was read from.

use rustc_hash::FxHashMap;
use support::Span;

#[derive(Clone, Debug, Default)]
pub(crate) struct Input {
    /// Where each `!name = ...` stands.
    pub named_metadata: FxHashMap<Box<str>, Span>,
    pub dropped_debug_info: Option<DroppedDebugInfo>,
}

#[derive(Clone, Debug)]
pub(crate) enum DroppedDebugInfo {
    /// The module states this version, or none.
    Version(u64),
    /// It breaks this rule.
    Broken(String),
}
