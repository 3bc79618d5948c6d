//! AMDGPU Software lowering of LDS.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "amdgpu-sw-lower-lds", title: "AMDGPU Software lowering of LDS", run: Run::Module(run), ..Pass::BASE };

fn run(ir: &mut Module, _: &mut Context) -> Result<()> {
    match ir.module_flag("nosanitize_address") {
        Some(_) => Err(Error::unsupported("LDS under the address sanitizer")),
        None => Ok(()),
    }
}
