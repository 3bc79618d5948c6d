//! The page's state, and the loop that turns each change into a report.

use std::sync::Arc;

use api::link::{self, State, View};
use api::{
    Against, Catalog, Extras, Fix, LLVM_VERSION, MAX_COMPARED, Message, Notation, Options, Range, Report, Request,
    Severity, make,
};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::prelude::*;

use crate::browser::{self, Store};
use crate::glue::{self, Editor, from_js, to_js};

const LLC_PROGRAM_KEY: &str = "mirscope.llc";

/// What the user last did, which decides what Back returns to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Action {
    /// The page showed a link or a draft.
    Opened,
    Typed,
    /// The selection or the view changed, and the experiment did not.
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
    Difference,
    Pressure,
    Log,
    Selectors,
}

/// The outlooks that a link can name.
const VIEWS: [(Outlook, View); 5] = [
    (Outlook::Cpus, View::Cpus),
    (Outlook::Difference, View::Difference),
    (Outlook::Pressure, View::Pressure),
    (Outlook::Log, View::Log),
    (Outlook::Selectors, View::Selectors),
];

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
    pub outlook: RwSignal<Outlook>,
    /// The CPUs that the user picked to compare, if any.
    compared: RwSignal<Vec<String>>,
    /// A base here always has its input, which stays as it was while the user types.
    pub compared_with: RwSignal<Option<Against>>,
    /// Whether Difference shows After, and not Assembly.
    pub diffs_after: RwSignal<bool>,
    /// The picked dump of a log.
    pub dump: RwSignal<Option<u32>>,
    /// Set after each change of those above.
    pub action: RwSignal<Action>,
    /// What the user's llc is called, or nothing for `llc`. It belongs to their machine, so no link holds it.
    pub llc_program: RwSignal<String>,

    pub catalog: RwSignal<Arc<Catalog>>,
    pub report: RwSignal<Arc<Report>>,
    /// The last report whose input could be read, which the panes show.
    pub shown: RwSignal<Arc<Report>>,
    /// Whether `shown` belongs to an earlier input.
    pub stale: RwSignal<bool>,
    /// What the compiler is busy with.
    pub busy: RwSignal<Option<String>>,
    /// How much of the compiler for LLVM IR has arrived, from 0 to 1, while it downloads.
    pub download: RwSignal<Option<f64>>,
    pub crash: RwSignal<Option<String>>,
    /// Messages of the page's own, which last until the next change.
    pub notices: RwSignal<Vec<Message>>,

    pub whole_output: RwSignal<bool>,
    pub wrap: RwSignal<bool>,
    pub remarks: RwSignal<bool>,
    pub pressure: RwSignal<bool>,
    /// A line that a pane should go to.
    pub destination: RwSignal<Option<(Side, u32)>>,
    pub editor: StoredValue<Option<Editor>, LocalStorage>,
    /// Whether the input is on show and may be changed.
    pub editable: bool,
    pub full_page: bool,
}

impl Session {
    pub fn start(full_page: bool, editable: bool) -> Session {
        let session = Session {
            input: RwSignal::default(),
            options: RwSignal::default(),
            selection: RwSignal::new(None),
            outlook: RwSignal::new(Outlook::Panes),
            compared: RwSignal::default(),
            compared_with: RwSignal::new(None),
            diffs_after: RwSignal::new(false),
            dump: RwSignal::new(None),
            action: RwSignal::new(Action::Opened),
            llc_program: RwSignal::new(Store::Profile.get(LLC_PROGRAM_KEY).unwrap_or_default()),
            catalog: RwSignal::default(),
            report: RwSignal::default(),
            shown: RwSignal::default(),
            stale: RwSignal::new(false),
            busy: RwSignal::new(None),
            download: RwSignal::new(None),
            crash: RwSignal::new(None),
            notices: RwSignal::default(),
            whole_output: RwSignal::new(false),
            wrap: RwSignal::new(true),
            remarks: RwSignal::new(true),
            pressure: RwSignal::new(full_page),
            destination: RwSignal::new(None),
            editor: StoredValue::new_local(None),
            editable,
            full_page,
        };
        // Other calls than runs have their own signs of life.
        let on_progress = move |pass: String| {
            if session.busy.read_untracked().is_some() {
                session.busy.set(Some(format!("Running {pass}…")));
            }
        };
        glue::on_progress(Closure::<dyn Fn(String)>::new(on_progress).into_js_value());
        glue::on_download(
            Closure::<dyn Fn(Option<f64>)>::new(move |share| session.download.set(share)).into_js_value(),
        );

        let compare = Memo::new(move |_| session.outlook.get() == Outlook::Cpus);
        let compares_selectors = Memo::new(move |_| session.outlook.get() == Outlook::Selectors);
        let runs = StoredValue::new(0_u32);
        Effect::new(move || {
            let mut request = session.request();
            request.extras = make!(Extras { verdicts: full_page, baseline: full_page, comparison: compare.get() });
            request.extras.compared_cpus = session.compared.get();
            request.extras.compares_selectors = compares_selectors.get();
            request.extras.against = session.against();
            runs.update_value(|count| *count += 1);
            let number = runs.get_value();
            spawn_local(session.run(request, move || runs.get_value() == number));
        });
        session
    }

