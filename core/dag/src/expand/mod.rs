//! Operations written in terms of simpler ones. All legalisers, and the target's lowerings, share these.
//!
//! Each is a method of [`Dag`](crate::Dag) that makes the new nodes and leaves the old one alone.

mod arithmetic;
mod bits;
mod compress;
mod conversions;
mod extremes;
mod fixed_point;
mod overflow;
mod products;
mod reductions;
mod saturating;

pub use reductions::reduction_step;
