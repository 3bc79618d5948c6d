//! The compact page for frames.

use api::link::{self, State};
use api::{MAX_COMPARED, Message, Severity};
use leptos::prelude::*;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use web_sys::UrlSearchParams;

use crate::session::{Outlook, Session, Side};
use crate::views::{editor, notes, panes, target};
use crate::{browser, glue};

const PANES: [&str; 4] = ["input", "before", "after", "assembly"];

/// The check box of each of the author's passes, and whether it is ticked. A pass may have several.
type Boxes = Vec<(String, bool)>;

/// What `<mir-scope>` gives its frame: the text, and what the reader has done to the written result.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Handover {
    text: String,
    settings: Vec<(String, String)>,
    boxes: Boxes,
}

/// The query of an embed's address, or the attributes of its element.
pub struct Embed(UrlSearchParams);

impl Embed {
    pub fn from_address() -> Option<Embed> {
        let query = UrlSearchParams::new_with_str(&window().location().search().ok()?).ok()?;
        if query.has("embed") && query.has("named") {
            return UrlSearchParams::new_with_str(&window().name().ok()?).ok().map(Embed);
        }
        query.has("embed").then_some(Embed(query))
    }

    /// The query's settings win over the link's. Gives a warning for each that makes no sense.
    fn override_settings(&self, state: &mut State) -> Vec<Message> {
        let mut warnings = Vec::new();
        for key in self.0.keys().into_iter().filter_map(|key| key.ok()?.as_string()) {
            let value = self.0.get(&key).unwrap_or_default();
            if key == "panes" {
                warnings.extend(self.unknown_panes());
            }
            let is_unknown_theme = key == "theme" && !["light", "dark"].contains(&value.as_str());
            if is_unknown_theme || state.set(&key, value.clone()).is_err() {
                let text = format!("The embed's {key}=\"{value}\" is not a valid value, and is left out.");
                warnings.push(Message::new(Severity::Warning, text));
            }
        }
        warnings
    }

    pub fn is_editable(&self) -> bool {
        self.shows("input") && !self.0.has("readonly")
    }

    fn named_panes(&self) -> Vec<String> {
        let names = self.0.get("panes").unwrap_or_default();
        names.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_ascii_lowercase).collect()
    }

    fn unknown_panes(&self) -> Option<Message> {
        let mut names = self.named_panes();
        names.retain(|name| !PANES.contains(&name.as_str()));
        let text = format!("The embed has no pane named {}.", names.join(" or "));
        let help = "The panes are input, before, after and assembly.";
        (!names.is_empty()).then(|| Message::new(Severity::Warning, text).with_help(help))
    }

    /// All are shown unless `panes` names one.
    fn shows(&self, pane: &str) -> bool {
        let names = self.named_panes();
        names.iter().any(|name| name == pane) || !names.iter().any(|name| PANES.contains(&name.as_str()))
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
    let boxes = RwSignal::new(Boxes::new());
    let on_handover = move |handover| {
        let Handover { text, settings, boxes: handed } = glue::from_js(handover).unwrap_or_default();
        let mut state = state.clone();
        state.input = text;
        for (key, value) in settings {
            // As after any change of a control, the step is a place in an old timeline.
            state.options.step = None;
            let _ = state.set(&key, value);
        }
        boxes.set(handed);
        open(state);
    };
    glue::join_host(Closure::<dyn Fn(JsValue)>::new(on_handover).into_js_value());
    Effect::watch(move || session.report.track(), |_, _, _| glue::tell_answered(), false);

    // A sandbox may forbid new tabs, which a plain link does not notice.
    let follow_link = move |event: web_sys::MouseEvent| {
        if window().origin() == "null" {
            event.prevent_default();
            glue::open_page(&session.link());
        }
    };
    let link = move || {
        session.action.track();
        session.link()
    };
    let sides = [("before", Side::Before), ("after", Side::After), ("assembly", Side::Assembly)];
    let is_comparing = session.outlook.get_untracked() == Outlook::Cpus;
    let row = |panes: Vec<AnyView>| view! { <div class="panes">{panes}</div> }.into_any();
    let shown = match session.outlook.get_untracked() {
        Outlook::Cpus => row((0..columns).map(|at| panes::cpu_pane(session, at)).collect()),
        Outlook::Selectors => row(vec![panes::selector_pane(session, 0), panes::selector_pane(session, 1)]),
        Outlook::Panes => {
            row(sides.iter().filter(|side| embed.shows(side.0)).map(|side| panes::pane(session, side.1)).collect())
        }
        other => panes::of_outlook(session, other, 0),
    };
    let input = embed.shows("input").then(|| editor::text(session));
    view! {
        <main class="embed">
            <div class="bar">
                {(!is_comparing).then(|| target::cpu(session))} {pass_boxes(session, boxes)} {pipeline_boxes(session)} <span class="spacer"></span> {notes::status(session)}
                <a href=link target="_blank" rel="noopener" on:click=follow_link>"Open in mirscope"</a>
            </div>
            {input}
            {notes::messages(session)}
            {caption(session)}
            {shown}
        </main>
    }
}

fn caption(session: Session) -> impl IntoView {
    let settings = move || session.shown.read().caption(&session.options.read());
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

/// `boxes` with those ticked that make up `passes`, or else a ticked box for each of `passes`.
fn boxes_for(passes: &[String], boxes: &Boxes) -> Boxes {
    if ticked(boxes) == passes {
        return boxes.clone();
    }
    let mut left = passes.iter().peekable();
    let matched = boxes.iter().map(|(name, _)| (name.clone(), left.next_if_eq(&name).is_some())).collect();
    if left.peek().is_none() { matched } else { passes.iter().map(|name| (name.clone(), true)).collect() }
}

fn ticked(boxes: &Boxes) -> Vec<String> {
    boxes.iter().filter(|each| each.1).map(|each| each.0.clone()).collect()
}

/// A check box for each pass that the author ticked.
fn pass_boxes(session: Session, boxes: RwSignal<Boxes>) -> impl IntoView {
    Effect::new(move || boxes.set(boxes_for(&session.passes(), &boxes.get_untracked())));
    let names = Memo::new(move |_| boxes.read().iter().map(|each| each.0.clone()).collect::<Vec<_>>());
    let check_box = move |(at, name): (usize, String)| {
        let toggle = move |event| {
            boxes.update(|boxes| boxes[at].1 = event_target_checked(&event));
            session.change_passes(|passes| *passes = ticked(&boxes.read_untracked()));
        };
        view! {
            <label class="name">
                <input type="checkbox" prop:checked=move || boxes.read().get(at).is_some_and(|each| each.1) on:change=toggle />
                {name}
            </label>
        }
    };
    let visible = Memo::new(move |_| !session.pipeline() && shows_whole_run(session));
    move || visible.get().then(|| names.get().into_iter().enumerate().map(check_box).collect_view())
}
