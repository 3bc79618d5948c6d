//! What happens when a pass has no way for an instruction.

use crate::prelude::*;

pub const ABORT: Flag<&str> = Flag::choice(
    "global-isel-abort",
    &["1", "0", "2"],
    "With 0 or 2, a function that GlobalISel fails on is marked failedISel, and is no error.",
);

/// The function stays as it is, half done. Later passes leave it alone.
pub(crate) fn fail(func: &mut Function, error: Error) -> Result<()> {
    if func.options.get(ABORT) == "1" {
        return Err(error);
    }
    if let Some(inst) = error.inst() {
        func.declined(&[inst], || error.message.clone());
    }
    func.properties |= Properties::FAILED_ISEL;
    Ok(())
}
