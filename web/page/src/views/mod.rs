//! The full page: input, notes and passes above, and the results below.

pub mod changes;
mod chart;
mod commands;
mod controls;
mod copy;
mod counts;
mod diff;
mod difference;
pub mod editor;
mod flags;
mod log;
pub mod notes;
pub mod panes;
mod partings;
mod passes;
mod reduce;
mod regions;
mod splitter;
pub mod target;
mod timeline;
mod toolbar;
mod tuning;

use leptos::prelude::*;

use self::splitter::{Axis, splitter};
use crate::browser;
use crate::session::Session;

pub fn page(session: Session) -> impl IntoView {
    browser::restore_theme();
    let dragged_over = |event: web_sys::DragEvent| {
        if event.data_transfer().is_some_and(|data| data.types().includes(&"Files".into(), 0)) {
            event.prevent_default();
        }
    };
    let dropped = move |event: web_sys::DragEvent| {
        if let Some(file) = event.data_transfer().and_then(|data| data.files()?.get(0)) {
            event.prevent_default();
            session.open_file(file);
        }
    };
    view! {
        {toolbar::toolbar(session)}
        <main class="full" on:dragover=dragged_over on:drop=dropped>
            {regions::alert(session)}
            <div class="upper">
                {editor::panel(session)} {splitter(Axis::Width, "Width of the editor")}
                <section class="notes" aria-labelledby="notes-title">
                    <div class="bar">
                        <h2 id="notes-title">"Notes"</h2>
                        <span class="spacer"></span>
                        {notes::status(session)} {commands::copy(session)}
                    </div>
                    <div class="scroll" tabindex="0">
                        {partings::partings(session)} {notes::failed_checks(session)} {notes::messages(session)} {counts::counts(session)}
                        {commands::commands(session)}
                    </div>
                </section>
                {splitter(Axis::Width, "Width of the notes")} {passes::panel(session)}
            </div>
            {splitter(Axis::Height, "Height of the upper half")}
            <div class="lower">{timeline::timeline(session)} {panes::results(session)}</div>
        </main>
    }
}
