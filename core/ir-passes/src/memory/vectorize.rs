//! GPU Load and Store Vectorizer.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "load-store-vectorizer", title: "GPU Load and Store Vectorizer", run: Run::Lacking, ..Pass::BASE };
