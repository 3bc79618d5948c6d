//! What the session's result is compared with.

use api::{Against, MAX_INPUT, Message, make};
use leptos::prelude::*;

use crate::session::{Action, Outlook, Session};

impl Session {
    /// The comparison as a request or a link has it: without a second copy of the input.
    pub fn against(self) -> Option<Against> {
        let mut against = self.compared_with.get()?;
        against.input.take_if(|input| *input == *self.input.read());
        Some(against)
    }

    /// Makes the present text and controls the base.
    pub fn pin(self) {
        let (input, options) = (Some(self.input.get_untracked()), self.options.get_untracked());
        self.compared_with.set(Some(make!(Against { input, options, ignores_registers: self.ignores_registers() })));
        self.outlook.set(Outlook::Difference);
        self.did(Action::Chose);
    }

    /// An empty `output` ends the comparison.
    pub fn compare_with_output(self, output: String) {
        if output.len() > MAX_INPUT {
            return self.notify(Message::error("The other compiler's output is larger than the limit of 32 MiB."));
        }
        let ignores_registers = self.ignores_registers();
        let is_empty = output.is_empty();
        self.compared_with.set((!is_empty).then(|| make!(Against { output: Some(output), ignores_registers })));
        self.did(Action::Typed);
    }

    pub fn stop_comparing(self) {
        self.compared_with.set(None);
        self.did(Action::Chose);
    }

    fn ignores_registers(self) -> bool {
        self.compared_with.read_untracked().as_ref().is_some_and(|against| against.ignores_registers)
    }

    pub fn toggle_ignoring_registers(self) {
        if let Some(against) = &mut *self.compared_with.write() {
            against.ignores_registers = !against.ignores_registers;
        }
        self.did(Action::Selected);
    }

    pub fn show_diff_of(self, is_after: bool) {
        self.diffs_after.set(is_after);
        self.did(Action::Selected);
    }

    pub fn pick_dump(self, dump: u32) {
        self.dump.set(Some(dump));
        self.did(Action::Selected);
    }

    /// A whole new text must not take an earlier one along unseen, into a link for example.
    pub fn leave_old_text_behind(self) {
        self.dump.set(None);
        if self.outlook.get_untracked() != Outlook::Difference {
            self.compared_with.set(None);
        }
    }
}
