//! Keeps the address bar, the history and the draft in step with the session.
//!
//! A draft is stored as a link's fragment, so it opens for as long as links do.

use std::time::Duration;

use api::link::{self, LinkError, State};
use api::{Message, Severity, make};
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

use crate::browser::{self, Store};
use crate::examples;
use crate::session::{Action, Session};

const DRAFT: &str = "mirscope.draft";
/// The fragment that the address bar still had when the tab's draft moved on.
const OUTDATED: &str = "mirscope.outdated";
/// Browsers refuse history changes that come faster.
const TYPING_PAUSE: Duration = Duration::from_millis(300);

#[derive(Default)]
struct Follower {
    /// The fragment that the session and the address bar last agreed on.
    fragment: String,
    /// Whether the current history entry is a run of typing, which more typing may replace.
    typing: bool,
    pending: Option<TimeoutHandle>,
}

pub fn follow(session: Session) {
    let follower = StoredValue::new(Follower::default());
    open_first(session, follower);

    Effect::new(move || match session.action.get() {
        Action::Opened => {}
        Action::Chose => record(session, follower, Action::Chose),
        action => {
            let waiting = follower.write_value().pending.take().inspect(TimeoutHandle::clear).is_some();
            let action = if waiting && follower.read_value().typing { Action::Typed } else { action };
            if action == Action::Typed && !follower.read_value().typing {
                record(session, follower, action);
            } else {
                let later = set_timeout_with_handle(move || record(session, follower, action), TYPING_PAUSE);
                follower.write_value().pending = later.ok();
            }
        }
    });
    window_event_listener(ev::popstate, move |_| {
        if browser::fragment() != follower.read_value().fragment {
            if follower.write_value().pending.take().inspect(TimeoutHandle::clear).is_some() {
                save_draft(session, &session.fragment());
            }
            match link::decode(&browser::fragment()) {
                Ok(state) => open(session, follower, state),
                Err(LinkError::NotALink) if browser::fragment().is_empty() => open_draft(session, follower),
                Err(error) => {
                    follower.write_value().fragment = browser::fragment();
                    complain(session, error);
                }
            }
        }
    });
    window_event_listener(ev::pagehide, move |_| {
        if follower.read_value().pending.is_some() {
            save_draft(session, &session.fragment());
            Store::Tab.set(OUTDATED, &browser::fragment());
        }
    });
}

fn open_first(session: Session, follower: StoredValue<Follower>) {
    let fragment = browser::fragment();
    let outdated = Store::Tab.get(OUTDATED).is_some_and(|outdated| outdated == fragment);
    Store::Tab.set(OUTDATED, "");
    if fragment.is_empty() || outdated {
        return open_draft(session, follower);
    }
    match link::decode(&fragment) {
        Ok(state) => open(session, follower, state),
        Err(error) => {
            open(session, follower, draft());
            complain(session, error);
        }
    }
}

fn complain(session: Session, error: LinkError) {
    let help = "The editor still has what was there before.";
    session.notify(Message::error(format!("Nothing was opened: {error}.")).with_help(help));
}

/// This tab's draft, else the one that any tab changed last, else the first example.
fn draft() -> State {
    let saved = [Store::Tab, Store::Profile].into_iter().find_map(|store| link::decode(&store.get(DRAFT)?).ok());
    saved.unwrap_or_else(|| make!(State { input: examples::ALL[0].1.to_owned() }))
}

fn open_draft(session: Session, follower: StoredValue<Follower>) {
    open(session, follower, draft());
    let fragment = session.fragment();
    set_address(&fragment, false);
    follower.write_value().fragment = fragment;
}

fn open(session: Session, follower: StoredValue<Follower>, state: State) {
    session.open(state);
    follower.set_value(Follower { fragment: browser::fragment(), ..Follower::default() });
}

fn record(session: Session, follower: StoredValue<Follower>, action: Action) {
    let fragment = session.fragment();
    let mut follower = follower.write_value();
    follower.pending.take().inspect(TimeoutHandle::clear);
    if fragment == follower.fragment {
        return;
    }
    let push = action == Action::Chose || (action == Action::Typed && !follower.typing);
    if !set_address(&fragment, push) {
        // Too long for the address bar. With no fragment, a reload opens the draft.
        set_address("", push);
    }
    if action != Action::Selected {
        follower.typing = action == Action::Typed;
        save_draft(session, &fragment);
    }
    follower.fragment = browser::fragment();
}

fn set_address(fragment: &str, push: bool) -> bool {
    let url = format!("#{fragment}");
    let changed = window().history().and_then(|history| match push {
        true => history.push_state_with_url(&JsValue::NULL, "", Some(&url)),
        false => history.replace_state_with_url(&JsValue::NULL, "", Some(&url)),
    });
    changed.is_ok() && browser::fragment() == fragment
}

fn save_draft(session: Session, fragment: &str) {
    Store::Profile.set(DRAFT, fragment);
    if !Store::Tab.set(DRAFT, fragment) && browser::fragment() != fragment {
        let text = "The browser has no room for this draft, so a reload would lose it.";
        session.notify(Message::new(Severity::Warning, text));
    }
}
