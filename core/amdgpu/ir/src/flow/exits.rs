//! Unify divergent function exit nodes.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-unify-divergent-exit-nodes",
    title: "Unify divergent function exit nodes",
    run: Run::Lacking,
    ..Pass::BASE
};
