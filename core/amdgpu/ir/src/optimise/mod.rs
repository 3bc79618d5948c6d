//! Passes that make use of what a wave is.

pub mod allocas;
pub mod atomics;
pub mod images;
pub mod uniform_intrinsics;
