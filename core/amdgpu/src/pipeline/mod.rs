//! The passes that exist, and llc's pipelines of them.

mod order;
mod passes;
mod range;

use mir::suggest;
pub use order::{Row, rows};
pub use passes::PASSES;
pub use range::{Boundary, Point, between};

use crate::prelude::*;

/// llc's flags that no single pass owns.
pub const TARGET_FLAGS: &[&str] =
    &["amdgpu-assume-external-call-stack-size", "amdgpu-assume-dynamic-stack-object-size"];

/// The pass of this `-run-pass` or `-passes` name.
pub fn find(name: &str) -> Option<&'static Pass> {
    let by_key = || PASSES.iter().find(|pass| pass.key() == name);
    by_key().or_else(|| PASSES.iter().find(|pass| pass.name == name && !pass.key().starts_with(name))).copied()
}

/// [`find`], with an error that tells a pass that is missing here from a mistyped name.
pub fn lookup(name: &str) -> Result<&'static Pass> {
    find(name).ok_or_else(|| {
        let of_llc = || rows(0).into_iter().chain(rows(2)).map(|row| row.name());
        let close = suggest::nearest(name, PASSES.iter().map(|pass| pass.name));
        let error = Error::unsupported(format_args!("the pass {}", suggest::clip(name))).with_code("missing-pass");
        if close.is_empty() || of_llc().any(|known| known == name) {
            return error;
        }
        error.with_help(format!("did you mean {}?", close.join(" or "))).with_suggestions(close)
    })
}

pub fn knows_flag(name: &str) -> bool {
    TARGET_FLAGS.iter().chain(PASSES.iter().flat_map(|pass| pass.flags)).any(|&flag| flag == name)
}
