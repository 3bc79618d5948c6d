//! The assembly printer: a module's machine code, with all that an assembler and a runtime need to know about it.

// Opcodes keep their LLVM spelling, in patterns too.
#![allow(non_upper_case_globals)]

mod annotations;
mod body;
mod data;
mod debug;
mod expr;
mod flags;
mod inline_asm;
pub mod inst;
mod lower;
mod runtime;
mod section;
mod text;
mod usage;

use mir::ir;
use mir::print::{FunctionSpans, Printed};
use mir::{Module, Options, Span};
use rustc_hash::FxHashSet;

use self::annotations::PcTables;
use self::debug::DebugInfo;
use self::expr::{Builtin, Expr};
use self::runtime::{Hardware, Program, Setup, descriptor, hsa, mesa, pal};
use self::section::Section;
use self::text::{Symbol, Symbols, Text, emit};
use self::usage::{Ledger, Needs, OwnUsage, Resource};
use amdgpu::info::{code_object_version, pair_attr};
use amdgpu::prelude::*;
use amdgpu::subtarget::Setting;

pub use self::flags::FLAGS;

#[derive(Clone, Debug, Default)]
pub struct Assembly {
    /// A function's body runs from its label to the label at its end. A bundle's members have spans, and it has none.
    pub printed: Printed,
    /// One for each printed function.
    pub counts: Vec<Counts>,
    /// llc's warnings, as whole lines.
    pub warnings: String,
    /// What was left out.
    pub notes: Vec<String>,
}

/// What a function needs with all that it calls. A figure is 0 if printing stopped before it was known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// These two count the function's own code.
    pub instructions: u32,
    pub code_bytes: u64,
    pub vgprs: u32,
    pub agprs: u32,
    /// What the two kinds take of the register file.
    pub total_vgprs: u32,
    pub sgprs: u32,
    /// For each lane.
    pub scratch_bytes: u64,
    /// Waves per execution unit.
    pub occupancy: u32,
    /// Whether it is a kernel or a shader.
    pub is_entry: bool,
}

/// Prints `module`, whose functions have been through the whole pipeline. After an error `out` holds what came before.
/// With `reports_usage`, the warnings also say what each kernel or shader needs.
pub fn print(module: &Module, options: &Options, reports_usage: bool, out: &mut Assembly) -> Result<()> {
    let mut printer = Printer::new(&module.ir, options, reports_usage)?;
    let result = printer.print(module);
    let complete = |(program, counts): &(Program, Counts)| {
        let figure = |expr: &Expr| expr.value().unwrap_or(0) as u64;
        Counts {
            vgprs: figure(&program.vgprs) as u32,
            agprs: figure(&program.agprs) as u32,
            total_vgprs: figure(&program.total_vgprs) as u32,
            sgprs: figure(&program.sgprs) as u32,
            scratch_bytes: figure(&program.scratch),
            occupancy: figure(&program.occupancy) as u32,
            ..*counts
        }
    };
    *out = Assembly {
        counts: printer.programs.iter().map(complete).collect(),
        printed: Printed { text: printer.text.out, functions: printer.functions },
        warnings: printer.warnings,
        notes: printer.notes,
    };
    result
}

struct Printer<'m> {
    text: Text,
    symbols: Symbols<'m>,
    /// What the command line selects, whatever the functions' attributes say.
    machine: Subtarget,
    triple: String,
    code_object_version: u32,
    reports_usage: bool,
    xnack: Setting,
    sram_ecc: Setting,
    ledger: Ledger,
    debug: DebugInfo,
    hsa: hsa::Metadata,
    pal: pal::Metadata,
    /// The number of `${:uid}` for the next inline assembly that asks for one.
    next_unique_id: u32,
    pc_tables: PcTables,
    /// The labels that instructions have had.
    labels: FxHashSet<Symbol>,
    has_code_in_text: bool,
    functions: Vec<FunctionSpans>,
    /// One for each of `functions`.
    programs: Vec<(Program, Counts)>,
    warnings: String,
    notes: Vec<String>,
}

