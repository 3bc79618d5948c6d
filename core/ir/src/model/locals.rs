//! The names and numbers of a function's arguments, blocks and instructions.

use rustc_hash::FxHashMap;

use crate::{BlockId, Function, GlobalId, GlobalKind, Module, Name, TypeId, ValueId};

/// LLVM cuts longer names.
const MAX_NAME: usize = 1024;

/// What `%name` or `%N` stands for within a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Local {
    Value(ValueId),
    Block(BlockId),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Locals {
    named: FxHashMap<Box<str>, Local>,
    numbered: Vec<Local>,
    /// The module's count of edits when `numbered` was made.
    numbered_at: Option<u64>,
    /// The last number that was added to a name to make it unique. One count serves all names.
    last_suffix: u32,
}

impl Locals {
    fn claim(&mut self, wanted: &str, local: Local) -> Box<str> {
        let mut name = wanted.to_owned();
        while self.named.contains_key(&*name) {
            self.last_suffix += 1;
            let suffix = self.last_suffix.to_string();
            name = format!("{}{suffix}", &wanted[..wanted.floor_char_boundary(MAX_NAME - suffix.len())]);
        }
        self.named.insert(name.as_str().into(), local);
        name.into()
    }

    fn find(&self, name: &Name) -> Option<Local> {
        match name {
            Name::Text(text) => self.named.get(text).copied(),
            Name::Number(number) => self.numbered.get(*number as usize).copied(),
            Name::None => None,
        }
    }
}

impl Module {
    fn name_slot(&mut self, local: Local) -> &mut Name {
        self.edits += 1;
        match local {
            Local::Value(value) => &mut self.values[value].name,
            Local::Block(block) => &mut self.blocks[block].name,
        }
    }

    fn locals_mut(&mut self, function: Option<GlobalId>) -> Option<&mut Locals> {
        Some(&mut self.function_mut(function?)?.locals)
    }

    /// Releases a name in one function and claims it in another, where it may get a suffix.
    pub(crate) fn move_name(&mut self, local: Local, from: Option<GlobalId>, to: Option<GlobalId>) {
        if from == to {
            return;
        }
        let Some(name) = self.name_slot(local).text().map(Box::<str>::from) else { return };
        if let Some(locals) = self.locals_mut(from) {
            locals.named.remove(&name);
        }
        if let Some(locals) = self.locals_mut(to) {
            *self.name_slot(local) = Name::Text(locals.claim(&name, local));
        }
    }

    fn rename(&mut self, local: Local, function: Option<GlobalId>, name: &str) {
        if self.name_slot(local).text().unwrap_or_default() != name {
            self.move_name(local, function, None);
            let name = &name[..name.floor_char_boundary(MAX_NAME)];
            *self.name_slot(local) = if name.is_empty() { Name::None } else { Name::Text(name.into()) };
            self.move_name(local, None, function);
        }
    }

    /// The name of a value. Empty if it is only numbered, or a constant.
    pub fn name(&self, value: ValueId) -> &str {
        self.value_name(value).unwrap_or_default()
    }

    /// Names a value, with a number added if the name is taken. Constants and instructions without a result stay unnamed.
    pub fn set_name(&mut self, value: ValueId, name: &str) {
        if let Some(global) = self.as_global(value) {
            self.set_global_name(global, name);
        } else if !self.is_constant(value) && self.value_type(value) != TypeId::VOID {
            self.rename(Local::Value(value), self.owner(value), name);
        }
    }

    pub fn set_block_name(&mut self, block: BlockId, name: &str) {
        self.rename(Local::Block(block), Some(self[block].function), name);
    }

    /// Gives `value` the name of `from`, which is left without one.
    pub fn take_name(&mut self, value: ValueId, from: ValueId) {
        let name = self.name(from).to_owned();
        self.set_name(from, "");
        self.set_name(value, &name);
    }

    pub fn take_block_name(&mut self, block: BlockId, from: BlockId) {
        let name = self.block_name(from).to_owned();
        self.set_block_name(from, "");
        self.set_block_name(block, &name);
    }

    /// It stays the same only while no instruction changes.
    pub fn edition(&self) -> u64 {
        self.edits
    }

    /// Numbers the unnamed values and blocks of a function without gaps. Until then, new ones print as `<badref>`.
    pub fn renumber(&mut self, function: GlobalId) {
        let Some(Function { locals: old, .. }) = self.function(function) else { return };
        if old.numbered_at == Some(self.edits) {
            return debug_assert_eq!(old.numbered, self.unnamed_locals(function), "an edit was not counted");
        }
        let numbered = self.unnamed_locals(function);
        for (number, &local) in (0..).zip(&numbered) {
            *self.name_slot(local) = Name::Number(number);
        }
        if let GlobalKind::Function(Function { locals, .. }) = &mut self.globals[function].kind {
            locals.numbered = numbered;
            locals.numbered_at = Some(self.edits);
        }
    }

    fn unnamed_locals(&self, function: GlobalId) -> Vec<Local> {
        let is_unnamed = |&value: &ValueId| {
            let value = &self.values[value];
            value.ty != TypeId::VOID && value.name.text().is_none()
        };
        let mut locals: Vec<Local> = self.args(function).filter(is_unnamed).map(Local::Value).collect();
        for &block in self.blocks(function) {
            if self[block].name.text().is_none() {
                locals.push(Local::Block(block));
            }
            locals.extend(self.insts(block).filter(is_unnamed).map(Local::Value));
        }
        locals
    }

    /// [`renumber`](Self::renumber) for every function, and for the unnamed globals and structs.
    pub fn renumber_all(&mut self) {
        for function in self.function_ids() {
            self.renumber(function);
        }
        self.number_unnamed_globals();
        self.number_unnamed_types();
    }
}

impl Function {
    fn value(&self, name: &Name) -> Option<ValueId> {
        if let Local::Value(value) = self.locals.find(name)? { Some(value) } else { None }
    }

    pub(crate) fn block(&self, name: &Name) -> Option<BlockId> {
        if let Local::Block(block) = self.locals.find(name)? { Some(block) } else { None }
    }

    /// `%ir.name`.
    pub fn value_named(&self, name: &str) -> Option<ValueId> {
        self.value(&Name::Text(name.into()))
    }

    /// `%ir.N`.
    pub fn value_numbered(&self, number: u32) -> Option<ValueId> {
        self.value(&Name::Number(number))
    }

    /// `%ir-block.name`.
    pub fn block_named(&self, name: &str) -> Option<BlockId> {
        self.block(&Name::Text(name.into()))
    }

    /// `%ir-block.N`.
    pub fn block_numbered(&self, number: u32) -> Option<BlockId> {
        self.block(&Name::Number(number))
    }
}
