//! Analyses that are plain values: a pass computes one when it needs it, and again after it has changed the graph.

mod alias;
mod graphs;
mod live_regs;
mod live_units;
mod scopes;
mod ssa_updater;

pub use alias::{Aliasing, identified_objects, may_alias, operands_may_alias};
pub use graphs::*;
pub(crate) use live_regs::recompute_all_live_ins;
pub use live_regs::{LiveRegs, add_computed_live_ins};
pub use live_units::LiveUnits;
pub use scopes::{Instance, Scopes, emitting_unit};
pub use ssa_updater::SsaUpdater;