impl<'m> Printer<'m> {
    fn new(module: &'m ir::Module, options: &Options, reports_usage: bool) -> Result<Printer<'m>> {
        let triple = full_triple(module);
        let machine = Subtarget::new(&triple, &options.cpu, &options.features)?;
        // The first function that has a wish decides for the module.
        let wishes = module.functions().filter_map(|(_, function)| {
            let cpu = function.attr("target-cpu").unwrap_or(&options.cpu);
            Subtarget::new(&triple, cpu, function.attr("target-features").unwrap_or(&options.features)).ok()
        });
        let wishes: Vec<Subtarget> = std::iter::once(machine).chain(wishes).collect();
        let first = |setting: fn(&Subtarget) -> Setting| wishes.iter().map(setting).find(|&it| it != Setting::Any);
        Ok(Printer {
            text: Text::new(options),
            symbols: Symbols::new(module),
            machine,
            xnack: first(Subtarget::xnack).unwrap_or(Setting::Any),
            sram_ecc: first(Subtarget::sram_ecc).unwrap_or(Setting::Any),
            triple,
            reports_usage,
            code_object_version: code_object_version(module, options),
            ledger: Ledger::default(),
            debug: DebugInfo::new(module),
            hsa: hsa::Metadata::default(),
            pal: if machine.is_pal() { pal::Metadata::new(module)? } else { pal::Metadata::default() },
            next_unique_id: 0,
            pc_tables: PcTables::default(),
            labels: FxHashSet::default(),
            has_code_in_text: false,
            functions: Vec::new(),
            programs: Vec::new(),
            warnings: String::new(),
            notes: Vec::new(),
        })
    }

    fn print(&mut self, module: &Module) -> Result<()> {
        let in_ir = |error: Error| if let Some(span) = module.ir_span { error.at(span) } else { error };
        data::lists::refuse_unsupported(&module.ir).map_err(in_ir)?;
        self.open_file()?;
        // Block labels number the functions as they were made: MIR by the parser, and the rest by selection, in this order.
        let mut starts: Vec<u32> = module.functions.iter().map(|func| func.span.start).collect();
        starts.arrange();
        let mut needs = Vec::new();
        for (place, func) in module.functions.iter().enumerate() {
            let number = match module.ir_span {
                Some(_) => starts.partition_point(|&start| start < func.span.start),
                None => place,
            };
            let result = self.function(func, number);
            self.warnings.push_str(&func.take_warnings());
            needs.push(result.map_err(|error| func.locate(error))?);
        }
        self.close_code();
        for (func, needs) in module.functions.iter().zip(&needs) {
            if func.info().convention.is_module_entry() {
                Program::check(&Setup::of(func), needs, self.xnack.may_be_on()).map_err(|error| func.locate(error))?;
            }
        }
        self.close_file(module).map_err(in_ir)
    }

    fn target_id(&self) -> String {
        let setting = |name: &str, setting: Setting| match setting {
            Setting::On if self.machine.is_hsa() => format!(":{name}+"),
            Setting::Off if self.machine.is_hsa() => format!(":{name}-"),
            _ => String::new(),
        };
        let (sram_ecc, xnack) = (setting("sramecc", self.sram_ecc), setting("xnack", self.xnack));
        // The old CPUs have aliases, and no CPU at all counts as one of them.
        let cpu = match self.machine.cpu().version() {
            (major @ ..9, minor, stepping) => format!("gfx{major}{minor}{stepping}"),
            _ => self.machine.cpu().name().to_owned(),
        };
        format!("{}-{cpu}{sram_ecc}{xnack}", self.triple)
    }

    fn open_file(&mut self) -> Result<()> {
        let (module, target) = (self.symbols.ir, self.target_id());
        if !module.inline_asm.is_empty() {
            self.text.comment("Start of file scope inline assembly");
            emit!(self.text, "\n{}", module.inline_asm);
            self.text.comment("End of file scope inline assembly");
            self.text.end_line();
        }
        self.debug.table.open_file(&mut self.text, module);
        if self.debug.is_present() {
            self.notes.push("the DWARF sections that llc writes are left out".into());
        }
        if self.machine.is_hsa() || self.machine.is_pal() {
            emit!(self.text, "\t.amdgcn_target \"{target}\"");
        }
        if self.machine.is_hsa() {
            let version = self.code_object_version;
            if !(4..=6).contains(&version) {
                return Err(Error::input(format!("unsupported code object version {version}")));
            }
            emit!(self.text, "\t.amdhsa_code_object_version {version}");
        }
        Ok(())
    }

    fn function(&mut self, func: &Function, number: usize) -> Result<Needs> {
        let (setup, start) = (Setup::of(func), self.text.out.len());
        self.check_function(func, &setup)?;
        let usage = OwnUsage::of(func, &setup);
        let needs = self.ledger.record(&self.symbols, func.id, setup.convention.is_entry(), &usage);
        let (code_bytes, least_code_bytes) = body::code_size(func);
        let program = Program::new(&setup, &needs, self.machine, self.xnack.may_be_on(), least_code_bytes);
        let is_launched = setup.convention.is_module_entry();
        if is_launched {
            warn_of_low_occupancy(func, &program)?;
        }
        // A function that is an entry only by its MIR has no settings worked out.
        let launch = if is_launched { program.clone() } else { Program::blank(self.machine, self.xnack.may_be_on()) };
        match (self.machine.is_hsa(), self.machine.is_pal()) {
            (false, false) => mesa::print_config(&mut self.text, &setup, &launch),
            (_, true) if setup.is_entry => self.pal.add_shader(&setup, &launch),
            (_, true) if is_launched => self.pal.add_callable(func, &setup, &launch),
            (true, _) if setup.is_entry && setup.convention.is_kernel() => {
                self.hsa.add_kernel(func, &self.symbols, &setup, &launch)
            }
            _ => {}
        }
        let (mut spans, instructions) = self.code(func, number, &setup, &launch)?;
        if self.reports_usage && setup.convention.is_entry() {
            launch.remark(func, &setup);
        }
        needs.print(&mut self.text);
        self.dynamic_vgpr_symbol(func, &setup, &launch)?;
        // Where llc has needed the lower bound for the prefetch size, it goes on to print that as the size.
        let prefetches = is_launched && Hardware::of(&setup.st).prefetch_bits.is_some();
        if self.text.is_verbose {
            self.print_comments(&setup, &needs, &launch, if prefetches { least_code_bytes } else { code_bytes });
        }
        spans.whole = Span::new(start, self.text.out.len());
        self.functions.push(spans);
        self.programs
            .push((program, Counts { instructions, code_bytes, is_entry: func.info().is_entry, ..Counts::default() }));
        Ok(needs)
    }

    fn check_function(&self, func: &Function, setup: &Setup) -> Result<()> {
        if setup.st.has(Feature::RequiresCov6) && self.code_object_version < 6 {
            let cpu = setup.st.cpu().name();
            return Err(Error::input(format!("{cpu} is only available on code object version 6 or better")));
        }
        for (name, own, of_module) in
            [("xnack", setup.st.xnack(), self.xnack), ("sramecc", setup.st.sram_ecc(), self.sram_ecc)]
        {
            if matches!(own, Setting::On | Setting::Off) && own != of_module {
                return Err(Error::input(format!(
                    "{name} setting of '{}' function does not match module {name} setting",
                    func.name
                )));
            }
        }
        let ir = func.ir_function();
        let missing = [
            (!func.constant_pool.is_empty(), "a constant pool"),
            (func.jump_tables.iter().any(|table| !table.is_empty()), "a jump table"),
            (func.blocks().any(|block| func[block].section.is_some()), "basic block sections"),
            (ir.personality.is_some(), "a personality"),
            (ir.has_attr("patchable-function-entry") || ir.has_attr("patchable-function-prefix"), "a patchable entry"),
        ];
        match missing.into_iter().find(|row| row.0) {
            Some((_, what)) => Err(Error::unsupported(format_args!("{what} in assembly"))),
            None if func.blocks().next().is_none() => {
                Err(Error::input(format!("'{}' has no blocks to print", func.name)))
            }
            None => Ok(()),
        }
    }

    /// From the function's section to the end of its code. Returns also how many instructions it has.
    fn code(
        &mut self,
        func: &Function,
        number: usize,
        setup: &Setup,
        launch: &Program,
    ) -> Result<(FunctionSpans, u32)> {
        let (global, symbol, alias) =
            (func.ir.global(func.id), self.symbols.of(func.id), self.symbols.local_alias(func.id));
        let section = data::section_of(&mut self.text.sections, &self.symbols, func.id, data::Kind::Code)?;
        let least_align = if setup.is_entry { 256 } else { 4 };
        let is_mesa_kernel = setup.is_entry && setup.st.is_mesa() && !setup.convention.is_shader();
        let text = &mut self.text;
        text.comment(format_args!("-- Begin function {}", global.name().trim_start_matches('\u{1}')));
        text.switch_to(section.clone());
        text.visibility(&symbol, global.visibility);
        text.linkage(&symbol, global.linkage);
        text.align(
            global.align.filter(|&align| align > least_align || global.section.is_some()).unwrap_or(least_align),
        );
        emit!(text, "\t.type\t{symbol},@function");
        annotations::print_prefix(text, &self.symbols, func)?;
        if is_mesa_kernel {
            emit!(text, "\t.amdgpu_hsa_kernel {}", symbol.0);
        }
        let start = text.out.len();
        text.comment(func.ir.show_global(func.id));
        emit!(text, "{symbol}:");
        alias.iter().for_each(|alias| emit!(text, "{alias}:\n\t.type\t{alias},@function"));
        let has_start_label = self.debug.is_present() || annotations::need_start_label(func);
        let start_label = has_start_label.then(|| self.symbols.fresh("func_begin"));
        let end_label = self.symbols.fresh("func_end");
        if let Some(label) = &start_label {
            emit!(text, "{label}:");
        }
        let lines = self.debug.open_function(text, func);
        if let Some(prologue) = func.ir_function().prologue {
            data::print_constant(text, &self.symbols, prologue)?;
        }
        if is_mesa_kernel && setup.convention.is_kernel() {
            mesa::print_header(text, setup, launch);
        }
        let (mut spans, instructions) = body::print(self, func, number, lines)?;
        self.has_code_in_text |= instructions > 0 && section == Section::text();
        let text = &mut self.text;
        if setup.is_entry && self.machine.is_hsa() {
            descriptor::print(text, &symbol, setup, launch, self.code_object_version, self.xnack);
        }
        emit!(text, "{end_label}:");
        spans.body = Span::new(start, text.out.len());
        std::iter::once(&symbol).chain(&alias).for_each(|name| emit!(text, "\t.size\t{name}, {end_label}-{symbol}"));
        self.debug.close_function(text, func);
        let extent = start_label.as_ref().map(|start| [start, &end_label]);
        std::mem::take(&mut self.pc_tables).print(text, &self.symbols, func, extent)?;
        text.comment("-- End function");
        text.end_line();
        Ok((spans, instructions))
    }

    /// The address of a chain function, with the blocks of VGPRs that it needs in the low bits.
    fn dynamic_vgpr_symbol(&mut self, func: &Function, setup: &Setup, launch: &Program) -> Result<()> {
        if setup.dynamic_vgpr_block == 0 || setup.convention != ir::CallingConv::AMDGPU_CS_CHAIN {
            return Ok(());
        }
        let vgprs = launch
            .allocated_vgprs
            .value()
            .ok_or_else(|| Error::input("the VGPRs of a chain function depend on an unknown callee"))?;
        let blocks = (vgprs as u32).max(1).div_ceil(setup.dynamic_vgpr_block);
        let (global, function) = (func.ir.global(func.id), self.symbols.of(func.id));
        if blocks > 8 {
            return Err(Error::input(format!("too many DVGPR blocks for _dvgpr$ symbol for '{}'", function.0)));
        }
        let symbol = Symbol(format!("_dvgpr${}", function.0));
        emit!(self.text, ".set {symbol}, {function}+{}", (blocks - 1) << 3);
        self.text.visibility(&symbol, global.visibility);
        self.text.linkage(&symbol, global.linkage);
        Ok(())
    }

    fn print_comments(&mut self, setup: &Setup, needs: &Needs, launch: &Program, code_bytes: u64) {
        let [sgprs, vgprs, agprs, total_vgprs, scratch] = if setup.is_entry {
            [&launch.sgprs, &launch.vgprs, &launch.agprs, &launch.total_vgprs, &launch.scratch].map(Expr::clone)
        } else {
            let uses = [needs.of(Resource::Vcc), needs.of(Resource::FlatScratch), setup.st.has_xnack().into()];
            [
                needs.of(Resource::Sgprs) + Builtin::ExtraSgprs(self.machine).of(uses),
                needs.definition(Resource::Vgprs),
                needs.definition(Resource::Agprs),
                Builtin::TotalVgprs(self.machine).of([needs.of(Resource::Agprs), needs.of(Resource::Vgprs)]),
                needs.definition(Resource::Stack),
            ]
        };
        let text = &mut self.text;
        text.switch_to(Section::plain(".AMDGPU.csdata", ""));
        emit!(text, "; {} info:\n; codeLenInByte = {code_bytes}", if setup.is_entry { "Kernel" } else { "Function" });
        emit!(text, "; TotalNumSgprs: {}\n; NumVgprs: {}", sgprs.simplified(), vgprs.simplified());
        if setup.st.has_agprs() {
            emit!(text, "; NumAgprs: {}\n; TotalNumVgprs: {}", agprs.simplified(), total_vgprs.simplified());
        }
        emit!(text, "; ScratchSize: {}\n; MemoryBound: {}", scratch.simplified(), u8::from(setup.is_memory_bound));
        if setup.is_entry {
            launch.print_comments(setup, text);
        }
    }

    fn close_code(&mut self) {
        const CODE_END: u32 = 0xbf9f_0000;
        const NOP: u32 = 0xbf80_0000;
        let (machine, text) = (&self.machine, &mut self.text);
        // Padding keeps the instruction prefetcher within the code.
        if self.has_code_in_text
            && (machine.is_hsa() || machine.is_pal())
            && (machine.has(Feature::Gfx10Insts) || machine.has_unified_vgprs())
        {
            let line_log2 = Hardware::of(machine).code_line.ilog2();
            let (word, lines) = if machine.has_unified_vgprs() { (NOP, 16) } else { (CODE_END, 3) };
            text.switch_to(Section::text());
            emit!(text, "\t.p2alignl {line_log2}, {word}\n\t.fill {}, 4, {word}", (lines << line_log2) / 4);
        }
        let last = text.switch_to(Section::plain(".AMDGPU.gpr_maximums", ""));
        self.ledger.settle(text);
        text.switch_to(if self.functions.is_empty() { Section::text() } else { last });
    }

    fn close_file(&mut self, module: &Module) -> Result<()> {
        let target = self.target_id();
        let text = &mut self.text;
        data::print(text, &self.symbols, &self.machine)?;
        note_split_stacks(text, module);
        text.switch_to(Section::plain(".note.GNU-stack", ""));
        data::lists::print_partitions(text, &self.symbols);
        if self.machine.is_hsa() {
            return std::mem::take(&mut self.hsa).print(text, self.symbols.ir, &target, self.code_object_version);
        }
        emit!(text, "\t.amd_amdgpu_isa \"{target}\"");
        if self.machine.is_pal() {
            std::mem::take(&mut self.pal).print(text);
        }
        Ok(())
    }
}

/// The triple with all four of its parts, of which the later ones may be empty.
fn full_triple(module: &ir::Module) -> String {
    // With `-march` alone, Debian's llc keeps the rest of its own triple.
    let triple = if module.triple.is_empty() { "-pc-linux-gnu" } else { &module.triple };
    let mut parts: Vec<&str> = triple.splitn(4, '-').collect();
    parts[0] = "amdgcn";
    parts.resize(4, "");
    parts.join("-")
}

/// Tells the linker that some functions grow their stacks in pieces, and whether others do not.
fn note_split_stacks(text: &mut Text, module: &Module) {
    if !module.functions.iter().any(|func| func.has_attr("split-stack")) {
        return;
    }
    text.switch_to(Section::plain(".note.GNU-split-stack", ""));
    let grows =
        |func: &Function| func.has_attr("split-stack") && (func.frame.stack_size > 0 || func.frame.has_tail_call);
    if !module.functions.iter().all(grows) {
        text.switch_to(Section::plain(".note.GNU-no-split-stack", ""));
    }
}

/// llc is silent if the occupancy depends on a callee that it has not printed yet.
fn warn_of_low_occupancy(func: &Function, program: &Program) -> Result<()> {
    if let Some((wanted, _)) = pair_attr(func.global(), "amdgpu-waves-per-eu", Some(0))?
        && let Some(reached) = program.occupancy.value()
        && reached < i64::from(wanted)
    {
        func.warn_at_definition(format_args!(
            "failed to meet occupancy target given by 'amdgpu-waves-per-eu' in '{}': \
             desired occupancy was {wanted}, final occupancy is {reached}",
            func.name
        ));
    }
    Ok(())
}
