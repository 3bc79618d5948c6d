//! Decides, instruction by instruction, when the line table needs a new row and when a label is due.

use mir::ir::{self, Location, MdId};
use rustc_hash::FxHashSet;

use super::labels::Labels;
use super::places::{line, location};
use super::statements;
use super::table::{LineTable, Row};
use crate::text::{Symbols, Text, emit};
use amdgpu::prelude::*;
use mir::put;

pub(crate) struct Lines {
    subprogram: MdId,
    labels: Labels,
    /// Whether a label stands at the current address.
    has_label: bool,
    prologue_end: Option<Inst>,
    /// A call without a line that ends the prologue is given the function's.
    relocated_call: Option<Inst>,
    forced_statements: FxHashSet<Inst>,
    key_insts: FxHashSet<Inst>,
    /// The last location with a line.
    previous: Option<Location>,
    previous_block: Option<Block>,
    epilogue_block: Option<Block>,
}

impl Lines {
    pub(super) fn new(table: &mut LineTable, text: &mut Text, func: &Function, subprogram: MdId) -> Lines {
        let (prologue_end, is_first) = find_prologue_end(func);
        let has_line_zero = |&inst: &Inst| func[inst].loc.is_some() && line(func, inst) == 0;
        let relocated_call = prologue_end.filter(|inst| has_line_zero(inst) && func[*inst].is_call());
        let is_first = is_first && relocated_call.is_none();
        let lines = Lines {
            subprogram,
            labels: Labels::of(func, subprogram),
            has_label: true,
            prologue_end: prologue_end.filter(|inst| !(is_first && has_line_zero(inst))),
            relocated_call,
            forced_statements: statements::forced(func),
            key_insts: statements::key_insts(func),
            previous: None,
            previous_block: None,
            epilogue_block: None,
        };
        if func.body().next().is_some() && !(is_first && lines.prologue_end.is_some()) {
            write(table, text, &func.ir, &lines.opening(&func.ir), Row { is_statement: true, ..Row::default() }, false);
        }
        lines
    }

    /// The place where the function's body opens.
    fn opening(&self, module: &ir::Module) -> Location {
        Location::new(
            module.di(self.subprogram).map_or(0, |node| node.uint("scopeLine")) as u32,
            0,
            self.subprogram,
            None,
        )
    }

    fn label(&mut self, text: &mut Text, symbols: &Symbols) {
        if !std::mem::replace(&mut self.has_label, true) {
            emit!(text, ".Ltmp{}:", symbols.temporary());
        }
    }

    pub fn before(&mut self, table: &mut LineTable, text: &mut Text, symbols: &Symbols, func: &Function, inst: Inst) {
        if self.labels.before.contains(&inst) {
            self.label(text, symbols);
        }
        if func[inst].is_meta() {
            return;
        }
        let (module, block) = (&*func.ir, func.block_of(inst));
        let enters_block = self.previous_block.is_some_and(|previous| previous != block);
        let own = if self.relocated_call == Some(inst) { Some(self.opening(module)) } else { location(func, inst) };
        let sets_up_frame = func[inst].flags.contains(InstFlags::FRAME_SETUP);
        match own {
            _ if sets_up_frame && enters_block => self.leave_line(table, text, module),
            _ if sets_up_frame => {}
            Some(own) => self.enter(table, text, func, inst, own),
            None if self.prologue_end == Some(inst) => {
                let row = Row { is_statement: true, ends_prologue: true, ..Row::default() };
                write(table, text, module, &self.opening(module), row, false);
            }
            // Code that is jumped to must not seem to belong to the line above it.
            None if self.previous.is_some() && (self.has_label || enters_block) => self.leave_line(table, text, module),
            None => {}
        }
    }

    pub fn after(&mut self, text: &mut Text, symbols: &Symbols, func: &Function, inst: Inst) {
        if !func[inst].is_meta() {
            (self.has_label, self.previous_block) = (false, func[inst].parent());
        }
        if self.labels.after.contains(&inst) {
            self.label(text, symbols);
        }
    }

