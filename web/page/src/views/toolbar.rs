//! The top bar: where the input comes from, the target, and the ways to share.

use api::{Message, Options, Severity, link};
use leptos::prelude::*;

use super::controls::button;
use super::copy::{result_button, state_button};
use super::{regions, target};
use crate::session::Session;
use crate::{browser, examples};

pub fn toolbar(session: Session) -> AnyView {
    view! {
        <header class="bar top">
            {regions::links()}
            <div class="group source"><h1>"mirscope"</h1> {example_picker(session)} {file_picker(session)}</div>
            <div class="group target">
                {[target::cpu, target::triple, target::features, target::function].map(|field| field(session))}
            </div>
            <div class="group sharing">
                {state_button("Copy link", link_to_share)}
                {result_button("Copy as Markdown", Signal::stored(true), |session| Some(comment(session)))}
                {result_button("Copy embed", Signal::stored(true), |session| Some(embed(session)))}
                {button("", "Theme", browser::toggle_theme)}
            </div>
        </header>
    }
    .into_any()
}

fn link_to_share(session: Session) -> String {
    let link = session.link();
    if let Some(warning) = link::length_warning(&link) {
        let help = "Cut the input down to the function that matters, or attach it as a file.";
        session.notify(Message::new(Severity::Warning, warning).with_help(help));
    }
    link
}

fn comment(session: Session) -> String {
    let comment = session.report.get().to_comment(&session.request(), &session.link());
    if !comment.left_out.is_empty() {
        let warning = Message::new(Severity::Warning, "The Markdown was shortened to fit a GitHub comment.");
        session.notify(warning.with_help(comment.left_out.join(" ")));
    }
    comment.markdown
}

fn embed(session: Session) -> String {
    session.report.get().to_embed(&session.state(), &session.catalog.get(), &browser::base_url())
}

fn example_picker(session: Session) -> AnyView {
    let pick = move |event: web_sys::Event| {
        let title = event_target_value(&event);
        if let Some((_, text)) = examples::ALL.iter().find(|example| example.0 == title) {
            session.load((*text).to_owned(), Options::default());
        }
    };
    let current = Memo::new(move |_| {
        let input = session.input.read();
        examples::ALL.iter().find(|example| example.1 == *input).map_or("", |example| example.0)
    });
    view! {
        <select class="examples" aria-label="Examples" on:change=pick prop:value=current>
            <option value="" disabled>"Examples…"</option>
            {examples::ALL.iter().map(|&(title, _)| view! { <option value=title>{title}</option> }).collect_view()}
        </select>
    }
    .into_any()
}

fn file_picker(session: Session) -> AnyView {
    let chooser = NodeRef::<leptos::html::Input>::new();
    let chosen = move |event: web_sys::Event| {
        let input = event_target::<web_sys::HtmlInputElement>(&event);
        if let Some(file) = input.files().and_then(|files| files.get(0)) {
            session.open_file(file);
        }
        input.set_value("");
    };
    let open = button("", "Open file", move || _ = chooser.get_untracked().inspect(|input| input.click()));
    view! { {open} <input type="file" hidden node_ref=chooser on:change=chosen /> }.into_any()
}
