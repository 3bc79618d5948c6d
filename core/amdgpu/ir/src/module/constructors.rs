//! Lower ctors and dtors for AMDGPU.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-lower-ctor-dtor", title: "Lower ctors and dtors for AMDGPU", run: Run::Lacking, ..Pass::BASE };
