//! The llc commands that print the same bytes as the panes.

use api::{Command, LLVM_VERSION};
use leptos::prelude::*;

use super::copy::result_button;
use crate::session::Session;

pub fn copy(session: Session) -> AnyView {
    let available = Signal::derive(move || session.report.read().command().is_some());
    result_button("Copy command", available, |session| Some(session.report.get().command()?.script.clone()))
}

pub fn commands(session: Session) -> AnyView {
    let after = Memo::new(move |_| session.report.read().after_command.clone());
    let assembly = Memo::new(move |_| session.report.read().assembly_command.clone());
    let line = |label: &'static str, command: Memo<Option<Command>>| {
        move || {
            // A line must not break at the dashes within an option.
            let word = |word: &str| view! { <span class="word">{word.to_owned()}</span>" " };
            let text = command.read().as_ref()?.line.split(' ').map(word).collect_view();
            Some(view! { <dt>{label}</dt><dd><code>{text}</code></dd> })
        }
    };
    let files = move || {
        let mut files: Vec<_> =
            [after, assembly].iter().filter_map(|command| command.read().as_ref()?.file.clone()).collect();
        files.dedup();
        files.into_iter().map(file).collect_view()
    };
    view! {
        <div class="block commands" hidden=move || after.read().is_none() && assembly.read().is_none() role="group" aria-label="llc commands">
            <h3>{format!("The same with llc {LLVM_VERSION}")}</h3>
            <span class="field">
                <label for="llc-program">"Your llc"</label>
                <input
                    id="llc-program"
                    type="text"
                    spellcheck="false"
                    autocapitalize="off"
                    placeholder="llc, llc-22 or a path"
                    prop:value=session.llc_program
                    on:input=move |event| session.name_llc_program(event_target_value(&event))
                />
            </span>
            <dl>{line("After", after)} {line("Assembly", assembly)}</dl>
            {files}
        </div>
    }
    .into_any()
}

/// The text goes into the document only once it is opened, since it may be megabytes.
fn file(file: api::File) -> impl IntoView {
    let opened = RwSignal::new(false);
    view! {
        <details on:toggle=move |_| opened.set(true)>
            <summary>"Show " <code>{file.name}</code> ", which the copied command carries"</summary>
            <pre tabindex="0">{move || opened.get().then(|| file.text.clone())}</pre>
        </details>
    }
}
