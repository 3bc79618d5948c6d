//! Drops debug information that is outdated or broken.

use rustc_hash::FxHashMap;

use crate::{DroppedDebugInfo, MdId, MdKind, Metadata, Module, ValueKind};

const DEBUG_INFO_VERSION: u64 = 3;
/// How deep locations are looked for in the properties of a loop.
const MAX_LOOP_DEPTH: u32 = 16;

impl Module {
    pub(super) fn upgrade_debug_info(&mut self) {
        let reason = match self.module_flag_uint("Debug Info Version").unwrap_or(0) {
            DEBUG_INFO_VERSION => match self.check_debug_info() {
                Ok(()) => return,
                Err(error) => DroppedDebugInfo::Broken(error.message.clone()),
            },
            version => DroppedDebugInfo::Version(version),
        };
        if self.strip_debug_info() {
            self.input.dropped_debug_info = Some(reason);
        }
    }

    /// What llc warns of while it reads this module.
    pub fn input_warnings(&self) -> String {
        match &self.input.dropped_debug_info {
            Some(DroppedDebugInfo::Version(version)) => {
                format!("warning: ignoring debug info with an invalid version ({version}) in {}\n", self.id)
            }
            Some(DroppedDebugInfo::Broken(rule)) => {
                format!("{rule}\nwarning: ignoring invalid debug info in {}\n", self.id)
            }
            None => String::new(),
        }
    }

    /// Tells whether there was any.
    fn strip_debug_info(&mut self) -> bool {
        let lists = self.named_metadata.len();
        self.named_metadata.retain(|name, _| !name.starts_with("llvm.dbg.") && &**name != "llvm.gcov");
        let mut had_any = self.named_metadata.len() < lists;
        for global in self.globals.values_mut() {
            had_any |= global.attachments.get(MdKind::DBG).is_some();
            global.attachments.set(MdKind::DBG, None);
        }
        for value in self.values.values_mut() {
            if let ValueKind::Instruction(inst) = &mut value.kind {
                had_any |= inst.is_placed() && inst.loc().is_some();
                inst.attachments.set(MdKind::DBG, None);
                inst.records.clear();
            }
        }
        for kind in ["heapallocsite", "DIAssignID"] {
            self.rewrite_attachments(kind, |_, _| None);
        }
        self.rewrite_attachments("llvm.loop", |module, old| {
            module.without_locations(old, 0, &mut FxHashMap::default())
        });
        had_any
    }

    /// A loop's node, or one of its properties, without the locations in it. `None` if nothing else is left.
    fn without_locations(&mut self, old: MdId, depth: u32, done: &mut FxHashMap<MdId, Option<MdId>>) -> Option<MdId> {
        if self.location(old).is_some() {
            return None;
        }
        if let Some(&known) = done.get(&old) {
            return known;
        }
        if depth == MAX_LOOP_DEPTH {
            return Some(old);
        }
        done.insert(old, Some(old));
        let operands = self.md_operands(old).to_vec();
        let names_itself = operands.first() == Some(&Some(old));
        let rest = &operands[usize::from(names_itself)..];
        let strip = |operand: &Option<MdId>| match *operand {
            Some(operand) => self.without_locations(operand, depth + 1, done).map(Some),
            None => Some(None),
        };
        let mut kept: Vec<_> = rest.iter().filter_map(strip).collect();
        let new = if kept == rest {
            Some(old)
        } else if kept.is_empty() {
            None
        } else if self.is_distinct(old) {
            if names_itself {
                kept.insert(0, Some(self.nodes.next_key()));
            }
            Some(self.add_distinct_md(Metadata::Tuple(kept.into())))
        } else {
            Some(self.tuple(&kept))
        };
        done.insert(old, new);
        new
    }
}
