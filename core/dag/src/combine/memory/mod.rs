//! Rules for chains, loads and stores.

mod bytes;
mod chains;
mod joins;
mod loads;
mod merging;
mod narrowing;
mod stores;

use support::flags::Spec;

use crate::prelude::*;

pub const FLAGS: &[Spec] = &[merging::ENABLED.spec, narrowing::OF_UPDATES.spec, narrowing::OF_INSERTIONS.spec];

pub trait Hooks {
    /// The most bits that merging stores into this address space may give one store.
    fn widest_merged_store(&self, space: u32) -> u64;
}

pub(super) fn rules(op: Op) -> &'static [Rule] {
    match op {
        Op::TokenFactor => rules![joins::keep_later_of_two, joins::flatten],
        Op::MergeValues => rules![joins::dissolve],
        Op::Load => rules![loads::drop_unused, loads::forward_stored, loads::infer_alignment, chains::hoist_load],
        Op::Store => rules![
            stores::store_uncast,
            stores::drop_undef,
            loads::infer_alignment,
            bytes::store_whole,
            chains::untie_stores,
            chains::hoist_store,
            stores::trim_truncated,
            stores::drop_write_back,
            stores::store_changed_lane,
            stores::drop_repeated,
            stores::absorb_truncation,
            merging::merge_neighbours,
            stores::store_float_bits,
            narrowing::store_inserted_bytes,
            narrowing::update_fewer_bytes,
        ],
        Op::AtomicStore => rules![stores::trim_atomic],
        Op::LifetimeEnd => rules![chains::drop_store_to_dying],
        Op::BuildPair => rules![bytes::load_pair],
        _ => &[],
    }
}
