//! The numbers that metadata nodes are printed with. LLVM ignores those of the input and counts nodes as it meets them.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::{Attachments, GlobalId, GlobalKind, MdId, Metadata, Module, ValueKind};

/// Compute it once with [`Module::md_slots`], and call [`MdSlots::set_machine_nodes`] for each machine function.
#[derive(Clone, Debug, Default)]
pub struct MdSlots {
    nodes: IndexSet<MdId, FxBuildHasher>,
    in_module: usize,
}

impl MdSlots {
    /// By rising number.
    pub fn nodes(&self) -> impl Iterator<Item = MdId> {
        self.nodes.iter().copied()
    }

    pub fn get(&self, md: MdId) -> Option<u32> {
        self.nodes.get_index_of(&md).map(|slot| slot as u32)
    }

    /// Numbers the nodes that only a machine function refers to, in place of those of the last one. `roots` are the
    /// `!tbaa`, `!alias.scope` and `!noalias` of each memory operand, in that order.
    pub fn set_machine_nodes(&mut self, module: &Module, roots: impl IntoIterator<Item = MdId>) {
        self.nodes.truncate(self.in_module);
        for root in roots {
            self.add(module, root);
        }
    }

    /// What goes under `machineMetadataNodes`, by rising number.
    pub fn machine_nodes(&self) -> impl Iterator<Item = MdId> {
        self.nodes.as_slice()[self.in_module..].iter().copied()
    }

    pub(super) fn module_nodes(&self) -> impl Iterator<Item = MdId> {
        self.nodes.iter().take(self.in_module).copied()
    }

    fn add(&mut self, module: &Module, root: MdId) {
        if self.nodes.contains(&root) {
            return;
        }
        let mut stack = vec![root];
        while let Some(md) = stack.pop() {
            let content = module.md(md);
            if content.is_node() && !matches!(content, Metadata::Expression(_)) && self.nodes.insert(md) {
                stack.extend(content.children().into_iter().rev());
            }
        }
    }

    fn add_attachments(&mut self, module: &Module, attachments: &Attachments) {
        for &(_, node) in &attachments.0 {
            self.add(module, node);
        }
    }

    fn add_function(&mut self, module: &Module, function: GlobalId) {
        self.add_attachments(module, &module.global(function).attachments);
        for (_, inst) in module.instructions(function) {
            for &operand in inst.records.iter().flat_map(|record| &record.operands) {
                self.add(module, operand);
            }
            for &operand in &inst.operands {
                if let ValueKind::Metadata(md) = module.value(operand).kind {
                    self.add(module, md);
                }
            }
            self.add_attachments(module, &inst.attachments);
        }
    }
}

impl Module {
    /// The numbers that [`Module::print`] gives to the nodes.
    pub fn md_slots(&self) -> MdSlots {
        self.md_slots_in(self.functions().map(|(function, _)| function))
    }

    /// The numbers if the module had only these functions.
    pub(super) fn md_slots_in(&self, functions: impl IntoIterator<Item = GlobalId>) -> MdSlots {
        let mut slots = MdSlots::default();
        if self.nodes.is_empty() {
            return slots;
        }
        for (_, global) in self.globals().filter(|(_, global)| !matches!(global.kind, GlobalKind::Function(_))) {
            slots.add_attachments(self, &global.attachments);
        }
        for &node in self.named_metadata.values().flatten() {
            slots.add(self, node);
        }
        for function in functions {
            slots.add_function(self, function);
        }
        slots.in_module = slots.nodes.len();
        slots
    }
}
