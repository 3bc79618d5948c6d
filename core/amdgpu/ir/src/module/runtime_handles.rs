//! Externalize enqueued block runtime handles.

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "amdgpu-export-kernel-runtime-handles",
    title: "Externalize enqueued block runtime handles",
    run: Run::Lacking,
    ..Pass::BASE
};
