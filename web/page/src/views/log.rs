//! A pasted log as a timeline: each dump beside the one before it, or beside mirscope's own result.

use std::sync::Arc;

use api::{LogTimeline, LoggedDump, Message, OpenedDump, Range, Replay, ReplayOutcome};
use leptos::prelude::*;
use leptos::task::spawn_local;

use super::controls::{action, button, toggle};
use super::diff::{Pair, Shown};
use super::panes;
use super::regions::one_tab_stop;
use crate::glue::{self, to_js};
use crate::session::{Outlook, Session};

#[derive(Clone, Copy)]
struct Log {
    session: Session,
    /// `None` while the compiler is at it.
    timeline: RwSignal<Option<Arc<LogTimeline>>>,
    /// The user's pick, else where the log parts from mirscope, else its first change.
    picked: Memo<Option<u32>>,
    /// The dump on show, with its place.
    opened: RwSignal<Option<(u32, Arc<OpenedDump>)>>,
    prefers_mirscope: RwSignal<bool>,
}

pub fn view(session: Session) -> AnyView {
    let timeline = RwSignal::new(None::<Arc<LogTimeline>>);
    let picked = Memo::new(move |_| {
        let timeline = timeline.get()?;
        let count = timeline.dumps.len() as u32;
        let first_change = || timeline.dumps.iter().skip(1).position(|dump| dump.changed).map(|at| at as u32 + 1);
        let parting = || timeline.replays.iter().find_map(|replay| replay.dump);
        let wished = session.dump.get().filter(|&dump| dump < count);
        wished.or_else(parting).or_else(first_change).or((count > 0).then_some(0))
    });
    let log = Log { session, timeline, picked, opened: RwSignal::new(None), prefers_mirscope: RwSignal::new(false) };
    Effect::new(move || log.fetch_timeline());
    Effect::new(move || log.fetch_dump());

    let shown = Memo::new(move |_| {
        let own = || Some(log.opened.get()?.1.diff.clone());
        let diff = if log.shows_mirscope() { log.parting()?.diff } else { own() }?;
        Some(Shown { diff: Arc::new(diff), is_assembly: false, function: None })
    });
    let pair = Pair::new(session, shown, ["Earlier code", "Code of the dump"]);
    let old_name = move || match log.shows_mirscope() {
        true => "mirscope, renumbered and without memory operands".to_owned(),
        false => log.opened.get().map_or(String::new(), |(_, it)| log.name(it.previous).unwrap_or("none".to_owned())),
    };
    let new_name = move || log.name(log.opened.get().map(|opened| opened.0));
    let old_heading = view! { <span class="summary" title=old_name>{old_name}</span> }.into_any();
    let new_heading = view! { <span class="summary" title=new_name>{new_name}</span> }.into_any();
    view! {
        <div class="bar bench" role="group" aria-label="Picked dump">{log.bar(pair)}</div>
        <div class="panes log">
            {log.list()} {panes::between()} {panes::frame(session, "From", old_heading, pair.code(0))}
            {panes::between()} {panes::frame(session, "Dump", new_heading, pair.code(1))}
        </div>
    }
    .into_any()
}

impl Log {
    /// Each run ends the calls that it outdates, so every report needs a new timeline.
    fn fetch_timeline(self) {
        let report = self.session.report.get();
        if !report.is_log {
            self.timeline.set(self.session.busy.read_untracked().is_none().then(Arc::default));
            return;
        }
        self.timeline.set(None);
        let request = untrack(|| self.session.request());
        spawn_local(async move {
            match glue::call::<LogTimeline>("log_timeline", to_js(&request)).await {
                Ok(Some(timeline)) => _ = self.timeline.try_set(Some(Arc::new(timeline))),
                Ok(None) => {}
                Err(reason) => {
                    self.timeline.try_set(Some(Arc::default()));
                    self.session.notify(Message::error(reason));
                }
            }
        });
    }

    fn fetch_dump(self) {
        if self.timeline.read().is_none() {
            return;
        }
        let Some(at) = self.picked.get() else { return self.opened.set(None) };
        let wish = (untrack(|| self.session.request()), at);
        glue::interrupt("open_dump");
        spawn_local(async move {
            match glue::call::<OpenedDump>("open_dump", to_js(&wish)).await {
                Ok(Some(opened)) => _ = self.opened.try_set(Some((at, Arc::new(opened)))),
                Ok(None) => {}
                Err(reason) => self.session.notify(Message::error(reason)),
            }
        });
    }

    fn dump(self, at: Option<u32>) -> Option<LoggedDump> {
        self.timeline.read().as_ref()?.dumps.get(at? as usize).cloned()
    }

    fn name(self, at: Option<u32>) -> Option<String> {
        self.dump(at).map(|dump| format!("{} {}", dump.function, dump.moment))
    }

    /// The replay that parts from the log at the dump on show.
    fn parting(self) -> Option<Replay> {
        let at = self.opened.read().as_ref()?.0;
        self.timeline.read().as_ref()?.replays.iter().find(|replay| replay.dump == Some(at)).cloned()
    }

