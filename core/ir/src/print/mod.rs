//! The printer of IR text: the module and its globals.

mod attrs;
mod instructions;
mod metadata;
mod types;
mod values;

use std::cell::RefCell;
use std::fmt::{self, Display, Formatter, from_fn};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use support::Arrange;

use super::{
    Attrs, BlockId, CallingConv, Escaped, Function, Global, GlobalId, GlobalKind, Linkage, MdSlots, Module, Quoted,
    ValueId, Visibility,
};

impl Module {
    /// The text that LLVM prints, with the metadata numbered as by [`Module::md_slots`].
    pub fn print(&self) -> String {
        let printer = Printer { module: self, slots: self.md_slots(), groups: RefCell::default() };
        from_fn(|f| printer.module(f)).to_string()
    }

    /// One function, as it stands in [`print`](Self::print), but for the numbers of its calls' attribute groups.
    pub fn print_function(&self, id: GlobalId) -> String {
        Printer::for_part(self, self.md_slots()).function_text(id)
    }

    /// One function, with the metadata numbered as if there were no other.
    pub fn print_function_alone(&self, id: GlobalId) -> String {
        Printer::for_part(self, self.md_slots_in([id])).function_text(id).split_off(1)
    }

    /// Blocks of one function, as they stand in [`print_function_alone`](Self::print_function_alone).
    pub fn print_blocks(&self, blocks: &[BlockId]) -> String {
        let Some(function) = blocks.first().map(|&block| self[block].function) else { return String::new() };
        let printer = Printer::for_part(self, self.md_slots_in([function]));
        for call in self.instructions(function).filter_map(|(_, inst)| inst.as_call()) {
            printer.group(&call.attrs);
        }
        from_fn(|f| blocks.iter().try_for_each(|&block| printer.block(f, block))).to_string()
    }

    /// One instruction without its attachments, for messages.
    pub(crate) fn show_inst(&self, inst: ValueId) -> impl Display {
        from_fn(move |f| {
            let printer = Printer { module: self, slots: MdSlots::default(), groups: RefCell::default() };
            printer.named_instruction(f, inst)
        })
    }
}

/// Shows each item, with `separator` between them.
fn joined<I: IntoIterator<Item: Display> + Clone>(items: I, separator: &str) -> impl Display {
    from_fn(move |f| {
        items
            .clone()
            .into_iter()
            .enumerate()
            .try_for_each(|(index, item)| write!(f, "{}{item}", if index == 0 { "" } else { separator }))
    })
}

/// Shows `item` between `before` and `after`, or nothing.
fn optional(before: &str, item: Option<impl Display>, after: &str) -> impl Display {
    from_fn(move |f| item.as_ref().map_or(Ok(()), |item| write!(f, "{before}{item}{after}")))
}

fn address_space(before: &str, space: u32) -> impl Display {
    from_fn(move |f| if space == 0 { Ok(()) } else { write!(f, "{before}addrspace({space})") })
}

struct Printer<'a> {
    module: &'a Module,
    slots: MdSlots,
    groups: RefCell<IndexSet<&'a Attrs, FxBuildHasher>>,
}

