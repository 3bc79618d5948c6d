//! GlobalISel's engine: what passes on generic MIR share, whatever the target.
//!
//! Registers are numbered as they are made, and the numbers are printed. So the order in which a pass builds its instructions
//! shows in the output, and so does which of them the [`Builder`] finds to be there already.

mod builder;
pub mod combine;
mod constants;
mod fold;
pub mod known;
pub mod legalize;
pub mod localize;
mod nans;
mod read;
pub mod select;
mod shared;
mod stack;
pub mod translate;
pub mod uniformity;

pub use builder::{Builder, Dest};
pub use constants::Constants;
pub use nans::{Nan, Nans};
pub use read::{Generic, Types};
