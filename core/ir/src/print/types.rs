//! Finds the named structs that a module uses. LLVM prints only those, in the order in which it meets them.

use rustc_hash::FxHashSet;

use crate::{Attachments, AttrValue, Attrs, GlobalKind, MdId, MdKind, Metadata, Module, Name, Type, TypeId, ValueId};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Item {
    Type(TypeId),
    Value(ValueId),
    Metadata(MdId),
}

struct Finder<'m> {
    ir: &'m Module,
    seen: FxHashSet<Item>,
    found: Vec<TypeId>,
}

impl Module {
    pub(super) fn named_types_in_use(&self) -> Vec<TypeId> {
        if self.types.names.values().all(|name| *name == Name::None) {
            return Vec::new();
        }
        let mut finder = Finder { ir: self, seen: FxHashSet::default(), found: Vec::new() };
        finder.module();
        finder.found.retain(|&ty| self.types.names[ty] != Name::None);
        finder.found
    }

    /// Gives the structs that have only a number the one that LLVM prints.
    pub(crate) fn number_unnamed_types(&mut self) {
        let is_numbered = |name: &Name| matches!(name, Name::Number(_));
        if self.types.names.values().any(is_numbered) {
            let mut types = self.named_types_in_use();
            types.retain(|&ty| is_numbered(&self.types.names[ty]));
            for (number, ty) in (0..).zip(types) {
                self.types.names[ty] = Name::Number(number);
            }
        }
    }

    /// A type and all that it is made of, each once.
    pub(crate) fn types_within(&self, ty: TypeId) -> Vec<TypeId> {
        let mut finder = Finder { ir: self, seen: FxHashSet::default(), found: Vec::new() };
        finder.ty(ty);
        finder.found
    }
}

impl Finder<'_> {
    fn module(&mut self) {
        let ir = self.ir;
        for order in 0..4 {
            for (id, global) in ir.globals().filter(|(_, global)| global.kind.print_order() == order) {
                self.ty(global.value_type);
                let GlobalKind::Function(function) = &global.kind else {
                    self.values(ir.operands(global.value).iter().copied());
                    continue;
                };
                self.attrs([&function.attrs, &function.result_attrs]);
                self.attrs(function.params.iter().map(|param| &param.attrs));
                self.values([function.personality, function.prefix, function.prologue].into_iter().flatten());
                ir.body(id).for_each(|inst| self.instruction(inst));
            }
        }
        for &node in ir.named_metadata.values().flatten() {
            self.walk(Item::Metadata(node));
        }
    }

    fn instruction(&mut self, inst: ValueId) {
        let data = &self.ir[inst];
        self.ty(data.ty);
        self.values(data.operands.iter().copied());
        if let Some(ty) = data.source_type().or(data.allocated_type()) {
            self.ty(ty);
        }
        if let Some(call) = data.as_call() {
            self.attrs([&call.attrs, &call.result_attrs].into_iter().chain(&call.arg_attrs));
        }
        self.attachments(&data.attachments);
        for &operand in data.records.iter().flat_map(|record| &record.operands) {
            if !self.ir.md(operand).is_node() {
                self.walk(Item::Metadata(operand));
            }
        }
    }

    fn attachments(&mut self, attachments: &Attachments) {
        for (_, node) in attachments.iter().filter(|&(kind, _)| kind != MdKind::DBG) {
            self.walk(Item::Metadata(node));
        }
    }

    fn attrs<'a>(&mut self, sets: impl IntoIterator<Item = &'a Attrs>) {
        for attr in sets.into_iter().flat_map(Attrs::as_slice) {
            if let AttrValue::Type(ty) = attr.value {
                self.ty(ty);
            }
        }
    }

    fn values(&mut self, values: impl Iterator<Item = ValueId>) {
        for value in values {
            if self.ir.as_constant(value).is_some() || self.ir.as_metadata(value).is_some() {
                self.walk(Item::Value(value));
            }
        }
    }

    /// Goes through constants and metadata, depth first.
    fn walk(&mut self, root: Item) {
        let ir = self.ir;
        let mut pending = vec![root];
        while let Some(item) = pending.pop() {
            if !self.seen.insert(item) {
                continue;
            }
            match item {
                Item::Value(value) if ir.as_constant(value).is_some() => {
                    self.ty(ir.value_type(value));
                    if let Some(source) = ir.operation(value).and_then(|operation| operation.source) {
                        self.ty(source);
                    }
                    pending.extend(ir.operands(value).iter().rev().map(|&part| Item::Value(part)));
                }
                Item::Value(value) => pending.extend(ir.as_metadata(value).map(Item::Metadata)),
                Item::Metadata(md) => match ir.md(md) {
                    Metadata::Value(value) => pending.push(Item::Value(*value)),
                    Metadata::ArgList(values) => pending.extend(values.iter().rev().map(|&value| Item::Value(value))),
                    content => pending.extend(content.children().into_iter().rev().map(Item::Metadata)),
                },
                Item::Type(_) => {}
            }
        }
    }

    /// A type counts as met when the one that holds it is opened, so it may come after a later neighbour's parts.
    fn ty(&mut self, root: TypeId) {
        if !self.seen.insert(Item::Type(root)) {
            return;
        }
        let mut pending = vec![root];
        while let Some(ty) = pending.pop() {
            self.found.push(ty);
            let (first, rest) = match self.ir.ty(ty) {
                Type::Array { element, .. } | Type::Vector { element, .. } => (Some(element), &[][..]),
                Type::Struct { fields: types, .. } | Type::Target { types, .. } => (None, &types[..]),
                Type::Function { result, params, .. } => (Some(result), &params[..]),
                _ => continue,
            };
            pending.extend(first.into_iter().chain(rest).rev().filter(|&&part| self.seen.insert(Item::Type(part))));
        }
    }
}
