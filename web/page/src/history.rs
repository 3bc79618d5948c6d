//! The browser's history, as entries that each hold a link's fragment.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use api::link::MAX_ADDRESS;
use leptos::prelude::window;
use wasm_bindgen::JsValue;

use crate::browser::{self, Store};

/// The fragment of the current entry, which is empty at the page's bare address.
pub fn current() -> String {
    let in_address = browser::fragment();
    if !in_address.is_empty() {
        return in_address;
    }
    window().history().and_then(|history| history.state()).ok().and_then(|state| state.as_string()).unwrap_or_default()
}

pub fn fits_address(fragment: &str) -> bool {
    browser::base_url().len() + "#".len() + fragment.len() <= MAX_ADDRESS
}

/// Puts `fragment` in a new entry or in the current one, and gives whether the browser went along. Past its rate of
/// changes, one browser throws and another does nothing.
pub fn write(fragment: &str, push: bool) -> bool {
    let attempt = |in_address: &str, state: JsValue| {
        let url = format!("#{in_address}");
        let written = window().history().and_then(|history| match push {
            true => history.push_state_with_url(&state, "", Some(&url)),
            false => history.replace_state_with_url(&state, "", Some(&url)),
        });
        written.is_ok()
    };
    if fits_address(fragment) {
        attempt(fragment, JsValue::NULL) && current() == fragment
    } else if attempt("", fragment.into()) {
        current() == fragment
    } else {
        // An entry with nothing in it opens the draft.
        attempt("", JsValue::NULL) && current().is_empty()
    }
}

/// What entries should have held when the user left them. Only the current entry can be written, so these wait until
/// the user comes back, which may be after a reload.
#[derive(Default)]
pub struct Amendments(BTreeMap<String, String>);

impl Amendments {
    pub fn keep(&mut self, entry: &str, fragment: String) {
        let key = storage_key(entry);
        if !Store::Tab.set(&key, &fragment) {
            // There is no room for a second copy, so the draft must do.
            Store::Tab.set(&key, "");
        }
        self.0.insert(key, fragment);
    }

    pub fn take(&mut self, entry: &str) -> Option<String> {
        let key = storage_key(entry);
        let stored = Store::Tab.get(&key);
        Store::Tab.remove(&key);
        self.0.remove(&key).or(stored)
    }
}

fn storage_key(entry: &str) -> String {
    let mut hasher = DefaultHasher::new();
    entry.hash(&mut hasher);
    format!("mirscope.amendment.{:x}", hasher.finish())
}
