//! Buttons and selects that several views use.

use leptos::prelude::*;

pub fn button(class: &'static str, label: impl Into<String>, on_click: impl Fn() + 'static) -> AnyView {
    let on_click: Box<dyn Fn()> = Box::new(on_click);
    plain_button(class, label.into(), on_click)
}

/// Not generic, so that the page holds one copy of it.
fn plain_button(class: &'static str, label: String, on_click: Box<dyn Fn()>) -> AnyView {
    view! { <button type="button" class=class on:click=move |_| on_click()>{label}</button> }.into_any()
}

/// A button that changes the experiment. The second click of a double click does nothing, even if it lands on another
/// such button that has taken this one's place.
pub fn action(class: &'static str, label: String, enabled: Signal<bool>, on_click: Box<dyn Fn()>) -> AnyView {
    let clicked = move |event: web_sys::MouseEvent| {
        if event.detail() <= 1 && enabled.get_untracked() {
            on_click();
        }
    };
    // Unlike `disabled`, this keeps the focus, and does not flicker during a short run.
    let disabled = move || (!enabled.get()).to_string();
    view! { <button type="button" class=class aria-disabled=disabled on:click=clicked>{label}</button> }.into_any()
}

/// A button that stays down while `pressed` holds.
pub fn toggle(label: &'static str, pressed: Signal<bool>, on_click: Callback<()>) -> AnyView {
    let state = move || pressed.get().to_string();
    view! { <button type="button" aria-pressed=state on:click=move |_| on_click.run(())>{label}</button> }.into_any()
}

/// Values with their texts.
pub type Choices = Vec<(String, String)>;

pub fn select(
    id: &'static str,
    label: &'static str,
    choices: Signal<Choices>,
    value: Signal<String>,
    on_change: Callback<String>,
) -> AnyView {
    let groups = Signal::derive(move || vec![(String::new(), choices.get())]);
    labelled(id, label, grouped_select(id.to_owned(), None, groups, value, on_change))
}

pub fn labelled(id: &'static str, label: &'static str, control: AnyView) -> AnyView {
    view! { <span class="field"><label for=id>{label}</label> {control}</span> }.into_any()
}

/// Each group has a heading, which may be empty. `name` is for a select with no label.
pub fn grouped_select(
    id: String,
    name: Option<String>,
    groups: Signal<Vec<(String, Choices)>>,
    value: Signal<String>,
    on_change: Callback<String>,
) -> AnyView {
    let groups = Memo::new(move |_| groups.get());
    let node = NodeRef::<leptos::html::Select>::new();
    let group = |(title, choices): (String, Choices)| {
        let option = |(choice, text): (String, String)| view! { <option value=choice>{text}</option> };
        let options = choices.into_iter().map(option).collect_view();
        if title.is_empty() {
            options.into_any()
        } else {
            view! { <optgroup label=title>{options}</optgroup> }.into_any()
        }
    };
    // A select forgets its value when its options change, so it is set again after they have been drawn.
    Effect::new(move || {
        // The value is read first. Leptos would miss its change if `groups`, which may depend on it, met it first.
        let value = value.get();
        groups.track();
        if let Some(select) = node.get() {
            // Setting even the same value has the browser's autofill go through the page.
            let set = move || {
                if select.selected_index() < 0 || select.value() != value {
                    select.set_value(&value);
                }
            };
            set();
            queue_microtask(set);
        }
    });
    view! {
        <select id=id aria-label=name node_ref=node on:change=move |event| on_change.run(event_target_value(&event))>
            {move || groups.get().into_iter().map(group).collect_view()}
        </select>
    }
    .into_any()
}