    async fn run(self, request: Request, is_newest: impl Fn() -> bool) {
        if self.catalog.read_untracked().cpus.is_empty() {
            self.busy.set(Some("Loading the compiler…".into()));
            // The request tells the glue which build of the compiler to start with.
            if let Ok(Some(catalog)) = glue::call("catalog", to_js(&request)).await {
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
        let program = self.llc_program.read().trim().to_owned();
        let llc_program = (!program.is_empty()).then_some(program);
        make!(Request { input: self.input.get(), options: self.options.get(), llc_program })
    }

    /// What a link holds.
    pub fn state(self) -> State {
        untrack(|| {
            make!(State {
                input: self.input.get(),
                options: self.options.get(),
                selection: self.selection.get(),
                view: VIEWS.iter().find(|pair| pair.0 == self.outlook.get()).map_or(View::Panes, |pair| pair.1),
                against: self.against(),
                diffs_after: self.diffs_after.get(),
                dump: self.dump.get(),
                compared_cpus: self.compared.get(),
            })
        })
    }

    pub fn link(self) -> String {
        format!("{}#{}", browser::base_url(), link::encode(&self.state()))
    }

    pub fn name_llc_program(self, program: String) {
        Store::Profile.set(LLC_PROGRAM_KEY, &program);
        self.llc_program.set(program);
    }

    pub fn did(self, action: Action) {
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
        let mut against = state.against;
        if let Some(base) = against.as_mut().filter(|against| against.output.is_none()) {
            base.input.get_or_insert_with(|| state.input.clone());
        }
        self.compared_with.set(against);
        self.diffs_after.set(state.diffs_after);
        self.dump.set(state.dump);
        self.show_text(state.input);
        self.options.set(state.options);
        self.selection.set(state.selection);
        self.compared.set(state.compared_cpus);
        if let Some(&(outlook, _)) = VIEWS.iter().find(|pair| pair.1 == state.view) {
            self.outlook.set(outlook);
        } else if self.outlook.get_untracked() != Outlook::Graph {
            self.outlook.set(Outlook::Panes);
        }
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
        self.leave_old_text_behind();
        self.show_text(text);
        self.options.set(options);
        self.selection.set(None);
        self.did(Action::Chose);
    }

    /// The editor's text changed. Undo and Redo may bring `controls` back with it.
    pub fn edited(self, text: String, wholesale: bool, controls: Option<Options>) {
        let is_paste = wholesale && controls.is_none() && self.full_page;
        let action = if wholesale || controls.is_some() { Action::Chose } else { Action::Typed };
        if let Some(controls) = controls {
            self.options.set(controls);
        } else if is_paste {
            self.leave_old_text_behind();
            self.options.set(self.options_for(&text));
        }
        self.input.set(text);
        self.selection.set(self.selected_lines());
        self.did(action);
        if is_paste {
            self.mention_kept_features();
        }
    }

    /// Features that were set for an earlier text change the new one's code in ways that are easy to miss.
    fn mention_kept_features(self) {
        let mut without = self.options.get_untracked();
        if let Some(features) = without.mattr.take().filter(|features| !features.is_empty()) {
            let message =
                Message::new(Severity::Warning, format!("Features still has {features} from before this text."));
            self.notify(message.with_fix(Fix::options(format!("Drop {features}"), without)));
        }
    }

    /// A whole new text keeps the target, and the passes if it has no RUN line. It has a say in the mode again.
    fn options_for(self, text: &str) -> Options {
        let Options { cpu, triple, mattr, passes, pipeline, disable, .. } = self.options.get_untracked();
        // What was switched off for IR may be no pass that the new text has.
        let was_ir = untrack(|| self.is_ir());
        let passes = passes.filter(|passes| !passes.is_empty());
        match was_ir || text.contains("RUN:") {
            true => make!(Options { cpu, triple, mattr, auto_mode: true }),
            false => make!(Options { cpu, triple, mattr, passes, pipeline, disable, auto_mode: !pipeline }),
        }
    }

    fn selected_lines(self) -> Option<(u32, u32)> {
        from_js(self.editor.get_value()?.selected_lines())
    }

    /// The editor's selection changed.
    pub fn selected(self) {
        let lines = self.selected_lines();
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

    pub fn look_at(self, outlook: Outlook) {
        self.outlook.set(outlook);
        self.did(Action::Selected);
    }

    /// The CPUs of the comparison, be they the user's or the first of the catalog.
    pub fn compared_cpus(self) -> Vec<String> {
        let picked = self.compared.get();
        if picked.is_empty() { self.catalog.read().cpus.iter().take(MAX_COMPARED).cloned().collect() } else { picked }
    }

    pub fn compare_with(self, column: usize, cpu: String) {
        let mut cpus = untrack(|| self.compared_cpus());
        if let Some(place) = cpus.get_mut(column) {
            *place = cpu;
            self.compared.set(cpus);
            self.did(Action::Chose);
        }
    }

    /// Whether the mode is Pipeline, be it the user's pick or the compiler's.
    pub fn pipeline(self) -> bool {
        let options = self.options.read();
        options.pipeline || self.is_ir() || (options.auto_mode && self.report.read().setup.pipeline)
    }

    /// Whether the input is LLVM IR, which has only Pipeline mode.
    pub fn is_ir(self) -> bool {
        self.report.read().setup.notation == Notation::Ir
    }

    /// Changes a control that has its meaning in one mode only, and so settles on the mode on show.
    pub fn choose_in_mode(self, change: impl FnOnce(&mut Options)) {
        let pipeline = untrack(|| self.pipeline());
        self.choose(|options| {
            options.pipeline = pipeline;
            options.auto_mode = false;
            change(options);
        });
    }

    /// Switches an optional pass of the pipeline on or off.
    pub fn switch_pass(self, name: String, on: bool) {
        self.choose_in_mode(|options| {
            options.disable.retain(|other| *other != name);
            if !on {
                options.disable.push(name);
            }
        });
    }

    /// The ticked passes, be they the user's or the RUN line's.
    pub fn passes(self) -> Vec<String> {
        self.options.read().passes.clone().unwrap_or_else(|| self.report.read().setup.passes.clone())
    }

    pub fn change_passes(self, change: impl FnOnce(&mut Vec<String>)) {
        let mut passes = untrack(|| self.passes());
        change(&mut passes);
        self.choose_in_mode(|options| options.passes = Some(passes));
    }

    pub fn apply(self, fix: &Fix) {
        if let (Some(text), Some(editor)) = (&fix.text, self.editor.get_value()) {
            self.input.set(editor.amend(to_js(&fix.range), text, fix.options.is_some()));
            self.selection.set(self.selected_lines());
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
        let go = move || self.destination.set(Some((side, line)));
        match self.outlook.get_untracked() {
            Outlook::Panes => go(),
            Outlook::Graph | Outlook::Pressure if side == Side::After => go(),
            _ => {
                self.look_at(Outlook::Panes);
                // New panes first open at their first change.
                request_animation_frame(move || request_animation_frame(go));
            }
        }
    }

    pub fn open_file(self, file: web_sys::File) {
        spawn_local(async move {
            match browser::read(file).await {
                Ok(text) => {
                    let options = self.options_for(&text);
                    self.load(text, options);
                    self.mention_kept_features();
                }
                Err(reason) => self.notify(Message::error(reason)),
            }
        });
    }
}
