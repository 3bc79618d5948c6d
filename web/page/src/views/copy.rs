//! The buttons that copy. Each turns to the clipboard during its click, since Safari's permission lapses after it.

use std::time::Duration;

use api::Message;
use js_sys::{Function, Promise};
use leptos::prelude::*;
use leptos::task::spawn_local;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::JsFuture;

use crate::glue;
use crate::session::Session;

const SHOW_COPIED_FOR: Duration = Duration::from_millis(1500);

/// Copies a text that needs no compiler.
pub fn state_button(label: &'static str, text: fn(Session) -> String) -> AnyView {
    let session = expect_context::<Session>();
    let copied = RwSignal::new(false);
    let click = move |()| copy(session, copied, untrack(|| text(session)));
    button(label, Signal::stored(true), copied, Callback::new(click))
}

/// Copies a text from the report. It must belong to the last edit, so a click during a run promises it for the end.
pub fn result_button(label: &'static str, available: Signal<bool>, text: fn(Session) -> Option<String>) -> AnyView {
    let session = expect_context::<Session>();
    let copied = RwSignal::new(false);
    let promised = StoredValue::new_local(Vec::<Function>::new());
    Effect::new(move || {
        if session.busy.read().is_some() {
            return;
        }
        for resolve in std::mem::take(&mut *promised.write_value()) {
            let _ = resolve.call1(&JsValue::UNDEFINED, &untrack(|| text(session)).into());
        }
    });
    let click = move |()| {
        if session.busy.read_untracked().is_some() {
            let coming = Promise::new(&mut |resolve, _| promised.write_value().push(resolve));
            announce(session, copied, glue::copy_later(&coming), coming);
        } else if let Some(text) = untrack(|| text(session)) {
            copy(session, copied, text);
        }
    };
    button(label, available, copied, Callback::new(click))
}

fn copy(session: Session, copied: RwSignal<bool>, text: String) {
    announce(session, copied, glue::copy(&text), Promise::resolve(&JsValue::from(text)));
}

/// Tells how the copying of `text` went.
fn announce(session: Session, copied: RwSignal<bool>, succeeded: Promise, text: Promise) {
    spawn_local(async move {
        if JsFuture::from(succeeded).await.is_ok_and(|succeeded| succeeded.is_truthy()) {
            copied.try_set(true);
            set_timeout(move || _ = copied.try_set(false), SHOW_COPIED_FOR);
        } else if let Some(text) = JsFuture::from(text).await.ok().and_then(|text| text.as_string()) {
            let message = Message::error("The browser does not let this page copy. Here is the text:");
            session.notify(message.with_detail(text));
        }
    });
}

fn button(label: &'static str, available: Signal<bool>, copied: RwSignal<bool>, click: Callback<()>) -> AnyView {
    view! {
        <button type="button" class="copy" class:copied=copied disabled=move || !available.get() on:click=move |_| click.run(())>
            {label}
        </button>
        <span class="unseen" role="status">{move || copied.get().then_some("Copied")}</span>
    }
    .into_any()
}
