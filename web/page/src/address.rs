//! Keeps the address bar, the history and the draft in step with the session.

use std::collections::VecDeque;
use std::sync::OnceLock;
use std::time::Duration;

use api::link::{self, LinkError, State};
use api::{Message, Severity};
use leptos::ev;
use leptos::prelude::*;

use crate::draft;
use crate::history::{self, Amendments};
use crate::session::{Action, Session};

/// Browsers refuse history changes that come faster.
const TYPING_PAUSE: Duration = Duration::from_millis(300);
const RETRY_AFTER: Duration = Duration::from_secs(1);

/// A state that is not in the history yet.
struct Write {
    state: State,
    /// Whether it gets an entry of its own.
    push: bool,
    /// Packing megabytes takes a while, so it is done late and once.
    fragment: OnceLock<String>,
}

impl Write {
    fn new(state: State, push: bool) -> Write {
        Write { state, push, fragment: OnceLock::new() }
    }

    fn fragment(&self) -> &str {
        self.fragment.get_or_init(|| link::encode(&self.state))
    }
}

#[derive(Default)]
struct Follower {
    /// The fragment of the history entry that the session belongs to.
    entry: String,
    /// The session's state after its last action.
    latest: State,
    /// Whether the newest entry is a run of typing, which more typing may replace.
    typing: bool,
    /// Whether the text is the user's own. Looking around in another's link must not replace the draft.
    is_draft: bool,
    /// What waits for a pause in the typing, or for the browser to allow it.
    queue: VecDeque<Write>,
    timer: Option<TimeoutHandle>,
    amendments: Amendments,
}

#[derive(Clone, Copy)]
struct Address {
    session: Session,
    follower: StoredValue<Follower>,
}

pub fn follow(session: Session) {
    let address = Address { session, follower: StoredValue::new(Follower::default()) };
    if let Err(error) = address.arrive() {
        address.open(draft::load());
        address.complain(error);
    }
    Effect::new(move || address.note(session.action.get()));
    window_event_listener(ev::popstate, move |_| {
        if history::current() == address.follower.read_value().entry {
            return;
        }
        address.leave();
        address.follower.write_value().queue.clear();
        if let Err(error) = address.arrive() {
            address.complain(error);
        }
    });
    window_event_listener(ev::pagehide, move |_| address.leave());
}

impl Address {
    /// Opens what the current entry holds.
    fn arrive(self) -> Result<(), LinkError> {
        let entry = history::current();
        let amendment = {
            let mut follower = self.follower.write_value();
            follower.entry.clone_from(&entry);
            follower.typing = false;
            follower.amendments.take(&entry)
        };
        let fragment = amendment.as_ref().unwrap_or(&entry);
        self.open(if fragment.is_empty() { draft::load() } else { link::decode(fragment)? });
        if entry.is_empty() || amendment.is_some() {
            self.follower.write_value().queue.push_back(Write::new(self.session.state(), false));
            self.write_history();
        }
        Ok(())
    }

    fn open(self, state: State) {
        let is_draft = state.input == draft::load().input;
        self.session.open(state);
        let mut follower = self.follower.write_value();
        follower.is_draft = is_draft;
        follower.latest = self.session.state();
    }

    fn complain(self, error: LinkError) {
        let help = "The editor still has what was there before.";
        self.session.notify(Message::error(format!("Nothing was opened: {error}.")).with_help(help));
    }

    /// Keeps what is too late for the entry that the user is leaving.
    fn leave(self) {
        self.save_draft();
        let follower = &mut *self.follower.write_value();
        if let Some(newest) = follower.queue.back() {
            follower.amendments.keep(&follower.entry, newest.fragment().to_owned());
        }
    }

    fn note(self, action: Action) {
        if action == Action::Opened {
            return;
        }
        let state = self.session.state();
        let mut follower = self.follower.write_value();
        if state == follower.latest {
            return;
        }
        let push = action == Action::Chose || (action == Action::Typed && !follower.typing);
        if action != Action::Selected {
            follower.typing = action == Action::Typed;
        }
        follower.is_draft |= state.input != follower.latest.input;
        follower.latest = state.clone();
        match follower.queue.back_mut() {
            // While the browser refuses new entries, only each text needs one.
            Some(last) if !push || (last.push && last.state.input == state.input) => {
                *last = Write::new(state, last.push)
            }
            _ => follower.queue.push_back(Write::new(state, push)),
        }
        drop(follower);
        if push { self.record() } else { self.later(TYPING_PAUSE, Address::record) }
    }

    fn later(self, delay: Duration, act: fn(Address)) {
        let timer = set_timeout_with_handle(move || act(self), delay).ok();
        if let Some(earlier) = std::mem::replace(&mut self.follower.write_value().timer, timer) {
            earlier.clear();
        }
    }

    fn record(self) {
        self.save_draft();
        self.write_history();
    }

    fn write_history(self) {
        let mut follower = self.follower.write_value();
        while let Some(write) = follower.queue.front() {
            if !history::write(write.fragment(), write.push) {
                drop(follower);
                return self.later(RETRY_AFTER, Address::write_history);
            }
            follower.queue.pop_front();
            // A page that comes back from the browser's cache has left an amendment that it no longer needs.
            let left = std::mem::replace(&mut follower.entry, history::current());
            follower.amendments.take(&left);
        }
    }

    fn save_draft(self) {
        let follower = self.follower.read_value();
        let Some(newest) = follower.queue.back() else { return };
        if follower.is_draft && !draft::save(newest.fragment()) && !history::fits_address(newest.fragment()) {
            let text = "The browser has no room for this draft, so closing the tab would lose it.";
            self.session.notify(Message::new(Severity::Warning, text));
        }
    }
}
