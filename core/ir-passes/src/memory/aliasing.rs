//! The places in the pipeline where llc adds to what alias analysis knows.

use std::rc::Rc;

use ir_analysis::alias;

use crate::prelude::*;

pub static TYPE_TAGS: Pass = Pass {
    name: "tbaa",
    title: "Type-Based Alias Analysis",
    sentence: "Lets every pass tell accesses apart by their !tbaa.",
    flags: alias::FLAGS,
    run: Run::Provide(|cx| cx.provide(Rc::new(alias::UsesTypeTags))),
    ..Pass::BASE
};

pub static SCOPES: Pass = Pass {
    name: "scoped-noalias-aa",
    title: "Scoped NoAlias Alias Analysis",
    sentence: "Lets every pass tell accesses apart by their !alias.scope and !noalias.",
    run: Run::Provide(|cx| cx.provide(Rc::new(alias::UsesScopes))),
    ..Pass::BASE
};
