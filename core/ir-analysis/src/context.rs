//! What a pass has besides the IR: the options, the target's answers, analyses from earlier passes, and its remarks.

use std::any::Any;
use std::cell::RefCell;
use std::fmt::Display;
use std::rc::Rc;

use ir::{GlobalId, Module, ValueId};
use support::flags::FlagType;
use support::{Flag, Options, Result, Store};

/// [Provides](Context::provide) the target's answers for one function.
pub type SetUp = fn(&mut Context, &Module, GlobalId) -> Result<()>;

pub struct Context {
    pub options: Rc<Options>,
    /// Whether anyone collects remarks.
    pub wants_remarks: bool,
    set_up: SetUp,
    answers: Store,
    /// What earlier passes have kept for this function.
    inherited: Store,
    kept: Store,
    remarks: RefCell<Vec<Remark>>,
    warnings: RefCell<String>,
}

/// What a pass did or declined to do, and why.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remark {
    pub has_acted: bool,
    /// The instruction or global that it stands beside.
    pub subject: ValueId,
    pub text: String,
}

impl Context {
    pub fn new(options: Options, set_up: SetUp) -> Context {
        Context {
            options: Rc::new(options),
            wants_remarks: false,
            set_up,
            answers: Store::default(),
            inherited: Store::default(),
            kept: Store::default(),
            remarks: RefCell::default(),
            warnings: RefCell::default(),
        }
    }

    pub fn get<T: FlagType>(&self, flag: Flag<T>) -> T {
        self.options.get(flag)
    }

    /// Turns to a function, whose attributes choose the CPU. A pass on the whole module calls this before it asks the target.
    pub fn enter(&mut self, ir: &Module, function: GlobalId) -> Result<()> {
        self.inherited = Store::default();
        self.kept = Store::default();
        (self.set_up)(self, ir, function)
    }

    /// Registers the target's answers to a generic pass's questions: `cx.provide::<dyn Hooks>(target.clone())`.
    pub fn provide<H: ?Sized + 'static>(&mut self, hooks: Rc<H>) {
        self.answers.put(hooks);
    }

    /// The target's answers for the function that was entered last.
    #[track_caller]
    pub fn hooks<H: ?Sized + 'static>(&self) -> Rc<H> {
        self.hooks_if_any().expect("the target provides these answers")
    }

    pub fn hooks_if_any<H: ?Sized + 'static>(&self) -> Option<Rc<H>> {
        self.answers.get::<Rc<H>>().cloned()
    }

    /// Hands an analysis to the next pass. This is only for those whose history shows in llc's output, such as the order of
    /// a tree that was updated in place. A pass computes all others for itself.
    pub fn keep<T: Any>(&mut self, analysis: T) {
        self.kept.put(analysis);
    }

    /// Takes what the last pass has [kept](Self::keep).
    pub fn inherit<T: Any>(&mut self) -> Option<T> {
        self.inherited.take_if_present()
    }

    /// Looks at it, and leaves it for the next pass.
    pub fn inherited<T: Any>(&self) -> Option<&T> {
        self.inherited.get()
    }

    /// Ends a pass. If it `keeps_all`, what it has not taken is handed on.
    pub fn finish_pass(&mut self, keeps_all: bool) {
        let untouched = std::mem::replace(&mut self.inherited, std::mem::take(&mut self.kept));
        if keeps_all {
            self.inherited.fill_from(untouched);
        }
    }

    /// `text` runs only if someone collects remarks.
    pub fn did<T: Into<String>>(&self, subject: ValueId, text: impl FnOnce() -> T) {
        self.remark(true, subject, text);
    }

    pub fn declined<T: Into<String>>(&self, subject: ValueId, text: impl FnOnce() -> T) {
        self.remark(false, subject, text);
    }

    fn remark<T: Into<String>>(&self, has_acted: bool, subject: ValueId, text: impl FnOnce() -> T) {
        if self.wants_remarks {
            self.remarks.borrow_mut().push(Remark { has_acted, subject, text: text().into() });
        }
    }

    pub fn take_remarks(&self) -> Vec<Remark> {
        self.remarks.take()
    }

    /// Adds a line to standard error. It is all of what llc prints, with the `warning: ` or `remark: `.
    pub fn warn(&self, line: impl Display) {
        self.warnings.borrow_mut().push_str(&format!("{line}\n"));
    }

    pub fn take_warnings(&self) -> String {
        self.warnings.take()
    }
}
