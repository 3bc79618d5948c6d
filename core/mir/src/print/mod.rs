//! Prints MIR as llc does, and says where in the text each function, block and instruction went.

mod body;
mod document;
mod dump;
mod instruction;
mod names;
mod operand;

use std::cell::OnceCell;

pub(crate) use document::{HEADER_FLAGS, HeaderFlag};
pub use dump::{Numbering, dump_function};

use crate::{Block, Function, Inst, Module, Span, ir};

/// Where the parts of one function stand in a printed text.
#[derive(Clone, Debug, Default)]
pub struct FunctionSpans {
    pub name: String,
    pub whole: Span,
    /// The lines of the blocks.
    pub body: Span,
    /// Each block's label.
    pub blocks: Vec<(Block, Span)>,
    pub insts: Vec<(Inst, Span)>,
}

#[derive(Clone, Debug, Default)]
pub struct Printed {
    pub text: String,
    pub functions: Vec<FunctionSpans>,
}

impl Printed {
    /// Starts a file with the document that holds the IR.
    pub fn with_ir(ir: &ir::Module) -> Printed {
        let mut text = String::from("--- |\n");
        for line in ir.print().lines() {
            text.extend(["  ", line, "\n"]);
        }
        text.push_str("...\n");
        Printed { text, functions: Vec::new() }
    }

    /// Appends a function's document. `slots` are those of its module; `simplify` is `-simplify-mir`.
    pub fn add_function(&mut self, func: &Function, slots: &ir::MdSlots, simplify: bool) {
        let printer = Printer { func, slots: OnceCell::from(machine_slots(func, slots.clone())), style: Style::Mir };
        self.functions.push(printer.document(&mut self.text, simplify));
    }
}

pub fn print_module(module: &Module, simplify: bool) -> Printed {
    let (mut printed, slots) = (Printed::with_ir(&module.ir), module.ir.md_slots());
    for func in &module.functions {
        printed.add_function(func, &slots, simplify);
    }
    printed
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// Text that can be read back.
    Mir,
    /// The form of llc's dumps and verifier reports.
    Dump,
}

struct Printer<'f> {
    func: &'f Function,
    slots: OnceCell<ir::MdSlots>,
    style: Style,
}

impl<'f> Printer<'f> {
    fn new(func: &'f Function, style: Style) -> Printer<'f> {
        Printer { func, slots: OnceCell::new(), style }
    }

    fn slots(&self) -> &ir::MdSlots {
        self.slots.get_or_init(|| machine_slots(self.func, self.func.ir.md_slots()))
    }

    fn metadata(&self, node: ir::MdId) -> impl std::fmt::Display {
        self.func.ir.show_md(node, self.slots())
    }
}

/// Adds numbers for the nodes that only this function's memory operands refer to.
fn machine_slots(func: &Function, mut slots: ir::MdSlots) -> ir::MdSlots {
    let mems = func.whole_body().flat_map(|inst| &func[inst].mems);
    slots.set_machine_nodes(
        &func.ir,
        mems.flat_map(|mem| [mem.alias.tbaa, mem.alias.scope, mem.alias.no_alias]).flatten(),
    );
    slots
}

/// Appends formatted text to a `String`, which cannot fail.
#[macro_export]
macro_rules! put {
    ($out:expr, $($format:tt)*) => {{
        use std::fmt::Write as _;
        let _ = write!($out, $($format)*);
    }};
}

/// Writes each item with `separator` between them.
fn join<T>(
    out: &mut String,
    separator: &str,
    items: impl IntoIterator<Item = T>,
    mut item: impl FnMut(&mut String, T),
) {
    for (index, next) in items.into_iter().enumerate() {
        out.push_str(if index == 0 { "" } else { separator });
        item(out, next);
    }
}
