//! The page's state, and the loop that turns each change into a report.

use std::sync::Arc;

use api::link::{self, State};
use api::{Catalog, Extras, Fix, LLVM_VERSION, Message, Options, Range, Report, Request, Severity, make};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;

use crate::browser;
use crate::glue::{self, Editor, to_js};

/// What the user last did, which decides what Back returns to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// The page showed a link or a draft.
    Opened,
    Typed,
    Selected,
    /// A control, a paste, an example or a fix.
    Chose,
}

/// What the lower half of the page shows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Outlook {
    Panes,
    Cpus,
    Graph,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Before,
    After,
    Assembly,
}

#[derive(Clone, Copy)]
pub struct Session {
    pub input: RwSignal<String>,
    pub options: RwSignal<Options>,
    pub selection: RwSignal<Option<(u32, u32)>>,
    /// Set after each change of the three above.
    pub action: RwSignal<Action>,

    pub catalog: RwSignal<Arc<Catalog>>,
    pub report: RwSignal<Arc<Report>>,
    /// The last report whose input could be read, which the panes show.
    pub shown: RwSignal<Arc<Report>>,
    /// Whether `shown` belongs to an earlier input.
    pub stale: RwSignal<bool>,
    /// What the compiler is busy with.
    pub busy: RwSignal<Option<String>>,
    pub crash: RwSignal<Option<String>>,
    /// Messages of the page's own, which last until the next change.
    pub notices: RwSignal<Vec<Message>>,

    pub outlook: RwSignal<Outlook>,
    pub whole_output: RwSignal<bool>,
    pub wrap: RwSignal<bool>,
    pub remarks: RwSignal<bool>,
    pub pressure: RwSignal<bool>,
    /// A line that a pane should go to.
    pub destination: RwSignal<Option<(Side, u32)>>,
    pub editor: StoredValue<Option<Editor>, LocalStorage>,
    full_page: bool,
}

impl Session {
    pub fn start(full_page: bool) -> Session {
        let session = Session {
            input: RwSignal::default(),
            options: RwSignal::default(),
            selection: RwSignal::new(None),
            action: RwSignal::new(Action::Opened),
            catalog: RwSignal::default(),
            report: RwSignal::default(),
            shown: RwSignal::default(),
            stale: RwSignal::new(false),
            busy: RwSignal::new(None),
            crash: RwSignal::new(None),
            notices: RwSignal::default(),
            outlook: RwSignal::new(Outlook::Panes),
            whole_output: RwSignal::new(false),
            wrap: RwSignal::new(true),
            remarks: RwSignal::new(true),
            pressure: RwSignal::new(full_page),
            destination: RwSignal::new(None),
            editor: StoredValue::new_local(None),
            full_page,
        };
        let on_progress = move |pass: String| session.busy.set(Some(format!("Running {pass}…")));
        glue::on_progress(Closure::<dyn Fn(String)>::new(on_progress).into_js_value());

        let compare = Memo::new(move |_| session.outlook.get() == Outlook::Cpus);
        let runs = StoredValue::new(0_u32);
        Effect::new(move || {
            let extras = make!(Extras { verdicts: full_page, baseline: full_page, comparison: compare.get() });
            let request = make!(Request { input: session.input.get(), options: session.options.get(), extras });
            runs.update_value(|count| *count += 1);
            let number = runs.get_value();
            spawn_local(session.run(request, move || runs.get_value() == number));
        });
        session
    }

    async fn run(self, request: Request, is_newest: impl Fn() -> bool) {
        if self.catalog.read_untracked().cpus.is_empty() {
            self.busy.set(Some("Loading the compiler…".into()));
            if let Ok(Some(catalog)) = glue::call("catalog", JsValue::UNDEFINED).await {
                self.catalog.set(Arc::new(catalog));
            }
            if !is_newest() {
                return;
            }
        }
        self.busy.set(Some("Running…".into()));
        let outcome = glue::call::<Report>("run", to_js(&request)).await;
        if !is_newest() {
            return;
        }
        self.busy.set(None);
        self.crash.set(outcome.as_ref().err().cloned());
        let report = outcome.ok().flatten().map(Arc::new);
        let readable = report.clone().filter(|report| report.before.is_some());
        self.stale.set(readable.is_none());
        if let Some(report) = readable {
            self.shown.set(report);
        }
        // After a crash the controls stay as they were, and the old messages no longer apply.
        let only_setup = || Arc::new(make!(Report { setup: self.report.read_untracked().setup.clone() }));
        self.report.set(report.unwrap_or_else(only_setup));
    }

