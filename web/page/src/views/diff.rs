//! Two listings that show how two texts differ, and open at the first change.

use std::sync::Arc;

use api::{Diff, Hunk};
use js_sys::Array;
use leptos::html::Div;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::glue::{self, Listing, to_js};
use crate::listing::{Content, Style};
use crate::session::Session;

#[derive(Clone, PartialEq)]
pub struct Shown {
    pub diff: Arc<Diff>,
    pub is_assembly: bool,
    /// The function to show, or all.
    pub function: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Pair {
    session: Session,
    shown: Memo<Option<Shown>>,
    hunks: Memo<Vec<Hunk>>,
    current: RwSignal<usize>,
    hosts: [NodeRef<Div>; 2],
    listings: StoredValue<Vec<Listing>, LocalStorage>,
}

impl Pair {
    /// `labels` name the two texts for a screen reader.
    pub fn new(session: Session, shown: Memo<Option<Shown>>, labels: [&'static str; 2]) -> Pair {
        let hunks = Memo::new(move |_| {
            let hunks = |shown: &Shown| shown.diff.hunks(shown.function.as_deref(), session.whole_output.get());
            shown.read().as_ref().map(hunks).unwrap_or_default()
        });
        let pair = Pair {
            session,
            shown,
            hunks,
            current: RwSignal::new(0),
            hosts: [NodeRef::new(), NodeRef::new()],
            listings: StoredValue::new_local(Vec::new()),
        };
        Effect::new(move |was_assembly: Option<Option<bool>>| {
            let hosts = [pair.hosts[0].get()?, pair.hosts[1].get()?];
            let is_assembly = shown.read().as_ref().is_some_and(|shown| shown.is_assembly);
            // The other kind of text opens afresh, at its first change.
            let is_new = was_assembly.flatten() != Some(is_assembly);
            if is_new {
                pair.destroy();
                for (host, label) in hosts.iter().zip(labels) {
                    host.set_text_content(None);
                    pair.listings.write_value().push(Listing::new(host, label));
                }
            }
            pair.draw(!is_new);
            Some(is_assembly)
        });
        on_cleanup(move || pair.destroy());
        pair
    }

    fn destroy(self) {
        for listing in self.listings.try_update_value(std::mem::take).unwrap_or_default() {
            listing.destroy();
        }
    }

    fn draw(self, may_stay: bool) {
        let session = self.session;
        let style = Style {
            whole_output: session.whole_output.get(),
            wrap: session.wrap.get(),
            remarks: false,
            pressure: false,
        };
        let cpu = session.shown.read_untracked().setup.cpu.clone();
        let contents = self.shown.get().map(|Shown { diff, function, .. }| {
            [&diff.old, &diff.new].map(|pane| Content::new(pane, function.as_deref(), &cpu, style))
        });
        for (listing, content) in self.listings.read_value().iter().zip(contents.unwrap_or_default()) {
            listing.show(to_js(&content));
        }
        request_animation_frame(move || {
            if let Some(hunks) = self.hunks.try_get_untracked() {
                self.current.set(glue::open_at_first_change(&self.panes(), to_js(&hunks), may_stay));
            }
        });
    }

    fn panes(self) -> Array {
        self.listings.get_value().into_iter().map(JsValue::from).collect()
    }

    /// The old side is 0, and the new one 1.
    pub fn code(self, side: usize) -> AnyView {
        view! { <div class="code" node_ref=self.hosts[side]></div> }.into_any()
    }

    pub fn summary(self) -> String {
        self.shown.read().as_ref().map(|shown| shown.diff.summary(shown.function.as_deref())).unwrap_or_default()
    }

    pub fn buttons(self) -> AnyView {
        let step = move |forward| {
            let hunks = to_js(&*self.hunks.read_untracked());
            self.current.set(glue::step_to_change(&self.panes(), hunks, self.current.get_untracked(), forward));
        };
        super::changes::stepper(self.hunks, self.current, Callback::new(step))
    }
}
