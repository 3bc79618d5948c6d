//! Opens the panes at the first change, and goes to the next and the previous.

use api::Hunk;
use js_sys::Array;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::glue::{self, Listing, to_js};
use crate::session::{Action, Session, Side};

/// Where the panes go once they show the next result.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Wish {
    Stay,
    AnyChange,
    FirstChange,
}

#[derive(Clone, Copy)]
pub struct Changes {
    session: Session,
    /// By `Side`.
    listings: StoredValue<[Option<Listing>; 3], LocalStorage>,
    hunks: Memo<Vec<Hunk>>,
    current: RwSignal<usize>,
    has_before: RwSignal<bool>,
    wish: StoredValue<Wish>,
}

pub fn provide(session: Session) {
    let changes = Changes {
        session,
        listings: StoredValue::new_local(Default::default()),
        hunks: Memo::new(move |_| session.shown.read().hunks()),
        current: RwSignal::new(0),
        has_before: RwSignal::new(false),
        wish: StoredValue::new(Wish::FirstChange),
    };
    Effect::new(move |earlier_input: Option<String>| {
        let input = session.input.get_untracked();
        changes.want(match session.action.get() {
            Action::Opened => Wish::FirstChange,
            Action::Chose if earlier_input.as_ref() != Some(&input) => Wish::FirstChange,
            Action::Chose => Wish::AnyChange,
            Action::Typed if changes.hunks.read_untracked().is_empty() => Wish::AnyChange,
            Action::Typed | Action::Selected => Wish::Stay,
        });
        input
    });
    Effect::new(move || {
        session.whole_output.track();
        changes.want(Wish::AnyChange);
    });
    provide_context(changes);
}

impl Changes {
    fn want(self, wish: Wish) {
        self.wish.update_value(|earlier| *earlier = wish.max(*earlier));
    }

    fn panes(self) -> Array {
        let as_js = |listing: Option<Listing>| listing.map_or(JsValue::UNDEFINED, JsValue::from);
        self.listings.get_value().into_iter().map(as_js).collect()
    }

    pub fn join(self, side: Side, listing: &Listing) {
        self.listings.write_value()[side as usize] = Some(listing.clone());
        self.want(Wish::FirstChange);
        self.note_panes();
    }

    pub fn leave(self, side: Side, listing: &Listing) {
        self.listings.write_value()[side as usize].take_if(|joined| joined == listing);
        self.note_panes();
    }

    fn note_panes(self) {
        self.has_before.set(self.listings.read_value()[Side::Before as usize].is_some());
    }

    /// A pane has been sent to a line of its own.
    pub fn stay(self) {
        self.wish.set_value(Wish::Stay);
    }

    /// A pane has new content. By the next frame, the others have theirs.
    pub fn redrawn(self) {
        request_animation_frame(move || {
            if self.session.busy.read_untracked().is_some() {
                return;
            }
            let wish = std::mem::replace(&mut *self.wish.write_value(), Wish::Stay);
            if wish != Wish::Stay {
                let hunks = to_js(&*self.hunks.read_untracked());
                self.current.set(glue::open_at_first_change(&self.panes(), hunks, wish == Wish::AnyChange));
            }
        });
    }

    fn step(self, forward: bool) {
        let hunks = to_js(&*self.hunks.read_untracked());
        self.current.set(glue::step_to_change(&self.panes(), hunks, self.current.get_untracked(), forward));
    }
}

/// They stand above Before, whose heading has the room, or else above After.
pub fn buttons(side: Side) -> AnyView {
    let changes = expect_context::<Changes>();
    let step = Callback::new(move |forward| changes.step(forward));
    let is_here = Memo::new(move |_| changes.has_before.get() == (side == Side::Before));
    (move || is_here.get().then(|| stepper(changes.hunks, changes.current, step))).into_any()
}

/// `step` hears whether to go forward.
pub fn stepper(hunks: Memo<Vec<Hunk>>, current: RwSignal<usize>, step: Callback<bool>) -> AnyView {
    let count = move || hunks.read().len();
    let button = move |sign: &'static str, label: &'static str, keys: &'static str, forward: bool| {
        view! {
            <button
                type="button"
                data-key=if forward { "next" } else { "previous" }
                aria-label=label
                title=format!("{label} ({keys})")
                on:click=move |_| step.run(forward)
            >
                {sign}
            </button>
        }
    };
    let place = move || format!("Change {} of {}", count().min(current.get() + 1), count());
    let has_any = Memo::new(move |_| count() > 0);
    let group = move || {
        view! {
            <span class="changes" role="group" aria-label="Changes">
                <span aria-live="polite">{place}</span>
                {button("↑", "Previous change", "P, or Shift+F7", false)}
                {button("↓", "Next change", "N, or F7", true)}
            </span>
        }
    };
    (move || has_any.get().then(group)).into_any()
}
