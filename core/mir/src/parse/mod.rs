//! Reads MIR text: an optional IR module, then one YAML document for each function.

mod body;
mod cursor;
mod document;
mod frame;
mod instruction;
mod lexer;
mod memory;
mod operand;
mod register;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::target::Target;
use crate::yaml::{Documents, Node, Value};
use crate::{Arrange, Block, Error, FrameIndex, Function, Module, Options, Reg, Result, Span, ir, suggest};

/// The largest input, in bytes, that is read.
pub const MAX_INPUT: usize = 32 << 20;

/// Causes of errors that can be mended by rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// An instruction lacks an implicit operand, which belongs at the start of the error's span.
    MissingImplicit,
    /// It has the register that llc prints in place of that operand, and cannot read.
    StandInForImplicit,
    /// `machineFunctionInfo` has the key at the error's span, which is like none that llc 22 knows.
    ForeignInfoKey,
    /// The operand at the error's span is a name that llc 22 does not give to an immediate.
    ForeignImmediate,
}

/// The errors that reading has gone past.
struct Errors {
    passed: Vec<Error>,
    /// How many it may go past.
    limit: usize,
}

impl Errors {
    /// Keeps the error of `result` so that reading can go on, or returns it at the limit.
    fn pass(&mut self, result: Result<()>) -> Result<()> {
        match result {
            Err(error) if self.passed.len() < self.limit => self.passed.push(error),
            result => return result,
        }
        Ok(())
    }
}

/// What was read before the first error, and that error.
///
/// llc verifies each function as soon as it has read it, so a verifier report on one of these functions comes first.
pub struct Parsed {
    /// Its functions are still in the order of the input.
    pub module: Module,
    pub error: Option<Error>,
}

impl Parsed {
    /// The module with its functions in llc's order, or the error.
    pub fn finish(mut self) -> Result<Module> {
        self.error.map_or(Ok(()), Err)?;
        let order: FxHashMap<ir::GlobalId, usize> = self.module.ir.functions().map(|(id, _)| id).zip(0..).collect();
        self.module.functions.arrange_by_key(|func| order.get(&func.id).copied());
        Ok(self.module)
    }
}

/// `name` is the input's path, which an IR module takes as its name.
pub fn parse(text: &str, name: &str, target: &'static dyn Target, options: &Options) -> Parsed {
    let mut module = Module::default();
    let mut errors = Errors { passed: Vec::new(), limit: 0 };
    let error = read_module(&mut module, text, name, target, options, &mut errors).err();
    for func in &mut module.functions {
        func.ir = Arc::clone(&module.ir);
    }
    Parsed { module, error }
}

/// The error of [`parse`] and those after it, up to `most`: one for each line of a body, and one for the rest of each
/// function.
pub fn errors(text: &str, target: &'static dyn Target, options: &Options, most: usize) -> Vec<Error> {
    let mut errors = Errors { passed: Vec::new(), limit: most.saturating_sub(1) };
    let last = read_module(&mut Module::default(), text, "", target, options, &mut errors).err();
    errors.passed.extend(last);
    errors.passed
}

/// Reads a file of LLVM IR alone, and gives it what the command line says of the target.
pub fn parse_ir(text: &str, name: &str, target: &'static dyn Target, options: &Options) -> Result<ir::Module> {
    check_size(text)?;
    let mut ir = ir::Module::parse(text, Some(target.dialect()))?;
    apply_options(&mut ir, name, target, options);
    Ok(ir)
}

fn check_size(text: &str) -> Result<()> {
    if text.len() > MAX_INPUT {
        return Err(Error::input("the input is larger than 32 MiB").at(Span::default()));
    }
    Ok(())
}

fn apply_options(ir: &mut ir::Module, name: &str, target: &'static dyn Target, options: &Options) {
    if !options.triple.is_empty() {
        ir.triple.clone_from(&options.triple);
    } else if ir.triple.is_empty() && !options.names_arch && options.is_lenient {
        target.default_triple().clone_into(&mut ir.triple);
    }
    ir.id = name.to_owned();
    for id in ir.function_ids() {
        ir.apply_target_flags(id, options);
    }
}

