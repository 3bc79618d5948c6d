//! The top bar: where the input comes from, the target, and the ways to share.

use api::Options;
use leptos::prelude::*;

use super::controls::{button, copy_button};
use super::target;
use crate::session::Session;
use crate::{browser, embed, examples};

pub fn toolbar(session: Session) -> AnyView {
    let always = Signal::stored(true);
    let markdown = |session: Session| Some(session.report.get().to_markdown(&session.link()));
    view! {
        <header class="bar top">
            <h1>"mirscope"</h1>
            {example_picker(session)}
            {file_picker(session)}
            <span class="rule"></span>
            {[target::cpu, target::triple, target::features, target::function].map(|field| field(session))}
            <span class="spacer"></span>
            {copy_button("Copy link", always, |session| Some(session.link()))}
            {copy_button("Copy as Markdown", always, markdown)}
            {copy_button("Copy embed", always, |session| Some(embed::snippet(session)))}
            {button("", "Theme", browser::toggle_theme)}
        </header>
    }
    .into_any()
}

fn example_picker(session: Session) -> AnyView {
    let pick = move |event: web_sys::Event| {
        let title = event_target_value(&event);
        if let Some((_, text)) = examples::ALL.iter().find(|example| example.0 == title) {
            session.load((*text).to_owned(), Options::default());
        }
    };
    let current = move || {
        let input = session.input.read();
        examples::ALL.iter().find(|example| example.1 == *input).map_or("", |example| example.0)
    };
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
