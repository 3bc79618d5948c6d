//! Remarks: what a pass did or declined to do, and why. While they are off, their text is never built.
//! Also llc's own warnings, which are always kept.

use std::cell::RefCell;

use crate::{Function, Inst};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RemarkKind {
    Did,
    Declined,
    /// The result is what llc gives, and is known to be wrong.
    Warning,
}

/// What a remark is about, which decides how long it stays true.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    /// The work that the instruction does. It is also true of an instruction that takes over that work.
    Work,
    /// The instruction as it stands. It ends when the instruction is replaced or gets another opcode.
    Form,
    /// Why the instruction is gone. Nothing takes its place.
    Removal,
    /// The fault of llc that has this number in LLVM's tracker. The playground's table has the text.
    Bug(u32),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub kind: RemarkKind,
    pub topic: Topic,
    pub pass: &'static str,
    /// The instruction that the remark stands beside, then the others that it speaks of.
    pub insts: Vec<Inst>,
    pub text: String,
}

/// A log, so that code which only reads the function can write to it too.
#[derive(Clone, Debug, Default)]
pub struct Remarks {
    pub enabled: bool,
    /// The pass that is running.
    pub pass: &'static str,
    log: RefCell<Vec<Remark>>,
}

impl Remarks {
    /// The remarks so far, which leaves none.
    pub fn take(&self) -> Vec<Remark> {
        self.log.take()
    }
}

impl Function {
    /// Adds a line to standard error. It is all of what llc prints, with the `warning: ` or `note: `.
    pub fn warn(&self, line: impl std::fmt::Display) {
        self.warnings.borrow_mut().push_str(&format!("{line}\n"));
    }

    /// A warning about the whole function.
    pub fn warn_at_definition(&self, text: impl std::fmt::Display) {
        self.warn(format_args!("warning: {}: {text}", self.definition_place()));
    }

    /// Where the debug information says that its body starts, as llc's messages give it.
    pub fn definition_place(&self) -> String {
        let subprogram = self.ir.subprogram_of(self.id);
        let file = subprogram.and_then(|node| self.ir.di_file(node));
        match file.zip(subprogram.and_then(|node| self.ir.di(node))) {
            Some((file, node)) => format!("{}:{}:0", file.name, node.uint("scopeLine")),
            None => "<unknown>:0:0".into(),
        }
    }

    /// The lines of [`Function::warn`] so far, which leaves none.
    pub fn take_warnings(&self) -> String {
        self.warnings.take()
    }

    pub fn remark(&self, kind: RemarkKind, insts: &[Inst], text: impl FnOnce() -> String) {
        let topic = if kind == RemarkKind::Declined { Topic::Form } else { Topic::Work };
        self.log_remark(kind, topic, insts, text);
    }

    fn log_remark(&self, kind: RemarkKind, topic: Topic, insts: &[Inst], text: impl FnOnce() -> String) {
        if self.remarks.enabled {
            let remark = Remark { kind, topic, pass: self.remarks.pass, insts: insts.to_vec(), text: text() };
            let mut log = self.remarks.log.borrow_mut();
            if log.last() != Some(&remark) {
                log.push(remark);
            }
        }
    }

    /// Says what the pass did to `insts`.
    pub fn did(&self, insts: &[Inst], text: impl FnOnce() -> String) {
        self.remark(RemarkKind::Did, insts, text);
    }

    /// Says why the first of `insts` has the opcode or encoding that it now has.
    pub fn reshaped(&self, insts: &[Inst], text: impl FnOnce() -> String) {
        self.log_remark(RemarkKind::Did, Topic::Form, insts, text);
    }

    /// Says why the pass erases the first of `insts`, with nothing in its place.
    pub fn removed(&self, insts: &[Inst], text: impl FnOnce() -> String) {
        self.log_remark(RemarkKind::Did, Topic::Removal, insts, text);
    }

    /// Says that `inst` is wrong, as llc's is. `report` is the fault's number in LLVM's tracker.
    pub fn miscompiled(&self, inst: Inst, report: u32) {
        self.log_remark(RemarkKind::Warning, Topic::Bug(report), &[inst], String::new);
    }

    /// Says what the pass would not do to `insts`, and why.
    pub fn declined(&self, insts: &[Inst], text: impl FnOnce() -> String) {
        self.remark(RemarkKind::Declined, insts, text);
    }
}