    pub fn request(self) -> Request {
        make!(Request { input: self.input.get_untracked(), options: self.options.get_untracked() })
    }

    /// The part of the current link after the `#`.
    pub fn fragment(self) -> String {
        let Request { input, options, .. } = self.request();
        link::encode(&make!(State { input, options, selection: self.selection.get_untracked() }))
    }

    pub fn link(self) -> String {
        format!("{}#{}", browser::base_url(), self.fragment())
    }

    fn did(self, action: Action) {
        if action != Action::Selected && !self.notices.read_untracked().is_empty() {
            self.notices.set(Vec::new());
        }
        self.action.set(action);
    }

    pub fn notify(self, message: Message) {
        self.notices.update(|notices| {
            if !notices.contains(&message) {
                notices.push(message);
            }
        });
    }

    fn with_editor(self, act: impl FnOnce(&Editor)) {
        if let Some(editor) = self.editor.get_value() {
            act(&editor);
        }
    }

    fn show_text(self, text: String) {
        self.with_editor(|editor| editor.set_text(&text));
        self.input.set(text);
    }

    /// Shows a link's or a draft's state.
    pub fn open(self, state: State) {
        self.show_text(state.input);
        self.options.set(state.options);
        self.selection.set(state.selection);
        if let Some((first, last)) = state.selection {
            self.with_editor(|editor| editor.select_lines(first, last));
        }
        self.did(Action::Opened);
        if let Some(version) = state.other_llvm {
            let text = format!("This link was made to match llc {version}. The page now matches {LLVM_VERSION}.");
            self.notify(Message::new(Severity::Warning, text));
        }
    }

    /// Starts a new experiment.
    pub fn load(self, text: String, options: Options) {
        self.show_text(text);
        self.options.set(options);
        self.selection.set(None);
        self.did(Action::Chose);
    }

    /// The editor's text changed. A whole new text does not inherit the old one's picks, but for the target.
    pub fn edited(self, text: String, wholesale: bool) {
        if wholesale && self.full_page {
            self.options.set(self.options_for(&text));
        }
        self.input.set(text);
        self.selection.set(None);
        self.did(if wholesale { Action::Chose } else { Action::Typed });
    }

    pub fn options_for(self, text: &str) -> Options {
        let Options { cpu, triple, mattr, passes, pipeline, disable, .. } = self.options.get_untracked();
        match text.contains("RUN:") {
            true => make!(Options { cpu, triple, mattr }),
            false => make!(Options { cpu, triple, mattr, passes, pipeline, disable }),
        }
    }

    pub fn selected(self, lines: Option<(u32, u32)>) {
        if self.selection.get_untracked() != lines {
            self.selection.set(lines);
            self.did(Action::Selected);
        }
    }

    /// Changes a control. The picked step is a place in the old timeline, so it goes unless `change` sets it.
    pub fn choose(self, change: impl FnOnce(&mut Options)) {
        self.options.update(|options| {
            options.step = None;
            change(options);
        });
        self.did(Action::Chose);
    }

    /// The ticked passes, be they the user's or the RUN line's.
    pub fn passes(self) -> Vec<String> {
        self.options.read().passes.clone().unwrap_or_else(|| self.report.read().setup.passes.clone())
    }

    pub fn change_passes(self, change: impl FnOnce(&mut Vec<String>)) {
        let mut passes = untrack(|| self.passes());
        change(&mut passes);
        self.choose(|options| options.passes = Some(passes));
    }

    pub fn apply(self, fix: &Fix) {
        match (&fix.text, fix.range) {
            (Some(text), Some(range)) => self.with_editor(|editor| editor.replace(to_js(&range), text)),
            (Some(text), None) => self.show_text(text.clone()),
            (None, _) => {}
        }
        if let Some(options) = &fix.options {
            self.options.set(options.clone());
        }
        self.did(Action::Chose);
    }

    pub fn go_to_input(self, range: Range) {
        self.with_editor(|editor| editor.go_to(to_js(&range)));
    }

    pub fn go_to_pane(self, side: Side, line: u32) {
        if self.outlook.get_untracked() != Outlook::Panes && side != Side::After {
            self.outlook.set(Outlook::Panes);
        }
        self.destination.set(Some((side, line)));
    }

    pub fn open_file(self, file: web_sys::File) {
        spawn_local(async move {
            match browser::read(file).await {
                Ok(text) => {
                    let options = self.options_for(&text);
                    self.load(text, options);
                }
                Err(reason) => self.notify(Message::error(reason)),
            }
        });
    }
}