    fn shows_mirscope(self) -> bool {
        self.prefers_mirscope.get() && self.parting().is_some()
    }

    fn bar(self, pair: Pair) -> impl IntoView {
        let session = self.session;
        let has_parted = Memo::new(move |_| self.parting().is_some());
        let choice = move |label, wanted: bool| {
            let pressed = Signal::derive(move || self.prefers_mirscope.get() == wanted);
            toggle(label, pressed, Callback::new(move |()| self.prefers_mirscope.set(wanted)))
        };
        let choices = move || {
            view! { <span class="segments">{choice("From the dump before", false)} {choice("From mirscope", true)}</span> }
        };
        let is_current = Signal::derive(move || {
            session.busy.read().is_none()
                && self.opened.read().as_ref().is_some_and(|it| Some(it.0) == self.picked.get())
        });
        let open = move || {
            if let Some(fix) = self.opened.get_untracked().and_then(|(_, opened)| opened.as_input.clone()) {
                session.apply(&fix);
                session.look_at(Outlook::Panes);
            }
        };
        let find = move || {
            if let Some(dump) = untrack(|| self.dump(self.picked.get())) {
                session.go_to_input(Range::within_line(dump.line, 1, 0));
            }
        };
        let edits = session.full_page.then(|| {
            view! {
                <span class="spacer"></span>
                {button("", "Find in the input", find)}
                {action("", "Open as input".to_owned(), is_current, Box::new(open))}
            }
        });
        view! {
            {move || has_parted.get().then(choices)}
            <span class="summary">{move || pair.summary()}</span>
            {pair.buttons()} {edits}
        }
    }

    fn list(self) -> AnyView {
        let shows_idle = RwSignal::new(false);
        let idle = Memo::new(move |_| {
            self.timeline.get().map_or(0, |timeline| timeline.dumps.iter().filter(|dump| !dump.changed).count())
        });
        // A link may name a dump that changed nothing.
        Effect::new(move || {
            if self.dump(self.picked.get()).is_some_and(|dump| !dump.changed) && !shows_idle.get_untracked() {
                shows_idle.set(true);
            }
        });
        let rows = move || {
            let Some(timeline) = self.timeline.get() else {
                return vec![view! { <p class="help" role="status">"Following the log with mirscope…"</p> }.into_any()];
            };
            if timeline.dumps.is_empty() {
                return vec![
                    view! { <p class="help">"The input is no log of -print-changed or -print-after-all."</p> }
                        .into_any(),
                ];
            }
            let mut rows: Vec<AnyView> = timeline.replays.iter().map(|replay| self.verdict(replay)).collect();
            let mut function = None;
            for (dump, at) in timeline.dumps.iter().zip(0..) {
                if function.replace(&dump.function) != Some(&dump.function) {
                    rows.push(view! { <h3>{dump.function.clone()}</h3> }.into_any());
                }
                let outcome = timeline.replays.iter().find(|replay| replay.dump == Some(at)).map(|it| it.outcome);
                if dump.changed || outcome.is_some() || shows_idle.get() {
                    rows.push(self.row(dump, at, outcome));
                }
            }
            rows
        };
        let switch = move || {
            let flip = Callback::new(move |()| shows_idle.update(|shows| *shows = !*shows));
            (idle.get() > 0).then(|| toggle("Unchanged too", shows_idle.into(), flip))
        };
        let heading = view! { <span class="spacer"></span> {switch} }.into_any();
        let list = view! { <div class="dumps scroll" tabindex="-1" node_ref=one_tab_stop()>{rows}</div> };
        panes::frame(self.session, "Dumps", heading, list.into_any())
    }

    fn verdict(self, replay: &Replay) -> AnyView {
        let class = match replay.outcome {
            ReplayOutcome::Agrees => "replay agrees",
            ReplayOutcome::Parts => "replay parts",
            _ => "replay",
        };
        let show = replay.dump.map(|at| {
            button("link", "Show", move || {
                self.prefers_mirscope.set(true);
                self.session.pick_dump(at);
            })
        });
        let caveat = replay.caveat.clone().map(|caveat| view! { <p class="help">{caveat}</p> });
        view! { <div class=class><p>{replay.sentence.clone()} " " {show}</p> {caveat}</div> }.into_any()
    }

    fn row(self, dump: &LoggedDump, at: u32, outcome: Option<ReplayOutcome>) -> AnyView {
        let mark = outcome.map(|outcome| match outcome {
            ReplayOutcome::Parts => view! { <b class="parts">"≠ parts here"</b> },
            _ => view! { <b class="unsure">"? may part here"</b> },
        });
        view! {
            <button
                type="button"
                class="dump"
                class:idle=!dump.changed
                aria-pressed=move || (self.picked.get() == Some(at)).to_string()
                on:click=move |_| self.session.pick_dump(at)
            >
                <span>{dump.moment.clone()}</span> " " {mark}
            </button>
        }
        .into_any()
    }
}
