//! The level and the llc flags of every command.

use leptos::prelude::*;

use super::controls::select;
use super::flags;
use crate::session::Session;

pub fn controls(session: Session) -> AnyView {
    view! { <div class="bar tuning">{level(session)} {flags::field(session)}</div> {flags::sentences(session)} }
        .into_any()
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
