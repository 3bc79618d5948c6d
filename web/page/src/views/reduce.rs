//! The Reduce button, and the bar that asks what to keep and shows how far it has got.

use api::{Fix, Goal, Message, ReduceRequest, Reduction, Request, Severity, make};
use js_sys::Date;
use leptos::html::Input;
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;

use super::controls::{action, button};
use crate::glue::{self, to_js};
use crate::session::Session;

/// How long the compiler works between two reports of its progress.
const TURN_MS: f64 = 100.0;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Closed,
    Asking,
    Running,
    Stopping,
}

#[derive(Clone, Copy)]
pub struct Reducing {
    session: Session,
    phase: RwSignal<Phase>,
    /// The progress, or what came of it.
    status: RwSignal<String>,
    keep: RwSignal<String>,
    field: NodeRef<Input>,
}

impl Reducing {
    pub fn new(session: Session) -> Reducing {
        let phase = RwSignal::new(Phase::Closed);
        let reducing =
            Reducing { session, phase, status: RwSignal::default(), keep: RwSignal::default(), field: NodeRef::new() };
        Effect::watch(move || (session.input.track(), session.options.track()), move |_, _, _| reducing.stop(), false);
        reducing
    }

    pub fn button(self) -> AnyView {
        let is_idle = Signal::derive(move || !self.is_busy() && self.session.busy.read().is_none());
        action("", "Reduce".to_owned(), is_idle, Box::new(move || self.begin()))
    }

    pub fn bar(self) -> AnyView {
        let submit = move |event: web_sys::SubmitEvent| {
            event.prevent_default();
            self.start();
        };
        let is_busy = Memo::new(move |_| self.is_busy());
        view! {
            <form class="bar reduce" aria-label="Reducing" class:gone=move || self.phase.get() == Phase::Closed on:submit=submit>
                <span class="field" class:gone=is_busy>
                    <label for="keep">"Keep"</label>
                    <input
                        id="keep"
                        type="text"
                        spellcheck="false"
                        autocapitalize="off"
                        placeholder="a regular expression"
                        node_ref=self.field
                        bind:value=self.keep
                    />
                </span>
                <button type="submit" class:gone=is_busy>"Shrink"</button>
                {move || match is_busy.get() {
                    true => button("", "Stop", move || self.stop()),
                    false => button("", "Close", move || self.phase.set(Phase::Closed)),
                }}
                <p role="status">{self.status}</p>
            </form>
        }
        .into_any()
    }

    fn is_busy(self) -> bool {
        matches!(self.phase.get(), Phase::Running | Phase::Stopping)
    }

    /// An error or a pass's warning is a goal by itself. Otherwise the user must name one.
    fn begin(self) {
        let is_goal = |message: &Message| {
            message.severity.is_failure() || (message.severity == Severity::Warning && message.pass.is_some())
        };
        if self.session.report.read_untracked().messages.iter().any(is_goal) {
            self.keep.set(String::new());
            return self.start();
        }
        self.phase.set(Phase::Asking);
        self.status.set("There is no error to keep. Give what After or Assembly must go on matching.".to_owned());
        request_animation_frame(move || _ = self.field.get_untracked().map(|field| field.focus()));
    }

    fn stop(self) {
        if self.phase.get_untracked() == Phase::Running {
            self.phase.set(Phase::Stopping);
            glue::interrupt("reduce");
            glue::interrupt("reduce_further");
        }
    }

    fn start(self) {
        if untrack(|| self.is_busy()) {
            return;
        }
        let (request, keep) = (untrack(|| self.session.request()), self.keep.get_untracked());
        let wish = make!(ReduceRequest { request, keep: (!keep.is_empty()).then_some(keep) });
        self.phase.set(Phase::Running);
        self.status.set("Running the input, to see what must stay…".to_owned());
        spawn_local(async move {
            let mut best = None;
            let outcome = self.run(&wish, &mut best).await;
            self.phase.set(Phase::Asking);
            let sentences = [outcome.as_ref().err().cloned(), Some(self.finish(&wish.request, best, outcome.is_ok()))];
            self.status.set(sentences.into_iter().flatten().collect::<Vec<_>>().join(" "));
        });
    }

    /// Keeps the newest state in `best`, until it is done or stopped. An error is a sentence.
    async fn run(self, wish: &ReduceRequest, best: &mut Option<Reduction>) -> Result<(), String> {
        let started = glue::call::<Result<Reduction, Message>>("reduce", to_js(wish)).await?;
        let explain = |refusal: Message| [refusal.text, refusal.help.unwrap_or_default()].join(" ");
        *best = started.transpose().map_err(explain)?;
        let mut candidates: u32 = 1;
        while let Some(state) =
            best.as_ref().filter(|state| !state.done && self.phase.get_untracked() == Phase::Running)
        {
            let Reduction { lines, lines_at_first, tried, trying, .. } = state;
            self.status
                .set(format!("{lines} of {lines_at_first} lines, {tried} tried, dropping {trying}. {}", goal(state)));
            let since = Date::now();
            let Some(next) = glue::call("reduce_further", JsValue::from(candidates)).await? else { break };
            *best = Some(next);
            candidates = if Date::now() - since < TURN_MS { candidates * 2 } else { candidates.div_ceil(2) };
        }
        Ok(())
    }

    /// Puts the smallest text in the editor, and says so.
    fn finish(self, request: &Request, best: Option<Reduction>, went_well: bool) -> String {
        let now = untrack(|| self.session.request());
        if now.input != request.input || now.options != request.options {
            return "The input or a control changed meanwhile, so the text was left alone.".to_owned();
        }
        let Some(state) = best else {
            return if went_well { "Stopped, with the text as it was.".to_owned() } else { String::new() };
        };
        let verb = if state.done { "Reduced" } else { "Stopped" };
        if state.text == request.input {
            return format!("{verb}, with nothing dropped. {}", goal(&state));
        }
        self.session.apply(&make!(Fix { text: Some(state.text.clone()) }));
        format!(
            "{verb}: {} lines are now {}. {} Undo takes that back.",
            state.lines_at_first,
            state.lines,
            goal(&state)
        )
    }
}

fn goal(state: &Reduction) -> String {
    let text = state.goal_text.trim_end_matches('.');
    match state.goal {
        Goal::Error => format!("It keeps the error “{text}”."),
        Goal::Warning => format!("It keeps the warning “{text}”."),
        Goal::After => format!("After still matches {}.", state.goal_text),
        _ => format!("Assembly still matches {}.", state.goal_text),
    }
}
