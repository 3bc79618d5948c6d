//! What LLVM does to a module on loading it: old intrinsics and old forms of metadata are rewritten, and debug
//! information that is outdated or broken is dropped.

mod debug;
mod intrinsics;
mod rules;

use rustc_hash::FxHashMap;
use support::Result;

pub use self::intrinsics::{Expansion, Upgrade};
use crate::verify::behaviour;
use crate::{MdId, Metadata, Module, ValueId};

impl Module {
    pub(crate) fn upgrade(&mut self) -> Result<()> {
        self.upgrade_access_tags();
        for function in self.function_ids() {
            self.upgrade_intrinsic(function)?;
        }
        self.global_order.retain(|&global| !self.globals[global].is_erased);
        self.upgrade_debug_info();
        self.upgrade_module_flags();
        Ok(())
    }

    fn tuple(&mut self, operands: &[Option<MdId>]) -> MdId {
        self.intern_md(Metadata::Tuple(operands.into()))
    }

    /// Replaces each instruction's attachment of one kind, or drops it for `None`.
    fn rewrite_attachments(&mut self, kind: &str, rewrite: impl Fn(&mut Module, MdId) -> Option<MdId>) {
        if self.nodes.is_empty() {
            return;
        }
        let kind = self.intern_kind(kind);
        let attached = |value: ValueId| Some((value, self.instruction(value)?.attachments.get(kind)?));
        let mut done = FxHashMap::default();
        for (value, old) in self.values.keys().filter_map(attached).collect::<Vec<_>>() {
            let new = *done.entry(old).or_insert_with(|| rewrite(self, old));
            self.attachments_mut(value).set(kind, new);
        }
    }

    /// A `!tbaa` that names only a scalar type becomes an access to that type at offset 0.
    fn upgrade_access_tags(&mut self) {
        self.rewrite_attachments("tbaa", |module, tag| {
            let operands = module.md_operands(tag).to_vec();
            if operands.is_empty() || (operands.len() >= 3 && operands[0].is_some_and(|base| module.md(base).is_node()))
            {
                return Some(tag);
            }
            let zero = module.i64(0);
            let zero = Some(module.intern_md(Metadata::Value(zero)));
            Some(match operands[..] {
                [name, parent, is_constant] => {
                    let scalar = Some(module.tuple(&[name, parent]));
                    module.tuple(&[scalar, scalar, zero, is_constant])
                }
                _ => module.tuple(&[Some(tag), Some(tag), zero]),
            })
        });
    }

    fn upgrade_module_flags(&mut self) {
        use behaviour::{ERROR, MAX, MIN};
        for (index, flag) in self.named_metadata("llvm.module.flags").to_vec().into_iter().enumerate() {
            let &[Some(mut how), Some(mut key), value] = self.md_operands(flag) else { continue };
            let mut number = |module: &mut Module, new: u64| {
                let new = module.i32(new);
                how = module.intern_md(Metadata::Value(new));
            };
            match (self.md_string(key), self.md_operand(flag, 0).and_then(|old| self.md_uint(old))) {
                (Some("PIC Level"), Some(ERROR | MAX)) => number(self, MIN),
                (Some("PIE Level"), Some(ERROR)) => number(self, MAX),
                (Some("amdgpu_code_object_version"), _) => {
                    key = self.intern_md(Metadata::String("amdhsa_code_object_version".into()));
                }
                _ => continue,
            }
            self.named_metadata["llvm.module.flags"][index] = self.tuple(&[Some(how), Some(key), value]);
        }
    }
}
