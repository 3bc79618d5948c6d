//! What LLVM does to a module on loading it: old forms of metadata are rewritten, and debug information that is
//! outdated or broken is dropped.

use rustc_hash::FxHashSet;

use super::{DiKind, DiNode, GlobalId, Instruction, MdId, MdKind, Metadata, Module, RecordKind, ValueId, ValueKind};

const DEBUG_INFO_VERSION: u64 = 3;

impl Module {
    pub(super) fn upgrade(&mut self) {
        if self.nodes.is_empty() {
            return;
        }
        self.upgrade_access_tags();
        self.upgrade_module_flags();
        if self.module_flag_uint("Debug Info Version") != Some(DEBUG_INFO_VERSION) || !self.debug_info_is_sound() {
            self.strip_debug_info();
        }
    }

    fn tuple(&mut self, operands: &[Option<MdId>]) -> MdId {
        self.intern_md(Metadata::Tuple(operands.into()))
    }

    /// Replaces each instruction's attachment of one kind, or drops it for `None`.
    fn rewrite_attachments(&mut self, kind: &str, rewrite: impl Fn(&mut Module, MdId) -> Option<MdId>) {
        let kind = self.intern_kind(kind);
        let attached = |value: ValueId| Some((value, self.instruction(value)?.attachments.get(kind)?));
        let mut done = rustc_hash::FxHashMap::default();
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
            let zero = module.const_int(64, 0);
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
        for (index, flag) in self.named_metadata("llvm.module.flags").to_vec().into_iter().enumerate() {
            if let &[behaviour, Some(key), value] = self.md_operands(flag)
                && self.md_string(key) == Some("amdgpu_code_object_version")
            {
                let key = self.intern_md(Metadata::String("amdhsa_code_object_version".into()));
                self.named_metadata["llvm.module.flags"][index] = self.tuple(&[behaviour, Some(key), value]);
            }
        }
    }

    fn strip_debug_info(&mut self) {
        self.named_metadata.retain(|name, _| !name.starts_with("llvm.dbg.") && &**name != "llvm.gcov");
        for global in self.globals.values_mut() {
            global.attachments.0.retain(|(kind, _)| *kind != MdKind::DBG);
        }
        for value in self.values.values_mut() {
            if let ValueKind::Instruction(inst) = &mut value.kind {
                inst.records.clear();
            }
        }
        for kind in ["dbg", "heapallocsite", "DIAssignID"] {
            self.rewrite_attachments(kind, |_, _| None);
        }
        self.rewrite_attachments("llvm.loop", Module::loop_without_locations);
    }

    fn loop_without_locations(&mut self, old: MdId) -> Option<MdId> {
        let operands = self.md_operands(old);
        let is_location = |operand: Option<MdId>| operand.is_some_and(|md| self.location(md).is_some());
        let mut kept: Vec<_> = operands.iter().copied().filter(|&operand| !is_location(operand)).collect();
        if kept.len() == operands.len() {
            return Some(old);
        }
        if kept.len() <= 1 {
            return None;
        }
        kept[0] = Some(self.nodes.next_key());
        Some(self.add_distinct_md(Metadata::Tuple(kept.into())))
    }

    /// The rules of LLVM's IR verifier that hand-written or reduced debug information tends to break.
    fn debug_info_is_sound(&self) -> bool {
        let units = self.named_metadata("llvm.dbg.cu");
        let mut subprograms = FxHashSet::default();
        units.iter().all(|&unit| self.di_kind(unit) == Some(DiKind::CompileUnit))
            && self.md_slots().module_nodes().all(|md| match self.md(md) {
                Metadata::Location(location) => self.is_local_scope(Some(location.scope)),
                Metadata::Debug(node) => self.node_is_sound(md, node, units),
                _ => true,
            })
            && self.functions().filter(|(_, function)| !function.is_declaration()).all(|(function, _)| {
                self.global(function).attachments.get(MdKind::DBG).is_none_or(|subprogram| {
                    self.is_distinct(subprogram)
                        && self.subprogram_of(function).is_some()
                        && subprograms.insert(subprogram)
                }) && self.instructions(function).all(|(value, inst)| self.instruction_is_sound(function, value, inst))
            })
    }

    fn is_local_scope(&self, scope: Option<MdId>) -> bool {
        scope.and_then(|scope| self.di(scope)).is_some_and(|scope| match scope.kind {
            DiKind::Subprogram => scope.is_definition(),
            kind => matches!(kind, DiKind::LexicalBlock | DiKind::LexicalBlockFile),
        })
    }

    fn node_is_sound(&self, md: MdId, node: &DiNode, units: &[MdId]) -> bool {
        let file = node.node("file");
        let belongs_here =
            |&retained: &Option<MdId>| retained.is_some_and(|retained| self.di_subprogram(retained) == Some(md));
        file.is_none_or(|file| self.di_kind(file) == Some(DiKind::File))
            && match node.kind {
                DiKind::CompileUnit => {
                    units.contains(&md) && self.di_file(md).is_some_and(|file| !file.name.is_empty())
                }
                DiKind::Subprogram => {
                    (file.is_some() || node.uint("line") == 0)
                        && node.is_definition() == node.node("unit").is_some()
                        && node.node("type").is_none_or(|ty| self.di_kind(ty) == Some(DiKind::SubroutineType))
                        && node.node("retainedNodes").is_none_or(|list| self.md_operands(list).iter().all(belongs_here))
                }
                DiKind::LexicalBlock => {
                    self.is_local_scope(node.node("scope")) && (node.uint("line") != 0 || node.uint("column") == 0)
                }
                DiKind::LexicalBlockFile => self.is_local_scope(node.node("scope")),
                DiKind::LocalVariable | DiKind::Label => self.di_subprogram(md).is_some(),
                _ => true,
            }
    }

    fn instruction_is_sound(&self, function: GlobalId, value: ValueId, inst: &Instruction) -> bool {
        let subprogram = self.subprogram_of(function);
        let is_here = |location: MdId| {
            let outermost = self.inlining_chain(location).last().and_then(|call| self.di_subprogram(call));
            self.location(location).is_some() && (subprogram.is_none() || outermost == subprogram)
        };
        let could_be_inlined = |callee: GlobalId| {
            let global = self.global(callee);
            !global.is_declaration() && !global.linkage.is_interposable() && self.subprogram_of(callee).is_some()
        };
        let location_is_sound = match inst.attachments.get(MdKind::DBG) {
            Some(location) => is_here(location),
            None => subprogram.is_none() || !self.callee(value).is_some_and(could_be_inlined),
        };
        location_is_sound
            && inst.records.iter().all(|record| {
                let (subject, expression, location) = match (record.kind, &record.operands[..]) {
                    (RecordKind::Label, &[label, location]) => (label, None, location),
                    (_, &[_, variable, expression, .., location]) => (variable, Some(expression), location),
                    _ => return false,
                };
                is_here(location)
                    && self.di_subprogram(subject) == self.di_subprogram(location)
                    && expression.is_none_or(|md| self.expression(md).is_some_and(|expression| expression.is_valid()))
            })
    }
}
