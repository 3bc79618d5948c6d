//! The user's own work, kept for the next visit.
//!
//! A draft is stored as a link's fragment, so it opens for as long as links do.

use api::link::{self, State};
use api::make;

use crate::browser::Store;
use crate::examples;

const KEY: &str = "mirscope.draft";

/// This tab's draft, else the one that any tab changed last, else the first example.
pub fn load() -> State {
    let saved = [Store::Tab, Store::Profile].into_iter().find_map(|store| link::decode(&store.get(KEY)?).ok());
    saved.unwrap_or_else(|| make!(State { input: examples::ALL[0].1.to_owned() }))
}

/// Whether it will outlast the tab.
pub fn save(fragment: &str) -> bool {
    Store::Tab.set(KEY, fragment);
    Store::Profile.set(KEY, fragment)
}