    fn leave_line(&self, table: &mut LineTable, text: &mut Text, module: &ir::Module) {
        match &self.previous {
            _ if table.last.line == 0 => {}
            Some(previous) => write(table, text, module, &Location { line: 0, ..*previous }, Row::default(), false),
            None => table.loc_directive(text, Row { file: 1, ..Row::default() }, format_args!(":0:0")),
        }
    }

    fn enter(&mut self, table: &mut LineTable, text: &mut Text, func: &Function, inst: Inst, own: Location) {
        let (module, block) = (&*func.ir, func.block_of(inst));
        let begins_epilogue =
            func[inst].flags.contains(InstFlags::FRAME_DESTROY) && self.epilogue_block.replace(block) != Some(block);
        let mut row = Row { begins_epilogue, ..Row::default() };
        let subprogram = module.di_subprogram(own.scope).and_then(|subprogram| module.di(subprogram));
        let has_key_insts = subprogram.is_some_and(|subprogram| subprogram.text("keyInstructions") == "true");
        let (is_key, is_forced) =
            (has_key_insts && own.line != 0 && self.key_insts.contains(&inst), self.forced_statements.contains(&inst));
        let place = |location: &Location| (location.line, location.column, location.scope, location.inlined_at);
        if self.previous.as_ref().map(place) == Some(place(&own)) && !is_forced && !is_key {
            if table.last.line == 0 || begins_epilogue {
                write(table, text, module, &own, row, true);
            }
            return;
        }
        if own.line == 0 && table.last.line == 0 {
            return;
        }
        let old_line = self.previous.as_ref().map_or(table.last.line, |previous| previous.line);
        row.ends_prologue = self.prologue_end.take_if(|end| *end == inst).is_some();
        row.is_statement = row.ends_prologue
            || if has_key_insts { is_key } else { own.line != 0 && (own.line != old_line || is_forced) };
        write(table, text, module, &own, row, true);
        if own.line != 0 {
            self.previous = Some(own);
        }
    }
}

/// `row` holds the flags. With `in_full` the comment names the calls that the place was inlined at.
fn write(table: &mut LineTable, text: &mut Text, module: &ir::Module, at: &Location, mut row: Row, in_full: bool) {
    (row.file, row.line, row.column) = (table.file_number(text, module, at.scope), at.line, at.column.into());
    if at.line != 0 {
        row.discriminator = module.di(at.scope).map_or(0, |scope| scope.uint("discriminator") as u32);
    }
    let callers = at.inlined_at.filter(|_| in_full).into_iter().flat_map(|call| module.inlining_chain(call));
    let (mut comment, mut closing) = (String::new(), String::new());
    for place in std::iter::once(at).chain(callers.filter_map(|call| module.location(call))) {
        if !comment.is_empty() {
            comment.push_str(" @[ ");
            closing.push_str(" ]");
        }
        put!(comment, "{}:{}", module.di_file(place.scope).map_or("", |file| file.name), place.line);
        if place.column != 0 || !in_full {
            put!(comment, ":{}", place.column);
        }
    }
    table.loc_directive(text, row, format_args!("{comment}{closing}"));
}

/// The first instruction of the body proper, among those that always run, and whether no code comes before it.
fn find_prologue_end(func: &Function) -> (Option<Inst>, bool) {
    let (mut is_first, mut first_work) = (true, None);
    for block in func.blocks().filter(|&block| !func[block].is_empty()) {
        for inst in func.insts(block).filter(|&inst| !func[inst].is_meta()) {
            let (data, is_setup) = (&func[inst], func[inst].flags.contains(InstFlags::FRAME_SETUP));
            if !is_setup && line(func, inst) != 0 || data.is_call() && data.loc.is_some() && line(func, inst) == 0 {
                return (Some(inst), is_first);
            }
            if !is_setup && !data.is_copy() && !data.is_rematerializable() {
                first_work = first_work.or(Some(inst));
            }
            is_first = false;
        }
        if func.last_inst(block).is_some_and(|last| func[last].is_terminator()) || func[block].preds().len() > 1 {
            break;
        }
    }
    let entry = func.blocks().next();
    let first_work = first_work.filter(|&inst| func[inst].parent() == entry);
    (first_work, first_work.is_some() && first_work == func.body().next())
}
