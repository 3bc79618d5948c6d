//! Adding, renaming, moving and erasing functions and variables.

use std::ops::Index;

use support::Arrange;

use crate::{
    Attrs, Draft, Function, Global, GlobalId, GlobalKind, Linkage, Module, Name, Op, Param, Pos, Type, TypeId, ValueId,
    ValueKind, Variable,
};

impl Index<GlobalId> for Module {
    type Output = Global;
    fn index(&self, global: GlobalId) -> &Global {
        &self.globals[global]
    }
}

impl Module {
    /// For linkage, alignment, attributes and the like. Names, initializers and blocks have methods of their own.
    pub fn global_mut(&mut self, global: GlobalId) -> &mut Global {
        self.edits += 1;
        &mut self.globals[global]
    }

    /// The data of a global that is known to be a function.
    #[track_caller]
    pub fn func(&self, function: GlobalId) -> &Function {
        self.function(function).expect("the global is a function")
    }

    #[track_caller]
    pub fn func_mut(&mut self, function: GlobalId) -> &mut Function {
        self.function_mut(function).expect("the global is a function")
    }

    /// All functions in order, declarations included.
    pub fn function_ids(&self) -> Vec<GlobalId> {
        self.functions().map(|(id, _)| id).collect()
    }

    /// The functions that have a body, in order.
    pub fn definitions(&self) -> Vec<GlobalId> {
        self.functions().filter(|(_, function)| !function.is_declaration()).map(|(id, _)| id).collect()
    }

    /// The arguments of a function.
    pub fn args(&self, function: GlobalId) -> impl Iterator<Item = ValueId> + Clone {
        self.function(function).into_iter().flat_map(|function| &function.params).map(|param| param.value)
    }

    /// Adds a global at the end. If the name is taken, it gets a dot and a number.
    pub fn add_global(&mut self, name: &str, value_type: TypeId, address_space: u32, kind: GlobalKind) -> GlobalId {
        let ty = self.ptr_type(address_space);
        let value = self.add_value(ty, ValueKind::Global(self.globals.next_key()));
        let id = self.globals.push(Global { address_space, ..Global::new(Name::None, value, value_type, kind) });
        self.global_order.push(id);
        self.record_uses(value);
        self.set_global_name(id, name);
        id
    }

    /// Adds an external variable, or one that is defined if it has an initializer.
    pub fn add_variable(
        &mut self,
        name: &str,
        ty: TypeId,
        address_space: u32,
        initializer: Option<ValueId>,
    ) -> GlobalId {
        self.add_global(name, ty, address_space, GlobalKind::Variable(Variable { initializer, ..Variable::default() }))
    }

    /// Declares an external function of this [`Type::Function`]. An intrinsic gets its attributes.
    pub fn add_function(&mut self, name: &str, signature: TypeId) -> GlobalId {
        let Type::Function { result, params, variadic } = self.ty(signature).clone() else {
            panic!("a function needs a signature");
        };
        let mut function = Function { is_variadic: variadic, ..Function::new(result) };
        for (index, ty) in (0..).zip(params) {
            let value = self.add_value(ty, ValueKind::Argument { function: self.globals.next_key(), index });
            function.params.push(Param { value, ty, attrs: Attrs::default() });
        }
        let id = self.add_global(name, signature, self.layout.program_address_space, GlobalKind::Function(function));
        self.give_intrinsic_attrs(id);
        id
    }

    /// Adds `define void @name() { entry: unreachable }`, which stands for a machine function that has no IR.
    pub fn add_placeholder_function(&mut self, name: &str) -> GlobalId {
        let signature = self.function_type(TypeId::VOID, &[]);
        let id = self.add_function(name, signature);
        let entry = self.new_block(id, "entry", None);
        self.insert(Pos::End(entry), Draft::new(Op::Unreachable, TypeId::VOID, &[]), "");
        if name.is_empty() {
            self.number_unnamed_globals();
        }
        id
    }

    pub fn set_global_name(&mut self, global: GlobalId, wanted: &str) {
        if self[global].name() == wanted {
            return;
        }
        self.globals_by_name.remove(self.globals[global].name());
        let mut name = wanted.to_owned();
        while self.globals_by_name.contains_key(&*name) {
            self.last_global_suffix += 1;
            name = format!("{wanted}.{}", self.last_global_suffix);
        }
        self.globals[global].name = if name.is_empty() { Name::None } else { Name::Text(name.as_str().into()) };
        let intrinsic = self.intrinsic_named(&name);
        if let Some(function) = self.function_mut(global) {
            function.intrinsic = intrinsic;
        }
        if !name.is_empty() {
            self.globals_by_name.insert(name.into(), global);
        }
    }

    /// A local linkage brings default visibility with it.
    pub fn set_linkage(&mut self, global: GlobalId, linkage: Linkage) {
        let global = self.global_mut(global);
        global.linkage = linkage;
        if linkage.is_local() {
            global.visibility = crate::Visibility::Default;
            global.dll_storage = None;
        }
        global.dso_local |= global.is_implicitly_dso_local();
    }

    /// Moves a global before another of its kind, or to the end.
    pub fn move_global(&mut self, global: GlobalId, before: Option<GlobalId>) {
        if before != Some(global) {
            self.global_order.retain(|&other| other != global);
            let place = self.global_order.iter().position(|&other| Some(other) == before);
            self.global_order.insert(place.unwrap_or(self.global_order.len()), global);
        }
    }

    /// Makes a function a declaration. Its linkage stays.
    pub fn erase_body(&mut self, function: GlobalId) {
        while let Some(&block) = self.blocks(function).last() {
            self.erase_block(block);
        }
    }

    /// Erases a global that nothing uses. Metadata that names it gets `null`.
    pub fn erase_global(&mut self, global: GlobalId) {
        let value = self[global].value;
        self.erase_body(global);
        self.forget_uses(value);
        self.remove_dead_constant_users(value);
        for wrapper in self.metadata_users.remove(&value).unwrap_or_default() {
            self.drop_from_nodes(wrapper);
        }
        self.globals_by_name.remove(self.globals[global].name());
        self.global_order.retain(|&other| other != global);
        self.globals[global].is_erased = true;
    }

    /// Gives unnamed globals the numbers that LLVM prints: variables first, functions last.
    pub(crate) fn number_unnamed_globals(&mut self) {
        let mut unnamed: Vec<_> = self.globals().filter(|(_, it)| it.name.text().is_none()).map(|(id, _)| id).collect();
        unnamed.arrange_by_key(|&global| self[global].kind.print_order());
        for (number, global) in (0..).zip(unnamed) {
            self.globals[global].name = Name::Number(number);
        }
    }

    /// The globals that an instruction, a constant or another global names.
    pub fn referenced_globals(&self) -> impl Iterator<Item = GlobalId> {
        self.globals().filter(|(_, global)| self.is_used(global.value)).map(|(id, _)| id)
    }
}
