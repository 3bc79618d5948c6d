//! Storage, files and the theme. A sandboxed frame or a private window may refuse any of them.

use api::MAX_INPUT;
use leptos::prelude::{document, window};
use wasm_bindgen_futures::JsFuture;

const THEME_KEY: &str = "mirscope.theme";

#[derive(Clone, Copy)]
pub enum Store {
    /// This tab's own, kept over a reload.
    Tab,
    /// Shared by all tabs, kept for good.
    Profile,
}

impl Store {
    fn storage(self) -> Option<web_sys::Storage> {
        match self {
            Store::Tab => window().session_storage().ok()?,
            Store::Profile => window().local_storage().ok()?,
        }
    }

    pub fn get(self, key: &str) -> Option<String> {
        self.storage()?.get_item(key).ok()?
    }

    /// Whether it was stored.
    pub fn set(self, key: &str, value: &str) -> bool {
        self.storage().is_some_and(|storage| storage.set_item(key, value).is_ok())
    }

    pub fn remove(self, key: &str) {
        if let Some(storage) = self.storage() {
            let _ = storage.remove_item(key);
        }
    }
}

/// The text of a dropped or opened file, or a sentence on why there is none.
pub async fn read(file: web_sys::File) -> Result<String, String> {
    if file.size() > MAX_INPUT as f64 {
        return Err(format!("{} is larger than the input limit of 32 MiB.", file.name()));
    }
    let buffer = JsFuture::from(file.array_buffer()).await.map_err(|_| format!("{} cannot be read.", file.name()))?;
    api::decode_text(js_sys::Uint8Array::new(&buffer).to_vec()).map_err(|reason| format!("{}: {reason}.", file.name()))
}

/// `light` or `dark`. Anything else follows the system.
pub fn apply_theme(theme: Option<&str>) {
    if let (Some(root), Some(theme)) = (document().document_element(), theme) {
        let _ = root.set_attribute("data-theme", theme);
    }
}

pub fn restore_theme() {
    apply_theme(Store::Profile.get(THEME_KEY).as_deref());
}

pub fn toggle_theme() {
    let chosen = document().document_element().and_then(|root| root.get_attribute("data-theme"));
    let system_is_dark =
        || window().match_media("(prefers-color-scheme: dark)").ok().flatten().is_some_and(|query| query.matches());
    let theme = if chosen.map_or_else(system_is_dark, |theme| theme == "dark") { "light" } else { "dark" };
    Store::Profile.set(THEME_KEY, theme);
    apply_theme(Some(theme));
}

/// The page's address without its query and fragment.
pub fn base_url() -> String {
    let href = window().location().href().unwrap_or_default();
    href.split(['?', '#']).next().unwrap_or_default().trim_end_matches("index.html").to_owned()
}

pub fn fragment() -> String {
    window().location().hash().unwrap_or_default().trim_start_matches('#').to_owned()
}
