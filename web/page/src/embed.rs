//! The compact page for frames, and the snippets that put it on another site.

use api::link::{self, State};
use api::{Message, Options, make};
use leptos::prelude::*;
use wasm_bindgen::prelude::*;
use web_sys::UrlSearchParams;

use crate::session::{Session, Side};
use crate::views::{editor, notes, panes, target};
use crate::{browser, glue};

/// The query of an embed's address.
pub struct Embed(UrlSearchParams);

impl Embed {
    pub fn from_address() -> Option<Embed> {
        let query = UrlSearchParams::new_with_str(&window().location().search().ok()?).ok()?;
        query.has("embed").then_some(Embed(query))
    }

    /// The query's settings win over the link's.
    fn override_options(&self, options: &mut Options) {
        let fields = [
            ("cpu", &mut options.cpu),
            ("triple", &mut options.triple),
            ("mattr", &mut options.mattr),
            ("start", &mut options.start),
            ("function", &mut options.function),
        ];
        for (name, field) in fields {
            *field = self.0.get(name).or(field.take());
        }
        if let Some(passes) = self.0.get("passes") {
            options.passes = Some(words(&passes).map(str::to_owned).collect());
        }
    }

    fn shows(&self, pane: &str) -> bool {
        self.0.get("panes").is_none_or(|panes| words(&panes).any(|name| name.eq_ignore_ascii_case(pane)))
    }
}

fn words(list: &str) -> impl Iterator<Item = &str> {
    list.split([',', ' ']).filter(|word| !word.is_empty())
}

pub fn page(embed: Embed, session: Session) -> impl IntoView {
    browser::apply_theme(embed.0.get("theme").as_deref());
    let fragment = browser::fragment();
    let decoded = if fragment.is_empty() { Ok(State::default()) } else { link::decode(&fragment) };
    let mut state = decoded.clone().unwrap_or_default();
    embed.override_options(&mut state.options);
    session.open(state);
    if let Err(error) = decoded {
        session.notify(Message::error(format!("Nothing was opened: {error}.")));
    }
    let on_input = move |input| session.open(make!(State { input, options: session.options.get_untracked() }));
    glue::join_host(Closure::<dyn Fn(String)>::new(on_input).into_js_value());

    let link = move || {
        session.action.track();
        session.link()
    };
    let sides = [("before", Side::Before), ("after", Side::After), ("assembly", Side::Assembly)];
    let shown: Vec<_> =
        sides.iter().filter(|side| embed.shows(side.0)).map(|side| panes::pane(session, side.1)).collect();
    let input = embed.shows("input").then(|| editor::text(session, embed.0.has("readonly")));
    view! {
        <main class="embed">
            <div class="bar">
                {target::cpu(session)} {pass_boxes(session)} <span class="spacer"></span> {notes::status(session)}
                <a href=link target="_blank" rel="noopener">"Open in mirscope"</a>
            </div>
            {input}
            {notes::messages(session)}
            <div class="panes">{shown}</div>
        </main>
    }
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
    move || offered.get().into_iter().map(check_box).collect_view()
}

/// A script tag and a `<mir-scope>` element that hold the current experiment.
pub fn snippet(session: Session) -> String {
    let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
    let options = session.options.get_untracked();
    let base = escape(&browser::base_url()).replace('"', "&quot;");
    // The element has attributes for Passes mode only.
    if options.pipeline || options.run_line.is_some() || options.step.is_some() {
        let source = format!("{base}?embed#{}", session.fragment());
        return format!(
            "<iframe src=\"{source}\" title=\"mirscope\" loading=\"lazy\" width=\"100%\" height=\"600\"></iframe>\n"
        );
    }
    let attributes = [
        ("cpu", options.cpu),
        ("triple", options.triple),
        ("mattr", options.mattr),
        ("passes", options.passes.map(|passes| passes.join(","))),
        ("start", options.start),
        ("function", options.function),
    ];
    let attribute =
        |(name, value): (&str, Option<String>)| Some(format!(" {name}=\"{}\"", escape(&value?).replace('"', "&quot;")));
    let attributes: String = attributes.into_iter().filter_map(attribute).collect();
    // Markdown ends an HTML block at an empty line, so the text has none.
    let text = escape(session.input.read_untracked().trim_end());
    let text: Vec<_> = text.lines().map(|line| if line.trim().is_empty() { "<!---->" } else { line }).collect();
    format!(
        "<div>\n<script src=\"{base}embed.js\" defer></script>\n<mir-scope{attributes}><pre>\n{}\n</pre></mir-scope>\n</div>\n",
        text.join("\n")
    )
}