impl<'a> Printer<'a> {
    fn for_part(module: &'a Module, slots: MdSlots) -> Printer<'a> {
        let printer = Printer { module, slots, groups: RefCell::default() };
        printer.number_groups();
        printer
    }

    /// It starts with a blank line.
    fn function_text(&self, id: GlobalId) -> String {
        from_fn(|f| self.function(f, self.module.global(id), self.module.func(id))).to_string()
    }

    fn module(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let module = self.module;
        if !module.id.is_empty() && !module.id.contains('\n') {
            writeln!(f, "; ModuleID = '{}'", module.id)?;
        }
        let source = module.source_filename.as_ref().unwrap_or(&module.id);
        for (key, value) in [
            ("source_filename", &**source),
            ("target datalayout", module.layout.text()),
            ("target triple", &module.triple),
        ] {
            if !value.is_empty() {
                writeln!(f, "{key} = \"{}\"", Escaped(value))?;
            }
        }
        section(f, module.inline_asm.lines(), |f, line| write!(f, "module asm \"{}\"", Escaped(line)))?;
        let mut named_types = module.named_types_in_use();
        named_types.arrange_by_key(|&ty| module.type_name(ty).text().is_some());
        section(f, named_types, |f, ty| {
            write!(f, "{} = type {}", module.show_type(ty), module.show_structure(module.ty(ty)))
        })?;
        self.comdats(f)?;

        self.number_groups();
        for order in 0..3 {
            let globals =
                module.globals().map(|(_, global)| global).filter(|global| global.kind.print_order() == order);
            section(f, globals, |f, global| self.variable_or_alias(f, global))?;
        }
        for (id, function) in module.functions() {
            self.function(f, module.global(id), function)?;
        }

        section(f, self.groups.borrow().iter().enumerate(), |f, (number, attrs)| {
            write!(f, "attributes #{number} = {{ {} }}", self.attrs(attrs, true))
        })?;
        section(f, &module.named_metadata, |f, (name, nodes)| {
            let nodes = nodes.iter().map(|&node| module.show_md(node, &self.slots));
            write!(f, "!{} = !{{{}}}", metadata::identifier(name), joined(nodes, ", "))
        })?;
        section(f, self.slots.module_nodes(), |f, node| module.show_md_definition(node, &self.slots).fmt(f))
    }

    /// Those in use, each after a blank line.
    fn comdats(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let module = self.module;
        let users = module.functions().map(|(id, _)| id).chain(module.variables().map(|(id, _)| id));
        let names: IndexSet<&str, FxBuildHasher> = users.filter_map(|id| module[id].comdat.as_deref()).collect();
        names.iter().try_for_each(|name| {
            writeln!(f, "\n${} = comdat {}", Quoted(name), module.comdat_kind(name).unwrap_or("any"))
        })
    }

    /// LLVM numbers the attribute groups of globals before those of calls.
    fn number_groups(&self) {
        let module = self.module;
        for (_, variable) in module.variables() {
            self.group(&variable.attrs);
        }
        for (_, function) in module.functions() {
            self.group(&function.attrs);
        }
    }

    /// The number of the group that holds these attributes, unless there are none.
    fn group(&self, attrs: &'a Attrs) -> Option<usize> {
        (!attrs.is_empty()).then(|| self.groups.borrow_mut().insert_full(attrs).0)
    }

    fn attrs(&self, attrs: &Attrs, in_group: bool) -> impl Display {
        self.module.show_attrs(attrs, in_group)
    }

    /// The attributes of a parameter or result, after a space.
    fn spaced_attrs(&self, attrs: &Attrs) -> impl Display {
        optional(" ", (!attrs.is_empty()).then(|| self.attrs(attrs, false)), "")
    }

    /// Linkage, visibility and the like, each after a space.
    fn prefix(&self, f: &mut Formatter<'_>, global: &Global) -> fmt::Result {
        let is_declared_variable = global.as_variable().is_some() && global.is_declaration();
        let words = [
            (global.linkage != Linkage::External || is_declared_variable).then(|| global.linkage.name()),
            (global.dso_local && !global.is_implicitly_dso_local()).then_some("dso_local"),
            (global.visibility != Visibility::Default).then(|| global.visibility.name()),
            global.dll_storage.as_deref(),
            global.thread_local.as_deref(),
        ];
        words.into_iter().flatten().try_for_each(|word| write!(f, " {word}"))
    }

    fn properties(&self, f: &mut Formatter<'_>, global: &Global, separator: &str) -> fmt::Result {
        if let Some(section) = &global.section {
            write!(f, "{separator}section \"{}\"", Escaped(section))?;
        }
        global.other_properties.iter().try_for_each(|property| write!(f, "{separator}{property}"))?;
        if let Some(comdat) = &global.comdat {
            write!(
                f,
                "{separator}comdat{}",
                optional("($", (**comdat != *global.name()).then_some(Quoted(comdat)), ")")
            )?;
        }
        global.align.map_or(Ok(()), |align| write!(f, "{separator}align {align}"))
    }

    fn variable_or_alias(&self, f: &mut Formatter<'_>, global: &'a Global) -> fmt::Result {
        let module = self.module;
        write!(f, "@{} =", global.name)?;
        self.prefix(f, global)?;
        optional(" ", global.unnamed_addr.map(|kind| kind.name()), "").fmt(f)?;
        let ty = module.show_type(global.value_type);
        let target = |target| {
            from_fn(move |f| {
                if module.operation(target).is_some() {
                    module.show_value(target).fmt(f)
                } else {
                    module.show_typed(target).fmt(f)
                }
            })
        };
        match &global.kind {
            GlobalKind::Variable(variable) => write!(
                f,
                "{}{} {} {ty}{}",
                address_space(" ", global.address_space),
                if variable.externally_initialized { " externally_initialized" } else { "" },
                if variable.is_constant { "constant" } else { "global" },
                optional(" ", variable.initializer.map(|value| module.show_value(value)), ""),
            )?,
            GlobalKind::Alias { aliasee } => write!(f, " alias {ty}, {}", target(*aliasee))?,
            GlobalKind::IFunc { resolver } => write!(f, " ifunc {ty}, {}", target(*resolver))?,
            GlobalKind::Function(_) => {}
        }
        self.properties(f, global, ", ")?;
        self.attachments(f, &global.attachments, ", ")?;
        optional(" #", global.as_variable().and_then(|variable| self.group(&variable.attrs)), "").fmt(f)
    }

    fn calling_conv(&self, conv: CallingConv) -> impl Display {
        optional(" ", (conv != CallingConv::C).then_some(conv), "")
    }

    fn function(&self, f: &mut Formatter<'_>, global: &Global, function: &'a Function) -> fmt::Result {
        let module = self.module;
        let is_declaration = function.is_declaration();
        writeln!(f)?;
        let mut keywords = function.attrs.clone();
        keywords.retain(|attr| !attr.is_string());
        if !keywords.is_empty() {
            writeln!(f, "; Function Attrs: {}", self.attrs(&keywords, false))?;
        }
        if global.is_intrinsic() && function.intrinsic.is_none() && module.dialect().is_some() {
            writeln!(f, "; Unknown intrinsic")?;
        }
        f.write_str(if is_declaration { "declare" } else { "define" })?;
        if is_declaration {
            self.attachments(f, &global.attachments, " ")?;
        }
        self.prefix(f, global)?;
        let params = function.params.iter().map(|param| {
            let name = optional(" %", (!is_declaration).then_some(&module.value(param.value).name), "");
            format!("{}{}{name}", module.show_type(param.ty), self.spaced_attrs(&param.attrs))
        });
        write!(
            f,
            "{}{} {} @{}({}){}{}{}",
            self.calling_conv(function.calling_conv),
            self.spaced_attrs(&function.result_attrs),
            module.show_type(function.result_type),
            global.name,
            joined(params.chain(function.is_variadic.then(|| "...".to_owned())), ", "),
            optional(" ", global.unnamed_addr.map(|kind| kind.name()), ""),
            address_space(" ", global.address_space),
            optional(" #", self.group(&function.attrs), ""),
        )?;
        self.properties(f, global, " ")?;
        optional(" gc \"", function.gc.as_deref().map(Escaped), "\"").fmt(f)?;
        for (keyword, value) in
            [(" prefix ", function.prefix), (" prologue ", function.prologue), (" personality ", function.personality)]
        {
            optional(keyword, value.map(|value| module.show_typed(value)), "").fmt(f)?;
        }
        if !is_declaration {
            self.attachments(f, &global.attachments, " ")?;
            self.body(f, function)?;
        }
        writeln!(f)
    }
}

/// A blank line and then one line for each item, or nothing if there is no item.
fn section<T>(
    f: &mut Formatter<'_>,
    items: impl IntoIterator<Item = T>,
    line: impl Fn(&mut Formatter<'_>, T) -> fmt::Result,
) -> fmt::Result {
    for (index, item) in items.into_iter().enumerate() {
        if index == 0 {
            writeln!(f)?;
        }
        line(f, item)?;
        writeln!(f)?;
    }
    Ok(())
}
