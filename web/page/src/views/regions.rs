//! Ways to each part of the page: shortcuts, links on a narrow screen, and groups that are one stop for Tab.

use api::{Message, Severity};
use leptos::html::ElementType;
use leptos::prelude::*;
use wasm_bindgen::JsCast;

use super::controls::button;
use super::notes;
use crate::glue;
use crate::session::Session;

const NOTES: &str = ".notes";

/// Each with its digit and its selector. A view that has other panes counts them from the left.
const REGIONS: [(&str, &str, &str); 8] = [
    ("Target", "0", ".target"),
    ("Input", "1", ".input"),
    ("Notes", "2", NOTES),
    ("Passes", "3", ".passes"),
    ("Timeline", "4", ".timeline"),
    ("Before", "5", ".panes > section:nth-of-type(1)"),
    ("After", "6", ".panes > section:nth-of-type(2)"),
    ("Assembly", "7", ".panes > section:nth-of-type(3)"),
];

/// For an element whose controls are one stop for Tab, with the arrow keys to move among them.
pub fn one_tab_stop<E: ElementType + 'static>() -> NodeRef<E>
where
    E::Output: JsCast + Clone + 'static,
{
    let node = NodeRef::<E>::new();
    node.on_load(|group| glue::one_tab_stop(group.unchecked_ref()));
    node
}

pub fn links() -> AnyView {
    let is_mac = window().navigator().user_agent().is_ok_and(|agent| agent.contains("Mac"));
    let modifier = if is_mac { "Control" } else { "Alt" };
    let link = |(name, digit, selector): (&'static str, &'static str, &'static str)| {
        let keys = format!("{modifier}+{digit}");
        let go = move |event: web_sys::MouseEvent| glue::go_to_region(selector, event.detail() > 0);
        view! {
            <button type="button" data-key=digit aria-label=format!("Go to {name}") aria-keyshortcuts=keys.clone() on:click=go>
                {name}
                <kbd>{keys.clone()}</kbd>
            </button>
        }
    };
    view! { <nav class="regions" aria-label="Regions" node_ref=one_tab_stop()>{REGIONS.map(link)}</nav> }.into_any()
}

/// On a narrow screen the notes are below the result, so the gravest one is named above it.
pub fn alert(session: Session) -> AnyView {
    let gravest = Memo::new(move |_| {
        let all = notes::all_messages(session);
        let warning = || all.iter().find(|message| message.severity == Severity::Warning);
        all.iter().find(|message| message.severity.is_failure()).or_else(warning).cloned()
    });
    let line = |message: Message| {
        let word = notes::severity_word(message.severity);
        let more = button("link", "Read on", || glue::go_to_region(NOTES, true));
        view! { <p class=format!("alert {word}")><b>{word}</b> <span>{message.text}</span> {more}</p> }
    };
    (move || gravest.get().map(line)).into_any()
}
