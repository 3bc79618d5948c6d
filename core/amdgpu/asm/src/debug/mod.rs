//! What debug information leaves in the code: `.file`, `.loc` and `.cfi` directives, labels and `DEBUG_VALUE` comments.
//!
//! The DWARF sections that would refer to these are not written.

mod labels;
mod lines;
mod statements;

use codegen::analysis::emitting_unit;
use indexmap::IndexSet;
pub(super) use lines::Lines;
use mir::ir::{self, DiKind, MdId, SourceFile};
use rustc_hash::FxBuildHasher;

use super::data::scientific;
use super::text::{Literal, Text, emit};
use amdgpu::prelude::*;
use mir::put;

/// What one `.loc` says.
#[derive(Clone, Copy, Default)]
struct Row {
    file: usize,
    line: u32,
    column: u32,
    is_statement: bool,
    ends_prologue: bool,
    begins_epilogue: bool,
    discriminator: u32,
}

pub(super) struct DebugInfo {
    num_units: usize,
    version: u64,
    /// Whether some function wants unwind tables, which take the place of `.debug_frame`.
    has_unwind_tables: bool,
    has_named_frame_section: bool,
    /// The unit whose file is number 0.
    root: Option<MdId>,
    /// Each directory and name. The first is number 1.
    files: IndexSet<(String, String), FxBuildHasher>,
    last: Row,
}

impl DebugInfo {
    pub fn new(module: &ir::Module) -> DebugInfo {
        DebugInfo {
            num_units: module.compile_units().count(),
            version: module.module_flag_uint("Dwarf Version").unwrap_or(4),
            has_unwind_tables: module
                .functions()
                .any(|(_, function)| !function.is_declaration() && function.has_attr("uwtable")),
            has_named_frame_section: false,
            root: None,
            files: IndexSet::default(),
            last: Row { file: 1, is_statement: true, ..Row::default() },
        }
    }

    pub fn is_present(&self) -> bool {
        self.num_units > 0
    }

    pub fn describes_frame(&self, func: &Function) -> bool {
        self.is_present() || func.has_attr("uwtable")
    }

    /// A unit that describes more than functions is opened before any of them.
    pub fn open_file(&mut self, text: &mut Text, module: &ir::Module) {
        for unit in module.compile_units() {
            let list = |field| {
                module.di(unit).and_then(|unit| unit.node(field)).map_or(&[][..], |list| module.md_operands(list))
            };
            if ["imports", "enums", "retainedTypes", "globals", "macros"]
                .into_iter()
                .any(|field| !list(field).is_empty())
            {
                self.open_unit(text, module, unit);
            }
            for variable in list("globals").iter().filter_map(|&entry| module.di(entry?)?.node("var")) {
                self.file_number(text, module, variable);
            }
        }
    }

    fn open_unit(&mut self, text: &mut Text, module: &ir::Module, unit: MdId) {
        if self.version >= 5 && self.num_units == 1 && self.root.replace(unit).is_none() {
            module.di_file(unit).inspect(|file| self.file_directive(text, 0, file.directory, file.name, file));
        }
    }

    /// Returns the state for a function that has line information.
    pub fn open_function(&mut self, text: &mut Text, func: &Function) -> Option<Lines> {
        let module = &*func.ir;
        let lines = module.subprogram_of(func.id).and_then(|subprogram| {
            self.open_unit(text, module, emitting_unit(module, subprogram)?);
            Some(Lines::new(self, text, func, subprogram))
        });
        if self.describes_frame(func) {
            if !std::mem::replace(&mut self.has_named_frame_section, true) && !self.has_unwind_tables {
                emit!(text, "\t.cfi_sections .debug_frame");
            }
            emit!(text, "\t.cfi_startproc");
        }
        lines
    }

    pub fn close_function(&self, text: &mut Text, func: &Function) {
        if self.describes_frame(func) {
            emit!(text, "\t.cfi_endproc");
        }
    }

    /// Padding belongs to no line.
    pub fn before_padding(&mut self, text: &mut Text) {
        if self.last.line != 0 {
            let row = Row { file: self.last.file, column: self.last.column, ..Row::default() };
            self.loc_directive(text, row, format_args!(":0:{}", row.column));
        }
    }

    fn loc_directive(&mut self, text: &mut Text, row: Row, comment: std::fmt::Arguments) {
        put!(text.out, "\t.loc\t{} {} {}", row.file, row.line, row.column);
        text.out.extend(row.ends_prologue.then_some(" prologue_end"));
        text.out.extend(row.begins_epilogue.then_some(" epilogue_begin"));
        if row.is_statement != self.last.is_statement {
            put!(text.out, " is_stmt {}", u8::from(row.is_statement));
        }
        if row.discriminator != 0 && self.version >= 4 {
            put!(text.out, " discriminator {}", row.discriminator);
        }
        text.comment(comment);
        text.end_line();
        self.last = row;
    }

