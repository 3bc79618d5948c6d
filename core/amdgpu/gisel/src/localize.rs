//! Makes constants and addresses again in each block that reads them, just before the first use.
//!
//! ```text
//! bb.0: %0 = G_CONSTANT i32 7          bb.1: %1 = G_LOAD %p
//! bb.1: %1 = G_LOAD %p            =>         %3 = G_CONSTANT i32 7
//!       %2 = G_ADD %1, %0                    %2 = G_ADD %1, %3
//! ```

use crate::prelude::*;

pub static PASS: Pass = Pass {
    name: "localizer",
    is_legacy_only: true,
    title: "Localizer",
    sentence: "Makes constants and addresses again next to their users, so that they are not live on the way.",
    group: Group::Selection,
    needs: Properties::SSA,
    run: linked(run),
    ..Pass::BASE
};

const CHEAP: [Opcode; 5] = [op::G_CONSTANT, op::G_FCONSTANT, op::G_FRAME_INDEX, op::G_GLOBAL_VALUE, op::G_INTTOPTR];

fn run(func: &mut Function, _: &mut Context) -> Result<()> {
    gisel::localize::localize(func, |func, inst| CHEAP.contains(&func[inst].opcode()));
    Ok(())
}
