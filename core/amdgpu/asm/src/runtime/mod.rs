//! What a runtime is told about a function: register settings, kernel descriptors and metadata for HSA, PAL and Mesa.

pub(super) mod descriptor;
mod document;
mod hardware;
pub(super) mod hsa;
pub(super) mod mesa;
mod msgpack;
pub(super) mod pal;
mod program;
mod setup;

pub(super) use hardware::Hardware;
pub(super) use program::Program;
pub(super) use setup::Setup;
