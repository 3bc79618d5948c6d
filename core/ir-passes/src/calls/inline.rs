//! Inliner for always_inline functions.

use crate::prelude::*;

pub static PASS: Pass =
    Pass { name: "always-inline", title: "Inliner for always_inline functions", run: Run::Module(run), ..Pass::BASE };

fn run(ir: &mut Module, _: &mut Context) -> Result<()> {
    for id in ir.definitions() {
        if ir.func(id).has_attr("alwaysinline") || ir.users(ir[id].value).any(|user| ir.call_has(user, "alwaysinline")) {
            return Err(Error::unsupported("inlining an alwaysinline function").at(ir[id].span));
        }
        ir.remove_dead_constant_users(ir[id].value);
    }
    Ok(())
}
