//! Debug instructions during allocation. They are taken out so that they cannot change the code.
//!
//! ```text
//! DBG_VALUE %0, $noreg, !1, !DIExpression()   =>   (nothing, in a function without debug information)
//! ```

use mir::{Error, Function, Inst, Properties, Result};

use crate::liveness::LIVE_INTERVALS;
use crate::{Group, Keeps, Pass};

pub static LIVE_DEBUG_VARIABLES: Pass = Pass {
    name: "livedebugvars",
    new_name: "require<live-debug-vars>",
    title: "Debug Variable Analysis",
    sentence: "Takes the debug instructions out for the time of register allocation.",
    group: Group::Analysis,
    sets: Properties::TRACKS_DEBUG_VALUES,
    requires: &[&LIVE_INTERVALS],
    keeps: Keeps::All,
    run: |func, _| take_out(func),
    discard: Some(|_| {}),
    ..Pass::BASE
};

fn take_out(func: &mut Function) -> Result<()> {
    let debug: Vec<Inst> = func.body().filter(|&inst| func[inst].is_debug()).collect();
    if let Some(&inst) = debug.first().filter(|_| func.ir.subprogram_of(func.id).is_some()) {
        return Err(Error::unsupported("following debug variables through the greedy allocator").on(inst));
    }
    debug.into_iter().for_each(|inst| func.erase(inst));
    Ok(())
}