    /// The number of the file of `scope`, which is announced if it is new.
    fn file_number(&mut self, text: &mut Text, module: &ir::Module, scope: MdId) -> usize {
        let file = module.di_file(scope).unwrap_or(SourceFile { name: "", directory: "", md5: None, source: None });
        let root = self.root.and_then(|unit| module.di_file(unit));
        if root.as_ref().is_some_and(|root| root.name == file.name && root.md5 == file.md5) {
            return 0;
        }
        let is_relative = file.directory.is_empty() || root.is_some_and(|root| root.directory == file.directory);
        let (directory, name) = match file.name.rsplit_once('/') {
            _ if file.name.is_empty() => ("", "<stdin>"),
            Some((directory, name)) if is_relative => (if directory.is_empty() { "/" } else { directory }, name),
            _ => (if is_relative { "" } else { file.directory }, file.name),
        };
        let (place, is_new) = self.files.insert_full((directory.into(), name.into()));
        if is_new {
            self.file_directive(text, place + 1, directory, name, &file);
        }
        place + 1
    }

    fn file_directive(&self, text: &mut Text, number: usize, directory: &str, name: &str, file: &SourceFile) {
        let quoted = |text: &str| Literal(&ir::string_bytes(text).collect::<Vec<u8>>()).to_string();
        let directory = if directory.is_empty() { String::new() } else { quoted(directory) + " " };
        let md5 = file.md5.filter(|_| self.version >= 5).map(|md5| format!(" md5 0x{}", md5.to_ascii_lowercase()));
        let source = file.source.map(|source| format!(" source {}", quoted(source)));
        emit!(
            text,
            "\t.file\t{number} {directory}{}{}{}",
            quoted(name),
            md5.unwrap_or_default(),
            source.unwrap_or_default()
        );
    }
}

/// The text of the comment for a `DBG_VALUE` or `DBG_LABEL`.
pub(super) fn comment(func: &Function, inst: Inst) -> Result<String> {
    let (module, data) = (&*func.ir, &func[inst]);
    let subject = if data.is_debug_value() { data.debug_variable() } else { data.op(0).as_metadata() };
    let subject = subject.ok_or_else(|| Error::crash(format!("{} names no variable or label", data.name())))?;
    let is_transparent =
        |&scope: &MdId| !data.is_debug_value() && module.di_kind(scope) == Some(DiKind::LexicalBlockFile);
    let scope = module.di_scopes(subject).skip(1).find(|scope| !is_transparent(scope));
    let function = scope
        .filter(|&scope| module.di_kind(scope) == Some(DiKind::Subprogram))
        .map_or("", |scope| module.di_name(scope));
    let name = format!("{function}{}{}", if function.is_empty() { "" } else { ":" }, module.di_name(subject));
    if !data.is_debug_value() {
        return Ok(format!("DEBUG_LABEL: {name}"));
    }
    let mut out = format!("DEBUG_VALUE: {name} <- ");
    let expression = data.debug_expression().and_then(|node| module.expression(node));
    if let Some(expression) =
        expression.map(|whole| whole.single_location().unwrap_or(whole)).filter(|it| !it.0.is_empty())
    {
        for (place, (code, arguments)) in expression.operations().enumerate() {
            put!(out, "{}DW_OP_{}", if place == 0 { "[" } else { ", " }, ir::dwarf_op_name(code).unwrap_or_default());
            arguments.iter().for_each(|argument| put!(out, " {argument}"));
        }
        out.push_str("] ");
    }
    for (place, index) in data.debug_locations().enumerate() {
        out.push_str(if place == 0 { "" } else { ", " });
        match data.op(index) {
            Operand::Imm(value) => put!(out, "{value}"),
            Operand::TypedImm(value) if let Some(value) = module.as_uint(value) => put!(out, "{value}"),
            Operand::FloatImm(value) if let Some(float) = module.as_float(value) => {
                out.push_str(&scientific(float.to_f64()));
            }
            Operand::Reg(operand) if operand.reg.is_none() => out.push_str("undef"),
            Operand::Reg(operand) if operand.reg.is_phys() => match func.facts.reg_name(operand.reg) {
                name if data.is_indirect_debug_value() => put!(out, "[${name}+{}]", data.op(1).imm()),
                name => put!(out, "${name}"),
            },
            _ => return Err(Error::unsupported("this kind of debug value in assembly")),
        }
    }
    Ok(out)
}
