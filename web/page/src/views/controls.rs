//! Buttons and selects that several views use.

use std::time::Duration;

use api::Message;
use leptos::prelude::*;
use leptos::task::spawn_local;

use crate::browser;
use crate::session::Session;

pub fn button(class: &'static str, label: impl Into<String>, on_click: impl Fn() + 'static) -> AnyView {
    let on_click: Box<dyn Fn()> = Box::new(on_click);
    plain_button(class, label.into(), on_click)
}

/// Not generic, so that the page holds one copy of it.
fn plain_button(class: &'static str, label: String, on_click: Box<dyn Fn()>) -> AnyView {
    view! { <button type="button" class=class on:click=move |_| on_click()>{label}</button> }.into_any()
}

/// A button that stays down while `pressed` holds.
pub fn toggle(label: &'static str, pressed: Signal<bool>, on_click: Callback<()>) -> AnyView {
    let state = move || pressed.get().to_string();
    view! { <button type="button" aria-pressed=state on:click=move |_| on_click.run(())>{label}</button> }.into_any()
}

/// A button that copies `text`, and is disabled unless `available`.
pub fn copy_button(label: &'static str, available: Signal<bool>, text: fn(Session) -> Option<String>) -> AnyView {
    let session = expect_context::<Session>();
    let copied = RwSignal::new(false);
    let wanted = RwSignal::new(false);
    // What is copied must belong to the last edit, so a click during a run waits for its end.
    Effect::new(move || {
        if !wanted.get() || session.busy.read().is_some() {
            return;
        }
        wanted.set(false);
        let Some(text) = untrack(|| text(session)) else { return };
        spawn_local(async move {
            if browser::copy(&text).await {
                copied.try_set(true);
                set_timeout(move || _ = copied.try_set(false), Duration::from_millis(1500));
            } else {
                let message = Message::error("The browser does not let this page copy. Here is the text:");
                session.notify(message.with_detail(text));
            }
        });
    });
    view! {
        <button type="button" class="copy" class:copied=copied disabled=move || !available.get() on:click=move |_| wanted.set(true)>
            {label}
        </button>
        <span class="unseen" role="status">{move || copied.get().then_some("Copied")}</span>
    }
    .into_any()
}

/// `choices` are values with their texts.
pub fn select(
    id: &'static str,
    label: &'static str,
    choices: Signal<Vec<(String, String)>>,
    value: Signal<String>,
    on_change: Callback<String>,
) -> AnyView {
    let choices = Memo::new(move |_| choices.get());
    let node = NodeRef::<leptos::html::Select>::new();
    let option = |(choice, text): (String, String)| view! { <option value=choice>{text}</option> };
    // A select forgets its value when its options change, so it is set again after they have been drawn.
    Effect::new(move || {
        choices.track();
        if let (Some(select), value) = (node.get(), value.get()) {
            select.set_value(&value);
            queue_microtask(move || select.set_value(&value));
        }
    });
    view! {
        <span class="field">
            <label for=id>{label}</label>
            <select id=id node_ref=node on:change=move |event| on_change.run(event_target_value(&event))>
                {move || choices.get().into_iter().map(option).collect_view()}
            </select>
        </span>
    }
    .into_any()
}
