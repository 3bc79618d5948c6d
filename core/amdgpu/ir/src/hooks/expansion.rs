//! What the selector takes without help: how long a copy, and how wide an integer.

use ir_passes::edit::memory_loops;
use ir_passes::expand::wide;
use support::Options;

use crate::aliasing::spaces_are_apart;
use crate::prelude::*;

pub const UNROLLING: Flag<u32> = Flag::count(
    "amdgpu-memcpy-loop-unroll",
    16,
    "How many times 16 bytes the loop for a memcpy or memmove of a constant length copies in a turn.",
);

pub const MEMORY: memory_loops::Hooks = memory_loops::Hooks { longest_inline: 1024, words_per_turn, spaces_are_apart };
pub const WIDE: wide::Hooks = wide::Hooks { widest_int: 64 };

fn words_per_turn(options: &Options, is_constant: bool) -> u32 {
    if is_constant { options.get(UNROLLING).max(1).saturating_mul(4) } else { 4 }
}
