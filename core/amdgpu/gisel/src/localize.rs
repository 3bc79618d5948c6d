//! The localizer.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "localizer",
    is_legacy_only: true,
    title: "Localizer",
    sentence: "Makes constants again next to their uses.",
    group: Group::Selection,
    run: linked(|_, _| Err(Error::unsupported("the pass localizer"))),
    ..Pass::BASE
};
