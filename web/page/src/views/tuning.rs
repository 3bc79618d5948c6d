//! The level, the selector and the llc flags of every command.

use api::Selector;
use leptos::prelude::*;

use super::controls::select;
use super::flags;
use crate::session::Session;

pub fn controls(session: Session) -> AnyView {
    let is_ir = Memo::new(move |_| session.is_ir());
    let selector = move || is_ir.get().then(|| selector(session));
    view! { <div class="bar tuning">{level(session)} {selector} {flags::field(session)}</div> {flags::sentences(session)} }
        .into_any()
}

fn selector(session: Session) -> AnyView {
    let choices = Selector::ALL.map(|it| (it.key().to_owned(), it.title().to_owned()));
    let value = move || {
        let selector = session.options.read().selector.or(session.report.read().setup.selector);
        selector.unwrap_or_default().key().to_owned()
    };
    let pick = move |key: String| session.choose(|options| options.selector = Selector::with_key(&key));
    select("selector", "Selector", Signal::stored(choices.into()), Signal::derive(value), Callback::new(pick))
}

fn level(session: Session) -> AnyView {
    let choices = move || {
        let ran = session.shown.read().setup.level.filter(|_| session.options.read().level.is_none());
        let automatic = (String::new(), ran.map_or("auto".to_owned(), |level| format!("-O{level} (auto)")));
        std::iter::once(automatic).chain((0..=3).map(|level| (level.to_string(), format!("-O{level}")))).collect()
    };
    let value = move || session.options.read().level.map(|level| level.to_string()).unwrap_or_default();
    let pick = move |level: String| session.choose(|options| options.level = level.parse().ok());
    select("level", "Level", Signal::derive(choices), Signal::derive(value), Callback::new(pick))
}
