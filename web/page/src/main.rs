//! The playground's page. It holds no compiler logic: it sends a request to the worker and draws the report.

mod address;
mod browser;
mod comparing;
mod draft;
mod embed;
mod examples;
mod glue;
mod history;
mod listing;
mod session;
mod views;

use leptos::prelude::*;

use crate::embed::Embed;
use crate::session::Session;

fn main() {
    console_error_panic_hook::set_once();
    if let Ok(Some(placeholder)) = document().query_selector(".starting") {
        placeholder.remove();
    }
    mount_to_body(|| {
        let embed = Embed::from_address();
        let session = Session::start(embed.is_none(), embed.as_ref().is_none_or(Embed::is_editable));
        provide_context(session);
        views::changes::provide(session);
        glue::listen_for_keys();
        match embed {
            Some(embed) => embed::page(embed, session).into_any(),
            None => {
                address::follow(session);
                views::page(session).into_any()
            }
        }
    });
}
