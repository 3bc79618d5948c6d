//! The compact page for frames.

use api::link::{self, State};
use api::{MAX_COMPARED, Message, Severity};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::UrlSearchParams;

use crate::session::{Outlook, Session, Side};
use crate::views::{editor, notes, panes, target};
use crate::{browser, glue};

/// The query of an embed's address.
pub struct Embed(UrlSearchParams);

impl Embed {
    pub fn from_address() -> Option<Embed> {
        let query = UrlSearchParams::new_with_str(&window().location().search().ok()?).ok()?;
        query.has("embed").then_some(Embed(query))
    }

    /// The query's settings win over the link's. Gives a warning for each that makes no sense.
    fn override_settings(&self, state: &mut State) -> Vec<Message> {
        let mut warnings = Vec::new();
        for key in self.0.keys().into_iter().filter_map(|key| key.ok()?.as_string()) {
            let mut value = self.0.get(&key).unwrap_or_default();
            if ["passes", "disable", "compare"].contains(&key.as_str()) {
                value = value.replace(' ', ",");
            }
            if state.set(&key, value.clone()).is_err() {
                let text = format!("The embed's {key}=\"{value}\" is not a valid value, and is left out.");
                warnings.push(Message::new(Severity::Warning, text));
            }
        }
        warnings
    }

    pub fn is_editable(&self) -> bool {
        self.shows("input") && !self.0.has("readonly")
    }

    fn shows(&self, pane: &str) -> bool {
        self.0.get("panes").is_none_or(|panes| panes.split([',', ' ']).any(|name| name.eq_ignore_ascii_case(pane)))
    }
}

pub fn page(embed: Embed, session: Session) -> impl IntoView {
    browser::apply_theme(embed.0.get("theme").as_deref());
    let fragment = browser::fragment();
    let decoded = if fragment.is_empty() { Ok(State::without_settings()) } else { link::decode(&fragment) };
    let mut state = decoded.clone().unwrap_or_default();
    let mut messages = embed.override_settings(&mut state);
    if let Err(error) = decoded {
        messages.push(Message::error(format!("Nothing was opened: {error}.")));
    }
    let columns = if state.compared_cpus.is_empty() { MAX_COMPARED } else { state.compared_cpus.len() };
    let open = move |state| {
        session.open(state);
        for message in &messages {
            session.notify(message.clone());
        }
    };
    open(state.clone());
    let on_input = move |input| {
        let mut state = state.clone();
        state.input = input;
        open(state);
    };
    glue::join_host(Closure::<dyn Fn(String)>::new(on_input).into_js_value());

    let link = move || {
        session.action.track();
        session.link()
    };
    let sides = [("before", Side::Before), ("after", Side::After), ("assembly", Side::Assembly)];
    let is_comparing = session.outlook.get_untracked() == Outlook::Cpus;
    let shown: Vec<_> = if is_comparing {
        (0..columns).map(|at| panes::cpu_pane(session, at)).collect()
    } else {
        sides.iter().filter(|side| embed.shows(side.0)).map(|side| panes::pane(session, side.1)).collect()
    };
    let input = embed.shows("input").then(|| editor::text(session));
    view! {
        <main class="embed">
            <div class="bar">
                {(!is_comparing).then(|| target::cpu(session))} {pass_boxes(session)} {pipeline_boxes(session)} <span class="spacer"></span> {notes::status(session)}
                <a href=link target="_blank" rel="noopener">"Open in mirscope"</a>
            </div>
            {input}
            {notes::messages(session)}
            {caption(session)}
            <div class="panes">{shown}</div>
        </main>
    }
}

/// Says what the panes show, since an embed has no timeline and few controls to tell it by.
fn caption(session: Session) -> impl IntoView {
    let settings = move || {
        let report = session.shown.get();
        let (setup, options) = (&report.setup, session.options.read());
        let mut parts = Vec::new();
        if session.pipeline() {
            parts.push(match options.disable.as_slice() {
                [] => "The -O2 pipeline.".to_owned(),
                names => format!("The -O2 pipeline without {}.", names.join(", ")),
            });
        }
        if let (Some(_), Some(at)) = (options.run_line, setup.run_line) {
            parts.push(format!("RUN line {}.", at + 1));
        }
        let features = (!setup.mattr.is_empty()).then(|| setup.mattr.clone());
        let named = [
            ("Function", &setup.function),
            ("Triple", &options.triple),
            ("Features", &features),
            ("Start at", &options.start),
        ];
        parts.extend(named.iter().filter_map(|(label, value)| Some(format!("{label} {}.", value.as_ref()?))));
        parts.join(" ")
    };
    let is_plain = move || settings().is_empty() && session.shown.read().setup.step.is_none();
    view! {
        <div class="bar caption" role="note" hidden=is_plain>
            <span>{settings}</span> {panes::picked_step(session)}
        </div>
    }
}

/// While a step is picked, a check box would seem to name the pass that made the change.
fn shows_whole_run(session: Session) -> bool {
    session.options.read().step.is_none()
}

/// A check box for each pass that the author took out of the pipeline.
fn pipeline_boxes(session: Session) -> impl IntoView {
    let offered = session.options.read_untracked().disable.clone();
    let visible = Memo::new(move |_| session.pipeline() && shows_whole_run(session));
    let check_box = move |name: String| {
        let (ticked, toggled) = (name.clone(), name.clone());
        let toggle = move |event| session.switch_pass(toggled.clone(), event_target_checked(&event));
        view! {
            <label class="name">
                <input type="checkbox" prop:checked=move || !session.options.read().disable.contains(&ticked) on:change=toggle />
                {name}
            </label>
        }
    };
    move || visible.get().then(|| offered.iter().cloned().map(check_box).collect_view())
}

/// A check box for each pass that the author ticked.
fn pass_boxes(session: Session) -> impl IntoView {
    let offered = Memo::new(move |earlier: Option<&Vec<String>>| {
        let passes = session.passes();
        let earlier = earlier.filter(|earlier| passes.iter().all(|pass| earlier.contains(pass)));
        earlier.cloned().unwrap_or(passes)
    });
    let check_box = move |name: String| {
        let (ticked, toggled) = (name.clone(), name.clone());
        let toggle = move |event| {
            let keep = |pass: &String| {
                if *pass == toggled { event_target_checked(&event) } else { session.passes().contains(pass) }
            };
            let kept = untrack(|| offered.get().into_iter().filter(keep).collect());
            session.change_passes(|passes| *passes = kept);
        };
        view! {
            <label class="name">
                <input type="checkbox" prop:checked=move || session.passes().contains(&ticked) on:change=toggle />
                {name}
            </label>
        }
    };
    let visible = Memo::new(move |_| !session.pipeline() && shows_whole_run(session));
    move || visible.get().then(|| offered.get().into_iter().map(check_box).collect_view())
}