fn read_module(
    module: &mut Module,
    text: &str,
    name: &str,
    target: &'static dyn Target,
    options: &Options,
    errors: &mut Errors,
) -> Result<()> {
    check_size(text)?;
    let mut documents = Documents::new(text).peekable();
    let mut ir = ir::Module::new(Some(target.dialect()));
    if let Some(Ok(Node { span, value: Value::Block(source, _) })) = documents.peek() {
        ir = ir::Module::parse(source, Some(target.dialect())).map_err(|error| relocate(error, span.start as usize))?;
        module.ir_span = Some(*span);
        documents.next();
    }
    apply_options(&mut ir, name, target, options);
    if let Some(span) = module.ir_span.filter(|_| !options.get(ir::NO_VERIFIER)) {
        ir.verify().map_err(|error| relocate(error, span.start as usize))?;
    }
    module.ir = Arc::new(ir);
    let (options, mut defined) = (Arc::new(options.clone()), cranelift_entity::EntitySet::new());
    let no_ir = Arc::new(ir::Module::default());
    let mut read_document = |document: Node, errors: &mut Errors| {
        let mut fields = document.fields()?;
        let name = fields.required("name")?;
        let id = ir_function(module, name, &options)?;
        if !defined.insert(id) {
            return Err(name.error(format!("the function '{}' is defined twice", suggest::clip(name.text()?))));
        }
        // The function is the IR's only holder while it is read, so adding to the IR copies nothing.
        let ir = std::mem::replace(&mut module.ir, Arc::clone(&no_ir));
        let mut func = Function::new(name.text()?.to_owned(), id, ir, target);
        (func.span, func.options) = (name.span, Arc::clone(&options));
        let result = Reader::new(&mut func, text, errors).read_function(&mut fields);
        module.ir = std::mem::replace(&mut func.ir, Arc::clone(&no_ir));
        result.map_err(|error| func.locate(error))?;
        module.functions.push(func);
        Ok(())
    };
    for document in documents {
        let result = read_document(document?, errors);
        errors.pass(result)?;
    }
    module.add_empty_functions(target, &options)
}

/// The IR function of this name. Input without IR gets an empty one.
fn ir_function(module: &mut Module, name: &Node, options: &Options) -> Result<ir::GlobalId> {
    let text = name.text()?;
    if let Some(id) = module.ir.global_named(text).filter(|&id| module.ir.function(id).is_some()) {
        return Ok(id);
    }
    if module.ir_span.is_some() {
        let names = module.ir.functions().map(|(id, _)| module.ir.global(id).name());
        let error = name.error(format!("the function '{}' is not defined in the IR above", suggest::clip(text)));
        return Err(error.with_suggestions(suggest::nearest(text, names)));
    }
    let ir = Arc::make_mut(&mut module.ir);
    let id = ir.add_placeholder_function(text);
    ir.apply_target_flags(id, options);
    Ok(id)
}

/// Makes an error from a parser that saw only the text from `offset` on point into the whole input.
fn relocate(mut error: Error, offset: usize) -> Error {
    let span = error.span.unwrap_or_default().range();
    error.span = Some(Span::new(span.start + offset, span.end + offset));
    error
}

/// A function that is being read, with the meanings of the numbers and names in its text.
struct Reader<'f, 't> {
    func: &'f mut Function,
    input: &'t str,
    errors: &'f mut Errors,
    numbered_regs: FxHashMap<u32, Reg>,
    named_regs: FxHashMap<String, Reg>,
    /// The virtual registers whose class or bank, or lack of one, the text has stated.
    declared: cranelift_entity::EntitySet<Reg>,
    blocks: FxHashMap<u32, Block>,
    stack: FxHashMap<u32, FrameIndex>,
    fixed_stack: FxHashMap<u32, FrameIndex>,
    constants: FxHashMap<u32, u32>,
    jump_tables: FxHashMap<u32, u32>,
    metadata: ir::MachineMetadata,
    /// Those that it has named. A function names few, and each many times.
    classes: FxHashMap<&'static str, crate::RegClass>,
    opcodes: FxHashMap<&'static str, crate::Opcode>,
}

impl<'f, 't> Reader<'f, 't> {
    fn new(func: &'f mut Function, input: &'t str, errors: &'f mut Errors) -> Reader<'f, 't> {
        Reader {
            func,
            input,
            errors,
            numbered_regs: FxHashMap::default(),
            named_regs: FxHashMap::default(),
            declared: cranelift_entity::EntitySet::new(),
            classes: FxHashMap::default(),
            opcodes: FxHashMap::default(),
            blocks: FxHashMap::default(),
            stack: FxHashMap::default(),
            fixed_stack: FxHashMap::default(),
            constants: FxHashMap::default(),
            jump_tables: FxHashMap::default(),
            metadata: ir::MachineMetadata::default(),
        }
    }
}
