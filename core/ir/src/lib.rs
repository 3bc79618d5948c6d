//! LLVM IR: the model that passes change, with its parser, printer and verifier.
//!
//! Everything lives in tables of one [`Module`] and is named by a `Copy` handle. Types, constants and metadata that is
//! not `distinct` are uniqued, so two handles are equal exactly when LLVM's two pointers are.
//! Handles are never reused, so an erased instruction can still be read and named.

mod attrs;
mod builder;
mod debug;
mod expression;
mod fold;
mod global;
mod input;
mod intrinsics;
mod layout;
mod merged_location;
mod metadata;
mod model;
mod names;
mod number;
mod parse;
mod pointer;
mod print;
mod slots;
mod types;
mod upgrade;
mod verify;

use cranelift_entity::{PrimaryMap, entity_impl};
use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

pub use attrs::*;
pub use builder::*;
pub use debug::*;
pub use expression::*;
pub use global::*;
use input::{DroppedDebugInfo, Input};
pub use intrinsics::*;
pub use layout::*;
pub use metadata::*;
pub use model::*;
pub use names::*;
pub use number::*;
pub use parse::MachineMetadata;
pub use pointer::*;
pub use slots::*;
pub use types::*;
pub use upgrade::{Expansion, Upgrade};
pub use verify::{NO_VERIFIER, require};

/// Stands for a metadata node that has no number. LLVM prints its address, which differs from run to run.
pub const NODE_ADDRESS: &str = "<0x0>";

/// A function, variable or alias.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GlobalId(u32);
entity_impl!(GlobalId, "global");

/// Any value: a global, an argument, an instruction or a constant.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ValueId(u32);
entity_impl!(ValueId, "value");

/// A basic block of any function.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BlockId(u32);
entity_impl!(BlockId, "ir-block");

/// A metadata node, string or wrapped value. This is not the `N` of `!N`; see [`MdSlots`].
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MdId(u32);
entity_impl!(MdId, "md");

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TypeId(u32);
entity_impl!(TypeId, "type");

#[derive(Clone, Debug, Default)]
pub struct Module {
    /// What `; ModuleID` says: the path of the input.
    pub id: String,
    /// `source_filename`. When it is absent, `id` stands for it.
    pub source_filename: Option<String>,
    /// Empty if the text names none.
    pub triple: String,
    /// The lines of `module asm`, each ended by a newline.
    pub inline_asm: String,
    input: Input,
    layout: DataLayout,
    intrinsics: Intrinsics,
    types: Types,
    values: PrimaryMap<ValueId, Value>,
    constants: FxHashMap<(TypeId, Constant), ValueId>,
    metadata_values: FxHashMap<MdId, ValueId>,
    inline_asm_values: FxHashMap<InlineAsm, ValueId>,
    /// The nodes that name each value.
    metadata_users: FxHashMap<ValueId, Vec<MdId>>,
    /// Rises with each access that may change an instruction, a function or a local name.
    edits: u64,
    record_index: Option<RecordIndex>,
    blocks: PrimaryMap<BlockId, BasicBlock>,
    globals: PrimaryMap<GlobalId, Global>,
    /// Those that are not erased, in the order of the text within each kind.
    global_order: Vec<GlobalId>,
    /// The last number that was added to a global's name to make it unique.
    last_global_suffix: u32,
    globals_by_name: FxHashMap<Box<str>, GlobalId>,
    globals_by_number: FxHashMap<u32, GlobalId>,
    /// The selection kind of each comdat.
    comdats: FxHashMap<Box<str>, &'static str>,
    nodes: PrimaryMap<MdId, Node>,
    uniqued_nodes: FxHashMap<Metadata, MdId>,
    nodes_by_number: FxHashMap<u32, MdId>,
    named_metadata: IndexMap<Box<str>, Vec<MdId>, FxBuildHasher>,
    /// Kinds of attachment that LLVM does not predefine, in order of first mention.
    custom_kinds: Vec<Box<str>>,
    /// Sync scopes after the two predefined ones.
    sync_scopes: Vec<Box<str>>,
}
